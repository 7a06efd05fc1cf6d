//! Least-significant-digit radix sort in the manner of Onesweep: one dispatch counts the digits of all passes, and
//! each pass is one more, whose tiles chain their counts by looking back.

use super::plan::{Launch, Planner};
use super::template::Template;
use super::tuning::{Shape, most_threads, power_of_two_threads};
use crate::error::Result;
use crate::gpu::shaders::sort::buffers::{PROGRESS, STATE};
use crate::gpu::shaders::sort::radix::{COUNT, RANK_PLAIN, RANK_SUBGROUP, SCATTER};
use crate::gpu::{Bindings, Shader};

const WIDEST_DIGIT: u32 = 8;
/// Ranking by ballots needs two of them.
const NARROWEST_DIGIT: u32 = 2;
/// A team's lanes are the bits of one word.
const MOST_LANES: u32 = 32;

/// How a pass is laid out on this device.
#[derive(Clone, Copy, Debug)]
struct Layout {
    shape: Shape,
    /// The narrowest and widest subgroup, if subgroups do the ranking.
    subgroups: Option<[u32; 2]>,
    digit_bits: u32,
    passes: u32,
}

impl Layout {
    fn new(planner: &Planner) -> Self {
        let Planner { context, list, tuning, limits, .. } = planner;
        let info = &context.gpu.info;
        let widths = [info.subgroup_min_size, info.subgroup_max_size];
        let usable = matches!(widths, [8, 8] | [16, 16] | [32 | 64, 32 | 64]);
        let subgroups = (usable && context.gpu.has(wgpu::Features::SUBGROUP)).then_some(widths);

        // A thread holds a place and a value beside each key.
        let wanted_items = (tuning.radix_scatter.items * 12 / (8 + list.order.key.bytes())).max(1);
        let mut threads = tuning.radix_scatter.threads.min(most_threads(limits) / 64 * 64);
        // Each team needs its own counters, so narrow teams or little memory call for fewer threads.
        loop {
            // One thread looks after each digit.
            let passes = list.order.bit_count().div_ceil(threads.ilog2().min(WIDEST_DIGIT));
            let digit_bits = list.order.bit_count().div_ceil(passes).max(NARROWEST_DIGIT);
            let mut layout = Self { shape: Shape::new(threads, wanted_items), subgroups, digit_bits, passes };
            let room = limits.max_compute_workgroup_storage_size.saturating_sub(layout.bookkeeping_bytes());
            layout.shape.items = wanted_items.min(room / (4 * threads));
            if (layout.ranking_bytes() <= room && layout.shape.items >= wanted_items.min(8)) || threads <= 64 {
                return layout;
            }
            threads = threads.next_power_of_two() / 2;
        }
    }

    fn lanes(self) -> u32 {
        self.subgroups.map_or(MOST_LANES, |[narrowest, _]| narrowest.min(MOST_LANES))
    }

    fn teams(self) -> u32 {
        self.shape.threads / self.lanes()
    }

    /// The workgroup memory of a pass, apart from what the ranking and the tile share.
    fn bookkeeping_bytes(self) -> u32 {
        let scan_sums = if self.subgroups.is_some() { self.teams() } else { self.shape.threads };
        (4 << self.digit_bits) + 8 * scan_sums + 64
    }

    /// Each team has a counter for each digit, and without subgroups a mask as well.
    fn ranking_bytes(self) -> u32 {
        (if self.subgroups.is_some() { 4 } else { 8 } * self.teams()) << self.digit_bits
    }

    fn template(self, shape: Shape, file: &'static Shader) -> Template {
        let mut constants = shape.constants();
        constants.extend([("DIGIT_BITS", self.digit_bits), ("PASSES", self.passes)]);
        Template { files: vec![file], constants, ..Template::default() }
    }

    fn scatter_template(self, planner: &Planner) -> Template {
        let mut template = self.template(self.shape, &SCATTER);
        template.constants.extend([
            ("LANES", self.lanes()),
            ("TEAMS", self.teams()),
            ("LOOK_AHEAD", planner.tuning.look_ahead),
            ("PATIENCE", planner.tuning.patience),
        ]);
        if let Some([_, widest]) = self.subgroups {
            template.files.push(&RANK_SUBGROUP);
            template.constants.push(("WIDEST_SUBGROUP", widest));
        } else {
            template.files.push(&RANK_PLAIN);
        }
        template
    }
}

pub(super) fn plan(planner: &mut Planner) -> Result<()> {
    let (list, layout) = (planner.list, Layout::new(planner));
    let Layout { digit_bits, passes, .. } = layout;
    let tiles = list.count.div_ceil(layout.shape.tile());
    let spare = planner.scratch_columns()?;
    let scratch = &mut Bindings::default();
    planner.bound_scratch(STATE, 4 * u64::from(2 + passes + ((2 * passes) << digit_bits)), scratch)?;
    planner.bound_scratch(PROGRESS, (4 * u64::from(tiles)) << digit_bits, scratch)?;

    let wanted = planner.tuning.radix_count;
    let shape = Shape::new(power_of_two_threads(&planner.limits, wanted.threads), wanted.items);
    let kernel = &planner.kernel(&layout.template(shape, &COUNT), "count_digits")?;
    let groups = planner.reducing_groups(shape);
    let (parameters, sides) = ([0, list.order.low_bit], [&list.columns, &spare]);
    planner.push(Launch { pass: "sort: count", kernel, groups, parameters, sides, scratch })?;

    let kernel = &planner.kernel(&layout.scatter_template(planner), "scatter")?;
    for round in 0..passes {
        let parameters = [round, list.order.low_bit + round * digit_bits];
        let sides = list.sides(&spare, passes - round);
        planner.push(Launch { pass: "sort: scatter", kernel, groups: tiles, parameters, sides, scratch })?;
    }
    Ok(())
}
