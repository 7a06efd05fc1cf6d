// Each workgroup's share of the sums over all particles, which one workgroup or the host then adds up.
// The force kernel's rows come first, and other kernels have regions after them.
var<storage, read_write> partial_sums: array<real4>;
