//! What it takes to have a part in a step.

use super::members::Members;
use crate::backend::{Controls, Evaluation, Whole};
use crate::engine::buffers::StepBindings;
use crate::engine::config::{Config, Wanted};
use crate::engine::core::ForceCore;
use crate::engine::meeting::SharedSums;
use crate::engine::schedule::{PassBuilder, Phase, Schedule};
use crate::engine::sums::Totals;
use crate::error::Result;
use crate::gpu::shaders::engine::Stepping;
use crate::gpu::{Download, Downloaded, Source};
use crate::system::{Bath, SimulationBox, State, System};

/// Changes a state that has been read from the device, on whichever thread converts it.
pub(in crate::engine) type Amendment = Box<dyn FnOnce(&mut State) + Send>;

/// Puts what a method has asked for into a state.
pub(in crate::engine) type Reader = Box<dyn FnOnce(Downloaded<'_>, &mut State) + Send>;

/// An integrator, a thermostat, a barostat, or anything else that changes how particles move.
///
/// Its WGSL joins the step's kernels through the hooks that they call: see `src/gpu/source.rs`. Only `applies` is called
/// on a method that does not apply, and it needs no GPU before `load`.
pub(in crate::engine) trait Method: Send {
    fn applies(&self, system: &System, controls: &Controls) -> bool;

    /// Appends its WGSL.
    fn shader(&self, system: &System, source: Source) -> Source;

    /// The phases after the forces in which it has work that their kernel cannot do. For [`Phase::Reduce`] that is the
    /// hook `decide`.
    fn phases(&self) -> &'static [Phase] {
        &[]
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Adds what it remembers from step to step, as that is at the start of a stage. Shaders find it in `clock.states`, so
    /// a failed step leaves it as it was, and a checkpoint holds it.
    fn declare_state(&self, _states: &mut Members) {}

    /// Makes the buffers that depend on the system. A method that comes and goes within a stage can have none.
    fn load(&mut self, _system: &System, _core: &mut ForceCore) -> Result<()> {
        Ok(())
    }

    /// Adds its parameters, which shaders find in `settings.methods`. Their values may change between any two steps.
    fn configure(&self, _setup: &Setup<'_>, _stepping: &mut Stepping, _parameters: &mut Members) {}

    /// Takes note of a `state` that has just been sent.
    fn restart(&mut self, _system: &System, _controls: &Controls, _core: &ForceCore, _state: &State) {}

    /// Sends what its buffers hold of the forces' numbers, which have changed.
    fn refresh(&self, _system: &System, _core: &ForceCore) {}

    fn bind(&self, _bindings: &mut StepBindings) {}

    /// Adds passes of its own.
    fn schedule(&self, _kernels: &StepKernels<'_>, _schedule: &mut Schedule) -> Result<()> {
        Ok(())
    }

    /// What its own passes have summed, and ranks must add up before the hook `decide` is called.
    fn shared_sums(&self) -> Option<SharedSums> {
        None
    }

    /// Adds its part to an observation.
    fn observe(&self, _setup: &Setup<'_>, _observed: &Observed<'_>, _evaluation: &mut Evaluation) {}

    /// Asks for the part of the state that its own buffers hold. With `closed`, it is as an observation has just left it.
    fn ask(&self, _core: &ForceCore, _download: &mut Download, _closed: bool) -> Option<Reader> {
        None
    }

    /// What it has to put back into a state that is read.
    fn amendment(&self) -> Option<Amendment> {
        None
    }

    /// Puts what it remembers into the form that every engine can go on from.
    fn read_bath(&self, _states: &Members, _bytes: &[u8], _bath: &mut Bath) {}

    fn write_bath(&self, _bath: &Bath, _states: &Members, _bytes: &mut [u8], _double: bool) {}
}

/// What a method asks of the engine around it.
#[derive(Clone, Copy, Default)]
pub(in crate::engine) struct Needs {
    /// The virial, at every coupling.
    pub virial: bool,
    /// A move may have to be taken back, which only one more evaluation of the forces shows.
    pub trial_moves: bool,
    /// It keeps values of its own in the velocities and the spins, and the true ones on the host.
    pub borrows_velocities: bool,
    /// It draws the velocities afresh in each step, with no regard to constraints.
    pub draws_velocities: bool,
}

impl Needs {
    /// Whether the velocities are those with which the particles move.
    pub fn has_inertia(self) -> bool {
        !(self.borrows_velocities || self.draws_velocities)
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            virial: self.virial | other.virial,
            trial_moves: self.trial_moves | other.trial_moves,
            borrows_velocities: self.borrows_velocities | other.borrows_velocities,
            draws_velocities: self.draws_velocities | other.draws_velocities,
        }
    }
}

/// The numbers that take a pass over the particles to work out.
#[derive(Clone, Copy, Default)]
pub(in crate::engine) struct Counts {
    /// The degrees of freedom that a thermostat acts on.
    pub freedom: f64,
    /// The tail corrections' virial along one axis, times the volume.
    pub tail_virial: f64,
}

impl Counts {
    pub fn new(system: &System, controls: &Controls) -> Self {
        if let Some(Whole { freedom, tail_virial, .. }) = controls.whole {
            return Self { freedom, tail_virial };
        }
        let tails = system.forces.iter().zip(system.tail_corrections());
        Self {
            freedom: system.thermostat_freedom(&controls.stage),
            tail_virial: tails.filter(|(force, _)| force.is_in(controls.groups)).map(|(_, tail)| tail.virial).sum(),
        }
    }
}

/// What a method's parameters follow from.
pub(in crate::engine) struct Setup<'a> {
    /// Its state is not up to date.
    pub system: &'a System,
    pub controls: &'a Controls,
    pub config: &'a Config,
    pub bounds: SimulationBox,
    pub counts: Counts,
    /// The time from one call of the hook `decide` to the next.
    pub coupling_dt: f64,
}

/// The device after an observation.
pub(in crate::engine) struct Observed<'a> {
    pub step: u64,
    pub totals: &'a Totals,
    pub states: &'a Members,
    pub state_bytes: &'a [u8],
}

/// What a method makes its own passes with.
pub(in crate::engine) struct StepKernels<'a> {
    pub builder: &'a PassBuilder<'a>,
    pub wanted: Wanted,
    /// Whether the motion is tallied each time: in an observation, and for a reduction in every step.
    pub always_tallies: bool,
    /// Whether it is tallied only in some steps, by the kernels that also take the others.
    pub takes_turns: bool,
    /// The WGSL of all methods, for workgroups of so many threads.
    pub source: &'a dyn Fn(u32) -> Source,
    /// That of the forces.
    pub forces: &'a dyn Fn() -> Source,
}
