// Gives each particle its force from the biases, which `biases.wgsl` has left in `partial_sums`.

#import engine/partial_sums
#import engine/forces/sums

#provides after_gather
fn take_bias(me: Particle, lane: u32) {
    if lane != 0u {
        return;
    }
    sums.force += partial_sums[settings.methods.bias_starts.y + me.slot].xyz;
#if WANTS_VIRIAL && !DIVIDED
    take_bias_virial(me.slot);
#end
}

// It belongs to no particle, so in an observation the host adds it.
#provides on_first_rank
fn take_bias_virial(number: u32) {
    if number == 0u && !OBSERVES {
        sums.virial_normal += partial_sums[settings.methods.bias_starts.x].xyz;
        sums.virial_shear += partial_sums[settings.methods.bias_starts.x + 1u].xyz;
    }
}
