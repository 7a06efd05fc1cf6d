// What functions.wgsl needs to know about f64, for which SPIR-V has no exponential, logarithm or trigonometry.

alias real = f64;

const REAL_TINY = 1e-300;
const REAL_ERFC_PIVOT = 4.0;
// π/2 in parts. The first two are short enough for their multiples to be exact.
const REAL_QUARTER_TURN = vec3(1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21);

fn real_exp(argument: real) -> real {
    // Unlike `clamp`, this passes NaN on.
    let x = select(select(argument, real(710.0), argument > 710.0), real(-746.0), argument < -746.0);
    let doublings = round(x * 1.4426950408889634);
    let rest = fma(doublings, real(-1.9082149292705877e-10), fma(doublings, real(-0.6931471803691238), x));
    // Two halves, since the whole power of two may lie out of range.
    let half = i32(doublings) >> 1u;
    return ldexp(real_exp_series(rest), half) * ldexp(real(1.0), i32(doublings) - half);
}

fn real_log(argument: real) -> real {
    // Only f32 shows its exponent, so come within its range first, in steps of 2¹⁰⁰.
    const STRIDE = 1.2676506002282294e30;
    var x = argument;
    var doublings = real(0.0);
    for (var turn = 0; turn < 11 && (x > STRIDE || x < 1.0 / STRIDE); turn++) {
        let is_large = x > 1.0;
        x *= select(real(STRIDE), real(1.0 / STRIDE), is_large);
        doublings += select(real(-100.0), real(100.0), is_large);
    }
    if !(x > 0.0 && x <= STRIDE) {
        return real(log(f32(x)));
    }
    let exponent = real_split(f32(x)).y;
    return real_log_of_parts(ldexp(x, -i32(exponent)), doublings + real(exponent));
}
