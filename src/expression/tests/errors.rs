use super::*;

fn bonded(formula: &str) -> Result<Law, crate::expression::FormulaError> {
    Law::bonded(formula, 3, &["epsilon", "σ"], &Globals::new())
}

#[test]
fn a_mistake_is_named_and_placed() {
    for (formula, offset, message) in [
        ("", 0, "but the formula ends"),
        ("σ*epsilom", 3, "did you mean `epsilon`?"),
        ("1 + sqr(2)", 4, "did you mean `sqrt`?"),
        ("2 x1", 2, "expected an operator, but found `x1`"),
        ("(x1 + 1", 7, "expected an operator or `)`"),
        ("x1)", 2, "found `)`"),
        ("x1**2", 2, "`a^b`"),
        ("x1 + 1.2.3", 5, "`1.2.3` is not"),
        ("x1 + 1e999", 5, "not a finite number"),
        ("x1 + log(0)", 5, "never a finite number"),
        ("x1 # 2", 3, "`#` has no meaning"),
        ("exp", 0, "is a function"),
        ("min(x1)", 0, "takes 2 arguments, not 1"),
        ("distance(p1, p4)", 13, "`p1` to `p3`"),
        ("angle(p1, p2, p1)", 0, "3 different particles"),
        ("u; u = v; v = u", 14, "in terms of itself"),
        ("u; u = 1; u = 2", 10, "already has a meaning"),
        ("x1; u = nothing", 8, "unknown name `nothing`"),
        ("x1; 2", 4, "expected a definition"),
    ] {
        let error = bonded(formula).unwrap_err();
        assert!(error.offset == offset && error.message.contains(message), "{formula}: {error:?}");
    }
    let error = Law::pair(&pair_force("r", &[("r", 1.0)], 1.0)).unwrap_err();
    assert!(error.message.contains("two meanings"));
}

#[test]
fn size_is_limited_before_the_stack_is() {
    let chain = |count: usize, body: &str| {
        let step = |index: usize| format!("; u{} = {}", index + 1, body.replace('u', &format!("u{index}")));
        format!("w; w = {}; u0 = x1", (0..=count).map(|index| format!("u{index}")).collect::<Vec<_>>().join("+"))
            + &(0..count).map(step).collect::<String>()
    };
    for formula in ["(".repeat(9000), "-".repeat(9000), "x1^".repeat(4000), chain(400, "sin(u)")] {
        assert!(bonded(&formula).unwrap_err().message.contains("levels deep"));
    }
    assert!(bonded(&"x1+".repeat(9000)).unwrap_err().message.contains("bytes"));
    let deep = format!("{}x1{}", "1 + y1*sin(".repeat(62), ")".repeat(62));
    for formula in [deep, chain(150, "u*u"), chain(60, "u*u + u"), format!("{}x1", "x1+".repeat(4000))] {
        assert!(!bonded(&formula).unwrap().measures().is_empty());
    }
}

#[test]
fn a_formula_that_would_take_long_to_differentiate_is_refused() {
    let factors: Vec<String> = (1..1500).map(|number| format!("(x1+{number})")).collect();
    assert!(bonded(&factors.join("*")).unwrap_err().message.contains("too large"));
}

#[test]
fn users_names_never_reach_wgsl() {
    let law = Law::bonded("loop*x1^2 + fn", 1, &["loop"], &Globals::from([("fn".into(), 1.0)])).unwrap();
    assert!(!law.wgsl("law").contains("loop") && law.wgsl("law").matches("fn").count() == 1);
}
