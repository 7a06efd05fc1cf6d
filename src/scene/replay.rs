//! A file of particles as a scene, and its frames in any order.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{BVec3, DVec3};

use super::built::Scene;
use super::spec::{Amber, Spec};
use super::text_file::is_scene_file;
use crate::error::{Error, Result};
use crate::formats::{self, Frames, ReadOptions, Structure};
use crate::simulation::Simulation;
use crate::system::{BondedLaw, Interaction, SimulationBox, State, System, Units};

/// The extensions of the files that may be a trajectory's topology, the most telling first.
const TOPOLOGIES: [&str; 10] = ["ron", "prmtop", "parm7", "psf", "data", "gsd", "pdb", "cif", "gro", "xyz"];
/// Frames that were shown are kept until they hold so many particles in all, which is about 500 MB.
const MOST_KEPT_PARTICLES: usize = 4_000_000;
/// A long way through a file is told in parts of so many frames.
const FRAMES_PER_REPORT: u64 = 16;
/// A box is moved only if that brings this share of the particles into it, since whole molecules always stick out a little.
const LEAST_GAIN: f64 = 0.05;

/// The frames of a file, for a simulation that shows them in place of taking steps.
pub(crate) struct Replay {
    path: PathBuf,
    /// Whether the format has none.
    #[cfg_attr(not(feature = "viewer"), allow(dead_code, reason = "only the viewer has a scene open already"))]
    pub lacks_topology: bool,
    options: ReadOptions,
    /// The state of the topology, if the particles are not the file's own.
    topology: Option<State>,
    /// See [`shift_to_particles`].
    shift: DVec3,
    /// A reader, and the number of its next frame.
    reader: Option<(Frames, u64)>,
    kept: BTreeMap<u64, Arc<Structure>>,
}

impl Replay {
    /// Opens `path` if it is a file of particles, and gives a scene of its first frame that has no stages.
    ///
    /// The species and bonds are those of `topology`. A format that has none takes them from a file beside it of the same
    /// name, or else from the scene that is `open`, if that has as many particles.
    pub fn open(path: &Path, topology: Option<&Path>, open: Option<&Scene>) -> Result<Option<(Scene, Self)>> {
        if is_scene_file(path) {
            let message = "only a trajectory takes a topology, and this is a scene or no file";
            return topology.map_or(Ok(None), |_| Err(Error::input(message).at(path, None, None)));
        }
        let mut first = formats::read(path, &ReadOptions::default())?;
        first.keep_all_columns();
        let (count, lacks_topology) = (first.system.len(), formats::lacks_topology(path)?);
        let fits = |scene: &Scene| scene.system.len() == count;
        let found = match topology {
            Some(topology) => Some(load_topology(topology, path)?),
            None if lacks_topology => {
                let beside =
                    TOPOLOGIES.iter().map(|extension| path.with_extension(extension)).filter(|own| own.is_file());
                beside
                    .filter_map(|own| load_topology(&own, path).ok())
                    .find(fits)
                    .or_else(|| open.filter(|own| fits(own)).cloned())
            }
            None => None,
        };
        if lacks_topology && found.is_none() {
            let beside = path.with_extension("pdb");
            let name = beside.file_name().unwrap_or_default().display();
            first
                .warnings
                .push(format!("it has no species or bonds; give `--topology`, or put a file such as {name} beside it"));
        }
        let kept = found.is_none().then(|| (0, Arc::new(first.clone()))).into_iter().collect();
        let (mut own, (options, topology, shift, reader)) = (Scene::of_structure(first), Default::default());
        let mut replay = Self { path: path.into(), lacks_topology, options, topology, shift, reader, kept };
        own.sources.push(path.into());
        let Some(mut scene) = found else {
            replay.place_box(&mut own.system.state);
            return Ok(Some((own, replay)));
        };

        // Forces only colour the particles, and the CPU cannot run shader code.
        scene.system.forces.retain(|force| !matches!(&force.interaction, Interaction::Bonded(own) if matches!(own.law, BondedLaw::Wgsl { .. })));
        replay.options.units = Some(scene.system.units);
        let frame = replay.frame(0, |_| ())?;
        // The cell of a structure, such as a crystal's, would only cut up frames that have none.
        if !frame.has_box && scene.system.forces.is_empty() {
            scene.system.state.bounds = frame.system.state.bounds;
        }
        replay.topology = Some(scene.system.state.clone());
        scene.system.state = replay.state_on_topology(&frame, &scene.system)?;
        replay.place_box(&mut scene.system.state);
        own.sources.append(&mut scene.sources);
        let title = format!("{}, with the topology of {}", own.title, scene.title);
        Ok(Some((Scene { title, system: scene.system, view: scene.view, from_files: scene.from_files, ..own }, replay)))
    }

