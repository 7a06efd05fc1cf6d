// One workgroup adds up what the others tallied, and decides for all particles: the thermostat's factor, the
// barostat's strain, the minimiser's next blend. Its verdict goes into the next clock.

var<storage> force_sums: array<real4>;
var<storage> motion_sums: array<real4>;

var<private> next: Clock;

// The most that the barostat strains an edge in a step, so that a bad start cannot tear the box apart.
const MOST_STRAIN = 0.1;
const FIRST_MIXING = 0.25;

fn motion_total(column: u32, largest: bool, local: u32) -> real4 {
    var sum = real4();
    for (var row = local; row < settings.motion_rows; row += WORKGROUP) {
        let part = motion_sums[3u * row + column];
        sum = select(sum + part, max(sum, part), largest);
    }
    return workgroup_fold(sum, local, largest);
}

fn virial_total(local: u32) -> real3 {
    var sum = real4();
    for (var row = local; row < settings.force_rows; row += WORKGROUP) {
        sum += force_sums[2u * row];
    }
    return workgroup_sum(sum, local).xyz;
}

// eˣ − 1. Factors near 1 are kept less that 1, since f32 would round most of them away.
fn growth_of(x: real) -> real {
    return 2.0 * real_sinh(0.5 * x) * real_exp(0.5 * x);
}

// The sum of the squares of `count` normal numbers, less `count`, by Marsaglia and Tsang's method.
fn chi_squared_excess(count: real) -> real {
    if count < 2.0 {
        let draw = gaussian(FOR_THERMOSTAT, 0u, 1u);
        return count * (draw * draw - 1.0);
    }
    let shape = 0.5 * count - 1.0 / 3.0;
    for (var attempt = 0u; attempt < 64u; attempt++) {
        let draws = uniforms(FOR_THERMOSTAT, attempt, 1u);
        let normal = real(gaussian_pair(draws.xy).x);
        let x = normal * inverseSqrt(9.0 * shape);
        let cube_excess = x * (3.0 + x * (3.0 + x));
        // For a small x the closed form cancels to its series.
        var odds = -shape * x * x * x * x * (0.75 - 0.6 * x);
        if abs(x) > 0.03 {
            odds = 0.5 * normal * normal + shape * (3.0 * real_log(max(1.0 + x, real(1e-30))) - cube_excess);
        }
        if x > -1.0 && real(log(draws.z)) < odds {
            return 2.0 * shape * cube_excess - 2.0 / 3.0;
        }
    }
    return 0.0;
}

fn remember(change: real3) {
    let sum = wide_add(Wide(clock.bath, clock.bath_low), change);
    next.bath = sum.high;
    next.bath_low = sum.low;
}

// Stochastic velocity rescaling (Bussi, Donadio and Parrinello, 2007).
fn bussi(kinetic: real) {
    let fresh = 0.5 * thermal_energy() * settings.forgetting;
    let draw = gaussian(FOR_THERMOSTAT, 0u, 0u);
    let squares = draw * draw + settings.freedom - 1.0 + chi_squared_excess(settings.freedom - 1.0);
    let gain = fresh * squares - settings.forgetting * kinetic + 2.0 * draw * sqrt((1.0 - settings.forgetting) * kinetic * fresh);
    next.growth = gain / kinetic / (1.0 + sqrt(max(1.0 + gain / kinetic, real(0.0))));
    remember(real3(-gain, 0.0, 0.0));
}

fn kick_chain(link: i32, heat_ratio: real, dt: real) {
    let last = i32(settings.chain_length) - 1;
    if link > last {
        return;
    }
    let inner = settings.tau * next.frictions[max(link - 1, 0)];
    let drive = select(inner * inner * select(real(1.0), settings.freedom, link == 1), heat_ratio, link == 0);
    let damping = real_exp(-0.25 * dt * select(next.frictions[min(link + 1, 2)], real(0.0), link == last));
    next.frictions[link] = (next.frictions[link] * damping + 0.5 * dt * (drive - 1.0) / (settings.tau * settings.tau)) * damping;
}

// A chain of up to three (Martyna, Klein and Tuckerman, 1992), in four pieces.
fn nose_hoover(kinetic: real) {
    let dt = 0.25 * settings.dt;
    let heat_ratio = 2.0 * kinetic / (settings.freedom * thermal_energy());
    var integrals = real3();
    for (var turn = 0; turn < 24; turn++) {
        let place = turn % 6;
        if place == 3 {
            integrals += dt * select(real3(), next.frictions, vec3u(0u, 1u, 2u) < vec3u(settings.chain_length));
        }
        kick_chain(select(place - 3, 2 - place, place < 3), heat_ratio * real_exp(-2.0 * integrals.x), dt);
    }
    next.growth = growth_of(-integrals.x);
    remember(integrals);
}

// Stochastic cell rescaling (Bernetti and Bussi, 2020), from the kinetic and the virial stress along each axis.
fn barostat(stress: real3) {
    let volume = clock.lengths.x * clock.lengths.y * select(clock.lengths.z, real(1.0), FLAT);
    let excess = (stress + settings.tail_virial / volume) / volume - (settings.pressure + settings.pressure_rise * progress());
    let noise = gaussians(FOR_BAROSTAT, 0u) * sqrt(2.0 * thermal_energy() * settings.softness / volume);
    var strains = (settings.softness * excess + noise) * settings.moving;
    if settings.isotropic != 0u {
        strains = settings.moving * dot(strains, real3(1.0)) / dot(settings.moving, real3(1.0));
    }
    strains = clamp(strains, real3(-MOST_STRAIN), real3(MOST_STRAIN));
    let growth = real3(growth_of(strains.x), growth_of(strains.y), growth_of(strains.z));
    next.squeeze = -growth / (1.0 + growth);
    reshape(clock.lengths * growth, clock.tilt * growth.xxy);
}

