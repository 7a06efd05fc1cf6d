//! Tail corrections, forces far from the origin, and what a scene's forces are refused or warned for.

use std::f64::consts::PI;

use jostle::scene::Scene;
use jostle::system::Precision;
use jostle::{Device, Observation, Request, Simulation};

use crate::common::{device, scene};

fn observe(scene: &Scene, device: &Device) -> Observation {
    scene.start(device).unwrap().observe(Request::FORCES).unwrap()
}

/// 64 particles of two species in a box of 216.
fn mixture(fields: &str) -> String {
    format!(
        r#"units: Lj, species: {{ "A": (mass: 1), "B": (mass: 1) }},
        particles: [Lattice(kind: Sc, constant: 1.5, repeat: (4, 4, 4), species: {{ "A": 3, "B": 1 }}, chains: (length: 4, bond: "b"))],
        {fields}"#
    )
}

#[test]
fn the_tail_is_all_that_a_uniform_fluid_loses() {
    let coefficients = r#"cutoff: 2.5, mix: Arithmetic,
        coeffs: { ("A", "A"): (epsilon: 1, sigma: 1), ("B", "B"): (epsilon: 4, sigma: 1.2, cutoff: 2.9) }"#;
    type Kept = fn(f64, f64, &dyn Fn(f64) -> f64) -> f64;
    let endings: [(&str, Kept); 3] = [
        ("", |r, _, energy| energy(r)),
        ("shift: true", |r, cutoff, energy| energy(r) - energy(cutoff)),
        ("switch: 1.7", |r, cutoff, energy| {
            let x = ((r - 1.7) / (cutoff - 1.7)).max(0.0);
            energy(r) * (1.0 - 10.0 * x.powi(3) + 15.0 * x.powi(4) - 6.0 * x.powi(5))
        }),
    ];
    for (ending, kept) in endings {
        let [bare, corrected] = [false, true].map(|tail| {
            let bonds = r#"HarmonicBond(coeffs: { "b": (k: 0, r0: 1) })"#;
            scene(&mixture(&format!("forces: [{bonds}, LennardJones({coefficients}, tail: {tail}, {ending})]")))
        });
        let count = |species| bare.system.particles.species.iter().filter(|&&kind| kind == species).count() as f64;
        let pairs = [
            (count(0).powi(2), 1.0, 1.0, 2.5),
            (2.0 * count(0) * count(1), 2.0, 1.1, 2.7),
            (count(1).powi(2), 4.0, 1.2, 2.9),
        ];
        let (mut energy, mut virial) = (0.0, 0.0);
        for (pairs, epsilon, sigma, cutoff) in pairs {
            let whole = |r: f64| 4.0 * epsilon * ((sigma / r).powi(12) - (sigma / r).powi(6));
            let lost = |r: f64| whole(r) - if r < cutoff { kept(r, cutoff, &whole) } else { 0.0 };
            // The midpoint rule in r up to the cutoff, and in 1/r beyond. Inside the core only the shift is lost.
            for t in (0..4000).map(|point| (f64::from(point) + 0.5) / 4000.0) {
                for (r, width) in [(0.5 + t * (cutoff - 0.5), cutoff - 0.5), (cutoff / t, cutoff / (t * t))] {
                    let shell = pairs * 2.0 * PI * r * r * width / 4000.0 / 216.0;
                    energy += shell * lost(r);
                    virial -= shell * r * (lost(r + 1e-5) - lost(r - 1e-5)) / 2e-5 / 3.0;
                }
            }
            energy += pairs * 2.0 * PI * 0.125 / 3.0 / 216.0 * lost(0.5);
        }
        for device in [Device::Reference, device()] {
            let (bare, corrected) = (observe(&bare, &device), observe(&corrected, &device));
            let found = [corrected.potential - bare.potential, corrected.virial[0] - bare.virial[0]];
            assert!(
                (found[0] / energy - 1.0).abs() + (found[1] / virial - 1.0).abs() < 1e-5,
                "{ending}: {found:?} for {energy}, {virial}"
            );
        }
    }
}

