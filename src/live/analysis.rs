//! g(r), and the distribution of speeds beside Maxwell's.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_2_PI;

use crate::backend::Shown;
use crate::error::Result;
use crate::measure::{Histogram, Rdf, Snapshot, Speeds};
use crate::simulation::Simulation;
use crate::system::System;

const DISTANCE_BINS: usize = 120;
const SPEED_BINS: usize = 40;
const CURVE_POINTS: usize = 120;
/// The weight of the earlier samples in a running g(r).
const MEMORY: f64 = 0.6;

#[derive(Clone, Default)]
pub(crate) struct Curves {
    pub pair_distribution: Vec<[f64; 2]>,
    /// The outline of the histogram.
    pub speeds: Vec<[f64; 2]>,
    /// What equilibrium at the present temperature would give. It is empty where particles are held to each other.
    pub maxwell: Vec<[f64; 2]>,
}

/// The histograms for one revision of a simulation.
pub(super) struct Analysis {
    pub revision: u64,
    rdf: Rdf,
    speeds: Speeds,
    /// Each mass of the particles that move, with the share of all particles that have about that.
    masses: Vec<(f64, f64)>,
}

impl Analysis {
    /// The simulation must have particles.
    pub fn new(simulation: &Simulation) -> Result<Self> {
        let (system, bounds) = (simulation.description(), simulation.bounds());
        let spacing = (bounds.volume(system.dimensions) / system.len() as f64).powf(1.0 / system.dimensions as f64);
        let narrowest = bounds.widths().to_array().into_iter().take(system.dimensions).fold(f64::MAX, f64::min);
        let reach = (4.0 * spacing).min(0.45 * narrowest);
        let reach = if system.cutoff() > 0.0 { reach.min(4.0 * system.cutoff()) } else { reach };
        // Masses that share their first six bits count as one.
        let mut alike = BTreeMap::<u64, (f64, f64)>::new();
        for index in (0..system.len()).filter(|&index| !system.is_frozen(simulation.stage(), index)) {
            let mass = system.particles.masses[index];
            let (sum, count) = alike.entry(mass.to_bits() >> 46).or_default();
            (*sum, *count) = (*sum + mass, *count + 1.0);
        }
        Ok(Self {
            revision: simulation.revision(),
            rdf: Rdf::new(system, None, reach, DISTANCE_BINS)?,
            speeds: Speeds::new(system, SPEED_BINS)?,
            masses: alike.into_values().map(|(sum, count)| (sum / count, count / system.len() as f64)).collect(),
        })
    }

    pub fn measure(&mut self, simulation: &mut Simulation, temperature: f64) -> Result<Curves> {
        let view = Snapshot::prepare_showing(simulation, Shown::Velocities)?;
        let (snapshot, system) = (Snapshot::with(simulation, view), simulation.description());
        let thermal = thermal_speed(system, temperature, system.lightest_mass().min(f64::MAX));
        // Rounding up to a step of the scale keeps the bins still while the temperature wavers.
        let highest = if thermal > 0.0 { 1.25_f64.powf((4.5 * thermal).log(1.25).ceil()) } else { 1.0 };
        let (width, bars) =
            (highest / SPEED_BINS as f64, self.speeds.density(&snapshot, highest)?.into_iter().enumerate());
        self.rdf.sums_mut().iter_mut().for_each(|sum| *sum *= MEMORY);
        self.rdf.add(&snapshot)?;

        let is_free = system.constraints.is_empty() && system.bodies.is_empty() && thermal > 0.0;
        let speeds = (0..=CURVE_POINTS).filter(|_| is_free).map(|point| highest * point as f64 / CURVE_POINTS as f64);
        Ok(Curves {
            pair_distribution: self.rdf.table().rows.iter().map(|row| [row[0], row[1]]).collect(),
            speeds: bars.flat_map(|(bin, density)| [bin, bin + 1].map(|edge| [edge as f64 * width, density])).collect(),
            maxwell: speeds.map(|speed| [speed, self.maxwell(system, temperature, speed)]).collect(),
        })
    }

    fn maxwell(&self, system: &System, temperature: f64, speed: f64) -> f64 {
        let density = |&(mass, share): &(f64, f64)| {
            let thermal = thermal_speed(system, temperature, mass);
            let reduced = speed / thermal;
            let shell = if system.dimensions == 2 { reduced } else { FRAC_2_PI.sqrt() * reduced * reduced };
            share * shell * (-0.5 * reduced * reduced).exp() / thermal
        };
        self.masses.iter().map(density).sum()
    }
}

/// The standard deviation of one component of the velocity.
fn thermal_speed(system: &System, temperature: f64, mass: f64) -> f64 {
    (system.units.boltzmann() * temperature / (mass * system.units.inertia())).sqrt()
}
