// What the Fourier transforms share. src/engine/pme/fourier.rs generates their butterflies.

#import engine/pme/mesh

// For each z and y, HALF complex numbers: first the spectrum, then the potential as pairs of points.
var<storage, read_write> mesh_spectrum: array<real2>;
// For each axis in turn, the roots of unity, and then each place's number of waves and the weight that it gets.
var<storage> mesh_table: array<real2>;

const ROOTS = 2u * vec3u(0u, GRID.x, GRID.x + GRID.y);
const WAVES = ROOTS + GRID;

// The workgroup's index.
var<private> batch: u32;

fn complex_product(a: real2, b: real2) -> real2 {
    return real2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn conjugate(a: real2) -> real2 {
    return real2(a.x, -a.y);
}

fn times_i(a: real2) -> real2 {
    return real2(-a.y, a.x);
}
