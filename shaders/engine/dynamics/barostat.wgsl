// Stochastic cell rescaling (Bernetti and Bussi, 2020).

#import engine/random
#import engine/dynamics/pressure_target
#define TALLIES_NORMAL

// The most that an edge is strained at once, so that a bad start cannot tear the box apart.
const MOST_STRAIN = 0.1;

#provides decide
fn rescale_cell() {
    // An edge's strain at a coupling, for each unit of excess pressure.
    let softness = settings.methods.softness;
    let spread = sqrt(2.0 * thermal_energy() * softness / box_volume());
    let excess = excess_pressure(Strain(totals.tally.normal.xyz, totals.tally.shear.xyz));
    var strain = Strain(softness * excess.normal + spread * gaussians(FOR_BAROSTAT, 0u), real3());
#if FLEXIBLE
    strain.shear = softness * excess.shear + spread * gaussians(FOR_BAROSTAT, 1u);
#end
    strain = allowed(strain);
    let limit = real3(MOST_STRAIN);
    strain = Strain(clamp(strain.normal, -limit, limit), clamp(strain.shear, -limit, limit));
    let growth = strain_box(strain);
    next.states.rescaling.squeeze = -growth / (1.0 + growth);
#if FLEXIBLE
    // The upper triangle of the inverse of the strain's matrix, for velocities that the squeeze has already scaled.
    let shear = strain.shear / (1.0 + growth.xxy);
    next.states.unshear = real3(-shear.x, shear.x * shear.z - shear.y, -shear.z);
#end
}

#if FLEXIBLE
#provides before_kick
fn unshear_velocity(slot: u32, properties: Properties, motion: Motion) -> Motion {
    if !has_decided() {
        return motion;
    }
    let parts = clock_after().states.unshear * motion.velocity.high.yzz;
    return accelerate(motion, real3(parts.x + parts.y, parts.z, 0.0), real3());
}
#end
