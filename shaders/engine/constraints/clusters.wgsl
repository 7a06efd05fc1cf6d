// Small clusters: a centre with up to four arms, or a triangle. The centre's thread solves a cluster and finishes the
// step for all its particles. Any other particle, a network's too, looks after itself.

#import engine/constraints/bonds
#import engine/constraints/settle
#import engine/dynamics/drift
#import engine/dynamics/tally

// By tag: the index of the cluster whose centre it is, `FOLLOWER` or `NONE`.
var<storage> cluster_of: array<u32>;
// The tags at the ends of the arms. An arm that is absent ends at the centre.
var<storage> cluster_ends: array<vec4u>;
// The bonds' lengths, or zero. A triangle has two arms, and its third bond runs from the first end to the second.
var<storage> cluster_lengths: array<real4>;

const FOLLOWER = 0xfffffffeu;
const MOST_NEWTON_STEPS = 24;

// One vector for each of four bonds or arms.
alias Four = mat4x3<real>;
alias real4x4 = mat4x4<real>;

struct Cluster {
    centre: u32,
    ends: vec4u,
    is_triangle: bool,
    centre_weight: real,
    end_weights: real4,
    lengths: real4,
    bonds: Four,
    // How much a push along one bond changes another.
    coupling: real4x4,
    // 1 for a bond that is there and can give way.
    used: real4,
}

fn with_base(cluster: Cluster, first: real3, second: real3, third: real3, fourth: real3) -> Four {
    return Four(first, second, select(third, second - first, cluster.is_triangle), fourth);
}

// The difference across each bond, of a vector that every particle has.
fn across(cluster: Cluster, centre: real3, ends: Four) -> Four {
    return with_base(cluster, ends[0] - centre, ends[1] - centre, ends[2] - centre, ends[3] - centre);
}

fn dots(a: Four, b: Four) -> real4 {
    return real4(dot(a[0], b[0]), dot(a[1], b[1]), dot(a[2], b[2]), dot(a[3], b[3]));
}

fn scaled(vectors: Four, by: real4) -> Four {
    return Four(vectors[0] * by.x, vectors[1] * by.y, vectors[2] * by.z, vectors[3] * by.w);
}

fn load_cluster(centre: u32, index: u32) -> Cluster {
    let tags = cluster_ends[index];
    let ends = vec4u(slot_of(tags.x), slot_of(tags.y), select(vec2u(centre), vec2u(slot_of(tags.z), slot_of(tags.w)), STARS));
    var cluster: Cluster;
    cluster.centre = centre;
    cluster.ends = ends;
    cluster.lengths = cluster_lengths[index];
    cluster.is_triangle = !STARS || (ends.z == centre && cluster.lengths.z > 0.0);
    cluster.bonds = with_base(
        cluster, bond_between(ends.x, centre), bond_between(ends.y, centre), bond_between(ends.z, centre), bond_between(ends.w, centre),
    );
    let own = weight_of(centre);
    let others = real4(weight_of(ends.x), weight_of(ends.y), weight_of(ends.z), weight_of(ends.w));
    var diagonal = own + others;
    var base = real2(own);
    if cluster.is_triangle {
        diagonal.z = others.x + others.y;
        base = real2(-others.x, others.y);
    }
    cluster.centre_weight = own;
    cluster.end_weights = others;
    cluster.coupling = real4x4(
        real4(diagonal.x, own, base.x, own),
        real4(own, diagonal.y, base.y, own),
        real4(base, diagonal.z, own),
        real4(own, own, own, diagonal.w),
    );
    cluster.used = select(real4(), real4(1.0), cluster.lengths * diagonal > real4());
    return cluster;
}

// The change in each bond when each head is pushed by `pushes` × its bond, and each tail the other way.
fn response(cluster: Cluster, pushes: real4) -> Four {
    return scaled(cluster.bonds, pushes) * cluster.coupling;
}

