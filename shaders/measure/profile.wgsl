// Counts the particles in slabs across one edge of the box.

#import measure/histogram

@compute @workgroup_size(WORKGROUP)
fn slabs(thread: Thread) {
    open_histogram(thread);
    let item = item_at(thread_index(thread));
    if item.x != NONE {
        let fractions = parameters.inverse * particles[item.x].position;
        // Rounding must not push a wrapped particle out of the box.
        let inside = select(fractions, clamp(fractions, vec3f(), vec3f(0.9999999)), parameters.periodic != vec3f());
        count_value(item.y, inside[parameters.axis]);
    }
    close_histogram(thread);
}
