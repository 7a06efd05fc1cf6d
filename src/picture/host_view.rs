//! What the renderer draws where the simulation runs on the CPU.

use glam::Vec3;

use crate::backend::Request;
use crate::error::Result;
use crate::gpu::shaders::ParticleView;
use crate::simulation::Simulation;

/// The particles by index. Their cells are cubes as wide as the cutoff.
pub(super) fn host_view(simulation: &mut Simulation, with_energy: bool) -> Result<Vec<ParticleView>> {
    let observation = if with_energy { simulation.observe(Request::EVERYTHING)? } else { Default::default() };
    let system = simulation.system()?;
    let (state, cutoff) = (&system.state, system.cutoff() as f32);
    let view = |index: usize| {
        let position = (state.positions[index] - state.bounds.origin).as_vec3();
        ParticleView {
            position,
            cell: (position / cutoff)
                .clamp(Vec3::ZERO, Vec3::splat(1023.0))
                .as_uvec3()
                .dot([1, 1 << 10, 1 << 20].into()),
            velocity: state.velocities[index].as_vec3(),
            energy: observation.atom_energy.get(index).map_or(0.0, |&energy| energy as f32),
            image: state.images[index],
            virial: observation.atom_virial.get(index).map_or(0.0, |virial| virial[..3].iter().sum::<f64>() as f32),
            orientation: state.orientations.get(index).copied().unwrap_or_default().as_quat().into(),
        }
    };
    Ok((0..system.len()).map(view).collect())
}
