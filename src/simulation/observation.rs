//! Turns a backend's raw sums into the quantities that users read.

use glam::DVec3;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::backend::{Evaluation, Passed};
use crate::error::{Error, Result};
use crate::system::totals::Totals;
use crate::system::{Failure, Fault, System, TailCorrection};

/// The state of a simulation at one step. Energies are totals; tensors are xx, yy, zz, xy, xz, yz.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// The box's extent along each axis.
    pub lengths: DVec3,
    /// Which of a scene's replicas it is of. Under exchange, a replica takes its number along to other `params`.
    pub replica: Option<usize>,
    /// The number of particles, if a stage pours some or lets some out.
    pub particles: Option<usize>,
    /// The energy of each force, by name.
    pub terms: IndexMap<String, f64>,
    /// The value of each of the scene's `variables`.
    pub variables: IndexMap<String, f64>,
    /// The derivative of `potential` by each global among the system's `derivatives`.
    pub derivatives: IndexMap<String, f64>,
    /// The values of the scene's `params`.
    pub params: IndexMap<String, f64>,
    /// The part of `potential` from all pair forces but Coulomb's.
    pub van_der_waals: f64,
    /// The part of `potential` from Coulomb's force.
    pub coulomb: f64,
    /// Σ r⊗f, in energy: positive when repulsive, without the kinetic part and the constraint forces. The friction
    /// and noise of DPD count.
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
    pub tails: Vec<TailCorrection>,
    tail_derivatives: Vec<f64>,
    mass: f64,
}

impl Simulation {
    /// To be called when the system has changed.
    pub(super) fn forget_constants(&mut self) {
        self.revision = super::new_revision();
        self.constants.take();
        self.pushed.take();
    }

    pub(super) fn constants(&self) -> &Constants {
        self.constants.get_or_init(|| Constants {
            freedom: self.system.degrees_of_freedom(self.stage(), None).iter().sum(),
            tails: self.system.tail_corrections(),
            tail_derivatives: self.system.tail_derivatives(self.controls.groups),
            mass: self.system.particles.masses.iter().sum(),
        })
    }

    /// That of all particles.
    pub(crate) fn mass(&self) -> f64 {
        self.constants().mass
    }
}

impl Observation {
    pub(super) fn new(simulation: &Simulation, Passed { step, bounds, evaluation }: Passed) -> Self {
        let Simulation { system, controls, .. } = simulation;
        let Evaluation { energies, virial, kinetic_tensor, forces, torques, atom_energy, atom_virial, .. } = evaluation;
        let volume = bounds.volume(system.dimensions);
        let &Constants { freedom, ref tails, ref tail_derivatives, .. } = simulation.constants();
        let Totals { potential, terms, van_der_waals, coulomb, virial } =
            system.totals(controls.groups, energies, virial, tails, volume);
        let derivatives =
            evaluation.derivatives.into_iter().zip(tail_derivatives).map(|(own, tail)| own + tail / volume);
        let kinetic = 0.5 * kinetic_tensor[..3].iter().sum::<f64>() + evaluation.rotational_energy;
        let pressure_tensor: [f64; 6] = std::array::from_fn(|component| {
            let stress = kinetic_tensor[component] + virial[component] + evaluation.constraint_virial[component];
            stress / volume * system.units.pressure()
        });
        Self {
            step,
            time: simulation.time_at(step),
            temperature: if freedom > 0.0 { 2.0 * kinetic / (freedom * system.units.boltzmann()) } else { 0.0 },
            potential,
            kinetic,
            total: potential + kinetic,
            conserved: evaluation.bath_energy.map(|bath| potential + kinetic + bath),
            pressure: pressure_tensor[..system.dimensions].iter().sum::<f64>() / system.dimensions as f64,
            pressure_tensor,
            volume,
            lengths: bounds.lengths,
            replica: simulation.replica,
            particles: simulation.is_open().then_some(system.len()),
            terms,
            variables: system.variables.formulas.keys().cloned().zip(evaluation.variables).collect(),
            derivatives: system.derivatives.iter().cloned().zip(derivatives).collect(),
            params: system.params.clone(),
            van_der_waals,
            coulomb,
            virial,
            forces,
            torques,
            atom_energy,
            atom_virial,
        }
    }

    /// Fails if any number is not finite, and names the particles where it can.
    pub(super) fn check_finite(&self, system: &System) -> Result<()> {
        let is_finite = |index: usize| {
            [&self.forces, &self.torques].iter().filter_map(|vectors| vectors.get(index)).all(|each| each.is_finite())
                && self.atom_energy.get(index).is_none_or(|energy| energy.is_finite())
                && self.atom_virial.get(index).is_none_or(|virial| virial.iter().all(|part| part.is_finite()))
        };
        let indices = 0..self.forces.len().max(self.atom_energy.len());
        let mut culprits = indices.filter(|&index| !is_finite(index)).peekable();
        let named = self
            .variables
            .iter()
            .map(|own| ("variable", own))
            .chain(self.derivatives.iter().map(|own| ("derivative by", own)));
        if let Some((what, (name, _))) = named.into_iter().find(|(_, (_, value))| !value.is_finite()) {
            return Err(Error::run(format!("at step {}, the {what} `{name}` is not finite", self.step)));
        }
        // Every other total enters one of these.
        let totals = [self.total, self.temperature, self.pressure, self.conserved.unwrap_or_default()];
        if culprits.peek().is_none() && totals.iter().chain(&self.pressure_tensor).all(|total| total.is_finite()) {
            return Ok(());
        }
        Err(Fault::new(Failure::NotFinite, culprits).error(system, self.step))
    }
}
