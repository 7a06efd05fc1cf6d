//! Loads a system, follows changes to it, and takes its steps.

use std::borrow::Cow;
use std::mem::discriminant;
use std::sync::{Arc, Mutex};

use glam::DVec4;

use super::goal::Goal;
use super::observe::Observer;
use super::plan::{force_field, layout, plan};
use super::replica::Replica;
use crate::backend::{Controls, Passed, PendingState};
use crate::engine::capabilities::{Capabilities, open_context};
use crate::engine::config::{Config, Wanted};
use crate::engine::core::{Batches, ForceCore, Plan, Signature, Timing, Work};
use crate::engine::domain::Share;
use crate::engine::dynamics::{Counts, Methods};
use crate::engine::exchange::Inbox;
use crate::engine::faults;
use crate::engine::layout::Layout;
use crate::engine::schedule::{PassBuilder, Phase, Schedule, Schedules};
use crate::engine::store::{Encoding, Particles};
use crate::error::Result;
use crate::gpu::shaders::engine::{Status, buffers};
use crate::gpu::{Buffer, Context, Download, Gpu, Wait};
use crate::system::{Force, Interaction, Precision, Rattle, State, System};

pub(crate) struct Engine {
    /// Its state is not kept up to date.
    pub(super) system: System,
    pub(super) controls: Controls,
    pub(super) core: ForceCore,
    pub(super) methods: Methods,
    pub(super) batches: Batches,
    pub(super) observer: Observer,
    pub(super) inbox: Inbox,
    /// Where observations leave each particle's force.
    pub(super) atom_results: Buffer<DVec4>,
    schedules: Schedules<Wanted>,
    /// The steps that were submitted and are not done.
    pub(super) goal: Option<Goal>,
    replica: Option<Replica>,
    /// Its steps among replicas, and the same with each counted once for every replica that shared it.
    pub(super) shared_steps: [u64; 2],
    /// The work that it has done for several replicas, and for how many.
    pub(super) stacked: Vec<((Signature, usize), Work)>,
    /// The room that its lists have at the least, to match those of other replicas.
    pub(super) least_chunks: u32,
    /// The observations on the way there.
    pub(super) passed: Vec<Passed>,
    /// Whether the particles were given off their constraints, and no step has been taken since.
    pub(super) off_constraints: bool,
    /// Whoever converts a state that was read puts its staging buffer back here.
    pub(super) state_staging: Arc<Mutex<Download>>,
}

impl Engine {
    pub fn new(
        gpu: &Gpu,
        system: &System,
        controls: &Controls,
        precision: Precision,
        replica: Option<Replica>,
    ) -> Result<Self> {
        let layer = replica.as_ref().map(|replica| replica.layer.clone());
        let capabilities =
            Capabilities { companions: layer.as_ref().map_or(0, |layer| layer.count() - 1), ..Capabilities::of(gpu) };
        let context = open_context(gpu, precision)?.in_layer(layer);
        system.check()?;
        controls.check(system)?;
        let common =
            replica.as_ref().and_then(|own| own.layout(system, &controls.stage, (precision, capabilities), None));
        let layout = common.map_or_else(|| layout(system, &controls.stage, precision, capabilities), Ok)?;
        let planned = plan(system, controls, layout, precision, capabilities, None)?;
        Self::of_plan(context, system, controls, planned, replica, None)
    }

    /// One that holds a rank's `share`, whose members `system` has. It cannot take a step by itself.
    pub(super) fn of_share(
        gpu: &Gpu,
        system: &System,
        controls: &Controls,
        precision: Precision,
        share: &Share,
    ) -> Result<Self> {
        let planned = plan(system, controls, share.layout, precision, Capabilities::of(gpu), Some(share))?;
        Self::of_plan(open_context(gpu, precision)?, system, controls, planned, None, Some(share))
    }

