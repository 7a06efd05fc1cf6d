// What the kernels of particle-mesh Ewald share.

#import engine/pme/grid
#define SERVES_BOTH

#shared
struct Mesh {
    // Coulomb's constant, over what `window` gives for the constant wave.
    strength: real,
    // The window's shape, and (2π × cutoff)².
    beta: real,
    squared_phase: real,
    // A charge of 1 as an integer on the grid.
    units_per_charge: real,
    // The slots that `mesh_results` has room for.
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
