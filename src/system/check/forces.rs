//! The checks that all forces share. Each kind has its own in its [`Model`](crate::system::model::Model).

use super::{finite, positive};
use crate::error::{Error, Result};
use crate::system::{Force, Interaction, Spline, System};

impl System {
    /// The part of [`check`](Self::check) that a change of coefficients can break.
    pub(crate) fn check_forces(&self) -> Result<()> {
        for force in &self.forces {
            self.check_force(force).map_err(|error| {
                let message = format!("the force `{}`: {}", force.name, error.message());
                Error::input(message).involving(error.particles().iter().copied())
            })?;
        }
        Ok(())
    }

    /// The first force that uses PME.
    pub(crate) fn pme_force(&self) -> Option<&Force> {
        self.forces.iter().find(|force| matches!(&force.interaction, Interaction::Coulomb(force) if force.has_mesh()))
    }

    pub(crate) fn check_force(&self, force: &Force) -> Result<()> {
        require!(force.group < 32, "`group` must be from 0 to 31, not {}", force.group);
        force.interaction.globals().into_iter().flatten().try_for_each(|(name, &value)| finite(name, value))?;
        force.interaction.model().check(self)
    }

    pub(in crate::system) fn check_species_count(&self, count: usize) -> Result<()> {
        require!(count == self.species.len(), "it knows {count} species, but there are {}", self.species.len());
        Ok(())
    }
}

pub(in crate::system) fn check_row(values: &[f64], names: &[impl AsRef<str>]) -> Result<()> {
    require!(values.len() == names.len(), "{} values are given for {} parameters", values.len(), names.len());
    names.iter().zip(values).try_for_each(|(name, &value)| finite(name.as_ref(), value))
}

pub(in crate::system) fn check_splines<'a>(mut splines: impl Iterator<Item = &'a Spline>) -> Result<()> {
    splines.try_for_each(|spline| {
        let mut numbers = spline.pieces.as_flattened().iter().chain([&spline.start]);
        require!(!spline.pieces.is_empty(), "a table has fewer than two points");
        require!(numbers.all(|number| number.is_finite()), "a table holds a number that is not finite");
        positive("spacing", spline.spacing)
    })
}
