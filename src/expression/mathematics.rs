//! The WGSL functions that laws call, in either precision.

use crate::gpu::Source;
use crate::gpu::shaders::expression::{DOUBLE, FUNCTIONS, SINGLE};

/// The Chebyshev interpolant of (x + 2)·exp(x²)·erfc(x) for x from 0 to 10, in powers of (x − 2)/(x + 2).
const ERFC_SINGLE: [f64; 9] = [
    1.021582755,
    -0.6871608743,
    0.2794691914,
    -0.03643684076,
    -0.0214815726,
    0.006444627734,
    0.002978781307,
    -0.0007641974011,
    -0.0004665228044,
];

/// The same for (x + 4)·exp(x²)·erfc(x) and x from 0 to 27.5, in powers of (x − 4)/(x + 4).
const ERFC_DOUBLE: [f64; 22] = [
    1.095995661000491,
    -0.976548729080882,
    0.7732087022652447,
    -0.5408538313132358,
    0.33085158787759567,
    -0.1740109372400729,
    0.07638151491814321,
    -0.026370053335044292,
    0.006112055560310095,
    -0.00028095894235236437,
    -0.00045505209422397325,
    0.00017681340298725465,
    -3.6373673231797127e-06,
    -1.8863471119694955e-05,
    4.699347438526199e-06,
    1.4310763508529521e-06,
    -8.524844332457512e-07,
    -8.640569831701434e-08,
    1.2770365612890532e-07,
    1.0257167711219558e-08,
    -1.505320012020432e-08,
    -3.2744015103629463e-09,
];

/// Adds `alias real` (f64 if `double`, else f32), `real2`, `real3`, `real4`, `real3x3`, `const PI`, and `real_exp`,
/// `real_log`, `real_pow`, `real_sin`, `real_cos`, `real_atan2`, `real_erf`, `real_erfc` and so on for every function
/// of the language. They are accurate to a few units in the last place on every GPU.
///
/// `real_scaled_erfc(x)` is exp(x²)·erfc(x), for callers that have the exponential already. Every other name that this
/// adds starts with `real_` or `REAL_` too.
pub(crate) fn mathematics(source: Source, double: bool) -> Source {
    let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
    let odd = |n: u32| f64::from(2 * n + 1);
    // Each Taylor series has the terms that the precision needs, over the range that its callers reduce to.
    let series = |name: &str, [single, full]: [u32; 2], term: &dyn Fn(u32) -> f64| {
        polynomial(name, &(0..if double { full } else { single }).map(term).collect::<Vec<_>>())
    };
    let polynomials = [
        series("exp", [8, 14], &|n| 1.0 / factorial(n)),
        series("sinh", [5, 9], &|n| 1.0 / factorial(2 * n + 1)),
        series("cosh", [5, 9], &|n| 1.0 / factorial(2 * n)),
        series("log", [5, 10], &|n| 2.0 / odd(n)),
        series("atanh_tail", [8, 19], &|n| 1.0 / odd(n + 1)),
        series("erf", [6, 12], &|n| std::f64::consts::FRAC_2_SQRT_PI / (factorial(n) * odd(n))),
        polynomial("erfc", if double { &ERFC_DOUBLE } else { &ERFC_SINGLE }),
    ];
    source.import(if double { &DOUBLE } else { &SINGLE }).import(&FUNCTIONS).generated(polynomials.concat())
}

/// `fn real_NAME_series`, by Horner's rule, from coefficients in rising order.
fn polynomial(name: &str, coefficients: &[f64]) -> String {
    let steps: String =
        coefficients.iter().rev().skip(1).map(|next| format!("    sum = sum * x + {next:?};\n")).collect();
    let highest = coefficients[coefficients.len() - 1];
    format!("fn real_{name}_series(x: real) -> real {{\n    var sum = real({highest:?});\n{steps}    return sum;\n}}\n")
}
