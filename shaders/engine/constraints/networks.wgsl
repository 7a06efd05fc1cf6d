// Coupled constraints of any size and shape. One workgroup takes a batch of whole networks and sweeps over its bonds
// until all hold, so nothing waits for the host. Bonds of one colour share no particle, and are corrected at once.

#import engine/workgroup_sum
#import engine/constraints/bonds

// Where a batch's parts start and end in the arrays below.
#shared
struct Batch {
    atoms: vec2u,
    bonds: vec2u,
    colours: vec2u,
}
var<storage> network_batches: array<Batch>;
// Where each colour's bonds start. The next entry is where they end.
var<storage> network_colours: array<u32>;
var<storage> network_tags: array<u32>;
#shared
struct NetworkBond {
    // Its head and its tail, as indices into `network_tags`.
    ends: vec2u,
    length: real,
}
var<storage> network_constraints: array<NetworkBond>;

// Each atom's correction so far, and its weight.
var<storage, read_write> network_atoms: array<real4>;
// A bond is to reach: bond · change (+ ½ change², for lengths) = goal, where change = free + the corrections across it.
#shared
struct BondProblem {
    bond: real3,
    goal: real,
    free: real3,
    // The sum of the pushes so far.
    push: real,
}
var<storage, read_write> network_problems: array<BondProblem>;

var<workgroup> latest_unsettled_sweep: u32;

const MOST_SWEEPS = 2000u;

// The error that rounding alone can leave, relative to the numbers that go into it.
fn rounding() -> real {
    return select(real(2e-7), real(1e-14), DOUBLE);
}

fn end_slots(bond: u32) -> vec2u {
    let ends = network_constraints[bond].ends;
    return vec2u(slot_of(network_tags[ends.x]), slot_of(network_tags[ends.y]));
}

fn corrected_change(bond: u32) -> real3 {
    let ends = network_constraints[bond].ends;
    return network_problems[bond].free + (network_atoms[ends.x].xyz - network_atoms[ends.y].xyz);
}

// Corrects one bond, and gives whether it already held, to within `allowed` along it.
fn correct_bond(bond: u32, for_lengths: bool, allowed: real) -> bool {
    let problem = network_problems[bond];
    let ends = network_constraints[bond].ends;
    let head = network_atoms[ends.x];
    let tail = network_atoms[ends.y];
    let change = problem.free + (head.xyz - tail.xyz);
    let curved = select(real3(), change, for_lengths);
    let error = problem.goal - dot(problem.bond + 0.5 * curved, change);
    let stiffness = dot(problem.bond + curved, problem.bond) * (head.w + tail.w);
    if stiffness <= 0.0 {
        return !for_lengths || head.w + tail.w == 0.0;
    }
    let push = error / stiffness;
    network_atoms[ends.x] = real4(head.xyz + problem.bond * (push * head.w), head.w);
    network_atoms[ends.y] = real4(tail.xyz - problem.bond * (push * tail.w), tail.w);
    network_problems[bond].push = problem.push + push;

    let length = network_constraints[bond].length;
    let noise = dot(abs(problem.bond), abs(problem.free) + abs(head.xyz) + abs(tail.xyz));
    let floor = select(allowed, 0.1 * rounding() * length, for_lengths);
    return is_finite(real3(push)) && abs(error) <= floor * length + 2.0 * rounding() * noise;
}

