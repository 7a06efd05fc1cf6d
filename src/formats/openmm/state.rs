//! The positions that go with a system: a file of particles, or OpenMM's own serialised `State`.

use std::path::Path;

use glam::{DMat3, DVec3};

use super::xml::{self, Element};
use crate::Result;
use crate::formats::cell::Cell;
use crate::formats::draft::Draft;
use crate::formats::units_tag::Scale;
use crate::formats::{self, Asked, ReadOptions, Structure};
use crate::system::{Globals, SimulationBox, Units};

/// The particles, and the values that a `State` has for globals.
pub(super) fn read(path: &Path, units: Units, scale: Scale, as_first_release: bool) -> Result<(Structure, Globals)> {
    let name = path.to_string_lossy().to_ascii_lowercase();
    if !name.trim_end_matches(".gz").ends_with(".xml") {
        let options = ReadOptions { units: Some(units), ..ReadOptions::default() };
        return Ok((formats::read_with(path, &options, as_first_release)?, Globals::new()));
    }
    let text = xml::load(path)?;
    let document = xml::parse(path, &text)?;
    let root = Element::root(path, &document, "State")?;
    let vectors = |tag, unit: f64| root.list(tag).map(|vector| Ok(unit * vector.vector()?)).collect::<Result<Vec<_>>>();
    let mut draft = Draft {
        positions: root.child("Positions").and_then(|_| vectors("Positions", scale.length))?,
        // One dalton at one nm/ps carries kJ/mol.
        velocities: vectors("Velocities", (scale.energy / units.inertia()).sqrt())?,
        cell: Some(Cell::new(read_box(root, scale)?.edges())),
        ..Draft::default()
    };
    if ![0, draft.positions.len()].contains(&draft.velocities.len()) {
        return Err(root.child("Velocities")?.error("there are not as many velocities as positions"));
    }
    (0..draft.positions.len()).try_for_each(|_| draft.push_species("X")).map_err(|message| root.error(message))?;
    let mut globals = Globals::new();
    for parameters in root.children().filter(|child| child.tag() == "Parameters") {
        for attribute in parameters.node.attributes() {
            globals.insert(attribute.name().into(), parameters.read_number(attribute.name(), attribute.value())?);
        }
    }
    Ok((draft.finish(path, Asked { units: Some(units), as_first_release }, units)?, globals))
}

/// The box of a `System` or a `State`.
pub(super) fn read_box(root: Element, scale: Scale) -> Result<SimulationBox> {
    let vectors = root.child("PeriodicBoxVectors")?;
    let edge = |tag| Ok::<_, crate::Error>(scale.length * vectors.child(tag)?.vector()?);
    let cell = Cell::new(DMat3::from_cols(edge("A")?, edge("B")?, edge("C")?));
    match cell.upright().filter(|_| !cell.is_left_handed()) {
        Some((bounds, None)) => Ok(bounds),
        _ => Err(vectors.error("the box needs A along x, B in the xy plane, and a volume")),
    }
}

/// The box of the positions, if they have a periodic one that is not just the system's `own` with fewer digits.
pub(super) fn other_box(structure: &Structure, own: SimulationBox, scale: Scale) -> Option<SimulationBox> {
    let given = SimulationBox { origin: DVec3::ZERO, ..structure.system.state.bounds };
    // PDB rounds lengths to 0.001 Å, and angles to 0.01°.
    let share = if own.tilt == DVec3::ZERO { 1e-6 } else { 3e-4 };
    let rounding = 6e-5 * scale.length + share * own.lengths.max_element();
    let is_lattice_vector = |edge: usize| own.nearest(given.edges().col(edge)).abs().max_element() <= rounding;
    let same = given.lengths.abs_diff_eq(own.lengths, rounding) && (0..3).all(is_lattice_vector);
    (structure.has_box && given.periodic == [true; 3] && !same).then_some(given)
}
