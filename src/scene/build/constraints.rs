//! The scene's `constraints`, all lowered to fixed distances.

use std::collections::HashMap;

use super::geometry::{opposite_side, undirected};
use super::lookup;
use super::report::Report;
use crate::error::{Result, suggestion};
use crate::formats::{element_named, element_of_mass, elements_of_particles};
use crate::scene::spec::{self, Distances, Value, kind_of};
use crate::system::{Connections, Constraint, Interaction, System, Units};

/// Deuterium, and hydrogen that has been given some of its partner's mass, are still lighter than helium.
const HEAVIEST_HYDROGEN: f64 = 3.9;
/// In ångströms: past any model's O-H bond, and short of a hydrogen bond.
const LONGEST_WATER_BOND: f64 = 1.25;

/// Adds the scene's constraints to the system, and the bonds of water that has none.
pub(super) fn add_all(
    report: &Report,
    system: &mut System,
    all: &Vec<spec::Constraint>,
    as_first_release: bool,
) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    // An angle is held by the distance between its ends, which follows from those of its arms.
    let mut in_order: Vec<_> = all.iter().collect();
    in_order.sort_by_key(|given| matches!(given, spec::Constraint::Angles(_)));
    let mut holder = Holder::new(report, system, as_first_release);
    for given in in_order {
        let before = holder.asked;
        match given {
            spec::Constraint::Bonds(types) => holder.hold_bonds(system, types)?,
            spec::Constraint::Angles(types) => holder.hold_angles(system, types)?,
            spec::Constraint::HydrogenBonds => holder.hold_hydrogens(system, given)?,
            spec::Constraint::RigidWater => holder.hold_water(system, given)?,
            spec::Constraint::Distances(distances) => holder.hold_distances(system, distances)?,
        }
        if holder.asked == before {
            let advice = match given {
                spec::Constraint::HydrogenBonds | spec::Constraint::RigidWater => {
                    "give the species their `element`, or remove it"
                }
                _ => "remove it",
            };
            let message = format!("`{}` finds nothing to hold; {advice}", kind_of(given));
            report.refuse_unless_stored(report.error(given, message))?;
        }
    }
    system.constraints.extend(holder.added);
    system.check().map_err(report.blame(all))
}

struct Holder<'a> {
    report: &'a Report<'a>,
    /// The `r0` of each bond that has one.
    rest_lengths: HashMap<[u32; 2], f64>,
    /// The `theta0` of each angle that has one.
    rest_angles: HashMap<[u32; 3], f64>,
    held: HashMap<[u32; 2], f64>,
    added: Vec<Constraint>,
    /// How many distances have been asked for, counting those that were held already.
    asked: usize,
    as_first_release: bool,
}

impl<'a> Holder<'a> {
    fn new(report: &'a Report, system: &System, as_first_release: bool) -> Self {
        Self {
            report,
            rest_lengths: rest_values(system, "r0"),
            rest_angles: rest_values(system, "theta0"),
            held: system.constraints.iter().map(|held| (undirected(held.atoms), held.length)).collect(),
            added: Vec::new(),
            asked: 0,
            as_first_release,
        }
    }

