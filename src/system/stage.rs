//! The stages of a run.

use glam::DMat3;
use indexmap::IndexMap;

use super::Selection;

/// A value that changes evenly from the first step of a stage to its end, and then stays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ramp {
    /// The value at the start.
    pub from: f64,
    /// The value at the end.
    pub to: f64,
}

impl Ramp {
    /// The value at `progress`, which runs from 0 to 1.
    pub fn at(self, progress: f64) -> f64 {
        self.from + (self.to - self.from) * progress
    }

    pub(crate) fn is_steady(self) -> bool {
        self.from == self.to
    }
}

impl From<f64> for Ramp {
    fn from(value: f64) -> Self {
        Self { from: value, to: value }
    }
}

/// Which edges a barostat scales together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Coupling {
    /// All by one factor.
    #[default]
    Isotropic,
    /// x, y and z each by its own.
    PerAxis,
}

/// How the particles move. Variants may gain fields, so functions such as [`Dynamics::langevin`] make them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Dynamics {
    /// FIRE minimisation. Its iterations count as steps but take no time, and it leaves the velocities as they were.
    #[non_exhaustive]
    Minimize {
        /// The stage ends once the largest force is under this.
        tolerance: f64,
    },
    /// Velocity Verlet, and RATTLE under constraints.
    Nve,
    /// Friction m/`tau` and noise.
    #[non_exhaustive]
    Langevin {
        /// The bath's temperature.
        temperature: Ramp,
        /// The time in which a velocity is forgotten.
        tau: f64,
    },
    /// A Nosé-Hoover chain of three, or a single thermostat where the system is driven.
    #[non_exhaustive]
    NoseHoover {
        /// The bath's temperature.
        temperature: Ramp,
        /// The first mass is dof·kT·`tau`².
        tau: f64,
    },
    /// Stochastic velocity rescaling.
    #[non_exhaustive]
    Bussi {
        /// The bath's temperature.
        temperature: Ramp,
        /// The relaxation time of the kinetic energy.
        tau: f64,
    },
    /// Stochastic velocity rescaling with stochastic cell rescaling.
    #[non_exhaustive]
    Npt {
        /// The bath's temperature.
        temperature: Ramp,
        /// The relaxation time of the kinetic energy.
        tau: f64,
        /// The bath's pressure.
        pressure: Ramp,
        /// The relaxation time of the volume.
        tau_p: f64,
        /// An estimate of the isothermal compressibility, in 1/pressure.
        compressibility: f64,
        /// Which edges scale together.
        coupling: Coupling,
    },
    /// Overdamped motion. Velocities are drawn afresh at the bath's temperature, and move nothing.
    #[non_exhaustive]
    Brownian {
        /// The bath's temperature.
        temperature: Ramp,
        /// Force per velocity, in mass/time.
        friction: f64,
        /// The speed of self-propulsion along the body's x axis.
        propulsion: f64,
        /// The rotational diffusion coefficient, in 1/time.
        rotational_diffusion: f64,
    },
}

impl Dynamics {
    /// Makes [`Self::Minimize`].
    pub fn minimize(tolerance: f64) -> Self {
        Self::Minimize { tolerance }
    }

    /// Makes [`Self::Langevin`].
    pub fn langevin(temperature: impl Into<Ramp>, tau: f64) -> Self {
        Self::Langevin { temperature: temperature.into(), tau }
    }

    /// Makes [`Self::NoseHoover`].
    pub fn nose_hoover(temperature: impl Into<Ramp>, tau: f64) -> Self {
        Self::NoseHoover { temperature: temperature.into(), tau }
    }

    /// Makes [`Self::Bussi`].
    pub fn bussi(temperature: impl Into<Ramp>, tau: f64) -> Self {
        Self::Bussi { temperature: temperature.into(), tau }
    }

    /// Makes [`Self::Npt`], with isotropic coupling.
    pub fn npt(
        temperature: impl Into<Ramp>,
        tau: f64,
        pressure: impl Into<Ramp>,
        tau_p: f64,
        compressibility: f64,
    ) -> Self {
        let (temperature, pressure) = (temperature.into(), pressure.into());
        Self::Npt { temperature, tau, pressure, tau_p, compressibility, coupling: Coupling::Isotropic }
    }

    /// Makes [`Self::Brownian`], with no propulsion and no rotational diffusion.
    pub fn brownian(temperature: impl Into<Ramp>, friction: f64) -> Self {
        Self::Brownian { temperature: temperature.into(), friction, propulsion: 0.0, rotational_diffusion: 0.0 }
    }

    /// The variant's name, as scenes spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Minimize { .. } => "Minimize",
            Self::Nve => "Nve",
            Self::Langevin { .. } => "Langevin",
            Self::NoseHoover { .. } => "NoseHoover",
            Self::Bussi { .. } => "Bussi",
            Self::Npt { .. } => "Npt",
            Self::Brownian { .. } => "Brownian",
        }
    }

    /// The bath's temperature, if there is a bath.
    pub fn temperature(mut self) -> Option<Ramp> {
        self.temperature_mut().copied()
    }

    /// The same, to change it.
    pub fn temperature_mut(&mut self) -> Option<&mut Ramp> {
        match self {
            Self::Minimize { .. } | Self::Nve => None,
            Self::Langevin { temperature, .. }
            | Self::NoseHoover { temperature, .. }
            | Self::Bussi { temperature, .. }
            | Self::Npt { temperature, .. }
            | Self::Brownian { temperature, .. } => Some(temperature),
        }
    }
}

/// A number of steps under one kind of dynamics.
#[derive(Clone, Debug, PartialEq)]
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
    /// How fast lx, ly, lz, xy, xz and yz change, in length/time. Velocities are then relative to the flow (SLLOD).
    pub deform: Option<[f64; 6]>,
    /// Globals that change over the stage, in every force that has one of that name.
    pub globals: IndexMap<String, Ramp>,
}

impl Stage {
    /// A stage that moves all particles in a fixed box.
    pub fn new(dynamics: Dynamics, steps: u64, dt: f64) -> Self {
        let (frozen, remap_frozen, thermostatted, deform, globals) = Default::default();
        Self { dynamics, steps, dt, frozen, remap_frozen, thermostatted, deform, globals }
    }

    /// How fast `deform` changes the box's edges, as columns.
    pub(crate) fn edge_rates(&self) -> DMat3 {
        let [lx, ly, lz, xy, xz, yz] = self.deform.unwrap_or_default();
        DMat3::from_cols_array(&[lx, 0.0, 0.0, xy, ly, 0.0, xz, yz, lz])
    }

    pub(crate) fn changes_box(&self) -> bool {
        self.deform.is_some() || matches!(self.dynamics, Dynamics::Npt { .. })
    }

    pub(crate) fn changes_box_around_frozen(&self) -> bool {
        self.frozen.is_some() && self.changes_box()
    }

    /// Whether it does work on the particles: by deforming the box, ramping a force or propelling them.
    pub(crate) fn does_work(&self) -> bool {
        self.deform.is_some_and(|rates| rates != [0.0; 6])
            || !self.globals.values().all(|ramp| ramp.is_steady())
            || matches!(self.dynamics, Dynamics::Brownian { propulsion, .. } if propulsion != 0.0)
    }

    /// How far the ramps have come after `steps_done` steps of this stage, from 0 to 1.
    pub fn progress(&self, steps_done: u64) -> f64 {
        (steps_done as f64 / self.steps.max(1) as f64).min(1.0)
    }
}
