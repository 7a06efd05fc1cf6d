// Takes out the velocity of the centre of mass.

#import engine/dynamics/reduce
#define TALLIES_MOMENTUM

#provides decide
fn find_drift() {
    let momentum = totals.tally.momentum;
    if momentum.w > 0.0 {
        let drift = momentum.xyz / momentum.w;
        next.states.rescaling.drift = drift;
        totals.kinetic -= select(real(0.0), 0.5 * dot(drift * heated_axes(), momentum.xyz), settings.stepping.thermostatted == 0u);
    }
}
