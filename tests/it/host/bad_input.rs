//! Bad input names the particle, and leaves the engine as it was.

use jostle::{Error, ErrorKind, Gpu, Neighbors, wgpu};

use super::*;
use crate::common::gpu_options;

#[track_caller]
fn assert_blames(error: &Error, ids: &[u64], words: &str) {
    assert!(error.to_string().contains(words), "{error}");
    assert_eq!((error.kind(), error.particles()), (ErrorKind::Input, ids), "{error}");
    assert!(ids.iter().all(|id| error.to_string().contains(&format!("particle {id}"))), "{error}");
}

#[test]
fn bad_arrays_change_nothing() {
    let system = ellipsoids();
    let (mut engine, good) = (engine(&system), Host::whole(&system));
    let (before, rebuilds) = (good.compute(&mut engine), engine.statistics().rebuilds);
    type Spoil = fn(&mut Host);
    let cases: [(Spoil, Option<usize>, &str); 11] = [
        (|host| host.positions.truncate(7), Some(7), "missing from the positions"),
        (|host| host.species.truncate(8), Some(8), "missing from the species"),
        (|host| host.orientations.clear(), Some(0), "missing from the orientations"),
        (|host| host.ids.truncate(9), None, "index 9 has no id"),
        (|host| host.positions[11].y = f64::NAN, Some(11), "position that is not finite"),
        (|host| host.positions[12].z = f64::NEG_INFINITY, Some(12), "position that is not finite"),
        (|host| host.positions[13].x = 1e200, Some(13), "absurdly far"),
        (|host| host.orientations[14] = DQuat::from_array([0.0; 4]), Some(14), "quaternion that is zero"),
        (|host| host.species[15] = 1, Some(15), "species that does not exist"),
        (|host| host.ghosts = 1000, None, "1000 ghosts among only 125"),
        (|host| host.bounds.lengths.x = 0.0, None, "lengths must be positive"),
    ];
    for (spoil, culprit, words) in cases {
        let mut bad = good.clone();
        bad.positions.reverse();
        spoil(&mut bad);
        let error = engine.compute(&bad.particles(), Detail::PerAtom).unwrap_err();
        assert_blames(&error, culprit.map(|index| good.ids[index]).as_slice(), words);
        assert_eq!(good.compute(&mut engine).forces, before.forces);
    }
    let (mut particles, mut charges) = (good.particles(), vec![0.0; system.len()]);
    charges[3] = f64::INFINITY;
    for (charges, culprit, words) in [(&charges[..], 3, "charge that is not"), (&charges[..2], 2, "from the charges")] {
        particles.charges = charges;
        assert_blames(&engine.compute(&particles, Detail::Forces).unwrap_err(), &[good.ids[culprit]], words);
    }
    assert_eq!(good.compute(&mut engine).totals, before.totals);
    assert_eq!(engine.statistics().rebuilds, rebuilds);
}

#[test]
fn a_bad_list_leaves_the_last_one_in_place() {
    let system = liquid();
    let (mut engine, mut host) = (engine(&system), Host::whole(&system));
    host.ghosts = 6;
    let mut again = host.particles();
    again.neighbors = Neighbors::SameList;
    assert_blames(&engine.compute(&again, Detail::Forces).unwrap_err(), &[], "needs a step with a `List`");

    let good = host.list(vec![40, 7, 99], 2.2);
    let before = engine.compute(&good.of(&host), Detail::Forces).unwrap().forces.clone();
    type Spoil = fn(&mut List);
    let cases: [(Spoil, Option<usize>, &str); 7] = [
        (|list| list.neighbors[list.starts[1]] = 256, Some(7), "neighbor index 256, but there are 256"),
        (|list| list.particles[2] = 300, None, "a row for index 300"),
        (|list| list.particles[2] = 250, Some(250), "is a ghost"),
        (|list| list.particles[2] = 40, Some(40), "two rows"),
        (|list| list.starts[1] = usize::MAX, Some(40), "out of order"),
        (|list| list.starts.clear(), None, "needs 4 starts"),
        (|list| list.neighbors.push(0), None, "needs 4 starts"),
    ];
    for (spoil, culprit, words) in cases {
        let mut bad = good.clone();
        spoil(&mut bad);
        let error = engine.compute(&bad.of(&host), Detail::Forces).unwrap_err();
        assert_blames(&error, culprit.map(|index| host.ids[index]).as_slice(), words);
        assert_eq!(engine.compute(&again, Detail::Forces).unwrap().forces, before);
    }
    again.ghosts = 0;
    assert_blames(&engine.compute(&again, Detail::Forces).unwrap_err(), &[], "have changed");
}

#[test]
fn a_missing_bonded_partner_is_named() {
    let system = chains();
    let members: Vec<_> = system.state.positions.iter().copied().enumerate().take(20).collect();
    let error = engine(&system).compute(&Host::of(&system, &members, 0).particles(), Detail::Forces).unwrap_err();
    assert_blames(&error, &[20, 21], "bonded term");
}

#[test]
fn particles_in_one_place_are_named_and_the_engine_goes_on() {
    let system = liquid();
    let (mut engine, mut host) = (engine(&system), Host::whole(&system));
    host.positions[5] = host.positions[200];
    let error = engine.compute(&host.particles(), Detail::Forces).unwrap_err();
    let mut ids = [host.ids[5], host.ids[200]];
    ids.sort_unstable();
    assert_eq!((error.kind(), error.particles()), (ErrorKind::Run, &ids[..]), "{error}");
    assert_serves(&mut engine, &system);
}

#[test]
fn too_little_memory_is_an_error_with_the_bytes_needed() {
    let mut options = gpu_options();
    let limits = gpu().device().limits();
    options.limits =
        Some(wgpu::Limits { max_buffer_size: 1 << 18, max_storage_buffer_binding_size: 1 << 18, ..limits });
    let (small, large) = (liquid(), fluid(17, 0.8, &lennard_jones(2.0), "").system);
    let mut engine = ForceEngine::new(&small, &Gpu::open(&options).unwrap(), Precision::Mixed).unwrap();
    assert_serves(&mut engine, &small);
    let error = engine.compute(&Host::whole(&large).particles(), Detail::Forces).unwrap_err();
    let needed = error.message().split_once("needs ").and_then(|(_, rest)| rest.split_once(" bytes")?.0.parse().ok());
    assert!(error.kind() == ErrorKind::Device && needed >= Some(16 * large.len()), "{error}");
    assert_serves(&mut engine, &small);
}
