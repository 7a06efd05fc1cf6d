// Keeps a thermostat that scales the velocities from acting on the mean velocity in each slab of the box (Evans and
// Morriss, 1986). Two passes find those means before the thermostat decides.

#import engine/dynamics/reduce

#shared
struct Flow {
    // 1 for the edge of the user's box that is divided.
    edge: real3,
    bins: u32,
    // Where in `partial_sums` the slabs' momenta and masses start: their totals, and then those of each workgroup.
    start: u32,
    workgroups: u32,
}

fn slab_of(slot: u32) -> u32 {
    let flow = settings.methods.flow;
    let reduced = fractions_of(from_origin(load_particle(slot)), clock.lengths, clock.tilt);
    let fractions = real3x3(settings.basis_a, settings.basis_b, settings.basis_c) * reduced;
    let fraction = dot(fractions - floor(fractions) * real3(settings.periodic), flow.edge);
    return min(u32(max(fraction, real(0.0)) * real(flow.bins)), flow.bins - 1u);
}

fn slab_velocity(slab: u32) -> real3 {
    let sums = partial_sums[settings.methods.flow.start + slab];
    return sums.xyz / max(sums.w, real(REAL_TINY)) * heated_axes();
}

#provides decide
fn leave_out_flow() {
    for (var slab = 0u; slab < settings.methods.flow.bins; slab++) {
        totals.kinetic -= 0.5 * dot(slab_velocity(slab), partial_sums[settings.methods.flow.start + slab].xyz);
    }
}

// The thermostat has scaled the flow with the rest.
#provides before_kick
fn restore_flow(slot: u32, properties: Properties, motion: Motion) -> Motion {
    if !is_thermostatted(properties) {
        return motion;
    }
    let rescaling = clock_after().states.rescaling;
    return accelerate(motion, -rescaling.growth * (1.0 + rescaling.squeeze) * slab_velocity(slab_of(slot)), real3());
}
