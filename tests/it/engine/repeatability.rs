//! A trajectory depends on nothing but the scene, the device and the precision.

use jostle::scene::Scene;
use jostle::system::{Precision, State};
use jostle::{Binning, Device, Request, wgpu};

use super::{chains, plainer_device, state};
use crate::common::{device, gpu};

const LANGEVIN: &str = "Langevin(steps: 100, dt: 0.008, temperature: 1.5, tau: 1)";
const NPT: &str =
    "Npt(steps: 100, dt: 0.008, temperature: 1.5, tau: 0.5, pressure: 20, tau_p: 0.2, compressibility: 0.05)";

/// Its thermostat and barostat act every fourth step.
const SLOW_NPT: &str =
    "Npt(steps: 100, dt: 0.008, temperature: 1.5, tau: 0.5, pressure: 20, tau_p: 4, compressibility: 0.5)";

fn after_100_steps(scene: &Scene, device: &Device, batch: u64, watched: bool) -> State {
    let mut simulation = scene.start(device).unwrap();
    while simulation.step() < 100 {
        simulation.advance(batch.min(100 - simulation.step())).unwrap();
        if watched {
            simulation.observe(Request::TOTALS).unwrap();
            simulation.system().unwrap();
        }
    }
    assert!(simulation.statistics().rebuilds > 4);
    state(&mut simulation)
}

#[test]
fn batches_and_observations_change_no_bit() {
    for stage in ["Nve(steps: 100, dt: 0.008)", LANGEVIN, NPT, SLOW_NPT] {
        let scene = chains(stage);
        let expected = after_100_steps(&scene, &device(), 100, false);
        for (batch, watched) in [(1, true), (1, false), (7, true)] {
            assert!(after_100_steps(&scene, &device(), batch, watched) == expected, "{stage} in batches of {batch}");
        }
    }
}

#[test]
fn every_sort_gives_the_same_bits_and_its_own_timings() {
    let scene = chains(LANGEVIN);
    let expected = after_100_steps(&scene, &device(), 100, false);
    let mut simulation = scene.start(&device()).unwrap();
    simulation.set_profiling(true).unwrap();
    for binning in [Binning::Radix, Binning::Bucket, Binning::Merge, Binning::Auto] {
        simulation.set_binning(binning).unwrap();
        simulation.advance(25).unwrap();
        let stages = simulation.statistics().stages;
        assert!(stages.keys().filter(|stage| stage.starts_with("sort: ")).count() >= 2, "{stages:?}");
    }
    assert!(state(&mut simulation) == expected);
}

#[test]
fn mixed_precision_needs_no_f64_no_long_integers_and_no_subgroups() {
    let plain = plainer_device(|options| options.withheld = wgpu::Features::all());
    let mut scene = chains(LANGEVIN);
    let mut simulation = scene.start(&plain).unwrap();
    simulation.advance(100).unwrap();
    super::assert_forces_are_the_references(&mut simulation);
    assert_same_path(&state(&mut simulation), &after_100_steps(&scene, &device(), 100, false), 1e-3);

    scene.precision = Precision::Double;
    let refusal = scene.start(&plain).err().unwrap().to_string();
    assert!(refusal.contains("no f64") && refusal.contains("`Mixed`"), "{refusal}");
}

#[test]
fn lists_that_pass_the_limit_on_a_binding_are_split() {
    let small = plainer_device(|options| {
        let limits = gpu().device().limits();
        options.limits = Some(wgpu::Limits {
            max_storage_buffer_binding_size: 48_000,
            max_compute_workgroups_per_dimension: 5,
            ..limits
        });
    });
    let scene = chains(SLOW_NPT);
    assert!(scene.start(&small).unwrap().statistics().device_bytes["neighbors"] > 96_000);
    assert!(after_100_steps(&scene, &small, 100, false) == after_100_steps(&scene, &device(), 100, false));
}

#[track_caller]
fn assert_same_path(found: &State, expected: &State, limit: f64) {
    let apart = (0..found.positions.len()).map(|index| found.unwrapped(index).distance(expected.unwrapped(index)));
    let farthest = apart.fold(0.0, f64::max);
    assert!(farthest < limit, "{farthest:e}");
    assert!(found.bounds.lengths.distance(expected.bounds.lengths) < limit);
}

/// Both draw the same random numbers, so they part only as fast as chaos grows the rounding.
#[test]
fn every_kind_of_stage_follows_the_reference() {
    let stages = [
        LANGEVIN,
        NPT,
        SLOW_NPT,
        "NoseHoover(steps: 100, dt: 0.004, temperature: 2, tau: 0.8)",
        "NoseHoover(steps: 100, dt: 0.008, temperature: (1.5, 2.5), tau: 0.2)",
        "Bussi(steps: 100, dt: 0.008, temperature: 1, tau: 0.2, deform: (xy: 6, lz: -0.5))",
        "Brownian(steps: 100, dt: 1e-4, temperature: 1, friction: 1)",
    ];
    for stage in stages {
        let scene = chains(stage);
        let [found, expected] = [device(), Device::Reference].map(|device| {
            let mut simulation = scene.start(&device).unwrap();
            simulation.advance(60).unwrap();
            state(&mut simulation)
        });
        println!("{stage}");
        assert_same_path(&found, &expected, 1e-3);
    }
}

/// In f32 alone, a kick of a billionth of the velocity would be rounded away.
#[test]
fn mixed_precision_integrates_with_more_than_f32() {
    let scene = crate::common::scene(
        r#"units: Lj, box: (lengths: (10, 10, 10)), species: { "A": (mass: 1) }, forces: [Push(force: (1e-5, 0, 0))],
        particles: [List(particles: [(species: "A", position: (1, 1, 1), velocity: (1, 1e-7, 0))])],
        run: [Nve(steps: 1000, dt: 0.001)]"#,
    );
    let mut simulation = scene.start(&device()).unwrap();
    simulation.advance(1000).unwrap();
    let end = state(&mut simulation);
    assert!((end.velocities[0].x - (1.0 + 1e-5)).abs() < 2e-7, "{}", end.velocities[0]);
    assert!((end.positions[0].y - (1.0 + 1e-7)).abs() < 1e-11, "{}", end.positions[0]);
}
