//! What works on a device of the program's own: the force engine and the sorts.

use jostle::glam::DQuat;
use jostle::sort::{Algorithm, CpuKey, Element, KeyType, Order, Plan, Sorter};
use jostle::wgpu::util::{BufferInitDescriptor, DeviceExt};
use jostle::{Gpu, GpuOptions, HostResults, HostTimings, StageTimer, StageTimes, Totals, bytemuck, wgpu};

use super::*;

#[test]
fn a_program_opens_a_device_or_brings_its_own() -> jostle::Result<()> {
    let name = &gpu().info().name;
    assert!(Gpu::adapters().iter().any(|adapter| adapter.get_info().name == *name));
    let mut options = GpuOptions::default();
    (options.adapter, options.withheld, options.limits) = (Some(name.clone()), wgpu::Features::TIMESTAMP_QUERY, None);
    let opened = Gpu::open(&options)?;
    assert!(StageTimer::new(opened.device()).is_none() && opened.origin().is_some());

    let own = Gpu::from_device(opened.device().clone(), opened.queue().clone(), opened.info().clone());
    let system = Scene::parse(PAIR, "pair.ron")?.system;
    let mut engine = ForceEngine::new(&system, &own, Precision::Single)?;
    let mut particles = HostParticles::new(system.state.bounds, &[1, 2], &[0, 0], &system.state.positions);
    (particles.charges, particles.orientations) = (&[0.0; 2], &[DQuat::IDENTITY; 2]);
    assert!(engine.compute(&particles, Detail::Forces)?.totals.is_none());

    let HostResults { torques, totals, atom_energy, atom_virial, timings, .. } =
        engine.compute(&particles, Detail::PerAtom)?.clone();
    let Totals { potential, terms, van_der_waals, coulomb, .. } = totals.unwrap();
    assert!(
        [potential, terms["LennardJones"], van_der_waals, coulomb, atom_energy[0]].iter().all(|&zero| near(zero, 0.0))
    );
    assert!(torques.is_empty() && near(atom_virial[1][0], 12.0) && engine.statistics().rebuilds == 1);
    let HostTimings { conversion, upload, compute, read_back, .. } = timings;
    assert!(!(conversion + upload + compute + read_back).is_zero());
    Ok(())
}

#[test]
fn what_a_host_hands_over_can_be_read_back() {
    let (bounds, list) = (SimulationBox::new(DVec3::ONE), NeighborList::new(&[0], &[0, 1], &[2]));
    assert_eq!((list.particles[0], list.starts[1], list.neighbors[0]), (0, 1, 2));
    let handed = HostParticles::new(bounds, &[7], &[1], &[DVec3::X]);
    assert_eq!((handed.bounds, handed.ids[0], handed.species[0], handed.positions[0]), (bounds, 7, 1, DVec3::X));
}

fn buffer(words: [u32; 4], usage: wgpu::BufferUsages) -> wgpu::Buffer {
    gpu().device().create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents: bytemuck::bytes_of(&words),
        usage,
    })
}

/// What `list` holds once `plan` has run.
fn after(plan: &Plan, list: &wgpu::Buffer) -> jostle::Result<[u32; 4]> {
    let (device, queue) = (gpu().device(), gpu().queue());
    let staging = buffer([0; 4], wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    let (mut encoder, mut timer) =
        (device.create_command_encoder(&Default::default()), StageTimer::new(device).unwrap());
    plan.record(&mut encoder, Some(&mut timer));
    encoder.copy_buffer_to_buffer(list, 0, &staging, 0, None);
    queue.submit([encoder.finish()]);
    let (sender, mapped) = std::sync::mpsc::channel();
    staging.map_async(wgpu::MapMode::Read, .., move |result| sender.send(result).unwrap());
    let times: StageTimes = timer.read(device, queue)?;
    assert!((1..=plan.dispatches().min(StageTimer::CAPACITY)).contains(&times.len()) && plan.scratch_bytes() < 1 << 20);
    mapped.recv().unwrap().unwrap();
    Ok(bytemuck::pod_read_unaligned(&staging.get_mapped_range(..)))
}

#[test]
fn buffers_are_sorted() -> jostle::Result<()> {
    let sorter = Sorter::new(gpu().device(), gpu().queue());
    let list = |words| buffer(words, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
    for algorithm in [Algorithm::Radix, Algorithm::Bucket, Algorithm::Merge] {
        let (keys, values) = (list([3, 1, 2, 1]), list([0, 1, 2, 3]));
        let plan = sorter.pairs(algorithm, Order::descending(KeyType::I32), &keys, &values, 4)?;
        assert_eq!(after(&plan, &values)?, [0, 2, 1, 3]);
    }
    let keys = list([3, 4, 2, 1]);
    let plan = sorter.keys(Algorithm::Radix, Order::ascending(KeyType::U32).bits(0..2), &keys, 4)?;
    assert_eq!(after(&plan, &keys)?, [4, 1, 2, 3]);
    for wide in [KeyType::U64, KeyType::I64, KeyType::F64] {
        assert!(sorter.keys(Algorithm::Radix, Order::ascending(wide), &keys, 4).is_err());
    }
    let element = Element::new("Pair", 8, "f32(element.b)").declarations("struct Pair { a: u32, b: u32 }");
    let pairs = list([1, 9, 2, 8]);
    assert_eq!(after(&sorter.elements(&element, Order::ascending(KeyType::F32), &pairs, 2)?, &pairs)?, [2, 8, 1, 9]);
    Ok(())
}

#[test]
fn slices_of_every_key_type_are_sorted() -> jostle::Result<()> {
    fn order<K: CpuKey + From<u8>>() -> jostle::Result<[u8; 3]> {
        let mut values = *b"abc";
        CpuSorter::descending().pairs(&mut [1, 3, 2].map(K::from), &mut values)?;
        Ok(values)
    }
    let orders = [order::<u32>()?, order::<i32>()?, order::<f32>()?, order::<u64>()?, order::<i64>()?, order::<f64>()?];
    assert_eq!(orders, [*b"bca"; 6]);
    Ok(())
}
