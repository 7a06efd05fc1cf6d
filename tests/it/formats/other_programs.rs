//! MDAnalysis, gsd and ASE read what jostle writes, and jostle reads what they write.

use jostle::formats::{self, TrajectoryWriter};
use jostle::glam::{DQuat, DVec3};
use jostle::system::{System, Units};
use serde_json::{Value, json};

use super::{
    EVERYTHING, Folder, assert_images, assert_near, drifting, frame, options, random_system, species_names, unwrapped,
};
use crate::common;
use crate::workspace::{Workspace, number};

const FRAMES: usize = 16;

fn vectors(value: &Value) -> Vec<DVec3> {
    serde_json::from_value(value.clone()).unwrap_or_else(|_| panic!("{value}"))
}

/// Frames whose forces are twice their velocities.
fn write(folder: &Folder, name: &str, systems: &[System]) {
    let mut writer = TrajectoryWriter::create(folder.path(name)).unwrap();
    for (number, system) in (0..).zip(systems) {
        let forces: Vec<DVec3> = system.state.velocities.iter().map(|&velocity| 2.0 * velocity).collect();
        let (mut frame, virials) = (frame(system, number), vec![[1.0; 6]; system.len()]);
        (frame.forces, frame.atom_energy, frame.atom_virial) = (&forces, &system.particles.charges, &virials);
        writer.write(&frame).unwrap();
    }
}

#[test]
#[ignore = "needs Python"]
fn files_go_both_ways() {
    let folder = Folder::new();
    let systems = drifting(&random_system(EVERYTHING, Units::Metal), FRAMES);
    for name in ["a.gsd", "a.dump", "a.xyz", "a.xyz.gz", "a.dcd", "a.pdb"] {
        write(&folder, name, &systems);
    }
    // These programs know neither type labels nor ellipsoids in a data file.
    let plain = random_system(0b10_1101, Units::Metal);
    formats::write(folder.path("a.data"), &plain).unwrap();
    let seen = &common::json_lines(common::python_script("exchange.py").arg(folder.path("")))[0];

    let last = &systems[FRAMES - 1];
    for (reader, seen) in seen.as_object().unwrap() {
        eprintln!("{reader}");
        let (system, frames) = if reader.ends_with("data") { (&plain, 1) } else { (last, FRAMES) };
        assert_eq!(seen["frames"], frames);
        assert_geometry(seen, system, if reader.ends_with("pdb") { 3e-3 } else { 2e-5 });
        assert_properties(seen, system);
    }
    assert_eq!(seen.as_object().unwrap().len(), 11);
    assert_eq!((&seen["gsd"]["step"], &seen["mdanalysis dcd"]["time"]), (&json!(1500), &json!(7.5)));
    assert_rotation(&seen["gsd"], last);
    assert_their_files(&folder);
}

fn assert_geometry(seen: &Value, system: &System, tolerance: f64) {
    let edges = system.state.bounds.edges();
    assert_near(&vectors(&seen["cell"]), &[edges.x_axis, edges.y_axis, edges.z_axis], tolerance);
    // Each program has its own origin.
    let relative =
        |positions: Vec<DVec3>| positions.iter().map(|&position| position - positions[0]).collect::<Vec<_>>();
    if seen["whole"] == true {
        return assert_images(&relative(vectors(&seen["positions"])), system, -system.state.positions[0], tolerance);
    }
    let expected = if seen["unwrapped"] == true { unwrapped(system) } else { system.state.positions.clone() };
    assert_near(&relative(vectors(&seen["positions"])), &relative(expected), tolerance);
}

/// Whichever of them the reader reports.
fn assert_properties(seen: &Value, system: &System) {
    let (particles, velocities) = (&system.particles, &system.state.velocities);
    for (key, value) in seen.as_object().unwrap() {
        let scalars = |expected: &[f64]| {
            let found: Vec<f64> = serde_json::from_value(value.clone()).unwrap();
            assert!(
                found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5),
                "{key}"
            );
        };
        match key.as_str() {
            "velocities" => assert_near(&vectors(value), velocities, 1e-6),
            "forces" => assert_near(&vectors(value), &velocities.iter().map(|&v| 2.0 * v).collect::<Vec<_>>(), 1e-6),
            "masses" => scalars(&particles.masses),
            "charges" | "energies" => scalars(&particles.charges),
            "names" => assert_eq!(value, &json!(species_names(system))),
            "bonds" => assert_eq!(value, &json!(system.topology.bonds.atoms)),
            _ => {}
        }
    }
}

