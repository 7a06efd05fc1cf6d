//! LAMMPS text dumps.

use std::path::Path;

use glam::{DMat3, DVec3};
use indexmap::IndexSet;

use super::cell::Cell;
use super::columns::{Column, Columns, Quantity};
use super::draft::Draft;
use super::names::{escaped, type_numbers, unescaped};
use super::rows::{Rows, put, spaced};
use super::text::{Line, Lines, parse_number, quoted};
use super::units::FileUnits;
use super::{Asked, Frame, Structure, limits};
use crate::Result;
use crate::system::{System, Units};

/// Starts the heading of a second column of types, which lists their names. ASE cannot read a column of labels.
const LEGEND: &str = "i_type=";
/// Starts the heading of a column of zeros, which names the units. MDAnalysis cannot read a dump with `ITEM: UNITS`.
const UNITS: &str = "i_units=";
/// The same for the frame's time, since MDAnalysis cannot read `ITEM: TIME` either.
const TIME: &str = "i_time=";

pub(super) struct Reader {
    lines: Lines,
    /// Only the first frame states them.
    units: Option<FileUnits>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { lines: Lines::open(path)?, units: None })
    }

    pub fn read(&mut self, asked: Asked) -> Result<Option<Structure>> {
        let lines = &mut self.lines;
        if lines.next_filled()?.is_none() {
            return Ok(None);
        }
        lines.put_back();
        let (mut draft, mut count) = (Draft::default(), None);
        loop {
            let line = lines.expect("`ITEM: ATOMS`")?;
            let item = item(&line).ok_or_else(|| line.error("expected a line that starts with `ITEM:`"))?;
            let words: Vec<&str> = item.split_whitespace().collect();
            match words[..] {
                ["timestep"] => draft.step = lines.expect("the step")?.integer("the step")?,
                ["time"] => draft.time = lines.expect("the time")?.number("the time")?,
                ["units"] => {
                    let mut line = lines.expect("the units")?;
                    let name = line.word("the units")?;
                    self.units = Some(FileUnits::named(name).ok_or_else(|| line.unexpected(name, "LAMMPS's units"))?);
                }
                ["number", "of", "atoms"] => {
                    count = Some(lines.expect("the number of atoms")?.at_most("the number of atoms", limits::COUNT)?);
                }
                ["box", "bounds", ..] => {
                    draft.cell_line = Some(line.number);
                    draft.cell = Some(read_cell(lines, &words[2..])?);
                }
                ["atoms", ..] => {
                    let count =
                        count.ok_or_else(|| line.error("`ITEM: NUMBER OF ATOMS` must come before the atoms"))?;
                    let legend = line.filter_map(|word| word.strip_prefix(LEGEND)).last().map(String::from);
                    let stated = words.iter().find_map(|word| FileUnits::named(word.strip_prefix(UNITS)?));
                    self.units = stated.or(self.units);
                    let time = words.iter().find_map(|word| parse_number(word.strip_prefix(TIME)?));
                    draft.time = time.filter(|time| time.is_finite()).unwrap_or(draft.time);
                    read_atoms(lines, &words[1..], count, &mut draft)?;
                    name_types(&mut draft, &legend.unwrap_or_default());
                    break;
                }
                ["number", "of", ..] | ["grid", ..] => {
                    let item = quoted(line.text.trim());
                    return Err(line.error(format!("{item} is not about atoms; use `dump atom` or `dump custom`")));
                }
                _ => {
                    while self::item(&lines.expect("`ITEM: ATOMS`")?).is_none() {}
                    lines.put_back();
                }
            }
        }
        draft.units = self.units;
        draft.finish(lines.path(), asked, Units::Lj).map(Some)
    }
}

/// What follows `ITEM:`, in lower case.
fn item(line: &Line) -> Option<String> {
    line.text.trim_ascii_start().get(..5).filter(|start| start.eq_ignore_ascii_case("item:"))?;
    line.phrase().get(5..).map(Into::into)
}

fn read_cell(lines: &mut Lines, words: &[&str]) -> Result<Cell> {
    let (general, tilted) = (words.contains(&"abc"), words.contains(&"xy"));
    let mut rows = [[0.0; 4]; 3];
    for row in &mut rows {
        let mut line = lines.expect("the last line of the box")?;
        for value in row.iter_mut().take(if general { 4 } else { 2 + usize::from(tilted) }) {
            *value = line.number("a bound of the box")?;
        }
        line.finish("the bounds of the box")?;
    }
    let column = |place: usize| DVec3::from_array(rows.map(|row| row[place]));
    let mut cell = if general {
        Cell { origin: column(3), ..Cell::new(DMat3::from_cols_array_2d(&rows.map(|[x, y, z, _]| [x, y, z]))) }
    } else {
        let [below, above] = overhang(column(2));
        let (low, high) = (column(0) - below, column(1) - above);
        if low.cmpge(high).any() {
            return Err(lines.error("the box has no extent along one of its axes"));
        }
        Cell::tilted(low, high - low, column(2))
    };
    if let Some(&[x, y, z]) =
        words.last_chunk().filter(|flags: &&[&str; 3]| !flags.contains(&"yz") && !flags.contains(&"origin"))
    {
        cell.periodic = [x, y, z].map(|flag| flag.starts_with('p'));
    }
    Ok(cell)
}

