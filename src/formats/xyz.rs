//! Plain and extended XYZ.

use glam::{DMat3, DVec3};

use super::cell::Cell;
use super::columns::{Column, Columns, Quantity};
use super::draft::Draft;
use super::labels::{PARTS, Part};
use super::names::escaped;
use super::rows::{Rows, put, spaced};
use super::text::{Line, Lines, parse_number, quoted, truth};
use super::units::FileUnits;
use super::{Asked, FIXED, Frame, Structure, element_named, limits};
use crate::Result;
use crate::system::{System, Units};

/// ASE's unit of speed, the root of an electronvolt per dalton, in Å/ps.
const ASE_SPEED: f64 = 98.226_947_884_640_6;
/// The most columns of one property.
const WIDEST: u64 = 100_000;

pub(super) fn read(lines: &mut Lines, asked: Asked) -> Result<Option<Structure>> {
    let Some(mut line) = lines.next_filled()? else { return Ok(None) };
    let count = line.at_most("the number of atoms", limits::COUNT)?;
    let Some(comment) = lines.next()? else {
        return Err(lines.error("the file is cut short: it ends before the comment line"));
    };
    let comment = Comment::new(comment);
    let mut draft = Draft { cell: comment.cell()?, cell_line: Some(comment.line.number), ..Draft::default() };
    draft.units = comment.value("units").and_then(FileUnits::named);
    draft.step = comment.value("step").or(comment.value("timestep")).and_then(|step| step.parse().ok()).unwrap_or(0);
    draft.time = comment.value("time").and_then(parse_number).filter(|time| time.is_finite()).unwrap_or(0.0);
    let (extended, properties) = (comment.value("properties").is_some(), comment.properties()?);
    let has_property = |wanted: &str| properties.iter().any(|(name, _)| name == wanted);
    let mut columns =
        Columns::new(properties.iter().flat_map(|(name, width)| (0..*width).map(|at| column(name, *width, at))));
    if !columns.has_positions() {
        return Err(comment.line.error("`Properties` has no `pos:R:3`"));
    }
    let (comment_line, from_lammps) = (comment.line.number, comment.value("timestep").is_some());
    for row in 0..count {
        let mut line = lines.expect(format_args!("atom {} of {count}", row + 1))?;
        columns.read_row(&mut line, &mut draft)?;
        if extended {
            line.finish("the columns that `Properties` names")?;
        }
    }
    columns.finish(&mut draft);
    check_end(lines, count)?;

    let velocities =
        properties.iter().find(|(name, width)| matches!(column(name, *width, 0), Column::Real(Quantity::Velocity, ..)));
    let velocities = velocities.map_or("", |(name, _)| name);
    // These names are ASE's and GPUMD's, whose lengths are ångströms. GPUMD's time is in femtoseconds.
    // LAMMPS writes `vel` too, in whatever units it runs in.
    if velocities == "momenta" || velocities == "vel" && !from_lammps {
        draft.units.get_or_insert(FileUnits::ANGSTROM);
    }
    if draft.units_of_result(asked.units, Units::Real) != Units::Lj && !has_property("name") {
        spell_as_elements(&mut draft);
    }
    let (has_momenta, is_silent) = (velocities == "momenta", draft.units.is_none());
    // Momenta are in ASE's units whatever the file says, so they must come through its conversion as they are.
    let sizes = draft.units.and_then(|stated| stated.sizes_in(draft.units_of_result(asked.units, Units::Real)).ok());
    if let Some(sizes) = sizes.filter(|_| has_momenta) {
        draft.velocities.iter_mut().for_each(|momentum| *momentum *= sizes.time / sizes.length);
    }
    let mut structure = draft.finish(lines.path(), asked, Units::Real)?;
    if has_momenta {
        divide_momenta(&mut structure.system);
        if !structure.has_units {
            structure.warnings.push("with no units given, the momenta become velocities in Å/fs, not Å/ps".into());
        }
    }
    if is_silent
        && asked.units == Some(Units::Md)
        && !asked.as_first_release
        && is_spaced_in_angstroms(&structure.system)
    {
        let message = "the atoms are as far apart as they would be in ångströms, but Md units would take nanometres; \
                       add `Units=real`, `Units=metal` or `Units=md` to this line";
        return Err(crate::Error::input(message).at(lines.path(), Some(comment_line), None));
    }
    Ok(Some(structure))
}

