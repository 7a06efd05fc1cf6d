//! Turns a backend's raw sums into the quantities that users read.

use glam::DVec3;
use indexmap::IndexMap;

use super::Simulation;
use crate::backend::Evaluation;
use crate::error::{Error, Result};
use crate::system::Interaction;

/// The state of a simulation at one step. Energies are totals; tensors are xx, yy, zz, xy, xz, yz.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// The step.
    pub step: u64,
    /// The simulated time.
    pub time: f64,
    /// From the kinetic energy and the degrees of freedom.
    pub temperature: f64,
    /// The sum of `terms`.
    pub potential: f64,
    /// With rotation.
    pub kinetic: f64,
    /// `potential` + `kinetic`.
    pub total: f64,
    /// What a thermostat conserves in place of `total`, where it has such a quantity.
    pub conserved: Option<f64>,
    /// Without rotation, and with the constraint forces.
    pub pressure: f64,
    /// The tensor whose mean diagonal is `pressure`.
    pub pressure_tensor: [f64; 6],
    /// The volume, or in two dimensions the area.
    pub volume: f64,
    /// The energy of each force, by name.
    pub terms: IndexMap<String, f64>,
    /// The part of `potential` from all pair forces but Coulomb's.
    pub van_der_waals: f64,
    /// The part of `potential` from Coulomb's force.
    pub coulomb: f64,
    /// Σ r⊗f, in energy: positive when repulsive, without the kinetic part and the constraint forces.
    pub virial: [f64; 6],
    /// Each particle's force in ascending id, if asked for.
    pub forces: Vec<DVec3>,
    /// Each particle's torque in the lab frame, if forces are asked for and particles have shapes.
    pub torques: Vec<DVec3>,
    /// Each particle's share of the energy, if asked for. The tail correction belongs to no particle.
    pub atom_energy: Vec<f64>,
    /// Each particle's share of the virial, likewise.
    pub atom_virial: Vec<[f64; 6]>,
}

/// What takes a pass over all particles to work out, and stays the same from one observation to the next.
pub(super) struct Constants {
    freedom: f64,
    /// The energy and the virial of each force's tail, times the volume.
    tails: Vec<(f64, f64)>,
}

impl Simulation {
    fn constants(&self) -> &Constants {
        self.constants.get_or_init(|| Constants {
            freedom: self.system.degrees_of_freedom(self.stage(), None).iter().sum(),
            tails: self.system.tail_corrections().into_iter().map(|tail| (tail.energy, tail.virial)).collect(),
        })
    }
}

impl Observation {
    pub(super) fn new(simulation: &Simulation, evaluation: Evaluation) -> Self {
        let Simulation { system, controls, .. } = simulation;
        let Evaluation { energies, virial, kinetic_tensor, forces, torques, atom_energy, atom_virial, .. } = evaluation;
        let volume = simulation.bounds().volume(system.dimensions);
        let (step, time) = (simulation.step(), simulation.time());
        let mut seen =
            Self { step, time, volume, virial, forces, torques, atom_energy, atom_virial, ..Self::default() };

        let &Constants { freedom, ref tails } = simulation.constants();
        for ((force, energy), (tail_energy, tail_virial)) in system.forces.iter().zip(energies).zip(tails) {
            if controls.groups >> force.group & 1 == 0 {
                continue;
            }
            let energy = energy + tail_energy / volume;
            seen.virial[..system.dimensions].iter_mut().for_each(|component| *component += tail_virial / volume);
            *seen.terms.entry(force.name.clone()).or_default() += energy;
            seen.potential += energy;
            match force.interaction {
                Interaction::Coulomb(_) => seen.coulomb += energy,
                Interaction::Bonded(_) | Interaction::External(_) => {}
                _ => seen.van_der_waals += energy,
            }
        }

        seen.kinetic = 0.5 * kinetic_tensor[..3].iter().sum::<f64>() + evaluation.rotational_energy;
        seen.total = seen.potential + seen.kinetic;
        seen.conserved = evaluation.bath_energy.map(|bath| seen.total + bath);
        seen.temperature = if freedom > 0.0 { 2.0 * seen.kinetic / (freedom * system.units.boltzmann()) } else { 0.0 };
        seen.pressure_tensor = std::array::from_fn(|component| {
            let stress = kinetic_tensor[component] + seen.virial[component] + evaluation.constraint_virial[component];
            stress / volume * system.units.pressure()
        });
        seen.pressure = seen.pressure_tensor[..system.dimensions].iter().sum::<f64>() / system.dimensions as f64;
        seen
    }

    /// Fails if any number is not finite, and names the particles, given by their `ids`, where it can.
    pub(super) fn check_finite(&self, ids: &[u64]) -> Result<()> {
        const MOST_NAMED: usize = 8;
        let is_finite = |index: usize| {
            [&self.forces, &self.torques].iter().filter_map(|vectors| vectors.get(index)).all(|each| each.is_finite())
                && self.atom_energy.get(index).is_none_or(|energy| energy.is_finite())
                && self.atom_virial.get(index).is_none_or(|virial| virial.iter().all(|part| part.is_finite()))
        };
        let indices = 0..self.forces.len().max(self.atom_energy.len());
        let culprits: Vec<u64> =
            indices.filter(|&index| !is_finite(index)).map(|index| ids[index]).take(MOST_NAMED).collect();
        // Every other total enters one of these.
        let totals = [self.total, self.temperature, self.pressure, self.conserved.unwrap_or_default()];
        if culprits.is_empty() && totals.iter().chain(&self.pressure_tensor).all(|total| total.is_finite()) {
            return Ok(());
        }
        let named: Vec<String> = culprits.iter().map(u64::to_string).collect();
        let what = match named.is_empty() {
            true => "the energy or the pressure is not finite".to_owned(),
            false => format!("the force or energy of particles {} is not finite", named.join(", ")),
        };
        let cause = "particles overlap, or the time step is too long";
        Err(Error::run(format!("at step {}, {what}; most likely {cause}", self.step)).involving(culprits))
    }
}
