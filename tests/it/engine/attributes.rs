//! Numbers that each particle has: where they come from, the formulas that read them, and lists that follow sizes.

use jostle::run::{Options, Output, Run};
use jostle::scene::Scene;
use jostle::{Device, Request};

use super::{assert_a_step_is_the_references, assert_forces_are_the_references, state};
use crate::common::{device, scene};

/// Soft spheres whose unlike pairs reach further than the mean of their own cutoffs.
fn sizes(stage: &str) -> Scene {
    scene(&format!(
        r#"units: Lj, species: {{ "A": () }}, particles: [Random(count: 900, density: 0.9, species: "A")],
        attributes: {{ "d": PowerLaw(exponent: -3, from: 0.5, to: 2.5), "k": "10 + sin(x)" }}, velocities: Temperature(2),
        forces: [CustomPair(energy: "k1*k2*0.1*(cutoff - r)^2", cutoff: "0.5*(d1 + d2) + 0.2*abs(d1 - d2)")], run: [{stage}]"#
    ))
}

#[test]
fn the_energy_is_the_sum_over_all_pairs() {
    let scene = sizes("");
    let (state, [d, k]) = (&scene.system.state, ["d", "k"].map(|name| scene.system.particles.attribute(name).unwrap()));
    let energy = |a: usize, b: usize| {
        let r = state.bounds.nearest(state.positions[a] - state.positions[b]).length();
        0.1 * k[a] * k[b] * (0.5 * (d[a] + d[b]) + 0.2 * (d[a] - d[b]).abs() - r).max(0.0).powi(2)
    };
    let expected: f64 = (0..900).flat_map(|a| (0..a).map(move |b| energy(a, b))).sum();
    let found = scene.start(&Device::Reference).unwrap().observe(Request::TOTALS).unwrap().potential;
    assert!((found / expected - 1.0).abs() < 1e-12, "{found} against {expected}");
    // The mean of d⁻³ from 0.5 to 2.5.
    assert!((d.iter().sum::<f64>() / 900.0 - 5.0 / 6.0).abs() < 0.04);
}

#[test]
fn lists_that_follow_the_sizes_miss_no_pair() {
    let mut simulation = sizes("Nve(steps: 1, dt: 0.01)").start(&device()).unwrap();
    for _ in 0..6 {
        simulation.advance(11).unwrap();
        assert_forces_are_the_references(&mut simulation);
        assert_a_step_is_the_references(&mut simulation, 3e-4);
    }
    assert!(simulation.statistics().rebuilds > 3);
    for rate in [2, -2] {
        let mut simulation = sizes(&format!("Nve(steps: 60, dt: 0.01, deform: (lx: {rate}, ly: {rate}, lz: {rate}))"))
            .start(&device())
            .unwrap();
        for _ in 0..12 {
            simulation.advance(5).unwrap();
            assert_forces_are_the_references(&mut simulation);
        }
    }
}

#[test]
fn a_checkpoint_changes_no_bit() {
    let bodies = scene(
        "units: Md, particles: [Water(model: Tip4pEw, count: 64)], rigid: Molecules(from: 1, to: 30),
        forces: [LennardJones(cutoff: 0.6), Coulomb(cutoff: 0.6, method: Dsf(alpha: 2))], velocities: Temperature(300),
        run: [Bussi(steps: 60, dt: 0.002, temperature: 300, tau: 0.1)]",
    );
    for scene in [sizes("Nve(steps: 60, dt: 0.01)"), bodies] {
        for device in [device(), Device::Reference] {
            let (mut whole, folder) = (scene.start(&device).unwrap(), tempfile::tempdir().unwrap());
            whole.advance(60).unwrap();
            let run = |options: Options| {
                let outputs = [Output::thermo(7), Output::checkpoint("run.checkpoint", 1000)];
                let mut run = Run::start(scene.start(&device).unwrap(), &outputs, options).unwrap();
                run.advance_to_end().unwrap();
                run.finish().unwrap();
                run.into_simulation()
            };
            run(Options::new(folder.path()).steps(33));
            assert!(
                state(&mut run(Options::new(folder.path()).resume(folder.path().join("run.checkpoint"))))
                    == state(&mut whole)
            );
        }
    }
}

