//! The WGSL of all forces, and the tables that it reads.

use glam::DVec4;

use super::generator::{CodeSources, ForceField, Generated, Generator};
use super::groups::GroupPairs;
use super::{bonded, coulomb, eam, ellipsoids, function, pair, three_body};
use crate::engine::buffers::StepBindings;
use crate::engine::config::{Config, Wanted};
use crate::engine::schedule::{PassBuilder, Schedule};
use crate::engine::store::PropertyTable;
use crate::error::Result;
use crate::expression::Budget;
use crate::gpu::shaders::engine::buffers;
use crate::gpu::{Buffer, Context, Source};
use crate::system::Interaction;

/// The most instructions for a pair with which the walk over a list is still unrolled.
const MOST_UNROLLED: usize = 600;

/// It needs no GPU until it is [sent](Self::send).
pub(in crate::engine) struct ForceCode {
    code: Generated,
    scalars: Buffer<DVec4>,
    coefficients: Buffer<DVec4>,
}

impl ForceCode {
    /// `weights` are those of the special pairs. If the lists are of groups, `outer_species` are those of their members
    /// other than the centres.
    pub fn new(
        field: ForceField<'_>,
        properties: &PropertyTable,
        weights: &[[f64; 2]],
        outer_species: Option<&[u32]>,
        double: bool,
    ) -> Result<Self> {
        let mut budget = Budget::default();
        field.forces.iter().try_for_each(|force| budget.admit(force))?;
        let mut code = Generated::default();
        code.tables.spare_registers = field.forces.iter().filter(|force| force.interaction.cutoff() > 0.0).count() == 1;
        // A special pair's link names its row of weights by number, so these come first.
        for weights in weights {
            code.tables.append(weights);
        }
        let mut group_pairs = outer_species.map(GroupPairs::new);
        for (index, force) in field.forces.iter().enumerate().filter(|(_, force)| force.is_in(field.groups)) {
            code.pair_size += if force.interaction.cutoff() > 0.0 { 40 } else { 0 };
            let earlier = code.bodies.pair.len();
            let generator = &mut Generator { code: &mut code, field, properties, double, index };
            match &force.interaction {
                Interaction::Pair(force) => pair::add_formula(generator, force)?,
                Interaction::Table(pairs) => pair::add_table(generator, pairs),
                Interaction::Eam(force) => eam::add(generator, force),
                Interaction::ThreeBody(force) => three_body::add(generator, force),
                // See `contacts.rs` and `variables` in `dynamics`.
                Interaction::Granular(_) | Interaction::Bias(_) | Interaction::Metadynamics(_) => {}
                Interaction::Function(force) => function::add(generator, &force.latest),
                Interaction::Coulomb(force) => coulomb::add(generator, force)?,
                Interaction::Bonded(force) => bonded::add(generator, force)?,
                Interaction::External(force) => bonded::add_external(generator, force)?,
                between_ellipsoids => ellipsoids::add(generator, between_ellipsoids)?,
            }
            if let Some(group_pairs) = &mut group_pairs {
                group_pairs.add(&force.interaction, &code.bodies.pair[earlier..]);
            }
        }
        if let Some(mut group_pairs) = group_pairs {
            group_pairs.finish(&mut code);
            code.preparations.push(Box::new(group_pairs));
        }
        code.heavy |= code.pair_size > MOST_UNROLLED;
        code.tables.scalars.resize(code.tables.scalars.len().next_multiple_of(4).max(4), 0.0);
        Ok(Self { code, scalars: Buffer::new(buffers::SCALARS), coefficients: Buffer::new(buffers::COEFFICIENTS) })
    }

    /// Whether there are forces with no energy.
    pub fn drags(&self) -> bool {
        self.code.drags
    }

    pub fn fills_every_slot(&self) -> bool {
        self.code.preparations.iter().any(|preparation| preparation.fills_every_slot())
    }

    /// Puts the tables on the device, and reserves the preparations' buffers.
    pub fn send(&mut self, context: &Context, config: &Config) -> Result<()> {
        self.code.preparations.iter_mut().try_for_each(|preparation| preparation.reserve(context, config))?;
        self.send_tables(context)
    }

    fn send_tables(&mut self, context: &Context) -> Result<()> {
        self.scalars.upload(context, bytemuck::cast_slice(&self.code.tables.scalars))?;
        self.coefficients.upload(context, bytemuck::cast_slice(&self.code.tables.coefficients))
    }

    /// Takes the place of this code on the device. Gives `false` if only the numbers differed, so that passes which were
    /// made before still hold.
    pub fn replace(&mut self, context: &Context, config: &Config, new: Self) -> Result<bool> {
        if self.shape() == new.shape() {
            self.code.tables = new.code.tables;
            return self.send_tables(context).map(|()| false);
        }
        *self = new;
        self.send(context, config).map(|()| true)
    }

    /// All but the values in the tables.
    fn shape(&self) -> impl PartialEq {
        let Generated { bodies, snippets, preparations, tables, .. } = &self.code;
        let signatures: Vec<String> = preparations.iter().map(|preparation| preparation.signature()).collect();
        (bodies.clone(), snippets.clone(), signatures, tables.scalars.len(), tables.coefficients.len())
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings
            .add(&self.scalars)
            .add(&self.coefficients)
            .add_as(buffers::COEFFICIENT_PAIRS.cast(), &self.coefficients);
        self.code.preparations.iter().for_each(|preparation| preparation.bind(bindings));
    }

    /// The passes that come before the force kernel.
    pub fn prepare(&self, builder: &PassBuilder<'_>, wanted: Wanted) -> Result<Schedule> {
        let mut schedule = Schedule::default();
        let code =
            CodeSources { tables: &|source| self.declare_tables(source), whole: &|source| self.append_to(source) };
        for preparation in &self.code.preparations {
            preparation.schedule(builder, wanted, &code, &mut schedule)?;
        }
        Ok(schedule)
    }

    fn declare_tables(&self, source: Source) -> Source {
        source.constant("SCALAR_ROWS", self.code.tables.scalars.len() as u32 / 4).flag("UNROLLED", !self.code.heavy)
    }

    /// The start of a force kernel's module: the forces, and `gather`, which sums them for a particle.
    pub fn source(&self, config: &Config, wanted: Wanted) -> Source {
        let source = self.append_to(config.prelude(wanted, config.layout.workgroup));
        self.code.preparations.iter().fold(source, |source, preparation| preparation.append_to(source, config, wanted))
    }

    fn append_to(&self, source: Source) -> Source {
        let Generated { snippets, imports, bodies, .. } = &self.code;
        let source =
            snippets.iter().fold(self.declare_tables(source), |source, (path, text)| source.verbatim(path, text));
        bodies.append_to(imports.iter().fold(source, |source, shader| source.import(shader)))
    }
}
