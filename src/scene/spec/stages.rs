//! A scene's `run`, and how each kind of stage corresponds to the [`Dynamics`] that the engines take.

use indexmap::IndexMap;

use super::regions::Selection;
use super::schema::{NOT_NEGATIVE, POSITIVE, PRESSURE, choices, kinds, record};
use super::syntax::Hints;
use crate::system::{self, Coupling, Dynamics, Ramp};

/// These list the thermostats, so they stand beside them.
const HINTS: Hints = &[
    ("nvt", "jostle calls that by its thermostat: `NoseHoover`, `Bussi` or `Langevin`"),
    (
        "rescale temprescale isokinetic evans",
        "jostle has no plain rescaling of velocities: use `Bussi`, `Langevin` or `NoseHoover`",
    ),
];

kinds! {
    /// How the particles move in a stage.
    StageKind "stage" hints HINTS {
        /// FIRE minimisation.
        Minimize(Minimize),
        /// Velocity Verlet, and RATTLE under constraints.
        Nve(Nve),
        /// Noise, and a friction of m/`tau`.
        Langevin[Thermostat],
        /// A Nosé-Hoover chain, whose first mass is dof·kT·`tau`².
        NoseHoover[Thermostat],
        /// Stochastic velocity rescaling. The kinetic energy relaxes in `tau`.
        Bussi[Thermostat],
        /// `Bussi` with stochastic cell rescaling.
        Npt(Npt),
        /// Overdamped motion.
        Brownian(Brownian),
    }
}

choices! {
    Coupling, "coupling": &[Coupling::Isotropic, Coupling::PerAxis];
}

record! {
    /// One entry of `run`.
    Stage {
        /// How many steps it takes.
        steps: u64,
        /// How the particles move.
        ..kind: StageKind,
        /// Particles that stay where they are.
        frozen: Option<Selection>,
        /// Whether a box that changes carries the frozen particles along; by default it does if they span it.
        remap_frozen: Option<bool>,
        /// Values or ramps for the globals of forces.
        globals: IndexMap<String, Ramp> = IndexMap::new(),
    }

    /// FIRE minimisation.
    Minimize {
        /// The stage ends once the largest force is under this.
        tolerance: f64 = 0.0 => NOT_NEGATIVE,
    }

    /// Motion at constant energy.
    Nve {
        /// The time step.
        dt: f64 => POSITIVE,
        /// How fast the box changes.
        deform: Option<Deform>,
    }

    /// Motion at a set temperature.
    Thermostat {
        /// The time step.
        dt: f64 => POSITIVE,
        /// A temperature, or a ramp over the stage.
        temperature: Ramp => NOT_NEGATIVE,
        /// The thermostat's time constant.
        tau: f64 => POSITIVE,
        /// The particles that the thermostat acts on; by default all.
        thermostatted: Option<Selection>,
        /// How fast the box changes.
        deform: Option<Deform>,
    }

    /// Motion at a set temperature and pressure.
    Npt {
        /// The time step.
        dt: f64 => POSITIVE,
        /// A temperature, or a ramp over the stage.
        temperature: Ramp => NOT_NEGATIVE,
        /// The relaxation time of the kinetic energy.
        tau: f64 => POSITIVE,
        /// A pressure, or a ramp over the stage.
        pressure: Ramp => PRESSURE,
        /// The relaxation time of the volume.
        tau_p: f64 => POSITIVE,
        /// An estimate of the isothermal compressibility, in 1/pressure.
        compressibility: f64 => POSITIVE,
        /// Which edges scale together; by default all.
        coupling: Coupling = Coupling::Isotropic,
        /// The particles that the thermostat acts on; by default all.
        thermostatted: Option<Selection>,
    }

    /// Overdamped motion.
    Brownian {
        /// The time step.
        dt: f64 => POSITIVE,
        /// A temperature, or a ramp over the stage.
        temperature: Ramp => NOT_NEGATIVE,
        /// Force per velocity.
        friction: f64 => POSITIVE,
        /// The speed at which particles swim along their own x axis.
        propulsion: f64 = 0.0,
        /// The rotational diffusion coefficient, in 1/time.
        rotational_diffusion: f64 = 0.0 => NOT_NEGATIVE,
        /// How fast the box changes.
        deform: Option<Deform>,
    }

