// The pairwise thermostat of dissipative particle dynamics.

#import engine/random
#import engine/forces/flow
#import engine/forces/sums

// Both particles draw the same number, so momentum is kept.
fn add_dpd_thermostat(me: Particle, other: Particle, apart: real3, weight: real, force: u32, cutoff: real, friction: real, noise: real) {
    let squared = dot(apart, apart);
    if squared == 0.0 || weight < 0.0 {
        return;
    }
    let inverse = inverseSqrt(squared);
    let direction = apart * inverse;
    let ramp = 1.0 - squared * inverse / cutoff;
    let tags = vec2u(global_tag_of(me.slot), global_tag_of(other.slot));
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