/// Whether the first atoms' nearest neighbors are all where chemistry would have them if the numbers were ångströms.
fn is_spaced_in_angstroms(system: &System) -> bool {
    const LOOKED_AT: usize = 64;
    let positions = &system.state.positions;
    let fits = |index: usize| {
        let others = positions.iter().enumerate().filter(|&(other, _)| other != index);
        let nearest = others.map(|(_, other)| other.distance_squared(positions[index])).fold(f64::MAX, f64::min).sqrt();
        match system.species[system.particles.species[index] as usize].element.as_deref() {
            Some("He" | "Ne" | "Ar" | "Kr" | "Xe") => (2.0..6.0).contains(&nearest),
            element => element.is_some() && (0.7..6.0).contains(&nearest),
        }
    };
    positions.len() > 2 && (0..positions.len().min(LOOKED_AT)).all(fits)
}

/// Makes sure that what follows a frame is another frame, not more atoms.
fn check_end(lines: &mut Lines, count: usize) -> Result<()> {
    if let Some(line) = lines.next_filled()? {
        if line.skip(1).filter(|word| parse_number(word).is_some()).count() >= 3 {
            return Err(line.error(format!("the frame has more than the {count} atoms that it promises")));
        }
        lines.put_back();
    }
    Ok(())
}

/// Gives names such as `AR` or `o` their usual letter case, if all of them are elements.
fn spell_as_elements(draft: &mut Draft) {
    let symbols = draft.names.iter().map(|name| element_named(name).map(|element| element.symbol));
    let Some(symbols) = symbols.collect::<Option<Vec<_>>>() else {
        // Among names such as CA and CB, the first is no calcium.
        let names = draft.names.iter().zip(&mut draft.species_elements);
        names.for_each(|(name, element)| *element = element.filter(|symbol| symbol == name));
        return;
    };
    let names = std::mem::take(&mut draft.names);
    for (name, symbol) in names.iter().zip(&symbols).filter(|(name, symbol)| name != *symbol) {
        draft.warnings.push(format!("the species {} is read as the element `{symbol}`", quoted(name)));
    }
    let places: Vec<u32> = symbols.iter().map(|&symbol| draft.names.insert_full(symbol.into()).0 as u32).collect();
    draft.species.iter_mut().for_each(|species| *species = places[*species as usize]);
    draft.species_elements = draft.names.iter().map(|name| element_named(name).map(|element| element.symbol)).collect();
}

/// Turns ASE's momenta, which were read as velocities, into velocities.
fn divide_momenta(system: &mut System) {
    let speed = match system.units {
        Units::Lj => 1.0,
        Units::Real => 1e-3 * ASE_SPEED,
        Units::Metal => ASE_SPEED,
        Units::Md => 0.1 * ASE_SPEED,
    };
    system
        .state
        .velocities
        .iter_mut()
        .zip(&system.particles.masses)
        .for_each(|(velocity, mass)| *velocity *= speed / mass);
}

/// Column `at` of a property, by the names that ASE, OVITO, GPUMD and QUIP use.
fn column(name: &str, width: usize, at: usize) -> Column {
    match (name, width) {
        ("species" | "element", 1) => Column::Element,
        ("z" | "numbers", 1) => Column::AtomicNumber,
        ("name", 1) => Column::Name,
        ("id", 1) => Column::Id,
        ("molecule" | "mol" | "molid", 1) => Column::Molecule,
        ("image", 3) => Column::Image(at),
        ("pos" | "positions", 3) => Column::Real(Quantity::Position, at, 1.0),
        ("vel" | "velo" | "velocity" | "velocities" | "momenta", 3) => Column::Real(Quantity::Velocity, at, 1.0),
        ("mass" | "masses", 1) => Column::Real(Quantity::Mass, 0, 1.0),
        ("charge" | "charges" | "initial_charges", 1) => Column::Real(Quantity::Charge, 0, 1.0),
        ("radius", 1) => Column::Real(Quantity::Diameter, 0, 2.0),
        ("orientation", 4) => Column::Real(Quantity::Orientation, (at + 1) % 4, 1.0),
        ("aspherical_shape", 3) => Column::Real(Quantity::Shape, at, 2.0),
        ("angular_momentum", 3) => Column::Real(Quantity::AngularMomentum, at, 1.0),
        ("angular_velocity", 3) => Column::Real(Quantity::AngularVelocity, at, 1.0),
        ("unwrapped_position", 3) => Column::Real(Quantity::Unwrapped, at, 1.0),
        ("move_mask", 1 | 3) => Column::Free((width == 3).then_some(at)),
        (_, 1) => PARTS.iter().find(|part| part.1 == name).map_or(Column::Other, |part| Column::Label(part.0)),
        _ => Column::Other,
    }
}

