// What a force kernel leaves for the host.

#import engine/partial_sums
#import engine/workgroup_sum
#import engine/forces/gather

// By tag: a column of forces with energies, one of torques if particles have shapes, and then two rows of virial each.
var<storage, read_write> atom_results: array<real4>;

// A workgroup's row holds the normal and the shear part of the virial and then, in an observation, the energies.
fn store_force_sums(row: u32, local: u32) {
    let width = 2u + select(0u, ENERGY_ROWS + DERIVATIVE_ROWS, OBSERVES);
    for (var column = 0u; column < width; column++) {
        var part = real4(select(sums.virial_normal, sums.virial_shear, column == 1u), 0.0);
        if OBSERVES && column >= 2u {
            part = sums.energies[column - 2u];
        }
        let total = workgroup_sum(part, local);
        if local == 0u {
            partial_sums[sums_index(row * width + column)] = total;
        }
    }
}

fn own_energy() -> real {
    var energy = real4();
    for (var row = 0u; row < ENERGY_ROWS; row++) {
        energy += sums.energies[row];
    }
    return dot(energy, real4(1.0));
}

fn store_atom_results(slot: u32, leads: bool, force: real3, torque: real3, local: u32) {
#if PER_ATOM
    let normal = lanes_sum(real4(sums.virial_normal, own_energy()), local);
    let shear = lanes_sum(real4(sums.virial_shear, 0.0), local);
#else
    let normal = real4();
#end
    if leads {
        let tag = tag_of(slot);
        atom_results[tag] = real4(force, normal.w);
#if SHAPED
        atom_results[settings.tags + tag] = real4(torque, 0.0);
#end
#if PER_ATOM
        atom_results[ATOM_VIRIAL_COLUMN * settings.tags + 2u * tag] = normal;
        atom_results[ATOM_VIRIAL_COLUMN * settings.tags + 2u * tag + 1u] = shear;
#end
    }
}
