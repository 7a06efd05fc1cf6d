//! The `List` builder.

use glam::{DQuat, DVec3};
use indexmap::IndexSet;

use super::placement::fixed_orientation;
use crate::error::Result;
use crate::scene::build::lookup::{self, SpeciesNames};
use crate::scene::build::report::Report;
use crate::scene::spec::{self, Connection, List, Orientation};
use crate::system::{Connections, Particle, System, Topology};

/// Gives the first `orientation` of a particle that has no shape.
pub(super) fn add<'s>(
    system: &mut System,
    report: &Report,
    species: &SpeciesNames,
    list: &'s List,
) -> Result<Option<&'s Orientation>> {
    let mut heading = None;
    for particle in &list.particles {
        heading = heading.or(add_particle(system, report, species, particle)?);
    }
    connect(system, report, &list.bonds, |topology| &mut topology.bonds)?;
    connect(system, report, &list.angles, |topology| &mut topology.angles)?;
    connect(system, report, &list.dihedrals, |topology| &mut topology.dihedrals)?;
    connect(system, report, &list.impropers, |topology| &mut topology.impropers)?;
    for pair in &list.exclusions {
        let atoms = lookup::particles(report, system, pair)?;
        system.topology.exclusions.push(atoms);
    }
    Ok(heading)
}

fn add_particle<'s>(
    system: &mut System,
    report: &Report,
    species: &SpeciesNames,
    given: &'s spec::Particle,
) -> Result<Option<&'s Orientation>> {
    // Leaves room for the ids of whatever comes later.
    const HIGHEST_ID: u64 = u64::MAX / 2;
    let turn = |orientation| {
        let turn = fixed_orientation(report, orientation, system.dimensions)?;
        turn.ok_or_else(|| report.expected(orientation, "a quaternion `(w, x, y, z)` or a `Turn` in a `List`"))
    };
    let particle = Particle {
        species: species.index(report, &given.species)? as u32,
        position: given.position,
        velocity: given.velocity,
        orientation: given.orientation.as_ref().map(turn).transpose()?,
        molecule: given.molecule,
    };
    let (index, next_id) = (system.len(), system.add_particle(particle));
    if given.id.is_some_and(|id| !(next_id..=HIGHEST_ID).contains(&id)) {
        return Err(report.expected(&given.id, format_args!("a whole number from {next_id} to {HIGHEST_ID}")));
    }
    let System { particles, state, .. } = system;
    particles.ids[index] = given.id.unwrap_or(next_id);
    particles.masses[index] = given.mass.unwrap_or(particles.masses[index]);
    particles.charges[index] = given.charge.unwrap_or(particles.charges[index]);
    state.images[index] = given.image.into();
    if let Some(shape) = given.shape {
        particles.shapes.resize(index + 1, DVec3::ZERO);
        particles.shapes[index] = shape;
        state.orientations.resize(index + 1, DQuat::IDENTITY);
        state.angular_momenta.resize(index + 1, DVec3::ZERO);
    }
    let is_point = particles.shapes.get(index).is_none_or(|&shape| shape == DVec3::ZERO);
    if let Some(spin) = &given.angular_momentum {
        if is_point {
            return Err(report.error(spin, "only a particle that has a `shape` can spin"));
        }
        state.angular_momenta[index] = *spin;
    }
    // Where some particles have a shape, a saved scene gives the others an orientation that turns nothing.
    let is_turned = particle.orientation.is_some_and(|turn| turn != DQuat::IDENTITY || !report.is_stored);
    Ok(given.orientation.as_ref().filter(|_| is_turned && is_point))
}

fn connect<const N: usize>(
    system: &mut System,
    report: &Report,
    given: &[Connection],
    connections: fn(&mut Topology) -> &mut Connections<N>,
) -> Result<()> {
    if given.is_empty() {
        return Ok(());
    }
    let mut names: IndexSet<String> = connections(&mut system.topology).type_names.drain(..).collect();
    for connection in given {
        let atoms = lookup::particles(report, system, &connection.atoms)?;
        let connections = connections(&mut system.topology);
        connections.types.push(names.insert_full(connection.r#type.clone()).0 as u32);
        connections.atoms.push(atoms);
    }
    connections(&mut system.topology).type_names.extend(names);
    Ok(())
}
