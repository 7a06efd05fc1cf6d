//! The grid and the spline for a tolerance, and the tables that go with them.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, UVec3};

use super::fourier;
use super::splitting::Splitting;
use crate::error::{Error, Result};
use crate::gpu::Source;

const LOWEST_ORDER: u32 = 5;
const HIGHEST_ORDER: u32 = 8;
/// The cost of transforming a point of the grid, in units of one point of one particle's spline.
const POINT_COST: f64 = 10.0;
/// Two words for each point have to be counted in 32 bits.
const MOST_POINTS: f64 = (1u32 << 30) as f64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grid {
    /// The points along each edge. Each is even, and has no prime factor above 7.
    pub size: UVec3,
    /// The points that a charge touches along each edge.
    pub order: u32,
}

impl Grid {
    /// The cheapest grid for `count` particles that meets the tolerance, with at most `longest` points along any
    /// of the `edges`. Where the grid would cost more than the particles, that is a coarser one with a higher order.
    pub fn new(edges: DVec3, splitting: &Splitting, count: u32, longest: u32) -> Result<Self> {
        let tolerance = splitting.tolerance;
        let sized = |order: u32| {
            let least = edges / splitting.cutoff * points_in_cutoff(splitting, order);
            let least = least.ceil().max(DVec3::splat(order.into()));
            let [x, y, z] = least.to_array().map(|least| (least as u32..=longest).find(|&size| fourier::suits(size)));
            let size = UVec3::new(x?, y?, z?);
            (size.as_dvec3().element_product() <= MOST_POINTS).then_some(Self { size, order })
        };
        let cost =
            |grid: &Self| f64::from(count) * f64::from(grid.order.pow(3)) + POINT_COST * f64::from(grid.points());
        (LOWEST_ORDER..=HIGHEST_ORDER).filter_map(sized).min_by(|a, b| cost(a).total_cmp(&cost(b))).ok_or_else(|| {
            Error::input(format!(
                "PME with a tolerance of {tolerance:e} needs more than {longest} grid points along an edge of this box, or \
                 more than {MOST_POINTS:.0e} in all; raise the tolerance or the cutoff"
            ))
        })
    }

    pub fn points(&self) -> u32 {
        self.size.element_product()
    }

    /// Appends the constants that `grid.wgsl` and `site.wgsl` need.
    pub fn declare(&self, source: Source) -> Source {
        let UVec3 { x, y, z } = self.size;
        source.constant("ORDER", self.order).generated(format!("const GRID = vec3u({x}, {y}, {z});"))
    }

    /// `mesh_table` of `fourier.wgsl`.
    pub fn table(&self) -> Vec<f64> {
        let mut table = Vec::new();
        for (axis, size) in self.size.to_array().into_iter().enumerate() {
            let angles = (0..size).map(|index| -TAU * f64::from(index) / f64::from(size));
            table.extend(angles.flat_map(|angle| [angle.cos(), angle.sin()]));
            for place in 0..size {
                // Only the rows are put back in order.
                let wave = if axis == 0 { place } else { fourier::wave_at(size, place) };
                let waves = f64::from(wave) - if 2 * wave > size { f64::from(size) } else { 0.0 };
                // The shortest wave has no direction, and next to no strength.
                table.extend([waves, if 2 * wave == size { 0.0 } else { self.weight(waves / f64::from(size)) }]);
            }
        }
        table
    }

    /// What undoes the smoothing of a wave by the spline, once in spreading and once in gathering.
    ///
    /// Smooth PME makes the interpolation exact on the grid points. This choice, Hockney and Eastwood's, makes the error
    /// least between them as well: U²/(ΣU²)², where U is the spline's transform and the sum is over its aliases.
    fn weight(&self, waves_per_point: f64) -> f64 {
        let power = |alias: i32| {
            let phase = PI * (waves_per_point + f64::from(alias));
            if phase == 0.0 { 1.0 } else { (phase.sin() / phase).powi(2 * self.order as i32) }
        };
        power(0) / (-8..=8).map(power).sum::<f64>().powi(2)
    }

    /// WGSL for `splines_at`, by the recursion of Cox and de Boor.
    pub fn splines(&self) -> String {
        let at = |order: u32, point: i64| match point {
            _ if order == 1 && point == 0 => "real3(1.0)".to_owned(),
            _ if (0..order.into()).contains(&point) => format!("weight_{order}_{point}"),
            _ => "real3()".to_owned(),
        };
        let mut text = "fn splines_at(fraction: real3) -> Splines {\n".to_owned();
        for (order, point) in (2..=self.order).flat_map(|order| (0..i64::from(order)).map(move |point| (order, point)))
        {
            let last = i64::from(order) - 1;
            let rising = (point > 0).then(|| format!("(fraction + {}.0) * {}", last - point, at(order - 1, point - 1)));
            let falling = (point < last).then(|| format!("({}.0 - fraction) * {}", point + 1, at(order - 1, point)));
            let sum = rising.into_iter().chain(falling).collect::<Vec<_>>().join(" + ");
            text += &format!("    let {} = ({sum}) * (1.0 / {last}.0);\n", at(order, point));
        }
        let list = |item: &dyn Fn(i64) -> String| (0..self.order.into()).map(item).collect::<Vec<_>>().join(", ");
        let weights = list(&|point| at(self.order, point));
        let slopes = list(&|point| format!("{} - {}", at(self.order - 1, point - 1), at(self.order - 1, point)));
        format!("{text}    return Splines(array<real3, ORDER>({weights}), array<real3, ORDER>({slopes}));\n}}\n")
    }
}

/// The points along one cutoff at which splines of this `order` err about as much as the window's own tail does.
///
/// A force errs with the spacing to one power less than the order. The factor is fitted to a molten salt, which is the
/// hardest case. However high the order, the grid must hold the waves that the window passes.
fn points_in_cutoff(splitting: &Splitting, order: u32) -> f64 {
    let (beta, order) = (splitting.beta(), f64::from(order));
    f64::max(0.04 * (order + 1.0) * beta.sqrt() * splitting.tolerance.powf(-1.0 / (order - 1.0)), 1.15 * beta / PI)
}
