//! Code for the embedded-atom method: one pass for the densities, and one for the forces.

use super::Generator;
use crate::gpu::shader;
use crate::system::{EamForce, Spline};

impl Generator<'_> {
    /// Stores one spline for each species, and gives the row of the first header.
    fn species_splines(&mut self, splines: &[Spline]) -> usize {
        let headers: Vec<f64> = splines.iter().flat_map(|spline| self.code.tables.spline(spline)).collect();
        self.code.tables.append(&headers)
    }

    pub(super) fn eam(&mut self, force: &EamForce) {
        let (densities, embeddings) = (self.species_splines(&force.density), self.species_splines(&force.embedding));
        self.require(shader!("engine/forces/eam.wgsl"));
        let highest: Vec<f64> = force.embedding.iter().map(Spline::straight_from).collect();
        let highest = format!("coefficient_at({}u + me.species)", 4 * self.code.tables.append(&highest));
        let row = self.code.tables.pair_rows(&force.scaled_pair, |tables, spline| tables.spline(spline));
        let (loads, header, energy) = (&row.loads, row.columns.join(", "), self.energy());
        let squared_cutoff = self.code.tables.scalar(force.cutoff * force.cutoff);
        let inside = format!("counts & (squared < {squared_cutoff}) & (weights.x != 0.0)");
        let first = format!("{}u * settings.count", self.code.embeddings);
        self.code.embeddings += 1;

        self.code.densities.pair += &format!(
            "if {inside} {{\n{energy} += eam_spline(coefficients[{densities}u + other.species], sqrt(squared)).x;\n}}\n"
        );
        // Each force adds its line before the closing brace.
        let laws = &mut self.code.densities.laws;
        let opening = laws.strip_suffix("}\n").unwrap_or("fn store_embeddings(me: Particle) {\n");
        *laws = format!(
            "{opening}embedding[{first} + me.slot] = eam_embedding(coefficients[{embeddings}u + me.species], {highest}, {energy});\n}}\n"
        );

        self.code.forces.single += &format!("{energy} += embedding[{first} + me.slot].x;\n");
        self.code.forces.pair += &format!(
            "if {inside} {{
                {loads}let inverse = inverseSqrt(squared);
                let distance = squared * inverse;
                let scaled = eam_spline(real4({header}), distance);
                let mine = embedding[{first} + me.slot].y * eam_spline(coefficients[{densities}u + other.species], distance).y;
                let theirs = embedding[{first} + other.slot].y * eam_spline(coefficients[{densities}u + me.species], distance).y;
                {energy} += 0.5 * scaled.x * inverse;
                slope += 0.5 * inverse * ((mine + theirs) + (scaled.y - scaled.x * inverse) * inverse);
            }}\n"
        );
    }
}
