//! What is written is right for the next program: names, whole molecules, boxes, times and units.

use std::fs;

use jostle::formats::{self, Frame, Frames, ReadOptions, Structure, TrajectoryWriter};
use jostle::glam::{DVec3, IVec3};
use jostle::system::{Particle, SimulationBox, Species, System, Units};

use super::{EVERYTHING, Folder, assert_images, assert_near, assert_refused, options, random_system, unwrapped};

pub(super) const NAMED: &str = "CRYST1   20.000   20.000   20.000  90.00  90.00  90.00 P 1           1
ATOM      1  C   ALA A  -1      19.000   1.000   1.000  1.00  0.00      PROA C
ATOM      2  N   GLY A  27A     20.300   1.000   1.000  1.00  0.00      PROA N
ATOM      3 HA21 GLY A  27A     21.000   1.500   1.000  1.00  0.00      PROA H
TER
HETATM    4 FE   HEM A 100       8.000   8.000   8.000  1.00  0.00          FE
HETATM    5  OH2 TIP3W9999       5.000   5.000   5.000  1.00  0.00           O
";

/// Converts as `jostle convert` does, and gives what was read.
fn convert(folder: &Folder, from: &str, to: &str) -> Structure {
    let structure = formats::read(folder.path(from), &ReadOptions::default()).unwrap();
    TrajectoryWriter::create(folder.path(to)).unwrap().write(&Frame::of(&structure)).unwrap();
    structure
}

/// Converts `text` from the first of `names` to each of the others in turn, and gives the last file.
fn through(text: &str, names: &[&str]) -> String {
    let folder = Folder::new();
    folder.put(names[0], text);
    names.windows(2).for_each(|pair| drop(convert(&folder, pair[0], pair[1])));
    fs::read_to_string(folder.path(names[names.len() - 1])).unwrap()
}

/// The columns from the atom's name to the residue's number.
pub(super) fn atom_names(pdb: &str) -> Vec<&str> {
    pdb.lines()
        .filter(|line| line.starts_with("ATOM") || line.starts_with("HETATM"))
        .map(|line| &line[12..26])
        .collect()
}

fn written(system: &System, name: &str) -> System {
    formats::read(Folder::new().write(name, std::slice::from_ref(system)), &options(system.units, 0)).unwrap().system
}

/// Particles of one mass in a cube of 10, with these molecule ids and coordinates along x.
fn row(particles: &[(u64, f64)]) -> System {
    let mut system = System::new(Units::Real, SimulationBox::new(DVec3::splat(10.0)));
    system.species.push(Species::new("A", 72.0));
    for (index, &(molecule, x)) in particles.iter().enumerate() {
        let (position, image) = system.state.bounds.wrap(DVec3::new(x, 5.0, 5.0));
        system.add_particle(Particle::new(0, position));
        (system.particles.molecules[index], system.state.images[index]) = (molecule, image);
    }
    system
}

#[test]
fn the_names_of_a_pdb_file_survive() {
    for name in ["b.pdb", "b.gsd", "b.xyz", "b.data"] {
        assert_eq!(through(NAMED, &["a.pdb", name, "c.pdb"]), format!("MODEL        1\n{NAMED}ENDMDL\n"), "{name}");
    }
}

#[test]
fn no_two_atoms_of_a_residue_share_a_name() {
    let repeated = NAMED.replace(" N   GLY", "HA21 GLY").replace(" OH2 TIP3W9999", "FE   HEM A 100");
    let names = through(&repeated, &["a.pdb", "b.pdb"]);
    assert_eq!(atom_names(&names)[1..], ["HA21 GLY A  27", "HA22 GLY A  27", "FE   HEM A 100", " FE1 HEM A 100"]);

    let mut system = row(&[(1, 1.0); 3000]);
    system.species.push(Species::new("A1", 36.0));
    system.particles.species[..1500].fill(1);
    system.particles.molecules[..2].fill(0);
    let text = fs::read_to_string(Folder::new().write("a.pdb", std::slice::from_ref(&system))).unwrap();
    assert_eq!(atom_names(&text).into_iter().collect::<std::collections::HashSet<_>>().len(), 3000);
    assert_eq!(super::species_names(&written(&system, "a.pdb")), super::species_names(&system));
}

