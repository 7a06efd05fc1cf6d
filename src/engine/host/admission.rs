//! Takes in particles that are not those of the last step, or a box or a list that is new.
//!
//! Buffers and passes have spare slots, and a layout serves a wide range of counts. So most changes only send new labels,
//! and hardly any compiles a kernel.

use glam::DVec3;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::catalog::{Catalog, Variety};
use super::list::DeviceList;
use super::particles::{HostParticles, Identities, Neighbors};
use super::server::Server;
use super::topology::Topology;
use crate::engine::capabilities::Capabilities;
use crate::engine::config::Options;
use crate::engine::core::{Contents, ForceCore, Plan};
use crate::engine::exchange::locator;
use crate::engine::layout::{Layout, Survey, WIDTH_LATITUDE};
use crate::engine::neighbors::MOST_VISITS_IN_SOFTWARE;
use crate::engine::store::ORIENTATION;
use crate::error::{Error, Result};
use crate::gpu::{Context, SHARE};
use crate::system::{Precision, SimulationBox, TailCorrection};

/// The particles that the device holds.
pub(super) struct Admitted {
    pub server: Server,
    pub identities: Identities,
    pub tails: Vec<TailCorrection>,
    varieties: IndexSet<Variety>,
    topology: Topology,
    /// The number of particles for which the layout was chosen.
    surveyed: usize,
}

/// New particles, checked and worked out with no change to the device.
pub(super) struct Admission<'a> {
    /// Each is `None` if the old one stays.
    topology: Option<Topology>,
    new_layout: Option<Layout>,
    list: Option<DeviceList<'a>>,
    varieties: IndexSet<Variety>,
    /// Each particle's index into `varieties`.
    chosen: Vec<u32>,
    /// It is `None` if new labels are all that it takes.
    plan: Option<Plan>,
}

fn gives_list(particles: &HostParticles<'_>) -> bool {
    !matches!(particles.neighbors, Neighbors::Device)
}

impl Admitted {
    /// Whether nothing but the positions, the orientations and, within limits, the box can have changed.
    pub fn knows(&self, particles: &HostParticles<'_>) -> bool {
        let same_pairs = match particles.neighbors {
            Neighbors::Device => self.topology.holds(particles.positions),
            Neighbors::List(_) => false,
            Neighbors::SameList => true,
        };
        same_pairs
            && self.server.core.config.options.given_list == gives_list(particles)
            && self.suits(&particles.bounds)
            && self.identities.describes(particles)
    }

    /// Whether the layout can serve this box.
    fn suits(&self, bounds: &SimulationBox) -> bool {
        let (layout, old) = (&self.server.core.config.layout, &self.server.core.bounds);
        let reduced = layout.reduction.around(bounds);
        bounds == old
            || layout.box_changes
                && bounds.periodic == old.periodic
                && (layout.tilted || reduced.tilt == DVec3::ZERO)
                && (reduced.widths() / layout.widths - 1.0).abs().max_element() < 0.8 * WIDTH_LATITUDE
    }

    /// Whether it can serve these particles.
    fn has_layout_for(&self, particles: &HostParticles<'_>) -> bool {
        let locate = locator(self.server.core.config.layout.reduction.around(&particles.bounds));
        self.suits(&particles.bounds)
            && (self.surveyed / 2..=2 * self.surveyed).contains(&particles.len())
            && particles.positions.par_chunks(SHARE).all(|share| share.iter().all(|at| locate(at).is_some()))
    }
}

impl<'a> Admission<'a> {
    pub fn new(
        catalog: &Catalog,
        old: Option<&Admitted>,
        particles: &HostParticles<'a>,
        context: &Context,
        precision: Precision,
    ) -> Result<Self> {
        particles.check_values(catalog.system.species.len())?;
        if particles.ghosts > 0 {
            catalog.refuse_part("ghosts")?;
        }
        let (topology, list) = pairs(catalog, old, particles, context)?;
        let (varieties, chosen) = catalog.classify(particles);
        let capabilities = Capabilities::of(&context.gpu);
        let kept = old.filter(|old| old.has_layout_for(particles));
        let layout = match kept {
            Some(kept) => kept.server.core.config.layout,
            None => layout(catalog, old, particles, capabilities)?,
        };
        let (count, given_list) = (particles.len(), gives_list(particles));
        let capacity = match kept.map(|kept| kept.server.core.config.capacity as usize) {
            _ if catalog.fills_every_slot => count,
            Some(capacity) if (count..=count + count / 2 + 256).contains(&capacity) => capacity,
            _ => count + count / 8 + 64,
        };
        let only_labels = kept.is_some_and(|kept| {
            let config = &kept.server.core.config;
            (capacity, given_list) == (config.capacity as usize, config.options.given_list)
                && !catalog.links.flags.linked
                && kept.varieties.iter().eq(&varieties)
        });
        let plan = || {
            let none = Topology::default();
            let topology = topology.as_ref().or(old.map(|old| &old.topology)).unwrap_or(&none);
            let (links, forces) = (catalog.links.blank(), &catalog.system.forces);
            let contents = Contents {
                field: catalog.field(),
                dimensions: catalog.system.dimensions,
                capacity,
                tags: capacity,
                properties: catalog.properties(&varieties)?,
                shaped: catalog.shaped,
                attributes: catalog.shaped.then_some(&ORIENTATION).into_iter().collect(),
                values: Default::default(),
                links: links.fill(forces, layout.has_images(), capacity, &topology.specials, topology.terms())?,
                groups: None,
                options: Options { ghosts: true, given_list, ..Options::default() },
            };
            Plan::new(contents, layout, precision, capabilities)
        };
        let plan = (!only_labels).then(plan).transpose()?;
        Ok(Self { topology, new_layout: kept.is_none().then_some(layout), list, varieties, chosen, plan })
    }

