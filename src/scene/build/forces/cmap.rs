//! Splines over two torsions.

use super::family::{Built, Family, Setting};
use crate::error::{Result, suggestion};
use crate::scene::build::lookup;
use crate::scene::spec::{Cmap, CmapTerm, ForceKind};
use crate::system::{BondedForce, BondedLaw, CmapGrid, Interaction, System};

pub(super) const FAMILY: Family = Family { build, describe };

fn build<'s>(setting: &Setting, system: &mut System, kind: &'s ForceKind) -> Result<Option<Built<'s>>> {
    let (ForceKind::Cmap(Cmap { maps, terms, periodic }), report) = (kind, setting.report) else { return Ok(None) };
    let grids = maps.values().map(|map| CmapGrid::new(map.len().isqrt(), map).map_err(report.blame(map)));
    let mut force = BondedForce::new(8, BondedLaw::Cmap(grids.collect::<Result<_>>()?), &["map"]);
    force.periodic = *periodic;
    force.rows = (0..maps.len()).map(|index| vec![index as f64]).collect();
    for CmapTerm { atoms, map } in terms {
        let Some(row) = maps.get_index_of(map) else {
            let advice = suggestion(map, maps.keys().map(String::as_str));
            return Err(report.error(map, format!("there is no map `{map}`{advice}")));
        };
        match &atoms.iter().map(|id| lookup::particle(report, system, id)).collect::<Result<Vec<_>>>()?[..] {
            chain if chain.len() == 5 => force.atoms.extend(chain[..4].iter().chain(&chain[1..])),
            both if both.len() == 8 => force.atoms.extend(both),
            _ => return Err(report.expected(atoms, "five ids in a row, or the eight of two dihedrals")),
        }
        force.term_rows.push(row as u32);
    }
    Ok(Some(Interaction::Bonded(force).into()))
}

/// The maps are named by their indices.
fn describe(system: &System, interaction: &Interaction) -> Option<ForceKind> {
    let Interaction::Bonded(force @ BondedForce { law: BondedLaw::Cmap(grids), .. }) = interaction else { return None };
    let maps = grids.iter().enumerate();
    let maps = maps.map(|(index, grid)| (index.to_string(), grid.patches.iter().map(|patch| patch[0])));
    let term = |(atoms, row): (_, usize)| CmapTerm::new(lookup::ids(system, atoms), force.rows[row][0].to_string());
    Some(Cmap::new(maps, force.terms().map(term)).periodic(force.periodic).into())
}
