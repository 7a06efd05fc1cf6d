//! Assembles the kernels for a grid, in shapes that suit the device.

use super::fourier::{self, Direction, Lines};
use super::grid::Grid;
use crate::engine::config::Wanted;
use crate::engine::schedule::{Pass, PassBuilder};
use crate::error::Result;
use crate::gpu::shaders::engine::pme;
use crate::gpu::{Bindings, Source};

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
    const SPREAD: Self = Self { particles: 128, sharers: 2, points: 3000 };
    const GATHER: Self = Self { particles: 128, sharers: 1, points: 3000 };
}

/// What the kernels are made for.
#[derive(Clone)]
pub(super) struct Kernels {
    pub grid: Grid,
    pub count: u32,
    pub real_bytes: u32,
    pub limits: wgpu::Limits,
}

/// The most points along an edge: a line has to fit in workgroup memory, beside a sum over the workgroup.
pub(super) fn longest_line(limits: &wgpu::Limits, real_bytes: u32) -> u32 {
    limits.max_compute_workgroup_storage_size / (2 * real_bytes) - 2 * WORKGROUP
}

impl Kernels {
    /// It is the same whatever is wanted, so that steps and observations share their kernels.
    fn source(&self, builder: &PassBuilder<'_>, threads: u32) -> Source {
        self.grid.declare(builder.config.prelude(Wanted::Forces, threads))
    }

    /// `wanted` threads, in whole subgroups and within `most` and the device's limit.
    fn threads(&self, wanted: u32, most: u32) -> u32 {
        let limit = self.limits.max_compute_invocations_per_workgroup.min(self.limits.max_compute_workgroup_size_x);
        wanted.next_multiple_of(32).min(most).min(limit)
    }

    /// The source and the workgroups of a kernel that works on tiles, which a large system wants of this `shape`.
    fn tiled(&self, builder: &PassBuilder<'_>, shape: Tiling) -> (Source, u32) {
        let Tiling { particles, sharers, points } = if self.count <= FEW_PARTICLES { Tiling::SMALL } else { shape };
        let threads = self.threads(particles * sharers, u32::MAX) / particles * particles;
        let bytes = points * self.real_bytes;
        // The tile's bounds take a few words too.
        let tile = (self.limits.max_compute_workgroup_storage_size.min(bytes) - 64) / self.real_bytes;
        let source = (self.source(builder, threads))
            .generated(format!("const PARTICLES = {particles}u;\nconst TILE = {tile}u;"))
            .generated(self.grid.splines());
        (source, self.count.div_ceil(particles))
    }

    pub fn spread(&self, builder: &PassBuilder<'_>) -> Result<Pass> {
        let (source, batches) = self.tiled(builder, Tiling::SPREAD);
        builder.pass("pme spread", &source.import(&pme::SPREAD), "spread", batches)
    }

    /// Gathers the forces, or the `component` of the virial that these bindings name.
    pub fn gather(&self, builder: &PassBuilder<'_>, component: Option<&Bindings>) -> Result<Pass> {
        let (source, batches) = self.tiled(builder, Tiling::GATHER);
        let source = source.flag("COMPONENT", component.is_some()).import(&pme::GATHER);
        builder.pass_in_parts("pme gather", &source, "gather", &[(batches, component.cloned().unwrap_or_default())])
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

    fn fourier(&self, builder: &PassBuilder<'_>, threads: u32, lines: &[Lines]) -> Source {
        let lengths: Vec<u32> = lines.iter().map(|lines| lines.length).collect();
        let mut source = self.source(builder, threads).generated(fourier::butterfly_functions(&lengths));
        for &lines @ Lines { axis, length, count } in lines {
            source = if axis == 0 {
                source
                    .generated(format!("const ROW_LINES = {count}u;"))
                    .generated(fourier::place_function("row_place", length))
                    .generated(lines.function("transform_rows", Direction::Forward, "load_row_work", "store_row_work"))
                    .generated(lines.function("restore_rows", Direction::Inverse, "load_row_work", "store_row_work"))
            } else {
                source.generated(format!("const AXIS = {axis}u;\nconst COLUMN_LINES = {count}u;")).import(&pme::COLUMNS)
            };
        }
        source
    }

    /// The forward transforms along x and y, and the inverse ones.
    pub fn layers(&self, builder: &PassBuilder<'_>) -> Result<[Vec<Pass>; 2]> {
        let size = self.grid.size;
        let whole = [
            Lines { axis: 0, length: size.x, count: size.y / 2 },
            Lines { axis: 1, length: size.y, count: size.x / 2 },
        ];
        let layer_bytes = 2 * self.real_bytes * size.x * (size.y + 1);
        let fused = layer_bytes <= self.limits.max_compute_workgroup_storage_size;
        let rows = if fused { whole[0] } else { self.lines(0) };
        let source = if fused {
            self.fourier(builder, self.threads(size.x * size.y / 4, 2 * WORKGROUP), &whole)
                .generated(whole[1].function(
                    "transform_columns",
                    Direction::Forward,
                    "load_column_work",
                    "store_column",
                ))
                .generated(whole[1].function("restore_columns", Direction::Inverse, "load_column", "store_column_work"))
        } else {
            self.fourier(builder, self.threads_for(rows), &[rows])
        };
        let source = source.flag("FUSED", fused).import(&pme::ROWS);
        let along_rows = |entry| builder.pass("pme transform", &source, entry, self.batches(rows));
        let (mut forward, mut inverse) = (vec![along_rows("forward_rows")?], vec![along_rows("inverse_rows")?]);
        if !fused {
            let columns = self.lines(1);
            let along_columns = |direction| {
                let source = (self.fourier(builder, self.threads_for(columns), &[columns]))
                    .generated(columns.function("pass_columns", direction, "load_column", "store_column"))
                    .import(&pme::COLUMN_PASS);
                builder.pass("pme transform", &source, "columns", self.batches(columns))
            };
            forward.push(along_columns(Direction::Forward)?);
            inverse.insert(0, along_columns(Direction::Inverse)?);
        }
        Ok([forward, inverse])
    }

    /// Transforms along z and back, and between the two turns charge into potential, or into one `component` of
    /// the virial.
    pub fn convolve(&self, builder: &PassBuilder<'_>, sums_virial: bool, component: Option<&Bindings>) -> Result<Pass> {
        let columns = self.lines(2);
        // A sum over a workgroup halves it again and again.
        let threads =
            if sums_virial { self.threads_for(columns).next_power_of_two() } else { self.threads_for(columns) };
        let source = (self.fourier(builder, threads, &[columns]).flag("COMPONENT", component.is_some()))
            .flag("SUMS_VIRIAL", sums_virial)
            .import(&pme::INFLUENCE)
            .generated(columns.function("pass_columns", Direction::Convolve, "load_column", "store_column"));
        let parts = [(self.wave_batches(), component.cloned().unwrap_or_default())];
        builder.pass_in_parts("pme transform", &source, "convolve", &parts)
    }
}
