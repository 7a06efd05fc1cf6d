// The neighbor lists. Each lane of a particle has a list of its own, in 16-byte chunks.
// A list is padded with the particle's own slot.

#import engine/neighbors/lanes

// The threads that this dispatch covers: see `segments.wgsl`.
#shared
struct Segment {
    first: u32,
    end: u32,
}
#if !SEGMENTED
const segment = Segment(0u, NONE);
#end

// The first thread of a workgroup. The segment has either all of a workgroup's threads or none.
fn first_thread(group: vec3u, groups: vec3u) -> u32 {
    return segment.first + flat_workgroup(group, groups) * WORKGROUP;
}

const CHUNK_ENTRIES = 128u / ENTRY_BITS;
const ENTRY_MASK = 0xffffffffu >> (32u - ENTRY_BITS);
// This many threads interleave their chunks, so that they read whole cache lines together.
const BUNDLE = 32u;

fn first_chunk(thread: u32) -> u32 {
    let place = thread - segment.first;
    return place / BUNDLE * BUNDLE * settings.list_chunks + place % BUNDLE;
}

// When there are more slots than an entry can name, entries count from half their range before the owner.
fn entry_base(slot: u32) -> u32 {
    let base = slot - ENTRY_MASK / 2u;
    return min(base, base + settings.count);
}

fn entry_of(other: u32, slot: u32) -> u32 {
#if RELATIVE_ENTRIES
    let entry = other - entry_base(slot);
    return min(entry, entry + settings.count);
#else
    return other;
#end
}

fn slot_of_entry(entry: u32, slot: u32) -> u32 {
#if RELATIVE_ENTRIES
    let other = entry + entry_base(slot);
    return min(other, other - settings.count);
#else
    return entry;
#end
}

// `value` in one word, and zero in the others. Direct3D's older compiler cannot write a vector at a varying index.
fn in_word(word: u32, value: u32) -> vec4u {
    return select(vec4u(), vec4u(value), vec4u(0u, 1u, 2u, 3u) == vec4u(word));
}

// Fills a place that is still zero.
fn with_entry(chunk: vec4u, index: u32, entry: u32) -> vec4u {
    let offset = index * ENTRY_BITS;
    let shift = offset % 32u;
    var words = chunk | in_word(offset / 32u, entry << shift);
    if shift + ENTRY_BITS > 32u {
        words |= in_word(offset / 32u + 1u, entry >> (32u - shift));
    }
    return words;
}

fn entry_at(chunk: vec4u, index: u32) -> u32 {
    let offset = index * ENTRY_BITS;
    let shift = offset % 32u;
    var entry = chunk[offset / 32u] >> shift;
    if shift + ENTRY_BITS > 32u {
        entry |= chunk[min(offset / 32u + 1u, 3u)] << (32u - shift);
    }
    return entry & ENTRY_MASK;
}

const IMAGE_SPAN = 2u * IMAGE_REACH + 1u;
const IMAGE_COUNT = IMAGE_SPAN.x * IMAGE_SPAN.y * IMAGE_SPAN.z;

// In a narrow box a list names a neighbor once, and its images are these many edges from the nearest.
fn image_offset(index: u32) -> vec3i {
    return vec3i(vec3u(index, index / IMAGE_SPAN.x, index / (IMAGE_SPAN.x * IMAGE_SPAN.y)) % IMAGE_SPAN) - vec3i(IMAGE_REACH);
}
