// Deforms the box at a steady rate. Velocities are relative to the flow (SLLOD).

#import engine/dynamics/box_change
#define DEFORMS

// How fast the reduced box changes.
#shared
struct Deformation {
    length_rates: real3,
    tilt_rates: real3,
}

#provides decide
fn deform_box() {
    reshape(settings.methods.deformation.length_rates * settings.stepping.dt, settings.methods.deformation.tilt_rates * settings.stepping.dt);
}

// The difference in streaming velocity across a separation.
#provides streaming
fn deformation_flow(apart: real3) -> real3 {
    return along_edges(fractions_of(apart, clock.lengths, clock.tilt), settings.methods.deformation.length_rates, settings.methods.deformation.tilt_rates);
}

// The particle has moved to where the flow is another, and keeps its velocity in the laboratory. Doing this before the
// move would skew the move, and lower a viscosity by density × kT × dt.
#provides after_drift
fn follow_flow(motion: Motion) -> Motion {
    let after = clock_after();
    let flow = along_edges(fractions_of(motion.velocity.high, after.lengths, after.tilt), settings.methods.deformation.length_rates, settings.methods.deformation.tilt_rates);
    return accelerate(motion, -settings.stepping.dt * flow, real3());
}
