//! What may not change a bit of a run.

use glam::DVec3;

use super::{alloy, controls, coulomb, formula, lattice, normals, table};
use crate::backend::{Backend, Request};
use crate::cpu::Instructions;
use crate::reference::Reference;
use crate::system::*;

/// Every kind of force, and constraints, on enough particles for each pass to have several tasks.
fn busy_system() -> System {
    let mut system = lattice(SimulationBox::new(DVec3::new(15.0, 14.0, 13.0)), [12, 11, 10], 2);
    let count = system.len() as u32;
    system.particles.shapes = vec![DVec3::new(0.3, 0.4, 0.5); system.len()];
    system.state.orientations = vec![Default::default(); system.len()];
    system.state.angular_momenta = (0..system.len()).map(|index| 0.02 * normals(3, index)).collect();
    // Pairs, which are solved at once, and chains of four constraints, which are swept.
    let held = (1..count).filter(|atom| if atom % 12 < 6 { atom % 2 == 1 } else { atom % 12 > 7 });
    system.constraints = held.map(|atom| Constraint::new([atom - 1, atom], 1.2)).collect();

    let energy = "k*(angle(p1, p2, p3) - 2)^2 + cos(dihedral(p1, p2, p3, p4))*0.001*k + log(distance(p1, p4))";
    let mut bonded = BondedForce::new(4, BondedLaw::Formula(energy.into()), &["k"]);
    (14..count).for_each(|atom| bonded.add_term(&[atom - 14, atom - 13, atom - 1, atom], &[f64::from(atom % 3)]));
    let pairs = |values: [f64; 2]| SpeciesPairs::from_fn(2, |_, _| PairCoefficients::new(1.4, values.to_vec()));
    let soft = PairForce {
        dpd_temperature: Some(1.0),
        ..PairForce::new("a*(1.4 - r)^2", &["a", "gamma"], pairs([20.0, 4.5]))
    };
    let ellipsoids = GayBerneForce::new(1.0, 1.0, 2.0, vec![DVec3::new(1.0, 0.8, 0.6); 2], pairs([0.5, 0.3]));
    system.forces = vec![
        formula(2, 1.6),
        table(2, 1.5),
        alloy(2, 1.7),
        coulomb(1.7, CoulombMethod::pme(0.05)),
        Force::new("soft", Interaction::Pair(soft)),
        Force::new("ellipsoids", Interaction::GayBerne(ellipsoids)),
        Force::new("bonded", Interaction::Bonded(bonded)),
        Force::new("field", Interaction::External(ExternalForce::new("mass*sin(x1)"))),
    ];
    system
}

fn on<R: Send>(threads: usize, instructions: Instructions, work: impl FnOnce() -> R + Send) -> R {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).start_handler(move |_| instructions.choose());
    builder.build().unwrap().install(work)
}

/// All that it would save, and its totals.
fn outcome(reference: &mut Reference) -> (Vec<u8>, State, Vec<f64>) {
    let seen = reference.evaluate(Request::TOTALS).unwrap();
    let totals = [&seen.energies[..], &seen.virial, &seen.constraint_virial, &seen.kinetic_tensor].concat();
    (reference.save().unwrap(), reference.read_state().unwrap(), totals)
}

#[test]
fn threads_instructions_observations_and_restarts_change_no_bit() {
    let (system, temperature) = (busy_system(), Ramp { from: 1.0, to: 2.0 });
    let (pressure, coupling) = (5.0.into(), Coupling::PerAxis);
    for dynamics in [
        Dynamics::minimize(0.0),
        Dynamics::NoseHoover { temperature, tau: 0.2 },
        Dynamics::Langevin { temperature, tau: 0.2 },
        Dynamics::Npt { per_axis: None, temperature, tau: 0.2, pressure, tau_p: 1.0, compressibility: 0.1, coupling },
    ] {
        let fresh = || Reference::new(&system, &controls(dynamics)).unwrap();
        let mut straight = fresh();
        let expected = on(1, Instructions::Portable, || straight.advance(12).map(|()| outcome(&mut straight))).unwrap();
        assert!(straight.statistics().rebuilds > 1 && straight.field.neighbors.blocks.len() > 1, "{dynamics:?}");

        let instructions = Instructions::available().collect::<Vec<_>>().into_iter().rev().cycle();
        for (threads, instructions) in [16, 2].into_iter().zip(instructions) {
            let (mut first, mut resumed) = (fresh(), fresh());
            let found = on(threads, instructions, || {
                first.evaluate(Request::TOTALS).unwrap();
                first.advance(2).unwrap();
                first.evaluate(Request::EVERYTHING).unwrap();
                first.advance(5).unwrap();
                resumed.load(&System { state: first.read_state().unwrap(), ..system.clone() }, 7).unwrap();
                assert!(resumed.restore(&first.save().unwrap()).unwrap());
                resumed.advance(5).unwrap();
                outcome(&mut resumed)
            });
            assert!(found == expected, "{dynamics:?} on {threads} threads with {instructions:?}");
        }
    }
}

#[test]
fn a_failed_step_leaves_the_bits_of_the_one_before() {
    let mut system = lattice(SimulationBox::new(DVec3::splat(9.0)), [8, 8, 8], 2);
    // The slope has no value once the first particle is far enough along x.
    let mut cliff = BondedForce::new(1, BondedLaw::Formula("sqrt(9 - x1)".into()), &[]);
    cliff.add_term(&[0], &[]);
    (system.particles.masses[0], system.state.velocities[0]) = (1e6, 7.0 * DVec3::X);
    system.forces = vec![formula(2, 2.0), Force::new("cliff", Interaction::Bonded(cliff))];
    let [mut failed, mut stopped] = [(); 2].map(|()| Reference::new(&system, &controls(Dynamics::Nve)).unwrap());
    assert!(failed.advance(200).unwrap_err().message().contains("particle 1 "));
    assert!((110..150).contains(&failed.step()), "{}", failed.step());
    stopped.advance(failed.step()).unwrap();
    assert!(failed.read_state().unwrap() == stopped.read_state().unwrap() && stopped.advance(1).is_err());
}

#[test]
fn foreign_and_damaged_saves_are_told_apart() {
    let mut reference = Reference::new(&busy_system(), &controls(Dynamics::Nve)).unwrap();
    let saved = reference.save().unwrap();
    assert!(!reference.restore(b"another backend").unwrap());
    assert!(reference.restore(&saved[..saved.len() / 2]).is_err());
    assert!(reference.restore(&saved[..saved.len() - 1]).is_err());
    // The last particle's place in the lists comes before the count and the shifts of all.
    let (mut absurd, place) = (saved.clone(), saved.len() - 12 * reference.system.len() - 16);
    absurd[place..][..8].copy_from_slice(&1e12_f64.to_ne_bytes());
    assert!(reference.restore(&absurd).is_err() && reference.restore(&saved).unwrap());
}
