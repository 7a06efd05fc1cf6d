//! The `List` builder.

use glam::{DQuat, DVec3};
use indexmap::IndexSet;

use super::placement::read_orientation;
use crate::error::Result;
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::{Connections, Particle, Topology};

pub(super) const FIELDS: &[&str] = &["particles", "bonds", "angles", "dihedrals", "impropers", "exclusions"];

const PARTICLE_FIELDS: &[&str] = &[
    "species",
    "position",
    "image",
    "velocity",
    "orientation",
    "angular_momentum",
    "molecule",
    "mass",
    "charge",
    "shape",
    "id",
];

pub(super) fn add(draft: &mut Draft, record: &Record) -> Result<()> {
    for node in record.items("particles")? {
        add_particle(draft, &node.record(PARTICLE_FIELDS)?)?;
    }
    connect(draft, record.items("bonds")?, |topology| &mut topology.bonds)?;
    connect(draft, record.items("angles")?, |topology| &mut topology.angles)?;
    connect(draft, record.items("dihedrals")?, |topology| &mut topology.dihedrals)?;
    connect(draft, record.items("impropers")?, |topology| &mut topology.impropers)?;
    for pair in record.items("exclusions")? {
        let atoms = draft.particles(pair)?;
        draft.system.topology.exclusions.push(atoms);
    }
    Ok(())
}

fn add_particle(draft: &mut Draft, record: &Record) -> Result<()> {
    // Leaves room for the ids of whatever comes later.
    const HIGHEST_ID: u64 = u64::MAX / 2;
    let dimensions = draft.system.dimensions;
    let particle = Particle {
        species: draft.species(record.need("species")?)? as u32,
        position: record.need("position")?.vector(dimensions)?,
        velocity: record.or("velocity", DVec3::ZERO, |node| node.vector(dimensions))?,
        orientation: record.maybe("orientation", |node| read_orientation(node, dimensions))?,
        molecule: record.or("molecule", 0, Node::natural)?,
    };
    let (index, next_id) = (draft.system.len(), draft.system.add_particle(particle));
    let particles = &mut draft.system.particles;
    particles.ids[index] = record.or("id", next_id, |node| node.whole(next_id..=HIGHEST_ID))?;
    particles.masses[index] = record.or("mass", particles.masses[index], Node::positive)?;
    particles.charges[index] = record.or("charge", particles.charges[index], Node::number)?;
    let state = &mut draft.system.state;
    let turns = |node: Node| node.parse().ok_or_else(|| node.expected("whole numbers"));
    state.images[index] = record.or("image", [0; 3], |node| node.per_axis(dimensions, 0, turns))?.into();
    if let Some(node) = record.get("shape") {
        particles.shapes.resize(index + 1, DVec3::ZERO);
        particles.shapes[index] = node.per_axis(3, 0.0, Node::not_negative)?.into();
        state.orientations.resize(index + 1, DQuat::IDENTITY);
        state.angular_momenta.resize(index + 1, DVec3::ZERO);
    }
    if let Some(node) = record.get("angular_momentum") {
        if particles.shapes.get(index).is_none_or(|&shape| shape == DVec3::ZERO) {
            return Err(node.error("only a particle that has a `shape` can spin"));
        }
        state.angular_momenta[index] = node.vector(3)?;
    }
    // Where some particles have a shape, a saved scene gives the others an orientation that turns nothing.
    let is_turned = particle.orientation.is_some_and(|turn| turn != DQuat::IDENTITY || !draft.is_stored);
    if is_turned && particles.shapes.get(index).is_none_or(|&shape| shape == DVec3::ZERO) {
        draft.note_heading(record.place("orientation"));
    }
    Ok(())
}

fn connect<const N: usize>(
    draft: &mut Draft,
    nodes: Vec<Node>,
    connections: fn(&mut Topology) -> &mut Connections<N>,
) -> Result<()> {
    if nodes.is_empty() {
        return Ok(());
    }
    let mut names: IndexSet<String> = connections(&mut draft.system.topology).type_names.drain(..).collect();
    for node in nodes {
        let record = node.record(&["type", "atoms"])?;
        let atoms = draft.particles(record.need("atoms")?)?;
        let connections = connections(&mut draft.system.topology);
        connections.types.push(names.insert_full(record.need("type")?.string()?).0 as u32);
        connections.atoms.push(atoms);
    }
    connections(&mut draft.system.topology).type_names.extend(names);
    Ok(())
}
