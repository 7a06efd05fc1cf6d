//! The scene's `constraints`, all lowered to fixed distances.

use std::collections::HashMap;

use super::draft::Draft;
use super::syntax::Node;
use crate::error::{Result, suggestion};
use crate::formats::element_of_mass;
use crate::system::{Connections, Constraint, Interaction, System, Units};

const KINDS: [&str; 5] = ["Bonds", "Angles", "HydrogenBonds", "RigidWater", "Distances"];
/// Deuterium, and hydrogen that has been given some of its partner's mass, are still lighter than helium.
const HEAVIEST_HYDROGEN: f64 = 3.9;
/// In ångströms: past any model's O-H bond, and short of a hydrogen bond.
const LONGEST_WATER_BOND: f64 = 1.25;

pub(super) fn read(draft: &mut Draft, list: Node) -> Result<()> {
    let mut nodes = list.items()?;
    if nodes.is_empty() {
        return Ok(());
    }
    // An angle is held by the distance between its ends, which follows from those of its arms.
    nodes.sort_by_key(|node| node.word() == "Angles");
    let mut holder = Holder::new(&draft.system);
    for node in nodes {
        // The nearest name to OpenMM's is `Bonds`, which is another constraint.
        if node.word() == "HBonds" {
            return Err(node.error("unknown constraint `HBonds`; did you mean `HydrogenBonds`?"));
        }
        let before = holder.asked;
        match node.kind("constraint", &KINDS)? {
            "Bonds" => holder.hold_bonds(&draft.system, node)?,
            "Angles" => holder.hold_angles(&draft.system, node)?,
            "HydrogenBonds" => holder.hold_hydrogens(&draft.system, node)?,
            "RigidWater" => holder.hold_water(&mut draft.system, node)?,
            _ => holder.hold_distances(draft, node)?,
        }
        if holder.asked == before {
            draft.warn(node, format!("`{}` finds nothing to hold", node.word()));
        }
    }
    draft.system.constraints.extend(holder.added);
    draft.system.check().map_err(|error| list.blame(error))
}

/// A tuple of particles, the same whichever end it is read from.
pub(super) fn undirected<const N: usize>(mut atoms: [u32; N]) -> [u32; N] {
    if atoms[0] > atoms[N - 1] {
        atoms.reverse();
    }
    atoms
}

struct Holder {
    /// The `r0` of each bond that has one.
    rest_lengths: HashMap<[u32; 2], f64>,
    /// The `theta0` of each angle that has one.
    rest_angles: HashMap<[u32; 3], f64>,
    held: HashMap<[u32; 2], f64>,
    added: Vec<Constraint>,
    /// How many distances have been asked for, counting those that were held already.
    asked: usize,
}

impl Holder {
    fn new(system: &System) -> Self {
        Self {
            rest_lengths: rest_values(system, "r0"),
            rest_angles: rest_values(system, "theta0"),
            held: system.constraints.iter().map(|held| (undirected(held.atoms), held.length)).collect(),
            added: Vec::new(),
            asked: 0,
        }
    }

