// Sums over a workgroup, in a fixed order. Every thread must call them; only the first gets the result.

fn folded(a: real4, b: real4, largest: bool) -> real4 {
    return select(a + b, max(a, b), largest);
}

#if SUBGROUPS
var<workgroup> fold_parts: array<real4, WORKGROUP / SUBGROUP>;

fn workgroup_fold(value: real4, thread: u32, largest: bool) -> real4 {
    var total = value;
    for (var reach = SUBGROUP / 2u; reach > 0u; reach /= 2u) {
        total = folded(total, subgroupShuffleXor(total, reach), largest);
    }
    workgroupBarrier();
    if thread % SUBGROUP == 0u {
        fold_parts[thread / SUBGROUP] = total;
    }
    workgroupBarrier();
    for (var part = 1u; part < WORKGROUP / SUBGROUP && thread == 0u; part++) {
        total = folded(total, fold_parts[part], largest);
    }
    return total;
}
#else
var<workgroup> fold_parts: array<real4, WORKGROUP>;

fn workgroup_fold(value: real4, thread: u32, largest: bool) -> real4 {
    workgroupBarrier();
    fold_parts[thread] = value;
    for (var half = WORKGROUP / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            fold_parts[thread] = folded(fold_parts[thread], fold_parts[thread + half], largest);
        }
    }
    return fold_parts[thread];
}
#end

fn workgroup_sum(value: real4, thread: u32) -> real4 {
    return workgroup_fold(value, thread, false);
}
