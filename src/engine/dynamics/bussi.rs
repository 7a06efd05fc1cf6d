//! Stochastic velocity rescaling: the thermostat of `Bussi` and `Npt`.

use glam::DVec3;

use super::members::Members;
use super::method::{Method, Observed, Setup};
use crate::backend::{Controls, Evaluation};
use crate::engine::clock::high_and_low;
use crate::engine::schedule::Phase;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Bussi, BussiState, Stepping, dynamics};
use crate::system::{Bath, Dynamics, System};

pub(super) struct VelocityRescaling;

impl Method for VelocityRescaling {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        matches!(controls.stage.dynamics, Dynamics::Bussi { .. } | Dynamics::Npt { .. })
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::BUSSI)
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Reduce]
    }

    fn declare_state(&self, states: &mut Members) {
        states.add("bussi: BussiState", BussiState::default());
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let stage = &setup.controls.stage;
        let (Dynamics::Bussi { tau, .. } | Dynamics::Npt { tau, .. }) = stage.dynamics else { return };
        let forgetting = -(-setup.coupling_dt / tau).exp_m1();
        parameters.add("bussi: Bussi", Bussi { forgetting, freedom: setup.counts.freedom });
    }

    fn observe(&self, setup: &Setup<'_>, observed: &Observed<'_>, evaluation: &mut Evaluation) {
        // With a barostat nothing is conserved.
        if matches!(setup.controls.stage.dynamics, Dynamics::Bussi { .. }) {
            evaluation.bath_energy = Some(heat(observed.states, observed.state_bytes));
        }
    }

    fn read_bath(&self, states: &Members, bytes: &[u8], bath: &mut Bath) {
        bath.heat = heat(states, bytes);
    }

    fn write_bath(&self, bath: &Bath, states: &Members, bytes: &mut [u8], double: bool) {
        let (high, low) = high_and_low(DVec3::splat(bath.heat), double);
        states.write(bytes, BussiState { heat: high.x, heat_low: low.x });
    }
}

fn heat(states: &Members, bytes: &[u8]) -> f64 {
    let BussiState { heat, heat_low } = states.read(bytes);
    heat + heat_low
}
