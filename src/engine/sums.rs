//! Adds up on the host what workgroups have left in `partial_sums`.

use std::ops::Range;

use glam::DVec4;

use super::config::Config;
use crate::gpu::Elements;

/// The sum of each column of a `region` whose rows are `width` long.
pub(super) fn column_sums(sums: Elements<'_, DVec4>, region: Range<usize>, width: usize) -> Vec<DVec4> {
    let mut totals = vec![DVec4::ZERO; width];
    region.enumerate().for_each(|(place, index)| totals[place % width] += sums.at(index));
    totals
}

/// A tensor as xx, yy, zz, xy, xz, yz, from the two `real4`s in which kernels keep it.
pub(super) fn tensor(normal: DVec4, shear: DVec4) -> [f64; 6] {
    [normal.x, normal.y, normal.z, shear.x, shear.y, shear.z]
}

/// The virial and the energies after an observation. There may be more energies than forces.
pub(super) fn force_totals(config: &Config, sums: Elements<'_, DVec4>) -> ([f64; 6], Vec<f64>) {
    let width = config.force_row_width();
    let totals = column_sums(sums, 0..config.force_rows() as usize * width, width);
    (tensor(totals[0], totals[1]), totals[2..].iter().flat_map(DVec4::to_array).collect())
}
