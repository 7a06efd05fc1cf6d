// RATTLE for rigid bodies, one in each thread. It only corrects the sites' velocities, and `clusters.wgsl` then finishes
// the step for them.

#import engine/constraints/bonds

// Where each body's sites start, and the end of the last.
var<storage> body_starts: array<u32>;
// A site's place in its body's frame, and its tag: see `src/system/body.rs`.
#shared
struct BodySite {
    place: real3,
    tag: u32,
}
var<storage> body_sites: array<BodySite>;

const MOST_ROUNDS = 60;
// The share of its error of shape that a step takes out of a body. In f32 that error is mostly the rounding of the frame,
// which would turn into noise in the velocities.
const MENDING = select(1.0 / 1024.0, 1.0, DOUBLE);

struct Body {
    start: u32,
    end: u32,
    first: Particle,
    mass: real,
    // From the first site.
    centre: real3,
    // For a linear body it has a made-up moment about the line, about which nothing turns it.
    inertia: real3x3,
    inverse: real3x3,
}

struct Site {
    slot: u32,
    mass: real,
    // From the centre of mass.
    arm: real3,
}

fn site_of(body: Body, index: u32) -> Site {
    let slot = slot_of(body_sites[index].tag);
    let own = load_particle(slot);
    let edges = image_of(slot, own.high) - image_of(body.first.slot, body.first.high) - crossings(body.first.high, own.high);
    let fractions = bond_fractions(slot, body.first.slot) + real3(edges);
    return Site(slot, 1.0 / weight_of(slot), along_edges(fractions, clock.lengths, clock.tilt) - body.centre);
}

fn is_linear(body: Body) -> bool {
    return body_sites[min(body.start + 2u, body.end - 1u)].place.y == 0.0;
}

// A body that is frozen, another rank's or past the last has no sites.
fn load_body(index: u32) -> Body {
    var body: Body;
    if index >= BODIES {
        return body;
    }
    body.first = load_particle(slot_of(body_sites[body_starts[index]].tag));
    if weight_of(body.first.slot) == 0.0 || !owns_tag(body_sites[body_starts[index]].tag) {
        return body;
    }
    body.start = body_starts[index];
    body.end = body_starts[index + 1u];
    var moment = real3();
    for (var own = body.start; own < body.end; own++) {
        let site = site_of(body, own);
        body.mass += site.mass;
        moment += site.mass * site.arm;
    }
    body.centre = moment / body.mass;
    var squares = real3();
    var products = real3();
    for (var own = body.start; own < body.end; own++) {
        let site = site_of(body, own);
        squares += site.mass * site.arm * site.arm;
        products -= site.mass * site.arm.xxy * site.arm.yzz;
    }
    var diagonal = squares.yxx + squares.zzy;
    if is_linear(body) {
        diagonal += squares;
        products = real3();
    }
    let a = real3(diagonal.x, products.xy);
    let b = real3(products.x, diagonal.y, products.z);
    let c = real3(products.yz, diagonal.z);
    body.inertia = real3x3(a, b, c);
    // Scaled, since the determinant can leave the range of f32.
    let scale = 1.0 / dot(diagonal, real3(1.0));
    let cofactors = real3x3(cross(b * scale, c * scale), cross(c * scale, a * scale), cross(a * scale, b * scale));
    body.inverse = cofactors * (1.0 / dot(a, cofactors[0]));
    return body;
}

// What this step would add to a site's place in its body if nothing held it.
fn free_move(site: Site) -> real3 {
    var change = read_next_attribute(VELOCITY, site.slot).xyz * settings.stepping.dt;
#if CHANGES_BOX
    let after = clock_after();
    change += along_edges(fractions_of(site.arm, clock.lengths, clock.tilt), after.lengths - clock.lengths, after.tilt - clock.tilt);
#end
    return change;
}

// The body's frame as its first three sites span it.
fn frame_of(body: Body) -> real3x3 {
    let x = normalize(site_of(body, body.start + 1u).arm + body.centre);
    if is_linear(body) {
        return real3x3(x, real3(), real3());
    }
    let z = normalize(cross(x, site_of(body, body.start + 2u).arm + body.centre));
    return real3x3(x, cross(z, x), z);
}

