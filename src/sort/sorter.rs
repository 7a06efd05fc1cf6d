//! The way in: checks a list and picks the sort for it.

use super::list::List;
use super::plan::Planner;
use super::tuning::{Tuning, most_threads};
use super::{Element, KeyType, Order, Plan, bucket, merge, radix};
use crate::error::{Error, Result};
use crate::gpu::{Context, Gpu, Recorder};

/// The least that the kernels can be shaped for. Every WebGPU device offers more.
const FEWEST_THREADS: u32 = 64;
const LEAST_WORKGROUP_BYTES: u32 = 8192;

/// A GPU sort. All are stable, so all give the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// One pass for every 8 bits of the key. The fastest.
    Radix,
    /// Spreads the keys over short buckets and sorts each. Keys that pile up are merged instead.
    Bucket,
    /// Sorts tiles, then merges them in pairs.
    Merge,
}

/// Makes [`Plan`]s for one device. It keeps the kernels that it compiles, and its clones share them.
#[derive(Clone, Debug)]
pub struct Sorter {
    context: Context,
}

impl Sorter {
    /// A sorter for any device. It uses subgroups if the device was opened with [`wgpu::Features::SUBGROUP`].
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self::on(&Context::new(&Gpu::from_device(device.clone(), queue.clone(), device.adapter_info()), false))
    }

    /// One that shares the kernels of a device that jostle knows.
    pub(crate) fn on(context: &Context) -> Self {
        Self { context: context.clone() }
    }

    /// Plans to sort the first `count` keys of a storage buffer.
    pub fn keys(&self, algorithm: Algorithm, order: Order, keys: &wgpu::Buffer, count: u32) -> Result<Plan> {
        self.plan(algorithm, &List::of_keys(order, keys, None, count)?, Tuning::new(&self.context.gpu, count))
    }

    /// Plans to sort the first `count` keys of a storage buffer, and with them the 32-bit values in another.
    pub fn pairs(
        &self,
        algorithm: Algorithm,
        order: Order,
        keys: &wgpu::Buffer,
        values: &wgpu::Buffer,
        count: u32,
    ) -> Result<Plan> {
        self.plan(algorithm, &List::of_keys(order, keys, Some(values), count)?, Tuning::new(&self.context.gpu, count))
    }

    /// Plans a bucket sort of the first `count` elements of a storage buffer.
    pub fn elements(&self, element: &Element, order: Order, elements: &wgpu::Buffer, count: u32) -> Result<Plan> {
        let list = List::of_elements(order, element, elements, count)?;
        self.plan(Algorithm::Bucket, &list, Tuning::new(&self.context.gpu, count))
    }

    pub(super) fn plan(&self, algorithm: Algorithm, list: &List, tuning: Tuning) -> Result<Plan> {
        list.order.check()?;
        if list.count < 2 || list.order.bit_count() == 0 {
            return Ok(Plan::default());
        }
        let limits = self.context.gpu.device.limits();
        if most_threads(&limits) < FEWEST_THREADS || limits.max_compute_workgroup_storage_size < LEAST_WORKGROUP_BYTES {
            return Err(Error::input(format!(
                "sorting needs workgroups of {FEWEST_THREADS} threads and {LEAST_WORKGROUP_BYTES} bytes, \
                 which is past this device's limits"
            )));
        }
        let mut planner = Planner { context: &self.context, list, tuning, limits, plan: Plan::default() };
        let values = if list.element.is_some() { "elements" } else { "values" };
        for (what, region) in [("keys", &list.columns.keys), (values, &list.columns.values)] {
            planner.check_binding(what, region.as_ref().map_or(0, |region| region.bytes))?;
        }
        let prefers_radix = algorithm == Algorithm::Radix && list.count > planner.tuning.radix_from;
        match (merge::single_tile(&planner).filter(|_| !prefers_radix), algorithm) {
            (Some(shape), _) => merge::plan_single_tile(&mut planner, shape)?,
            (None, Algorithm::Radix) => radix::plan(&mut planner)?,
            (None, Algorithm::Bucket) => bucket::plan(&mut planner)?,
            (None, Algorithm::Merge) => merge::plan(&mut planner)?,
        }
        Ok(planner.plan)
    }
}

/// Sorts `u32` keys below `2^key_bits` and their values inside the engine's compute pass.
#[derive(Debug)]
pub(crate) struct PairSorter(Plan);

impl PairSorter {
    pub fn new(
        sorter: &Sorter,
        algorithm: Algorithm,
        keys: &wgpu::Buffer,
        values: &wgpu::Buffer,
        count: u32,
        key_bits: u32,
    ) -> Result<Self> {
        // Only the radix sort gains from knowing the bits. The others would be compiled anew for nothing.
        let bits = if algorithm == Algorithm::Radix { key_bits } else { u32::BITS };
        let order = Order::ascending(KeyType::U32).bits(0..bits);
        sorter.pairs(algorithm, order, keys, values, count).map(Self)
    }

    /// Records dispatches only. Each sort leaves the scratch memory ready for the next.
    pub fn record(&self, recorder: &mut Recorder) {
        self.0.record_passes(recorder);
    }

    pub fn bytes(&self) -> u64 {
        self.0.scratch_bytes()
    }
}
