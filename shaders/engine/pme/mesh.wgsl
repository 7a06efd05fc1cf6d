// What the kernels of particle-mesh Ewald share. The grid has GRID points along the reduced box's edges, x fastest.

#import engine/clock

#shared
struct Mesh {
    // Coulomb's constant.
    coulomb: real,
    // (π/α)².
    damping: real,
    // A charge of 1 as an integer on the grid.
    units_per_charge: real,
    count: u32,
}
var<uniform> mesh: Mesh;

const POINTS = GRID.x * GRID.y * GRID.z;
// A real row has this many waves, once their mirror images and the shortest are left out.
const HALF = GRID.x / 2u;
// Charge is summed as integers, in which the order of the sum does not matter. In double precision a second word,
// POINTS further on, holds what the first rounds away.
const WORDS = select(1u, 2u, DOUBLE);
const LOW_CHARGE_UNITS = 262144.0;

// Turns rates of change along the edges into a gradient, and so whole numbers of waves into a wave vector.
fn reciprocal(along: real3) -> real3 {
    let inverse = 1.0 / clock.lengths;
    let x = along.x * inverse.x;
    let y = (along.y - clock.tilt.x * x) * inverse.y;
    return real3(x, y, (along.z - clock.tilt.y * x - clock.tilt.z * y) * inverse.z);
}
