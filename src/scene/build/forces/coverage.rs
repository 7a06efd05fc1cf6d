//! The check that no bond, angle, dihedral or improper is left without a force.

use std::collections::HashSet;

use super::data_file;
use super::styles::Style;
use crate::error::{Result, suggestion};
use crate::scene::build::geometry::undirected;
use crate::scene::build::particles::Section;
use crate::scene::build::report::Report;
use crate::scene::spec::{POTENTIALS, Spec, Tuples, kind_of};
use crate::system::{Connections, Interaction, System};

/// The bonded types that forces list.
#[derive(Default)]
pub(in crate::scene::build) struct Listed<'s> {
    /// Each with its index.
    pub(super) known: Vec<(Tuples, usize)>,
    /// Those that nothing has, by their names in the scene.
    pub(super) unknown: Vec<(Tuples, &'s String)>,
}

impl Listed<'_> {
    /// The types to which a data file gives the style `zero` or `none`.
    pub(super) fn idle_types(sections: &[Section]) -> Self {
        let mut listed = Self::default();
        for on in Tuples::ALL {
            let section = on.section();
            let rows = data_file::all_rows(sections, section.as_slice());
            let idle = rows.filter(|(_, section, row)| Style::of(section, row).is_some_and(|style| style.is_idle()));
            listed.known.extend(idle.map(|(_, _, row)| (on, row.types[0] as usize)));
        }
        listed
    }

    pub(super) fn extend(&mut self, more: Self) {
        self.known.extend(more.known);
        self.unknown.extend(more.unknown);
    }
}

/// Refuses a bond, angle, dihedral or improper that no force acts on and no constraint holds.
/// A scene with no forces at all is one to be looked at.
pub(in crate::scene::build) fn check_coverage(
    report: &Report,
    system: &System,
    spec: &Spec,
    listed: &Listed,
) -> Result<()> {
    let topology = &system.topology;
    let bare = match spec.has_force_field() || system.forces.is_empty() {
        true => None,
        false => bare_type(system, &topology.bonds, Tuples::Bonds, listed)
            .or_else(|| bare_type(system, &topology.angles, Tuples::Angles, listed))
            .or_else(|| bare_type(system, &topology.dihedrals, Tuples::Dihedrals, listed))
            .or_else(|| bare_type(system, &topology.impropers, Tuples::Impropers, listed)),
    };
    if let Some((on, name)) = bare {
        let missing = format!("the {} type `{name}` has no coefficients", on.noun());
        if let Some(&(_, stray)) = listed.unknown.iter().find(|stray| stray.0 == on) {
            let advice = suggestion(stray, on.type_names(system));
            return Err(report.error(stray, format!("{missing}, and there is no type `{stray}`{advice}")));
        }
        let kinds = || POTENTIALS.iter().filter(|potential| potential.on == Some(on)).map(|potential| potential.kind);
        let force = spec.forces.iter().find(|force| kinds().any(|kind| kind == kind_of(*force)));
        return Err(match force {
            Some(force) => report.error(force, format!("{missing}; add `{name:?}: (...)` to this force's `coeffs`")),
            None => {
                let example = format!("{}(coeffs: {{ {name:?}: ... }})", kinds().next().unwrap_or_default());
                report.error(&spec.forces, format!("{missing}; add a force such as `{example}`"))
            }
        });
    }
    for &(on, name) in listed.unknown.iter().take(10) {
        report.warn(name, format!("no {} has the type `{name}`", on.noun()));
    }
    Ok(())
}

/// The type of the first of `all` that is neither listed by type, nor a term of its own, nor constrained.
fn bare_type<'s, const N: usize>(
    system: &System,
    all: &'s Connections<N>,
    on: Tuples,
    listed: &Listed,
) -> Option<(Tuples, &'s str)> {
    let mut by_type = vec![false; all.type_names.len()];
    listed.known.iter().filter(|known| known.0 == on).for_each(|known| by_type[known.1] = true);
    let mut others = all.atoms.iter().zip(&all.types).filter(|(_, index)| !by_type[**index as usize]).peekable();
    others.peek()?;

    let mut held: Vec<[u32; 2]> = system.constraints.iter().map(|held| undirected(held.atoms)).collect();
    held.sort_unstable();
    let mut terms = HashSet::new();
    for force in &system.forces {
        match &force.interaction {
            Interaction::Bonded(force) if force.arity == N && force.row_names.is_empty() => {
                terms.extend(force.atoms.as_chunks::<N>().0.iter().map(|&atoms| undirected(atoms)));
            }
            _ => {}
        }
    }
    let owners = system.body_of_each();
    let body = |atom: u32| owners.get(atom as usize).copied().flatten();
    let is_held = |atoms: &[u32; N]| {
        N <= 3 && held.binary_search(&undirected([atoms[0], atoms[N - 1]])).is_ok()
            || atoms.iter().all(|&atom| body(atom).is_some() && body(atom) == body(atoms[0]))
    };
    let (_, &index) = others.find(|(atoms, _)| !is_held(atoms) && !terms.contains(&undirected(**atoms)))?;
    Some((on, &all.type_names[index as usize]))
}
