//! Frames as chunks.

use std::collections::HashMap;
use std::fs::File;
use std::io;

use glam::{DQuat, DVec3, IVec3, Vec3};
use indexmap::IndexSet;

use super::container::{Entry, Layout, ValueType};
use crate::formats::Frame;
use crate::formats::text::scalar_first;
use crate::formats::writer::{Announce, append};
use crate::system::{Connections, Label, Residue, Species, System};

/// Chunks that every frame has for itself. A reader takes any other from frame 0 if a frame leaves it out.
fn is_moving(name: &str) -> bool {
    const MOVING: [&str; 6] = ["N", "position", "velocity", "image", "orientation", "angmom"];
    name.starts_with("configuration/")
        || name.starts_with("log/")
        || name.strip_prefix("particles/").is_some_and(|rest| MOVING.contains(&rest))
}

pub(in crate::formats) struct Writer {
    layout: Layout,
    names: IndexSet<String>,
    /// The chunks of frame 0, with the data of those that can be left out later.
    first: HashMap<String, Vec<u8>>,
}

impl Writer {
    /// Writes an empty file, and gives its length.
    pub fn create(file: &mut File, announce: Announce) -> io::Result<(Self, u64)> {
        let (layout, length) = Layout::create(file, announce)?;
        Ok((Self { layout, names: IndexSet::new(), first: HashMap::new() }, length))
    }

