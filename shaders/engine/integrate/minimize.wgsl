// FIRE (Bitzek, Koskinen, Gähler, Moseler and Gumbsch, 2006), with equal masses and a cap on each particle's move.
// The velocities hold the last moves, and the spins the last turns as moves of a particle's tip.

fn capped(vector: real3, cap: real) -> real3 {
    // An overlap's force can be too large to square.
    let largest = max(abs(vector.x), max(abs(vector.y), abs(vector.z)));
    if largest < 0.5 * cap {
        return vector;
    }
    let direction = vector / largest;
    return direction * min(largest, cap * inverseSqrt(dot(direction, direction)));
}

fn turn_per_move(kind: Kind) -> real {
    let radius = max(kind.semi_axes.x, max(kind.semi_axes.y, kind.semi_axes.z));
    return select(real(0.0), 1.0 / radius, radius > 0.0);
}

fn move_per_force() -> real {
    return settings.mobility * clock.pace * clock.pace;
}

fn downhill_push(me: Particle, kind: Kind, load: Load) -> Motion {
    // A capped push must never pass for a force that is under the tolerance.
    let cap = max(settings.longest_move, 2.0 * settings.tolerance * move_per_force());
    var push = capped(load.force * move_per_force(), cap);
#if REFLECTS
    // A wall bears the force on a particle that rests against it.
    let probe = sign(push) * (1e-3 * settings.longest_move);
    push = select(push, real3(), overshoot(me, probe) * probe > real3());
#end
    return Motion(Wide(push, real3()), capped(load.torque * turn_per_move(kind) * move_per_force(), cap));
}

fn next_move(slot: u32, push: Motion) -> Motion {
    let last = load_motion(slot);
    let blend = next_clock.blend;
    if next_clock.retreating != 0u {
        return Motion(Wide(-0.5 * last.velocity.high, real3()), -0.5 * last.spin);
    }
    let shift = capped(blend.x * last.velocity.high + blend.y * push.velocity.high, settings.longest_move);
    return Motion(Wide(shift, real3()), capped(blend.x * last.spin + blend.y * push.spin, settings.longest_move));
}
