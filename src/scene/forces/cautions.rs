//! What a scene's forces may say that is unlikely to be meant.

use super::has_force;
use crate::error::Result;
use crate::expression::names_in;
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::{BondedForce, Interaction, PairForce};

/// Refuses a global that a custom force's formula does not read, since a stage would change it to no effect. A
/// parameter gets only a warning: the scenes that jostle saves from OpenMM systems keep all of theirs.
pub(super) fn check_use(draft: &mut Draft, record: &Record, interaction: &Interaction) -> Result<()> {
    let Some(energy) = record.maybe("energy", Node::string)? else { return Ok(()) };
    let read = names_in(&energy);
    let globals = record.maybe("globals", Node::open_record)?.map(|globals| globals.fields).unwrap_or_default();
    if let Some((name, (key, _))) = globals.iter().find(|(name, _)| !read.contains(name.as_str())) {
        return Err(key.error(format!("`{name}` has no effect, since the formula does not read it; remove it")));
    }
    if let Interaction::Pair(PairForce { parameters, .. }) | Interaction::Bonded(BondedForce { parameters, .. }) =
        interaction
        && let Some(name) = parameters.iter().find(|name| !read.contains(name.as_str()))
    {
        draft.warn(record.place("energy"), format!("the formula does not read the parameter `{name}`"));
    }
    Ok(())
}

/// Warns of what shows only once all `forces` are known.
pub(super) fn warn(draft: &mut Draft, scene: &Record, forces: &[Node]) {
    let find = |kind: &str| forces.iter().copied().find(|force| force.word() == kind);
    let charges = &draft.system.particles.charges;
    let (charged, net) = (charges.iter().any(|&charge| charge != 0.0), charges.iter().sum::<f64>());
    let has_pairs = draft.system.cutoff() > 0.0;
    if charged && has_pairs && !has_force(&draft.system, |interaction| matches!(interaction, Interaction::Coulomb(_))) {
        draft.warn(scene.place("forces"), "particles have charges, but there is no `Coulomb` force between them");
    }
    if !charged && draft.system.species.iter().all(|species| species.charge == 0.0) {
        for force in ["Coulomb", "ElectricField"].into_iter().filter_map(find) {
            draft.warn(force, format!("no particle has a charge for `{}` to act on", force.word()));
        }
    }
    if net.abs() > 1e-3 && draft.system.pme_force().is_some() {
        let message = format!("the net charge is {net:.4}; PME neutralises it with a uniform background");
        draft.warn(find("Coulomb").unwrap_or(scene.place("particles")), message);
    }
    if let Some(fene) = find("FeneBond").filter(|_| has_pairs && scene.get("special_bonds").is_none()) {
        let mut ends = draft.system.topology.bonds.atoms.as_flattened().to_vec();
        ends.sort_unstable();
        if ends.array_windows().any(|[a, b]| a == b) {
            let message = "with no `special_bonds`, beads up to three bonds apart pass through each other; \
                           Kremer and Grest's chains have `special_bonds: (pair: (0, 1, 1))`";
            draft.warn(fene, message);
        }
    }
}
