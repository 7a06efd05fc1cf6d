//! Puts a system on the device, and keeps the device in step with changes to it.

use std::mem::{discriminant, take};

use super::blueprint::{Blueprint, Traits};
use super::clock::{Clock, Status};
use super::faults::Faults;
use super::forces::ForceCode;
use super::layout::Layout;
use super::neighbors::{self, Lists};
use super::settings::Settings;
use super::shared::{encode, encode_reals};
use super::{Engine, constraints, store};
use crate::backend::Controls;
use crate::error::Result;
use crate::system::{State, System};

impl Engine {
    /// Replaces everything but the step and the thermostat's memory.
    pub(super) fn install(&mut self, system: &System, layout: Layout) -> Result<()> {
        let abilities = self.blueprint.abilities;
        let blueprint = Blueprint::new(system, &self.controls, layout, self.blueprint.precision, abilities)?;
        let chunks = Lists::estimate(&blueprint);
        self.ports = Default::default();
        self.resources.release(|name| name.starts_with("inbox_"));
        self.furnish(blueprint, system, chunks)?;
        self.send_state(&system.state);
        self.count_freedom();
        self.send_settings();
        Ok(())
    }

    /// Reserves the buffers of `blueprint`, with lists of `chunks`, and sends all but the state and the settings.
    pub(super) fn furnish(&mut self, mut blueprint: Blueprint, system: &System, chunks: u32) -> Result<()> {
        self.forget_programs();
        let (resources, double) = (&mut self.resources, blueprint.double());
        resources.release(|name| name.starts_with("atom_") || name.starts_with("mesh") || name == "held_load");
        resources.reserve("settings", encode(&[Settings::default()], double).len())?;
        resources.reserve_pair("clock", encode(&[Clock::default()], double).len())?;
        resources.reserve("status", size_of::<Status>())?;
        resources.reserve("faults", size_of::<Faults>())?;
        store::reserve(resources, &blueprint)?;
        neighbors::reserve_cells(resources, &blueprint)?;
        self.lists = Lists::reserve(resources, &blueprint, chunks)?;
        resources.upload("kinds", &encode(&blueprint.kinds.records, double))?;
        self.constraints = constraints::Plan::install(resources, &blueprint, system)?;

        // The host has no more use for these arrays.
        let links = &mut blueprint.links;
        let linked = if links.linked { blueprint.count as usize } else { 0 };
        resources
            .reserve("slot_of", 4 * if blueprint.traits.constrained { blueprint.count as usize } else { linked })?;
        resources.reserve("link_range", 8 * linked)?;
        resources.upload("ties", &take(&mut links.ties))?;
        resources.upload("links", &take(&mut links.links))?;
        resources.upload("terms", &take(&mut links.terms))?;
        resources.upload("far_specials", &take(&mut links.far_specials))?;

        (self.blueprint, self.system) = (blueprint, system.without_state());
        self.send_tables()
    }

    /// Chooses a new layout for the state as it stands, under new controls if there are any.
    pub(super) fn reload(&mut self, controls: Option<&Controls>) -> Result<()> {
        let system = System { state: self.download()?, ..self.system.clone() };
        let layout = Layout::new(&system, &controls.unwrap_or(&self.controls).stage, self.blueprint.abilities)?;
        if let Some(controls) = controls {
            self.controls = controls.clone();
            self.clock = Clock { step: self.clock.step, ..Clock::fresh() };
        }
        self.install(&system, layout)
    }

    pub(super) fn send_state(&mut self, state: &State) {
        let Self { resources, blueprint, system, .. } = self;
        store::upload(resources, blueprint, system, state, &self.controls.stage);
        constraints::send_resting_rates(resources, blueprint, state);
        let resting = || store::Resting::new(system, state, &self.controls.stage);
        self.resting = if blueprint.traits.minimizes { resting() } else { Default::default() };
        self.clock.restart(&blueprint.layout.frame.around(&state.bounds), self.clock.step(), blueprint.double());
        (self.parity, self.stale, self.retreat) = (0, true, false);
        self.astray = self.system.is_off_constraints(state);
    }

    fn send_tables(&mut self) -> Result<()> {
        let (tables, double) = (&self.blueprint.code.tables, self.blueprint.double());
        self.resources.upload("scalars", &encode_reals(&tables.scalars, double))?;
        self.resources.upload("coefficients", &encode_reals(&tables.coefficients, double))
    }

    /// Generates the force code anew, under the present controls.
    pub(super) fn force_code(&self, system: &System) -> Result<ForceCode> {
        let Blueprint { kinds, links, .. } = &self.blueprint;
        ForceCode::new(system, kinds, links, &self.controls, self.blueprint.double())
    }

    /// If only its numbers differ from the present code's, nothing is compiled.
    pub(super) fn adopt(&mut self, code: ForceCode) -> Result<()> {
        if !code.compiles_like(&self.blueprint.code) {
            self.forget_programs();
        }
        self.blueprint.code = code;
        self.send_tables()
    }

    pub(super) fn change_controls(&mut self, controls: &Controls) -> Result<()> {
        let kind_of_stage = |Controls { stage, stage_start, .. }: &Controls| {
            (*stage_start, discriminant(&stage.dynamics), stage.frozen, stage.thermostatted, stage.deform.is_some())
        };
        if kind_of_stage(controls) != kind_of_stage(&self.controls) {
            return self.reload(Some(controls));
        }
        let old = std::mem::replace(&mut self.controls, controls.clone());
        if (controls.groups, controls.stage.dt, &controls.stage.globals)
            != (old.groups, old.stage.dt, &old.stage.globals)
        {
            self.adopt(self.force_code(&self.system)?)?;
            self.count_freedom();
        }
        let traits = Traits::new(&self.system, controls);
        if (traits, controls.binning) != (self.blueprint.traits, old.binning) {
            self.blueprint.traits = traits;
            self.forget_programs();
        }
        if controls.binning != old.binning || controls.profile && !old.profile {
            self.profile = Default::default();
        }
        self.send_settings();
        Ok(())
    }
}
