use proptest::prelude::*;

use super::*;
use crate::cpu::{Column, Instructions};
use crate::expression::{Constants, Measure};

fn value(formula: &str, r: f64) -> [f64; 2] {
    let (law, constants) = compiled(&pair_force(formula, &[("a", 2.0), ("zero", 0.0)], 3.0));
    at(&law, &constants, r)
}

#[test]
fn operators_group_as_in_mathematics() {
    for (formula, expected) in [
        ("-a^2", -4.0),
        ("a^r^2", 512.0),
        ("a^-1*r", 1.5),
        ("r - a - 1", 0.0),
        ("12/r/a", 2.0),
        ("r - -a*+r", 9.0),
        ("1.5e1 + .5 + 2. + 1E-1", 17.6),
        ("step(r - 3) + step(zero) + step(-a)", 2.0),
        ("(a - r)^3 + (a - r)^a", 0.0),
        ("sqrt((a - r)^2)", 1.0),
        ("select(zero, 1, 2) + select(r, 10, 20)", 12.0),
        ("wrap(r + 4*pi)", 3.0),
        ("u; v = r + 1; u = v*a;", 8.0),
        ("cutoff + r^100/r^99", 6.0),
    ] {
        assert_close(value(formula, 3.0)[0], expected, 1e-14, formula);
    }
}

#[test]
fn a_batch_gives_what_the_tape_does_with_any_instructions() {
    let distances: Vec<f64> = sample_distances().skip(3).collect();
    for ((formula, law, constants), by) in
        sample_laws().flat_map(|law| [(law.clone(), Constants::Uniform), (law, Constants::ByLane)])
    {
        let batched = law.batched(by);
        let run = |instructions: Instructions, with_energy: bool| {
            instructions.choose();
            let mut columns = vec![Column::ZERO; batched.columns()];
            columns[0].iter_mut().zip(&distances).for_each(|(squared, r)| *squared = r * r);
            for (column, &constant) in columns[1..].iter_mut().zip(&constants).filter(|_| by == Constants::ByLane) {
                column.fill(constant);
            }
            let outputs = batched.run(&mut columns, distances.len(), &batched.uniforms(&constants, &[]), with_energy);
            outputs.iter().map(|&output| columns[output][..distances.len()].to_vec()).collect::<Vec<_>>()
        };
        let found = run(Instructions::Portable, true);
        for (lane, &r) in distances.iter().enumerate() {
            let [energy, slope] = at(&law, &constants, r);
            assert_close(found[0][lane], slope, 1e-13, formula);
            assert_close(found[1][lane], energy, 1e-13, formula);
        }
        for instructions in Instructions::available() {
            assert!(run(instructions, true) == found && run(instructions, false) == found[..1], "{formula}");
        }
    }
}

#[test]
fn slopes_match_finite_differences() {
    for (formula, law, constants) in sample_laws() {
        for r in sample_distances() {
            let difference = (at(&law, &constants, r + 1e-6)[0] - at(&law, &constants, r - 1e-6)[0]) / 2e-6;
            assert_close(2.0 * r * at(&law, &constants, r)[1], difference, 1e-7, formula);
        }
    }
}

#[test]
fn slopes_are_finite_where_the_mathematics_allows() {
    for (formula, r) in [
        ("0.5*a*(r - zero)^2", 0.0),
        ("0.5*a*(r - 1)^2", 0.0),
        ("a*(1 + cos(pi*r/cutoff))", 0.0),
        ("0.5*a*cutoff*(1 - r/cutoff)^2", 0.0),
        ("(r/a)^4 + (r/a)^3", 0.0),
        ("step(r - 2)*log(r - 2) + step(r - 3)*log(r - 2)*r", 1.0),
        ("(1 - step(2 - r))*sqrt(r - 2)", 1.0),
        ("select(zero, 1/zero + log(-r), r)", 1.0),
        ("max(0, r - 2)^0.3 + sqrt(max(r - 2, 0))", 1.0),
        ("min(1/r^12, 100)", 0.0),
        ("4*a*((zero/r)^12 - (zero/r)^6) + (zero/r)^a", 1.0),
    ] {
        assert!(value(formula, r).iter().all(|part| part.is_finite()), "{formula}: {:?}", value(formula, r));
    }
    assert!(!value("a/r", 0.0)[1].is_finite() && value("sqrt(r - 2)", 1.0)[0].is_nan());
}

#[test]
fn lennard_jones_is_as_short_as_by_hand() {
    let (law, _) = compiled(&pair_force(LENNARD_JONES, &[("epsilon", 1.0), ("sigma", 3.4)], 8.5));
    let text = law.wgsl("law");
    // The slope is worked out first, and is the last thing returned.
    let slope = text.rsplit(", ").next().unwrap().split(')').next().unwrap();
    let steps: Vec<&str> = text.lines().skip(1).collect();
    let steps = steps[..=steps.iter().position(|line| line.contains(&format!("let {slope} "))).unwrap()].concat();
    let counts = ["*", "/", "+", "real_"].map(|sign| steps.matches(sign).count());
    assert_eq!((law.constant_count(), counts), (2, [5, 1, 1, 0]), "{text}");
}

