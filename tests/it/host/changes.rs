//! The force engine follows whatever changes from one step to the next.

use jostle::system::{ExternalForce, Force, Interaction};
use jostle::{Gpu, wgpu};

use super::*;
use crate::common::gpu_options;

#[test]
fn lists_are_rebuilt_only_when_particles_have_moved_far() {
    let mut system = liquid();
    let mut engine = engine(&system);
    assert_serves(&mut engine, &system);
    let first = engine.statistics();
    jiggle(&mut system.state.positions, 0.005, 2);
    assert_serves(&mut engine, &system);
    let second = engine.statistics();
    assert_eq!(second.rebuilds, first.rebuilds);
    assert!(second.bytes_uploaded - first.bytes_uploaded < 12 * system.len() as u64 + 2000);

    system.state.positions.reverse();
    assert_serves(&mut engine, &system);
    assert_eq!(engine.statistics().rebuilds, first.rebuilds + 1);
}

#[test]
fn a_changing_count_compiles_nothing() {
    for whole in [liquid(), chains()] {
        let mut engine = engine(&whole);
        let mut kernels = None;
        // Whole chains go, so that no bond loses an end.
        for removed in [84, 0, 12, 96, 24] {
            let mut system = whole.clone();
            system.remove_particles(&whole.particles.ids[..removed]).unwrap();
            assert_serves(&mut engine, &system);
            assert_eq!(*kernels.get_or_insert(engine.statistics().kernels), engine.statistics().kernels);
        }
    }
}

#[test]
fn the_count_may_fall_to_nothing_and_the_system_need_not_know_the_ids() {
    let whole = liquid();
    let mut nobody = whole.clone();
    nobody.remove_particles(&whole.particles.ids).unwrap();
    let mut engine = engine(&nobody);
    let mut few = whole.clone();
    few.remove_particles(&whole.particles.ids[3..]).unwrap();
    for system in [&few, &whole, &nobody, &few] {
        assert_serves(&mut engine, system);
    }
}

#[test]
fn the_box_may_shrink_and_shear() {
    let mut system = jiggled(fluid(5, 0.5, &lennard_jones(2.0), "").system);
    let mut engine = engine(&system);
    for step in 0..12 {
        let (old, state) = (system.state.bounds, &mut system.state);
        state.bounds.lengths *= if step < 4 { 0.999 } else { 0.975 };
        state.bounds.tilt.x += if step < 8 { 0.0 } else { 0.4 };
        state.positions.iter_mut().for_each(|at| *at = state.bounds.edges() * old.fractions(*at));
        assert_serves(&mut engine, &system);
    }
    assert!(engine.statistics().rebuilds < 12);
}

#[test]
fn particles_may_leave_an_open_box_and_fields_see_them_unwrapped() {
    let mut system = liquid();
    system.state.bounds.periodic[2] = false;
    system.forces.push(Force::new("field", Interaction::External(ExternalForce::new("0.01*x1*x1 + 0.1*z1"))));
    let mut engine = engine(&system);
    for _ in 0..4 {
        assert_serves(&mut engine, &system);
        system.state.positions.iter_mut().for_each(|at| *at += DVec3::new(-5.0, 0.0, 7.0));
    }
}

#[test]
fn species_may_change() {
    let mut system = jiggled(
        scene(
            r#"units: Lj, species: { "A": (mass: 1), "B": (mass: 2) },
            particles: [Lattice(kind: Fcc, density: 0.8, repeat: (3, 3, 3), species: { "A": 1, "B": 1 })],
            forces: [LennardJones(cutoff: 3, mix: Arithmetic,
                coeffs: { ("A", "A"): (epsilon: 1, sigma: 1), ("B", "B"): (epsilon: 2, sigma: 0.9) })]"#,
        )
        .system,
    );
    let mut engine = engine(&system);
    assert_serves(&mut engine, &system);
    system.particles.species.rotate_left(1);
    assert_serves(&mut engine, &system);
}

#[test]
fn only_what_is_asked_for_is_found_and_the_forces_are_the_same() {
    let system = ellipsoids();
    let (mut engine, host) = (engine(&system), Host::whole(&system));
    let bare = engine.compute(&host.particles(), Detail::Forces).unwrap().clone();
    assert!(bare.totals.is_none() && bare.atom_energy.is_empty() && bare.atom_virial.is_empty());
    let times = bare.timings;
    assert!([times.conversion, times.upload, times.compute, times.read_back].iter().all(|time| !time.is_zero()));
    let summed = engine.compute(&host.particles(), Detail::Totals).unwrap().clone();
    let bytes = |engine: &ForceEngine| engine.statistics().device_bytes["atom_results"];
    let without_virials = bytes(&engine);
    let full = host.compute(&mut engine);
    assert!(summed.atom_energy.is_empty() && bytes(&engine) >= 2 * without_virials);
    assert!(bare.forces == full.forces && bare.torques == full.torques && summed.forces == full.forces);
    let [summed, full] = [summed, full].map(|results| results.totals.unwrap());
    assert_close("energy", &[summed.potential], &[full.potential], 1e-6);
    assert_close("virial", &summed.virial, &full.virial, 1e-6);
    assert!(engine.compute(&host.particles(), Detail::Forces).unwrap().atom_virial.is_empty());
}

#[test]
fn every_precision_works_with_and_without_shared_memory() {
    let (system, sharing) = (ellipsoids(), wgpu::Features::MAPPABLE_PRIMARY_BUFFERS);
    let mut options = gpu_options();
    options.withheld = sharing;
    let apart = Gpu::open(&options).unwrap();
    for precision in [Precision::Single, Precision::Double] {
        let [near, far] = [gpu(), &apart].map(|gpu| {
            let mut engine = ForceEngine::new(&system, gpu, precision).unwrap();
            assert_serves(&mut engine, &system);
            engine.statistics().host_bytes["staging"]
        });
        assert_eq!(near < far, gpu().device().features().contains(sharing));
    }
}
