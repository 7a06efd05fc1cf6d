//! The buffers and dispatches of a rebuild: cell ids, the sort, cell ranges and the lists.

use super::blueprint::{BUILD_WORKGROUP, Blueprint, PLAIN_WORKGROUP, SCAN_TILE};
use super::resources::{Dispatch, Resources};
use crate::backend::Binning;
use crate::error::{Error, Result};
use crate::gpu::Recorder;
use crate::sort::{Algorithm, PairSorter};

/// A software device ends a thread's loops silently after 65,535 turns in all, and a build tries several
/// candidates for each neighbor.
pub(super) const MOST_VISITS_IN_SOFTWARE: u32 = 12_000;

/// The room for the neighbor lists.
#[derive(Clone, Debug, Default)]
pub(super) struct Lists {
    /// The 16-byte chunks that each thread has.
    pub chunks: u32,
    /// The workgroups in each segment.
    pub segments: Vec<u32>,
}

impl Lists {
    /// The room that a fluid's fluctuations should not exceed.
    pub fn estimate(blueprint: &Blueprint) -> u32 {
        let layout = &blueprint.layout;
        let entries = layout.neighbors / f64::from(layout.lanes);
        // A liquid packs more evenly than chance would, but its neighbors fall to the lanes by chance.
        let deviations = if layout.lanes == 1 { 2.2 } else { 3.5 };
        ((entries + deviations * entries.sqrt() + 2.0) / f64::from(layout.chunk_entries())).ceil() as u32
    }

    pub fn reserve(resources: &mut Resources, blueprint: &Blueprint, chunks: u32) -> Result<Self> {
        let layout = &blueprint.layout;
        let workgroup_bytes = 16 * chunks as usize * layout.workgroup as usize;
        let visits = chunks * layout.chunk_entries();
        let in_software = resources.gpu.info.device_type == wgpu::DeviceType::Cpu;
        let per_segment = (resources.largest_binding() / workgroup_bytes).min(u32::MAX as usize) as u32;
        let images = (2 * layout.images + 1).element_product();
        if per_segment == 0 || in_software && visits.saturating_mul(images.div_ceil(4)) > MOST_VISITS_IN_SOFTWARE {
            let neighbors = visits * layout.lanes;
            return Err(Error::run(format!(
                "a particle has about {neighbors} neighbors, too many for this device; the system may have collapsed"
            )));
        }
        resources.release(|name| name.starts_with("neighbors/"));
        let (rows, mut segments) = (blueprint.force_rows(), Vec::new());
        for (index, first) in (0..rows).step_by(per_segment as usize).enumerate() {
            let workgroups = per_segment.min(rows - first);
            resources.reserve(&format!("neighbors/{index}"), workgroups as usize * workgroup_bytes)?;
            resources
                .upload(&format!("segment/{index}"), &[first, first + workgroups].map(|row| row * layout.workgroup))?;
            segments.push(workgroups);
        }
        Ok(Self { chunks, segments })
    }
}

/// Reserves what a rebuild needs besides the lists.
pub(super) fn reserve_cells(resources: &mut Resources, blueprint: &Blueprint) -> Result<()> {
    let (count, tiles) = (blueprint.count as usize, blueprint.scan_tiles() as usize);
    for name in ["old_tag", "cell_key", "cell_value", "cell_member"] {
        resources.reserve(name, 4 * count)?;
    }
    for name in ["cell_count", "cell_start"] {
        resources.reserve(name, 4 * tiles * SCAN_TILE as usize)?;
    }
    resources.reserve("tile_total", 4 * tiles)?;
    resources.reserve("neighbor_chunks", 4 * count * blueprint.layout.lanes as usize)
}

/// An offer to rebuild, which does nothing unless the lists are stale.
pub(super) struct Rebuild {
    before_sort: Vec<Dispatch>,
    sorter: Option<PairSorter>,
    after_sort: [Dispatch; 2],
}

impl Rebuild {
    pub fn new(resources: &Resources, blueprint: &Blueprint, lists: &Lists, binning: Binning) -> Result<Self> {
        let (reorder, scan) = (blueprint.reorder_source(), blueprint.scan_source());
        let (workgroups, tiles) = (blueprint.count.div_ceil(PLAIN_WORKGROUP), blueprint.scan_tiles());
        let mut before_sort = vec![resources.dispatch("cell ids", &reorder, "locate", workgroups)?];
        if blueprint.totals_tiles() {
            before_sort.push(resources.dispatch("cell ranges", &scan, "total_tiles", tiles)?);
        }
        before_sort.push(resources.dispatch("cell ranges", &scan, "scan", tiles)?);
        let algorithm = match binning {
            // The cells are already counted, so one more pass finishes a counting sort.
            Binning::Auto => {
                before_sort.push(resources.dispatch("sort: scatter", &reorder, "scatter", workgroups)?);
                None
            }
            Binning::Radix => Some(Algorithm::Radix),
            Binning::Bucket => Some(Algorithm::Bucket),
            Binning::Merge => Some(Algorithm::Merge),
        };
        let (keys, values) = (resources.buffer("cell_key", 0), resources.buffer("cell_value", 0));
        let key_bits = blueprint.layout.cell_count().next_power_of_two().ilog2().max(1);
        let sorter = algorithm
            .map(|algorithm| PairSorter::new(&resources.sorter, algorithm, keys, values, blueprint.count, key_bits));
        let finer = blueprint.layout.workgroup / BUILD_WORKGROUP;
        let segments: Vec<u32> = lists.segments.iter().map(|workgroups| finer * workgroups).collect();
        let after_sort = [
            resources.dispatch("sort: reorder", &reorder, "reorder", workgroups)?,
            resources.dispatch_segments("neighbor lists", &blueprint.build_source(), "build", &segments)?,
        ];
        Ok(Self { before_sort, sorter: sorter.transpose()?, after_sort })
    }

    pub fn record(&self, recorder: &mut Recorder<'_>) {
        self.before_sort.iter().for_each(|dispatch| dispatch.record(recorder, 0));
        self.sorter.iter().for_each(|sorter| sorter.record(recorder));
        self.after_sort.iter().for_each(|dispatch| dispatch.record(recorder, 0));
    }

    pub fn scratch_bytes(&self) -> Option<u64> {
        self.sorter.as_ref().map(PairSorter::bytes)
    }
}
