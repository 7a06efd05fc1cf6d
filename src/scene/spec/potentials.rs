//! The built-in potentials. A row here is all that one takes: scenes, data files, both engines and the tests read it.

use super::schema::{NOT_NEGATIVE, kind_of, kinds, record};
use super::tuples::Tuples;

/// The values that a coefficient can take.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Range {
    Any,
    Positive,
    NotNegative,
    Whole,
    /// Written in degrees, and in radians by the time that the formula sees it.
    Degrees,
}

/// Turns a row of a LAMMPS Coeffs section into coefficients as a scene would give them, if it can.
/// A series may give several sets, and a pair potential its cutoff as one number more.
type Conversion = fn(&[f64]) -> Option<Vec<f64>>;

pub(in crate::scene) struct Potential {
    /// Its name in scenes.
    pub kind: &'static str,
    /// What a bonded potential acts on. `None` acts between all pairs.
    pub on: Option<Tuples>,
    /// In `r` for pairs and bonds, `theta` for angles, and `phi` for dihedrals and impropers.
    pub energy: &'static str,
    pub coefficients: &'static [(&'static str, Range)],
    /// The LAMMPS styles that it can take its coefficients from.
    pub lammps: &'static [(&'static str, Conversion)],
    /// More of them, whose rows look like those of other styles, and so count only where the file names the style.
    pub lammps_if_named: &'static [(&'static str, Conversion)],
    /// Whether a type has a list of sets of coefficients, whose energies add up.
    pub series: bool,
    /// The coefficient that a bond must stay shorter than.
    pub longest: Option<&'static str>,
    /// The energy where the sign of the torsion does not count, as in the LAMMPS style.
    pub unsigned: Option<&'static str>,
}

use Range::{Any, Degrees, NotNegative, Positive, Whole};

/// What most pair potentials have.
pub(in crate::scene) const PAIR: Potential = Potential {
    kind: "",
    on: None,
    energy: "",
    coefficients: &[],
    lammps: &[],
    lammps_if_named: &[],
    series: false,
    longest: None,
    unsigned: None,
};
const BOND: Potential = Potential { on: Some(Tuples::Bonds), ..PAIR };
const ANGLE: Potential = Potential { on: Some(Tuples::Angles), ..PAIR };
const DIHEDRAL: Potential = Potential { on: Some(Tuples::Dihedrals), ..PAIR };
const IMPROPER: Potential = Potential { on: Some(Tuples::Impropers), ..PAIR };

