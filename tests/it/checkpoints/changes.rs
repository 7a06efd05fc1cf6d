//! What may change between a checkpoint and its resumption, and what may not.

use std::fs;

use crate::workspace::Workspace;

/// A scene with one of each kind of force, in which every number that the tests change stands once.
const SCENE: &str = r#"Scene(
    version: 1, units: Metal, remove_drift: false,
    box: (lengths: (12, 12, 12), periodic: (true, true, false)),
    species: { "Cu": (mass: 60, charge: 0.1, radius: 1), "B": (mass: 10, charge: -0.1) },
    particles: [List(
        particles: [
            (species: "Cu", position: (1, 1, 2), molecule: 1), (species: "Cu", position: (3, 1, 2.5)),
            (species: "B", position: (4, 3, 2)), (species: "B", position: (6, 3, 3)),
            (species: "B", position: (7, 5, 4)), (species: "Cu", position: (9, 9, 9)),
        ],
        bonds: [(type: "b", atoms: (1, 2))], angles: [(type: "a", atoms: (1, 2, 3))], exclusions: [(3, 4)],
    )],
    selections: { "pushed": Ids([1, 6]), "held": Ids([2, 5]), "seen": Ids([1, 4]) },
    forces: [
        CustomPair(energy: "a*exp(-r/w) + g/r + h", cutoff: 4, globals: { "g": 0.01, "h": 0.02 },
            coeffs: { ("Cu", "Cu"): (a: 1, w: 0.5), ("Cu", "B"): (a: 2, w: 0.5), ("B", "B"): (a: 3, w: 0.5) }),
        Table(coeffs: { ("Cu", "Cu"): (path: "soft.table", key: "SOFT"), ("Cu", "B"): (path: "soft.table", key: "SOFT"),
            ("B", "B"): (path: "soft.table", key: "SOFT") }),
        Eam(path: "toy.eam", elements: { "Cu": "Cu", "B": "Cu" }),
        Coulomb(cutoff: 5, method: Cut, shift: false),
        CustomBonded(energy: "k*(distance(p1, p2) - 2)^2", on: Bonds, coeffs: { "b": (k: 7) }),
        HarmonicAngle(coeffs: { "a": (k: 1, theta0: 110) }),
        Cmap(maps: { "m": [0, 0.1, 0.25, 0.4] }, terms: [(atoms: [1, 2, 3, 4, 5], map: "m")]),
        CustomExternal(energy: "0.01*cos(z1)", selection: "pushed"),
        HarmonicWall(axis: Z, below: 8.5, k: 3),
        ReflectingWall(axis: Z, above: 0.5),
    ],
    run: [
        Nve(steps: 2, dt: 0.001, frozen: "held", globals: { "g": (0, 1) }),
        Langevin(steps: 6, dt: 0.001, temperature: 300, tau: 1, thermostatted: Species("B")),
        Bussi(steps: 3, dt: 0.001, temperature: 200, tau: 1),
    ],
    output: [
        Checkpoint(path: "run.checkpoint", every: 100),
        Trajectory(path: "seen.lammpstrj", every: 1, selection: "seen", per_atom: false),
        Msd(path: "msd.csv", every: 1, selection: Ids([3, 6])),
        DensityProfile(path: "profile.csv", every: 1, start: 1, axis: X, bins: 3),
    ],
)"#;

const RESUME: &str = "--resume run.checkpoint";

/// The scene, run to the middle of its second stage.
fn begun(scene: &str, device: &'static str) -> Workspace {
    let workspace = Workspace::new("", "", "").on(device);
    for (folder, name) in [("improper", "soft.table"), ("metal", "toy.eam")] {
        let text = fs::read_to_string(crate::common::repository("tests/data/version-1").join(folder).join(name));
        fs::write(workspace.path(name), text.unwrap()).unwrap();
    }
    fs::write(workspace.path("law.wgsl"), LAW).unwrap();
    fs::write(workspace.path("scene.ron"), scene).unwrap();
    workspace.run("--steps 4");
    workspace
}

const LAW: &str = "fn bonded(term: Term) -> Outcome {
    let bond = term.positions[1] - term.positions[0];
    let pull = 0.25 * stiffness(0u) * bond;
    return Outcome(0.5 * dot(pull, bond), array(pull, -pull));
}";

/// Calls `test` while `old` reads `new` in a file.
fn with_change(workspace: &Workspace, file: &str, old: &str, new: &str, test: impl FnOnce()) {
    let text = fs::read_to_string(workspace.path(file)).unwrap();
    assert!(text.contains(old), "{old}");
    fs::write(workspace.path(file), text.replace(old, new)).unwrap();
    test();
    fs::write(workspace.path(file), text).unwrap();
}

#[track_caller]
fn assert_each_refused(workspace: &Workspace, changes: &[(&str, &str, &str, &str)]) {
    for (file, old, new, part) in changes {
        println!("{old} becomes {new}");
        with_change(workspace, file, old, new, || workspace.assert_refused(workspace.command(RESUME), part));
    }
}

