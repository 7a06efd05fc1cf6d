//! Pair tables and EAM files of functions that splines give back exactly.

use jostle::formats::{read_eam, read_table, read_table_in};
use jostle::scene::Scene;
use jostle::system::{EamForce, TabulatedPair, Units};
use jostle::{Device, Request};

use super::fields::{Fate, edited, prove};
use super::{Folder, assert_refused};
use crate::common;

/// E = (3 − r)³, spaced in r², after another table.
pub(super) fn table() -> String {
    let row = |number: u32| {
        let gap = 3.0 - f64::from(number).sqrt();
        format!("{number} 0 {} {}\n", gap.powi(3), 3.0 * gap * gap)
    };
    let rows: String = (1..=9).map(row).collect();
    format!("# two tables\nOTHER\nN 2\n\n1 1 0 0\n2 2 0 0\n\nCUBIC\nN 9 RSQ 1 3 FPRIME -12 0\n\n{rows}")
}

/// Table number n, in the file's order from 1, holds n·x², at x = 0, 0.5, ... 4.5.
pub(super) fn setfl() -> String {
    let values = |n: u32| (0..10).map(|point| format!("{}\n", f64::from(n * point * point) / 4.0)).collect::<String>();
    let [first, second, pairs] = [1..=2, 3..=4, 5..=7].map(|tables| tables.map(values).collect::<String>());
    format!("one\n\nthree\n2 Ni Cu\n10 0.5 10 0.5 4.5\n28 58.69 3.5 fcc\n{first}29 63.55 3.6 fcc\n{second}{pairs}")
}

#[test]
fn a_table_is_found_by_its_key_and_shifted() {
    let folder = Folder::new();
    let path = folder.put("a.table", table());
    let pair = read_table(&path, "CUBIC", Some(2.5), true).unwrap();
    for r in [1.0, 1.3, 2.49] {
        assert!((pair.energy.evaluate(r)[0] - (3.0_f64 - r).powi(3) + 0.125).abs() < 1e-12);
        assert!((pair.force.evaluate(r)[0] - 3.0 * (3.0_f64 - r).powi(2)).abs() < 1e-12);
    }
    assert_refused(read_table(&path, "CUBIK", None, false), None, "did you mean `CUBIC`");
    assert_refused(read_table(&path, "CUBIC", Some(3.5), false), Some(19), "runs from 1 to 3");
    let longer = folder.put("a.table", table().replace("N 9", "N 10"));
    assert_refused(read_table(longer, "CUBIC", None, false), Some(19), "cut short");
}

#[test]
fn setfl_tables_go_to_the_species_of_their_elements() {
    let folder = Folder::new();
    let path = folder.put("a.eam.alloy", setfl());
    let force = read_eam(&path, &["Cu", "Ni"], Units::Metal).unwrap();
    let splines = force.embedding.iter().chain(&force.density).chain(force.scaled_pair.iter());
    let factors: Vec<f64> = splines.map(|spline| (1e9 * spline.evaluate(2.2)[0] / (2.2 * 2.2)).round() / 1e9).collect();
    assert_eq!(factors, [3.0, 1.0, 4.0, 2.0, 7.0, 6.0, 5.0]);
    let scaled = read_eam(&path, &["Ni"], Units::Md).unwrap();
    assert!((scaled.scaled_pair.get(0, 0).evaluate(0.22)[0] / 0.22 - 5.0 * 2.2 * 96.485_332).abs() < 1e-4);
    assert_refused(read_eam(&path, &["Ag"], Units::Metal), Some(4), "no element `Ag`");
}

fn is_near(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= 1e-6 * expected.abs()
}

