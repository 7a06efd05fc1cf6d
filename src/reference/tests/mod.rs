//! The engine against plain sums over all pairs, and against itself on other threads and instructions.

mod all_pairs;
mod repeatability;

use glam::DVec3;

use super::random::{Purpose, Random};
use crate::backend::Controls;
use crate::system::*;

fn controls(dynamics: Dynamics) -> Controls {
    Controls::new(Stage::new(dynamics, 12, 0.01))
}

fn normals(stream: u64, index: usize) -> DVec3 {
    Random { seed: 3, step: stream }.normals(Purpose::Velocity, index)
}

/// Charged particles of some `species` on a shaken lattice that fills the box, bonded in threes.
fn lattice(bounds: SimulationBox, counts: [usize; 3], species: usize) -> System {
    let mut system = System::new(Units::Lj, bounds);
    system.species = (0..species).map(|number| Species::new(format!("S{number}"), 1.0 + number as f64)).collect();
    let cells = DVec3::from_array(counts.map(|count| count as f64));
    for index in 0..counts.iter().product() {
        let cell = [index % counts[0], index / counts[0] % counts[1], index / (counts[0] * counts[1])];
        let fractions = (DVec3::from_array(cell.map(|cell| cell as f64)) + 0.08 * normals(0, index)) / cells;
        let particle = Particle::new((index % 7 % species) as u32, bounds.origin + bounds.edges() * fractions);
        system.add_particle(Particle { velocity: normals(1, index), ..particle });
        system.particles.charges[index] = if index % 5 == 4 { 0.0 } else { 0.3 * normals(2, index).x };
    }
    let bonds = &mut system.topology.bonds;
    bonds.atoms = (1..counts.iter().product::<usize>() as u32)
        .filter(|atom| atom % 3 != 0)
        .map(|atom| [atom - 1, atom])
        .collect();
    (bonds.type_names, bonds.types) = (vec!["b".into()], vec![0; bonds.atoms.len()]);
    system.special_bonds = SpecialBonds { pair: [0.0, 0.5, 1.0], coulomb: [0.0, 0.8, 1.0] };
    system
}

/// A formula with coefficients and a cutoff for each pair of species, of which one is switched off.
fn formula(species: usize, cutoff: f64) -> Force {
    let pairs = SpeciesPairs::from_fn(species, |a, b| {
        let (depth, sum) = (if (a, b) == (0, 2) { 0.0 } else { 1.0 + a as f64 }, (a + b) as f64);
        PairCoefficients::new(cutoff * (1.0 - 0.05 * sum), vec![depth, 0.8 + 0.1 * sum, 2.5 + b as f64])
    });
    let energy = "a*(exp(-r/b)*cos(n*r) + (1 + r*r/b)^-n)";
    Force::new(
        "formula",
        Interaction::Pair(PairForce { shift: true, ..PairForce::new(energy, &["a", "b", "n"], pairs) }),
    )
}

/// `height`·exp(−x), from `start` to `end`.
fn decay(height: f64, start: f64, end: f64, pieces: usize) -> Spline {
    let spacing = (end - start) / pieces as f64;
    let knot = |knot: usize| [height, -height].map(|height| height * (-start - spacing * knot as f64).exp());
    Spline::hermite(start, spacing, &(0..=pieces).map(knot).collect::<Vec<_>>())
}

/// Tables that end before their cutoffs.
fn table(species: usize, cutoff: f64) -> Force {
    let tables = SpeciesPairs::from_fn(species, |a, b| {
        let spline = decay(1.0 + a as f64, 0.0, 0.8 * cutoff, 30 + b);
        TabulatedPair { cutoff: cutoff * (1.0 - 0.1 * b as f64), energy: spline.clone(), force: spline }
    });
    Force::new("table", Interaction::Table(tables))
}

/// An alloy whose tables begin after the nearest pairs, and end before the farthest.
fn alloy(species: usize, cutoff: f64) -> Force {
    let spline = |height: usize| Spline {
        held_until: Some(0.9 * cutoff),
        ..decay(1.0 + height as f64, 1.0, 0.8 * cutoff, 20 + height)
    };
    let (embedding, density) =
        ((0..species).map(|kind| decay(2.0 + kind as f64, 0.0, 9.0, 50)).collect(), (0..species).map(spline).collect());
    let scaled_pair = SpeciesPairs::from_fn(species, |a, b| spline(a + 2 * b));
    Force::new("alloy", Interaction::Eam(EamForce { cutoff, embedding, density, scaled_pair }))
}

fn coulomb(cutoff: f64, method: CoulombMethod) -> Force {
    Force::new("coulomb", Interaction::Coulomb(CoulombForce::new(cutoff, method)))
}
