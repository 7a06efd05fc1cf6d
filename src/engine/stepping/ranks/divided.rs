//! The backend of a system that is divided among ranks, as the leading one sees it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::mem::take;

use glam::DVec3;

use super::orders::{Answer, Load, Moment, Order, Saved, Start};
use super::subdomain::Subdomain;
use super::team::Team;
use crate::backend::{Backend, Controls, Evaluation, Request, Statistics, Whole};
use crate::engine::capabilities::{Capabilities, open_context};
use crate::engine::domain::{Division, Share};
use crate::engine::dynamics::{Counts, Needs};
use crate::engine::stepping::engine::{Engine, is_new_stage};
use crate::engine::stepping::goal::Goal;
use crate::engine::stepping::plan::{has_reaches, layout, suits};
use crate::engine::store::largest_charge;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::system::{Bath, Contacts, Precision, Rattle, SimulationBox, State, System};

/// It names the form of what is saved, and changes whenever that does.
const VERSION: u32 = 1;
const MOST_DIVISIONS_AT_ONCE: u32 = 8;

pub(crate) struct Divided {
    team: Team,
    own: Subdomain,
    /// Its state is not kept up to date, but for the box.
    system: System,
    controls: Controls,
    precision: Precision,
    capabilities: Capabilities,
    /// Those of each rank.
    members: Vec<Vec<u32>>,
    statistics: Vec<Statistics>,
    divisions: u64,
    step: u64,
    /// Whether the lists of all ranks are valid.
    is_ready: bool,
    /// Whether the particles were given off their constraints, and no step has been taken since.
    off_constraints: bool,
    /// After a step that failed the ranks are not at one state, and every call gives this.
    failure: Option<Error>,
}

impl Divided {
    pub fn new(team: &Team, gpu: &Gpu, system: &System, controls: &Controls, precision: Precision) -> Result<Self> {
        open_context(gpu, precision)?;
        team.open(gpu)?;
        let mut divided = Self {
            team: team.clone(),
            own: Subdomain::new(gpu, team.world()),
            system: System::new(system.units, system.state.bounds),
            controls: controls.clone(),
            precision,
            capabilities: Capabilities { ranks: team.world().ranks(), ..Capabilities::of(gpu) },
            members: Vec::new(),
            statistics: Vec::new(),
            divisions: 0,
            step: 0,
            is_ready: false,
            off_constraints: false,
            failure: None,
        };
        divided.load(system, 0).map(|()| divided)
    }