// This step's part of the move that gives a site its place in the body.
fn mending_of(own: u32, site: Site, frame: real3x3, mean_place: real3) -> real3 {
    return MENDING * (frame * (body_sites[own].place - mean_place) - site.arm);
}

fn constrain_positions(row: u32, local: u32) {
    if !moves_in_this_turn() {
        return;
    }
    let body = load_body(row * WORKGROUP + local);
    if body.start == body.end {
        return;
    }
    var mean = real3();
    var mean_place = real3();
    for (var own = body.start; own < body.end; own++) {
        let site = site_of(body, own);
        mean += site.mass / body.mass * free_move(site);
        mean_place += site.mass / body.mass * body_sites[own].place;
    }
    let frame = frame_of(body);
    var moment = real3();
    for (var own = body.start; own < body.end; own++) {
        let site = site_of(body, own);
        // The turn makes up for any moment that the mending has, or the angular momentum would drift.
        let mending = mending_of(own, site, frame, mean_place);
        moment += site.mass * cross(site.arm, free_move(site) - mean - mending);
    }
    // The turn is a Cayley vector g, which moves an arm r by 2(g×r + g×(g×r))/(1 + g²). A free body's g² is
    // steady, so a factor of 1 + g² would be rounded alike in every step; only its difference from 1 is used.
    var turn = real3();
    var change = real3();
    for (var attempt = 0; attempt < MOST_ROUNDS; attempt++) {
        let held = body.inertia * turn;
        change = body.inverse * (opaque(0.5 * moment - held) + 0.5 * dot(turn, turn) * moment - cross(turn, held));
        turn += change;
        if dot(change, change) <= select(real(1e-13), real(1e-28), DOUBLE) * dot(turn, turn) {
            break;
        }
    }
    if !is_finite(turn) || dot(change, change) > 1e-8 * dot(turn, turn) {
        fail(CONSTRAINTS_UNMET, body_sites[body.start].tag, body_sites[body.start + 1u].tag);
        return;
    }
    for (var own = body.start; own < body.end; own++) {
        let site = site_of(body, own);
        let across = cross(turn, site.arm);
        let unscaled = 2.0 * (across + cross(turn, across));
        let turned = unscaled - opaque(unscaled * dot(turn, turn) / (1.0 + dot(turn, turn)));
        let mending = mending_of(own, site, frame, mean_place);
        correct_velocity(site.slot, (turned - (free_move(site) - mean) + mending) / settings.stepping.dt);
    }
}

// Makes the velocities that close a step those of a rigid motion, and gives the virial of the forces that keep it one.
fn hold_rates(body: Body) -> BondVirial {
    var mean = real3();
    var momentum = real3();
    var torque = real3();
    for (var own = body.start; own < body.end; own++) {
        let site = site_of(body, own);
        mean += site.mass / body.mass * constrained_rate(site.slot);
        momentum += site.mass * cross(site.arm, constrained_rate(site.slot));
        if WANTS_VIRIAL {
            torque += site.mass * cross(site.arm, acceleration_of(site.slot));
        }
    }
    // The inverse is rounded alike in every step, which would heat the body if it acted on more than a remainder.
    var turning = body.inverse * momentum;
    turning += body.inverse * (momentum - body.inertia * turning);
    let quickening = body.inverse * (torque - cross(turning, momentum));
    var virial = BondVirial();
    for (var own = body.start; own < body.end; own++) {
        let site = site_of(body, own);
        correct_rate(site.slot, mean + cross(turning, site.arm) - constrained_rate(site.slot));
        if WANTS_VIRIAL {
            // The acceleration of the centre has no virial about it.
            let holding = site.mass * (cross(quickening, site.arm) + cross(turning, cross(turning, site.arm)) - acceleration_of(site.slot));
            virial = BondVirial(virial.normal + site.arm * holding, virial.shear + site.arm.xxy * holding.yzz);
        }
    }
    return virial;
}

fn constrain_velocities(row: u32, local: u32) {
    if workgroup_flag(idle() || row * WORKGROUP >= BODIES, local) {
        return;
    }
    let virial = hold_rates(load_body(row * WORKGROUP + local));
#if WANTS_VIRIAL
    store_bond_virial(virial, settings.methods.constraints.network_virials_start + 2u * (FIRST_BATCH + row), local);
#end
}
