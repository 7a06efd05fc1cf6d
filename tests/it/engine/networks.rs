//! Large networks of constraints, which many workgroups share.

use jostle::scene::Scene;
use jostle::{Device, Simulation};

use super::{has_buffer, state};
use crate::common::{device, scene};

const BEADS: usize = 700;

/// One chain with a light bead on each of its own. Every other bond goes half of `width` to the side, and the next one back.
fn zigzag(width: f64, stage: &str) -> Scene {
    let (along, mut place) = ((1.0 - 0.25 * width * width).sqrt(), [1.0, 1.0, 1.0]);
    let (mut particles, mut bonds) = (Vec::new(), Vec::new());
    for bead in 0..BEADS {
        let side = if bead % 2 == 0 { 0.5 * width } else { -0.5 * width };
        place = [place[0] + along, place[1] + side, place[2]];
        let [x, y, z] = place;
        particles.push(format!(
            r#"(species: "C", position: ({x}, {y}, {z})), (species: "H", position: ({x}, {y}, {}))"#,
            z + 1.0
        ));
        bonds.push(format!(r#"(type: "b", atoms: ({}, {}))"#, 2 * bead + 1, 2 * bead + 2));
        bonds.extend((bead > 0).then(|| format!(r#"(type: "b", atoms: ({}, {}))"#, 2 * bead - 1, 2 * bead + 1)));
    }
    scene(&format!(
        r#"units: Lj, box: (lengths: (720, 12, 12)), species: {{ "C": (mass: 12), "H": (mass: 1) }}, run: [{stage}],
        particles: [List(particles: [{}], bonds: [{}])], velocities: Temperature(1), constraints: [Bonds(["b"])],
        forces: [HarmonicBond(coeffs: {{ "b": (k: 1, r0: 1) }}), Push(force: (0.5, 1, 0), selection: Ids(from: 1, to: 600))]"#,
        particles.join(","),
        bonds.join(",")
    ))
}

/// Gives the GPU's simulation after 24 steps, once it is seen to be where the reference's is.
fn follow(scene: &Scene) -> Simulation {
    let [mut found, mut expected] = [device(), Device::Reference].map(|device| scene.start(&device).unwrap());
    let [end, reference] = [&mut found, &mut expected].map(|simulation| {
        simulation.advance(24).unwrap();
        state(simulation)
    });
    for constraint in &scene.system.constraints {
        let [a, b] = constraint.atoms.map(|atom| end.unwrapped(atom as usize));
        assert!((a.distance(b) - 1.0).abs() < 1e-6, "{constraint:?}: {}", a.distance(b));
    }
    let apart = (0..2 * BEADS).map(|index| end.unwrapped(index).distance(reference.unwrapped(index)));
    let farthest = apart.fold(0.0, f64::max);
    assert!(farthest < 1e-4, "{farthest:e}");
    found
}

fn patch_bytes(simulation: &Simulation) -> u64 {
    assert!(has_buffer(simulation, "patch_corrections"));
    simulation.statistics().device_bytes["patch_corrections"]
}

#[test]
fn patches_of_a_bent_chain_agree_with_the_whole() {
    for stage in ["Nve(steps: 1, dt: 0.02)", "Bussi(steps: 1, dt: 0.02, temperature: 1, tau: 1)"] {
        let scene = zigzag(1.2, stage);
        let at_first = patch_bytes(&scene.start(&device()).unwrap());
        assert!(at_first > 16 * 2 * BEADS as u64 && patch_bytes(&follow(&scene)) == at_first, "{stage}");
    }
}

/// A push goes far along a chain that is nearly straight.
#[test]
fn halos_that_are_too_shallow_are_deepened() {
    let scene = zigzag(0.35, "Nve(steps: 1, dt: 0.02)");
    assert!(patch_bytes(&follow(&scene)) != patch_bytes(&scene.start(&device()).unwrap()));
}
