// The kernels of a step. With no constraints and no bath that needs a sum over all particles, the first is the only one.

// The load between kernels: each particle's force, then its torque, and then the force less its drag.
var<storage, read_write> held_load: array<real4>;
// The part of it from which the constraints' virial is found.
const UNDRAGGED_PART = select(0u, 1u + u32(SHAPED), DRAGS);
// For each workgroup: the normal and the shear part of the virial, and then, in an observation, the energies.
var<storage, read_write> force_sums: array<real4>;
// For each workgroup, a `Tally`.
var<storage, read_write> motion_sums: array<real4>;
// By tag: the force with the energy, the torque, and the two parts of the virial.
var<storage, read_write> atom_force: array<real4>;
var<storage, read_write> atom_torque: array<real4>;
var<storage, read_write> atom_virial: array<real4>;

struct Tally {
    // m·v² along each axis, and twice the energy of rotation. In a minimisation: push·move, move², push².
    normal: real4,
    // m·vx·vy, m·vx·vz, m·vy·vz, and twice the energy that the thermostat acts on. In a minimisation: the largest push².
    shear: real4,
    // The momentum and the mass of what can move. The momentum is that after a Langevin thermostat has acted.
    momentum: real4,
}

fn tally_of(slot: u32, kind: Kind, motion: Motion) -> Tally {
    let speed = motion.velocity.high;
#if MINIMIZES
    let last = load_motion(slot);
    let before = last.velocity.high;
    let squares = real2(dot(speed, speed), dot(motion.spin, motion.spin));
    let power = dot(speed, before) + dot(motion.spin, last.spin);
    let normal = real4(power, dot(before, before) + dot(last.spin, last.spin), squares.x + squares.y, 0.0);
    return Tally(normal, real4(max(squares.x, squares.y)), real4());
#else
    let momentum = kind.mass * speed;
    var turning = real3();
#if SHAPED
    let body_spin = rotate_back(orientation[slot], motion.spin);
    turning = body_spin * body_spin * kind.inverse_moments;
#end
    let bathed = select(real(0.0), dot(momentum, speed) + dot(turning, real3(kind.turning_axes)), is_bathed(kind));
    let mass = select(kind.mass, real(0.0), is_frozen(kind));
    var drifting = momentum;
    if LANGEVIN && REMOVES_DRIFT && !OBSERVES && is_bathed(kind) {
        drifting = kind.mass * langevin(slot, kind, motion).velocity.high;
    }
    return Tally(real4(momentum * speed, dot(turning, real3(1.0))), real4(momentum.xxy * speed.yzz, bathed), real4(drifting, mass));
#end
}

fn store_tally(tally: Tally, row: u32, local: u32) {
    var total = Tally();
    if OBSERVES || MINIMIZES || BAROSTAT {
        total.normal = workgroup_sum(tally.normal, local);
    }
    total.shear = workgroup_fold(tally.shear, local, MINIMIZES);
    if REMOVES_DRIFT {
        total.momentum = workgroup_sum(tally.momentum, local);
    }
    if local == 0u {
        motion_sums[3u * row] = total.normal;
        motion_sums[3u * row + 1u] = total.shear;
        motion_sums[3u * row + 2u] = total.momentum;
    }
}

fn store_force_sums(row: u32, local: u32) {
    let width = 2u + select(0u, ENERGY_ROWS, OBSERVES);
    for (var column = 0u; column < width; column++) {
        var part = real4(select(sums.virial_normal, sums.virial_shear, column == 1u), 0.0);
        if OBSERVES && column >= 2u {
            part = sums.energies[column - 2u];
        }
        let total = workgroup_sum(part, local);
        if local == 0u {
            force_sums[row * width + column] = total;
        }
    }
}

fn own_energy() -> real {
    var energy = real4();
    for (var row = 0u; row < ENERGY_ROWS; row++) {
        energy += sums.energies[row];
    }
    return dot(energy, real4(1.0));
}

