// The measures that bonded laws read, with their gradients against the separations that they are made of.

#import engine/forces/coordinates
#import engine/forces/sums
#import engine/forces/tables

// A term of one particle or of more than two has a record: its row of parameters, and then the tags.
fn term_word(link: vec4u, offset: u32) -> u32 {
    return indices[settings.terms_start + link.z + offset];
}

fn term_particle(link: vec4u, place: u32) -> Particle {
    return load_particle(slot_of(term_word(link, 1u + place)));
}

// Adds what the particle at `role` gets from the energy's `gradient` against the separation from `tail` to `head`.
fn add_gradient(role: u32, share: real, tail: u32, head: u32, apart: real3, gradient: real3) {
    sums.force += real(i32(role == tail) - i32(role == head)) * gradient;
    add_virial(apart, -share * gradient);
    if share == 1.0 {
        sums.field -= gradient;
    }
}

// Adds the virial of an energy that has this `slope` against one component of an edge of the box.
fn add_edge_gradient(share: real, edge: u32, axis: u32, slope: real) {
    let arm = real3(periodic_edge(edge, 0u).x, periodic_edge(edge, 1u).x, periodic_edge(edge, 2u).x);
    add_virial(arm, select(real3(0.0), real3(-share * slope), vec3u(0u, 1u, 2u) == vec3u(axis)));
}

// 1/x, or zero where a direction is undefined, as at a straight angle.
fn guarded_inverse(x: real, scale: real) -> real {
    return select(real(0.0), 1.0 / x, x > scale * select(real(1e-12), real(1e-26), DOUBLE));
}

struct Angle {
    value: real,
    first: real3,
    second: real3,
}

// Between two arms from the vertex. `atan2` keeps its digits near 0 and π, where `acos` loses them.
fn measure_angle(first: real3, second: real3) -> Angle {
    let normal = cross(first, second);
    let squares = real2(dot(first, first), dot(second, second));
    let squared_normal = dot(normal, normal);
    let unit = normal * sqrt(guarded_inverse(squared_normal, squares.x * squares.y));
    let value = real_atan2(sqrt(squared_normal), dot(first, second));
    return Angle(value, cross(first, unit) / squares.x, cross(unit, second) / squares.y);
}

struct Dihedral {
    value: real,
    first: real3,
    second: real3,
    third: real3,
}

// Of three bonds in a row (Blondel and Karplus, 1996).
fn measure_dihedral(first: real3, second: real3, third: real3) -> Dihedral {
    let before = cross(first, second);
    let after = cross(second, third);
    let squared_axis = dot(second, second);
    let axis = sqrt(squared_axis);
    let inverses = real2(
        guarded_inverse(dot(before, before), dot(first, first) * squared_axis),
        guarded_inverse(dot(after, after), dot(third, third) * squared_axis),
    );
    if inverses.x == 0.0 || inverses.y == 0.0 {
        return Dihedral();
    }
    let start = before * (axis * inverses.x);
    let end = after * (axis * inverses.y);
    let middle = -(dot(first, second) * start + dot(third, second) * end) / squared_axis;
    return Dihedral(real_atan2(axis * dot(first, after), dot(before, after)), start, middle, end);
}

// A map over two angles, whose header holds its size and first row. Gives the energy and its two slopes.
fn cmap(first: real, second: real, header: real4) -> array<real, 3> {
    let scale = header.x / (2.0 * PI);
    let turns = real2(first, second) * (0.5 / PI);
    let place = (turns - floor(turns)) * header.x;
    let index = min(floor(place), real2(header.x - 1.0));
    let s = place.x - index.x;
    let t = place.y - index.y;
    let row = u32(header.y) + 4u * u32(index.x + header.x * index.y);
    let a = coefficients[row];
    let b = coefficients[row + 1u];
    let c = coefficients[row + 2u];
    let d = coefficients[row + 3u];
    let values = a + s * (b + s * (c + s * d));
    let slopes = b + s * (2.0 * c + 3.0 * s * d);
    let powers = real4(1.0, t, t * t, t * t * t);
    return array<real, 3>(dot(values, powers), scale * dot(slopes, powers), scale * dot(values.yzw, real3(1.0, 2.0, 3.0) * powers.xyz));
}