// The pushes whose response along `directions` is `wanted`, by Gaussian elimination.
fn pushes_for(cluster: Cluster, directions: Four, wanted: real4) -> real4 {
    let unused = 1.0 - cluster.used;
    let a = cluster.coupling[0] * (directions[0] * cluster.bonds) + real4(unused.x, 0.0, 0.0, 0.0);
    var b = cluster.coupling[1] * (directions[1] * cluster.bonds) + real4(0.0, unused.y, 0.0, 0.0);
    var c = cluster.coupling[2] * (directions[2] * cluster.bonds) + real4(0.0, 0.0, unused.z, 0.0);
    var d = cluster.coupling[3] * (directions[3] * cluster.bonds) + real4(0.0, 0.0, 0.0, unused.w);
    var rest = wanted * cluster.used;
    let first = real4(0.0, b.x, c.x, d.x) / a.x;
    b -= first.y * a;
    c -= first.z * a;
    d -= first.w * a;
    rest -= first * rest.x;
    let second = real4(0.0, 0.0, c.y, d.y) / b.y;
    c -= second.z * b;
    d -= second.w * b;
    rest -= second * rest.y;
    let third = d.z / c.z;
    let w = (rest.w - third * rest.z) / (d.w - third * c.w);
    let z = (rest.z - c.w * w) / c.z;
    let y = (rest.y - b.z * z - b.w * w) / b.y;
    return real4((rest.x - a.y * y - a.z * z - a.w * w) / a.x, y, z, w);
}

fn all_finite(values: real4) -> bool {
    return is_finite(values.xyz + values.w);
}

// The same along the bonds themselves. Positions as given may have no answer, and then nothing pushes.
fn projection(cluster: Cluster, wanted: real4) -> real4 {
    let pushes = pushes_for(cluster, cluster.bonds, wanted);
    return select(real4(), pushes, all_finite(pushes));
}

// What the end of each arm feels. The centre feels the opposite of their sum.
fn impulses_of(cluster: Cluster, pushes: real4) -> Four {
    let along = scaled(cluster.bonds, pushes);
    let base = select(real3(), along[2], cluster.is_triangle);
    return Four(along[0] - base, along[1] + base, along[2] - base, along[3]);
}

// Member 0 is the centre, and the others are the ends of the arms.
fn member_slot(cluster: Cluster, member: u32) -> u32 {
    let ends = select(vec4u(), cluster.ends, vec4u(1u, 2u, 3u, 4u) == vec4u(member));
    let end = ends.x | ends.y | ends.z | ends.w;
    return select(select(end, NONE, end == cluster.centre), cluster.centre, member == 0u);
}

fn member_change(cluster: Cluster, member: u32, impulses: Four) -> real3 {
    let weights = select(real4(), cluster.end_weights, vec4u(1u, 2u, 3u, 4u) == vec4u(member));
    return impulses * select(weights, real4(-cluster.centre_weight), member == 0u);
}

// The impulses, as moves, that bring the bonds to their lengths at the end of this step.
fn length_impulses(cluster: Cluster) -> Four {
    let centre = cluster.centre;
    let ends = cluster.ends;
    let free = with_base(
        cluster, free_change(ends.x, centre), free_change(ends.y, centre), free_change(ends.z, centre), free_change(ends.w, centre),
    );
    let weights = real3(cluster.end_weights.xy, cluster.centre_weight);
    if cluster.is_triangle && !(FREEZES && any(weights == real3())) {
        let masses = 1.0 / weights;
        let settled = settle(cluster.bonds[0], cluster.bonds[1], free[0], free[1], cluster.lengths.xyz, masses);
        let apex = -(masses.x * settled.first + masses.y * settled.second) / (masses.x + masses.y + masses.z);
        if is_finite(apex) && settled.margin > 0.0 {
            return Four(masses.x * (apex + settled.first), masses.y * (apex + settled.second), real3(), real3());
        }
    } else {
        // Newton's method squares the error, so a step from within this ends at the limit of precision.
        let squares = cluster.lengths * cluster.lengths;
        let allowed = squares * select(real(2e-5), real(1e-8), DOUBLE);
        let shortfall = 0.5 * (squares - dots(cluster.bonds, cluster.bonds));
        var pushes = real4();
        for (var attempt = 0; attempt < MOST_NEWTON_STEPS; attempt++) {
            let change = free + response(cluster, pushes);
            let error = (shortfall - dots(cluster.bonds, change) - 0.5 * dots(change, change)) * cluster.used;
            pushes += pushes_for(cluster, cluster.bonds + change, error);
            if all(abs(error) <= allowed) && all_finite(pushes) {
                return impulses_of(cluster, pushes);
            }
        }
    }
    fail(CONSTRAINTS_UNMET, tag_of(centre), tag_of(ends.x));
    return Four();
}

