// For a stage that couples only every few steps: `step.wgsl` says how.

#import engine/dynamics/reduce
#define TAKES_TURNS
