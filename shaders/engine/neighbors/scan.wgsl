// Turns the number of particles in each cell into the slot at which the cell starts.
// No workgroup waits for another: each adds up all that comes before its tile.

#import engine/neighbors/anchors
#define WRITES_CLOCK

var<storage> cell_count: array<vec4u>;
var<storage, read_write> cell_start: array<vec4u>;
var<storage, read_write> tile_total: array<u32>;

var<workgroup> totals: array<u32, WORKGROUP>;
var<workgroup> earlier: atomic<u32>;

// A thread takes this many `vec4u`s of its tile.
const SHARE = SCAN_TILE / WORKGROUP / 4u;

fn across(counts: vec4u) -> u32 {
    return counts.x + counts.y + counts.z + counts.w;
}

fn add_up(part: u32, thread: u32) -> u32 {
    if thread == 0u {
        atomicStore(&earlier, 0u);
    }
    workgroupBarrier();
    atomicAdd(&earlier, part);
    workgroupBarrier();
    return atomicLoad(&earlier);
}

@compute @workgroup_size(WORKGROUP)
fn total_tiles(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let tile = flat_workgroup(group, groups);
    if workgroup_flag(status.rebuilding == 0u || tile >= settings.scan_tiles, thread) {
        return;
    }
    var part = 0u;
    for (var item = 0u; item < SHARE; item++) {
        part += across(cell_count[(tile * SHARE + item) * WORKGROUP + thread]);
    }
    let total = add_up(part, thread);
    if thread == 0u {
        tile_total[tile] = total;
    }
}

@compute @workgroup_size(WORKGROUP)
fn scan(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let tile = flat_workgroup(group, groups);
    if workgroup_flag(status.rebuilding == 0u || tile >= settings.scan_tiles, thread) {
        return;
    }
    var part = 0u;
#if TILE_TOTALS
    for (var before = thread; before < tile; before += WORKGROUP) {
        part += tile_total[before];
    }
#else
    for (var before = 0u; before < tile; before++) {
        for (var item = 0u; item < SHARE; item++) {
            part += across(cell_count[(before * SHARE + item) * WORKGROUP + thread]);
        }
    }
#end
    let first = (tile * WORKGROUP + thread) * SHARE;
    var counts: array<vec4u, SHARE>;
    var mine = 0u;
    for (var item = 0u; item < SHARE; item++) {
        counts[item] = cell_count[first + item];
        mine += across(counts[item]);
    }
    totals[thread] = mine;
    var start = add_up(part, thread) - mine;
    for (var reach = 1u; reach < WORKGROUP; reach *= 2u) {
        let more = select(0u, totals[max(thread, reach) - reach], thread >= reach);
        workgroupBarrier();
        totals[thread] += more;
        workgroupBarrier();
    }
    start += totals[thread];
    for (var item = 0u; item < SHARE; item++) {
        let count = counts[item];
        cell_start[first + item] = start + vec4u(0u, count.x, count.x + count.y, count.x + count.y + count.z);
        start += across(count);
    }
    if tile == 0u && thread == 0u {
        restart_clock();
    }
}

// Brings the later of the two clocks to parity 0, and makes its box that of the new lists.
fn restart_clock() {
    var now = clock_at_rebuild();
    let age = min(now.age, 1000u);
    status.ages += age;
    status.squared_ages += age * age;
    now.age = 0u;
    now.turn = FIND_FORCES;
    now.anchor_lengths = now.lengths;
    now.anchor_tilt = now.tilt;
    now.squared_leeway = settings.leeway * settings.leeway;
    clock = now;
    status.rebuilds += 1u;
    atomicStore(&status.widest_group, 0u);
}
