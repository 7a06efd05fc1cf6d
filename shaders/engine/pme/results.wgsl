// How the force kernel takes up what particle-mesh Ewald has left for it.

#import engine/store
#import engine/forces/sums

// The first entry has the number of batches of waves. Then come each slot's force and energy, and then the virial of each
// batch, or of each slot if those are wanted, in two entries: its diagonal, and xy, xz and yz.
var<storage> mesh_results: array<real4>;

fn take_mesh_virial(part: u32) {
    sums.virial_normal += mesh_results[1u + settings.capacity + 2u * part].xyz;
    sums.virial_shear += mesh_results[2u + settings.capacity + 2u * part].xyz;
}

// One of so many `sharers` takes the virial of some batches.
fn take_waves(first: u32, sharers: u32) {
    for (var part = first; part < u32(mesh_results[0].x); part += sharers) {
        take_mesh_virial(part);
    }
}

#if !PER_ATOM
#provides on_first_rank
fn take_waves_on_rank(thread: u32) {
    take_waves(thread, settings.force_rows * WORKGROUP);
}
#end

// Adds a particle's force and virial to its sums, and gives its energy.
fn add_mesh(me: Particle) -> real {
#if PER_ATOM
    take_mesh_virial(me.slot);
#end
#if WANTS_VIRIAL && !PER_ATOM && !DIVIDED
    take_waves(me.slot, settings.count);
#end
#if READS_GRID
    return 0.0;
#else
    let result = mesh_results[1u + me.slot];
    sums.force += result.xyz;
    return result.w;
#end
}
