//! `jostle::system`: every force, stage and edit, built in code.

use std::f64::consts::PI;

use jostle::glam::{DQuat, IVec3};
use jostle::system::{
    CmapGrid, Connections, Constraint, Coupling, GayBerneForce, Globals, PairCoefficients, PairForce, Particles,
    SpeciesPairs, State, Tail, Topology,
};

use super::*;

/// Particles of one species along x, 2 apart.
fn row(species: Species, count: u32) -> System {
    let mut system = System::new(Units::Lj, SimulationBox::new(DVec3::splat(20.0)));
    system.species.push(species);
    for place in 0..count {
        system.add_particle(Particle::new(0, DVec3::X * 2.0 * f64::from(place)));
    }
    system
}

fn energy(mut system: System, interaction: Interaction, device: &Device) -> jostle::Result<f64> {
    system.forces.push(Force::new("only", interaction));
    Ok(Simulation::new(system, Vec::new(), device, Precision::Mixed)?.observe(Request::TOTALS)?.potential)
}

#[test]
fn a_box_wraps_and_measures() {
    let mut bounds = SimulationBox::new(DVec3::new(3.0, 4.0, 5.0));
    (bounds.origin, bounds.tilt) = (DVec3::NEG_ONE, DVec3::new(3.0, 0.0, 0.0));
    assert_eq!((bounds.edges().y_axis, bounds.volume(3), bounds.volume(2)), (DVec3::new(3.0, 4.0, 0.0), 60.0, 12.0));
    assert!(near(bounds.widths().x, 2.4) && bounds.fractions(bounds.edges().y_axis) == DVec3::Y);
    let (inside, image) = bounds.wrap(DVec3::new(0.0, 0.0, 11.0));
    assert_eq!((inside, image, bounds.unwrap(inside, image).z), (DVec3::Z, 2 * IVec3::Z, 11.0));
    assert_eq!((bounds.nearest(4.0 * DVec3::Z), State::new(bounds).bounds), (DVec3::NEG_Z, bounds));
    assert!(matches!(Reflector::floor(1, 2.0), Reflector { axis: 1, position: 2.0, keeps_above: true, .. }));
}

#[test]
fn units_and_precisions_have_their_constants_and_names() {
    assert_eq!(
        [Units::Lj, Units::Real, Units::Metal, Units::Md].map(Units::angstrom),
        [None, Some(1.0), Some(1.0), Some(0.1)]
    );
    assert!(near(Units::Md.coulomb(), 138.935) && near(Units::Md.pressure(), 16.605));
    assert!(near(300.0 * Units::Md.boltzmann(), 2.494) && Units::Md.inertia() == 1.0);
    let names = [Precision::Single, Precision::Mixed, Precision::Double].map(Precision::name);
    assert_eq!(names, ["single", "mixed", "double"]);
}

#[test]
fn a_particle_takes_after_its_species() -> jostle::Result<()> {
    let mut rod = Species::new("rod", 20.0);
    (rod.charge, rod.shape, rod.radius) = (-1.0, Some(DVec3::new(1.0, 1.0, 3.0)), Some(0.5));
    (rod.color, rod.element) = (Some([255, 0, 0]), Some("C".to_owned()));
    let mut system = row(rod, 0);
    assert!(system.is_empty());
    let mut particle = Particle::new(0, DVec3::ONE);
    (particle.velocity, particle.orientation, particle.molecule) = (DVec3::X, Some(DQuat::from_rotation_x(1.0)), 7);
    let id = system.add_particle(particle);
    system.check()?;
    system.check_state(&system.state)?;

    let Particles { ids, species, masses, charges, molecules, selections, shapes, .. } = &system.particles;
    assert_eq!((ids[0], species[0], masses[0], charges[0]), (id, particle.species, 20.0, -1.0));
    assert_eq!((molecules[0], selections[0], shapes[0].z), (7, 0, 3.0));
    let State { images, velocities, orientations, angular_momenta, .. } = &system.state;
    assert_eq!((images[0], velocities[0], angular_momenta[0]), (IVec3::ZERO, DVec3::X, DVec3::ZERO));
    assert_eq!((Some(orientations[0]), system.state.unwrapped(0)), (particle.orientation, particle.position));
    assert_eq!((system.len(), system.index_of(id), system.moments_of_inertia(0).z), (1, Some(0), 2.0));
    let System { units, dimensions, seed, remove_drift, species, .. } = system;
    assert_eq!((units, dimensions, seed, remove_drift, &*species[0].name), (Units::Lj, 3, 1, false, "rod"));
    Ok(())
}

