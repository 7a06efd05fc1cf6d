//! A particle that the mouse pulls on a spring.

use glam::{IVec3, Vec2};

use crate::backend::Spring;
use crate::error::Result;
use crate::picture::{Camera, particle_view};
use crate::simulation::Simulation;
use crate::system::Dynamics;

/// The spring's angular frequency times the time step: far from unstable, yet able to pull through a liquid.
const SPRING_PHASE: f64 = 0.04;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pull {
    pub id: u64,
    /// The image that it was taken in, so that it can be pulled through a periodic face.
    pub image: IVec3,
    pub camera: Camera,
    /// The [place](Camera) and the depth that it is pulled to.
    pub goal: (Vec2, f32),
    /// The most that the spring is stretched.
    pub reach: f32,
}

impl Pull {
    /// The spring for the next so many `steps`, unless the particle is gone.
    pub(super) fn spring(&self, simulation: &mut Simulation, steps: u64) -> Result<Option<Spring>> {
        let Some(particle) = simulation.description().index_of(self.id) else { return Ok(None) };
        let view = particle_view(simulation, particle)?;
        let (system, stage, bounds) = (simulation.description(), simulation.stage(), simulation.bounds());
        let unwrapped = view.position + bounds.edges().as_mat3() * (view.image - self.image).as_vec3();
        let mut extension = (self.camera.unproject(self.goal.0, self.goal.1) - unwrapped).clamp_length_max(self.reach);
        if self.camera.flat {
            extension.z = 0.0;
        }
        let frequency = SPRING_PHASE / stage.dt;
        let (stiffness, lead) = match stage.dynamics {
            Dynamics::Minimize { .. } => return Ok(None),
            // With no inertia, a step closes a hundredth of the gap.
            Dynamics::Brownian { friction, .. } => (0.25 * frequency * friction, 0.0),
            // Holding the far end back along the velocity damps the swing, as long as it is moved often enough.
            _ => {
                let damping = (1.0 - SPRING_PHASE * steps as f64 / 1.5).max(0.0);
                (frequency * frequency * system.particles.masses[particle], damping / frequency)
            }
        };
        let end = (view.position + extension).as_dvec3() - lead * view.velocity.as_dvec3();
        Ok(Some(Spring { particle, target: bounds.origin + end, stiffness: stiffness * system.units.inertia() }))
    }
}
