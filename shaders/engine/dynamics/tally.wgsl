// Each workgroup's sums over the motion of its particles.

#import engine/partial_sums
#import engine/workgroup_sum
#import engine/dynamics/motion

// An integrator without inertia may put other sums in `normal` and `shear`.
struct Tally {
    // m·v² along each axis, and twice the energy of rotation.
    normal: real4,
    // m·vx·vy, m·vx·vz, m·vy·vz, and twice the energy that the thermostat acts on.
    shear: real4,
    // The momentum and the mass of what can move.
    momentum: real4,
}

// Whether `shear` is the largest of its parts, rather than their sum.
#if TALLIES_LARGEST
const SHEAR_IS_LARGEST = true;
#else
const SHEAR_IS_LARGEST = false;
#end

fn kinetic_tally(slot: u32, properties: Properties, motion: Motion) -> Tally {
    let speed = motion.velocity.high;
    let momentum = properties.mass * speed;
    var turning = real3();
#if SHAPED
    let body_spin = rotate_back(read_attribute(ORIENTATION, slot), motion.spin);
    turning = body_spin * body_spin * properties.inverse_moments;
#end
    let heated = select(real(0.0), dot(momentum * heated_axes(), speed) + dot(turning, real3(properties.turning_axes)), is_thermostatted(properties));
    let mass = select(properties.mass, real(0.0), is_frozen(properties));
    var drifting = momentum;
#each momentum_to_come
    drifting = momentum_to_come(slot, properties, motion, drifting);
    return Tally(real4(momentum * speed, dot(turning, real3(1.0))), real4(momentum.xxy * speed.yzz, heated), real4(drifting, mass));
}

fn joined(a: Tally, b: Tally) -> Tally {
    return Tally(a.normal + b.normal, select(a.shear + b.shear, max(a.shear, b.shear), SHEAR_IS_LARGEST), a.momentum + b.momentum);
}

// Every thread must call it.
fn store_tally(tally: Tally, row: u32, local: u32) {
    var total = Tally();
#if OBSERVES || TALLIES_NORMAL
    total.normal = workgroup_sum(tally.normal, local);
#end
    total.shear = workgroup_fold(tally.shear, local, SHEAR_IS_LARGEST);
#if TALLIES_MOMENTUM
    total.momentum = workgroup_sum(tally.momentum, local);
#end
    if local == 0u {
        let first = sums_index(settings.stepping.tallies_start + 3u * row);
        partial_sums[first] = total.normal;
        partial_sums[first + 1u] = total.shear;
        partial_sums[first + 2u] = total.momentum;
    }
}
