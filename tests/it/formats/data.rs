//! LAMMPS data files, written by hand.

use std::f64::consts::PI;

use jostle::formats::{self, AtomStyle, CoefficientKind, ReadOptions};
use jostle::glam::{DVec3, IVec3};
use jostle::system::Units;

use super::{Folder, assert_near, assert_refused, parse, species_names};

pub(super) const WATER: &str = "One water molecule, units = real

3 atoms
2 atom types
2 bonds
1 bond types

-5.0 5.0 xlo xhi
0.0 1.0e+01 ylo yhi
0.0 12.0 zlo zhi
1.0 0.0 -2.0 xy xz yz

Atom Type Labels

1 Ow
2 Hw

Masses

Ow 15.999
2 1.008

Bond Coeffs # harmonic

1 4.5e+02 0.9572

Atoms # full

30 7 Hw 0.417 -0.24 0.93 1.0 0 0 -1
4 7 1 -0.834 0.0 0.0 1.0 0 0 -1
11 7 2 0.417 0.96 0.0 1.0 0 0 -1

Velocities

11 0.0 2.0 0.0
30 0.0 0.0 3.0
4 1.0 0.0 0.0

Bonds

1 1 4 11
2 1 4 30
";

/// A file of two atoms of two types, with these entries in its header and these sections.
fn small(header: &str, sections: &str) -> String {
    format!("title\n2 atoms\n2 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n{header}\n{sections}\n")
}

#[test]
fn sections_are_joined_by_id() {
    let water = parse("a.data", WATER).unwrap();
    let (system, bounds) = (&water.system, water.system.state.bounds);
    assert_eq!((system.units, &system.particles.ids[..]), (Units::Real, &[4, 11, 30][..]));
    assert_eq!(species_names(system), ["Ow", "Hw", "Hw"]);
    assert_eq!(system.particles.masses, [15.999, 1.008, 1.008]);
    assert_eq!(system.particles.charges, [-0.834, 0.417, 0.417]);
    assert_eq!(system.state.velocities, [DVec3::X, 2.0 * DVec3::Y, 3.0 * DVec3::Z]);
    assert_eq!((system.state.positions[1], system.state.images[1]), (DVec3::new(0.96, 0.0, 1.0), IVec3::NEG_Z));
    assert_eq!(system.topology.bonds.atoms, [[0, 1], [0, 2]]);
    assert_eq!(
        [bounds.origin, bounds.lengths, bounds.tilt].map(<[f64; 3]>::from),
        [[-5.0, 0.0, 0.0], [10.0, 10.0, 12.0], [1.0, 0.0, -2.0]]
    );
    let bonds = water.section(CoefficientKind::Bond).unwrap();
    assert_eq!((bonds.style.as_deref(), bonds.rows[0].line), (Some("harmonic"), 25));
    assert_eq!(bonds.rows[0].values, [450.0, 0.9572]);
}

#[test]
fn sections_may_come_in_any_order() {
    let (before, bonds) = WATER.split_once("Bonds\n").unwrap();
    let moved = before.replace("Atoms #", &format!("Bonds\n{bonds}\nAtoms #"));
    assert_eq!(parse("data.water", moved).unwrap().system, parse("water", WATER).unwrap().system);
}

#[test]
fn the_rest_of_the_file_settles_the_style() {
    let read = |header, sections| parse("a.data", small(header, sections)).unwrap().system;
    assert_eq!(read("", "Atoms\n1 1 -1 0 0 0\n2 2 1 1 1 1").particles.charges, [-1.0, 1.0]);
    assert_eq!(read("", "Atoms\n1 1 2 0 0 0\n2 7 1 1 1 1").particles.molecules, [1, 7]);
    assert_eq!(read("1 bond types", "Atoms\n1 1 2 0 0 0\n2 2 1 1 1 1").particles.molecules, [1, 2]);
    let seven = "Atoms\n1 1 2 3 0 0 0\n2 2 1 3 1 1 1";
    assert_eq!(read("", &format!("{seven}\nMasses\n1 5\n2 6")).particles.charges, [3.0, 3.0]);
    let spinning = format!("{seven}\nVelocities\n1 0 0 0 0 0 0\n2 0 0 0 0 0 0");
    assert_eq!(parse("a.data", small("", &spinning)).unwrap().system.species[0].radius, Some(1.0));
}

