use glam::DVec3;

use super::random::{Purpose, Random};
use super::*;
use crate::system::*;

/// Enough charged, shaped, partly constrained DPD particles to be split between threads.
fn busy_system() -> System {
    let mut system = System::new(Units::Lj, SimulationBox::new(DVec3::splat(6.0)));
    system.species.push(Species { shape: Some(DVec3::new(0.5, 0.7, 0.9)), ..Species::new("A", 1.0) });
    let draw = |step, index| Random { seed: 3, step }.normals(Purpose::Velocity, index);
    for index in 0..340 {
        let position = 9.0 * draw(0, index / 2) + DVec3::X * 0.4 * (index % 2) as f64;
        system.add_particle(Particle { velocity: draw(1, index), ..Particle::new(0, position) });
        system.particles.charges[index] = 0.01 * draw(2, index).x;
        system.state.angular_momenta[index] = 0.1 * draw(3, index);
    }
    system.constraints = (0..170).map(|pair| Constraint::new([2 * pair, 2 * pair + 1], 0.4)).collect();
    let pairs = SpeciesPairs::from_fn(1, |_, _| PairCoefficients::new(1.0, vec![10.0, 4.5]));
    let soft = PairForce { dpd_temperature: Some(1.0), ..PairForce::new("a*(1 - r)^2", &["a", "gamma"], pairs) };
    let coulomb = CoulombForce::new(1.0, CoulombMethod::Pme { tolerance: 0.1 });
    system.forces = vec![Force::new("soft", Interaction::Pair(soft)), Force::new("pme", Interaction::Coulomb(coulomb))];
    system
}

fn controls(dynamics: Dynamics) -> Controls {
    Controls::new(Stage::new(dynamics, 12, 0.01))
}

#[test]
fn threads_observations_and_restarts_change_no_bit() {
    let (system, temperature) = (busy_system(), Ramp { from: 1.0, to: 2.0 });
    let (pressure, coupling) = (5.0.into(), Coupling::PerAxis);
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for dynamics in [
        Dynamics::Minimize { tolerance: 0.0 },
        Dynamics::NoseHoover { temperature, tau: 0.2 },
        Dynamics::Npt { temperature, tau: 0.2, pressure, tau_p: 1.0, compressibility: 0.1, coupling },
    ] {
        let fresh = || Reference::new(&system, &controls(dynamics)).unwrap();
        let mut straight = fresh();
        pool(1).install(|| straight.advance(12)).unwrap();

        let (mut first, mut resumed) = (fresh(), fresh());
        pool(3).install(|| {
            first.advance(2).unwrap();
            first.evaluate(Request::EVERYTHING).unwrap();
            first.advance(5).unwrap();
            resumed.load(&System { state: first.read_state().unwrap(), ..system.clone() }, 7).unwrap();
            assert!(resumed.restore(&first.save().unwrap()).unwrap());
            resumed.advance(5).unwrap();
        });
        assert!(resumed.system.state == straight.system.state, "{dynamics:?}");
        assert_eq!(resumed.bath_energy(), straight.bath_energy());
    }
}

#[test]
fn foreign_and_damaged_saves_are_told_apart() {
    let mut reference = Reference::new(&busy_system(), &controls(Dynamics::Nve)).unwrap();
    let saved = reference.save().unwrap();
    assert!(!reference.restore(b"another backend").unwrap());
    assert!(reference.restore(&saved[..saved.len() / 2]).is_err());
}
