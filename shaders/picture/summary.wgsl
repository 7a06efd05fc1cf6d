// Sums up where the particles are that are not hidden, and what values they have.

#import picture/value

// Over x, y, z and the value.
#shared
struct Summary {
    low: vec4f,
    high: vec4f,
    sum: vec4f,
    squares: vec4f,
}

var<storage, read_write> summaries: array<Summary>;

var<workgroup> shared_summaries: array<Summary, GROUP>;

fn merge(a: Summary, b: Summary) -> Summary {
    return Summary(min(a.low, b.low), max(a.high, b.high), a.sum + b.sum, a.squares + b.squares);
}

@compute @workgroup_size(GROUP)
fn summarize(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    var summary = Summary(vec4f(FAR), vec4f(-FAR), vec4f(), vec4f());
    for (var index = group.x * GROUP + lane; index < parameters.particle_count; index += groups.x * GROUP) {
        let sample = vec4f(particles[index].position, value_of(index));
        if largest(appearances[index].radii) > 0.0 {
            summary = merge(summary, Summary(sample, sample, sample, sample * sample));
        }
    }
    shared_summaries[lane] = summary;
    workgroupBarrier();
    if lane == 0u {
        for (var other = 1u; other < GROUP; other++) {
            summary = merge(summary, shared_summaries[other]);
        }
        summaries[group.x] = summary;
    }
}
