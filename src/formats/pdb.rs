//! Protein Data Bank files. Their lengths are in ångströms.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use glam::DVec3;

use super::cell::{Cell, lengths_and_cosines};
use super::draft::Draft;
use super::rows::{as_words, put};
use super::text::{Line, Lines, parse_number, quoted};
use super::{Frame, Structure, element_named};
use crate::system::{System, Units};
use crate::{Error, Result};

/// The largest serial number that fits its columns.
const LAST_SERIAL: usize = 99_999;

pub(super) struct Reader {
    lines: Lines,
    /// In ångströms, with its line. It holds for later models too.
    cell: Option<(Cell, usize)>,
    /// The serial numbers and the line of each bond. They stand after the last model, and hold for all.
    bonds: Vec<([String; 2], usize)>,
}

/// A model being read.
#[derive(Default)]
struct Model {
    draft: Draft,
    /// The index of each serial number, unless two atoms have it.
    serials: HashMap<String, Option<u32>>,
    residue: String,
    /// The one alternate location that is kept of the present residue.
    location: Option<char>,
    /// The serial numbers of the atoms at other locations.
    left_out: HashSet<String>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut lines, mut bonds) = (Lines::open(path)?, Vec::new());
        while let Some(line) = lines.next()? {
            if record(&line) == "CONECT" {
                let serials = connected_serials(line);
                bonds.extend(serials.iter().skip(1).map(|&other| ([serials[0].into(), other.into()], line.number)));
            }
        }
        Ok(Self { lines: Lines::open(path)?, cell: None, bonds })
    }

    pub fn read(&mut self, units: Option<Units>) -> Result<Option<Structure>> {
        let (mut model, mut open) = (Model::default(), false);
        while let Some(line) = self.lines.next()? {
            match record(&line).as_str() {
                "ATOM" | "HETATM" => model.read_atom(line)?,
                "CRYST1" => self.cell = read_cell(line)?.map(|cell| (cell, line.number)),
                "MODEL" | "ENDMDL" | "END" if !model.draft.positions.is_empty() => {
                    open = false;
                    break;
                }
                "MODEL" => open = true,
                name if name.contains(char::is_control) => return Err(line.error("the record's name is damaged")),
                _ => {}
            }
        }
        if open {
            return Err(self.lines.error("the file is cut short: it ends before `ENDMDL`"));
        }
        if model.draft.positions.is_empty() {
            return Ok(None);
        }
        let bonds = self.bonds_of(&model)?;
        let (mut draft, scale) = (model.draft, units.and_then(Units::angstrom).unwrap_or(1.0));
        draft.positions.iter_mut().for_each(|position| *position *= scale);
        (draft.cell, draft.cell_line) = self.cell.map(|(cell, line)| (Cell::new(cell.edges * scale), line)).unzip();
        if !model.left_out.is_empty() {
            draft.warnings.push(format!("{} atoms at alternate locations are left out", model.left_out.len()));
        }
        let mut structure = draft.finish(self.lines.path(), units, Units::Real)?;
        bond_by_element(&mut structure.system, bonds);
        Ok(Some(structure))
    }

    fn bonds_of(&self, model: &Model) -> Result<Vec<[u32; 2]>> {
        let mut bonds = Vec::new();
        let kept = |(serials, _): &&([String; 2], usize)| !serials.iter().any(|serial| model.left_out.contains(serial));
        for (serials, line) in self.bonds.iter().filter(kept) {
            let find = |serial: &String| {
                let fault = match model.serials.get(serial) {
                    Some(&Some(index)) => return Ok(index),
                    Some(None) => "which is the serial number of more than one atom",
                    None => "which is missing",
                };
                let message = format!("this bond names atom {}, {fault}", quoted(serial));
                Err(Error::input(message).at(self.lines.path(), Some(*line), None))
            };
            bonds.push([find(&serials[0])?, find(&serials[1])?]);
        }
        Ok(bonds)
    }
}