    fn hold(&mut self, system: &System, place: &dyn Value, atoms: [u32; 2], length: f64) -> Result<()> {
        self.asked += 1;
        match self.held.insert(undirected(atoms), length) {
            None => self.added.push(Constraint::new(atoms, length)),
            Some(other) if (other - length).abs() > 1e-6 * length => {
                let ids = ids(system, &atoms);
                return Err(self
                    .report
                    .error(place, format!("particles {ids} cannot be held both {other} and {length} apart")));
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn length(&self, atoms: [u32; 2]) -> Option<f64> {
        self.held.get(&undirected(atoms)).or(self.rest_lengths.get(&undirected(atoms))).copied()
    }

    fn hold_bond(&mut self, system: &System, place: &dyn Value, atoms: [u32; 2]) -> Result<()> {
        let length = self.length(atoms).ok_or_else(|| {
            let ids = ids(system, &atoms);
            let advice = "give it a `HarmonicBond` with `r0`";
            self.report.error(place, format!("the bond of particles {ids} has no length to hold; {advice}"))
        })?;
        self.hold(system, place, atoms, length)
    }

    fn hold_bonds(&mut self, system: &System, types: &[String]) -> Result<()> {
        for (name, bonds) in of_types(self.report, &system.topology.bonds, "bond", types)? {
            bonds.into_iter().try_for_each(|atoms| self.hold_bond(system, name, atoms))?;
        }
        Ok(())
    }

    fn hold_angles(&mut self, system: &System, types: &[String]) -> Result<()> {
        let report = self.report;
        for (name, angles) in of_types(report, &system.topology.angles, "angle", types)? {
            for atoms @ [first, vertex, last] in angles {
                let refuse =
                    |why: &str| report.error(name, format!("the angle of particles {} {why}", ids(system, &atoms)));
                let arm = |end: u32| self.held.get(&undirected([vertex, end])).copied();
                let arms = arm(first).zip(arm(last));
                let arms = arms.ok_or_else(|| refuse("can be held only if its two bonds are; add them to `Bonds`"))?;
                let angle = match self.rest_angles.get(&undirected(atoms)) {
                    None => return Err(refuse("has no size to hold; give it a `HarmonicAngle` with `theta0`")),
                    Some(angle) if angle.sin() < 1e-3 => {
                        return Err(refuse("is straight, which distances cannot hold"));
                    }
                    Some(&angle) => angle,
                };
                self.hold(system, name, [first, last], opposite_side(arms.0, arms.1, angle))?;
            }
        }
        Ok(())
    }

    fn hold_hydrogens(&mut self, system: &System, place: &dyn Value) -> Result<()> {
        let (bonds, elements) = (system.topology.bonds.atoms.iter(), elements(system, self.as_first_release));
        let mut light = bonds.filter(|atoms| atoms.iter().any(|&atom| elements[atom as usize] == "H"));
        light.try_for_each(|&atoms| self.hold_bond(system, place, atoms))
    }

    /// Water that no force gives a geometry keeps the mean one that it starts with.
    fn hold_water(&mut self, system: &mut System, place: &dyn Value) -> Result<()> {
        bond_loose_water(system, &elements(system, self.as_first_release));
        let molecules = find_water(system, &elements(system, self.as_first_release));
        let mean = |a: usize, b: usize| {
            molecules.iter().map(|atoms| distance(system, atoms[a], atoms[b])).sum::<f64>() / molecules.len() as f64
        };
        let (mean_arm, mean_span) = ((mean(0, 1) + mean(1, 2)) / 2.0, mean(0, 2));
        for &atoms @ [first, oxygen, last] in &molecules {
            let arms = [first, last].map(|end| self.length([oxygen, end]).unwrap_or(mean_arm));
            let bent = self.rest_angles.get(&undirected(atoms)).map(|&angle| opposite_side(arms[0], arms[1], angle));
            let span = self.length([first, last]).or(bent).unwrap_or(mean_span);
            self.hold(system, place, [oxygen, first], arms[0])?;
            self.hold(system, place, [oxygen, last], arms[1])?;
            self.hold(system, place, [first, last], span)?;
        }
        Ok(())
    }

    fn hold_distances(&mut self, system: &System, Distances { length, pairs }: &Distances) -> Result<()> {
        pairs
            .iter()
            .try_for_each(|pair| self.hold(system, pair, lookup::particles(self.report, system, pair)?, *length))
    }
}

/// The value of one parameter in every term of `N` particles that has it.
fn rest_values<const N: usize>(system: &System, parameter: &str) -> HashMap<[u32; N], f64> {
    let mut values = HashMap::new();
    for force in &system.forces {
        // FENE's `r0` is the length at which it breaks, not the one at which it rests.
        if let Interaction::Bonded(force) = &force.interaction
            && force.arity == N
            && force.longest.is_none()
            && let Some(column) = force.parameters.iter().position(|name| name == parameter)
        {
            let terms = force.atoms.as_chunks().0.iter().zip(&force.term_rows);
            values.extend(terms.map(|(&atoms, &row)| (undirected(atoms), force.rows[row as usize][column])));
        }
    }
    values
}

/// The name of a type as the scene gives it, and the connections that have it.
type OfType<'a, const N: usize> = (&'a String, Vec<[u32; N]>);

fn of_types<'a, const N: usize>(
    report: &Report,
    all: &Connections<N>,
    what: &str,
    types: &'a [String],
) -> Result<Vec<OfType<'a, N>>> {
    let mut by_type = vec![Vec::new(); all.type_names.len()];
    all.atoms.iter().zip(&all.types).for_each(|(&atoms, &index)| by_type[index as usize].push(atoms));
    let known = all.type_names.iter().map(String::as_str);
    let indices: HashMap<&str, usize> = known.clone().zip(0..).collect();
    let take = |name: &'a String| match indices.get(name.as_str()) {
        Some(&index) => Ok((name, std::mem::take(&mut by_type[index]))),
        None => Err(report.error(name, format!("there is no {what} type `{name}`{}", suggestion(name, known.clone())))),
    };
    types.iter().map(take).collect()
}

