//! Reading and writing the files of other programs.

mod bad_input;
mod coefficients;
mod convert;
mod data;
mod fields;
mod foreign;
mod openmm;
mod other_programs;
mod potentials;
mod replicate;
mod resume;
mod round_trip;
mod samples;
mod scenes;
mod three_body;
mod written;

use std::path::PathBuf;

use jostle::Result;
use jostle::formats::{self, Frame, ReadOptions, Structure, TrajectoryWriter};
use jostle::glam::{DQuat, DVec3, IVec3};
use jostle::system::{Connections, Particle, SimulationBox, Species, System, Units};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A temporary folder.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// Writes a frame for each system, 100 steps and half a unit of time apart.
    fn write(&self, name: &str, systems: &[System]) -> PathBuf {
        let mut writer = TrajectoryWriter::create(self.path(name)).unwrap();
        for (number, system) in (0..).zip(systems) {
            writer.write(&frame(system, number)).unwrap();
        }
        self.path(name)
    }
}

fn frame(system: &System, number: u64) -> Frame<'_> {
    let mut frame = Frame::new(system);
    (frame.step, frame.time) = (100 * number, 0.5 * number as f64);
    frame
}

fn options(units: Units, frame: i64) -> ReadOptions {
    let mut options = ReadOptions::default();
    (options.units, options.frame) = (Some(units), frame);
    options
}

/// Reads `content` as a file of this name.
fn parse(name: &str, content: impl AsRef<[u8]>) -> Result<Structure> {
    formats::read(Folder::new().put(name, content), &ReadOptions::default())
}

/// Asserts an error of input at this line, whose message holds `words`.
#[track_caller]
fn assert_refused<T>(result: Result<T>, line: Option<usize>, words: &str) {
    let error = result.err().unwrap_or_else(|| panic!("no error about {words:?}"));
    assert_eq!(error.kind(), jostle::ErrorKind::Input, "{error}");
    assert_eq!(error.place().expect("the error names its file").line, line, "{error}");
    assert!(error.message().contains(words), "{error}");
}

#[track_caller]
fn assert_near(found: &[DVec3], expected: &[DVec3], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.abs_diff_eq(*expected, tolerance), "{found} in place of {expected}");
    }
}

/// Asserts that `found` are images of the positions of `system`, with the same `offset` added to all.
#[track_caller]
fn assert_images(found: &[DVec3], system: &System, offset: DVec3, tolerance: f64) {
    let (bounds, positions) = (system.state.bounds, &system.state.positions);
    let nearest = found.iter().zip(positions).map(|(&found, &own)| own + bounds.nearest(found - offset - own));
    assert_near(&nearest.collect::<Vec<_>>(), positions, tolerance);
}

fn unwrapped(system: &System) -> Vec<DVec3> {
    (0..system.len()).map(|index| system.state.unwrapped(index)).collect()
}

fn species_names(system: &System) -> Vec<&str> {
    system.particles.species.iter().map(|&species| system.species[species as usize].name.as_str()).collect()
}

/// The bits of a seed that give [`random_system`] a tilt, labels, charges, molecules, ellipsoids and gaps in its ids.
const EVERYTHING: u64 = 63;

/// Between 4 and 24 particles inside a box off the origin. The low bits of `seed` choose what they have.
fn random_system(seed: u64, units: Units) -> System {
    let [tilted, labelled, charged, bonded, shaped, gaps] = std::array::from_fn(|bit| seed >> bit & 1 == 1);
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let count = random.random_range(4..=24);
    let mut vector = |size: f64| DVec3::from_array([(); 3].map(|()| random.random_range(-size..size)));
    let mut bounds = SimulationBox::new(12.0 + vector(3.0));
    (bounds.origin, bounds.tilt) = (vector(9.0), if tilted { vector(4.0) } else { DVec3::ZERO });
    let mut system = System::new(units, bounds);
    let names = if labelled { ["O", "Na+", "tail"] } else { ["1", "2", "3"] };
    system.species =
        names.into_iter().zip([15.999, 22.99, 72.0]).map(|(name, mass)| Species::new(name, mass)).collect();
    system.species[2].shape = shaped.then_some(DVec3::new(1.0, 1.5, 3.0));
    for index in 0..count {
        let mut particle = Particle::new(index as u32 % 3, bounds.origin + bounds.edges() * (0.5 + vector(0.499)));
        (particle.velocity, particle.molecule) = (vector(2.0), if bonded { 1 + index as u64 / 4 } else { 0 });
        particle.orientation = (shaped && index % 3 == 2).then(|| DQuat::from_scaled_axis(vector(1.5)));
        system.add_particle(particle);
        system.state.images[index] = vector(3.0).as_ivec3();
        system.particles.charges[index] = if charged { vector(1.0).x } else { 0.0 };
        system.particles.ids[index] += if gaps { 6 } else { 0 };
        if particle.orientation.is_some() {
            system.state.angular_momenta[index] = vector(2.0);
        }
    }
    if bonded {
        chain(&mut system.topology.bonds, count, labelled);
        chain(&mut system.topology.angles, count, labelled);
        chain(&mut system.topology.dihedrals, count, labelled);
        chain(&mut system.topology.impropers, count, labelled);
    }
    system
}

fn chain<const N: usize>(connections: &mut Connections<N>, count: usize, labelled: bool) {
    for first in 0..=count - N {
        let name = if labelled { ["C-C", "C=O"] } else { ["1", "2"] }[first % 2];
        connections.push(name, std::array::from_fn(|place| (first + place) as u32));
    }
}

/// `system` as it moves on for `count` frames.
fn drifting(system: &System, count: usize) -> Vec<System> {
    let step = |before: &System| {
        let mut after = before.clone();
        for index in 0..after.len() {
            let state = &mut after.state;
            let (position, crossed): (_, IVec3) = state.bounds.wrap(state.positions[index] + state.velocities[index]);
            state.positions[index] = position;
            state.images[index] += crossed;
        }
        Some(after)
    };
    std::iter::successors(Some(system.clone()), step).take(count).collect()
}
