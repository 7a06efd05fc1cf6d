// Where a particle lies on the grid. The generated `splines_at` gives its weights on the ORDER³ points around it.

#import engine/store
#import engine/pme/grid

// Where a particle's block of points starts, and how far past a point the particle lies.
struct Site {
    corner: vec3u,
    fraction: real3,
    charge: real,
}

fn site_of(slot: u32) -> Site {
    let particle = load_particle(slot);
    // The upper and lower words of position × GRID.
    let corner = ((particle.high >> vec3u(16u)) * GRID + (((particle.high & vec3u(0xffffu)) * GRID) >> vec3u(16u))) >> vec3u(16u);
    let units = real3(particle.high * GRID) + real3(particle.low) * (real3(GRID) / LOW_UNITS);
    return Site(corner, units * UNIT, properties_of(particle).charge);
}

// The B-spline along each edge at each point of the block, and its slope.
struct Splines {
    weights: array<real3, ORDER>,
    slopes: array<real3, ORDER>,
}

fn point_index(x: u32, y: u32, z: u32) -> u32 {
    return (z % GRID.z * GRID.y + y % GRID.y) * GRID.x + x % GRID.x;
}
