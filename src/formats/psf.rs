//! The atoms and bonds of a PSF file, which is the topology of CHARMM's and NAMD's trajectories.

use std::path::Path;

use glam::DVec3;

use super::draft::Draft;
use super::openmm::molecules;
use super::pdb::bond_by_element;
use super::text::{Line, Lines, parse_number};
use super::{Asked, Structure, elements_of_masses, limits};
use crate::system::{Residue, Tag, Units};
use crate::{Error, Result};

/// Lighter particles, such as lone pairs, are no atoms.
const LIGHTEST_ATOM: f64 = 0.9;

/// The file holds no positions, so they are all zero.
pub(crate) fn read_psf(path: &Path) -> Result<Structure> {
    let (mut lines, mut draft, mut types) = (Lines::open(path)?, Draft::default(), Vec::new());
    let mut first = lines.expect("the word `PSF`")?;
    if !first.next().is_some_and(|word| word.eq_ignore_ascii_case("PSF")) {
        return Err(first.error("a PSF file starts with the word `PSF`"));
    }
    let count = find_section(&mut lines, "!NATOM")?.ok_or_else(|| lines.error("there is no section `!NATOM`"))?;
    for serial in 1..=count {
        types.push(read_atom(lines.expect(format_args!("atom {serial} of {count}"))?, serial, &mut draft)?);
    }
    let mut bonds = read_bonds(&mut lines, count)?;

    // The beads of a coarse model keep their types, though some mass may be an element's.
    let elements = elements_of_masses(&draft.masses, bonds.iter().copied());
    let is_atomic =
        elements.iter().zip(&draft.masses).all(|(element, &mass)| element.is_some() || mass < LIGHTEST_ATOM);
    let symbol = |atom: usize| elements[atom].filter(|_| is_atomic).map(|element| element.symbol);
    for (atom, name) in types.iter().enumerate() {
        draft
            .push_species(symbol(atom).unwrap_or(name))
            .map_err(|message| Error::input(message).at(path, None, None))?;
        draft.set_element(symbol(atom).unwrap_or_default());
    }
    draft.molecules = molecules(count, &bonds);
    // CHARMM keeps water rigid with a bond between its hydrogens, which is no chemical one.
    let mut partners = vec![0_u32; count];
    bonds.iter().flatten().for_each(|&atom| partners[atom as usize] += 1);
    bonds.retain(|bond| !bond.iter().all(|&atom| symbol(atom as usize) == Some("H") && partners[atom as usize] > 1));

    let mut structure = draft.finish(path, Asked { units: None, as_first_release: false }, Units::Real)?;
    bond_by_element(&mut structure.system, bonds);
    Ok(structure)
}

/// Passes the lines up to the heading with this `label`, and gives the count before it.
fn find_section(lines: &mut Lines, label: &str) -> Result<Option<usize>> {
    while let Some(mut line) = lines.next_filled()? {
        if line.clone().nth(1).is_some_and(|word| word.trim_end_matches(':').eq_ignore_ascii_case(label)) {
            return line.at_most(&format!("the count of `{label}`"), limits::COUNT).map(Some);
        }
    }
    Ok(None)
}

/// Gives its type. Programs differ in the widths of the columns and may leave the segment blank, so it goes by words.
fn read_atom(mut line: Line, serial: usize, draft: &mut Draft) -> Result<String> {
    let word = line.word("the atom's number")?;
    if word.parse() != Ok(serial) {
        return Err(line.unexpected(word, &format!("atom {serial}")));
    }
    let words: Vec<&str> = line.collect();
    let is_charge = |word: &str| word.contains('.') && parse_number(word).is_some();
    let (segment, rest) = match &words[..] {
        [segment, rest @ ..] if !rest.get(3).is_some_and(|word| is_charge(word)) => (*segment, rest),
        rest => ("", rest),
    };
    let &[place, residue, atom, kind, charge, mass, ..] = rest else {
        return Err(line.error("an atom needs its residue's number and name, and its name, type, charge and mass"));
    };
    let digits = place.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let number = line.read_integer(digits, "the residue's number")?;
    let (segment, insertion) = (Tag::new(segment), Tag::new(&place[digits.len()..]));
    draft.push_atom([atom, residue], Residue { number, insertion, segment, ..Residue::default() }, false, DVec3::ZERO);
    draft.charges.push(line.read_number(charge, "the charge")?);
    match line.read_number(mass, "the mass")? {
        mass @ 0.0.. => draft.masses.push(mass),
        _ => return Err(line.unexpected(mass, "a mass that is not negative")),
    }
    Ok(kind.into())
}

