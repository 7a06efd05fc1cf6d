//! The benchmarks. Each is an ordinary scene, so that nothing is timed that users cannot have.

use super::Scene;

const LENNARD_JONES: &str = r#"LennardJones(cutoff: 2.5, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) })"#;
const TYPED_LENNARD_JONES: &str = r#"CustomPair(
    energy: "4*epsilon*((sigma/r)^12 - (sigma/r)^6)", cutoff: 2.5, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) })"#;
const FENE: &str = r#"FeneBond(coeffs: { "b": (k: 30, r0: 1.5, epsilon: 1, sigma: 1) })"#;
const TYPED_FENE: &str = r#"CustomBonded(
    energy: "-0.5*k*r0^2*log(1 - (distance(p1, p2)/r0)^2) + step(2^(1/6)*sigma - distance(p1, p2))
        * (4*epsilon*((sigma/distance(p1, p2))^12 - (sigma/distance(p1, p2))^6) + epsilon)",
    on: Bonds, coeffs: { "b": (k: 30, r0: 1.5, epsilon: 1, sigma: 1) })"#;

/// A name, and what gives the scene's fields.
type Workload = (&'static str, fn() -> String);

const WORKLOADS: [Workload; 14] = [
    ("lj-1k", || melt("Sc", 10, 100_000, LENNARD_JONES)),
    ("lj-32k", || melt("Fcc", 20, 20_000, LENNARD_JONES)),
    ("lj-256k", || melt("Fcc", 40, 5000, LENNARD_JONES)),
    ("lj-1m", || melt("Fcc", 64, 2000, LENNARD_JONES)),
    ("lj-4m", || melt("Fcc", 100, 500, LENNARD_JONES)),
    ("lj-32m", || melt("Fcc", 200, 200, LENNARD_JONES)),
    ("lj-1m-custom", || melt("Fcc", 64, 2000, TYPED_LENNARD_JONES)),
    ("polymer-32k", || polymer("(32, 25, 40)", 20_000, FENE)),
    ("polymer-1m", || polymer("(100, 100, 100)", 2000, FENE)),
    ("polymer-1m-custom", || polymer("(100, 100, 100)", 2000, TYPED_FENE)),
    ("water-24k", || water(20, 10_000)),
    ("water-648k", || water(60, 1000)),
    ("kob-andersen-256k", kob_andersen),
    ("droplet", droplet),
];

/// The names that [`workload`] knows.
pub fn workload_names() -> Vec<&'static str> {
    WORKLOADS.iter().map(|workload| workload.0).collect()
}

/// The benchmark of this name. Its one stage's `steps` is the number to time.
pub fn workload(name: &str) -> Option<Scene> {
    let (_, fields) = WORKLOADS.iter().find(|workload| workload.0 == name)?;
    let scene = Scene::parse(&format!("Scene(version: 1, title: {name:?}, output: [], {})", fields()), name);
    Some(scene.expect("the workloads are valid scenes"))
}

fn melt(lattice: &str, cells: u32, steps: u32, force: &str) -> String {
    format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }},
        particles: [Lattice(kind: {lattice}, density: 0.8442, repeat: ({cells}, {cells}, {cells}), species: "A")],
        velocities: Temperature(1.44), forces: [{force}], run: [Nve(steps: {steps}, dt: 0.005)]"#
    )
}

fn polymer(repeat: &str, steps: u32, bond: &str) -> String {
    format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }},
        particles: [Lattice(kind: Sc, density: 0.85, repeat: {repeat}, species: "A", chains: (length: 100, bond: "b"))],
        velocities: Temperature(1), special_bonds: (pair: (0, 1, 1)),
        forces: [
            LennardJones(cutoff: 1.122462048309373, shift: true, coeffs: {{ ("A", "A"): (epsilon: 1, sigma: 1) }}),
            {bond},
        ],
        run: [Langevin(steps: {steps}, dt: 0.01, temperature: 1, tau: 2)]"#
    )
}

fn water(side: u32, steps: u32) -> String {
    format!(
        r#"units: Md, particles: [Water(model: Spce, count: {}, density: 33.4)], velocities: Temperature(300),
        forces: [LennardJones(cutoff: 0.9), Coulomb(cutoff: 0.9, method: Pme(tolerance: 5e-4))],
        run: [Langevin(steps: {steps}, dt: 0.002, temperature: 300, tau: 1)]"#,
        side.pow(3)
    )
}

fn kob_andersen() -> String {
    r#"units: Lj, species: { "A": (mass: 1), "B": (mass: 1) },
    particles: [Lattice(kind: Fcc, density: 1.2, repeat: (40, 40, 40), species: { "A": 0.8, "B": 0.2 })],
    velocities: Temperature(2),
    forces: [LennardJones(cutoff: 2.5, shift: true, coeffs: {
        ("A", "A"): (epsilon: 1, sigma: 1),
        ("A", "B"): (epsilon: 1.5, sigma: 0.8, cutoff: 2),
        ("B", "B"): (epsilon: 0.5, sigma: 0.88, cutoff: 2.2),
    })],
    run: [Nve(steps: 5000, dt: 0.005)]"#
        .to_owned()
}

/// As many particles as `lj-256k` has, in under a thousandth of the box.
fn droplet() -> String {
    format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, box: (lengths: (1000, 1000, 1000)),
        particles: [
            Lattice(kind: Fcc, density: 0.8442, species: "A", region: Sphere(center: (500, 500, 500), radius: 41.68)),
        ],
        velocities: Temperature(1.44), forces: [{LENNARD_JONES}], run: [Nve(steps: 5000, dt: 0.005)]"#
    )
}
