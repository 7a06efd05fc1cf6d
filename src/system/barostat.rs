//! What a barostat or a minimiser holds the box to.

use glam::{DMat3, DVec3};
use serde::{Deserialize, Serialize};

use super::check::{finite, require};
use super::{Checksum, Ramp, Stage, System};
use crate::error::Result;

/// Which edges of the box change together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Coupling {
    /// All by one factor.
    #[default]
    Isotropic,
    /// x, y and z each by its own.
    PerAxis,
    /// x and y by one factor, and z by its own.
    SemiIsotropic,
    /// Each by its own, and the tilts too, until no shear stress is left.
    Flexible,
}

/// The pressures to which the box gives way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PressureTarget {
    /// Along x, y and z. An axis that has none keeps its length, unless `deform` changes it.
    pub pressures: [Option<Ramp>; 3],
    /// Which of those axes change together.
    pub coupling: Coupling,
}

impl PressureTarget {
    /// A target with these `pressures` along x, y and z.
    pub fn new(pressures: [Option<Ramp>; 3], coupling: Coupling) -> Self {
        Self { pressures, coupling }
    }

    /// From the fields of [`Dynamics::Npt`](super::Dynamics::Npt).
    pub(crate) fn of_npt(pressure: Ramp, per_axis: Option<[Option<Ramp>; 3]>, coupling: Coupling) -> Self {
        Self::new(per_axis.unwrap_or([Some(pressure); 3]), coupling)
    }

    /// 1 for each axis that has a target.
    pub(crate) fn axes(&self, dimensions: usize) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| f64::from(axis < dimensions && self.pressures[axis].is_some())))
    }

    /// 1 for each of the tilts xy, xz and yz that gives way.
    pub(crate) fn tilts(&self, system: &System) -> DVec3 {
        let gives = |[a, b]: [usize; 2]| [a, b].iter().all(|&axis| system.state.bounds.periodic[axis]);
        DVec3::from_array(
            [[0, 1], [0, 2], [1, 2]].map(|axes| f64::from(self.coupling == Coupling::Flexible && gives(axes))),
        )
    }

    pub(crate) fn at(&self, progress: f64) -> DVec3 {
        DVec3::from_array(self.pressures.map(|ramp| ramp.map_or(0.0, |ramp| ramp.at(progress))))
    }

    /// From the strain that each axis would take alone to those that they take: the mean over the axes that are tied.
    pub(crate) fn ties(&self, dimensions: usize) -> DMat3 {
        let axes = self.axes(dimensions);
        let tied = match self.coupling {
            Coupling::Isotropic => axes,
            Coupling::SemiIsotropic => axes.with_z(0.0),
            Coupling::PerAxis | Coupling::Flexible => DVec3::ZERO,
        };
        let mean = tied / tied.element_sum().max(1.0);
        DMat3::from_cols(tied.x * mean, tied.y * mean, tied.z * mean) + DMat3::from_diagonal(axes - tied)
    }

    /// The one steady pressure on all axes that have a target, if they share one. Then there is an enthalpy.
    pub(crate) fn hydrostatic(&self, dimensions: usize) -> Option<f64> {
        let mut ramps = self.pressures[..dimensions].iter().flatten();
        let first = ramps.next().filter(|first| first.is_steady())?;
        ramps.all(|ramp| ramp == first).then_some(first.from)
    }

    pub(super) fn check(&self, stage: &Stage, system: &System) -> Result<()> {
        let (kind, dimensions) = (stage.dynamics.name(), system.dimensions.min(3));
        let (axes, rates) = (self.axes(dimensions), stage.deform.unwrap_or_default());
        require!(axes != DVec3::ZERO, "`pressure` names no axis of the box");
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate().filter(|&(axis, _)| axes[axis] != 0.0) {
            require!(
                system.state.bounds.periodic[axis],
                "`{kind}` needs a box that is periodic on all sides that have a pressure, and {name} is open; name the \
                 others alone, as in `pressure: ({}: 0)`",
                if axis == 0 { "y" } else { "x" }
            );
            require!(
                rates[axis] == 0.0,
                "`{kind}` and `deform` cannot both change l{name}; give `pressure` for the other axes alone, as in \
                 `pressure: (x: 0, y: 0)`"
            );
            self.pressures[axis]
                .iter()
                .flat_map(|ramp| [ramp.from, ramp.to])
                .try_for_each(|end| finite("pressure", end))?;
        }
        let is_flexible = self.coupling == Coupling::Flexible;
        require!(!is_flexible || rates[3..] == [0.0; 3], "a `Flexible` cell and `deform` cannot both change the tilts");
        let is_semi = self.coupling == Coupling::SemiIsotropic;
        require!(!is_semi || axes.x * axes.y != 0.0, "`SemiIsotropic` ties x to y, so both need a pressure");
        Ok(())
    }

    pub(super) fn add_to(&self, sum: Checksum) -> Checksum {
        let sum = sum.text(&format!("{:?}", self.coupling)).integers(self.pressures.map(|ramp| ramp.is_some()));
        self.pressures.into_iter().flatten().fold(sum, Checksum::ramp)
    }
}

impl System {
    /// The edge of the volume that each particle has in a box of this `volume`. A minimiser counts a strain of the box as
    /// a move of this times the strain for every particle, which makes the box about as stiff as a particle.
    pub(crate) fn spacing(&self, volume: f64) -> f64 {
        (volume / self.len().max(1) as f64).powf(1.0 / self.dimensions as f64)
    }
}
