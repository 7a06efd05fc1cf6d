// Velocities for the forces that depend on them.

#import engine/store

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
