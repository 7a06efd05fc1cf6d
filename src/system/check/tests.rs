use glam::{DQuat, DVec3};

use crate::system::*;

fn sound() -> System {
    let mut system = System::new(Units::Lj, SimulationBox::new(DVec3::splat(10.0)));
    system.species.push(Species { shape: Some(DVec3::ONE), ..Species::new("A", 1.0) });
    for x in 0..3 {
        system.add_particle(Particle::new(0, DVec3::X * f64::from(x)));
    }
    system.particles.ids = vec![10, 20, 30];
    let pme = CoulombForce::new(2.0, CoulombMethod::Pme { tolerance: 1e-4 });
    system.forces.push(Force::new("Coulomb", Interaction::Coulomb(pme)));
    system
}

#[test]
fn a_fault_is_named_with_its_particles() {
    type Case = (fn(&mut System), &'static str, &'static [u64]);
    let cases: [Case; 11] = [
        (|system| system.state.positions[1].y = f64::NAN, "position", &[20]),
        (|system| system.state.velocities.truncate(2), "velocities", &[30]),
        (|system| system.state.orientations[2] = DQuat::from_array([0.0; 4]), "quaternion", &[30]),
        (|system| system.particles.masses[0] = 0.0, "mass", &[10]),
        (|system| system.particles.species[1] = 1, "species", &[20]),
        (|system| system.particles.ids[2] = 20, "twice", &[20]),
        (|system| system.topology.bonds.push("b", [0, 3]), "index 3", &[]),
        (|system| system.topology.angles.push("a", [1, 0, 1]), "twice", &[20]),
        (|system| system.constraints.push(Constraint::new([0, 2], -1.0)), "length", &[10, 30]),
        (|system| system.state.bounds.periodic[0] = false, "PME", &[]),
        (|system| system.state.bounds.lengths = DVec3::splat(1e-3), "images", &[]),
    ];
    sound().check().unwrap();
    for (spoil, word, ids) in cases {
        let mut system = sound();
        spoil(&mut system);
        let error = system.check().unwrap_err();
        assert!(error.message().contains(word), "{error}");
        assert_eq!(error.particles(), ids, "{error}");
    }
}

#[test]
fn a_stage_needs_positive_times_and_a_closed_box_for_pressure() {
    let mut system = sound();
    let (temperature, pressure, coupling) = (1.0.into(), 1.0.into(), Coupling::Isotropic);
    let npt =
        |tau| Dynamics::Npt { per_axis: None, temperature, tau, pressure, tau_p: 1.0, compressibility: 0.1, coupling };
    let refusal = |system: &System, dynamics, dt| system.check_stage(&Stage::new(dynamics, 5, dt)).unwrap_err();
    system.check_stage(&Stage::new(npt(1.0), 5, 0.01)).unwrap();
    assert!(refusal(&system, npt(1.0), 0.0).message().contains("`dt`"));
    assert!(refusal(&system, npt(-1.0), 0.01).message().contains("`tau`"));
    system.state.bounds.periodic[1] = false;
    assert!(refusal(&system, npt(1.0), 0.01).message().contains("periodic"));
}
