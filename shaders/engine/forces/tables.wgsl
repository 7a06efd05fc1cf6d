// The numbers that the generated force code reads.

// Coefficients that all threads share, and tables of those that differ.
var<uniform> scalars: array<real4, SCALAR_ROWS>;
var<storage> coefficients: array<real4>;
// The same buffer, for loads of half the size.
var<storage> coefficient_pairs: array<real2>;

// The value and the slope of a spline, whose header holds its start, 1/spacing, last piece and first row.
fn spline(header: real4, x: real) -> real2 {
    let place = (x - header.x) * header.y;
    let index = clamp(floor(place), real(0.0), header.z);
    let c = coefficients[u32(header.w) + u32(index)];
    let t = clamp(place - index, real(0.0), real(1.0));
    let slope = c.y + t * (2.0 * c.z + 3.0 * t * c.w);
    return real2(c.x + t * (c.y + t * (c.z + t * c.w)) + slope * (place - index - t), slope * header.y);
}

fn coefficient_at(index: u32) -> real {
    return coefficients[index / 4u][index % 4u];
}