fn reshape(length_change: real3, tilt_change: real3) {
    let lengths = wide_add(Wide(clock.lengths, clock.lengths_low), length_change);
    let tilt = wide_add(Wide(clock.tilt, clock.tilt_low), tilt_change);
    next.lengths = lengths.high;
    next.lengths_low = lengths.low;
    next.tilt = tilt.high;
    next.tilt_low = tilt.low;
    if !is_finite(next.lengths + next.tilt) || any(next.lengths < 0.5 * clock.lengths) {
        fail(BOUNDS_LOST, NONE, NONE);
    }

    // No separation has shrunk by more than this since the lists were built, so the rest of the skin is the leeway.
    let stretch = next.lengths / clock.anchor_lengths;
    let second = along_edges(fractions_of(real3(0.0, 1.0, 0.0), clock.anchor_lengths, clock.anchor_tilt), next.lengths, next.tilt);
    let third = along_edges(fractions_of(real3(0.0, 0.0, 1.0), clock.anchor_lengths, clock.anchor_tilt), next.lengths, next.tilt);
    let shear = real3(second.x, third.xy);
    let shrink = min(stretch.x, min(stretch.y, stretch.z)) - sqrt(dot(shear, shear));
    let leeway = 0.5 * (shrink * (settings.cutoff + 2.0 * settings.leeway) - settings.cutoff);
    next.squared_leeway = leeway * abs(leeway);

    let normals = transpose(real3x3(
        fractions_of(real3(1.0, 0.0, 0.0), next.lengths, next.tilt),
        fractions_of(real3(0.0, 1.0, 0.0), next.lengths, next.tilt),
        fractions_of(real3(0.0, 0.0, 1.0), next.lengths, next.tilt),
    ));
    let widths = inverseSqrt(real3(dot(normals[0], normals[0]), dot(normals[1], normals[1]), dot(normals[2], normals[2])));
    if any(abs(widths / settings.widths - 1.0) > real3(settings.latitude)) {
        status.outgrown = 1u;
        status.stop = clock.tick + 1u;
    }
}

// `totals` holds push·move, move² and push².
fn steer(totals: real3, largest_squared_push: real) {
    next.retreating = status.retreat;
    status.retreat = 0u;
    if next.retreating != 0u {
        next.step = clock.step;
        next.retreats_left = max(clock.retreats_left, 1u) - 1u;
        next.downhill = 0u;
        return;
    }
    // The last tick only tries the state, so that the host never sees one that is about to be taken back.
    let converged = sqrt(largest_squared_push) < settings.tolerance * move_per_force();
    if (converged || clock.tick + 1u == status.stop) && status.failed == 0u {
        status.converged = u32(converged);
        status.sound = 1u;
        status.stop = clock.tick;
        next = Clock();
        return;
    }
    next.retreats_left = 24u;
    next.downhill += 1u;
    var kept = real(1.0);
    if totals.x < 0.0 {
        next.pace = max(0.5 * clock.pace, real(1e-4));
        next.mixing = FIRST_MIXING;
        next.downhill = 0u;
        kept = 0.0;
    } else if next.downhill > 5u {
        next.pace = min(1.1 * clock.pace, real(100.0));
        next.mixing *= 0.99;
        kept = next.pace / clock.pace;
    }
    let quickening = next.pace / clock.pace;
    let steering = select(real(0.0), sqrt(totals.y / totals.z), totals.z > 0.0);
    next.blend = real3(kept * (1.0 - next.mixing), kept * next.mixing * steering + quickening * quickening, 0.0);
}

@compute @workgroup_size(WORKGROUP)
fn bath(@builtin(local_invocation_index) local: u32) {
    if idle() {
        return;
    }
    var normal = real4();
    var momentum = real4();
    var virial = real3();
    if MINIMIZES || BAROSTAT {
        normal = motion_total(0u, false, local);
    }
    let shear = motion_total(1u, MINIMIZES, local);
    if REMOVES_DRIFT {
        momentum = motion_total(2u, false, local);
    }
#if BAROSTAT
    virial = virial_total(local);
#end
    if local != 0u {
        return;
    }
    next = ticked_clock();
    next.growth = 0.0;
    var kinetic = 0.5 * shear.w;
    if momentum.w > 0.0 {
        next.drift = momentum.xyz / momentum.w;
        kinetic -= select(real(0.0), 0.5 * dot(next.drift, momentum.xyz), settings.bathed == 0u);
    }
    if BUSSI && kinetic > 0.0 && settings.freedom > 0.0 {
        bussi(kinetic);
    }
    if NOSE_HOOVER && settings.freedom > 0.0 {
        nose_hoover(kinetic);
    }
    if DEFORMS {
        reshape(settings.length_rates * settings.dt, settings.tilt_rates * settings.dt);
    } else if BAROSTAT {
        barostat(normal.xyz + virial);
    }
#if MINIMIZES
    steer(normal.xyz, shear.x);
#end
    next_clock = next;
}
