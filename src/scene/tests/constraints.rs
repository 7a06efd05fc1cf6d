//! Hydrogens are found whatever mass they have been given.

use super::scene;

/// The pairs that `constraint` holds in methanol and a molecule of water, whose hydrogens weigh `hydrogen`.
fn held(hydrogen: f64, water_bonds: bool, constraint: &str) -> Vec<[u32; 2]> {
    let less = |mass: f64, count: f64| mass - count * (hydrogen - 1.008);
    let masses = [less(12.011, 3.0), less(15.999, 1.0), hydrogen, hydrogen, hydrogen, hydrogen];
    let masses = masses.into_iter().chain([less(15.999, 2.0), hydrogen, hydrogen]);
    let particle = |(index, mass): (usize, f64)| {
        let position = [(9, 9), (10, 9), (9, 10)].get(index.wrapping_sub(6)).copied().unwrap_or((index, 0));
        format!(r#"(species: "X", mass: {mass}, position: ({}, {}, 0)),"#, position.0, position.1)
    };
    let particles: String = masses.enumerate().map(particle).collect();
    let bonds = [(1, 2), (1, 3), (1, 4), (1, 5), (2, 6), (7, 8), (7, 9)];
    let bonds = bonds[..if water_bonds { 7 } else { 5 }].iter().map(|pair| format!(r#"(type: "b", atoms: {pair:?}),"#));
    let scene = scene(&format!(
        r#"units: Real, box: (lengths: (20, 20, 20)), species: {{ "X": (mass: 72) }},
        particles: [List(particles: [{particles}], bonds: [{}])],
        forces: [HarmonicBond(coeffs: (b: (k: 1, r0: 1)))], constraints: [{constraint}]"#,
        bonds.collect::<String>()
    ));
    scene.system.constraints.iter().map(|held| held.atoms.map(|atom| atom + 1)).collect()
}

#[test]
fn repartitioned_hydrogens_are_held_and_their_carbon_is_not() {
    for hydrogen in [1.008, 1.5, 3.024, 4.0, 4.032] {
        assert_eq!(
            held(hydrogen, true, "HydrogenBonds"),
            [[1, 3], [1, 4], [1, 5], [2, 6], [7, 8], [7, 9]],
            "{hydrogen}"
        );
        for water_bonds in [true, false] {
            assert_eq!(held(hydrogen, water_bonds, "RigidWater"), [[7, 8], [7, 9], [8, 9]], "{hydrogen}");
        }
    }
}

/// Methanol and a molecule of water, with these other fields.
fn methanol(fields: &str) -> String {
    let particle = |(index, species): (usize, char)| {
        let position = [(9, 9), (10, 9), (9, 10)].get(index.wrapping_sub(6)).copied().unwrap_or((index, 0));
        format!(r#"(species: "{species}", position: ({}, {}, 0), velocity: (0, 0, 0.01)),"#, position.0, position.1)
    };
    let particles: String = "COHHHHOHH".chars().enumerate().map(particle).collect();
    let bonds =
        [(1, 2), (1, 3), (1, 4), (1, 5), (2, 6), (7, 8), (7, 9)].map(|pair| format!(r#"(type: "b", atoms: {pair:?})"#));
    format!(
        r#"units: Real, box: (lengths: (20, 20, 20)), species: {{ "C": (mass: 12), "O": (mass: 16), "H": (mass: 1) }},
        particles: [List(particles: [{particles}], bonds: [{}])],
        forces: [HarmonicBond(coeffs: (b: (k: 1, r0: 1)))], {fields}"#,
        bonds.join(",")
    )
}

#[test]
fn hydrogens_take_mass_from_their_partners_but_not_in_rigid_water() {
    let system = scene(&methanol("hydrogen_mass: 3, constraints: [RigidWater]")).system;
    assert_eq!(system.particles.masses, [6.0, 14.0, 3.0, 3.0, 3.0, 3.0, 16.0, 1.0, 1.0]);
    let energies = system.particles.masses.iter().zip(&system.state.velocities).map(|(mass, v)| mass * v.z * v.z);
    assert!((energies.sum::<f64>() - 50e-4).abs() < 1e-15);
    assert_eq!(scene(&methanol("hydrogen_mass: 3")).system.particles.masses[6..], [12.0, 3.0, 3.0]);

    let text = format!("(version: 1, {})", methanol("hydrogen_mass: 4.5"));
    let refusal = crate::scene::Scene::parse(&text, "test.ron").unwrap_err().to_string();
    assert!(refusal.contains("particle 1 under half as heavy"), "{refusal}");
}
