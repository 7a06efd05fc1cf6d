//! Parts of a scene that are built for a system which exists already. Errors name their field within the part.

use super::lookup::SpeciesNames;
use super::report::Report;
use super::{selection, stages, view};
use crate::error::Result;
use crate::picture::Painter;
use crate::scene::built::Scene;
use crate::scene::spec::{self, Source, Spec};
use crate::simulation::Simulation;
use crate::system::{Stage, System};

impl Spec {
    /// Builds its `run` for `system`, which gains the selections that the stages spell out. Gives the warnings too.
    pub fn stages_for(&self, system: &mut System) -> Result<(Vec<Stage>, Vec<String>)> {
        let report = Report::new(Source::new(self, None), false);
        self.check(&Source::new(self, None))?;
        let stages = stages::build(&report, &SpeciesNames::new(&system.species), system, &self.run)?;
        Ok((stages, report.into_warnings()))
    }
}

impl spec::Selection {
    /// Whether each particle of `system` is in it as they stand now, and the warnings.
    pub fn members(&self, system: &System) -> Result<(Vec<bool>, Vec<String>)> {
        let report = Report::new(Source::new(self, None), false);
        let members = selection::members(&report, &SpeciesNames::new(&system.species), system, self)?;
        Ok((members, report.into_warnings()))
    }
}

impl Scene {
    /// What draws a `simulation` of this scene at a `size` in pixels, with the scene's `view` unless another is given.
    pub fn painter(&self, simulation: &Simulation, size: [u32; 2], view: Option<&spec::View>) -> Result<Painter> {
        let build =
            |own: &spec::View| view::build(&Report::new(Source::new(own, None), false), simulation.description(), own);
        Painter::new(simulation, view.map_or(Ok(self.view.clone()), build)?, size.into())
    }
}
