//! The memory that a system takes, and that running it will.

use std::collections::HashMap;
use std::f64::consts::PI;

use glam::DVec3;

use crate::error::Result;
use crate::memory;
use crate::simulation::Device;
use crate::system::{Interaction, System};

/// A point particle in a [`System`], and what a shape and an orientation add.
pub(super) const PARTICLE_BYTES: f64 = 100.0;
pub(super) const SHAPE_BYTES: f64 = 80.0;

/// Refuses to start `system` on `device` if the host's memory is too small. The figures are from measured peaks.
pub(super) fn check_start(system: &System, device: &Device) -> Result<()> {
    let (copies, particle, bond, neighbor) = match device {
        Device::Reference => (2.0, 350.0, 150.0, 2.5),
        // The memory of these is the host's.
        Device::Gpu(gpu) if gpu.info().device_type == wgpu::DeviceType::Cpu => (1.0, 200.0, 100.0, 3.0),
        Device::Gpu(_) => (1.0, 100.0, 100.0, 0.0),
    };
    let count = system.len() as f64;
    let pairs = if neighbor > 0.0 { pairs_in_lists(system) } else { 0.0 };
    let bonds = system.topology.bonds.atoms.len() as f64;
    let total = copies * bytes(system) + particle * count + bond * bonds + neighbor * pairs;
    let lists = if pairs > 0.0 { format!(" with about {:.0} neighbors each", pairs / count) } else { String::new() };
    memory::check(total, format_args!("{count} particles{lists} on the device `{}`", device.name()))
}

/// The share of space that spheres cover, one `diameter` across, at a number `density`.
pub(super) fn packing(dimensions: usize, density: f64, diameter: f64) -> f64 {
    density * diameter * diameter * if dimensions == 2 { PI / 4.0 } else { PI / 6.0 * diameter }
}

/// The size of a system's long arrays.
fn bytes(system: &System) -> f64 {
    let topology = &system.topology;
    let of_force = |interaction: &Interaction| match interaction {
        Interaction::Bonded(force) => force.atoms.len() + force.term_rows.len(),
        _ => 0,
    };
    let words = 3 * topology.bonds.atoms.len()
        + 4 * (topology.angles.atoms.len() + system.constraints.len())
        + 5 * (topology.dihedrals.atoms.len() + topology.impropers.atoms.len())
        + system.forces.iter().map(|force| of_force(&force.interaction)).sum::<usize>();
    PARTICLE_BYTES * system.len() as f64 + SHAPE_BYTES * system.state.orientations.len() as f64 + 4.0 * words as f64
}

/// About how many entries the neighbor lists have, from the density in cells one cutoff wide.
fn pairs_in_lists(system: &System) -> f64 {
    /// Enough to tell the density around a particle to a few parts in a hundred.
    const MOST_SAMPLES: usize = 2000;
    const WITH_SKIN: f64 = 1.12;
    let (bounds, positions, reach) =
        (system.state.bounds.reduced(), &system.state.positions, WITH_SKIN * system.cutoff());
    if reach == 0.0 || positions.is_empty() {
        return 0.0;
    }
    let dividing = bounds.lengths / (bounds.lengths / reach).floor().max(DVec3::ONE);
    let size = DVec3::select(bounds.periodic.into(), dividing, DVec3::splat(reach));
    let cell = |position: &DVec3| {
        (bounds.fractions(bounds.wrap(*position).0 - bounds.origin) * bounds.lengths / size).floor().as_i64vec3()
    };
    // The golden ratio keeps the samples out of step with the rows of a lattice.
    let sample =
        |number: usize| &positions[((number as f64 * 0.618_033_988_75).fract() * positions.len() as f64) as usize];
    let samples: Vec<_> = (0..MOST_SAMPLES.min(positions.len())).map(sample).map(cell).collect();
    let mut counts: HashMap<_, usize> = samples.iter().map(|&cell| (cell, 0)).collect();
    positions.iter().for_each(|position| _ = counts.entry(cell(position)).and_modify(|count| *count += 1));
    let others = samples.iter().map(|cell| counts[cell] - 1).sum::<usize>() as f64 / samples.len() as f64;

    let (count, dimensions) = (positions.len() as f64, system.dimensions);
    let density = others / size.to_array()[..dimensions].iter().product::<f64>();
    let images = DVec3::select(bounds.periodic.into(), (2.0 * reach / bounds.lengths).ceil(), DVec3::ONE);
    count * packing(dimensions, density, 2.0 * reach).min(count * images.element_product())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::Scene;

    #[test]
    fn the_lists_are_foreseen_in_a_fluid_a_drop_and_a_narrow_box() {
        let cases = [
            ("box: (lengths: (20, 20, 20))", "", 2.0, 4000.0 / 8000.0),
            ("box: (lengths: (900, 900, 900))", "region: Block(x: (0, 20), y: (0, 20), z: (0, 20))", 2.0, 0.5),
            ("box: (lengths: (2, 2, 1000), tilt: (5, 0, 0))", "", 6.0, 1.0),
        ];
        for (bounds, region, cutoff, density) in cases {
            let text = format!(
                r#"(version: 1, units: Lj, {bounds}, species: {{ "A": () }},
                particles: [Random(count: 4000, species: "A", {region})], forces: [CustomPair(energy: "r", cutoff: {cutoff})])"#
            );
            let found = pairs_in_lists(&Scene::parse(&text, "test.ron").unwrap().system) / 4000.0;
            let expected = density * 4.0 / 3.0 * PI * (1.12_f64 * cutoff).powi(3);
            assert!((found / expected - 1.0).abs() < 0.1, "{bounds}: {found} for {expected}");
        }
    }
}
