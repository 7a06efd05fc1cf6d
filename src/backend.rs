//! What the GPU engine and the CPU reference have in common: the calls they answer and the results they give.

use std::any::Any;

use glam::DVec3;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::gpu::{StageTimes, Wait};
use crate::system::{Bath, SimulationBox, Stage, State, System};

/// Which sort puts the particles in cell order. All give the same order, and so the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Binning {
    /// The fastest for the number of particles.
    #[default]
    Auto,
    /// Radix sort over the bits that cell ids use.
    Radix,
    /// Bucket sort.
    Bucket,
    /// Merge sort.
    Merge,
}

/// What an observation should hold besides the totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// Each particle's force, and its torque if particles have shapes.
    pub forces: bool,
    /// Each particle's share of the energy and the virial.
    pub per_atom: bool,
}

impl Request {
    /// Totals alone.
    pub const TOTALS: Self = Self { forces: false, per_atom: false };
    /// Totals, forces and torques.
    pub const FORCES: Self = Self { forces: true, per_atom: false };
    /// All there is.
    pub const EVERYTHING: Self = Self { forces: true, per_atom: true };
}

/// The raw sums of one evaluation. Tensors are xx, yy, zz, xy, xz, yz, in energy; arrays are by index.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Evaluation {
    /// The energy of each of the system's forces, with its self terms but without [`System::tail_corrections`].
    pub energies: Vec<f64>,
    /// The value of each of the system's variables.
    pub variables: Vec<f64>,
    /// Each of its derivatives, without what a global does through charges and tail corrections.
    pub derivatives: Vec<f64>,
    /// Σ r⊗f without the tail: of the conservative forces, DPD's friction and noise, and what holds pinned particles.
    pub virial: [f64; 6],
    /// Σ r⊗f of the constraint forces.
    pub constraint_virial: [f64; 6],
    /// Σ m v⊗v.
    pub kinetic_tensor: [f64; 6],
    pub rotational_energy: f64,
    /// What to add to the total energy to get the thermostat's conserved quantity, where it has one.
    pub bath_energy: Option<f64>,
    /// Conservative forces: none from constraints, thermostats or the [`Spring`].
    pub forces: Vec<DVec3>,
    pub torques: Vec<DVec3>,
    pub atom_energy: Vec<f64>,
    pub atom_virial: Vec<[f64; 6]>,
}

/// An evaluation of a step that was passed on the way to a later one.
pub(crate) struct Passed {
    pub step: u64,
    pub bounds: SimulationBox,
    pub evaluation: Evaluation,
}

/// A spring from one particle to a point, as when the mouse drags it. It adds no energy and no virial.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spring {
    /// The particle's index.
    pub particle: usize,
    /// The point whose nearest image pulls.
    pub target: DVec3,
    /// Force per distance.
    pub stiffness: f64,
}

impl Spring {
    /// Pulls the particle at this index towards `target`.
    pub fn new(particle: usize, target: DVec3, stiffness: f64) -> Self {
        Self { particle, target, stiffness }
    }
}

/// Settings that can change between any two steps, at no cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Controls {
    pub stage: Stage,
    /// The step at which the stage began. A new value restarts the thermostat and the minimiser.
    pub stage_start: u64,
    /// Whether work is done on the system, which the thermostat must carry off.
    pub driven: bool,
    /// Whether global thermostats and the barostat may leave steps out.
    pub couples_at_intervals: bool,
    /// See [`System::pin`].
    pub pin: Option<DVec3>,
    /// What the seed is mixed with for the noise.
    pub salt: u64,
    /// One bit for each force group that acts and is observed.
    pub groups: u32,
    pub spring: Option<Spring>,
    pub binning: Binning,
    /// Whether the time of each pass of a step is measured, which slows small systems.
    pub profile: bool,
    /// There is one if the system is only a rank's share.
    pub whole: Option<Whole>,
}

