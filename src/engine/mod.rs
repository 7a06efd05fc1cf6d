//! The GPU engine. `docs/architecture.md` follows one step through it.

mod advance;
mod audit;
mod bath;
mod blueprint;
mod clock;
mod constraints;
mod faults;
mod forces;
mod frame;
mod host;
mod kinds;
mod layout;
mod load;
mod neighbors;
mod observe;
mod pacing;
mod pme;
mod profile;
mod program;
mod resources;
mod saved;
mod settings;
mod shared;
mod sources;
mod store;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use blueprint::{Abilities, Blueprint, Purpose};
use clock::Clock;
pub use host::{Detail, ForceEngine, HostParticles, HostResults, HostTimings, NeighborList, Neighbors};
use layout::Layout;
use resources::{Dispatch, Fetch, Resources};

use crate::backend::{Backend, Controls, Evaluation, PendingState, Request, Statistics};
use crate::error::{Error, Result};
use crate::gpu::{Gpu, StageTimer};
use crate::system::{Bath, BondedLaw, Dynamics, Interaction, Precision, SimulationBox, Stage, State, System};

pub(crate) struct Engine {
    /// Of its state, only the box is up to date.
    system: System,
    controls: Controls,
    blueprint: Blueprint,
    resources: Resources,
    lists: neighbors::Lists,
    constraints: constraints::Plan,
    settings: settings::Settings,

    /// The device's clock when the host last looked.
    clock: Clock,
    /// Which buffer of each pair holds the state.
    parity: usize,
    /// Whether the lists must be rebuilt before the forces are next found.
    stale: bool,
    /// Whether the particles were given off their constraints, and no step has been taken since.
    astray: bool,
    /// Whether the minimiser's last move is to be taken half back.
    retreat: bool,
    resting: store::Resting,

    programs: HashMap<Purpose, Vec<Dispatch>>,
    views: HashMap<Purpose, Dispatch>,
    rebuild: Option<neighbors::Rebuild>,
    /// What takes in positions from `ports`.
    placing: Vec<Dispatch>,
    ports: host::Ports,
    /// One for each batch in flight.
    reports: [Fetch; 2],
    results: Fetch,
    /// Whoever converts a state that was read puts its staging buffer back here.
    state_staging: Arc<Mutex<Fetch>>,
    pacing: pacing::Pacing,
    timer: Option<StageTimer>,
    profile: profile::Profile,
    rebuilds: u64,
}

impl Engine {
    pub fn new(gpu: &Gpu, system: &System, controls: &Controls, precision: Precision) -> Result<Self> {
        if precision == Precision::Double && !gpu.has(wgpu::Features::SHADER_F64) {
            return Err(Error::input(format!(
                "{} has no f64, which `Double` precision needs; use `Mixed`, or the device `reference`",
                gpu.info.name
            )));
        }
        let empty = System::new(system.units, SimulationBox::new(glam::DVec3::ONE));
        let idle = Controls::new(Stage::new(Dynamics::Nve, 0, 0.0));
        let mut engine = Self {
            blueprint: draft(&empty, &idle, precision, Abilities::of(gpu))?,
            system: empty,
            controls: controls.clone(),
            resources: Resources::new(gpu),
            lists: Default::default(),
            constraints: Default::default(),
            settings: Default::default(),
            clock: Clock::fresh(),
            parity: 0,
            stale: true,
            astray: false,
            retreat: false,
            resting: Default::default(),
            programs: HashMap::new(),
            views: HashMap::new(),
            rebuild: None,
            placing: Vec::new(),
            ports: Default::default(),
            reports: Default::default(),
            results: Fetch::default(),
            state_staging: Arc::default(),
            pacing: Default::default(),
            timer: StageTimer::new(&gpu.device),
            profile: Default::default(),
            rebuilds: 0,
        };
        engine.load(system, 0)?;
        Ok(engine)
    }
}

fn draft(system: &System, controls: &Controls, precision: Precision, abilities: Abilities) -> Result<Blueprint> {
    Blueprint::new(system, controls, Layout::new(system, &controls.stage, abilities)?, precision, abilities)
}

/// The WGSL of the kernel that finds the forces and takes a step.
pub(crate) fn wgsl(system: &System, stage: &Stage, precision: Precision) -> Result<String> {
    let source =
        draft(system, &Controls::new(stage.clone()), precision, Abilities::default())?.step_source(Purpose::Step);
    source.validate()?;
    let text = source.text();
    let mut lines: Vec<&str> = text.lines().collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    Ok(lines.join("\n") + "\n")
}