    fn of_plan(
        context: Context,
        system: &System,
        controls: &Controls,
        (plan, methods): (Plan, Methods),
        replica: Option<Replica>,
        share: Option<&Share>,
    ) -> Result<Self> {
        let mut engine = Self {
            system: system.without_state(),
            controls: controls.clone(),
            core: ForceCore::new(context, plan, system.state.bounds)?,
            methods,
            batches: Batches::default(),
            observer: Observer::new(),
            inbox: Inbox::new(),
            atom_results: Buffer::new(buffers::ATOM_RESULTS),
            schedules: Schedules::new(),
            goal: None,
            replica,
            shared_steps: [0; 2],
            stacked: Vec::new(),
            least_chunks: 0,
            passed: Vec::new(),
            off_constraints: false,
            state_staging: Arc::default(),
        };
        if let Some(share) = share {
            engine.core.store.confine(&engine.core.context, &share.members, &share.owned);
        }
        engine.finish_loading(&system.state, true)?;
        Ok(engine)
    }

    pub(super) fn layout_for(&self, system: &System, controls: &Controls) -> Result<Layout> {
        let Config { precision, capabilities, layout: ref present, .. } = self.core.config;
        let common = self
            .replica
            .as_ref()
            .and_then(|own| own.layout(system, &controls.stage, (precision, capabilities), Some(present)));
        common.map_or_else(|| layout(system, &controls.stage, precision, capabilities), Ok)
    }

    /// Replaces everything but the step and, unless a `new_stage` begins, what the methods remember.
    pub(super) fn load_with(&mut self, system: &System, layout: Layout, new_stage: bool) -> Result<()> {
        let (precision, capabilities) = (self.core.config.precision, self.core.config.capabilities);
        let (plan, methods) = plan(system, &self.controls, layout, precision, capabilities, None)?;
        let forgets = new_stage || methods.states.bytes.len() != self.core.clock.states.len();
        (self.system, self.methods, self.inbox) = (system.without_state(), methods, Inbox::new());
        self.atom_results.release();
        self.core.load(plan, system.state.bounds, std::mem::take(&mut self.least_chunks))?;
        self.finish_loading(&system.state, forgets)
    }

    fn finish_loading(&mut self, state: &State, forgets: bool) -> Result<()> {
        if forgets {
            self.core.clock.states.clone_from(&self.methods.states.bytes);
        }
        self.methods.load(&self.system, &mut self.core)?;
        self.methods.counts = Counts::new(&self.system, &self.controls);
        self.batches.expect(&self.core);
        self.send_state(state);
        self.send_parameters()
    }

    /// The system with its present state.
    pub(super) fn present_system(&mut self) -> Result<System> {
        Ok(System { state: self.begin_download()?()?, ..self.system.clone() })
    }

    /// Chooses a new layout for the state as it stands, under the controls of a new stage if there are any.
    fn reload(&mut self, controls: Option<&Controls>) -> Result<()> {
        let system = self.present_system()?;
        let layout = self.layout_for(&system, controls.unwrap_or(&self.controls))?;
        if let Some(controls) = controls {
            self.controls = controls.clone();
        }
        self.load_with(&system, layout, controls.is_some())
    }

    pub(super) fn encoding(&self) -> Encoding {
        let config = &self.core.config;
        Encoding { precision: config.precision, flat: config.flat, inertia: self.system.units.inertia() }
    }

    /// Replaces the state of the same particles in the same box.
    pub(super) fn send_state(&mut self, state: &State) {
        let (encoding, all_still) = (self.encoding(), self.methods.needs().borrows_velocities);
        let Self { system, controls, core, .. } = self;
        let mut state = Cow::Borrowed(state);
        if !system.virtual_sites.is_empty() {
            state.to_mut().place(&system.virtual_sites);
        }
        let state = &*state;
        let is_still = |tag: usize| all_still || system.is_frozen(&controls.stage, tag);
        let particles = Particles { state, encoding, is_still: &is_still };
        core.store.upload(&core.context, core.config.layout.reduction, &core.properties.labels, &particles);
        core.clock.set_box(&core.reduced_box(), core.config.double());
        core.clock.restart();
        self.methods.restart(system, controls, core, state);
        self.off_constraints = system.is_off_constraints(state);
    }

    /// Sends whatever numbers have changed with the controls or the forces.
    fn send_parameters(&mut self) -> Result<()> {
        let Self { system, controls, core, .. } = self;
        let (stage_start, stage_steps) = (controls.stage_start, controls.stage.steps);
        core.timing = Timing {
            seed: controls.noise_seed(system),
            stage_start,
            stage_steps,
            coupling_interval: self.methods.interval.unwrap_or(1),
            inertial_dt: if self.methods.needs().has_inertia() { controls.stage.dt } else { 0.0 },
        };
        core.set_binning(controls.binning);
        self.batches.set_profiling(core, controls.profile);
        core.parameters = self.methods.configure(system, controls, &core.config, core.bounds);
        core.send_settings()
    }