/// What a rank has to be told of the whole system.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Whole {
    pub particles: u32,
    pub coupling_interval: u32,
    /// The degrees of freedom that a thermostat acts on.
    pub freedom: f64,
    /// The tail corrections' virial along one axis, times the volume.
    pub tail_virial: f64,
    pub largest_charge: f64,
}

impl Controls {
    /// The start of a run with all forces on.
    pub fn new(stage: Stage) -> Self {
        let (stage_start, driven, pin, salt, spring, binning, profile, whole) = Default::default();
        let (couples_at_intervals, groups) = (true, u32::MAX);
        Self { stage, stage_start, driven, couples_at_intervals, pin, salt, groups, spring, binning, profile, whole }
    }

    /// Whether the box changes around this particle without carrying it along.
    pub fn is_pinned(&self, system: &System, index: usize) -> bool {
        self.pin.is_some() && system.is_frozen(&self.stage, index)
    }

    /// The key of the thermostats' and the barostat's random numbers.
    pub fn noise_seed(&self, system: &System) -> u64 {
        system.seed ^ self.salt
    }

    /// The thermostats in a Nosé-Hoover chain. The later ones damp the first, which could then keep up the friction
    /// that steady heating needs only by running hot.
    pub fn chain_length(&self) -> usize {
        if self.driven { 1 } else { 3 }
    }

    /// See [`System::coupling_interval`].
    pub fn coupling_interval(&self, system: &System) -> u32 {
        match self.whole {
            Some(whole) => whole.coupling_interval,
            None if self.couples_at_intervals => system.coupling_interval(&self.stage, self.driven),
            None => 1,
        }
    }

    /// Checks the stage and the spring against `system`.
    pub fn check(&self, system: &System) -> Result<()> {
        if let Some(Spring { particle, target, stiffness }) = self.spring
            && !(particle < system.len() && target.is_finite() && stiffness.is_finite() && stiffness >= 0.0)
        {
            return Err(Error::input("a spring needs a particle that exists, and a finite target and stiffness"));
        }
        system.check_stage(&self.stage)
    }
}

/// How the work went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Milliseconds a step for each pass, over the latest profiled steps.
    pub stages: StageTimes,
    /// How often the neighbor lists have been built.
    pub rebuilds: u64,
    /// For a replica on a GPU, how many have shared the dispatches of a step with it on average, itself included.
    pub replicas_per_dispatch: Option<f64>,
    /// How often space has been divided among ranks.
    pub divisions: u64,
    /// The bytes on the device of each of those ranks.
    pub bytes_by_rank: Vec<u64>,
    /// How many compiled kernels are held.
    pub kernels: usize,
    /// Bytes sent to the device so far.
    pub bytes_uploaded: u64,
    /// Bytes on the device, by buffer.
    pub device_bytes: IndexMap<String, u64>,
    /// Bytes on the host, by array.
    pub host_bytes: IndexMap<String, u64>,
}

/// What a view holds. Each adds to the one before.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Shown {
    /// Its velocities may lack half a kick.
    Places,
    Velocities,
    Energies,
}

/// A state that has been captured, and that another thread can finish reading while the steps go on.
pub(crate) type PendingState = Box<dyn FnOnce() -> Result<State> + Send>;

/// Something that moves a [`System`]. Reading from it never changes its trajectory.
pub(crate) trait Backend: Any + Send {
    /// Starts afresh from `system` at `step`. The thermostat's state is kept; an error leaves the old system in place.
    fn load(&mut self, system: &System, step: u64) -> Result<()>;

    /// Replaces the box, positions and velocities of the same particles. It is quicker than a load.
    fn write_state(&mut self, state: &State) -> Result<()>;

    /// Replaces the positions alone, with no read of the state, if it can. Otherwise, bad positions included, it gives
    /// `false` and changes nothing.
    fn write_positions(&mut self, _positions: &[DVec3]) -> Result<bool> {
        Ok(false)
    }

    /// The same for the positions, velocities and orientations of the few particles at these ascending `indices`, which
    /// are all that `some` holds.
    fn write_particles(&mut self, _indices: &[usize], _some: &State) -> Result<bool> {
        Ok(false)
    }

