//! Frames as models.

use indexmap::{IndexMap, IndexSet};

use super::SPECIES_REMARK;
use super::names::{self, base_36};
use crate::formats::Frame;
use crate::formats::cell::lengths_and_cosines;
use crate::formats::elements::DEUTERIUM;
use crate::formats::names::escaped;
use crate::formats::rows::put;
use crate::system::{Label, Residue, System, Tag};
use crate::{Error, Result};

/// The largest serial number that every program reads in a CONECT record.
const LAST_SERIAL: u32 = 99_999;

/// Writes one model with its bonds, since some programs take those of the first and some those of the last.
pub(in crate::formats) fn write(frame: &Frame, model: u64, text: &mut String) -> Result<()> {
    let System { species, particles, state, units, .. } = frame.system;
    let scale = 1.0 / units.angstrom().unwrap_or(1.0);
    let elements = frame.elements();
    let labels = names::labels(frame.system, &elements);
    put!(text, "MODEL {model:>8}");
    write_species(frame.system, &elements, &labels, text);
    if frame.is_periodic() {
        let (lengths, cosines) = lengths_and_cosines(&state.bounds);
        let lengths = fitted((scale * lengths).to_array(), 9)
            .ok_or_else(|| Error::input("the box is too large for the columns of a PDB file"))?;
        let [alpha, beta, gamma] = cosines.to_array().map(|cosine| cosine.acos().to_degrees());
        put!(text, "CRYST1{lengths}{alpha:7.2}{beta:7.2}{gamma:7.2} P 1           1");
    }
    for (index, label) in labels.iter().enumerate() {
        if let Some(before) = index.checked_sub(1) {
            let (residue, other) = (labels[before].residue, particles.molecules[before] != particles.molecules[index]);
            let is_made_up = residue.breaks < 0;
            if residue.breaks != label.residue.breaks || is_made_up && other && residue == label.residue {
                put!(text, "TER");
            }
        }
        let coordinates = fitted((scale * state.positions[index]).to_array(), 8).ok_or_else(|| {
            Error::input(format!("particle {} lies too far out for the columns of a PDB file", particles.ids[index]))
        })?;
        let species_index = particles.species[index] as usize;
        // Not every program knows deuterium, so only a PDB file's own is called that.
        let is_deuterium = label.residue.breaks >= 0 && species[species_index].mass == DEUTERIUM;
        let element = if is_deuterium { "D" } else { elements[species_index].unwrap_or_default() };
        write_atom(index as u32 + 1, label, &coordinates, element, text);
    }
    put!(text, "ENDMDL");
    write_bonds(frame.system, text);
    Ok(())
}

/// Three numbers in `width` columns each, with as many of their three decimals as fit.
fn fitted(numbers: [f64; 3], width: usize) -> Option<String> {
    let fit = |number: f64| {
        let mut forms = (1..=3).rev().map(|decimals| format!("{number:width$.decimals$}"));
        forms.find(|form| form.len() == width)
    };
    numbers.into_iter().map(fit).collect()
}

fn write_atom(serial: u32, label: &Label, coordinates: &str, element: &str, text: &mut String) {
    let record = if label.hetero { "HETATM" } else { "ATOM" };
    // The hybrid-36 numbering goes on from A0000.
    let serial =
        if serial <= LAST_SERIAL { serial.to_string() } else { base_36(10 * 36_u32.pow(4) + (serial - 100_000), 5) };
    let name = label.atom.as_str();
    let indented = name.len() < 4 && element.len() < 2 && !name.starts_with(|first: char| first.is_ascii_digit());
    let name = if indented { format!(" {name}") } else { name.into() };
    let Residue { name: residue, number, insertion, chain, segment, .. } = &label.residue;
    let [residue, insertion, chain, segment] = [residue, insertion, chain, segment].map(Tag::as_str);
    let (residue, element) = (format!("{residue:>3}"), element.to_uppercase());
    let number = if *number < -999 { number.rem_euclid(10_000) } else { number % 10_000 };
    let place = format!("{residue:<4}{chain:1.1}{number:>4}{insertion:1.1}");
    put!(text, "{record:<6}{serial:>5} {name:<4} {place}   {coordinates}  1.00  0.00      {segment:<4}{element:>2}");
}

/// Lists the atom names of each species that no element stands for.
fn write_species(system: &System, elements: &[Option<&str>], labels: &[Label], text: &mut String) {
    let mut names: IndexMap<u32, IndexSet<Tag>> = IndexMap::new();
    for (&species, label) in system.particles.species.iter().zip(labels) {
        if elements[species as usize].is_none() {
            names.entry(species).or_default().insert(label.atom);
        }
    }
    for (species, names) in &names {
        let names: Vec<&str> = names.iter().map(Tag::as_str).collect();
        let species = escaped(&system.species[*species as usize].name, "");
        names.chunks(10).for_each(|names| put!(text, "{SPECIES_REMARK}{species} {}", names.join(" ")));
    }
}

fn write_bonds(system: &System, text: &mut String) {
    let serials = system.topology.bonds.atoms.iter().map(|&[a, b]| [a.min(b) + 1, a.max(b) + 1]);
    let mut bonds: Vec<[u32; 2]> = serials.filter(|&[_, last]| last <= LAST_SERIAL).collect();
    bonds.sort_unstable();
    for bonds in bonds.chunk_by(|a, b| a[0] == b[0]).flat_map(|bonds| bonds.chunks(4)) {
        let partners: String = bonds.iter().map(|[_, partner]| format!("{partner:>5}")).collect();
        put!(text, "CONECT{:>5}{partners}", bonds[0][0]);
    }
}