fn read_bonds(lines: &mut Lines, atoms: usize) -> Result<Vec<[u32; 2]>> {
    let (count, mut ends) = (find_section(lines, "!NBOND")?.unwrap_or(0), Vec::new());
    while ends.len() < 2 * count {
        let line = lines.expect(format_args!("bond {} of {count}", ends.len() / 2 + 1))?;
        for word in line {
            match word.parse::<u32>() {
                Ok(serial @ 1..) if serial as usize <= atoms => ends.push(serial - 1),
                _ => return Err(line.unexpected(word, &format!("a bond's atom, from 1 to {atoms}"))),
            }
        }
    }
    if ends.len() > 2 * count {
        return Err(lines.error(format!("there are more bonds than the {count} that `!NBOND` counts")));
    }
    Ok(ends.as_chunks().0.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SALT_WATER: &str = "PSF EXT CMAP

         1 !NTITLE
* A water molecule and an ion

         4 !NATOM
         1 SOLV     7        TIP3     OH2      OT      -0.834000       15.9994           0
         2 SOLV     7        TIP3     H1       HT       0.417000       1.00800           0
         3 SOLV     7        TIP3     H2       HT       0.417000       1.00800           0
         4          8A       SOD      SOD      190      1.00000        22.9898           0   0.00000     -0.301140E-02

         3 !NBOND: bonds
         1         2         1         3
         2         3

         1 !NTHETA: angles
         2         1         3
";

    fn read(text: &str) -> Result<Structure> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.psf"), text).unwrap();
        read_psf(&folder.path().join("a.psf"))
    }

    fn species(structure: &Structure) -> Vec<&str> {
        structure.system.species.iter().map(|species| species.name.as_str()).collect()
    }

    #[test]
    fn atoms_get_their_elements_and_beads_keep_their_types() {
        for text in [SALT_WATER.into(), format!("\u{feff}{}", SALT_WATER.replace('\n', "\r\n"))] {
            let structure = read(&text).unwrap();
            let (particles, ion) = (&structure.system.particles, structure.system.particles.label(3).unwrap().residue);
            assert_eq!(species(&structure), ["O", "H", "Na"]);
            assert_eq!(particles.charges, [-0.834, 0.417, 0.417, 1.0]);
            assert_eq!(particles.molecules, [1, 1, 1, 2]);
            assert_eq!((ion.name.as_str(), ion.number, ion.insertion.as_str()), ("SOD", 8, "A"));
            assert_eq!(structure.system.bonded_pairs().collect::<Vec<_>>(), [[0, 1], [0, 2]]);
        }
        assert_eq!(species(&read(&SALT_WATER.replace("15.9994", "72.0")).unwrap()), ["OT", "HT", "190"]);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (old, new, message) in [
            ("PSF EXT", "CRYST1", ":1: a PSF file starts with"),
            ("4 !NATOM", "5 !NATOM", ":12:10: expected atom 5, but found `3`"),
            ("22.9898", "heavy", "expected a number for the mass"),
            ("2         3\n", "2         5\n", ":14:20: expected a bond's atom, from 1 to 4"),
            ("3 !NBOND", "4 !NBOND", ":16:12: expected a bond's atom"),
            ("3 !NBOND", "1 !NBOND", ":13: there are more bonds than the 1"),
        ] {
            let error = read(&SALT_WATER.replace(old, new)).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
