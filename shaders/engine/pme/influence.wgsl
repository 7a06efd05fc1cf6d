// From the spectrum of the charge to that of the potential, for columns along z, and the virial of each wave.

#import engine/workgroup_sum
#import engine/pme/columns

var<uniform> mesh_component: u32;
// Two for each batch of columns: the diagonal of its virial, then xy, xz and yz.
var<storage, read_write> mesh_sums: array<real4>;
var<storage, read_write> mesh_results: array<real4>;

struct Wave {
    // The potential for each unit of charge.
    influence: real,
    // The virial for each unit of energy.
    diagonal: real3,
    off_diagonal: real3,
}

fn wave_at(line: u32, index: u32) -> Wave {
    let column = column_of(line);
    let x = mesh_table[WAVES.x + column % HALF];
    let y = mesh_table[WAVES.y + column / HALF];
    let z = mesh_table[WAVES.z + index];
    let vector = reciprocal(real3(x.x, y.x, z.x));
    let square = dot(vector, vector);
    let scale = mesh.coulomb / (PI * clock.lengths.x * clock.lengths.y * clock.lengths.z) * x.y * y.y * z.y;
    // What is left of the constant wave, once its pole is taken away, is the energy of a neutralising background.
    let is_constant = square == 0.0;
    let inverse = 1.0 / select(square, real(1.0), is_constant);
    let influence = scale * select(real_exp(-mesh.damping * square) * inverse, -mesh.damping, is_constant);
    let strained = -2.0 * (inverse + mesh.damping) * vector;
    return Wave(influence, 1.0 + strained * vector, strained.xxy * vector.yzz);
}

fn influenced(line: u32, index: u32, charge: real2) -> real2 {
    let wave = wave_at(line, index);
#if COMPONENT
    return charge * (wave.influence * select(wave.diagonal, wave.off_diagonal, mesh_component >= 3u)[mesh_component % 3u]);
#else
    return charge * wave.influence;
#end
}

var<private> sums: array<real4, 2>;

fn add_wave(line: u32, index: u32, charge: real2) {
    if is_column(line) {
        let wave = wave_at(line, index);
        // A wave with no x has its mirror image in the spectrum, and any other stands for both.
        let energy = select(real(1.0), real(0.5), column_of(line) % HALF == 0u) * wave.influence * dot(charge, charge);
        sums[0] += energy * real4(wave.diagonal, 0.0);
        sums[1] += energy * real4(wave.off_diagonal, 0.0);
    }
}

const BATCHES = (COLUMNS + COLUMN_LINES - 1u) / COLUMN_LINES;

@compute @workgroup_size(WORKGROUP)
fn sum_waves(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    batch = flat_workgroup(group, groups);
    if workgroup_flag(idle() || batch >= BATCHES, thread) {
        return;
    }
    add_waves(thread);
    for (var part = 0u; part < 2u; part++) {
        let sum = workgroup_sum(sums[part], thread);
        if thread == 0u {
            mesh_sums[2u * batch + part] = sum;
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn sum_batches(@builtin(local_invocation_index) thread: u32) {
    if workgroup_is_idle(thread) {
        return;
    }
    for (var part = 0u; part < 2u; part++) {
        var mine = real4();
        for (var index = thread; index < BATCHES; index += WORKGROUP) {
            mine += mesh_sums[2u * index + part];
        }
        let sum = workgroup_sum(mine, thread);
        if thread == 0u {
            mesh_results[part] = sum;
        }
    }
}
