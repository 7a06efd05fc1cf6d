//! Laws against closed forms and finite differences, and WGSL against both libm and the tape.

mod device;
mod errors;
mod laws;

use super::Law;
use crate::system::{Globals, PairCoefficients, PairForce, SpeciesPairs};

const LENNARD_JONES: &str = "4*epsilon*((sigma/r)^12 - (sigma/r)^6)";

/// Formulas in `r`, `a` and `b`, which are smooth but for a few kinks, for r from 0.7 to 2 with a = 1.3 and b = 0.9.
const FORMULAS: [&str; 21] = [
    "4*a*((b/r)^12 - (b/r)^6)",
    "a*(2*(b/r)^9 - 3*(b/r)^6)",
    "a*(b/(r - 0.2))^12 + (r/b)^-4 + (r/a)^5 + (r/a)^4",
    "a*(exp(-2*b*(r - 1)) - 2*exp(-b*(r - 1)))",
    "a*exp(-b*r)/r",
    "a*(1 + cos(pi*r/cutoff))",
    "0.5*a*cutoff*(1 - r/cutoff)^2",
    "-0.5*a*9*log(1 - (r/3)^2) + step(2^(1/6)*b - r)*(4*((b/r)^12 - (b/r)^6) + 1)",
    "(b/r)^(10*a) - r^b + a^r + r^r",
    "sin(a*r)*tan(r/2) + asin(r/3)*acos(r/4) - atan(b*r)",
    "sinh(r - 1)*cosh(b*r) + tanh(r^2 - a)",
    "erf(r - b) + erfc(a*r)/r^3",
    "abs(r - a)^1.5 + sqrt(1 + r) + sqrt(a*r)^3 + sqrt((r - 3)^2)",
    "min(r, a)*max(r^2, b) + max(0, r - a)^2.3",
    "sec(r/2) + csc(r)*cot(r) + square(r - a)*cube(b*r) + recip(r + b) + ceil(r)*r + delta(a - 1.3)*r",
    "wrap(5*r)^2 + floor(r)*r",
    "atan2(r - a, b - r^2)",
    "select(step(r - a), log(r - a + 0.01), sqrt(a + 0.01 - r))",
    "u*v^2; u = v + r; v = exp(-r/b)",
    "(r - 3)^(a/1.3 + 2 - (a/1.3 - floor(a/1.3 + 0.5)))",
    "(a*r - b)*(b*r + a)*a + (r*exp(-r)*b)^3 + 1e-60*r",
];

fn pair_force(energy: &str, parameters: &[(&str, f64)], cutoff: f64) -> PairForce {
    let (names, values): (Vec<&str>, Vec<f64>) = parameters.iter().copied().unzip();
    PairForce::new(energy, &names, SpeciesPairs::from_fn(1, |_, _| PairCoefficients::new(cutoff, values.clone())))
}

/// A pair force's law, and its constants.
fn compiled(force: &PairForce) -> (Law, Vec<f64>) {
    let law = Law::pair(force).unwrap_or_else(|error| panic!("{}: {error:?}", force.energy));
    let pair = force.pairs.get(0, 0);
    let constants = law.pair_constants(pair);
    (law, constants)
}

/// Each of [`FORMULAS`] as a pair law and as a bond, whose powers are arranged differently.
fn sample_laws() -> impl Iterator<Item = (&'static str, Law, Vec<f64>)> {
    FORMULAS.into_iter().flat_map(|formula| {
        let (pair, pair_constants) = compiled(&pair_force(formula, &[("a", 1.3), ("b", 0.9)], 2.5));
        let text = format!("{formula}; r = distance(p2, p1)");
        let bond = Law::bonded(&text, 2, &["a", "b", "cutoff"], &Globals::new()).unwrap();
        let bond_constants = bond.constants(&[1.3, 0.9, 2.5]);
        [(formula, pair, pair_constants), (formula, bond, bond_constants)]
    })
}

/// The energy at `r`, and its slope with respect to r².
fn at(law: &Law, constants: &[f64], r: f64) -> [f64; 2] {
    let mut slope = [0.0];
    [law.evaluate(&[r * r], constants, &[], &mut slope), slope[0]]
}

fn sample_distances() -> impl Iterator<Item = f64> + Clone {
    (0..32).map(|index| 0.7123 + 0.04 * f64::from(index))
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64, what: &str) {
    assert!((found - expected).abs() <= tolerance * expected.abs().max(1.0), "{what}: {found} is not {expected}");
}