    /// Takes the coefficients of `system`, whose forces have the same terms and cutoff.
    pub(super) fn change_forces(&mut self, system: &System) -> Result<()> {
        self.core.set_field(force_field(system, &self.controls, &self.methods))?;
        self.system.forces.clone_from(&system.forces);
        self.follow_forces()
    }

    /// The same on a rank, which has no use for the old forces if that fails.
    pub(super) fn set_forces(&mut self, forces: Vec<Force>) -> Result<()> {
        self.system.forces = forces;
        self.core.set_field(force_field(&self.system, &self.controls, &self.methods))?;
        self.follow_forces()
    }

    fn follow_forces(&mut self) -> Result<()> {
        self.methods.refresh(&self.system, &self.core);
        self.methods.counts = Counts::new(&self.system, &self.controls);
        self.send_parameters()
    }

    /// See [`Backend::write_charges`](crate::backend::Backend::write_charges).
    pub(super) fn change_charges(&mut self, charges: &[f64]) -> Result<()> {
        let before = std::mem::replace(&mut self.system.particles.charges, charges.to_vec());
        if (0..charges.len()).any(|index| charges[index] != before[index] && !self.system.has_charge_slope(index)) {
            return self.reload(None);
        }
        let (core, is_field) = (&mut self.core, |force: &Force| matches!(force.interaction, Interaction::External(_)));
        let largest = core.properties.largest_charge();
        core.properties.set_own_charges(charges);
        core.store.write_properties(&core.context, &core.properties.rows);
        // Only these two are worked out from the charges beforehand.
        if largest != core.properties.largest_charge() || self.system.forces.iter().any(is_field) {
            core.set_field(force_field(&self.system, &self.controls, &self.methods))?;
        }
        Ok(())
    }

    pub(super) fn change_controls(&mut self, controls: &Controls) -> Result<()> {
        if is_new_stage(controls, &self.controls) {
            return self.reload(Some(controls));
        }
        let old = std::mem::replace(&mut self.controls, controls.clone());
        if (controls.groups, controls.stage.dt, &controls.stage.globals, controls.whole)
            != (old.groups, old.stage.dt, &old.stage.globals, old.whole)
        {
            self.core.set_field(force_field(&self.system, controls, &self.methods))?;
            self.methods.counts = Counts::new(&self.system, controls);
        }
        if self.methods.pick(&self.system, controls) {
            self.core.version += 1;
        }
        if controls.binning != old.binning {
            self.batches.forget_times();
        }
        self.send_parameters()
    }

    /// Compiles the passes for `wanted` and reserves what only they need, unless that is done.
    pub(super) fn schedule(&mut self, wanted: Wanted) -> Result<&Schedule> {
        let Self { system, core, methods, atom_results, schedules, .. } = self;
        let mut is_new = methods.reserve(core, wanted)?;
        let results = if wanted >= Wanted::AtomForces { core.config.atom_results_len(wanted).max(1) } else { 0 };
        if results > 0 && atom_results.capacity(&core.context) < results {
            is_new |= atom_results.reserve(&core.context, results)?;
        }
        if is_new {
            core.version += 1;
        }
        let make = || methods.schedule(system, core, &pass_builder(core, methods, atom_results, wanted), wanted);
        schedules.get(core.version, wanted, make)
    }

    pub(super) fn follow_box(&mut self) {
        self.core.bounds = self.core.bounds_at(&self.core.clock.now);
        self.system.state.bounds = self.core.bounds;
    }

    /// Follows the device's box, and reports or mends whatever stopped the steps.
    pub(super) fn accept(&mut self, status: &Status) -> Result<()> {
        self.follow_box();
        if faults::halos_are_too_shallow(status) {
            let (system, halo) = (self.present_system()?, 2 * self.core.config.layout.halo);
            return self.load_with(&system, Layout { halo, ..self.layout_for(&system, &self.controls)? }, false);
        }
        self.check(status)?;
        if status.outgrown != 0 { self.reload(None) } else { Ok(()) }
    }

