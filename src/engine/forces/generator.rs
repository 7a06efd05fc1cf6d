//! What a force's own file adds its code to.

use std::any::Any;

use indexmap::IndexMap;

use super::tables::{Row, Tables};
use crate::backend::Whole;
use crate::engine::buffers::StepBindings;
use crate::engine::config::{Config, Wanted};
use crate::engine::schedule::{PassBuilder, Schedule};
use crate::engine::store::PropertyTable;
use crate::error::Result;
use crate::expression::Law;
use crate::gpu::shaders::engine::forces::GATHER;
use crate::gpu::{Context, Shader, Source};
use crate::system::{Force, Globals, Ramp, Units, derivative_of};

/// The forces, and the conditions under which they act.
#[derive(Clone, Copy)]
pub(in crate::engine) struct ForceField<'a> {
    pub units: Units,
    pub forces: &'a [Force],
    /// One bit for each force group that acts.
    pub groups: u32,
    /// Globals that change as the stage goes on.
    pub ramps: Option<&'a IndexMap<String, Ramp>>,
    /// The globals by which observations sum the energy's derivative.
    pub derivatives: &'a [String],
    /// The time step, if the particles have velocities for a pair thermostat to act on.
    pub thermostat_dt: Option<f64>,
    /// There is one on a rank.
    pub whole: Option<Whole>,
}

impl ForceField<'_> {
    /// The `real4`s that hold one energy for each force. The derivatives follow them.
    pub fn force_rows(&self) -> usize {
        self.forces.len().div_ceil(4).max(1)
    }
}

/// Passes that have to come before the force kernel, with the buffers in which they leave their results.
pub(in crate::engine) trait Preparation: Any + Send + Sync {
    /// Two preparations with the same signature do the same, so one that is on the device can stand in for the other.
    fn signature(&self) -> String;

    fn reserve(&mut self, context: &Context, config: &Config) -> Result<()>;

    fn bind(&self, bindings: &mut StepBindings);

    /// Adds its passes.
    fn schedule(
        &self,
        builder: &PassBuilder<'_>,
        wanted: Wanted,
        code: &CodeSources<'_>,
        schedule: &mut Schedule,
    ) -> Result<()>;

    /// Appends WGSL for the force kernel that depends on what it has reserved.
    fn append_to(&self, source: Source, _config: &Config, _wanted: Wanted) -> Source {
        source
    }

    /// Whether it takes every slot for a particle, so that the store can have none to spare.
    fn fills_every_slot(&self) -> bool {
        false
    }
}

/// What a preparation can append of the force code to a module of its own.
pub(in crate::engine) struct CodeSources<'a> {
    /// The declarations that go with the tables.
    pub tables: &'a dyn Fn(Source) -> Source,
    /// All that the force kernel has.
    pub whole: &'a dyn Fn(Source) -> Source,
}

/// The bodies of the three generated functions, and the laws that they call.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Bodies {
    pub laws: String,
    pub pair: String,
    pub bonded: String,
    pub single: String,
}

impl Bodies {
    /// Appends the functions, and the walk over a particle's neighbors that calls them.
    pub fn append_to(&self, source: Source) -> Source {
        let Self { laws, pair, bonded, single } = self;
        let generated = format!(
            "{laws}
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
        source.generated(indent(&generated)).import(&GATHER)
    }
}

/// The code of the forces so far.
#[derive(Default)]
pub(super) struct Generated {
    pub bodies: Bodies,
    /// Users' WGSL, each with the name of its file.
    pub snippets: Vec<(String, String)>,
    pub imports: Vec<&'static Shader>,
    pub preparations: Vec<Box<dyn Preparation>>,
    /// Whether a pair costs so much that unrolling the walk over a list would only slow the compiler.
    pub heavy: bool,
    /// Roughly the instructions of the pair forces.
    pub pair_size: usize,
    /// Whether there are forces with no energy.
    pub drags: bool,
    pub tables: Tables,
}

/// One force on its way into the code.
pub(super) struct Generator<'a> {
    pub code: &'a mut Generated,
    pub field: ForceField<'a>,
    pub properties: &'a PropertyTable,
    pub double: bool,
    /// The force's place in the field.
    pub index: usize,
}

impl Generator<'_> {
    /// The place where a thread adds up this force's energy.
    pub fn energy(&self) -> String {
        format!("sums.energies[{}][{}]", self.index / 4, self.index % 4)
    }

    /// For each derivative by one of these `globals`, a name for its law, its formula and the place where it is added up.
    pub fn derivatives(&self, energy: &str, globals: &Globals) -> Vec<[String; 3]> {
        let own = self.field.derivatives.iter().enumerate().filter(|(_, name)| globals.contains_key(*name));
        let sum = |number: usize| format!("sums.energies[{}][{}]", self.field.force_rows() + number / 4, number % 4);
        own.map(|(number, name)| [format!("derivative_{number}"), derivative_of(energy, name), sum(number)]).collect()
    }

    pub fn import(&mut self, shader: &'static Shader) {
        self.code.imports.push(shader);
    }

    /// The preparation of this type, which all forces that ask for it share.
    pub fn preparation<P: Preparation + Default>(&mut self) -> &mut P {
        let preparations = &mut self.code.preparations;
        let known = preparations.iter().position(|known| (known.as_ref() as &dyn Any).is::<P>());
        let place = known.unwrap_or_else(|| {
            preparations.push(Box::new(P::default()));
            preparations.len() - 1
        });
        (preparations[place].as_mut() as &mut dyn Any).downcast_mut().expect("it was found by its type")
    }

    /// Declares `law`, and gives a call of it. Its `arguments` are its measures, constants and globals.
    pub fn call(&mut self, name: &str, law: &Law, arguments: &[String]) -> String {
        let name = format!("{name}_{}", self.index);
        self.code.bodies.laws += &law.wgsl(&name);
        if self.field.forces[self.index].interaction.cutoff() > 0.0 {
            self.code.pair_size += law.size();
        }
        format!("{name}({})", arguments.join(", "))
    }

    /// Adds `body` for pairs that `count` inside the cutoff, whose square is the row's first column.
    pub fn within_cutoff(&mut self, row: &Row, count: &str, body: &str) {
        let (loads, squared_cutoff) = (&row.loads, &row.columns[0]);
        self.code.bodies.pair +=
            &format!("{{\n{loads}if {count} & (squared < {squared_cutoff}) & (weights.x != 0.0) {{\n{body}}}\n}}\n");
    }
}

/// The WGSL function that gives the separation of two particles in a term.
pub(super) fn separation(periodic: bool) -> &'static str {
    if periodic { "nearest_separation" } else { "unwrapped_separation" }
}

/// Indents generated code by its braces, for those who print it.
pub(super) fn indent(code: &str) -> String {
    let mut depth = 0usize;
    let mut indented = String::new();
    for line in code.lines().map(str::trim) {
        depth = depth.saturating_sub(usize::from(line.starts_with('}')));
        indented += &format!("{}{line}\n", "    ".repeat(if line.is_empty() { 0 } else { depth }));
        depth += usize::from(line.ends_with('{'));
    }
    indented
}
