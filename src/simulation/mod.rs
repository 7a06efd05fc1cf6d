//! A system on a device, moving through its stages.

mod biasing;
mod device;
mod driving;
mod edit;
mod functions;
mod legs;
mod moment;
mod observation;
mod progress;
mod queue;
mod steering;
mod turnover;
mod windows;

use std::fmt;
use std::mem::discriminant;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

pub use device::Device;
use functions::WithFunctions;
pub(crate) use legs::{Leg, Travelled};
pub(crate) use moment::Moment;
use observation::Constants;
pub use observation::Observation;
pub(crate) use progress::Progress;
use queue::Queue;
pub(crate) use turnover::Census;
use turnover::Turnover;
pub(crate) use windows::Window;

use crate::backend::{
    Backend, Binning, Controls, Evaluation, Passed, PendingState, Request, Shown, Spring, Statistics,
};
use crate::engine::{Divided, Engine, Replica, Team};
use crate::error::{Error, Result};
use crate::gpu::Wait;
use crate::reference::Reference;
use crate::system::{Dynamics, Precision, Rattle, SimulationBox, Stage, System};

/// What to say when steps are asked of a simulation that has no stage.
pub(crate) const NO_STAGE: &str = "there is no stage to run; add one, such as `run: [Nve(steps: 1000, dt: 0.005)]`";

/// Whom a simulation shares its work with.
pub(crate) enum Company {
    None,
    /// They share its dispatches.
    Replicas(Replica),
    /// Space is divided among them.
    Ranks(Team),
}

/// A [`System`] on a [`Device`]. Looking at it never changes its trajectory.
pub struct Simulation {
    backend: Box<dyn Backend>,
    device: Device,
    precision: Precision,
    /// Its state is that of the last read; `fresh` says whether that is the present one.
    system: System,
    fresh: bool,
    stages: Vec<Stage>,
    stage_index: usize,
    controls: Controls,
    /// A step and its time, from which time runs on at the present stage's rate.
    epoch: (u64, f64),
    /// Whether the present stage is a minimisation that has converged.
    converged: bool,
    /// Cleared when the system or the stage changes.
    constants: OnceLock<Constants>,
    /// Whether a field pushes the particles round the box. Cleared when the forces or the frozen particles change.
    pushed: OnceLock<bool>,
    /// See [`revision`](Self::revision).
    revision: u64,
    queue: Queue,
    turnover: Option<Turnover>,
    /// The latest step before which metadynamics added hills.
    latest_hills: Option<u64>,
    /// See [`Observation::replica`].
    pub(crate) replica: Option<usize>,
}

impl fmt::Debug for Simulation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Simulation").field("device", &self.device.name()))
            .field("particles", &self.system.len())
            .field("step", &self.step())
            .finish_non_exhaustive()
    }
}

impl Simulation {
    /// Puts `system` on `device`, ready for step 0 of the first of `stages`.
    ///
    /// Particles that a stage pours are held back until then.
    pub fn new(system: System, stages: Vec<Stage>, device: &Device, precision: Precision) -> Result<Self> {
        Self::among(system, stages, device, precision, Company::None)
    }

