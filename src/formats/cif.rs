//! The atoms and the cell of PDBx/mmCIF files, in ångströms. Atoms keep the order of the file.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use glam::DVec3;

use super::cell::Cell;
use super::draft::Draft;
use super::element_named;
use super::elements::DEUTERIUM;
use super::pdb::element_of_name;
use super::text::{Line, Lines, parse_number, quoted};
use super::units::FileUnits;
use crate::system::{Residue, Tag};
use crate::{Error, Result};

/// For each thing that is read of an atom, its columns, of which the first that has a value counts.
const COLUMNS: [&[&str]; 12] = [
    &["cartn_x"],
    &["cartn_y"],
    &["cartn_z"],
    &["auth_atom_id", "label_atom_id"],
    &["auth_comp_id", "label_comp_id"],
    &["auth_seq_id", "label_seq_id"],
    &["pdbx_pdb_ins_code"],
    &["auth_asym_id", "label_asym_id"],
    &["label_alt_id"],
    &["type_symbol"],
    &["group_pdb"],
    &["pdbx_pdb_model_num"],
];

#[derive(Default)]
struct Parser {
    /// The names whose values come next, in lower case.
    names: Vec<String>,
    /// Where each of [`COLUMNS`] is among them.
    places: [Vec<usize>; 12],
    row: Vec<String>,
    in_heading: bool,
    /// The last value of every name that is not of an atom.
    items: HashMap<String, String>,
    models: Vec<Draft>,
    model: String,
    /// The atoms of the last residue.
    seen: HashSet<String>,
    left_out: usize,
}

/// Each model of the file's first block of data.
pub(super) fn read(path: &Path) -> Result<Vec<Draft>> {
    let (mut lines, mut parser, mut in_text) = (Lines::open(path)?, Parser::default(), false);
    'file: while let Some(line) = lines.next()? {
        let mut rest = line.text;
        if let Some(after) = rest.strip_prefix(';') {
            (in_text, rest) = (!in_text, after);
            if !in_text {
                parser.take_value("", line)?;
            }
        }
        while let Some((word, is_bare)) = next_word(&mut rest).filter(|_| !in_text) {
            let starts_with = |start: &str| word.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
            if !is_bare {
                parser.take_value(word, line)?;
            } else if starts_with("data_") && !parser.models.is_empty() {
                break 'file;
            } else if word.starts_with('_') || starts_with("loop_") || starts_with("data_") {
                parser.take_name(word, line)?;
            } else {
                parser.take_value(if matches!(word, "." | "?") { "" } else { word }, line)?;
            }
        }
    }
    if in_text || !parser.row.is_empty() {
        return Err(lines.error("the file is cut short: it ends within a row"));
    }
    parser.finish().map_err(|error| error.at(path, None, None))
}

/// The next word before any comment, and whether it has no quotes. A quote ends only before a blank, as in `"O5'"`.
fn next_word<'a>(rest: &mut &'a str) -> Option<(&'a str, bool)> {
    let text = rest.trim_start();
    let first = text.chars().next().filter(|&first| first != '#')?;
    let closes = |&(place, _): &(usize, &str)| text[place + 1..].chars().next().is_none_or(char::is_whitespace);
    if matches!(first, '"' | '\'')
        && let Some((end, _)) = text.match_indices(first).skip(1).find(closes)
    {
        *rest = &text[end + 1..];
        return Some((&text[1..end], false));
    }
    let (word, after) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    *rest = after;
    Some((word, true))
}

impl Parser {
    fn take_name(&mut self, word: &str, line: Line) -> Result<()> {
        if !self.row.is_empty() {
            return Err(line.error(format!("the last row before {} lacks some of its values", quoted(word))));
        }
        if !(self.in_heading && word.starts_with('_')) {
            self.names.clear();
        }
        self.names.extend(word.starts_with('_').then(|| word.to_ascii_lowercase()));
        self.in_heading = true;
        Ok(())
    }

    fn take_value(&mut self, word: &str, line: Line) -> Result<()> {
        if self.names.is_empty() {
            return Err(line.unexpected(word, "a name that starts with `_`"));
        }
        if std::mem::take(&mut self.in_heading) {
            let place =
                |column: &&str| self.names.iter().position(|own| own.strip_prefix("_atom_site.") == Some(column));
            self.places = COLUMNS.map(|columns| columns.iter().filter_map(place).collect());
        }
        self.row.push(word.to_owned());
        if self.row.len() == self.names.len() {
            let row = std::mem::take(&mut self.row);
            match self.places[0].is_empty() {
                true => self.items.extend(self.names.iter().cloned().zip(row)),
                false => self.add_atom(&row, line)?,
            }
        }
        Ok(())
    }

