//! The calls through which a simulation drives the engine.

use glam::DVec3;

use super::engine::{Engine, pass_builder};
use super::observe::{Shows, wanted_for};
use super::plan::{has_reaches, suits};
use super::saved;
use crate::backend::{Backend, Controls, Evaluation, Passed, PendingState, Request, Shown, Statistics};
use crate::engine::clock::split_words;
use crate::engine::config::Wanted;
use crate::error::{Error, Result};
use crate::gpu::Wait;
use crate::system::{Bath, SimulationBox, State, System};

impl Backend for Engine {
    fn load(&mut self, system: &System, step: u64) -> Result<()> {
        system.check()?;
        self.controls.check(system)?;
        self.load_with(system, self.layout_for(system, &self.controls)?, false)?;
        self.core.clock.now.step = split_words(step);
        Ok(())
    }

    fn write_state(&mut self, state: &State) -> Result<()> {
        self.system.check_state(state)?;
        let config = &self.core.config;
        if state.bounds == self.core.bounds
            && config.layout.reduction.holds(state)
            && state.orientations.is_empty() != config.oriented
        {
            self.send_state(state);
            return Ok(());
        }
        self.load(&System { state: state.clone(), ..self.system.clone() }, self.step())
    }

    fn write_positions(&mut self, positions: &[DVec3]) -> Result<bool> {
        self.move_particles(positions)
    }

    fn write_particles(&mut self, indices: &[usize], some: &State) -> Result<bool> {
        self.move_some(indices, some)
    }

    fn meet_constraints(&mut self) -> Result<bool> {
        if self.off_constraints { self.move_onto_constraints().map(|()| true) } else { Ok(false) }
    }

    fn write_coefficients(&mut self, system: &System) -> Result<()> {
        system.check_forces()?;
        // The particles' reaches cover the fixed cutoffs too, which may have changed.
        if suits(&self.core.config.layout, system) && !has_reaches(system) {
            return self.change_forces(system);
        }
        let state = self.read_state()?;
        self.load(&System { state, ..system.clone() }, self.step())
    }

    fn write_charges(&mut self, charges: &[f64]) -> Result<()> {
        self.change_charges(charges)
    }

    fn write_grid(&mut self, force: usize, grid: &[f64]) {
        self.system.set_grid(force, grid);
        self.methods.refresh(&self.system, &self.core);
    }

    fn set_controls(&mut self, controls: &Controls) -> Result<()> {
        controls.check(&self.system)?;
        self.change_controls(controls)
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        self.aim(steps);
        self.pursue(Wait::UntilDone)?;
        if steps == 0 { self.schedule(self.methods.wanted_in_step()).map(drop) } else { Ok(()) }
    }

    fn advance_observing(&mut self, steps: u64, every: u64, passed: &mut Vec<Passed>) -> Result<()> {
        self.aim_observing(steps, Some(every));
        let outcome = self.pursue(Wait::UntilDone);
        passed.append(&mut self.passed);
        outcome.map(drop)
    }

    fn submit_steps(&mut self, steps: u64) -> Result<()> {
        self.aim(steps);
        Ok(())
    }

    fn poll_steps(&mut self, wait: Wait) -> Result<bool> {
        self.pursue(wait)
    }

    fn step(&self) -> u64 {
        self.core.clock.step()
    }

    fn bounds(&self) -> SimulationBox {
        self.core.bounds
    }

    fn evaluate(&mut self, request: Request) -> Result<Evaluation> {
        self.poll_evaluation(request, Wait::UntilDone)?.ok_or_else(|| Error::device("an observation was lost"))
    }

    fn poll_evaluation(&mut self, request: Request, wait: Wait) -> Result<Option<Evaluation>> {
        if !self.observer.is_waiting() {
            if !self.batches.is_running() {
                self.aim(0);
            }
            if !self.pursue(wait)? {
                return Ok(None);
            }
            let encoder = self.record_observation(wanted_for(request))?;
            self.observer.submit(&mut self.core, encoder, &self.atom_results, request)?;
        }
        let Self { system, controls, core, methods, observer, .. } = self;
        let observed = observer.poll(core, wait, |sample| methods.evaluate(system, controls, core, sample))?;
        observed.map(|(status, evaluation)| self.check(&status).map(|()| evaluation)).transpose()
    }

    fn read_state(&mut self) -> Result<State> {
        self.begin_download()?()
    }

    fn read_positions(&mut self) -> Result<Vec<DVec3>> {
        let (core, flat) = (&self.core, self.core.config.flat);
        let mut download = self.state_staging.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let places = core.store.ask_places(&core.context, &mut download, core.clock.parity);
        download.submit(&core.context, core.context.encoder())?;
        download.poll(&core.context, Wait::UntilDone)?;
        download.read(|downloaded| places.read(downloaded, core.config.layout.reduction, core.bounds, flat))
    }

    fn begin_reading_state(&mut self) -> Result<PendingState> {
        self.begin_download()
    }

    fn bath(&self) -> Bath {
        self.methods.read_bath(&self.core)
    }

    fn set_bath(&mut self, bath: Bath) {
        self.methods.write_bath(&mut self.core, &bath);
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        saved::save(self)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<bool> {
        saved::restore(self, saved)
    }

    fn statistics(&self) -> Statistics {
        let (particles, context) = (&self.system.particles, &self.core.context);
        let state_staging = self.state_staging.lock().map_or(0, |download| download.bytes());
        let host_bytes = [
            ("ids", size_of_val(&particles.ids[..])),
            ("species", size_of_val(&particles.species[..])),
            ("masses", size_of_val(&particles.masses[..])),
            ("charges", size_of_val(&particles.charges[..])),
            ("molecules", size_of_val(&particles.molecules[..])),
            ("selections", size_of_val(&particles.selections[..])),
            ("shapes", size_of_val(&particles.shapes[..])),
            ("labels", size_of_val(&self.core.properties.labels[..])),
            ("staging", (self.observer.download.bytes() + state_staging + self.inbox.staging_bytes()) as usize),
        ];
        let mut builder = pass_builder(&self.core, &self.methods, &self.atom_results, Wanted::Forces);
        builder.bindings.extend(&self.inbox.bindings()).extend(&self.observer.bindings());
        Statistics {
            stages: self.batches.times(),
            rebuilds: self.core.rebuilds,
            replicas_per_dispatch: (self.shared_steps[0] > 0)
                .then(|| self.shared_steps[1] as f64 / self.shared_steps[0] as f64),
            kernels: context.kernel_count(),
            bytes_uploaded: context.bytes_uploaded(),
            device_bytes: self.core.device_bytes(&builder),
            host_bytes: host_bytes.into_iter().map(|(name, bytes)| (name.to_owned(), bytes as u64)).collect(),
            ..Statistics::default()
        }
    }

    fn view(&mut self, shown: Shown) -> Result<Option<wgpu::Buffer>> {
        let mut encoder = match shown {
            Shown::Places => self.core.context.encoder(),
            Shown::Velocities => self.record_observation(Wanted::Totals)?,
            Shown::Energies => self.record_observation(Wanted::PerAtom)?,
        };
        let Self { core, methods, observer, atom_results, .. } = self;
        core.clock.arm_to_look(&core.context);
        let shows = Shows { shown, velocities: !methods.needs().borrows_velocities };
        let view = observer.record_view(
            core,
            || pass_builder(core, methods, atom_results, Wanted::Forces),
            shows,
            &mut encoder,
        )?;
        core.context.submit(encoder);
        Ok(Some(view))
    }
}
