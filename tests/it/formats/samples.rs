//! Real files from other programs.

use jostle::formats::{self, Frames, ReadOptions};
use jostle::system::Units;
use jostle::{Device, Request, Simulation};

use crate::common::sample;

#[test]
#[ignore = "needs the samples"]
fn every_sample_has_its_count() {
    let samples: [(&str, &[usize]); 15] = [
        ("electrolyte_typelabels.data", &[1680]),
        ("ethane_mbuild.data", &[8]),
        ("ovito_triclinic.data", &[1]),
        ("pairij.data", &[800]),
        ("chemfiles_extended.xyz", &[192, 62, 8]),
        ("gpumd_dump.xyz", &[250]),
        ("triclinic.pdb", &[8]),
        ("villin_water.pdb", &[8867]),
        ("hoomd_spheres.gsd", &[2048]),
        ("freud_lj.gsd", &[1000; 10]),
        ("nist-lj-1.xyz", &[800]),
        ("nist-lj-2.xyz", &[200]),
        ("nist-lj-4.xyz", &[30]),
        ("nist-lj-triclinic-3.xyz", &[300]),
        ("nist-spce-1.xyz", &[300]),
    ];
    for (name, expected) in samples {
        let frames = Frames::open(sample(name), &ReadOptions::default()).unwrap();
        assert_eq!(frames.map(|frame| frame.unwrap().system.len()).collect::<Vec<_>>(), expected, "{name}");
    }
}

#[test]
#[ignore = "needs the samples"]
fn villin_has_the_energies_of_openmm() {
    let villin = formats::read_openmm(sample("villin_amber14.xml"), sample("villin_water.pdb"), Units::Md);
    let system = villin.unwrap().system;
    // The protein, two ions and the water.
    assert_eq!((system.constraints.len(), system.particles.molecules.last()), (8576, Some(&(3 + 2761))));
    assert!(system.remove_drift);
    let mut simulation = Simulation::new(system, Vec::new(), &Device::Reference, Default::default()).unwrap();
    let terms = simulation.observe(Request::default()).unwrap().terms;
    let bonded = [
        ("HarmonicBondForce", 535.856_696),
        ("HarmonicAngleForce", 1_261.687_06),
        ("PeriodicTorsionForce", 1_896.524_26),
    ];
    for (name, expected) in bonded {
        assert!((terms[name] / expected - 1.0).abs() < 2e-6, "{terms:?}");
    }
    assert!((terms["NonbondedForce"] + 118_697.24).abs() < 3.0, "{terms:?}");
}
