//! LAMMPS data files, by the documentation of `read_data`.

use jostle::glam::{DVec3, IVec3};
use jostle::system::Units;

use super::Fate::{Ignored, Kept, Refused};
use super::{Fate, Found, edited, is, near, prove};

const PLAIN: &str = "A title

4 atoms
2 atom types
1 bond types
1 angle types
1 dihedral types
1 improper types
0 10 xlo xhi
0 10 ylo yhi
0 10 zlo zhi

Masses

1 12
2 16

Atoms # atomic

1 1 1 2 3
2 2 2 2 3
3 1 3 2 3
4 2 4 2 3
";

type Row = (&'static str, String, Fate<Found>);

fn check<const N: usize>(rows: [Row; N]) {
    prove(PLAIN.to_owned(), |text| Found::read("a.data", text, Units::Real), rows);
}

fn with(entry: &str, section: &str) -> String {
    edited(PLAIN, "4 atoms\n", &format!("4 atoms\n{entry}\n")) + "\n" + section
}

/// The file with this comment after `Atoms`, and `row` for each atom, in which `@` is its id.
fn styled(style: &str, row: &str) -> String {
    let rows: String = (1..=4).map(|id| row.replace('@', &id.to_string()) + "\n").collect();
    format!("{}Atoms # {style}\n\n{rows}", PLAIN.split_once("Atoms").unwrap().0)
}

#[test]
fn the_title_and_the_header() {
    let titled = |title: &str| edited(&with("", "Velocities\n\n1 8 0 0\n2 0 0 0\n3 0 0 0\n4 0 0 0"), "A title", title);
    let general = "10 0 0 avec\n1 10 0 bvec\n0 0 10 cvec\n1 1 1 abc origin";
    check([
        ("title", edited(PLAIN, "A title", "7 bonds, units = eV"), Ignored),
        ("timestep", titled("write_data, timestep = 70"), Kept(|found| found.step == 70)),
        ("units real", edited(PLAIN, "A title", "units = real"), Ignored),
        ("units metal", titled("units = metal"), Kept(|found| is(found.system.state.velocities[0], [0.008, 0.0, 0.0]))),
        ("units md", titled("(units=md)"), Kept(|found| is(found.system.state.bounds.lengths, [100.0; 3]))),
        ("units nano", titled("units = nano"), Kept(|found| near(found.system.particles.masses[0], 7.226_569e6))),
        ("units lj", titled("units = lj"), Refused("cannot be converted to Real")),
        ("boundary", titled("boundary = p p f"), Kept(|found| !found.system.state.bounds.periodic[2])),
        ("no boundary", titled("boundary = none"), Kept(|found| !found.has_box)),
        ("xlo xhi", edited(PLAIN, "0 10 x", "-2 10 x"), Kept(|found| found.system.state.bounds.origin.x == -2.0)),
        ("xy xz yz", with("1 2 3 xy xz yz", ""), Kept(|found| is(found.system.state.bounds.tilt, [1.0, 2.0, 3.0]))),
        (
            "avec, bvec, cvec, abc origin",
            edited(PLAIN, "0 10 xlo xhi\n0 10 ylo yhi\n0 10 zlo zhi", general),
            Kept(|found| (found.system.state.bounds.origin, found.system.state.bounds.tilt) == (DVec3::ONE, DVec3::X)),
        ),
        ("extra per atom", with("2 extra bond per atom\n4 extra special per atom", ""), Ignored),
        ("a count of nothing", with("0 bodies\n0 crossterms", ""), Ignored),
        ("a count for a fix", with("1 crossterms", "CMAP\n\n1 1 1 2 3 4 1"), Ignored),
        ("a count without its section", with("1 crossterms", ""), Refused("`crossterms`")),
        ("a misspelt count", with("1 bond", "CMAP\n\n1 1 1 2 3 4 1"), Refused("did you mean `bonds`")),
        ("bodies", with("1 bodies", ""), Refused("use spheres or ellipsoids")),
        ("lines", with("1 lines", ""), Refused("use spheres or ellipsoids")),
        ("triangles", with("1 triangles", ""), Refused("use spheres or ellipsoids")),
    ]);
}

#[test]
fn the_atoms() {
    let ellipsoids = "\nEllipsoids\n\n1 1 2 3 0 1 0 0\n2 1 2 3 1 0 0 0\n3 1 2 3 1 0 0 0\n4 1 2 3 1 0 0 0\n";
    let spins = "\nVelocities\n\n1 0 0 0 5 0 0\n2 0 0 0 0 0 0\n3 0 0 0 0 0 0\n4 0 0 0 0 0 0\n";
    let shaped = edited(&styled("ellipsoid", "@ 1 1 1 @ 2 3"), "4 atoms", "4 atoms\n4 ellipsoids") + ellipsoids;
    let molecular: fn(&Found) -> bool = |found| found.system.particles.molecules == [7; 4];
    let full: fn(&Found) -> bool =
        |found| found.system.particles.molecules == [7; 4] && found.system.particles.charges == [0.5; 4];
    check([
        ("ids", edited(PLAIN, "\n4 2 4", "\n9 2 4"), Kept(|found| found.system.particles.ids[3] == 9)),
        ("image flags", styled("atomic", "@ 1 @ 2 3 0 0 -1"), Kept(|found| found.system.state.images[0] == -IVec3::Z)),
        ("column names", edited(PLAIN, "atomic\n\n", "atomic\nid type x y z\n"), Ignored),
        ("an accelerator", edited(PLAIN, "atomic", "atomic/kk"), Ignored),
        ("charge", styled("charge", "@ 1 0.5 @ 2 3"), Kept(|found| found.system.particles.charges == [0.5; 4])),
        ("bond", styled("bond", "@ 7 1 @ 2 3"), Kept(molecular)),
        ("angle", styled("angle", "@ 7 1 @ 2 3"), Kept(molecular)),
        ("molecular", styled("molecular", "@ 7 1 @ 2 3"), Kept(molecular)),
        ("full", styled("full", "@ 7 1 0.5 @ 2 3"), Kept(full)),
        ("hybrid", styled("hybrid bond charge", "@ 1 @ 2 3 7 0.5"), Kept(full)),
        ("sphere", styled("sphere", "@ 1 3 1 @ 2 3"), Kept(|found| near(found.system.particles.masses[0], 14.137_167))),
        (
            "angular velocity",
            styled("sphere", "@ 1 3 1 @ 2 3") + spins,
            Kept(|found| found.system.state.angular_momenta.first().is_some_and(|spin| near(spin.x, 63.617_25))),
        ),
        ("ellipsoid", shaped.clone(), Kept(|found| found.system.particles.shapes == [DVec3::new(1.0, 2.0, 3.0); 4])),
        ("quaternion", shaped.clone(), Kept(|found| found.system.state.orientations.iter().any(|turn| turn.x == 1.0))),
        (
            "angular momentum",
            shaped + spins,
            Kept(|found| found.system.state.angular_momenta.contains(&(5.0 * DVec3::X))),
        ),
        ("a hybrid of unnamed styles", styled("hybrid", "@ 1 @ 2 3 7 0.5"), Refused("`# hybrid ellipsoid bond`")),
        ("dipole", styled("dipole", "@ 1 0 @ 2 3 0 0 1"), Refused("write the file as atomic")),
        ("template", styled("template", "@ 1 1 1 1 @ 2 3"), Refused("write the file as atomic")),
    ]);
}

#[test]
fn the_other_sections() {
    let section = |text: &str| with("", text);
    let coefficients: fn(&Found) -> bool = |found| found.coefficients.iter().any(|found| found.2[0] == [3.0, 4.0]);
    check([
        ("Masses", edited(PLAIN, "2 16", "2 17"), Kept(|found| found.system.particles.masses[1] == 17.0)),
        ("comments", edited(PLAIN, "2 16", "2 16 # OW"), Ignored),
        (
            "Velocities",
            section("Velocities\n\n2 1 2 3\n1 0 0 0\n3 0 0 0\n4 0 0 0"),
            Kept(|found| is(found.system.state.velocities[1], [1.0, 2.0, 3.0])),
        ),
        ("Atom Type Labels", section("Atom Type Labels\n\n1 C1'\n2 O"), Kept(|found| found.names()[0] == "C1'")),
        (
            "Bond Type Labels",
            section("Bond Type Labels\n\n1 C-O"),
            Kept(|found| found.system.topology.bonds.type_names == ["C-O"]),
        ),
        ("Bonds", with("1 bonds", "Bonds\n\n1 1 1 2"), Kept(|found| found.system.topology.bonds.atoms == [[0, 1]])),
        (
            "Angles",
            with("1 angles", "Angles\n\n1 1 1 2 3"),
            Kept(|found| found.system.topology.angles.atoms == [[0, 1, 2]]),
        ),
        (
            "Dihedrals",
            with("1 dihedrals", "Dihedrals\n\n1 1 1 2 3 4"),
            Kept(|found| found.system.topology.dihedrals.atoms == [[0, 1, 2, 3]]),
        ),
        (
            "Impropers",
            with("1 impropers", "Impropers\n\n1 1 2 1 3 4"),
            Kept(|found| found.system.topology.impropers.atoms == [[1, 0, 2, 3]]),
        ),
        ("Pair Coeffs", section("Pair Coeffs\ntype epsilon sigma\n1 3 4\n2 1 1"), Kept(coefficients)),
        ("PairIJ Coeffs", section("PairIJ Coeffs\n\n1 1 3 4\n1 2 1 1\n2 2 1 1"), Kept(coefficients)),
        ("Bond Coeffs", section("Bond Coeffs\n\n1 3 4"), Kept(coefficients)),
        ("Angle Coeffs", section("Angle Coeffs # hybrid\n\n1 harmonic 3 4"), Kept(coefficients)),
        ("Dihedral Coeffs", section("Dihedral Coeffs\n\n1 3 4"), Kept(coefficients)),
        ("Improper Coeffs", section("Improper Coeffs\n\n1 3 4"), Kept(coefficients)),
        (
            "Coeffs that name a table",
            section("Bond Coeffs # table\n\n1 bond.table KEY"),
            Kept(|found| found.coefficients.iter().any(|found| found.1.as_deref() == Some("table"))),
        ),
        ("BondBond Coeffs", section("BondBond Coeffs\n\n1 0 1.5 1.5\n\nBondAngle Coeffs\n\n1 skip"), Ignored),
        ("AngleAngle Coeffs", edited(PLAIN, "Masses", "AngleAngle Coeffs\n\n1 0 0 0 109 109 109\n\nMasses"), Ignored),
        ("Molecules", section("Molecules\n\n2 7\n1 8"), Kept(|found| found.system.particles.molecules == [8, 7, 0, 0])),
        ("Charges", section("Charges\n\n2 -0.5"), Kept(|found| found.system.particles.charges[1] == -0.5)),
        ("other properties of atoms", section("CS-Info\n\n1 1\n2 1\n3 2\n4 2"), Ignored),
        ("a misspelt heading", section("Velocity\n\n1 1 2 3"), Refused("did you mean `Velocities`")),
    ]);
}
