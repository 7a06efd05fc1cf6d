//! Input past a limit gets a quick error, from the command as users run it.

use std::process::Command;

use crate::common::{self, device_name, failure, lennard_jones};

/// Runs `command` on the scene of these `fields`, which must fail with `status`, and gives the message.
fn refusal(mut command: Command, fields: &str, status: i32) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scene.ron"), format!("Scene(version: 1, {fields})")).unwrap();
    let atom = "one atom\n1 atoms\n1 atom types\n0 1 xlo xhi\n0 1 ylo yhi\n0 1 zlo zhi\nAtoms # atomic\n1 1 0 0 0\n";
    std::fs::write(folder.path().join("atom.data"), atom).unwrap();
    failure(command.current_dir(folder.path()).arg("scene.ron"), status)
}

/// The command with these `arguments`, under `ulimit` with this option and size.
#[cfg(target_os = "linux")]
fn limited(limit: &str, arguments: &[&str]) -> Command {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!(r#"ulimit {limit} && exec "$0" "$@""#)).arg(common::binary()).args(arguments);
    // Each thread's stack counts towards the limit.
    shell.env("RAYON_NUM_THREADS", "2");
    shell
}

#[test]
#[cfg(target_os = "linux")]
fn every_builder_says_what_memory_it_lacks() {
    let builders = [
        r#"Random(count: 24e6, density: 0.5, species: "A")"#,
        r#"Lattice(kind: Fcc, density: 1, repeat: (100, 200, 300), species: "A")"#,
        r#"Chains(count: 24e4, length: 100, density: 0.8, species: "A", bond: "b", bond_length: 1)"#,
        "Water(model: Spce, count: 8e6)",
        r#"File(path: "atom.data", replicate: (200, 300, 400))"#,
    ];
    for (builder, limit) in builders.into_iter().flat_map(|builder| [(builder, "-d 1000000"), (builder, "-v 1500000")])
    {
        let fields = format!(r#"units: Real, species: {{ "A": (mass: 1), "1": (mass: 1) }}, particles: [{builder}]"#);
        let message = refusal(limited(limit, &["check"]), &fields, 2);
        assert!(message.contains("24000000 particles") && message.contains(" bytes "), "{builder}: {message}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn lists_that_the_memory_cannot_hold_are_refused_before_they_are_built() {
    let lattice = r#"Lattice(kind: Sc, density: 1, repeat: (40, 40, 40), species: "A")"#;
    let fields =
        format!(r#"units: Lj, species: {{ "A": () }}, particles: [{lattice}], forces: [{}]"#, lennard_jones(11.0));
    let message = refusal(limited("-d 1000000", &["energy", "--device", "reference"]), &fields, 2);
    let numbers: Vec<f64> = message.split(' ').filter_map(|word| word.parse().ok()).collect();
    let [particles, neighbors, bytes] = numbers[..] else { panic!("{message}") };
    // The estimate reaches 12% past the cutoff, and allows 2.5 bytes for a neighbor.
    let expected = 4.0 / 3.0 * std::f64::consts::PI * (1.12_f64 * 11.0).powi(3);
    assert!(particles == 64_000.0 && (neighbors / expected - 1.0).abs() < 0.05, "{message}");
    assert!((bytes / (2.5 * particles * expected) - 1.0).abs() < 0.05, "{message}");
}

#[test]
#[cfg(target_os = "linux")]
fn memory_that_runs_out_unforeseen_is_no_abort() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.ron");
    std::fs::File::create(&path).unwrap().set_len(200 << 20).unwrap();
    let message = failure(limited("-d 100000", &["check"]).arg(path), 1);
    assert!(message.starts_with("error: not enough memory: ") && message.contains(" bytes "), "{message}");
}

#[test]
fn a_huge_pme_grid_is_refused_at_once() {
    let cases = [
        (&["check"][..], 1e5, 5e-4),
        (&["energy", "--device", "reference"], 150.0, 5e-4),
        (&["energy", "--device", "reference"], 10.0, 1e-12),
        (&["energy", "--device", device_name()], 1e5, 5e-4),
    ];
    for (arguments, side, tolerance) in cases {
        let fields = format!(
            r#"units: Lj, box: (lengths: ({side}, {side}, {side})), species: {{ "A": (charge: 1), "B": (charge: -1) }},
            particles: [Random(count: 2, species: {{ "A": 1, "B": 1 }})],
            forces: [Coulomb(cutoff: 2.5, method: Pme(tolerance: {tolerance}))]"#
        );
        let mut command = common::jostle();
        command.args(arguments);
        let message = refusal(command, &fields, 2);
        assert!(message.contains("PME") && message.contains("raise the"), "{arguments:?}: {message}");
    }
}
