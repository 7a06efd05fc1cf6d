use super::*;
use crate::expression::function::Unary;
use crate::expression::mathematics;
use crate::gpu::{Gpu, GpuOptions, Shared, Source};

/// Runs WGSL in one precision.
struct Bench {
    gpu: Gpu,
    double: bool,
}

impl Bench {
    fn all() -> Vec<Self> {
        let gpu = Gpu::open(&GpuOptions::default()).expect("the tests need a GPU adapter");
        let doubles = [false, true].into_iter().filter(|&double| !double || gpu.has(wgpu::Features::SHADER_F64));
        doubles.map(|double| Self { gpu: gpu.clone(), double }).collect()
    }

    fn epsilon(&self) -> f64 {
        if self.double { f64::EPSILON } else { f64::from(f32::EPSILON) }
    }

    fn rounded(&self, x: f64) -> f64 {
        if self.double { x } else { f64::from(x as f32) }
    }

    /// Maps each pair `x` by `body`, an expression that gives a `real2`.
    fn map(&self, functions: &str, body: &str, inputs: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let main = format!(
            "@group(0) @binding(0) var<storage, read_write> data: array<real2>;\n@compute @workgroup_size(1)
            fn main(@builtin(global_invocation_id) id: vec3u) {{ let x = data[id.x]; data[id.x] = {body}; }}"
        );
        let source = mathematics(Source::default(), self.double).generated(functions).generated(main);
        let bytes = self.gpu.run_in_place(&source, &Shared::encode(inputs, self.double), inputs.len() as u32);
        bytes.chunks(<[f64; 2]>::stride(self.double)).map(|pair| Shared::read(pair, self.double)).collect()
    }

    /// A law of r² at each distance.
    fn law(&self, law: &Law, constants: &[f64], distances: impl Iterator<Item = f64>) -> Vec<[f64; 2]> {
        // Adding a zero from the buffer keeps the compiler from folding the constants, as the engine's tables do.
        let constants: String =
            constants.iter().map(|&value| format!(", real({:?}) + zero", self.rounded(value))).collect();
        let call =
            format!("fn both(s: real, zero: real) -> real2 {{ let v = law(s{constants}); return real2(v[0], v[1]); }}");
        self.map(&(law.wgsl("law") + &call), "both(x.x, x.y)", &distances.map(|r| [r * r, 0.0]).collect::<Vec<_>>())
    }

    /// Checks `body` against `exact`, to a few units in the last place of the result or of the first argument.
    fn check(&self, body: &str, inputs: impl Iterator<Item = [f64; 2]>, exact: impl Fn(f64, f64) -> f64) {
        let inputs: Vec<[f64; 2]> = inputs.map(|pair| pair.map(|x| self.rounded(x))).collect();
        for (&[x, y], [found, _]) in inputs.iter().zip(self.map("", &format!("real2({body})"), &inputs)) {
            let expected = exact(x, y);
            let sensitivity = ((exact(x * (1.0 - 1e-9), y) - expected) / 1e-9).abs();
            let allowed = self.epsilon()
                * (5.0 * expected.abs() + 1.5 * sensitivity.min(1e3 * expected.abs() + x.abs()))
                + 1e-300;
            let agrees = if self.rounded(expected).is_finite() {
                (found - expected).abs() <= allowed || (!self.double && (found - expected).abs() < 1e-37)
            } else {
                found == self.rounded(expected) || (found.is_nan() && expected.is_nan())
            };
            assert!(agrees, "{body} at {x}, {y}, double {}: {found:e} is not {expected:e}", self.double);
        }
    }
}

fn spread(limit: f64) -> impl Iterator<Item = f64> + Clone {
    (-500..=500).map(move |index| limit * (f64::from(index) / 500.0).powi(3))
}

