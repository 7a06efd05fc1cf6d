//! What is written reads back, as far as the format has room for it.

use jostle::formats::{self, Frames, ReadOptions, TrajectoryWriter};
use jostle::glam::DVec3;
use jostle::system::{System, Units};

use super::{
    EVERYTHING, Folder, assert_images, assert_near, drifting, frame, options, random_system, species_names, unwrapped,
};

fn scalars(values: &[f64]) -> Vec<DVec3> {
    values.iter().map(|&value| DVec3::splat(value)).collect()
}

fn assert_same_particles(found: &System, written: &System, tolerance: f64) {
    let [new, old] = [found, written].map(|system| &system.state);
    let cell = |system: &System| [system.state.bounds.origin, system.state.bounds.lengths, system.state.bounds.tilt];
    assert_near(&cell(found), &cell(written), tolerance);
    assert_eq!((new.bounds.periodic, &new.images), (old.bounds.periodic, &old.images));
    assert_near(&new.positions, &old.positions, tolerance);
    assert_near(&new.velocities, &old.velocities, tolerance);
    assert_near(&new.angular_momenta, &old.angular_momenta, tolerance);
    assert_eq!(new.orientations.len(), old.orientations.len());
    assert!(new.orientations.iter().zip(&old.orientations).all(|(new, old)| new.abs_diff_eq(*old, tolerance)));
    assert_eq!(species_names(found), species_names(written));
    let [new, old] = [found, written].map(|system| &system.particles);
    assert_eq!((&new.ids, &new.molecules, &new.shapes), (&old.ids, &old.molecules, &old.shapes));
    assert_near(&scalars(&new.masses), &scalars(&old.masses), tolerance);
    assert_near(&scalars(&new.charges), &scalars(&old.charges), tolerance);
}

#[test]
fn full_formats_keep_every_property() {
    let folder = Folder::new();
    let formats = [("a.data", 1e-13), ("a.dump", 1e-13), ("a.xyz", 1e-13), ("a.gsd", 3e-6), ("a.lammpstrj.gz", 1e-13)];
    for seed in 0..=EVERYTHING {
        let units = [Units::Lj, Units::Real, Units::Md][seed as usize % 3];
        let system = random_system(seed, units);
        for (name, tolerance) in formats {
            let found = formats::read(folder.write(name, std::slice::from_ref(&system)), &options(units, 0)).unwrap();
            assert_same_particles(&found.system, &system, tolerance);
            assert!(found.has_box && found.has_velocities && found.warnings.is_empty(), "{name}, seed {seed}");
            if matches!(name, "a.data" | "a.gsd") {
                assert_eq!(found.system.topology, system.topology, "{name}, seed {seed}");
            }
        }
    }
}

#[test]
fn formats_in_angstroms_keep_positions_and_the_cell() {
    let folder = Folder::new();
    for seed in 0..16 {
        let units = [Units::Real, Units::Md][seed as usize / 2 % 2];
        let system = random_system(seed, units);
        for (name, tolerance, tilt) in [("a.dcd", 2e-6, 1e-12), ("a.pdb", 5.1e-4, 3e-3)] {
            formats::write(folder.path(name), &system).unwrap();
            let found = formats::read(folder.path(name), &options(units, 0)).unwrap().system;
            assert_images(&found.state.positions, &system, DVec3::ZERO, tolerance);
            let [new, old] = [&found, &system].map(|system| [system.state.bounds.lengths, system.state.bounds.tilt]);
            assert_near(&new, &old, tilt);
            if name == "a.pdb" {
                assert_eq!(found.topology.bonds.atoms, system.topology.bonds.atoms);
            }
        }
    }
}

