//! Frames, whose columns have the names that other programs give them.

use glam::DVec3;

use super::comment::Comment;
use crate::formats::columns::{Column, Columns, Quantity};
use crate::formats::draft::Draft;
use crate::formats::labels::PARTS;
use crate::formats::text::{Lines, parse_number, quoted};
use crate::formats::units::{FileUnits, Sizes};
use crate::formats::{Asked, Structure, element_named, limits};
use crate::system::{System, Units};
use crate::{Error, Result};

/// ASE's unit of speed, the root of an electronvolt per dalton, in Å/ps.
const ASE_SPEED: f64 = 98.226_947_884_640_6;

pub(in crate::formats) fn read(lines: &mut Lines, asked: Asked) -> Result<Option<Structure>> {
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
    let all = properties.iter().flat_map(|(name, width)| (0..*width).map(move |at| (name, *width, at)));
    let mut columns = Columns::new(all.map(|(name, width, at)| match column(name, width, at) {
        own if width == 1 => own.or_further(name, &mut draft),
        own => own,
    }));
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

    let is_velocity =
        |(name, width): &&(String, usize)| matches!(column(name, *width, 0), Column::Real(Quantity::Velocity, ..));
    let velocities = properties.iter().find(is_velocity).map_or("", |(name, _)| name);
    // These names are ASE's and GPUMD's, whose lengths are ångströms. GPUMD's time is in femtoseconds.
    // LAMMPS writes `vel` too, in whatever units it runs in.
    if velocities == "momenta" || velocities == "vel" && !from_lammps {
        draft.units.get_or_insert(FileUnits::ANGSTROM);
    }
    if draft.units_of_result(asked.units, Units::Real) != Units::Lj && !has_property("name") {
        spell_as_elements(&mut draft);
    }
    let stated = draft.units.filter(|_| !asked.as_first_release);
    let mut structure = draft.finish(lines.path(), asked, Units::Real)?;
    if velocities == "momenta" {
        divide_momenta(&mut structure, stated)?;
    }
    let in_doubt = stated.is_none() && asked.units == Some(Units::Md) && !asked.as_first_release;
    if in_doubt && is_spaced_in_angstroms(&structure.system) {
        let message = "the atoms are as far apart as they would be in ångströms, but Md units would take nanometres; \
                       add `Units=real`, `Units=metal` or `Units=md` to this line";
        return Err(Error::input(message).at(lines.path(), Some(comment_line), None));
    }
    Ok(Some(structure))
}

/// Whether the first atoms' nearest neighbors are all where chemistry would have them if the numbers were ångströms.
fn is_spaced_in_angstroms(system: &System) -> bool {
    const LOOKED_AT: usize = 64;
    let (positions, bounds) = (&system.state.positions, system.state.bounds);
    // Only in a small cell are the images of atoms likely to be their only neighbors.
    let [xs, ys, zs] =
        bounds.periodic.map(|periodic| if periodic && positions.len() <= LOOKED_AT { -2..=2 } else { 0..=0 });
    let (DVec3 { x: xy, y: xz, z: yz }, lengths) = (bounds.tilt, bounds.lengths);
    let mut shifts = Vec::new();
    for x in xs.map(f64::from) {
        for y in ys.clone().map(f64::from) {
            let shift = |z: f64| DVec3::new(x, y, z) * lengths + DVec3::new(y * xy + z * xz, z * yz, 0.0);
            shifts.extend(zs.clone().map(f64::from).map(shift));
        }
    }
    let distances = |from: usize, to: usize| {
        let counted = shifts.iter().filter(move |&&shift| from != to || shift != DVec3::ZERO);
        counted.map(move |&shift| positions[from].distance(positions[to] + shift))
    };
    let fits = |index: usize| {
        let nearest = (0..positions.len()).flat_map(|other| distances(index, other)).fold(f64::MAX, f64::min);
        match system.species[system.particles.species[index] as usize].element.as_deref() {
            Some("He" | "Ne" | "Ar" | "Kr" | "Xe") => (2.0..6.0).contains(&nearest),
            element => element.is_some() && (0.7..6.0).contains(&nearest),
        }
    };
    // One or two atoms in a box of a few nanometres have such distances too, but not the symmetry of a crystal.
    let is_conclusive = match positions.len() {
        0 => false,
        1 => bounds.tilt != DVec3::ZERO,
        2 => {
            let shell = 1.1 * distances(0, 1).fold(f64::INFINITY, f64::min);
            distances(0, 1).filter(|&distance| distance < shell).count() >= 3
        }
        _ => true,
    };
    is_conclusive && (0..positions.len().min(LOOKED_AT)).all(fits)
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

/// Turns ASE's momenta, which were read as velocities in the `stated` units, into velocities.
fn divide_momenta(
    Structure { system, has_units, warnings, .. }: &mut Structure,
    stated: Option<FileUnits>,
) -> Result<()> {
    let taken = stated.map_or(Ok(Sizes::ONE), |stated| stated.sizes_in(system.units))?;
    let speed = match system.units {
        Units::Lj => 1.0,
        Units::Real => 1e-3 * ASE_SPEED,
        Units::Metal => ASE_SPEED,
        Units::Md => 0.1 * ASE_SPEED,
    };
    for (velocity, mass) in system.state.velocities.iter_mut().zip(&system.particles.masses) {
        *velocity *= speed * taken.time / taken.length / mass;
    }
    if !*has_units {
        warnings.push("with no units given, the momenta become velocities in Å/fs, not Å/ps".into());
    }
    Ok(())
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
