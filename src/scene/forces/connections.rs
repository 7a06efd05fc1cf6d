//! What bonded forces act on, and the check that nothing is left without one.

use std::collections::HashSet;

use super::potentials::POTENTIALS;
use super::styles::Style;
use super::{UnknownType, data_file};
use crate::error::{Result, suggestion};
use crate::formats::CoefficientKind;
use crate::scene::constraints::undirected;
use crate::scene::draft::Draft;
use crate::scene::syntax::Record;
use crate::system::{Connections, Interaction, System};

/// A family of typed tuples of particles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::scene) enum Tuples {
    /// Single particles, whose type is their species.
    Particles,
    Bonds,
    Angles,
    Dihedrals,
    Impropers,
}

impl Tuples {
    pub const ALL: [(&str, Self); 5] = [
        ("Particles", Self::Particles),
        ("Bonds", Self::Bonds),
        ("Angles", Self::Angles),
        ("Dihedrals", Self::Dihedrals),
        ("Impropers", Self::Impropers),
    ];

    pub fn arity(self) -> usize {
        (self as usize + 1).min(4)
    }

    pub fn noun(self) -> &'static str {
        ["particle", "bond", "angle", "dihedral", "improper"][self as usize]
    }

    /// The name that built-in potentials use for the geometry of a tuple, and what it stands for.
    pub fn measure(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Particles => None,
            Self::Bonds => Some(("r", "distance(p1, p2)")),
            Self::Angles => Some(("theta", "angle(p1, p2, p3)")),
            Self::Dihedrals | Self::Impropers => Some(("phi", "dihedral(p1, p2, p3, p4)")),
        }
    }

    pub fn section(self) -> Option<CoefficientKind> {
        use CoefficientKind::{Angle, Bond, Dihedral, Improper};
        [None, Some(Bond), Some(Angle), Some(Dihedral), Some(Improper)][self as usize]
    }

    /// The name of each type.
    pub fn type_names(self, system: &System) -> Vec<&str> {
        let names = match self {
            Self::Particles => return system.species.iter().map(|species| species.name.as_str()).collect(),
            Self::Bonds => &system.topology.bonds.type_names,
            Self::Angles => &system.topology.angles.type_names,
            Self::Dihedrals => &system.topology.dihedrals.type_names,
            Self::Impropers => &system.topology.impropers.type_names,
        };
        names.iter().map(String::as_str).collect()
    }

    /// Calls `visit` with the particles and the type of each tuple.
    pub fn visit(self, system: &System, mut visit: impl FnMut(&[u32], usize)) {
        let topology = &system.topology;
        let (atoms, types) = match self {
            Self::Particles => {
                return system
                    .particles
                    .species
                    .iter()
                    .zip(0..)
                    .for_each(|(&kind, atom)| visit(&[atom], kind as usize));
            }
            Self::Bonds => (topology.bonds.atoms.as_flattened(), &topology.bonds.types),
            Self::Angles => (topology.angles.atoms.as_flattened(), &topology.angles.types),
            Self::Dihedrals => (topology.dihedrals.atoms.as_flattened(), &topology.dihedrals.types),
            Self::Impropers => (topology.impropers.atoms.as_flattened(), &topology.impropers.types),
        };
        atoms.chunks_exact(self.arity()).zip(types).for_each(|(atoms, &kind)| visit(atoms, kind as usize));
    }
}

/// The bonded types that the scene's forces list.
#[derive(Default)]
pub(in crate::scene) struct Listed<'a> {
    /// Each with its index.
    pub(super) known: Vec<(Tuples, usize)>,
    pub(super) unknown: Vec<UnknownType<'a>>,
}

impl Listed<'_> {
    /// Adds the types to which a data file gives the style `zero` or `none`.
    pub(super) fn add_idle_types(&mut self, draft: &Draft) {
        for (_, on) in Tuples::ALL {
            let section = on.section();
            let rows = data_file::all_rows(draft, section.as_slice());
            let idle = rows.filter(|(_, section, row)| Style::of(section, row).is_some_and(|style| style.is_idle()));
            self.known.extend(idle.map(|(_, _, row)| (on, row.types[0] as usize)));
        }
    }
}

/// Refuses a bond, angle, dihedral or improper that no force acts on and no constraint holds.
/// A scene with no forces at all is one to be looked at.
pub(in crate::scene) fn check_coverage(draft: &mut Draft, scene: &Record, listed: &Listed) -> Result<()> {
    let (system, topology) = (&draft.system, &draft.system.topology);
    let bare = match draft.has_force_field || system.forces.is_empty() {
        true => None,
        false => bare_type(system, &topology.bonds, Tuples::Bonds, listed)
            .or_else(|| bare_type(system, &topology.angles, Tuples::Angles, listed))
            .or_else(|| bare_type(system, &topology.dihedrals, Tuples::Dihedrals, listed))
            .or_else(|| bare_type(system, &topology.impropers, Tuples::Impropers, listed)),
    };
    if let Some((on, name)) = bare {
        let missing = format!("the {} type `{name}` has no coefficients", on.noun());
        if let Some(stray) = listed.unknown.iter().find(|stray| stray.on == on) {
            let advice = suggestion(&stray.name, on.type_names(system));
            return Err(stray.key.error(format!("{missing}, and there is no type `{}`{advice}", stray.name)));
        }
        let kinds = || POTENTIALS.iter().filter(|potential| potential.on == Some(on)).map(|potential| potential.kind);
        let force = scene.items("forces")?.into_iter().find(|force| kinds().any(|kind| kind == force.word()));
        return Err(match force {
            Some(force) => force.error(format!("{missing}; add `{name:?}: (...)` to this force's `coeffs`")),
            None => {
                let example = format!("{}(coeffs: {{ {name:?}: ... }})", kinds().next().unwrap_or_default());
                scene.place("forces").error(format!("{missing}; add a force such as `{example}`"))
            }
        });
    }
    for UnknownType { on, name, key } in listed.unknown.iter().take(10) {
        draft.warn(*key, format!("no {} has the type `{name}`", on.noun()));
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
    let mut others = all.atoms.iter().zip(&all.types).filter(|(_, kind)| !by_type[**kind as usize]).peekable();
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
    let is_held = |atoms: &[u32; N]| N <= 3 && held.binary_search(&undirected([atoms[0], atoms[N - 1]])).is_ok();
    let (_, &kind) = others.find(|(atoms, _)| !is_held(atoms) && !terms.contains(&undirected(**atoms)))?;
    Some((on, &all.type_names[kind as usize]))
}
