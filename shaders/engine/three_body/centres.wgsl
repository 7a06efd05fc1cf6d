// The first pass of a three-body potential. The generated `pair` collects an atom's bonds in its records, and the
// generated `energy_of_centre` calls the law, which replaces them with gradients.
//
// WGSL zeroes a thread's arrays, which for the most bonds would take longer than the law does. So the dispatch that
// `COLLECTS` has `ROOM` for only a few, and leaves the atoms that have more to a second one.

#import engine/forces/gather
#import engine/three_body/records
#define WALKS_GHOSTS

// The direction to each partner, and the distance.
alias Bonds = array<real4, ROOM>;
alias Elements = array<u32, ROOM>;
alias Gradients = array<real3, ROOM>;
var<private> bond_count: u32;

fn record(column: u32, slot: u32, value: real3, word: u32) {
    bond_records[record_index(REGION, column, slot)] = BondRecord(value.x, value.y, value.z, word);
}

fn bond_record(bond: u32, slot: u32) -> BondRecord {
    return bond_records[record_index(REGION, FIRST_BOND + bond, slot)];
}

fn add_bond(me: Particle, other: Particle, apart: real3) {
    record(FIRST_BOND + min(bond_count, MOST_BONDS - 1u), me.slot, -apart, other.slot);
    bond_count++;
}

fn element_of_partner(elements: ptr<function, Elements>, bond: u32) -> u32 {
    if ELEMENTS == 1u {
        return 0u;
    }
    return (*elements)[bond];
}

// The gradient of the cosine of the angle between two bonds, against the first.
fn cosine_gradient(bond: real4, other: real4, cosine: real) -> real3 {
    return (other.xyz - cosine * bond.xyz) / bond.w;
}

fn record_gradients(me: Particle, count: u32) {
    var bonds: Bonds;
    var elements: Elements;
    var gradients: Gradients;
    for (var bond = 0u; bond < count; bond++) {
        let found = bond_record(bond, me.slot);
        let distance = sqrt(dot(recorded(found), recorded(found)));
        bonds[bond] = real4(recorded(found) / distance, distance);
        if ELEMENTS > 1u {
            elements[bond] = element_of(load_particle(found.word));
        }
    }
    let energy = energy_of_centre(me, count, &bonds, &elements, &gradients);

    sums = Sums();
    for (var bond = 0u; bond < count; bond++) {
        let found = bond_record(bond, me.slot);
        var partner = found.word;
#if IMAGES
        for (var earlier = 0u; earlier < bond; earlier++) {
            partner |= select(0u, REPEATED, bond_record(earlier, me.slot).word == found.word);
        }
#end
        record(FIRST_BOND + bond, me.slot, gradients[bond], partner);
        sums.force += gradients[bond];
        add_virial(recorded(found), -gradients[bond]);
    }
    record(OWN_FORCE, me.slot, sums.force, count);
#if WANTS_VIRIAL
    record(OWN_NORMAL_VIRIAL, me.slot, sums.virial_normal, 0u);
    record(OWN_SHEAR_VIRIAL, me.slot, sums.virial_shear, 0u);
#end
#if OBSERVES
    record(OWN_ENERGY, me.slot, real3(energy), 0u);
#end
}

@compute @workgroup_size(WORKGROUP)
fn find_gradients(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = first_thread(group, groups);
    let share = share_of(first + local);
    if idle() || first >= segment.end || !share.leads {
        return;
    }
#if COLLECTS
    let me = load_particle(share.slot);
    for (var lane = 0u; lane < lanes; lane++) {
        gather(me, first + local + lane);
    }
    if bond_count > MOST_BONDS {
        fail(CROWDED + PER_FORCE * FORCE, tag_of(me.slot), NONE);
        bond_count = 0u;
    }
    if bond_count > FEW_BONDS {
        record(OWN_FORCE, me.slot, real3(), bond_count);
    } else {
        record_gradients(me, bond_count);
    }
#else
    let count = bond_records[record_index(REGION, OWN_FORCE, share.slot)].word;
    if count > FEW_BONDS {
        record_gradients(load_particle(share.slot), count);
    }
#end
}
