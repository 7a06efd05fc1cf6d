//! Checks on the text of every kernel that the engine generates.

use super::forces::invalid_in_double;
use crate::gpu::{Gpu, GpuOptions};
use crate::scene::Scene;
use crate::system::Precision;
use crate::{Request, Simulation};

/// Between them, these cover PME, both constraint solvers, the global thermostats, formulas and ellipsoids.
const SCENES: [&str; 3] = [
    r#"units: Md, particles: [Water(model: Spce, count: 64)], run: [
        Npt(steps: 1, dt: 0.002, temperature: 300, tau: 1, pressure: 1, tau_p: 1, compressibility: 4.5e-5)]"#,
    r#"units: Lj, species: { "A": (charge: 0.1) }, box: (lengths: (9, 9, 9), tilt: (2, 0, 1)),
    particles: [Chains(count: 3, length: 9, species: "A", bond: "b", bond_length: 1)],
    constraints: [Bonds(["b"])],
    forces: [
        Dpd(cutoff: 1, temperature: 1, coeffs: { ("A", "A"): (a: 25, gamma: 4.5) }),
        Coulomb(cutoff: 3, method: Dsf(alpha: 0.5)),
        HarmonicBond(coeffs: { "b": (k: 100, r0: 1) }),
        CustomBonded(energy: "cos(dihedral(p1, p2, p3, p4)) * exp(-angle(p1, p2, p3))^1.5 + tanh(x1)", terms: [(atoms: [1, 2, 3, 4])]),
    ],
    run: [NoseHoover(steps: 1, dt: 0.01, temperature: 1, tau: 1, deform: (xy: 0.1))]"#,
    r#"units: Lj, species: { "A": (shape: (1, 1, 3)) },
    particles: [Lattice(kind: Sc, constant: 3.2, repeat: (4, 4, 4), species: "A")],
    forces: [GayBerne(cutoff: 4, gamma: 1, upsilon: 1, mu: 2, wells: { "A": (1, 1, 0.2) }, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) })],
    run: [Langevin(steps: 1, dt: 0.001, temperature: 1, tau: 1)]"#,
];

/// The entry point and the module of each kernel for [`SCENES`], in double precision.
fn kernels() -> Vec<(String, naga::Module)> {
    let gpu = Gpu::open(&GpuOptions::default()).unwrap();
    for fields in SCENES {
        let scene = Scene::parse(&format!("(version: 1, {fields})"), "test.ron").unwrap();
        let mut simulation =
            Simulation::new(scene.system, scene.stages, &gpu.clone().into(), Precision::Double).unwrap();
        simulation.get_ready().unwrap();
        simulation.observe(Request::EVERYTHING).unwrap();
    }
    gpu.kernels
        .sources()
        .into_iter()
        .map(|(entry, text)| (entry, naga::front::wgsl::parse_str(&text).unwrap()))
        .collect()
}

#[test]
fn no_kernel_calls_a_builtin_that_is_invalid_on_f64() {
    let bad = naga::front::wgsl::parse_str("fn bad(x: f64) -> f64 { return exp(x); }").unwrap();
    assert_eq!(invalid_in_double(&bad).as_deref(), Some("exp"));
    for (entry, module) in kernels() {
        assert_eq!(invalid_in_double(&module), None, "in `{entry}`");
    }
}
