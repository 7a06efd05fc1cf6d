//! Code for the part of electrostatics that is summed over pairs.

use super::Generator;
use super::screening::Screening;
use super::tables::choose;
use crate::engine::pme::Ewald;
use crate::error::{Error, Result};
use crate::gpu::shader;
use crate::system::{CoulombForce, CoulombMethod};

/// A special pair's share of the bare force. It may have none, and then its particles may coincide.
const WEIGHTED: &str = "select(real2(), weights.y * bare_coulomb(squared), weights.y != 0.0)";

impl Generator<'_> {
    pub(super) fn coulomb(&mut self, force: &CoulombForce) -> Result<()> {
        self.require(shader!("engine/forces/coulomb.wgsl"));
        let (terms, energy) = (force.terms(), self.energy());
        let tables = &mut self.code.tables;
        let (strength, alpha) = (tables.scalar(self.system.units.coulomb()), tables.scalar(terms.alpha));
        let inside = format!("counts & (squared < {})", tables.scalar(force.cutoff * force.cutoff));
        let rest = tables.scalar_list(&[terms.constant, terms.linear, terms.quadratic]);
        let rest = format!("coulomb_polynomial(squared, real3({rest}))");
        let own = tables.scalar(terms.own);
        let charges = self.charges(&strength);
        // Neutral particles may coincide, where the law is infinite.
        let add = |law: &str| {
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
                let special = add(&format!("law = {WEIGHTED} - smeared_coulomb(squared, {alpha});"));
                let fit = if self.double { None } else { Screening::fit(terms.alpha, force.cutoff, tolerance) };
                let plain = match fit {
                    Some(screening) => self.fitted_pair(&screening, &strength, &alpha, &inside),
                    None => add(&format!("if {inside} {{\nlaw = damped_coulomb(squared, {alpha});\n}}")),
                };
                format!("if weights.y != 1.0 {{\n{special}\n}} else {{\n{plain}\n}}")
            }
            _ if terms.screened => add(&format!(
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
                add(&format!("if {inside} {{\nlaw = {WEIGHTED} + select(real2(), {rest}, weights.y == 1.0);\n}}"))
            }
            _ => add(&format!(
                "if {inside} & (weights.y != 0.0) {{\nlaw = weights.y * (bare_coulomb(squared) + {rest});\n}}"
            )),
        };
        self.code.forces.pair += &format!("{{\n{pair}\n}}\n");
        self.code.forces.single +=
            &format!("{energy} += {own} * {strength} * kinds[me.kind].charge * kinds[me.kind].charge;\n");
        match force.method {
            CoulombMethod::Pme { tolerance } => self.mesh(terms.alpha, tolerance),
            _ => Ok(()),
        }
    }

    /// The product of a pair's charges and `scale`.
    fn charges(&self, scale: &str) -> String {
        let times = |kind: &str| format!("{scale} * kinds[me.kind].charge * kinds[{kind}].charge");
        // Two products can wait in registers, which spares a load for each pair.
        match self.kinds.records.len() {
            2 => choose("other.kind", ["0", "1"].into_iter().map(times)),
            _ => times("other.kind"),
        }
    }

    /// A plain pair under PME. It has no branch, so that the compiler can interleave the work of several pairs.
    fn fitted_pair(&mut self, screening: &Screening, strength: &str, alpha: &str, inside: &str) -> String {
        let (name, energy) = (format!("screening_{}", self.index), self.energy());
        self.code.forces.laws += &screening.wgsl(&name, &mut self.code.tables);
        let charges = self.charges(&format!("-0.5 * {strength}"));
        let has_neutral = self.kinds.records.iter().any(|kind| kind.charge == 0.0);
        let charged = if has_neutral { " & (scale != 0.0)" } else { "" };
        format!(
            "let scale = {charges};
            let felt = {inside}{charged};
            let inverse = inverseSqrt(squared);
            {energy} -= select(0.0, scale * damped_coulomb(squared, {alpha}).x, felt);
            slope += select(0.0, scale * fma(inverse, inverse * inverse, -{name}(squared)), felt);"
        )
    }

    /// Takes up what the kernels of [`pme`](crate::engine::pme) find.
    fn mesh(&mut self, alpha: f64, tolerance: f64) -> Result<()> {
        if self.code.ewald.replace(Ewald { alpha, tolerance, coulomb: self.system.units.coulomb() }).is_some() {
            return Err(Error::input("on the GPU, only one force can use PME"));
        }
        self.require(shader!("engine/pme/results.wgsl"));
        self.code.forces.single += &format!("{{\nlet share = add_mesh(me);\n{} += share;\n}}\n", self.energy());
        Ok(())
    }
}
