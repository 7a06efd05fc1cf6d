// How the force kernel takes up what particle-mesh Ewald has left for it.

#import engine/store
#import engine/forces/sums

// The first entry has the number of batches of waves. Then come each slot's force and energy, and then the virial of each
// batch, or of each slot if those are wanted, in two entries: its diagonal, and xy, xz and yz.
var<storage> mesh_results: array<real4>;

// Adds a particle's force and virial to its sums, and gives its energy.
fn add_mesh(me: Particle) -> real {
#if WANTS_VIRIAL
    let parts = select(u32(mesh_results[0].x), settings.count, PER_ATOM);
    for (var part = me.slot; part < parts; part += settings.count) {
        sums.virial_normal += mesh_results[1u + settings.count + 2u * part].xyz;
        sums.virial_shear += mesh_results[2u + settings.count + 2u * part].xyz;
    }
#end
#if READS_GRID
    return 0.0;
#else
    let result = mesh_results[1u + me.slot];
    sums.force += result.xyz;
    return result.w;
#end
}
