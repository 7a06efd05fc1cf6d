// Each workgroup's share of the sums over all particles, which one workgroup then adds up. The force kernel's rows come
// first, and other kernels have regions after them.
//
// Steps use the first copy of all that. Observations take turns with the other copies, so that many can wait for the host.

#import engine/clock

var<storage, read_write> partial_sums: array<real4>;

fn sums_index(index: u32) -> u32 {
#if OBSERVES
    return (1u + clock.observations % settings.sums_copies) * settings.sums_len + index;
#else
    return index;
#end
}