    /// Decides from the `first` frame where the boxes go that have their corner at zero.
    fn place_box(&mut self, first: &mut State) {
        self.shift = shift_to_particles(first);
        first.bounds = self.placed(first.bounds);
    }

    fn placed(&self, bounds: SimulationBox) -> SimulationBox {
        if bounds.origin == DVec3::ZERO {
            SimulationBox { origin: bounds.edges() * self.shift, ..bounds }
        } else {
            bounds
        }
    }

    /// Counts the frames from the start, and tells each new total to `may_go_on`. It needs nothing of this one.
    pub fn counter(&self) -> impl FnOnce(&mut dyn FnMut(u64) -> bool) -> Result<u64> + use<> {
        let (path, options) = (self.path.clone(), self.options);
        move |may_go_on| {
            let (mut frames, mut count) = (Frames::open(path, &options)?, 0);
            while frames.pass(1)? == 1 {
                count += 1;
                if !may_go_on(count) {
                    break;
                }
            }
            Ok(count)
        }
    }

    /// Gives the `simulation` of its scene the frame of this `number`, and gives that frame's step and time.
    /// `progress` hears how much of the way there has been read.
    pub fn show(&mut self, number: u64, simulation: &mut Simulation, progress: impl Fn(f32)) -> Result<(u64, f64)> {
        let (frame, system) = (self.frame(number, progress)?, simulation.description());
        fn lasting(of: &System) -> impl PartialEq {
            (&of.particles, &of.species, &of.topology.bonds, of.dimensions, of.state.orientations.is_empty())
        }
        if self.topology.is_some() {
            simulation.write_state(self.state_on_topology(&frame, system)?)?;
        } else if lasting(&frame.system) == lasting(system) {
            // A box that is made up around the particles would jump with every frame.
            let bounds = if frame.has_box { self.placed(frame.system.state.bounds) } else { simulation.bounds() };
            let mut state = frame.system.state.clone();
            state.bounds = bounds;
            simulation.write_state(state)?;
        } else {
            simulation.edit(|system| {
                system.clone_from(&frame.system);
                system.state.bounds = self.placed(system.state.bounds);
            })?;
        }
        Ok((frame.step, frame.time))
    }

    fn frame(&mut self, number: u64, progress: impl Fn(f32)) -> Result<Arc<Structure>> {
        if let Some(frame) = self.kept.get(&number) {
            return Ok(Arc::clone(frame));
        }
        let (mut frames, first) = match self.reader.take().filter(|&(_, next)| next <= number) {
            Some(reader) => reader,
            None => (Frames::open(&self.path, &self.options)?, 0),
        };
        let mut next = first;
        while next < number
            && let passed @ 1.. = frames.pass(FRAMES_PER_REPORT.min(number - next))?
        {
            next += passed;
            progress((next - first) as f32 / (number - first) as f32);
        }
        let missing = || Error::input(format!("there is no frame {number}: the file has {next}, counted from 0"));
        let mut frame = frames.next().unwrap_or_else(|| Err(missing().at(&self.path, None, None)))?;
        frame.keep_all_columns();
        self.reader = Some((frames, number + 1));
        while self.kept.len() * frame.system.len() > MOST_KEPT_PARTICLES {
            let ends = [self.kept.keys().next(), self.kept.keys().next_back()].into_iter().flatten().copied();
            ends.max_by_key(|end| end.abs_diff(number)).and_then(|farthest| self.kept.remove(&farthest));
        }
        Ok(Arc::clone(self.kept.entry(number).or_insert(frame.into())))
    }