    /// Sends all but the positions and the box.
    pub fn admit(
        self,
        catalog: &Catalog,
        old: Option<Admitted>,
        particles: &HostParticles<'_>,
        context: &Context,
    ) -> Result<Admitted> {
        let Self { topology, new_layout, list, varieties, chosen, plan } = self;
        let mut admitted = match (old, plan) {
            (Some(mut old), plan) => {
                let core = &mut old.server.core;
                let least_chunks = if new_layout.is_none() { core.list_chunks() } else { 0 };
                plan.map_or(Ok(()), |plan| core.load(plan, particles.bounds, least_chunks))?;
                Admitted { varieties, ..old }
            }
            (None, plan) => {
                let plan = plan.ok_or_else(|| Error::device("the first particles came with no plan"))?;
                let server = Server::new(ForceCore::new(context.clone(), plan, particles.bounds)?);
                let (identities, tails, topology) = Default::default();
                Admitted { server, identities, tails, varieties, topology, surveyed: 0 }
            }
        };
        let Server { core, inbox, .. } = &mut admitted.server;
        core.sums.reserve(context, 1)?;
        (core.store.count, core.store.owned) = (particles.len() as u32, particles.owned() as u32);
        core.clock.stale = !gives_list(particles);
        let labels = &core.properties.labels;
        inbox.label(core, &chosen.par_iter().with_min_len(SHARE).map(|&at| labels[at as usize]).collect::<Vec<_>>())?;
        if let Some(list) = list {
            core.give_list(bytemuck::cast_slice(&list.rows), &list.entries)?;
        }
        if let Some(topology) = topology {
            admitted.topology = topology;
        }
        if new_layout.is_some() {
            admitted.surveyed = particles.len();
        }
        if catalog.has_tails() {
            admitted.tails = catalog.system.tail_corrections_for(particles.species);
        }
        admitted.identities.record(particles);
        Ok(admitted)
    }
}

/// The bonded terms among `particles`, and their list if they bring one. Under `SameList` there is neither.
fn pairs<'a>(
    catalog: &Catalog,
    old: Option<&Admitted>,
    particles: &HostParticles<'a>,
    context: &Context,
) -> Result<(Option<Topology>, Option<DeviceList<'a>>)> {
    match (particles.neighbors, old.filter(|old| old.server.core.config.options.given_list)) {
        (Neighbors::Device, _) => Ok((Some(Topology::new(catalog, particles)?), None)),
        (Neighbors::List(list), _) => {
            let topology = Topology::new(catalog, particles)?;
            let in_software = context.gpu.info.device_type == wgpu::DeviceType::Cpu;
            let longest = if in_software { MOST_VISITS_IN_SOFTWARE } else { u32::MAX };
            let checked = DeviceList::new(list, particles, &topology.specials, longest as usize)?;
            if list.particles.len() < particles.owned() {
                catalog.refuse_part("a neighbor list that leaves particles out")?;
            }
            Ok((Some(topology), Some(checked)))
        }
        (Neighbors::SameList, None) => Err(Error::input("`SameList` needs a step with a `List` before it")),
        (Neighbors::SameList, Some(old)) if !old.identities.names(particles) => {
            Err(Error::input("the ids or the ghosts have changed, so `SameList` cannot hold; give a `List`"))
        }
        (Neighbors::SameList, Some(_)) => Ok((None, None)),
    }
}

fn layout(
    catalog: &Catalog,
    old: Option<&Admitted>,
    particles: &HostParticles<'_>,
    capabilities: Capabilities,
) -> Result<Layout> {
    let &HostParticles { bounds, positions, .. } = particles;
    // A box that has changed once is likely to change again.
    let box_changes =
        old.map(|old| &old.server.core).is_some_and(|old| old.config.layout.box_changes || bounds != old.bounds);
    let (dimensions, cutoff) = (catalog.system.dimensions, catalog.system.cutoff());
    let survey = Survey {
        bounds,
        positions,
        images: &[],
        dimensions,
        cutoff,
        typical_cutoff: None,
        stride: None,
        box_changes,
        shears: false,
        groups: None,
        classes: None,
    };
    Ok(Layout { tilted: bounds.tilt != DVec3::ZERO, ..Layout::new(&survey, capabilities)? })
}
