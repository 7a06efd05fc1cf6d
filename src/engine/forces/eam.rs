//! The embedded-atom method: one pass for the densities, and code for the forces.

use glam::DVec2;

use super::eam_lines::{Lines, START};
use super::generator::{Bodies, CodeSources, Generator, Preparation};
use crate::engine::buffers::StepBindings;
use crate::engine::config::{Config, Wanted};
use crate::engine::schedule::{PassBuilder, Phase, Schedule};
use crate::error::Result;
use crate::gpu::shaders::engine::{buffers, forces};
use crate::gpu::{Buffer, Context};
use crate::system::{EamForce, Spline};

/// The pass that sums the densities of all embedded-atom forces, and finds each particle's embedding energy.
struct Densities {
    forces: usize,
    has_shortcuts: bool,
    /// The statements that add a neighbor's densities, and those that store a particle's embeddings.
    pair: String,
    stores: String,
    embeddings: Buffer<DVec2>,
}

impl Default for Densities {
    fn default() -> Self {
        Self {
            forces: 0,
            has_shortcuts: false,
            pair: String::new(),
            stores: String::new(),
            embeddings: Buffer::new(buffers::EMBEDDING),
        }
    }
}

impl Preparation for Densities {
    fn signature(&self) -> String {
        [&self.pair[..], &self.stores].concat()
    }

    fn reserve(&mut self, context: &Context, config: &Config) -> Result<()> {
        self.embeddings.reserve(context, self.forces * config.capacity as usize).map(drop)
    }

    fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.embeddings);
    }

    fn schedule(
        &self,
        builder: &PassBuilder<'_>,
        wanted: Wanted,
        code: &CodeSources<'_>,
        schedule: &mut Schedule,
    ) -> Result<()> {
        let laws = format!("fn store_embeddings(me: Particle) {{\n{}}}\n", self.stores);
        let bodies = Bodies { laws, pair: self.pair.clone(), ..Bodies::default() };
        let prelude = builder.config.prelude(wanted, builder.config.layout.workgroup);
        let source = bodies.append_to((code.tables)(prelude)).import(&forces::DENSITIES);
        let source = if self.has_shortcuts { source.import(&forces::SHORTCUTS) } else { source };
        schedule.add(Phase::Prepare, builder.list_pass("densities", &source, "embed")?);
        Ok(())
    }
}

/// Stores splines, and gives the row of the first header.
fn species_splines(generator: &mut Generator<'_>, splines: &[Spline]) -> usize {
    let headers: Vec<f64> = splines.iter().flat_map(|spline| generator.code.tables.spline(spline)).collect();
    generator.code.tables.append(&headers)
}

pub(super) fn add(generator: &mut Generator<'_>, force: &EamForce) {
    let (densities, embeddings) =
        (species_splines(generator, &force.density), species_splines(generator, &force.embedding));
    generator.import(&forces::EAM);
    let highest: Vec<f64> = force.embedding.iter().map(Spline::straight_from).collect();
    let highest = format!("coefficient_at({}u + me.species)", 4 * generator.code.tables.append(&highest));
    let row = generator.code.tables.pair_rows(&force.scaled_pair, |tables, spline| tables.spline(spline));
    let (loads, header, energy) = (&row.loads, row.columns.join(", "), generator.energy());
    let squared_cutoff = generator.code.tables.scalar(force.cutoff * force.cutoff);
    let inside = format!("counts & (squared < {squared_cutoff}) & (weights.x != 0.0)");
    let first = format!("{}u * settings.count", generator.preparation::<Densities>().forces);
    let [to_me, to_other] = [("other", "me"), ("me", "other")].map(|(giver, taker)| match force.densities_each() {
        1 => format!("coefficients[{densities}u + {giver}.species]"),
        each => format!("coefficients[{densities}u + {each}u * {giver}.species + {taker}.species]"),
    });
    let density = |inside: &str| format!("if {inside} {{\n{energy} += eam_spline({to_me}, sqrt(squared)).x;\n}}\n");
    let pair = |inside: &str| {
        format!(
            "if {inside} {{
                {loads}let inverse = inverseSqrt(squared);
                let distance = squared * inverse;
                let scaled = eam_spline(real4({header}), distance);
                let mine = embedding[{first} + me.slot].y * eam_spline({to_me}, distance).y;
                let theirs = embedding[{first} + other.slot].y * eam_spline({to_other}, distance).y;
                {energy} += 0.5 * scaled.x * inverse;
                slope += 0.5 * inverse * ((mine + theirs) + (scaled.y - scaled.x * inverse) * inverse);
            }}\n"
        )
    };

    // Where a step can take straight pieces, it keeps the cubics for pairs that are closer than those begin.
    let only = Some(&force.density[0]).filter(|_| force.density.len() == 1 && !generator.double);
    let mut quicken = |lines: Option<Lines>, exact: &dyn Fn(&str) -> String, add: &dyn Fn(usize) -> String| {
        let Some(Lines { pieces, numbers }) = lines else { return exact(&inside) };
        let (tables, scale) = (&mut generator.code.tables, pieces as f64 / (1.0 - START));
        let grid = tables.scalar_list(&[scale / force.cutoff, -scale * START - 0.5, pieces as f64 - 1.0]);
        format!(
            "if takes_shortcuts && !OBSERVES {{
                let felt = {inside};
                let piece = eam_piece(real3({grid}), squared);
                shortcut_failed |= felt & piece.is_before;
                {}}} else {}",
            add(tables.append(&numbers)),
            exact(&inside)
        )
    };
    let density = quicken(only.and_then(|density| Lines::of_density(density, force.cutoff)), &density, &|row| {
        format!(
            "let line = coefficient_pairs[{}u + piece.index];
            {energy} += select(0.0, line.x + piece.offset * line.y, felt);\n",
            2 * row
        )
    });
    let slopes = only.and_then(|density| Lines::of_slopes(density, force.scaled_pair.get(0, 0), force.cutoff));
    let pair = quicken(slopes, &pair, &|row| {
        format!(
            "let lines = coefficients[{row}u + piece.index];
            let slopes = lines.xz + piece.offset * lines.yw;
            let both = embedding[{first} + me.slot].y + embedding[{first} + other.slot].y;
            slope += select(0.0, both * slopes.x + slopes.y, felt);\n"
        )
    });

    let has_shortcuts = only.is_some();
    if has_shortcuts {
        generator.import(&forces::SHORTCUTS);
    }
    let before = generator.preparation::<Densities>();
    before.has_shortcuts |= has_shortcuts;
    before.forces += 1;
    before.pair += &density;
    before.stores += &format!(
        "embedding[{first} + me.slot] = eam_embedding(coefficients[{embeddings}u + me.species], {highest}, {energy});\n"
    );
    generator.code.bodies.single += &format!("{energy} += embedding[{first} + me.slot].x;\n");
    generator.code.bodies.pair += &pair;
}
