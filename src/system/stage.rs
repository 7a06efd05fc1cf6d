//! The stages of a run.

use glam::{DMat3, DVec3};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Checksum, Coupling, Dynamics, FirstChecksum, Outlet, Pour, Ramp, Selection, System};

/// A number of steps under one kind of dynamics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stage {
    /// How the particles move.
    pub dynamics: Dynamics,
    /// How many steps it takes.
    pub steps: u64,
    /// The time step. Minimisation chooses its own and ignores this.
    pub dt: f64,
    /// Particles that stay where they are, with no velocity.
    pub frozen: Option<Selection>,
    /// Whether a box that changes carries the frozen particles along. With `None` it does if they span it.
    pub remap_frozen: Option<bool>,
    /// The particles that the thermostat acts on, if not all.
    pub thermostatted: Option<Selection>,
    /// The components of the velocities that it acts on: x, y and z.
    pub thermostat_axes: [bool; 3],
    /// Slabs whose mean velocities it leaves as they are.
    pub flow: Option<FlowProfile>,
    /// How fast lx, ly, lz, xy, xz and yz change, in length/time. Velocities are then relative to the flow (SLLOD).
    pub deform: Option<[f64; 6]>,
    /// Globals that change over the stage, in every force that has one of that name.
    pub globals: IndexMap<String, Ramp>,
    pub(crate) pour: Option<Pour>,
    pub(crate) outlet: Option<Outlet>,
}

/// Equal slabs of the box, in each of which the particles' mean velocity counts as flow and not as heat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FlowProfile {
    /// The edge that is divided: 0, 1 or 2.
    pub axis: usize,
    /// The number of slabs.
    pub bins: u32,
}

impl FlowProfile {
    pub(crate) const MOST_BINS: u32 = 256;

    /// So many slabs across this edge.
    pub fn new(axis: usize, bins: u32) -> Self {
        Self { axis, bins }
    }
}

impl Stage {
    /// A stage that moves all particles in a fixed box.
    pub fn new(dynamics: Dynamics, steps: u64, dt: f64) -> Self {
        let (frozen, remap_frozen, thermostatted, flow, deform, globals) = Default::default();
        Self {
            dynamics,
            steps,
            dt,
            frozen,
            remap_frozen,
            thermostatted,
            thermostat_axes: [true; 3],
            flow,
            deform,
            globals,
            pour: None,
            outlet: None,
        }
    }

    /// 1 for each component of the velocities that the thermostat acts on.
    pub(crate) fn heated_axes(&self, dimensions: usize) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| f64::from(axis < dimensions && self.thermostat_axes[axis])))
    }

    /// Whether the tilts of the box follow the shear stress.
    pub(crate) fn is_flexible(&self) -> bool {
        self.dynamics.pressure_target().is_some_and(|target| target.coupling == Coupling::Flexible)
    }

    /// How fast `deform` changes the box's edges, as columns.
    pub(crate) fn edge_rates(&self) -> DMat3 {
        let [lx, ly, lz, xy, xz, yz] = self.deform.unwrap_or_default();
        DMat3::from_cols_array(&[lx, 0.0, 0.0, xy, ly, 0.0, xz, yz, lz])
    }

    pub(crate) fn changes_box(&self) -> bool {
        self.deform.is_some() || self.dynamics.pressure_target().is_some()
    }

    pub(crate) fn changes_box_around_frozen(&self) -> bool {
        self.frozen.is_some() && self.changes_box()
    }

    /// Whether it does work on the particles: by deforming the box, ramping a force, or propelling or pouring them.
    pub(crate) fn does_work(&self) -> bool {
        self.deform.is_some_and(|rates| rates != [0.0; 6])
            || self.is_open()
            || !self.globals.values().all(|ramp| ramp.is_steady())
            || matches!(self.dynamics, Dynamics::Brownian { propulsion, .. } if propulsion != 0.0)
    }

    /// The checksum by which a checkpoint knows it. Its length is left out, since a stage can be made longer.
    pub(crate) fn checksum(&self, system: &System) -> u32 {
        let Self {
            dynamics,
            steps: _,
            dt,
            frozen,
            remap_frozen,
            thermostatted,
            thermostat_axes,
            flow,
            deform,
            globals,
            pour: _,
            outlet: _,
        } = self;
        let mut sum = self.add_openings_to(dynamics.add_to(Checksum::default()), system);
        if thermostat_axes.contains(&false) || flow.is_some() {
            sum = sum.integers(*thermostat_axes).integers(flow.iter().flat_map(|flow| [flow.axis as u32, flow.bins]));
        }
        let sum = sum.integers(*remap_frozen).numbers([*dt]).numbers(deform.iter().flatten().copied());
        sum.members(*frozen, system)
            .members(*thermostatted, system)
            .named(globals, |sum, &ramp| sum.ramp(ramp))
            .finish()
    }

    /// The same in a checkpoint of version 1.
    pub(crate) fn first_checksum(&self) -> u32 {
        let (sum, settings) =
            (FirstChecksum::default().text(self.dynamics.name()), self.dynamics.first_release_settings());
        if matches!(self.dynamics, Dynamics::Minimize { .. }) {
            return sum.numbers(settings).finish();
        }
        let ramps = self.dynamics.temperature().into_iter().chain(self.globals.values().copied());
        (sum.numbers([self.dt]).numbers(settings).numbers(ramps.flat_map(|ramp| [ramp.from, ramp.to])))
            .numbers(self.deform.into_iter().flatten())
            .integers([self.frozen.is_some(), self.thermostatted.is_some()])
            .finish()
    }

    /// How far the ramps have come after `steps_done` steps of this stage, from 0 to 1.
    pub fn progress(&self, steps_done: u64) -> f64 {
        (steps_done as f64 / self.steps.max(1) as f64).min(1.0)
    }
}
