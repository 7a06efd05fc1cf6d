// Coupled constraints of any size and shape. One workgroup takes a batch of whole networks and sweeps over its rods
// until all hold, so nothing waits for the host. Rods of one colour share no particle, and are corrected at once.

// Where a batch's parts start and end in the arrays below.
struct Batch {
    atoms: vec2u,
    rods: vec2u,
    colours: vec2u,
}
var<storage> network_batches: array<Batch>;
// Where each colour's rods start. The next entry is where they end.
var<storage> network_colours: array<u32>;
var<storage> network_tags: array<u32>;
// A rod's head and tail, as indices into `network_tags`.
var<storage> network_ends: array<vec2u>;
var<storage> network_lengths: array<real>;

// Each atom's correction so far, and its weight.
var<storage, read_write> network_atoms: array<real4>;
// A rod is to reach: rod · change (+ ½ change², for lengths) = goal, where change = free + the corrections across it.
struct RodProblem {
    rod: real3,
    goal: real,
    free: real3,
    // The sum of the pushes so far.
    push: real,
}
var<storage, read_write> network_rods: array<RodProblem>;

var<workgroup> latest_unsettled_sweep: u32;

const MOST_SWEEPS = 2000u;

// The error that rounding alone can leave, relative to the numbers that go into it.
fn rounding() -> real {
    return select(real(2e-7), real(1e-14), DOUBLE);
}

fn end_slots(rod: u32) -> vec2u {
    let ends = network_ends[rod];
    return vec2u(slot_of[network_tags[ends.x]], slot_of[network_tags[ends.y]]);
}

fn corrected_change(rod: u32) -> real3 {
    let ends = network_ends[rod];
    return network_rods[rod].free + (network_atoms[ends.x].xyz - network_atoms[ends.y].xyz);
}

// Corrects one rod, and gives whether it already held, to within `allowed` along it.
fn correct_rod(rod: u32, for_lengths: bool, allowed: real) -> bool {
    let problem = network_rods[rod];
    let ends = network_ends[rod];
    let head = network_atoms[ends.x];
    let tail = network_atoms[ends.y];
    let change = problem.free + (head.xyz - tail.xyz);
    let curved = select(real3(), change, for_lengths);
    let error = problem.goal - dot(problem.rod + 0.5 * curved, change);
    let stiffness = dot(problem.rod + curved, problem.rod) * (head.w + tail.w);
    if stiffness <= 0.0 {
        return !for_lengths || head.w + tail.w == 0.0;
    }
    let push = error / stiffness;
    network_atoms[ends.x] = real4(head.xyz + problem.rod * (push * head.w), head.w);
    network_atoms[ends.y] = real4(tail.xyz - problem.rod * (push * tail.w), tail.w);
    network_rods[rod].push = problem.push + push;

    let length = network_lengths[rod];
    let noise = dot(abs(problem.rod), abs(problem.free) + abs(head.xyz) + abs(tail.xyz));
    let floor = select(allowed, 0.1 * rounding() * length, for_lengths);
    return is_finite(real3(push)) && abs(error) <= floor * length + 2.0 * rounding() * noise;
}

// Solves the batch's problems, from no corrections. Gives one of this thread's rods that does not hold, or `NONE`.
fn sweep_batch(batch: Batch, local: u32, for_lengths: bool) -> u32 {
    var largest = real(0.0);
    if !for_lengths {
        for (var rod = batch.rods.x + local; rod < batch.rods.y; rod += WORKGROUP) {
            let sizes = max(abs(network_rods[rod].free), real3(abs(network_rods[rod].goal) / network_lengths[rod]));
            largest = max(largest, max(sizes.x, max(sizes.y, sizes.z)));
        }
        workgroup_fold(real4(largest), local, true);
        largest = workgroupUniformLoad(&partial_sums[0]).x;
    }
    if local == 0u {
        latest_unsettled_sweep = 0u;
    }
    storageBarrier();
    workgroupBarrier();
    for (var atom = batch.atoms.x + local; atom < batch.atoms.y; atom += WORKGROUP) {
        network_atoms[atom] = real4(real3(), weight_of(slot_of[network_tags[atom]]));
    }
    storageBarrier();

    var unsettled = NONE;
    for (var sweep = 1u; sweep <= MOST_SWEEPS; sweep++) {
        unsettled = NONE;
        for (var colour = batch.colours.x; colour < batch.colours.y; colour++) {
            for (var rod = network_colours[colour] + local; rod < network_colours[colour + 1u]; rod += WORKGROUP) {
                if !correct_rod(rod, for_lengths, rounding() * largest) {
                    unsettled = rod;
                    latest_unsettled_sweep = sweep;
                }
            }
            storageBarrier();
        }
        if workgroupUniformLoad(&latest_unsettled_sweep) != sweep {
            break;
        }
    }
    return unsettled;
}