    pub(super) fn check(&self, status: &Status) -> Result<()> {
        faults::check(status, &self.system.forces, &self.system.particles.ids, self.core.clock.step())
    }

    /// Moves particles that were given off their constraints onto them. It happens once, so the host does it.
    pub(super) fn move_onto_constraints(&mut self) -> Result<()> {
        let mut state = self.begin_download()?()?;
        let met = Rattle::new(&self.system).meet(&self.system, &self.controls.stage, &mut state);
        met.map_err(|fault| fault.error(&self.system, self.core.clock.step()))?;
        self.send_state(&state);
        self.off_constraints = false;
        Ok(())
    }

    /// Rebuilds the lists if they are stale, and waits for that.
    pub(super) fn refresh_lists(&mut self) -> Result<()> {
        self.aim(0);
        self.pursue(Wait::UntilDone).map(drop)
    }

    /// Records an observation, after a rebuild if one is due.
    pub(super) fn record_observation(&mut self, wanted: Wanted) -> Result<wgpu::CommandEncoder> {
        self.refresh_lists()?;
        let (mut encoder, parity) = (self.core.context.encoder(), self.core.clock.parity);
        self.schedule(wanted)?.encode(&mut encoder, parity);
        self.core.clock.arm_to_look(&self.core.context);
        Ok(encoder)
    }

    /// Brings the raw arrays to the host. Their conversion takes far longer, and needs nothing of the engine.
    pub(super) fn begin_download(&mut self) -> Result<PendingState> {
        let closes = self.needs_closing();
        let encoder = if closes { self.record_observation(Wanted::Totals)? } else { self.core.context.encoder() };
        self.download(encoder, closes)
    }

    /// Whether it takes an observation to give velocities the half kick that they lack, or to hold drawn ones to the
    /// constraints.
    pub(super) fn needs_closing(&self) -> bool {
        let drawn = self.methods.needs().draws_velocities && self.methods.joins(Phase::Constrain);
        self.core.clock.now.pending_dt != 0.0 || drawn
    }

    /// The same after `encoder`, which `closes` the step if it holds such an observation.
    pub(super) fn download(&mut self, encoder: wgpu::CommandEncoder, closes: bool) -> Result<PendingState> {
        let (core, spare) = (&self.core, Arc::clone(&self.state_staging));
        let mut download = spare.lock().map(|mut spare| std::mem::take(&mut *spare)).unwrap_or_default();
        let parts = core.store.ask(&core.context, &mut download, core.clock.parity, closes);
        let readers = self.methods.ask(core, &mut download, closes);
        download.submit(&core.context, encoder)?;
        download.poll(&core.context, Wait::UntilDone)?;
        let (reduction, bounds) = (core.config.layout.reduction, core.bounds);
        let (encoding, amendments) = (self.encoding(), self.methods.amendments());
        Ok(Box::new(move || {
            let mut state = download.read(|downloaded| {
                let mut state = parts.read(downloaded, reduction, bounds, encoding);
                readers.into_iter().for_each(|read| read(downloaded, &mut state));
                state
            })?;
            if let Ok(mut spare) = spare.lock() {
                *spare = download;
            }
            amendments.into_iter().for_each(|amend| amend(&mut state));
            Ok(state)
        }))
    }
}

/// Whether two sets of controls differ in more than numbers, so that the system has to be loaded again.
pub(super) fn is_new_stage(new: &Controls, old: &Controls) -> bool {
    let identity = |Controls { stage, stage_start, .. }: &Controls| {
        let thermostat = (stage.thermostatted, stage.thermostat_axes, stage.flow);
        let of_box = (stage.deform.is_some(), stage.changes_box(), stage.is_flexible());
        (*stage_start, discriminant(&stage.dynamics), stage.frozen, thermostat, of_box)
    };
    identity(new) != identity(old)
}

/// A builder with every buffer of a step or an observation bound.
pub(super) fn pass_builder<'a>(
    core: &'a ForceCore,
    methods: &Methods,
    atom_results: &Buffer<DVec4>,
    wanted: Wanted,
) -> PassBuilder<'a> {
    let mut builder = core.pass_builder(wanted);
    methods.bind(builder.bindings.add(atom_results));
    builder
}
