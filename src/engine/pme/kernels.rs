//! Assembles the kernels for a grid, in shapes that suit the device.

use super::Mesh;
use super::fourier::{self, Lines, Pass};
use super::grid::Grid;
use crate::engine::resources::{Dispatch, Resources};
use crate::error::Result;
use crate::gpu::{Source, shader};

/// Columns side by side in a workgroup: enough for whole cache lines.
const MOST_LINES: u32 = 16;
/// The threads of the kernels that are not shaped by a transform. It is a power of two.
const WORKGROUP: u32 = 256;
/// Up to this many particles, a large GPU has threads to spare, so that smaller batches finish sooner.
const FEW_PARTICLES: u32 = 100_000;

/// How a workgroup takes its particles to or from the grid.
struct Tiling {
    particles: u32,
    /// The threads that share a particle.
    sharers: u32,
    /// The room in the tile.
    points: u32,
}

impl Tiling {
    const SMALL: Self = Self { particles: 64, sharers: 5, points: 3750 };
    const SPREAD: Self = Self { particles: 128, sharers: 3, points: 5888 };
    /// To miss the tile costs a read little, so here more workgroups at once are worth a smaller one.
    const GATHER: Self = Self { particles: 128, sharers: 2, points: 3900 };
}

/// What the kernels are made for.
pub(super) struct Kernels<'a> {
    /// All up to `common.wgsl`, for a workgroup of so many threads.
    pub prelude: &'a dyn Fn(u32) -> Source,
    pub grid: Grid,
    pub count: u32,
    pub real_bytes: u32,
    pub limits: wgpu::Limits,
}

/// The most points along an edge: a line has to fit in workgroup memory, beside a sum over the workgroup.
pub(super) fn longest_line(limits: &wgpu::Limits, real_bytes: u32) -> u32 {
    limits.max_compute_workgroup_storage_size / (2 * real_bytes) - 2 * WORKGROUP
}

