//! OpenMM systems, against OpenMM itself.

use jostle::formats::{self, Structure};
use jostle::glam::DVec3;
use jostle::system::Units;
use jostle::{Device, Request, Simulation};

use super::foreign::PDB;
use super::{Folder, assert_refused};
use crate::common;
use crate::workspace::number;

/// For the four atoms of [`PDB`].
pub(super) const SYSTEM: &str = r#"<?xml version="1.0" ?>
<System type="System" version="1">
<PeriodicBoxVectors><A x="2" y="0" z="0"/><B x="0" y="3" z="0"/><C x="0" y="0" z="3.5"/></PeriodicBoxVectors>
<Particles><Particle mass="12"/><Particle mass="1"/><Particle mass="40"/><Particle mass="56"/></Particles>
<Constraints><Constraint d=".1" p1="0" p2="1"/></Constraints>
<Forces>
<Force type="HarmonicBondForce" forceGroup="3"><Bonds><Bond d=".2" k="100" p1="2" p2="3"/></Bonds></Force>
<Force type="NonbondedForce" cutoff=".9" method="4" ewaldTolerance=".0005"><ParticleOffsets/>
<Particles><Particle eps="1" q="1" sig=".3"/><Particle eps="0" q="-1" sig="1"/>
<Particle eps="2" q="0" sig=".2"/><Particle eps="2" q="0" sig=".2"/></Particles>
<Exceptions><Exception eps="0" p1="0" p2="1" q=".5" sig="1"/></Exceptions></Force>
<Force type="CustomNonbondedForce" cutoff=".9" method="2" energy="a(t1, t2)/r^4" useLongRangeCorrection="0">
<PerParticleParameters><Parameter name="t"/></PerParticleParameters><InteractionGroups/>
<Particles><Particle param1="0"/><Particle param1="0"/><Particle param1="0"/><Particle param1="0"/></Particles>
<Exclusions><Exclusion p1="1" p2="0"/></Exclusions><Functions>
<Function name="a" type="Discrete2DFunction" xsize="1" ysize="1"><Values><Value v="2"/></Values></Function>
</Functions></Force>
<Force type="CMMotionRemover"/>
</Forces>
</System>
"#;

fn read(text: &str) -> jostle::Result<Structure> {
    let folder = Folder::new();
    formats::read_openmm(folder.put("a.xml", text), folder.put("a.pdb", PDB), Units::Md)
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let system = read(SYSTEM).unwrap().system;
    assert_eq!((system.forces[0].group, system.forces.len(), system.remove_drift), (3, 5, true));
    assert_eq!((&system.topology.exclusions[..], &system.particles.molecules[..]), (&[[0, 1]][..], &[1, 1, 2, 2][..]));
    let mistakes = [
        ("CMMotionRemover", "GBSAOBCForce", 18, "`GBSAOBCForce`"),
        ("CMMotionRemover", "MonteCarloBarostat", 18, "use an `Npt` stage"),
        (r#"method="4""#, r#"method="5""#, 8, "`LJPME`"),
        (r#"mass="1"/>"#, r#"mass="0"><OutOfPlaneSite/></Particle>"#, 4, "`OutOfPlaneSite`"),
        (r#"<Particle mass="1"/>"#, "", 4, "has 3 particles"),
        ("<ParticleOffsets/>", "<ParticleOffsets><Offset/></ParticleOffsets>", 8, "<ParticleOffsets>"),
        ("<InteractionGroups/>", "<InteractionGroups><Set/></InteractionGroups>", 13, "<InteractionGroups>"),
        (r#"Correction="0""#, r#"Correction="1""#, 12, "long-range correction"),
        (r#"p1="1" p2="0""#, r#"p1="1" p2="2""#, 12, "exclude different pairs"),
        ("/r^4", "/sec(r)", 12, "unknown function `sec`"),
        (r#"p2="3""#, r#"p2="4""#, 7, "under 4"),
        (r#"k="100""#, r#"k="inf""#, 7, "not a finite number"),
        ("</Forces>\n</System>\n", "", 18, "cut short"),
    ];
    for (right, wrong, line, words) in mistakes {
        assert_refused(read(&SYSTEM.replacen(right, wrong, 1)), Some(line), words);
    }
}

#[test]
fn energies_and_forces_are_those_of_openmm() {
    let (Some(mut python), folder) = (common::python(), Folder::new()) else { return };
    let cases =
        common::json_lines(python.arg(common::repository("tests/python/openmm_systems.py")).arg(folder.path("")));
    assert!(!cases.is_empty());
    for case in cases {
        let (name, tolerance) = (case["name"].as_str().unwrap(), number(&case["tolerance"]));
        // Coulomb's constant in `Real` is LAMMPS's, which has seven digits.
        let choices = [(Units::Md, 1.0, 1.0, tolerance), (Units::Real, 4.184, 0.1, tolerance.max(1e-6))];
        for (units, energy, length, tolerance) in choices.into_iter().take(if name == "custom" { 1 } else { 2 }) {
            let structure =
                formats::read_openmm(folder.path(&format!("{name}.xml")), folder.path("peptide.pdb"), units);
            let system = structure.unwrap().system;
            assert_eq!(system.topology.bonds.atoms.len() as f64, number(&case["bonds"]), "{name}");
            let mut simulation = Simulation::new(system, Vec::new(), &Device::Reference, Default::default()).unwrap();
            let seen = simulation.observe(Request::FORCES).unwrap();
            for (term, expected) in case["terms"].as_object().unwrap() {
                let (found, expected) = (energy * seen.terms.get(term).unwrap_or(&0.0), number(expected));
                assert!(
                    (found - expected).abs() <= tolerance * expected.abs().max(100.0),
                    "{name}, {term}: {found} for {expected}"
                );
            }
            let expected: Vec<DVec3> = serde_json::from_value(case["forces"].clone()).unwrap();
            let size =
                (expected.iter().map(|force| force.length_squared()).sum::<f64>() / expected.len() as f64).sqrt();
            let found: Vec<DVec3> = seen.forces.iter().map(|&force| force * energy / length).collect();
            super::assert_near(&found, &expected, tolerance * size);
        }
    }
}