#[test]
fn every_change_to_the_physics_is_refused_by_name() {
    let scene = "scene.ron";
    let changes = [
        (scene, "a*exp(-r/w) + g/r + h", "a*exp(-r/w) - g/r + h", "the forces"),
        (scene, r#"(a: 1, w: 0.5), ("Cu", "B"): (a: 2"#, r#"(a: 2, w: 0.5), ("Cu", "B"): (a: 1"#, "the forces"),
        (scene, r#""g": 0.01, "h": 0.02"#, r#""h": 0.01, "g": 0.02"#, "the forces"),
        (scene, "(k: 7)", "(k: 7.00000001)", "the forces"),
        (scene, "- 2)^2", "- 2)^4", "the forces"),
        (scene, "shift: false", "shift: true", "the forces"),
        (scene, "0.25, 0.4]", "0.26, 0.4]", "the forces"),
        (scene, "cos(z1)", "sin(z1)", "the forces"),
        (scene, "Ids([1, 6])", "Ids([2, 5])", "the forces"),
        (scene, "below: 8.5", "below: 8.6", "the forces"),
        ("soft.table", "2.25 3.0", "2.26 3.0", "the forces"),
        ("toy.eam", "-0.6", "-0.61", "the forces"),
        (scene, "above: 0.5", "above: 0.6", "the walls"),
        (scene, "remove_drift: false", "remove_drift: true", "`remove_drift`"),
        (scene, "atoms: (1, 2, 3))", "atoms: (1, 2, 4))", "the angles"),
        (scene, "[(3, 4)]", "[(3, 5)]", "the exclusions"),
        (scene, "molecule: 1", "molecule: 2", "the particles"),
        (scene, "Ids([2, 5])", "Ids([3, 4])", "stage 1"),
        (scene, r#""g": (0, 1)"#, r#""h": (0, 1)"#, "stage 1"),
        (scene, "steps: 2,", "steps: 3,", "stage 1"),
        (scene, r#"Species("B")"#, r#"Species("Cu")"#, "stage 2"),
    ];
    assert_each_refused(&begun(SCENE, "reference"), &changes);
}

#[test]
fn a_changed_shader_or_buffer_is_refused() {
    let force = r#"forces: [WgslBonded(path: "law.wgsl", terms: [(atoms: [1, 2])], buffers: { "stiffness": [1.5] })],"#;
    let scene = [SCENE.split_once("forces: [").unwrap().0, force, r#"run: [Nve(steps: 9, dt: 0.001)],"#].concat()
        + r#"output: [Checkpoint(path: "run.checkpoint", every: 100)])"#;
    let workspace =
        begun(&scene.replace(r#"angles: [(type: "a", atoms: (1, 2, 3))],"#, ""), crate::common::device_name());
    assert_each_refused(
        &workspace,
        &[("law.wgsl", "0.25", "0.5", "the forces"), ("scene.ron", "[1.5]", "[2.5]", "the forces")],
    );
}

#[test]
fn an_output_goes_on_only_with_the_same_columns_and_particles() {
    let changes = [
        ("scene.ron", "Ids([1, 4])", "Ids([2, 3])", "`seen.lammpstrj` has changed"),
        ("scene.ron", "per_atom: false", "per_atom: true", "`seen.lammpstrj` has changed"),
        ("scene.ron", r#""B""#, r#""C""#, "`seen.lammpstrj` has changed"),
        ("scene.ron", "Ids([3, 6])", "Ids([4, 5])", "`msd.csv` has changed"),
        ("scene.ron", "start: 1", "start: 6", "`profile.csv` has changed"),
        (
            "scene.ron",
            r#"Msd(path: "msd.csv", every: 1, selection: Ids([3, 6]))"#,
            r#"Thermo(path: "msd.csv", every: 1)"#,
            "`msd.csv` has changed",
        ),
    ];
    assert_each_refused(&begun(SCENE, "reference"), &changes);
}

#[test]
fn what_leaves_the_past_as_it_was_may_change() {
    let workspace = begun(SCENE, "reference");
    for (file, old, new) in [
        ("scene.ron", "radius: 1", "radius: 2"),
        ("scene.ron", "a*exp(-r/w) + g/r + h", "a * exp(-r/w)+g/r+h"),
        ("scene.ron", "selections: {", r#"selections: { "first": Ids([3]),"#),
        ("scene.ron", "held", "still"),
        ("scene.ron", "steps: 6", "steps: 7"),
        ("scene.ron", "temperature: 200", "temperature: 250"),
        ("scene.ron", "every: 1,", "every: 2,"),
        (
            "scene.ron",
            "Bussi(steps: 3, dt: 0.001, temperature: 200, tau: 1)",
            "Brownian(steps: 3, dt: 0.001, temperature: 9, friction: 900, propulsion: 1)",
        ),
        ("soft.table", "\n", "\r\n"),
    ] {
        with_change(&workspace, file, old, new, || drop(workspace.run(&format!("{RESUME} --steps 4"))));
    }
}