#[test]
fn heavy_hydrogens_and_their_partners_are_written_as_their_elements() {
    let mut system = row(&[(1, 1.0); 6]);
    let masses = [12.011 - 3.0 * 1.992, 14.007 - 1.992, 3.0];
    system.species = (1..).zip(masses).map(|(number, mass)| Species::new(format!("{number}"), mass)).collect();
    system.particles.species = vec![0, 1, 2, 2, 2, 2];
    system.particles.masses = system.particles.species.iter().map(|&species| masses[species as usize]).collect();
    [[0, 1], [0, 2], [0, 3], [0, 4], [1, 5]].into_iter().for_each(|bond| system.topology.bonds.push("1", bond));
    for name in ["a.pdb", "a.xyz", "a.dump"] {
        let elements: Vec<_> =
            written(&system, name).species.into_iter().filter_map(|species| species.element).collect();
        assert_eq!(elements, ["C", "N", "H"], "{name}");
    }
    let text = fs::read_to_string(Folder::new().write("a.pdb", &[system])).unwrap();
    assert_eq!(atom_names(&text)[1..4], [" N   MOL A   1", " H1  MOL A   1", " H2  MOL A   1"]);
}

#[test]
fn formats_without_image_flags_hold_whole_molecules() {
    let along = |system: &System, name| written(system, name).state.positions.iter().map(|at| at.x).collect::<Vec<_>>();
    let chain = [8.5, 11.0, 13.5, 16.0, 18.5, 21.0];
    let mut bonded = row(&chain.map(|x| (0, x)));
    bonded.state.images.fill(IVec3::ZERO);
    (0..5).rev().for_each(|first| bonded.topology.bonds.push("b", [first + 1, first]));
    let mut endless = row(&[(1, 1.0), (1, 4.0), (1, 7.5)]);
    [[0, 1], [1, 2], [2, 0]].into_iter().for_each(|bond| endless.topology.bonds.push("b", bond));
    let mut small = row(&[(1, 9.5), (2, 0.5), (1, 10.5), (2, -0.5)]);
    small.state.images.fill(IVec3::ZERO);
    for name in ["a.pdb", "a.dcd"] {
        assert_eq!(along(&bonded, name), chain);
        assert_eq!(along(&row(&chain.map(|x| (1, x + 30.0))), name), chain);
        assert_eq!(along(&small, name), [9.5, 0.5, 10.5, -0.5]);
        assert_eq!(along(&endless, name), [1.0, 4.0, 7.5]);
        assert_eq!(along(&row(&[(1, 1.0), (1, 36.0), (1, -22.0)]), name), [1.0, 6.0, 8.0]);
    }
    let cut = NAMED.replace("20.300", " 0.300").replace("21.000", " 1.000");
    assert_eq!(through(&cut, &["a.pdb", "b.pdb"]), through(NAMED, &["a.pdb", "b.pdb"]));
}

#[test]
fn a_sheared_box_is_written_in_its_least_tilted_form() {
    let least = random_system(EVERYTHING, Units::Real);
    let mut sheared = least.clone();
    let (state, edges) = (&mut sheared.state, least.state.bounds.edges());
    let c = edges.z_axis - 3.0 * edges.y_axis + 2.0 * edges.x_axis;
    state.bounds.tilt = DVec3::new(edges.y_axis.x + 12.0 * edges.x_axis.x, c.x, c.y);
    (state.positions, state.images) = unwrapped(&least).into_iter().map(|far| state.bounds.wrap(far)).unzip();
    for name in ["a.data", "a.dump", "a.xyz", "a.gsd", "a.dcd", "a.pdb"] {
        let found = written(&sheared, name);
        assert_near(&[found.state.bounds.tilt], &[least.state.bounds.tilt], 3e-3);
        assert_images(&found.state.positions, &least, DVec3::ZERO, 6e-4);
        assert!(["a.dcd", "a.pdb"].contains(&name) || found.state.images == least.state.images, "{name}");
    }
}

