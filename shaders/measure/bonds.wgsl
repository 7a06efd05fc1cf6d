// The lengths of bonds, and the directions of bonds and of particles' axes.

#import measure/sums

// xx, yy, zz, xy, xz, yz of a vector's direction.
fn direction_tensor(vector: vec3f) -> mat2x4f {
    let unit = vector * inverseSqrt(max(dot(vector, vector), 1e-30));
    return mat2x4f(vec4f(unit * unit, unit.x * unit.y), vec4f(unit.xy * unit.z, 0.0, 0.0));
}

// An item is a particle and the body axis that it points along.
@compute @workgroup_size(WORKGROUP)
fn body_axes(thread: Thread) {
    let item = item_at(thread_index(thread));
    var terms = mat2x4f();
    if item.x != NONE {
        let turn = particles[item.x].orientation;
        let axis = vec3f(vec3u(item.y) == vec3u(0u, 1u, 2u));
        terms = direction_tensor(axis + 2.0 * cross(turn.xyz, cross(turn.xyz, axis) + turn.w * axis));
    }
    add_up(thread, terms);
}

// An item is a bond. The seventh term is its length.
@compute @workgroup_size(WORKGROUP)
fn bonds(thread: Thread) {
    let item = item_at(thread_index(thread));
    var terms = mat2x4f();
    if item.x != NONE {
        let bond = between(item.x, item.y);
        terms = direction_tensor(bond);
        terms[1].z = length(bond);
    }
    add_up(thread, terms);
}