    /// The same in some `company`, which matters only on a GPU.
    pub(crate) fn among(
        mut system: System,
        stages: Vec<Stage>,
        device: &Device,
        precision: Precision,
        company: Company,
    ) -> Result<Self> {
        let first = stages.first().cloned().unwrap_or_else(|| Stage::new(Dynamics::Nve, 0, 0.0));
        let mut controls = Controls { salt: system.salt(), ..Controls::new(first) };
        system.begin_globals(&controls.stage);
        let turnover = Turnover::new(&mut system, &stages)?;
        if controls.stage.changes_box_around_frozen() {
            // The backend's own check comes too late for the arrays that this reads.
            system.check()?;
            controls.pin = system.pin(&controls.stage);
        }
        let needs_wrapping = matches!(device, Device::Gpu(_)) && system.functions().next().is_some();
        let (backend, precision): (Box<dyn Backend>, _) = match (device, company) {
            (Device::Gpu(gpu), Company::None) => {
                (Box::new(Engine::new(gpu, &system, &controls, precision, None)?), precision)
            }
            (Device::Gpu(gpu), Company::Replicas(replica)) => {
                (Box::new(Engine::new(gpu, &system, &controls, precision, Some(replica))?), precision)
            }
            (Device::Gpu(gpu), Company::Ranks(team)) => {
                (Box::new(Divided::new(&team, gpu, &system, &controls, precision)?), precision)
            }
            (Device::Reference, _) => (Box::new(Reference::new(&system, &controls)?), Precision::Double),
        };
        let backend = if needs_wrapping { Box::new(WithFunctions::new(backend, &system)) } else { backend };
        // A fault in a later stage must not wait for hours to show.
        stages.iter().try_for_each(|stage| system.check_stage(stage))?;
        Ok(Self {
            backend,
            device: device.clone(),
            precision,
            system,
            fresh: false,
            stages,
            stage_index: 0,
            controls,
            epoch: (0, 0.0),
            converged: false,
            constants: OnceLock::new(),
            pushed: OnceLock::new(),
            revision: new_revision(),
            queue: Queue::default(),
            turnover,
            latest_hills: None,
            replica: None,
        })
    }

    /// Takes `steps` steps, from one stage into the next. The last stage goes on without end, unless it is a
    /// minimisation that converges.
    ///
    /// After an error the simulation stands at its last good step.
    pub fn advance(&mut self, steps: u64) -> Result<()> {
        self.submit_steps(steps);
        self.wait()
    }

    /// Takes up to `steps` steps, all of one stage. A stage is left only when a step past its end is asked for, so
    /// that its last step is observed as its own.
    pub(crate) fn advance_within_stage(&mut self, steps: u64) -> Result<()> {
        self.wait()?;
        let stop = self.submit_within_stage(steps)?;
        self.backend.poll_steps(Wait::UntilDone)?;
        self.converged = self.step() < stop;
        Ok(())
    }

    /// Hands those steps to the backend, and gives the step at which they are to stop.
    fn submit_within_stage(&mut self, steps: u64) -> Result<u64> {
        let steps = self.prepare_steps(steps)?;
        let stop = self.step().saturating_add(steps);
        self.backend.submit_steps(steps).map(|()| stop)
    }

    /// Enters the stage that has the next step, and gives how many of `steps` it has.
    fn prepare_steps(&mut self, steps: u64) -> Result<u64> {
        if self.stages.is_empty() {
            return Err(Error::input(NO_STAGE));
        }
        while self.is_between_stages() {
            self.next_stage()?;
        }
        let steps = if steps > 0 { steps.min(self.turn_over()?).min(self.add_hills()?) } else { 0 };
        let driven = self.stage().dynamics.adapts_to_driving() && self.is_driven();
        if driven != self.controls.driven {
            self.set_controls(|controls| controls.driven = driven)?;
        }
        self.fresh = false;
        Ok(if self.is_last_stage() { steps } else { steps.min(self.stage_end() - self.step()) })
    }

    /// Compiles what the first step would, which belongs to the set-up.
    pub(crate) fn get_ready(&mut self) -> Result<()> {
        self.wait()?;
        self.backend.advance(0)
    }

