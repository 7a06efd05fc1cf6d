//! Bucket sort: key range, assignment to buckets, bucket offsets, copy, and a sort of each bucket.
//!
//! A bucket's sort is quadratic in its length, so that length is capped. If any bucket overflows, a flag on the device
//! turns the copy and the bucket sort off, and turns on a merge sort whose dispatches otherwise return at once.

use super::list::{Columns, Region};
use super::merge::Merge;
use super::plan::{Launch, Planner};
use super::template::Template;
use super::tuning::{Shape, most_items, power_of_two_threads};
use crate::error::Result;
use crate::gpu::shaders::sort::{BucketMap, bucket, buffers};
use crate::gpu::{Bindings, Shared};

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
    Template { files: vec![&bucket::OFFSETS, &bucket::PLACE], constants, in_place: false, merges_on_overflow: true }
}

pub(super) fn plan(planner: &mut Planner) -> Result<()> {
    let list = planner.list;
    let (shape, capacity) = fitted_sizes(planner);
    // A bucket and a slot share one word.
    let buckets = list.count.div_ceil(planner.tuning.bucket_mean).min(u32::MAX / capacity);
    let chunks = (buckets + 1).div_ceil(shape.tile());
    let table_bytes = 4 * u64::from(chunks * shape.tile());

    let (count, scratch) = (u64::from(list.count), &mut Bindings::default());
    let records = planner.bound_scratch(buffers::BUCKET_RECORDS, count * u64::from(list.record_bytes), scratch)?;
    let assignments = planner.bound_scratch(buffers::ASSIGNMENTS, 4 * count, scratch)?;
    planner.bound_scratch(buffers::KEY_EXTREMES, 16, scratch)?;
    planner.bound_scratch(buffers::BUCKET_COUNTS, table_bytes, scratch)?;
    planner.bound_scratch(buffers::CHUNK_TOTALS, 4 * u64::from(chunks), scratch)?;
    // The later passes see these three read-only.
    let overflowed = planner.bound_scratch(buffers::OVERFLOW_FLAG, 4, scratch)?;
    overflowed.bind(buffers::BUCKET_OVERFLOWED, scratch);
    let map = planner.bound_scratch(buffers::PUBLISHED_MAP, BucketMap::size(false) as u64, scratch)?;
    map.bind(buffers::SETTLED_MAP, scratch);
    planner.bound_scratch(buffers::BUCKET_OFFSETS, table_bytes, scratch)?.bind(buffers::SETTLED_OFFSETS, scratch);

    let tiles = list.count.div_ceil(shape.tile());
    let passes = [
        ("sort: range", "find_range", planner.reducing_groups(shape)),
        ("sort: assign", "assign_buckets", tiles),
        // No chunk needs the total of the last.
        ("sort: offsets", "total_chunks", chunks - 1),
        ("sort: offsets", "find_offsets", chunks),
        ("sort: copy", "copy_to_buckets", tiles * planner.tuning.copy_sweeps),
        ("sort: buckets", "sort_buckets", tiles),
    ];
    let template = template(planner, shape, capacity);
    for (pass, entry, groups) in passes.into_iter().filter(|&(_, _, groups)| groups > 0) {
        let kernel = &planner.kernel(&template, entry)?;
        let sides = [&list.columns; 2];
        planner.push(Launch { pass, kernel, groups, parameters: [0, buckets], sides, scratch })?;
    }

    // After an overflow the records and assignments lie unused, so the merge sort borrows their memory.
    let mut unused = [records, assignments].into_iter();
    let mut borrow = |column: &Option<Region>| {
        column.as_ref().and_then(|column| Some(Region { bytes: column.bytes, ..unused.next()? }))
    };
    let spare = &Columns { keys: borrow(&list.columns.keys), values: borrow(&list.columns.values) };
    Merge { spare, only_if: Some(&overflowed) }.plan(planner)
}
