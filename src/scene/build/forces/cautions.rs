//! What a scene's forces may say that is unlikely to be meant.

use crate::error::Result;
use crate::expression::names_in;
use crate::scene::build::report::Report;
use crate::scene::spec::{Spec, Value, kind_of};
use crate::system::{Interaction, System};

/// Refuses the `names` of globals and parameters that the formula of the `energy` does not read.
pub(super) fn check_names_are_read<'s>(
    report: &Report,
    energy: &str,
    names: impl Iterator<Item = &'s String>,
) -> Result<()> {
    let read = names_in(energy);
    names.filter(|name| !read.contains(name.as_str())).try_for_each(|name| {
        let message = format!("`{name}` has no effect: the formula does not read it; remove it");
        report.refuse_unless_stored(report.error(name, message))
    })
}

/// Warns of what shows only once all forces are known.
pub(super) fn warn(report: &Report, system: &System, spec: &Spec) {
    let find = |kind: &str| spec.forces.iter().find(|force| kind_of(*force) == kind).map(|force| force as &dyn Value);
    let charges = &system.particles.charges;
    let (charged, net) = (charges.iter().any(|&charge| charge != 0.0), charges.iter().sum::<f64>());
    let has_pairs = system.cutoff() > 0.0;
    if charged && has_pairs && !system.forces.iter().any(|force| matches!(force.interaction, Interaction::Coulomb(_))) {
        report.warn(&spec.forces, "particles have charges, but there is no `Coulomb` force between them");
    }
    if !charged && system.species.iter().all(|species| species.charge == 0.0) {
        for force in ["Coulomb", "ElectricField"].into_iter().filter_map(find) {
            report.warn(force, format!("no particle has a charge for `{}` to act on", kind_of(force)));
        }
    }
    if net.abs() > 1e-3 && system.pme_force().is_some() {
        let message = format!("the net charge is {net:.4}; PME neutralises it with a uniform background");
        report.warn(find("Coulomb").unwrap_or(&spec.particles), message);
    }
    if let Some(fene) = find("FeneBond").filter(|_| has_pairs && spec.special_bonds.is_none()) {
        let mut ends = system.topology.bonds.atoms.as_flattened().to_vec();
        ends.sort_unstable();
        if ends.array_windows().any(|[a, b]| a == b) {
            let message = "with no `special_bonds`, beads up to three bonds apart pass through each other; \
                           Kremer and Grest's chains have `special_bonds: (pair: (0, 1, 1))`";
            report.warn(fene, message);
        }
    }
}
