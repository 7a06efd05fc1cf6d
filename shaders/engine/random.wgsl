// Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011) on the seed, the step, a purpose
// and two tags. The reference draws the same numbers.

#import engine/clock

const FOR_VELOCITY = 0u;
const FOR_SPIN = 1u;
const FOR_DISPLACEMENT = 2u;
const FOR_TURN = 3u;
const FOR_PAIR = 4u;
const FOR_THERMOSTAT = 5u;
const FOR_BAROSTAT = 6u;

// The high and the low word of a product.
fn long_product(a: u32, b: u32) -> vec2u {
#if LONG_INTEGERS
    let product = u64(a) * u64(b);
    return vec2u(u32(product >> 32u), u32(product));
#else
    let first = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    return vec2u((a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u), a * b);
#end
}

fn philox_round(state: vec4u, seed: vec2u, round: u32) -> vec4u {
    let key = seed + round * vec2u(0x9e3779b9u, 0xbb67ae85u);
    let first = long_product(0xd2511f53u, state.x);
    let second = long_product(0xcd9e8d57u, state.z);
    return vec4u(second.x ^ state.y ^ key.x, second.y, first.x ^ state.w ^ key.y, first.y);
}

fn philox(counter: vec4u, seed: vec2u) -> vec4u {
    var state = counter;
    for (var round = 0u; round < 10u; round++) {
        state = philox_round(state, seed, round);
    }
    return state;
}

// Four numbers above 0 and up to 1.
fn seeded_uniforms(seed: vec2u, purpose: u32, first: u32, second: u32) -> vec4f {
    return (vec4f(philox(vec4u(first, second, clock.step.x, (clock.step.y << 8u) | purpose), seed)) + 0.5) * UNIT;
}

fn uniforms(purpose: u32, first: u32, second: u32) -> vec4f {
    return seeded_uniforms(settings.seed, purpose, first, second);
}

// Noise needs no more than f32 and the built-in functions, which are at their best between −π and π.
fn gaussian_pair(draws: vec2f) -> vec2f {
    let angle = (2.0 * draws.y - 1.0) * PI;
    return -sqrt(max(-2.0 * log(draws.x), 0.0)) * vec2f(cos(angle), sin(angle));
}

fn gaussian(purpose: u32, first: u32, second: u32) -> real {
    return real(gaussian_pair(uniforms(purpose, first, second).xy).x);
}

fn gaussians(purpose: u32, tag: u32) -> real3 {
    let draws = uniforms(purpose, tag, 0u);
    return real3(vec3f(gaussian_pair(draws.xy), gaussian_pair(draws.zw).x));
}
