// What a thread adds up for its particle. Every particle gathers its own share of each pair and each term, so there
// are no atomics and the order is fixed. Whatever a kernel does not read of this, the compiler does not compute.

// Coefficients that all threads share, and tables of those that differ.
var<uniform> scalars: array<real4, SCALAR_ROWS>;
var<storage> coefficients: array<real4>;

struct Sums {
    // Σ dE/d(r²) × separation over the central forces, of which the force is −2 times.
    pull: real3,
    force: real3,
    // The part of `force` from terms of one particle, which have no virial.
    field: real3,
    // Forces with no energy, which move the particle but are not reported.
    drag: real3,
    torque: real3,
    // xx, yy, zz.
    virial_normal: real3,
    // xy, xz, yz.
    virial_shear: real3,
    // One for each force.
    energies: array<real4, ENERGY_ROWS>,
}
var<private> sums: Sums;

fn add_virial(arm: real3, force: real3) {
    sums.virial_normal += arm * force;
    sums.virial_shear += arm.xxy * force.yzz;
}

// A pair whose energy has this slope against r², where `apart` points from the other particle to this one.
fn add_central(apart: real3, slope: real) {
    sums.pull += slope * apart;
    add_virial(apart, -slope * apart);
}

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
