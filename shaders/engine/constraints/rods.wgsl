// What every solver of constraints shares. A *rod* is one constraint, as the vector from its tail to its head.
//
// Solvers never form a position. They take rods from the exact difference of two fixed-point positions, and work out
// only the small changes to them, so f32 leaves the wide positions and velocities their accuracy.

// For each batch of networks, the normal and the shear part of its virial.
var<storage, read_write> network_virial: array<real4>;
// By tag, the velocities that a minimisation has set aside.
var<storage> constraint_rates: array<real4>;

// A rod in fractions of the frame's edges.
fn rod_fractions(head: u32, tail: u32) -> real3 {
    var units = real3(bitcast<vec3i>(position[head].xyz - position[tail].xyz));
#if LOW_BITS
    units += real3(bitcast<vec3i>(unpack_low(position_low[head]) - unpack_low(position_low[tail]))) * (1.0 / LOW_UNITS);
#end
    return units * UNIT;
}

fn rod_between(head: u32, tail: u32) -> real3 {
    return along_edges(rod_fractions(head, tail), clock.lengths, clock.tilt);
}

// What this step would add to a rod if nothing held it.
fn free_change(head: u32, tail: u32) -> real3 {
    var change = (next_velocity[head].xyz - next_velocity[tail].xyz) * settings.dt;
#if PINS
    change += select(real3(), against_strain(load_particle(head)), is_pinned(kind_in(head)));
    change -= select(real3(), against_strain(load_particle(tail)), is_pinned(kind_in(tail)));
#end
    if BAROSTAT || DEFORMS {
        let after = coming();
        return change + along_edges(rod_fractions(head, tail), after.lengths - clock.lengths, after.tilt - clock.tilt);
    }
    return change;
}

fn kind_in(slot: u32) -> Kind {
    return kinds[load_particle(slot).kind];
}

// How readily a particle gives way. An observation is of true velocities and forces, whatever the dynamics.
fn weight_of(slot: u32) -> real {
    let kind = kind_in(slot);
    return select(lightness(kind), kind.inverse_mass, OBSERVES && !is_frozen(kind));
}

// What must not run along a rod at the end of a step: the velocity, or in a minimiser's step the force.
fn rate_of(slot: u32) -> real3 {
#if MINIMIZES
#if OBSERVES
    return constraint_rates[tag_of(slot)].xyz;
#else
    return held_load[slot].xyz;
#end
#else
    return next_velocity[slot].xyz;
#end
}

fn correct_rate(slot: u32, change: real3) {
#if MINIMIZES
    var load = recall_load(slot);
    load.force += change;
    store_motion(slot, downhill_push(load_particle(slot), kind_in(slot), load));
#else
    // Velocities that no step has touched yet stay as they were given.
    if clock.pending_dt != 0.0 || BROWNIAN {
        correct_velocity(slot, change);
    }
#end
}

fn correct_velocity(slot: u32, change: real3) {
    next_velocity[slot] = pack_velocity(accelerate(reload_motion(slot), change, real3()).velocity);
}

fn acceleration_of(slot: u32) -> real3 {
    return held_load[UNDRAGGED_PART * settings.count + slot].xyz * weight_of(slot);
}

struct RodVirial {
    normal: real3,
    shear: real3,
}

// Adds a rod whose head feels the force `push` × `rod`. `ends` are the slots of its head and its tail.
fn add_rod_virial(sum: RodVirial, ends: vec2u, rod: real3, push: real) -> RodVirial {
    var arm = rod;
#if PINS
    // What holds a pinned end in place bears the rod's force too.
    arm -= select(real3(), pinned_place(load_particle(ends.x)), is_pinned(kind_in(ends.x)));
    arm += select(real3(), pinned_place(load_particle(ends.y)), is_pinned(kind_in(ends.y)));
#end
    return RodVirial(sum.normal + push * rod * arm, sum.shear + push * rod.xxy * arm.yzz);
}
