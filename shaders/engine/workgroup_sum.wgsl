// Sums over a workgroup, in a fixed order. Every thread must call them; only the first gets the result.

var<workgroup> fold_parts: array<real4, WORKGROUP>;

fn workgroup_fold(value: real4, thread: u32, largest: bool) -> real4 {
    workgroupBarrier();
    fold_parts[thread] = value;
    for (var half = WORKGROUP / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            let mine = fold_parts[thread];
            let other = fold_parts[thread + half];
            fold_parts[thread] = select(mine + other, max(mine, other), largest);
        }
    }
    return fold_parts[thread];
}

fn workgroup_sum(value: real4, thread: u32) -> real4 {
    return workgroup_fold(value, thread, false);
}
