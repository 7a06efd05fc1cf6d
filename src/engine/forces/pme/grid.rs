//! The grid and the spline for a tolerance, and the tables that go with them.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, UVec3};

use super::fourier;
use crate::error::{Error, Result};

/// The order for which [`usual_spacing`] holds.
const USUAL_ORDER: u32 = 5;
const HIGHEST_ORDER: u32 = 8;
/// The cost of transforming a point of the grid, in units of one point of one particle's spline.
const POINT_COST: f64 = 10.0;
/// Two words for each point have to be counted in 32 bits.
const MOST_POINTS: f64 = (1u32 << 30) as f64;

/// What a force asks of the sum over waves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ewald {
    pub alpha: f64,
    pub tolerance: f64,
    /// Coulomb's constant.
    pub coulomb: f64,
}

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
    pub fn new(edges: DVec3, ewald: &Ewald, count: u32, longest: u32) -> Result<Self> {
        let &Ewald { alpha, tolerance, .. } = ewald;
        let usual_spacing = usual_spacing(tolerance);
        let allowed = aliasing(USUAL_ORDER, usual_spacing);
        let sized = |order: u32| {
            let spacings = (1..400).map(|step| usual_spacing * 1.02f64.powi(step));
            let spacing = spacings.take_while(|&spacing| aliasing(order, spacing) <= allowed).last();
            let least = (alpha * edges / spacing.unwrap_or(usual_spacing)).ceil().max(DVec3::splat(order.into()));
            let [x, y, z] = least.to_array().map(|least| (least as u32..=longest).find(|&size| fourier::suits(size)));
            let size = UVec3::new(x?, y?, z?);
            (size.as_dvec3().element_product() <= MOST_POINTS).then_some(Self { size, order })
        };
        let cost =
            |grid: &Self| f64::from(count) * f64::from(grid.order.pow(3)) + POINT_COST * f64::from(grid.points());
        (USUAL_ORDER..=HIGHEST_ORDER).filter_map(sized).min_by(|a, b| cost(a).total_cmp(&cost(b))).ok_or_else(|| {
            Error::input(format!(
                "PME with a tolerance of {tolerance:e} needs more than {longest} grid points along an edge of this box, or \
                 more than {MOST_POINTS:.0e} in all; raise the tolerance or the cutoff"
            ))
        })
    }

    pub fn points(&self) -> u32 {
        self.size.element_product()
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

/// The spacing in units of 1/α at which the grid errs about as much as the cutoff does, for the weakly charged molecules
/// that are the hardest case. The error in a force goes with its fourth power, until the grid is very coarse.
fn usual_spacing(tolerance: f64) -> f64 {
    f64::min(2.65 * tolerance.powf(0.25), 1.81 * tolerance.powf(0.2))
}

/// A measure of the squared error in the forces, with `spacing` in units of 1/α. Only its ratios mean anything.
///
/// Each wave along an edge leaks into its nearest alias by the ratio of their wave numbers to the power of the order.
/// The waves are weighted as for neutral molecules, where the short ones matter most.
fn aliasing(order: u32, spacing: f64) -> f64 {
    let error = |wave: f64| {
        let alias = (TAU / spacing - wave).max(wave);
        let strength = (-0.5 * wave * wave).exp() / (1.0 + 0.5 * wave * wave);
        strength * (wave / alias).powi(2 * order as i32) * (wave * wave + alias * alias)
    };
    (1..=100).map(|step| error(0.12 * f64::from(step))).sum()
}