    /// Whether the last stage is a minimisation that has converged, so that no step is left to take.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.converged && self.is_last_stage()
    }

    /// Whether the present stage is over, so that the next step will be of a later one.
    pub(crate) fn is_between_stages(&self) -> bool {
        !self.is_last_stage() && self.step() >= self.stage_end()
    }

    /// Whether the particles are where dynamics has taken them, and not where they started or a minimiser put them.
    pub(crate) fn is_in_dynamics(&self) -> bool {
        self.step() > 0 && !matches!(self.stage().dynamics, Dynamics::Minimize { .. })
    }

    /// The steps that the present stage has taken.
    pub(crate) fn stage_steps(&self) -> u64 {
        self.step() - self.controls.stage_start
    }

    fn is_last_stage(&self) -> bool {
        self.stage_index + 1 >= self.stages.len()
    }

    fn stage_end(&self) -> u64 {
        if self.converged { self.step() } else { self.controls.stage_start.saturating_add(self.controls.stage.steps) }
    }

    pub(crate) fn next_stage(&mut self) -> Result<()> {
        self.wait()?;
        let ended = self.stage().clone();
        self.change_globals(|system| {
            system.settle_globals(&ended);
            !ended.globals.is_empty()
        })?;
        self.enter(self.stages[self.stage_index + 1].clone(), self.step())?;
        self.stage_index += 1;
        Ok(())
    }

    fn enter(&mut self, stage: Stage, start: u64) -> Result<()> {
        self.begin_globals(&stage)?;
        // Time keeps its epoch while the rate is the same, so that its bits do not depend on when a stage was edited.
        let epoch = if time_step(&stage) == time_step(self.stage()) { self.epoch } else { (self.step(), self.time()) };
        let affects_freedom = |stage: &Stage| (discriminant(&stage.dynamics), stage.frozen, stage.thermostatted);
        if affects_freedom(&stage) != affects_freedom(self.stage()) {
            self.constants.take();
        }
        let affects_pin = |stage: &Stage| (stage.frozen, stage.remap_frozen, stage.changes_box());
        let pin = match (start, affects_pin(&stage)) == (self.controls.stage_start, affects_pin(self.stage())) {
            true => self.controls.pin,
            false => self.find_pin(&stage)?,
        };
        self.set_controls(|controls| (controls.stage, controls.stage_start, controls.pin) = (stage, start, pin))?;
        (self.epoch, self.converged, self.fresh) = (epoch, false, false);
        Ok(())
    }

    /// See [`System::pin`]. The state is read only if it matters.
    fn find_pin(&mut self, stage: &Stage) -> Result<Option<glam::DVec3>> {
        Ok(if stage.changes_box_around_frozen() { self.system()?.pin(stage) } else { None })
    }

    pub(crate) fn controls(&self) -> &Controls {
        &self.controls
    }

    /// The number of steps taken.
    pub fn step(&self) -> u64 {
        self.backend.step()
    }

    /// The simulated time.
    pub fn time(&self) -> f64 {
        self.time_at(self.step())
    }

    /// The time at a step of the present stage.
    fn time_at(&self, step: u64) -> f64 {
        self.epoch.1 + (step - self.epoch.0) as f64 * time_step(self.stage())
    }

    /// The step at which the last stage ends. It falls when a minimisation converges early.
    pub fn last_step(&self) -> u64 {
        let later = self.stages.iter().skip(self.stage_index + 1);
        later.fold(self.stage_end(), |end, stage| end.max(self.step()).saturating_add(stage.steps))
    }

    /// The present stage.
    pub fn stage(&self) -> &Stage {
        &self.controls.stage
    }

    /// The stages that it was given.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// The place of the present stage among [`stages`](Self::stages).
    pub fn stage_index(&self) -> usize {
        self.stage_index
    }

    /// How far the present stage's ramps have come, from 0 to 1.
    pub fn stage_progress(&self) -> f64 {
        self.stage().progress(self.stage_steps())
    }

    /// Replaces the present stage, which keeps its start: for a new temperature, pressure or time step.
    ///
    /// A simulation that was given no stage takes it as its only one.
    pub fn set_stage(&mut self, stage: Stage) -> Result<()> {
        self.wait()?;
        self.enter(stage, self.controls.stage_start)?;
        if self.stages.is_empty() {
            self.stages.push(self.stage().clone());
        }
        Ok(())
    }

    /// Lets only the force groups whose bits are set act and be observed.
    pub fn set_groups(&mut self, groups: u32) -> Result<()> {
        self.set_controls(|controls| controls.groups = groups)
    }

    /// Attaches, moves or removes the spring.
    pub fn set_spring(&mut self, spring: Option<Spring>) -> Result<()> {
        self.set_controls(|controls| controls.spring = spring)
    }

    /// Chooses the sort that bins the particles.
    pub fn set_binning(&mut self, binning: Binning) -> Result<()> {
        self.set_controls(|controls| controls.binning = binning)
    }

    /// Turns the timing of each pass of a step on or off; see [`Statistics::stages`].
    pub fn set_profiling(&mut self, profile: bool) -> Result<()> {
        self.set_controls(|controls| controls.profile = profile)
    }

    fn set_controls(&mut self, change: impl FnOnce(&mut Controls)) -> Result<()> {
        self.wait()?;
        let mut controls = self.controls.clone();
        change(&mut controls);
        self.backend.set_controls(&controls)?;
        let (new, old) = (&controls, &self.controls);
        if (new.groups, new.stage.frozen, &new.stage.globals) != (old.groups, old.stage.frozen, &old.stage.globals) {
            self.pushed.take();
        }
        if new.groups != old.groups {
            self.constants.take();
        }
        self.controls = controls;
        Ok(())
    }

    /// Energies, temperature, pressure and virial at the present step, and whatever else `request` asks for.
    ///
    /// A number that is not finite is an error, never a result.
    pub fn observe(&mut self, request: Request) -> Result<Observation> {
        self.wait()?;
        let evaluation = self.backend.evaluate(request)?;
        self.observation(evaluation)
    }

    fn observation(&mut self, mut evaluation: Evaluation) -> Result<Observation> {
        self.derive_by_charges(&mut evaluation)?;
        self.observation_at(Passed { step: self.step(), bounds: self.bounds(), evaluation })
    }

    fn observation_at(&self, passed: Passed) -> Result<Observation> {
        let observation = Observation::new(self, passed);
        observation.check_finite(&self.system)?;
        Ok(observation)
    }

    /// The largest force that a minimisation has still to relax: on any particle, less what constraints, walls and
    /// freezing bear. A torque counts as a force on the particle's tip.
    pub fn largest_force(&mut self) -> Result<f64> {
        let Observation { forces, torques, .. } = self.observe(Request::FORCES)?;
        self.system()?;
        let (system, constraints) = (&self.system, Rattle::new(&self.system));
        let free = system.free_forces(self.stage(), &constraints, |index| forces[index], |index| torques[index]);
        let free = free.map_err(|fault| fault.error(system, self.step()))?;
        Ok(free.into_iter().map(glam::DVec3::length).fold(0.0, f64::max))
    }

    /// Whether the present stage is a minimisation that has ended early, with every force under its tolerance.
    pub fn has_converged(&self) -> bool {
        self.converged
    }

    /// The system with its present state, which is read from the device if it has moved.
    pub fn system(&mut self) -> Result<&System> {
        self.wait()?;
        if !self.fresh {
            self.system.state = self.backend.read_state()?;
            self.fresh = true;
        }
        Ok(&self.system)
    }

    /// The present positions in ascending id. On a GPU that is quicker than the whole [`system`](Self::system).
    pub fn positions(&mut self) -> Result<Vec<glam::DVec3>> {
        self.wait()?;
        if self.fresh { Ok(self.system.state.positions.clone()) } else { self.backend.read_positions() }
    }

    /// The present state, read afresh for a caller that keeps it.
    pub(crate) fn begin_reading_state(&mut self) -> Result<PendingState> {
        self.wait()?;
        self.backend.begin_reading_state()
    }

    /// The system without a read from the device: all but its `state` is up to date.
    pub fn description(&self) -> &System {
        &self.system
    }

    /// It changes with the [description](Self::description), and no two simulations share one.
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// The present box.
    pub fn bounds(&self) -> SimulationBox {
        self.backend.bounds()
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The precision in use.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Timings, rebuilds, transfers and memory.
    pub fn statistics(&self) -> Statistics {
        self.backend.statistics()
    }

    /// See [`Backend::view`].
    pub(crate) fn view(&mut self, shown: Shown) -> Result<Option<wgpu::Buffer>> {
        self.wait()?;
        self.backend.view(shown)
    }
}

fn new_revision() -> u64 {
    static LATEST: AtomicU64 = AtomicU64::new(0);
    LATEST.fetch_add(1, Ordering::Relaxed)
}

/// The time that passes in one step of `stage`.
fn time_step(stage: &Stage) -> f64 {
    if matches!(stage.dynamics, Dynamics::Minimize { .. }) { 0.0 } else { stage.dt }
}
