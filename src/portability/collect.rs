//! Drives simulations, hosts, measurements, pictures and sorts on pretended devices, and gathers the kernels that they
//! ask for. None is compiled.

use std::collections::BTreeSet;

use glam::UVec2;
use indexmap::IndexMap;
use wgpu::{DeviceType, Features};

use super::prune::{prune, words};
use super::scenes;
use crate::backend::Shown;
use crate::engine::ask_for_kernels_of_a_rank;
use crate::gpu::{Context, Gpu, GpuOptions, Source, least_limits, storage_buffer};
use crate::measure::{CrystalOrder, Measurement, Sampler, Snapshot, Speeds, Stages};
use crate::picture::{Camera, Capturer, Look, Quality, Renderer};
use crate::scene::Scene;
use crate::sort::{Algorithm, Element, KeyType, Order, Sorter};
use crate::system::{Dynamics, Precision, Stage, System};
use crate::{
    Binning, Detail, Device, ForceEngine, HostParticles, NeighborList, Neighbors, Request, Simulation, Spring,
};

/// A module, and the entry points that were asked of it.
pub(super) struct Module {
    pub source: Source,
    pub text: String,
    pub entries: BTreeSet<String>,
    /// The lines of `text` that they reach.
    pub reached: String,
    pub has_64_bits: bool,
    /// What first asked for it, and the limits of that device.
    pub origin: String,
    pub limits: wgpu::Limits,
}

/// A device that only collects kernels, and passes for one of this type with these features and widths of subgroups.
fn pretend(device_type: DeviceType, features: Features, [narrowest, widest]: [u32; 2]) -> Gpu {
    let mut limits = least_limits();
    if device_type != DeviceType::IntegratedGpu {
        (limits.max_compute_invocations_per_workgroup, limits.max_compute_workgroup_size_x) = (1024, 1024);
        limits.max_compute_workgroup_storage_size = 32 << 10;
    }
    let adapter = std::env::var("JOSTLE_TEST_DEVICE").ok();
    let mut gpu =
        Gpu::open(&GpuOptions { adapter, withheld: Features::all() - features, limits: Some(limits) }).unwrap();
    assert!(gpu.has(features), "this test needs an adapter with {features}, such as lavapipe");
    (gpu.info.device_type, gpu.info.subgroup_min_size, gpu.info.subgroup_max_size) = (device_type, narrowest, widest);
    gpu.collecting_kernels()
}

/// Modules by what their entry points reach, on one line.
#[derive(Default)]
struct Collection(IndexMap<String, Module>);

impl Collection {
    /// Takes in what `gpu` has been asked for since the last time.
    fn gather(&mut self, gpu: &Gpu, origin: &str) {
        let mut by_text: IndexMap<String, (Source, BTreeSet<String>)> = IndexMap::new();
        for (source, entry) in gpu.take_collected_kernels() {
            by_text.entry(source.text()).or_insert((source, BTreeSet::new())).1.insert(entry);
        }
        for (text, (source, entries)) in by_text {
            let reached = prune(&text, entries.iter().map(String::as_str));
            let has_64_bits = words(&reached).any(|word| matches!(word, "f64" | "i64" | "u64"));
            self.0.entry(reached.replace('\n', "")).or_insert_with(|| Module {
                has_64_bits,
                source,
                text,
                entries,
                reached,
                origin: origin.to_owned(),
                limits: gpu.device.limits(),
            });
        }
    }
}

pub(super) fn every_module() -> Vec<Module> {
    let wide = Features::SHADER_F64 | Features::SHADER_INT64;
    // The one with the lowest limits comes first, so that a module that several share is held to those.
    let plain = ("a plain GPU", pretend(DeviceType::IntegratedGpu, Features::empty(), [4, 128]));
    let subgroups = ("a GPU with subgroups", pretend(DeviceType::DiscreteGpu, Features::SUBGROUP, [32, 64]));
    let double = ("a GPU with f64", pretend(DeviceType::DiscreteGpu, Features::SHADER_F64, [4, 128]));
    let full = ("a GPU with everything", pretend(DeviceType::DiscreteGpu, wide | Features::SUBGROUP, [32, 32]));
    let software = ("a software device", pretend(DeviceType::Cpu, Features::SUBGROUP, [8, 8]));
    let usual = [(&plain, Precision::Mixed), (&subgroups, Precision::Single), (&full, Precision::Double)];
    let others = [
        (&plain, Precision::Single),
        (&subgroups, Precision::Mixed),
        (&double, Precision::Double),
        (&full, Precision::Mixed),
    ];

    let mut collection = Collection::default();
    for (device, gpu) in [&plain, &subgroups, &full, &software] {
        sort(gpu);
        collection.gather(gpu, &format!("sorts on {device}"));
        measure_and_draw(gpu);
        collection.gather(gpu, &format!("measurements and pictures on {device}"));
    }
    // An observation of everything has the code of the others, so those are asked for on fewer devices.
    let requests = [Request::EVERYTHING, Request::FORCES, Request::TOTALS];
    for (name, scene) in scenes::combinations() {
        for (index, ((device, gpu), precision)) in usual.into_iter().chain(others).enumerate() {
            simulate(&scene, gpu, precision, if index < usual.len() { &requests } else { &requests[..1] });
            serve_a_host(&scene.system, gpu, precision);
            for stage in scene.stages.iter().filter(|stage| index < 2 && !stage.is_open()) {
                ask_for_kernels_of_a_rank(gpu, &scene.system, stage, precision).unwrap();
            }
            collection.gather(gpu, &format!("{name} in {precision:?} on {device}"));
        }
    }
    for (name, scene) in scenes::of_the_repository() {
        for ((device, gpu), precision) in usual {
            simulate(&scene, gpu, precision, &requests[..1]);
            collection.gather(gpu, &format!("{name} in {precision:?} on {device}"));
        }
    }
    collection.0.into_values().collect()
}

