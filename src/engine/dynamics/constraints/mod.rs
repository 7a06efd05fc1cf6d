//! Fixed distances on the GPU: SETTLE for triangles, Newton's method for a centre with a few arms, and sweeps over
//! coloured bonds for everything else. Rigid bodies have a solver of their own. The shaders in `shaders/engine/constraints` explain each.

mod bodies;
mod networks;
mod tables;

use bodies::Bodies;
use glam::{DVec4, UVec4};
use networks::Room;
use tables::{NetworkKernel, Role, Tables};

use super::members::Members;
use super::method::{Method, Observed, Setup, StepKernels};
use crate::backend::{Controls, Evaluation};
use crate::engine::buffers::StepBindings;
use crate::engine::core::ForceCore;
use crate::engine::schedule::{Phase, Schedule};
use crate::engine::sums::{Region, tensor};
use crate::error::Result;
use crate::gpu::shaders::engine::{Batch, BondProblem, Constraints, NetworkBond, Stepping, buffers, constraints};
use crate::gpu::{Buffer, Shared, Source};
use crate::system::System;

pub(super) struct Solvers {
    parameters: Constraints,
    virials: Region,

    /// The most particles in a small cluster, and at least 1.
    members: u32,
    /// Whether any small cluster is not a triangle.
    stars: bool,
    cluster_of: Buffer<u32>,
    cluster_ends: Buffer<UVec4>,
    cluster_lengths: Buffer<DVec4>,

    networks: Vec<NetworkKernel>,
    /// The most bonds that a colour can have.
    widest_colour: u32,
    batches: Buffer<Batch>,
    colours: Buffer<u32>,
    tags: Buffer<u32>,
    bonds: Buffer<NetworkBond>,
    atoms: Buffer<DVec4>,
    problems: Buffer<BondProblem>,
    patch_corrections: Buffer<DVec4>,
    patch_owners: Buffer<u32>,

    bodies: Bodies,
}

impl Solvers {
    pub fn new() -> Self {
        Self {
            parameters: Constraints::default(),
            virials: Region::default(),
            members: 1,
            stars: false,
            cluster_of: Buffer::new(buffers::CLUSTER_OF),
            cluster_ends: Buffer::new(buffers::CLUSTER_ENDS),
            cluster_lengths: Buffer::new(buffers::CLUSTER_LENGTHS),
            networks: Vec::new(),
            widest_colour: 0,
            batches: Buffer::new(buffers::NETWORK_BATCHES),
            colours: Buffer::new(buffers::NETWORK_COLOURS),
            tags: Buffer::new(buffers::NETWORK_TAGS),
            bonds: Buffer::new(buffers::NETWORK_CONSTRAINTS),
            atoms: Buffer::new(buffers::NETWORK_ATOMS),
            problems: Buffer::new(buffers::NETWORK_PROBLEMS),
            patch_corrections: Buffer::new(buffers::PATCH_CORRECTIONS),
            patch_owners: Buffer::new(buffers::PATCH_OWNERS),
            bodies: Bodies::new(),
        }
    }

    /// Networks and bodies go first, since the kernel for small clusters finishes the work for every particle.
    fn add_passes(&self, kernels: &StepKernels<'_>, phase: Phase, schedule: &mut Schedule) -> Result<()> {
        let builder = kernels.builder;
        let (velocities, positions) = (phase == Phase::Close || kernels.takes_turns, phase == Phase::Constrain);
        let source = |threads, velocities, positions| {
            (kernels.source)(threads).flag("SOLVES_VELOCITIES", velocities).flag("SOLVES_POSITIONS", positions)
        };
        for &NetworkKernel { ref batches, role, one_bond_each, atoms_on_chip, threads, atoms } in &self.networks {
            let (velocities, positions) = (velocities && role != Role::Patches, positions && role != Role::Velocities);
            if !(velocities || positions) {
                continue;
            }
            let source = (source(threads, velocities, positions).flag("ONE_BOND_EACH", one_bond_each))
                .flag("ATOMS_ON_CHIP", atoms_on_chip)
                .constant("FIRST_BATCH", batches.start as u32)
                .constant("BATCHES", batches.len() as u32)
                .constant("MOST_ATOMS", atoms)
                .constant("WIDEST_COLOUR", self.widest_colour)
                .import(if role == Role::Patches { &constraints::PATCHES } else { &constraints::NETWORKS });
            schedule.add(phase, builder.pass("constraints", &source, "constrain", batches.len() as u32)?);
            if role == Role::Patches {
                schedule.add(phase, builder.pass("constraints", &source, "join_patches", batches.len() as u32)?);
            }
        }
        let workgroups = self.bodies.workgroups();
        if workgroups > 0 {
            let earlier = self.parameters.network_batches - workgroups;
            let source = self.bodies.append_to(source(bodies::THREADS, velocities, positions), earlier);
            schedule.add(phase, builder.pass("bodies", &source, "constrain", workgroups)?);
        }
        let source = (source(builder.config.layout.workgroup, velocities, positions).flag("STARS", self.stars))
            .constant("MEMBERS", self.members)
            .import(&constraints::CLUSTERS);
        schedule.add(phase, builder.pass("constraints", &source, "constrain", builder.config.particle_rows())?);
        Ok(())
    }
}

