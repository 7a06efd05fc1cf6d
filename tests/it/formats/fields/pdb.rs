//! PDB files, by version 3.3 of the format and the habits of simulation programs.

use jostle::system::Units;

use super::Fate::{Ignored, Kept, Refused};
use super::{Fate, Found, edited, is, near, prove};

const FIRST: &str = "ATOM      1  CA  SER A   1       1.000   2.000   3.000  1.00  0.00           C  \n";
const SECOND: &str = "ATOM      2  OG  SER A   1       2.000   2.000   3.000  1.00  0.00           O  \n";
const CELL: &str = "CRYST1   20.000   20.000   20.000  90.00  90.00  90.00 P 1           1\n";

fn plain() -> String {
    [CELL, FIRST, SECOND].concat()
}

fn check<const N: usize>(rows: [(&'static str, String, Fate<Found>); N]) {
    prove(plain(), |text| Found::read("a.pdb", text, Units::Real), rows);
}

/// The second atom with `text` from the column `first` on.
fn atom(first: usize, text: &str) -> String {
    format!("{}{text}{}", &SECOND[..first - 1], &SECOND[first - 1 + text.len()..])
}

fn with(first: usize, text: &str) -> String {
    [CELL, FIRST, &atom(first, text)].concat()
}

#[test]
fn the_columns_of_an_atom() {
    let apart = |found: &Found| found.system.particles.molecules == [1, 2];
    let located = |rows: [&str; 4]| CELL.to_owned() + &rows.map(|row| atom(13, row)).concat();
    check([
        ("HETATM", with(1, "HETATM"), Kept(|found| found.carries("hetero: true"))),
        ("serial", with(7, "*****"), Ignored),
        ("name", with(13, " OXT"), Kept(|found| found.carries("atom: \"OXT\""))),
        ("a second location", with(17, "A") + &edited(&atom(17, "B"), "3.000", "4.000"), Ignored),
        ("a second residue in one place", with(17, "A") + &atom(13, " OG1BTHR"), Ignored),
        (
            "locations that differ by atom",
            located([" N  A", " N  B", " OG C", " OG D"]),
            Kept(|found| found.carries("\"N\"") && found.system.len() == 2),
        ),
        ("residue name", with(18, "TIP3"), Kept(|found| found.carries("name: \"TIP3\""))),
        ("chain", with(22, "B"), Kept(|found| found.carries("chain: \"B\""))),
        ("residue number", with(23, " -12"), Kept(|found| found.carries("number: -12"))),
        ("residue number past 9999", with(23, "A000"), Kept(apart)),
        ("insertion code", with(27, "A"), Kept(apart)),
        (
            "coordinates",
            with(31, "-100.125-200.250"),
            Kept(|found| is(found.system.state.positions[1], [-100.125, -200.25, 3.0])),
        ),
        ("no coordinates", with(31, &" ".repeat(36)), Refused("three coordinates")),
        ("occupancy, temperature factor", with(55, "  0.50 30.00"), Ignored),
        ("segment", with(73, "PROA"), Kept(|found| found.carries("segment: \"PROA\""))),
        ("element", with(77, "OS"), Kept(|found| found.names() == ["C", "Os"])),
        ("deuterium", with(77, " D"), Kept(|found| near(found.system.particles.masses[1], 2.014_102))),
        ("formal charge", with(79, "1-"), Ignored),
    ]);
}

#[test]
fn the_other_records() {
    let (before, after) = (|record: &str| format!("{record}\n{}", plain()), |record: &str| plain() + record);
    let bonded: fn(&Found) -> bool = |found| found.system.topology.bonds.atoms == [[0, 1]];
    let second = format!("MODEL 1\n{}ENDMDL\nCONECT    1    2\nMODEL 2\n{}ENDMDL\n", plain(), with(31, "   7.000"));
    let twice = [FIRST, SECOND].concat().replace("A   1", "A   2").replace("3.000", "9.000");
    check([
        ("CRYST1", edited(&plain(), "90.00 P", "60.00 P"), Kept(|found| near(found.system.state.bounds.tilt.x, 10.0))),
        ("a cell of 1 Å", edited(&plain(), "20.000", " 1.000"), Kept(|found| !found.has_box)),
        ("space group", edited(&plain(), "P 1       ", "P 21 21 21"), Ignored),
        ("MODEL", second.clone(), Kept(|found| found.system.state.positions[1].x == 7.0)),
        ("CONECT of an earlier model", second, Kept(bonded)),
        ("MODEL without ENDMDL", before("MODEL        1"), Refused("cut short")),
        ("TER", [CELL, FIRST, "TER\n", SECOND].concat(), Kept(|found| found.carries("breaks: 1"))),
        ("END, MASTER", after("MASTER        0    0\nEND\n"), Ignored),
        ("CONECT", after("CONECT    1    2    2\nCONECT    2    1\n"), Kept(bonded)),
        ("CONECT to a missing atom", after("CONECT    1    3\nCONECT    9    2\n"), Ignored),
        ("CONECT beside one to a missing atom", after("CONECT    1    3    2\n"), Kept(bonded)),
        ("CONECT of a hydrogen bond", after("CONECT    1                        2\n"), Ignored),
        (
            "CONECT of repeated serials",
            after(&twice) + "CONECT    1    2\nCONECT    1    2\n",
            Kept(|found| found.system.topology.bonds.atoms == [[0, 1], [2, 3]]),
        ),
        (
            "CONECT that cannot be settled",
            after(&twice) + "CONECT    1    2\n",
            Kept(|found| found.system.len() == 4 && found.system.topology.bonds.atoms.is_empty()),
        ),
        ("ANISOU", after("ANISOU    2  OG  SER A   1     2406   1892   1614    198    519   -328       O\n"), Ignored),
        ("HEADER, REMARK, SEQRES", before("HEADER    A\nREMARK 350 BIOMT1   1  1.0\nSEQRES   1 A    1  SER"), Ignored),
        ("SSBOND, LINK", before("SSBOND   1 CYS A    1    CYS A    2\nLINK         CA  SER A   1"), Ignored),
        ("SCALE, ORIGX, MTRIX", before("SCALE1      0.05\nORIGX1      1.0\nMTRIX1   1 -1.0"), Ignored),
    ]);
}

#[test]
fn elements_follow_from_names() {
    let elements = |record: &str, names: &[&str]| {
        let line = |name: &&str| format!("{record:6}    1 {name} A   1       0.000   0.000   0.000\n");
        Found::read("a.pdb", names.iter().map(line).collect::<String>(), Units::Real).unwrap().names().join(" ")
    };
    let aligned =
        ["FE   HEM", "CL1  LIG", "SE   MSE", "ZN   ZN2", "BR   LIG", "CO   B12", " NA  HEM", " CA  ALA", "HG   MMC"];
    let long = ["HG21 THR", "CD11 LIG", "CL12 LIG", "1HB  ALA", " CL2 LIG", " SOD SOD", " NA  ION", "CA    CA"];
    let flush = ["N    ALA", "CA   ALA", "HG   SER", "CD   LIG", "NE2  LIG", "CL1  LIG", "PA   ATP"];
    for record in ["ATOM", "HETATM"] {
        assert_eq!(elements(record, &aligned), "Fe Cl Se Zn Br Co N C Hg");
        assert_eq!(elements(record, &long), "H C Cl H Cl Na Na Ca");
        assert_eq!(elements(record, &flush), "N C H C N Cl P");
    }
}
