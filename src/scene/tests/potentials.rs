//! The same checks for every potential. A new row of the table is picked up by itself.

use std::fmt::Write;

use glam::{DMat3, DQuat, DVec3};

use super::{assert_close, gpu, observe, observe_on, scene_in};
use crate::scene::Scene;
use crate::scene::spec::{POTENTIALS, Potential, Range, Tuples};
use crate::system::{Interaction, System};

/// Five atoms in a crooked line, well inside the box.
const MOLECULE: [[f64; 3]; 5] = [[3.0, 3.1, 3.2], [4.1, 3.3, 3.0], [4.4, 4.4, 3.3], [5.2, 4.6, 4.2], [5.0, 5.7, 4.7]];

/// One force on the molecule.
pub(super) struct Case {
    pub force: String,
    on: Option<Tuples>,
    /// Whether a pair's whole energy goes with its weight.
    weighs_pairs: bool,
}

fn row_case(potential: &Potential) -> Case {
    let value = |(place, &(name, range)): (usize, &(&str, Range))| match range {
        _ if potential.longest == Some(name) => format!("{name}: 2.5"),
        Range::Whole => format!("{name}: 2"),
        Range::Degrees => format!("{name}: 170"),
        _ => format!("{name}: {}", 0.9 + 0.13 * place as f64),
    };
    let set = potential.coefficients.iter().enumerate().map(value).collect::<Vec<_>>().join(", ");
    let bath = if potential.kind == "Dpd" { "temperature: 1," } else { "" };
    let fields = match potential.on {
        None => format!(r#"cutoff: 2.9, shift: true, {bath} coeffs: {{ ("A", "A"): ({set}) }}"#),
        Some(_) => format!(r#"coeffs: {{ "t": ({set}) }}"#),
    };
    Case { force: format!("{}({fields})", potential.kind), on: potential.on, weighs_pairs: potential.on.is_none() }
}

pub(super) fn cases() -> Vec<Case> {
    let lennard_jones = r#"cutoff: 2.9, coeffs: { ("A", "A"): (epsilon: 1.2, sigma: 0.9) }"#;
    let map: Vec<f64> = (0..36).map(|knot| f64::from(knot * knot % 7)).collect();
    let others = [
        (format!("LennardJones({lennard_jones}, switch: 1.1)"), true),
        (format!(r#"CustomPair({lennard_jones}, energy: "g*epsilon*erfc(r/sigma)", globals: (g: 2))"#), true),
        (format!(r#"GayBerne({lennard_jones}, gamma: 1, upsilon: 1.5, mu: 2, wells: (A: (1, 0.7, 0.3)))"#), true),
        (r#"Table(coeffs: { ("A", "A"): (path: "pair.table", key: "AA") })"#.to_owned(), true),
        (r#"Eam(path: "metal.eam")"#.to_owned(), false),
        (r#"Tersoff(path: "SiC.tersoff", elements: { "A": "Si" })"#.to_owned(), false),
        (r#"StillingerWeber(path: "Si.sw", elements: { "A": "Si" })"#.to_owned(), false),
        (format!("LennardJones({lennard_jones}, charmm_switch: 1.1)"), true),
        ("Coulomb(cutoff: 2.9, method: Cut)".to_owned(), true),
        ("Coulomb(cutoff: 2.9, method: Dsf(alpha: 0.4))".to_owned(), false),
        ("Coulomb(cutoff: 2.9, method: ReactionField(dielectric: 30))".to_owned(), false),
        (
            r#"CustomBonded(energy: "periodicdistance(x1, y1, z1, x3, y3, z3)*periodicangle(x1, y1, z1, x2, y2, z2, x4, y4, z4)",
                terms: [(atoms: [1, 2, 3, 5])])"#
                .to_owned(),
            false,
        ),
        (format!(r#"Cmap(maps: (m: {map:?}), terms: [(atoms: [1, 2, 3, 4, 5], map: "m")])"#), false),
        (
            r#"CustomBonded(energy: "k*distance(p1, p5)*angle(p1, p3, p5)*sin(dihedral(p2, p3, p4, p5))",
                terms: [(atoms: [1, 2, 3, 4, 5], params: (k: 2))])"#
                .to_owned(),
            false,
        ),
    ];
    let others = others.into_iter().map(|(force, weighs_pairs)| Case { force, on: None, weighs_pairs });
    POTENTIALS.iter().map(row_case).chain(others).collect()
}

/// A folder with a pair table and three many-body potentials, all of smooth made-up functions.
pub(super) fn tables() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut table = "AA\nN 1001 R 0.5 2.9\n\n".to_owned();
    for row in 0..=1000 {
        let r = 0.5 + 0.0024 * f64::from(row);
        writeln!(table, "{} {r} {} {}", row + 1, (-r).exp(), (-r).exp()).unwrap();
    }
    let mut metal = "made up\n29 63.5 3.6 fcc\n300 0.02 300 0.01 2.9\n".to_owned();
    let functions: [fn(f64) -> f64; 3] = [|x| x * (x - 4.0), |x| 0.2 * (-x).exp(), |x| (-x * x / 2.0).exp()];
    for function in functions {
        (0..300).for_each(|knot| writeln!(metal, "{}", function(0.01 * f64::from(knot))).unwrap());
    }
    std::fs::write(folder.path().join("pair.table"), table).unwrap();
    std::fs::write(folder.path().join("metal.eam"), metal).unwrap();
    let tersoff = "Si Si Si 3 0.9 0.7 3 2 -0.5 0.8 0.6 1.1 9 2.3 0.6 2.1 20\n";
    std::fs::write(folder.path().join("SiC.tersoff"), tersoff).unwrap();
    std::fs::write(folder.path().join("Si.sw"), "Si Si Si 1.2 1 2.9 4 1.1 -0.3 5 0.6 4.2 0.3 0\n").unwrap();
    folder
}

impl Case {
    pub fn scene(&self, folder: &tempfile::TempDir) -> Scene {
        let shaped = self.force.starts_with("GayBerne");
        let particle = |([x, y, z], place): ([f64; 3], i32)| {
            let turn = if shaped { format!("orientation: (1, 0.3, {place}, -0.5)") } else { String::new() };
            format!(r#"(species: "A", position: ({x}, {y}, {z}), charge: {}, {turn})"#, 0.3 * f64::from(place) - 0.7)
        };
        let particles = MOLECULE.into_iter().zip(0..).map(particle).collect::<Vec<_>>().join(", ");
        let connections = self.on.map_or(String::new(), |on| {
            let tuple = |ids: &[u32]| format!(r#"(type: "t", atoms: {ids:?})"#);
            format!(
                "{}s: [{}]",
                on.noun(),
                [1, 2, 3, 4, 5].windows(on.arity()).map(tuple).collect::<Vec<_>>().join(", ")
            )
        });
        let fields = format!(
            r#"units: Metal, box: (lengths: (9, 8, 8.5), tilt: (2, -1, 1.5)), species: {{ "A": (mass: 1, {}) }},
            particles: [List(particles: [{particles}], {connections})], forces: [{}]"#,
            if shaped { "shape: (0.7, 0.9, 1.2)" } else { "" },
            self.force
        );
        scene_in(folder.path(), &fields)
    }
}

fn for_each_case(check: impl Fn(&Case, System)) {
    let folder = tables();
    for case in cases() {
        eprintln!("{}", case.force);
        check(&case, case.scene(&folder).system);
    }
}

/// The slope of the energy with respect to whatever `change` changes, by central differences.
fn slope(system: &System, change: impl Fn(&mut System, f64)) -> f64 {
    const STEP: f64 = 1e-5;
    let [above, below] = [STEP, -STEP].map(|step| {
        let mut changed = system.clone();
        change(&mut changed, step);
        observe(&changed).potential
    });
    (above - below) / (2.0 * STEP)
}

fn largest(forces: &[DVec3]) -> f64 {
    forces.iter().map(|force| force.length()).fold(0.0, f64::max)
}

/// Moves the molecule onto a corner of the box, so that it lies across all three pairs of faces.
fn across_faces(mut system: System) -> System {
    let state = &mut system.state;
    let shift = DVec3::new(4.2, 4.0, 3.6);
    state.positions.iter_mut().for_each(|position| *position = state.bounds.wrap(*position - shift).0);
    system
}

#[test]
fn the_force_is_the_slope_of_the_energy() {
    for_each_case(|_, system| {
        let forces = observe(&system).forces;
        assert!(largest(&forces) > 0.01);
        for (atom, axis) in (0..5).flat_map(|atom| (0..3).map(move |axis| (atom, axis))) {
            let expected = -slope(&system, |system, step| system.state.positions[atom][axis] += step);
            assert_close(forces[atom][axis], expected, 1e-6 * largest(&forces));
        }
    });
}

#[test]
fn the_virial_is_the_slope_against_strain() {
    for_each_case(|_, system| {
        let system = across_faces(system);
        let seen = observe(&system);
        for (found, (a, b)) in seen.virial.into_iter().zip([(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]) {
            // Moving b by a tilts the box out of its form. Moving a by b, and turning each shape back, is the same.
            let strain = |system: &mut System, step: f64| {
                let (state, mut map) = (&mut system.state, DMat3::IDENTITY);
                map.col_mut(b)[a] += step;
                let edges = map * state.bounds.edges();
                state.bounds.lengths = DVec3::new(edges.x_axis.x, edges.y_axis.y, edges.z_axis.z);
                state.bounds.tilt = DVec3::new(edges.y_axis.x, edges.z_axis.x, edges.z_axis.y);
                state.positions.iter_mut().for_each(|position| *position = map * *position);
                let back = DQuat::from_scaled_axis(-step * DVec3::AXES[a].cross(DVec3::AXES[b]));
                state.orientations.iter_mut().for_each(|turn| *turn = back * *turn);
            };
            assert_close(found, -slope(&system, strain), 2e-6 * largest(&seen.forces));
        }
    });
}

#[test]
fn momentum_and_angular_momentum_are_kept() {
    for_each_case(|_, system| {
        let seen = observe(&system);
        let moments = system.state.positions.iter().zip(&seen.forces).map(|(position, force)| position.cross(*force));
        for sum in [seen.forces.iter().sum::<DVec3>(), moments.chain(seen.torques.iter().copied()).sum()] {
            assert_close(sum.length(), 0.0, 1e-11 * largest(&seen.forces));
        }
    });
}

#[test]
fn nothing_changes_across_the_faces_of_a_tilted_box() {
    for_each_case(|_, system| {
        let (inside, across) = (observe(&system), observe(&across_faces(system)));
        let tolerance = 1e-11 * largest(&inside.forces);
        assert_close(across.potential, inside.potential, tolerance);
        across.forces.iter().zip(&inside.forces).for_each(|(a, b)| assert_close(a.distance(*b), 0.0, tolerance));
    });
}

#[test]
fn bonds_weigh_and_exclude_pairs() {
    for_each_case(|case, mut system| {
        if case.weighs_pairs {
            let whole = observe(&system).potential;
            (1..5).for_each(|leaf| system.topology.bonds.push("star", [0, leaf]));
            assert_eq!(observe(&system).potential, 0.0);
            let is_coulomb = matches!(system.forces[0].interaction, Interaction::Coulomb(_));
            *(if is_coulomb { &mut system.special_bonds.coulomb } else { &mut system.special_bonds.pair }) = [0.3; 3];
            assert_close(observe(&system).potential, 0.3 * whole, 1e-12 * whole.abs());
        }
    });
}

#[test]
fn straight_molecules_have_finite_forces() {
    for_each_case(|_, mut system| {
        system.state.positions = (0..5).map(|place| DVec3::new(2.0 + 1.25 * f64::from(place), 4.0, 4.0)).collect();
        assert!(observe(&system).forces.iter().all(|force| force.length() < 1e3));
    });
}

#[test]
fn the_gpu_agrees_with_the_reference() {
    for_each_case(|case, system| {
        let mut system = across_faces(system);
        if case.on.is_none() {
            system.topology.bonds.push("weighed", [0, 1]);
            system.topology.bonds.push("weighed", [1, 2]);
            (system.special_bonds.pair, system.special_bonds.coulomb) = ([0.0, 0.5, 1.0], [0.0, 0.8, 1.0]);
        }
        let (expected, found) = (observe(&system), observe_on(&system, gpu()));
        let tolerance = 2e-5 * largest(&expected.forces);
        assert_close(found.potential, expected.potential, tolerance + 2e-6 * expected.potential.abs());
        let vectors = |seen: &crate::Observation| [&seen.forces[..], &seen.torques].concat();
        vectors(&found)
            .into_iter()
            .zip(vectors(&expected))
            .for_each(|(a, b)| assert_close(a.distance(b), 0.0, tolerance));
        found.virial.into_iter().zip(expected.virial).for_each(|(a, b)| assert_close(a, b, 4.0 * tolerance));
    });
}
