//! Species, particles, selections and constraints as a scene gives them.

use glam::DVec3;
use indexmap::IndexMap;

use crate::scene::build::ids;
use crate::scene::spec::{
    self, Builder, Connection, Constraint, Distances, List, Orientation, Particle, Species, Tuples,
};
use crate::system::{Selection, System};

/// A `listed` particle overrides its species, but a species overrides the particles of a file. So unless they are
/// listed, a species leaves out whatever some of its particles differ in.
pub(super) fn species(system: &System, listed: bool) -> IndexMap<String, Species> {
    let particles = &system.particles;
    let mut uniform = vec![[true; 3]; system.species.len()];
    for (index, &own) in particles.species.iter().enumerate().filter(|_| !listed) {
        let (species, [mass, charge, shape]) = (&system.species[own as usize], &mut uniform[own as usize]);
        *mass &= particles.masses[index] == species.mass;
        *charge &= particles.charges[index] == species.charge;
        *shape &= particles.shapes.get(index) == species.shape.as_ref();
    }
    let entries = system.species.iter().zip(uniform).map(|(species, [mass, charge, shape])| {
        let described = Species {
            mass: mass.then_some(species.mass),
            charge: (charge && species.charge != 0.0).then_some(species.charge),
            radius: species.radius,
            color: species.color.map(|[red, green, blue]| format!("#{red:02x}{green:02x}{blue:02x}")),
            shape: species.shape.filter(|_| shape),
            element: species.element.clone(),
        };
        (species.name.clone(), described)
    });
    entries.collect()
}

/// A builder with all that there is to say about each particle.
pub(super) fn list(system: &System) -> List {
    let connections = |on: Tuples| {
        let (names, mut all) = (on.type_names(system), Vec::new());
        on.visit(system, |atoms, index| all.push(Connection::new(names[index], ids(system, atoms))));
        all
    };
    List {
        particles: (0..system.len()).map(|index| particle(system, index)).collect(),
        bonds: connections(Tuples::Bonds),
        angles: connections(Tuples::Angles),
        dihedrals: connections(Tuples::Dihedrals),
        impropers: connections(Tuples::Impropers),
        exclusions: Vec::new(),
    }
}

fn particle(system: &System, index: usize) -> Particle {
    let (particles, state) = (&system.particles, &system.state);
    let species = &system.species[particles.species[index] as usize];
    let shape = particles.shapes.get(index).copied().unwrap_or_default();
    Particle {
        species: species.name.clone(),
        position: if system.dimensions == 2 { state.positions[index].with_z(0.0) } else { state.positions[index] },
        image: state.images[index].into(),
        velocity: state.velocities[index],
        orientation: state
            .orientations
            .get(index)
            .map(|turn| Orientation::Quaternion([turn.w, turn.x, turn.y, turn.z])),
        angular_momentum: (shape != DVec3::ZERO).then(|| state.angular_momenta[index]),
        molecule: particles.molecules[index],
        mass: Some(particles.masses[index]).filter(|&mass| mass != species.mass),
        charge: Some(particles.charges[index]).filter(|&charge| charge != species.charge),
        shape: Some(shape).filter(|&shape| shape != species.shape.unwrap_or_default()),
        id: Some(particles.ids[index]),
    }
}

/// A builder that adds the system's outright exclusions, if it has any.
pub(super) fn exclusions(system: &System) -> Option<Builder> {
    let pairs = &system.topology.exclusions;
    (!pairs.is_empty()).then(|| List::new().exclusions(pairs.iter().map(|&pair| pair_of_ids(system, pair))).into())
}

fn pair_of_ids(system: &System, pair: [u32; 2]) -> [u64; 2] {
    pair.map(|atom| system.particles.ids[atom as usize])
}

pub(super) fn constraints(system: &System) -> Vec<Constraint> {
    let mut by_length = IndexMap::<u64, Vec<[u64; 2]>>::new();
    for held in &system.constraints {
        by_length.entry(held.length.to_bits()).or_default().push(pair_of_ids(system, held.atoms));
    }
    by_length.into_iter().map(|(bits, pairs)| Distances { length: f64::from_bits(bits), pairs }.into()).collect()
}

/// Each selection by id, since particles have left the regions that they were chosen by.
pub(super) fn selections(system: &System) -> IndexMap<String, spec::Selection> {
    let entry = |(name, index): (&String, u8)| {
        let all = system.particles.ids.iter().zip(&system.particles.selections);
        let members = all.filter(|(_, bits)| Selection(index).holds(**bits)).map(|(&id, _)| id);
        (name.clone(), spec::Selection::Ids(members.collect()))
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
