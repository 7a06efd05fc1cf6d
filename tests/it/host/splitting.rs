//! Ghosts and hosts' lists give the ordinary forces.

use jostle::Neighbors;

use super::*;

/// The lower or upper half of the box along x, in an open box with every image that is within `shell` of it.
fn half_with_ghosts(system: &System, upper: bool, shell: f64) -> Host {
    let bounds = system.state.bounds;
    let size = bounds.lengths * DVec3::new(0.5, 1.0, 1.0);
    let corner = bounds.origin + DVec3::X * size.x * f64::from(upper);
    let within = |at: DVec3, margin: f64| at.cmpge(corner - margin).all() && at.cmplt(corner + size + margin).all();
    let shifts = (0..27).map(|code| DVec3::from_array([1, 3, 9].map(|place| f64::from(code / place % 3 - 1))));
    let images = shifts.flat_map(|shift| {
        system.state.positions.iter().map(move |&at| bounds.wrap(at).0 + shift * bounds.lengths).enumerate()
    });
    let (owned, ghosts): (Vec<_>, Vec<_>) =
        images.filter(|image| within(image.1, shell)).partition(|image| within(image.1, 0.0));
    let mut host = Host::of(system, &[&owned[..], &ghosts].concat(), ghosts.len());
    (host.bounds.origin, host.bounds.lengths, host.bounds.periodic) = (corner, size, [false; 3]);
    host
}

#[test]
fn halves_with_ghosts_make_the_whole_box() {
    for system in [liquid(), chains(), ellipsoids()] {
        let mut engine = engine(&system);
        let halves = [false, true].map(|upper| half_with_ghosts(&system, upper, 2.7));
        assert_parts_make_the_whole(&system, &halves.each_ref().map(|half| (half, half.compute(&mut engine))));

        let listed = halves.each_ref().map(|half| {
            let list = half.list((0..(half.ids.len() - half.ghosts) as u32).collect(), 2.7);
            (half, engine.compute(&list.of(half), Detail::PerAtom).unwrap().clone())
        });
        assert_parts_make_the_whole(&system, &listed);
    }
}

#[test]
fn lists_that_share_out_the_particles_make_the_whole_box() {
    for system in [liquid(), chains(), ellipsoids()] {
        let (mut engine, host) = (engine(&system), Host::whole(&system));
        let parts = [0, 1, 2].map(|part| {
            let list = host.list((0..system.len() as u32).rev().filter(|index| index % 3 == part).collect(), 2.9);
            (&host, engine.compute(&list.of(&host), Detail::PerAtom).unwrap().clone())
        });
        assert_parts_make_the_whole(&system, &parts);
        assert_eq!(engine.statistics().rebuilds, 0);
        assert_serves(&mut engine, &system);
    }
}

#[test]
fn a_list_is_kept_and_is_all_that_counts() {
    let mut system = chains();
    let (mut engine, host) = (engine(&system), Host::whole(&system));
    let list = host.list((0..system.len() as u32).collect(), 2.4);
    engine.compute(&list.of(&host), Detail::Forces).unwrap();

    jiggle(&mut system.state.positions, 0.05, 3);
    system.particles.charges.iter_mut().for_each(|charge| *charge = 0.3 - *charge);
    let host = Host::whole(&system);
    let charges: Vec<f64> = host.ids.iter().map(|&id| system.particles.charges[system.index_of(id).unwrap()]).collect();
    let mut particles = host.particles();
    (particles.neighbors, particles.charges) = (Neighbors::SameList, &charges);
    let results = engine.compute(&particles, Detail::PerAtom).unwrap().clone();
    assert_parts_make_the_whole(&system, &[(&host, results)]);

    let (system, nothing) = (liquid(), 0.0);
    let host = Host::whole(&system);
    let list = host.list((0..system.len() as u32).collect(), nothing);
    let forces = super::engine(&system).compute(&list.of(&host), Detail::Forces).unwrap().forces.clone();
    assert_eq!(forces, vec![DVec3::ZERO; system.len()]);
}

#[test]
fn partners_are_sought_again_when_copies_trade_places() {
    let system = chains();
    let mut engine = engine(&system);
    let [mut lower, upper] = [false, true].map(|upper| half_with_ghosts(&system, upper, 2.7));
    let (rest, owned) = (upper.compute(&mut engine), lower.ids.len() - lower.ghosts);
    lower.compute(&mut engine);
    for own in 0..owned {
        let copies: Vec<_> = (owned..lower.ids.len()).filter(|&ghost| lower.ids[ghost] == lower.ids[own]).collect();
        if let [first, second, ..] = copies[..] {
            lower.positions.swap(first, second);
        }
    }
    assert_parts_make_the_whole(&system, &[(&lower, lower.compute(&mut engine)), (&upper, rest)]);
}

#[test]
fn forces_that_need_the_whole_box_work_without_ghosts_and_are_refused_with_them() {
    let folder = tempfile::tempdir().unwrap();
    let column = |value: fn(f64) -> f64| (0..100).map(|row| format!("{}\n", value(f64::from(row) / 99.0))).collect();
    let columns: [String; 3] =
        [column(|x| x * x - x), column(|x| 0.1 * (1.0 - x).powi(3)), column(|x| (1.0 - x).powi(3))];
    let table = format!("made up\n29 63.5 3.6 FCC\n100 0.05 100 0.02 1.98\n{}", columns.concat());
    let path = folder.path().join("made-up.eam");
    std::fs::write(&path, table).unwrap();
    let forces = [
        ("`Eam`", format!("Eam(path: {path:?})")),
        ("`Pme`", "Coulomb(cutoff: 2, method: Pme(tolerance: 1e-6))".to_owned()),
        ("`tail`", lennard_jones(2.0).replace("shift", "tail")),
    ];
    for (name, force) in forces {
        let mut system = scene(&format!(
            r#"units: Metal, species: {{ "A": (mass: 63.5) }}, forces: [{force}],
            particles: [Lattice(kind: Fcc, constant: 1.7, repeat: (3, 3, 3), species: "A")]"#
        ))
        .system;
        jiggle(&mut system.state.positions, 0.1, 1);
        system.particles.charges = (0..system.len()).map(|index| (index % 2) as f64 - 0.5).collect();
        let (mut engine, mut host) = (engine(&system), Host::whole(&system));
        assert_serves(&mut engine, &system);
        let list = host.list((0..system.len() as u32).collect(), 2.2);
        let listed = engine.compute(&list.of(&host), Detail::PerAtom).unwrap().clone();
        assert_parts_make_the_whole(&system, &[(&host, listed)]);

        let partly = engine.compute(&host.list(vec![3], 2.2).of(&host), Detail::Forces).unwrap_err().to_string();
        assert!(partly.contains(name) && partly.contains("leaves particles out"), "{partly}");
        host.ghosts = 5;
        let haunted = engine.compute(&host.particles(), Detail::Forces).unwrap_err().to_string();
        assert!(haunted.contains(name) && haunted.contains("ghosts"), "{haunted}");
    }
}
