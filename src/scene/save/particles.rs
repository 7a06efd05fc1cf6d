//! Species, particles, selections and constraints as scene text.

use glam::{DVec3, IVec3};
use indexmap::IndexMap;

use super::{block, ids, joined, quote, tuple};
use crate::scene::forces::Tuples;
use crate::system::{Selection, System};

/// Unless the particles are `listed`, a species leaves out what would override those of them that differ from it.
pub(super) fn species(system: &System, listed: bool) -> Vec<String> {
    let particles = &system.particles;
    let mut uniform = vec![[true; 3]; system.species.len()];
    for (index, &kind) in particles.species.iter().enumerate().filter(|_| !listed) {
        let (species, [mass, charge, shape]) = (&system.species[kind as usize], &mut uniform[kind as usize]);
        *mass &= particles.masses[index] == species.mass;
        *charge &= particles.charges[index] == species.charge;
        *shape &= particles.shapes.get(index) == species.shape.as_ref();
    }
    let entries = system.species.iter().zip(uniform).map(|(species, [mass, charge, shape])| {
        let fields = [
            mass.then(|| format!("mass: {:?}", species.mass)),
            (charge && species.charge != 0.0).then(|| format!("charge: {:?}", species.charge)),
            species.shape.filter(|_| shape).map(|shape| format!("shape: {}", tuple(shape.to_array()))),
            species.radius.map(|radius| format!("radius: {radius:?}")),
            species.color.map(|[red, green, blue]| format!("color: \"#{red:02x}{green:02x}{blue:02x}\"")),
            species.element.as_ref().map(|element| format!("element: {}", quote(element))),
        ];
        format!("{}: ({})", quote(&species.name), joined(fields.into_iter().flatten()))
    });
    entries.collect()
}

/// A `List` builder with all that there is to say about each particle.
pub(super) fn list(system: &System) -> String {
    let mut fields =
        vec![format!("particles: {}", block("[]", (0..system.len()).map(|index| particle(system, index))))];
    for on in [Tuples::Bonds, Tuples::Angles, Tuples::Dihedrals, Tuples::Impropers] {
        let (names, mut entries) = (on.type_names(system), Vec::new());
        on.visit(system, |atoms, kind| {
            entries.push(format!("(type: {}, atoms: {})", quote(names[kind]), tuple(ids(system, atoms))));
        });
        fields.extend((!entries.is_empty()).then(|| format!("{}s: {}", on.noun(), block("[]", entries))));
    }
    format!("List{}", block("()", fields))
}

fn particle(system: &System, index: usize) -> String {
    let (particles, state) = (&system.particles, &system.state);
    let species = &system.species[particles.species[index] as usize];
    let (mass, charge, molecule) = (particles.masses[index], particles.charges[index], particles.molecules[index]);
    let shape = particles.shapes.get(index).copied().unwrap_or_default();
    let vector = |name: &str, vector: DVec3| format!("{name}: {}", tuple(vector.to_array()));
    let position = if system.dimensions == 2 { state.positions[index].with_z(0.0) } else { state.positions[index] };
    let fields = [
        Some(format!("id: {}, species: {}", particles.ids[index], quote(&species.name))),
        Some(vector("position", position)),
        (state.images[index] != IVec3::ZERO).then(|| format!("image: {}", tuple(state.images[index].to_array()))),
        Some(vector("velocity", state.velocities[index])),
        (molecule != 0).then(|| format!("molecule: {molecule}")),
        (mass != species.mass).then(|| format!("mass: {mass:?}")),
        (charge != species.charge).then(|| format!("charge: {charge:?}")),
        (shape != species.shape.unwrap_or_default()).then(|| vector("shape", shape)),
        state.orientations.get(index).map(|turn| format!("orientation: {}", tuple([turn.w, turn.x, turn.y, turn.z]))),
        (shape != DVec3::ZERO).then(|| vector("angular_momentum", state.angular_momenta[index])),
    ];
    format!("({})", joined(fields.into_iter().flatten()))
}

/// A builder that adds the system's outright exclusions, if it has any.
pub(super) fn exclusions(system: &System) -> Option<String> {
    let pairs = &system.topology.exclusions;
    (!pairs.is_empty()).then(|| format!("List(exclusions: {})", pair_list(system, pairs)))
}

fn pair_list(system: &System, pairs: &[[u32; 2]]) -> String {
    block("[]", pairs.chunks(6).map(|line| joined(line.iter().map(|pair| tuple(ids(system, pair))))))
}

pub(super) fn constraints(system: &System) -> Vec<String> {
    let mut by_length = IndexMap::<u64, Vec<[u32; 2]>>::new();
    system.constraints.iter().for_each(|held| by_length.entry(held.length.to_bits()).or_default().push(held.atoms));
    let entry = |(&bits, pairs): (&u64, &Vec<[u32; 2]>)| {
        format!("Distances(length: {:?}, pairs: {})", f64::from_bits(bits), pair_list(system, pairs))
    };
    by_length.iter().map(entry).collect()
}

/// Each selection by id, since particles have left the regions that they were chosen by.
pub(super) fn selections(system: &System) -> Vec<String> {
    let entry = |(name, index): (&String, u8)| {
        let all = system.particles.ids.iter().zip(&system.particles.selections);
        let members: Vec<u64> = all.filter(|(_, bits)| Selection(index).holds(**bits)).map(|(&id, _)| id).collect();
        let ranges = members.chunk_by(|a, b| a + 1 == *b).map(|run| match *run {
            [first, .., last] => tuple([first, last]),
            _ => joined(run),
        });
        format!("{}: Ids([{}])", quote(name), joined(ranges))
    };
    system.selections.iter().zip(0..).map(entry).collect()
}

/// Whether two systems hold the same particles in the same state, but for rounding.
pub(super) fn agree(first: &System, second: &System) -> bool {
    let close = |a: DVec3, b: DVec3| a.distance(b) <= 1e-9 * a.length().max(b.length());
    let names = |system: &System, on: Tuples| on.type_names(system).into_iter().map(str::to_owned).collect::<Vec<_>>();
    let [(a, moving_a), (b, moving_b)] = [first, second].map(|system| (&system.particles, &system.state));
    let same_particle = |index: usize| {
        let at = |vectors: &[DVec3]| vectors.get(index).copied().unwrap_or_default();
        let turn = |turns: &[glam::DQuat]| turns.get(index).copied().unwrap_or_default().normalize();
        close(DVec3::X * a.masses[index], DVec3::X * b.masses[index])
            && close(at(&a.shapes), at(&b.shapes))
            && close(moving_a.unwrapped(index), moving_b.unwrapped(index))
            && close(at(&moving_a.velocities), at(&moving_b.velocities))
            && close(at(&moving_a.angular_momenta), at(&moving_b.angular_momenta))
            && turn(&moving_a.orientations).dot(turn(&moving_b.orientations)).abs() > 1.0 - 1e-12
    };
    (&a.ids, &a.species, &a.charges, &a.molecules) == (&b.ids, &b.species, &b.charges, &b.molecules)
        && names(first, Tuples::Particles) == names(second, Tuples::Particles)
        && first.topology == second.topology
        && (0..first.len()).all(same_particle)
}
