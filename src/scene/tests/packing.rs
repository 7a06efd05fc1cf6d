//! `Random` and `Chains` where space is short or systems are large.

use std::cell::Cell;
use std::f64::consts::PI;

use glam::DVec3;

use super::builders::closest;
use super::{assert_close, scene, text};
use crate::scene::{Loading, Scene};

fn build(fields: &str, loading: Loading) -> Scene {
    Scene::parse_with(&text(fields), "test.ron".as_ref(), loading).unwrap()
}

fn as_first_release(fields: &str) -> Scene {
    build(fields, Loading { as_first_release: true, ..Loading::default() })
}

#[test]
fn random_particles_reach_the_documented_packing_at_any_size() {
    for (dimensions, density) in [(3, 0.38 * 6.0 / PI), (2, 0.54 * 4.0 / PI)] {
        for count in [2, 5, 13, 200, 3000] {
            let builder = format!(r#"Random(count: {count}, density: {density}, species: "A", min_distance: 1)"#);
            let system = scene(&format!("dimensions: {dimensions}, particles: [{builder}]")).system;
            assert!(system.len() == count && closest(&system) >= 1.0 - 1e-12, "{builder}");
        }
    }
}

#[test]
fn random_particles_fill_the_gaps_of_earlier_ones_in_a_tilted_box() {
    let random = |count: u32| format!(r#"Random(count: {count}, species: "A", min_distance: 1)"#);
    let builders = [700, 20, 5].map(random).join(", ");
    let system = scene(&format!("box: (lengths: (10, 10, 10), tilt: (3, -4, 2)), particles: [{builders}]")).system;
    assert!(system.len() == 725 && closest(&system) >= 1.0 - 1e-12);
}

/// Random sequential addition of spheres saturates at 0.3841 (Zhang and Torquato, 2013).
#[test]
fn random_particles_jam_where_they_are_known_to() {
    let fields = r#"particles: [Random(count: 1000, density: 1, species: "A", min_distance: 1)]"#;
    let error = Scene::parse(&text(fields), "test.ron").unwrap_err();
    let placed: f64 = error.message().split(' ').find_map(|word| word.parse().ok()).unwrap();
    assert_close(placed * PI / 6000.0, 0.3841, 0.01);
}

#[test]
fn a_small_region_of_a_large_box_gets_its_density() {
    let ball = 4.0 / 3.0 * PI * 512.0;
    let cases = [
        ("", "Sphere(center: (0, 0, 0), radius: 8)", ball),
        ("tilt: (300, 100, 50)", "Sphere(center: (500, 500, 500), radius: 8)", ball),
        ("tilt: (300, 100, 50)", "Block(x: (500, 510), y: (500, 520), z: (0, 10))", 2000.0),
        (
            "",
            "Any([Sphere(center: (9, 9, 9), radius: 8), Block(x: (900, 910), y: (900, 910), z: (900, 905))])",
            ball + 500.0,
        ),
    ];
    for (tilt, region, volume) in cases {
        let builder = format!(r#"Random(density: 0.72, species: "A", min_distance: 1, region: {region})"#);
        let fields =
            format!("box: (lengths: (1000, 1000, 1000), {tilt}), particles: [{builder}], selections: (s: {region})");
        let system = scene(&fields).system;
        assert_close(system.len() as f64, 0.72 * volume, 0.01 * volume);
        assert!(closest(&system) >= 1.0 - 1e-9 && !system.particles.selections.contains(&0), "{region}");
    }
    let chains = r#"Chains(count: 9, length: 5, species: "A", bond: "b", bond_length: 1, region: Sphere(center: (0, 0, 0), radius: 4))"#;
    let system = scene(&format!("box: (lengths: (1000, 1000, 1000)), particles: [{chains}]")).system;
    assert!(system.state.positions.iter().all(|&position| system.state.bounds.nearest(position).length() <= 4.0));
}

#[test]
fn a_strong_tilt_hides_no_neighbor() {
    let fields = r#"box: (lengths: (6, 6, 6), tilt: (240, 0, 0)), particles: [Random(count: 100, species: "A", min_distance: 1)]"#;
    assert!(closest(&scene(fields).system) >= 1.0 - 1e-9);
}

/// A melt with no knot takes some 35 sweeps, each of which reports.
#[test]
fn a_knot_does_not_hold_up_a_large_melt() {
    let melt =
        r#"particles: [Chains(count: 500, length: 100, density: 0.85, species: "A", bond: "b", bond_length: 0.97)]"#;
    let reports = Cell::new(0);
    let scene = build(melt, Loading { progress: &|_, _| reports.set(reports.get() + 1), ..Loading::default() });
    assert!((25..60).contains(&reports.get()), "{reports:?}");
    assert!(scene.warnings[0].contains("`Minimize`"));
}

/// The numbers are those of release 0.1.0.
#[test]
fn particles_can_start_where_the_first_release_put_them() {
    let last = |scene: Scene| *scene.system.state.positions.last().unwrap();
    let trapped = r#"box: (lengths: (90, 90, 90)), particles: [
        Lattice(kind: Sc, constant: 0.5, repeat: (6, 6, 6), species: "A"),
        Chains(count: 2010, length: 10, species: "A", bond: "b", bond_length: 1),
        Chains(count: 1, length: 3, species: "A", bond: "b", bond_length: 1, region: Block(x: (0, 2), y: (0, 2), z: (0, 2))),
    ]"#;
    assert_close(
        last(as_first_release(trapped)).distance(DVec3::new(
            0.21501311696432962,
            0.07519139777175876,
            0.9631023863969634,
        )),
        0.0,
        1e-6,
    );
    let dense = r#"particles: [
        Random(count: 3000, density: 0.62, species: "A", min_distance: 1), Random(count: 50, species: "A", min_distance: 0.9)]"#;
    assert_close(
        last(scene(dense)).distance(DVec3::new(5.186462135038114, 5.575628501723551, 2.5890547027918283)),
        0.0,
        1e-6,
    );
    let corner = r#"box: (lengths: (100, 100, 100)),
        particles: [Random(density: 0.5, species: "A", region: Sphere(center: (0, 0, 0), radius: 6))]"#;
    assert_eq!(as_first_release(corner).system.len(), 465);
}
