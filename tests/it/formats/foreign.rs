//! Dumps, XYZ and PDB files as other programs write them.

use jostle::formats;
use jostle::glam::DVec3;
use jostle::system::Units;

use super::{Folder, assert_near, assert_refused, options, parse, species_names};

pub(super) const DUMP: &str = "ITEM: TIMESTEP
40
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS xy xz yz pp pp fs
-1.0 12.0 2.0
0.0 1.0e+01 -1.0
0.0 4.0 0.0
ITEM: ATOMS id type xs ys zs c_pe
9 3 0.5 0.5 0.5 -1.5
2 1 0.0 1.0 0.25 -2.5
";

pub(super) const XYZ: &str = "2
Lattice=\"0 4 0 5 0 0 0 0 6.0e+00\" note=\"a = b\" Properties=species:S:1:tag:S:1:pos:R:3:vel:R:3 pbc=\"T T F\"
Si \"one two\" 0.0 1.0 0.0 0.0 0.0 0.0
O three 2.0 1.0 1.5e+00 0.5 0.0 0.0
";

pub(super) const PDB: &str = "CRYST1   20.000   30.000   40.000  90.00  90.00  60.00 P 1           1
ATOM      1  CA AALA A   1      10.000  11.500  12.000  0.60  0.00
ATOM      3 HG21 ALA A   1       1.000   2.000  -3.000  1.00  0.00
HETATM    4 CA    CA B   2       4.000   5.000   6.000  1.00  0.00
HETATM    5  X1  UNK B   3       7.000   8.000   9.000  1.00  0.00          FE
CONECT    1    3
CONECT    3    1
END
";

#[test]
fn a_dump_has_scaled_positions_in_a_tilted_box() {
    let dump = parse("any.name", DUMP).unwrap();
    let state = &dump.system.state;
    assert_eq!((dump.step, state.bounds.periodic, state.bounds.lengths.x), (40, [true, true, false], 10.0));
    assert_eq!(state.positions, [DVec3::new(1.75, 10.0, 1.0), DVec3::new(5.5, 5.0, 2.0)]);
    assert_eq!((species_names(&dump.system), &dump.unknown_masses[..]), (vec!["1", "3"], &[0, 1][..]));
    assert_refused(parse("a.dump", DUMP.replace("\n9 3", "\n2 3")), Some(11), "duplicate atom id 2");
    assert_refused(parse("a.dump", DUMP.replace("ATOMS\n2", "ATOMS\n1")), Some(11), "more than the 1 atoms");
    assert_refused(parse("a.dump", DUMP.replace("ATOMS\n2", "ATOMS\n3")), Some(11), "cut short");
    assert_refused(parse("a.dump", DUMP.replace("OF ATOMS", "OF ENTRIES")), Some(3), "NUMBER OF ENTRIES");
}

#[test]
fn a_left_handed_lattice_is_turned_upright_with_all_in_it() {
    let system = parse("a.xyz", XYZ).unwrap().system;
    let (state, bounds) = (&system.state, system.state.bounds);
    assert_eq!((bounds.lengths, bounds.periodic), (DVec3::new(4.0, 5.0, 6.0), [true, true, false]));
    assert_near(
        &[state.positions[1] - bounds.origin, state.velocities[1]],
        &[DVec3::new(1.0, 2.0, 4.5), 0.5 * DVec3::Y],
        1e-15,
    );
    assert_eq!(system.particles.masses, [28.085, 15.999]);
}

#[test]
fn plain_xyz_has_no_box() {
    let plain = parse("a.xyz", "2\n\nCA 0 0 0 extra\nCB 3 4 5\n").unwrap();
    assert!(!plain.has_box && !plain.has_velocities && plain.system.state.bounds.periodic == [false; 3]);
    assert_eq!(plain.unknown_masses, [0, 1]);
    assert_refused(parse("a.xyz", "1\n\nC 0 0 0\nC 1 1 1\n"), Some(4), "more than the 1 atoms");
    assert_refused(parse("a.xyz", "1000000000000\n\nC 0 0 0\n"), Some(1), "over the limit");
    assert_refused(parse("a.xyz", "1\nLattice=\"1 0 0 2 0 0 0 0 1\"\nC 0 0 0\n"), Some(2), "no finite volume");
}

#[test]
fn a_pdb_file_has_angstroms_and_implied_elements() {
    let second_place = "\nATOM      2  CA BALA A   1      10.100  11.500  12.000  0.40  0.00\nATOM      3";
    let folder = Folder::new();
    let pdb =
        formats::read(folder.put("a.pdb", PDB.replace("\nATOM      3", second_place)), &options(Units::Md, 0)).unwrap();
    let system = &pdb.system;
    assert_eq!((species_names(system), pdb.warnings.len()), (vec!["C", "H", "Ca", "Fe"], 1));
    assert_near(
        &[system.state.positions[1], system.state.bounds.tilt],
        &[DVec3::new(0.1, 0.2, -0.3), 1.5 * DVec3::X],
        1e-14,
    );
    assert_eq!((&system.topology.bonds.atoms[..], &system.topology.bonds.type_names[0][..]), (&[[0, 1]][..], "C-H"));
    assert_refused(parse("a.pdb", PDB.replace("   2.000", "     nan")), Some(3), "not a finite number");
    assert_refused(parse("a.pdb", &PDB[..PDB.find("00  0.60").unwrap()]), Some(2), "three coordinates");
}

#[test]
fn momenta_in_guessed_units_are_a_warning() {
    let folder = Folder::new();
    let path = folder.put("a.xyz", "1\nProperties=species:S:1:pos:R:3:momenta:R:3\nCu 0 0 0 1 0 0\n");
    assert!(formats::read(&path, &Default::default()).unwrap().warnings[0].contains("Å/fs"));
    assert!(formats::read(&path, &options(Units::Metal, 0)).unwrap().warnings.is_empty());
}

#[test]
fn formats_that_only_look_familiar_are_refused_by_name() {
    let crystal = "data_cell\n_cell.length_a 20.0\nloop_\n_atom_site_label\n_atom_site_fract_x\nO1 0.25\n";
    assert_refused(parse("a.cif", crystal), None, "CIF");
    assert_refused(parse("a.xml", "<?xml version=\"1.0\" ?>\n<State time=\"0\"/>"), None, "an OpenMM state");
}
