// Turns masks of near candidates into list entries.
//
// The threads of a subgroup find different numbers of neighbors in each row of cells, but much the same in several
// rows. So the masks wait on a stack, and the threads write whole chunks in step with each other.

#import engine/clock
#import engine/store
#import engine/neighbors/list
#define WRITES_INDICES

var<storage, read_write> neighbors: array<vec4u>;

// Up to 32 candidates: bit n of `near` stands for the slot n × `lanes` before `last`.
struct Run {
    last: u32,
    near: u32,
}

// A plane of cells has up to five rows, and a long row takes two runs. Spare room leaves the GPU fewer workgroups with
// which to hide its loads.
const MOST_RUNS = select(6u, 8u, LONG_LISTS);
var<workgroup> runs: array<vec2u, MOST_RUNS * WORKGROUP>;

struct Writer {
    owner: u32,
    // The next free place on this thread's stack, and the run that it is taking entries from.
    top: u32,
    open: Run,
    // The entries in all those runs.
    waiting: u32,
    // The next chunk of the list, and the last that it has room for.
    place: u32,
    last_place: u32,
}
var<private> writer: Writer;

fn begin_list(slot: u32, thread: u32, local: u32) {
    let first = first_chunk(thread);
    writer = Writer(slot, local, Run(), 0u, first, first + BUNDLE * (settings.list_chunks - 1u));
}

fn add_run(run: Run) {
    if run.near == 0u {
        return;
    }
    runs[writer.top] = vec2u(run.last, run.near);
    writer.top += WORKGROUP;
    writer.waiting += countOneBits(run.near);
    // That leaves fewer runs than a chunk has entries.
    if writer.top >= MOST_RUNS * WORKGROUP {
        write_full_chunks();
    }
}

fn take_neighbor() -> u32 {
    if writer.open.near == 0u {
        writer.top -= WORKGROUP;
        let words = runs[writer.top];
        writer.open = Run(words.x, words.y);
    }
    let rest = writer.open.near & (writer.open.near - 1u);
    let slot = writer.open.last - firstLeadingBit(writer.open.near ^ rest) * lanes;
    writer.open.near = rest;
    return slot;
}

fn write_chunk(count: u32) {
    var chunk = vec4u();
    var used_bits = 0u;
    for (var index = 0u; index < CHUNK_ENTRIES; index++) {
        var slot = writer.owner;
        if index < count {
            slot = take_neighbor();
        }
        let entry = entry_of(slot, writer.owner);
        used_bits |= entry;
        chunk = with_entry(chunk, index, entry);
    }
    if RELATIVE_ENTRIES && used_bits > ENTRY_MASK {
        status.entry_overflow = 1u;
        status.stop = clock.tick;
    }
    // A list that overflows is built again, so its last chunk may be overwritten.
    neighbors[min(writer.place, writer.last_place)] = chunk;
    writer.place += BUNDLE;
}

fn write_full_chunks() {
    for (; writer.waiting >= CHUNK_ENTRIES; writer.waiting -= CHUNK_ENTRIES) {
        write_chunk(CHUNK_ENTRIES);
    }
}

// The full chunks must have been written.
fn end_list(thread: u32) {
    if writer.waiting != 0u {
        write_chunk(writer.waiting);
    }
    let chunks = (writer.place - first_chunk(thread)) / BUNDLE;
    indices[settings.chunk_counts_start + thread] = min(chunks, settings.list_chunks);
    if chunks > settings.list_chunks {
        atomicMax(&status.wanted_chunks, chunks);
        status.stop = clock.tick;
    }
}
