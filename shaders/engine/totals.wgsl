// Adds up what observations have left in `partial_sums`. One workgroup takes one column of one copy.

#import engine/partial_sums

#shared
struct Column {
    first: u32,
    stride: u32,
    rows: u32,
}
var<storage> columns: array<Column>;
// For each copy and column, the total and what rounding has left of it.
var<storage, read_write> totals: array<real4>;

struct Total {
    high: real4,
    low: real4,
}
var<workgroup> parts: array<Total, WORKGROUP>;

fn hidden(value: real4) -> real4 {
    return real4(opaque(value.xyz), opaque(value.www).x);
}

// Knuth's two-sum.
fn joined(a: Total, b: Total) -> Total {
    let high = hidden(a.high + b.high);
    let from_b = hidden(high - a.high);
    let error = hidden(a.high - hidden(high - from_b)) + hidden(b.high - from_b);
    return Total(high, hidden(error) + (a.low + b.low));
}

@compute @workgroup_size(WORKGROUP)
fn add_up(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = flat_workgroup(group, groups);
    if index >= COLUMNS * settings.sums_copies {
        return;
    }
    let column = columns[index % COLUMNS];
    let first = (1u + index / COLUMNS) * settings.sums_len + column.first;
    var sum = Total();
    for (var row = local; row < column.rows; row += WORKGROUP) {
        sum = joined(sum, Total(partial_sums[first + row * column.stride], real4()));
    }
    parts[local] = sum;
    for (var half = WORKGROUP / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if local < half {
            parts[local] = joined(parts[local], parts[local + half]);
        }
    }
    if local == 0u {
        totals[2u * index] = parts[0].high;
        totals[2u * index + 1u] = parts[0].low;
    }
}
