// With constraints, their kernels tally the motion and take the drift, once they have corrected the velocities.
#define TALLIES_LATER
#define DRIFTS_LATER

#shared
struct Constraints {
    // The workgroups that solve networks, and then bodies.
    network_batches: u32,
    // Where in `partial_sums` the virials of those start, and those of the workgroups that solve small clusters.
    // Each has two rows: the normal part and the shear part.
    network_virials_start: u32,
    virials_start: u32,
}
