//! Virtual sites. Their forces are found and shared out before the force kernel, which can then still take the whole step.

use glam::{DVec3, UVec2};

use super::members::Members;
use super::method::{Method, Setup, StepKernels};
use crate::backend::Controls;
use crate::engine::buffers::StepBindings;
use crate::engine::config::PLAIN_WORKGROUP;
use crate::engine::core::ForceCore;
use crate::engine::schedule::{Phase, Schedule};
use crate::error::Result;
use crate::gpu::shaders::engine::{Parent, Stepping, VirtualSite, buffers, virtual_sites};
use crate::gpu::{Buffer, Source};
use crate::system::{SiteOffset, System};

pub(super) struct VirtualSites {
    count: u32,
    /// Of their region of `partial_sums`: the force on each site by slot, and then two rows for each slot.
    start: u32,
    sites: Buffer<VirtualSite>,
    parents: Buffer<Parent>,
    roles: Buffer<UVec2>,
}

impl VirtualSites {
    pub fn new() -> Self {
        let (sites, parents) = (Buffer::new(buffers::VIRTUAL_SITES), Buffer::new(buffers::SITE_PARENTS));
        Self { count: 0, start: 0, sites, parents, roles: Buffer::new(buffers::SITE_ROLES) }
    }
}

impl Method for VirtualSites {
    fn applies(&self, system: &System, _: &Controls) -> bool {
        !system.virtual_sites.is_empty()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&virtual_sites::SHARES)
    }

    fn load(&mut self, system: &System, core: &mut ForceCore) -> Result<()> {
        let (mut sites, mut parents, mut entries) = (Vec::new(), Vec::new(), Vec::new());
        let mut roles = vec![UVec2::new(u32::MAX, 0); system.len() + 1];
        for (number, own) in (0..).zip(&system.virtual_sites) {
            let start = parents.len() as u32;
            entries.extend((start..).zip(&own.parents).map(|(place, &tag)| (tag, UVec2::new(number, place))));
            parents.extend(own.parents.iter().zip(&own.weights).map(|(&tag, &weights)| Parent { weights, tag }));
            let (offset, is_local) = match own.offset {
                SiteOffset::Cross(factor) => (factor * DVec3::X, 0),
                SiteOffset::Local(place) => (place, 1),
            };
            sites.push(VirtualSite { offset, is_local, tag: own.site, start, end: parents.len() as u32 });
            roles[own.site as usize].x = number;
        }
        entries.sort_by_key(|entry| entry.0);
        let first = roles.len();
        for (tag, role) in (0..).zip(&mut roles) {
            role.y = (first + entries.partition_point(|entry| entry.0 < tag)) as u32;
        }
        roles.extend(entries.iter().map(|entry| entry.1));
        (self.count, self.start) = (sites.len() as u32, core.sums.add_scratch(3 * core.config.capacity));
        self.sites.upload(&core.context, &sites)?;
        self.parents.upload(&core.context, &parents)?;
        self.roles.upload(&core.context, &roles)
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        parameters.add("shares_start: u32", self.start + setup.config.capacity);
    }

    fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.sites).add(&self.parents).add(&self.roles);
    }

    fn schedule(&self, kernels: &StepKernels<'_>, schedule: &mut Schedule) -> Result<()> {
        const NAME: &str = "virtual sites";
        let (builder, config) = (kernels.builder, kernels.builder.config);
        let forces = (kernels.forces)().constant("FORCES_START", self.start).import(&virtual_sites::FORCES);
        schedule.add(Phase::Prepare, builder.list_pass(NAME, &forces, "gather_on_sites")?);
        let plain = config.prelude(kernels.wanted, PLAIN_WORKGROUP).constant("FORCES_START", self.start);
        let workgroups = config.capacity.div_ceil(PLAIN_WORKGROUP);
        schedule
            .add(Phase::Prepare, builder.pass(NAME, &plain.import(&virtual_sites::ROLES), "share_out", workgroups)?);
        if !kernels.wanted.observes() {
            let place = (kernels.source)(PLAIN_WORKGROUP).constant("SITES", self.count).import(&virtual_sites::PLACE);
            schedule
                .add(Phase::Place, builder.pass(NAME, &place, "place_sites", self.count.div_ceil(PLAIN_WORKGROUP))?);
        }
        Ok(())
    }
}