    fn command(&mut self, order: impl Fn(usize) -> Result<Order>) -> Result<Vec<Answer>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let answers;
        (answers, self.statistics) = self.team.command(&mut self.own, order)?.into_iter().unzip();
        if let Some(engine) = self.own.engine() {
            (self.step, self.system.state.bounds) = (engine.step(), engine.bounds());
        }
        Ok(answers)
    }

    fn command_all(&mut self, order: Order) -> Result<Vec<Answer>> {
        self.command(|_| Ok(order.clone()))
    }

    fn engine(&self) -> Result<&Engine> {
        self.own.engine().ok_or_else(|| Error::run("the ranks hold no particles, since an earlier error"))
    }

    /// The controls as the ranks need them for `system`.
    fn controls_for(&self, system: &System) -> Controls {
        let (controls, particles) = (&self.controls, &system.particles);
        let Counts { freedom, tail_virial } = Counts::new(system, controls);
        let have_slopes = particles.charge_slopes.values().flatten().any(|&slope| slope != 0.0);
        let whole = Whole {
            particles: system.len() as u32,
            coupling_interval: controls.coupling_interval(system),
            freedom,
            tail_virial,
            largest_charge: largest_charge(particles.charges.iter().copied(), have_slopes),
        };
        Controls { whole: Some(whole), ..controls.clone() }
    }

    /// The present one, for velocities that lack nothing.
    fn moment(&self) -> Moment {
        let states = self.own.engine().map(|engine| engine.core.clock.states.clone());
        Moment { step: self.step, pending_dt: 0.0, states }
    }

    /// Divides space for `system`, and has each rank load its share.
    fn divide(&mut self, system: &System, moment: Moment) -> Result<()> {
        let mut placed = Cow::Borrowed(system);
        if !system.virtual_sites.is_empty() {
            placed.to_mut().state.place(&system.virtual_sites);
        }
        let layout = layout(&placed, &self.controls.stage, self.precision, self.capabilities)?;
        let division = Division::new(&placed, layout, self.capabilities.ranks, self.divisions == 0)?;
        let off_constraints = moment.pending_dt == 0.0 && system.is_off_constraints(&placed.state);
        self.load_shares(&placed, |rank| Ok((division.share(rank)?, Start::Moment(moment.clone()), None)))?;
        (self.divisions, self.off_constraints) = (self.divisions + 1, off_constraints);
        Ok(())
    }

    /// `share` gives each rank's, with where it starts from and any springs that replace those of the state.
    fn load_shares(
        &mut self,
        system: &System,
        share: impl Fn(usize) -> Result<(Share, Start, Option<Contacts>)>,
    ) -> Result<()> {
        let (controls, precision) = (self.controls_for(system), self.precision);
        let members = RefCell::new(vec![Vec::new(); self.capabilities.ranks]);
        self.is_ready = false;
        self.command(|rank| {
            let (share, start, contacts) = share(rank)?;
            let mut system = Share::system(&share.members, system);
            system.state.contacts = contacts.unwrap_or(system.state.contacts);
            members.borrow_mut()[rank].clone_from(&share.members);
            Ok(Order::Load(Box::new(Load { system, controls: controls.clone(), precision, share, start })))
        })?;
        (self.system, self.members) = (system.without_state(), members.into_inner());
        Ok(())
    }

    /// Works towards `goal`, and divides space anew as often as that takes.
    fn pursue(&mut self, mut goal: Goal) -> Result<()> {
        let mut latest = None;
        loop {
            let answers =
                self.command_all(Order::Advance(goal)).inspect_err(|error| self.failure = Some(error.clone()))?;
            let Some(&Answer::Outgrown(rest)) = answers.first() else { break };
            // A minimiser can take moves back without counting a step, but not without end.
            let tries = latest.filter(|&(step, _)| step == self.step).map_or(0, |(_, tries)| tries + 1);
            if tries > MOST_DIVISIONS_AT_ONCE {
                return Err(Error::run(format!("at step {}, no division of space suits the particles", self.step)));
            }
            latest = Some((self.step, tries));
            let moment = Moment { pending_dt: self.engine()?.core.clock.now.pending_dt, ..self.moment() };
            let (system, off_constraints) = (self.with_state(false)?, self.off_constraints);
            self.divide(&system, moment)?;
            self.off_constraints = off_constraints;
            goal = rest.unwrap_or(Goal::new(self.step, 0, Needs::default()));
        }
        self.is_ready = true;
        Ok(())
    }

    fn get_ready(&mut self) -> Result<()> {
        if self.is_ready { Ok(()) } else { self.pursue(Goal::new(self.step, 0, Needs::default())) }
    }

    /// Unless the step is `closed`, velocities may lack half a kick.
    fn gather_state(&mut self, closed: bool) -> Result<State> {
        if closed && self.engine()?.needs_closing() {
            self.get_ready()?;
        }
        let (answers, count) = (self.command_all(Order::Read { closed })?, self.system.len());
        let mut whole = State::new(self.system.state.bounds);
        for answer in answers {
            let Answer::State(tags, own) = answer else { unreachable!("that is the answer to a read") };
            scatter(&mut whole.positions, count, &tags, own.positions);
            scatter(&mut whole.images, count, &tags, own.images);
            scatter(&mut whole.velocities, count, &tags, own.velocities);
            scatter(&mut whole.orientations, count, &tags, own.orientations);
            scatter(&mut whole.angular_momenta, count, &tags, own.angular_momenta);
            whole.contacts.springs.extend(own.contacts.springs);
            whole.contacts.time = if tags.is_empty() { whole.contacts.time } else { own.contacts.time };
        }
        whole.contacts.springs.sort_unstable_by_key(|spring| spring.pair);
        Ok(whole)
    }

    fn with_state(&mut self, closed: bool) -> Result<System> {
        Ok(System { state: self.gather_state(closed)?, ..self.system.clone() })
    }

    /// Sends each rank its members' forces, and their charges if those have changed.
    fn send_forces(&mut self, with_charges: bool) -> Result<()> {
        let controls = Box::new(self.controls_for(&self.system));
        let order = |members: &Vec<u32>| {
            let System { forces, particles, .. } = Share::system(members, &self.system);
            Order::SetForces(forces, with_charges.then_some(particles.charges), controls.clone())
        };
        let orders: Vec<Order> = self.members.iter().map(order).collect();
        self.command(|rank| Ok(orders[rank].clone())).map(drop)
    }

    /// For a call that cannot fail: the next one that can tells of an error.
    fn tell(&mut self, order: Order) {
        self.failure = self.command_all(order).err();
    }

    fn signature(&self) -> String {
        let (precision, ranks) = (self.precision.name(), self.capabilities.ranks);
        format!("jostle ranks {VERSION} {precision} {} {ranks}\n", self.system.len())
    }
}

