//! Granular contacts. They have a history and read the stage's flow, which makes them a method rather than force code.

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::members::Members;
use super::method::{Method, Reader, Setup, StepKernels};
use crate::backend::Controls;
use crate::engine::buffers::StepBindings;
use crate::engine::core::ForceCore;
use crate::engine::schedule::{Phase, Schedule};
use crate::error::Result;
use crate::gpu::shaders::engine::{ContactLaw, ContactWall, ShearRecord, Stepping, buffers, contacts};
use crate::gpu::{Buffer, Download, Source};
use crate::system::{ContactModel, Contacts, Failure, GrainWall, ShearSpring, State, System};

const MOST_CONTACTS: usize = Failure::MOST_CONTACTS as usize;
const END: ShearRecord = ShearRecord { stretch: DVec3::ZERO, partner: u32::MAX };

pub(super) struct GrainContacts {
    walls: u32,
    /// Of their four columns in `partial_sums`.
    loads_start: u32,
    records: Buffer<ShearRecord>,
}

impl GrainContacts {
    pub fn new() -> Self {
        Self { walls: 0, loads_start: 0, records: Buffer::new(buffers::SHEAR_RECORDS) }
    }
}

/// The length of each half of `shear_records`.
fn half(core: &ForceCore) -> usize {
    core.config.tags as usize * MOST_CONTACTS + 1
}

/// What the device holds of `value`.
fn rounded(value: f64, double: bool) -> f64 {
    if double { value } else { f64::from(value as f32) }
}

/// The grain of a [`ShearSpring`]'s pair that keeps it.
pub(in crate::engine) fn owner_of_spring(system: &System, [a, b]: [u32; 2], double: bool) -> u32 {
    let radius = |tag: u32| rounded(system.grain_radius(tag as usize), double);
    if b >= ShearSpring::FIRST_WALL || radius(a) <= radius(b) { a } else { b }
}

impl Method for GrainContacts {
    fn applies(&self, system: &System, _: &Controls) -> bool {
        system.granular().is_some()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&contacts::LOADS)
    }

    fn load(&mut self, system: &System, core: &mut ForceCore) -> Result<()> {
        self.walls = system.granular().map_or(0, |(_, force)| force.walls.len() as u32);
        self.loads_start = core.sums.add_scratch(4 * core.config.capacity);
        self.records.reserve(&core.context, 2 * half(core)).map(drop)
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let Some((number, force)) = setup.system.granular() else { return };
        let law = ContactLaw {
            stiffness: force.stiffness.into(),
            damping: force.damping.into(),
            friction: force.friction,
            acts: setup.system.forces[number].is_in(setup.controls.groups).into(),
            moves: setup.controls.stage.dynamics.has_inertia().into(),
            is_hertz: (force.model == ContactModel::Hertz).into(),
            loads_start: self.loads_start,
        };
        parameters.add("contact_law: ContactLaw", law);
        let low = |vector: DVec3| vector.map(|value| value - rounded(value, setup.config.double()));
        let wall = |&GrainWall { point, direction, radius, velocity, angular_velocity }| ContactWall {
            point,
            radius,
            point_low: low(point),
            angular_velocity,
            direction,
            velocity,
            velocity_low: low(velocity),
        };
        let walls: Vec<ContactWall> = force.walls.iter().map(wall).collect();
        if !walls.is_empty() {
            parameters.add_array(&format!("contact_walls: array<ContactWall, {}>", walls.len()), &walls);
        }
    }

    fn restart(&mut self, system: &System, _: &Controls, core: &ForceCore, state: &State) {
        let (double, time, mut records) = (core.config.double(), state.contacts.time, vec![END; half(core)]);
        for &ShearSpring { pair: [a, b], stretch } in &state.contacts.springs {
            let is_owner = owner_of_spring(system, [a, b], double) == a;
            let (owner, partner, stretch) = if is_owner { (a, b, stretch) } else { (b, a, -stretch) };
            // With more than fit, the next step fails.
            let own = &mut records[owner as usize * MOST_CONTACTS..][..MOST_CONTACTS];
            if let Some(free) = own.iter_mut().find(|record| record.partner == END.partner) {
                *free = ShearRecord { stretch, partner };
            }
        }
        records[half(core) - 1].stretch = DVec2::new(time, time - rounded(time, double)).extend(0.0);
        for first in [0, half(core)] {
            self.records.write(&core.context, first, &records);
        }
    }

    fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.records);
    }

    fn schedule(&self, kernels: &StepKernels<'_>, schedule: &mut Schedule) -> Result<()> {
        // Each thread takes many registers.
        let threads = kernels.builder.config.layout.workgroup.min(128);
        let source = (kernels.source)(threads)
            .flag("UNROLLED", false)
            .flag("HAS_GRAIN_WALLS", self.walls > 0)
            .constant("GRAIN_WALLS", self.walls)
            .constant("SCALAR_ROWS", 1)
            .constant("MOST_CONTACTS", Failure::MOST_CONTACTS)
            .constant("FIRST_WALL", ShearSpring::FIRST_WALL)
            .import(&contacts::FIND);
        schedule.add(Phase::Prepare, kernels.builder.list_pass_with("contacts", &source, "find_contacts", threads)?);
        Ok(())
    }

    fn ask(&self, core: &ForceCore, download: &mut Download, closed: bool) -> Option<Reader> {
        let first = (core.clock.step() + u64::from(closed)) as usize % 2 * half(core);
        let part = download.ask(&core.context, &self.records, first..first + half(core));
        Some(Box::new(move |downloaded, state| {
            let records = downloaded.get(part);
            let springs_of = |owner: usize| {
                let own = (0..MOST_CONTACTS).map(move |place| records.at(owner * MOST_CONTACTS + place));
                let own = own.take_while(|record| record.partner != END.partner);
                own.map(move |record| ShearSpring::new([owner as u32, record.partner], record.stretch))
            };
            let owners = (0..records.len() / MOST_CONTACTS).into_par_iter();
            let mut springs: Vec<ShearSpring> = owners.flat_map_iter(springs_of).collect();
            springs.par_sort_unstable_by_key(|spring| spring.pair);
            state.contacts = Contacts { time: records.at(records.len() - 1).stretch.element_sum(), springs };
        }))
    }
}
