//! Finds the built-in functions that naga accepts on f64 but compiles to invalid code.

use naga::{Expression, MathFunction, ScalarKind};

/// The WGSL name of the first such call in `module`.
pub(in crate::engine) fn invalid_in_double(module: &naga::Module) -> Option<String> {
    use MathFunction::*;
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::empty(), naga::valid::Capabilities::all());
    let info = validator.validate(module).ok()?;
    let functions = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entry_points =
        module.entry_points.iter().enumerate().map(|(index, point)| (&point.function, info.get_entry_point(index)));
    functions.chain(entry_points).find_map(|(function, info)| {
        function.expressions.iter().find_map(|(_, expression)| {
            let &Expression::Math { fun, arg, .. } = expression else { return None };
            let scalar = info[arg].ty.inner_with(&module.types).scalar()?;
            let transcendental = matches!(
                fun,
                Exp | Exp2
                    | Log
                    | Log2
                    | Pow
                    | Sin
                    | Cos
                    | Tan
                    | Sinh
                    | Cosh
                    | Tanh
                    | Asin
                    | Acos
                    | Atan
                    | Atan2
                    | Asinh
                    | Acosh
                    | Atanh
                    | Frexp
            );
            (transcendental && scalar.kind == ScalarKind::Float && scalar.width == 8)
                .then(|| format!("{fun:?}").to_lowercase())
        })
    })
}
