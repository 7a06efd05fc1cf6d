//! Tersoff's and Stillinger and Weber's potentials: one pass for each atom's gradients, and code that gathers them.

use std::f64::consts::FRAC_PI_4;

use super::generator::{Bodies, CodeSources, Generator, Preparation};
use crate::engine::buffers::StepBindings;
use crate::engine::config::{Config, Wanted};
use crate::engine::schedule::{PassBuilder, Phase, Schedule};
use crate::error::Result;
use crate::gpu::shaders::engine::{buffers, three_body};
use crate::gpu::{Buffer, Context, Shader, Source};
use crate::system::{Failure, SpeciesPairs, StillingerWeber, Tersoff, ThreeBodyForce, ThreeBodyLaw};

const MOST_BONDS: u32 = Failure::MOST_BONDS;
/// As many as an atom of a covalent solid or its melt has as a rule: see `centres.wgsl`.
const FEW_BONDS: u32 = 8;
/// The columns of a force's records, as in `records.wgsl`.
const COLUMNS: usize = MOST_BONDS as usize + 4;

/// What a law takes after its first row.
const PARAMETERS: &str =
    "count: u32, bonds: ptr<function, Bonds>, elements: ptr<function, Elements>, gradients: ptr<function, Gradients>";

/// The first passes of all three-body forces.
struct Gradients {
    passes: Vec<CentrePass>,
    records: Buffer<u8>,
}

struct CentrePass {
    force: usize,
    elements: usize,
    law: &'static Shader,
    bodies: Bodies,
}

impl Default for Gradients {
    fn default() -> Self {
        Self { passes: Vec::new(), records: Buffer::new(buffers::BOND_RECORDS) }
    }
}

impl Preparation for Gradients {
    fn signature(&self) -> String {
        self.passes.iter().map(|pass| format!("{:?}", (pass.force, pass.elements, &pass.bodies))).collect()
    }

    fn reserve(&mut self, context: &Context, config: &Config) -> Result<()> {
        let record = if config.double() { 32 } else { 16 };
        self.records.reserve(context, record * COLUMNS * self.passes.len() * config.capacity as usize).map(drop)
    }

    fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.records);
    }

    fn schedule(
        &self,
        builder: &PassBuilder<'_>,
        wanted: Wanted,
        code: &CodeSources<'_>,
        schedule: &mut Schedule,
    ) -> Result<()> {
        // Each thread takes many registers.
        let threads = builder.config.layout.workgroup.min(128);
        for (region, pass) in (0..).zip(&self.passes) {
            for (collects, room) in [(true, FEW_BONDS), (false, MOST_BONDS)] {
                let source = (code.tables)(builder.config.prelude(wanted, threads))
                    .flag("COLLECTS", collects)
                    .constant("ROOM", room)
                    .constant("FEW_BONDS", FEW_BONDS)
                    .constant("MOST_BONDS", MOST_BONDS)
                    .constant("REGION", region)
                    .constant("FORCE", pass.force as u32)
                    .constant("ELEMENTS", pass.elements as u32);
                let source = pass.bodies.append_to(source).import(pass.law);
                let pass = builder.list_pass_with("bonds and angles", &source, "find_gradients", threads)?;
                schedule.add(Phase::Prepare, pass);
            }
        }
        Ok(())
    }

    fn append_to(&self, source: Source, _: &Config, _: Wanted) -> Source {
        source.constant("MOST_BONDS", MOST_BONDS)
    }
}

pub(super) fn add(generator: &mut Generator<'_>, force: &ThreeBodyForce) {
    let (law, function, elements, rows): (_, _, _, Vec<f64>) = match &force.law {
        ThreeBodyLaw::Tersoff(all) => (
            &three_body::TERSOFF,
            "tersoff",
            all.elements,
            all.entries.iter().flat_map(tersoff_rows).flatten().collect(),
        ),
        ThreeBodyLaw::StillingerWeber(all) => {
            let count = all.elements;
            let mirrored =
                (0..count.pow(3)).map(|place| all.get(place / count / count, place % count, place / count % count));
            let rows = all.entries.iter().zip(mirrored).flat_map(stillinger_weber_rows).flatten().collect();
            (&three_body::STILLINGER_WEBER, "stillinger_weber", count, rows)
        }
    };
    let (index, energy, tables) = (generator.index, generator.energy(), &mut generator.code.tables);
    let (first, rows_each) = (tables.append(&rows), rows.len() / 4 / elements);
    let of_species: Vec<f64> = force.elements.iter().map(|element| element.unwrap_or_default() as f64).collect();
    let of_species = 4 * tables.append(&of_species);
    let element = match elements {
        1 => "0u".to_owned(),
        _ => format!("u32(coefficient_at({of_species}u + particle.species))"),
    };
    let interaction = &generator.field.forces[index].interaction;
    let reach = SpeciesPairs::from_fn(force.elements.len(), |a, b| interaction.cutoff_between(a, b));
    let row = tables.pair_rows(&reach, |_, reach| vec![reach * reach]);
    let bodies = Bodies {
        laws: format!(
            "fn element_of(particle: Particle) -> u32 {{\nreturn {element};\n}}\n
            fn energy_of_centre(me: Particle, {PARAMETERS}) -> real {{
            return {function}({first}u + {rows_each}u * element_of(me), count, bonds, elements, gradients);\n}}\n"
        ),
        pair: format!(
            "{}if counts & (squared < {}) & (weights.x != 0.0) {{\nadd_bond(me, other, apart);\n}}\n",
            row.loads, row.columns[0]
        ),
        ..Bodies::default()
    };
    generator.import(&three_body::RECORDS);
    let passes = &mut generator.preparation::<Gradients>().passes;
    passes.push(CentrePass { force: index, elements, law, bodies });
    let region = passes.len() - 1;
    generator.code.bodies.single += &format!("{energy} += take_bonds({region}u, me.slot);\n");
}

/// As `tersoff.wgsl` reads them.
fn tersoff_rows(entry: &Tersoff) -> [[f64; 4]; 4] {
    let Tersoff { m, gamma, lambda3, c, d, cos_theta0, n, beta, lambda2, attraction, middle, half_width, .. } = *entry;
    let (peak, squared_width) = if c == 0.0 { (0.0, 1.0) } else { (gamma * (c / d).powi(2), d * d) };
    let (n, log_beta) = if beta == 0.0 { (0.0, 0.0) } else { (n, beta.ln()) };
    let rate = if half_width == 0.0 { 0.0 } else { FRAC_PI_4 / half_width };
    [
        [middle - half_width, entry.cutoff(), rate, 0.0],
        [gamma, peak, squared_width, cos_theta0],
        [lambda3, f64::from(m == 3.0), n, log_beta],
        [0.5 * entry.repulsion, entry.lambda1, 0.5 * attraction, lambda2],
    ]
}

/// As `stillinger_weber.wgsl` reads them.
fn stillinger_weber_rows((entry, mirrored): (&StillingerWeber, &StillingerWeber)) -> [[f64; 4]; 3] {
    [
        [entry.cutoff(), entry.sigma, entry.a * entry.sigma, entry.gamma],
        [0.5 * entry.strength * entry.epsilon, entry.repulsion, entry.p, entry.q],
        [
            0.5 * entry.lambda * entry.epsilon,
            entry.cos_theta0,
            0.5 * mirrored.lambda * mirrored.epsilon,
            mirrored.cos_theta0,
        ],
    ]
}
