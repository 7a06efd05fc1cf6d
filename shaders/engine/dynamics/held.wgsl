// The forces, while they wait for a later kernel of the step.

#import engine/dynamics/motion

// A column of forces, one of torques if particles have shapes, and one of forces less their drag if `DRAGS`.
var<storage, read_write> held_forces: array<real4>;
// The column from which the constraints' virial is found.
const UNDRAGGED_COLUMN = select(0u, 1u + u32(SHAPED), DRAGS);

fn hold_forces(slot: u32, forces: Forces) {
    held_forces[slot] = real4(forces.force, 0.0);
#if SHAPED
    held_forces[settings.count + slot] = real4(forces.torque, 0.0);
#end
}

fn recall_forces(slot: u32) -> Forces {
    var forces = Forces(held_forces[slot].xyz, real3());
#if SHAPED
    forces.torque = held_forces[settings.count + slot].xyz;
#end
    return forces;
}