    /// The rates at which the box's lengths and tilts change, in length/time.
    #[derive(Copy)]
    Deform {
        /// The rate of the length along x.
        lx: f64 = 0.0,
        /// The rate of the length along y.
        ly: f64 = 0.0,
        /// The rate of the length along z.
        lz: f64 = 0.0,
        /// The rate of the second edge's x.
        xy: f64 = 0.0,
        /// The rate of the third edge's x.
        xz: f64 = 0.0,
        /// The rate of the third edge's y.
        yz: f64 = 0.0,
    }
}

impl StageKind {
    /// A stage of this kind with so many `steps`, and the selection that is still to become its `thermostatted`.
    pub(in crate::scene) fn lower(&self, steps: u64) -> (system::Stage, Option<&Selection>) {
        fn with_thermostat(own: &Thermostat, dynamics: fn(Ramp, f64) -> Dynamics) -> Parts<'_> {
            (dynamics(own.temperature, own.tau), own.dt, own.deform, own.thermostatted.as_ref())
        }
        type Parts<'a> = (Dynamics, f64, Option<Deform>, Option<&'a Selection>);
        let (dynamics, dt, deform, thermostatted) = match self {
            &Self::Minimize(Minimize { tolerance }) => (Dynamics::Minimize { tolerance }, 0.0, None, None),
            &Self::Nve(Nve { dt, deform }) => (Dynamics::Nve, dt, deform, None),
            Self::Langevin(own) => with_thermostat(own, Dynamics::langevin),
            Self::NoseHoover(own) => with_thermostat(own, Dynamics::nose_hoover),
            Self::Bussi(own) => with_thermostat(own, Dynamics::bussi),
            Self::Npt(own) => {
                let Npt { dt, temperature, tau, pressure, tau_p, compressibility, coupling, thermostatted: _ } = *own;
                let dynamics = Dynamics::Npt { temperature, tau, pressure, tau_p, compressibility, coupling };
                (dynamics, dt, None, own.thermostatted.as_ref())
            }
            &Self::Brownian(Brownian { dt, temperature, friction, propulsion, rotational_diffusion, deform }) => {
                (Dynamics::Brownian { temperature, friction, propulsion, rotational_diffusion }, dt, deform, None)
            }
        };
        let mut stage = system::Stage::new(dynamics, steps, dt);
        stage.deform = deform.map(|Deform { lx, ly, lz, xy, xz, yz }| [lx, ly, lz, xy, xz, yz]);
        (stage, thermostatted)
    }

    /// The reverse of [`lower`](Self::lower), with each ramp replaced by what `rest` makes of it.
    pub(in crate::scene) fn of(
        stage: &system::Stage,
        thermostatted: Option<Selection>,
        rest: impl Fn(Ramp) -> Ramp,
    ) -> Self {
        let (dt, deform) = (stage.dt, stage.deform.map(|[lx, ly, lz, xy, xz, yz]| Deform { lx, ly, lz, xy, xz, yz }));
        let thermostat = |temperature, tau| Thermostat {
            dt,
            temperature: rest(temperature),
            tau,
            thermostatted: thermostatted.clone(),
            deform,
        };
        match stage.dynamics {
            Dynamics::Minimize { tolerance } => Self::Minimize(Minimize { tolerance }),
            Dynamics::Nve => Self::Nve(Nve { dt, deform }),
            Dynamics::Langevin { temperature, tau } => Self::Langevin(thermostat(temperature, tau)),
            Dynamics::NoseHoover { temperature, tau } => Self::NoseHoover(thermostat(temperature, tau)),
            Dynamics::Bussi { temperature, tau } => Self::Bussi(thermostat(temperature, tau)),
            Dynamics::Npt { temperature, tau, pressure, tau_p, compressibility, coupling } => {
                let (temperature, pressure) = (rest(temperature), rest(pressure));
                Self::Npt(Npt { dt, temperature, tau, pressure, tau_p, compressibility, coupling, thermostatted })
            }
            Dynamics::Brownian { temperature, friction, propulsion, rotational_diffusion } => {
                let temperature = rest(temperature);
                Self::Brownian(Brownian { dt, temperature, friction, propulsion, rotational_diffusion, deform })
            }
        }
    }
}
