//! The buffers of the neighbor lists and of the links.

use std::ops::Range;

use glam::{UVec2, UVec4};

use super::group_lists::GroupLists;
use super::groups::GroupTables;
use super::links::Links;
use crate::engine::buffers::{Pool, StepBindings};
use crate::engine::config::Config;
use crate::engine::layout::Layout;
use crate::error::{Error, Result};
use crate::gpu::shaders::engine::{Partners, Segment, buffers};
use crate::gpu::{Bindings, Buffer, Context};

/// A software device ends a thread's loops silently after 65,535 turns in all, and a build tries several
/// candidates for each neighbor.
pub(in crate::engine) const MOST_VISITS_IN_SOFTWARE: u32 = 12_000;

pub(in crate::engine) struct Lists {
    /// The 16-byte chunks that each list has room for.
    pub chunks: u32,
    /// If there are these, the particles' own lists stay empty.
    pub(super) groups: Option<GroupLists>,
    segments: Vec<ListSegment>,
    partners: Buffer<Partners>,
    links: Buffer<UVec4>,
    far_specials: Buffer<u32>,
    given_rows: Buffer<UVec2>,
    given_entries: Buffer<u32>,
    /// Regions of the store's `indices`.
    pub chunk_counts: Range<usize>,
    pub link_ranges: Range<usize>,
    pub terms: Range<usize>,
}

/// As much of the lists as one binding can hold.
struct ListSegment {
    workgroups: u32,
    threads: Buffer<Segment>,
    entries: Buffer<UVec4>,
}

impl Lists {
    pub fn new() -> Self {
        Self {
            chunks: 0,
            groups: None,
            segments: Vec::new(),
            partners: Buffer::new(buffers::PARTNERS),
            links: Buffer::new(buffers::LINKS),
            far_specials: Buffer::new(buffers::FAR_SPECIALS),
            given_rows: Buffer::new(buffers::GIVEN_ROWS),
            given_entries: Buffer::new(buffers::GIVEN_ENTRIES),
            chunk_counts: 0..0,
            link_ranges: 0..0,
            terms: 0..0,
        }
    }

    /// The chunks that a fluid's fluctuations should not exceed.
    pub fn estimate(layout: &Layout) -> u32 {
        if let Some(groups) = &layout.groups {
            return GroupLists::estimate(groups);
        }
        let large = layout.classes.map_or(0.0, |classes| classes.neighbors / f64::from(classes.lanes));
        let entries = large.max(layout.neighbors / f64::from(layout.lanes));
        // A liquid packs more evenly than chance would, but its neighbors fall to the lanes by chance.
        let deviations = if layout.lanes == 1 { 2.2 } else { 3.5 };
        ((entries + deviations * entries.sqrt() + 2.0) / f64::from(layout.chunk_entries())).ceil() as u32
    }

    /// Sends the links. This adds the last regions to `indices`, and so reserves it.
    pub fn load(
        &mut self,
        context: &Context,
        config: &Config,
        links: &Links,
        groups: Option<&GroupTables>,
        indices: &mut Pool<u32>,
    ) -> Result<()> {
        let capacity = config.capacity as usize;
        self.chunk_counts = indices.add(config.list_threads() as usize);
        self.link_ranges = indices.add(if config.links.linked { 2 * capacity } else { 0 });
        self.terms = indices.add(links.terms.len());
        indices.reserve(context)?;
        indices.buffer.write(context, self.terms.start, &links.terms);
        if !config.options.given_list {
            self.given_rows.release();
            self.given_entries.release();
        }
        self.groups = None;
        self.groups = groups
            .zip(config.layout.groups)
            .map(|(tables, layout)| GroupLists::new(context, tables, layout.count))
            .transpose()?;
        self.partners.upload(context, &links.partners)?;
        self.links.upload(context, &links.links)?;
        self.far_specials.upload(context, &links.far_specials)
    }

    /// Makes room for `chunks` in each list.
    pub fn reserve(&mut self, context: &Context, config: &Config, chunks: u32) -> Result<()> {
        match &mut self.groups {
            Some(groups) => groups.reserve(context, chunks).and_then(|()| self.reserve_segments(context, config, 0))?,
            None => self.reserve_segments(context, config, chunks)?,
        }
        self.chunks = chunks;
        Ok(())
    }

    fn reserve_segments(&mut self, context: &Context, config: &Config, chunks: u32) -> Result<()> {
        let layout = &config.layout;
        let workgroup_chunks = u64::from(chunks) * u64::from(layout.workgroup);
        let visits = chunks * layout.chunk_entries();
        let in_software = context.gpu.info.device_type == wgpu::DeviceType::Cpu;
        let per_segment = (context.largest_binding() / 16 / workgroup_chunks.max(1)).min(u32::MAX.into()) as u32;
        let images = (2 * layout.images + 1).element_product();
        if per_segment == 0 || in_software && visits.saturating_mul(images.div_ceil(4)) > MOST_VISITS_IN_SOFTWARE {
            let neighbors = visits * layout.lanes;
            return Err(Error::run(format!(
                "a particle has about {neighbors} neighbors, too many for this device; the system may have collapsed"
            )));
        }
        self.segments.clear();
        for first in (0..config.force_rows()).step_by(per_segment as usize) {
            let workgroups = per_segment.min(config.force_rows() - first);
            let (mut threads, mut entries) = (Buffer::new(buffers::SEGMENT), Buffer::new(buffers::NEIGHBORS));
            entries.reserve(context, (u64::from(workgroups) * workgroup_chunks) as usize)?;
            let [first, end] = [first, first + workgroups].map(|row| row * layout.workgroup);
            threads.upload(context, &[Segment { first, end }])?;
            self.segments.push(ListSegment { workgroups, threads, entries });
        }
        Ok(())
    }

    /// Sends a list that the host has made, as `gather.wgsl` describes it.
    pub fn give(&mut self, context: &Context, rows: &[UVec2], entries: &[u32]) -> Result<()> {
        self.given_rows.upload(context, rows)?;
        self.given_entries.upload(context, entries)
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.partners).add(&self.links).add(&self.far_specials);
        bindings.add(&self.given_rows).add(&self.given_entries);
        self.groups.iter().for_each(|groups| groups.bind(bindings));
    }

    /// The workgroups and the buffers of each segment.
    pub fn segments(&self) -> Vec<(u32, Bindings)> {
        let bound = |segment: &ListSegment| {
            let mut bindings = Bindings::default();
            bindings.add(&segment.threads).add(&segment.entries);
            (segment.workgroups, bindings)
        };
        self.segments.iter().map(bound).collect()
    }
}
