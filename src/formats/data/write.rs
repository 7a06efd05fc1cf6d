//! Writes a data file, in the narrowest style that holds the system.

use glam::{DQuat, DVec3};

use super::header::{Kind, Section};
use super::masses::{MassTypes, NO_MASS, SPECIES_COMMENT};
use super::style::Style;
use super::types::NAME_COMMENT;
use super::volume;
use crate::formats::names::{escaped, type_labels, type_numbers};
use crate::formats::rows::{Rows, put, spaced};
use crate::formats::text::scalar_first;
use crate::formats::{AtomStyle, CoefficientKind, Frame, Unread, labels};
use crate::system::{Connections, System, Topology};

pub(in crate::formats) fn write(frame: &Frame, text: &mut String) {
    let writer = Writer::new(frame);
    let System { topology, particles, .. } = frame.system;
    writer.write_header(text);
    for (kind, types) in Kind::ALL.into_iter().zip(&writer.types) {
        if !types.labels.is_empty() {
            put!(text, "\n{}\n", Section::Labels(kind).heading());
            types.labels.iter().zip(1..).for_each(|(label, number)| put!(text, "{number} {label}"));
        }
    }
    // Under a hybrid style LAMMPS asks for masses by type as well, though it does not use them.
    if frame.has_masses() && (!writer.style.is_finite() || writer.second.is_some()) {
        writer.write_masses(text);
    }
    writer.write_coefficients(text);
    if !particles.ids.is_empty() {
        writer.write_atoms(text);
        writer.write_ellipsoids(text);
        writer.write_velocities(text);
    }
    writer.write_connections(Kind::Bond, &topology.bonds, text);
    writer.write_connections(Kind::Angle, &topology.angles, text);
    writer.write_connections(Kind::Dihedral, &topology.dihedrals, text);
    writer.write_connections(Kind::Improper, &topology.impropers, text);
    for unread in writer.unread() {
        put!(text, "\n{}\n\n{}", unread.heading, unread.rows.trim_end());
    }
}

/// The types of one [`Kind`], as the file has them.
struct Numbering {
    numbers: Vec<u32>,
    /// Each with a comment if it is not the name itself. Empty if the names are numbers.
    labels: Vec<String>,
}

impl Numbering {
    fn new<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Self {
        if let Some(numbers) = type_numbers(names.clone()) {
            return Self { numbers, labels: Vec::new() };
        }
        let names: Vec<&str> = names.collect();
        let noted = |(label, &name): (String, &&str)| match label == name {
            true => label,
            false => format!("{label}{NAME_COMMENT}{}", escaped(name, "")),
        };
        let labels: Vec<String> = type_labels(&names).into_iter().zip(&names).map(noted).collect();
        Self { numbers: (1..=labels.len() as u32).collect(), labels }
    }

    fn count(&self) -> u32 {
        self.numbers.iter().copied().max().unwrap_or(0)
    }
}

struct Writer<'a> {
    frame: &'a Frame<'a>,
    /// Under a hybrid style, the one whose columns come first.
    style: AtomStyle,
    /// The style whose columns follow the positions, where bonded or charged particles need a size or their own mass.
    second: Option<AtomStyle>,
    /// By [`Kind`].
    types: [Numbering; 5],
    masses: MassTypes,
    /// The particles, by index, that are ellipsoids.
    ellipsoids: Vec<usize>,
}

impl<'a> Writer<'a> {
    fn new(frame: &'a Frame<'a>) -> Self {
        let System { particles, state, topology, .. } = frame.system;
        let Topology { bonds, angles, dihedrals, impropers, .. } = topology;
        let names = [&bonds.type_names, &angles.type_names, &dihedrals.type_names, &impropers.type_names];
        let [bond, angle, dihedral, improper] = names.map(|names| Numbering::new(names.iter().map(String::as_str)));
        // Further types would lack the rows of the source's sections.
        let has_rows = frame.source.is_some_and(|source| {
            !source.details.unread.is_empty()
                || source.coefficients.iter().any(|section| Kind::of(section.kind) == Kind::Atom)
        });
        let may_split = particles.shapes.is_empty() && frame.has_masses() && !has_spheres(frame) && !has_rows;
        let masses = may_split.then(|| MassTypes::by_mass(frame.system)).flatten();
        let masses = masses.unwrap_or_else(|| MassTypes::by_species(frame.system));
        let has_own_mass = |index| masses.of_particle(frame.system, index).is_none();
        let atom = Numbering::new(masses.names(frame.system).iter().map(String::as_str));
        // A data file keeps its style, which its user's input script names.
        let [molecular, charged] = frame.source.and_then(|source| source.details.columns).unwrap_or_default();
        let bonded = molecular || frame.has_molecules() || names.iter().any(|names| !names.is_empty());
        let plain = match (bonded, charged || frame.has_charges()) {
            (false, false) => AtomStyle::Atomic,
            (false, true) => AtomStyle::Charge,
            (true, false) => AtomStyle::Molecular,
            (true, true) => AtomStyle::Full,
        };
        // LAMMPS takes grains only as spheres, and how they are turned does not matter.
        let round = particles.shapes.iter().all(|shape| shape.min_element() == shape.max_element())
            && (frame.system.granular().is_some() || state.orientations.iter().all(|&turn| turn == DQuat::IDENTITY));
        let finite = match particles.shapes.is_empty() {
            false if !round => Some(AtomStyle::Ellipsoid),
            false => Some(AtomStyle::Sphere),
            true => (has_spheres(frame) || (0..frame.system.len()).any(has_own_mass)).then_some(AtomStyle::Sphere),
        };
        let sized = (0..particles.shapes.len()).filter(|&index| !round && particles.shapes[index] != DVec3::ZERO);
        Self {
            frame,
            style: finite.unwrap_or(plain),
            second: Some(plain).filter(|&plain| finite.is_some() && plain != AtomStyle::Atomic),
            types: [atom, bond, angle, dihedral, improper],
            masses,
            ellipsoids: sized.collect(),
        }
    }

