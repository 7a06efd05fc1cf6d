// Walls that mirror the particles which cross them.
//
// The generated `overshoot(me, shift)` gives how far beyond a wall a particle would lie after a shift, along each axis.

#import engine/forces/coordinates
#import engine/dynamics/drift
#define HAS_WALLS

// How far a particle is above a wall, whose parameter is the negative of its place as a two-float number.
fn height_above(me: Particle, wall: u32, axis: u32) -> real {
    let place = settings.methods.walls[wall];
    return two_float_add(coordinate(me, axis), two_float_join(place.x, place.y)).x;
}

#provides before_drift
fn reflect_at_walls(me: Particle, properties: Properties, displacement: Displacement) -> Displacement {
    if is_frozen(properties) {
        return displacement;
    }
#if STOPS_AT_WALLS
    let rebound = real(0.0);
#else
    let rebound = real(1.0);
#end
    let beyond = overshoot(me, displacement.shift);
    let sense = select(real3(1.0), real3(0.0 - rebound), beyond != real3());
    let velocity = displacement.motion.velocity;
    let motion = Motion(Wide(velocity.high * sense, velocity.low * sense), displacement.motion.spin);
    return Displacement(displacement.shift - beyond * (1.0 + rebound), motion);
}
