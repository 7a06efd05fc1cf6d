//! The shapes that the sorts prefer. Each sort shrinks them to the device's limits.

use crate::gpu::Gpu;

/// The lengths at which the radix sort changes to longer tiles.
pub(super) const MEDIUM_LIST: u32 = 3 << 17;
pub(super) const LONG_LIST: u32 = 3 << 22;

/// How a workgroup holds a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub threads: u32,
    /// Elements for each thread.
    pub items: u32,
}

impl Shape {
    pub const fn new(threads: u32, items: u32) -> Self {
        Self { threads, items }
    }

    pub fn tile(self) -> u32 {
        self.threads * self.items
    }

    pub fn constants(self) -> Vec<(&'static str, u32)> {
        vec![("THREADS", self.threads), ("ITEMS", self.items)]
    }
}

/// Choices that change a sort's speed and never its result.
#[derive(Clone, Debug)]
pub(super) struct Tuning {
    pub unroll: bool,
    /// The most workgroups for a kernel that ends by adding to the same few words.
    pub reducing_groups: u32,
    /// The radix sort hands lists up to this length to the one-dispatch sort.
    pub radix_from: u32,
    pub radix_count: Shape,
    pub radix_scatter: Shape,
    /// How many earlier tiles a radix tile reads at once.
    pub look_ahead: u32,
    /// How often it finds a tile uncounted before it counts that tile itself.
    pub patience: u32,
    /// The most items for each thread when one workgroup sorts the whole list.
    pub single_tile_items: u32,
    pub merge_tiles: Shape,
    /// Threads of a merge pass: a power of two, and no more than those of `merge_tiles`.
    pub merge_threads: u32,
    /// Threads that share the search for a cut between tiles.
    pub merge_probes: u32,
    pub bucket: Shape,
    /// The copy fills this many bands of buckets one after another, so that its scattered writes meet in the cache.
    pub copy_sweeps: u32,
    /// The length of a bucket if the keys are spread evenly.
    pub bucket_mean: u32,
    /// The length of a bucket past which the merge sort takes over.
    pub bucket_capacity: u32,
}

impl Tuning {
    /// The sizes were chosen on an H100. Through Vulkan it behaves as if each multiprocessor had 48 KiB of workgroup
    /// memory in all, so a tile takes either half of that or the whole.
    pub fn new(gpu: &Gpu, count: u32) -> Self {
        let hardware = Self {
            unroll: true,
            reducing_groups: 512,
            radix_from: 2560,
            radix_count: Shape::new(512, if count < MEDIUM_LIST { 4 } else { 8 }),
            // Short tiles fill the device sooner. Long ones write longer runs.
            radix_scatter: match count {
                ..MEDIUM_LIST => Shape::new(256, 8),
                MEDIUM_LIST..LONG_LIST => Shape::new(512, 11),
                LONG_LIST.. => Shape::new(512, 23),
            },
            look_ahead: 4,
            patience: 256,
            single_tile_items: 23,
            merge_tiles: Shape::new(512, 9),
            merge_threads: 128,
            merge_probes: 32,
            bucket: Shape::new(512, 2),
            // A shorter list fits in the cache whole, and of a longer one not even a band does.
            copy_sweeps: if (3 << 19..=1 << 24).contains(&count) { 4 } else { 1 },
            bucket_mean: 32,
            bucket_capacity: 512,
        };
        if gpu.info.device_type != wgpu::DeviceType::Cpu {
            return hardware;
        }
        // A software device compiles long kernels slowly, and may cut a loop short after some thousands of turns.
        Self {
            unroll: false,
            radix_count: Shape::new(256, 2),
            radix_scatter: Shape::new(128, 6),
            look_ahead: 1,
            patience: 16,
            merge_tiles: Shape::new(512, 5),
            copy_sweeps: 1,
            ..hardware
        }
    }
}

/// The most threads that a one-dimensional workgroup can have.
pub(super) fn most_threads(limits: &wgpu::Limits) -> u32 {
    limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x)
}

/// The greatest power of two that is no more than `wanted` and fits in a workgroup.
pub(super) fn power_of_two_threads(limits: &wgpu::Limits, wanted: u32) -> u32 {
    1 << wanted.min(most_threads(limits)).ilog2()
}

/// How many values of `bytes` each a thread can hold without leaving too few registers for other threads.
pub(super) fn most_items(bytes: u32) -> u32 {
    (272 / bytes).max(1)
}