    /// Moves particles that were given off their constraints onto them, as the next step would. Gives whether it did.
    fn meet_constraints(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// Takes new coefficients and globals from `system`, in which nothing else has changed; its state is ignored.
    fn write_coefficients(&mut self, system: &System) -> Result<()>;

    /// Replaces the charges. It is quick, and leaves the lists alone, if only those that have a slope differ.
    fn write_charges(&mut self, charges: &[f64]) -> Result<()>;

    /// Replaces the grid of the `Metadynamics` that is the force of this number.
    fn write_grid(&mut self, force: usize, grid: &[f64]);

    fn set_controls(&mut self, controls: &Controls) -> Result<()>;

    /// Takes `steps` steps and waits for them; only a minimisation that converges takes fewer.
    /// With no steps it only gets ready, so that the first ones can be timed.
    /// After an error, [`step`](Self::step) and the state are those of the last good step.
    fn advance(&mut self, steps: u64) -> Result<()>;

    /// The same in a stage that is no minimisation, adding to `passed` the totals at each multiple of `every` between the
    /// present step and the last. They are those that [`evaluate`](Self::evaluate) would give there.
    fn advance_observing(&mut self, steps: u64, every: u64, passed: &mut Vec<Passed>) -> Result<()> {
        let end = self.step().saturating_add(steps);
        while let Some(step) = (self.step() + 1).checked_next_multiple_of(every).filter(|&step| step < end) {
            self.advance(step - self.step())?;
            passed.push(Passed { step, bounds: self.bounds(), evaluation: self.evaluate(Request::TOTALS)? });
        }
        self.advance(end - self.step())
    }

    /// Like [`advance`](Self::advance), leaving to [`poll_steps`](Self::poll_steps) whatever would take waiting for. Until that says that the steps
    /// are done, only the calls that take `&self` may be made, and they tell of a step at or after the first.
    fn submit_steps(&mut self, steps: u64) -> Result<()> {
        self.advance(steps)
    }

    /// Keeps the submitted steps going, and gives whether they are done.
    fn poll_steps(&mut self, _wait: Wait) -> Result<bool> {
        Ok(true)
    }

    /// The number of steps taken.
    fn step(&self) -> u64;

    fn bounds(&self) -> SimulationBox;

    fn evaluate(&mut self, request: Request) -> Result<Evaluation>;

    /// The same, in as many calls as it takes: the first submits it, and no other call may come between them.
    fn poll_evaluation(&mut self, request: Request, _wait: Wait) -> Result<Option<Evaluation>> {
        self.evaluate(request).map(Some)
    }

    fn read_state(&mut self) -> Result<State>;

    /// Those of [`read_state`](Self::read_state). It finds no forces.
    fn read_positions(&mut self) -> Result<Vec<DVec3>> {
        self.read_state().map(|state| state.positions)
    }

    /// The same, leaving as much of the work as it can to whoever calls the result.
    fn begin_reading_state(&mut self) -> Result<PendingState> {
        let state = self.read_state()?;
        Ok(Box::new(|| Ok(state)))
    }

    /// What the thermostat remembers.
    fn bath(&self) -> Bath;

    fn set_bath(&mut self, bath: Bath);

    /// All that is needed to go on bit for bit, in a versioned form of the backend's own.
    fn save(&mut self) -> Result<Vec<u8>>;

    /// Goes on from what [`save`](Self::save) gave, after a load of the same moment and with its controls set.
    /// Gives `false`, and changes nothing, if another backend, precision or version saved it.
    fn restore(&mut self, saved: &[u8]) -> Result<bool>;

    fn statistics(&self) -> Statistics;

    /// Fills and returns a GPU buffer of `ParticleView`s by index, without waiting. `None` if there is no GPU.
    fn view(&mut self, _shown: Shown) -> Result<Option<wgpu::Buffer>> {
        Ok(None)
    }
}
