//! The names of LAMMPS's styles, and why jostle cannot take some of them.

use crate::formats::{CoefficientKind, CoefficientRow, CoefficientSection};

/// A style's name in its parts, without those that say how it is sped up.
pub(super) struct Style {
    /// All but the Coulomb part. Any other part stays: the λ of `lj/cut/coul/long/soft` must not pass for a cutoff.
    pub plain: String,
    /// What follows `coul`, such as `long`.
    pub coulomb: Option<String>,
}

impl Style {
    /// The style of a row, unless the file leaves it out.
    pub fn of(section: &CoefficientSection, row: &CoefficientRow) -> Option<Self> {
        const ACCELERATORS: [&str; 7] = ["omp", "gpu", "kk", "host", "device", "opt", "intel"];
        const COULOMB_METHODS: [&str; 9] = ["cut", "long", "debye", "dsf", "msm", "wolf", "charmm", "implicit", "cs"];
        // People also put the names of the columns in that comment, which LAMMPS lets pass.
        const COLUMNS: [&str; 12] =
            ["type", "id", "i", "epsilon", "eps", "sigma", "k", "kb", "k1", "r0", "theta0", "a"];
        let is_style = |name: &&str| {
            !COLUMNS.contains(name) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'/')
        };
        let name = row.style.as_deref().or(section.style.as_deref().filter(is_style))?;
        let mut parts = name.split('/').filter(|part| !ACCELERATORS.contains(part));
        let mut plain: Vec<&str> = parts.by_ref().take_while(|&part| part != "coul").collect();
        let (methods, others): (Vec<&str>, Vec<&str>) = parts.partition(|part| COULOMB_METHODS.contains(part));
        plain.extend(others);
        Some(Self { plain: plain.join("/"), coulomb: methods.first().map(|&method| method.to_owned()) })
    }

    /// Whether it asks for no force, or for none but Coulomb's.
    pub fn is_idle(&self) -> bool {
        ["none", "zero", ""].contains(&self.plain.as_str())
    }

    /// What a pair style does that no built-in potential does.
    pub fn obstacle(&self) -> Option<&'static str> {
        const OBSTACLES: [(&[&str], &str); 12] = [
            (&["tip4p"], "it puts the charge of water on a virtual site that the file does not list"),
            (&["charmmfsw"], "it has CHARMM's switch of the force, where `charmm_switch` is that of the energy"),
            (&["dipole"], "it has point dipoles"),
            (&["thole"], "it has Thole's damping of Drude dipoles"),
            (&["dielectric"], "it gives each atom a dielectric constant"),
            (&["long"], "it has an Ewald sum of dispersion (for a uniform fluid, `tail: true` comes close)"),
            (&["soft"], "it has a soft core"),
            (&["class2", "lj96"], "it is a 9-6 potential"),
            (&["expand"], "it moves the potential out by a distance"),
            (&["sphere"], "it takes σ from the atoms' sizes"),
            (&["smooth", "sf", "gromacs", "mdf", "cubic"], "it fades out by a polynomial of its own"),
            (&["tstat", "ext", "fdt"], "its thermostat is not plain DPD's"),
        ];
        let has = |parts: &[&str]| self.plain.split('/').any(|part| parts.contains(&part));
        OBSTACLES.iter().find(|(parts, _)| self.plain != "soft" && has(parts)).map(|obstacle| obstacle.1)
    }
}

/// Why a row that has the look of CHARMM's cannot be used, where the file names no style or names `charmmfsw`.
pub(super) fn charmm_obstacle(kind: CoefficientKind, values: &[f64], is_named: bool) -> Option<&'static str> {
    match (kind, values.len()) {
        (CoefficientKind::Dihedral, 4) if is_named => {
            Some("jostle lacks the 1-4 pairs of `charmmfsw`, which go with its switch of the force; it reads `charmm`")
        }
        (CoefficientKind::Pair | CoefficientKind::PairIj | CoefficientKind::Angle | CoefficientKind::Dihedral, 4) => {
            Some("if the file is for CHARMM's styles, give `LennardJones` its `charmm_switch`")
        }
        _ => None,
    }
}
