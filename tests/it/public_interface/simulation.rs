//! Scenes, and all that can be asked of a simulation.

use jostle::scene::{GalleryScene, gallery, workload, workload_names};
use jostle::{Binning, Error, Observation, Place, Spring, Statistics};

use super::*;

fn pair(device: &Device) -> jostle::Result<Simulation> {
    Scene::parse(PAIR, "pair.ron")?.start(device)
}

#[test]
fn built_in_scenes_load_by_name() -> jostle::Result<()> {
    let GalleryScene { name, title, text, .. } = gallery().into_iter().find(|scene| scene.name == "melt").unwrap();
    assert!(Scene::load(name)?.title == title && text.contains(title));
    assert!(workload_names().contains(&"lj-32k") && workload("none").is_none());
    assert_eq!(workload("lj-32k").unwrap().system.len(), 32_000);
    Ok(())
}

#[test]
fn a_scene_saves_the_rest_of_its_run() -> jostle::Result<()> {
    let (folder, scene) = (tempfile::tempdir().unwrap(), Scene::parse(PAIR, "pair.ron")?);
    let mut simulation = scene.start(&Device::open(Some("reference"))?)?;
    simulation.advance(40)?;
    scene.save(&mut simulation, folder.path().join("later.ron"))?;
    let Scene { system, stages, precision, binning, warnings, sources, .. } =
        Scene::load(folder.path().join("later.ron"))?;
    assert!(near(system.state.velocities[1].x, simulation.system()?.state.velocities[1].x));
    assert_eq!((stages[0].steps, binning), (60, Binning::Auto));
    assert!(precision != Precision::Single && warnings.is_empty() && sources.iter().all(|path| path.exists()));
    Ok(())
}

#[test]
fn an_observation_has_all_its_parts() -> jostle::Result<()> {
    let mut request = Request::default();
    (request.forces, request.per_atom) = (true, true);
    let seen = pair(&Device::Reference)?.observe(request)?;
    let Observation { temperature, potential, van_der_waals, coulomb, conserved, volume, .. } = seen;
    assert_eq!(([temperature, potential, van_der_waals, coulomb], conserved, volume), ([0.0; 4], None, 1000.0));
    assert!(near(seen.virial[0], 24.0) && near(seen.atom_virial[0][0], 12.0) && near(seen.atom_energy[1], 0.0));
    assert!(near(seen.pressure, 0.008) && near(seen.pressure_tensor[0], 0.024) && seen.torques.is_empty());
    Ok(())
}

#[test]
fn a_simulation_is_steered() -> jostle::Result<()> {
    let mut simulation = pair(&Device::Reference)?;
    assert_eq!((simulation.device().name(), simulation.precision()), ("reference", Precision::Double));
    simulation.edit_coefficients(|forces| {
        let Force { name, group, interaction: Interaction::Pair(force), .. } = &mut forces[0] else { panic!() };
        (*name, *group, force.pairs.get_mut(0, 0).values[0]) = ("wall".to_owned(), 1, 2.0);
    })?;
    assert!(near(simulation.observe(Request::FORCES)?.forces[1].x, 48.0));

    // With its only force off, the first particle feels just the spring.
    simulation.set_groups(0b01)?;
    let spring = Spring::new(0, DVec3::new(1.0, 2.0, 1.0), 3.0);
    assert_eq!((spring.particle, spring.target.y, spring.stiffness), (0, 2.0, 3.0));
    simulation.set_spring(Some(spring))?;
    simulation.set_stage(Stage::new(Dynamics::Nve, 4, 0.01))?;
    simulation.advance(1)?;
    assert!(simulation.system()?.state.velocities[0].distance(0.03 * DVec3::Y) < 1e-4);
    assert_eq!((simulation.step(), simulation.time(), simulation.last_step()), (1, 0.01, 4));
    assert_eq!((simulation.stages().len(), simulation.stage_index(), simulation.stage_progress()), (1, 0, 0.25));
    assert_eq!(simulation.bounds().lengths, DVec3::splat(10.0));
    Ok(())
}

#[test]
fn a_gpu_reports_its_work() -> jostle::Result<()> {
    let device = Device::from(gpu().clone());
    assert!(matches!(&device, Device::Gpu(gpu) if gpu.info().name == device.name()));
    let mut simulation = pair(&device)?;
    [Binning::Radix, Binning::Bucket, Binning::Merge].into_iter().try_for_each(|sort| simulation.set_binning(sort))?;
    simulation.set_profiling(true)?;
    simulation.advance(2)?;
    let Statistics { stages, rebuilds, kernels, bytes_uploaded, device_bytes, host_bytes, .. } =
        simulation.statistics();
    assert!(stages.values().sum::<f64>() > 0.0 && rebuilds > 0 && kernels > 0 && bytes_uploaded > 0);
    assert!([device_bytes, host_bytes].iter().all(|bytes| bytes.values().sum::<u64>() > 0));
    Ok(())
}

#[test]
fn errors_say_who_can_mend_them() -> jostle::Result<()> {
    let error: Error = Scene::load("absent.ron").unwrap_err();
    assert!(![ErrorKind::Run, ErrorKind::Device].contains(&error.kind()));
    let error = Scene::parse("(version: x)", "bad.ron").unwrap_err();
    let Some(Place { path, line: Some(1), column: Some(column), .. }) = error.place() else { panic!("{error}") };
    assert_eq!(error.to_string(), format!("{}:1:{column}: {}", path.display(), error.message()));
    assert!(format!("{error:?}").contains(&error.to_string()));

    let mut simulation = pair(&Device::Reference)?;
    simulation.write_positions(&[DVec3::ONE; 2])?;
    assert_eq!(simulation.advance(1).unwrap_err().kind(), ErrorKind::Run);
    Ok(())
}

/// This holds if it compiles.
const _: () = {
    const fn goes_to_other_threads<T: Send + std::fmt::Debug + 'static>() {}
    const fn is_a_shared_error<T: std::error::Error + Send + Sync + Clone>() {}
    goes_to_other_threads::<(Scene, System, Device, Simulation, ForceEngine)>();
    is_a_shared_error::<Error>();
};
