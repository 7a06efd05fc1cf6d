//! The builders against closed forms.

use glam::DVec3;

use super::{assert_close, scene, scene_in};
use crate::scene::workload;
use crate::system::System;
use crate::{Device, Request};

/// The distance between each two particles, by brute force.
fn distances(system: &System) -> impl Iterator<Item = f64> {
    (0..system.len()).flat_map(move |a| (0..a).map(move |b| distance(system, [a as u32, b as u32])))
}

fn distance(system: &System, atoms: [u32; 2]) -> f64 {
    let [a, b] = atoms.map(|atom| system.state.positions[atom as usize]);
    system.state.bounds.nearest(a - b).length()
}

pub(super) fn closest(system: &System) -> f64 {
    distances(system).fold(f64::INFINITY, f64::min)
}

fn count_of(system: &System, species: u32) -> usize {
    system.particles.species.iter().filter(|&&kind| kind == species).count()
}

#[test]
fn lattices_have_their_density_spacing_and_coordination() {
    let root = f64::sqrt;
    let lattices = [
        ("Sc", 3, 1.0, 6),
        ("Bcc", 3, root(3.0) / 2.0, 8),
        ("Fcc", 3, root(0.5), 12),
        ("Hcp", 3, 1.0, 12),
        ("Diamond", 3, root(3.0) / 4.0, 4),
        ("Square", 2, 1.0, 4),
        ("Hexagonal", 2, 1.0, 6),
    ];
    for (kind, dimensions, spacing, neighbors) in lattices {
        let repeat = if dimensions == 2 { "(4, 3)" } else { "(3, 4, 3)" };
        let build = |size: &str| {
            let lattice = format!(r#"Lattice(kind: {kind}, {size}, repeat: {repeat}, species: "A")"#);
            scene(&format!("dimensions: {dimensions}, particles: [{lattice}]")).system
        };
        let system = build("constant: 2");
        assert_close(closest(&system), 2.0 * spacing, 1e-12);
        let touching = distances(&system).filter(|&apart| apart < 2.001 * spacing).count();
        assert_eq!(2 * touching, neighbors * system.len(), "{kind}");
        let system = build("density: 0.7");
        assert_close(system.len() as f64 / system.state.bounds.volume(dimensions), 0.7, 1e-12);
        assert_eq!(system.state.bounds.periodic, [true, true, dimensions == 3]);
    }
}

#[test]
fn a_lattice_fills_a_region_even_across_a_face() {
    let ball = |center: &str| {
        let region = format!("Sphere(center: {center}, radius: 2.01)");
        let lattice = format!(r#"Lattice(kind: Sc, constant: 1, species: "A", region: {region})"#);
        scene(&format!("box: (lengths: (2000, 2000, 2000)), particles: [{lattice}]")).system.len()
    };
    // The whole points within 2 of one: 1 + 6 + 12 + 8 + 6.
    assert_eq!([ball("(900, 70, 1200)"), ball("(0, 70, 1200)")], [33, 33]);
}

#[test]
fn random_particles_keep_their_distance_their_region_and_their_proportions() {
    let system = scene(
        r#"box: (lengths: (9, 8, 7), tilt: (3, -2, 1), origin: (-4, -4, 100)), particles: [
            Random(count: 60, species: "B", min_distance: 0.9, region: Block(z: (101, 104))),
            Random(count: 200, species: { "A": 0.8, "B": 0.2 }, min_distance: 0.9),
        ]"#,
    )
    .system;
    assert!(closest(&system) >= 0.9);
    assert!(system.state.positions[..60].iter().all(|position| (101.0..104.0).contains(&position.z)));
    assert_eq!([count_of(&system, 0), count_of(&system, 1)], [160, 100]);
}

#[test]
fn a_melt_has_exact_bonds_no_overlaps_and_the_size_of_random_walks() {
    let melt = |count: u32, more: &str| {
        let fields = r#"length: 20, density: 0.85, species: [("A", 1), ("B", 4)], bond: "b", angle: "a""#;
        scene(&format!("particles: [Chains(count: {count}, {fields}, bond_length: 0.97, {more})]")).system
    };
    let system = melt(50, "");
    assert!(closest(&system) >= 0.87, "{}", closest(&system));
    assert_eq!((system.topology.bonds.atoms.len(), system.topology.angles.atoms.len()), (50 * 19, 50 * 18));
    for &[a, b] in &system.topology.bonds.atoms {
        assert_close(system.state.unwrapped(a as usize).distance(system.state.unwrapped(b as usize)), 0.97, 1e-12);
    }
    assert_eq!(system.particles.species[..7], [0, 1, 1, 1, 1, 0, 1]);
    assert_eq!(system.particles.molecules[18..22], [1, 1, 2, 2]);

    // A freely rotating chain of n bonds whose mean cosine is c.
    let (walks, n, c) = (melt(2000, "min_distance: 0"), 19.0, (1.0 - 0.45) / 2.0);
    let expected = 0.97 * 0.97 * (n * (1.0 + c) / (1.0 - c) - 2.0 * c / ((1.0 - c) * (1.0 - c)));
    let span =
        |chain: usize| walks.state.unwrapped(20 * chain).distance_squared(walks.state.unwrapped(20 * chain + 19));
    assert_close((0..2000).map(span).sum::<f64>() / 2000.0, expected, 0.06 * expected);
}

#[test]
fn beads_that_stay_close_are_a_warning_unless_the_run_minimizes() {
    let trapped = r#"particles: [
        Lattice(kind: Sc, constant: 0.5, repeat: (6, 6, 6), species: "B"),
        Chains(count: 1, length: 3, species: "A", bond: "b", bond_length: 1),
    ]"#;
    assert!(scene(trapped).warnings[0].contains("start the run with `Minimize`"));
    assert_eq!(scene(&format!("{trapped}, run: [Minimize(steps: 10)]")).warnings, [""; 0]);
}

