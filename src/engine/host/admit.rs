//! Takes in particles that are not those of the last step, or a box or a list that is new.
//!
//! Buffers and dispatches have spare slots, and a layout serves a wide range of counts. So most changes only send new
//! labels, and hardly any compiles a kernel.

use glam::{DVec3, IVec3};
use indexmap::IndexSet;
use rayon::prelude::*;

use super::catalog::Variety;
use super::list::DeviceList;
use super::place::locator;
use super::ports::SHARE;
use super::wiring::Wiring;
use super::{Driver, ForceEngine, HostParticles, Neighbors};
use crate::engine::blueprint::{Abilities, Blueprint};
use crate::engine::forces::ForceCode;
use crate::engine::layout::{Layout, WIDTH_LATITUDE};
use crate::engine::neighbors::{Lists, MOST_VISITS_IN_SOFTWARE};
use crate::error::{Error, Result};
use crate::system::{SimulationBox, Stage, State};

/// New particles, checked and worked out with no change to the engine.
pub(super) struct Admission<'a> {
    /// Each is `None` if the old one stays.
    wiring: Option<Wiring>,
    layout: Option<Layout>,
    list: Option<DeviceList<'a>>,
    varieties: IndexSet<Variety>,
    /// Each particle's index into `varieties`.
    chosen: Vec<u32>,
}

fn driver(particles: &HostParticles<'_>) -> Driver {
    if matches!(particles.neighbors, Neighbors::Device) { Driver::Host } else { Driver::HostWithList }
}

impl ForceEngine {
    /// Whether nothing but the positions, the orientations and, within limits, the box can have changed.
    pub(super) fn knows(&self, particles: &HostParticles<'_>) -> bool {
        let same_pairs = match particles.neighbors {
            Neighbors::Device => self.wiring.holds(particles.positions),
            Neighbors::List(_) => false,
            Neighbors::SameList => true,
        };
        same_pairs
            && self.engine.blueprint.driver == driver(particles)
            && self.suits(&particles.bounds)
            && self.roster.describes(particles)
    }

    /// Whether the device is ready, with a layout that can serve this box.
    fn suits(&self, bounds: &SimulationBox) -> bool {
        let layout = &self.engine.blueprint.layout;
        let cell = layout.frame.around(bounds);
        let stretches = layout.elastic
            && bounds.periodic == self.bounds.periodic
            && (layout.tilted || cell.tilt == DVec3::ZERO)
            && (cell.widths() / layout.widths - 1.0).abs().max_element() < 0.8 * WIDTH_LATITUDE;
        self.ready && (*bounds == self.bounds || stretches)
    }

