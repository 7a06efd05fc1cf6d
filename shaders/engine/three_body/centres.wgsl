// The first pass of a three-body potential. The generated `pair` collects an atom's bonds, and the generated
// `energy_of_centre` calls the law.

#import engine/forces/gather
#import engine/three_body/records

// The direction to each partner, and the distance.
var<private> bonds: array<real4, MOST_BONDS>;
var<private> partners: array<u32, MOST_BONDS>;
var<private> partner_elements: array<u32, MOST_BONDS>;
var<private> gradients: array<real3, MOST_BONDS>;
var<private> bond_count: u32;

fn add_bond(partner: u32, element: u32, apart: real3, squared: real) {
    let place = min(bond_count, MOST_BONDS - 1u);
    let distance = sqrt(squared);
    bonds[place] = real4(-apart / distance, distance);
    partners[place] = partner;
    partner_elements[place] = element;
    gradients[place] = real3();
    bond_count++;
}

fn element_of_partner(bond: u32) -> u32 {
    return select(0u, partner_elements[bond], ELEMENTS > 1u);
}

// The gradient of the cosine of the angle between two bonds, against the first.
fn cosine_gradient(bond: real4, other: real4, cosine: real) -> real3 {
    return (other.xyz - cosine * bond.xyz) / bond.w;
}

fn record(column: u32, slot: u32, value: real3, word: u32) {
    bond_records[record_index(REGION, column, slot)] = BondRecord(value.x, value.y, value.z, word);
}

@compute @workgroup_size(WORKGROUP)
fn find_gradients(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = first_thread(group, groups);
    let share = share_of(first + local);
    if idle() || first >= segment.end || !share.leads {
        return;
    }
    let me = load_particle(share.slot);
    for (var lane = 0u; lane < lanes; lane++) {
        gather(me, first + local + lane);
    }
    if bond_count > MOST_BONDS {
        fail(CROWDED + PER_FORCE * FORCE, tag_of(me.slot), NONE);
        bond_count = 0u;
    }
    let energy = energy_of_centre(me);

    sums = Sums();
    for (var bond = 0u; bond < bond_count; bond++) {
        var partner = partners[bond];
#if IMAGES
        for (var earlier = 0u; earlier < bond; earlier++) {
            partner |= select(0u, REPEATED, partners[earlier] == partners[bond]);
        }
#end
        record(FIRST_BOND + bond, me.slot, gradients[bond], partner);
        sums.force += gradients[bond];
        add_virial(bonds[bond].xyz * bonds[bond].w, -gradients[bond]);
    }
    record(OWN_FORCE, me.slot, sums.force, bond_count);
#if WANTS_VIRIAL
    record(OWN_NORMAL_VIRIAL, me.slot, sums.virial_normal, 0u);
    record(OWN_SHEAR_VIRIAL, me.slot, sums.virial_shear, 0u);
#end
#if OBSERVES
    record(OWN_ENERGY, me.slot, real3(energy), 0u);
#end
}