#[test]
fn a_style_in_doubt_is_asked_for() {
    let (folder, text) = (Folder::new(), small("", "Atoms\n1 1 2 0 0 0\n2 2 1 1 1 1"));
    assert_refused(parse("a.data", &text), Some(8), "charge and molecular (or bond or angle");
    let mut options = ReadOptions::default();
    options.style = Some(AtomStyle::Charge);
    assert_eq!(formats::read(folder.put("a.data", &text), &options).unwrap().system.particles.charges, [2.0, 1.0]);
    options.style = Some(AtomStyle::Full);
    assert_refused(formats::read(folder.path("a.data"), &options), Some(9), "style full has 7 columns");
}

#[test]
fn spheres_and_ellipsoids_weigh_their_density_times_their_volume() {
    let spheres = "Atoms # sphere\n1 1 2 3 0 0 0\n2 1 0 5 1 1 1\nVelocities\n1 0 0 0 0 0 10\n2 0 0 0 0 0 0";
    let system = parse("a.data", small("", spheres)).unwrap().system;
    assert_near(
        &[DVec3::new(system.particles.masses[0], system.particles.masses[1], 0.0)],
        &[DVec3::new(4.0 * PI, 5.0, 0.0)],
        1e-14,
    );
    assert_near(&system.state.angular_momenta, &[16.0 * PI * DVec3::Z, DVec3::ZERO], 1e-13);

    let ellipsoids = "Atoms\n1 1 0 5 0 0 0\n2 2 1 2 1 1 1\nEllipsoids\n2 1 2 3 2 0 0 2";
    let system = parse("a.data", small("1 ellipsoids", ellipsoids)).unwrap().system;
    assert!((system.particles.masses[1] - 2.0 * PI).abs() < 1e-14 && system.particles.masses[0] == 5.0);
    assert_eq!(system.particles.shapes, [DVec3::ZERO, DVec3::new(1.0, 2.0, 3.0)]);
    assert_near(&[system.state.orientations[1] * DVec3::X], &[DVec3::Y], 1e-15);
}

#[test]
fn mistakes_are_named_with_their_line() {
    let mistakes = [
        ("\n11 7 2", "\n4 7 2", 31, "duplicate atom id 4, first on line 30"),
        ("2 1 4 30", "2 1 4 31", 42, "names atom 31, which is missing"),
        ("2 1 4 30", "2 1 4 4", 42, "atom 4 twice"),
        ("2 1 4 30", "2 2 4 30", 42, "no bond type 2"),
        ("2 1 4 30\n", "", 41, "cut short"),
        ("\nBonds\n\n1 1 4 11\n2 1 4 30\n", "", 37, "no `Bonds` section"),
        ("0.96 0.0", "nan 0.0", 31, "not a finite number"),
        ("0.96 0.0", "1e999 0.0", 31, "not a finite number"),
        ("0.96 0.0", "0,96 0.0", 31, "found `0,96`"),
        ("0.96 0.0 1.0 0 0 -1", "0.96 0.0 1.0", 31, "ends before an image flag"),
        ("30 0.0 0.0 3.0", "11 0.0 0.0 3.0", 36, "duplicate velocity"),
        ("2 1.008", "1 1.008", 21, "duplicate atom type"),
        ("2 1.008", "2 0", 21, "must be positive"),
        ("3 atoms", "4 atoms", 33, "ends after 3 of the 4 rows"),
        ("3 atoms", "2 atoms", 31, "more than the 2 rows"),
        ("3 atoms", "1000000000000 atoms", 3, "over the limit"),
        ("3 atoms", "1000000000 atoms", 33, "ends after 3 of"),
        ("2 atom types", "99999999 atom types", 4, "over the limit"),
        ("-5.0 5.0", "5.0 5.0", 8, "no extent"),
        ("2 bonds", "2 bonds\n4 crossterms", 6, "`crossterms`"),
        ("2 bonds", "2 bonds\nA remark", 6, "found `A remark`"),
        ("Velocities", "Velocites", 33, "did you mean `Velocities`"),
        ("# full", "# dipole", 27, "atom style `dipole`"),
    ];
    for (right, wrong, line, words) in mistakes {
        assert!(WATER.contains(right));
        assert_refused(parse("a.data", WATER.replacen(right, wrong, 1)), Some(line), words);
    }
}
