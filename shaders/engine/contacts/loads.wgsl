// Gives each grain what its contacts do to it, which `find.wgsl` has left in columns of `partial_sums`.

#import engine/partial_sums
#import engine/forces/sums

#shared
struct ContactLaw {
    // Along the normal of a contact, and across it.
    stiffness: real2,
    damping: real2,
    friction: real,
    // 1, or 0 if the force is switched off.
    acts: real,
    // 1, or 0 if the stage has no velocities that could shear a contact.
    moves: real,
    is_hertz: u32,
    loads_start: u32,
}

// See `GrainWall` in `src/system/granular.rs`.
#shared
struct ContactWall {
    point: real3,
    radius: real,
    point_low: real3,
    angular_velocity: real,
    direction: real3,
    velocity: real3,
    velocity_low: real3,
}

const LOAD_FORCE = 0u;
const LOAD_TORQUE = 1u;
const LOAD_NORMAL_VIRIAL = 2u;
const LOAD_SHEAR_VIRIAL = 3u;

fn load_index(column: u32, slot: u32) -> u32 {
    return settings.methods.contact_law.loads_start + column * settings.capacity + slot;
}

#provides after_gather
fn take_load(me: Particle, lane: u32) {
    if lane == 0u {
        sums.force += partial_sums[load_index(LOAD_FORCE, me.slot)].xyz;
        sums.torque += partial_sums[load_index(LOAD_TORQUE, me.slot)].xyz;
#if WANTS_VIRIAL
        sums.virial_normal += partial_sums[load_index(LOAD_NORMAL_VIRIAL, me.slot)].xyz;
        sums.virial_shear += partial_sums[load_index(LOAD_SHEAR_VIRIAL, me.slot)].xyz;
#end
    }
}
