//! Fields, walls, constraints and LAMMPS's conventions, against values worked by hand.

use glam::DVec3;

use super::{assert_close, observe, scene, text};
use crate::scene::{Loading, Scene};
use crate::system::Interaction;

fn force_on_one(units: &str, force: &str) -> (f64, DVec3) {
    let seen = observe(
        &scene(&format!(
            r#"units: {units}, box: (lengths: (9, 9, 9), periodic: (true, true, false)),
            species: {{ "A": (mass: 3, charge: -2) }}, particles: [List(particles: [(species: "A", position: (1, 2, 1))])],
            forces: [{force}]"#
        ))
        .system,
    );
    (seen.potential, seen.forces[0])
}

#[test]
fn fields_and_walls_give_their_closed_forms() {
    let cases = [
        ("Lj", "Gravity(acceleration: (0, 0, -2))", 6.0, -6.0),
        // 1 Å/fs² on 1 g/mol is 10⁷ J/mol/Å.
        ("Real", "Gravity(acceleration: (0, 0, -1e-4))", 3.0 / 4.184, -3.0 / 4.184),
        ("Lj", "ElectricField(field: (0, 0, 4))", 8.0, -8.0),
        ("Lj", "Push(force: (0, 0, 5))", -5.0, 5.0),
        ("Lj", "Push(force: (0, 0, 5), selection: Ids([2]))", 0.0, 0.0),
        ("Lj", "Wall(axis: Z, epsilon: 2, sigma: 1)", 2.0, 48.0),
        ("Lj", "Wall(axis: Z, below: 2, epsilon: 2, sigma: 1)", 2.0, -48.0),
        ("Lj", "Wall(axis: Z, epsilon: 2, sigma: 0.89)", 0.0, 0.0),
        ("Lj", "HarmonicWall(axis: Z, above: 3, below: 5, k: 10)", 20.0, 20.0),
    ];
    for (units, force, energy, along_z) in cases {
        let (found, pull) = force_on_one(units, force);
        assert_close(found, energy, 1e-8);
        assert_close(pull.distance(DVec3::Z * along_z), 0.0, 1e-8);
    }
}

