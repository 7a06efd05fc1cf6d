// Sums of eight numbers over items. Each workgroup adds in a fixed order, and the host adds the workgroups in f64.

var<storage, read_write> partial_sums: array<mat2x4f>;
var<workgroup> lane_sums: array<mat2x4f, WORKGROUP>;

fn add_up(thread: Thread, terms: mat2x4f) {
    lane_sums[thread.lane] = terms;
    for (var half = WORKGROUP / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread.lane < half {
            lane_sums[thread.lane] += lane_sums[thread.lane + half];
        }
    }
    if thread.lane == 0u && thread_index(thread) < parameters.items {
        partial_sums[group_index(thread)] = lane_sums[0];
    }
}

// xx, yy, zz, xy, xz, yz of a vector's direction.
fn direction_tensor(vector: vec3f) -> mat2x4f {
    let unit = vector * inverseSqrt(max(dot(vector, vector), 1e-30));
    return mat2x4f(vec4f(unit * unit, unit.x * unit.y), vec4f(unit.xy * unit.z, 0.0, 0.0));
}

// An item is a particle and the body axis that it points along.
@compute @workgroup_size(WORKGROUP)
fn body_axes(thread: Thread) {
    let item = item_at(thread_index(thread));
    var terms = mat2x4f();
    if item.x != NONE {
        let turn = particles[item.x].orientation;
        let axis = vec3f(vec3u(item.y) == vec3u(0u, 1u, 2u));
        terms = direction_tensor(axis + 2.0 * cross(turn.xyz, cross(turn.xyz, axis) + turn.w * axis));
    }
    add_up(thread, terms);
}

// An item is a bond. The seventh term is its length.
@compute @workgroup_size(WORKGROUP)
fn bonds(thread: Thread) {
    let item = item_at(thread_index(thread));
    var terms = mat2x4f();
    if item.x != NONE {
        let bond = between(item.x, item.y);
        terms = direction_tensor(bond);
        terms[1].z = length(bond);
    }
    add_up(thread, terms);
}

// A particle at the start of a leg of its path.
struct Start {
    fractions: vec3f,
    // Its weight in the centre.
    mass: f32,
    // Its displacement over the earlier legs.
    earlier: vec3f,
    // 0 if it stays behind as the box changes, else 1.
    mobile: f32,
    image: vec3i,
}

var<storage> starts: array<Start>;

// The squares of a displacement, and then this leg's move times the mass, and the mass.
@compute @workgroup_size(WORKGROUP)
fn displacements(thread: Thread) {
    let item = item_at(thread_index(thread));
    var terms = mat2x4f();
    if item.x != NONE {
        let start = starts[item.x];
        // Fractions and images are subtracted apart, so that a far-travelled particle loses no digits.
        let fractions = (parameters.inverse * particles[item.x].position - start.fractions) + vec3f(particles[item.x].image - start.image);
        let moved = parameters.mean_edges * fractions * start.mobile;
        let total = start.earlier + (moved - parameters.drift);
        terms = mat2x4f(vec4f(total * total, 0.0), start.mass * vec4f(moved, 1.0));
    }
    add_up(thread, terms);
}

struct Stop {
    particle: u32,
    // Zero at a particle that the walk has passed before.
    mass: f32,
    is_end: u32,
}

var<storage> stops: array<Stop>;

// An item is the range of the stops of a walk through one molecule.
@compute @workgroup_size(WORKGROUP)
fn molecules(thread: Thread) {
    let item = item_at(thread_index(thread));
    var terms = mat2x4f();
    if item.x != NONE {
        var place = vec3f();
        var centre = vec3f();
        var mass = stops[item.x].mass;
        var spread = 0.0;
        for (var index = item.x + 1u; index < item.y; index++) {
            let stop = stops[index];
            place += between(stops[index - 1u].particle, stop.particle);
            let offset = place - centre;
            mass += stop.mass;
            centre += offset * (stop.mass / mass);
            spread += stop.mass * dot(offset, place - centre);
            if stop.is_end != 0u {
                terms[0].y = dot(place, place);
            }
        }
        terms[0].x = spread / mass;
    }
    add_up(thread, terms);
}