/// Puts the `values` of the particles with these `tags` among those of all `count`. No values leave it as it is.
fn scatter<T: Copy + Default>(all: &mut Vec<T>, count: usize, tags: &[u32], values: Vec<T>) {
    if !values.is_empty() {
        all.resize(count, T::default());
        tags.iter().zip(values).for_each(|(&tag, value)| all[tag as usize] = value);
    }
}

fn add(sums: &mut [f64], parts: &[f64]) {
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
}

impl Backend for Divided {
    fn load(&mut self, system: &System, step: u64) -> Result<()> {
        system.check()?;
        self.controls.check(system)?;
        self.divide(system, Moment { step, ..self.moment() })
    }

    fn write_state(&mut self, state: &State) -> Result<()> {
        self.load(&System { state: state.clone(), ..self.system.clone() }, self.step)
    }

    fn write_coefficients(&mut self, system: &System) -> Result<()> {
        system.check_forces()?;
        if suits(&self.engine()?.core.config.layout.for_any_groups(), system) && !has_reaches(system) {
            self.system.forces.clone_from(&system.forces);
            return self.send_forces(false);
        }
        let state = self.gather_state(true)?;
        self.load(&System { state, ..system.clone() }, self.step)
    }

    fn write_charges(&mut self, charges: &[f64]) -> Result<()> {
        let before = std::mem::replace(&mut self.system.particles.charges, charges.to_vec());
        if (0..charges.len()).all(|index| charges[index] == before[index] || self.system.has_charge_slope(index)) {
            return self.send_forces(true);
        }
        let system = self.with_state(true)?;
        self.load(&system, self.step)
    }

    fn write_grid(&mut self, force: usize, grid: &[f64]) {
        self.system.set_grid(force, grid);
        self.tell(Order::SetGrid(force, grid.to_vec()));
    }

    fn set_controls(&mut self, controls: &Controls) -> Result<()> {
        controls.check(&self.system)?;
        if controls.spring.is_some() {
            return Err(Error::input("a spring cannot pull a system that is divided among ranks"));
        } else if is_new_stage(controls, &self.controls) {
            let system = self.with_state(true)?;
            self.controls = controls.clone();
            return self.divide(&system, Moment { states: None, ..self.moment() });
        }
        self.controls = controls.clone();
        self.command_all(Order::SetControls(Box::new(self.controls_for(&self.system)))).map(drop)
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        if steps > 0 && self.off_constraints {
            let mut system = self.with_state(true)?;
            let met = Rattle::new(&self.system).meet(&self.system, &self.controls.stage, &mut system.state);
            met.map_err(|fault| fault.error(&self.system, self.step))?;
            self.divide(&system, self.moment())?;
            self.off_constraints = false;
        }
        self.pursue(Goal::new(self.step, steps, self.engine()?.methods.needs()))
    }

    fn step(&self) -> u64 {
        self.step
    }

