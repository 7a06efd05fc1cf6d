//! The passes of a rebuild: cell ids, cell ranges, the sort and the lists.

use std::sync::Arc;

use glam::UVec4;

use super::lists::Lists;
use crate::backend::Binning;
use crate::engine::buffers::StepBindings;
use crate::engine::config::{Config, PLAIN_WORKGROUP, Wanted};
use crate::engine::layout::Layout;
use crate::engine::schedule::{Pass, PassBuilder, Phase, Schedule};
use crate::error::Result;
use crate::gpu::shaders::engine::{buffers, neighbors};
use crate::gpu::{Buffer, Context};
use crate::sort::{Algorithm, PairSorter, Sorter};

/// The threads in a workgroup of the kernel that builds the lists. It divides every layout's workgroup.
const BUILD_WORKGROUP: u32 = 64;
/// The cells that one workgroup scans.
const SCAN_TILE: u32 = 4096;
/// Up to this many tiles, adding up all earlier cells is quicker than one more dispatch.
const MOST_UNTOTALLED_TILES: u32 = 16;

/// The buffers through which particles are put in cell order.
pub(in crate::engine) struct Cells {
    anchors: Buffer<UVec4>,
    keys: Buffer<u32>,
    values: Buffer<u32>,
    members: Buffer<u32>,
    counts: Buffer<u32>,
    starts: Buffer<u32>,
    tile_totals: Buffer<u32>,
}

impl Cells {
    pub fn new() -> Self {
        Self {
            anchors: Buffer::new(buffers::UNSORTED_ANCHOR),
            keys: Buffer::new(buffers::CELL_KEY),
            values: Buffer::new(buffers::CELL_VALUE),
            members: Buffer::new(buffers::CELL_MEMBER),
            // The scan reads and writes these four at a time.
            counts: Buffer::new(buffers::CELL_COUNT.cast()),
            starts: Buffer::new(buffers::CELL_START.cast()),
            tile_totals: Buffer::new(buffers::TILE_TOTAL),
        }
    }

    /// The tiles that cover the cells and one more, where the last cell ends.
    pub fn scan_tiles(layout: &Layout) -> u32 {
        (layout.cell_count() + 1).div_ceil(SCAN_TILE)
    }

    pub fn reserve(&mut self, context: &Context, config: &Config) -> Result<()> {
        let tiles = Self::scan_tiles(&config.layout) as usize;
        self.anchors.reserve(context, config.capacity as usize)?;
        for buffer in [&mut self.keys, &mut self.values, &mut self.members] {
            buffer.reserve(context, config.capacity as usize)?;
        }
        for buffer in [&mut self.counts, &mut self.starts] {
            buffer.reserve(context, tiles * SCAN_TILE as usize)?;
        }
        self.tile_totals.reserve(context, tiles).map(drop)
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.anchors).add(&self.keys).add(&self.values).add(&self.members);
        bindings.add(&self.counts).add(&self.starts).add(&self.tile_totals);
    }

    /// A rebuild that does nothing unless the lists are stale. It is always recorded for parity 0.
    pub fn schedule(&self, builder: &PassBuilder<'_>, lists: &Lists, binning: Binning) -> Result<Schedule> {
        let algorithm = match binning {
            Binning::Auto => None,
            Binning::Radix => Some(Algorithm::Radix),
            Binning::Bucket => Some(Algorithm::Bucket),
            Binning::Merge => Some(Algorithm::Merge),
        };
        let (config, layout) = (builder.config, &builder.config.layout);
        let (workgroups, tiles) = (config.capacity.div_ceil(PLAIN_WORKGROUP), Self::scan_tiles(layout));
        let plain = config.prelude(Wanted::Forces, PLAIN_WORKGROUP);
        let sorting = plain.clone().flag("LIBRARY_SORT", algorithm.is_some());
        let (locate, reorder) = (sorting.clone().import(&neighbors::LOCATE), sorting.import(&neighbors::REORDER));
        let totals_tiles = tiles > MOST_UNTOTALLED_TILES;
        let scan = plain.flag("TILE_TOTALS", totals_tiles).constant("SCAN_TILE", SCAN_TILE).import(&neighbors::SCAN);
        let build = (config.prelude(Wanted::Forces, BUILD_WORKGROUP))
            .flag("LONG_LISTS", layout.neighbors > 100.0 * f64::from(layout.lanes))
            .import(&neighbors::BUILD);

        let mut schedule = Schedule::default();
        let mut add = |pass| schedule.add(Phase::Sort, pass);
        add(builder.pass("cell ids", &locate, "locate", workgroups)?);
        if totals_tiles {
            add(builder.pass("cell ranges", &scan, "total_tiles", tiles)?);
        }
        add(builder.pass("cell ranges", &scan, "scan", tiles)?);
        add(match algorithm {
            // The cells are already counted, so one more pass finishes a counting sort.
            None => builder.pass("sort: scatter", &locate, "scatter", workgroups)?,
            Some(algorithm) => {
                let (sorter, keys, values) = (Sorter::on(builder.context), self.keys.raw(), self.values.raw());
                let key_bits = layout.cell_count().next_power_of_two().ilog2().max(1);
                Pass::Sort(Arc::new(PairSorter::new(&sorter, algorithm, keys, values, config.capacity, key_bits)?))
            }
        });
        add(builder.pass("sort: reorder", &reorder, "reorder", workgroups)?);
        let mut add = |pass| schedule.add(Phase::Rebuild, pass);
        if let Some(groups) = &lists.groups {
            groups.passes(builder)?.into_iter().for_each(add);
            return Ok(schedule);
        }
        add(builder.list_pass_with("neighbor lists", &build, "build", BUILD_WORKGROUP)?);
        Ok(schedule)
    }
}
