//! GROMACS's coordinate files: names, positions, velocities and the box, in nanometres and picoseconds.

use glam::{DMat3, DVec3};

use super::cell::Cell;
use super::draft::Draft;
use super::pdb::{element_of_name, field, labels};
use super::rows::put;
use super::text::{Line, Lines, numbers_in, parse_number, title_value};
use super::units::FileUnits;
use super::{Asked, Frame, Structure, limits};
use crate::system::{Label, Residue, System, Units};
use crate::{Error, Result};

/// Where each of the last line's numbers is among the edges, one after the other.
const BOX_ORDER: [usize; 9] = [0, 4, 8, 1, 2, 3, 5, 6, 7];

pub(super) fn read(lines: &mut Lines, asked: Asked) -> Result<Option<Structure>> {
    let Some(title) = lines.next()?.map(|line| line.text.to_owned()) else { return Ok(None) };
    if title.trim().is_empty() && lines.next_filled()?.is_none() {
        return Ok(None);
    } else if title.trim().is_empty() {
        lines.put_back();
    }
    let count = lines.expect("the number of atoms")?.at_most("the number of atoms", limits::COUNT)?;
    let value = |key| title_value(&title, key)?.split_whitespace().next();
    let mut draft = Draft {
        units: FileUnits::nanometres_for(asked),
        time: value("t").and_then(parse_number).filter(|time| time.is_finite()).unwrap_or(0.0),
        step: value("step").and_then(|step| step.parse().ok()).unwrap_or(0),
        ..Draft::default()
    };
    for number in 1..=count {
        read_atom(lines.expect(format_args!("atom {number} of {count}"))?, &mut draft)?;
    }
    let line = lines.expect("the box")?;
    let numbers = numbers_in(line, 10)?;
    if ![3, 9].contains(&numbers.len()) {
        return Err(line.error(format!("expected the three or nine numbers of the box after {count} atoms")));
    }
    let mut edges = [0.0; 9];
    BOX_ORDER.into_iter().zip(numbers).for_each(|(place, number)| edges[place] = number);
    draft.cell = (edges != [0.0; 9]).then(|| Cell::new(DMat3::from_cols_array(&edges)));
    draft.cell_line = Some(line.number);
    name_species(&mut draft).map_err(|message| lines.error(message))?;
    draft.finish(lines.path(), asked, Units::Md).map(Some)
}

fn read_atom(line: Line, draft: &mut Draft) -> Result<()> {
    let found = in_columns(line.text).or_else(|| in_words(line));
    let Some(([number, residue, atom], words)) = found.filter(|(_, words)| [3, 6].contains(&words.len())) else {
        return Err(line.error("expected a residue, an atom and three coordinates, and then three velocities or none"));
    };
    let numbers: Vec<f64> = words.iter().map(|word| line.read_number(word, "a coordinate")).collect::<Result<_>>()?;
    let number = line.read_integer(number, "the residue's number")?;
    draft.push_atom([atom, residue], Residue { number, ..Residue::default() }, false, DVec3::from_slice(&numbers));
    if numbers.len() == 6 || !draft.velocities.is_empty() {
        // Atoms that were added to a file, such as its water, may have none.
        draft.velocities.resize(draft.positions.len() - 1, DVec3::ZERO);
        draft.velocities.push(numbers.get(3..6).map_or(DVec3::ZERO, DVec3::from_slice));
    }
    Ok(())
}

/// The residue's number and name and the atom's name; and the numbers, which are as wide as their points are apart.
fn in_columns(text: &str) -> Option<([&str; 3], Vec<&str>)> {
    let rest = text.get(20..)?.trim_end();
    let mut points = rest.match_indices('.').map(|(place, _)| place);
    let (first, second) = (points.next()?, points.next()?);
    let (width, names) = (second - first, [1, 6, 11].map(|first| field(text, first, first + 4).trim()));
    let words = (0..rest.len()).step_by(width).map(|start| rest.get(start..start + width).map(str::trim_start));
    let words: Vec<&str> = words.collect::<Option<_>>()?;
    (names[0].parse::<i32>().is_ok() && words.iter().all(|word| parse_number(word).is_some())).then_some((names, words))
}

/// The same for a line whose columns have slipped.
fn in_words(line: Line<'_>) -> Option<([&str; 3], Vec<&str>)> {
    let mut words: Vec<&str> = line.collect();
    let numbers = words.split_off(words.iter().position(|word| word.contains('.'))?);
    let [place, atom, _] = words[..] else { return None };
    let (number, residue) = place.split_at(place.find(|letter: char| !letter.is_ascii_digit() && letter != '-')?);
    Some(([number, residue, atom], numbers))
}

/// After their elements, unless some name suggests none: the beads of a coarse model only look like atoms.
fn name_species(draft: &mut Draft) -> Result<(), String> {
    let labels: Vec<Label> = draft.labels.iter().flatten().copied().collect();
    let element = |label: &Label| {
        let is_usual = |symbol: &&str| symbol.len() == 2 || "HCNOSPFKI".contains(symbol);
        element_of_name(label.atom.as_str(), label.residue.name).filter(is_usual)
    };
    let is_site = |label: &Label| ["M", "EP", "LP", "OM"].iter().any(|start| label.atom.as_str().starts_with(start));
    let is_atomic = labels.iter().all(|label| element(label).is_some() || is_site(label));
    for label in &labels {
        let symbol = element(label).filter(|_| is_atomic && label.atom.as_str() != "OM");
        draft.push_species(symbol.unwrap_or(if label.atom.is_empty() { "X" } else { label.atom.as_str() }))?;
        draft.set_element(symbol.unwrap_or_default());
    }
    Ok(())
}

pub(super) fn write(frame: &Frame, text: &mut String) -> Result<()> {
    let System { particles, state, units, .. } = frame.system;
    let (nanometre, picosecond) = FileUnits::nanometre_in(*units);
    put!(text, "Written by jostle, t= {:?} step= {}\n{:5}", frame.time / picosecond, frame.step, frame.system.len());
    for (index, Label { atom, residue, .. }) in labels(frame.system, &frame.elements()).iter().enumerate() {
        let DVec3 { x, y, z } = state.positions[index] / nanometre;
        let mut numbers = format!("{x:8.3}{y:8.3}{z:8.3}");
        if frame.has_velocities() {
            let DVec3 { x, y, z } = state.velocities[index] * picosecond / nanometre;
            numbers += &format!("{x:8.4}{y:8.4}{z:8.4}");
        }
        if numbers.len() != if frame.has_velocities() { 48 } else { 24 } {
            let id = particles.ids[index];
            return Err(Error::input(format!(
                "particle {id} is too far out or too fast for the columns of a gro file"
            )));
        }
        let (number, serial) = (residue.number.max(-9999) % 100_000, (index + 1) % 100_000);
        put!(text, "{number:5}{:<5}{:>5}{serial:5}{numbers}", residue.name.as_str(), atom.as_str());
    }
    let edges = if frame.is_periodic() { state.bounds.edges() / nanometre } else { DMat3::ZERO }.to_cols_array();
    let places = &BOX_ORDER[..if state.bounds.tilt == DVec3::ZERO { 3 } else { 9 }];
    put!(text, "{}", places.iter().map(|&place| format!(" {:9.5}", edges[place])).collect::<String>());
    Ok(())
}