/// How far a tilted box reaches below and above the upright one. A dump gives the bounds of the whole.
fn overhang(tilt: DVec3) -> [DVec3; 2] {
    [tilt.min(DVec3::ZERO), tilt.max(DVec3::ZERO)].map(|part| DVec3::new(part.x + part.y, part.z, 0.0))
}

fn read_atoms(lines: &mut Lines, labels: &[&str], count: usize, draft: &mut Draft) -> Result<()> {
    // The oldest dumps name no columns.
    let labels = if labels.is_empty() { &["id", "type", "xs", "ys", "zs"] } else { labels };
    let mut suffixes =
        ["", "s", "u", "su"].into_iter().filter(|suffix| labels.contains(&format!("x{suffix}").as_str()));
    let suffix = suffixes.next().unwrap_or_default();
    let unwrapped = suffixes.find(|other| other.ends_with('u') && !suffix.ends_with('u'));
    let mut columns =
        Columns::new(labels.iter().map(|label| column(label, suffix, unwrapped).or_further(label, draft)));
    if let Some(label) = labels.iter().find(|label| ["mux", "spx"].contains(label)) {
        draft.warnings.push(format!("the column `{label}` is passed over: jostle has no point dipoles or spins"));
    }
    if !columns.has_positions() {
        return Err(lines.error("the atoms have no columns for their positions: `x y z`, `xs ys zs` or `xu yu zu`"));
    }
    for row in 0..count {
        let mut line = lines.expect(format_args!("atom {} of {count}", row + 1))?;
        if item(&line).is_some() {
            return Err(line.error(format!("the frame ends after {row} of its {count} atoms")));
        }
        columns.read_row(&mut line, draft)?;
        line.finish("the columns that `ITEM: ATOMS` names")?;
    }
    columns.finish(draft);
    draft.details.has_spheres = !draft.diameters.is_empty();
    for (positions, suffix) in [(&mut draft.positions, suffix), (&mut draft.unwrapped, unwrapped.unwrap_or_default())] {
        if suffix.starts_with('s') {
            let cell = draft.cell.ok_or_else(|| lines.error("scaled positions need `ITEM: BOX BOUNDS`"))?;
            positions.iter_mut().for_each(|position| *position = cell.origin + cell.edges * *position);
        }
    }
    if let Some(line) = lines.next_filled()? {
        item(&line).ok_or_else(|| line.error(format!("the frame has more than the {count} atoms that it promises")))?;
        lines.put_back();
    }
    Ok(())
}

/// Names the species after `legend`, if that has a name of its own for each of their numbers.
fn name_types(draft: &mut Draft, legend: &str) {
    let legend: Vec<&str> = legend.split_terminator(',').collect();
    let name = |number: &String| legend.get(number.parse::<usize>().ok()?.checked_sub(1)?);
    let names: IndexSet<String> = draft.names.iter().filter_map(name).map(|name| unescaped(name).into()).collect();
    if names.len() == draft.names.len() {
        draft.names = names;
    }
}

/// What a label stands for, where positions are the columns with `suffix`, and may come `unwrapped` as well.
fn column(label: &str, suffix: &str, unwrapped: Option<&str>) -> Column {
    let axis = |name: &str| ["x", "y", "z"].iter().position(|&axis| axis == name);
    let component = |prefix: &str, quantity| Some(Column::Real(quantity, axis(label.strip_prefix(prefix)?)?, 1.0));
    let quaternion = |names: [&str; 4]| names.iter().position(|&name| name == label);
    match label {
        "id" => Column::Id,
        "mol" => Column::Molecule,
        "type" => Column::Type,
        "typelabel" => Column::Name,
        "element" => Column::Element,
        "mass" => Column::Real(Quantity::Mass, 0, 1.0),
        "q" => Column::Real(Quantity::Charge, 0, 1.0),
        "diameter" => Column::Real(Quantity::Diameter, 0, 1.0),
        "radius" => Column::Real(Quantity::Diameter, 0, 2.0),
        _ => (label.strip_suffix(suffix).and_then(axis).map(|axis| Column::Real(Quantity::Position, axis, 1.0)))
            .or_else(|| Some(Column::Real(Quantity::Unwrapped, axis(label.strip_suffix(unwrapped?)?)?, 1.0)))
            // Unwrapped positions have their image flags in them already.
            .or_else(|| label.strip_prefix('i').and_then(axis).filter(|_| !suffix.ends_with('u')).map(Column::Image))
            .or_else(|| component("v", Quantity::Velocity))
            .or_else(|| component("shape", Quantity::Shape))
            .or_else(|| component("angmom", Quantity::AngularMomentum))
            .or_else(|| component("omega", Quantity::AngularVelocity))
            .or_else(|| {
                let place = quaternion(["quatw", "quati", "quatj", "quatk"]);
                place.map(|place| Column::Real(Quantity::Orientation, place, 1.0))
            })
            .unwrap_or(Column::Other),
    }
}

