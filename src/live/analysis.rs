//! g(r), and the distribution of speeds beside Maxwell's.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_2_PI;

use glam::DVec3;

use crate::backend::Shown;
use crate::error::Result;
use crate::measure::{Histogram, Rdf, Snapshot, Speeds};
use crate::simulation::Simulation;
use crate::system::{System, by_root, roots};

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
    /// What equilibrium at the present temperature would give.
    pub maxwell: Vec<[f64; 2]>,
    /// Whether the speeds are those of the centres of mass of rigid groups.
    pub is_of_groups: bool,
}

/// The histograms for one revision of a simulation.
pub(super) struct Analysis {
    pub revision: u64,
    rdf: Rdf,
    speeds: Speeds,
    /// See [`rigid_groups`].
    groups: Option<Vec<Vec<u32>>>,
    /// Each mass of the particles or groups that move, with the share of all that have about that.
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
        let (groups, moves) = (rigid_groups(system), |index: usize| !system.is_frozen(simulation.stage(), index));
        let moving: Vec<f64> = match &groups {
            Some(groups) => {
                groups.iter().filter(|atoms| moves(atoms[0] as usize)).map(|atoms| mass_of(system, atoms)).collect()
            }
            None => {
                (0..system.len()).filter(|&index| moves(index)).map(|index| system.particles.masses[index]).collect()
            }
        };
        // Masses that share their first six bits count as one.
        let (mut alike, all) = (BTreeMap::<u64, (f64, f64)>::new(), groups.as_ref().map_or(system.len(), Vec::len));
        for mass in moving {
            let (sum, count) = alike.entry(mass.to_bits() >> 46).or_default();
            (*sum, *count) = (*sum + mass, *count + 1.0);
        }
        Ok(Self {
            revision: simulation.revision(),
            rdf: Rdf::new(system, None, reach, DISTANCE_BINS)?,
            speeds: Speeds::new(system, SPEED_BINS)?,
            groups,
            masses: alike.into_values().map(|(sum, count)| (sum / count, count / all as f64)).collect(),
        })
    }

    pub fn measure(&mut self, simulation: &mut Simulation, temperature: f64) -> Result<Curves> {
        let lightest = self.masses.first().map_or(f64::MAX, |&(mass, _)| mass);
        let thermal = thermal_speed(simulation.description(), temperature, lightest);
        // Rounding up to a step of the scale keeps the bins still while the temperature wavers.
        let highest = if thermal > 0.0 { 1.25_f64.powf((4.5 * thermal).log(1.25).ceil()) } else { 1.0 };
        let of_groups = match &self.groups {
            Some(groups) => {
                let system = simulation.system()?;
                Some(self.speeds.density_of(groups.iter().map(|atoms| speed_of(system, atoms)), highest))
            }
            None => None,
        };
        let view = Snapshot::prepare_showing(simulation, Shown::Velocities)?;
        let (snapshot, system) = (Snapshot::with(simulation, view), simulation.description());
        let densities = of_groups.map_or_else(|| self.speeds.density(&snapshot, highest), Ok)?;
        let (width, bars) = (highest / SPEED_BINS as f64, densities.into_iter().enumerate());
        self.rdf.sums_mut().iter_mut().for_each(|sum| *sum *= MEMORY);
        self.rdf.add(&snapshot)?;

        let speeds =
            (0..=CURVE_POINTS).filter(|_| thermal > 0.0).map(|point| highest * point as f64 / CURVE_POINTS as f64);
        Ok(Curves {
            pair_distribution: self.rdf.table().rows.iter().map(|row| [row[0], row[1]]).collect(),
            speeds: bars.flat_map(|(bin, density)| [bin, bin + 1].map(|edge| [edge as f64 * width, density])).collect(),
            maxwell: speeds.map(|speed| [speed, self.maxwell(system, temperature, speed)]).collect(),
            is_of_groups: self.groups.is_some(),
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

/// The particles with mass, in the groups that constraints and bodies hold together, if there are any such.
///
/// The speeds of those particles do not follow Maxwell's distribution, but those of the groups' centres of mass do.
fn rigid_groups(system: &System) -> Option<Vec<Vec<u32>>> {
    if system.constraints.is_empty() && system.bodies.is_empty() {
        return None;
    }
    let within = system.bodies.iter().flat_map(|body| body.sites.iter().map(|&site| [body.sites[0], site]));
    let roots = roots(system.len(), within.chain(system.constraints.iter().map(|constraint| constraint.atoms)));
    let atoms = (0..system.len() as u32).filter(|&atom| system.particles.masses[atom as usize] > 0.0);
    Some(by_root(atoms.collect(), &roots))
}

fn mass_of(system: &System, atoms: &[u32]) -> f64 {
    atoms.iter().map(|&atom| system.particles.masses[atom as usize]).sum()
}

/// The speed of the centre of mass.
fn speed_of(system: &System, atoms: &[u32]) -> f64 {
    let momentum = |&atom: &u32| system.particles.masses[atom as usize] * system.state.velocities[atom as usize];
    atoms.iter().map(momentum).sum::<DVec3>().length() / mass_of(system, atoms)
}

/// The standard deviation of one component of the velocity.
fn thermal_speed(system: &System, temperature: f64, mass: f64) -> f64 {
    (system.units.boltzmann() * temperature / (mass * system.units.inertia())).sqrt()
}