#[test]
fn an_open_box_encloses_its_particles() {
    let mut slab = random_system(0b1, Units::Real);
    slab.state.bounds.periodic[2] = false;
    slab.state.images.iter_mut().for_each(|image| image.z = 0);
    slab.state.positions[0] += 3.0 * slab.state.bounds.edges().z_axis;
    slab.state.positions[1] -= 2.0 * slab.state.bounds.edges().z_axis;
    for name in ["a.data", "a.dump", "a.xyz", "a.gsd"] {
        let found = written(&slab, name);
        let bounds = found.state.bounds;
        let inside = |&at: &DVec3| bounds.fractions(at - bounds.origin).floor() == DVec3::ZERO;
        assert!(bounds.periodic == [true, true, false] && found.state.positions.iter().all(inside), "{name}");
        assert_near(&unwrapped(&found), &unwrapped(&slab), 1e-5);
    }
    let height = slab.state.positions[0].z - slab.state.positions[1].z;
    assert!(["a.dcd", "a.pdb"].iter().all(|name| written(&slab, name).state.bounds.lengths.z > height));
    slab.state.bounds.periodic = [false; 3];
    assert!(["a.dcd", "a.pdb"].iter().all(|name| written(&slab, name).state.bounds.periodic == [false; 3]));
}

#[test]
fn what_a_file_lacks_is_not_made_up() {
    for name in ["b.dcd", "b.pdb", "b.data", "b.dump", "b.gsd"] {
        let text = through("2\n\nO 0 0 0\nH 1 0 0\n", &["a.xyz", name, "c.pdb"]);
        assert!(!text.contains("CRYST1") && text.contains("   1.000   0.000   0.000"), "{name}");
    }
    assert!(!through("1\n\nbead 0 0 0\n", &["a.xyz", "b.gsd", "c.xyz"]).contains("masses"));
}

#[test]
fn every_format_is_read_in_the_units_that_it_was_written_in() {
    let (folder, system) = (Folder::new(), random_system(0b11_0110, Units::Md));
    let scaled = |vectors: &[DVec3], size: f64| vectors.iter().map(|&vector| size * vector).collect::<Vec<_>>();
    for name in ["a.data", "a.dump", "a.xyz", "a.gsd"] {
        let path = folder.write(name, std::slice::from_ref(&system));
        let found = formats::read(&path, &options(Units::Real, 0)).unwrap().system;
        assert_near(&unwrapped(&found), &scaled(&unwrapped(&system), 10.0), 1e-4);
        assert_near(&found.particles.shapes, &scaled(&system.particles.shapes, 10.0), 1e-12);
        assert_near(&found.state.velocities, &scaled(&system.state.velocities, 0.01), 1e-8);
        assert_near(&found.state.angular_momenta, &scaled(&system.state.angular_momenta, 0.1), 1e-6);
        assert_refused(formats::read(&path, &options(Units::Lj, 0)), None, "its units are `md`");

        // The ångströms of a PDB file stay ångströms, though reduced units may take them as they are.
        folder.put("b.pdb", NAMED);
        convert(&folder, "b.pdb", name);
        let length = |units| formats::read(&path, &options(units, 0)).unwrap().system.state.bounds.lengths.x;
        assert_eq!([Units::Md, Units::Metal, Units::Lj].map(length), [2.0, 20.0, 20.0], "{name}");
    }
}

#[test]
fn spheres_and_unread_sections_are_passed_on() {
    let dump = "ITEM: NUMBER OF ATOMS\n1\nITEM: BOX BOUNDS\n0 9\n0 9\n0 9\nITEM: ATOMS id type x y z radius omegax\n1 1 1 1 1 0.5 3\n";
    assert!(through(dump, &["a.dump", "b.xyz", "c.dump", "d.data"]).contains("\n1 0.0 0.0 0.0 3.0"));
    let unread =
        "\nBond Coeffs # table\n\n1 Bond.table KEY\n\nBondBond Coeffs\n\n1 0 1.5 1.5\n\nCMAP\n\n1 1 1 1 1 1 1\n";
    let header = "title\n1 atoms\n1 atom types\n1 bond types\n1 crossterms\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n";
    let copy = through(&format!("{header}Atoms # sphere\n\n1 1 2 3 1 1 1\n{unread}"), &["a.data", "b.data", "c.data"]);
    let uncharged = format!("{header}Atoms # full\n\n1 0 1 0 1 1 1\n{unread}");
    assert!(through(&uncharged, &["a.data", "b.data"]).contains("Atoms # full"));
    let spare_type =
        format!("{header}Atoms # sphere\n\n1 1 0 3 1 1 1\n{unread}").replace("1 atom types", "2 atom types");
    assert!(through(&spare_type, &["a.data", "b.gsd", "c.xyz"]).contains("masses"));
    let parts = [
        "1 crossterms",
        "1 1 1.0 1.0 1.0 2.0 3.0",
        "1 Bond.table KEY",
        "BondBond Coeffs\n\n1 0 1.5 1.5",
        "CMAP\n\n1 1 1",
    ];
    assert!(parts.iter().all(|part| copy.contains(part)), "{copy}");
}

