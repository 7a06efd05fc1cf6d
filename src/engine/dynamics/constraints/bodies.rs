//! The tables of rigid bodies on the GPU.

use crate::engine::buffers::StepBindings;
use crate::error::Result;
use crate::gpu::shaders::engine::{BodySite, buffers, constraints};
use crate::gpu::{Buffer, Context, Source};
use crate::system::{Body, System};

/// The bodies in a workgroup.
pub(super) const THREADS: u32 = 64;

pub(super) struct Bodies {
    count: u32,
    starts: Buffer<u32>,
    sites: Buffer<BodySite>,
}

impl Bodies {
    pub fn new() -> Self {
        Self { count: 0, starts: Buffer::new(buffers::BODY_STARTS), sites: Buffer::new(buffers::BODY_SITES) }
    }

    pub fn load(&mut self, context: &Context, system: &System) -> Result<()> {
        let (mut starts, mut sites) = (vec![0], Vec::new());
        for Body { sites: tags, shape } in &system.bodies {
            sites.extend(tags.iter().zip(shape).map(|(&tag, &place)| BodySite { place, tag }));
            starts.push(sites.len() as u32);
        }
        self.count = system.bodies.len() as u32;
        self.starts.upload(context, &starts)?;
        self.sites.upload(context, &sites)
    }

    pub fn workgroups(&self) -> u32 {
        self.count.div_ceil(THREADS)
    }

    /// Their virials follow those of the `earlier` workgroups.
    pub fn append_to(&self, source: Source, earlier: u32) -> Source {
        source.constant("BODIES", self.count).constant("FIRST_BATCH", earlier).import(&constraints::BODIES)
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.starts).add(&self.sites);
    }
}
