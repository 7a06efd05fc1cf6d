// Coupled constraints of any size and shape. One workgroup takes a batch of whole networks and sweeps over its bonds
// until all hold, so nothing waits for the host. Bonds of one colour share no particle, and are corrected at once.
//
// A sweep is a chain of loads that wait for each other. So as far as they fit, the atoms are in workgroup memory, and
// each thread holds one bond in registers. A larger batch gives each thread one bond of each colour.

#import engine/constraints/bonds

// Where a batch's parts start and end in the arrays below.
#shared
struct Batch {
    atoms: vec2u,
    colours: vec2u,
    // Of a patch: how many of the first atoms are its own, and how many are those or next to them.
    owned: u32,
    bordering: u32,
}
var<storage> network_batches: array<Batch>;
// Where each colour's bonds start. The next entry is where they end. No colour has more than the workgroup has threads.
var<storage> network_colours: array<u32>;
var<storage> network_tags: array<u32>;
#shared
struct NetworkBond {
    // Its head and its tail, among the batch's atoms.
    ends: vec2u,
    colour: u32,
    length: real,
}
var<storage> network_constraints: array<NetworkBond>;

// A bond is to reach: bond · change (+ ½ change², for lengths) = goal, where change = free + the corrections across it.
#shared
struct BondProblem {
    bond: real3,
    goal: real,
    free: real3,
    // The sum of the pushes so far.
    push: real,
    ends: vec2u,
    colour: u32,
    // Zero if the thread has no such bond.
    length: real,
}

var<private> batch: Batch;
var<private> thread: u32;

var<workgroup> batch_colours: u32;

// The atoms hold their correction so far, and their weight.
#if ATOMS_ON_CHIP
var<workgroup> atoms: array<real4, MOST_ATOMS>;

fn read_atom(atom: u32) -> real4 {
    return atoms[atom];
}

fn write_atom(atom: u32, value: real4) {
    atoms[atom] = value;
}

fn await_atoms() {
    workgroupBarrier();
}
#else
var<storage, read_write> network_atoms: array<real4>;

fn read_atom(atom: u32) -> real4 {
    return network_atoms[batch.atoms.x + atom];
}

fn write_atom(atom: u32, value: real4) {
    network_atoms[batch.atoms.x + atom] = value;
}

fn await_atoms() {
    storageBarrier();
}
#end

#if ONE_BOND_EACH
var<private> own_problem: BondProblem;

fn own_bonds() -> u32 {
    return 1u;
}

fn read_problem(own: u32) -> BondProblem {
    return own_problem;
}

fn write_problem(own: u32, problem: BondProblem) {
    own_problem = problem;
}
#else
var<storage, read_write> network_problems: array<BondProblem>;

fn own_bonds() -> u32 {
    return batch.colours.y - batch.colours.x;
}

fn read_problem(own: u32) -> BondProblem {
    return network_problems[(batch.colours.x + own) * WIDEST_COLOUR + thread];
}

fn write_problem(own: u32, problem: BondProblem) {
    network_problems[(batch.colours.x + own) * WIDEST_COLOUR + thread] = problem;
}
#end

var<workgroup> latest_unsettled_sweep: u32;
// The bits of an f32, which order as it does.
var<workgroup> largest_size: atomic<u32>;

const MOST_SWEEPS = 2000u;
// Each push overshoots by what its neighbors are about to take back, which halves the sweeps of a protein.
const OVER_RELAXATION = 1.2;

// The error that rounding alone can leave, relative to the numbers that go into it.
fn rounding() -> real {
    return select(real(2e-7), real(1e-14), DOUBLE);
}

fn atom_tag(atom: u32) -> u32 {
    return network_tags[batch.atoms.x + atom];
}

fn end_slots(ends: vec2u) -> vec2u {
    return vec2u(slot_of(atom_tag(ends.x)), slot_of(atom_tag(ends.y)));
}

// Gives whether the workgroup has nothing to do.
fn open_batch(index: u32, local: u32, is_idle: bool) -> bool {
    batch = network_batches[FIRST_BATCH + min(index, BATCHES - 1u)];
    thread = local;
    if local == 0u {
        batch_colours = batch.colours.y - batch.colours.x;
    }
    return workgroup_flag(is_idle || index >= BATCHES, local);
}

// One of this thread's bonds. Where it has none it takes another's, so that no load needs a branch.
fn own_bond(own: u32) -> NetworkBond {
    let first = network_colours[batch.colours.x + own];
    let has_one = first + thread < network_colours[select(batch.colours.x + own + 1u, batch.colours.y, ONE_BOND_EACH)];
    var bond = network_constraints[first + select(0u, thread, has_one)];
    bond.length = select(real(0.0), bond.length, has_one && owns_tag(atom_tag(bond.ends.x)));
    return bond;
}

// Corrects this thread's bond of one colour, and gives whether it already held, to within `allowed` along it.
fn correct_bond(colour: u32, for_lengths: bool, allowed: real) -> bool {
    var problem = read_problem(colour);
    if problem.length == 0.0 || problem.colour != colour {
        return true;
    }
    let head = read_atom(problem.ends.x);
    let tail = read_atom(problem.ends.y);
    let change = problem.free + (head.xyz - tail.xyz);
    let curved = select(real3(), change, for_lengths);
    let error = problem.goal - dot(problem.bond + 0.5 * curved, change);
    let stiffness = dot(problem.bond + curved, problem.bond) * (head.w + tail.w);
    if stiffness <= 0.0 {
        return !for_lengths || head.w + tail.w == 0.0;
    }
    let push = OVER_RELAXATION * error / stiffness;
    write_atom(problem.ends.x, real4(head.xyz + problem.bond * (push * head.w), head.w));
    write_atom(problem.ends.y, real4(tail.xyz - problem.bond * (push * tail.w), tail.w));
    if !for_lengths {
        problem.push += push;
        write_problem(colour, problem);
    }
    let noise = dot(abs(problem.bond), abs(problem.free) + abs(head.xyz) + abs(tail.xyz));
    let floor = select(allowed, 0.1 * rounding() * problem.length, for_lengths);
    return is_finite(real3(push)) && abs(error) <= floor * problem.length + 2.0 * rounding() * noise;
}

