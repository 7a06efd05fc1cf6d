//! A system on a device, moving through its stages.

mod observation;

use glam::DVec3;

pub use observation::Observation;

use crate::backend::{Backend, Binning, Controls, Request, Spring, Statistics};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, GpuOptions};
use crate::reference::Reference;
use crate::system::{Dynamics, Force, Precision, SimulationBox, Stage, State, System};

/// Where a simulation runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Device {
    /// On a GPU.
    Gpu(Box<Gpu>),
    /// In plain f64 on all cores of the CPU, whatever precision is asked for.
    Reference,
}

impl Device {
    /// Opens `reference`, an adapter by index, or one by part of its name. `None` takes the most capable adapter,
    /// or the reference if there is none.
    pub fn open(name: Option<&str>) -> Result<Self> {
        match name {
            Some(name) if name.eq_ignore_ascii_case("reference") => Ok(Self::Reference),
            _ => match Gpu::open(&GpuOptions { adapter: name.map(str::to_owned), ..GpuOptions::default() }) {
                Err(_) if name.is_none() && Gpu::adapters().is_empty() => Ok(Self::Reference),
                opened => opened.map(Self::from),
            },
        }
    }

    /// The adapter's name, or `reference`.
    pub fn name(&self) -> &str {
        match self {
            Self::Gpu(gpu) => &gpu.info().name,
            Self::Reference => "reference",
        }
    }
}

impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self::Gpu(Box::new(gpu))
    }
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
}

impl Simulation {
    /// Puts `system` on `device`, ready for step 0 of the first of `stages`.
    pub fn new(system: System, stages: Vec<Stage>, device: &Device, precision: Precision) -> Result<Self> {
        let controls = Controls {
            stage: stages.first().cloned().unwrap_or_else(|| Stage::new(Dynamics::Nve, 0, 0.0)),
            stage_start: 0,
            groups: u32::MAX,
            spring: None,
            binning: Binning::Auto,
            profile: false,
        };
        let (backend, precision): (Box<dyn Backend>, _) = match device {
            Device::Gpu(gpu) => (Box::new(Engine::new(gpu, &system, &controls, precision)?), precision),
            Device::Reference => (Box::new(Reference::new(&system, &controls)?), Precision::Double),
        };
        let device = device.clone();
        Ok(Self { backend, device, precision, system, fresh: false, stages, stage_index: 0, controls, epoch: (0, 0.0) })
    }

    /// Takes `steps` steps, from one stage into the next. The last stage goes on without end.
    ///
    /// After an error the simulation stands at its last good step.
    pub fn advance(&mut self, steps: u64) -> Result<()> {
        let end = self.step().saturating_add(steps);
        while self.step() < end {
            if self.stages.is_empty() {
                return Err(Error::input(
                    "there is no stage to run; add one, such as `run: [Nve(steps: 1000, dt: 0.005)]`",
                ));
            }
            let last = self.stage_index + 1 == self.stages.len();
            let stop = if last { end } else { end.min(self.stage_end()) };
            self.fresh = false;
            self.backend.advance(stop - self.step())?;
            if self.step() < stop {
                // A minimisation has converged.
                self.controls.stage.steps = self.step() - self.controls.stage_start;
                if last {
                    break;
                }
            }
            if !last && self.step() >= self.stage_end() {
                self.next_stage()?;
            }
        }
        Ok(())
    }

    fn stage_end(&self) -> u64 {
        self.controls.stage_start.saturating_add(self.controls.stage.steps)
    }

    fn next_stage(&mut self) -> Result<()> {
        let ramps = self.controls.stage.globals.clone();
        if !ramps.is_empty() {
            self.edit_coefficients(|forces| {
                for (name, value) in forces.iter_mut().filter_map(|force| force.interaction.globals_mut()).flatten() {
                    *value = ramps.get(name).map_or(*value, |ramp| ramp.to);
                }
            })?;
        }
        self.controls.stage_start = self.step();
        self.stage_index += 1;
        self.set_stage(self.stages[self.stage_index].clone())
    }

