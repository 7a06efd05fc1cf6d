//! The dispatches of a step or an observation, in order.

use super::Engine;
use super::blueprint::Purpose;
use super::neighbors::Rebuild;
use super::pme;
use super::resources::Dispatch;
use crate::error::Result;

impl Engine {
    /// Forgets the dispatches, after a change to a buffer's size or to the text of a kernel.
    pub(super) fn forget_programs(&mut self) {
        self.programs.clear();
        self.views.clear();
        self.placing.clear();
        self.rebuild = None;
    }

    pub(super) fn prepare_rebuild(&mut self) -> Result<()> {
        if self.rebuild.is_none() {
            self.rebuild = Some(Rebuild::new(&self.resources, &self.blueprint, &self.lists, self.controls.binning)?);
        }
        Ok(())
    }

    /// Compiles the program for `purpose`, and reserves the buffers that only it needs.
    pub(super) fn prepare(&mut self, purpose: Purpose) -> Result<()> {
        if !self.programs.contains_key(&purpose) {
            self.reserve_results(purpose)?;
            let mut program = pme::program(&mut self.resources, &self.blueprint, purpose)?;
            program.extend(self.assemble(purpose)?);
            self.programs.insert(purpose, program);
        }
        Ok(())
    }

    /// Each buffer has one size whatever the purpose, so that preparing one program leaves the others valid.
    pub(super) fn reserve_results(&mut self, purpose: Purpose) -> Result<()> {
        let (blueprint, resources) = (&self.blueprint, &mut self.resources);
        let (per_particle, quad) = (blueprint.count as usize * blueprint.quad(), blueprint.quad());
        let shaped = usize::from(blueprint.traits.shaped);
        resources
            .reserve("force_sums", blueprint.force_rows() as usize * (2 + blueprint.energy_rows as usize) * quad)?;
        resources.reserve("motion_sums", blueprint.motion_rows() as usize * 3 * quad)?;
        resources.reserve("embedding", blueprint.code.embeddings * per_particle / 2)?;
        if blueprint.holds_load(purpose) {
            resources.reserve("held_load", (1 + shaped + usize::from(blueprint.holds_drag_apart())) * per_particle)?;
        }
        if matches!(purpose, Purpose::Forces | Purpose::PerAtom) {
            resources.reserve("atom_force", per_particle)?;
            resources.reserve("atom_torque", shaped * per_particle)?;
        }
        if purpose == Purpose::PerAtom {
            resources.reserve("atom_virial", 2 * per_particle)?;
        }
        Ok(())
    }

    fn assemble(&self, purpose: Purpose) -> Result<Vec<Dispatch>> {
        let Self { blueprint, resources, lists, .. } = self;
        let (traits, source, steps) = (blueprint.traits, blueprint.step_source(purpose), purpose == Purpose::Step);
        let per_particle = |stage, entry| resources.dispatch(stage, &source, entry, blueprint.particle_rows());
        let mut program = Vec::new();
        if blueprint.code.embeddings > 0 {
            program.push(resources.dispatch_segments(
                "densities",
                &blueprint.density_source(purpose),
                "embed",
                &lists.segments,
            )?);
        }
        let stage = if traits.global || traits.constrained { "forces" } else { "forces and integrate" };
        program.push(resources.dispatch_segments(stage, &source, "find_forces", &lists.segments)?);
        if traits.constrained && (traits.global || !steps) {
            program.extend(self.hold_rates(purpose)?);
        }
        if steps && traits.global {
            program.push(resources.dispatch("integrate", &blueprint.bath_source(), "bath", 1)?);
            program.push(per_particle("integrate", "resume")?);
        }
        if steps && traits.constrained {
            program.extend(self.hold_lengths()?);
        }
        Ok(program)
    }
}