/// Four atoms whose dihedral is +60°, with one Coeffs section.
fn with_section(section: &str, force: &str) -> crate::Result<Scene> {
    let folder = tempfile::tempdir().unwrap();
    let data = format!(
        "title\n\n4 atoms\n1 dihedrals\n1 atom types\n1 dihedral types\n\n-5 5 xlo xhi\n-5 5 ylo yhi\n-5 5 zlo zhi\n\n\
         Masses\n\n1 1\n\nDihedral Coeffs {section}\n\nAtoms # molecular\n\n\
         1 1 1 1 0 0\n2 1 1 0 0 0\n3 1 1 0 0 1\n4 1 1 0.5 0.8660254037844386 1\n\nDihedrals\n\n1 1 1 2 3 4\n"
    );
    std::fs::write(folder.path().join("four.data"), data).unwrap();
    let fields = format!(r#"species: {{}}, particles: [File(path: "four.data")], forces: [{force}()]"#);
    Scene::parse(&text(&fields), folder.path().join("test.ron"))
}

#[test]
fn dihedral_styles_of_lammps_keep_their_energy() {
    let cases = [
        ("# harmonic\n\n1 2 -1 1", "PeriodicDihedral", 2.0 * (1.0 - 0.5)),
        ("# charmm\n\n1 2 1 60 0", "PeriodicDihedral", 4.0),
        ("# fourier\n\n1 2 1 3 0 5 1 -60", "PeriodicDihedral", 0.0 + 5.0 * 0.5),
        ("# multi/harmonic/omp\n\n1 1 2 4 8 16", "RyckaertBellemans", 5.0),
        ("# hybrid\n\n1 opls 4 0 0 0", "OplsDihedral", 3.0),
    ];
    for (section, force, energy) in cases {
        assert_close(observe(&with_section(section, force).unwrap().system).potential, energy, 1e-12);
    }
    for (section, line) in [("# opls\n\n1 1 2 3 0", 16), ("# charmm\n\n1 2 1 60 0.5", 18)] {
        let error = with_section(section, "PeriodicDihedral").unwrap_err();
        assert!(error.to_string().contains(&format!("four.data:{line}: ")), "{error}");
    }
}

#[test]
fn a_soft_core_style_does_not_pass_for_its_hard_one() {
    let with_style = |style: &str| {
        let section = format!("# opls\n\n1 0 0 0 0\n\nPair Coeffs # {style}\n\n1 1 1 0.9");
        with_section(&section, "LennardJones(cutoff: 2), OplsDihedral")
    };
    assert_eq!(with_style("lj/cut/coul/long/omp").unwrap().system.cutoff(), 0.9);
    assert!(with_style("lj/cut/coul/long/soft").unwrap_err().message().contains("soft core"));
}

#[test]
fn a_run_of_the_first_release_goes_on_with_the_force_field_that_it_had() {
    let folder = tempfile::tempdir().unwrap();
    let tables = format!("26 55.8\n{}2 2 0 0\n", "0 0 0 0 0 0\n".repeat(3));
    std::fs::write(folder.path().join("a.cdeam"), format!("UNITS: metal\n\n\n1 Fe\n6 1 6 1 2\n{tables}")).unwrap();
    let cases = [
        ("# lj/charmm/coul/long\n1 1 1 1 1", "LennardJones(cutoff: 2)"),
        ("# lj/long/coul/long\n1 1 1", "LennardJones(cutoff: 2)"),
        ("# lj/cut/coul/debye\n1 1 1", "LennardJones(cutoff: 2)"),
        ("\n1 1 1", "LennardJones(cutoff: 2, shift: true, switch: 1)"),
        ("\n1 1 1", r#"Eam(path: "a.cdeam", elements: { "1": "Fe" })"#),
    ];
    for (section, force) in cases {
        let data = format!("title\n1 atoms\n1 atom types\nPair Coeffs {section}\nAtoms # charge\n1 1 1 0 0 0\n");
        std::fs::write(folder.path().join("a.data"), data).unwrap();
        let path = folder.path().join("test.ron");
        std::fs::write(&path, text(&format!(r#"species: {{}}, particles: [File(path: "a.data")], forces: [{force}]"#)))
            .unwrap();
        assert!(Scene::load(&path).is_err(), "{section}");
        let old = Scene::load_with(&path, Loading { as_first_release: true, ..Loading::default() }).unwrap();
        // One warning is of the charge, and one of a tag that reduced units cannot heed.
        let tags = old.warnings.iter().filter(|warning| warning.contains("`UNITS:` tag")).count();
        assert_eq!(tags, usize::from(force.starts_with("Eam")));
        assert_eq!((old.system.cutoff(), old.warnings.len() - tags), (2.0, 2), "{:?}", old.warnings);
    }
}

#[test]
fn only_spheres_can_be_shifted_under_gay_berne() {
    let shifted = |shape: &str| {
        let fields = format!(
            r#"species: {{ "A": (mass: 1, shape: {shape}) }}, particles: [Lattice(kind: Sc, constant: 3, repeat: (2, 2, 2), species: "A")],
            forces: [GayBerne(cutoff: 2, gamma: 1, upsilon: 1, mu: 2, shift: true, wells: {{ "A": (1, 1, 1) }},
                coeffs: {{ ("A", "A"): (epsilon: 1, sigma: 1) }})]"#
        );
        Scene::parse(&text(&fields), "test.ron")
    };
    assert!(shifted("(1, 1, 1)").is_ok() && shifted("(1, 1, 2)").unwrap_err().message().contains("has no effect"));
}

#[test]
fn two_files_must_agree_on_the_types_that_they_share() {
    let folder = tempfile::tempdir().unwrap();
    let joined = |sigmas: [u32; 2]| {
        for (name, sigma) in ["a.data", "b.data"].into_iter().zip(sigmas) {
            let data = format!("title\n1 atoms\n1 atom types\nPair Coeffs\n1 1 {sigma}\nAtoms\n1 1 0 0 0\n");
            std::fs::write(folder.path().join(name), data).unwrap();
        }
        let fields = r#"species: {}, particles: [File(path: "a.data"), File(path: "b.data")], forces: [LennardJones(cutoff: 2)]"#;
        Scene::parse(&text(fields), folder.path().join("test.ron"))
    };
    assert_eq!(joined([1, 1]).unwrap().system.len(), 2);
    let error = joined([1, 2]).unwrap_err().to_string();
    assert!(error.contains("b.data:5: ") && error.contains("a.data:5;"), "{error}");
}

#[test]
fn a_mixed_pair_takes_the_mean_cutoff_too() {
    let coefficients = r#"{ ("A", "A"): (epsilon: 1, sigma: 1), ("B", "B"): (epsilon: 4, sigma: 3, cutoff: 4) }"#;
    let system = scene(&format!("forces: [LennardJones(cutoff: 2, mix: Arithmetic, coeffs: {coefficients})]")).system;
    let Interaction::Pair(force) = &system.forces[0].interaction else { panic!("not a pair force") };
    assert_eq!((force.pairs.get(1, 0).cutoff, &force.pairs.get(1, 0).values[..]), (3.0, &[2.0, 2.0][..]));
}

#[test]
fn constraints_become_distances() {
    let held = |connections: &str, rest: &str| {
        let fields = format!(
            r#"units: Real, box: (lengths: (9, 9, 9)), species: {{ "1": (mass: 16), "2": (mass: 1) }}, particles: [List(
                particles: [
                    (species: "1", position: (1, 1, 1)), (species: "2", position: (2, 1, 1)), (species: "2", position: (1, 2, 1)),
                ], {connections})], {rest}"#
        );
        scene(&fields).system.constraints.iter().map(|held| held.length).collect::<Vec<_>>()
    };
    let bonded =
        r#"bonds: [(type: "b", atoms: (1, 2)), (type: "b", atoms: (3, 1))], angles: [(type: "a", atoms: (2, 1, 3))]"#;
    let forces =
        r#"forces: [HarmonicBond(coeffs: (b: (k: 1, r0: 0.9))), HarmonicAngle(coeffs: (a: (k: 1, theta0: 120)))]"#;
    let span = 0.9 * 3.0_f64.sqrt();
    let cases = [
        (bonded, r#"Angles(["a"]), Bonds(["b"])"#, vec![0.9, 0.9, span]),
        (bonded, "HydrogenBonds", vec![0.9, 0.9]),
        (bonded, "HydrogenBonds, RigidWater", vec![0.9, 0.9, span]),
        ("", "RigidWater", vec![1.0, 1.0, 2.0_f64.sqrt()]),
    ];
    for (connections, constraints, expected) in cases {
        let found = held(connections, &format!("{forces}, constraints: [{constraints}]"));
        assert_eq!(found.len(), expected.len(), "{constraints}");
        found.iter().zip(expected).for_each(|(&found, expected)| assert_close(found, expected, 1e-12));
    }
}
