// Writes the particles as drawing and measuring shaders see them.

#import particle_view
#import engine/positions
#import engine/neighbors/cells

var<storage, read_write> particle_view: array<ParticleView>;
var<storage> atom_results: array<real4>;

@compute @workgroup_size(WORKGROUP)
fn view(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + local;
    if slot >= settings.count {
        return;
    }
    let me = load_particle(slot);
    let tag = tag_of(slot);
    // The reduced box's edges are these combinations of the user's.
    let basis = real3x3(settings.basis_a, settings.basis_b, settings.basis_c);
    let fractions = real3(bitcast<vec3i>(me.high - vec3u(0x80000000u))) * UNIT + settings.middle;
    let faces = floor(basis * fractions) * real3(settings.periodic);
    let reduced_faces = real3(dot(cross(basis[1], basis[2]), faces), dot(cross(basis[2], basis[0]), faces), dot(cross(basis[0], basis[1]), faces))
        / (basis[0].x * basis[1].y * basis[2].z);

    var seen = ParticleView();
    seen.position = vec3f(along_edges(fractions - reduced_faces, clock.lengths, clock.tilt));
    seen.image = vec3i(round(basis * real3(image_of(slot, me.high)) + faces));
    seen.cell = own_cell(anchor[slot].xyz, position[slot].w);
#if SHOWS_VELOCITY && CLOSED
    seen.velocity = vec3f(read_next_attribute(VELOCITY, slot).xyz);
#end
#if SHOWS_VELOCITY && !CLOSED
    seen.velocity = vec3f(read_attribute(VELOCITY, slot).xyz);
#end
    seen.orientation = vec4f(0.0, 0.0, 0.0, 1.0);
#if FLAT
    seen.position.z = f32(-settings.origin.z);
#end
#if ORIENTED
    seen.orientation = vec4f(read_attribute(ORIENTATION, slot));
#end
#if PER_ATOM
    seen.energy = f32(atom_results[tag].w);
    seen.virial = f32(dot(atom_results[ATOM_VIRIAL_COLUMN * settings.tags + 2u * tag].xyz, real3(1.0)));
#end
    particle_view[tag] = seen;
}