/// Two particles near (`at`, `at`, `at`), in the `box_fields`. In all the text, `@` stands for that coordinate.
fn far_scene(at: f64, box_fields: &str, fields: &str) -> Scene {
    let position = |offsets: [f64; 3]| format!("({}, {}, {})", at + offsets[0], at + offsets[1], at + offsets[2]);
    let particles = [[0.313, 0.57, 0.9], [1.171, 0.93, 1.43]]
        .map(|offsets| format!(r#"(species: "A", position: {}, velocity: (0, 0, -1))"#, position(offsets)));
    let text = format!(
        r#"units: Lj, box: ({box_fields}), species: {{ "A": (mass: 1) }}, particles: [List(particles: [{}])], {fields}"#,
        particles.join(", ")
    );
    scene(&text.replace('@', &at.to_string()))
}

/// A box at the particles, one that reaches them from zero, and one of which they are in a far image.
const FAR_BOXES: [&str; 3] = [
    "lengths: (7.3, 7.3, 7.3), origin: (@, @, @), periodic: (true, true, false)",
    "lengths: (200000, 200000, 200000), periodic: (true, true, false)",
    "lengths: (7.3, 7.1, 7.3), tilt: (1.3, 0, 0), periodic: (true, true, false)",
];

#[test]
fn walls_and_formulas_keep_their_digits_far_from_the_origin() {
    let forces = r#"forces: [
        Wall(axis: Z, above: @, epsilon: 1, sigma: 1),
        HarmonicWall(axis: Z, below: @, k: 3),
        CustomExternal(energy: "5*(x1 - @)^2 + exp((x0 - y1)/w) + cos(2*pi*x1/w) + abs(y1) - x0", globals: { "x0": @, "w": 1.3 }),
        CustomBonded(name: "pair", energy: "((x1 + x2)/2 - x0)^2 + (y1 - y2)^2 + (y1 - 1.7*floor(y1/1.7))^2", terms: [(atoms: [1, 2], params: (x0: @))]),
        CustomBonded(name: "image", energy: "periodicdistance(x1, y1, z1, x0, x0, x0)^2", terms: [(atoms: [2], params: (x0: @))]),
    ]"#;
    for box_fields in FAR_BOXES {
        let scene = far_scene(100_000.123, box_fields, forces);
        let expected = observe(&scene, &Device::Reference);
        for (precision, tolerance) in [(Precision::Single, 1e-5), (Precision::Mixed, 1e-5), (Precision::Double, 1e-8)] {
            let mut simulation = Simulation::new(scene.system.clone(), Vec::new(), &device(), precision).unwrap();
            let found = simulation.observe(Request::FORCES).unwrap();
            for ((name, found), expected) in found.terms.iter().zip(expected.terms.values()) {
                assert!(
                    (found / expected - 1.0).abs() < tolerance,
                    "{box_fields}, {precision:?}, {name}: {found} for {expected}"
                );
            }
            for (found, expected) in found.forces.iter().zip(&expected.forces) {
                assert!(
                    found.distance(*expected) < tolerance * expected.length(),
                    "{box_fields}: {found} for {expected}"
                );
            }
        }
    }
}

#[test]
fn a_run_between_far_walls_follows_the_reference() {
    let fields = r#"forces: [ReflectingWall(axis: Z, above: @), HarmonicWall(axis: Z, below: @, k: 0.5)],
        run: [Nve(steps: 150, dt: 0.01, globals: { "z_below": (@, 100001) })]"#;
    for box_fields in &FAR_BOXES[1..] {
        let scene = far_scene(100_000.123, box_fields, fields);
        let [expected, found] = [Device::Reference, device()].map(|device| {
            let mut simulation = scene.start(&device).unwrap();
            simulation.advance(150).unwrap();
            simulation.system().unwrap().state.clone()
        });
        assert!(expected.velocities.iter().all(|velocity| velocity.z > 0.0));
        assert!((0..2).all(|index| (found.unwrapped(index).z - expected.unwrapped(index).z).abs() < 1e-5), "{found:?}");
    }
}

#[test]
fn a_bond_that_is_not_periodic_stretches_across_the_box() {
    let scene = scene(
        r#"units: Lj, box: (lengths: (4, 4, 4), tilt: (3, 0, 0)), species: { "A": (mass: 1) }, run: [Nve(steps: 400, dt: 0.005)],
        particles: [List(particles: [(species: "A", position: (1, 1, 1)), (species: "A", position: (1, 2, 1))])],
        forces: [CustomBonded(energy: "-2*distance(p1, p2)", terms: [(atoms: [1, 2])], periodic: false)]"#,
    );
    for device in [Device::Reference, device()] {
        let mut simulation = scene.start(&device).unwrap();
        simulation.advance(400).unwrap();
        // Each moves by ½·2·2², so they end 9 apart.
        assert!((simulation.observe(Request::TOTALS).unwrap().potential + 18.0).abs() < 1e-4);
    }
}

fn build(fields: &str) -> jostle::Result<Scene> {
    Scene::parse(&format!("(version: 1, {})", mixture(fields)), "test.ron")
}

const FENE: &str = r#"FeneBond(coeffs: { "b": (k: 30, r0: 2, epsilon: 1, sigma: 1) })"#;
const LENNARD_JONES: &str =
    r#"cutoff: 2, mix: Arithmetic, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1), ("B", "B"): (epsilon: 1, sigma: 1) }"#;

#[test]
fn what_has_no_effect_or_would_stall_is_refused() {
    let many: String = (0..5000).map(|number| format!(r#"Push(name: "{number}", force: (1, 0, 0)), "#)).collect();
    let waves: Vec<String> = (1..1000).map(|number| format!("sin({number}*r)")).collect();
    let cases = [
        (format!("LennardJones({LENNARD_JONES}, shift: true, switch: 1.5)"), "`shift` has no effect"),
        (format!("LennardJones({LENNARD_JONES}, tail: true, switch: 0.5)"), "inside the core"),
        (r#"CustomExternal(energy: "x1", globals: { "k": 1 })"#.into(), "`k` has no effect"),
        (r#"CustomBonded(energy: "x1", on: Particles, periodic: false)"#.into(), "`periodic` has no effect"),
        (r#"CustomBonded(energy: "x1", terms: [(atoms: [1], params: (k: 1))])"#.into(), "`k` has no effect"),
        (many, "limit of 256 forces"),
        (format!(r#"CustomPair(energy: "{}", cutoff: 2)"#, waves.join("+")), "instructions, over the limit"),
    ];
    for (forces, words) in cases {
        let error = build(&format!("forces: [{FENE}, {forces}]")).unwrap_err();
        assert!(error.message().contains(words) && error.place().is_some(), "{error}");
    }
}

#[test]
fn likely_mistakes_get_a_warning() {
    let warnings =
        |force: &str, more: &str| build(&format!("forces: [{FENE}, {force}], {more}")).unwrap().warnings.concat();
    let pairs = format!("LennardJones({LENNARD_JONES})");
    assert!(warnings(&pairs, "").contains("special_bonds: (pair: (0, 1, 1))"));
    assert_eq!(warnings(&pairs, "special_bonds: (pair: (0, 0, 0))") + &warnings("", ""), "");
    assert!(warnings("ElectricField(field: (1, 0, 0))", "").contains("no particle has a charge"));
}
