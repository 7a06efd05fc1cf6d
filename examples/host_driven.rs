//! A program that owns its particles and integrates them itself, with jostle as its force engine.
//!
//! ```text
//! cargo run --release --example host_driven            # 4,000 particles: the energy stays level
//! cargo run --release --example host_driven 1000000    # about so many: where the time of a step goes
//! ```

use std::error::Error;
use std::time::Duration;

use jostle::glam::DVec3;
use jostle::scene::Scene;
use jostle::system::{Precision, System};
use jostle::{Detail, ForceEngine, Gpu, GpuOptions, HostParticles, HostResults, HostTimings};
use rayon::prelude::*;

const DT: f64 = 0.005;

/// The host's own copy of a Lennard-Jones fluid whose masses are 1.
struct Host {
    system: System,
    engine: ForceEngine,
}

impl Host {
    fn new(count: u32, gpu: &Gpu) -> jostle::Result<Self> {
        let cells = (f64::from(count) / 4.0).cbrt().round().max(1.0);
        let text = format!(
            r#"Scene(
                version: 1, units: Lj, species: {{ "Ar": (mass: 1.0) }}, velocities: Temperature(1.44),
                particles: [Lattice(kind: Fcc, density: 0.8442, repeat: ({cells}, {cells}, {cells}), species: "Ar")],
                forces: [LennardJones(cutoff: 2.5, shift: true, coeffs: {{ ("Ar", "Ar"): (epsilon: 1, sigma: 1) }})],
            )"#
        );
        let system = Scene::parse(&text, "host_driven")?.system;
        Ok(Self { engine: ForceEngine::new(&system, gpu, Precision::Mixed)?, system })
    }

    /// One leapfrog step. Gives the results at the old positions, and the kinetic energy there.
    fn step(&mut self, detail: Detail) -> jostle::Result<(&HostResults, f64)> {
        let System { particles, state, .. } = &mut self.system;
        let handed = HostParticles::new(state.bounds, &particles.ids, &particles.species, &state.positions);
        let results = self.engine.compute(&handed, detail)?;
        let advance = |(position, velocity, force): (&mut DVec3, &mut DVec3, &DVec3)| {
            let present = *velocity + 0.5 * DT * force;
            *velocity += DT * force;
            *position += DT * *velocity;
            0.5 * present.length_squared()
        };
        Ok((results, (&mut state.positions, &mut state.velocities, &results.forces).into_par_iter().map(advance).sum()))
    }
}

fn show_energy(mut host: Host) -> jostle::Result<()> {
    let count = host.system.len() as f64;
    println!("step  potential    kinetic      total");
    for step in 0..=200 {
        let (results, kinetic) = host.step(if step % 50 == 0 { Detail::Totals } else { Detail::Forces })?;
        if let Some(totals) = &results.totals {
            let [potential, kinetic] = [totals.potential / count, kinetic / count];
            println!("{step:4} {potential:10.5} {kinetic:10.5} {:10.5}", potential + kinetic);
        }
    }
    Ok(())
}

fn show_timings(mut host: Host) -> jostle::Result<()> {
    const STEPS: u32 = 100;
    println!("ms a step, mean of {STEPS}  conversion     upload    compute  read-back      total  rebuilds");
    let cases = [
        ("forces", Detail::Forces, false),
        ("and energy, virial", Detail::Totals, false),
        ("forces, new ids", Detail::Forces, true),
    ];
    for (name, detail, renumbers) in cases {
        // The first steps compile kernels and melt the crystal.
        (0..STEPS / 2).try_for_each(|_| host.step(detail).map(drop))?;
        let (mut sums, rebuilds) = ([Duration::ZERO; 5], host.engine.statistics().rebuilds);
        for _ in 0..STEPS {
            if renumbers {
                host.system.particles.ids.rotate_left(1);
            }
            let HostTimings { conversion, upload, compute, read_back, .. } = host.step(detail)?.0.timings;
            let times = [conversion, upload, compute, read_back, conversion + upload + compute + read_back];
            sums.iter_mut().zip(times).for_each(|(sum, time)| *sum += time);
        }
        let columns = sums.map(|sum| format!("{:11.3}", 1e3 * (sum / STEPS).as_secs_f64())).concat();
        println!("{name:23}{columns}{:10}", host.engine.statistics().rebuilds - rebuilds);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let count = std::env::args().nth(1).map(|count| count.parse()).transpose();
    let count = count.map_err(|_| "the one argument is the number of particles")?;
    let gpu = Gpu::open(&GpuOptions::default())?;
    let host = Host::new(count.unwrap_or(4000), &gpu)?;
    println!("{} particles on {}", host.system.len(), gpu.info().name);
    Ok(if count.is_some() { show_timings(host) } else { show_energy(host) }?)
}