    fn bounds(&self) -> SimulationBox {
        self.system.state.bounds
    }

    fn evaluate(&mut self, request: Request) -> Result<Evaluation> {
        self.get_ready()?;
        let (mut whole, count) = (None, self.system.len());
        let [mut forces, mut torques]: [Vec<DVec3>; 2] = Default::default();
        let (mut atom_energy, mut atom_virial) = Default::default();
        for answer in self.command_all(Order::Evaluate(request))? {
            let Answer::Evaluation(tags, mut own) = answer else { unreachable!("that is the answer to an evaluation") };
            scatter(&mut forces, count, &tags, take(&mut own.forces));
            scatter(&mut torques, count, &tags, take(&mut own.torques));
            scatter(&mut atom_energy, count, &tags, take(&mut own.atom_energy));
            scatter(&mut atom_virial, count, &tags, take(&mut own.atom_virial));
            // The first also has what is the same on all: the variables and the thermostat's energy.
            let Some(sums) = &mut whole else {
                whole = Some(*own);
                continue;
            };
            add(&mut sums.energies, &own.energies);
            add(&mut sums.derivatives, &own.derivatives);
            add(&mut sums.virial, &own.virial);
            add(&mut sums.constraint_virial, &own.constraint_virial);
            add(&mut sums.kinetic_tensor, &own.kinetic_tensor);
            sums.rotational_energy += own.rotational_energy;
        }
        Ok(Evaluation { forces, torques, atom_energy, atom_virial, ..whole.unwrap_or_default() })
    }

    fn read_state(&mut self) -> Result<State> {
        self.gather_state(true)
    }

    fn bath(&self) -> Bath {
        self.own.engine().map(Backend::bath).unwrap_or_default()
    }

    fn set_bath(&mut self, bath: Bath) {
        self.tell(Order::SetBath(bath));
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        self.get_ready()?;
        let saved = |answer| {
            if let Answer::Saved(saved) = answer { *saved } else { unreachable!("that is the answer to a save") }
        };
        let all: Vec<Saved> = self.command_all(Order::Save)?.into_iter().map(saved).collect();
        postcard::to_extend(&(self.off_constraints, all), self.signature().into_bytes())
            .map_err(|error| Error::run(error.to_string()))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<bool> {
        let Some(saved) = saved.strip_prefix(self.signature().as_bytes()) else { return Ok(false) };
        let damaged = || Error::input("the checkpoint's GPU state is damaged");
        let (off_constraints, all): (bool, Vec<Saved>) = postcard::from_bytes(saved).map_err(|_| damaged())?;
        let (ranks, count) = (self.capabilities.ranks, self.system.len());
        let is_sound =
            |own: &Saved| own.share.is_sound(count, ranks) && own.contacts.check(own.share.members.len()).is_ok();
        if all.len() != ranks || !all.iter().all(is_sound) {
            return Err(damaged());
        }
        // Under other forces the old lists mean nothing, and another GPU cannot run every layout.
        let layout = all[0].share.layout;
        if !suits(&layout.for_any_groups(), &self.system) || !layout.runs_with(self.capabilities) {
            return Ok(false);
        }
        let system = self.with_state(true)?;
        self.load_shares(&system, |rank| {
            let Saved { share, contacts, clock, arrays } = &all[rank];
            Ok((share.clone(), Start::Saved { clock: clock.clone(), arrays: arrays.clone() }, Some(contacts.clone())))
        })?;
        self.off_constraints = off_constraints;
        self.get_ready().map(|()| true)
    }

    /// The timings and the rebuilds are those of the first rank, and the bytes on the device those of all.
    fn statistics(&self) -> Statistics {
        let mut whole =
            Statistics { divisions: self.divisions, ..self.statistics.first().cloned().unwrap_or_default() };
        for (name, bytes) in self.statistics.iter().skip(1).flat_map(|own| &own.device_bytes) {
            *whole.device_bytes.entry(name.clone()).or_default() += bytes;
        }
        whole.bytes_by_rank = self.statistics.iter().map(|own| own.device_bytes.values().sum()).collect();
        whole
    }
}
