//! Code for the part of electrostatics that is summed over pairs.

use super::charges::{WEIGHTED, charges};
use super::generator::Generator;
use super::pme;
use crate::error::Result;
use crate::gpu::shaders::engine::forces;
use crate::system::{CoulombForce, CoulombMethod};

pub(super) fn add(generator: &mut Generator<'_>, force: &CoulombForce) -> Result<()> {
    generator.import(&forces::COULOMB);
    if let CoulombMethod::Pme { tolerance } = force.method {
        return pme::add(generator, force.cutoff, tolerance);
    }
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
    Ok(())
}
