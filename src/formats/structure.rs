//! What a reader is asked for, and what it gives back.

use std::path::PathBuf;

use crate::system::{System, Units};

/// How to read a file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The columns of a LAMMPS data file that leaves them in doubt.
    pub style: Option<AtomStyle>,
    /// The frame, counted from 0, or back from the last, which is −1.
    pub frame: i64,
    /// The units of the result, to which those that the file states are converted. Without them: the file's or the
    /// nearest to those, else `Real` for a format of chemistry and `Lj` for the rest.
    pub units: Option<Units>,
}

/// What every reader is told.
#[derive(Clone, Copy)]
pub(super) struct Asked {
    pub units: Option<Units>,
    /// Whether to give the particles and the box that release 0.1.0 did, right or wrong: its checkpoints fit no others.
    pub as_first_release: bool,
}

/// The columns of the `Atoms` section of a LAMMPS data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AtomStyle {
    /// id type x y z
    Atomic,
    /// id type charge x y z
    Charge,
    /// id molecule type x y z
    Bond,
    /// id molecule type x y z
    Angle,
    /// id molecule type x y z
    Molecular,
    /// id molecule type charge x y z
    Full,
    /// id type diameter density x y z
    Sphere,
    /// id type flag density x y z
    Ellipsoid,
}

/// One frame of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Structure {
    /// The particles in ascending id, with their topology, and the forces of a file that has some.
    pub system: System,
    /// The file.
    pub path: PathBuf,
    /// Whether the file gives a box. If not, the system's is an open one around the particles.
    pub has_box: bool,
    /// Whether the units were asked for or stated by the file, rather than guessed.
    pub has_units: bool,
    /// Whether the file gives velocities. If not, they are zero.
    pub has_velocities: bool,
    /// The species, by index, whose mass follows neither from the file nor from their element. It stands at 1.
    pub unknown_masses: Vec<usize>,
    /// The Coeffs sections of a LAMMPS data file.
    pub coefficients: Vec<CoefficientSection>,
    /// The step at which the frame was written, or 0.
    pub step: u64,
    /// The simulated time at which it was written, or 0.
    pub time: f64,
    /// What the user should know about how the file was read.
    pub warnings: Vec<String>,
    pub(crate) details: Details,
}

/// The name of the selection of the atoms that a file says are fixed.
pub(crate) const FIXED: &str = "fixed";

/// The column of the attribute `diameter`, which is the only further one that is known to have a unit.
pub(crate) const DIAMETERS: &str = "d_diameter";

impl Structure {
    /// What a file at `path` would give that held all of `system`, with its box, units, masses and velocities.
    pub fn new(system: System, path: impl Into<PathBuf>) -> Self {
        let (unknown_masses, coefficients, warnings, details) = Default::default();
        let (path, [has_box, has_units, has_velocities]) = (path.into(), [true; 3]);
        Self {
            system,
            path,
            has_box,
            has_units,
            has_velocities,
            unknown_masses,
            coefficients,
            step: 0,
            time: 0.0,
            warnings,
            details,
        }
    }

    /// Makes attributes of the columns in which jostle writes those, so that a writer has them.
    pub(crate) fn keep_attributes(&mut self) {
        let is_name = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        for (column, values) in std::mem::take(&mut self.details.further_columns) {
            let name = column.strip_prefix("d_").filter(is_name).filter(|_| values.iter().all(|own| own.is_finite()));
            self.system.particles.attributes.extend(name.map(|name| (name.to_owned(), values)));
        }
    }

    /// The same for every further column of numbers, to colour by.
    pub(crate) fn keep_all_columns(&mut self) {
        for (column, values) in std::mem::take(&mut self.details.further_columns) {
            if values.iter().all(|own| own.is_finite()) {
                self.system.particles.attributes.insert(column.strip_prefix("d_").unwrap_or(&column).into(), values);
            }
        }
    }

    /// Warns of further columns that have stayed in the file's own units.
    pub(crate) fn warn_of_unconverted_columns(&mut self) {
        if self.details.is_converted && self.details.further_columns.keys().any(|name| name != DIAMETERS) {
            self.warnings.push("its units are converted, but not in columns whose dimension is unknown".into());
        }
    }
}

/// What else a scene or a writer has to know about a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Details {
    /// The columns that jostle gives no meaning, with NaN for what is no number.
    pub further_columns: indexmap::IndexMap<String, Vec<f64>>,
    /// Whether its lengths are known to be ångströms, though its units are a guess.
    pub in_angstroms: bool,
    /// Whether its units were others, which its coefficients are still in.
    pub is_converted: bool,
    /// Whether its box came as lengths and angles.
    pub has_crystal_cell: bool,
    /// Of a data file: whether its style has molecule ids and charges, be they all zero.
    pub columns: Option<[bool; 2]>,
    /// Whether its diameters are those of LAMMPS's spheres.
    pub has_spheres: bool,
    /// Whether its spheres' spins are angular velocities, so that their momenta follow their masses.
    pub has_angular_velocities: bool,
    /// Physics that it holds and that no scene can run.
    pub unhonoured: Option<String>,
    /// The sections of a data file that were passed over, and its header entries that count their rows.
    pub unread: Vec<Unread>,
    pub unread_counts: Vec<String>,
}

/// A section of a data file, as text.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unread {
    pub heading: String,
    pub line: usize,
    pub rows: String,
}

impl Structure {
    /// The Coeffs section of one kind, if the file has it.
    pub fn section(&self, kind: CoefficientKind) -> Option<&CoefficientSection> {
        self.coefficients.iter().find(|section| section.kind == kind)
    }
}

/// What a Coeffs section is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CoefficientKind {
    /// `Pair Coeffs`: each species with itself.
    Pair,
    /// `PairIJ Coeffs`: pairs of species.
    PairIj,
    /// `Bond Coeffs`.
    Bond,
    /// `Angle Coeffs`.
    Angle,
    /// `Dihedral Coeffs`.
    Dihedral,
    /// `Improper Coeffs`.
    Improper,
}

impl CoefficientKind {
    /// The section's heading.
    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::Pair => "Pair Coeffs",
            Self::PairIj => "PairIJ Coeffs",
            Self::Bond => "Bond Coeffs",
            Self::Angle => "Angle Coeffs",
            Self::Dihedral => "Dihedral Coeffs",
            Self::Improper => "Improper Coeffs",
        }
    }
}

/// A Coeffs section, in LAMMPS's conventions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CoefficientSection {
    /// Which section it is.
    pub kind: CoefficientKind,
    /// The first word of the comment after its heading in lower case, such as `lj/cut`.
    pub style: Option<String>,
    /// The line of its heading.
    pub line: usize,
    /// Its rows, in the file's order.
    pub rows: Vec<CoefficientRow>,
    /// Why no force may take its numbers as they stand.
    pub(crate) obstacle: Option<String>,
}

/// The coefficients of one type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CoefficientRow {
    /// The line that holds it.
    pub line: usize,
    /// Indices into the species or the type names, the lower first. They differ only in `PairIJ Coeffs`.
    pub types: [u32; 2],
    /// The word before the numbers, by which a hybrid style names the row's own style.
    pub style: Option<String>,
    /// The numbers, or none if the row holds other words too.
    pub values: Vec<f64>,
    /// All that follows the types in such a row.
    pub(crate) words: Option<String>,
}

/// The warning for a run that keeps a force although release 0.1.0, which began it, did what `fault` says.
pub(crate) fn kept_fault(fault: &str) -> String {
    format!("jostle 0.1.0 {fault}, and its run goes on with that force; start anew for the right one")
}
