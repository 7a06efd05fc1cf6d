//! CONECT records, which name atoms by serial numbers that may be missing or repeated.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::atom::Atom;
use super::field;
use crate::formats::text::{Line, quoted};
use crate::system::System;

/// The most atoms with one serial number among which a bond is looked for.
const MOST_NAMESAKES: usize = 16;
const LONGEST_BOND_IN_ANGSTROMS: f64 = 3.0;

/// For each pair of serial numbers, the first line that has it and how many do.
#[derive(Default)]
pub(super) struct Conects(IndexMap<[String; 2], (usize, usize)>);

impl Conects {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn read(&mut self, line: Line) {
        let serials = serials(line);
        // A double bond names its partner twice.
        let partners: indexmap::IndexSet<&str> = serials.iter().skip(1).copied().collect();
        for partner in partners {
            self.0.entry([serials[0].into(), partner.into()]).or_insert((line.number, 0)).1 += 1;
        }
    }

    /// Bonds the `atoms` of `system`, and gives a warning about the records that cannot be settled.
    ///
    /// Serial numbers repeat where they wrap around or go on in hexadecimal. Such a record joins the atoms that share a
    /// residue or lie close, if there are no more such pairs than records.
    pub fn join(&self, system: &mut System, atoms: &[Atom], left_out: &HashSet<String>) -> Option<String> {
        let mut indices: HashMap<&str, Vec<u32>> = HashMap::new();
        for (atom, index) in atoms.iter().zip(0..).filter(|_| !self.is_empty()) {
            indices.entry(&atom.serial).or_default().push(index);
        }
        let longest = LONGEST_BOND_IN_ANGSTROMS * system.units.angstrom().unwrap_or(1.0);
        let (state, molecules) = (&system.state, &system.particles.molecules);
        let is_likely = |pair: &[u32; 2]| {
            let [a, b] = pair.map(|atom| atom as usize);
            molecules[a] == molecules[b]
                || state.bounds.nearest(state.positions[a] - state.positions[b]).length() < longest
        };
        let (mut bonds, mut unsettled) = (Vec::new(), Vec::new());
        for (serials, &(line, records)) in &self.0 {
            let [first, second] =
                serials.each_ref().map(|serial| indices.get(serial.as_str()).map_or(&[][..], |at| at));
            let pairs = first.iter().flat_map(|&a| second.iter().map(move |&b| [a, b]));
            let found: Vec<[u32; 2]> = match first.len().max(second.len()) {
                1 => pairs.collect(),
                ..=MOST_NAMESAKES => pairs.filter(is_likely).collect(),
                _ => Vec::new(),
            };
            if (1..=records).contains(&found.len()) {
                bonds.extend(found);
            } else if !serials.iter().any(|serial| left_out.contains(serial)) {
                unsettled.push((serials, line));
            }
        }
        bond_by_element(system, bonds);
        unsettled.first().map(|([a, b], line)| {
            let (count, a, b) = (unsettled.len(), quoted(a), quoted(b));
            format!(
                "bonds are left out whose serial numbers name no atom or several: {count} of them, the first on line \
                 {line}, from {a} to {b}"
            )
        })
    }
}

/// The serial numbers of a record, up to the first gap: old files list hydrogen bonds after it.
fn serials(line: Line<'_>) -> Vec<&str> {
    let text = line.text.split('#').next().unwrap_or_default().trim_end();
    let fields: Vec<&str> = (7..=text.len()).step_by(5).map(|first| field(text, first, first + 4)).collect();
    let is_aligned = |field: &&str| field.len() == 5 && !field.trim_start_matches(' ').contains([' ', '\t']);
    if text.starts_with(char::is_alphabetic) && fields.iter().all(is_aligned) {
        return fields.into_iter().map(str::trim).take_while(|serial| !serial.is_empty()).collect();
    }
    line.skip(1).collect()
}

/// Adds each of `bonds` once, with a type named after its elements or species, such as `C-H`.
pub(in crate::formats) fn bond_by_element(system: &mut System, mut bonds: Vec<[u32; 2]>) {
    bonds.iter_mut().for_each(|bond| bond.sort_unstable());
    bonds.sort_unstable();
    bonds.dedup();
    for bond in bonds.into_iter().filter(|[a, b]| a != b) {
        let species = bond.map(|atom| &system.species[system.particles.species[atom as usize] as usize]);
        let mut names = species.map(|species| species.element.as_deref().unwrap_or(&species.name));
        names.sort_unstable();
        system.topology.bonds.push(&names.join("-"), bond);
    }
}
