//! Steps and observations that are submitted and polled give what the blocking calls give.

use jostle::scene::Scene;
use jostle::{Device, Observation, Request, Simulation};

use crate::common::{device, fluid, lennard_jones};

/// A minimisation that ends early, and then a box that outgrows its layout.
fn eventful() -> Scene {
    let stages = "Minimize(steps: 50, tolerance: 1), Langevin(steps: 15, dt: 0.005, temperature: 1, tau: 1),
        Nve(steps: 40, dt: 0.005, deform: (lx: 5))";
    fluid(3, 0.7, &lennard_jones(1.8), stages)
}

fn poll_to_the_end(simulation: &mut Simulation) -> Vec<Observation> {
    while !simulation.poll().unwrap() {
        std::thread::yield_now();
    }
    std::iter::from_fn(|| simulation.take_observation()).collect()
}

#[test]
fn polling_gives_the_bits_of_waiting() {
    for device in [device(), Device::Reference] {
        let [mut waited, mut polled] = [(); 2].map(|()| eventful().start(&device).unwrap());
        let jobs = [(0, Request::TOTALS), (7, Request::EVERYTHING), (43, Request::FORCES)];
        let expected = jobs.map(|(steps, request)| {
            waited.advance(steps).unwrap();
            waited.observe(request).unwrap()
        });
        for (steps, request) in jobs {
            polled.submit_steps(steps);
            polled.submit_observation(request);
        }
        assert_eq!(poll_to_the_end(&mut polled), expected);
        assert_eq!((polled.step(), polled.stage_index()), (50, 2));
        assert_eq!(polled.system().unwrap().state, waited.system().unwrap().state);
    }
}

#[test]
fn a_poll_returns_while_steps_are_left() {
    let mut simulation = fluid(6, 0.7, &lennard_jones(2.5), "Nve(steps: 1, dt: 0.005)").start(&device()).unwrap();
    simulation.submit_steps(u64::MAX);
    assert!(!simulation.poll().unwrap());
}

#[test]
fn any_other_call_comes_after_what_is_queued() {
    let [mut waited, mut queued] = [(); 2].map(|()| eventful().start(&device()).unwrap());
    waited.advance(12).unwrap();
    queued.submit_steps(12);
    queued.submit_observation(Request::TOTALS);
    queued.poll().unwrap();
    let seen = waited.observe(Request::TOTALS).unwrap();
    for simulation in [&mut waited, &mut queued] {
        simulation.set_groups(0).unwrap();
        simulation.advance(3).unwrap();
    }
    assert_eq!(queued.take_observation(), Some(seen));
    assert_eq!(queued.system().unwrap().state, waited.system().unwrap().state);
}

#[test]
fn an_error_empties_the_queue_and_leaves_the_last_good_step() {
    let scene = fluid(3, 0.7, &lennard_jones(1.8), "Nve(steps: 1000, dt: 0.3)");
    let [mut waited, mut polled] = [(); 2].map(|()| scene.start(&device()).unwrap());
    let expected = waited.advance(1000).unwrap_err();
    polled.submit_steps(1000);
    polled.submit_observation(Request::TOTALS);
    let found = std::iter::repeat_with(|| polled.poll()).find(|polled| !matches!(polled, Ok(false)));
    assert_eq!(found.unwrap().unwrap_err().to_string(), expected.to_string());
    assert!(polled.poll().unwrap() && polled.take_observation().is_none());
    assert_eq!(polled.step(), waited.step());
}
