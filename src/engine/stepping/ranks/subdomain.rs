//! One rank's share on its device, and the orders that it carries out.

use glam::DVec3;

use super::orders::{Answer, Load, Moment, Order, Saved, Start};
use super::part::Part;
use super::steps::advance;
use super::stopwatch::Stopwatch;
use crate::backend::{Backend, Evaluation, Request, Statistics};
use crate::engine::clock::split_words;
use crate::engine::config::Wanted;
use crate::engine::dynamics::owner_of_spring;
use crate::engine::stepping::engine::Engine;
use crate::engine::stepping::observe::wanted_for;
use crate::error::{Error, Result};
use crate::gpu::shaders::engine::Clock;
use crate::gpu::{Gpu, Wait};
use crate::mpi::World;
use crate::system::{Contacts, ShearSpring, State};

pub(super) struct Subdomain {
    gpu: Gpu,
    world: World,
    /// There is none before the first load, or after one that has failed.
    part: Option<Part>,
    /// What outlasts a division.
    rebuilds: u64,
    stopwatch: Stopwatch,
}

impl Subdomain {
    pub fn new(gpu: &Gpu, world: &World) -> Self {
        Self { gpu: gpu.clone(), world: world.clone(), part: None, rebuilds: 0, stopwatch: Stopwatch::default() }
    }

    pub fn engine(&self) -> Option<&Engine> {
        self.part.as_ref().map(|part| &part.engine)
    }

    pub fn obey(&mut self, order: Order) -> (Result<Answer>, Statistics) {
        let answer = match (order, &mut self.part) {
            (Order::Load(load), _) => self.load(*load),
            (order, Some(part)) => part.obey(order),
            (_, None) => Err(Error::run("it holds no particles, since an earlier error")),
        };
        let statistics = self.part.as_ref().map(|part| {
            let own = part.statistics();
            Statistics { rebuilds: self.rebuilds + own.rebuilds, ..own }
        });
        (answer, statistics.unwrap_or_default())
    }

    fn load(&mut self, Load { system, controls, precision, share, start }: Load) -> Result<Answer> {
        // The old one goes first, or the device would have to hold both.
        if let Some(old) = self.part.take() {
            (self.rebuilds, self.stopwatch) = (self.rebuilds + old.engine.core.rebuilds, old.stopwatch);
        }
        let engine = Engine::of_share(&self.gpu, &system, &controls, precision, &share)?;
        let mut part = Part::new(engine, share, &self.world, std::mem::take(&mut self.stopwatch))?;
        let core = &mut part.engine.core;
        match start {
            Start::Moment(Moment { step, pending_dt, states }) => {
                (core.clock.now.step, core.clock.now.pending_dt) = (split_words(step), pending_dt);
                if let Some(states) = states.filter(|states| states.len() == core.clock.states.len()) {
                    core.clock.states = states;
                }
            }
            Start::Saved { clock, arrays } => {
                let (double, labels) = (core.context.double, &core.properties.labels);
                if clock.len() != core.clock.len(double)
                    || core.store.restore_owned(&core.context, &arrays, labels).is_none()
                {
                    return Err(Error::input("the checkpoint's GPU state is damaged"));
                }
                core.clock.now = core.clock.decode(&clock, double);
                part.resumed = Some(core.clock.now);
            }
        }
        // What cannot be compiled is best known while no rank waits for another.
        part.engine.schedule(Wanted::Totals)?;
        part.engine.schedule(part.engine.methods.wanted_in_step())?;
        self.part = Some(part);
        Ok(Answer::Done)
    }
}

impl Part {
    fn obey(&mut self, order: Order) -> Result<Answer> {
        let engine = &mut self.engine;
        match order {
            Order::Load(_) => unreachable!("a load makes a new part"),
            Order::SetControls(controls) => {
                if controls.profile && !engine.controls.profile {
                    self.stopwatch = Stopwatch::default();
                }
                engine.change_controls(&controls)?;
            }
            Order::SetForces(forces, charges, controls) => {
                engine.controls = *controls;
                charges.map_or(Ok(()), |charges| engine.change_charges(&charges))?;
                engine.set_forces(forces)?;
            }
            Order::SetGrid(force, grid) => engine.write_grid(force, &grid),
            Order::SetBath(bath) => engine.set_bath(bath),
            Order::Advance(goal) => return self.in_step(|part| advance(part, goal)),
            Order::Evaluate(request) => return self.evaluate(request),
            Order::Read { closed } => return self.read(closed),
            Order::Save => return self.save(),
        }
        Ok(Answer::Done)
    }

    /// Does `work`, in which the ranks wait for each other. So an error that they have not agreed on ends them all.
    fn in_step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> T {
        work(self).unwrap_or_else(|error| self.world.abort(&error))
    }

