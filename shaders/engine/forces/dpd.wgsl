// The pairwise thermostat of dissipative particle dynamics.

#import engine/random
#import engine/store
#import engine/forces/sums

// A particle's velocity relative to the flow of a box that deforms.
fn peculiar_velocity(particle: Particle) -> real3 {
    var velocity = read_attribute(VELOCITY, particle.slot).xyz;
#each velocity_in_flow
    velocity = velocity_in_flow(particle, velocity);
    return velocity;
}

// The difference in streaming velocity across a separation.
fn flow_across(apart: real3) -> real3 {
    var difference = real3();
#each streaming
    difference = streaming(apart);
    return difference;
}

// Both particles draw the same number, so momentum is kept.
fn add_dpd_thermostat(me: Particle, other: Particle, apart: real3, weight: real, force: u32, cutoff: real, friction: real, noise: real) {
    let squared = dot(apart, apart);
    if squared == 0.0 || weight < 0.0 {
        return;
    }
    let inverse = inverseSqrt(squared);
    let direction = apart * inverse;
    let ramp = 1.0 - squared * inverse / cutoff;
    let tags = vec2u(tag_of(me.slot), tag_of(other.slot));
    // Two thermostats must not share their noise.
    let seed = settings.seed ^ vec2u(0u, force << 16u);
    let draw = real(gaussian_pair(seeded_uniforms(seed, FOR_PAIR, min(tags.x, tags.y), max(tags.x, tags.y)).xy).x);
    let approach = dot(direction, peculiar_velocity(me) - peculiar_velocity(other) + flow_across(apart));
    let drag = ramp * (sqrt(weight) * noise * draw - weight * friction * ramp * approach) * direction;
    sums.drag += drag;
    // It is part of the stress. A barostat must not feel it, since no friction on the box would match its noise.
    if OBSERVES {
        add_virial(0.5 * apart, drag);
    }
}
