//! The methods of a stage together, and the passes that they share.

use glam::{DVec3, DVec4};

use super::members::Members;
use super::method::{Amendment, Counts, Method, Needs, Observed, Reader, Setup, StepKernels};
use crate::backend::{Controls, Evaluation};
use crate::engine::buffers::StepBindings;
use crate::engine::clock::step_of;
use crate::engine::config::{Config, PLAIN_WORKGROUP, Wanted};
use crate::engine::core::{ForceCore, Sample};
use crate::engine::forces::ForceCode;
use crate::engine::meeting::{Meeting, SharedSums};
use crate::engine::schedule::{Pass, PassBuilder, Phase, Schedule};
use crate::engine::sums::{Region, tensor};
use crate::error::Result;
use crate::gpu::shaders::engine::{Rescaling, Stepping, buffers, dynamics};
use crate::gpu::{Buffer, Download, Source};
use crate::system::{Bath, SimulationBox, State, System};

pub(in crate::engine) struct Methods {
    /// Each with whether it applies.
    all: Vec<(Box<dyn Method>, bool)>,
    freezes: bool,
    /// The steps from one coupling to the next, if that is more than one: see `step.wgsl`.
    pub interval: Option<u32>,
    pub states: Members,
    pub counts: Counts,
    parameters: Members,
    held_forces: Buffer<DVec4>,
    tallies: Region,
}

impl Methods {
    /// Picks those of `all` that apply. It needs no GPU.
    pub fn new(all: Vec<Box<dyn Method>>, system: &System, controls: &Controls, double: bool) -> Self {
        let mut methods = Self {
            all: all.into_iter().map(|method| (method, false)).collect(),
            freezes: controls.stage.frozen.is_some() || system.has_massless(),
            interval: None,
            states: Members::new(double),
            counts: Counts::default(),
            parameters: Members::new(double),
            held_forces: Buffer::new(buffers::HELD_FORCES),
            tallies: Region::default(),
        };
        methods.pick(system, controls);
        let mut states = Members::new(double);
        if methods.joins(Phase::Reduce) {
            states.add("rescaling: Rescaling", Rescaling::default());
        }
        methods.active().for_each(|method| method.declare_state(&mut states));
        Self { states, ..methods }
    }

    /// Picks them again within a stage, and gives whether that changes the kernels.
    pub fn pick(&mut self, system: &System, controls: &Controls) -> bool {
        let pick = |(method, active): &mut (Box<dyn Method>, bool)| {
            let applies = method.applies(system, controls);
            std::mem::replace(active, applies) != applies
        };
        let changed = self.all.iter_mut().map(pick).fold(false, |any, changed| any | changed);
        let interval = Some(controls.coupling_interval(system)).filter(|&steps| steps > 1 && self.joins(Phase::Reduce));
        changed | (std::mem::replace(&mut self.interval, interval).is_some() != interval.is_some())
    }

    fn active(&self) -> impl Iterator<Item = &dyn Method> {
        self.all.iter().filter(|(_, active)| *active).map(|(method, _)| method.as_ref())
    }

    fn phases(&self) -> impl Iterator<Item = Phase> {
        self.active().flat_map(|method| method.phases()).copied()
    }

    pub fn joins(&self, phase: Phase) -> bool {
        self.phases().any(|joined| joined == phase)
    }

    pub fn needs(&self) -> Needs {
        self.active().map(Method::needs).fold(Needs::default(), Needs::or)
    }

    /// What a step wants of the forces.
    pub fn wanted_in_step(&self) -> Wanted {
        if self.needs().virial { Wanted::Virial } else { Wanted::Forces }
    }

    fn takes_turns(&self, wanted: Wanted) -> bool {
        !wanted.observes() && self.interval.is_some()
    }

    /// Whether one kernel both finds the forces and integrates.
    fn fuses(&self, wanted: Wanted) -> bool {
        self.takes_turns(wanted) || !wanted.observes() && !self.phases().any(Phase::prevents_fusing)
    }

    /// Whether a later dispatch needs the forces.
    fn holds_forces(&self, wanted: Wanted) -> bool {
        if wanted.observes() { self.joins(Phase::Constrain) } else { self.phases().any(Phase::prevents_fusing) }
    }

    /// Whether they are also held without their drag, which a barostat must not feel through the constraints.
    fn holds_drag_apart(&self, code: &ForceCode, wanted: Wanted) -> bool {
        wanted == Wanted::Virial && code.drags() && self.joins(Phase::Constrain)
    }

