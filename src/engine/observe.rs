//! Energies, forces, the state and the view. An observation has kernels of its own and writes only scratch buffers,
//! so it cannot change a trajectory, and a step that nobody observes computes no energy.

use std::sync::Arc;

use glam::{DVec3, DVec4};

use super::Engine;
use super::blueprint::{PLAIN_WORKGROUP, Purpose};
use super::faults::Faults;
use super::resources::Fetched;
use super::shared::{decode_real4, tensor};
use super::{constraints, store};
use crate::backend::{Evaluation, ParticleView, PendingState, Request};
use crate::error::Result;
use crate::system::{Dynamics, State};

impl Engine {
    /// Records the observation for `purpose`, after a rebuild if one is due.
    pub(super) fn record_observation(&mut self, purpose: Purpose) -> Result<wgpu::CommandEncoder> {
        self.run(0)?;
        self.prepare(purpose)?;
        self.arm(1);
        Ok(self.resources.record(&self.programs[&purpose], self.parity))
    }

    pub(super) fn observe(&mut self, request: Request) -> Result<Evaluation> {
        let purpose = match request {
            Request { per_atom: true, .. } => Purpose::PerAtom,
            Request { forces: true, .. } => Purpose::Forces,
            _ => Purpose::Totals,
        };
        let encoder = self.record_observation(purpose)?;
        let blueprint = &self.blueprint;
        let (quad, count) = (blueprint.quad(), blueprint.count as usize);
        let per_particle = |wanted: bool| if wanted { count * quad } else { 0 };
        let wanted = [
            ("faults", size_of::<Faults>()),
            ("force_sums", blueprint.force_rows() as usize * (2 + blueprint.energy_rows as usize) * quad),
            ("motion_sums", blueprint.motion_rows() as usize * 3 * quad),
            ("constraint_sums", constraints::sums_bytes(blueprint)),
            ("atom_force", per_particle(purpose != Purpose::Totals)),
            ("atom_torque", per_particle(request.forces && blueprint.traits.shaped)),
            ("atom_virial", 2 * per_particle(request.per_atom)),
        ];
        let mut fetch = std::mem::take(&mut self.results);
        self.resources.request(&mut fetch, encoder, self.parity, &wanted)?;
        let evaluation = self.resources.receive(&mut fetch, |fetched| self.read_evaluation(fetched, request));
        self.results = fetch;
        evaluation?
    }

    fn read_evaluation(&self, fetched: Fetched<'_>, request: Request) -> Result<Evaluation> {
        let faults: Faults = bytemuck::pod_read_unaligned(fetched.get("faults"));
        if faults.count > 0 {
            return Err(self.failure(&faults));
        }
        let (double, quad) = (self.blueprint.double(), self.blueprint.quad());
        let quads = |name: &str| {
            let data = fetched.get(name);
            (0..data.len() / quad).map(move |index| decode_real4(data, index, double))
        };
        let totals = |name: &str, width: usize| {
            let mut totals = vec![DVec4::ZERO; width];
            quads(name).enumerate().for_each(|(index, part)| totals[index % width] += part);
            totals
        };
        let (forces, motion) =
            (totals("force_sums", 2 + self.blueprint.energy_rows as usize), totals("motion_sums", 3));
        let held = totals("constraint_sums", 2);
        let virials: Vec<DVec4> = quads("atom_virial").collect();
        let mut evaluation = Evaluation {
            energies: forces[2..].iter().flat_map(DVec4::to_array).take(self.system.forces.len()).collect(),
            virial: tensor(forces[0], forces[1]),
            constraint_virial: tensor(held[0], held[1]),
            kinetic_tensor: tensor(motion[0], motion[1]),
            rotational_energy: 0.5 * motion[0].w,
            bath_energy: self.bath_energy(),
            forces: quads("atom_force").filter(|_| request.forces).map(DVec4::truncate).collect(),
            torques: quads("atom_torque").map(DVec4::truncate).collect(),
            atom_energy: quads("atom_force").filter(|_| request.per_atom).map(|quad| quad.w).collect(),
            atom_virial: virials.chunks_exact(2).map(|parts| tensor(parts[0], parts[1])).collect(),
        };
        if self.blueprint.traits.minimizes {
            (evaluation.kinetic_tensor, evaluation.rotational_energy) = self.resting.energies;
        }
        Ok(evaluation)
    }

