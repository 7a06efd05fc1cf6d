// The number that a colour map turns into a particle's colour.

#import picture/common

// Values that the host has worked out.
var<storage> values: array<f32>;

fn value_of(index: u32) -> f32 {
    switch parameters.color_by {
        case BY_SPEED: { return length(particles[index].velocity); }
        case BY_ENERGY: { return particles[index].energy; }
        case BY_STRESS: { return particles[index].virial; }
        case BY_ORDER, BY_MOLECULE, BY_ATTRIBUTE, BY_STRUCTURE, BY_CLUSTER: { return values[index]; }
        default: { return 0.0; }
    }
}