/// Adds each of `bonds` once, with a type named after its elements or species, such as `C-H`.
pub(super) fn bond_by_element(system: &mut System, mut bonds: Vec<[u32; 2]>) {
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

fn record(line: &Line) -> String {
    let start = line.text.trim_start().chars().take(6).take_while(|c| !c.is_whitespace());
    let name = start.collect::<String>().to_ascii_uppercase();
    // A serial number of six digits touches the record's name.
    if name.starts_with("ATOM") { "ATOM".into() } else { name }
}

/// The text in the columns `first` to `last`, counted from 1.
fn field<'a>(line: &Line<'a>, first: usize, last: usize) -> &'a str {
    line.text.get(first - 1..last.min(line.text.len())).unwrap_or_default()
}

fn connected_serials(line: Line<'_>) -> Vec<&str> {
    let words: Vec<&str> = line.skip(1).collect();
    if { line }.next().is_some_and(|record| record.len() == 6) && words.iter().all(|word| word.len() <= 5) {
        return words;
    }
    (0..5).map(|place| field(&line, 7 + 5 * place, 11 + 5 * place).trim()).filter(|serial| !serial.is_empty()).collect()
}

fn read_cell(line: Line) -> Result<Option<Cell>> {
    let mut words: Vec<&str> = line.skip(1).take(6).collect();
    if words.len() < 6 || words.iter().any(|word| parse_number(word).is_none()) {
        let columns = [(7, 15), (16, 24), (25, 33), (34, 40), (41, 47), (48, 54)];
        words = columns.map(|(first, last)| field(&line, first, last).trim()).into();
    }
    let numbers: Vec<f64> = words.iter().map(|word| line.read_number(word, "the cell")).collect::<Result<_>>()?;
    let (lengths, angles) = (DVec3::from_slice(&numbers), DVec3::from_slice(&numbers[3..]));
    // A cube of 1 Å or of nothing stands for no cell.
    let real = lengths != DVec3::ONE && lengths != DVec3::ZERO;
    Ok(real.then(|| Cell::crystal(lengths, angles.map(|angle| angle.to_radians().cos()))))
}

/// The fields of an ATOM or HETATM record.
struct Atom<'a> {
    serial: &'a str,
    name: &'a str,
    location: Option<char>,
    residue_name: &'a str,
    /// Whatever tells one residue from the next.
    residue: String,
    coordinates: [&'a str; 3],
    element: &'a str,
}

impl<'a> Atom<'a> {
    fn in_columns(line: &Line<'a>) -> Option<Self> {
        let coordinates = [31, 39, 47].map(|first| field(line, first, first + 7).trim_start());
        let aligned = coordinates.iter().all(|word| parse_number(word).is_some()) && !field(line, 1, 54).contains('\t');
        aligned.then(|| Self {
            serial: field(line, 7, 11).trim(),
            name: field(line, 13, 16),
            location: field(line, 17, 17).trim().chars().next(),
            residue_name: field(line, 18, 21).trim(),
            residue: field(line, 22, 27).into(),
            coordinates,
            element: if field(line, 55, 78).contains('#') { "" } else { field(line, 77, 78).trim() },
        })
    }

    /// For a file whose columns have slipped: the coordinates are the first three words with a decimal point.
    fn in_words(line: &Line<'a>) -> Option<Self> {
        let words: Vec<&str> = (*line).collect();
        let is_real = |word: &&str| parse_number(word).is_some_and(|number| word.contains('.') || !number.is_finite());
        let first = words.iter().position(is_real).filter(|&first| first >= 4)?;
        Some(Self {
            serial: words[1],
            name: words[2],
            location: None,
            residue_name: words[3],
            residue: words[4..first].join(" "),
            coordinates: *words[first..].first_chunk()?,
            element: words[first + 3..].last().filter(|word| element_named(word).is_some()).unwrap_or(&""),
        })
    }

    /// The element that its column gives, or else that the atom's name suggests.
    fn symbol(&self, hetero: bool) -> Option<&'static str> {
        const CHARMM_IONS: [(&str, &str); 6] =
            [("SOD", "Na"), ("POT", "K"), ("CLA", "Cl"), ("CAL", "Ca"), ("LIT", "Li"), ("CES", "Cs")];
        let letters = |name: &'a str| name.trim_matches(|c: char| !c.is_ascii_alphabetic());
        let name = letters(self.name);
        let alone = name.eq_ignore_ascii_case(letters(self.residue_name));
        let ion = CHARMM_IONS.iter().find(|ion| alone && ion.0.eq_ignore_ascii_case(name)).map(|ion| ion.1);
        // In its columns, only an element of two letters starts at the very left, but for hydrogens' long names.
        let flush =
            hetero && self.name.len() == 4 && self.name.starts_with(|c: char| c.is_ascii_alphabetic() && c != 'H');
        let spelled = element_named(name).is_some_and(|element| element.symbol == name);
        let two_letters = if alone || spelled { Some(name) } else { name.get(..2).filter(|_| flush) };
        let guesses = [Some(self.element), ion, two_letters, name.get(..1)];
        guesses.into_iter().flatten().find_map(element_named).map(|element| element.symbol)
    }
}

