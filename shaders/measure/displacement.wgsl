// The squares of the particles' displacements.

#import measure/sums

// A particle at the start of a segment of its path.
#shared
struct Start {
    fractions: vec3f,
    // Its weight in the centre.
    mass: f32,
    // Its displacement over the earlier segments.
    earlier: vec3f,
    // 0 if it stays behind as the box changes, else 1.
    mobile: f32,
    image: vec3i,
}

var<storage> starts: array<Start>;

// The squares of a displacement, and then this segment's move times the mass, and the mass.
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
