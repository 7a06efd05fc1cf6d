// Shares out the force on each virtual site among its parents. Each parent gathers its own shares.

#import engine/partial_sums
#import engine/virtual_sites/tables

// By tag, the number of the site that a particle is, and where its entries start. The entries follow, each with the
// number of a site that it is a parent of and its place among `site_parents`.
var<storage> site_roles: array<vec2u>;

// What turns a vector, of a push on its direction.
fn turning(vector: real3, push: real3) -> real3 {
    let inverse = inverseSqrt(max(dot(vector, vector), real(REAL_TINY)));
    let direction = vector * inverse;
    return (push - direction * dot(push, direction)) * inverse;
}

// The site's two vectors.
fn site_vectors(site: VirtualSite) -> mat2x3<real> {
    var vectors = mat2x3<real>();
    let first = load_particle(slot_of(site_parents[site.start].tag));
    for (var own = site.start + 1u; own < site.end; own++) {
        let apart = nearest_separation(load_particle(slot_of(site_parents[own].tag)), first);
        vectors += mat2x3<real>(site_parents[own].weights.y * apart, site_parents[own].weights.z * apart);
    }
    return vectors;
}

// The force on the site's origin, and on each of its `vectors`.
fn site_forces(site: VirtualSite, vectors: mat2x3<real>) -> real3x3 {
    let force = partial_sums[FORCES_START + slot_of(site.tag)].xyz;
    var on_x = real3();
    var on_normal = site.offset.x * force;
    if site.is_local != 0u {
        let normal = cross(vectors[0], vectors[1]);
        let up = normal * inverseSqrt(max(dot(normal, normal), real(REAL_TINY)));
        on_x = turning(vectors[0], site.offset.x * force + site.offset.y * cross(force, up));
        on_normal = turning(normal, site.offset.z * force + site.offset.y * cross(normalize(vectors[0]), force));
    }
    return real3x3(force, on_x + cross(vectors[1], on_normal), cross(on_normal, vectors[0]));
}

@compute @workgroup_size(WORKGROUP)
fn share_out(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + local;
    if idle() || slot >= settings.count || !is_owned(slot) {
        return;
    }
    let role = site_roles[tag_of(slot)];
    let row = FORCES_START + settings.capacity + 2u * slot;
    if role.x != NONE {
        let site = virtual_sites[role.x];
        let vectors = site_vectors(site);
        let forces = site_forces(site, vectors);
        let offset = site_offset(site, vectors[0], vectors[1]);
        partial_sums[row] = real4(vectors[0] * forces[1] + vectors[1] * forces[2] - offset * forces[0], 1.0);
        partial_sums[row + 1u] = real4(vectors[0].xxy * forces[1].yzz + vectors[1].xxy * forces[2].yzz - offset.xxy * forces[0].yzz, 0.0);
        return;
    }
    var sum = real3();
    for (var entry = role.y; entry < site_roles[tag_of(slot) + 1u].y; entry++) {
        let site = virtual_sites[site_roles[entry].x];
        sum += site_forces(site, site_vectors(site)) * site_parents[site_roles[entry].y].weights;
    }
    partial_sums[row] = real4(sum, 0.0);
}
