//! The force engine against the reference, and the particle store under changes.

mod bad_input;
mod changes;
mod splitting;
mod store;

use jostle::glam::{DQuat, DVec3};
use jostle::system::{Precision, SimulationBox, System};
use jostle::{Detail, Device, ForceEngine, HostParticles, HostResults, NeighborList, Observation, Request, Simulation};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::common::{fluid, gpu, lennard_jones, scene};

/// Moves every particle at random, by up to `reach` along each axis.
fn jiggle(positions: &mut [DVec3], reach: f64, seed: u64) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    for position in positions {
        *position += DVec3::from_array([(); 3].map(|()| random.random_range(-reach..reach)));
    }
}

fn jiggled(mut system: System) -> System {
    jiggle(&mut system.state.positions, 0.08, 1);
    system
}

fn liquid() -> System {
    jiggled(fluid(4, 0.8, &lennard_jones(2.0), "").system)
}

/// Charged chains with bonds, angles, a long term, exclusions and weighted pairs.
fn chains() -> System {
    let mut system = scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, special_bonds: (pair: (0, 0.5, 1), coulomb: (0, 0, 0.8)),
        particles: [Lattice(kind: Sc, density: 0.8, repeat: (6, 6, 6), species: "A", chains: (length: 12, bond: "b"))],
        forces: [{}, Coulomb(cutoff: 2, method: Dsf(alpha: 0.5)), HarmonicBond(coeffs: {{ "b": (k: 30, r0: 1) }}),
            CustomBonded(energy: "cos(angle(p1, p2, p3))", terms: [(atoms: [1, 2, 3]), (atoms: [5, 6, 7]), (atoms: [6, 1, 2])])]"#,
        lennard_jones(2.0)
    ))
    .system;
    system.particles.charges = (0..system.len()).map(|index| (index % 3) as f64 - 1.0).collect();
    jiggled(system)
}

fn ellipsoids() -> System {
    let scene = scene(
        r#"units: Lj, species: { "A": (mass: 1, shape: (0.8, 1.0, 1.3)) },
        particles: [Lattice(kind: Sc, constant: 1.5, repeat: (5, 5, 5), species: "A", orientation: Random)],
        forces: [GayBerne(cutoff: 2.6, gamma: 1, upsilon: 1, mu: 2, wells: { "A": (1, 0.7, 0.3) },
            coeffs: { ("A", "A"): (epsilon: 1, sigma: 0.8) })]"#,
    );
    jiggled(scene.system)
}

fn engine(system: &System) -> ForceEngine {
    ForceEngine::new(system, gpu(), Precision::Mixed).unwrap()
}

fn reference(system: &System) -> Observation {
    let simulation = Simulation::new(system.clone(), Vec::new(), &Device::Reference, Precision::Double);
    simulation.unwrap().observe(Request::EVERYTHING).unwrap()
}

/// A host's arrays.
#[derive(Clone)]
struct Host {
    bounds: SimulationBox,
    ids: Vec<u64>,
    species: Vec<u32>,
    positions: Vec<DVec3>,
    orientations: Vec<DQuat>,
    ghosts: usize,
}

impl Host {
    /// The particles of `system` with these indices, at these positions.
    fn of(system: &System, members: &[(usize, DVec3)], ghosts: usize) -> Self {
        let indices = || members.iter().map(|member| member.0);
        Self {
            bounds: system.state.bounds,
            ids: indices().map(|index| system.particles.ids[index]).collect(),
            species: indices().map(|index| system.particles.species[index]).collect(),
            positions: members.iter().map(|member| member.1).collect(),
            orientations: indices().filter_map(|index| system.state.orientations.get(index).copied()).collect(),
            ghosts,
        }
    }

    /// All of `system`, in an order of the host's own.
    fn whole(system: &System) -> Self {
        let mut members: Vec<_> = system.state.positions.iter().copied().enumerate().collect();
        members.shuffle(&mut ChaCha8Rng::seed_from_u64(2));
        Self::of(system, &members, 0)
    }

