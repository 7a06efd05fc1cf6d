// What functions.wgsl needs to know about f32.

alias real = f32;

const REAL_TINY = 1e-36;
const REAL_ERFC_PIVOT = 2.0;
// π/2 in parts. The first two are short enough for their multiples to be exact.
const REAL_QUARTER_TURN = vec3(1.5703125, 4.837512969970703e-4, 7.549789954891882e-8);

// The built-in one loses no more than rounding its argument does.
fn real_exp(x: real) -> real {
    return exp(x);
}

fn real_log(x: real) -> real {
    let parts = real_split(x);
    let is_ordinary = bitcast<u32>(x) - 0x00800000u < 0x7f000000u;
    return select(log(x), real_log_of_parts(parts.x, parts.y), is_ordinary);
}