/// Makes each row a variant of its enum and an entry of `POTENTIALS`. A type in brackets holds its own fields.
macro_rules! potentials {
    ($($(#[$outer:meta])* $name:ident { $($(#[$doc:meta])* $kind:ident $(($own:ty))? { $($row:tt)* },)* })*) => {
        kinds! { $($(#[$outer])* $name "force" { $($(#[$doc])* $kind $(($own))?,)* })* }

        pub(in crate::scene) const POTENTIALS: &[Potential] =
            &[$($(Potential { kind: stringify!($kind), $($row)* },)*)*];

        $(impl $name {
            pub(in crate::scene) fn all() -> Vec<Self> {
                vec![$(Self::$kind $((<$own>::default()))?),*]
            }

            pub(in crate::scene) fn potential(&self) -> &'static Potential {
                let kind = kind_of(self);
                POTENTIALS.iter().find(|potential| potential.kind == kind).expect("every variant comes from a row")
            }
        })*
    };
}

potentials! {
    /// A built-in potential between all pairs, with the coefficients that it needs.
    PairKind {
        /// 4ε[(σ/r)¹² − (σ/r)⁶], with `epsilon` and `sigma`.
        LennardJones(LennardJones) {
            energy: "4*epsilon*((sigma/r)^12 - (sigma/r)^6)",
            coefficients: &[("epsilon", NotNegative), ("sigma", NotNegative)],
            lammps: &[("lj/cut", as_is), ("lj", as_is)],
            // The other two numbers are for the 1-4 pairs.
            lammps_if_named: &[("lj/charmm", |row| matches!(row.len(), 2 | 4).then(|| row[..2].to_vec()))],
            ..PAIR
        },
        /// Morse's well, with `d0`, `alpha` and `r0`.
        Morse {
            energy: "d0*(exp(-alpha*(r - r0))^2 - 2*exp(-alpha*(r - r0)))",
            coefficients: &[("d0", Any), ("alpha", NotNegative), ("r0", NotNegative)],
            lammps: &[("morse", as_is)],
            ..PAIR
        },
        /// A screened 1/r, with `a` and `kappa`.
        Yukawa {
            energy: "a*exp(-kappa*r)/r",
            coefficients: &[("a", Any), ("kappa", NotNegative)],
            ..PAIR
        },
        /// An exponential repulsion and an r⁻⁶ attraction, with `a`, `rho` and `c`.
        Buckingham {
            energy: "a*exp(-r/rho) - c/r^6",
            coefficients: &[("a", Any), ("rho", Positive), ("c", Any)],
            lammps: &[("buck", as_is)],
            ..PAIR
        },
        /// A finite bump, with `a`.
        Soft {
            energy: "a*(1 + cos(pi*r/cutoff))",
            coefficients: &[("a", Any)],
            lammps: &[("soft", as_is)],
            ..PAIR
        },
        /// Dissipative particle dynamics, with `a` and `gamma`.
        Dpd(Dpd) {
            energy: "0.5*a*cutoff*(1 - r/cutoff)^2",
            coefficients: &[("a", Any), ("gamma", NotNegative)],
            lammps: &[("dpd", as_is)],
            ..PAIR
        },
    }

    /// A built-in potential on bonds, angles, dihedrals or impropers, with the coefficients that it needs.
    BondedKind {
        /// ½k(r − r0)², with `k` and `r0`.
        HarmonicBond {
            energy: "0.5*k*(r - r0)^2",
            coefficients: &[("k", Any), ("r0", NotNegative)],
            lammps: &[("harmonic", doubled)],
            ..BOND
        },
        /// FENE with a repulsive core, with `k`, `r0`, `epsilon` and `sigma`.
        FeneBond {
            energy: "-0.5*k*r0^2*log(1 - (r/r0)^2) \
                     + step(2^(1/3)*sigma^2 - r^2)*(4*epsilon*((sigma/r)^12 - (sigma/r)^6) + epsilon)",
            coefficients: &[("k", NotNegative), ("r0", Positive), ("epsilon", NotNegative), ("sigma", NotNegative)],
            lammps: &[("fene", as_is)],
            longest: Some("r0"),
            ..BOND
        },
        /// Morse's well, with `d0`, `alpha` and `r0`.
        MorseBond {
            energy: "d0*(1 - exp(-alpha*(r - r0)))^2",
            coefficients: &[("d0", Any), ("alpha", NotNegative), ("r0", NotNegative)],
            lammps: &[("morse", as_is)],
            ..BOND
        },
        /// ½k(θ − θ0)², with `k` and `theta0` in degrees.
        HarmonicAngle {
            energy: "0.5*k*(theta - theta0)^2",
            coefficients: &[("k", Any), ("theta0", Degrees)],
            lammps: &[("harmonic", doubled)],
            lammps_if_named: &[("charmm", |row| match *row {
                // The other two are the Urey-Bradley term's.
                [k, theta0, _, _] => doubled(&[k, theta0]),
                _ => None,
            })],
            ..ANGLE
        },
        /// k(1 + cos θ), with `k`.
        CosineAngle {
            energy: "k*(1 + cos(theta))",
            coefficients: &[("k", Any)],
            lammps: &[("cosine", as_is)],
            ..ANGLE
        },
        /// A series of cosines, each with `k`, `n` and `phase` in degrees.
        PeriodicDihedral {
            energy: "k*(1 + cos(n*phi - phase))",
            coefficients: &[("k", Any), ("n", Whole), ("phase", Degrees)],
            lammps: &[
                ("harmonic", signed_cosine),
                ("charmm", without_one_four),
                ("charmmfsw", without_one_four),
                ("fourier", |row| {
                    row.split_first().filter(|(m, rest)| rest.len() as f64 == **m * 3.0).map(|r| r.1.to_vec())
                }),
            ],
            lammps_if_named: &[("charmm", |row| (row.len() == 4).then(|| row[..3].to_vec()))],
            series: true,
            ..DIHEDRAL
        },
        /// OPLS's four cosines, with `k1` to `k4`.
        OplsDihedral {
            energy: "0.5*(k1*(1 + cos(phi)) + k2*(1 - cos(2*phi)) + k3*(1 + cos(3*phi)) + k4*(1 - cos(4*phi)))",
            coefficients: &[("k1", Any), ("k2", Any), ("k3", Any), ("k4", Any)],
            lammps: &[("opls", as_is)],
            ..DIHEDRAL
        },
        /// Powers of the cosine, with `c0` to `c5`.
        RyckaertBellemans {
            energy: "c0 - cos(phi)*(c1 - cos(phi)*(c2 - cos(phi)*(c3 - cos(phi)*(c4 - cos(phi)*c5))))",
            coefficients: &[("c0", Any), ("c1", Any), ("c2", Any), ("c3", Any), ("c4", Any), ("c5", Any)],
            lammps: &[("multi/harmonic", |row| match *row {
                [a1, a2, a3, a4, a5] => Some(vec![a1, -a2, a3, -a4, a5, 0.0]),
                _ => None,
            })],
            lammps_if_named: &[("nharmonic", |row| {
                let (_, powers) = row.split_first().filter(|(n, rest)| rest.len() as f64 == **n && **n <= 6.0)?;
                Some((0..6).map(|n| powers.get(n).map_or(0.0, |a| if n % 2 == 0 { *a } else { -a })).collect())
            })],
            ..DIHEDRAL
        },
        /// ½k(φ − χ0)², with `k` and `chi0` in degrees.
        HarmonicImproper(HarmonicImproper) {
            energy: "0.5*k*wrap(phi - chi0)^2",
            coefficients: &[("k", Any), ("chi0", Degrees)],
            lammps: &[("harmonic", doubled)],
            unsigned: Some("0.5*k*(abs(phi) - chi0)^2"),
            ..IMPROPER
        },
        /// A series of cosines, each with `k`, `n` and `phase` in degrees.
        PeriodicImproper {
            energy: "k*(1 + cos(n*phi - phase))",
            coefficients: &[("k", Any), ("n", Whole), ("phase", Degrees)],
            lammps: &[("cvff", signed_cosine)],
            series: true,
            ..IMPROPER
        },
    }
}

record! {
    /// The fields that only Lennard-Jones has.
    LennardJones {
        /// Fills in the pairs that are left out.
        mix: Option<Mix>,
        /// The distance from which the energy is faded out as in LAMMPS's `lj/charmm`.
        charmm_switch: Option<f64> => NOT_NEGATIVE,
        /// The correction for what a uniform fluid loses to the cutoff.
        tail: Tail = Tail::Lammps(false),
    }

    /// The field that only dissipative particle dynamics has.
    Dpd {
        /// The temperature of its thermostat.
        temperature: f64 => NOT_NEGATIVE,
    }

    /// The field that only a harmonic improper has.
    HarmonicImproper {
        /// Whether it tells a centre from its mirror image; by default unless the coefficients are a data file's.
        signed: Option<bool>,
    }
}

kinds! {
    /// How σ and the cutoff of two species give those of their pair. ε is always the geometric mean.
    #[derive(Copy)]
    Mix "mixing rule" {
        /// The arithmetic mean.
        Arithmetic,
        /// The geometric mean.
        Geometric,
    }

    /// The long-range correction. `true` and `false` convert into it.
    #[derive(Copy)]
    Tail "tail correction" {
        /// Whether there is one, counted as LAMMPS does.
        Lammps(bool) if |_| true,
        /// One that is counted as OpenMM does.
        OpenMm,
    }
}

impl Default for Dpd {
    /// At zero temperature, which leaves the friction and no noise.
    fn default() -> Self {
        Self::new(0.0)
    }
}

fn as_is(row: &[f64]) -> Option<Vec<f64>> {
    Some(row.to_vec())
}

/// LAMMPS leaves the ½ out of its harmonic terms.
fn doubled(row: &[f64]) -> Option<Vec<f64>> {
    row.split_first().map(|(k, rest)| [&[2.0 * k], rest].concat())
}

/// K[1 + d·cos(nφ)], where d is 1 or −1.
fn signed_cosine(row: &[f64]) -> Option<Vec<f64>> {
    match *row {
        [k, sign, n] if sign.abs() == 1.0 => Some(vec![k, n, 90.0 - 90.0 * sign]),
        _ => None,
    }
}

/// The last number weighs a 1-4 pair. With a weight, a row can look like one of `fourier`.
fn without_one_four(row: &[f64]) -> Option<Vec<f64>> {
    row.strip_suffix(&[0.0]).filter(|rest| rest.len() == 3).map(<[f64]>::to_vec)
}

impl Range {
    /// The value that the formula sees, or else what it should have been.
    pub fn admit(self, value: f64) -> Result<f64, &'static str> {
        match self {
            Positive if value <= 0.0 => Err("a positive number"),
            NotNegative if value < 0.0 => Err("zero or a positive number"),
            Whole if value.fract() != 0.0 => Err("a whole number"),
            Degrees => Ok(value.to_radians()),
            _ => Ok(value),
        }
    }
}

impl Potential {
    pub fn names(&self) -> Vec<&'static str> {
        self.coefficients.iter().map(|coefficient| coefficient.0).collect()
    }

    /// The energy in the language of formulas.
    pub fn formula(&self) -> String {
        self.spelt_out(self.energy)
    }

    /// The same where the sign of the torsion does not count, if it has such a form.
    pub fn unsigned_formula(&self) -> Option<String> {
        self.unsigned.map(|energy| self.spelt_out(energy))
    }

    /// Whether a force with this formula and these parameters is this potential.
    pub fn is(&self, formula: &str, parameters: &[String]) -> bool {
        self.names() == parameters && (self.formula() == formula || self.unsigned_formula().as_deref() == Some(formula))
    }

    /// Coefficients with which it does nothing.
    pub fn inert(&self) -> Vec<f64> {
        self.coefficients.iter().map(|&(_, range)| f64::from(range == Positive)).collect()
    }

    fn spelt_out(&self, energy: &'static str) -> String {
        let Some((name, measure)) = self.on.and_then(Tuples::measure) else { return energy.to_owned() };
        let pieces = energy.split_inclusive(|letter: char| !letter.is_alphanumeric());
        let spell_out = |piece: &'static str| match piece.strip_prefix(name) {
            Some(rest) if !rest.starts_with(char::is_alphanumeric) => [measure, rest],
            _ => [piece, ""],
        };
        pieces.flat_map(spell_out).collect()
    }
}

/// Each parameter of a formula with its range, which is a built-in potential's if the formula is one.
#[cfg(feature = "viewer")]
pub(crate) fn coefficient_ranges<'a>(formula: &str, parameters: &'a [String]) -> Vec<(&'a str, Range)> {
    let built_in = POTENTIALS.iter().find(|potential| potential.is(formula, parameters));
    let range = |index: usize| built_in.map_or(Any, |potential| potential.coefficients[index].1);
    parameters.iter().enumerate().map(|(index, name)| (name.as_str(), range(index))).collect()
}

/// Whether a force's formula is that of a potential of the manual, so that its parameters mean what the manual says.
#[cfg(feature = "viewer")]
pub(crate) fn is_built_in(formula: &str, parameters: &[String]) -> bool {
    POTENTIALS.iter().any(|potential| potential.is(formula, parameters))
}
