//! Formulas: parsed, differentiated, simplified, then emitted as WGSL or evaluated in f64.

use crate::system::{Globals, PairForce};

/// A mistake in a formula.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FormulaError {
    /// The byte at which it starts.
    pub offset: usize,
    pub message: String,
}

impl From<FormulaError> for crate::Error {
    fn from(error: FormulaError) -> Self {
        Self::input(error.message)
    }
}

/// Something that a law reads from the positions. Atoms count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    /// r² between two atoms. Laws take the root themselves, and only if they need it.
    SquaredDistance([usize; 2]),
    /// In radians, with the vertex in the middle.
    Angle([usize; 3]),
    /// In radians, from −π to π, with IUPAC's sign.
    Dihedral([usize; 4]),
    /// An unwrapped coordinate.
    Coordinate { atom: usize, axis: usize },
}

/// An energy and its slope with respect to each [`Measure`] that it reads.
///
/// What depends on parameters alone is worked out once on the host, in f64, as the law's *constants*.
#[derive(Clone, Debug)]
pub(crate) struct Law;

impl Law {
    /// The law of a pair force, with its shift and switch. Its one measure is r², even if the formula ignores it.
    /// Its parameters are the force's, and then the pair's cutoff. It does not test the cutoff.
    pub fn pair(_force: &PairForce) -> Result<Self, FormulaError> {
        todo!()
    }

    /// The law of a term over `arity` atoms.
    pub fn bonded(
        _energy: &str,
        _arity: usize,
        _parameters: &[impl AsRef<str>],
        _globals: &Globals,
    ) -> Result<Self, FormulaError> {
        todo!()
    }

    pub fn measures(&self) -> &[Measure] {
        todo!()
    }

    pub fn constant_count(&self) -> usize {
        todo!()
    }

    /// The constants for one set of parameter values.
    pub fn constants(&self, _parameters: &[f64]) -> Vec<f64> {
        todo!()
    }

    /// Gives the energy, and writes its slope with respect to each measure.
    pub fn evaluate(&self, _measures: &[f64], _constants: &[f64], _globals: &[f64], _slopes: &mut [f64]) -> f64 {
        todo!()
    }

    /// WGSL for `fn name(each measure, each constant, each global) -> array<real, 1 + measures>`: the energy, then
    /// the slopes. Every argument is a `real`. It needs [`mathematics`].
    pub fn wgsl(&self, _name: &str) -> String {
        todo!()
    }
}

/// Adds `alias real` (f64 if `double`, else f32), `real2`, `real3`, `real4`, `real3x3`, `const PI`, and `real_exp`,
/// `real_log`, `real_pow`, `real_sin`, `real_cos`, `real_atan2`, `real_erf`, `real_erfc` and so on for every function
/// of the language. They are accurate to a few units in the last place on every GPU.
pub(crate) fn mathematics(_source: crate::gpu::Source, _double: bool) -> crate::gpu::Source {
    todo!()
}
