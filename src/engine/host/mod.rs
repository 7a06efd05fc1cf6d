//! Forces for a program that owns and moves its particles. `docs/library.md` is the guide.
//!
//! The [`Engine`] inside holds a system with one specimen of each variety of particle, which decides the kernels. The
//! host's particles fill its slots, with their indices as tags.

mod admit;
mod catalog;
mod list;
mod particles;
mod place;
mod ports;
mod results;
mod wiring;

use std::fmt;
use std::time::Instant;

use indexmap::IndexSet;

use catalog::{Catalog, Terms, Variety};
use particles::Roster;
pub use particles::{HostParticles, NeighborList, Neighbors};
pub(super) use ports::Ports;
use results::lap;
pub use results::{Detail, HostResults, HostTimings};
use wiring::Wiring;

use super::Engine;
use super::forces::{ForceCode, Links};
use super::kinds::Kinds;
use crate::backend::{Backend, Controls, Statistics};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::system::{Dynamics, Precision, SimulationBox, Stage, System, TailCorrection};

/// Who moves the particles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Driver {
    Engine,
    Host,
    /// It finds their pairs too.
    HostWithList,
}

/// Finds forces on a GPU for a program that owns its particles, and hands them over at each step.
///
/// A step in which only positions, orientations and the box have changed is the quickest, but anything may change.
pub struct ForceEngine {
    engine: Engine,
    catalog: Catalog,
    /// What the kernels must allow for, whichever of the system's particles are handed over.
    links: Links,

    /// Whether the device holds what the next fields describe.
    ready: bool,
    roster: Roster,
    varieties: IndexSet<Variety>,
    wiring: Wiring,
    bounds: SimulationBox,
    /// The number of particles for which the layout was chosen.
    surveyed: usize,
    tails: Vec<TailCorrection>,

    results: HostResults,
}

impl fmt::Debug for ForceEngine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ForceEngine").field("particles", &self.roster.ids.len()).finish_non_exhaustive()
    }
}

impl ForceEngine {
    /// An engine for the units, species and forces of `system`.
    ///
    /// The system's particles, if it has any, give the bonded terms, exclusions, shapes and default charges of their
    /// ids. Its positions, constraints and reflecting walls are the host's business, and are ignored.
    pub fn new(system: &System, gpu: &Gpu, precision: Precision) -> Result<Self> {
        system.check()?;
        let (catalog, controls) = (Catalog::new(system), Controls::new(Stage::new(Dynamics::Nve, 0, 0.0)));
        let terms = catalog.terms.iter().flat_map(Terms::iter);
        let links = Links::default().fill(system, false, system.len(), &catalog.specials, terms)?.blank();
        let empty = System::new(system.units, SimulationBox::new(glam::DVec3::ONE));
        let mut engine = Engine::new(gpu, &empty, &controls, precision)?;
        engine.blueprint.code =
            ForceCode::new(system, &Kinds::new(system)?, &links, &controls, engine.blueprint.double())?;
        Ok(Self {
            engine,
            catalog,
            links,
            ready: false,
            roster: Roster::default(),
            varieties: IndexSet::new(),
            wiring: Wiring::default(),
            bounds: empty.state.bounds,
            surveyed: 0,
            tails: Vec::new(),
            results: HostResults::default(),
        })
    }

    /// Finds the forces on `particles`, and whatever else `detail` asks for, and waits for them.
    ///
    /// # Errors
    /// Bad input names the particle, and leaves the engine as it was. A force that is not finite names its particles
    /// too. After the device has run out of memory, the next call starts afresh.
    pub fn compute(&mut self, particles: &HostParticles<'_>, detail: Detail) -> Result<&HostResults> {
        let (mut start, mut timings) = (Instant::now(), HostTimings::default());
        particles.check_lengths(self.catalog.shaped)?;
        self.catalog.skeleton.check_box(&particles.bounds)?;
        let (mut sums, present) = (Vec::new(), particles.len() > 0);
        if present {
            let fresh = self.take_in(particles, &mut start, &mut timings)?;
            self.ready = false;
            if fresh || particles.bounds != self.bounds {
                self.send_box(particles.bounds);
            }
            self.engine.deliver(fresh)?;
            lap(&mut start, &mut timings.upload);
            self.engine.run(0)?;
            detail.purposes().iter().try_for_each(|&purpose| self.engine.prepare_serving(purpose))?;
            self.ready = true;
            sums = self.find_forces(detail)?;
        }
        let tails = if present { &self.tails[..] } else { &[] };
        self.results.totals = (detail != Detail::Forces).then(|| self.totals(&sums, tails));
        lap(&mut start, &mut timings.compute);
        self.results.timings = timings;
        self.read_arrays(particles.owned(), detail, &mut start)?;
        Ok(&self.results)
    }

    /// Packs `particles` for the device, and gives whether they are others than it held.
    fn take_in(
        &mut self,
        particles: &HostParticles<'_>,
        start: &mut Instant,
        timings: &mut HostTimings,
    ) -> Result<bool> {
        let HostParticles { bounds, positions, orientations, .. } = *particles;
        let fresh = !(self.knows(particles) && self.engine.pack(bounds, positions, orientations)?);
        if fresh {
            let admission = self.examine(particles)?;
            lap(start, &mut timings.conversion);
            self.ready = false;
            self.admit(particles, admission)?;
            lap(start, &mut timings.upload);
            if !self.engine.pack(bounds, positions, orientations)? {
                return Err(Error::input("the particles lie too far from so tilted a box"));
            }
        }
        lap(start, &mut timings.conversion);
        Ok(fresh)
    }

    /// Rebuilds, transfers and memory.
    pub fn statistics(&self) -> Statistics {
        let mut statistics = self.engine.statistics();
        let HostResults { forces, torques, atom_energy, atom_virial, .. } = &self.results;
        let reals = 3 * (forces.capacity() + torques.capacity()) + atom_energy.capacity() + 6 * atom_virial.capacity();
        let more = [("system", self.catalog.bytes()), ("last step", self.roster.bytes()), ("results", 8 * reals)];
        statistics.host_bytes.extend(more.map(|(name, bytes)| (name.to_owned(), bytes as u64)));
        statistics
    }
}