    /// The tags of the particles that it owns, in its own numbers and in those of the whole system.
    fn owned(&mut self) -> Result<[Vec<u32>; 2]> {
        let (core, download) = (&self.engine.core, &mut self.download);
        let anchors = core.store.ask_anchors(&core.context, download);
        let mut tags =
            download.fetch(&core.context, core.context.encoder(), |downloaded| anchors.owned_tags(downloaded))?;
        tags.sort_unstable();
        let global = tags.iter().map(|&tag| self.halo.share.members[tag as usize]).collect();
        Ok([tags, global])
    }

    fn evaluate(&mut self, request: Request) -> Result<Answer> {
        let encoder = self.in_step(|part| part.record_observation(wanted_for(request)));
        let engine = &mut self.engine;
        engine.observer.submit(&mut engine.core, encoder, &engine.atom_results, request)?;
        let mut found = engine.poll_evaluation(request, Wait::UntilDone)?.unwrap_or_default();
        let [tags, global] = if request == Request::TOTALS { Default::default() } else { self.owned()? };
        let Evaluation { forces, torques, atom_energy, atom_virial, .. } = &mut found;
        [forces, torques].into_iter().for_each(|vectors| pick(vectors, &tags));
        pick(atom_energy, &tags);
        pick(atom_virial, &tags);
        Ok(Answer::Evaluation(global, Box::new(found)))
    }

    /// The state of all members, which holds for the owned `tags`, and has only their springs.
    fn read_members(&mut self, encoder: wgpu::CommandEncoder, closes: bool, tags: &[u32]) -> Result<State> {
        if tags.is_empty() {
            self.engine.core.context.submit(encoder);
            return Ok(State::new(self.engine.core.bounds));
        }
        let (mut state, Engine { system, core, .. }) = (self.engine.download(encoder, closes)?()?, &self.engine);
        let owner = |spring: &ShearSpring| owner_of_spring(system, spring.pair, core.context.double);
        state.contacts.springs.retain(|spring| tags.binary_search(&owner(spring)).is_ok());
        Ok(state)
    }

    fn read(&mut self, closed: bool) -> Result<Answer> {
        let closes = closed && self.engine.needs_closing();
        let encoder = match closes {
            true => self.in_step(|part| part.record_observation(Wanted::Totals)),
            false => self.engine.core.context.encoder(),
        };
        let [tags, global] = self.owned()?;
        let mut state = self.read_members(encoder, closes, &tags)?;
        let State { positions, images, velocities, orientations, angular_momenta, contacts, .. } = &mut state;
        [positions, velocities, angular_momenta].into_iter().for_each(|vectors: &mut Vec<DVec3>| pick(vectors, &tags));
        pick(images, &tags);
        pick(orientations, &tags);
        let grains = contacts.springs.iter_mut().flat_map(|spring| &mut spring.pair);
        grains
            .filter(|tag| **tag < ShearSpring::FIRST_WALL)
            .for_each(|tag| *tag = self.halo.share.members[*tag as usize]);
        Ok(Answer::State(global, Box::new(state)))
    }

    fn save(&mut self) -> Result<Answer> {
        let mut contacts = Contacts::default();
        if self.halo.share.cargo.contacts {
            let [tags, _] = self.owned()?;
            contacts = self.read_members(self.engine.core.context.encoder(), false, &tags)?.contacts;
        }
        let (core, mut share) = (&self.engine.core, self.halo.share.clone());
        let parts = core.store.ask(&core.context, &mut self.download, core.clock.parity, false);
        let arrays = self.download.fetch(&core.context, core.context.encoder(), |downloaded| {
            share.owned = parts.places.anchors.owned_tags(downloaded);
            parts.save_owned(downloaded)
        })?;
        share.layout = core.config.layout;
        let clock = Clock { tick: 0, turn: 0, observation_tick: 0, observations: 0, ..core.clock.now };
        let clock = core.clock.encode(clock, core.context.double);
        Ok(Answer::Saved(Box::new(Saved { share, contacts, clock, arrays })))
    }

    fn statistics(&self) -> Statistics {
        let mut statistics = self.engine.statistics();
        statistics.stages = self.stopwatch.per_step();
        statistics.device_bytes.insert("halos".to_owned(), self.halo.bindings().sizes().map(|(_, bytes)| bytes).sum());
        statistics
            .host_bytes
            .insert("halos".to_owned(), (self.halo.staged_bytes() + self.grid.bytes()) as u64 + self.download.bytes());
        statistics
    }
}

/// Keeps the values with these tags, if there are any values.
fn pick<T: Copy>(values: &mut Vec<T>, tags: &[u32]) {
    if !values.is_empty() {
        *values = tags.iter().map(|&tag| values[tag as usize]).collect();
    }
}
