//! Well-tempered metadynamics (Barducci, Bussi and Parrinello, 2008): a bias on a grid, which grows by Gaussian hills.

use serde::{Deserialize, Serialize};

use super::check::require;
use super::model::Model;
use super::{Checksum, Interaction, System};
use crate::error::Result;

/// The grid's points in one width of a hill.
const POINTS_PER_WIDTH: f64 = 3.0;
const MOST_POINTS: usize = 1 << 20;

/// A bias on one or two variables that fills up wherever they have been.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetadynamicsForce {
    pub(crate) axes: Vec<BiasAxis>,
    /// That of the first hill.
    pub(crate) height: f64,
    pub(crate) bias_factor: f64,
    pub(crate) every: u64,
    /// The bias at each point. The first axis runs fastest.
    pub(crate) grid: Vec<f64>,
    /// See [`BiasForce`](super::BiasForce).
    pub(crate) anchored: bool,
}

/// Beyond its ends the bias stays as it is at them, unless it is periodic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BiasAxis {
    pub variable: String,
    pub low: f64,
    pub high: f64,
    /// The standard deviation of a hill.
    pub width: f64,
    pub periodic: bool,
}

impl BiasAxis {
    fn intervals(&self) -> usize {
        (POINTS_PER_WIDTH * (self.high - self.low) / self.width).ceil().clamp(3.0, MOST_POINTS as f64) as usize
    }

    pub fn points(&self) -> usize {
        self.intervals() + usize::from(!self.periodic)
    }

    pub fn spacing(&self) -> f64 {
        (self.high - self.low) / self.intervals() as f64
    }

    pub fn value_at(&self, point: usize) -> f64 {
        self.low + point as f64 * self.spacing()
    }

    /// The four points around `value`, each with its weight in a Catmull-Rom spline and the slope of that. The grid is
    /// mirrored at its ends, so the bias has no kink there.
    fn stencil(&self, value: f64) -> [(usize, f64, f64); 4] {
        let (count, place) = (self.intervals() as i64, (value - self.low) / self.spacing());
        let place = if self.periodic { place } else { place.clamp(0.0, count as f64) };
        let t = place - place.floor();
        let weights =
            [(2.0 - t) * t * t - t, (3.0 * t - 5.0) * t * t + 2.0, ((4.0 - 3.0 * t) * t + 1.0) * t, (t - 1.0) * t * t];
        let slopes = [(4.0 - 3.0 * t) * t - 1.0, (9.0 * t - 10.0) * t, (8.0 - 9.0 * t) * t + 1.0, (3.0 * t - 2.0) * t];
        [0, 1, 2, 3].map(|rank| {
            let point = (place.floor() as i64).saturating_add(rank as i64 - 1);
            let point = if self.periodic { point.rem_euclid(count) } else { count - (count - point.abs()).abs() };
            (point as usize, 0.5 * weights[rank], 0.5 * slopes[rank] / self.spacing())
        })
    }

    /// A hill at `centre`, at each point. What reaches past an end is folded back.
    fn hill(&self, centre: f64) -> Vec<f64> {
        let span = self.high - self.low;
        let wrapped = self.low + (centre - self.low).rem_euclid(span);
        let images = match self.periodic {
            true => [wrapped, wrapped - span, wrapped + span],
            false => [centre, 2.0 * self.low - centre, 2.0 * self.high - centre],
        };
        let bell =
            |value: f64| images.iter().map(|image| libm::exp(-0.5 * ((value - image) / self.width).powi(2))).sum();
        (0..self.points()).map(|point| bell(self.value_at(point))).collect()
    }
}

impl MetadynamicsForce {
    /// The number of points, if that is not too many.
    pub(crate) fn points(axes: &[BiasAxis]) -> Result<usize> {
        let points = axes.iter().map(BiasAxis::points).fold(1, usize::saturating_mul);
        require!(
            points < MOST_POINTS,
            "the hills are too narrow for their ranges: the grid would have over {MOST_POINTS} points"
        );
        Ok(points)
    }