// Corrects the velocities so that the drift ends on the constraints.
@compute @workgroup_size(WORKGROUP)
fn hold_network_lengths(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = flat_workgroup(group, groups);
    if idle() || index >= settings.network_batches {
        return;
    }
    let batch = network_batches[index];
    for (var rod = batch.rods.x + local; rod < batch.rods.y; rod += WORKGROUP) {
        let slots = end_slots(rod);
        let vector = rod_between(slots.x, slots.y);
        let shortfall = 0.5 * (network_lengths[rod] * network_lengths[rod] - dot(vector, vector));
        network_rods[rod] = RodProblem(vector, shortfall, free_change(slots.x, slots.y), 0.0);
    }
    let unsettled = sweep_batch(batch, local, true);
    if unsettled != NONE {
        fail(CONSTRAINTS_UNMET, network_tags[network_ends[unsettled].x], network_tags[network_ends[unsettled].y]);
    }
    // After a failure the corrections mean nothing, and a minimisation has to go on from here.
    if latest_unsettled_sweep < MOST_SWEEPS {
        for (var atom = batch.atoms.x + local; atom < batch.atoms.y; atom += WORKGROUP) {
            correct_velocity(slot_of[network_tags[atom]], network_atoms[atom].xyz / settings.dt);
        }
    }
}

// Takes the part along the rods out of the velocities that close a step, and finds the virial if it is wanted.
// These problems are linear in the same rods, so they fail only where the lengths do.
@compute @workgroup_size(WORKGROUP)
fn hold_network_rates(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = flat_workgroup(group, groups);
    if idle() || index >= settings.network_batches {
        return;
    }
    let batch = network_batches[index];
    for (var rod = batch.rods.x + local; rod < batch.rods.y; rod += WORKGROUP) {
        let slots = end_slots(rod);
        network_rods[rod] = RodProblem(rod_between(slots.x, slots.y), 0.0, rate_of(slots.x) - rate_of(slots.y), 0.0);
    }
    sweep_batch(batch, local, false);
    for (var atom = batch.atoms.x + local; atom < batch.atoms.y; atom += WORKGROUP) {
        correct_rate(slot_of[network_tags[atom]], network_atoms[atom].xyz);
    }
#if FORCE_SUMS
    for (var rod = batch.rods.x + local; rod < batch.rods.y; rod += WORKGROUP) {
        let slots = end_slots(rod);
        let rate = corrected_change(rod);
        let free = acceleration_of(slots.x) - acceleration_of(slots.y);
        network_rods[rod] = RodProblem(network_rods[rod].rod, -dot(rate, rate), free, 0.0);
    }
    sweep_batch(batch, local, false);
    var virial = RodVirial();
    for (var rod = batch.rods.x + local; rod < batch.rods.y; rod += WORKGROUP) {
        virial = add_rod_virial(virial, end_slots(rod), network_rods[rod].rod, network_rods[rod].push);
    }
    let normal = workgroup_sum(real4(virial.normal, 0.0), local);
    let shear = workgroup_sum(real4(virial.shear, 0.0), local);
    if local == 0u {
        network_virial[2u * index] = normal;
        network_virial[2u * index + 1u] = shear;
    }
#end
}