impl Method for Solvers {
    fn applies(&self, system: &System, _: &Controls) -> bool {
        system.is_constrained()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&constraints::DEFERRED)
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Constrain]
    }

    fn load(&mut self, system: &System, core: &mut ForceCore) -> Result<()> {
        let (context, is_wide) = (&core.context, core.config.capabilities.wide_workgroups && !core.config.double());
        let (threads, stride) = (if is_wide { 512 } else { 256 }, DVec4::stride(context.double));
        // Some workgroup memory is for flags and sums.
        let spare = if core.config.capabilities.subgroup >= 8 { threads / 8 } else { threads } + 4;
        let room = Room {
            threads,
            atoms: context.gpu.device.limits().max_compute_workgroup_storage_size as usize / stride - spare,
        };
        let tables = Tables::new(system, room, core.config.layout.halo);
        (self.members, self.stars) = (tables.most_arms + 1, tables.has_stars);
        self.cluster_of.upload(context, &tables.cluster_of)?;
        self.cluster_ends.upload(context, &tables.cluster_ends)?;
        self.cluster_lengths.upload(context, &tables.cluster_lengths)?;
        self.batches.upload(context, &tables.batches)?;
        self.colours.upload(context, &tables.colour_starts)?;
        self.tags.upload(context, &tables.network_tags)?;
        self.bonds.upload(context, &tables.network_bonds)?;
        self.patch_owners.upload(context, &tables.patch_owners)?;
        self.patch_corrections.reserve(context, tables.patch_owners.len())?;
        let last_batch = |in_storage: fn(&&NetworkKernel) -> bool| {
            tables
                .kernels
                .iter()
                .rfind(in_storage)
                .map_or(Batch::default(), |kernel| tables.batches[kernel.batches.end - 1])
        };
        self.atoms.reserve(context, last_batch(|kernel| !kernel.atoms_on_chip).atoms.y as usize)?;
        self.problems.reserve(context, last_batch(|kernel| !kernel.one_bond_each).colours.y as usize * room.threads)?;
        self.bodies.load(context, system)?;
        let wholes = tables.batches.iter().filter(|batch| batch.owned == 0).count() as u32 + self.bodies.workgroups();
        self.virials = core.sums.add(core.config.particle_rows(), 2);
        self.parameters = Constraints {
            network_batches: wholes,
            network_virials_start: core.sums.add_scratch(2 * wholes),
            virials_start: self.virials.start,
        };
        (self.networks, self.widest_colour) = (tables.kernels, room.threads as u32);
        Ok(())
    }

    fn configure(&self, _: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        parameters.add("constraints: Constraints", self.parameters);
    }

    fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.cluster_of).add(&self.cluster_ends).add(&self.cluster_lengths);
        bindings.add(&self.batches).add(&self.colours).add(&self.tags).add(&self.bonds);
        bindings.add(&self.atoms).add(&self.problems).add(&self.patch_corrections).add(&self.patch_owners);
        self.bodies.bind(bindings);
    }

    fn schedule(&self, kernels: &StepKernels<'_>, schedule: &mut Schedule) -> Result<()> {
        // Velocities need to be constrained only where they are summed. In a stage that takes turns, one kernel does both.
        if kernels.always_tallies {
            self.add_passes(kernels, Phase::Close, schedule)?;
        }
        if kernels.wanted.observes() { Ok(()) } else { self.add_passes(kernels, Phase::Constrain, schedule) }
    }

    fn observe(&self, _: &Setup<'_>, observed: &Observed<'_>, evaluation: &mut Evaluation) {
        let parts = observed.totals.of(self.virials);
        evaluation.constraint_virial = tensor(parts[0], parts[1]);
    }
}
