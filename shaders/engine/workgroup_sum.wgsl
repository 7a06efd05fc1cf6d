// Sums over a workgroup, in a fixed order. Every thread must call them; only the first gets the result.

var<workgroup> partial_sums: array<real4, WORKGROUP>;

fn workgroup_fold(value: real4, thread: u32, largest: bool) -> real4 {
    workgroupBarrier();
    partial_sums[thread] = value;
    for (var half = WORKGROUP / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            let mine = partial_sums[thread];
            let other = partial_sums[thread + half];
            partial_sums[thread] = select(mine + other, max(mine, other), largest);
        }
    }
    return partial_sums[thread];
}

fn workgroup_sum(value: real4, thread: u32) -> real4 {
    return workgroup_fold(value, thread, false);
}