    fn bath_energy(&self) -> Option<f64> {
        let (stage, remembered) = (&self.controls.stage, self.clock.bath + self.clock.bath_low);
        match stage.dynamics {
            Dynamics::Bussi { .. } => Some(remembered.x),
            Dynamics::NoseHoover { temperature, tau } => {
                let progress = stage.progress(self.clock.step().saturating_sub(self.controls.stage_start));
                let links = 0.5 * (tau * self.clock.frictions).powf(2.0) + remembered;
                Some(
                    temperature.at(progress)
                        * self.system.units.boltzmann()
                        * links.dot(DVec3::new(self.settings.freedom, 1.0, 1.0)),
                )
            }
            _ => None,
        }
    }

    pub(super) fn download(&mut self) -> Result<State> {
        self.begin_download()?()
    }

    /// Brings the raw arrays to the host. Their conversion takes far longer, and needs nothing of the engine.
    pub(super) fn begin_download(&mut self) -> Result<PendingState> {
        // Velocities that lack a half kick get it from an observation, which leaves them in the scratch buffers.
        // It also takes the part along the constraints out of those that Brownian motion draws.
        let traits = self.blueprint.traits;
        let (encoder, motion) = match self.clock.pending_dt != 0.0 || traits.brownian && traits.constrained {
            true => (self.record_observation(Purpose::Totals)?, ["next_velocity", "next_spin"]),
            false => (self.resources.encoder(), ["velocity", "spin"]),
        };
        let mut wanted = store::state_arrays(&self.blueprint);
        for (name, _) in &mut wanted {
            *name = motion.into_iter().find(|motion| motion.ends_with(*name)).unwrap_or(name);
        }
        let spare = Arc::clone(&self.state_staging);
        let mut fetch = spare.lock().map(|mut spare| std::mem::take(&mut *spare)).unwrap_or_default();
        self.resources.request(&mut fetch, encoder, self.parity, &wanted)?;
        self.resources.arrive(&mut fetch)?;
        let decoding = store::Decoding {
            frame: self.blueprint.layout.frame,
            bounds: self.system.state.bounds,
            precision: self.blueprint.precision,
            flat: self.system.dimensions == 2,
            inertia: self.system.units.inertia(),
            motion,
        };
        let resting = traits.minimizes.then(|| self.resting.clone());
        Ok(Box::new(move || {
            let mut state = fetch.read(|fetched| store::download(fetched, &decoding))?;
            if let Ok(mut spare) = spare.lock() {
                *spare = fetch;
            }
            if let Some(resting) = resting {
                (state.velocities, state.angular_momenta) = (resting.velocities, resting.angular_momenta);
            }
            Ok(state)
        }))
    }

    pub(super) fn fill_view(&mut self, with_energy: bool) -> Result<wgpu::Buffer> {
        let purpose = if with_energy { Purpose::PerAtom } else { Purpose::Totals };
        if with_energy {
            let encoder = self.record_observation(purpose)?;
            self.resources.gpu.queue.submit([encoder.finish()]);
        } else {
            self.arm(1);
        }
        if !self.views.contains_key(&purpose) {
            let (count, source) = (self.blueprint.count, self.blueprint.view_source(purpose));
            self.resources.reserve("particle_view", count as usize * size_of::<ParticleView>())?;
            self.views
                .insert(purpose, self.resources.dispatch("view", &source, "view", count.div_ceil(PLAIN_WORKGROUP))?);
        }
        self.resources.gpu.queue.submit([self.resources.record([&self.views[&purpose]], self.parity).finish()]);
        Ok(self.resources.buffer("particle_view", 0).clone())
    }
}