fn store_atom_results(slot: u32, leads: bool, force: real3, torque: real3, local: u32) {
#if PER_ATOM
    let normal = lanes_sum(real4(sums.virial_normal, own_energy()), local);
    let shear = lanes_sum(real4(sums.virial_shear, 0.0), local);
#else
    let normal = real4();
#end
    if leads {
        let tag = tag_of(slot);
        atom_force[tag] = real4(force, normal.w);
#if SHAPED
        atom_torque[tag] = real4(torque, 0.0);
#end
#if PER_ATOM
        atom_virial[2u * tag] = normal;
        atom_virial[2u * tag + 1u] = shear;
#end
    }
}

fn hold_load(slot: u32, load: Load) {
    held_load[slot] = real4(load.force, 0.0);
#if SHAPED
    held_load[settings.count + slot] = real4(load.torque, 0.0);
#end
}

fn recall_load(slot: u32) -> Load {
    var load = Load(held_load[slot].xyz, real3());
#if SHAPED
    load.torque = held_load[settings.count + slot].xyz;
#end
    return load;
}

fn go_on(me: Particle, kind: Kind, closed: Motion, load: Load) {
    let opened = open_step(me.slot, kind, closed, load);
#if CONSTRAINED
    store_motion(me.slot, opened);
#else
    drift(me, kind, opened);
#end
}

@compute @workgroup_size(WORKGROUP)
fn find_forces(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let thread = segment.first + flat_workgroup(group, groups) * WORKGROUP + local;
    if idle() {
        if thread == 0u {
            next_clock.live = 0u;
        }
        return;
    }
    if thread >= segment.end {
        return;
    }
    let me = load_particle(min(thread / LANES, settings.count - 1u));
    let present = thread / LANES < settings.count;
    let leads = present && thread % LANES == 0u;
    if present {
        gather(me, thread);
#if PINS
        if is_pinned(kinds[me.kind]) {
            // What holds the particle in place bears the forces on it, and so has a virial.
            add_virial(sums.field - sums.force - select(real3(), sums.drag, OBSERVES), pinned_place(me));
        }
#end
    }
    var force = lanes_sum3(sums.force + sums.drag, local);
#if DRAGS
    let undragged = lanes_sum3(sums.force, local);
#end
    var torque = real3();
#if SHAPED
    torque = lanes_sum3(sums.torque, local);
#end
#if OBSERVES
    if !is_finite(real3(own_energy()) + sums.virial_normal) {
        fail(NOT_FINITE, tag_of(me.slot), NONE);
    }
#if ATOM_RESULTS
    store_atom_results(me.slot, leads, lanes_sum3(sums.force, local), torque, local);
#end
#end
    var tally = Tally();
    if leads {
        if !is_finite(force + torque) {
            fail(NOT_FINITE, tag_of(me.slot), NONE);
            force = real3();
            torque = real3();
        }
        let kind = kinds[me.kind];
        let load = moving_load(me, kind, force, torque);
        let closed = close_step(me, kind, load);
#if PAUSES
        store_motion(me.slot, closed);
#if HOLDS_LOAD
        hold_load(me.slot, load);
#if DRAGS
        held_load[UNDRAGGED_PART * settings.count + me.slot] = real4(moving_load(me, kind, undragged, torque).force, 0.0);
#end
#end
        tally = tally_of(me.slot, kind, closed);
#else
        go_on(me, kind, closed, load);
#end
    }
#if PAUSES
#if !CONSTRAINED
    store_tally(tally, thread / WORKGROUP, local);
#end
#if FORCE_SUMS
    store_force_sums(thread / WORKGROUP, local);
#end
#else
    if thread == 0u {
        next_clock = ticked_clock();
    }
#end
}

// What is left of a step once the bath has decided.
@compute @workgroup_size(WORKGROUP)
fn resume(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + local;
    if !idle() && slot < settings.count {
        let me = load_particle(slot);
        go_on(me, kinds[me.kind], reload_motion(slot), recall_load(slot));
    }
}
