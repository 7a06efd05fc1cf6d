//! Bucket sort: key range, assignment to buckets, bucket offsets, copy, and a sort of each bucket.
//!
//! A bucket's sort is quadratic in its length, so that length is capped. If any bucket overflows, a flag on the device
//! turns the copy and the bucket sort off, and turns on a merge sort whose dispatches otherwise return at once.

use super::list::{Columns, Region};
use super::merge::Merge;
use super::plan::{Dispatch, Planner};
use super::template::Template;
use super::tuning::{Shape, most_items, power_of_two_threads};
use crate::error::Result;
use crate::gpu::shader;

/// The tile and the capacity of a bucket. Workgroup memory holds a tile of entries and a bucket on either side.
fn fitted_sizes(planner: &Planner) -> (Shape, u32) {
    let Planner { list, tuning, limits, .. } = planner;
    let entries = (limits.max_compute_workgroup_storage_size - 64) / (2 * list.order.key.bytes());
    let threads = power_of_two_threads(limits, tuning.bucket.threads.min(entries / 2));
    let items = tuning.bucket.items.min(entries / 2 / threads).min(most_items(list.record_bytes));
    let shape = Shape::new(threads, items);
    (shape, tuning.bucket_capacity.min((entries - shape.tile()) / 2))
}

fn template(planner: &Planner, shape: Shape, capacity: u32) -> Template {
    let mut constants = shape.constants();
    constants.extend([("CAPACITY", capacity), ("SWEEPS", planner.tuning.copy_sweeps)]);
    let files = vec![
        shader!("sort/scan.wgsl"),
        shader!("sort/merge/on_overflow.wgsl"),
        shader!("sort/bucket/assign.wgsl"),
        shader!("sort/bucket/offsets.wgsl"),
        shader!("sort/bucket/place.wgsl"),
    ];
    Template { files, constants, in_place: false }
}

pub(super) fn plan(planner: &mut Planner) -> Result<()> {
    let list = planner.list;
    let (shape, capacity) = fitted_sizes(planner);
    // A bucket and a slot share one word.
    let buckets = list.count.div_ceil(planner.tuning.bucket_mean).min(u32::MAX / capacity);
    let chunks = (buckets + 1).div_ceil(shape.tile());
    let table_bytes = 4 * u64::from(chunks * shape.tile());

    let records = planner.scratch("bucket records", u64::from(list.count) * u64::from(list.record_bytes))?;
    let assignments = planner.scratch("bucket assignments", 4 * u64::from(list.count))?;
    let overflowed = planner.scratch("bucket overflow", 4)?;
    let map = planner.scratch("bucket map", 24)?;
    let offsets = planner.scratch("bucket offsets", table_bytes)?;
    let scratch = &[
        ("key_extremes", &planner.scratch("key range", 16)?),
        ("bucket_counts", &planner.scratch("bucket counts", table_bytes)?),
        ("chunk_totals", &planner.scratch("bucket totals", 4 * u64::from(chunks))?),
        ("bucket_records", &records),
        ("assignments", &assignments),
        ("overflow_flag", &overflowed),
        ("bucket_overflowed", &overflowed),
        ("published_map", &map),
        ("settled_map", &map),
        ("bucket_offsets", &offsets),
        ("settled_offsets", &offsets),
    ];

    let tiles = list.count.div_ceil(shape.tile());
    let stages = [
        ("sort: range", "find_range", planner.reducing_groups(shape)),
        ("sort: assign", "assign_buckets", tiles),
        // No chunk needs the total of the last.
        ("sort: offsets", "total_chunks", chunks - 1),
        ("sort: offsets", "find_offsets", chunks),
        ("sort: copy", "copy_to_buckets", tiles * planner.tuning.copy_sweeps),
        ("sort: buckets", "sort_buckets", tiles),
    ];
    let template = template(planner, shape, capacity);
    for (stage, entry, groups) in stages.into_iter().filter(|&(_, _, groups)| groups > 0) {
        let kernel = &planner.kernel(&template, entry)?;
        let sides = [&list.columns; 2];
        planner.push(Dispatch { stage, kernel, groups, parameters: [0, buckets], sides, scratch })?;
    }

    // After an overflow the records and assignments lie unused, so the merge sort borrows their memory.
    let mut unused = [records, assignments].into_iter();
    let mut borrow = |column: &Option<Region>| {
        column.as_ref().and_then(|column| Some(Region { bytes: column.bytes, ..unused.next()? }))
    };
    let spare = &Columns { keys: borrow(&list.columns.keys), values: borrow(&list.columns.values) };
    Merge { spare, only_if: Some(&overflowed) }.plan(planner)
}