/// The second line of a frame, which may hold `key=value` entries among any other text.
struct Comment<'a> {
    line: Line<'a>,
    entries: Vec<(&'a str, &'a str)>,
}

impl<'a> Comment<'a> {
    fn new(line: Line<'a>) -> Self {
        let (mut entries, mut rest) = (Vec::new(), line.text);
        while let Some((before, after)) = rest.split_once('=') {
            let after = after.trim_start();
            let (value, beyond) = match after.chars().next() {
                Some(quote @ ('"' | '\'')) => after[1..].split_once(quote),
                Some('{') => after[1..].split_once('}'),
                Some('[') => after[1..].split_once(if after.starts_with("[[") { "]]" } else { "]" }),
                _ => after.split_once(char::is_whitespace),
            }
            .unwrap_or((after, ""));
            entries.push((before.split_whitespace().next_back().unwrap_or_default().trim_start_matches('#'), value));
            rest = beyond;
        }
        Self { line, entries }
    }

    fn value(&self, key: &str) -> Option<&'a str> {
        self.entries.iter().find(|entry| entry.0.eq_ignore_ascii_case(key)).map(|entry| entry.1)
    }

    fn list<const N: usize>(&self, key: &str) -> Result<Option<[&'a str; N]>> {
        let Some(value) = self.value(key) else { return Ok(None) };
        let words: Vec<&str> = value.split([' ', '\t', ',', '[', ']']).filter(|word| !word.is_empty()).collect();
        let wrong =
            |words: Vec<_>| self.line.error_at(value, format!("`{key}` needs {N} values, but has {}", words.len()));
        words.try_into().map(Some).map_err(wrong)
    }

    fn numbers<const N: usize>(&self, key: &str) -> Result<Option<[f64; N]>> {
        let Some(words) = self.list::<N>(key)? else { return Ok(None) };
        let mut numbers = [0.0; N];
        for (number, word) in numbers.iter_mut().zip(words) {
            *number = self.line.read_number(word, &format!("a value of `{key}`"))?;
        }
        Ok(Some(numbers))
    }

    fn cell(&self) -> Result<Option<Cell>> {
        let Some(lattice) = self.numbers("Lattice")?.filter(|lattice| lattice != &[0.0; 9]) else { return Ok(None) };
        let mut cell = Cell::new(DMat3::from_cols_array(&lattice));
        cell.origin = self.numbers("Origin")?.map_or(DVec3::ZERO, DVec3::from_array);
        for (periodic, flag) in cell.periodic.iter_mut().zip(self.list::<3>("pbc")?.into_iter().flatten()) {
            *periodic = truth(flag).ok_or_else(|| self.line.unexpected(flag, "`T` or `F` in `pbc`"))?;
        }
        // ASE gives a slab or a wire no edge along its open directions.
        for axis in 0..3 {
            if cell.edges.col(axis) == DVec3::ZERO {
                let [next, last] = [1, 2].map(|step| cell.edges.col((axis + step) % 3));
                *cell.edges.col_mut(axis) = next.cross(last).try_normalize().unwrap_or(DVec3::AXES[axis]);
                cell.periodic[axis] = false;
            }
        }
        Ok(Some(cell))
    }

    /// The name in lower case and the width of each property.
    fn properties(&self) -> Result<Vec<(String, usize)>> {
        let value = self.value("properties").unwrap_or("species:S:1:pos:R:3");
        let wrong = || self.line.unexpected(value, "`Properties` such as `species:S:1:pos:R:3`");
        let parts: Vec<&str> = value.split(':').collect();
        let (triples, []) = parts.as_chunks() else { return Err(wrong()) };
        let mut total = 0;
        let mut property = |[name, _, width]: &[&str; 3]| {
            let width = width.parse::<u32>().ok()?;
            total += u64::from(width);
            (total <= WIDEST).then(|| (name.to_ascii_lowercase(), width as usize))
        };
        let mut properties: Vec<_> =
            triples.iter().map(|triple| property(triple).ok_or_else(wrong)).collect::<Result<_>>()?;
        // A type names the species only where nothing else does.
        if !properties.iter().any(|(name, _)| ["species", "element", "z", "name"].contains(&name.as_str())) {
            properties.iter_mut().filter(|(name, _)| name == "type").for_each(|(name, _)| *name = "name".into());
        }
        Ok(properties)
    }
}