fn assert_rotation(seen: &Value, system: &System) {
    let quaternions = |key: &str| {
        let rows: Vec<[f64; 4]> = serde_json::from_value(seen[key].clone()).unwrap();
        rows.into_iter().map(|[w, x, y, z]| DQuat::from_xyzw(x, y, z, w))
    };
    for (index, (orientation, momentum)) in quaternions("orientation").zip(quaternions("angmom")).enumerate() {
        assert!(orientation.abs_diff_eq(system.state.orientations[index], 1e-6));
        let in_body = 0.5 * (orientation.conjugate() * momentum).xyz();
        assert_near(&[orientation * in_body], &[system.state.angular_momenta[index]], 1e-5);
    }
}

/// Each holds copper and oxygen, and in its last frame the oxygen is at (1, 2, 1.5).
fn assert_their_files(folder: &Folder) {
    for name in ["ase.xyz", "ase.data", "ase.pdb", "theirs.gsd", "theirs.dcd"] {
        let system = formats::read(folder.path(name), &options(Units::Metal, -1)).unwrap().system;
        assert_near(&system.state.positions[1..], &[DVec3::new(1.0, 2.0, 1.5)], 1e-6);
        assert_near(
            &[system.state.bounds.lengths, system.state.bounds.tilt],
            &[DVec3::new(6.0, 7.0, 8.0), DVec3::X],
            2e-3,
        );
        if !name.ends_with("dcd") {
            assert!((system.particles.masses[0] - 63.546).abs() < 1e-4, "{name}");
        }
        if !name.ends_with("dcd") && !name.ends_with("pdb") {
            assert_near(&system.state.velocities, &[DVec3::ZERO, 3.0 * DVec3::Y], 1e-5);
        }
    }
}

/// What OpenMM reads in each of these PDB files.
fn read_by_openmm(paths: &[std::path::PathBuf]) -> Vec<Value> {
    common::json_lines(common::python_script("read_back.py").args(paths))
}

#[test]
#[ignore = "needs Python"]
fn openmm_builds_a_system_from_written_water() {
    let system = "version: 1, units: Real, particles: [Water(model: Tip3p, count: 60)]";
    let workspace = Workspace::new(system, "Nve(steps: 2, dt: 1)", r#"Trajectory(path: "a.pdb", every: 2)"#);
    workspace.run("");
    let seen = &read_by_openmm(&[workspace.path("a.pdb")])[0];
    assert_eq!((&seen["particles"], &seen["atoms"][179]), (&json!(180), &json!(["H2", "H", "HOH", "60", "A"])));
    assert!((number(&seen["longest bond"]) - 0.9572).abs() < 2e-3, "{}", seen["longest bond"]);
}

#[test]
#[ignore = "needs Python and the samples"]
fn openmm_reads_all_of_the_samples_villin_back() {
    let (folder, original) = (Folder::new(), common::sample("villin_water.pdb"));
    let mut system = formats::read_openmm(common::sample("villin_amber14.xml"), &original, Units::Md).unwrap().system;
    // As a run gives them back, with the protein across a side of the box.
    let state = &mut system.state;
    (state.positions, state.images) = state.positions.iter().map(|&at| state.bounds.wrap(at + 2.0)).unzip();
    common::stdout(common::jostle().arg("convert").args([&original, &folder.path("converted.pdb")]));
    let seen = read_by_openmm(&[original, folder.write("run.pdb", &[system]), folder.path("converted.pdb")]);
    for copy in &seen[1..] {
        assert!(copy["atoms"] == seen[0]["atoms"] && copy["bonds"] == seen[0]["bonds"]);
        assert!(copy["particles"] == 8867 && number(&copy["longest bond"]) < 2.0, "{}", copy["longest bond"]);
    }
}
