//! Electrostatics.

use super::family::{Built, Family, Setting};
use crate::error::Result;
use crate::scene::spec::{self, Coulomb, Dsf, ForceKind, Pme, ReactionField};
use crate::system::{CoulombForce, CoulombMethod, Interaction, System};

pub(super) const FAMILY: Family = Family { build, describe };

fn build<'s>(setting: &Setting, _: &mut System, kind: &'s ForceKind) -> Result<Option<Built<'s>>> {
    let ForceKind::Coulomb(Coulomb { cutoff, method, shift }) = kind else { return Ok(None) };
    let method = match *method {
        spec::CoulombMethod::Cut => CoulombMethod::Cut,
        spec::CoulombMethod::Dsf(Dsf { alpha }) => CoulombMethod::Dsf { alpha },
        spec::CoulombMethod::ReactionField(ReactionField { dielectric }) => CoulombMethod::ReactionField { dielectric },
        spec::CoulombMethod::Pme(Pme { tolerance }) => CoulombMethod::Pme { tolerance },
    };
    if *shift && method != CoulombMethod::Cut {
        return Err(setting.report.error(shift, "only `method: Cut` can be shifted; remove `shift`"));
    }
    Ok(Some(Interaction::Coulomb(CoulombForce { cutoff: *cutoff, method, shift: *shift }).into()))
}

fn describe(_: &System, interaction: &Interaction) -> Option<ForceKind> {
    let &Interaction::Coulomb(CoulombForce { cutoff, method, shift }) = interaction else { return None };
    let shift = shift && method == CoulombMethod::Cut;
    let method = match method {
        CoulombMethod::Cut => spec::CoulombMethod::Cut,
        CoulombMethod::Dsf { alpha } => Dsf { alpha }.into(),
        CoulombMethod::ReactionField { dielectric } => ReactionField { dielectric }.into(),
        CoulombMethod::Pme { tolerance } => Pme { tolerance }.into(),
    };
    Some(Coulomb { cutoff, method, shift }.into())
}
