// Tersoff's potential: ½ Σⱼ f(r)·(A·e^(−λ₁r) − b·B·e^(−λ₂r)), where the order b of a bond falls with its competitors.

#import engine/three_body/centres

// The rows of an entry.
// Where the cutoff function starts to fall, where it ends, and π/4D.
const TERSOFF_FADE = 0u;
// γ, γc²/d², d² and cos θ₀.
const TERSOFF_ANGLE = 1u;
// λ₃, whether m is 3, n and ln β. With no β, n is zero.
const TERSOFF_ORDER = 2u;
// A/2, λ₁, B/2 and λ₂.
const TERSOFF_PAIR = 3u;

// The cutoff function and its slope. As a squared sine it keeps its digits near its end.
fn tersoff_fade(row: real4, r: real) -> real2 {
    if r <= row.x {
        return real2(1.0, 0.0);
    }
    let turn = real_sin_cos(row.z * max(row.y - r, real(0.0)));
    return turn.x * real2(turn.x, -2.0 * row.z * turn.y);
}

// b and its slope against ζ. The power of ζ can overflow, so it is kept as its logarithm.
fn bond_order(n: real, log_beta: real, zeta: real) -> real2 {
    if zeta < REAL_TINY || n == 0.0 {
        return real2(1.0, 0.0);
    }
    let log_power = n * (log_beta + real_log(zeta));
    let small = real_exp(-abs(log_power));
    let order = real_exp(-0.5 * (max(log_power, real(0.0)) + real_log(1.0 + small)) / n);
    return real2(order, -0.5 * order * select(small, real(1.0), log_power > 0.0) / (1.0 + small) / zeta);
}

// What the `other` bond adds to ζ of `bond`, and the slopes of that against their cosine and the length of each.
fn competition(entry: u32, bond: real4, other: real4, cosine: real) -> real4 {
    let fade = tersoff_fade(coefficients[entry + TERSOFF_FADE], other.w);
    let angle = coefficients[entry + TERSOFF_ANGLE];
    let off = cosine - angle.w;
    let inverse = 1.0 / (angle.z + off * off);
    let angular = angle.x + angle.y * off * off * inverse;

    let row = coefficients[entry + TERSOFF_ORDER];
    var radial = real2(1.0, 0.0);
    if row.x != 0.0 {
        let excess = row.x * (bond.w - other.w);
        let square = select(real(1.0), excess * excess, row.y != 0.0);
        // LAMMPS holds it under 10³⁰.
        radial = real2(real_exp(min(excess * square, real(69.0776))), row.x * square * (1.0 + 2.0 * row.y));
    }
    let by_length = fade.x * angular * radial.y;
    let by_cosine = fade.x * 2.0 * angle.y * off * (angle.z * inverse) * inverse;
    return radial.x * real4(fade.x * angular, by_cosine, by_length, fade.y * angular - by_length);
}

// The energy of a centre whose entries start at this row. Its bonds get their gradients.
fn tersoff(first_row: u32, count: u32, bonds: ptr<function, Bonds>, elements: ptr<function, Elements>, gradients: ptr<function, Gradients>) -> real {
    var energy = real(0.0);
    for (var j = 0u; j < count; j++) {
        let bond = (*bonds)[j];
        let entries = first_row + 4u * ELEMENTS * element_of_partner(elements, j);
        let own = entries + 4u * element_of_partner(elements, j);
        var zeta = real(0.0);
        for (var k = 0u; k < count; k++) {
            if k != j {
                zeta += competition(entries + 4u * element_of_partner(elements, k), bond, (*bonds)[k], dot(bond.xyz, (*bonds)[k].xyz)).x;
            }
        }
        let order = bond_order(coefficients[own + TERSOFF_ORDER].z, coefficients[own + TERSOFF_ORDER].w, zeta);
        let fade = tersoff_fade(coefficients[own + TERSOFF_FADE], bond.w);
        let pair = coefficients[own + TERSOFF_PAIR];
        let repulsion = pair.x * real_exp(-pair.y * bond.w);
        let attraction = pair.z * real_exp(-pair.w * bond.w);
        let unfaded = repulsion - order.x * attraction;
        energy += fade.x * unfaded;

        var gradient = (fade.y * unfaded + fade.x * (pair.w * order.x * attraction - pair.y * repulsion)) * bond.xyz;
        for (var k = 0u; k < count; k++) {
            if k != j {
                let other = (*bonds)[k];
                let cosine = dot(bond.xyz, other.xyz);
                let slopes = -fade.x * attraction * order.y * competition(entries + 4u * element_of_partner(elements, k), bond, other, cosine);
                gradient += slopes.y * cosine_gradient(bond, other, cosine) + slopes.z * bond.xyz;
                (*gradients)[k] += slopes.y * cosine_gradient(other, bond, cosine) + slopes.w * other.xyz;
            }
        }
        (*gradients)[j] += gradient;
    }
    return energy;
}