#[test]
fn a_law_vanishes_only_when_its_constants_leave_nothing() {
    let vanishes = |formula, a| {
        let (law, constants) = compiled(&pair_force(formula, &[("a", a), ("b", 2.0)], 3.0));
        law.vanishes(&constants)
    };
    for formula in ["4*a*((b/r)^12 - (b/r)^6)", "a*exp(-r/b)", "a*step(b - r)*(b - r)^2"] {
        assert!(vanishes(formula, 0.0) && !vanishes(formula, 1e-9), "{formula}");
    }
    for formula in ["a*r + 1/r", "exp(-a*r)", "a/r + b", "r^a"] {
        assert!(!vanishes(formula, 0.0), "{formula}");
    }
}

#[test]
fn even_powers_take_no_root() {
    let fene = sample_laws().filter(|(formula, ..)| formula.contains("log(1 -"));
    for (_, law, _) in fene {
        assert!(!law.wgsl("law").contains("root"), "{}", law.wgsl("law"));
    }
}

#[test]
fn shift_and_switch_match_closed_forms() {
    let plain = |r: f64| 4.0 * (r.powi(-12) - r.powi(-6));
    let mut force = pair_force(LENNARD_JONES, &[("epsilon", 1.0), ("sigma", 1.0)], 2.0);
    force.shift = true;
    let shifted = compiled(&force);
    force.switch = Some(1.5);
    let switched = compiled(&force);
    let faded = |r: f64| {
        let x = ((r - 1.5) / 0.5).max(0.0);
        plain(r) * (1.0 - 10.0 * x.powi(3) + 15.0 * x.powi(4) - 6.0 * x.powi(5))
    };
    for r in sample_distances() {
        assert_close(at(&shifted.0, &shifted.1, r)[0], plain(r) - plain(2.0), 1e-13, "shift");
        let [energy, slope] = at(&switched.0, &switched.1, r);
        assert_close(energy, faded(r), 1e-13, "switch");
        assert_close(2.0 * r * slope, (faded(r + 1e-6) - faded(r - 1e-6)) / 2e-6, 1e-8, "switch");
    }
}

#[test]
fn a_bonded_law_has_a_slope_for_each_measure() {
    let formula = "k*angle(p3, p2, p1)*angle(p1, p2, p3) + g*dihedral(p4, p3, p2, p1)*y2; unused = distance(p1, p4)";
    let law = Law::bonded(formula, 4, &["k"], &Globals::from([("g".into(), 0.0)])).unwrap();
    let coordinate = Measure::Coordinate { atom: 1, axis: 1 };
    assert_eq!(law.measures(), [coordinate, Measure::Angle([0, 1, 2]), Measure::Dihedral([0, 1, 2, 3])]);
    let mut slopes = [0.0; 3];
    let energy = law.evaluate(&[5.0, 2.0, -1.0], &law.constants(&[3.0]), &[7.0], &mut slopes);
    assert_eq!((energy, slopes), (-23.0, [-7.0, 12.0, 35.0]));
}

/// A value and its slope with respect to r, worked out with no simplification.
type Dual = [f64; 2];

/// Random formulas in `r` = 1.37, `a` = 2 and numbers, with their values.
fn formulas() -> impl Strategy<Value = (String, Dual)> {
    let leaves = [("r", [1.37, 1.0]), ("a", [2.0, 0.0]), ("2", [2.0, 0.0]), ("0.7", [0.7, 0.0]), ("1", [1.0, 0.0])];
    let leaf = (0..7usize).prop_map(move |index| leaves[index % 5]).prop_map(|(text, dual)| (text.to_owned(), dual));
    leaf.prop_recursive(5, 40, 2, |inner| {
        (0..12, inner.clone(), inner, -4..7).prop_map(
            |(kind, (s, [x, dx]), (t, [y, dy]), n): (i32, (_, Dual), (_, Dual), i32)| match kind {
                0 | 1 => (format!("({s} + {t})"), [x + y, dx + dy]),
                2 => (format!("({s} - 1.1*{t})"), [x - 1.1 * y, dx - 1.1 * dy]),
                3 | 4 => (format!("({s}*{t})"), [x * y, dx * y + x * dy]),
                5 if y.abs() > 0.01 => (format!("({s}/{t})"), [x / y, (dx - x * dy / y) / y]),
                6 | 7 if (0.2..5.0).contains(&x.abs()) => {
                    (format!("({s}^{n})"), [x.powi(n), f64::from(n) * x.powi(n - 1) * dx])
                }
                8 if x > 0.01 => (format!("sqrt({s})"), [x.sqrt(), 0.5 * dx / x.sqrt()]),
                9 if x.abs() < 3.0 => (format!("exp(-2*{s})"), [(-2.0 * x).exp(), -2.0 * dx * (-2.0 * x).exp()]),
                10 => (format!("(step({s} - 1.234)*{t})"), if x > 1.234 { [y, dy] } else { [0.0; 2] }),
                11 if (x - y).abs() > 0.01 => (format!("min({s}, {t})"), if x < y { [x, dx] } else { [y, dy] }),
                _ => (format!("(-{s})"), [-x, -dx]),
            },
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn simplifying_keeps_value_and_slope((formula, expected) in formulas()) {
        let bond = Law::bonded(&format!("{formula}; r = distance(p1, p2)"), 2, &["a"], &Globals::new()).unwrap();
        for [energy, slope] in [value(&formula, 1.37), at(&bond, &bond.constants(&[2.0]), 1.37)] {
            assert_close(energy, expected[0], 1e-9, &formula);
            assert_close(2.0 * 1.37 * slope, expected[1], 1e-9, &formula);
        }
    }
}
