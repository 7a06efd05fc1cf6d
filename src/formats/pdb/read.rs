//! Models as frames.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use glam::DVec3;

use super::atom::Atom;
use super::bonds::Conects;
use super::{SPECIES_REMARK, field};
use crate::formats::cell::Cell;
use crate::formats::draft::Draft;
use crate::formats::elements::DEUTERIUM;
use crate::formats::names::unescaped;
use crate::formats::text::{Line, Lines, parse_number, quoted};
use crate::formats::units::FileUnits;
use crate::formats::{Asked, Structure};
use crate::system::{Label, Residue, Tag, Units};
use crate::{Error, Result};

pub(in crate::formats) struct Reader {
    lines: Lines,
    /// With its line. It holds for later models too.
    cell: Option<(Cell, usize)>,
    /// The file's first bonds, which hold for every model that is followed by none of its own.
    bonds: Conects,
    /// The species that remarks give to atom names.
    species: HashMap<String, String>,
}

/// A model being read.
#[derive(Default)]
struct Model {
    draft: Draft,
    atoms: Vec<Atom>,
    /// The `TER` records so far that have atoms before them.
    breaks: i32,
    /// The residue in which each name was last seen, by its molecule id.
    seen: HashMap<Tag, u64>,
    /// The serial numbers of the atoms at alternate locations.
    left_out: HashSet<String>,
    bonds: Conects,
    as_first_release: bool,
    /// The present residue's first alternate location, which was the only one that the first release kept.
    location: Option<char>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut lines, mut bonds) = (Lines::open(path)?, Conects::default());
        while let Some(line) = lines.next()? {
            match record(&line).as_str() {
                "CONECT" => bonds.read(line),
                "MODEL" | "ATOM" | "HETATM" if !bonds.is_empty() => break,
                _ => {}
            }
        }
        Ok(Self { lines: Lines::open(path)?, cell: None, bonds, species: HashMap::new() })
    }

    pub fn read(&mut self, asked: Asked) -> Result<Option<Structure>> {
        let mut model = self.read_model(asked)?;
        if model.atoms.is_empty() {
            return Ok(None);
        }
        let path = self.lines.path();
        model.name_species(&self.species).map_err(|message| Error::input(message).at(path, None, None))?;
        let Model { mut draft, atoms, left_out, bonds, .. } = model;
        (draft.cell, draft.cell_line) = self.cell.unzip();
        (draft.units, draft.details.has_crystal_cell) = (Some(FileUnits::ANGSTROM), true);
        if !left_out.is_empty() {
            draft.warnings.push(format!("{} atoms at alternate locations are left out", left_out.len()));
        }
        let mut structure = draft.finish(path, asked, Units::Real)?;
        let bonds = if bonds.is_empty() { &self.bonds } else { &bonds };
        structure.warnings.extend(bonds.join(&mut structure.system, &atoms, &left_out));
        Ok(Some(structure))
    }

    /// Reads the atoms of a model, and the bonds that follow its end.
    fn read_model(&mut self, asked: Asked) -> Result<Model> {
        let (mut model, mut open, mut ended) = (Model::default(), false, false);
        model.as_first_release = asked.as_first_release;
        while let Some(line) = self.lines.next()? {
            let name = record(&line);
            let starts_another = ["ATOM", "HETATM", "CRYST1"].contains(&name.as_str()) && ended;
            if starts_another || name == "MODEL" && !model.atoms.is_empty() {
                self.lines.put_back();
                return Ok(model);
            }
            match name.as_str() {
                "ATOM" | "HETATM" => model.read_atom(line, name == "HETATM")?,
                "TER" => model.breaks = model.atoms.last().map_or(0, |last| last.residue.breaks + 1),
                "CONECT" => model.bonds.read(line),
                "CRYST1" => self.cell = read_cell(line, &mut model.draft.warnings)?.map(|cell| (cell, line.number)),
                "REMARK" => {
                    let mut words = line.text.strip_prefix(SPECIES_REMARK).unwrap_or_default().split_whitespace();
                    let species = unescaped(words.next().unwrap_or_default());
                    self.species.extend(words.map(|atom| (atom.into(), species.to_string())));
                }
                "MODEL" => open = true,
                "ENDMDL" | "END" => (open, ended) = (false, !model.atoms.is_empty()),
                name if name.contains(char::is_control) => return Err(line.error("the record's name is damaged")),
                _ => {}
            }
        }
        if open { Err(self.lines.error("the file is cut short: it ends before `ENDMDL`")) } else { Ok(model) }
    }
}