    fn hold(&mut self, system: &System, node: Node, atoms: [u32; 2], length: f64) -> Result<()> {
        self.asked += 1;
        match self.held.insert(undirected(atoms), length) {
            None => self.added.push(Constraint::new(atoms, length)),
            Some(other) if (other - length).abs() > 1e-6 * length => {
                let ids = ids(system, &atoms);
                return Err(node.error(format!("particles {ids} cannot be held both {other} and {length} apart")));
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn length(&self, atoms: [u32; 2]) -> Option<f64> {
        self.held.get(&undirected(atoms)).or(self.rest_lengths.get(&undirected(atoms))).copied()
    }

    fn hold_bond(&mut self, system: &System, node: Node, atoms: [u32; 2]) -> Result<()> {
        let length = self.length(atoms).ok_or_else(|| {
            let ids = ids(system, &atoms);
            node.error(format!("the bond of particles {ids} has no length to hold; give it a `HarmonicBond` with `r0`"))
        })?;
        self.hold(system, node, atoms, length)
    }

    fn hold_bonds(&mut self, system: &System, node: Node) -> Result<()> {
        for name in node.payload()?.items()? {
            of_type(&system.topology.bonds, "bond", name)?.try_for_each(|atoms| self.hold_bond(system, name, atoms))?;
        }
        Ok(())
    }

    fn hold_angles(&mut self, system: &System, node: Node) -> Result<()> {
        for name in node.payload()?.items()? {
            for atoms @ [first, vertex, last] in of_type(&system.topology.angles, "angle", name)? {
                let refuse = |why: &str| name.error(format!("the angle of particles {} {why}", ids(system, &atoms)));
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

    fn hold_hydrogens(&mut self, system: &System, node: Node) -> Result<()> {
        node.arguments(&[])?;
        let bonds = system.topology.bonds.atoms.iter();
        let mut light = bonds.filter(|atoms| atoms.iter().any(|&atom| is_element(system, atom, "H")));
        light.try_for_each(|&atoms| self.hold_bond(system, node, atoms))
    }

    /// Water that no force gives a geometry keeps the mean one that it starts with.
    fn hold_water(&mut self, system: &mut System, node: Node) -> Result<()> {
        node.arguments(&[])?;
        bond_loose_water(system);
        let molecules = find_water(system);
        let mean = |a: usize, b: usize| {
            molecules.iter().map(|atoms| distance(system, atoms[a], atoms[b])).sum::<f64>() / molecules.len() as f64
        };
        let (mean_arm, mean_span) = ((mean(0, 1) + mean(1, 2)) / 2.0, mean(0, 2));
        for &atoms @ [first, oxygen, last] in &molecules {
            let arms = [first, last].map(|end| self.length([oxygen, end]).unwrap_or(mean_arm));
            let bent = self.rest_angles.get(&undirected(atoms)).map(|&angle| opposite_side(arms[0], arms[1], angle));
            let span = self.length([first, last]).or(bent).unwrap_or(mean_span);
            self.hold(system, node, [oxygen, first], arms[0])?;
            self.hold(system, node, [oxygen, last], arms[1])?;
            self.hold(system, node, [first, last], span)?;
        }
        Ok(())
    }

    fn hold_distances(&mut self, draft: &Draft, node: Node) -> Result<()> {
        let record = node.arguments(&["length", "pairs"])?;
        let length = record.need("length")?.positive()?;
        for pair in record.need("pairs")?.items()? {
            self.hold(&draft.system, pair, draft.particles(pair)?, length)?;
        }
        Ok(())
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

fn of_type<const N: usize>(all: &Connections<N>, what: &str, node: Node) -> Result<std::vec::IntoIter<[u32; N]>> {
    let (name, known) = (node.string()?, all.type_names.iter().map(String::as_str));
    let Some(index) = known.clone().position(|known| known == name) else {
        return Err(node.error(format!("there is no {what} type `{name}`{}", suggestion(&name, known))));
    };
    let chosen = all.atoms.iter().zip(&all.types).filter(|(_, kind)| **kind as usize == index);
    Ok(chosen.map(|(&atoms, _)| atoms).collect::<Vec<_>>().into_iter())
}

/// The third side of a triangle.
pub(super) fn opposite_side(first: f64, second: f64, angle: f64) -> f64 {
    (first * first + second * second - 2.0 * first * second * libm::cos(angle)).sqrt()
}

fn ids(system: &System, atoms: &[u32]) -> String {
    atoms.iter().map(|&atom| system.particles.ids[atom as usize].to_string()).collect::<Vec<_>>().join(", ")
}

fn distance(system: &System, a: u32, b: u32) -> f64 {
    let state = &system.state;
    state.bounds.nearest(state.positions[a as usize] - state.positions[b as usize]).length()
}

fn is_element(system: &System, atom: u32, symbol: &str) -> bool {
    let mass = system.particles.masses[atom as usize];
    match &system.species[system.particles.species[atom as usize] as usize].element {
        Some(element) => element.eq_ignore_ascii_case(symbol),
        None if symbol == "H" => (system.units != Units::Lj && mass < HEAVIEST_HYDROGEN) || (mass - 1.008).abs() < 0.01,
        None => element_of_mass(mass).is_some_and(|element| element.symbol == symbol),
    }
}

/// Every oxygen that is bonded to two hydrogens and nothing else, as H, O, H.
fn find_water(system: &System) -> Vec<[u32; 3]> {
    let mut links: Vec<[u32; 2]> = system.topology.bonds.atoms.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).collect();
    links.sort_unstable();
    links.dedup();
    let molecule = |links: &[[u32; 2]]| match *links {
        [[oxygen, first], [_, last]] => Some([first, oxygen, last]),
        _ => None,
    };
    let is_water = |atoms: &[u32; 3]| (0..3).all(|place| is_element(system, atoms[place], ["H", "O", "H"][place]));
    links.chunk_by(|a, b| a[0] == b[0]).filter_map(molecule).filter(is_water).collect()
}

/// Bonds each O, H, H that follow one another closely and have no bonds, as in an XYZ file.
fn bond_loose_water(system: &mut System) {
    let Some(longest) = system.units.angstrom().map(|angstrom| LONGEST_WATER_BOND * angstrom) else { return };
    let mut bonded = vec![false; system.len()];
    system.topology.bonds.atoms.as_flattened().iter().for_each(|&atom| bonded[atom as usize] = true);
    for oxygen in 0..system.len().saturating_sub(2) as u32 {
        let loose = |atom: u32, symbol| !bonded[atom as usize] && is_element(system, atom, symbol);
        let attached = |atom: u32| loose(atom, "H") && distance(system, oxygen, atom) < longest;
        if loose(oxygen, "O") && attached(oxygen + 1) && attached(oxygen + 2) {
            system.topology.bonds.push("O-H", [oxygen, oxygen + 1]);
            system.topology.bonds.push("O-H", [oxygen, oxygen + 2]);
        }
    }
}
