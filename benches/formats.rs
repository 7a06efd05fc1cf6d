//! Times reading data files and writing frames: `cargo bench --bench formats [-- ATOMS...]`.

use std::time::Instant;

use jostle::formats::{self, Frame, ReadOptions, TrajectoryWriter};
use jostle::glam::DVec3;
use jostle::system::{Particle, SimulationBox, Species, System, Units};
use rand::{Rng, SeedableRng};

const RUNS: usize = 3;

/// The least time that `work` takes, in seconds.
fn fastest(mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..RUNS).map(time).fold(f64::INFINITY, f64::min)
}

/// Atoms whose positions and velocities need every digit.
fn gas(count: usize) -> System {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut system = System::new(Units::Lj, SimulationBox::new(DVec3::splat(100.0)));
    system.species.push(Species::new("1", 1.0));
    for _ in 0..count {
        let mut particle = Particle::new(0, 100.0 * DVec3::from_array(random.random()));
        particle.velocity = DVec3::from_array(random.random()) - 0.5;
        system.add_particle(particle);
    }
    system
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let asked: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let folder = tempfile::tempdir()?;
    for count in if asked.is_empty() { vec![1_000_000, 10_000_000] } else { asked } {
        let (system, data) = (gas(count), folder.path().join("gas.data"));
        let mut writer = TrajectoryWriter::create(folder.path().join("gas.gsd"))?;
        let frame = fastest(|| writer.write(&Frame::new(&system)).unwrap());
        formats::write(&data, &system)?;
        drop(system);
        let read = fastest(|| assert_eq!(formats::read(&data, &ReadOptions::default()).unwrap().system.len(), count));
        let megabytes = data.metadata()?.len() / 1_000_000;
        println!("{count:>9} atoms: {read:6.2} s to read {megabytes} MB of data, {frame:6.3} s to write a GSD frame");
    }
    Ok(())
}