#[test]
fn a_density_that_the_count_overrules_is_a_warning() {
    let chains = r#"particles: [Chains(count: 2, length: 4, density: 0.008, species: "A", bond: "b", bond_length: 1)]"#;
    let warnings = |side: u32| scene(&format!("box: (lengths: ({side}, 10, 10)), {chains}")).warnings;
    assert_eq!(warnings(10), [""; 0]);
    assert!(warnings(20)[0].contains("a density of 0.0040"));
}

#[test]
fn chains_stay_between_open_faces() {
    let system = scene(
        r#"dimensions: 2, box: (lengths: (30, 6), periodic: (true, false)),
        particles: [Chains(count: 6, length: 12, species: "A", bond: "b", bond_length: 1)]"#,
    )
    .system;
    assert!(system.state.positions.iter().all(|position| (0.0..6.0).contains(&position.y) && position.z == 0.0));
    assert!(closest(&system) > 0.85);
}

#[test]
fn the_polymer_workload_snakes_through_its_lattice() {
    let system = workload("polymer-32k").unwrap().system;
    assert_eq!((system.len(), system.topology.bonds.atoms.len()), (32_000, 320 * 99));
    let spacing = 0.85_f64.cbrt().recip();
    system.topology.bonds.atoms.iter().for_each(|&bond| assert_close(distance(&system, bond), spacing, 1e-12));
}

#[test]
fn water_is_neutral_rigid_and_keeps_clear_of_a_solute() {
    let system = scene(
        r#"units: Md, box: (lengths: (2, 2.2, 1.9)), species: { "Ar": () },
        particles: [List(particles: [(species: "Ar", position: (1, 1, 1))]), Water(model: Tip3p, min_distance: 0.4)],
        forces: [LennardJones(cutoff: 0.9, mix: Arithmetic, coeffs: { ("Ar", "Ar"): (epsilon: 1, sigma: 0.34) })]"#,
    )
    .system;
    let free = 2.0 * 2.2 * 1.9 - 4.0 / 3.0 * std::f64::consts::PI * 0.064;
    assert_close(count_of(&system, 1) as f64, 33.4 * free, 3.0);
    assert_close(system.particles.masses[0], 39.948, 1e-9);
    assert_close(system.particles.charges.iter().sum(), 0.0, 1e-9);
    assert!((1..system.len() as u32).step_by(3).all(|oxygen| distance(&system, [0, oxygen]) >= 0.4));
    system.constraints.iter().for_each(|held| assert_close(distance(&system, held.atoms), held.length, 1e-12));
    assert_close(system.constraints[2].length, 0.151_39, 1e-5);
    assert_eq!(system.forces[1].name, "Coulomb");
}