    /// The number of steps taken.
    pub fn step(&self) -> u64 {
        self.backend.step()
    }

    /// The simulated time.
    pub fn time(&self) -> f64 {
        let stage = &self.controls.stage;
        let dt = if matches!(stage.dynamics, Dynamics::Minimize { .. }) { 0.0 } else { stage.dt };
        self.epoch.1 + (self.step() - self.epoch.0) as f64 * dt
    }

    /// The step at which the last stage ends. It falls when a minimisation converges early.
    pub fn last_step(&self) -> u64 {
        self.stages
            .iter()
            .skip(self.stage_index + 1)
            .fold(self.stage_end(), |end, stage| end.saturating_add(stage.steps))
    }

    /// The present stage.
    pub fn stage(&self) -> &Stage {
        &self.controls.stage
    }

    /// Replaces the present stage, which keeps its start: for a new temperature, pressure or time step.
    pub fn set_stage(&mut self, stage: Stage) -> Result<()> {
        let epoch = (self.step(), self.time());
        self.set_controls(|controls| controls.stage = stage)?;
        self.epoch = epoch;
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

    /// Turns the timing of each stage of a step on or off; see [`Statistics::stages`].
    pub fn set_profiling(&mut self, profile: bool) -> Result<()> {
        self.set_controls(|controls| controls.profile = profile)
    }

    fn set_controls(&mut self, change: impl FnOnce(&mut Controls)) -> Result<()> {
        let mut controls = self.controls.clone();
        change(&mut controls);
        self.backend.set_controls(&controls)?;
        self.controls = controls;
        Ok(())
    }

    /// Energies, temperature, pressure and virial at the present step, and whatever else `request` asks for.
    pub fn observe(&mut self, request: Request) -> Result<Observation> {
        let evaluation = self.backend.evaluate(request)?;
        Ok(Observation::new(self, evaluation))
    }

    /// The system with its present state, which is read from the device if it has moved.
    pub fn system(&mut self) -> Result<&System> {
        if !self.fresh {
            self.system.state = self.backend.read_state()?;
            self.fresh = true;
        }
        Ok(&self.system)
    }

    /// The system without a read from the device: all but its `state` is up to date.
    pub fn description(&self) -> &System {
        &self.system
    }

    /// The present box.
    pub fn bounds(&self) -> SimulationBox {
        self.backend.bounds()
    }

    /// Replaces the box, positions and velocities of the same particles.
    pub fn write_state(&mut self, state: State) -> Result<()> {
        self.backend.write_state(&state)?;
        (self.system.state, self.fresh) = (state, false);
        Ok(())
    }

    /// Replaces the positions alone, given in ascending id.
    pub fn write_positions(&mut self, positions: &[DVec3]) -> Result<()> {
        let state = State { positions: positions.to_vec(), ..self.system()?.state.clone() };
        self.write_state(state)
    }

    /// Changes coefficients and globals, with no recompilation. The forces' kinds and terms must stay as they are.
    pub fn edit_coefficients(&mut self, edit: impl FnOnce(&mut [Force])) -> Result<()> {
        let before = self.system.forces.clone();
        edit(&mut self.system.forces);
        self.backend.write_coefficients(&self.system).inspect_err(|_| self.system.forces = before)
    }

    /// Changes anything: adds or removes particles, bonds or forces. An error leaves the simulation as it was.
    pub fn edit(&mut self, edit: impl FnOnce(&mut System)) -> Result<()> {
        let mut system = self.system()?.clone();
        edit(&mut system);
        self.backend.load(&system, self.step())?;
        (self.system, self.fresh) = (system, false);
        Ok(())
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
    pub(crate) fn view(&mut self, with_energy: bool) -> Result<Option<wgpu::Buffer>> {
        self.backend.view(with_energy)
    }
}
