//! What Direct3D and Metal ask of a module, as far as naga's own view of it can tell.
//!
//! FXC, which wgpu uses on Windows unless it finds a newer compiler, runs nowhere else. So the constructs that it is
//! known to reject are looked for here. The exception is a barrier that not every thread reaches, which is left to Tint.

use std::collections::HashSet;

use naga::back::{hlsl, msl};
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AddressSpace, Block, Expression, Function, Handle, Module, Statement, TypeInner};

/// What is wrong, and where in the module's text if that is known.
pub(super) type Finding = (Option<usize>, String);

/// Writes to a component, a column or an element of a struct's array at an index that is not a constant. FXC can
/// address none of them outside a buffer (X3500, X3511).
pub(super) fn writes_at_run_time_indices(module: &Module, info: &ModuleInfo) -> Vec<Finding> {
    let functions = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entry_points =
        module.entry_points.iter().enumerate().map(|(index, point)| (&point.function, info.get_entry_point(index)));
    let mut findings = Vec::new();
    for (function, info) in functions.chain(entry_points) {
        for_each_store(&function.body, &mut |pointer, span| {
            if let Some(target) = unaddressable(module, function, info, pointer) {
                let message = format!("FXC cannot write to {target} at an index that is found at run time");
                findings.push((span.to_range().map(|range| range.start), message));
            }
        });
    }
    findings
}

fn for_each_store(block: &Block, visit: &mut impl FnMut(Handle<Expression>, naga::Span)) {
    for (statement, span) in block.span_iter() {
        let inner = match statement {
            Statement::Store { pointer, .. } => {
                visit(*pointer, *span);
                continue;
            }
            Statement::Block(block) => vec![block],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Loop { body, continuing, .. } => vec![body, continuing],
            Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
            _ => continue,
        };
        inner.into_iter().for_each(|block| for_each_store(block, visit));
    }
}

/// What `pointer` reaches into at a run-time index, if FXC cannot do that.
fn unaddressable(
    module: &Module,
    function: &Function,
    info: &FunctionInfo,
    mut pointer: Handle<Expression>,
) -> Option<&'static str> {
    let pointee = |expression: Handle<Expression>| match *info[expression].ty.inner_with(&module.types) {
        TypeInner::Pointer { base, space } => Some((module.types[base].inner.clone(), space)),
        TypeInner::ValuePointer { size: Some(size), scalar, space } => {
            Some((TypeInner::Vector { size, scalar }, space))
        }
        _ => None,
    };
    let mut in_indexed_array = false;
    loop {
        let (base, at_run_time) = match function.expressions[pointer] {
            Expression::Access { base, index } => {
                (base, !matches!(function.expressions[index], Expression::Literal(_)))
            }
            Expression::AccessIndex { base, .. } => (base, false),
            _ => return None,
        };
        match pointee(base)? {
            (_, AddressSpace::Storage { .. }) => return None,
            (TypeInner::Vector { .. }, _) if at_run_time => return Some("a vector"),
            (TypeInner::Matrix { .. }, _) if at_run_time => return Some("a matrix"),
            (TypeInner::Array { .. }, AddressSpace::Function | AddressSpace::Private) => {
                in_indexed_array |= at_run_time
            }
            (TypeInner::Struct { .. }, _) if in_indexed_array => return Some("an array in a struct"),
            _ => {}
        }
        pointer = base;
    }
}

/// Failures to translate for Metal and Direct3D, and functions that the HLSL defines twice. naga writes one for the
/// zero of each type, and takes an alias for another type: so `vec3f()` and `real3()` cannot share a module.
pub(super) fn faults_in_translation(module: &Module, info: &ModuleInfo) -> Vec<Finding> {
    let mut faults = Vec::new();
    let options = msl::Options { lang_version: (2, 4), ..Default::default() };
    match msl::write_string(module, info, &options, &Default::default()) {
        Ok((_, written)) => faults.extend(written.entry_point_names.into_iter().filter_map(Result::err).map(in_msl)),
        Err(error) => faults.push(in_msl(error)),
    }
    let (mut text, options) =
        (String::new(), hlsl::Options { shader_model: hlsl::ShaderModel::V6_0, ..Default::default() });
    match hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, info, None) {
        Ok(written) => faults.extend(written.entry_point_names.into_iter().filter_map(Result::err).map(in_hlsl)),
        Err(error) => faults.push(in_hlsl(error)),
    }
    let mut defined = HashSet::new();
    let signatures = text.lines().filter(|line| line.starts_with(char::is_alphabetic) && line.ends_with(") {"));
    let repeated = signatures.filter(|line| !defined.insert(*line));
    faults.extend(repeated.map(|line| in_hlsl(format_args!("`{}` is defined twice", line.trim_end_matches(" {")))));
    faults.into_iter().map(|fault| (None, fault)).collect()
}

fn in_msl(fault: impl std::fmt::Display) -> String {
    format!("in Metal's language: {fault}")
}

fn in_hlsl(fault: impl std::fmt::Display) -> String {
    format!("in HLSL: {fault}")
}

#[test]
fn what_fxc_rejects_is_found() {
    let findings = |body: &str| {
        let (module, info) = crate::gpu::Source::default()
            .generated(
                "alias real3 = vec3<f32>;\nstruct Row { cells: array<f32, 4> }\nvar<storage, read_write> kept: Row;",
            )
            .generated("@compute @workgroup_size(1) fn main(@builtin(local_invocation_index) at: u32) {")
            .generated(format!(
                "var vector = real3(); var matrix: mat2x2f; var row: Row; var rows: array<Row, 2>; {body} }}"
            ))
            .validate()
            .unwrap();
        [writes_at_run_time_indices(&module, &info), faults_in_translation(&module, &info)].concat()
    };
    assert_eq!(
        findings("vector[1] = vector[at]; rows[at].cells[0] = 1.0; kept.cells[at] = 1.0; vector = vec3f(0.0);"),
        []
    );
    for (body, expected) in [
        ("if at > 0u { vector[at] += 1.0; }", "a vector"),
        ("loop { matrix[0][at] = 1.0; }", "a vector"),
        ("matrix[at].x = 1.0;", "a matrix"),
        ("row.cells[at] = 1.0;", "an array in a struct"),
        ("vector = max(vector, real3()) + min(vector, vec3f());", "`float3 ZeroValuefloat3()` is defined twice"),
    ] {
        assert!(matches!(&findings(body)[..], [(_, message)] if message.contains(expected)), "{body}");
    }
}
