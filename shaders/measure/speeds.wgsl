// Counts the particles' speeds.

#import measure/histogram

@compute @workgroup_size(WORKGROUP)
fn speeds(thread: Thread) {
    open_histogram(thread);
    let item = item_at(thread_index(thread));
    if item.x != NONE {
        count_value(item.y, length(particles[item.x].velocity) / parameters.range);
    }
    close_histogram(thread);
}
