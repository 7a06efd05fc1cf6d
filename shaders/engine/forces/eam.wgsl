// The tables of the embedded-atom method, whose ends are those of LAMMPS.

#import engine/forces/tables

// For each force and slot, the embedding energy and its slope against the density.
var<storage, read_write> embedding: array<real2>;

// As `spline`, but the first cubic goes on below the start, and past the end both the value and the slope are held.
fn eam_spline(header: real4, x: real) -> real2 {
    let place = (x - header.x) * header.y;
    let index = clamp(floor(place), real(0.0), header.z);
    let c = coefficients[u32(header.w) + u32(index)];
    let t = min(place - index, real(1.0));
    return real2(c.x + t * (c.y + t * (c.z + t * c.w)), (c.y + t * (2.0 * c.z + 3.0 * t * c.w)) * header.y);
}

// The embedding energy and its slope. From the `highest` density on, it is a straight line.
fn eam_embedding(header: real4, highest: real, density: real) -> real2 {
    let held = eam_spline(header, density);
    return real2(held.x + held.y * max(density - highest, real(0.0)), held.y);
}

// Where a distance lies among straight pieces.
struct Piece {
    index: u32,
    // From its middle, in pieces.
    offset: real,
    is_before: bool,
}

// The `grid` has the pieces for each length, the place of a distance of zero, and the last piece.
fn eam_piece(grid: real3, squared: real) -> Piece {
    let place = sqrt(squared) * grid.x + grid.y;
    let index = clamp(round(place), real(0.0), grid.z);
    return Piece(u32(index), place - index, place < -0.5);
}