#[test]
fn bonds_are_made_and_broken() -> jostle::Result<()> {
    let mut system = row(Species::new("A", 1.0), 4);
    for (arity, formula) in [(2, "k*distance(p1, p2)"), (3, "k*angle(p1, p2, p3)")] {
        let mut force = BondedForce::new(arity, BondedLaw::Formula(formula.into()), &["k"]);
        (force.rows, force.row_names) = (vec![vec![1.0]], vec!["link".into()]);
        system.forces.push(Force::new(formula, Interaction::Bonded(force)));
    }
    (1..4).try_for_each(|id| system.add_bond("link", [id, id + 1]))?;
    system.add_angle("link", [1, 2, 3])?;
    system.topology.dihedrals.push("twist", [0, 1, 2, 3]);
    system.topology.exclusions.push([0, 3]);
    system.constraints.push(Constraint::new([2, 3], 2.0));
    (system.special_bonds.pair, system.special_bonds.coulomb) = ([0.0, 0.0, 0.5], [0.0, 0.0, 0.8]);
    system.remove_bond([3, 4])?;

    let Topology { bonds: Connections { type_names, types, atoms, .. }, angles, dihedrals, impropers, .. } =
        &system.topology;
    assert_eq!((&*type_names[0], &types[..], &atoms[..]), ("link", &[0, 0][..], &[[0, 1], [1, 2]][..]));
    assert!(angles.atoms.len() == 1 && dihedrals.atoms.is_empty() && impropers.atoms.is_empty());
    assert!(!system.constraints.iter().any(|held| held.atoms == [2, 3] && held.length == 2.0));
    let Interaction::Bonded(force) = &system.forces[0].interaction else { panic!() };
    assert_eq!(force.terms().collect::<Vec<_>>(), [(&[0, 1][..], 0), (&[1, 2][..], 0)]);
    let BondedForce { arity, law, parameters, atoms, term_rows, globals, longest, anchored, .. } = force;
    assert!(*arity == 2 && matches!(law, BondedLaw::Formula(_)) && parameters == &["k"]);
    assert!(atoms.len() == 2 * term_rows.len() && globals.is_empty() && longest.is_none() && !anchored);
    assert!(near(energy(system, Interaction::External(ExternalForce::new("0")), &Device::Reference)?, 4.0 + PI));
    Ok(())
}

#[test]
fn pair_forces_are_built_in_code() -> jostle::Result<()> {
    let mut pairs = SpeciesPairs::from_fn(1, |_, _| PairCoefficients::new(3.0, vec![1.0]));
    pairs.get_mut(0, 0).values[0] = 5.0;
    assert_eq!((pairs.species(), pairs.get(0, 0).cutoff, pairs.iter().count()), (1, 3.0, 1));
    assert_eq!(SpeciesPairs::<u8>::try_from_fn(2, |_, _| Err("none")), Err("none"));
    let mut force = PairForce::new("g*a*r", &["a"], pairs);
    (force.globals, force.shift) = (Globals::from([("g".to_owned(), 1.0)]), true);
    assert!(force.energy == "g*a*r" && force.parameters == ["a"] && force.pairs.species() == 1);
    assert!(force.switch.or(force.dpd_temperature).is_none());
    assert!(![Some(Tail::Lammps), Some(Tail::OpenMm)].contains(&force.tail));
    let mut interaction = Interaction::Pair(force);
    interaction.globals_mut().unwrap()["g"] = 2.0;
    assert_eq!((interaction.cutoff(), interaction.globals().unwrap()["g"]), (3.0, 2.0));
    assert!(near(energy(row(Species::new("A", 1.0), 2), interaction, &Device::Reference)?, -10.0));

    // Spheres at the bottom of their well.
    let mut ball = Species::new("A", 1.0);
    ball.shape = Some(DVec3::ONE);
    let pairs = SpeciesPairs::from_fn(1, |_, _| PairCoefficients::new(3.0, vec![3.0, 2f64.powf(5.0 / 6.0)]));
    let force = GayBerneForce::new(1.0, 1.0, 2.0, vec![DVec3::ONE], pairs);
    assert!(matches!(force, GayBerneForce { gamma: 1.0, upsilon: 1.0, mu: 2.0, shift: false, .. }));
    assert_eq!(force.wells.len(), force.pairs.species());
    assert!(near(energy(row(ball, 2), Interaction::GayBerne(force), &Device::Reference)?, -3.0));
    Ok(())
}

