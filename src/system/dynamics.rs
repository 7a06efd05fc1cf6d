//! Integrators, thermostats and the barostat, as plain data. What generic code needs to know of one, it asks here.

use serde::{Deserialize, Serialize};

use super::check::{finite, not_negative, positive, require};
use super::{Checksum, Coupling, PressureTarget, Ramp, Stage, System};
use crate::error::Result;

/// How the particles move. Variants may gain fields, so functions such as [`Dynamics::langevin`] make them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Dynamics {
    /// FIRE minimisation. Its iterations count as steps but take no time, and it leaves the velocities as they were.
    #[non_exhaustive]
    Minimize {
        /// The stage ends once the largest force is under this.
        tolerance: f64,
        /// What the box relaxes to, if it does.
        pressure: Option<PressureTarget>,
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
        /// Pressures along x, y and z in place of that one. An axis that has none is left alone.
        per_axis: Option<[Option<Ramp>; 3]>,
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
        Self::Minimize { tolerance, pressure: None }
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
        Self::Npt { temperature, tau, pressure, per_axis: None, tau_p, compressibility, coupling: Coupling::Isotropic }
    }

    /// Makes [`Self::Brownian`], with no propulsion and no rotational diffusion.
    pub fn brownian(temperature: impl Into<Ramp>, friction: f64) -> Self {
        Self::Brownian { temperature: temperature.into(), friction, propulsion: 0.0, rotational_diffusion: 0.0 }
    }

    pub(crate) const NAMES: [&str; 7] = ["Minimize", "Nve", "Langevin", "NoseHoover", "Bussi", "Npt", "Brownian"];

    /// The variant's name, as scenes spell it.
    pub fn name(self) -> &'static str {
        Self::NAMES[match self {
            Self::Minimize { .. } => 0,
            Self::Nve => 1,
            Self::Langevin { .. } => 2,
            Self::NoseHoover { .. } => 3,
            Self::Bussi { .. } => 4,
            Self::Npt { .. } => 5,
            Self::Brownian { .. } => 6,
        }]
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

    /// The time in which a thermostat relaxes the velocities: its `tau`.
    pub fn relaxation_time(self) -> Option<f64> {
        match self {
            Self::Minimize { .. } | Self::Nve | Self::Brownian { .. } => None,
            Self::Langevin { tau, .. }
            | Self::NoseHoover { tau, .. }
            | Self::Bussi { tau, .. }
            | Self::Npt { tau, .. } => Some(tau),
        }
    }

    /// What it holds the box to, if anything.
    pub(crate) fn pressure_target(self) -> Option<PressureTarget> {
        match self {
            Self::Minimize { pressure, .. } => pressure,
            Self::Npt { pressure, per_axis, coupling, .. } => {
                Some(PressureTarget::of_npt(pressure, per_axis, coupling))
            }
            _ => None,
        }
    }

    /// Whether its thermostat works otherwise while work is done on the system, and so has to be told of that.
    pub(crate) fn adapts_to_driving(self) -> bool {
        matches!(self, Self::NoseHoover { .. })
    }

    /// Whether the particles move with their velocities.
    pub(crate) fn has_inertia(self) -> bool {
        !matches!(self, Self::Minimize { .. } | Self::Brownian { .. })
    }

    /// Whether each particle feels a friction of its own, so that the total momentum is not kept.
    pub(crate) fn has_local_friction(self) -> bool {
        matches!(self, Self::Langevin { .. } | Self::Brownian { .. })
    }

    /// Checks its own settings, as those of `stage` on `system`.
    pub(super) fn check(self, stage: &Stage, system: &System) -> Result<()> {
        self.pressure_target().map_or(Ok(()), |target| target.check(stage, system))?;
        match self {
            Self::Nve => Ok(()),
            Self::Minimize { tolerance, pressure } => {
                require!(
                    pressure.is_none() || !system.is_constrained(),
                    "`Minimize` cannot relax the box of a system with constraints or bodies; use `Npt`"
                );
                let mut ramps = pressure.iter().flat_map(|target| target.pressures).flatten();
                require!(
                    ramps.all(|ramp| ramp.is_steady()),
                    "`Minimize` ends when it converges, so its `pressure` cannot be a ramp"
                );
                require!(stage.deform.is_none(), "`Minimize` takes no time, so it cannot deform the box");
                not_negative("tolerance", tolerance)
            }
            Self::Langevin { tau, .. } | Self::Bussi { tau, .. } => positive("tau", tau),
            Self::NoseHoover { temperature, tau } => {
                positive("temperature", temperature.from.min(temperature.to)).and(positive("tau", tau))
            }
            Self::Npt { tau, tau_p, compressibility, .. } => {
                positive("tau", tau).and(positive("tau_p", tau_p)).and(positive("compressibility", compressibility))
            }
            Self::Brownian { friction, propulsion, rotational_diffusion, .. } => {
                positive("friction", friction).and(finite("propulsion", propulsion))?;
                let aimed = propulsion == 0.0 || system.is_empty() || !system.state.orientations.is_empty();
                require!(aimed, "self-propulsion needs particles that have orientations");
                not_negative("rotational_diffusion", rotational_diffusion)
            }
        }
    }

    /// Adds all that decides it to a checkpoint's checksum.
    pub(super) fn add_to(self, sum: Checksum) -> Checksum {
        let sum = sum.text(self.name());
        match self {
            Self::Minimize { tolerance, pressure } => {
                pressure.iter().fold(sum.numbers([tolerance]), |sum, target| target.add_to(sum))
            }
            Self::Nve => sum,
            Self::Langevin { temperature, tau }
            | Self::NoseHoover { temperature, tau }
            | Self::Bussi { temperature, tau } => sum.ramp(temperature).numbers([tau]),
            Self::Npt { temperature, tau, pressure, per_axis, tau_p, compressibility, coupling } => {
                let sum = sum.ramp(temperature).ramp(pressure).numbers([tau, tau_p, compressibility]);
                match per_axis {
                    Some(pressures) => PressureTarget::new(pressures, coupling).add_to(sum),
                    None => sum.text(&format!("{coupling:?}")),
                }
            }
            Self::Brownian { temperature, friction, propulsion, rotational_diffusion } => {
                sum.ramp(temperature).numbers([friction, propulsion, rotational_diffusion])
            }
        }
    }

    /// The settings besides the temperature that a checkpoint of version 1 has a checksum of.
    pub(super) fn first_release_settings(self) -> Vec<f64> {
        match self {
            Self::Minimize { tolerance, pressure } => [tolerance].into_iter().chain(pressure.map(|_| 1.0)).collect(),
            Self::Npt { tau, pressure, per_axis, tau_p, compressibility, coupling, .. } => {
                let coupling = if per_axis.is_some() { -1.0 } else { f64::from(coupling as u8) };
                vec![tau, pressure.from, pressure.to, tau_p, compressibility, coupling]
            }
            Self::Brownian { friction, propulsion, rotational_diffusion, .. } => {
                vec![friction, propulsion, rotational_diffusion]
            }
            _ => self.relaxation_time().into_iter().collect(),
        }
    }
}