#[test]
fn a_density_of_water_in_grams_is_a_warning() {
    let warnings = scene("units: Md, species: {}, particles: [Water(model: Spce, count: 8, density: 0.997)]").warnings;
    assert!(warnings[0].contains("the liquid's is 33.4"), "{warnings:?}");
}

#[test]
fn velocities_have_exactly_the_temperature_that_the_first_stage_counts() {
    let rods = r#"species: { "A": (shape: (1, 1, 3)), "B": (mass: 3, shape: (1, 2, 3)) },
        particles: [Random(count: 40, density: 0.01, species: { "A": 1, "B": 1 })]"#;
    let cases = [
        "",
        "run: [Langevin(steps: 1, dt: 0.1, temperature: 1, tau: 1)],",
        r#"run: [Nve(steps: 1, dt: 0.1, frozen: Species("B"))],"#,
        r#"dimensions: 2, particles: [Lattice(kind: Square, constant: 1, repeat: (5, 5), species: "A")],"#,
        "units: Real, species: {}, particles: [Water(model: Spce, count: 30)],",
        &format!("{rods},"),
    ];
    for fields in cases {
        let scene = scene(&format!("{fields} velocities: Temperature(2.5)"));
        let seen = scene.start(&Device::Reference).unwrap().observe(Request::TOTALS).unwrap();
        assert_close(seen.temperature, 2.5, 1e-10);
        let (state, masses) = (&scene.system.state, &scene.system.particles.masses);
        let momentum: DVec3 = state.velocities.iter().zip(masses).map(|(velocity, mass)| velocity * mass).sum();
        assert_close(momentum.length(), 0.0, 1e-11);
        for [a, b] in scene.system.constraints.iter().map(|held| held.atoms.map(|atom| atom as usize)) {
            let along = (state.velocities[a] - state.velocities[b]).dot(state.unwrapped(a) - state.unwrapped(b));
            assert_close(along, 0.0, 1e-13);
        }
    }
}

#[test]
fn velocities_are_gaussian_with_equal_shares_for_each_mass() {
    let lattice = r#"Lattice(kind: Sc, constant: 1, repeat: (20, 20, 25), species: { "A": 1, "B": 1 })"#;
    let system = scene(&format!("particles: [{lattice}], velocities: Temperature(1)")).system;
    for mass in [1.0, 4.0] {
        let own = system.state.velocities.iter().zip(&system.particles.masses).filter(|(_, own)| **own == mass);
        let squares: Vec<f64> = own.flat_map(|(velocity, _)| (velocity * velocity * mass).to_array()).collect();
        assert_close(squares.iter().sum::<f64>() / 15_000.0, 1.0, 0.04);
        assert_close(squares.iter().map(|square| square * square).sum::<f64>() / 15_000.0, 3.0, 0.3);
    }
}

/// Scenes that people have published must give the same particles for ever.
#[test]
fn a_seed_means_what_it_always_has() {
    let system = scene(
        r#"seed: 7, box: (lengths: (8, 8, 8)), species: { "A": (), "B": (shape: (1, 2, 3)) }, particles: [
            Random(count: 20, species: { "A": 1, "B": 1 }, min_distance: 1),
            Chains(count: 10, length: 20, species: "A", bond: "b", bond_length: 1),
        ], velocities: Temperature(1)"#,
    )
    .system;
    let state = &system.state;
    let turns = state.orientations.iter().flat_map(|turn| turn.to_array());
    let vectors = [&state.positions, &state.velocities, &state.angular_momenta].into_iter().flatten();
    let numbers = vectors.flat_map(|vector| vector.to_array()).chain(turns);
    let bytes: Vec<u8> = numbers.flat_map(f64::to_le_bytes).collect();
    assert_eq!(crc32fast::hash(&bytes), 2_932_466_185);
}