#[test]
fn any_frame_can_be_read() {
    let (folder, systems) = (Folder::new(), drifting(&random_system(EVERYTHING, Units::Real), 20));
    for name in ["a.gsd", "a.dump", "a.xyz.gz", "a.dcd", "a.pdb"] {
        let path = folder.write(name, &systems);
        assert_eq!(Frames::open(&path, &ReadOptions::default()).unwrap().map(Result::unwrap).count(), 20);
        for (asked, number) in [(0, 0), (7, 7), (-1, 19), (-20, 0)] {
            let found = formats::read(&path, &options(Units::Real, asked)).unwrap();
            assert_images(&found.system.state.positions, &systems[number], DVec3::ZERO, 6e-4);
            assert!(name == "a.pdb" || found.step == 100 * number as u64, "{name}");
        }
        for asked in [20, -21] {
            super::assert_refused(formats::read(&path, &options(Units::Real, asked)), None, "the file has 20");
        }
    }
    let last = formats::read(folder.write("a.data", &systems), &ReadOptions::default()).unwrap();
    assert_eq!((last.step, last.system.units), (1900, Units::Real));
}

#[test]
fn a_gsd_frame_takes_nothing_stale_from_the_first() {
    let mut systems = [EVERYTHING, 0, EVERYTHING, EVERYTHING].map(|seed| random_system(seed, Units::Lj));
    systems[2].particles.charges.fill(0.0);
    systems[2].topology.bonds.atoms.reverse();
    systems[3].particles.masses[1] = 2.0;
    let folder = Folder::new();
    let frames = Frames::open(folder.write("a.gsd", &systems), &ReadOptions::default()).unwrap();
    for (found, written) in frames.map(|frame| frame.unwrap().system).zip(&systems) {
        assert_near(&unwrapped(&found), &unwrapped(written), 2e-5);
        assert_eq!(found.particles.ids, written.particles.ids);
        assert_eq!(found.topology.bonds.atoms, written.topology.bonds.atoms);
        assert_near(&scalars(&found.particles.charges), &scalars(&written.particles.charges), 1e-6);
        assert_near(&scalars(&found.particles.masses), &scalars(&written.particles.masses), 2e-6);
    }
}

#[test]
fn particles_of_one_species_keep_their_own_masses() {
    let (folder, mut system) = (Folder::new(), random_system(0b1100, Units::Real));
    system.particles.masses[0] = 3.024;
    let found = formats::read(folder.write("a.data", std::slice::from_ref(&system)), &ReadOptions::default());
    assert_same_particles(&found.unwrap().system, &system, 1e-13);
}

#[test]
fn any_names_read_back() {
    let (folder, mut system) = (Folder::new(), random_system(0b1000, Units::Lj));
    let sets = [["C5'", "C5\"", "C5_"], ["a b\n#c", "a_b__c", "9\"lives"], ["1", "T1", "\"x,y\""], ["%41", "A", "2#é"]];
    for names in sets {
        system.species.iter_mut().zip(names).for_each(|(species, name)| species.name = name.into());
        system.topology.bonds.type_names = names[..2].iter().map(ToString::to_string).collect();
        for name in ["a.data", "a.dump", "a.xyz", "a.gsd", "a.pdb"] {
            let found = formats::read(folder.write(name, std::slice::from_ref(&system)), &options(Units::Lj, 0));
            let found = found.unwrap().system;
            assert_eq!(species_names(&found), species_names(&system), "{name}");
            assert!(!["a.data", "a.gsd"].contains(&name) || found.topology == system.topology, "{name}");
        }
    }
}

#[test]
fn a_frame_that_does_not_fit_is_refused() {
    let (folder, system) = (Folder::new(), random_system(0, Units::Lj));
    let mut writer = TrajectoryWriter::create(folder.path("a.dcd")).unwrap();
    let mut short = frame(&system, 0);
    short.forces = &[DVec3::ZERO];
    super::assert_refused(writer.write(&short), None, "an array of 1 values");
    writer.write(&frame(&system, 0)).unwrap();
    let mut fewer = system.clone();
    fewer.remove_particles(&[1]).unwrap();
    super::assert_refused(writer.write(&frame(&fewer, 1)), None, "a DCD file cannot go from");
}
