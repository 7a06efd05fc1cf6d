// A scan over the workgroup that needs no subgroups.

var<workgroup> scan_sums: array<vec2u, THREADS>;

// The sum of `term` over all earlier threads. Every thread must call it.
fn sum_before(thread: u32, term: vec2u) -> vec2u {
    var sum = term;
    for (var reach = 1u; reach < THREADS; reach *= 2u) {
        scan_sums[thread] = sum;
        workgroupBarrier();
        if thread >= reach {
            sum += scan_sums[thread - reach];
        }
        workgroupBarrier();
    }
    return sum - term;
}