// Solves the batch's problems, from no corrections. Gives one of this thread's bonds that does not hold, or `NONE`.
fn sweep_batch(batch: Batch, local: u32, for_lengths: bool) -> u32 {
    var largest = real(0.0);
    if !for_lengths {
        for (var bond = batch.bonds.x + local; bond < batch.bonds.y; bond += WORKGROUP) {
            let sizes = max(abs(network_problems[bond].free), real3(abs(network_problems[bond].goal) / network_constraints[bond].length));
            largest = max(largest, max(sizes.x, max(sizes.y, sizes.z)));
        }
        workgroup_fold(real4(largest), local, true);
        largest = workgroupUniformLoad(&fold_parts[0]).x;
    }
    if local == 0u {
        latest_unsettled_sweep = 0u;
    }
    storageBarrier();
    workgroupBarrier();
    for (var atom = batch.atoms.x + local; atom < batch.atoms.y; atom += WORKGROUP) {
        network_atoms[atom] = real4(real3(), weight_of(slot_of(network_tags[atom])));
    }
    storageBarrier();

    var unsettled = NONE;
    for (var sweep = 1u; sweep <= MOST_SWEEPS; sweep++) {
        unsettled = NONE;
        for (var colour = batch.colours.x; colour < batch.colours.y; colour++) {
            for (var bond = network_colours[colour] + local; bond < network_colours[colour + 1u]; bond += WORKGROUP) {
                if !correct_bond(bond, for_lengths, rounding() * largest) {
                    unsettled = bond;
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
fn constrain_network_positions(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = flat_workgroup(group, groups);
    if workgroup_flag(idle() || index >= settings.methods.constraints.network_batches, local) {
        return;
    }
    let batch = network_batches[index];
    for (var bond = batch.bonds.x + local; bond < batch.bonds.y; bond += WORKGROUP) {
        let slots = end_slots(bond);
        let vector = bond_between(slots.x, slots.y);
        let shortfall = 0.5 * (network_constraints[bond].length * network_constraints[bond].length - dot(vector, vector));
        network_problems[bond] = BondProblem(vector, shortfall, free_change(slots.x, slots.y), 0.0);
    }
    let unsettled = sweep_batch(batch, local, true);
    if unsettled != NONE {
        fail(CONSTRAINTS_UNMET, network_tags[network_constraints[unsettled].ends.x], network_tags[network_constraints[unsettled].ends.y]);
    }
    // After a failure the corrections mean nothing, and a minimisation has to go on from here.
    if latest_unsettled_sweep < MOST_SWEEPS {
        for (var atom = batch.atoms.x + local; atom < batch.atoms.y; atom += WORKGROUP) {
            correct_velocity(slot_of(network_tags[atom]), network_atoms[atom].xyz / settings.stepping.dt);
        }
    }
}

// Takes the part along the bonds out of the velocities that close a step, and finds the virial if it is wanted.
// These problems are linear in the same bonds, so they fail only where the lengths do.
@compute @workgroup_size(WORKGROUP)
fn constrain_network_velocities(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = flat_workgroup(group, groups);
    if workgroup_flag(idle() || index >= settings.methods.constraints.network_batches, local) {
        return;
    }
    let batch = network_batches[index];
    for (var bond = batch.bonds.x + local; bond < batch.bonds.y; bond += WORKGROUP) {
        let slots = end_slots(bond);
        network_problems[bond] = BondProblem(bond_between(slots.x, slots.y), 0.0, constrained_rate(slots.x) - constrained_rate(slots.y), 0.0);
    }
    sweep_batch(batch, local, false);
    for (var atom = batch.atoms.x + local; atom < batch.atoms.y; atom += WORKGROUP) {
        correct_rate(slot_of(network_tags[atom]), network_atoms[atom].xyz);
    }
#if WANTS_VIRIAL
    for (var bond = batch.bonds.x + local; bond < batch.bonds.y; bond += WORKGROUP) {
        let slots = end_slots(bond);
        let rate = corrected_change(bond);
        let free = acceleration_of(slots.x) - acceleration_of(slots.y);
        network_problems[bond] = BondProblem(network_problems[bond].bond, -dot(rate, rate), free, 0.0);
    }
    sweep_batch(batch, local, false);
    var virial = BondVirial();
    for (var bond = batch.bonds.x + local; bond < batch.bonds.y; bond += WORKGROUP) {
        virial = add_bond_virial(virial, end_slots(bond), network_problems[bond].bond, network_problems[bond].push);
    }
    let normal = workgroup_sum(real4(virial.normal, 0.0), local);
    let shear = workgroup_sum(real4(virial.shear, 0.0), local);
    if local == 0u {
        partial_sums[settings.methods.constraints.network_virials_start + 2u * index] = normal;
        partial_sums[settings.methods.constraints.network_virials_start + 2u * index + 1u] = shear;
    }
#end
}
