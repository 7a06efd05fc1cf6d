// The transforms along x. Two real rows make one complex line, and a workgroup holds ROW_LINES of those.
//
// Where a whole layer of the grid fits in a workgroup, the transform along y is FUSED with them.

#import engine/pme/fourier

var<storage, read_write> mesh_charge: array<vec2i>;

// An odd pitch keeps both directions through the lines free of bank conflicts.
const ROW_PITCH = ROW_LINES | 1u;
const ROW_JOBS = ROW_LINES * HALF;
var<workgroup> row_work: array<real2, GRID.x * ROW_PITCH>;

fn load_row_work(line: u32, index: u32) -> real2 {
    return row_work[index * ROW_PITCH + line];
}

fn store_row_work(line: u32, index: u32, value: real2) {
    row_work[index * ROW_PITCH + line] = value;
}

// One of the HALF places along a line. In the grid, the line's second row follows HALF after its first.
struct RowJob {
    line: u32,
    index: u32,
    in_batch: u32,
    in_grid: u32,
}

fn row_job(job: u32) -> RowJob {
    let in_batch = job + job / HALF * HALF;
    return RowJob(job / HALF, job % HALF, in_batch, 2u * ROW_JOBS * batch + in_batch);
}

// The jobs of this batch, which for the last may be fewer.
fn row_jobs() -> u32 {
    return min(ROW_JOBS, POINTS / 4u - min(ROW_JOBS * batch, POINTS / 4u));
}

// The charge on two points, which are cleared for the next step.
fn take_charge(pair: u32) -> real2 {
    let whole = mesh_charge[pair];
    mesh_charge[pair] = vec2i();
    if any(whole > vec2i(1 << 30u)) || any(whole < vec2i(-(1 << 30u))) {
        fail(CHARGE_PILED_UP, NONE, NONE);
    }
    var units = real2(whole);
#if DOUBLE
    units += real2(mesh_charge[POINTS / 2u + pair]) * (1.0 / LOW_CHARGE_UNITS);
    mesh_charge[POINTS / 2u + pair] = vec2i();
#end
    return units * (1.0 / mesh.units_per_charge);
}

fn store_wave(job: RowJob, row: u32, value: real2) {
#if FUSED
    column_work[job.in_batch + row * HALF] = value;
#else
    mesh_spectrum[job.in_grid + row * HALF] = value;
#end
}

fn load_wave(job: RowJob, row: u32) -> real2 {
#if FUSED
    return column_work[job.in_batch + row * HALF];
#else
    return mesh_spectrum[job.in_grid + row * HALF];
#end
}

@compute @workgroup_size(WORKGROUP)
fn forward_rows(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    batch = flat_workgroup(group, groups);
    if workgroup_flag(idle() || row_jobs() == 0u, thread) {
        return;
    }
    for (var number = thread; number < row_jobs(); number += WORKGROUP) {
        let job = row_job(number);
        let first = take_charge(job.in_grid);
        let second = take_charge(job.in_grid + HALF);
        store_row_work(job.line, 2u * job.index, real2(first.x, second.x));
        store_row_work(job.line, 2u * job.index + 1u, real2(first.y, second.y));
    }
    workgroupBarrier();
    transform_rows(thread);
    workgroupBarrier();
    for (var number = thread; number < row_jobs(); number += WORKGROUP) {
        let job = row_job(number);
        let wave = 0.5 * load_row_work(job.line, row_place(job.index));
        let mirrored = 0.5 * conjugate(load_row_work(job.line, row_place((GRID.x - job.index) % GRID.x)));
        store_wave(job, 0u, wave + mirrored);
        store_wave(job, 1u, times_i(mirrored - wave));
    }
#if FUSED
    workgroupBarrier();
    transform_columns(thread);
#end
}

@compute @workgroup_size(WORKGROUP)
fn inverse_rows(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    batch = flat_workgroup(group, groups);
    if workgroup_flag(idle() || row_jobs() == 0u, thread) {
        return;
    }
#if FUSED
    restore_columns(thread);
    workgroupBarrier();
#end
    for (var number = thread; number < row_jobs(); number += WORKGROUP) {
        let job = row_job(number);
        let first = load_wave(job, 0u);
        let second = load_wave(job, 1u);
        // The constant wave has no mirror image, so its job clears the place of the shortest wave.
        let is_constant = job.index == 0u;
        let mirrored = select(conjugate(first) + times_i(conjugate(second)), real2(), is_constant);
        store_row_work(job.line, row_place(job.index), first + times_i(second));
        store_row_work(job.line, row_place(select(GRID.x - job.index, HALF, is_constant)), mirrored);
    }
    workgroupBarrier();
    restore_rows(thread);
    workgroupBarrier();
    for (var number = thread; number < row_jobs(); number += WORKGROUP) {
        let job = row_job(number);
        let even = load_row_work(job.line, 2u * job.index);
        let odd = load_row_work(job.line, 2u * job.index + 1u);
        mesh_spectrum[job.in_grid] = real2(even.x, odd.x);
        mesh_spectrum[job.in_grid + HALF] = real2(even.y, odd.y);
    }
}