/// Checks users' WGSL and the size of a PME grid, on no GPU.
pub(crate) fn check(system: &System) -> Result<()> {
    let is_snippet = |interaction: &Interaction| matches!(interaction, Interaction::Bonded(force) if matches!(force.law, BondedLaw::Wgsl { .. }));
    if system.forces.iter().any(|force| is_snippet(&force.interaction)) {
        wgsl(system, &Stage::new(Dynamics::Nve, 0, 0.0), Precision::Mixed)?;
    }
    pme::check(system)
}

impl Backend for Engine {
    fn load(&mut self, system: &System, step: u64) -> Result<()> {
        system.check()?;
        self.controls.check(system)?;
        self.install(system, Layout::new(system, &self.controls.stage, self.blueprint.abilities)?)?;
        self.clock.step = clock::split_words(step);
        Ok(())
    }

    fn write_state(&mut self, state: &State) -> Result<()> {
        self.system.check_state(state)?;
        if state.bounds == self.system.state.bounds
            && self.blueprint.layout.frame.holds(state)
            && state.orientations.is_empty() != self.blueprint.oriented
        {
            self.send_state(state);
            return Ok(());
        }
        self.load(&System { state: state.clone(), ..self.system.clone() }, self.step())
    }

    fn write_positions(&mut self, positions: &[glam::DVec3]) -> Result<bool> {
        self.move_particles(positions)
    }

    fn write_coefficients(&mut self, system: &System) -> Result<()> {
        system.check_forces()?;
        if system.cutoff() != self.blueprint.layout.cutoff {
            let state = self.download()?;
            return self.load(&System { state, ..system.clone() }, self.step());
        }
        self.adopt(self.force_code(system)?)?;
        self.system.forces.clone_from(&system.forces);
        self.count_freedom();
        self.send_settings();
        Ok(())
    }

    fn set_controls(&mut self, controls: &Controls) -> Result<()> {
        controls.check(&self.system)?;
        self.change_controls(controls)
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        self.run(steps)?;
        if steps == 0 { self.prepare(Purpose::Step) } else { Ok(()) }
    }

    fn step(&self) -> u64 {
        self.clock.step()
    }

    fn bounds(&self) -> SimulationBox {
        self.system.state.bounds
    }

    fn evaluate(&mut self, request: Request) -> Result<Evaluation> {
        self.observe(request)
    }

    fn read_state(&mut self) -> Result<State> {
        self.download()
    }

    fn begin_reading_state(&mut self) -> Result<PendingState> {
        self.begin_download()
    }

    fn bath(&self) -> Bath {
        self.read_bath()
    }

    fn set_bath(&mut self, bath: Bath) {
        self.write_bath(bath);
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        self.save_bytes()
    }

    fn restore(&mut self, saved: &[u8]) -> Result<bool> {
        self.restore_bytes(saved)
    }

    fn statistics(&self) -> Statistics {
        let mut device_bytes = self.resources.sizes();
        device_bytes.extend(
            self.rebuild
                .as_ref()
                .and_then(neighbors::Rebuild::scratch_bytes)
                .map(|bytes| ("sort scratch".to_owned(), bytes)),
        );
        let particles = &self.system.particles;
        let host_bytes = [
            ("ids", size_of_val(&particles.ids[..])),
            ("species", size_of_val(&particles.species[..])),
            ("masses", size_of_val(&particles.masses[..])),
            ("charges", size_of_val(&particles.charges[..])),
            ("molecules", size_of_val(&particles.molecules[..])),
            ("selections", size_of_val(&particles.selections[..])),
            ("shapes", size_of_val(&particles.shapes[..])),
            ("labels", size_of_val(&self.blueprint.kinds.labels[..])),
            (
                "staging",
                self.results.bytes()
                    + self.state_staging.lock().map_or(0, |fetch| fetch.bytes())
                    + self.ports.staging_bytes(),
            ),
        ];
        Statistics {
            stages: self.profile.per_step(),
            rebuilds: self.rebuilds,
            kernels: self.resources.kernel_count(),
            bytes_uploaded: self.resources.bytes_uploaded,
            device_bytes,
            host_bytes: host_bytes.into_iter().map(|(name, bytes)| (name.to_owned(), bytes as u64)).collect(),
        }
    }

    fn view(&mut self, with_energy: bool) -> Result<Option<wgpu::Buffer>> {
        self.fill_view(with_energy).map(Some)
    }
}