impl Kernels<'_> {
    fn source(&self, threads: u32) -> Source {
        let Grid { size, order } = self.grid;
        (self.prelude)(threads)
            .generated(Mesh::declaration())
            .generated(format!("const GRID = vec3u({}, {}, {});\nconst ORDER = {order}u;", size.x, size.y, size.z))
            .file(shader!("engine/pme/mesh.wgsl"))
    }

    /// `wanted` threads, in whole subgroups and within `most` and the device's limit.
    fn threads(&self, wanted: u32, most: u32) -> u32 {
        let limit = self.limits.max_compute_invocations_per_workgroup.min(self.limits.max_compute_workgroup_size_x);
        wanted.next_multiple_of(32).min(most).min(limit)
    }

    /// The source and the workgroups of a kernel that works on tiles, which a large system wants of this `shape`.
    fn tiled(&self, shape: Tiling) -> (Source, u32) {
        let Tiling { particles, sharers, points } = if self.count <= FEW_PARTICLES { Tiling::SMALL } else { shape };
        let threads = self.threads(particles * sharers, u32::MAX) / particles * particles;
        let bytes = points * self.real_bytes;
        // The tile's bounds take a few words too.
        let tile = (self.limits.max_compute_workgroup_storage_size.min(bytes) - 64) / self.real_bytes;
        let source = (self.source(threads))
            .generated(format!("const PARTICLES = {particles}u;\nconst TILE = {tile}u;"))
            .file(shader!("engine/pme/tile.wgsl"))
            .generated(self.grid.splines());
        (source, self.count.div_ceil(particles))
    }

    pub fn spread(&self, resources: &Resources) -> Result<Dispatch> {
        let (source, batches) = self.tiled(Tiling::SPREAD);
        resources.dispatch("pme spread", &source.file(shader!("engine/pme/spread.wgsl")), "spread", batches)
    }

    /// Gathers the forces or, in a segment for each, the components of the virial.
    pub fn gather(&self, resources: &Resources, components: bool) -> Result<Dispatch> {
        let (source, batches) = self.tiled(Tiling::GATHER);
        let source = source.flag("COMPONENT", components).file(shader!("engine/pme/gather.wgsl"));
        resources.dispatch_segments("pme gather", &source, "gather", &segments(batches, components))
    }

    /// As many lines along `axis` as a workgroup should take.
    fn lines(&self, axis: usize) -> Lines {
        let length = self.grid.size[axis];
        let room = longest_line(&self.limits, self.real_bytes) / length;
        // Rows are padded to an odd number.
        let room = if axis == 0 && room > 1 { room - 1 } else { room };
        Lines { axis, length, count: 1 << room.min(MOST_LINES).ilog2() }
    }

    fn batches(&self, lines: Lines) -> u32 {
        (self.grid.points() / 2 / lines.length).div_ceil(lines.count)
    }

    /// The batches of columns along z.
    pub fn wave_batches(&self) -> u32 {
        self.batches(self.lines(2))
    }

    fn threads_for(&self, lines: Lines) -> u32 {
        self.threads(lines.count * fourier::butterflies(lines.length), WORKGROUP)
    }

    fn fourier(&self, threads: u32, lines: &[Lines]) -> Source {
        let lengths: Vec<u32> = lines.iter().map(|lines| lines.length).collect();
        let mut source = self
            .source(threads)
            .file(shader!("engine/pme/fourier.wgsl"))
            .generated(fourier::butterfly_functions(&lengths));
        for &lines @ Lines { axis, length, count } in lines {
            source = if axis == 0 {
                source
                    .generated(format!("const ROW_LINES = {count}u;"))
                    .generated(fourier::place_function("row_place", length))
                    .generated(lines.function("transform_rows", Pass::Forward, "load_row_work", "store_row_work"))
                    .generated(lines.function("restore_rows", Pass::Inverse, "load_row_work", "store_row_work"))
            } else {
                source
                    .generated(format!("const AXIS = {axis}u;\nconst COLUMN_LINES = {count}u;"))
                    .file(shader!("engine/pme/columns.wgsl"))
            };
        }
        source
    }

    /// The forward transforms along x and y, and the inverse ones.
    pub fn layers(&self, resources: &Resources) -> Result<[Vec<Dispatch>; 2]> {
        let size = self.grid.size;
        let whole = [
            Lines { axis: 0, length: size.x, count: size.y / 2 },
            Lines { axis: 1, length: size.y, count: size.x / 2 },
        ];
        let layer_bytes = 2 * self.real_bytes * size.x * (size.y + 1);
        let fused = layer_bytes <= self.limits.max_compute_workgroup_storage_size;
        let rows = if fused { whole[0] } else { self.lines(0) };
        let source = if fused {
            self.fourier(self.threads(size.x * size.y / 4, 2 * WORKGROUP), &whole)
                .generated(whole[1].function("transform_columns", Pass::Forward, "load_column_work", "store_column"))
                .generated(whole[1].function("restore_columns", Pass::Inverse, "load_column", "store_column_work"))
        } else {
            self.fourier(self.threads_for(rows), &[rows])
        };
        let source = source.flag("FUSED", fused).file(shader!("engine/pme/rows.wgsl"));
        let along_rows = |entry| resources.dispatch("pme transform", &source, entry, self.batches(rows));
        let (mut forward, mut inverse) = (vec![along_rows("forward_rows")?], vec![along_rows("inverse_rows")?]);
        if !fused {
            let columns = self.lines(1);
            let along_columns = |pass| {
                let source = with_pass(self.fourier(self.threads_for(columns), &[columns]), columns, pass);
                resources.dispatch("pme transform", &source, "columns", self.batches(columns))
            };
            forward.push(along_columns(Pass::Forward)?);
            inverse.insert(0, along_columns(Pass::Inverse)?);
        }
        Ok([forward, inverse])
    }

    fn influence(&self, threads: u32, components: bool) -> Source {
        let columns = self.lines(2);
        self.fourier(threads, &[columns])
            .flag("COMPONENT", components)
            .file(shader!("engine/workgroup_sum.wgsl"))
            .file(shader!("engine/pme/influence.wgsl"))
            .generated(columns.function("add_waves", Pass::Forward, "load_column", "add_wave"))
    }

    /// Transforms along z and back, and between the two turns charge into potential or, in a segment for each, into the
    /// components of the virial.
    pub fn convolve(&self, resources: &Resources, components: bool) -> Result<Dispatch> {
        let columns = self.lines(2);
        let source = with_pass(self.influence(self.threads_for(columns), components), columns, Pass::Convolve);
        resources.dispatch_segments("pme transform", &source, "columns", &segments(self.wave_batches(), components))
    }

    /// Sums the virial over the waves, and leaves the spectrum as it is.
    pub fn virial(&self, resources: &Resources) -> Result<[Dispatch; 2]> {
        let source = self.influence(WORKGROUP, false);
        let sum = |entry, batches| resources.dispatch("pme virial", &source, entry, batches);
        Ok([sum("sum_waves", self.wave_batches())?, sum("sum_batches", 1)?])
    }
}

fn with_pass(source: Source, columns: Lines, pass: Pass) -> Source {
    source
        .generated(columns.function("pass_columns", pass, "load_column", "store_column"))
        .file(shader!("engine/pme/column_pass.wgsl"))
}

fn segments(batches: u32, components: bool) -> Vec<u32> {
    vec![batches; if components { super::COMPONENTS } else { 1 }]
}
