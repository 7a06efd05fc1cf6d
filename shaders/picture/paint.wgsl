// Chooses the colour of each visible particle, in sRGB.

#import picture/parts
#import picture/color

var<storage> visible_count: u32;
var<storage> visible: array<u32>;
var<storage, read_write> colors: array<u32>;

@compute @workgroup_size(GROUP)
fn paint(thread: Thread) {
    let slot = thread_index(thread);
    if slot < visible_count {
        colors[visible[slot]] = pack4x8unorm(vec4f(color_of(visible[slot]), 1.0));
    }
}
