//! The Nosé-Hoover thermostat.

use glam::DVec3;

use super::members::Members;
use super::method::{Method, Observed, Setup};
use crate::backend::{Controls, Evaluation};
use crate::engine::clock::high_and_low;
use crate::engine::schedule::Phase;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Chain, NoseHoover, Stepping, dynamics};
use crate::system::{Bath, Dynamics, System};

pub(super) struct ThermostatChain;

impl Method for ThermostatChain {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        matches!(controls.stage.dynamics, Dynamics::NoseHoover { .. })
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::NOSE_HOOVER)
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Reduce]
    }

    fn declare_state(&self, states: &mut Members) {
        states.add("chain: Chain", Chain::default());
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let Dynamics::NoseHoover { tau, .. } = setup.controls.stage.dynamics else { return };
        let chain_length = setup.controls.chain_length() as u32;
        parameters.add("nose_hoover: NoseHoover", NoseHoover { tau, freedom: setup.counts.freedom, chain_length });
    }

    fn observe(&self, setup: &Setup<'_>, observed: &Observed<'_>, evaluation: &mut Evaluation) {
        let Controls { stage, stage_start, .. } = setup.controls;
        let Dynamics::NoseHoover { temperature, tau } = stage.dynamics else { return };
        let chain: Chain = observed.states.read(observed.state_bytes);
        let temperature = temperature.at(stage.progress(observed.step.saturating_sub(*stage_start)));
        let links = 0.5 * (tau * chain.frictions).powf(2.0) + (chain.integrals + chain.integrals_low);
        let weights = DVec3::new(setup.counts.freedom, 1.0, 1.0);
        evaluation.bath_energy = Some(temperature * setup.system.units.boltzmann() * links.dot(weights));
    }

    fn read_bath(&self, states: &Members, bytes: &[u8], bath: &mut Bath) {
        let chain: Chain = states.read(bytes);
        (bath.frictions, bath.integrals) = (chain.frictions.into(), (chain.integrals + chain.integrals_low).into());
    }

    fn write_bath(&self, bath: &Bath, states: &Members, bytes: &mut [u8], double: bool) {
        let (integrals, integrals_low) = high_and_low(bath.integrals.into(), double);
        states.write(bytes, Chain { frictions: bath.frictions.into(), integrals, integrals_low });
    }
}
