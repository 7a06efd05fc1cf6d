// Stochastic cell rescaling (Bernetti and Bussi, 2020).

#import engine/random
#import engine/dynamics/box_change
#define TALLIES_NORMAL

#shared
struct Barostat {
    // In energy per volume, at the start of the stage, and its rise over the stage.
    pressure: real,
    pressure_rise: real,
    // An edge's strain at a coupling, for each unit of excess pressure.
    softness: real,
    // The tail's virial along one axis, times the volume.
    tail_virial: real,
    isotropic: u32,
}

// The most that an edge is strained at once, so that a bad start cannot tear the box apart.
const MOST_STRAIN = 0.1;

#provides decide
fn rescale_cell() {
    let stress = totals.tally.normal.xyz + totals.virial;
    let volume = clock.lengths.x * clock.lengths.y * select(clock.lengths.z, real(1.0), FLAT);
    let excess = (stress + settings.methods.barostat.tail_virial / volume) / volume - (settings.methods.barostat.pressure + settings.methods.barostat.pressure_rise * progress());
    let noise = gaussians(FOR_BAROSTAT, 0u) * sqrt(2.0 * thermal_energy() * settings.methods.barostat.softness / volume);
    var strains = (settings.methods.barostat.softness * excess + noise) * settings.stepping.moving;
    if settings.methods.barostat.isotropic != 0u {
        strains = settings.stepping.moving * dot(strains, real3(1.0)) / dot(settings.stepping.moving, real3(1.0));
    }
    strains = clamp(strains, real3(-MOST_STRAIN), real3(MOST_STRAIN));
    let growth = real3(growth_of(strains.x), growth_of(strains.y), growth_of(strains.z));
    next.states.rescaling.squeeze = -growth / (1.0 + growth);
    reshape(clock.lengths * growth, clock.tilt * growth.xxy);
}