fn start(system: &System, stage: Stage, gpu: &Gpu, precision: Precision) -> Simulation {
    Simulation::new(system.clone(), vec![stage], &Device::from(gpu.clone()), precision).unwrap()
}

/// Each stage's step and observations.
fn simulate(scene: &Scene, gpu: &Gpu, precision: Precision, requests: &[Request]) {
    let fallback = scene.stages.is_empty().then(|| Stage::new(Dynamics::Nve, 1, 0.001));
    for stage in scene.stages.iter().cloned().chain(fallback) {
        let mut simulation = start(&scene.system, stage, gpu, precision);
        simulation.set_binning(scene.binning).unwrap();
        simulation.get_ready().unwrap();
        for &request in requests {
            simulation.observe(request).unwrap();
        }
        for with_energy in [false, true] {
            simulation.view(if with_energy { Shown::Energies } else { Shown::Places }).unwrap();
        }
    }
}

fn serve_a_host(system: &System, gpu: &Gpu, precision: Precision) {
    let System { state, particles, .. } = system;
    // A `ForceEngine` takes none of these.
    if system.granular().is_some() || !particles.attributes.is_empty() || system.has_variables() {
        return;
    }
    let (rows, starts) = (Vec::from_iter(0..system.len() as u32), vec![0; system.len() + 1]);
    for neighbors in [Neighbors::Device, Neighbors::List(NeighborList::new(&rows, &starts, &[]))] {
        let mut handed = HostParticles::new(state.bounds, &particles.ids, &particles.species, &state.positions);
        (handed.orientations, handed.neighbors) = (&state.orientations, neighbors);
        let mut engine = ForceEngine::new(system, gpu, precision).unwrap();
        for detail in [Detail::Totals, Detail::PerAtom] {
            engine.compute(&handed, detail).unwrap();
        }
    }
}

/// And what else a viewer or a script does to a simulation.
fn measure_and_draw(gpu: &Gpu) {
    let system = scenes::measurable().system;
    let mut simulation = start(&system, Stage::new(Dynamics::Nve, 1, 0.001), gpu, Precision::Mixed);
    for measurement in [
        Measurement::rdf(2.0, 10, Stages::All),
        Measurement::density_profile(0, 10, Stages::All),
        Measurement::Msd { remove_drift: Some(false) },
        Measurement::Gyration,
        Measurement::NematicOrder,
        Measurement::BondLength,
        Measurement::Diffusion { remove_drift: Some(false), stages: Stages::Latest },
        Measurement::SelfScattering { q: 1.0, remove_drift: Some(false), stages: Stages::Latest },
        Measurement::VelocityCorrelation { stages: Stages::Latest },
        Measurement::StructureFactor { q_max: 3.0, bins: 4, stages: Stages::All },
        Measurement::VelocityProfile { axis: 0, bins: 4, stages: Stages::All },
        Measurement::CrystalStructure,
        Measurement::Clusters { cutoff: 1.0 },
    ] {
        Sampler::new(&measurement, None, &system).unwrap().compile(&mut simulation).unwrap();
    }
    let snapshot = Snapshot::of(&mut simulation).unwrap();
    Speeds::new(&system, 10).unwrap().density(&snapshot, 1.0).unwrap();
    CrystalOrder::new(&system).compute(&snapshot, 2.0).unwrap();

    let (mut renderer, look) = (Renderer::new(gpu).unwrap(), Look::default());
    let mut subject = Capturer::new(gpu).unwrap().capture(&mut simulation, &look, &[], None).unwrap();
    renderer.draw_whole(&mut subject, &look, &Camera::new(3, &look), Quality::best(UVec2::splat(8))).unwrap();
    renderer.list_impostors(&mut subject, &look, &Camera::new(3, &look)).unwrap();

    simulation.write_positions(&system.state.positions).unwrap();
    simulation.write_particles(&[(0, crate::system::Particle::new(0, system.state.positions[0]))]).unwrap();
    simulation.set_spring(Some(Spring { particle: 0, target: glam::DVec3::ONE, stiffness: 1.0 })).unwrap();
    simulation.set_binning(Binning::Merge).unwrap();
    simulation.get_ready().unwrap();
}

fn sort(gpu: &Gpu) {
    // For a single tile, and for each size of the radix sort's tiles.
    const COUNTS: [u32; 4] = [100, 50_000, 1 << 21, 3 << 22];
    let sorter = Sorter::on(&Context::new(gpu, false));
    let [keys, values] = [(); 2].map(|()| storage_buffer(&gpu.device, "list", 8 * u64::from(COUNTS[3])).unwrap());
    for algorithm in [Algorithm::Radix, Algorithm::Bucket, Algorithm::Merge] {
        for &count in &COUNTS[..if algorithm == Algorithm::Radix { 4 } else { 3 }] {
            sorter.pairs(algorithm, Order::ascending(KeyType::U32), &keys, &values, count).unwrap();
        }
        sorter.keys(algorithm, Order::descending(KeyType::F32), &keys, COUNTS[1]).unwrap();
        sorter.pairs(algorithm, Order::ascending(KeyType::I64).bits(3..60), &keys, &values, COUNTS[1]).unwrap();
    }
    let splat =
        Element::new("Splat", 16, "element.position.z").declarations("struct Splat { position: vec3f, color: u32 }");
    for count in [COUNTS[0], COUNTS[1]] {
        sorter.elements(&splat, Order::ascending(KeyType::F32), &keys, count).unwrap();
    }
}
