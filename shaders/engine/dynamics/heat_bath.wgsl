// Friction and noise on one particle.

#import engine/random
#import engine/dynamics/motion

// 1 − c and √(1 − c²), where c is the part of its velocity that a particle keeps over a step.
#shared
struct HeatBath {
    forgetting: real,
    noise: real,
}

// The exact Ornstein-Uhlenbeck update.
fn thermalize(slot: u32, properties: Properties, motion: Motion) -> Motion {
    let tag = global_tag_of(slot);
    let spread = settings.methods.heat_bath.noise * sqrt(thermal_energy());
    let noise = gaussians(FOR_VELOCITY, tag) * settings.stepping.moving * (spread * sqrt(properties.inverse_mass));
    var spin_change = real3();
#if SHAPED
    if properties.inverse_moments.x > 0.0 {
        let jolt = gaussians(FOR_SPIN, tag) * spread * inverseSqrt(properties.inverse_moments) * real3(properties.turning_axes);
        spin_change = rotate(read_attribute(ORIENTATION, slot), jolt - settings.methods.heat_bath.forgetting * turning_spin(slot, properties, motion.spin));
    }
#end
    return accelerate(motion, (noise - settings.methods.heat_bath.forgetting * motion.velocity.high) * heated_axes(), spin_change);
}
