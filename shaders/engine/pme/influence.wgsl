// From the spectrum of the charge to that of the potential, for columns along z, and the virial of each wave.

#import engine/workgroup_sum
#import engine/pme/columns

var<uniform> mesh_component: u32;
var<storage, read_write> mesh_results: array<real4>;

struct Wave {
    // The potential for each unit of charge.
    influence: real,
    // The virial, where `influence` would give the energy.
    diagonal: real3,
    off_diagonal: real3,
}

// The spectrum of Kaiser's window and its slope, against the square of the wave number times the cutoff. It is
// 2e^−β·sinh(s)/s, where s² is β² less that square, and oscillates once s is imaginary.
fn window(squared_phase: real) -> real2 {
    let squared = mesh.beta * mesh.beta - squared_phase;
    let s = sqrt(abs(squared));
    var sinh_cosh: real2;
    if squared > 0.0 {
        // This is s − β, with no cancellation.
        let rising = real_exp(-squared_phase / (s + mesh.beta));
        sinh_cosh = rising + real2(-1.0, 1.0) * real_exp(-s - mesh.beta);
    } else {
        sinh_cosh = 2.0 * real_exp(-mesh.beta) * real_sin_cos(s);
    }
    if s < 0.3 {
        return 2.0 * real_exp(-mesh.beta) * real2(1.0 + squared * (1.0 / 6.0 + squared / 120.0), -1.0 / 6.0 - squared / 60.0);
    }
    let value = sinh_cosh.x / s;
    return real2(value, 0.5 * (value - sinh_cosh.y) / squared);
}

fn wave_at(line: u32, index: u32) -> Wave {
    let column = column_of(line);
    let x = mesh_table[WAVES.x + column % HALF];
    let y = mesh_table[WAVES.y + column / HALF];
    let z = mesh_table[WAVES.z + index];
    let vector = reciprocal(real3(x.x, y.x, z.x));
    let square = dot(vector, vector);
    let scale = mesh.strength / (PI * clock.lengths.x * clock.lengths.y * clock.lengths.z) * x.y * y.y * z.y;
    let passed = scale * window(mesh.squared_phase * square) * real2(1.0, mesh.squared_phase);
    // What is left of the constant wave, once its pole is taken away, is the energy of a neutralising background.
    let is_constant = square == 0.0;
    let inverse = 1.0 / select(square, real(1.0), is_constant);
    let influence = select(passed.x * inverse, passed.y, is_constant);
    let strained = 2.0 * (passed.y - influence) * inverse * vector;
    return Wave(influence, influence + strained * vector, strained.xxy * vector.yzz);
}

// This thread's part of the virial: its diagonal, then xy, xz and yz.
var<private> virial: array<real4, 2>;

fn influenced(line: u32, index: u32, charge: real2) -> real2 {
    let wave = wave_at(line, index);
#if SUMS_VIRIAL
    // A wave with no x has its mirror image in the spectrum, and any other stands for both.
    let weight = real(is_column(line)) * select(real(1.0), real(0.5), column_of(line) % HALF == 0u) * dot(charge, charge);
    virial[0] += weight * real4(wave.diagonal, 0.0);
    virial[1] += weight * real4(wave.off_diagonal, 0.0);
#end
#if COMPONENT
    return charge * select(wave.diagonal, wave.off_diagonal, mesh_component >= 3u)[mesh_component % 3u];
#else
    return charge * wave.influence;
#end
}

const BATCHES = (COLUMNS + COLUMN_LINES - 1u) / COLUMN_LINES;

@compute @workgroup_size(WORKGROUP)
fn convolve(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    batch = flat_workgroup(group, groups);
    if workgroup_flag(idle() || batch >= BATCHES, thread) {
        return;
    }
    pass_columns(thread);
#if SUMS_VIRIAL
    if is_observation() || couples() {
        for (var part = 0u; part < 2u; part++) {
            let sum = workgroup_sum(virial[part], thread);
            if thread == 0u {
                mesh_results[1u + mesh.count + 2u * batch + part] = sum;
                mesh_results[0].x = real(BATCHES);
            }
        }
    }
#end
}
