// Six-fold bond order. Every particle is an item, so an item's index is its particle's.

#import measure/cells

// For m = 0 to 6, a spherical harmonic of degree 6, scaled so that the squares of all seven add up to 1.
alias Harmonics = array<vec2f, 7>;

var<storage, read_write> harmonics: array<Harmonics>;
var<storage, read_write> order: array<f32>;

// In two dimensions only m = 6 is left, as exp(6iθ).
fn harmonics_of(unit: vec3f) -> Harmonics {
    let z = unit.z;
    let square = z * z;
    var heights = array<f32, 7>(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0);
    if parameters.dimensions == 3u {
        heights = array<f32, 7>(
            (((231.0 * square - 315.0) * square + 105.0) * square - 5.0) / 16.0,
            ((33.0 * square - 30.0) * square + 5.0) * z * (sqrt(21.0) / 8.0),
            ((33.0 * square - 18.0) * square + 1.0) * (sqrt(210.0) / 32.0),
            (11.0 * square - 3.0) * z * (sqrt(210.0) / 16.0),
            (11.0 * square - 1.0) * (sqrt(63.0) / 16.0),
            z * (sqrt(1386.0) / 16.0),
            sqrt(462.0) / 32.0,
        );
    }
    var result: Harmonics;
    var turn = vec2f(1.0, 0.0);
    for (var m = 0u; m < 7u; m++) {
        result[m] = heights[m] * turn;
        turn = vec2f(turn.x * unit.x - turn.y * unit.y, turn.x * unit.y + turn.y * unit.x);
    }
    return result;
}

// The mean over an entry's neighbors: of the harmonics of the bonds to them, or else of its and their own means.
fn mean_over_shell(own: CellEntry, of_bonds: bool) -> Harmonics {
    var sums: Harmonics;
    var count = 0.0;
    for (var number = 0u; number < 27u; number++) {
        let others = nearby(cell_of(own.position), number);
        for (var place = others.start; place < others.end; place++) {
            let other = entries[place];
            let separation = (other.position - own.position) + others.shift;
            let square = dot(separation, separation);
            if square >= parameters.range * parameters.range || (of_bonds && square == 0.0) {
                continue;
            }
            var terms: Harmonics;
            if of_bonds {
                terms = harmonics_of(separation * inverseSqrt(square));
            } else {
                terms = harmonics[other.item];
            }
            for (var m = 0u; m < 7u; m++) {
                sums[m] += terms[m];
            }
            count += 1.0;
        }
    }
    // One or two bonds always look ordered.
    let weight = select(0.0, 1.0 / max(count, 1.0), count >= 3.0);
    for (var m = 0u; m < 7u; m++) {
        sums[m] *= weight;
    }
    return sums;
}

@compute @workgroup_size(WORKGROUP)
fn bond_harmonics(thread: Thread) {
    if thread_index(thread) < parameters.items {
        let own = entries[thread_index(thread)];
        harmonics[own.item] = mean_over_shell(own, true);
    }
}

@compute @workgroup_size(WORKGROUP)
fn averaged_order(thread: Thread) {
    if thread_index(thread) < parameters.items {
        let own = entries[thread_index(thread)];
        var means = mean_over_shell(own, false);
        var square = 0.0;
        for (var m = 0u; m < 7u; m++) {
            square += dot(means[m], means[m]);
        }
        order[own.item] = sqrt(square);
    }
}
