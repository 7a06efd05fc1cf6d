//! `jostle convert`, and trajectories of a selection.

use std::fs;

use jostle::formats::{self, CoefficientKind, ReadOptions};
use serde_json::json;

use super::data::WATER;
use super::{assert_near, species_names};
use crate::common::{failure, json_lines, stdout};
use crate::workspace::{FLUID, Workspace};

#[test]
fn a_chain_of_conversions_keeps_the_particles() {
    let workspace = Workspace::new(FLUID, "", "");
    fs::write(workspace.path("a.data"), WATER).unwrap();
    for pair in ["a.data b.data", "b.data b.xyz.gz", "b.xyz.gz b.dump", "b.dump b.gsd", "b.gsd c.data"] {
        assert_eq!(
            json_lines(&mut workspace.jostle(&format!("convert {pair} --json"))),
            [json!({ "frames": 1, "atoms": 3 })]
        );
    }
    let [first, copy, last] = ["a.data", "b.data", "c.data"]
        .map(|name| formats::read(workspace.path(name), &ReadOptions::default()).unwrap());
    assert_eq!(copy.system, first.system);
    assert_eq!(copy.section(CoefficientKind::Bond).unwrap().rows[0].values, [450.0, 0.9572]);
    assert_eq!(
        (species_names(&last.system), &last.system.particles.ids),
        (vec!["Ow", "Hw", "Hw"], &first.system.particles.ids)
    );
    assert_near(&super::unwrapped(&last.system), &super::unwrapped(&first.system), 1e-5);
    assert!(stdout(&mut workspace.jostle("convert a.data big.pdb --replicate 2 2 1")).contains("12 atoms"));
}

#[test]
fn a_failed_conversion_loses_nothing() {
    let workspace = Workspace::new(FLUID, "", "");
    fs::write(workspace.path("a.xyz"), "1\n\nC 0 0 0\n1\n\nC 0 0\n").unwrap();
    fs::write(workspace.path("b.gsd"), "earlier").unwrap();
    workspace.assert_refused(workspace.jostle("convert a.xyz b.gsd --overwrite"), "a.xyz:6");
    assert!(failure(&mut workspace.jostle("convert a.xyz ./a.xyz"), 2).contains("the output is the input"));
    assert!(failure(&mut workspace.jostle("convert a.xyz b.trr"), 2).contains("names no format"));
    assert!(failure(&mut workspace.jostle("convert a.xyz absent/b.xyz --frame 0"), 1).contains("cannot write"));
}

#[test]
fn a_selection_is_written_with_its_own_ids_and_bonds() {
    let system = r#"version: 1, units: Lj, species: { "A": (mass: 1), "B": (mass: 1) }, box: (lengths: (9, 9, 9)),
        particles: [List(
            particles: [(species: "A", position: (1, 1, 1)), (species: "B", position: (2, 1, 1)), (species: "B", position: (3, 1, 1))],
            bonds: [(type: "b", atoms: (1, 2)), (type: "b", atoms: (2, 3))],
        )],
        forces: [HarmonicBond(coeffs: { "b": (k: 1, r0: 1) })]"#;
    let output = r#"Trajectory(path: "b.gsd", every: 1, selection: Species("B"), per_atom: true)"#;
    let workspace = Workspace::new(system, "Nve(steps: 1, dt: 0.01)", output);
    workspace.run("");
    let part = formats::read(workspace.path("b.gsd"), &ReadOptions::default()).unwrap().system;
    assert_eq!((part.particles.ids, part.topology.bonds.atoms), (vec![2, 3], vec![[0, 1]]));
}

#[test]
fn times_pass_through_a_dump_into_dcd_or_are_missed_aloud() {
    let workspace = Workspace::new(FLUID, "Nve(steps: 10, dt: 0.004)", r#"Trajectory(path: "a.dump", every: 5)"#);
    workspace.run("");
    fs::write(workspace.path("b.xyz"), "1\n\nC 0 0 0\n".repeat(2)).unwrap();
    for (files, is_missed) in [("a.dump a.dcd", false), ("b.xyz b.dcd", true)] {
        let output = workspace.jostle(&format!("convert {files}")).output().unwrap();
        let warns = String::from_utf8_lossy(&output.stderr).contains("no times");
        assert!(output.status.success() && warns == is_missed, "{output:?}");
    }
    let last = formats::read(workspace.path("a.dcd"), &super::options(jostle::system::Units::Lj, -1)).unwrap();
    assert!((last.time - 0.04).abs() < 1e-8, "{}", last.time);
}
