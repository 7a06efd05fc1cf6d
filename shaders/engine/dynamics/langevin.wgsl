// The Langevin thermostat.

#import engine/dynamics/heat_bath
// The noise moves the centre of mass, so its velocity is taken out after the noise and not before.
#define REMOVES_DRIFT_ITSELF

#provides before_kick
fn langevin(slot: u32, properties: Properties, closed: Motion) -> Motion {
    var motion = closed;
    if is_thermostatted(properties) {
        motion = thermalize(slot, properties, motion);
    }
#if TALLIES_MOMENTUM
    if has_decided() {
        motion = accelerate(motion, -clock_after().states.rescaling.drift, real3());
    }
#end
    return motion;
}

#if TALLIES_MOMENTUM && !OBSERVES
#provides momentum_to_come
fn momentum_with_noise(slot: u32, properties: Properties, motion: Motion, momentum: real3) -> real3 {
    if is_thermostatted(properties) {
        return properties.mass * thermalize(slot, properties, motion).velocity.high;
    }
    return momentum;
}
#end
