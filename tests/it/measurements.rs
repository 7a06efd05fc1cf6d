//! Measurements and means of whole runs, against closed forms.

use crate::common;
use crate::workspace::{FLUID, Workspace, number};

const CHAINS: &str = r#"version: 1, units: Lj, box: (lengths: (6, 6, 6), tilt: (2, 0, 1)), velocities: Temperature(4),
    species: { "A": (mass: 1), "B": (mass: 2) },
    particles: [Chains(count: 6, length: 8, species: { "A": 0.5, "B": 0.5 }, bond: "b", bond_length: 1)],
    forces: [HarmonicBond(coeffs: { "b": (k: 50, r0: 1) })]"#;

/// 16 particles of mass 2, each in the same harmonic well.
const OSCILLATORS: &str = r#"version: 1, units: Lj, box: (lengths: (20, 20, 20)), species: { "A": (mass: 2) },
    particles: [Random(count: 16, species: "A", min_distance: 0.1, region: Block(x: (0, 2), y: (0, 2), z: (0, 2)))],
    forces: [CustomBonded(energy: "k*(x1^2 + y1^2 + z1^2)", on: Particles, coeffs: { "A": (k: 1) })]"#;

#[test]
fn the_gpu_measures_a_run_as_the_reference_does() {
    let outputs = [
        ("Msd", ""),
        ("PressureTensor", ""),
        ("Gyration", ""),
        ("NematicOrder", ""),
        ("BondLength", ""),
        ("Rdf", "cutoff: 2.5, bins: 4"),
        ("DensityProfile", "axis: Y, bins: 3"),
    ];
    let list = outputs.map(|(kind, more)| format!(r#"{kind}(path: "{kind}.csv", every: 20, start: 10, {more})"#));
    let [reference, gpu] = ["reference", common::device_name()].map(|device| {
        let workspace = Workspace::new(CHAINS, "Nve(steps: 70, dt: 0.01)", &list.join(",")).on(device);
        workspace.run("");
        outputs.map(|(kind, _)| workspace.csv(&format!("{kind}.csv")))
    });
    assert_eq!(gpu[0]["step"], [10.0, 30.0, 50.0, 70.0]);
    for (name, expected, found) in
        (reference.iter().zip(&gpu)).flat_map(|(a, b)| a.keys().map(|key| (key, &a[key], &b[key])))
    {
        let close = |(found, expected): (&f64, &f64)| (found - expected).abs() < 1e-4 * expected.abs().max(1.0);
        assert!(
            found.len() == expected.len() && found.iter().zip(expected).all(close),
            "{name}: {found:?} {expected:?}"
        );
    }
}

#[test]
fn each_stage_has_the_means_of_its_own_rows() {
    let stages = "Minimize(steps: 4), Nve(steps: 10, dt: 0.004), Bussi(steps: 12, dt: 0.004, temperature: 3, tau: 0.1)";
    let workspace = Workspace::new(FLUID, stages, r#"Thermo(every: 2), PressureTensor(path: "p.csv", every: 2)"#);
    let (rows, summary) = workspace.run("");
    let averages = summary["averages"].as_array().unwrap();
    assert_eq!(averages.iter().map(|stage| &stage["dynamics"]).collect::<Vec<_>>(), ["Nve", "Bussi"]);
    for (stage, rows) in averages.iter().zip([&rows[3..8], &rows[8..]]) {
        let pressure = rows.iter().map(|row| number(&row["pressure"])).sum::<f64>() / rows.len() as f64;
        let diagonal =
            ["xx", "yy", "zz"].map(|part| &stage["measurements"]["p.csv"][format!("pressure_{part}")]["mean"]);
        assert_eq!(stage["samples"], rows.len());
        assert!((number(&stage["pressure"]["mean"]) - pressure).abs() < 1e-12);
        assert!((diagonal.map(number).iter().sum::<f64>() / 3.0 - pressure).abs() < 1e-12);
        assert!((number(&stage["density"]["mean"]) - 0.8).abs() < 1e-12);
    }
}

#[test]
fn oscillators_have_three_units_of_heat_capacity_within_the_stated_error() {
    let bath = |steps: u32, temperature: &str| {
        format!("Langevin(steps: {steps}, dt: 0.2, temperature: {temperature}, tau: 1)")
    };
    let stages = [bath(400, "(1, 0.5)"), bath(10_000, "0.5")].join(",");
    let (_, summary) = Workspace::new(OSCILLATORS, &stages, "Thermo(every: 5)").run("");
    assert!(summary["averages"][0].get("heat_capacity").is_none(), "a ramp has none");
    for (name, exact) in [("heat_capacity", 3.0), ("potential", 16.0 * 1.5 * 0.5)] {
        let [mean, error] = ["mean", "error"].map(|key| number(&summary["averages"][1][name][key]));
        assert!((mean - exact).abs() < 3.5 * error && error < 0.04 * exact, "{name}: {mean} ± {error}");
    }
}

/// The last row's value in `column` of `msd.csv`, on the reference and on the GPU.
fn last_msd(system: &str, stages: &str, fields: &str, column: &str) -> [f64; 2] {
    ["reference", common::device_name()].map(|device| {
        let workspace = Workspace::new(system, stages, &format!(r#"Msd(path: "msd.csv", {fields})"#)).on(device);
        workspace.run("");
        *workspace.csv("msd.csv")[column].last().unwrap()
    })
}

/// Free particles of masses 1 and 3 with these further fields, in a box of 10.
fn free_pair(light: &str, heavy: &str) -> String {
    format!(
        r#"version: 1, units: Lj, box: (lengths: (10, 10, 10)), species: {{ "A": (mass: 1), "B": (mass: 3) }},
        particles: [List(particles: [(species: "A", position: (1, 2, 3), {light}), (species: "B", position: (7, 6, 5), {heavy})])]"#
    )
}

#[track_caller]
fn assert_all_near(found: [f64; 2], expected: f64, tolerance: f64) {
    assert!(found.iter().all(|found| (found - expected).abs() <= tolerance), "{found:?} for {expected}");
}

#[test]
fn displacements_are_relative_to_the_centre_of_all_unless_something_fixes_the_frame() {
    // The centre moves at 2, so the light particle gains 3 on it in a unit of time.
    let (pair, nve) = (free_pair("velocity: (5, 0, 0)", "velocity: (1, 0, 0)"), "Nve(steps: 10, dt: 0.1)");
    assert_all_near(last_msd(&pair, nve, "every: 10", "msd"), (9.0 + 1.0) / 2.0, 1e-4);
    assert_all_near(last_msd(&pair, nve, "every: 10, selection: Ids([1])", "msd"), 9.0, 1e-4);
    assert_all_near(last_msd(&pair, nve, "every: 10, remove_drift: false", "msd_A"), 25.0, 1e-4);
    assert_all_near(last_msd(&pair, "Nve(steps: 10, dt: 0.1, frozen: Ids([2]))", "every: 10", "msd_A"), 25.0, 1e-4);
    let solvent = "Langevin(steps: 10, dt: 0.1, temperature: 0, tau: 1e9)";
    assert_all_near(last_msd(&pair, solvent, "every: 10", "msd_A"), 25.0, 1e-4);
}

#[test]
fn neither_a_heavy_particle_nor_a_pushed_one_displaces_the_others() {
    let msd = |forces: &str, stage: &str| {
        let system = format!(
            r#"version: 1, units: Lj, box: (lengths: (20, 20, 20)), species: {{ "A": (mass: 1), "B": (mass: 1e4) }},
            particles: [Random(count: 40, species: "A"), Random(count: 1, species: "B", velocity: (1, 0, 0))], forces: [{forces}]"#
        );
        let workspace = Workspace::new(&system, stage, r#"Msd(path: "msd.csv", every: 10)"#);
        workspace.run("");
        ["msd_A", "msd_B"].map(|column| workspace.csv("msd.csv")[column][1])
    };
    let pushed = r#"Push(force: (2e4, 0, 0), selection: Species("B"))"#;
    for (forces, stage, heavy) in
        [("", "Langevin(steps: 10, dt: 0.1, temperature: 0, tau: 1e9)", 1.0), (pushed, "Nve(steps: 10, dt: 0.1)", 4.0)]
    {
        let found = msd(forces, stage);
        assert!(found[0] < 1e-12 && (found[1] - heavy).abs() < 1e-6, "{stage}: {found:?}");
    }
    // With one of 41 equal frictions, the heavy particle is as far from the centre as any.
    assert!(msd("", "Brownian(steps: 10, dt: 0.1, temperature: 1, friction: 1)")[1] > 0.1);
}

#[test]
fn a_table_with_no_sample_of_its_stage_gets_a_warning() {
    let outputs = r#"Rdf(path: "old.csv", every: 10), Rdf(path: "none.csv", every: 10, stage: 2), Rdf(path: "fine.csv", every: 4)"#;
    let workspace = Workspace::new(FLUID, "Nve(steps: 10, dt: 0.004), Nve(steps: 5, dt: 0.004)", outputs);
    let warnings = String::from_utf8(workspace.command("").output().unwrap().stderr).unwrap();
    assert!(
        warnings.contains("old.csv is from before")
            && warnings.contains("none.csv is empty")
            && !warnings.contains("fine"),
        "{warnings}"
    );
}

#[test]
fn a_box_that_changes_displaces_nothing() {
    let at_rest = free_pair("image: (20, -20, 3)", "");
    let deform = "Nve(steps: 100, dt: 0.01, deform: (lx: 5, ly: -2, xy: 30))";
    assert_all_near(last_msd(&at_rest, deform, "every: 100", "msd"), 0.0, 1e-8);

    // Under a shear rate of 1, a particle that crosses the flow at 1 falls behind it by t²/2.
    let crossing = free_pair("velocity: (0, 1, 0), image: (0, 9, 0)", "");
    let (shear, fields) =
        ("Nve(steps: 2000, dt: 0.002, deform: (xy: 10))", "every: 2000, remove_drift: false, selection: Ids([1])");
    assert_all_near(last_msd(&crossing, shear, fields, "x_squared"), 64.0, 0.2);

    // A later stage counts in the box that it has.
    let stages = "Nve(steps: 10, dt: 0.01, deform: (ly: 100)), Nve(steps: 10, dt: 0.1)";
    let fields = "every: 10, start: 10, remove_drift: false, selection: Ids([1])";
    assert_all_near(last_msd(&crossing, stages, fields, "y_squared"), 0.25, 1e-5);
}

#[test]
fn image_flags_do_not_change_the_displacements_under_a_barostat() {
    let npt = "Npt(steps: 60, dt: 0.01, temperature: 1, tau: 0.5, pressure: 0.002, tau_p: 9, compressibility: 500)";
    let [plain, flagged] = ["", "image: (50, 50, -50)"].map(|image| {
        last_msd(&free_pair(&format!("velocity: (3, 0, 0), {image}"), "velocity: (-1, 0, 0)"), npt, "every: 20", "msd")
    });
    assert!(plain[0] > 0.1);
    assert_all_near(flagged, plain[0], 1e-3 * plain[0]);
}

#[test]
fn a_table_is_of_one_stage_unless_it_has_a_start() {
    let stages = "Minimize(steps: 10), Nve(steps: 20, dt: 0.004), Nve(steps: 20, dt: 0.004, deform: (lx: 20)), Minimize(steps: 10)";
    let tables = [("latest", ""), ("second", "stage: 2"), ("third", "stage: 3"), ("all", "start: 0")];
    let outputs = tables
        .map(|(name, more)| format!(r#"DensityProfile(path: "{name}.csv", every: 10, axis: Y, bins: 1, {more})"#));
    let outputs = format!(
        r#"{}, Rdf(path: "a.csv", every: 10), Rdf(path: "b.csv", every: 10, stage: 3), Checkpoint(path: "c", every: 99)"#,
        outputs.join(",")
    );
    let workspace = Workspace::new(FLUID, stages, &outputs);
    let density = |name: &str| workspace.csv(&format!("{name}.csv"))["density"][0];
    let edge = 40.0_f64.cbrt();
    let [half, full] = [0.8, 1.6].map(|stretch| 0.8 * edge / (edge + stretch));

    workspace.run("--steps 30");
    assert!((density("latest") - 0.8).abs() < 1e-12);
    workspace.run("--resume c --steps 50");
    workspace.run("--resume c");
    let expected = [(half + full) / 2.0, 0.8, (half + full) / 2.0, (4.0 * 0.8 + half + 2.0 * full) / 7.0];
    for ((name, _), expected) in tables.into_iter().zip(expected) {
        assert!((density(name) - expected).abs() < 1e-12, "{name}: {} for {expected}", density(name));
    }
    assert_eq!(workspace.csv("a.csv"), workspace.csv("b.csv"));
}

#[test]
fn only_a_stage_that_can_come_to_equilibrium_has_a_heat_capacity() {
    let has_one = |forces: &str, more: &str| {
        let system = format!(
            r#"version: 1, units: Lj, species: {{ "A": (mass: 1, charge: 1), "B": (mass: 1, charge: -1) }},
            box: (lengths: (16, 16, 16)), particles: [List(bonds: [(type: "b", atoms: (1, 2))], particles: [
                (species: "A", position: (1, 1, 1), molecule: 1), (species: "B", position: (2, 1, 1), molecule: 1)])],
            forces: [HarmonicBond(coeffs: {{ "b": (k: 4, r0: 1) }}), {forces}]"#
        );
        let stage = format!("Langevin(steps: 1500, dt: 0.1, temperature: 1, tau: 0.5, {more})");
        let (_, summary) = Workspace::new(&system, &stage, "Thermo(every: 5)").run("");
        summary["averages"][0].get("heat_capacity").is_some()
    };
    // Too weak to show in the energy of so short a run.
    let push = "Push(force: (0, -1e-3, 0))";
    assert!(
        !has_one(push, "")
            && !has_one(r#"CustomExternal(energy: "1e-3*z1")"#, "")
            && !has_one("", "deform: (xy: 0.001)")
    );
    assert!(has_one(push, "frozen: Ids([1])") && has_one("ElectricField(field: (1, 0, 0))", ""));
    assert!(has_one(r#"CustomExternal(energy: "(x1 - 2)^2 + cos(pi*y1/2)")"#, ""));
}

#[test]
fn a_stage_that_is_too_short_for_an_error_says_so() {
    let workspace =
        Workspace::new(OSCILLATORS, "Langevin(steps: 300, dt: 0.005, temperature: 1, tau: 1)", "Thermo(every: 1)");
    let stage = &workspace.run("").1["averages"][0];
    assert!(stage["potential"]["error"].is_null() && stage.get("heat_capacity").is_none(), "{stage}");
    assert!(common::stdout(&mut workspace.jostle("run scene.ron --device reference")).contains("too short"));
}

#[test]
fn a_minimisation_reports_its_largest_free_force() {
    let system = r#"version: 1, units: Lj, box: (lengths: (9, 9, 9)), species: { "A": (mass: 1) },
        particles: [List(particles: [(species: "A", position: (1, 1, 1)), (species: "A", position: (2, 1, 1))])],
        forces: [Push(force: (12, 0, 5), selection: Ids([2]))], constraints: [Distances(length: 1, pairs: [(1, 2)])]"#;
    let stages = ["steps: 0, tolerance: 1", "steps: 900, tolerance: 0.01"]
        .map(|fields| format!("Minimize({fields}, frozen: Ids([1]))"));
    for device in ["reference", common::device_name()] {
        let stages = format!("{}, Nve(steps: 4, dt: 0.001)", stages.join(","));
        let workspace = Workspace::new(system, &stages, r#"Checkpoint(path: "c", every: 999)"#).on(device);
        let output = workspace.command("").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("stage 1, has not converged"));
        let (_, summary) = workspace.run("--resume c");
        let [first, second] = [0, 1].map(|index| &summary["minimizations"][index]);
        // The rod bears the part of the push that lies along it.
        assert!(first["converged"] == false && (number(&first["largest_force"]) - 5.0).abs() < 1e-5, "{first}");
        assert!(second["converged"] == true && number(&second["largest_force"]) < 0.0101, "{second}");
        assert_eq!(number(&second["steps"]) + 4.0, number(&summary["last_step"]));
    }
}

#[test]
fn velocities_are_drawn_anew_for_other_given_positions() {
    let velocity = |height: f64| {
        let fields = format!(
            r#"units: Lj, box: (lengths: (9, 9, 9)), species: {{ "A": (mass: 1) }}, velocities: Temperature(1),
            particles: [List(particles: [(species: "A", position: (1, 1, {height})), (species: "A", position: (5, 5, 5))])]"#
        );
        common::scene(&fields).system.state.velocities[0]
    };
    assert!(velocity(1.0) == velocity(1.0) && velocity(1.0).distance(velocity(1.001)) > 0.01);
}
