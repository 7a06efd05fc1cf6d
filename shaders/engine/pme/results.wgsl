// How the force kernel takes up what particle-mesh Ewald has left for it.

#import engine/store
#import engine/forces/sums

// First two entries for the whole virial: its diagonal, then xy, xz and yz. Then each slot's force and energy. Then two
// entries for each slot's virial, which count in place of the whole if the very first entry ends in 1.
var<storage> mesh_results: array<real4>;

// Adds a particle's force and virial to its sums, and gives its energy.
fn add_mesh(me: Particle) -> real {
    let is_by_particle = mesh_results[0].w != 0.0;
    if is_by_particle || me.slot == 0u {
        let first = select(0u, 2u + settings.count + 2u * me.slot, is_by_particle);
        sums.virial_normal += mesh_results[first].xyz;
        sums.virial_shear += mesh_results[first + 1u].xyz;
    }
    let result = mesh_results[2u + me.slot];
    sums.force += result.xyz;
    return result.w;
}