#[test]
fn functions_match_libm() {
    for bench in Bench::all() {
        for function in Unary::NAMED.into_iter().chain([Unary::Sign]) {
            let inputs = spread(1.0).chain(spread(8.0)).chain(spread(80.0)).map(|x| [x, 0.0]);
            bench.check(&format!("real_{}(x.x)", function.name()), inputs, |x, _| function.apply(x));
        }
        let decades = if bench.double { 300 } else { 37 };
        let sizes = (-decades..=decades).map(|power| 1.7 * 10f64.powi(power)).chain([f64::INFINITY]);
        bench.check("real_log(x.x)", sizes.clone().map(|x| [x, 0.0]), |x, _| x.ln());
        bench.check("real_exp(x.x)", sizes.flat_map(|x| [[x, 0.0], [-x, 0.0]]), |x, _| x.exp());
        let plane = || spread(3.0).step_by(20).flat_map(|x| (-6..=6).map(move |y| [x, 0.5 * f64::from(y)]));
        bench.check("real_atan2(x.x, x.y)", plane(), f64::atan2);
        bench.check("real_pow(x.x, x.y)", plane().filter(|[x, _]| *x == 0.0 || x.abs() > 0.05), f64::powf);
    }
}

#[test]
fn wgsl_matches_the_tape() {
    for bench in Bench::all() {
        for (formula, law, constants) in sample_laws() {
            for (r, found) in sample_distances().zip(bench.law(&law, &constants, sample_distances())) {
                for (found, expected) in found.into_iter().zip(at(&law, &constants, r)) {
                    assert_close(found, expected, 300.0 * bench.epsilon(), formula);
                }
            }
        }
    }
}

#[test]
fn steep_laws_and_zero_distances_stay_within_f32() {
    let bench = Bench::all().remove(0);
    let steep = "epsilon*((sigma/r)^50 - (sigma/r)^49)";
    for (formula, sigma) in [(LENNARD_JONES, 0.03), (LENNARD_JONES, 5000.0), (steep, 0.1), (steep, 34.0)] {
        let (law, constants) = compiled(&pair_force(formula, &[("epsilon", 1.0), ("sigma", sigma)], 3.0 * sigma));
        let [energy, slope] = bench.law(&law, &constants, [0.9 * sigma].into_iter())[0];
        let expected = at(&law, &constants, 0.9 * sigma);
        assert_close(energy / expected[0], 1.0, 1e-4, formula);
        assert_close(slope / expected[1], 1.0, 1e-4, formula);
    }
    let (law, constants) = compiled(&pair_force("0.5*a*cutoff*(1 - r/cutoff)^2", &[("a", 25.0)], 1.0));
    let [energy, slope] = bench.law(&law, &constants, [0.0].into_iter())[0];
    assert!(energy == 12.5 && slope.is_finite());
}

#[test]
fn stiff_laws_have_no_bias_in_f32() {
    let bench = Bench::all().remove(0);
    let bias =
        |found: Vec<[f64; 2]>, expected: f64| (found.iter().map(|pair| pair[0]).sum::<f64>() - expected) / 4000.0;
    let steps = || (0..4000).map(|index| f64::from(index) / 4000.0);
    // In f32, this rest length is short by 3.5e-8, and π is long by 8.7e-8.
    let law = Law::bonded("distance(p1, p2) - r0", 2, &["r0"], &Globals::new()).unwrap();
    let stretches = bench.law(&law, &law.constants(&[1.012]), steps().map(|step| 1.012 + 0.05 * step));
    let stretch = bias(stretches, steps().map(|step| 0.05 * step).sum());
    let points: Vec<[f64; 2]> = steps().map(|step| [(1.8 + step).sin(), (1.8 + step).cos()]).collect();
    let angle = bias(bench.map("", "real2(real_atan2(x.x, x.y))", &points), steps().map(|step| 1.8 + step).sum());
    assert!(stretch.abs() < 1e-8 && angle.abs() < 1e-8, "{stretch:e}, {angle:e}");
}