#[test]
fn electrostatics_has_its_methods() -> jostle::Result<()> {
    assert!(matches!(CoulombMethod::dsf(0.2), CoulombMethod::Dsf { alpha: 0.2, .. }));
    assert!(matches!(CoulombMethod::pme(1e-4), CoulombMethod::Pme { tolerance: 1e-4, .. }));
    assert!(matches!(CoulombMethod::reaction_field(78.0), CoulombMethod::ReactionField { dielectric: 78.0, .. }));
    let mut force = CoulombForce::new(4.0, CoulombMethod::Cut);
    force.shift = true;
    assert_eq!((force.cutoff, force.method), (4.0, CoulombMethod::Cut));
    let mut system = row(Species::new("A", 1.0), 2);
    system.particles.charges.fill(2.0);
    assert!(near(energy(system, Interaction::Coulomb(force), &Device::Reference)?, 1.0));
    Ok(())
}

#[test]
fn bonded_laws_and_fields_are_built_in_code() -> jostle::Result<()> {
    let mut system = row(Species::new("A", 1.0), 5);
    let mut map = BondedForce::new(8, BondedLaw::Cmap(vec![CmapGrid::new(2, &[1.5; 4])?]), &["map"]);
    map.add_term(&[0, 1, 2, 3, 1, 2, 3, 4], &[0.0]);
    assert!(near(energy(system.clone(), Interaction::Bonded(map), &Device::Reference)?, 1.5));

    let code = "fn bonded(term: Term) -> Outcome { return Outcome(term.k * depths(1u), array(real3(), real3())); }";
    let mut law = BondedLaw::wgsl("well.wgsl", code);
    let BondedLaw::Wgsl { path, source, buffers, .. } = &mut law else { panic!() };
    assert!(path.ends_with("well.wgsl") && source == code);
    buffers.insert("depths".to_owned(), vec![0.0, 4.0]);
    let mut well = BondedForce::new(2, law, &["k"]);
    well.add_term(&[0, 1], &[2.0]);
    assert!(near(energy(system.clone(), Interaction::Bonded(well), &Device::from(gpu().clone()))?, 8.0));

    system.selections.push("last".into());
    let (mut field, last) = (ExternalForce::new("g*mass*x1"), system.selection("last").unwrap());
    system.particles.selections[4] = last.bit();
    (field.globals, field.selection) = (Globals::from([("g".to_owned(), 2.0)]), Some(last));
    assert!(last.holds(system.particles.selections[4]) && field.energy.starts_with('g'));
    assert!(near(energy(system, Interaction::External(field), &Device::Reference)?, 16.0));
    Ok(())
}

#[test]
fn stages_have_their_settings() -> jostle::Result<()> {
    let one = Ramp::from(1.0);
    assert!(matches!(Dynamics::minimize(0.1), Dynamics::Minimize { tolerance: 0.1, .. }));
    assert!(
        matches!(Dynamics::langevin(1.0, 2.0), Dynamics::Langevin { temperature, tau: 2.0, .. } if temperature == one)
    );
    assert!(matches!(Dynamics::bussi(1.0, 2.0), Dynamics::Bussi { temperature, tau: 2.0, .. } if temperature == one));
    assert!(
        matches!(Dynamics::nose_hoover(1.0, 2.0), Dynamics::NoseHoover { temperature, tau: 2.0, .. } if temperature == one)
    );
    let swimming = Dynamics::brownian(1.0, 2.0);
    assert!(
        matches!(swimming, Dynamics::Brownian { temperature, propulsion: 0.0, rotational_diffusion: 0.0, .. } if temperature == one)
    );

    let mut npt = Dynamics::npt(1.0, 2.0, 3.0, 4.0, 5.0);
    npt.temperature_mut().unwrap().to = 3.0;
    let Dynamics::Npt { temperature, tau: 2.0, pressure, tau_p: 4.0, compressibility: 5.0, coupling, .. } = &mut npt
    else {
        panic!()
    };
    assert_eq!((temperature.at(0.5), pressure.from, *coupling), (2.0, 3.0, Coupling::Isotropic));
    *coupling = Coupling::PerAxis;
    assert_eq!((npt.temperature(), Dynamics::Nve.temperature()), (Some(Ramp { from: 1.0, to: 3.0 }), None));

    let (system, mut stage) = (row(Species::new("A", 1.0), 2), Stage::new(npt, 8, 0.01));
    system.check_stage(&stage)?;
    assert!(matches!(stage, Stage { steps: 8, dt: 0.01, frozen: None, thermostatted: None, .. }));
    assert!(stage.progress(2) == 0.25 && stage.globals.is_empty() && system.cutoff() == 0.0);
    stage.deform = Some([0.1; 6]);
    assert!(system.check_stage(&stage).is_err());
    Ok(())
}
