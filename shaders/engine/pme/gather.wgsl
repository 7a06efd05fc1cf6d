// Reads the potential and its gradient at each particle from the grid.

#import engine/pme/tile

// The transforms leave the potential where the spectrum was.
var<storage> mesh_spectrum: array<real>;
var<storage, read_write> mesh_results: array<real4>;
var<uniform> mesh_component: u32;
var<workgroup> tile_potential: array<real, TILE>;

// The slopes of the potential along the edges, for each step of the grid, and then its value.
fn gather_block(tile: Tile, splines: Splines, from_tile: bool, thread: u32) -> real4 {
    let corner = tile.site.corner;
    var block = real4();
    for (var z = 0u; z < ORDER; z++) {
        if !takes_layer(thread, z) {
            continue;
        }
        var layer = real3();
        for (var y = 0u; y < ORDER; y++) {
            var row = real2();
            for (var x = 0u; x < ORDER; x++) {
                var potential: real;
                if from_tile {
                    potential = tile_potential[tile.start + (z * tile.size.y + y) * tile.size.x + x];
                } else {
                    potential = mesh_spectrum[point_index(corner.x + x, corner.y + y, corner.z + z)];
                }
                row += potential * real2(splines.slopes[x].x, splines.weights[x].x);
            }
            layer += row.xyy * real3(splines.weights[y].y, splines.slopes[y].y, splines.weights[y].y);
        }
        let weight = splines.weights[z].z;
        block += layer.xyzz * real4(weight, weight, splines.slopes[z].z, weight);
    }
    return block;
}

fn load_tile(tile: Tile, thread: u32) {
    let sweep = sweep_of(tile, thread);
    // Four loads are in flight at once. Past the end, they repeat the first.
    for (var row = sweep.first; row < sweep.end; row += 4u * sweep.stride) {
        let wanted = row + vec4u(0u, 1u, 2u, 3u) * sweep.stride;
        let rows = select(vec4u(row), wanted, wanted < vec4u(sweep.end));
        let potentials = real4(
            mesh_spectrum[swept_point(tile, sweep, rows.x)],
            mesh_spectrum[swept_point(tile, sweep, rows.y)],
            mesh_spectrum[swept_point(tile, sweep, rows.z)],
            mesh_spectrum[swept_point(tile, sweep, rows.w)],
        );
        for (var turn = 0u; turn < 4u; turn++) {
            tile_potential[rows[turn] * tile.size.x + sweep.x] = potentials[turn];
        }
    }
    workgroupBarrier();
}

// For the first of them. The tile has done its work by now, and carries the parts.
fn sum_over_sharers(part: real4, thread: u32) -> real4 {
    workgroupBarrier();
    for (var component = 0u; component < 4u; component++) {
        tile_potential[component * WORKGROUP + thread] = part[component];
    }
    workgroupBarrier();
    var sum = part;
    for (var sharer = 1u; sharer < SHARERS; sharer++) {
        let first = sharer * PARTICLES + thread % PARTICLES;
        sum += real4(tile_potential[first], tile_potential[WORKGROUP + first], tile_potential[2u * WORKGROUP + first], tile_potential[3u * WORKGROUP + first]);
    }
    return sum;
}

@compute @workgroup_size(WORKGROUP)
fn gather(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    if is_past_particles(flat_workgroup(group, groups)) {
        return;
    }
    if workgroup_is_idle(thread) {
        return;
    }
    let tile = find_tile(flat_workgroup(group, groups), thread);
    load_tile(tile, thread);
    let splines = splines_at(tile.site.fraction);
    var block: real4;
    if tile.inside {
        block = gather_block(tile, splines, true, thread);
    } else {
        block = gather_block(tile, splines, false, thread);
    }
    block = sum_over_sharers(block, thread);
    if !tile.has_particle || thread >= PARTICLES {
        return;
    }
    let result = tile.site.charge * real4(-reciprocal(block.xyz * real3(GRID)), 0.5 * block.w);
#if COMPONENT
    mesh_results[1u + mesh.count + 2u * tile.slot + mesh_component / 3u][mesh_component % 3u] = result.w;
#else
    mesh_results[1u + tile.slot] = result;
#end
}
