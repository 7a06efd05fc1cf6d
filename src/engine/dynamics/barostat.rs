//! Stochastic cell rescaling: the barostat of `Npt`.

use super::box_change;
use super::members::Members;
use super::method::{Method, Needs, Setup};
use crate::backend::Controls;
use crate::engine::schedule::Phase;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Barostat, Stepping, dynamics};
use crate::system::{Coupling, Dynamics, System};

pub(super) struct CellRescaling;

impl Method for CellRescaling {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        matches!(controls.stage.dynamics, Dynamics::Npt { .. })
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::BAROSTAT)
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Reduce]
    }

    fn needs(&self) -> Needs {
        Needs { virial: true, ..Needs::default() }
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let (stage, unit) = (&setup.controls.stage, setup.system.units.pressure());
        let Dynamics::Npt { pressure, tau_p, compressibility, coupling, .. } = stage.dynamics else { return };
        let barostat = Barostat {
            pressure: pressure.from / unit,
            pressure_rise: (pressure.to - pressure.from) / unit,
            softness: compressibility * unit * setup.coupling_dt / (tau_p * setup.system.dimensions as f64),
            tail_virial: setup.counts.tail_virial,
            isotropic: u32::from(coupling == Coupling::Isotropic),
        };
        parameters.add("barostat: Barostat", barostat);
        box_change::add_limits(&setup.config.layout, parameters);
    }
}
