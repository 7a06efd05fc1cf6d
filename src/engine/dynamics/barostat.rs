//! Stochastic cell rescaling: the barostat of `Npt`.

use super::members::Members;
use super::method::{Method, Needs, Setup};
use crate::backend::Controls;
use crate::engine::schedule::Phase;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Stepping, dynamics};
use crate::system::{Dynamics, System};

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
        let Dynamics::Npt { tau_p, compressibility, .. } = stage.dynamics else { return };
        let softness = compressibility * unit * setup.coupling_dt / (tau_p * setup.system.dimensions as f64);
        parameters.add("softness: real", softness);
    }
}