impl Model {
    fn read_atom(&mut self, line: Line) -> Result<()> {
        let in_columns = Atom::in_columns(&line);
        let cut = in_columns.is_some() && line.text.len() < 54;
        let Some(atom) = in_columns.or_else(|| Atom::in_words(&line)).filter(|_| !cut) else {
            return Err(line.error("expected three coordinates, in the columns 31 to 54"));
        };
        let last = self.draft.molecules.last().copied();
        let fresh = last.is_none() || atom.residue != self.residue;
        if fresh {
            (self.residue, self.location) = (atom.residue.clone(), None);
        }
        if atom.location.is_some_and(|location| location != *self.location.get_or_insert(location)) {
            self.left_out.insert(atom.serial.into());
            return Ok(());
        }
        let [x, y, z] = atom.coordinates.map(|word| line.read_number(word, "a coordinate"));
        let index = self.draft.positions.len() as u32;
        self.serials.entry(atom.serial.into()).and_modify(|twice| *twice = None).or_insert(Some(index));
        self.draft.positions.push(DVec3::new(x?, y?, z?));
        self.draft.molecules.push(last.unwrap_or(0) + u64::from(fresh));
        let symbol = atom.symbol(record(&line) == "HETATM");
        let name = symbol.or(Some(atom.name.trim()).filter(|name| !name.is_empty())).unwrap_or("X");
        self.draft.push_species(name).map_err(|message| line.error(message))?;
        self.draft.set_element(symbol.unwrap_or_default());
        Ok(())
    }
}

/// Writes one model. The first also lists the bonds, if the atoms' serial numbers fit their columns.
pub(super) fn write(frame: &Frame, model: u64, text: &mut String) -> Result<()> {
    let System { species, particles, state, topology, units, .. } = frame.system;
    let scale = 1.0 / units.angstrom().unwrap_or(1.0);
    put!(text, "MODEL {model:>8}");
    if frame.has_box() {
        let (lengths, cosines) = lengths_and_cosines(&state.bounds);
        let ([a, b, c], [alpha, beta, gamma]) =
            ((scale * lengths).to_array(), cosines.to_array().map(|cosine| cosine.acos().to_degrees()));
        put!(text, "CRYST1{a:9.3}{b:9.3}{c:9.3}{alpha:7.2}{beta:7.2}{gamma:7.2} P 1           1");
    }
    let names = as_words(species.iter().map(|species| species.name.as_str()), |_| "");
    let names: Vec<String> = names.iter().map(|name| name.replace(|c: char| !c.is_ascii(), "_")).collect();
    let elements = frame.elements();
    for (index, position) in state.positions.iter().enumerate() {
        let [x, y, z] = (scale * *position).to_array();
        let coordinates = format!("{x:8.3}{y:8.3}{z:8.3}");
        if coordinates.len() > 24 {
            let message = format!("particle {} lies too far out for the columns of a PDB file", particles.ids[index]);
            return Err(Error::input(message));
        }
        let kind = particles.species[index] as usize;
        let (serial, residue) = (index % LAST_SERIAL + 1, particles.molecules[index] % 10_000);
        let (name, element) = (&names[kind], elements[kind].unwrap_or_default().to_uppercase());
        let name = if name.len() < 4 && element.len() < 2 { format!(" {name}") } else { name.clone() };
        put!(
            text,
            "ATOM  {serial:>5} {name:<4.4} MOL A{residue:>4}    {coordinates}  1.00  0.00          {element:>2}"
        );
    }
    put!(text, "ENDMDL");
    if model == 1 && frame.system.len() <= LAST_SERIAL {
        for [a, b] in &topology.bonds.atoms {
            put!(text, "CONECT{:>5}{:>5}", a + 1, b + 1);
        }
    }
    Ok(())
}
