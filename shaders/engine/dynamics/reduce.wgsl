// One workgroup adds up what the others tallied, and then each method decides for all particles: a thermostat's factor,
// a barostat's strain, a minimiser's next move. The decisions go into the next clock.

#import engine/dynamics/tally

// The sums over all particles. Those that no method asked for are zero.
struct Totals {
    tally: Tally,
    // xx, yy and zz, and then xy, xz and yz.
    virial: real3,
    shear_virial: real3,
    // The kinetic energy that the thermostat acts on.
    kinetic: real,
}
var<private> totals: Totals;
var<private> next: Clock;

// The ranks have already added up their rows, and left the totals in the first.
fn rows_to_add(rows: u32) -> u32 {
    return select(rows, 1u, DIVIDED);
}

fn tally_total(column: u32, largest: bool, local: u32) -> real4 {
    var sum = real4();
    for (var row = local; row < rows_to_add(settings.stepping.tally_rows); row += WORKGROUP) {
        let part = partial_sums[settings.stepping.tallies_start + 3u * row + column];
        sum = select(sum + part, max(sum, part), largest);
    }
    return workgroup_fold(sum, local, largest);
}

fn virial_total(column: u32, local: u32) -> real3 {
    var sum = real4();
    for (var row = local; row < rows_to_add(settings.force_rows); row += WORKGROUP) {
        sum += partial_sums[2u * row + column];
    }
    return workgroup_sum(sum, local).xyz;
}

// eˣ − 1.
fn growth_of(x: real) -> real {
    return 2.0 * real_sinh(0.5 * x) * real_exp(0.5 * x);
}

// Gives the next clock to the first thread. Every thread must call it.
fn decided_clock(local: u32) -> Clock {
#if TALLIES_NORMAL
    totals.tally.normal = tally_total(0u, false, local);
#end
    totals.tally.shear = tally_total(1u, SHEAR_IS_LARGEST, local);
#if TALLIES_MOMENTUM
    totals.tally.momentum = tally_total(2u, false, local);
#end
#if WANTS_VIRIAL
    totals.virial = virial_total(0u, local);
#end
#if FLEXIBLE
    totals.shear_virial = virial_total(1u, local);
#end
    if local == 0u {
        totals.kinetic = 0.5 * totals.tally.shear.w;
        next = ticked_clock();
        next.states.rescaling.growth = 0.0;
#each decide
        decide();
    }
    return next;
}

// Only for a stage that couples in every step.
@compute @workgroup_size(WORKGROUP)
fn reduce(@builtin(local_invocation_index) local: u32) {
    if workgroup_is_idle(local) {
        return;
    }
    let decided = decided_clock(local);
    if local == 0u {
        next_clock = decided;
    }
}