    /// The bias where its variables have these `values`, and its slope against each.
    pub(crate) fn at(&self, values: &[f64]) -> (f64, [f64; 2]) {
        let (along, points) = (self.axes[0].stencil(values[0]), self.axes[0].points());
        let across = self.axes.get(1).map_or_else(|| vec![(0, 1.0, 0.0)], |axis| axis.stencil(values[1]).to_vec());
        let (mut energy, mut slopes) = (0.0, [0.0; 2]);
        for (row, row_weight, row_slope) in across {
            for (point, weight, slope) in along {
                let height = self.grid[row * points + point];
                energy += weight * row_weight * height;
                slopes = [slopes[0] + slope * row_weight * height, slopes[1] + weight * row_slope * height];
            }
        }
        (energy, slopes)
    }

    /// Adds a hill at these `values` of its variables, unless they are off the grid. `thermal_energy` is kT.
    pub(crate) fn add_hill(&mut self, values: &[f64], thermal_energy: f64) {
        if !self.axes.iter().zip(values).all(|(axis, value)| axis.periodic || (axis.low..=axis.high).contains(value)) {
            return;
        }
        let height = self.height * libm::exp(-self.at(values).0 / (thermal_energy * (self.bias_factor - 1.0)));
        let along = self.axes[0].hill(values[0]);
        let across = self.axes.get(1).map_or_else(|| vec![1.0], |axis| axis.hill(values[1]));
        for (row, share) in self.grid.chunks_mut(along.len()).zip(across) {
            row.iter_mut().zip(&along).for_each(|(bias, bell)| *bias += height * share * bell);
        }
    }

    /// For each point, the values of the variables, the free energy from its lowest on, and the bias.
    pub(crate) fn free_energies(&self) -> Vec<Vec<f64>> {
        let (deepest, points) = (self.grid.iter().copied().fold(0.0, f64::max), self.axes[0].points());
        let row = |(point, &bias): (usize, &f64)| {
            let values =
                self.axes.iter().zip([point % points, point / points]).map(|(axis, point)| axis.value_at(point));
            values.chain([(deepest - bias) * self.bias_factor / (self.bias_factor - 1.0), bias]).collect()
        };
        self.grid.iter().enumerate().map(row).collect()
    }
}

impl System {
    /// The numbers of the variables that `force` biases.
    pub(crate) fn variables_of(&self, force: &MetadynamicsForce) -> Vec<usize> {
        force.axes.iter().filter_map(|axis| self.variables.formulas.get_index_of(&axis.variable)).collect()
    }

    /// Each `Metadynamics`, with its number among the forces.
    pub(crate) fn metadynamics(&self) -> impl Iterator<Item = (usize, &MetadynamicsForce)> {
        self.forces.iter().enumerate().filter_map(|(number, force)| match &force.interaction {
            Interaction::Metadynamics(own) => Some((number, own)),
            _ => None,
        })
    }

    /// Replaces the grid of the one with this `number`.
    pub(crate) fn set_grid(&mut self, number: usize, grid: &[f64]) {
        if let Interaction::Metadynamics(own) = &mut self.forces[number].interaction {
            grid.clone_into(&mut own.grid);
        }
    }
}

impl Model for MetadynamicsForce {
    fn check(&self, system: &System) -> Result<()> {
        let is_known = |axis: &BiasAxis| system.variables.formulas.contains_key(&axis.variable);
        require!(self.axes.iter().all(is_known), "it biases a variable that the system lacks");
        let points = Self::points(&self.axes)?;
        require!(
            self.grid.len() == points,
            "the `bias` has {} values, but the grid has {points} points",
            self.grid.len()
        );
        Ok(())
    }

    /// The grid is left out, since a checkpoint holds it.
    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        let Self { axes, height, bias_factor, every, grid: _, anchored: _ } = self;
        let axis = |sum: Checksum, BiasAxis { variable, low, high, width, periodic }: &BiasAxis| {
            sum.text(variable).numbers([*low, *high, *width]).integers([*periodic])
        };
        axes.iter().fold(sum.text("Metadynamics").numbers([*height, *bias_factor]).integers([*every]), axis)
    }

    fn is_external(&self) -> bool {
        self.anchored
    }
}
