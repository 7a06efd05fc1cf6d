//! Bonded laws that users write in WGSL.
//!
//! A snippet is checked alone, where it can see nothing of the engine. It then joins the kernel with all its own
//! names changed, so that it clashes neither with the engine nor with another snippet.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use super::audit::invalid_in_double;
use super::generator::{Generator, separation};
use crate::error::{Error, Result};
use crate::expression::mathematics;
use crate::gpu::Source;
use crate::system::BondedForce;

pub(super) fn term(
    generator: &mut Generator<'_>,
    force: &BondedForce,
    path: &Path,
    text: &str,
    buffers: &IndexMap<String, Vec<f64>>,
    row_index: &str,
) -> Result<String> {
    let in_file = |error: Error| error.at(path, None, None);
    let (arity, suffix, energy) = (force.arity, format!("_of_force_{}", generator.index), generator.energy());
    let fields: Vec<&String> = force.parameters.iter().chain(force.globals.keys()).collect();
    fields.iter().copied().chain(buffers.keys()).try_for_each(|name| check_name(name)).map_err(in_file)?;
    let fields: String = fields.iter().map(|name| format!("    {name}: real,\n")).collect();
    let mut declarations = format!(
        "struct Term {{\n    origin: real3,\n    positions: array<real3, {arity}>,\n{fields}}}\n\
             struct Outcome {{\n    energy: real,\n    forces: array<real3, {arity}>,\n}}\n"
    );
    for (name, values) in buffers {
        let (first, last) = (generator.code.tables.append(values), values.len().saturating_sub(1));
        declarations += &format!(
            "fn {name}(index: u32) -> real {{\n    return coefficient_at(4u * {first}u + min(index, {last}u));\n}}\n"
        );
    }
    let file = path.display().to_string();
    let names = declared_names(&declarations, (&file, text), generator.double)?;
    generator.code.snippets.push(("generated WGSL".into(), rename(&declarations, &names, &suffix)));
    generator.code.snippets.push((file, rename(text, &names, &suffix)));

    let row = generator.code.tables.rows("row", row_index, &force.rows);
    let values = [row.columns, generator.code.tables.globals(&force.globals, generator.field.ramps)].concat();
    let mut body = row.loads + "let at_0 = real3();\n";
    let separation = separation(force.periodic);
    for place in 1..arity {
        body += &format!("let at_{place} = at_{0} + {separation}(p{place}, p{0});\n", place - 1);
    }
    let positions: Vec<_> = (0..arity).map(|place| format!("at_{place}")).collect();
    let arguments =
        [vec!["unwrapped(p0)".into(), format!("array<real3, {arity}>({})", positions.join(", "))], values].concat();
    body += &format!("let outcome = bonded{suffix}(Term{suffix}({}));\n", arguments.join(", "));
    body += &format!("{energy} += share * outcome.energy;\n");
    for place in 0..arity {
        body += &format!("add_gradient(role, share, NONE, {place}u, at_{place}, -outcome.forces[{place}]);\n");
    }
    Ok(body)
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// A name goes into WGSL as it is, so it must be nothing but a name.
fn check_name(name: &str) -> Result<()> {
    let probe = format!("struct Probe {{ origin: u32, positions: u32, {name}: u32 }}");
    if name.chars().all(is_word) && naga::front::wgsl::parse_str(&probe).is_ok() {
        return Ok(());
    }
    Err(Error::input(format!(
        "`{}` cannot name a parameter, global or buffer in WGSL; choose another name",
        name.escape_debug()
    )))
}

/// Checks the snippet, and gives the names that it and its `declarations` declare at the top level.
fn declared_names(declarations: &str, (file, text): (&str, &str), double: bool) -> Result<HashSet<String>> {
    let library = mathematics(Source::default(), double)
        .generated("fn coefficient_at(index: u32) -> real { return real(index); }");
    let (known, _) = library.validate()?;
    let (module, _) = library.generated(declarations).verbatim(file, text).validate()?;
    let refuse = |message: &str| Err(Error::input(message).at(file, None, None));
    if !module.global_variables.is_empty() || !module.entry_points.is_empty() || !module.overrides.is_empty() {
        return refuse(
            "a bonded snippet may declare functions, structs and constants, but no variables or entry points",
        );
    }
    let type_name = |handle: naga::Handle<naga::Type>| module.types[handle].name.as_deref();
    let fits = |function: &naga::Function| {
        function.name.as_deref() == Some("bonded")
            && matches!(&function.arguments[..], [term] if type_name(term.ty) == Some("Term"))
            && function.result.as_ref().is_some_and(|result| type_name(result.ty) == Some("Outcome"))
    };
    if !module.functions.iter().any(|(_, function)| fits(function)) {
        return refuse("the snippet must declare `fn bonded(term: Term) -> Outcome`");
    }
    if double && let Some(builtin) = invalid_in_double(&module) {
        return refuse(&format!("WGSL's `{builtin}` does not work in double precision; call `real_{builtin}`"));
    }
    // Abstract constants and aliases leave no trace in the module, so names are taken from the text.
    let mut names: HashSet<String> = [declarations, text].into_iter().flat_map(top_level_names).collect();
    names.retain(|name| known.functions.iter().all(|(_, function)| function.name.as_ref() != Some(name)));
    Ok(names)
}

/// The words that follow `fn`, `struct`, `const` or `alias` outside comments.
fn top_level_names(text: &str) -> Vec<String> {
    let code = text.lines().map(|line| line.split("//").next().unwrap_or_default());
    let words: Vec<&str> =
        code.flat_map(|line| line.split(|character| !is_word(character))).filter(|word| !word.is_empty()).collect();
    let declares = |pair: &&[&str]| ["fn", "struct", "const", "alias"].contains(&pair[0]);
    words.windows(2).filter(declares).map(|pair| pair[1].to_owned()).collect()
}

/// Adds `suffix` to every use of `names` but as a member, which keeps every line in its place.
fn rename(text: &str, names: &HashSet<String>, suffix: &str) -> String {
    let mut renamed = String::new();
    let mut in_struct = false;
    let mut after_dot = false;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            _ if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            _ if is_word(first) => rest.find(|character| !is_word(character)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        let is_member = after_dot || (in_struct && rest.trim_start().starts_with(':'));
        renamed += token;
        if names.contains(token) && !is_member {
            renamed += suffix;
        }
        in_struct = token == "struct" || (in_struct && token != "}");
        after_dot = token == "." || (after_dot && first.is_whitespace());
    }
    renamed
}
