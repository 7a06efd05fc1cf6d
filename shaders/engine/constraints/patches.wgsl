// Shares a large network among workgroups. Each takes a *patch*: some atoms of its own, and a *halo* of all that are a
// few bonds from them. A push fades quickly from bond to bond, so a patch that ignores the rest of the network still
// finds its own atoms' corrections to the last digit.
//
// That is checked where patches meet. If they disagree the step is void, and the host makes the halos deeper.

#import engine/constraints/networks
#define PATCHES

// Like `network_tags`: each patch's corrections, and the place of the same atom in the patch that owns it.
var<storage, read_write> patch_corrections: array<real4>;
var<storage> patch_owners: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn join_patches(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = flat_workgroup(group, groups);
#if TAKES_TURNS
    if clock.turn == FIND_FORCES && couples() {
        return;
    }
#end
    if !moves_in_this_turn() || index >= BATCHES {
        return;
    }
    batch = network_batches[FIRST_BATCH + index];
    let length = network_constraints[network_colours[batch.colours.x]].length;
    for (var atom = local; atom < batch.bordering; atom += WORKGROUP) {
        let own = patch_corrections[batch.atoms.x + atom].xyz;
        if atom < batch.owned {
            correct_velocity(slot_of(atom_tag(atom)), own / settings.stepping.dt);
            continue;
        }
        let difference = own - patch_corrections[patch_owners[batch.atoms.x + atom]].xyz;
        if any(abs(difference) > real3(rounding() * (length + 8.0 * sqrt(dot(own, own))))) {
            fail(HALOS_TOO_SHALLOW, NONE, NONE);
        }
    }
}