    pub(super) fn examine<'a>(&self, particles: &HostParticles<'a>) -> Result<Admission<'a>> {
        let catalog = &self.catalog;
        particles.check_values(catalog.skeleton.species.len())?;
        if particles.ghosts > 0 {
            catalog.refuse_part("ghosts")?;
        }
        let (wiring, list) = match particles.neighbors {
            Neighbors::Device => (Some(Wiring::new(catalog, particles)?), None),
            Neighbors::List(list) => {
                let wiring = Wiring::new(catalog, particles)?;
                let in_software = self.engine.resources.gpu.info.device_type == wgpu::DeviceType::Cpu;
                let longest = if in_software { MOST_VISITS_IN_SOFTWARE } else { u32::MAX };
                let checked = DeviceList::new(list, particles, &wiring.specials, longest as usize)?;
                if list.particles.len() < particles.owned() {
                    catalog.refuse_part("a neighbor list that leaves particles out")?;
                }
                (Some(wiring), Some(checked))
            }
            Neighbors::SameList if !self.ready || self.engine.blueprint.driver != Driver::HostWithList => {
                return Err(Error::input("`SameList` needs a step with a `List` before it"));
            }
            Neighbors::SameList if !self.roster.names(particles) => {
                return Err(Error::input(
                    "the ids or the ghosts have changed, so `SameList` cannot hold; give a `List`",
                ));
            }
            Neighbors::SameList => (None, None),
        };
        let (varieties, chosen) = catalog.classify(particles);
        Ok(Admission { wiring, layout: self.new_layout(particles)?, list, varieties, chosen })
    }

    fn new_layout(&self, particles: &HostParticles<'_>) -> Result<Option<Layout>> {
        let (old, bounds, count) = (&self.engine.blueprint.layout, particles.bounds, particles.len());
        let locate = locator(old.frame.around(&bounds));
        if self.suits(&bounds)
            && (self.surveyed / 2..=2 * self.surveyed).contains(&count)
            && particles.positions.par_chunks(SHARE).all(|share| share.iter().all(|at| locate(at).is_some()))
        {
            return Ok(None);
        }
        // A box that has changed once is likely to change again.
        let elastic = self.ready && (old.elastic || bounds != self.bounds);
        let stage = Stage { deform: elastic.then_some([0.0; 6]), ..self.engine.controls.stage.clone() };
        let mut system = self.catalog.census(particles);
        system.state =
            State { positions: particles.positions.to_vec(), images: vec![IVec3::ZERO; count], ..State::new(bounds) };
        let layout = Layout::new(&system, &stage, Abilities::of(&self.engine.resources.gpu))?;
        Ok(Some(Layout { tilted: bounds.tilt != DVec3::ZERO, ..layout }))
    }

    /// Sends all of `admission` but the positions.
    pub(super) fn admit(&mut self, particles: &HostParticles<'_>, admission: Admission<'_>) -> Result<()> {
        let Admission { wiring, layout, list, varieties, chosen } = admission;
        let (count, driver) = (particles.len() as u32, driver(particles));
        let slots = self.slots_for(count, layout.is_some());
        let only_labels = layout.is_none()
            && (slots, driver) == (self.engine.blueprint.count, self.engine.blueprint.driver)
            && !self.catalog.is_linked()
            && self.varieties.iter().eq(&varieties);
        self.varieties = varieties;
        if let Some(wiring) = wiring {
            self.wiring = wiring;
        }
        if layout.is_some() {
            self.surveyed = particles.len();
        }
        if !only_labels {
            self.install(layout, slots, driver)?;
        }
        let engine = &mut self.engine;
        engine.blueprint.spare = slots - count;
        engine.stale = driver == Driver::Host;
        let labels = &engine.blueprint.kinds.labels;
        let labels: Vec<u32> = chosen.par_iter().with_min_len(SHARE).map(|&choice| labels[choice as usize]).collect();
        engine.resources.write("host_label", 0, &labels);
        engine.resources.upload("host_owned", &[particles.owned() as u32])?;
        if let Some(list) = list {
            engine.forget_programs();
            engine.resources.upload("host_list_rows", &list.rows)?;
            engine.resources.upload("host_list_entries", &list.entries)?;
        }
        self.roster.record(particles);
        if self.catalog.has_tails() {
            self.tails = self.catalog.census(particles).tail_corrections();
        }
        Ok(())
    }

    fn slots_for(&self, count: u32, afresh: bool) -> u32 {
        let slots = self.engine.blueprint.count;
        if self.engine.blueprint.code.ewald.is_some() {
            // Its kernels take every slot for a particle.
            count
        } else if !afresh && (count..=count + count / 2 + 256).contains(&slots) {
            slots
        } else {
            count + count / 8 + 64
        }
    }

    fn install(&mut self, new_layout: Option<Layout>, slots: u32, driver: Driver) -> Result<()> {
        let Self { engine, wiring, .. } = self;
        let (system, layout) = (self.catalog.specimens(&self.varieties), new_layout.unwrap_or(engine.blueprint.layout));
        let abilities = Abilities::of(&engine.resources.gpu);
        let mut blueprint = Blueprint::new(&system, &engine.controls, layout, engine.blueprint.precision, abilities)?;
        (blueprint.count, blueprint.driver) = (slots, driver);
        let terms = wiring.terms.iter().flat_map(|terms| terms.iter());
        blueprint.links =
            self.links.blank().fill(&system, layout.has_images(), slots as usize, &wiring.specials, terms)?;
        blueprint.code =
            ForceCode::new(&system, &blueprint.kinds, &blueprint.links, &engine.controls, blueprint.double())?;
        let chunks = match driver {
            Driver::HostWithList => 1,
            _ => Lists::estimate(&blueprint).max(if new_layout.is_none() { engine.lists.chunks } else { 0 }),
        };
        engine.resources.release(|name| driver == Driver::Host && name.starts_with("host_list"));
        engine.furnish(blueprint, &system, chunks)?;
        engine.resources.reserve("host_label", 4 * slots as usize)
    }

    /// Tells the device of the box, and of how much of the skin a change in it has used up since the last rebuild.
    pub(super) fn send_box(&mut self, bounds: SimulationBox) {
        let engine = &mut self.engine;
        (self.bounds, engine.system.state.bounds) = (bounds, bounds);
        engine.send_settings();
        let (Layout { frame, cutoff, skin, .. }, clock) = (engine.blueprint.layout, &mut engine.clock);
        let cell = frame.around(&bounds);
        clock.restart(&cell, 0, engine.blueprint.double());
        if !engine.stale && engine.blueprint.driver == Driver::Host {
            let anchor = SimulationBox { lengths: clock.anchor_lengths, tilt: clock.anchor_tilt, ..cell };
            let strain = cell.edges() * anchor.edges().inverse();
            let shear = DVec3::new(strain.y_axis.x, strain.z_axis.x, strain.z_axis.y).length();
            let shrink = (cell.lengths / anchor.lengths).min_element() - shear;
            let leeway = 0.5 * (shrink * (cutoff + skin) - cutoff);
            clock.squared_leeway = leeway * leeway.abs();
        }
    }
}