    fn write_header(&self, text: &mut String) {
        let System { topology, state, .. } = self.frame.system;
        let units = self.frame.units_name().map_or(String::new(), |name| format!(", units = {name}"));
        let boundary = match state.bounds.periodic {
            _ if !self.frame.has_box() => ", boundary = none".into(),
            [true, true, true] => String::new(),
            flags => format!(", boundary = {}", flags.map(|periodic| if periodic { "p" } else { "f" }).join(" ")),
        };
        put!(text, "LAMMPS data file from jostle, timestep = {}{boundary}{units}\n", self.frame.step);
        let Topology { bonds, angles, dihedrals, impropers, .. } = topology;
        let counts = [
            state.positions.len(),
            bonds.atoms.len(),
            angles.atoms.len(),
            dihedrals.atoms.len(),
            impropers.atoms.len(),
        ];
        for ((kind, count), types) in Kind::ALL.into_iter().zip(counts).zip(&self.types) {
            if kind == Kind::Atom || types.count() > 0 {
                put!(text, "{count} {0}s\n{1} {0} types", kind.noun(), types.count().max(1));
            }
        }
        if self.style == AtomStyle::Ellipsoid {
            put!(text, "{} ellipsoids", self.ellipsoids.len());
        }
        if let Some(source) = self.frame.source.filter(|_| self.unread().any(|unread| !unread.is_by_type())) {
            source.details.unread_counts.iter().for_each(|entry| put!(text, "{entry}"));
        }
        text.push('\n');
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let low = state.bounds.origin[axis];
            put!(text, "{low:?} {:?} {name}lo {name}hi", low + state.bounds.lengths[axis]);
        }
        if state.bounds.tilt != DVec3::ZERO {
            put!(text, "{} xy xz yz", spaced(&state.bounds.tilt.to_array()));
        }
    }

    /// The sections that the source had and jostle passed over, as far as they still hold.
    fn unread(&self) -> impl Iterator<Item = &Unread> {
        let is_whole = self.frame.source.is_some_and(|source| source.system.len() == self.frame.system.len());
        let all = self.frame.source.iter().flat_map(|source| &source.details.unread);
        all.filter(move |unread| is_whole || unread.is_by_type())
    }

    fn write_masses(&self, text: &mut String) {
        let types = &self.types[Kind::Atom as usize];
        let mut rows = vec!["1.0".to_owned(); types.count().max(1) as usize];
        for (&number, (species, mass)) in types.numbers.iter().zip(self.masses.iter()) {
            let first = types.numbers[species];
            let comment = if first == number { String::new() } else { format!("{SPECIES_COMMENT}{first}") };
            rows[number as usize - 1] = format!("{:?}{comment}", mass.max(NO_MASS));
        }
        put!(text, "\nMasses\n");
        rows.iter().zip(1..).for_each(|(row, number)| put!(text, "{number} {row}"));
    }

    fn write_coefficients(&self, text: &mut String) {
        for section in self
            .frame
            .source
            .iter()
            .filter(|source| !source.details.is_converted)
            .flat_map(|source| &source.coefficients)
        {
            let style = section.style.as_ref().map_or(String::new(), |style| format!(" # {style}"));
            put!(text, "\n{}{style}\n", section.kind.heading());
            let numbers = &self.types[Kind::of(section.kind) as usize].numbers;
            for row in &section.rows {
                let types = &row.types[..1 + usize::from(section.kind == CoefficientKind::PairIj)];
                // Without a point where it can be: LAMMPS wants a multiplicity as a whole number.
                let values = row.values.iter().map(|value| format!("{value:?}").trim_end_matches(".0").to_owned());
                let words = types
                    .iter()
                    .map(|&index| numbers[index as usize].to_string())
                    .chain(row.words.clone().or(row.style.clone()))
                    .chain(values);
                put!(text, "{}", words.collect::<Vec<_>>().join(" "));
            }
        }
    }

    fn write_atoms(&self, text: &mut String) {
        let System { particles, state, .. } = self.frame.system;
        let (style, numbers) = (self.style, &self.types[Kind::Atom as usize].numbers);
        let has_spheres = has_spheres(self.frame);
        let shared = |row: usize| DVec3::splat(self.frame.diameter(row).filter(|_| has_spheres).unwrap_or(0.0));
        let shape = |row: usize| particles.shapes.get(row).copied().unwrap_or_else(|| shared(row));
        let mut rows = Rows::default();
        rows.numbers("id", true, |row| [particles.ids[row]]);
        rows.numbers("molecule", style.has_molecule(), |row| [particles.molecules[row]]);
        rows.numbers("type", true, |row| {
            [numbers[self.masses.of_particle(self.frame.system, row).unwrap_or(particles.species[row] as usize)]]
        });
        rows.numbers("charge", style.has_charge(), |row| [particles.charges[row]]);
        rows.numbers("position", self.second.is_some(), |row| state.positions[row].to_array());
        rows.numbers("diameter", style == AtomStyle::Sphere, |row| [shape(row).x]);
        rows.numbers("flag", style == AtomStyle::Ellipsoid, |row| [u8::from(shape(row) != DVec3::ZERO)]);
        rows.numbers("density", style.is_finite(), |row| [particles.masses[row] / volume(shape(row))]);
        rows.numbers("position", self.second.is_none(), |row| state.positions[row].to_array());
        rows.numbers("molecule", self.second.is_some_and(AtomStyle::has_molecule), |row| [particles.molecules[row]]);
        rows.numbers("charge", self.second.is_some_and(AtomStyle::has_charge), |row| [particles.charges[row]]);
        rows.numbers("image", true, |row| state.images[row].to_array());
        let comment = |row| labels::as_comment(particles.label(row).unwrap_or_default());
        rows.texts("comment", !particles.labels.is_empty(), comment);
        put!(text, "\nAtoms # {}\n", Style { first: style, second: self.second }.name());
        rows.write(particles.ids.len(), text);
    }

    fn write_ellipsoids(&self, text: &mut String) {
        let System { particles, state, .. } = self.frame.system;
        let orientation = |index: usize| state.orientations.get(index).copied().unwrap_or_default();
        let mut rows = Rows::default();
        rows.numbers("id", true, |row| [particles.ids[self.ellipsoids[row]]]);
        rows.numbers("shape", true, |row| particles.shapes[self.ellipsoids[row]].to_array());
        rows.numbers("quaternion", true, |row| scalar_first(orientation(self.ellipsoids[row])));
        section("Ellipsoids", &rows, self.ellipsoids.len(), text);
    }

    fn write_velocities(&self, text: &mut String) {
        let System { particles, state, .. } = self.frame.system;
        let spin = |row: usize| {
            let momentum = state.angular_momenta.get(row).copied().unwrap_or_default();
            match (self.style, self.frame.system.moments_of_inertia(row).x) {
                (AtomStyle::Ellipsoid, _) => momentum,
                (_, 0.0) => DVec3::ZERO,
                (_, inertia) => momentum / inertia,
            }
        };
        let mut rows = Rows::default();
        rows.numbers("id", true, |row| [particles.ids[row]]);
        rows.numbers("velocity", true, |row| state.velocities[row].to_array());
        rows.numbers("spin", self.style.is_finite(), |row| spin(row).to_array());
        let moves = self.frame.has_velocities() || state.angular_momenta.iter().any(|&spin| spin != DVec3::ZERO);
        section("Velocities", &rows, if moves { particles.ids.len() } else { 0 }, text);
    }

    fn write_connections<const N: usize>(&self, kind: Kind, connections: &Connections<N>, text: &mut String) {
        let (ids, numbers) = (&self.frame.system.particles.ids, &self.types[kind as usize].numbers);
        let mut rows = Rows::default();
        rows.numbers("number and type", true, |row| [row + 1, numbers[connections.types[row] as usize] as usize]);
        rows.numbers("atoms", true, |row| connections.atoms[row].map(|atom| ids[atom as usize]));
        section(&Section::List(kind).heading(), &rows, connections.atoms.len(), text);
    }
}

/// Whether the particles came as LAMMPS's spheres, with the masses that their densities need.
fn has_spheres(frame: &Frame) -> bool {
    frame.has_masses() && frame.source.is_some_and(|source| source.details.has_spheres)
}

fn section(heading: &str, rows: &Rows, count: usize, text: &mut String) {
    if count > 0 {
        put!(text, "\n{heading}\n");
        rows.write(count, text);
    }
}