    fn add_atom(&mut self, row: &[String], line: Line) -> Result<()> {
        let value = |places: &Vec<usize>| places.iter().map(|&place| &*row[place]).find(|own| !own.is_empty());
        let [x, y, z, atom, name, number, insertion, chain, location, symbol, record, model] =
            self.places.each_ref().map(|places| value(places).unwrap_or_default());
        let [x, y, z] = [x, y, z].map(|word| line.read_number(word, "a coordinate"));
        if self.models.is_empty() || self.model != model {
            self.models.push(Draft::default());
            model.clone_into(&mut self.model);
        }
        let draft = self.models.last_mut().expect("there is one");
        let number = if number.is_empty() { 0 } else { line.read_integer(number, "the residue's number")? };
        let [name_tag, insertion, chain] = [name, insertion, chain].map(Tag::new);
        let last = draft.labels.last().copied().flatten().map(|label| label.residue);
        let breaks = last.map_or(0, |last| last.breaks + i32::from(last.chain != chain));
        let residue = Residue { name: name_tag, number, insertion, chain, breaks, ..Residue::default() };
        if last.is_none_or(|last| Residue { name: name_tag, ..last } != residue) {
            self.seen.clear();
        }
        // An alternate location holds an atom that is there already, or another residue in the same place.
        let is_other = !self.seen.is_empty() && last != Some(residue);
        if (is_other || !self.seen.insert(atom.to_owned())) && !location.is_empty() {
            self.left_out += 1;
            return Ok(());
        }
        draft.push_atom([atom, name], residue, record == "HETATM", DVec3::new(x?, y?, z?));
        let element = match symbol {
            "" => element_of_name(atom, name_tag),
            "D" => Some("H"),
            _ => element_named(symbol).map(|element| element.symbol),
        };
        let unknown = if atom.is_empty() { "X" } else { atom };
        draft
            .push_species(if symbol == "D" { "D" } else { element.unwrap_or(unknown) })
            .map_err(|why| line.error(why))?;
        draft.set_element(element.unwrap_or_default());
        draft.species_masses.resize(draft.names.len(), (symbol == "D").then_some(DEUTERIUM));
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Draft>> {
        if self.items.contains_key("_atom_site_fract_x") {
            return Err(Error::input("jostle reads mmCIF, but not the CIF of a crystal; convert the file to XYZ"));
        }
        let given = |name: &str| self.items.get(name).filter(|value| !value.is_empty());
        let numbers = |names: [&str; 3], usual: f64| {
            let [x, y, z] = names.map(|name| {
                let Some(word) = given(&format!("_cell.{name}")) else { return Ok(usual) };
                // An uncertainty may follow in brackets.
                let number = word.split('(').next().and_then(parse_number);
                number.ok_or_else(|| Error::input(format!("`_cell.{name}` is {}, which is no number", quoted(word))))
            });
            Ok::<_, Error>(DVec3::new(x?, y?, z?))
        };
        let lengths = numbers(["length_a", "length_b", "length_c"], 0.0)?;
        let cosines =
            numbers(["angle_alpha", "angle_beta", "angle_gamma"], 90.0)?.map(|angle| angle.to_radians().cos());
        // A cube of 1 Å stands for no cell.
        let cell = Cell::crystal(lengths, cosines).filter(|_| lengths != DVec3::ONE);
        let group =
            given("_symmetry.space_group_name_h-m").filter(|name| cell.is_some() && name.replace(' ', "") != "P1");
        let warnings = [
            group.map(|name| {
                format!("the copies of the atoms that the space group {} implies are not added", quoted(name))
            }),
            (self.left_out > 0).then(|| format!("{} atoms at alternate locations are left out", self.left_out)),
            given("_struct_conn.id").map(|_| "the bonds of `_struct_conn` are not read".to_owned()),
        ];
        for draft in &mut self.models {
            (draft.cell, draft.units, draft.details.has_crystal_cell) = (cell, Some(FileUnits::ANGSTROM), true);
            draft.warnings.extend(warnings.iter().flatten().cloned());
        }
        Ok(self.models)
    }
}