    /// Makes the buffers, once the core has loaded `system`.
    pub fn load(&mut self, system: &System, core: &mut ForceCore) -> Result<()> {
        // Whichever kernel last corrects the velocities tallies them.
        let rows = if self.joins(Phase::Constrain) { core.config.particle_rows() } else { core.config.force_rows() };
        self.tallies = core.sums.add(rows, 3);
        self.all.iter_mut().filter(|(_, active)| *active).try_for_each(|(method, _)| method.load(system, core))?;
        core.sums.reserve(&core.context, 1)
    }

    /// Works out every method's parameters, and gives the bytes that follow the core's settings. It needs no GPU.
    pub fn configure(
        &mut self,
        system: &System,
        controls: &Controls,
        config: &Config,
        bounds: SimulationBox,
    ) -> Vec<u8> {
        let (stage, boltzmann) = (&controls.stage, system.units.boltzmann());
        let temperature = stage.dynamics.temperature().unwrap_or(0.0.into());
        let has_pairs = config.layout.cutoff > 0.0;
        let mut stepping = Stepping {
            moving: DVec3::new(1.0, 1.0, f64::from(system.dimensions == 3)),
            dt: stage.dt,
            pending_dt: 0.0,
            squared_farthest: if has_pairs { system.farthest_step().powi(2) } else { f32::MAX.into() },
            thermal: temperature.from * boltzmann,
            thermal_rise: (temperature.to - temperature.from) * boltzmann,
            frozen: stage.frozen.map_or(0, |selection| selection.bit()),
            thermostatted: stage.thermostatted.map_or(0, |selection| selection.bit()),
            tallies_start: self.tallies.start,
            tally_rows: self.tallies.rows,
        };
        let setup = self.setup(system, controls, config, bounds);
        let [mut shared, mut parameters] = [(); 2].map(|()| Members::new(config.double()));
        self.active().for_each(|method| method.configure(&setup, &mut stepping, &mut parameters));
        shared.add("stepping: Stepping", stepping);
        self.parameters = parameters;
        [&shared.bytes[..], &self.parameters.bytes].concat()
    }

    pub fn restart(&mut self, system: &System, controls: &Controls, core: &ForceCore, state: &State) {
        for (method, _) in self.all.iter_mut().filter(|(_, active)| *active) {
            method.restart(system, controls, core, state);
        }
    }

    pub fn refresh(&self, system: &System, core: &ForceCore) {
        self.active().for_each(|method| method.refresh(system, core));
    }

