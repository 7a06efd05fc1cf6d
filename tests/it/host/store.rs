//! A simulation's store as its particles are rewritten, added and removed.

use jostle::system::{Dynamics, Particle, Stage};

use super::*;
use crate::common::device;

fn start(system: &System) -> Simulation {
    Simulation::new(system.clone(), vec![Stage::new(Dynamics::Nve, 100, 0.005)], &device(), Precision::Mixed).unwrap()
}

#[test]
fn writing_positions_is_like_writing_the_whole_state() {
    for mut system in [liquid(), ellipsoids()] {
        // Some particles start in other images, and all drift across faces.
        system.state.images.iter_mut().step_by(3).for_each(|image| image.y = -2);
        system.state.velocities.iter_mut().for_each(|velocity| velocity.x -= 5.0);
        let [mut quick, mut whole] = [(); 2].map(|()| start(&system));
        for shift in [DVec3::ZERO, DVec3::splat(0.01), DVec3::new(20.0, -3.3, 0.5)] {
            quick.advance(3).unwrap();
            whole.advance(3).unwrap();
            let mut state = whole.system().unwrap().state.clone();
            state.positions.iter_mut().for_each(|position| *position += shift);
            jiggle(&mut state.positions, 0.005, 4);
            let sent = quick.statistics().bytes_uploaded;
            quick.write_positions(&state.positions).unwrap();
            assert!(quick.statistics().bytes_uploaded - sent < 32 * system.len() as u64 + 4000);
            whole.write_state(state).unwrap();

            let [found, expected] = [&mut quick, &mut whole].map(|run| run.system().unwrap().state.clone());
            assert_eq!(found.images, expected.images);
            assert_close("position", &flat(&found.positions), &flat(&expected.positions), 1e-12);
            assert_close("velocity", &flat(&found.velocities), &flat(&expected.velocities), 1e-5);
            assert_close("spin", &flat(&found.angular_momenta), &flat(&expected.angular_momenta), 1e-4);
            let forces = quick.observe(Request::FORCES).unwrap().forces;
            assert_close("force", &flat(&forces), &flat(&reference(quick.system().unwrap()).forces), 2e-5);
        }
    }
}

#[test]
fn bad_positions_leave_a_run_as_it_was() {
    let system = liquid();
    let [mut disturbed, mut plain] = [(); 2].map(|()| start(&system));
    disturbed.advance(3).unwrap();
    let mut positions = system.state.positions.clone();
    positions[9].x = f64::NAN;
    assert_eq!(disturbed.write_positions(&positions).unwrap_err().particles(), [10]);
    assert_eq!(disturbed.write_positions(&positions[..4]).unwrap_err().particles(), [5]);
    disturbed.advance(3).unwrap();
    plain.advance(6).unwrap();
    assert_eq!(disturbed.system().unwrap().state, plain.system().unwrap().state);
}

#[test]
fn the_store_grows_with_headroom_and_shrinks_and_ids_stay() {
    let whole = fluid(7, 0.3, &lennard_jones(1.5), "").system;
    let mut system = whole.clone();
    system.remove_particles(&whole.particles.ids[1200..]).unwrap();
    let mut simulation = start(&system);
    // A step reads one array of positions and writes another.
    let bytes = |simulation: &Simulation| simulation.statistics().device_bytes["position"] / 2;
    let add = |simulation: &mut Simulation, range: std::ops::Range<usize>| {
        let places = whole.state.positions[range].iter();
        simulation.edit(|system| places.for_each(|&at| _ = system.add_particle(Particle::new(0, at)))).unwrap();
    };
    assert_eq!(bytes(&simulation), 16 * 1200);
    add(&mut simulation, 1200..1210);
    let grown = bytes(&simulation);
    assert!(grown > 16 * 1300);
    add(&mut simulation, 1210..1300);
    assert_eq!(bytes(&simulation), grown);

    simulation.advance(5).unwrap();
    let (before, total) =
        (simulation.system().unwrap().clone(), simulation.statistics().device_bytes.values().sum::<u64>());
    let leaving: Vec<u64> = (1..=1300).filter(|id| id % 10 != 0).collect();
    simulation.edit(|system| system.remove_particles(&leaving).unwrap()).unwrap();
    let (after, statistics) = (simulation.system().unwrap().clone(), simulation.statistics());
    assert_eq!(after.particles.ids, (10..=1300).step_by(10).collect::<Vec<_>>());
    let stayed: Vec<DVec3> = before.state.positions.iter().skip(9).step_by(10).copied().collect();
    assert_close("position", &flat(&after.state.positions), &flat(&stayed), 1e-12);
    assert_eq!((bytes(&simulation), statistics.host_bytes["ids"]), (16 * 130, 8 * 130));
    assert!(statistics.device_bytes.values().sum::<u64>() < total / 2);
    // Points have velocities to store, but no orientations.
    assert_eq!(statistics.device_bytes["attributes"], 2 * 16 * 130);
    simulation.advance(5).unwrap();
}