#[test]
fn selections_combine_species_ids_and_regions() {
    let scene = scene(
        r#"selections: {
            "floor": Block(z: (0, 1)),
            "some": Ids([64, (3, 10), (5, 6)]),
            "both": All(["floor", Ids(from: 1, to: 16)]),
            "rest": Not(Any([Species("B"), Species(["B"])])),
            "rod": Cylinder(axis: Z, center: (0, 0, 99), radius: 1.6),
        }"#,
    );
    let size = |bit: u32| scene.system.particles.selections.iter().filter(|&&bits| bits >> bit & 1 == 1).count();
    assert_eq!([0, 1, 2, 3, 4].map(size), [16, 9, 4, 48, 20]);
}

#[test]
fn files_are_joined_by_name_and_overridden_by_the_scene() {
    let folder = tempfile::tempdir().unwrap();
    let data = "title\n\n2 atoms\n1 bonds\n2 atom types\n1 bond types\n\n-5 5 xlo xhi\n-5 5 ylo yhi\n-5 5 zlo zhi\n\n\
                Masses\n\n1 2\n2 3\n\nAtoms # full\n\n7 1 1 0.5 0 0 0\n4 1 2 -0.5 1 0 0\n\nBonds\n\n1 1 7 4\n";
    std::fs::write(folder.path().join("pair.data"), data).unwrap();
    let fields = r#"box: (lengths: (20, 20, 20)), species: { "2": (mass: 9) },
        particles: [File(path: "pair.data"), File(path: "pair.data"), Random(count: 1, species: "1")]"#;
    let scene = scene_in(folder.path(), fields);
    let System { particles, state, topology, .. } = &scene.system;
    assert_eq!(particles.ids, [4, 7, 8, 11, 12]);
    assert_eq!(particles.masses, [9.0, 2.0, 9.0, 2.0, 2.0]);
    assert_eq!(particles.molecules, [1, 1, 2, 2, 0]);
    assert_eq!(topology.bonds.atoms, [[1, 0], [3, 2]]);
    assert_eq!((state.bounds.origin, state.bounds.lengths), (DVec3::splat(-5.0), DVec3::splat(20.0)));
    assert_eq!((&scene.sources[..], scene.warnings.len()), (&[folder.path().join("pair.data")][..], 0));
    let stray = scene_in(folder.path(), &fields.replace(r#""2": (mass"#, r#""Ar": (mass"#)).warnings;
    assert!(stray[0].contains("no particle has the species `Ar`; known: `1`, `2`"), "{stray:?}");
    assert_eq!(crate::scene::Scene::load(&scene.sources[0]).unwrap().system.len(), 2);
}

#[test]
fn a_flat_file_with_a_title_like_ron_is_particles_that_want_two_dimensions() {
    let folder = tempfile::tempdir().unwrap();
    let data = "(written by ASE)\n2 atoms\n1 atom types\n0 5 xlo xhi\n0 5 ylo yhi\n-0.5 0.5 zlo zhi\n\
                Atoms\n1 1 1 1 0\n2 1 2 2 0\n";
    std::fs::write(folder.path().join("flat.data"), data).unwrap();
    assert_eq!(crate::scene::Scene::load(folder.path().join("flat.data")).unwrap().system.len(), 2);
    let warnings = |more: &str| {
        scene_in(folder.path(), &format!(r#"particles: [File(path: "flat.data")], species: {{}}, {more}"#)).warnings
    };
    assert!(warnings("")[0].contains("`dimensions: 2`"));
    assert_eq!([warnings("dimensions: 2"), warnings("box: (lengths: (5, 5, 5))")], [[""; 0]; 2]);
}
