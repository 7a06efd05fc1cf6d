//! The functions that formulas are made of, and their values in f64.

use std::f64::consts::TAU;

/// A function of one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unary {
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Erf,
    Erfc,
    Abs,
    Floor,
    Wrap,
    Sign,
    /// The nearest f32, if there is one. Only the host needs it.
    Narrow,
}

impl Unary {
    /// Those that a formula can name.
    pub const NAMED: [Self; 16] = {
        use Unary::*;
        [Exp, Log, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Erf, Erfc, Abs, Floor, Wrap]
    };

    /// Its name in a formula. In WGSL, `real_` comes first.
    pub fn name(self) -> &'static str {
        self.definition().0
    }

    pub fn apply(self, x: f64) -> f64 {
        self.definition().1(x)
    }

    fn definition(self) -> (&'static str, fn(f64) -> f64) {
        match self {
            Self::Exp => ("exp", f64::exp),
            Self::Log => ("log", f64::ln),
            Self::Sin => ("sin", f64::sin),
            Self::Cos => ("cos", f64::cos),
            Self::Tan => ("tan", f64::tan),
            Self::Asin => ("asin", f64::asin),
            Self::Acos => ("acos", f64::acos),
            Self::Atan => ("atan", f64::atan),
            Self::Sinh => ("sinh", f64::sinh),
            Self::Cosh => ("cosh", f64::cosh),
            Self::Tanh => ("tanh", f64::tanh),
            Self::Erf => ("erf", libm::erf),
            Self::Erfc => ("erfc", libm::erfc),
            Self::Abs => ("abs", f64::abs),
            Self::Floor => ("floor", f64::floor),
            Self::Wrap => ("wrap", |x| x - TAU * (x / TAU).round_ties_even()),
            Self::Narrow => ("narrow", |x| if (x as f32).is_finite() { f64::from(x as f32) } else { x }),
            Self::Sign => ("sign", |x| if x == 0.0 { 0.0 } else { x.signum() }),
        }
    }
}

/// A function of two arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Binary {
    Min,
    Max,
    Atan2,
    Pow,
    /// The whole number nearest to a/b, or zero if b is.
    Periods,
}

impl Binary {
    /// Those that a formula can name.
    pub const NAMED: [Self; 3] = [Self::Min, Self::Max, Self::Atan2];

    /// Its name in a formula. In WGSL, `real_` comes first.
    pub fn name(self) -> &'static str {
        match self {
            Self::Min => "min",
            Self::Max => "max",
            Self::Atan2 => "atan2",
            Self::Pow => "pow",
            Self::Periods => "periods",
        }
    }

    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Atan2 => a.atan2(b),
            Self::Pow => a.powf(b),
            Self::Periods if b == 0.0 => 0.0,
            Self::Periods => (a / b).round_ties_even(),
        }
    }
}

/// A comparison with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Test {
    NotNegative,
    Negative,
    NotZero,
    Zero,
}

impl Test {
    pub fn opposite(self) -> Self {
        match self {
            Self::NotNegative => Self::Negative,
            Self::Negative => Self::NotNegative,
            Self::NotZero => Self::Zero,
            Self::Zero => Self::NotZero,
        }
    }

    pub fn holds(self, x: f64) -> bool {
        match self {
            Self::NotNegative => x >= 0.0,
            Self::Negative => x < 0.0,
            Self::NotZero => x != 0.0,
            Self::Zero => x == 0.0,
        }
    }

    pub fn operator(self) -> &'static str {
        match self {
            Self::NotNegative => ">=",
            Self::Negative => "<",
            Self::NotZero => "!=",
            Self::Zero => "==",
        }
    }
}

/// An f64 that can be part of a key.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number(pub f64);

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Number {}

impl std::hash::Hash for Number {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}