fn record(line: &Line) -> String {
    let start = line.text.trim_start().chars().take(6).take_while(|c| !c.is_whitespace());
    let name = start.collect::<String>().to_ascii_uppercase();
    // A serial number of six digits touches the record's name.
    if name.starts_with("ATOM") { "ATOM".into() } else { name }
}

fn read_cell(line: Line, warnings: &mut Vec<String>) -> Result<Option<Cell>> {
    let mut words: Vec<&str> = line.skip(1).take(6).collect();
    if words.len() < 6 || words.iter().any(|word| parse_number(word).is_none()) {
        let columns = [(7, 15), (16, 24), (25, 33), (34, 40), (41, 47), (48, 54)];
        words = columns.map(|(first, last)| field(line.text, first, last).trim()).into();
    }
    let numbers: Vec<f64> = words.iter().map(|word| line.read_number(word, "the cell")).collect::<Result<_>>()?;
    let (lengths, angles) = (DVec3::from_slice(&numbers), DVec3::from_slice(&numbers[3..]));
    // A cube of 1 Å stands for no cell.
    let cell = Cell::crystal(lengths, angles.map(|angle| angle.to_radians().cos())).filter(|_| lengths != DVec3::ONE);
    let group = field(line.text, 56, 66).trim();
    let is_symmetric = group.starts_with(char::is_uppercase) && !["P1", "P11"].contains(&&*group.replace(' ', ""));
    if cell.is_some() && is_symmetric {
        warnings.push(format!("the copies of the atoms that the space group {} implies are not added", quoted(group)));
    }
    Ok(cell)
}

impl Model {
    fn read_atom(&mut self, line: Line, hetero: bool) -> Result<()> {
        let Some((mut atom, coordinates)) = Atom::read(&line, hetero) else {
            return Err(line.error("expected three coordinates, in the columns 31 to 54"));
        };
        let last = self.atoms.last();
        // Past 9999, programs go on in several ways, but all count up.
        let next = last.map_or(1, |last| last.residue.number.saturating_add((last.number != atom.number).into()));
        atom.residue =
            Residue { number: atom.number.as_str().parse().unwrap_or(next), breaks: self.breaks, ..atom.residue };
        let in_place = last.is_some_and(|last| last.residue == Residue { name: last.residue.name, ..atom.residue });
        let in_residue = last.is_some_and(|last| last.residue == atom.residue);
        let molecule = self.draft.molecules.last().unwrap_or(&0) + u64::from(!in_residue);
        // An alternate location holds an atom that is there already, or another residue in the same place.
        let name = Tag::new(&atom.name);
        self.location = self.location.filter(|_| in_place).or(atom.location);
        let is_there = match self.as_first_release {
            true => atom.location != self.location,
            false => in_place && (!in_residue || self.seen.get(&name) == Some(&molecule)),
        };
        if atom.location.is_some() && is_there {
            self.left_out.insert(atom.serial);
            return Ok(());
        }
        let [x, y, z] = coordinates.map(|word| line.read_number(word, "a coordinate"));
        self.draft.positions.push(DVec3::new(x?, y?, z?));
        self.draft.molecules.push(molecule);
        self.draft.labels.push(Some(Label { atom: name, residue: atom.residue, hetero }));
        self.seen.insert(name, molecule);
        self.atoms.push(atom);
        Ok(())
    }

    /// Names each atom's species after its element, else as `remarks` say, else after the atom.
    fn name_species(&mut self, remarks: &HashMap<String, String>) -> Result<(), String> {
        let (draft, aligned) = (&mut self.draft, !self.atoms.iter().any(Atom::is_misaligned));
        for atom in &self.atoms {
            let is_deuterium = atom.element.as_str() == "D" && !self.as_first_release;
            let (name, symbol) = match remarks.get(&atom.name).filter(|_| atom.element.is_empty()) {
                Some(species) => (species.as_str(), None),
                None if is_deuterium => (if atom.name.starts_with('D') { &atom.name } else { "D" }, Some("H")),
                None => {
                    let symbol = if self.as_first_release { atom.first_release_symbol() } else { atom.symbol(aligned) };
                    (symbol.unwrap_or(if atom.name.is_empty() { "X" } else { &atom.name }), symbol)
                }
            };
            draft.push_species(name)?;
            draft.set_element(symbol.unwrap_or_default());
            draft.species_masses.resize(draft.names.len(), is_deuterium.then_some(DEUTERIUM));
        }
        Ok(())
    }
}
