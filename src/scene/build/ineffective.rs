//! Fields that would do nothing, given the rest of the scene. Each is likely meant to, so it is refused.

use super::report::Report;
use crate::error::Result;
use crate::scene::spec::{Orientation, Spec, Stage, StageKind};
use crate::system::{SpecialBonds, System};

/// Looks at the fields whose effect is known only once the stages have been built.
/// `heading` is the first `orientation` that was given to particles with no shape.
pub(super) fn check(report: &Report, system: &System, spec: &Spec, heading: Option<&Orientation>) -> Result<()> {
    let brownian = || {
        spec.run.iter().filter_map(|stage| match &stage.kind {
            StageKind::Brownian(brownian) => Some(brownian),
            _ => None,
        })
    };
    let turning = brownian().find(|stage| stage.rotational_diffusion > 0.0);
    if let Some(heading) = heading.filter(|_| turning.is_none() && brownian().all(|stage| stage.propulsion == 0.0)) {
        let why = "the particles have no `shape`, and no `Brownian` stage has `propulsion` or `rotational_diffusion`";
        report.ineffective(heading, why)?;
    }
    if let Some(stage) = turning.filter(|_| system.state.orientations.is_empty()) {
        let why = "no particle has a `shape` or an `orientation` to turn, and no stage has `propulsion`";
        report.ineffective(&stage.rotational_diffusion, why)?;
    }

    let has_momentum = |stage: &Stage| !matches!(stage.kind, StageKind::Brownian(_) | StageKind::Minimize(_));
    if spec.remove_drift == Some(true) && !spec.run.is_empty() && !spec.run.iter().any(has_momentum) {
        report.warn(&spec.remove_drift, "`remove_drift` has no effect: `Brownian` and `Minimize` ignore it");
    }
    if spec.special_bonds.is_some()
        && system.special_bonds != SpecialBonds::default()
        && system.topology.bonds.atoms.is_empty()
    {
        report.ineffective(&spec.special_bonds, "the particles have no bonds")?;
    }
    Ok(())
}