    /// Reserves what only a schedule for `wanted` needs. Gives `true` if those made before no longer hold.
    pub fn reserve(&mut self, core: &ForceCore, wanted: Wanted) -> Result<bool> {
        let drags = self.holds_drag_apart(&core.code, self.wanted_in_step());
        let columns = 1 + usize::from(core.config.shaped) + usize::from(drags);
        Ok(self.holds_forces(wanted)
            && self.held_forces.reserve(&core.context, columns * core.config.capacity as usize)?)
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.held_forces);
        self.active().for_each(|method| method.bind(bindings));
    }

    /// Appends the WGSL of all methods.
    fn append_to(&self, source: Source, system: &System, code: &ForceCode, wanted: Wanted) -> Source {
        let source = source
            .flag("HAS_PARAMETERS", !self.parameters.is_empty())
            .flag("FREEZES", self.freezes)
            .flag("FUSED", self.fuses(wanted))
            .flag("REDUCES", self.joins(Phase::Reduce))
            .flag("HOLDS_FORCES", self.holds_forces(wanted))
            .flag("DRAGS", self.holds_drag_apart(code, wanted))
            .generated(self.states.wgsl("States"))
            .generated(self.parameters.wgsl("Parameters"));
        let source = self.active().fold(source, |source, method| method.shader(system, source));
        if self.takes_turns(wanted) { source.import(&dynamics::TURNS) } else { source }
    }

    /// The kernel that finds the forces and, as far as it can, takes the step.
    pub fn step_source(&self, system: &System, config: &Config, code: &ForceCode, wanted: Wanted) -> Source {
        self.append_to(code.source(config, wanted), system, code, wanted).import(&dynamics::STEP)
    }

    /// A whole step, or an observation.
    pub fn schedule(
        &self,
        system: &System,
        core: &ForceCore,
        builder: &PassBuilder<'_>,
        wanted: Wanted,
    ) -> Result<Schedule> {
        let ForceCore { config, code, .. } = core;
        let mut schedule = code.prepare(builder, wanted)?;
        let is_whole = self.fuses(wanted) && !self.joins(Phase::Constrain);
        let name = if is_whole { "forces and integrate" } else { "forces" };
        let forces = builder.list_pass(name, &self.step_source(system, config, code, wanted), "find_forces")?;
        schedule.add(Phase::Forces, forces);

        let source = |workgroup| self.append_to(config.prelude(wanted, workgroup), system, code, wanted);
        let kernels = StepKernels {
            builder,
            wanted,
            always_tallies: !self.fuses(wanted),
            takes_turns: self.takes_turns(wanted),
            source: &source,
            forces: &|| code.source(config, wanted),
        };
        self.active().try_for_each(|method| method.schedule(&kernels, &mut schedule))?;
        if config.options.rank.is_some() && !wanted.observes() && self.joins(Phase::Reduce) {
            let phase = if self.takes_turns(wanted) { Phase::Place } else { Phase::Reduce };
            schedule.add(phase, Pass::Meeting(Meeting::Sums(self.shared_sums(core))));
        }
        if wanted.observes() || self.fuses(wanted) {
            return Ok(schedule);
        }
        if self.joins(Phase::Reduce) {
            let reduce = source(PLAIN_WORKGROUP).import(&dynamics::REDUCE);
            schedule.add(Phase::Reduce, builder.pass("integrate", &reduce, "reduce", 1)?);
        }
        let integrate = source(config.layout.workgroup).import(&dynamics::INTEGRATE);
        schedule.add(Phase::Integrate, builder.pass("integrate", &integrate, "integrate", config.particle_rows())?);
        Ok(schedule)
    }

    /// All that `reduce.wgsl` and the hook `decide` read of `partial_sums`.
    fn shared_sums(&self, core: &ForceCore) -> Vec<SharedSums> {
        let Region { start, rows, .. } = self.tallies;
        // A minimiser keeps the largest push in the second column.
        let tallies = SharedSums { start, rows, width: 3, largest: self.needs().trial_moves.then_some(1) };
        let virial = SharedSums { start: 0, rows: core.force_sums.rows, width: 2, largest: None };
        let more = self.active().filter_map(Method::shared_sums);
        [tallies].into_iter().chain(self.needs().virial.then_some(virial)).chain(more).collect()
    }

    /// The totals of an observation: the forces', the kinetic energy, and each method's part.
    pub fn evaluate(&self, system: &System, controls: &Controls, core: &ForceCore, sample: &Sample) -> Evaluation {
        let Sample { clock, states, totals } = sample;
        let ((virial, mut energies), motion) = (totals.of_forces(core.force_sums), totals.of(self.tallies));
        let derivatives = energies[4 * core.config.energy_rows as usize..][..system.derivatives.len()].to_vec();
        energies.truncate(system.forces.len());
        let (kinetic_tensor, rotational_energy) = (tensor(motion[0], motion[1]), 0.5 * motion[0].w);
        let mut evaluation =
            Evaluation { energies, derivatives, virial, kinetic_tensor, rotational_energy, ..Evaluation::default() };
        let setup = self.setup(system, controls, &core.config, core.bounds);
        let observed = Observed { step: step_of(clock), totals, states: &self.states, state_bytes: states };
        self.active().for_each(|method| method.observe(&setup, &observed, &mut evaluation));
        evaluation
    }

    fn setup<'a>(
        &self,
        system: &'a System,
        controls: &'a Controls,
        config: &'a Config,
        bounds: SimulationBox,
    ) -> Setup<'a> {
        let coupling_dt = controls.stage.dt * f64::from(self.interval.unwrap_or(1));
        Setup { system, controls, config, bounds, counts: self.counts, coupling_dt }
    }

    pub fn ask(&self, core: &ForceCore, download: &mut Download, closed: bool) -> Vec<Reader> {
        self.active().filter_map(|method| method.ask(core, download, closed)).collect()
    }

    pub fn amendments(&self) -> Vec<Amendment> {
        self.active().filter_map(Method::amendment).collect()
    }

    pub fn read_bath(&self, core: &ForceCore) -> Bath {
        let mut bath = Bath::default();
        self.active().for_each(|method| method.read_bath(&self.states, &core.clock.states, &mut bath));
        bath
    }

    pub fn write_bath(&self, core: &mut ForceCore, bath: &Bath) {
        let double = core.config.double();
        self.active().for_each(|method| method.write_bath(bath, &self.states, &mut core.clock.states, double));
    }
}
