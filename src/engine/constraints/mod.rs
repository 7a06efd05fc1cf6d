//! Fixed distances on the GPU: SETTLE for triangles, Newton's method for a centre with a few arms, and sweeps over
//! coloured rods for everything else. The shaders in `shaders/engine/constraints` explain each.

mod tables;

use tables::Tables;

use super::Engine;
use super::blueprint::{Blueprint, Purpose};
use super::resources::{Dispatch, Resources};
use super::shared::encode_reals;
use crate::error::Result;
use crate::gpu::{Source, shader};
use crate::system::{Rattle, State, System};

/// What the kernels need to know about a system's constraints.
#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    /// The most particles in a small cluster, and at least 1.
    members: u32,
    /// Whether any small cluster is not a triangle.
    stars: bool,
    /// The workgroups that solve networks.
    pub network_batches: u32,
    network_threads: u32,
}

impl Plan {
    /// Sorts the constraints by the solver that suits them, and sends them to the device.
    pub fn install(resources: &mut Resources, blueprint: &Blueprint, system: &System) -> Result<Self> {
        if system.constraints.is_empty() {
            resources.release(|name| ["cluster_", "network_", "constraint_"].iter().any(|own| name.starts_with(own)));
            return Ok(Self::default());
        }
        let (tables, double, quad) = (Tables::new(system), blueprint.double(), blueprint.quad());
        resources.upload("cluster_of", &tables.cluster_of)?;
        resources.upload("cluster_ends", &tables.cluster_ends)?;
        resources.upload("cluster_lengths", &encode_reals(tables.cluster_lengths.as_flattened(), double))?;
        resources.upload("network_batches", &tables.batches)?;
        resources.upload("network_colours", &tables.colour_starts)?;
        resources.upload("network_tags", &tables.network_tags)?;
        resources.upload("network_ends", &tables.network_ends)?;
        resources.upload("network_lengths", &encode_reals(&tables.network_lengths, double))?;
        resources.reserve("network_atoms", tables.network_tags.len() * quad)?;
        resources.reserve("network_rods", tables.network_ends.len() * 2 * quad)?;
        resources.reserve("network_virial", tables.batches.len() * 2 * quad)?;
        resources.reserve("constraint_sums", sums_bytes(blueprint))?;
        let resting = if blueprint.traits.minimizes { blueprint.count as usize } else { 0 };
        resources.reserve("constraint_rates", resting * quad)?;
        Ok(Self {
            members: tables.most_arms + 1,
            stars: tables.has_stars,
            network_batches: tables.batches.len() as u32,
            network_threads: tables.network_threads(),
        })
    }
}

/// Sends the velocities that a minimisation sets aside, since turning molecules still pull on their constraints.
pub(super) fn send_resting_rates(resources: &mut Resources, blueprint: &Blueprint, state: &State) {
    if blueprint.traits.minimizes && blueprint.traits.constrained {
        let rates: Vec<f64> = state.velocities.iter().flat_map(|velocity| velocity.extend(0.0).to_array()).collect();
        resources.write("constraint_rates", 0, &encode_reals(&rates, blueprint.double()));
    }
}

/// The bytes in `constraint_sums`.
pub(super) fn sums_bytes(blueprint: &Blueprint) -> usize {
    if blueprint.traits.constrained { blueprint.particle_rows() as usize * 2 * blueprint.quad() } else { 0 }
}

impl Engine {
    /// Constrains the velocities that close a step, and tallies them and the constraints' virial.
    pub(super) fn hold_rates(&self, purpose: Purpose) -> Result<Vec<Dispatch>> {
        self.solvers(purpose, "hold_network_rates", "hold_rates")
    }

    /// Constrains the drift, and takes it.
    pub(super) fn hold_lengths(&self) -> Result<Vec<Dispatch>> {
        self.solvers(Purpose::Step, "hold_network_lengths", "hold_lengths")
    }

    /// Networks go first, since the kernel for small clusters finishes the work for every particle.
    fn solvers(&self, purpose: Purpose, network_entry: &str, cluster_entry: &str) -> Result<Vec<Dispatch>> {
        let Self { blueprint, resources, constraints: plan, .. } = self;
        let shared = |workgroup| -> Source {
            blueprint.step_source_for(purpose, workgroup).file(shader!("engine/constraints/rods.wgsl"))
        };
        let mut dispatches = Vec::new();
        if plan.network_batches > 0 {
            let source = shared(plan.network_threads).file(shader!("engine/constraints/networks.wgsl"));
            dispatches.push(resources.dispatch("constraints", &source, network_entry, plan.network_batches)?);
        }
        let source = (shared(blueprint.layout.workgroup).flag("STARS", plan.stars))
            .generated(format!("const MEMBERS = {}u;", plan.members))
            .file(shader!("engine/constraints/settle.wgsl"))
            .file(shader!("engine/constraints/clusters.wgsl"));
        dispatches.push(resources.dispatch("constraints", &source, cluster_entry, blueprint.particle_rows())?);
        Ok(dispatches)
    }

    /// Moves particles that were given off their constraints onto them. It happens once, so the host does it.
    pub(super) fn meet_constraints(&mut self) -> Result<()> {
        let mut state = self.download()?;
        let met = Rattle::new(&self.system).meet(&self.system, &self.controls.stage, &mut state);
        met.map_err(|fault| fault.error(&self.system, self.clock.step()))?;
        self.send_state(&state);
        self.astray = false;
        Ok(())
    }
}
