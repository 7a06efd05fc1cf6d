// Builds the neighbor lists, and points the links at their partners' new slots. All of this is f32: the radius allows
// for the rounding.

#import engine/neighbors/links
#import engine/neighbors/rows
#import engine/neighbors/writer
#define WALKS_GHOSTS

struct Search {
    slot: u32,
    // The turn that this thread has in the next range of slots.
    lane: u32,
    me: vec4u,
    partners: Partners,
    far_end: u32,
    // The reduced box's edges for one unit of a position.
    lengths: vec3f,
    tilt: vec3f,
    squared_radius: f32,
    // If each particle has a reach of its own: this one's, with the skin.
    reach: f32,
}
var<private> search: Search;

// 1 or 0.
fn within_radius(units: vec3f) -> u32 {
    var vector = units * search.lengths;
#if TILTED
    vector.x += search.tilt.x * units.y + search.tilt.y * units.z;
    vector.y += search.tilt.z * units.z;
#end
    let excess = fma(vector.x, vector.x, fma(vector.y, vector.y, fma(vector.z, vector.z, -search.squared_radius)));
    return bitcast<u32>(excess) >> 31u;
}

fn near_bit(other: vec3u) -> u32 {
    let units = vec3f(bitcast<vec3i>(other - search.me.xyz));
#if IMAGES
    var near = 0u;
    for (var index = 0u; index < IMAGE_COUNT && near == 0u; index++) {
        near = within_radius(units + vec3f(image_offset(index)) / UNIT);
    }
    return near;
#else
    return within_radius(units);
#end
}

fn is_far_special(tag: u32) -> bool {
    var low = search.partners.far;
    var high = search.far_end;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if far_specials[middle] <= tag {
            low = middle;
        } else {
            high = middle;
        }
    }
    return far_specials[low] == tag;
}

// Special pairs are left out of the lists, and come back as links with their weights.
fn neighbor_bit(candidate: vec4u, slot: u32) -> u32 {
#if OWN_REACHES
    let radius = search.reach + stored_value(VALUE_COLUMNS - 1u, slot);
    search.squared_radius = radius * radius;
#end
    var near = near_bit(candidate.xyz);
#if SPECIAL_PAIRS
    let tag = tag_in(candidate);
    let bit = tag - search.me.w + 16u;
    near &= select(1u, ~search.partners.near_mask >> bit, bit < 32u);
#if FAR_SPECIALS
    let span = max(tag, search.me.w) - min(tag, search.me.w);
    if (near != 0u) & (bit >= 32u) & (span <= search.partners.far_span) {
        near = u32(!is_far_special(tag));
    }
#end
#end
    return near;
}

// Tests from 1 to 32 candidates, four at a time. `anchor` has room for the loads past the last particle.
fn scan_run(first: u32, count: u32) -> Run {
    var run = Run(first + (count - 1u) * lanes, 0u);
    var done = 0u;
#if OWN_HALOS
    var ghosts = 0u;
#end
    for (; done < count; done += 4u) {
        let slot = first + done * lanes;
        let a = anchor[slot];
        let b = anchor[slot + lanes];
        let c = anchor[slot + 2u * lanes];
        let d = anchor[slot + 3u * lanes];
        run.near = (run.near << 1u) | neighbor_bit(a, slot);
        run.near = (run.near << 1u) | neighbor_bit(b, slot + lanes);
        run.near = (run.near << 1u) | neighbor_bit(c, slot + 2u * lanes);
        run.near = (run.near << 1u) | neighbor_bit(d, slot + 3u * lanes);
#if OWN_HALOS
        ghosts = (ghosts << 4u) | dot(vec4u(a.w, b.w, c.w, d.w) >> vec4u(31u), vec4u(8u, 4u, 2u, 1u));
#end
    }
#if OWN_HALOS
    // The rank is its own neighbor, so it sees ghosts across the faces of the box and the originals elsewhere.
    let gaps = max(anchor[first].xyz, search.me.xyz) - min(anchor[first].xyz, search.me.xyz);
    run.near &= select(~ghosts, ghosts, any(gaps >= vec3u(1u << 31u)));
#end
    run.near >>= done - count;
#if !SPECIAL_PAIRS
    let own = run.last - search.slot;
    run.near &= ~select(0u, 1u << (own >> countTrailingZeros(lanes)), (own & ~(31u * lanes)) == 0u);
#end
    return run;
}

fn scan_slots(first: u32, end: u32) {
    // Lanes take turns, and the turns carry on from row to row so that their lists come out equally long.
    var other = first + search.lane;
    while other < end {
        let count = min((end - other + lanes - 1u) >> countTrailingZeros(lanes), 32u);
        add_run(scan_run(other, count));
        other += count * lanes;
    }
    search.lane = (other - end) & (lanes - 1u);
}

fn scan_cells(table: Table, radius: real) {
    search.squared_radius = f32(radius * radius);
    let sphere = sphere_around(table, search.me.xyz, f32(radius), search.squared_radius);
    for (var z = sphere.planes.first; z <= sphere.planes.last; z++) {
        for (var y = sphere.rows.first; y <= sphere.rows.last; y++) {
            var ranges = ranges_within(sphere, y, z);
            loop {
                scan_slots(ranges.x, ranges.y);
                if ranges.z == ranges.w {
                    break;
                }
                ranges = vec4u(ranges.zw, 0u, 0u);
            }
        }
        write_full_chunks();
    }
}

@compute @workgroup_size(WORKGROUP)
fn build(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let thread = first_thread(group, groups) + local;
    if status.rebuilding == 0u || thread >= segment.end {
        return;
    }
    if thread == 0u {
        status.stale = NONE;
    }
    let share = share_of(thread);
    if !share.present {
        return;
    }
    search.slot = share.slot;
    search.lane = share.lane;
    search.me = vec4u(anchor[search.slot].xyz, tag_of(search.slot));
#if LINKED
    search.partners = partners[search.me.w];
    search.far_end = partners[search.me.w + 1u].far;
    resolve_links(search.slot, search.me.w, search.lane);
#end
#if PAIRS
    search.lengths = vec3f(clock.lengths * UNIT);
    search.tilt = vec3f(clock.tilt * UNIT);
    begin_list(search.slot, thread, local);
#if SIZE_CLASSES
    let radii = select(settings.class_radii.xy, settings.class_radii.yz, search.slot < settings.large);
    scan_cells(main_table(), radii.x);
    scan_cells(coarse_table(), radii.y);
#end
#if OWN_REACHES
    search.reach = stored_value(VALUE_COLUMNS - 1u, search.slot) + f32(settings.radius - settings.cutoff);
    scan_cells(main_table(), real(search.reach) + 0.5 * settings.cutoff);
#end
#if !SIZE_CLASSES && !OWN_REACHES
    scan_cells(main_table(), settings.radius);
#end
    end_list(thread);
#end
}
