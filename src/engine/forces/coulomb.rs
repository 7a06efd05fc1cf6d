//! Code for the part of electrostatics that is summed over pairs.

use super::generator::Generator;
use super::pme;
use super::screening::Screening;
use super::tables::choose;
use crate::error::Result;
use crate::gpu::shaders::engine::forces;
use crate::system::{CoulombForce, CoulombMethod};

/// A special pair's share of the bare force. It may have none, and then its particles may coincide.
const WEIGHTED: &str = "select(real2(), weights.y * bare_coulomb(squared), weights.y != 0.0)";

pub(super) fn add(generator: &mut Generator<'_>, force: &CoulombForce) -> Result<()> {
    generator.import(&forces::COULOMB);
    let (terms, energy) = (force.terms(), generator.energy());
    let tables = &mut generator.code.tables;
    let (strength, alpha) = (tables.scalar(generator.field.units.coulomb()), tables.scalar(terms.alpha));
    let inside = format!("counts & (squared < {})", tables.scalar(force.cutoff * force.cutoff));
    let rest = tables.scalar_list(&[terms.constant, terms.linear, terms.quadratic]);
    let rest = format!("coulomb_polynomial(squared, real3({rest}))");
    let own = tables.scalar(terms.own);
    let charges = charges(generator, &strength);
    // Neutral particles may coincide, where the law is infinite.
    let add_law = |law: &str| {
        format!(
            "let charges = {charges};
                var law = real2();
                if charges != 0.0 {{
                    {law}
                }}
                {energy} += 0.5 * charges * law.x;
                slope += charges * law.y;"
        )
    };
    let pair = match force.method {
        CoulombMethod::Pme { tolerance } => {
            // The mesh counts every pair, so a special one has its smeared part taken back at any distance.
            let special = add_law(&format!("law = {WEIGHTED} - smeared_coulomb(squared, {alpha});"));
            let fit = if generator.double { None } else { Screening::fit(terms.alpha, force.cutoff, tolerance) };
            let plain = match fit {
                Some(screening) => fitted_pair(generator, &screening, &strength, &alpha, &inside),
                None => add_law(&format!("if {inside} {{\nlaw = damped_coulomb(squared, {alpha});\n}}")),
            };
            format!("if weights.y != 1.0 {{\n{special}\n}} else {{\n{plain}\n}}")
        }
        _ if terms.screened => add_law(&format!(
            "if {inside} {{
                    law = {rest};
                    if weights.y != 1.0 {{
                        law += {WEIGHTED} - smeared_coulomb(squared, {alpha});
                    }} else {{
                        law += damped_coulomb(squared, {alpha});
                    }}
                }}"
        )),
        // A weighted pair is what OpenMM calls an exception, which feels no field.
        CoulombMethod::ReactionField { .. } => {
            add_law(&format!("if {inside} {{\nlaw = {WEIGHTED} + select(real2(), {rest}, weights.y == 1.0);\n}}"))
        }
        _ => add_law(&format!(
            "if {inside} & (weights.y != 0.0) {{\nlaw = weights.y * (bare_coulomb(squared) + {rest});\n}}"
        )),
    };
    generator.code.bodies.pair += &format!("{{\n{pair}\n}}\n");
    generator.code.bodies.single +=
        &format!("{energy} += {own} * {strength} * properties_of(me).charge * properties_of(me).charge;\n");
    match force.method {
        CoulombMethod::Pme { tolerance } => pme::add(generator, terms.alpha, tolerance),
        _ => Ok(()),
    }
}

/// The product of a pair's charges and `scale`.
fn charges(generator: &Generator<'_>, scale: &str) -> String {
    let times = |row: &str| format!("{scale} * properties_of(me).charge * property_table[{row}].charge");
    // Two products can wait in registers, which spares a load for each pair.
    match generator.properties.rows.len() {
        2 => choose("other.row", ["0", "1"].into_iter().map(times)),
        _ => times("other.row"),
    }
}

/// A plain pair under PME. It has no branch, so that the compiler can interleave the work of several pairs.
fn fitted_pair(
    generator: &mut Generator<'_>,
    screening: &Screening,
    strength: &str,
    alpha: &str,
    inside: &str,
) -> String {
    let (name, energy) = (format!("screening_{}", generator.index), generator.energy());
    generator.code.bodies.laws += &screening.wgsl(&name, &mut generator.code.tables);
    let charges = charges(generator, &format!("-0.5 * {strength}"));
    let has_neutral = generator.properties.rows.iter().any(|row| row.charge == 0.0);
    let charged = if has_neutral { " & (scale != 0.0)" } else { "" };
    format!(
        "let scale = {charges};
            let felt = {inside}{charged};
            let inverse = inverseSqrt(squared);
            {energy} -= select(0.0, scale * damped_coulomb(squared, {alpha}).x, felt);
            slope += select(0.0, scale * fma(inverse, inverse * inverse, -{name}(squared)), felt);"
    )
}