#[test]
fn a_dcd_file_has_the_times_of_its_frames_or_refuses_them() {
    let (folder, system) = (Folder::new(), row(&[(0, 1.0)]));
    let reread = |moments: &[(u64, f64)]| {
        let mut writer = TrajectoryWriter::create(folder.path("a.dcd"))?;
        for &moment in moments {
            let mut frame = Frame::new(&system);
            (frame.step, frame.time) = moment;
            writer.write(&frame)?;
        }
        let frames = Frames::open(folder.path("a.dcd"), &options(Units::Real, 0))?;
        frames.map(|frame| frame.map(|frame| (frame.step, (1e3 * frame.time).round() / 1e3))).collect()
    };
    let held: [&[(u64, f64)]; 4] = [
        &[(100, 200.0), (125, 250.0), (150, 300.0)],
        &[(0, 0.0), (25, 0.0), (50, 50.0), (75, 100.0)],
        &[(0, 0.0), (25, 0.0), (50, 16.0), (75, 66.0), (100, 116.0)],
        &[(0, 0.0), (25, 16.0)],
    ];
    for moments in held {
        let found: jostle::Result<Vec<_>> = reread(moments);
        assert_eq!(found.unwrap(), moments);
    }
    let uneven: [&[(u64, f64)]; 4] = [
        &[(0, 0.0), (1, 2.0), (10, 20.0)],
        &[(0, 0.0), (10, 10.0), (20, 20.0), (30, 40.0)],
        &[(0, 0.0), (10, 20.0), (20, 30.0), (30, 40.0)],
        &[(0, 0.0), (10, 20.0), (20, 20.0), (30, 40.0)],
    ];
    uneven.into_iter().for_each(|moments| assert_refused(reread(moments), None, "one interval between all its frames"));
}

#[test]
fn serial_numbers_past_their_columns_keep_the_bonds() {
    // As Packmol and VMD number them, so that 18700 comes twice.
    let serial = |number: u32| if number < 100_000 { format!("{number:5}") } else { format!("{number:5X}") };
    let (mut text, numbers) = (String::new(), (18_601..=18_800).chain(100_001..=100_200));
    for (number, place) in numbers.clone().zip(0..) {
        let (serial, residue, x) = (serial(number), place / 2, 2.0 * f64::from(place));
        text += &format!("HETATM{serial}  N{}  NN  A{residue:4}    {x:8.3}   0.000   0.000\n", place % 2);
    }
    text.extend(numbers.step_by(2).map(|number| format!("CONECT{}{}\n", serial(number), serial(number + 1))));
    let bonds = super::parse("a.pdb", text).unwrap().system.topology.bonds.atoms;
    assert_eq!(bonds, (0..200).map(|pair| [2 * pair, 2 * pair + 1]).collect::<Vec<_>>());
}

#[test]
fn a_species_of_a_few_masses_takes_a_lammps_type_for_each() {
    for (name, count, style) in [("H", 3, "full"), ("2", 3, "full"), ("H", 300, "hybrid sphere full")] {
        let mut system = row(&vec![(1, 1.0); count + 1]);
        system.species[0].name = name.into();
        system.particles.charges[0] = 0.5;
        system.particles.masses = (0..=count).map(|index| 1.008 + (index % count) as f64).collect();
        let folder = Folder::new();
        let text = fs::read_to_string(folder.write("a.data", std::slice::from_ref(&system))).unwrap();
        assert!(text.contains(&format!("Atoms # {style}\n")), "{text}");
        let found = written(&system, "a.data");
        assert_eq!(found.particles.masses, system.particles.masses);
        assert_eq!(super::species_names(&found), vec![name; count + 1]);
    }
}
