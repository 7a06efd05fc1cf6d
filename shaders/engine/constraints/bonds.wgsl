// What every solver of constraints shares. A *bond* is here one constraint, as the vector from its tail to its head.
//
// Solvers never form a position. They take bonds from the exact difference of two fixed-point positions, and work out
// only the small changes to them, so f32 leaves the wide positions and velocities their accuracy.

#import engine/partial_sums
#import engine/workgroup_sum
#import engine/dynamics/held

// A solver's file defines both of these functions, for one workgroup's share of the work. Flags say which a kernel has.
@compute @workgroup_size(WORKGROUP)
fn constrain(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = flat_workgroup(group, groups);
#if TAKES_TURNS
    let closes = clock.turn == FIND_FORCES && couples();
#else
    let closes = SOLVES_VELOCITIES;
#end
    if closes {
#if SOLVES_VELOCITIES
        constrain_velocities(index, local);
#end
    } else {
#if SOLVES_POSITIONS
        constrain_positions(index, local);
#end
    }
}

fn moves_in_this_turn() -> bool {
    return clock.turn == INTEGRATE || !idle();
}

// A bond in fractions of the reduced box's edges.
fn bond_fractions(head: u32, tail: u32) -> real3 {
    var units = real3(bitcast<vec3i>(position[head].xyz - position[tail].xyz));
#if LOW_BITS
    units += real3(bitcast<vec3i>(unpack_low(position_low[head]) - unpack_low(position_low[tail]))) * (1.0 / LOW_UNITS);
#end
    return units * UNIT;
}

fn bond_between(head: u32, tail: u32) -> real3 {
    return along_edges(bond_fractions(head, tail), clock.lengths, clock.tilt);
}

// What this step would add to a bond if nothing held it.
fn free_change(head: u32, tail: u32) -> real3 {
    var change = (read_next_attribute(VELOCITY, head).xyz - read_next_attribute(VELOCITY, tail).xyz) * settings.stepping.dt;
#if PINS
    change += select(real3(), against_strain(load_particle(head)), is_frozen(properties_in(head)));
    change -= select(real3(), against_strain(load_particle(tail)), is_frozen(properties_in(tail)));
#end
#if CHANGES_BOX
    let after = clock_after();
    change += along_edges(bond_fractions(head, tail), after.lengths - clock.lengths, after.tilt - clock.tilt);
#end
    return change;
}

fn properties_in(slot: u32) -> Properties {
    return properties_of(load_particle(slot));
}

// How readily a particle gives way. An observation is of true velocities and forces, whatever the dynamics.
fn weight_of(slot: u32) -> real {
    let properties = properties_in(slot);
#if EQUAL_WEIGHTS && !OBSERVES
    return select(real(1.0), real(0.0), is_frozen(properties));
#else
    return select(properties.inverse_mass, real(0.0), is_frozen(properties));
#end
}

fn acceleration_of(slot: u32) -> real3 {
    return held_forces[UNDRAGGED_COLUMN * settings.count + slot].xyz * weight_of(slot);
}

struct BondVirial {
    normal: real3,
    shear: real3,
}

// Adds a bond whose head feels the force `push` × `bond`. `ends` are the slots of its head and its tail.
fn add_bond_virial(sum: BondVirial, ends: vec2u, bond: real3, push: real) -> BondVirial {
    var arm = bond;
#if PINS
    // What holds a pinned end in place bears the bond's force too.
    arm -= select(real3(), pinned_place(load_particle(ends.x)), is_frozen(properties_in(ends.x)));
    arm += select(real3(), pinned_place(load_particle(ends.y)), is_frozen(properties_in(ends.y)));
#end
    return BondVirial(sum.normal + push * bond * arm, sum.shear + push * bond.xxy * arm.yzz);
}

// Leaves the workgroup's sum at `place` in `partial_sums`, and in the row after it. Every thread must call it.
fn store_bond_virial(virial: BondVirial, place: u32, local: u32) {
    let normal = workgroup_sum(real4(virial.normal, 0.0), local);
    let shear = workgroup_sum(real4(virial.shear, 0.0), local);
    if local == 0u {
        let first = sums_index(place);
        partial_sums[first] = normal;
        partial_sums[first + 1u] = shear;
    }
}
