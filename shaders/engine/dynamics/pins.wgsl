// Keeps frozen particles where they are while the box changes around them. Such a particle is *pinned*.

#import engine/forces/sums
#import engine/dynamics/drift
#define PINS

// From the box's origin to the image of a pinned particle that stays where it is.
fn pinned_place(me: Particle) -> real3 {
    // The middle of the pinned particles.
    let pin = settings.methods.pin;
    var offset = from_origin(me) - pin;
    offset -= real3(clock.tilt.yz, clock.lengths.z) * round(offset.z / clock.lengths.z) * real(settings.periodic.z);
    offset -= real3(clock.tilt.x, clock.lengths.y, 0.0) * round(offset.y / clock.lengths.y) * real(settings.periodic.y);
    offset.x -= clock.lengths.x * round(offset.x / clock.lengths.x) * real(settings.periodic.x);
    return pin + offset;
}

// Positions are fractions of the edges, so a pinned particle stays where it is by moving against this step's strain.
fn against_strain(me: Particle) -> real3 {
    let after = clock_after();
    let lengths = opaque(after.lengths - clock.lengths) + opaque(after.lengths_low - clock.lengths_low);
    let tilt = opaque(after.tilt - clock.tilt) + opaque(after.tilt_low - clock.tilt_low);
    return -along_edges(fractions_of(pinned_place(me), clock.lengths, clock.tilt), lengths, tilt);
}

#provides before_drift
fn stay_pinned(me: Particle, properties: Properties, displacement: Displacement) -> Displacement {
    if is_frozen(properties) {
        return Displacement(against_strain(me), displacement.motion);
    }
    return displacement;
}

// What holds the particle in place bears the forces on it, and so has a virial.
#provides after_gather
fn add_pin_virial(me: Particle, lane: u32) {
    if is_frozen(properties_of(me)) {
        add_virial(sums.field - sums.force - select(real3(), sums.drag, OBSERVES), pinned_place(me));
    }
}

// The flow of a box that deforms streams past a pinned particle.
#provides velocity_in_flow
fn pinned_velocity(particle: Particle, velocity: real3) -> real3 {
    if is_frozen(properties_of(particle)) {
#if DEFORMS
        return -deformation_flow(pinned_place(particle));
#else
        return real3();
#end
    }
    return velocity;
}
