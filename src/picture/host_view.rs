//! Particles on the host, in the form that the renderer draws.

use glam::Vec3;

use crate::backend::{Request, Shown};
use crate::error::Result;
use crate::gpu::shaders::ParticleView;
use crate::gpu::{Context, Download};
use crate::simulation::{Device, Simulation};
use crate::system::System;

/// All the particles of a simulation on the CPU, by index.
pub(super) fn host_view(simulation: &mut Simulation, with_energy: bool) -> Result<Vec<ParticleView>> {
    let observation = if with_energy { simulation.observe(Request::EVERYTHING)? } else { Default::default() };
    let system = simulation.system()?;
    let cutoff = system.cutoff() as f32;
    let view = |index: usize| ParticleView {
        energy: observation.atom_energy.get(index).map_or(0.0, |&energy| energy as f32),
        virial: observation.atom_virial.get(index).map_or(0.0, |virial| virial[..3].iter().sum::<f64>() as f32),
        ..view_of(system, cutoff, index)
    };
    Ok((0..system.len()).map(view).collect())
}

/// One particle, without its energy. On a GPU it is all that is read back.
pub(crate) fn particle_view(simulation: &mut Simulation, index: usize) -> Result<ParticleView> {
    let view = simulation.view(Shown::Places)?;
    let (Some(view), Device::Gpu(gpu)) = (view, simulation.device()) else {
        return simulation.system().map(|system| view_of(system, system.cutoff() as f32, index));
    };
    let (context, mut download) = (Context::new(gpu, false), Download::default());
    let part = download.ask_raw(&context, &view, index..index + 1);
    download.fetch(&context, context.encoder(), |data| data.get(part).at(0))
}

/// Cells are cubes as wide as the `cutoff`.
fn view_of(System { state, .. }: &System, cutoff: f32, index: usize) -> ParticleView {
    let position = (state.positions[index] - state.bounds.origin).as_vec3();
    ParticleView {
        position,
        cell: (position / cutoff).clamp(Vec3::ZERO, Vec3::splat(1023.0)).as_uvec3().dot([1, 1 << 10, 1 << 20].into()),
        velocity: state.velocities[index].as_vec3(),
        image: state.images[index],
        orientation: state.orientations.get(index).copied().unwrap_or_default().as_quat().into(),
        ..ParticleView::default()
    }
}
