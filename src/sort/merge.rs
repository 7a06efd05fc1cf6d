//! Merge sort: one dispatch sorts tiles, and each further one doubles the length of the sorted runs.

use super::list::{Columns, Region};
use super::plan::{Launch, Planner};
use super::template::Template;
use super::tuning::{Shape, most_items, power_of_two_threads};
use crate::error::Result;
use crate::gpu::shaders::sort::buffers::BUCKET_OVERFLOWED;
use crate::gpu::shaders::sort::merge::{RUNS, TILES};
use crate::gpu::{Bindings, Shader};

/// The few shares that a single tile is compiled for, besides the largest that fits.
const SINGLE_TILE_ITEMS: [u32; 4] = [3, 5, 9, 17];

/// The largest tile that fits the device, with no more than `items` for each thread.
fn fitted_tile(planner: &Planner, items: u32) -> Shape {
    let keys = (planner.limits.max_compute_workgroup_storage_size - 64) / planner.list.order.key.bytes();
    let threads = power_of_two_threads(&planner.limits, planner.tuning.merge_tiles.threads);
    let items = items.min(keys / (threads + 1)).min(most_items(planner.list.value_bytes()));
    Shape::new(threads, (items - 1) | 1)
}

/// The shape in which one workgroup can sort the whole list, if there is one.
pub(super) fn single_tile(planner: &Planner) -> Option<Shape> {
    let most = planner.tuning.single_tile_items;
    let mut shapes = SINGLE_TILE_ITEMS.into_iter().chain([most]).map(|items| fitted_tile(planner, items.min(most)));
    shapes.find(|shape| shape.tile() >= planner.list.count)
}

pub(super) fn plan_single_tile(planner: &mut Planner, shape: Shape) -> Result<()> {
    Merge { spare: &Columns::default(), only_if: None }.plan_tiles(planner, shape, true)
}

pub(super) fn plan(planner: &mut Planner) -> Result<()> {
    Merge { spare: &planner.scratch_columns()?, only_if: None }.plan(planner)
}

/// A merge sort through scratch memory that the caller provides.
pub(super) struct Merge<'a> {
    pub spare: &'a Columns,
    /// A word that must be set for the dispatches to do anything.
    pub only_if: Option<&'a Region>,
}

impl Merge<'_> {
    pub fn plan(&self, planner: &mut Planner) -> Result<()> {
        let list = planner.list;
        let tiles = fitted_tile(planner, planner.tuning.merge_tiles.items);
        let passes = list.count.div_ceil(tiles.tile()).next_power_of_two().ilog2();
        self.plan_tiles(planner, tiles, passes.is_multiple_of(2))?;

        // A power of two fewer threads keeps the tiles of a pass aligned with the runs.
        let shape = Shape::new(planner.tuning.merge_threads.min(tiles.threads), tiles.items);
        let mut template = self.template(shape, &RUNS);
        template.constants.push(("PROBES", planner.tuning.merge_probes.min(shape.threads / 2)));
        let kernel = &planner.kernel(&template, "merge_runs")?;
        let groups =
            if self.only_if.is_some() { planner.reducing_groups(shape) } else { list.count.div_ceil(shape.tile()) };
        for round in 0..passes {
            planner.push(Launch {
                pass: self.pass_name("sort: merge"),
                kernel,
                groups,
                parameters: [round, tiles.tile() << round],
                sides: list.sides(self.spare, passes - round),
                scratch: &self.flag(),
            })?;
        }
        Ok(())
    }

    fn pass_name(&self, name: &'static str) -> &'static str {
        if self.only_if.is_some() { "sort: overflow" } else { name }
    }

    fn plan_tiles(&self, planner: &mut Planner, shape: Shape, in_place: bool) -> Result<()> {
        let list = planner.list;
        let mut template = Template { in_place, ..self.template(shape, &TILES) };
        template.constants.push(("PAIRS", shape.items / 2));
        planner.push(Launch {
            pass: self.pass_name("sort: tiles"),
            kernel: &planner.kernel(&template, "sort_tiles")?,
            groups: list.count.div_ceil(shape.tile()),
            parameters: [0, 0],
            sides: [&list.columns, if in_place { &list.columns } else { self.spare }],
            scratch: &self.flag(),
        })
    }

    fn flag(&self) -> Bindings {
        let mut bindings = Bindings::default();
        self.only_if.iter().for_each(|flag| flag.bind(BUCKET_OVERFLOWED, &mut bindings));
        bindings
    }

    fn template(&self, shape: Shape, file: &'static Shader) -> Template {
        let merges_on_overflow = self.only_if.is_some();
        Template { files: vec![file], constants: shape.constants(), in_place: false, merges_on_overflow }
    }
}