    pub fn resume(file: &mut File, layout: Layout) -> io::Result<Self> {
        let (contents, mut first) = (layout.restore(file)?, HashMap::new());
        for entry in contents.frame(0) {
            let name = &contents.names[usize::from(entry.name)];
            first.insert(name.clone(), if is_moving(name) { Vec::new() } else { entry.read(file)? });
        }
        Ok(Self { layout, names: contents.names.into_iter().collect(), first })
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Appends frame `number` to a file that has come to `end`, and gives where its data starts, and that data.
    pub fn write(
        &mut self,
        file: &mut File,
        frame: &Frame,
        number: u64,
        end: u64,
        announce: Announce,
    ) -> io::Result<(u64, Vec<u8>)> {
        let mut chunks = Chunks { first: &self.first, data: Vec::new(), listed: Vec::new(), number };
        chunks.add_frame(frame);
        let Chunks { data, listed, .. } = chunks;
        let start = self.layout.reserve(file, listed.len(), end, announce)?;
        append(file, start, &data, announce)?;
        let mut entries = Vec::new();
        for (name, entry, length) in listed {
            if number == 0 {
                let kept = if is_moving(&name) { 0 } else { length };
                self.first.insert(name.clone(), data[entry.location as usize..][..kept].to_vec());
            }
            if !self.names.contains(&name) {
                self.layout.add_name(file, &name)?;
            }
            entries.push(Entry {
                name: self.names.insert_full(name).0 as u16,
                location: start + entry.location,
                ..entry
            });
        }
        entries.sort_by_key(|entry| entry.name);
        self.layout.add_entries(file, &entries)?;
        Ok((start, data))
    }
}

/// A type that a chunk can hold.
trait Value: Copy {
    const TYPE: ValueType;
    fn append_to(self, data: &mut Vec<u8>);
}

macro_rules! values {
    ($($type:ty => $value_type:ident),*) => {$(
        impl Value for $type {
            const TYPE: ValueType = ValueType::$value_type;
            #[inline]
            fn append_to(self, data: &mut Vec<u8>) {
                data.extend_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}
values!(u8 => U8, u32 => U32, u64 => U64, i32 => I32, f32 => F32, f64 => F64);

/// The chunks of one frame.
struct Chunks<'a> {
    first: &'a HashMap<String, Vec<u8>>,
    number: u64,
    data: Vec<u8>,
    /// Each with its place in `data`, and its length.
    listed: Vec<(String, Entry, usize)>,
}

impl Chunks<'_> {
    /// Adds a chunk if it `matters`, or if frame 0 has it and would stand in for it.
    fn add<T: Value, const N: usize>(&mut self, name: &str, matters: bool, rows: impl IntoIterator<Item = [T; N]>) {
        if matters || self.first.contains_key(name) {
            let start = self.data.len();
            rows.into_iter().for_each(|row| row.into_iter().for_each(|value| value.append_to(&mut self.data)));
            self.list(name, T::TYPE, start, N * size_of::<T>());
        }
    }

    fn add_texts(&mut self, name: &str, texts: &[String]) {
        let (start, width) = (self.data.len(), texts.iter().map(String::len).max().unwrap_or(0) + 1);
        texts.iter().for_each(|text| self.data.extend(text.bytes().chain(std::iter::repeat(0)).take(width)));
        self.list(name, ValueType::U8, start, width);
    }

    /// Lists the data from `start` on, or takes it back if it says nothing new.
    fn list(&mut self, name: &str, value_type: ValueType, start: usize, row_bytes: usize) {
        let length = self.data.len() - start;
        if length == 0 || self.first.get(name).is_some_and(|first| *first == self.data[start..]) {
            return self.data.truncate(start);
        }
        let (rows, columns) = ((length / row_bytes) as u64, (row_bytes / value_type.size().unwrap_or(1)) as u32);
        self.listed.push((
            name.into(),
            Entry { frame: self.number, rows, location: start as u64, columns, name: 0, value_type },
            length,
        ));
    }

    fn add_frame(&mut self, frame: &Frame) {
        let System { topology, constraints, .. } = frame.system;
        self.add("configuration/step", true, [[frame.step]]);
        self.add("log/time", true, [[frame.time]]);
        self.add_motion(frame);
        self.add_properties(frame);
        self.add_rotation(frame.system);
        self.add_connections("bonds", &topology.bonds);
        self.add_connections("angles", &topology.angles);
        self.add_connections("dihedrals", &topology.dihedrals);
        self.add_connections("impropers", &topology.impropers);
        self.add("constraints/N", !constraints.is_empty(), [[constraints.len() as u32]]);
        self.add("constraints/value", true, constraints.iter().map(|held| [held.length as f32]));
        self.add("constraints/group", true, constraints.iter().map(|held| held.atoms));
        for (name, values) in &frame.system.particles.attributes {
            self.add(&format!("log/particles/d_{name}"), true, values.iter().map(|&value| [value as f32]));
        }
        self.add("log/particles/force", true, frame.forces.iter().map(narrow));
        self.add("log/particles/torque", true, frame.torques.iter().map(narrow));
        self.add("log/particles/energy", true, frame.atom_energy.iter().map(|&energy| [energy as f32]));
        self.add("log/particles/virial", true, frame.atom_virial.iter().map(|virial| virial.map(|part| part as f32)));
    }

    fn add_motion(&mut self, frame: &Frame) {
        let System { state, dimensions, .. } = frame.system;
        let (bounds, flat) = (state.bounds, *dimensions == 2);
        let (lengths, tilt) = (bounds.lengths, bounds.tilt);
        let mut centre = bounds.origin + bounds.edges() * DVec3::splat(0.5);
        centre.z = if flat { 0.0 } else { centre.z };
        let depth = if flat { 0.0 } else { lengths.z };
        let cell = [lengths.x, lengths.y, depth, tilt.x / lengths.y, tilt.y / lengths.z, tilt.z / lengths.z];
        self.add("configuration/dimensions", true, [[*dimensions as u8]]);
        self.add("configuration/box", true, cell.map(|value| [value as f32]));
        self.add("jostle/centre", centre != DVec3::ZERO, [centre.to_array()]);
        self.add("jostle/periodic", bounds.periodic != [true, true, !flat], [bounds.periodic.map(u8::from)]);
        self.add("particles/N", true, [[frame.system.len() as u32]]);

        // Rounding must not put a particle on an upper face, which belongs to the next image.
        let upright = bounds.periodic.map(|periodic| periodic && tilt == DVec3::ZERO);
        let highest = Vec3::select(upright.into(), (0.5 * lengths).as_vec3().map(f32::next_down), Vec3::INFINITY);
        let wrap = |(&position, &image): (&DVec3, &IVec3)| {
            let (inside, crossed) = bounds.wrap(position);
            ((inside - centre).as_vec3().min(highest).to_array(), image.saturating_add(crossed).to_array())
        };
        let (positions, images): (Vec<_>, Vec<_>) = state.positions.iter().zip(&state.images).map(wrap).unzip();
        self.data.reserve(48 * positions.len());
        self.add("particles/position", true, positions);
        self.add("particles/image", true, images);
        self.add("particles/velocity", frame.has_velocities(), state.velocities.iter().map(narrow));
    }

    fn add_properties(&mut self, frame: &Frame) {
        let System { species, particles, .. } = frame.system;
        self.add_texts("particles/types", &species.iter().map(|species| species.name.clone()).collect::<Vec<_>>());
        self.add("particles/typeid", true, particles.species.iter().map(|&species| [species]));
        self.add("particles/mass", true, particles.masses.iter().map(|&mass| [mass as f32]));
        self.add("particles/charge", frame.has_charges(), particles.charges.iter().map(|&charge| [charge as f32]));
        let sized = !(particles.shapes.is_empty() && particles.diameters.is_empty())
            || species.iter().any(|species| species.radius.is_some());
        let diameter = |index: usize| [frame.diameter(index).unwrap_or(1.0) as f32];
        self.add("particles/diameter", sized, (0..particles.ids.len()).map(diameter));
        self.add("jostle/has_masses", !frame.has_masses(), [[u8::from(frame.has_masses())]]);
        if species.iter().any(|species| species.element.is_some()) || self.first.contains_key("jostle/elements") {
            let symbols: Vec<String> =
                species.iter().map(|species| species.element.clone().unwrap_or_default()).collect();
            self.add_texts("jostle/elements", &symbols);
        }
        self.add_labels(frame.system);
        let counted =
            particles.ids.last().is_none_or(|&last| particles.ids[0] == 1 && last == particles.ids.len() as u64);
        self.add("jostle/particles/id", !counted, particles.ids.iter().map(|&id| [id]));
        self.add("jostle/particles/molecule", frame.has_molecules(), particles.molecules.iter().map(|&id| [id]));
        if let Some(name) = frame.units_name() {
            self.add_texts("jostle/units", &[name]);
        }
    }

    fn add_labels(&mut self, system: &System) {
        let (labels, absent) = (&system.particles.labels, Residue { breaks: -1, ..Residue::default() });
        let label = |index| system.particles.label(index).unwrap_or(Label { residue: absent, ..Label::default() });
        let names = |Label { atom, residue, .. }: Label| -> [u8; 20] {
            bytemuck::cast(
                [atom, residue.name, residue.insertion, residue.chain, residue.segment].map(|tag| tag.bytes()),
            )
        };
        let numbers = |Label { residue, hetero, .. }: Label| [residue.number, residue.breaks, hetero.into()];
        self.add("jostle/particles/names", !labels.is_empty(), (0..system.len()).map(label).map(names));
        self.add("jostle/particles/residue", !labels.is_empty(), (0..system.len()).map(label).map(numbers));
    }

    fn add_rotation(&mut self, system: &System) {
        let System { species, particles, state, .. } = system;
        let (turning, shaped, indices) =
            (!state.orientations.is_empty(), !particles.shapes.is_empty(), 0..system.len());
        let orientation = |index: usize| state.orientations.get(index).copied().unwrap_or_default();
        // HOOMD-blue keeps the quaternion 2·(0, L)·q, which is conjugate to the orientation q.
        let momentum = |index: usize| {
            let twice = 2.0 * state.angular_momenta.get(index).copied().unwrap_or_default();
            DQuat::from_vec4(twice.extend(0.0)) * orientation(index)
        };
        let quaternion = |quaternion: DQuat| scalar_first(quaternion).map(|part| part as f32);
        self.add("particles/orientation", turning, indices.clone().map(orientation).map(quaternion));
        self.add("particles/angmom", turning, indices.clone().map(momentum).map(quaternion));
        let inertia = |index: usize| {
            let solid = DVec3::select(system.turning_axes(index).into(), system.solid_moments(index), DVec3::ZERO);
            narrow(particles.moments.get(index).filter(|&&given| given != DVec3::ZERO).unwrap_or(&solid))
        };
        self.add("particles/moment_inertia", shaped || !particles.moments.is_empty(), indices.clone().map(inertia));
        let shape = |index: usize| particles.shapes.get(index).copied().unwrap_or_default().to_array();
        self.add("jostle/particles/shape", shaped, indices.map(shape));
        if shaped {
            self.add_texts("particles/type_shapes", &species.iter().map(shape_of).collect::<Vec<_>>());
        }
    }

    fn add_connections<const N: usize>(&mut self, group: &str, connections: &Connections<N>) {
        self.add(&format!("{group}/N"), !connections.atoms.is_empty(), [[connections.atoms.len() as u32]]);
        self.add_texts(&format!("{group}/types"), &connections.type_names);
        self.add(&format!("{group}/typeid"), true, connections.types.iter().map(|&type_index| [type_index]));
        self.add(&format!("{group}/group"), true, connections.atoms.iter().copied());
    }
}

fn narrow(vector: &DVec3) -> [f32; 3] {
    vector.as_vec3().to_array()
}

/// How viewers are to draw a species.
fn shape_of(species: &Species) -> String {
    match species.shape.map(|shape| 0.5 * shape) {
        Some(half) => serde_json::json!({ "type": "Ellipsoid", "a": half.x, "b": half.y, "c": half.z }),
        None => serde_json::json!({ "type": "Sphere", "diameter": species.radius.map_or(1.0, |radius| 2.0 * radius) }),
    }
    .to_string()
}