pub(super) fn write(frame: &Frame, text: &mut String) {
    let (system, bounds) = (frame.system, frame.system.state.bounds);
    put!(text, "ITEM: TIMESTEP\n{}\nITEM: NUMBER OF ATOMS\n{}", frame.step, system.len());
    let tilted = bounds.tilt != DVec3::ZERO;
    let flags = bounds.periodic.map(|periodic| if periodic { "pp" } else { "ff" }).join(" ");
    put!(text, "ITEM: BOX BOUNDS {}{flags}", if tilted { "xy xz yz " } else { "" });
    let [below, above] = overhang(bounds.tilt);
    let (low, high) = (bounds.origin + below, bounds.origin + bounds.lengths + above);
    for axis in 0..3 {
        put!(text, "{}", spaced(&[low[axis], high[axis], bounds.tilt[axis]][..2 + usize::from(tilted)]));
    }
    let rows = rows(frame);
    put!(text, "ITEM: ATOMS {}", rows.headings.join(" "));
    rows.write(system.len(), text);
}

fn rows<'a>(frame: &'a Frame) -> Rows<'a> {
    let System { species, particles, state, .. } = frame.system;
    let names = || species.iter().map(|species| species.name.as_str());
    let numbers = type_numbers(names());
    let labelled = numbers.is_none();
    let numbers = numbers.unwrap_or_else(|| (1..=species.len() as u32).collect());
    let elements: Option<Vec<String>> = frame.elements().into_iter().map(|symbol| symbol.map(Into::into)).collect();
    let turning = !state.orientations.is_empty();

    let mut rows = Rows::default();
    rows.numbers("id", true, |row| [particles.ids[row]]);
    rows.numbers("type", true, move |row| [numbers[particles.species[row] as usize]]);
    rows.numbers("x y z", true, |row| state.positions[row].to_array());
    rows.numbers("ix iy iz", true, |row| state.images[row].to_array());
    rows.numbers("vx vy vz", frame.has_velocities(), |row| state.velocities[row].to_array());
    rows.numbers("mass", frame.has_masses(), |row| [particles.masses[row]]);
    rows.numbers("mol", frame.has_molecules(), |row| [particles.molecules[row]]);
    rows.numbers("q", frame.has_charges(), |row| [particles.charges[row]]);
    rows.numbers("quatw quati quatj quatk", turning, |row| super::text::scalar_first(state.orientations[row]));
    rows.numbers("angmomx angmomy angmomz", !state.angular_momenta.is_empty(), |row| {
        state.angular_momenta[row].to_array()
    });
    rows.numbers("shapex shapey shapez", !particles.shapes.is_empty(), |row| particles.shapes[row].to_array());
    rows.numbers("diameter", frame.has_diameters(), |row| [frame.diameter(row).unwrap_or(0.0)]);
    rows.numbers("omegax omegay omegaz", frame.has_angular_velocities(), |row| frame.angular_velocity(row).to_array());
    for (name, values) in &particles.attributes {
        rows.numbers(&format!("d_{name}"), true, |row| [values[row]]);
    }
    rows.numbers("fx fy fz", !frame.forces.is_empty(), |row| frame.forces[row].to_array());
    rows.numbers("tqx tqy tqz", !frame.torques.is_empty(), |row| frame.torques[row].to_array());
    rows.numbers("c_energy", !frame.atom_energy.is_empty(), |row| [frame.atom_energy[row]]);
    let virial = "c_virial[1] c_virial[2] c_virial[3] c_virial[4] c_virial[5] c_virial[6]";
    rows.numbers(virial, !frame.atom_virial.is_empty(), |row| frame.atom_virial[row]);
    rows.words("element", elements.is_some(), elements.unwrap_or_default(), &particles.species);
    let legend = format!("{LEGEND}{}", names().map(|name| escaped(name, ",")).collect::<Vec<_>>().join(","));
    rows.numbers(&legend, labelled, |row| [particles.species[row] + 1]);
    rows.numbers(&format!("{TIME}{:?}", frame.time), true, |_| [0]);
    let units = frame.units_name();
    rows.numbers(&format!("{UNITS}{}", units.as_deref().unwrap_or_default()), units.is_some(), |_| [0]);
    rows
}
