// With constraints, their kernels tally the motion and take the drift, once they have corrected the velocities.
#define TALLIES_LATER
#define DRIFTS_LATER