// The largest of the rates that the batch's problems hold.
fn largest_rate() -> real {
    if thread == 0u {
        atomicStore(&largest_size, 0u);
    }
    workgroupBarrier();
    var largest = real(0.0);
    for (var own = 0u; own < own_bonds(); own++) {
        let problem = read_problem(own);
        let sizes = max(abs(problem.free), real3(abs(problem.goal) / problem.length));
        largest = max(largest, select(real(0.0), max(sizes.x, max(sizes.y, sizes.z)), problem.length != 0.0));
    }
    atomicMax(&largest_size, bitcast<u32>(f32(largest)));
    workgroupBarrier();
    return real(bitcast<f32>(atomicLoad(&largest_size)));
}

// Solves the batch's problems, from no corrections. Gives the colour of a bond of this thread's that does not hold, or
// `NONE`.
fn sweep_batch(for_lengths: bool, allowed: real) -> u32 {
    await_atoms();
    if thread == 0u {
        latest_unsettled_sweep = 0u;
    }
    for (var atom = thread; atom < batch.atoms.y - batch.atoms.x; atom += WORKGROUP) {
        write_atom(atom, real4(real3(), weight_of(slot_of(atom_tag(atom)))));
    }
    await_atoms();
    let colours = workgroupUniformLoad(&batch_colours);
    var unsettled = NONE;
    for (var sweep = 1u; sweep <= MOST_SWEEPS; sweep++) {
        unsettled = NONE;
        for (var colour = 0u; colour < colours; colour++) {
            if !correct_bond(colour, for_lengths, allowed) {
                unsettled = colour;
                latest_unsettled_sweep = sweep;
            }
            await_atoms();
        }
        if workgroupUniformLoad(&latest_unsettled_sweep) != sweep {
            break;
        }
    }
    return unsettled;
}

// Corrects the velocities so that the drift ends on the constraints.
fn constrain_positions(index: u32, local: u32) {
    if open_batch(index, local, !moves_in_this_turn()) {
        return;
    }
    for (var own = 0u; own < own_bonds(); own++) {
        let bond = own_bond(own);
        let slots = end_slots(bond.ends);
        let vector = bond_between(slots.x, slots.y);
        let shortfall = 0.5 * (bond.length * bond.length - dot(vector, vector));
        write_problem(own, BondProblem(vector, shortfall, free_change(slots.x, slots.y), 0.0, bond.ends, bond.colour, bond.length));
    }
    let unsettled = sweep_batch(true, 0.0);
    if unsettled != NONE {
        let ends = read_problem(unsettled).ends;
        fail(CONSTRAINTS_UNMET, atom_tag(ends.x), atom_tag(ends.y));
    }
#if PATCHES
    for (var atom = local; atom < batch.bordering; atom += WORKGROUP) {
        patch_corrections[batch.atoms.x + atom] = read_atom(atom);
    }
#else
    // After a failure the corrections mean nothing, and a minimisation has to go on from here.
    if latest_unsettled_sweep < MOST_SWEEPS {
        for (var atom = local; atom < batch.atoms.y - batch.atoms.x; atom += WORKGROUP) {
            if owns_tag(atom_tag(atom)) {
                correct_velocity(slot_of(atom_tag(atom)), read_atom(atom).xyz / settings.stepping.dt);
            }
        }
    }
#end
}

// Takes the part along the bonds out of the velocities that close a step, and finds the virial if it is wanted.
// These problems are linear in the same bonds, so they fail only where the lengths do.
fn constrain_velocities(index: u32, local: u32) {
    if open_batch(index, local, idle()) {
        return;
    }
    for (var own = 0u; own < own_bonds(); own++) {
        let bond = own_bond(own);
        let slots = end_slots(bond.ends);
        let rate = constrained_rate(slots.x) - constrained_rate(slots.y);
        write_problem(own, BondProblem(bond_between(slots.x, slots.y), 0.0, rate, 0.0, bond.ends, bond.colour, bond.length));
    }
    sweep_batch(false, rounding() * largest_rate());
    for (var atom = local; atom < batch.atoms.y - batch.atoms.x; atom += WORKGROUP) {
        if owns_tag(atom_tag(atom)) {
            correct_rate(slot_of(atom_tag(atom)), read_atom(atom).xyz);
        }
    }
#if WANTS_VIRIAL
    for (var own = 0u; own < own_bonds(); own++) {
        let old = read_problem(own);
        let slots = end_slots(old.ends);
        let rate = old.free + (read_atom(old.ends.x).xyz - read_atom(old.ends.y).xyz);
        let free = acceleration_of(slots.x) - acceleration_of(slots.y);
        write_problem(own, BondProblem(old.bond, -dot(rate, rate), free, 0.0, old.ends, old.colour, old.length));
    }
    sweep_batch(false, rounding() * largest_rate());
    var virial = BondVirial();
    for (var own = 0u; own < own_bonds(); own++) {
        let problem = read_problem(own);
        virial = add_bond_virial(virial, end_slots(problem.ends), problem.bond, problem.push);
    }
    store_bond_virial(virial, settings.methods.constraints.network_virials_start + 2u * (FIRST_BATCH + index), local);
#end
}
