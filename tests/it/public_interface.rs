//! A program that uses the library from outside. A change that breaks it needs an upgrade step in the changelog. It
//! takes nothing from the other tests but the device, and its modules name every item outside the viewer.

mod device;
mod formats;
mod run;
mod simulation;
mod system;

use jostle::glam::DVec3;
use jostle::scene::Scene;
use jostle::sort::CpuSorter;
use jostle::system::{
    BondedForce, BondedLaw, CoulombForce, CoulombMethod, Dynamics, ExternalForce, Force, Interaction, Particle,
    Precision, Ramp, Reflector, SimulationBox, Species, Stage, System, Units,
};
use jostle::{Detail, Device, ErrorKind, ForceEngine, HostParticles, NeighborList, Neighbors, Request, Simulation};

use crate::common::gpu;

/// Two particles at the distance σ, where the energy is zero and the force is 24ε/σ.
const PAIR: &str = r#"Scene(
    version: 1,
    units: Lj,
    box: (lengths: (10.0, 10.0, 10.0)),
    species: { "Ar": (mass: 1.0) },
    particles: [List(particles: [(species: "Ar", position: (1, 1, 1)), (species: "Ar", position: (2, 1, 1))])],
    forces: [LennardJones(cutoff: 2.5, coeffs: { ("Ar", "Ar"): (epsilon: 1.0, sigma: 1.0) })],
    run: [Nve(steps: 100, dt: 0.001)],
)"#;

fn near(found: f64, expected: f64) -> bool {
    (found - expected).abs() < 1e-3
}

#[test]
fn a_scene_is_stepped_read_written_and_edited() -> jostle::Result<()> {
    for device in [Device::Reference, Device::from(gpu().clone())] {
        let mut simulation = Scene::parse(PAIR, "pair.ron")?.start(&device)?;
        assert!(near(simulation.observe(Request::FORCES)?.forces[1].x, 24.0));
        simulation.advance(100)?;
        let seen = simulation.observe(Request::TOTALS)?;
        assert!(seen.step == 100 && near(seen.time, 0.1) && seen.kinetic > 0.5 && near(seen.total, 0.0));

        let mut state = simulation.system()?.state.clone();
        state.velocities.fill(DVec3::ZERO);
        simulation.write_state(state)?;
        simulation.write_positions(&[DVec3::ONE, DVec3::ONE + DVec3::Z * 2f64.powf(1.0 / 6.0)])?;
        assert!(near(simulation.observe(Request::TOTALS)?.total, -1.0));

        simulation.edit(|system| {
            system.forces.push(Force::new("slope", Interaction::External(ExternalForce::new("2*x1"))));
            assert_eq!(system.add_particle(Particle::new(0, DVec3::splat(5.0))), 3);
            system.remove_particles(&[1]).unwrap();
        })?;
        assert_eq!(simulation.description().particles.ids, [2, 3]);
        assert!(near(simulation.observe(Request::EVERYTHING)?.terms["slope"], 12.0));

        let error = simulation.write_positions(&[DVec3::ONE, DVec3::NAN]).unwrap_err();
        assert_eq!((error.kind(), error.particles()), (ErrorKind::Input, &[3][..]));
    }
    Ok(())
}

/// Two unit charges, 2 apart between two walls, on a spring of rest length 1.
fn charged_pair() -> System {
    let mut bounds = SimulationBox::new(DVec3::splat(10.0));
    bounds.periodic[2] = false;
    let mut system = System::new(Units::Lj, bounds);
    let mut ion = Species::new("ion", 1.0);
    ion.charge = 1.0;
    system.species.push(ion);
    for x in [4.0, 6.0] {
        system.add_particle(Particle::new(0, DVec3::new(x, 5.0, 5.0)));
    }
    let mut spring = BondedForce::new(2, BondedLaw::Formula("k*(distance(p1, p2) - 1)^2".into()), &["k"]);
    spring.add_term(&[0, 1], &[3.0]);
    system.forces.push(Force::new("spring", Interaction::Bonded(spring)));
    let field = CoulombForce::new(4.0, CoulombMethod::reaction_field(1.0));
    system.forces.push(Force::new("charges", Interaction::Coulomb(field)));
    system.reflectors.extend([Reflector::floor(2, 0.0), Reflector::ceiling(2, 10.0)]);
    system
}

#[test]
fn a_system_and_its_stages_are_built_in_code() -> jostle::Result<()> {
    let mut system = charged_pair();
    system.selections.push("first".into());
    let first = system.selection("first").unwrap();
    system.particles.selections[0] |= first.bit();
    let baths = [
        Dynamics::minimize(0.0),
        Dynamics::langevin(Ramp { from: 1.0, to: 2.0 }, 1.0),
        Dynamics::nose_hoover(1.0, 1.0),
        Dynamics::bussi(1.0, 1.0),
        Dynamics::brownian(1.0, 1.0),
    ];
    let mut stages = baths.map(|dynamics| Stage::new(dynamics, 2, 0.001));
    stages.iter_mut().for_each(|stage| stage.frozen = Some(first));

    let mut simulation = Simulation::new(system, stages.to_vec(), &Device::Reference, Precision::Double)?;
    let terms = simulation.observe(Request::TOTALS)?.terms;
    assert!(near(terms["spring"], 3.0) && near(terms["charges"], 1.0 / 2.0 - 1.0 / 4.0));
    simulation.advance(10)?;
    assert!(matches!(simulation.stage().dynamics, Dynamics::Brownian { friction: 1.0, .. }));
    assert_eq!(simulation.system()?.state.positions[0].x, 4.0);

    let failed = simulation.try_edit(|system| {
        system.forces.clear();
        system.remove_particles(&[9])
    });
    assert!(failed.is_err() && simulation.description().forces.len() == 2);
    Ok(())
}

#[test]
fn a_host_gets_forces_for_its_own_particle_beside_a_ghost() -> jostle::Result<()> {
    let system = Scene::parse(PAIR, "pair.ron")?.system;
    let mut engine = ForceEngine::new(&system, gpu(), Precision::Mixed)?;
    let mut particles = HostParticles::new(system.state.bounds, &[70, 50], &[0, 0], &system.state.positions);
    particles.ghosts = 1;
    for neighbors in [Neighbors::Device, Neighbors::List(NeighborList::new(&[0], &[0, 1], &[1])), Neighbors::SameList] {
        particles.neighbors = neighbors;
        let results = engine.compute(&particles, Detail::Totals)?;
        assert!(results.forces.len() == 1 && near(results.forces[0].x, -24.0));
        assert!(results.totals.as_ref().is_some_and(|totals| near(totals.virial[0], 12.0)));
    }
    Ok(())
}

#[test]
fn an_error_gives_its_place() {
    let error = Scene::parse(&PAIR.replace("units", "unit"), "pair.ron").unwrap_err();
    assert_eq!(error.place().map(|place| place.line), Some(Some(3)));
}

#[test]
fn keys_are_sorted() -> jostle::Result<()> {
    let mut keys = [3u32, 1, 2];
    CpuSorter::ascending().keys(&mut keys)?;
    assert_eq!(keys, [1, 2, 3]);
    Ok(())
}
