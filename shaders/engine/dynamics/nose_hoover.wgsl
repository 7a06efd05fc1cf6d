// A Nosé-Hoover chain of up to three thermostats (Martyna, Klein and Tuckerman, 1992).

#import engine/dynamics/reduce

#shared
struct NoseHoover {
    tau: real,
    // The degrees of freedom that the thermostat acts on.
    freedom: real,
    chain_length: u32,
}

#shared
struct Chain {
    frictions: real3,
    // Their integrals over time, in two parts for more digits.
    integrals: real3,
    integrals_low: real3,
}

fn kick_chain(link: i32, heat_ratio: real, dt: real) {
    let last = i32(settings.methods.nose_hoover.chain_length) - 1;
    if link > last {
        return;
    }
    let frictions = next.states.chain.frictions;
    let inner = settings.methods.nose_hoover.tau * frictions[max(link - 1, 0)];
    let drive = select(inner * inner * select(real(1.0), settings.methods.nose_hoover.freedom, link == 1), heat_ratio, link == 0);
    let damping = real_exp(-0.25 * dt * select(frictions[min(link + 1, 2)], real(0.0), link == last));
    let kicked = (frictions[link] * damping + 0.5 * dt * (drive - 1.0) / (settings.methods.nose_hoover.tau * settings.methods.nose_hoover.tau)) * damping;
    next.states.chain.frictions = select(frictions, real3(kicked), vec3(0, 1, 2) == vec3(link));
}

// The chain takes the time until the next coupling in four pieces.
#provides decide
fn advance_chain() {
    if settings.methods.nose_hoover.freedom <= 0.0 {
        return;
    }
    let dt = 0.25 * coupling_dt();
    let heat_ratio = 2.0 * totals.kinetic / (settings.methods.nose_hoover.freedom * thermal_energy());
    var integrals = real3();
    for (var turn = 0; turn < 24; turn++) {
        let place = turn % 6;
        if place == 3 {
            integrals += dt * select(real3(), next.states.chain.frictions, vec3u(0u, 1u, 2u) < vec3u(settings.methods.nose_hoover.chain_length));
        }
        kick_chain(select(place - 3, 2 - place, place < 3), heat_ratio * real_exp(-2.0 * integrals.x), dt);
    }
    next.states.rescaling.growth = growth_of(-integrals.x);
    let sum = wide_add(Wide(clock.states.chain.integrals, clock.states.chain.integrals_low), integrals);
    next.states.chain.integrals = sum.high;
    next.states.chain.integrals_low = sum.low;
}
