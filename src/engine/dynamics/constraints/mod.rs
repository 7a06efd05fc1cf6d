//! Fixed distances on the GPU: SETTLE for triangles, Newton's method for a centre with a few arms, and sweeps over
//! coloured bonds for everything else. The shaders in `shaders/engine/constraints` explain each.

mod tables;

use std::ops::Range;

use glam::{DVec4, UVec4};
use tables::Tables;

use super::members::Members;
use super::method::{Method, Observed, Setup, StepKernels};
use crate::backend::{Controls, Evaluation};
use crate::engine::buffers::StepBindings;
use crate::engine::core::ForceCore;
use crate::engine::schedule::{Phase, Schedule};
use crate::engine::sums::{column_sums, tensor};
use crate::error::Result;
use crate::gpu::shaders::engine::{Batch, BondProblem, Constraints, NetworkBond, Stepping, buffers, constraints};
use crate::gpu::{Buffer, Source};
use crate::system::System;

pub(super) struct Solvers {
    parameters: Constraints,
    /// A region of the core's `partial_sums`.
    virials: Range<usize>,

    /// The most particles in a small cluster, and at least 1.
    members: u32,
    /// Whether any small cluster is not a triangle.
    stars: bool,
    cluster_of: Buffer<u32>,
    cluster_ends: Buffer<UVec4>,
    cluster_lengths: Buffer<DVec4>,

    network_threads: u32,
    batches: Buffer<Batch>,
    colours: Buffer<u32>,
    tags: Buffer<u32>,
    bonds: Buffer<NetworkBond>,
    atoms: Buffer<DVec4>,
    problems: Buffer<BondProblem>,
}

impl Solvers {
    pub fn new() -> Self {
        Self {
            parameters: Constraints::default(),
            virials: 0..0,
            members: 1,
            stars: false,
            cluster_of: Buffer::new(buffers::CLUSTER_OF),
            cluster_ends: Buffer::new(buffers::CLUSTER_ENDS),
            cluster_lengths: Buffer::new(buffers::CLUSTER_LENGTHS),
            network_threads: 0,
            batches: Buffer::new(buffers::NETWORK_BATCHES),
            colours: Buffer::new(buffers::NETWORK_COLOURS),
            tags: Buffer::new(buffers::NETWORK_TAGS),
            bonds: Buffer::new(buffers::NETWORK_CONSTRAINTS),
            atoms: Buffer::new(buffers::NETWORK_ATOMS),
            problems: Buffer::new(buffers::NETWORK_PROBLEMS),
        }
    }

    /// Networks go first, since the kernel for small clusters finishes the work for every particle.
    fn add_passes(
        &self,
        kernels: &StepKernels<'_>,
        phase: Phase,
        [for_networks, for_clusters]: [&str; 2],
        schedule: &mut Schedule,
    ) -> Result<()> {
        let (builder, batches) = (kernels.builder, self.parameters.network_batches);
        if batches > 0 {
            let source = (kernels.source)(self.network_threads).import(&constraints::NETWORKS);
            schedule.add(phase, builder.pass("constraints", &source, for_networks, batches)?);
        }
        let source = ((kernels.source)(builder.config.layout.workgroup).flag("STARS", self.stars))
            .constant("MEMBERS", self.members)
            .import(&constraints::CLUSTERS);
        schedule.add(phase, builder.pass("constraints", &source, for_clusters, builder.config.particle_rows())?);
        Ok(())
    }
}

impl Method for Solvers {
    fn applies(&self, system: &System, _: &Controls) -> bool {
        !system.constraints.is_empty()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&constraints::DEFERRED)
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Constrain]
    }

    fn load(&mut self, system: &System, core: &mut ForceCore) -> Result<()> {
        let (tables, context) = (Tables::new(system), &core.context);
        (self.members, self.stars) = (tables.most_arms + 1, tables.has_stars);
        self.cluster_of.upload(context, &tables.cluster_of)?;
        self.cluster_ends.upload(context, &tables.cluster_ends)?;
        self.cluster_lengths.upload(context, &tables.cluster_lengths)?;
        self.network_threads = tables.network_threads();
        self.batches.upload(context, &tables.batches)?;
        self.colours.upload(context, &tables.colour_starts)?;
        self.tags.upload(context, &tables.network_tags)?;
        self.bonds.upload(context, &tables.network_bonds)?;
        self.atoms.reserve(context, tables.network_tags.len())?;
        self.problems.reserve(context, tables.network_bonds.len())?;
        self.virials = core.partial_sums.add(2 * core.config.particle_rows() as usize);
        self.parameters = Constraints {
            network_batches: tables.batches.len() as u32,
            network_virials_start: core.partial_sums.add(2 * tables.batches.len()).start as u32,
            virials_start: self.virials.start as u32,
        };
        Ok(())
    }

    fn configure(&self, _: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        parameters.add("constraints: Constraints", self.parameters);
    }

    fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.cluster_of).add(&self.cluster_ends).add(&self.cluster_lengths);
        bindings.add(&self.batches).add(&self.colours).add(&self.tags).add(&self.bonds);
        bindings.add(&self.atoms).add(&self.problems);
    }

    fn schedule(&self, kernels: &StepKernels<'_>, schedule: &mut Schedule) -> Result<()> {
        // Velocities need to be constrained only where they are summed.
        if kernels.tallies {
            self.add_passes(
                kernels,
                Phase::Reduce,
                ["constrain_network_velocities", "constrain_velocities"],
                schedule,
            )?;
        }
        if kernels.wanted.observes() {
            return Ok(());
        }
        self.add_passes(kernels, Phase::Constrain, ["constrain_network_positions", "constrain_positions"], schedule)
    }

    fn observe(&self, _: &Setup<'_>, observed: &Observed<'_>, evaluation: &mut Evaluation) {
        let parts = column_sums(observed.partial_sums, self.virials.clone(), 2);
        evaluation.constraint_virial = tensor(parts[0], parts[1]);
    }
}
