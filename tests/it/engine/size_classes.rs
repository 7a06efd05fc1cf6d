//! Large and small particles have lists of their own reach, and miss no pair.

use jostle::Simulation;
use jostle::scene::Scene;
use jostle::system::Force;

use super::{assert_a_step_is_the_references, assert_forces_are_the_references};
use crate::common::{device, scene};

/// `within` is the cutoff among the small particles.
fn colloids(within: f64, fields: &str) -> Scene {
    scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1), "C": (mass: 4) }}, velocities: Temperature(2), {fields},
        particles: [Random(count: 12, species: "C"), Random(count: 1500, species: "A")], run: [Nve(steps: 1, dt: 0.01)],
        forces: [CustomPair(cutoff: {within}, energy: "k*(reach - r)^2", coeffs: {{ ("A", "A"): (k: 3, reach: {within}),
            ("A", "C"): (k: 1, reach: 3, cutoff: 3), ("C", "C"): (k: 1, reach: 5.5, cutoff: 5.5) }})]"#
    ))
}

fn follow(simulation: &mut Simulation) {
    for _ in 0..5 {
        simulation.advance(11).unwrap();
        assert_forces_are_the_references(simulation);
        assert_a_step_is_the_references(simulation, 3e-4);
    }
}

#[test]
fn every_pair_is_found_in_any_box() {
    let boxes = [
        "box: (lengths: (15, 15, 15))",
        "box: (lengths: (16, 15, 17), tilt: (5, -3, 4), periodic: (true, true, true))",
        "box: (lengths: (15, 15, 15), periodic: (true, false, true))",
        "dimensions: 2, box: (lengths: (40, 40))",
        // So narrow that large particles meet more than one image.
        "box: (lengths: (10, 18, 18))",
    ];
    for fields in boxes {
        println!("{fields}");
        let mut simulation = colloids(1.0, fields).start(&device()).unwrap();
        follow(&mut simulation);
        assert!(simulation.statistics().rebuilds > 3);
    }
}

#[test]
fn a_short_cutoff_can_be_made_longer() {
    let mut simulation = colloids(1.0, "box: (lengths: (15, 15, 15))").start(&device()).unwrap();
    simulation.advance(5).unwrap();
    let lengthen = |forces: &mut [Force]| {
        let pair = forces[0].interaction.pair_coefficients_mut().unwrap().get_mut(0, 0);
        pair.cutoff = 2.5;
        pair.values.iter_mut().filter(|value| **value == 1.0).for_each(|reach| *reach = 2.5);
    };
    simulation.edit_coefficients(lengthen).unwrap();
    follow(&mut simulation);
}
