//! Rigid bodies, against closed forms and against the same molecules held by constraints.

use jostle::Device;
use jostle::glam::DVec3;
use jostle::scene::Scene;

use super::{assert_near, mean, momenta, sample, start, totals, unwrapped};
use crate::common::{lennard_jones, scene};

on_both_devices!(
    a_free_top_precesses_and_keeps_its_shape,
    rigid_water_moves_as_constrained_water_does,
    free_bodies_press_as_a_gas_of_their_centres,
    flat_bodies_keep_their_energy,
);

fn list(places: &[&str]) -> String {
    let particles = places.iter().map(|place| format!(r#"(species: "A", molecule: 1, position: {place})"#));
    format!("List(particles: [{}])", particles.collect::<Vec<_>>().join(", "))
}

/// A square is a symmetric top with moments 2, 2 and 4, whose axis goes round the angular momentum at the rate L/2.
fn a_free_top_precesses_and_keeps_its_shape(device: &Device) {
    let square = list(&["(1, 0, 0)", "(0, 1, 0)", "(-1, 0, 0)", "(0, -1, 0)"]);
    let mut scene = scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, box: (lengths: (3, 3, 3)), particles: [{square}], rigid: All,
        run: [Nve(steps: 2000, dt: 0.002)]"#
    ));
    let (turning, drift) = (DVec3::new(1.0, 0.0, 1.5), DVec3::new(1.0, -2.0, 0.5));
    scene.system.state.velocities = unwrapped(&scene.system).iter().map(|&arm| drift + turning.cross(arm)).collect();
    let mut simulation = start(&scene, device);
    simulation.advance(2000).unwrap();
    let (system, momentum) = (simulation.system().unwrap(), turning * DVec3::new(2.0, 2.0, 4.0));
    let arms: Vec<DVec3> = unwrapped(system).iter().map(|place| place - 4.0 * drift).collect();
    let expected = jostle::glam::DQuat::from_scaled_axis(momentum / 2.0 * 4.0) * DVec3::Z;
    assert!(arms[0].cross(arms[1]).distance(expected) < 1e-3, "{arms:?}");
    assert!(arms.iter().all(|arm| (arm.length() - 1.0).abs() < 2e-5), "{arms:?}");
    let found: DVec3 = arms.iter().zip(momenta(system)).map(|(arm, own)| arm.cross(own - drift)).sum();
    assert!(found.distance(momentum) < 2e-4, "{found}");
}

fn rigid_water_moves_as_constrained_water_does(device: &Device) {
    for stage in [
        "Langevin(steps: 20, dt: 0.002, temperature: 300, tau: 0.1)",
        "Npt(steps: 20, dt: 0.002, temperature: 300, tau: 0.1, pressure: 1, tau_p: 1, compressibility: 4.5e-5, coupling: Flexible)",
        "Brownian(steps: 5, dt: 0.002, temperature: 300, friction: 3000)",
        "Minimize(steps: 8)",
    ] {
        let [found, expected] = [("rigid: Molecules(from: 1, to: 40),", device), ("", &Device::Reference)].map(|(rigid, device)| {
            let scene = scene(&format!(
                "units: Md, particles: [Water(model: Spce, count: 64)], {rigid} velocities: Temperature(300), run: [{stage}],
                forces: [LennardJones(cutoff: 0.6, switch: 0.5), Coulomb(cutoff: 0.6, method: Dsf(alpha: 2))]"
            ));
            let mut simulation = start(&scene, device);
            simulation.advance(simulation.last_step()).unwrap();
            totals(&mut simulation)
        });
        println!("{stage}");
        assert!((found.potential - expected.potential).abs() < 0.05, "{found:?}\n{expected:?}");
        assert_near(found.temperature, expected.temperature, 1e-4);
        assert!(
            (0..6).all(|part| (found.pressure_tensor[part] - expected.pressure_tensor[part]).abs() < 5.0),
            "{found:?}\n{expected:?}"
        );
    }
}

