// A thermostat that acts on only some components of the velocities.

#define HEATS_SOME_AXES
