//! Code for the part of electrostatics that is summed over pairs.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

use super::Generator;
use crate::engine::pme::Ewald;
use crate::error::{Error, Result};
use crate::gpu::shader;
use crate::system::{CoulombForce, CoulombMethod};

impl Generator<'_> {
    pub(super) fn coulomb(&mut self, force: &CoulombForce) -> Result<()> {
        self.require(shader!("engine/forces/coulomb.wgsl"));
        let (terms, energy) = (force.terms(), self.energy());
        let tables = &mut self.code.tables;
        let (strength, alpha) = (tables.scalar(self.system.units.coulomb()), tables.scalar(terms.alpha));
        let inside = format!("counts & (squared < {})", tables.scalar(force.cutoff * force.cutoff));
        let rest = tables.scalar_list(&[terms.constant, terms.linear, terms.quadratic]);
        let rest = format!("coulomb_polynomial(squared, real3({rest}))");
        let weighted = "select(real2(), weights.y * bare_coulomb(squared), weights.y != 0.0)";
        let law = match force.method {
            CoulombMethod::Pme { tolerance } => {
                let mut law = format!("damped_coulomb(squared, {alpha})");
                if let Some(fit) = fit_smeared_slope(terms.alpha, force.cutoff, tolerance).filter(|_| !self.double) {
                    let horner = (fit.iter().rev().map(|&term| tables.scalar(term)))
                        .reduce(|higher, term| format!("fma({higher}, t, {term})"))
                        .unwrap_or_default();
                    let scale = tables.scalar(2.0 / (force.cutoff * force.cutoff));
                    let name = format!("smeared_slope_{}", self.index);
                    self.code.forces.laws += &format!(
                        "fn {name}(squared: real) -> real {{\nlet t = squared * {scale} - 1.0;\nreturn {horner};\n}}\n"
                    );
                    law = format!("real2({law}.x, bare_coulomb(squared).y - {name}(squared))");
                }
                // The mesh counts every pair, so a special one has its smeared part taken back at any distance.
                format!(
                    "if weights.y != 1.0 {{
                        law = {weighted} - smeared_coulomb(squared, {alpha});
                    }} else if {inside} {{
                        law = {law};
                    }}"
                )
            }
            _ if terms.screened => format!(
                "if {inside} {{
                    law = {rest};
                    if weights.y != 1.0 {{
                        law += {weighted} - smeared_coulomb(squared, {alpha});
                    }} else {{
                        law += damped_coulomb(squared, {alpha});
                    }}
                }}"
            ),
            // A weighted pair is what OpenMM calls an exception, which feels no field.
            CoulombMethod::ReactionField { .. } => {
                format!("if {inside} {{\nlaw = {weighted} + select(real2(), {rest}, weights.y == 1.0);\n}}")
            }
            _ => {
                format!("if {inside} & (weights.y != 0.0) {{\nlaw = weights.y * (bare_coulomb(squared) + {rest});\n}}")
            }
        };
        // Neutral particles may coincide, where the law is infinite.
        self.code.forces.pair += &format!(
            "{{
                let charges = {strength} * kinds[me.kind].charge * kinds[other.kind].charge;
                var law = real2();
                if charges != 0.0 {{
                    {law}
                }}
                {energy} += 0.5 * charges * law.x;
                slope += charges * law.y;
            }}\n"
        );
        let own = tables.scalar(terms.own);
        self.code.forces.single +=
            &format!("{energy} += {own} * {strength} * kinds[me.kind].charge * kinds[me.kind].charge;\n");
        match force.method {
            CoulombMethod::Pme { tolerance } => self.mesh(terms.alpha, tolerance),
            _ => Ok(()),
        }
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

/// The slope of erf(αr)/r against r².
fn smeared_slope(alpha: f64, squared: f64) -> f64 {
    let distance = squared.sqrt();
    0.5 * (FRAC_2_SQRT_PI * alpha * (-alpha * alpha * squared).exp() - libm::erf(alpha * distance) / distance) / squared
}

/// The shortest polynomial in t = 2r²/cutoff² − 1 that gives [`smeared_slope`] well within `tolerance`, as its
/// coefficients from the constant up. It costs a third of an `erfc` and an `exp`.
fn fit_smeared_slope(alpha: f64, cutoff: f64, tolerance: f64) -> Option<Vec<f64>> {
    const NODES: usize = 48;
    const MOST_TERMS: usize = 20;
    let node = |index: usize| PI * (index as f64 + 0.5) / NODES as f64;
    let value = |index: usize| smeared_slope(alpha, 0.5 * cutoff * cutoff * (1.0 + node(index).cos()));
    let projection =
        |order: usize| (0..NODES).map(|index| value(index) * (order as f64 * node(index)).cos()).sum::<f64>();
    let chebyshev: Vec<f64> =
        (0..NODES).map(|order| projection(order) * if order == 0 { 1.0 } else { 2.0 } / NODES as f64).collect();
    // The sum over pairs already drops `tolerance` of the bare force at the cutoff; the fit may err by a tenth of that.
    let allowed = 0.1 * tolerance * 0.5 / cutoff.powi(3);
    let count =
        (2..=MOST_TERMS).find(|&count| chebyshev[count..].iter().map(|term| term.abs()).sum::<f64>() < allowed)?;

    let (mut powers, mut previous, mut current) = (vec![0.0; count], vec![0.0; count + 1], vec![0.0; count + 1]);
    // T(−1) equals T(1), which starts the recurrence.
    (previous[1], current[0]) = (1.0, 1.0);
    for weight in &chebyshev[..count] {
        powers.iter_mut().zip(&current).for_each(|(power, term)| *power += weight * term);
        let next =
            (0..=count).map(|power| if power > 0 { 2.0 * current[power - 1] } else { 0.0 } - previous[power]).collect();
        previous = std::mem::replace(&mut current, next);
    }
    Some(powers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_stays_within_a_tenth_of_the_tolerance() {
        for (cutoff, tolerance) in [(0.9, 5e-4), (9.0, 1e-5), (12.0, 1e-2)] {
            let alpha = crate::system::ewald::alpha(cutoff, tolerance);
            let fit = fit_smeared_slope(alpha, cutoff, tolerance).unwrap();
            for squared in (1..=100).map(|hundredths| f64::from(hundredths) / 100.0 * cutoff * cutoff) {
                let t = 2.0 * squared / (cutoff * cutoff) - 1.0;
                let error = fit.iter().rfold(0.0, |sum, term| sum * t + term) - smeared_slope(alpha, squared);
                assert!(error.abs() < 0.1 * tolerance * 0.5 / cutoff.powi(3), "{error} at {squared}");
            }
        }
    }
}
