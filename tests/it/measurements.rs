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