// Corrects the velocities so that the drift ends on the constraints, and drifts.
fn constrain_positions(row: u32, local: u32) {
    let slot = row * WORKGROUP + local;
    if !moves_in_this_turn() || slot >= settings.count || !is_owned(slot) {
        return;
    }
    let index = cluster_of[tag_of(slot)];
    if index == FOLLOWER {
        return;
    }
    var cluster = alone(slot);
    var impulses = Four();
    if index != NONE {
        cluster = load_cluster(slot, index);
        impulses = length_impulses(cluster) * (1.0 / settings.stepping.dt);
    }
    for (var member = 0u; member < MEMBERS; member++) {
        let its_slot = member_slot(cluster, member);
        if its_slot != NONE {
            let me = load_particle(its_slot);
            drift(me, properties_of(me), accelerate(read_next_motion(its_slot), member_change(cluster, member, impulses), real3()));
        }
    }
}

fn alone(slot: u32) -> Cluster {
    var cluster: Cluster;
    cluster.centre = slot;
    cluster.ends = vec4u(slot);
    return cluster;
}

// The virial of the forces that keep every length's second derivative at zero.
fn cluster_virial(cluster: Cluster, rates: Four) -> BondVirial {
    let ends = cluster.ends;
    let accelerations = Four(acceleration_of(ends.x), acceleration_of(ends.y), acceleration_of(ends.z), acceleration_of(ends.w));
    let parting = dots(cluster.bonds, across(cluster, acceleration_of(cluster.centre), accelerations));
    let pushes = projection(cluster, -parting - dots(rates, rates));
    let third = select(vec2u(ends.z, cluster.centre), ends.yx, cluster.is_triangle);
    var virial = add_bond_virial(BondVirial(), vec2u(ends.x, cluster.centre), cluster.bonds[0], pushes.x);
    virial = add_bond_virial(virial, vec2u(ends.y, cluster.centre), cluster.bonds[1], pushes.y);
    virial = add_bond_virial(virial, third, cluster.bonds[2], pushes.z);
    return add_bond_virial(virial, vec2u(ends.w, cluster.centre), cluster.bonds[3], pushes.w);
}

// Takes the part along the bonds out of the velocities that close a step, and sums what the thermostat or the host needs.
fn constrain_velocities(row: u32, local: u32) {
    let slot = row * WORKGROUP + local;
    if workgroup_flag(idle() || row >= settings.stepping.tally_rows, local) {
        return;
    }
    var index = FOLLOWER;
    if slot < settings.count && is_owned(slot) {
        index = cluster_of[tag_of(slot)];
    }
    var cluster = alone(slot);
    var impulses = Four();
    var virial = BondVirial();
    if index < FOLLOWER {
        cluster = load_cluster(slot, index);
        let ends = cluster.ends;
        let rates = across(cluster, constrained_rate(slot), Four(constrained_rate(ends.x), constrained_rate(ends.y), constrained_rate(ends.z), constrained_rate(ends.w)));
        let pushes = projection(cluster, -dots(cluster.bonds, rates));
        impulses = impulses_of(cluster, pushes);
        if WANTS_VIRIAL {
            virial = cluster_virial(cluster, rates + response(cluster, pushes));
        }
    }
    var tally = Tally();
    for (var member = 0u; member < MEMBERS; member++) {
        let its_slot = member_slot(cluster, member);
        if index != FOLLOWER && its_slot != NONE {
            if index != NONE {
                correct_rate(its_slot, member_change(cluster, member, impulses));
            }
            tally = joined(tally, tally_of(its_slot, properties_in(its_slot), read_next_motion(its_slot)));
        }
    }
    if WANTS_VIRIAL && slot < settings.methods.constraints.network_batches {
        let first = sums_index(settings.methods.constraints.network_virials_start + 2u * slot);
        virial = BondVirial(virial.normal + partial_sums[first].xyz, virial.shear + partial_sums[first + 1u].xyz);
    }
#if OBSERVES
    store_bond_virial(virial, settings.methods.constraints.virials_start + 2u * row, local);
#else
    // The barostat needs only the sum of the kinetic stress and the virial.
    tally.normal += real4(virial.normal, 0.0);
#if FLEXIBLE
    tally.shear += real4(virial.shear, 0.0);
#end
#end
    store_tally(tally, row, local);
}
