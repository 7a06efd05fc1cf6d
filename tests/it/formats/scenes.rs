//! What a file's fields come to in a scene, and in the files of its run.

use std::fs;

use jostle::formats::{self, ReadOptions};
use jostle::glam::DVec3;
use jostle::scene::Scene;
use jostle::{Device, Request};

use super::written::{NAMED, atom_names};
use super::{EVERYTHING, Folder, assert_near, assert_refused, random_system, unwrapped};
use crate::workspace::Workspace;

/// The scene with these `fields`, beside a file of this name and content.
fn load(name: &str, content: impl AsRef<[u8]>, fields: &str) -> jostle::Result<Scene> {
    let folder = Folder::new();
    folder.put(name, content);
    Scene::parse(&format!("(version: 1, particles: [File(path: {name:?})], {fields})"), folder.path("scene.ron"))
}

#[test]
fn no_force_takes_coefficients_that_mean_something_else() {
    let file = |title: &str, rest: &str| {
        let header = "2 atoms\n1 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi";
        format!("{title}\n{header}\nMasses\n\n1 12\nAtoms\n\n1 1 1 1 1\n2 1 5 1 1\nPair Coeffs\n\n1 0.1 {rest}\n")
    };
    let (taken, given) =
        ("LennardJones(cutoff: 4)", r#"LennardJones(cutoff: 4, coeffs: {("1", "1"): (epsilon: 1, sigma: 3)})"#);
    let load = |text: &str, force: &str| load("a.data", text, &format!("units: Real, forces: [{force}]"));
    assert!(load(&file("units = real", "3"), taken).unwrap().warnings.is_empty());
    let cases = [
        (file("units = metal", "3"), "in `metal` units"),
        (file("title", "3\nBondBond Coeffs\n\n1 0 1.5 1.5"), "also has `BondBond Coeffs`"),
        (file("title", "3 1O.0"), "line 16 has `1O.0`"),
    ];
    for (text, words) in cases {
        assert_refused(load(&text, taken), Some(14), words);
        load(&text, given).unwrap();
    }
    assert!(load(&file("title", "3\nIsotopes\n\n1 13\n2 12"), taken).unwrap().warnings[0].contains("`Isotopes`"));
}

#[test]
fn fixed_atoms_are_a_selection_to_freeze() {
    let file =
        |mask: &str| format!("2\nProperties=species:S:1:pos:R:3:move_mask:L:3\nCu 0 0 0 {mask}\nCu 3 0 0 T T T\n");
    let load = |mask: &str, frozen: &str| {
        let forces = "forces: [Gravity(acceleration: (0, 0, 1))]";
        load("a.xyz", file(mask), &format!("units: Metal, {forces}, run: [Nve(steps: 2, dt: 1, {frozen})]"))
    };
    let scene = load("F F F", r#"frozen: "fixed""#).unwrap();
    let mut simulation = scene.start(&Device::Reference).unwrap();
    simulation.advance(2).unwrap();
    assert_near(&simulation.system().unwrap().state.positions, &[DVec3::ZERO, DVec3::new(3.0, 0.0, 2.0)], 1e-9);
    assert!(scene.warnings.is_empty() && load("F F F", "").unwrap().warnings[0].contains("frozen: \"fixed\""));
    assert_refused(load("F T F", ""), None, "along some axes only");
}

#[test]
fn a_sphere_keeps_its_angular_velocity_under_the_scene_s_mass() {
    let dump = "ITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS id type x y z radius omegax\n1 1 1 1 1 0.5 3\n";
    let system = load("a.dump", dump, r#"units: Lj, species: {"1": (mass: 7)}"#).unwrap().system;
    assert_near(&system.state.angular_momenta, &[0.4 * 7.0 * 0.25 * 3.0 * DVec3::X], 1e-14);
}

#[test]
fn the_moments_of_inertia_of_a_gsd_file_are_honoured() {
    let mut system = random_system(0b1_0000, jostle::system::Units::Lj);
    system.state.velocities.fill(DVec3::ZERO);
    let mut bytes = fs::read(Folder::new().write("a.gsd", std::slice::from_ref(&system))).unwrap();
    let energy = |bytes: &[u8], device: &Device| {
        let mut simulation = load("a.gsd", bytes, "units: Lj")?.start(device)?;
        simulation.observe(Request::TOTALS).map(|seen| seen.kinetic)
    };
    let before = energy(&bytes, &Device::Reference).unwrap();
    // Only the first ellipsoid gets other moments.
    let spelled = |moments: DVec3| bytemuck::cast::<_, [u8; 12]>(moments.as_vec3());
    let solid = system.moments_of_inertia(2);
    let place = bytes.windows(12).position(|found| found == spelled(solid)).unwrap();
    bytes[place..][..12].copy_from_slice(&spelled(2.0 * solid));
    let spin = system.state.orientations[2].conjugate() * system.state.angular_momenta[2];
    for device in [Device::Reference, crate::common::device()] {
        let expected = before - 0.25 * spin.dot(spin / solid);
        assert!((energy(&bytes, &device).unwrap() / expected - 1.0).abs() < 1e-5);
    }
    bytes[place..][..4].fill(0);
    assert!(energy(&bytes, &Device::Reference).unwrap_err().message().contains("stop one of its turns"));
}

#[test]
fn a_sheared_state_is_saved_with_its_image_flags() {
    let (folder, mut system) = (Folder::new(), random_system(EVERYTHING & !0b1100, jostle::system::Units::Lj));
    system.state.bounds.tilt.x += 5.0 * system.state.bounds.lengths.x;
    let (lengths, tilt) = (system.state.bounds.lengths.to_array(), system.state.bounds.tilt.to_array());
    let bounds = format!("(lengths: {lengths:?}, tilt: {tilt:?})").replace('[', "(").replace(']', ")");
    let file = fs::read(folder.write("a.data", std::slice::from_ref(&system))).unwrap();
    let found = load("a.data", file, &format!("units: Lj, box: {bounds}")).unwrap().system;
    assert_near(&unwrapped(&found), &unwrapped(&system), 1e-11);
}

#[test]
fn names_survive_a_run_with_copies_selections_and_added_water() {
    let system = r#"version: 1, units: Md, selections: { "light": Not(Species("Fe")) }, particles: [
        File(path: "a.pdb", replicate: (1, 1, 2), region: Not(Sphere(center: (0.5, 0.5, 2.5), radius: 0.1))),
        Water(model: Tip3p, count: 2),
    ], forces: [LennardJones(cutoff: 0.5, mix: Arithmetic, coeffs: { COEFFS }), Coulomb(cutoff: 0.5, method: Cut)]"#;
    let output = r#"Trajectory(path: "b.pdb", every: 2, selection: "light"), Trajectory(path: "b.gsd", every: 2)"#;
    let coeffs = ["C", "N", "H", "Fe", "O"].map(|name| format!("({name:?}, {name:?}): (epsilon: 0, sigma: 0.1)"));
    let workspace = Workspace::new(&system.replace("COEFFS", &coeffs.join(", ")), "Nve(steps: 1, dt: 0.001)", output);
    fs::write(workspace.path("a.pdb"), NAMED).unwrap();
    workspace.run("");
    let text = fs::read_to_string(workspace.path("b.pdb")).unwrap();
    let copies = [
        " C   ALA A  -1",
        " N   GLY A  27",
        "HA21 GLY A  27",
        " OH2 TIP3W9999",
        " C   ALA A   0",
        " N   GLY A  28",
        "HA21 GLY A  28",
    ];
    let water =
        [" O   HOH B   8", " H1  HOH B   8", " H2  HOH B   8", " O   HOH B   9", " H1  HOH B   9", " H2  HOH B   9"];
    assert_eq!(atom_names(&text), [&copies[..], &water].concat());
    assert_eq!(text.matches("TER").count(), 3);
    let all = formats::read(workspace.path("b.gsd"), &ReadOptions::default()).unwrap().system;
    formats::write(workspace.path("c.pdb"), &all).unwrap();
    assert!(atom_names(&fs::read_to_string(workspace.path("c.pdb")).unwrap()).contains(&"FE   HEM A 101"));
}

#[test]
fn a_saved_scene_keeps_the_names_and_spares_its_inputs() {
    let folder = Folder::new();
    let input = folder.put("a.pdb", NAMED);
    let scene =
        Scene::load(folder.put("a.ron", r#"(version: 1, units: Md, particles: [File(path: "a.pdb")])"#)).unwrap();
    let mut simulation = scene.start(&Device::Reference).unwrap();
    assert!(scene.save(&mut simulation, &input).is_err() && fs::read_to_string(&input).unwrap() == NAMED);
    scene.save(&mut simulation, folder.path("b.ron")).unwrap();
    formats::write(folder.path("b.pdb"), &Scene::load(folder.path("b.ron")).unwrap().system).unwrap();
    assert_eq!(atom_names(&fs::read_to_string(folder.path("b.pdb")).unwrap()), atom_names(NAMED));
}

#[test]
fn only_a_data_file_has_a_style() {
    let folder = Folder::new();
    folder.put("a.pdb", NAMED);
    let scene = r#"(version: 1, units: Md, particles: [File(path: "a.pdb", style: Full)])"#;
    assert_refused(Scene::parse(scene, folder.path("a.ron")), Some(1), "only a LAMMPS data file");
}
