// The functions of the formula language, after single.wgsl or double.wgsl.
//
// Vulkan promises only about four digits for its own logarithm and trigonometry. These reduce the argument and sum a
// `real_*_series`, which src/expression/mathematics.rs generates.

alias real2 = vec2<real>;
alias real3 = vec3<real>;
alias real4 = vec4<real>;
alias real3x3 = mat3x3<real>;

const PI = 3.141592653589793;

fn real_abs(x: real) -> real {
    return abs(x);
}

fn real_sign(x: real) -> real {
    return sign(x);
}

fn real_floor(x: real) -> real {
    return floor(x);
}

fn real_min(a: real, b: real) -> real {
    return min(a, b);
}

fn real_max(a: real, b: real) -> real {
    return max(a, b);
}

fn real_periods(length: real, period: real) -> real {
    return select(round(length / period), real(0.0), period == 0.0);
}

// 1/√x, but finite at zero.
fn real_inverse_root(x: real) -> real {
    return inverseSqrt(x + REAL_TINY);
}

// √x, from x and its inverse root.
fn real_refined_root(x: real, inverse: real) -> real {
    let root = x * inverse;
    return fma(fma(-root, root, x), 0.5 * inverse, root);
}

// m and e such that x = m·2ᵉ, with m from √½ to √2.
fn real_split(x: f32) -> vec2f {
    let exponent = (bitcast<i32>(x) - 0x3f3504f3) >> 23u;
    return vec2(bitcast<f32>(bitcast<i32>(x) - (exponent << 23u)), f32(exponent));
}

fn real_log_of_parts(mantissa: real, exponent: real) -> real {
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    return exponent * 0.6931471805599453 + ratio * real_log_series(ratio * ratio);
}

// A negative base is allowed where the exponent is whole.
fn real_pow(base: real, exponent: real) -> real {
    let is_whole = exponent == floor(exponent);
    let size = real_exp(exponent * real_log(select(base, abs(base), is_whole)));
    let is_odd = is_whole && exponent != 2.0 * floor(0.5 * exponent);
    return select(select(size, -size, is_odd && base < 0.0), real(1.0), exponent == 0.0);
}

fn real_less_quarter_turns(x: real, quarters: real) -> real {
    let part = -real3(REAL_QUARTER_TURN);
    return fma(quarters, part.z, fma(quarters, part.y, fma(quarters, part.x, x)));
}

fn real_wrap(x: real) -> real {
    return real_less_quarter_turns(x, 4.0 * round(x * (0.5 / PI)));
}

// The sine and the cosine.
fn real_sin_cos(x: real) -> real2 {
    let quarters = round(x * (2.0 / PI));
    let rest = real_less_quarter_turns(x, quarters);
    let square = -rest * rest;
    let near = real2(rest * real_sinh_series(square), real_cosh_series(square));
    let turned = select(near, real2(near.y, -near.x), (i32(quarters) & 1) != 0);
    return select(turned, -turned, (i32(quarters) & 2) != 0);
}

fn real_sin(x: real) -> real {
    return real_sin_cos(x).x;
}

fn real_cos(x: real) -> real {
    return real_sin_cos(x).y;
}

fn real_tan(x: real) -> real {
    let both = real_sin_cos(x);
    return both.x / both.y;
}

fn real_atan2(y: real, x: real) -> real {
    let is_steep = abs(y) > abs(x);
    let low = select(abs(y), abs(x), is_steep);
    let high = select(abs(x), abs(y), is_steep);
    // Past a sixteenth of a turn, measure from the diagonal.
    let is_wide = low > 0.41421356237309503 * high;
    let run = select(high, low + high, is_wide);
    let tangent = select(low, low - high, is_wide) / select(run, real(1.0), run == 0.0);
    // Quarter turns and the tangent stay apart to the end, since a rounded π would bias every angle alike.
    var parts = real2(select(real(0.0), real(0.5), is_wide), tangent);
    parts = select(parts, real2(1.0, 0.0) - parts, is_steep);
    parts = select(parts, real2(2.0, 0.0) - parts, x < 0.0);
    let square = -tangent * tangent;
    let bend = parts.y * square * real_atanh_tail_series(square);
    let rest = parts.y + fma(parts.x, real(REAL_QUARTER_TURN.y + REAL_QUARTER_TURN.z), bend);
    let angle = fma(parts.x, real(REAL_QUARTER_TURN.x), rest);
    return select(angle, -angle, y < 0.0);
}

fn real_atan(x: real) -> real {
    return real_atan2(x, 1.0);
}

fn real_asin(x: real) -> real {
    return real_atan2(x, sqrt((1.0 - x) * (1.0 + x)));
}

fn real_acos(x: real) -> real {
    return real_atan2(sqrt((1.0 - x) * (1.0 + x)), x);
}

fn real_sinh(x: real) -> real {
    let rising = real_exp(x);
    return select(0.5 * (rising - 1.0 / rising), x * real_sinh_series(x * x), abs(x) < 0.75);
}

fn real_cosh(x: real) -> real {
    let rising = real_exp(x);
    return 0.5 * (rising + 1.0 / rising);
}

fn real_tanh(x: real) -> real {
    let falling = real_exp(-2.0 * abs(x));
    let near = x * real_sinh_series(x * x);
    let far = (1.0 - falling) / (1.0 + falling);
    return select(select(far, -far, x < 0.0), near * inverseSqrt(1.0 + near * near), abs(x) < 0.75);
}

// exp(x²)·erfc(x), for x ≥ 0.
fn real_scaled_erfc(x: real) -> real {
    let inverse = 1.0 / (x + REAL_ERFC_PIVOT);
    return inverse * real_erfc_series(1.0 - 2.0 * REAL_ERFC_PIVOT * inverse);
}

fn real_erfc(x: real) -> real {
    let tail = real_exp(-x * x) * real_scaled_erfc(abs(x));
    return select(tail, 2.0 - tail, x < 0.0);
}

fn real_erf(x: real) -> real {
    let far = 1.0 - real_erfc(abs(x));
    return select(select(far, -far, x < 0.0), x * real_erf_series(-x * x), abs(x) < 0.5);
}
