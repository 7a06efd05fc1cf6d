//! The extra points of water, as virtual sites. A topology places them only by the lengths of their bonds.

use std::collections::HashMap;

use glam::DVec3;

use crate::system::{Constraint, SiteOffset, System, VirtualSite};

/// Whether the atom's residue has one of the names that Amber's tools give to water.
pub(super) fn is_water(system: &System, atom: u32) -> bool {
    let names = ["WAT", "HOH", "SOL", "H2O", "TP3", "TP4", "TP5", "T4E", "OPC", "SPC", "FB3", "FB4"];
    system.particles.label(atom as usize).is_some_and(|label| names.contains(&label.residue.name.as_str()))
}

/// Makes a site of each atom that has no mass. `bonds` are all of them, with their lengths at rest.
pub(super) fn add_sites(bonds: &[Constraint], system: &mut System) -> Result<(), String> {
    /// Between the plane of TIP5P and each of its lone pairs, in degrees.
    const OUT_OF_PLANE: f64 = 54.735;
    let has_mass = |atom: u32| system.particles.masses[atom as usize] != 0.0;
    let mut partners: HashMap<u32, Vec<(u32, f64)>> = HashMap::new();
    for &Constraint { atoms: [a, b], length, .. } in bonds.iter().filter(|bond| is_water(system, bond.atoms[0])) {
        partners.entry(a).or_default().push((b, length));
        partners.entry(b).or_default().push((a, length));
    }
    let site = |site: u32| {
        let &(oxygen, reach) = partners.get(&site)?.iter().find(|(atom, _)| has_mass(*atom))?;
        let (mut hydrogens, points): (Vec<(u32, f64)>, Vec<_>) =
            partners[&oxygen].iter().partition(|own| has_mass(own.0));
        hydrogens.sort_by_key(|own| own.0);
        let [(first, arm), (second, _)] = hydrogens[..] else { return None };
        let span = partners[&first].iter().find(|own| own.0 == second)?.1;
        let height = (arm * arm - 0.25 * span * span).sqrt();
        let (along, across) = match points[..] {
            [_] => (reach, 0.0),
            [(one, _), (other, _)] => {
                let (sine, cosine) = OUT_OF_PLANE.to_radians().sin_cos();
                (-reach * cosine, reach * if site == one.min(other) { sine } else { -sine })
            }
            _ => return None,
        };
        let weight = 0.5 * along / height;
        let weights = [[1.0 - 2.0 * weight, -1.0, -1.0], [weight, 1.0, 0.0], [weight, 0.0, 1.0]].map(DVec3::from_array);
        let offset = SiteOffset::Cross(across / (span * height));
        Some(VirtualSite { site, parents: vec![oxygen, first, second], weights: weights.to_vec(), offset })
    };
    let refuse =
        |atom: u32| format!("atom {} has no mass, but is no extra point of rigid water; go through OpenMM", atom + 1);
    let massless = (0..system.len() as u32).filter(|&atom| !has_mass(atom));
    system.virtual_sites = massless.map(|atom| site(atom).ok_or_else(|| refuse(atom))).collect::<Result<_, _>>()?;
    Ok(())
}
