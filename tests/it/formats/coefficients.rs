//! The Coeffs sections of LAMMPS data files, against LAMMPS 22 Jul 2025.

use jostle::scene::Scene;
use jostle::{Device, Observation, Request, Result};

use super::Folder;
use super::fields::{Fate, prove};

/// A scene of four atoms whose torsion is −50°, with one Coeffs section and its first term. The first and the last atom
/// have opposite `charge`s.
fn scene(folder: &Folder, section: &str, forces: &str, charge: f64) -> Result<Scene> {
    let kind = section.split(' ').next().unwrap();
    let (counts, terms) = match kind {
        "Pair" | "PairIJ" => Default::default(),
        _ => {
            let atoms = [("Bond", "1 2"), ("Angle", "1 2 3")].into_iter().find(|known| known.0 == kind);
            let terms = format!("{kind}s\n\n1 1 {}\n", atoms.map_or("1 2 3 4", |known| known.1));
            (format!("1 {0}s\n1 {0} types", kind.to_lowercase()), terms)
        }
    };
    let data = format!(
        "four atoms\n\n4 atoms\n2 atom types\n{counts}\n-9 9 xlo xhi\n-9 9 ylo yhi\n-9 9 zlo zhi\n\nMasses\n\n1 12\n2 12\n\n\
         {section}\n\nAtoms # full\n\n1 1 1 {charge} 1.1 0.1 -0.3\n2 1 1 0 0 0 0\n3 1 2 0 0.1 -0.2 1.2\n\
         4 1 2 -{charge} 0.9 -1.1 1.5\n\n{terms}"
    );
    folder.put("four.data", data);
    let text = format!(r#"(version: 1, units: Real, particles: [File(path: "four.data")], forces: [{forces}])"#);
    Scene::parse(&text, folder.path("four.ron"))
}

fn observe(scene: &Scene) -> Observation {
    scene.start(&Device::Reference).unwrap().observe(Request::FORCES).unwrap()
}

#[test]
fn every_style_has_the_energy_and_force_of_lammps_and_keeps_them_when_saved() {
    let (fourier, mixed) = ("2 3 1 50 2 3 -20", "LennardJones(cutoff: 3, mix: Geometric)");
    let cases = [
        ("Bond", "harmonic", "3 0.8", "HarmonicBond", 0.356148891715, -1.98684258083),
        ("Bond", "fene", "3 1.6 0.7 1.1", "FeneBond", 2.98504667897, -0.354579165388),
        ("Bond", "morse", "3 1.6 0.7", "MorseBond", 0.777201840681, -2.30583361464),
        ("Angle", "harmonic", "3 80", "HarmonicAngle", 0.408512799637, 0.527718768871),
        ("Angle", "charmm", "3 80 0 2", "HarmonicAngle", 0.408512799637, 0.527718768871),
        ("Angle", "cosine", "3", "CosineAngle", 2.42022933563, -0.701560204548),
        ("Dihedral", "harmonic", "3 -1 2", "PeriodicDihedral", 3.55091724887, 0.229889748799),
        ("Dihedral", "charmm", "3 2 50 0", "PeriodicDihedral", 0.386826548646, -0.114870885215),
        ("Dihedral", "fourier", fourier, "PeriodicDihedral", 3.15530108012, -0.291894509215),
        ("Dihedral", "opls", "1 2 3 4", "OplsDihedral", 6.0578802786, -0.136317198524),
        ("Dihedral", "multi/harmonic", "1 2 3 4 5", "RyckaertBellemans", 5.37850753686, -0.478184445132),
        ("Dihedral", "nharmonic", "6 1 2 3 4 5 6", "RyckaertBellemans", 6.01718526736, -0.628062458606),
        ("Improper", "harmonic", "3 35", "HarmonicImproper", 0.213669256115, 0.0624136019017),
        ("Improper", "harmonic", "3 -35", "HarmonicImproper", 6.64785251047, 0.348135984165),
        ("Improper", "harmonic", "3 180", "HarmonicImproper", 15.3750624148, -0.529439904215),
        ("Improper", "cvff", "3 -1 3", "PeriodicImproper", 5.62062112708, 0.170752702488),
        ("Pair", "lj/cut", "0.5 1\n2 0.7 1.1", mixed, -1.91318858933, -0.643067170708),
        ("PairIJ", "lj/cut", "1 0.5 1 3\n1 2 0.6 1 1.7\n2 2 0.7 1.1 3", mixed, -1.69948294926, -0.494636170608),
        (
            "PairIJ",
            "morse",
            "1 0.5 1 1.3\n1 2 0.6 2 1.7\n2 2 0.7 3 1",
            "Morse(cutoff: 3)",
            -1.43194479053,
            -0.0928042581221,
        ),
        (
            "PairIJ",
            "buck",
            "1 9 0.5 1\n1 2 8 0.6 2\n2 2 7 0.7 3",
            "Buckingham(cutoff: 3)",
            2.02799128112,
            -0.209173831216,
        ),
        ("PairIJ", "soft", "1 9\n1 2 8 1.9\n2 2 7", "Soft(cutoff: 3)", 25.7442524893, 9.30242147603),
        (
            "PairIJ",
            "hybrid",
            HYBRID,
            "LennardJones(cutoff: 3, mix: Geometric), Morse(cutoff: 3)",
            -1.62478403103,
            -0.776258510072,
        ),
    ];
    for (kind, style, values, forces, energy, force) in cases {
        let folder = Folder::new();
        let scene = scene(&folder, &format!("{kind} Coeffs # {style}\n\n1 {values}"), forces, 0.0).unwrap();
        scene.save(&mut scene.start(&Device::Reference).unwrap(), folder.path("saved.ron")).unwrap();
        for seen in [observe(&scene), observe(&Scene::load(folder.path("saved.ron")).unwrap())] {
            let found = [seen.potential, seen.forces[0].x];
            assert!((found[0] - energy).abs() + (found[1] - force).abs() < 1e-9, "{kind} {style}: {found:?}");
        }
    }
}

const HYBRID: &str = "1 lj/cut 0.5 1\n1 2 morse 0.6 2 1.7\n2 2 lj/cut 0.7 1.1";

#[test]
fn an_improper_has_a_sign_only_where_the_scene_gives_it_one() {
    let energy =
        |force: &str| observe(&scene(&Folder::new(), "Improper Coeffs\n\n1 3 35", force, 0.0).unwrap()).potential;
    let given = r#"coeffs: { "1": (k: 6, chi0: 35) }"#;
    assert!((energy("HarmonicImproper(signed: true)") - 6.64785251047).abs() < 1e-9);
    assert!((energy(&format!("HarmonicImproper({given})")) - 6.64785251047).abs() < 1e-9);
    assert!((energy(&format!("HarmonicImproper({given}, signed: false)")) - 0.213669256115).abs() < 1e-9);
}

#[test]
fn each_part_of_a_pair_style_has_its_fate() {
    /// The forces, and the number of warnings.
    type Read = (Vec<jostle::system::Force>, usize);
    const CUT: &str = "LennardJones(cutoff: 3, mix: Geometric), Coulomb(cutoff: 3, method: Cut)";
    const BARE: &str = "LennardJones(cutoff: 3, mix: Geometric)";
    let styled = |style: &str, more: &str| (format!("Pair Coeffs # {style}\n\n1 0.5 1 {more}\n2 0.7 1.1 {more}"), CUT);
    let read = |(section, forces): &(String, &str)| {
        let scene = scene(&Folder::new(), section, forces, 0.5)?;
        Ok((scene.system.forces, scene.warnings.len()))
    };
    let shortens = |read: &Read| read.0[0].interaction.cutoff() == 2.0;
    let refused = |style: &'static str, more, words| (style, styled(style, more), Fate::Refused(words));
    let rows = [
        ("no style", styled("", ""), Fate::Ignored),
        ("the names of the columns", styled("epsilon sigma", ""), Fate::Ignored),
        ("omp, gpu, opt, intel", styled("lj/cut/omp", ""), Fate::Ignored),
        ("kk", styled("lj/cut/kk/host", ""), Fate::Ignored),
        ("coul/cut, with that method", styled("lj/cut/coul/cut", ""), Fate::Ignored),
        ("coul/long, with another method", styled("lj/cut/coul/long", ""), Fate::Kept(|read: &Read| read.1 == 1)),
        ("a cutoff", styled("lj/cut", "2"), Fate::Kept(shortens)),
        ("a cutoff, and Coulomb's", styled("lj/cut/coul/cut", "2 3"), Fate::Kept(shortens)),
        ("coul, with no Coulomb", (styled("lj/cut/coul/long", "").0, BARE), Fate::Refused("method: Pme")),
        ("1-4 coefficients, with no style", styled("", "0.5 1"), Fate::Refused("`charmm_switch`")),
        (
            "a row that no force takes",
            (format!("PairIJ Coeffs # hybrid\n\n1 {HYBRID}"), CUT),
            Fate::Refused("`Morse` reads"),
        ),
        (
            "hybrid/scaled",
            (format!("PairIJ Coeffs # hybrid/scaled\n\n1 {HYBRID}"), CUT),
            Fate::Refused("weighs its parts"),
        ),
        refused("lj/cut/coul/cut", "2", "cuts their force at 2"),
        refused("lj/cut/coul/debye", "", "damps their force"),
        refused("lj/cut/coul/wolf", "", "damps their force"),
        refused("lj/cut/coul/long/soft", "1", "soft core"),
        refused("lj/cut/coul/long/dielectric", "", "dielectric constant"),
        refused("lj/cut/tip4p/long", "", "virtual site"),
        refused("lj/cut/dipole/cut", "", "dipoles"),
        refused("lj/cut/thole/long", "1", "Thole"),
        refused("lj/cut/sphere", "", "sizes"),
        refused("lj/long/coul/long", "", "Ewald sum of dispersion"),
        refused("lj/charmm/coul/long", "", "CHARMM's switch"),
        refused("lj/charmmfsw/coul/long", "", "CHARMM's switch"),
        refused("lj/class2", "", "9-6"),
        refused("lj/expand", "0.1", "by a distance"),
        refused("lj/smooth/linear", "", "fades out"),
        refused("lj/sf", "", "fades out"),
        refused("lj/gromacs/coul/gromacs", "", "fades out"),
        refused("lj/relres", "", "`CustomPair`"),
        refused("morse", "1", "`Morse` reads"),
    ];
    prove(styled("lj/cut", ""), read, rows);
}

#[test]
fn each_bonded_style_has_its_fate() {
    let read = |(section, forces): &(&str, &str)| Ok(observe(&scene(&Folder::new(), section, forces, 0.0)?).potential);
    let angle = |section| (section, "HarmonicAngle");
    let rows = [
        ("an accelerator", angle("Angle Coeffs # harmonic/omp\n\n1 3 80"), Fate::Ignored),
        ("hybrid", angle("Angle Coeffs # hybrid\n\n1 harmonic 3 80"), Fate::Ignored),
        ("zero", ("Angle Coeffs # zero\n\n1", "Push(force: (0, 0, 0))"), Fate::Kept(|&energy| energy == 0.0)),
        ("Urey-Bradley", angle("Angle Coeffs # charmm\n\n1 3 80 5 2"), Fate::Kept(|&energy| energy > 0.5)),
        ("four numbers of no style", angle("Angle Coeffs\n\n1 80 3 0 0"), Fate::Refused("cannot use these 4")),
        ("another force's style", angle("Angle Coeffs # cosine\n\n1 3"), Fate::Refused("`CosineAngle` reads")),
        ("no force's style", angle("Angle Coeffs # cosine/squared\n\n1 3 80"), Fate::Refused("`CustomBonded`")),
        ("a 1-4 weight", ("Dihedral Coeffs # charmm\n\n1 3 2 50 1", "PeriodicDihedral"), Fate::Refused("1-4 pairs")),
    ];
    prove(angle("Angle Coeffs # harmonic\n\n1 3 80"), read, rows);
}
