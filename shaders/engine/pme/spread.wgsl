// Spreads the charges onto the grid.

#import engine/pme/tile

var<storage, read_write> mesh_charge: array<atomic<i32>>;
var<workgroup> tile_charge: array<atomic<i32>, TILE * WORDS>;

fn charge_words(units: real) -> vec2i {
    let whole = round(units);
    return vec2i(i32(whole), i32(round((units - whole) * LOW_CHARGE_UNITS)));
}

fn spread_on_tile(tile: Tile, splines: Splines, units: real, thread: u32) {
    for (var z = 0u; z < ORDER; z++) {
        if !takes_layer(thread, z) {
            continue;
        }
        let layer = units * splines.weights[z].z;
        for (var y = 0u; y < ORDER; y++) {
            let row = tile.start + (z * tile.size.y + y) * tile.size.x;
            let share = layer * splines.weights[y].y;
            for (var x = 0u; x < ORDER; x++) {
                let words = charge_words(share * splines.weights[x].x);
                atomicAdd(&tile_charge[row + x], words.x);
#if DOUBLE
                atomicAdd(&tile_charge[TILE + row + x], words.y);
#end
            }
        }
    }
}

fn spread_on_grid(corner: vec3u, splines: Splines, units: real, thread: u32) {
    for (var z = 0u; z < ORDER; z++) {
        if !takes_layer(thread, z) {
            continue;
        }
        let layer = units * splines.weights[z].z;
        for (var y = 0u; y < ORDER; y++) {
            let share = layer * splines.weights[y].y;
            for (var x = 0u; x < ORDER; x++) {
                let point = point_index(corner.x + x, corner.y + y, corner.z + z);
                let words = charge_words(share * splines.weights[x].x);
                atomicAdd(&mesh_charge[point], words.x);
#if DOUBLE
                atomicAdd(&mesh_charge[POINTS + point], words.y);
#end
            }
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn spread(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    if is_past_particles(flat_workgroup(group, groups)) {
        return;
    }
    if workgroup_is_idle(thread) {
        return;
    }
    let tile = find_tile(flat_workgroup(group, groups), thread);
    for (var point = thread; point < tile.size.x * tile.size.y * tile.size.z; point += WORKGROUP) {
        for (var word = 0u; word < WORDS; word++) {
            atomicStore(&tile_charge[word * TILE + point], 0);
        }
    }
    workgroupBarrier();
    if tile.has_particle && tile.site.charge != 0.0 {
        let splines = splines_at(tile.site.fraction);
        let units = tile.site.charge * mesh.units_per_charge;
        if tile.inside {
            spread_on_tile(tile, splines, units, thread);
        } else {
            spread_on_grid(tile.site.corner, splines, units, thread);
        }
    }
    workgroupBarrier();
    let sweep = sweep_of(tile, thread);
    for (var row = sweep.first; row < sweep.end; row += sweep.stride) {
        for (var word = 0u; word < WORDS; word++) {
            let units = atomicLoad(&tile_charge[word * TILE + row * tile.size.x + sweep.x]);
            if units != 0 {
                atomicAdd(&mesh_charge[word * POINTS + swept_point(tile, sweep, row)], units);
            }
        }
    }
}