#[test]
fn each_field_of_a_table_has_its_fate() {
    let with = |from, to| edited(&table(), from, to);
    let tagged = |units| edited(&table(), "two tables", &format!("DATE: 2020-01-01 UNITS: {units} CONTRIBUTOR: none"));
    let read = |text: &String| read_table_in(Folder::new().put("a.table", text), "CUBIC", None, false, Units::Real);
    /// Whether it is the plain table in units of this length and energy.
    fn is_scaled(pair: &TabulatedPair, length: f64, energy: f64) -> bool {
        is_near(pair.cutoff, 3.0 * length)
            && is_near(pair.energy.evaluate(1.1 * length)[0], 6.859 * energy)
            && is_near(pair.force.evaluate(1.1 * length)[0], 10.83 * energy / length)
    }
    let rows = [
        ("UNITS: real", tagged("real"), Fate::Ignored),
        ("UNITS: metal", tagged("metal"), Fate::Kept(|pair| is_scaled(pair, 1.0, 23.060549))),
        ("UNITS: electron", tagged("electron"), Fate::Kept(|pair| is_scaled(pair, 0.5291772, 627.5095))),
        ("UNITS: nano", tagged("nano"), Fate::Kept(|pair| is_scaled(pair, 10.0, 0.1439326))),
        ("UNITS: lj", tagged("lj"), Fate::Refused("cannot be converted")),
        ("a tag past the first line", with("\nOTHER", "\n# UNITS: metal\nOTHER"), Fate::Ignored),
        ("a heading that is no comment", with("# two", "two"), Fate::Ignored),
        ("other sections", with("N 2\n", "N 7 BITMAP 1 2\n"), Fate::Ignored),
        ("words after the key", with("CUBIC", "CUBIC in kcal/mol"), Fate::Ignored),
        ("N", with("N 9 RSQ 1 3", "N 4 RSQ 1 2"), Fate::Kept(|pair| pair.cutoff == 2.0)),
        ("R", with("RSQ", "R"), Fate::Kept(|pair| is_near(pair.force.evaluate(1.75)[0], 3.0))),
        ("FPRIME", with("-12", "-11"), Fate::Kept(|pair| (pair.force.evaluate(1.0)[1] + 11.0).abs() < 1e-9)),
        ("BITMAP", with("RSQ", "BITMAP"), Fate::Refused("pair_write")),
        ("another keyword", with("FPRIME", "EQ"), Fate::Refused("expected `N`")),
        ("a row's number", with("\n4 0 ", "\n40 0 "), Fate::Ignored),
        ("a row's distance, under RSQ", with("\n4 0 ", "\n4 7 "), Fate::Ignored),
        ("the distances, under nothing", with("RSQ 1 3", ""), Fate::Refused("must rise")),
        (
            "an energy",
            with("\n4 0 1 ", "\n4 0 2 "),
            Fate::Kept(|pair| (pair.energy.evaluate(2.0)[0] - 2.0).abs() < 1e-6),
        ),
        (
            "a force",
            with("\n4 0 1 3", "\n4 0 1 4"),
            Fate::Kept(|pair| (pair.force.evaluate(2.0)[0] - 4.0).abs() < 1e-6),
        ),
        ("more columns", with("\n4 0 1 3", "\n4 0 1 3 0.01 i"), Fate::Ignored),
    ];
    prove(table(), read, rows);
    let reduced = read_table_in(Folder::new().put("a.table", tagged("metal")), "CUBIC", None, false, Units::Lj);
    assert_refused(reduced, Some(1), "cannot be converted");
}

#[test]
fn each_field_of_a_setfl_file_has_its_fate() {
    let with = |from: &str, to: &str| edited(&setfl(), from, to);
    let more = |text: &str| setfl() + text;
    let read = |text: &String| read_eam(Folder::new().put("a.eam.alloy", text), &["Ni", "Cu"], Units::Metal);
    fn first_embedding(force: &EamForce, factor: f64) -> bool {
        is_near(force.embedding[0].evaluate(2.0)[0], 4.0 * factor)
    }
    let zeros = "0\n".repeat(10);
    let finnis_sinclair =
        edited(&with("29 63.55", &format!("{zeros}29 63.55")), "3.6 fcc\n", &format!("3.6 fcc\n{zeros}"));
    let rows = [
        ("comments", with("three", "3 4 5"), Fate::Ignored),
        ("UNITS: metal", with("one", "UNITS: metal"), Fate::Ignored),
        ("UNITS: real", with("one", "UNITS: real"), Fate::Kept(|force| first_embedding(force, 1.0 / 23.060549))),
        ("UNITS: lj", with("one", "UNITS: lj"), Fate::Refused("cannot be converted")),
        ("the elements", with("Ni Cu", "Cu Ni"), Fate::Kept(|force| first_embedding(force, 3.0))),
        ("drho", with("10 0.5 10", "10 1 10"), Fate::Kept(|force| first_embedding(force, 0.25))),
        ("dr", with("0.5 4.5", "1 4.5"), Fate::Kept(|force| is_near(force.density[0].evaluate(2.0)[0], 2.0))),
        ("the cutoff", with("0.5 4.5", "0.5 4"), Fate::Kept(|force| force.cutoff == 4.0)),
        ("an atomic number", with("28 58.69", "1 58.69"), Fate::Ignored),
        ("a lattice", with("3.5 fcc", "9 dummy"), Fate::Ignored),
        ("padding after a table", with("\n20.25\n", "\n20.25 0 0 0 0\n"), Fate::Ignored),
        ("a table that starts on the last one's line", with("\n20.25\n", "\n20.25 "), Fate::Ignored),
        ("words at the end", more("end of file\n0 0\n"), Fate::Ignored),
        ("eam/cd", more("# h(x)\n4 2.0 0.0 0.0 0.0 0.0\n"), Fate::Refused("`eam/cd`")),
        ("ADP", more(&zeros.repeat(6)), Fate::Refused("ADP")),
        ("eam/fs", finnis_sinclair, Fate::Kept(|force| force.density.len() == 4)),
        ("eam/he", with("0.5 4.5", "0.5 4.5 2.25"), Fate::Refused("`eam/he`")),
    ];
    prove(setfl(), read, rows);
}

