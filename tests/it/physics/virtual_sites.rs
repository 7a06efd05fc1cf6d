//! Virtual sites, against the slope of the energy and the geometry of four-site water.

use jostle::glam::DVec3;
use jostle::scene::Scene;
use jostle::system::Precision;
use jostle::{Device, Request, Simulation};

use super::{assert_near, sample, start, totals, unwrapped};
use crate::common::scene;

on_both_devices!(
    forces_and_virial_are_slopes_of_the_energy,
    four_site_water_stays_whole_under_a_barostat,
    a_particle_without_mass_stays
);

/// Three parents with a site of each kind, and a fourth particle that the sites act on.
fn molecule() -> Scene {
    scene(
        r#"units: Lj, species: { "A": (), "V": () }, box: (lengths: (6, 6, 6)),
        particles: [List(particles: [(species: "A", position: (0.1, 0, 0)), (species: "A", position: (1, 0.2, 5.9)),
            (species: "A", position: (0, 1.1, 0.3)), (species: "A", position: (0.8, 0.7, 1.3)),
            (species: "V", position: (3, 3, 3)), (species: "V", position: (3, 3, 3)), (species: "V", position: (3, 3, 3))])],
        virtual_sites: [
            (site: 5, parents: [1, 2], weights: [0.3, 0.7]),
            (site: 6, parents: [1, 2, 3], weights: [0.5, 0.2, 0.3], x: [-1, 1, 0], y: [-1, 0, 1], cross: 0.4),
            (site: 7, parents: [2, 3, 1], weights: [1, 0, 0], x: [-1, 0.5, 0.5], y: [0, -1, 1], position: (0.3, -0.2, 0.5)),
        ],
        forces: [CustomPair(energy: "k*exp(-r^2)", cutoff: 2.9, coeffs: { ("A", "A"): (k: 0), ("A", "V"): (k: 2), ("V", "V"): (k: 1) })]"#,
    )
}

fn forces_and_virial_are_slopes_of_the_energy(device: &Device) {
    let scene = molecule();
    let seen = start(&scene, device).observe(Request::FORCES).unwrap();
    let slope = |change: &dyn Fn(&mut jostle::system::State, f64)| {
        let [above, below] = [1e-5, -1e-5].map(|step| {
            let mut system = scene.system.clone();
            change(&mut system.state, step);
            totals(&mut Simulation::new(system, Vec::new(), &Device::Reference, Precision::Double).unwrap()).potential
        });
        (above - below) / 2e-5
    };
    assert!(seen.forces[..4].iter().all(|force| force.length() > 0.1) && seen.forces[4..] == [DVec3::ZERO; 3]);
    for axis in 0..3 {
        for atom in 0..4 {
            assert!((seen.forces[atom][axis] + slope(&|state, step| state.positions[atom][axis] += step)).abs() < 2e-5);
        }
        let by_strain = slope(&|state, step| {
            state.bounds.lengths[axis] *= 1.0 + step;
            state.positions.iter_mut().for_each(|position| position[axis] *= 1.0 + step);
        });
        assert!((seen.virial[axis] + by_strain).abs() < 2e-5, "{} and {by_strain}", seen.virial[axis]);
    }
}

/// So many molecules that a GPU lists them by groups.
fn four_site_water_stays_whole_under_a_barostat(device: &Device) {
    let scene = scene(
        "units: Md, particles: [Water(model: Tip4p2005, count: 512)], velocities: Temperature(300),
        forces: [LennardJones(cutoff: 0.7, switch: 0.6), Coulomb(cutoff: 0.7, method: Dsf(alpha: 2))],
        run: [Npt(steps: 30, dt: 0.001, temperature: 300, tau: 0.1, pressure: 1, tau_p: 0.5, compressibility: 4.5e-5)]",
    );
    let mut simulation = start(&scene, device);
    let first = totals(&mut simulation);
    assert_near(first.kinetic, (512.0 * 6.0 - 3.0) * 150.0 * scene.system.units.boltzmann(), 1e-5);
    let [found, expected] =
        [&mut simulation, &mut start(&scene, &Device::Reference)].map(|own| sample(own, 1, 30).remove(0));
    assert_near(found.kinetic, expected.kinetic, 1e-4);
    assert_near(found.volume - first.volume, expected.volume - first.volume, 1e-3);
    for [oxygen, first, second, site] in unwrapped(simulation.system().unwrap()).as_chunks().0 {
        assert!((oxygen + (first + second - 2.0 * oxygen).normalize() * 0.01546).distance(*site) < 1e-6);
    }
}

fn a_particle_without_mass_stays(device: &Device) {
    let scene = scene(
        r#"units: Lj, species: { "A": () }, box: (lengths: (9, 9, 9)), virtual_sites: [(site: 1)],
        particles: [List(particles: [(species: "A", position: (4, 4, 4)), (species: "A", position: (5.5, 4, 4))],
            bonds: [(type: "b", atoms: (1, 2))])],
        forces: [HarmonicBond(coeffs: { "b": (k: 4, r0: 1) })], run: [Nve(steps: 100, dt: 0.005)]"#,
    );
    let mut simulation = start(&scene, device);
    simulation.advance(100).unwrap();
    let positions = &simulation.system().unwrap().state.positions;
    assert!(positions[0].distance(DVec3::splat(4.0)) < 1e-9);
    assert_near(positions[1].x, 5.0 + 0.5 * 1f64.cos(), 1e-5);
}

#[test]
fn files_keep_the_sites_and_a_scene_must_place_them() {
    let (scene, folder) = (molecule(), tempfile::tempdir().unwrap());
    for name in ["sites.data", "sites.gsd", "sites.xyz", "sites.dump"] {
        jostle::formats::write(folder.path().join(name), &scene.system).unwrap();
        let read = |sites: &str| {
            let text = format!("(version: 1, units: Lj, particles: [File(path: {name:?})], virtual_sites: [{sites}])");
            Scene::parse(&text, folder.path().join("test.ron"))
        };
        let error = read("(site: 5), (site: 7)").unwrap_err();
        assert!(error.message().contains("particle 6 has a mass of 0"), "{name}: {error}");
        assert_eq!(
            read("(site: 5), (site: 6), (site: 7)").unwrap().system.particles.masses,
            scene.system.particles.masses
        );
    }
}