    fn particles(&self) -> HostParticles<'_> {
        let mut particles = HostParticles::new(self.bounds, &self.ids, &self.species, &self.positions);
        (particles.orientations, particles.ghosts) = (&self.orientations, self.ghosts);
        particles
    }

    fn compute(&self, engine: &mut ForceEngine) -> HostResults {
        engine.compute(&self.particles(), Detail::PerAtom).unwrap().clone()
    }

    /// A list with a row for each of `particles`, found by trying every pair.
    fn list(&self, particles: Vec<u32>, radius: f64) -> List {
        let (mut starts, mut neighbors) = (vec![0], Vec::new());
        for &own in &particles {
            let apart = |other: u32| self.positions[own as usize] - self.positions[other as usize];
            let is_near = |&other: &u32| other != own && self.bounds.nearest(apart(other)).length() < radius;
            neighbors.extend((0..self.ids.len() as u32).rev().filter(is_near));
            starts.push(neighbors.len());
        }
        List { particles, starts, neighbors }
    }
}

#[derive(Clone)]
struct List {
    particles: Vec<u32>,
    starts: Vec<usize>,
    neighbors: Vec<u32>,
}

impl List {
    fn of<'a>(&'a self, host: &'a Host) -> HostParticles<'a> {
        let mut particles = host.particles();
        particles.neighbors =
            jostle::Neighbors::List(NeighborList::new(&self.particles, &self.starts, &self.neighbors));
        particles
    }
}

/// Holds `found` to within `limit` of `expected`, relative to the largest expected value.
#[track_caller]
fn assert_close(what: &str, found: &[f64], expected: &[f64], limit: f64) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let scale = expected.iter().fold(0.0, |most, value| value.abs().max(most));
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= limit * scale, "{what} {index}: {found} for {expected}, of {scale}");
    }
}

fn flat(vectors: &[DVec3]) -> Vec<f64> {
    vectors.iter().flat_map(DVec3::to_array).collect()
}

/// Adds up what hosts got for their `parts` of `system`, by id, and holds all of it to the reference.
#[track_caller]
fn assert_parts_make_the_whole(system: &System, parts: &[(&Host, HostResults)]) {
    const LIMIT: f64 = 2e-5;
    let expected = reference(system);
    let (mut forces, mut torques) = (vec![DVec3::ZERO; system.len()], vec![DVec3::ZERO; expected.torques.len()]);
    let (mut energies, mut virials) = (vec![0.0; system.len()], vec![0.0; 6 * system.len()]);
    let (mut sums, mut virial) = ([0.0; 3], [0.0; 6]);
    let add = |sums: &mut [f64], parts: &[f64]| sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
    for (host, results) in parts {
        assert_eq!(results.forces.len(), host.ids.len() - host.ghosts);
        for (own, force) in results.forces.iter().enumerate() {
            let index = system.index_of(host.ids[own]).unwrap();
            forces[index] += force;
            torques.get_mut(index).into_iter().for_each(|torque| *torque += results.torques[own]);
            energies[index] += results.atom_energy[own];
            add(&mut virials[6 * index..], &results.atom_virial[own]);
        }
        let totals = results.totals.as_ref().unwrap();
        assert!(totals.terms.keys().eq(expected.terms.keys()));
        add(&mut sums, &[totals.potential, totals.van_der_waals, totals.coulomb]);
        add(&mut virial, &totals.virial);
    }
    assert_close("force", &flat(&forces), &flat(&expected.forces), LIMIT);
    assert_close("torque", &flat(&torques), &flat(&expected.torques), LIMIT);
    assert_close("atom energy", &energies, &expected.atom_energy, LIMIT);
    assert_close("atom virial", &virials, expected.atom_virial.as_flattened(), LIMIT);
    assert_close("energy", &sums, &[expected.potential, expected.van_der_waals, expected.coulomb], LIMIT);
    assert_close("virial", &virial, &expected.virial, LIMIT);
}

#[track_caller]
fn assert_serves(engine: &mut ForceEngine, system: &System) {
    let host = Host::whole(system);
    assert_parts_make_the_whole(system, &[(&host, host.compute(engine))]);
}
