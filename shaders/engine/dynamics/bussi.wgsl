// Stochastic velocity rescaling (Bussi, Donadio and Parrinello, 2007).

#import engine/random
#import engine/dynamics/reduce

#shared
struct Bussi {
    // 1 − c, where c is the part of its kinetic energy that the system keeps from one coupling to the next.
    forgetting: real,
    // The degrees of freedom that the thermostat acts on.
    freedom: real,
}

// The energy that the thermostat has taken, in two parts for more digits.
#shared
struct BussiState {
    heat: real,
    heat_low: real,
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

#provides decide
fn rescale_stochastically() {
    let kinetic = totals.kinetic;
    if !(kinetic > 0.0 && settings.methods.bussi.freedom > 0.0) {
        return;
    }
    let fresh = 0.5 * thermal_energy() * settings.methods.bussi.forgetting;
    let draw = gaussian(FOR_THERMOSTAT, 0u, 0u);
    let squares = draw * draw + settings.methods.bussi.freedom - 1.0 + chi_squared_excess(settings.methods.bussi.freedom - 1.0);
    let gain = fresh * squares - settings.methods.bussi.forgetting * kinetic + 2.0 * draw * sqrt((1.0 - settings.methods.bussi.forgetting) * kinetic * fresh);
    next.states.rescaling.growth = gain / kinetic / (1.0 + sqrt(max(1.0 + gain / kinetic, real(0.0))));
    let before = clock.states.bussi;
    let heat = wide_add(Wide(real3(before.heat), real3(before.heat_low)), real3(-gain));
    next.states.bussi = BussiState(heat.high.x, heat.low.x);
}