fn free_bodies_press_as_a_gas_of_their_centres(device: &Device) {
    let (rod, lump) =
        (list(&["(0, 0, 0)", "(1, 0, 0)", "(3, 0, 0)"]), list(&["(0, 0, 0)", "(1, 0, 0)", "(0, 2, 0)", "(1, 1, 1)"]));
    let scene = scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, box: (lengths: (10, 10, 10)), rigid: All, velocities: Temperature(2),
        particles: [Molecules(of: {rod}, count: 60), Molecules(of: {lump}, count: 40, lattice: Bcc)],
        run: [Langevin(steps: 1, dt: 0.01, temperature: 2, tau: 0.1)]"#
    ));
    let mut simulation = start(&scene, device);
    assert_near(totals(&mut simulation).kinetic, 60.0 * 5.0 + 40.0 * 6.0, 1e-5);
    let rows = sample(&mut simulation, 150, 10);
    assert_near(mean(&rows, |row| row.temperature), 2.0, 0.02);
    assert_near(mean(&rows, |row| row.pressure), 100.0 * 2.0 / 1000.0, 0.03);
}

fn flat_bodies_keep_their_energy(device: &Device) {
    let (rod, corner) = (list(&["(0, 0)", "(0.8, 0)"]), list(&["(0, 0)", "(0.8, 0)", "(0, 0.8)"]));
    let scene = scene(&format!(
        r#"units: Lj, dimensions: 2, species: {{ "A": (mass: 1) }}, box: (lengths: (14, 14)), rigid: All,
        particles: [Molecules(of: {corner}, count: 15, min_distance: 1), Molecules(of: {rod}, count: 15, min_distance: 1)],
        velocities: Temperature(1), forces: [{}], run: [Nve(steps: 1, dt: 0.002)]"#,
        lennard_jones(2.5)
    ));
    let mut simulation = start(&scene, device);
    let first = totals(&mut simulation);
    assert_near(first.kinetic, (30.0 * 3.0 - 2.0) / 2.0, 1e-5);
    assert!(
        sample(&mut simulation, 5, 100)
            .iter()
            .all(|row| (row.total - first.total).abs() < 0.02 && row.kinetic != first.kinetic)
    );
}

#[test]
fn a_nearly_linear_body_keeps_its_energy() {
    let bent = list(&["(0, 0, 0)", "(1, 0.03, 0)", "(2, 0, 0)"]);
    let scene = scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, box: (lengths: (7, 7, 7)), rigid: All, velocities: Temperature(1),
        particles: [Molecules(of: {bent}, count: 10, min_distance: 1)], forces: [{}], run: [Nve(steps: 1, dt: 5e-4)]"#,
        lennard_jones(2.5)
    ));
    let mut simulation = start(&scene, &Device::Reference);
    let first = totals(&mut simulation).total;
    assert!((sample(&mut simulation, 1, 2000)[0].total - first).abs() < 0.02);
}

#[test]
fn what_cannot_be_rigid_is_named() {
    let (pair, point) = (list(&["(1, 1, 1)", "(2, 1, 1)"]), list(&["(1, 1, 1)", "(1, 1, 1)"]));
    for (fields, cause) in [
        (format!("particles: [{point}]"), "molecule 1 cannot be a rigid body: its sites are all in one place"),
        (
            format!(
                "particles: [Molecules(of: {pair}, count: 2)], constraints: [Distances(length: 1, pairs: [(2, 3)])]"
            ),
            "the constraint on particles 2 and 3 reaches out of a rigid body",
        ),
        (
            format!("particles: [{pair}], run: [Nve(steps: 1, dt: 1, frozen: Ids([1]))]"),
            "only a part of the rigid body",
        ),
        (format!("particles: [Molecules(of: {pair}, count: 90, min_distance: 2)]"), "there is room for only"),
        (r#"particles: [Random(count: 3, species: "A")]"#.to_owned(), "no molecule has two"),
    ] {
        let text = format!(
            r#"(version: 1, units: Lj, species: {{ "A": () }}, box: (lengths: (5, 5, 5)), rigid: All, {fields})"#
        );
        let error = Scene::parse(&text, "test.ron").unwrap_err();
        assert!(error.message().contains(cause) && error.place().is_some(), "{error}");
    }
}
