//! The checks of each kind of force.

use super::{finite, not_negative, positive};
use crate::error::{Error, Result};
use crate::system::*;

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
        match &force.interaction {
            Interaction::Pair(force) => self.check_pair(force),
            Interaction::Table(pairs) => {
                self.check_species_count(pairs.species())?;
                pairs.iter().try_for_each(|pair| not_negative("cutoff", pair.cutoff))?;
                check_splines(pairs.iter().flat_map(|pair| [&pair.energy, &pair.force]))
            }
            Interaction::GayBerne(force) => self.check_gay_berne(force),
            Interaction::Eam(force) => {
                positive("cutoff", force.cutoff)?;
                self.check_species_count(force.embedding.len())?;
                self.check_species_count(force.density.len())?;
                self.check_species_count(force.scaled_pair.species())?;
                check_splines(force.embedding.iter().chain(&force.density).chain(force.scaled_pair.iter()))
            }
            Interaction::Coulomb(force) => check_coulomb(force),
            Interaction::Bonded(force) => self.check_bonded(force),
            Interaction::External(_) => Ok(()),
        }
    }

    fn check_species_count(&self, count: usize) -> Result<()> {
        require!(count == self.species.len(), "it knows {count} species, but there are {}", self.species.len());
        Ok(())
    }

    fn check_coefficients(&self, pairs: &SpeciesPairs<PairCoefficients>, names: &[impl AsRef<str>]) -> Result<()> {
        self.check_species_count(pairs.species())?;
        pairs.iter().try_for_each(|pair| not_negative("cutoff", pair.cutoff).and(check_row(&pair.values, names)))
    }

    fn check_pair(&self, force: &PairForce) -> Result<()> {
        self.check_coefficients(&force.pairs, &force.parameters)?;
        let column = |name: &str| force.parameters.iter().position(|parameter| parameter == name);
        if let Some(start) = force.switch {
            not_negative("switch", start)?;
            let inside = force.pairs.iter().all(|pair| pair.cutoff == 0.0 || start < pair.cutoff);
            require!(inside, "the switch at {start} must start before every cutoff");
        }
        let has_tail = column("epsilon").and(column("sigma")).is_some();
        require!(force.tail.is_none() || has_tail, "a tail correction needs the parameters `epsilon` and `sigma`");
        if let Some(temperature) = force.dpd_temperature {
            not_negative("temperature", temperature)?;
            let gamma = column("gamma").ok_or_else(|| Error::input("a DPD thermostat needs the parameter `gamma`"))?;
            force.pairs.iter().try_for_each(|pair| not_negative("gamma", pair.values[gamma]))?;
        }
        Ok(())
    }

    fn check_gay_berne(&self, force: &GayBerneForce) -> Result<()> {
        self.check_coefficients(&force.pairs, &["epsilon", "sigma"])?;
        self.check_species_count(force.wells.len())?;
        finite("gamma", force.gamma)?;
        finite("upsilon", force.upsilon)?;
        require!(force.mu.is_normal(), "`mu` must be a finite number other than zero, not {}", force.mu);
        force.wells.iter().flat_map(|wells| wells.to_array()).try_for_each(|well| positive("wells", well))?;
        require!(self.is_empty() || !self.particles.shapes.is_empty(), "no particle has a `shape`");
        Ok(())
    }

    fn check_bonded(&self, force: &BondedForce) -> Result<()> {
        let BondedForce { arity, atoms, term_rows, rows, row_names, parameters, .. } = force;
        let most = BondedForce::MOST_ATOMS;
        require!((1..=most).contains(arity), "a term must have from 1 to {most} particles, not {arity}");
        require!(atoms.len() == arity * term_rows.len(), "not every term has {arity} particles");
        // A term may name a particle twice, as the two dihedrals of a CMAP do.
        self.check_tuples("term", atoms, *arity, false)?;
        require!(term_rows.iter().all(|&row| (row as usize) < rows.len()), "a term has no row of parameters");
        require!(row_names.is_empty() || row_names.len() == rows.len(), "not every row has a name");
        rows.iter().try_for_each(|row| check_row(row, parameters))?;
        if let Some(name) = &force.longest {
            require!(*arity == 2 && parameters.contains(name), "`{name}` is not a parameter of a two-particle term");
        }
        if let BondedLaw::Cmap(grids) = &force.law {
            require!(*arity == 8 && parameters.len() == 1, "a CMAP term has eight particles and one parameter");
            let is_map = |index: f64| index.fract() == 0.0 && (0.0..grids.len() as f64).contains(&index);
            require!(rows.iter().all(|row| is_map(row[0])), "a term asks for a map that does not exist");
            require!(
                grids.iter().all(|grid| grid.size > 0 && grid.size.checked_pow(2) == Some(grid.patches.len())),
                "a map does not have size² patches"
            );
        }
        Ok(())
    }
}

fn check_row(values: &[f64], names: &[impl AsRef<str>]) -> Result<()> {
    require!(values.len() == names.len(), "{} values are given for {} parameters", values.len(), names.len());
    names.iter().zip(values).try_for_each(|(name, &value)| finite(name.as_ref(), value))
}

fn check_splines<'a>(mut splines: impl Iterator<Item = &'a Spline>) -> Result<()> {
    splines.try_for_each(|spline| {
        let mut numbers = spline.pieces.as_flattened().iter().chain([&spline.start]);
        require!(!spline.pieces.is_empty(), "a table has fewer than two points");
        require!(numbers.all(|number| number.is_finite()), "a table holds a number that is not finite");
        positive("spacing", spline.spacing)
    })
}

fn check_coulomb(force: &CoulombForce) -> Result<()> {
    positive("cutoff", force.cutoff)?;
    match force.method {
        CoulombMethod::Cut => Ok(()),
        CoulombMethod::Dsf { alpha } => not_negative("alpha", alpha),
        CoulombMethod::ReactionField { dielectric } => positive("dielectric", dielectric),
        CoulombMethod::Pme { tolerance } => {
            require!((1e-12..=0.1).contains(&tolerance), "`tolerance` must be from 1e-12 to 0.1, not {tolerance}");
            Ok(())
        }
    }
}