/// A straight embedding energy, a falling charge and a parabolic density, each at 20 points.
fn funcfl() -> String {
    let functions: [fn(f64) -> f64; 3] = [|n| -0.1 * n, |n| 0.2 - n / 120.0, |n| 3.0 * (1.0 - n / 19.0).powi(2)];
    let tables = functions.iter().flat_map(|function| (0..20).map(|n| format!("{}\n", function(n.into()))));
    format!("made up\n29 63.546 3.6 fcc\n20 0.05 20 0.25 4.75\n{}", tables.collect::<String>())
}

/// Two atoms of a data file, whose one type has this `mass`, at this `distance`.
fn dimer(potential: &str, mass: f64, distance: f64, fields: &str) -> jostle::Result<Scene> {
    let folder = Folder::new();
    let sides = "0 20 xlo xhi\n0 20 ylo yhi\n0 20 zlo zhi";
    let atoms = format!("1 1 1 1 1\n2 1 {} 1 1", 1.0 + distance);
    folder.put(
        "a.data",
        format!("two\n\n2 atoms\n1 atom types\n{sides}\n\nMasses\n\n1 {mass}\n\nAtoms # atomic\n\n{atoms}\n"),
    );
    folder.put("a.eam", potential);
    let text = format!(
        r#"(version: 1, units: Metal, particles: [File(path: "a.data")], forces: [Eam(path: "a.eam")], {fields})"#
    );
    Scene::parse(&text, folder.path("a.ron"))
}

#[test]
fn each_field_of_a_funcfl_file_has_its_fate() {
    let with = |from, to| (edited(&funcfl(), from, to), "");
    let read = |(text, fields): &(String, &str)| {
        let scene = dimer(text, 1.0, 3.0, fields)?;
        Ok((scene.start(&Device::Reference)?.observe(Request::TOTALS)?.potential, scene.system.particles.masses[1]))
    };
    // Twice −2ρ, and 27.2 × 0.529 × Z²/r.
    const ENERGY: f64 = -12.0 * 49.0 / 361.0 + 27.2 * 0.529 * 0.01 / 3.0;
    let rows = [
        ("UNITS", with("made up", "UNITS: real"), Fate::Kept(|read: &(f64, f64)| is_near(read.0, ENERGY / 23.060549))),
        ("the mass, for one of 1", with("63.546", "63"), Fate::Kept(|read| read.1 == 63.0)),
        ("a scene's mass", (funcfl(), r#"species: { "1": (mass: 1) }"#), Fate::Kept(|read| read.1 == 1.0)),
        ("the atomic number", (funcfl(), r#"species: { "1": (element: "Ni") }"#), Fate::Refused("only `Cu`")),
        ("the lattice", with("3.6 fcc", "1 bcc"), Fate::Ignored),
        ("the cutoff", with("4.75", "2.9"), Fate::Kept(|read| read.0 == 0.0)),
        ("numbers at the end", (funcfl() + "1 2 3\n", ""), Fate::Ignored),
    ];
    prove((funcfl(), ""), read, rows);
    assert!(dimer(&funcfl(), 12.0, 3.0, "").unwrap().warnings[0].contains("keeps its mass of 12"));
}

/// The numbers are those of LAMMPS 22 Jul 2025.
#[test]
fn the_ends_of_eam_tables_are_those_of_lammps() {
    // Densities below zero, with a bend where the embedding energy starts.
    let negative: String = (funcfl().lines().enumerate())
        .map(|(line, text)| match line {
            4 => "-0.15\n".to_owned(),
            43.. => format!("{}\n", text.parse::<f64>().unwrap() - 0.5),
            _ => format!("{text}\n"),
        })
        .collect();
    let cases = [
        (funcfl(), 1.5, -5.2018965, 3.2172504),
        (funcfl(), 2.1, -3.4842044, 2.7043135),
        (funcfl(), 4.6, -0.025420997, 0.38589641),
        (negative, 3.0, -0.37900498, -10.328656),
    ];
    for (potential, distance, energy, force) in cases {
        for device in [Device::Reference, common::device()] {
            let mut simulation = dimer(&potential, 63.546, distance, "").unwrap().start(&device).unwrap();
            let seen = simulation.observe(Request::FORCES).unwrap();
            let found = [seen.potential, seen.forces[0].x];
            assert!((found[0] - energy).abs() + (found[1] - force).abs() < 2e-5, "at {distance}: {found:?}");
        }
    }
}