pub(super) fn write(frame: &Frame, text: &mut String) {
    let (bounds, rows) = (frame.system.state.bounds, rows(frame));
    let mut entries = Vec::new();
    if frame.has_box() {
        let flags = bounds.periodic.map(|periodic| if periodic { "T" } else { "F" });
        entries.push(format!("Lattice=\"{}\"", spaced(&bounds.edges().to_cols_array())));
        entries.push(format!("Origin=\"{}\" pbc=\"{}\"", spaced(&bounds.origin.to_array()), flags.join(" ")));
    }
    entries.push(format!("Properties={} Step={} Time={:?}", rows.headings.join(":"), frame.step, frame.time));
    entries.extend(frame.units_name().map(|name| format!("Units={name}")));
    put!(text, "{}\n{}", frame.system.len(), entries.join(" "));
    rows.write(frame.system.len(), text);
}

fn rows<'a>(frame: &'a Frame) -> Rows<'a> {
    let System { species, particles, state, .. } = frame.system;
    let names = species.iter().map(|species| escaped(&species.name, "")).collect::<Vec<_>>();
    // ASE takes nothing but a chemical symbol here, so any other name gets a column of its own.
    let symbol = |(element, name): (Option<&str>, &String)| {
        let spelled = element_named(name).map(|element| element.symbol).filter(|symbol| symbol == name);
        element.or(spelled).unwrap_or("X").to_owned()
    };
    let symbols: Vec<String> = frame.elements().into_iter().zip(&names).map(symbol).collect();
    let counted = particles.ids.iter().copied().eq(1..=particles.ids.len() as u64);

    let (mut rows, named) = (Rows::default(), symbols != names);
    rows.words("species:S:1", true, symbols, &particles.species);
    rows.numbers("pos:R:3", true, |row| state.positions[row].to_array());
    rows.words("name:S:1", named, names, &particles.species);
    rows.numbers("id:I:1", !counted, |row| [particles.ids[row]]);
    rows.numbers("molecule:I:1", frame.has_molecules(), |row| [particles.molecules[row]]);
    rows.numbers("image:I:3", frame.has_box(), |row| state.images[row].to_array());
    rows.numbers("velo:R:3", frame.has_velocities(), |row| state.velocities[row].to_array());
    rows.numbers("masses:R:1", frame.has_masses(), |row| [particles.masses[row]]);
    rows.numbers("charge:R:1", frame.has_charges(), |row| [particles.charges[row]]);
    rows.numbers("orientation:R:4", !state.orientations.is_empty(), |row| state.orientations[row].to_array());
    rows.numbers("angular_momentum:R:3", !state.angular_momenta.is_empty(), |row| {
        state.angular_momenta[row].to_array()
    });
    rows.numbers("aspherical_shape:R:3", !particles.shapes.is_empty(), |row| (0.5 * particles.shapes[row]).to_array());
    rows.numbers("radius:R:1", frame.has_diameters(), |row| [0.5 * frame.diameter(row).unwrap_or(0.0)]);
    rows.numbers("angular_velocity:R:3", frame.has_angular_velocities(), |row| frame.angular_velocity(row).to_array());
    if let Some(fixed) = frame.system.selection(FIXED) {
        rows.texts("move_mask:L:1", true, move |row| {
            if fixed.holds(particles.selections[row]) { "F" } else { "T" }.into()
        });
    }
    for (part, name, kind) in PARTS {
        let wanted = particles.labels.iter().flatten().any(|&label| part == Part::Residue || part.is_in(label));
        rows.texts(&format!("{name}:{kind}:1"), wanted, move |row| part.word(particles.label(row).unwrap_or_default()));
    }
    rows.numbers("forces:R:3", !frame.forces.is_empty(), |row| frame.forces[row].to_array());
    rows.numbers("torques:R:3", !frame.torques.is_empty(), |row| frame.torques[row].to_array());
    rows.numbers("energies:R:1", !frame.atom_energy.is_empty(), |row| [frame.atom_energy[row]]);
    rows.numbers("virials:R:6", !frame.atom_virial.is_empty(), |row| frame.atom_virial[row]);
    rows
}
