// Stillinger and Weber's potential: a pair term, and a penalty on each angle between two bonds.

#import engine/three_body/centres

// The rows of an entry.
// The cutoff, σ, aσ and γ.
const SW_RANGE = 0u;
// Aε/2, B, p and q.
const SW_PAIR = 1u;
// λε/2 and cos θ₀, and the same with the two bonds in the other order.
const SW_ANGLE = 2u;

// The energy of a centre whose entries start at this row. Its bonds get their gradients.
fn stillinger_weber(first_row: u32, count: u32, bonds: ptr<function, Bonds>, elements: ptr<function, Elements>, gradients: ptr<function, Gradients>) -> real {
    var energy = real(0.0);
    // Each bond's factor in its angles, and the slope of that one's logarithm.
    var arm_factors: array<real2, ROOM>;
    for (var j = 0u; j < count; j++) {
        let bond = (*bonds)[j];
        let entries = first_row + 3u * ELEMENTS * element_of_partner(elements, j);
        let range = coefficients[entries + 3u * element_of_partner(elements, j) + SW_RANGE];
        if bond.w >= range.x {
            continue;
        }
        let pair = coefficients[entries + 3u * element_of_partner(elements, j) + SW_PAIR];
        let decay = range.y / (bond.w - range.z);
        let decay_slope = -decay * decay / range.y;
        let log_ratio = real_log(range.y / bond.w);
        let repulsion = pair.y * real_exp(pair.z * log_ratio);
        let attraction = real_exp(pair.w * log_ratio);
        let scale = pair.x * real_exp(decay);
        energy += scale * (repulsion - attraction);
        var gradient = scale * ((repulsion - attraction) * decay_slope - (pair.z * repulsion - pair.w * attraction) / bond.w) * bond.xyz;

        let arm = real2(real_exp(range.w * decay), range.w * decay_slope);
        arm_factors[j] = arm;
        for (var k = 0u; k < j; k++) {
            let other = (*bonds)[k];
            let cosine = dot(bond.xyz, other.xyz);
            let angle = coefficients[entries + 3u * element_of_partner(elements, k) + SW_ANGLE];
            let off = cosine - angle.yw;
            let pull = arm.x * arm_factors[k].x * angle.xz * off;
            let penalty = dot(pull, off);
            let by_cosine = 2.0 * (pull.x + pull.y);
            energy += penalty;
            gradient += by_cosine * cosine_gradient(bond, other, cosine) + penalty * arm.y * bond.xyz;
            (*gradients)[k] += by_cosine * cosine_gradient(other, bond, cosine) + penalty * arm_factors[k].y * other.xyz;
        }
        (*gradients)[j] = gradient;
    }
    return energy;
}
