//! Generates a scene's force code: the functions `pair`, `bonded` and `single`, which `gather.wgsl` calls.
//!
//! Users' names and formulas never appear in it. Forces are known by their index, and numbers live in [`Tables`].

mod bonded;
mod coulomb;
mod eam;
mod links;
mod pair;
mod screening;
mod snippet;
mod tables;

pub(super) use links::{Links, group_by_owner};
use tables::Tables;

use super::kinds::Kinds;
use super::pme::Ewald;
use crate::backend::Controls;
use crate::error::Result;
use crate::expression::{Budget, Law};
use crate::gpu::{Source, shader};
use crate::system::{Interaction, Stage, System};

/// The most instructions for a pair with which the walk over a list is still unrolled.
const MOST_UNROLLED: usize = 600;

/// The bodies of the three generated functions, and the laws that they call.
#[derive(Clone, Debug, Default, PartialEq)]
struct Bodies {
    laws: String,
    pair: String,
    bonded: String,
    single: String,
}

/// The WGSL of a system's forces, and the tables that it reads.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ForceCode {
    forces: Bodies,
    /// The pass before, which sums the densities of the embedded-atom method.
    densities: Bodies,
    /// The function `overshoot`, for reflecting walls.
    walls: String,
    /// Users' WGSL, each with the name of its file.
    snippets: Vec<(String, String)>,
    /// The files of `shaders/engine/forces` that the forces need.
    files: Vec<(&'static str, &'static str)>,
    /// The number of embedded-atom forces.
    pub embeddings: usize,
    /// The sum over waves that has to come before the forces.
    pub ewald: Option<Ewald>,
    /// Whether a pair costs so much that unrolling the walk over a list would only slow the compiler.
    heavy: bool,
    /// Roughly the instructions of the pair forces.
    pair_size: usize,
    /// Whether there are forces with no energy.
    pub drags: bool,
    pub tables: Tables,
}

/// One force on its way into a [`ForceCode`].
struct Generator<'a> {
    code: &'a mut ForceCode,
    system: &'a System,
    kinds: &'a Kinds,
    stage: &'a Stage,
    double: bool,
    index: usize,
}

impl Generator<'_> {
    /// The place where a thread adds up this force's energy.
    fn energy(&self) -> String {
        format!("sums.energies[{}][{}]", self.index / 4, self.index % 4)
    }

    fn require(&mut self, file: (&'static str, &'static str)) {
        if !self.code.files.contains(&file) {
            self.code.files.push(file);
        }
    }

    /// Declares `law`, and gives a call of it. Its `arguments` are its measures, constants and globals.
    fn call(&mut self, name: &str, law: &Law, arguments: &[String]) -> String {
        let name = format!("{name}_{}", self.index);
        self.code.forces.laws += &law.wgsl(&name);
        if self.system.forces[self.index].interaction.cutoff() > 0.0 {
            self.code.pair_size += law.size();
        }
        format!("{name}({})", arguments.join(", "))
    }
}

impl ForceCode {
    pub fn new(system: &System, kinds: &Kinds, links: &Links, controls: &Controls, double: bool) -> Result<Self> {
        let mut budget = Budget::default();
        system.forces.iter().try_for_each(|force| budget.admit(force))?;
        let mut code = Self::default();
        code.tables.spare_registers =
            system.forces.iter().filter(|force| force.interaction.cutoff() > 0.0).count() == 1;
        // A special pair's link names its row of weights by number, so these come first.
        for weights in &links.weights {
            code.tables.append(weights);
        }
        for (index, force) in system.forces.iter().enumerate().filter(|(_, force)| force.is_in(controls.groups)) {
            code.pair_size += if force.interaction.cutoff() > 0.0 { 40 } else { 0 };
            let mut generator = Generator { code: &mut code, system, kinds, stage: &controls.stage, double, index };
            match &force.interaction {
                Interaction::Pair(force) => generator.formula_pair(force)?,
                Interaction::Table(pairs) => generator.table(pairs),
                Interaction::GayBerne(force) => generator.gay_berne(force),
                Interaction::Eam(force) => generator.eam(force),
                Interaction::Coulomb(force) => generator.coulomb(force)?,
                Interaction::Bonded(force) => generator.bonded(force)?,
                Interaction::External(force) => generator.external(force)?,
            }
        }
        code.heavy |= code.pair_size > MOST_UNROLLED;
        code.walls = bonded::reflectors(system, &mut code.tables);
        code.tables.scalars.resize(code.tables.scalars.len().next_multiple_of(4).max(4), 0.0);
        Ok(code)
    }

    /// Whether the two differ in nothing but the values in their tables.
    pub fn compiles_like(&self, other: &Self) -> bool {
        let sizes = |code: &Self| (code.tables.scalars.len(), code.tables.coefficients.len());
        (&self.forces, &self.densities, &self.snippets) == (&other.forces, &other.densities, &other.snippets)
            && (&self.ewald, &self.walls) == (&other.ewald, &other.walls)
            && sizes(self) == sizes(other)
    }

    /// What goes with `sums.wgsl` in every kernel that moves particles.
    pub fn preamble(&self) -> String {
        format!("const SCALAR_ROWS = {}u;\n{}", self.tables.scalars.len() / 4, indent(&self.walls))
    }

    /// Appends the forces and the walk that calls them.
    pub fn append_forces(&self, source: Source) -> Source {
        let source = self.snippets.iter().fold(source, |source, (path, text)| source.file((path, text)));
        self.append(self.files.iter().fold(source, |source, &file| source.file(file)), &self.forces)
    }

    /// Appends the kernel `embed`.
    pub fn append_densities(&self, source: Source) -> Source {
        self.append(source.file(shader!("engine/forces/eam.wgsl")), &self.densities)
            .file(shader!("engine/forces/embedding.wgsl"))
    }

    fn append(&self, source: Source, bodies: &Bodies) -> Source {
        let Bodies { laws, pair, bonded, single } = bodies;
        let generated = format!(
            "var<storage, read_write> embedding: array<real2>;
{laws}
// `apart` points from `other` to `me`, and `weights` are for the other pair forces and for Coulomb's.
fn pair(me: Particle, other: Particle, apart: real3, weights: real2, counts: bool) {{
let squared = dot(apart, apart);
var slope = real(0.0);
{pair}add_central(apart, slope);
}}

fn bonded(me: Particle, link: vec4u) {{
let role = link.w % 16u;
switch link.w / 16u {{
{bonded}default {{}}
}}
}}

fn single(me: Particle) {{
{single}}}"
        );
        source
            .flag("UNROLLED", !self.heavy)
            .generated(indent(&generated))
            .file(shader!("engine/neighbors/list.wgsl"))
            .file(shader!("engine/forces/gather.wgsl"))
    }
}

/// Indents generated code by its braces, for those who print it.
fn indent(code: &str) -> String {
    let mut depth = 0usize;
    let mut indented = String::new();
    for line in code.lines().map(str::trim) {
        depth = depth.saturating_sub(usize::from(line.starts_with('}')));
        indented += &format!("{}{line}\n", "    ".repeat(if line.is_empty() { 0 } else { depth }));
        depth += usize::from(line.ends_with('{'));
    }
    indented
}