    /// The state of `frame` for the particles of `system`, with what the frame lacks taken from the topology.
    fn state_on_topology(&self, frame: &Structure, system: &System) -> Result<State> {
        let (mut state, start) = (frame.system.state.clone(), self.topology.as_ref().unwrap_or(&system.state));
        if frame.system.len() != system.len() {
            let message =
                format!("a frame has {} particles, but the topology has {}", frame.system.len(), system.len());
            return Err(Error::input(message).at(&self.path, None, None));
        }
        // Some formats know neither an origin nor an open side.
        let periodic = start.bounds.periodic.into();
        let (own, mut bounds) = (state.bounds, start.bounds);
        if frame.has_box && !start.bounds.periodic.contains(&true) && system.forces.is_empty() {
            bounds = own;
        } else if frame.has_box {
            (bounds.lengths, bounds.tilt) = (DVec3::select(periodic, own.lengths, bounds.lengths), own.tilt);
            bounds.origin = if own.origin == DVec3::ZERO {
                bounds.origin
            } else {
                DVec3::select(periodic, own.origin, bounds.origin)
            };
        }
        state.bounds = self.placed(bounds);
        if state.orientations.len() != start.orientations.len() {
            (state.orientations, state.angular_momenta) = (start.orientations.clone(), start.angular_momenta.clone());
        }
        Ok(state)
    }
}

/// How far to move the box of `state`, in edges, so that it holds more of the particles.
///
/// Many formats give a box no origin, and programs differ in whether zero is its corner or its centre. In the wrong place
/// it would cut a protein into eight.
fn shift_to_particles(State { bounds, positions, .. }: &State) -> DVec3 {
    let fractions = || positions.iter().map(|&position| bounds.fractions(position - bounds.origin));
    let count = positions.len() as f64;
    let held = |shift: DVec3| {
        let is_inside = |fraction: DVec3| (fraction - shift).floor().cmpeq(DVec3::ZERO);
        fractions().map(|fraction| DVec3::select(is_inside(fraction), DVec3::ONE, DVec3::ZERO)).sum::<DVec3>() / count
    };
    let shift = fractions().sum::<DVec3>() / count - 0.5;
    let gains = (held(shift) - held(DVec3::ZERO)).cmpgt(DVec3::splat(LEAST_GAIN));
    DVec3::select(gains & BVec3::from(bounds.periodic), shift, DVec3::ZERO)
}

/// A scene, a file of particles, a PSF file, or an Amber topology, which takes its positions from the `trajectory`.
fn load_topology(path: &Path, trajectory: &Path) -> Result<Scene> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match name.to_lowercase().trim_end_matches(".gz").rsplit_once('.').map(|(_, extension)| extension) {
        Some("psf") => Ok(Scene { sources: vec![path.into()], ..Scene::of_structure(formats::read_psf(path)?) }),
        Some("prmtop" | "parm7") => {
            Scene::from_spec(&Spec::new(Units::Real, [Amber::new(path, trajectory)]).title(name), "")
        }
        _ => Scene::load(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::{Frame, TrajectoryWriter};
    use crate::simulation::Device;

    #[test]
    fn a_box_without_an_origin_is_put_where_the_particles_are() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        // They lie around zero in x, at the bottom of the box in y, and in its middle in z.
        let pair = "2\nLattice=\"20 0 0 0 20 0 0 0 20\"\nC -0.6 1 10\nO 0.6 1 10\n";
        std::fs::write(path("pair.xyz"), pair.repeat(2)).unwrap();
        let psf = "PSF\n2 !NATOM\n1 A 1 CO C C 0.0 12.011 0\n2 A 1 CO O O 0.0 15.999 0\n1 !NBOND\n1 2\n";
        std::fs::write(path("pair.psf"), psf).unwrap();
        let system = formats::read(path("pair.xyz"), &ReadOptions::default()).unwrap().system;
        let mut writer = TrajectoryWriter::create(path("pair.dcd")).unwrap();
        (0..2).for_each(|_| writer.write(&Frame::new(&system)).unwrap());
        drop(writer);

        for (name, bonds) in [("pair.xyz", 0), ("pair.dcd", 1)] {
            let (scene, mut replay) = Replay::open(&path(name), None, None).unwrap().unwrap();
            let mut simulation = scene.start(&Device::Reference).unwrap();
            assert_eq!(scene.system.bonded_pairs().count(), bonds);
            replay.show(1, &mut simulation, |_| ()).unwrap();
            for bounds in [scene.system.state.bounds, simulation.bounds()] {
                assert!(bounds.origin.abs_diff_eq(DVec3::new(-10.0, 0.0, 0.0), 1e-5), "{name}: {bounds:?}");
            }
            let positions = simulation.positions().unwrap();
            assert!((positions[0].distance(positions[1]) - 1.2).abs() < 1e-5, "{name}: {positions:?}");
        }
    }
}