fn ids(system: &System, atoms: &[u32]) -> String {
    atoms.iter().map(|&atom| system.particles.ids[atom as usize].to_string()).collect::<Vec<_>>().join(", ")
}

fn distance(system: &System, a: u32, b: u32) -> f64 {
    let state = &system.state;
    state.bounds.nearest(state.positions[a as usize] - state.positions[b as usize]).length()
}

/// The symbol of each particle's element, or nothing.
pub(super) fn elements(system: &System, as_first_release: bool) -> Vec<&'static str> {
    let known = elements_of_particles(system);
    let stated: Vec<_> =
        system.species.iter().map(|species| species.element.as_deref().and_then(element_named)).collect();
    let symbol = |index: usize| {
        let (mass, species) = (system.particles.masses[index], system.particles.species[index] as usize);
        // A run that a checkpoint continues must hold the bonds that it started with.
        let element = if as_first_release { stated[species] } else { known[index] };
        let is_light = (system.units != Units::Lj && mass < HEAVIEST_HYDROGEN) || (mass - 1.008).abs() < 0.01;
        match element.or_else(|| element_of_mass(mass).filter(|element| element.symbol != "H")) {
            Some(element) => element.symbol,
            None if is_light => "H",
            None => "",
        }
    };
    (0..system.len()).map(symbol).collect()
}

/// Every oxygen that is bonded to two hydrogens and nothing else, as H, O, H.
pub(super) fn find_water(system: &System, elements: &[&str]) -> Vec<[u32; 3]> {
    let mut links: Vec<[u32; 2]> = system.topology.bonds.atoms.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).collect();
    links.sort_unstable();
    links.dedup();
    let molecule = |links: &[[u32; 2]]| match *links {
        [[oxygen, first], [_, last]] => Some([first, oxygen, last]),
        _ => None,
    };
    let is_water = |atoms: &[u32; 3]| atoms.map(|atom| elements[atom as usize]) == ["H", "O", "H"];
    links.chunk_by(|a, b| a[0] == b[0]).filter_map(molecule).filter(is_water).collect()
}

/// Bonds each O, H, H that follow one another closely and have no bonds, as in an XYZ file.
fn bond_loose_water(system: &mut System, elements: &[&str]) {
    let Some(longest) = system.units.angstrom().map(|angstrom| LONGEST_WATER_BOND * angstrom) else { return };
    let mut bonded = vec![false; system.len()];
    system.topology.bonds.atoms.as_flattened().iter().for_each(|&atom| bonded[atom as usize] = true);
    for oxygen in 0..system.len().saturating_sub(2) as u32 {
        let atoms = oxygen as usize..oxygen as usize + 3;
        let is_water = elements[atoms.clone()] == ["O", "H", "H"]
            || is_repartitioned_water(&system.particles.masses[atoms.clone()]);
        let is_close = |atom: u32| distance(system, oxygen, atom) < longest;
        if is_water && !bonded[atoms].contains(&true) && is_close(oxygen + 1) && is_close(oxygen + 2) {
            system.topology.bonds.push("O-H", [oxygen, oxygen + 1]);
            system.topology.bonds.push("O-H", [oxygen, oxygen + 2]);
        }
    }
}

/// Whether three masses are those of an oxygen and two hydrogens that have been given some of its own.
fn is_repartitioned_water(masses: &[f64]) -> bool {
    const WATER: f64 = 18.015;
    masses[1] == masses[2] && masses[1] < masses[0] && (masses.iter().sum::<f64>() - WATER).abs() < 0.02
}
