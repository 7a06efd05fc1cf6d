// Gives each parent of a virtual site its share of that site's force, which two passes have found before.
//
// They leave two rows for each slot in `partial_sums`, since the force kernel may have no binding to spare. For a virtual
// site those are what moving its force adds to the virial. For any other particle the first is the sum of its shares.

#import engine/partial_sums
#import engine/forces/sums

#provides after_gather
fn take_shares(me: Particle, lane: u32) {
    let first = settings.methods.shares_start + 2u * me.slot;
    let row = partial_sums[first];
    let is_site = row.w != 0.0;
    if is_site {
        sums.force = real3();
        sums.drag = real3();
    }
    if lane == 0u && is_site {
#if WANTS_VIRIAL
        sums.virial_normal += row.xyz;
        sums.virial_shear += partial_sums[first + 1u].xyz;
#end
    } else if lane == 0u {
        sums.force += row.xyz;
    }
}
