//! Fields that would do nothing, given the rest of the scene. Each is likely meant to, so it is refused.

use super::draft::Draft;
use super::syntax::Record;
use crate::error::Result;
use crate::system::{Dynamics, SpecialBonds, Stage};

/// Looks at the fields whose effect is known only once the stages have been read.
pub(super) fn check(draft: &mut Draft, scene: &Record, stages: &[Stage]) -> Result<()> {
    let turns = |stage: &Stage| matches!(stage.dynamics, Dynamics::Brownian { rotational_diffusion, .. } if rotational_diffusion > 0.0);
    let swims = |stage: &Stage| matches!(stage.dynamics, Dynamics::Brownian { propulsion, .. } if propulsion != 0.0);
    if let Some(error) = draft.heading.take().filter(|_| !stages.iter().any(|stage| turns(stage) || swims(stage))) {
        draft.refuse_unless_stored(error)?;
    }
    if let Some(index) = stages.iter().position(turns).filter(|_| draft.system.state.orientations.is_empty()) {
        let stage = scene.items("run")?[index];
        let why = "no particle has a `shape` or an `orientation` to turn, and no stage has `propulsion`";
        draft.ineffective(stage.peek("rotational_diffusion").unwrap_or(stage), why)?;
    }

    let has_momentum = |stage: &Stage| !matches!(stage.dynamics, Dynamics::Brownian { .. } | Dynamics::Minimize { .. });
    if let Some(node) = scene.get("remove_drift")
        && draft.system.remove_drift
        && !stages.is_empty()
        && !stages.iter().any(has_momentum)
    {
        draft.warn(node, "`remove_drift` has no effect: `Brownian` and `Minimize` ignore it");
    }
    if let Some(node) = scene.get("special_bonds")
        && draft.system.special_bonds != SpecialBonds::default()
        && draft.system.topology.bonds.atoms.is_empty()
    {
        draft.ineffective(node, "the particles have no bonds")?;
    }
    Ok(())
}
