//! Frames as extended XYZ.

use crate::formats::labels::{PARTS, Part};
use crate::formats::names::escaped;
use crate::formats::rows::{Rows, put, spaced};
use crate::formats::{FIXED, Frame, element_named};
use crate::system::System;

pub(in crate::formats) fn write(frame: &Frame, text: &mut String) {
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
    for (part, name, type_code) in PARTS {
        let wanted = particles.labels.iter().flatten().any(|&label| part == Part::Residue || part.is_in(label));
        rows.texts(&format!("{name}:{type_code}:1"), wanted, move |row| {
            part.word(particles.label(row).unwrap_or_default())
        });
    }
    for (name, values) in &particles.attributes {
        rows.numbers(&format!("d_{name}:R:1"), true, |row| [values[row]]);
    }
    rows.numbers("forces:R:3", !frame.forces.is_empty(), |row| frame.forces[row].to_array());
    rows.numbers("torques:R:3", !frame.torques.is_empty(), |row| frame.torques[row].to_array());
    rows.numbers("energies:R:1", !frame.atom_energy.is_empty(), |row| [frame.atom_energy[row]]);
    rows.numbers("virials:R:6", !frame.atom_virial.is_empty(), |row| frame.atom_virial[row]);
    rows
}
