//! Minimisation by FIRE.

use std::sync::Arc;

use glam::{DVec3, DVec4};

use super::members::Members;
use super::method::{Amendment, Method, Needs, Observed, Setup};
use crate::backend::{Controls, Evaluation};
use crate::engine::buffers::StepBindings;
use crate::engine::core::ForceCore;
use crate::engine::schedule::Phase;
use crate::error::Result;
use crate::gpu::shaders::engine::{Fire, FireState, Stepping, buffers, dynamics};
use crate::gpu::{Buffer, Source};
use crate::system::{Dynamics, Stage, State, System};

pub(super) struct Minimizer {
    resting: Arc<Resting>,
    resting_velocities: Buffer<DVec4>,
}

impl Minimizer {
    pub fn new() -> Self {
        Self { resting: Arc::default(), resting_velocities: Buffer::new(buffers::RESTING_VELOCITIES) }
    }
}

impl Method for Minimizer {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        matches!(controls.stage.dynamics, Dynamics::Minimize { .. })
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::FIRE)
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Reduce]
    }

    fn needs(&self) -> Needs {
        Needs { trial_moves: true, borrows_velocities: true, ..Needs::default() }
    }

    fn declare_state(&self, states: &mut Members) {
        states.add("fire: FireState", FireState { pace: 1.0, mixing: 0.25, ..FireState::default() });
    }

    fn load(&mut self, system: &System, core: &mut ForceCore) -> Result<()> {
        self.resting_velocities.reserve(&core.context, if system.is_constrained() { system.len() } else { 0 }).map(drop)
    }

    fn configure(&self, setup: &Setup<'_>, stepping: &mut Stepping, parameters: &mut Members) {
        let Dynamics::Minimize { tolerance, .. } = setup.controls.stage.dynamics else { return };
        // Velocities hold moves.
        stepping.dt = 1.0;
        let (longest_move, mobility) = setup.system.units.minimizer_scales();
        parameters.add("fire: Fire", Fire { mobility, longest_move, tolerance });
    }

    fn restart(&mut self, system: &System, controls: &Controls, core: &ForceCore, state: &State) {
        self.resting = Arc::new(Resting::new(system, state, &controls.stage, core.store.uploaded_tags()));
        if system.is_constrained() {
            let velocities: Vec<DVec4> = state.velocities.iter().map(|velocity| velocity.extend(0.0)).collect();
            self.resting_velocities.write(&core.context, 0, &velocities);
        }
    }

    fn observe(&self, _: &Setup<'_>, _: &Observed<'_>, evaluation: &mut Evaluation) {
        (evaluation.kinetic_tensor, evaluation.rotational_energy) = self.resting.energies;
    }

    fn amendment(&self) -> Option<Amendment> {
        let resting = Arc::clone(&self.resting);
        Some(Box::new(move |state| {
            state.velocities.clone_from(&resting.velocities);
            state.angular_momenta.clone_from(&resting.angular_momenta);
        }))
    }

    fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.resting_velocities);
    }
}

/// The motion that a minimisation sets aside, since it keeps its own moves in the device's velocities.
#[derive(Default)]
struct Resting {
    velocities: Vec<DVec3>,
    angular_momenta: Vec<DVec3>,
    /// Σ m v⊗v, and the energy of rotation.
    energies: ([f64; 6], f64),
}

impl Resting {
    fn new(system: &System, state: &State, stage: &Stage, owned: impl Iterator<Item = usize> + Clone) -> Self {
        let moving = owned.filter(|&index| !system.is_frozen(stage, index));
        let inertia = system.units.inertia();
        let mut tensor = [0.0; 6];
        for index in moving.clone() {
            let (mass, DVec3 { x, y, z }) = (system.particles.masses[index], state.velocities[index]);
            tensor
                .iter_mut()
                .zip([x * x, y * y, z * z, x * y, x * z, y * z])
                .for_each(|(sum, part)| *sum += inertia * mass * part);
        }
        let turning = moving.filter(|&index| system.moments_of_inertia(index).x > 0.0).map(|index| {
            let spin = state.orientations[index].normalize().conjugate() * state.angular_momenta[index];
            0.5 * inertia * spin.dot(spin / system.moments_of_inertia(index))
        });
        Self {
            velocities: state.velocities.clone(),
            angular_momenta: state.angular_momenta.clone(),
            energies: (tensor, turning.sum()),
        }
    }
}
