//! Checks on the text of every kernel that the engine generates.

use std::collections::BTreeSet;

use super::blueprint::Purpose;
use super::{Engine, audit};
use crate::backend::Controls;
use crate::gpu::{Gpu, GpuOptions};
use crate::scene::Scene;
use crate::system::Precision;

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

/// The entry point and the module of each kernel for [`SCENES`].
fn kernels(precision: Precision, withheld: wgpu::Features) -> Vec<(String, naga::Module)> {
    let gpu = Gpu::open(&GpuOptions { withheld, ..GpuOptions::default() }).unwrap();
    let mut sources = BTreeSet::new();
    for fields in SCENES {
        let scene = Scene::parse(&format!("(version: 1, {fields})"), "test.ron").unwrap();
        let mut engine = Engine::new(&gpu, &scene.system, &Controls::new(scene.stages[0].clone()), precision).unwrap();
        engine.prepare_rebuild().unwrap();
        engine.prepare(Purpose::Step).unwrap();
        engine.prepare(Purpose::PerAtom).unwrap();
        sources.extend(engine.resources.sources());
    }
    sources.into_iter().map(|(entry, text)| (entry, naga::front::wgsl::parse_str(&text).unwrap())).collect()
}

#[test]
fn no_kernel_calls_a_builtin_that_is_invalid_on_f64() {
    let bad = naga::front::wgsl::parse_str("fn bad(x: f64) -> f64 { return exp(x); }").unwrap();
    assert_eq!(audit::invalid_in_double(&bad).as_deref(), Some("exp"));
    for (entry, module) in kernels(Precision::Double, wgpu::Features::empty()) {
        assert_eq!(audit::invalid_in_double(&module), None, "in `{entry}`");
    }
}

#[test]
fn every_kernel_translates_to_msl_and_hlsl() {
    use naga::back::{hlsl, msl};
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    for (entry, module) in kernels(Precision::Mixed, wgpu::Features::SHADER_F64) {
        let without_f64 = Capabilities::all() - Capabilities::FLOAT64;
        let info = Validator::new(ValidationFlags::all(), without_f64).validate(&module).unwrap();
        let options = msl::Options { lang_version: (2, 4), ..Default::default() };
        let (_, translated) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(translated.entry_point_names.iter().all(Result::is_ok), "`{entry}` in MSL");
        let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_0, ..Default::default() };
        let translated =
            hlsl::Writer::new(&mut String::new(), &options, &Default::default()).write(&module, &info, None).unwrap();
        assert!(translated.entry_point_names.iter().all(Result::is_ok), "`{entry}` in HLSL");
    }
}
