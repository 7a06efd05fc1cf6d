// Electrostatics between two charges of 1, as the energy and its slope against r².

// erfc(αr)/r
fn damped_coulomb(squared: real, alpha: real) -> real2 {
    let inverse = inverseSqrt(squared);
    let energy = real_erfc(alpha * squared * inverse) * inverse;
    let gaussian = real(1.1283791670955126) * alpha * real_exp(-alpha * alpha * squared);
    return real2(energy, -0.5 * (energy + gaussian) * inverse * inverse);
}

// 1/r
fn bare_coulomb(squared: real) -> real2 {
    let inverse = inverseSqrt(squared);
    return real2(inverse, -0.5 * inverse * inverse * inverse);
}

// constant + linear·r + quadratic·r²
fn coulomb_polynomial(squared: real, terms: real3) -> real2 {
    let inverse = inverseSqrt(squared);
    return real2(terms.x + squared * (terms.y * inverse + terms.z), 0.5 * terms.y * inverse + terms.z);
}

// erf(αr)/r, which is smooth at zero, where the closed form of its slope cancels.
fn smeared_coulomb(squared: real, alpha: real) -> real2 {
    let z = alpha * alpha * squared;
    let scale = real(1.1283791670955126) * alpha;
    if z < select(real(0.05), real(1e-3), DOUBLE) {
        let energy = 1.0 + z * (-1.0 / 3.0 + z * (1.0 / 10.0 + z * (-1.0 / 42.0 + z / 216.0)));
        let slope = -1.0 / 3.0 + z * (1.0 / 5.0 + z * (-1.0 / 14.0 + z * (1.0 / 54.0 - z / 264.0)));
        return scale * real2(energy, alpha * alpha * slope);
    }
    let inverse = inverseSqrt(squared);
    let energy = real_erf(alpha * squared * inverse) * inverse;
    return real2(energy, 0.5 * (scale * real_exp(-z) - energy) * inverse * inverse);
}
