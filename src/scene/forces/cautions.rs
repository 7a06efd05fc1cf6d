//! What a scene's forces may say that is unlikely to be meant.

use glam::DVec3;

use super::has_force;
use crate::error::Result;
use crate::expression::names_in;
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::{GayBerneForce, Interaction, System};

/// Refuses the fields of a force that have no effect.
pub(super) fn check_use(draft: &mut Draft, record: &Record, interaction: &Interaction) -> Result<()> {
    match interaction {
        Interaction::Pair(force) if force.shift && force.switch.is_some() => {
            draft.ineffective(record.place("shift"), "`switch` ends the energy at zero")?;
        }
        Interaction::GayBerne(force) if force.shift && !may_have_spheres(&draft.system, force) => {
            draft.ineffective(record.place("shift"), "it acts only between spheres, and there are none")?;
        }
        _ => {}
    }
    let Some(energy) = record.maybe("energy", Node::string)? else { return Ok(()) };
    // The first set of values names the parameters.
    let by_type = record.or("coeffs", Vec::new(), Node::entries)?.first().map(|entry| entry.1);
    let by_term = record.items("terms")?.first().and_then(|term| term.peek("params"));
    let read = names_in(&energy);
    for values in [record.get("globals"), by_type, by_term].into_iter().flatten() {
        for (name, (key, _)) in values.open_record()?.fields {
            let is_range = name == "cutoff" && matches!(interaction, Interaction::Pair(_));
            if !read.contains(name.as_str()) && !is_range {
                let message = format!("`{name}` has no effect: the formula does not read it; remove it");
                draft.refuse_unless_stored(key.error(message))?;
            }
        }
    }
    Ok(())
}

fn may_have_spheres(system: &System, force: &GayBerneForce) -> bool {
    let is_even = |sizes: DVec3| sizes == DVec3::splat(sizes.x);
    let mut shaped = system.particles.shapes.iter().zip(&system.particles.species);
    system.is_empty() || shaped.any(|(&shape, &species)| is_even(shape) && is_even(force.wells[species as usize]))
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