#[test]
fn bonded_and_external_formulas_read_them() {
    let scene = scene(
        r#"units: Lj, species: { "A": (mass: 2), "B": () }, box: (lengths: (9, 9, 9)),
        particles: [List(particles: [(species: "A", position: (1, 1, 1)), (species: "B", position: (4, 1, 1))],
            bonds: [(type: "b", atoms: (1, 2))])],
        attributes: { "d": [0.5, 1.5], "w": { "A": 3, "B": 5 } },
        forces: [CustomBonded(energy: "k*(distance(p1, p2) - d1 - d2)^2 + w2", on: Bonds, coeffs: { "b": (k: 7) }),
            CustomExternal(energy: "mass*w1*x1")]"#,
    );
    for device in [device(), Device::Reference] {
        let terms = scene.start(&device).unwrap().observe(Request::TOTALS).unwrap().terms;
        assert!(
            (terms["CustomBonded"] - 12.0).abs() < 1e-5 && (terms["CustomExternal"] - 26.0).abs() < 1e-5,
            "{terms:?}"
        );
    }
}

#[test]
fn they_go_through_files_and_come_back_as_columns() {
    let (first, folder) = (sizes(""), tempfile::tempdir().unwrap());
    for name in ["a.xyz", "a.lammpstrj", "a.gsd"] {
        jostle::formats::write(folder.path().join(name), &first.system).unwrap();
        let text = format!(
            r#"(version: 1, units: Lj, particles: [File(path: "{name}", replicate: (2, 1, 1))], attributes: {{ "s": Column("d_d") }})"#
        );
        let again = Scene::parse(&text, folder.path().join("again.ron")).unwrap();
        let pairs = again
            .system
            .particles
            .attribute("s")
            .unwrap()
            .iter()
            .zip(first.system.particles.attribute("d").unwrap().iter().cycle());
        assert_eq!(pairs.filter(|(found, expected)| (*found - *expected).abs() < 1e-6).count(), 1800, "{name}");
    }
}

#[test]
fn mistakes_are_named() {
    for (attribute, force, cause) in [
        ("[1, 2]", r#"energy: "r", cutoff: 1"#, "2 values for 8 particles"),
        (r#"Column("size")"#, r#"energy: "r", cutoff: 1"#, "no builder's file has a column `size`"),
        (r#""log(x - 1)""#, r#"energy: "r", cutoff: 1"#, "particle 1 gets no `d`"),
        (r#""id""#, r#"energy: "r", cutoff: "r + d1""#, "a cutoff needs a bound"),
        (r#""id""#, r#"energy: "r", cutoff: "1/(d1 + d2 - 3)^2""#, "the cutoff has no bound"),
        (r#""id""#, r#"energy: "d1*r + d2", cutoff: 2"#, "if 1 and 2 change places"),
    ] {
        let text = format!(
            r#"(version: 1, units: Lj, species: {{ "A": () }}, attributes: {{ "d": {attribute} }}, forces: [CustomPair({force})],
            particles: [Lattice(kind: Sc, constant: 3, repeat: (2, 2, 2), species: "A")])"#
        );
        let error = Scene::parse(&text, "test.ron").unwrap_err();
        assert!(error.message().contains(cause) && error.place().is_some(), "{error}");
    }
}

#[test]
fn convert_keeps_them_and_a_diameter_is_a_length() {
    let folder = tempfile::tempdir().unwrap();
    let fields = r#"units: Md, species: { "Ar": () }, particles: [Lattice(kind: Sc, constant: 1, repeat: (2, 1, 1), species: "Ar")],
        attributes: { "diameter": [0.5, 0.25], "tag": [3, 4] }"#;
    jostle::formats::write(folder.path().join("a.dump"), &scene(fields).system).unwrap();
    for [from, to] in [["a.dump", "b.gsd"], ["b.gsd", "c.xyz"]] {
        crate::common::stdout(crate::common::jostle().current_dir(folder.path()).args(["convert", from, to]));
        let text = format!(
            r#"(version: 1, units: Real, particles: [File(path: {to:?})],
            attributes: {{ "diameter": Column("d_diameter"), "tag": Column("d_tag") }})"#
        );
        let read = Scene::parse(&text, folder.path().join("test.ron")).unwrap();
        let [diameters, tags] = ["diameter", "tag"].map(|name| read.system.particles.attribute(name).unwrap());
        assert!((diameters[0] - 5.0).abs() < 1e-12 && tags == [3.0, 4.0], "{to}: {diameters:?} {tags:?}");
        assert!(read.warnings.iter().any(|warning| warning.contains("dimension is unknown")));
    }
}
