//! Collective variables and their biases. They need sums over many particles before any force is known.

mod laws;

use glam::{DVec3, UVec2};

use super::members::Members;
use super::method::{Method, Observed, Setup, StepKernels};
use crate::backend::{Controls, Evaluation};
use crate::engine::buffers::StepBindings;
use crate::engine::config::PLAIN_WORKGROUP;
use crate::engine::core::ForceCore;
use crate::engine::neighbors::group_by_owner;
use crate::engine::schedule::{Phase, Schedule};
use crate::engine::sums::{Region, tensor};
use crate::error::Result;
use crate::expression::{Collective, CollectiveLaws};
use crate::gpu::shaders::engine::{self as wgsl, SetMember, Stepping, buffers, variables};
use crate::gpu::{Buffer, Source};
use crate::system::System;

/// One thread adds up the rows of a collective.
const MOST_ROWS: u32 = 64;
const ROW_WIDTH: u32 = 8;

pub(super) struct Variables {
    is_biased: bool,
    has_spreads: bool,
    /// The constants of the shaders, and the generated laws.
    constants: [(&'static str, u32); 5],
    laws: String,
    task_count: u32,
    results: Region,
    /// Of the forces by slot, in `partial_sums`.
    forces_start: u32,
    collectives: Buffer<wgsl::Collective>,
    members: Buffer<SetMember>,
    tasks: Buffer<UVec2>,
    roles: Buffer<UVec2>,
    sums: Buffer<glam::DVec4>,
    grids: Buffer<f64>,
}

impl Variables {
    pub fn new() -> Self {
        Self {
            is_biased: false,
            has_spreads: false,
            constants: Default::default(),
            laws: String::new(),
            task_count: 0,
            results: Region::default(),
            forces_start: 0,
            collectives: Buffer::new(buffers::COLLECTIVES),
            members: Buffer::new(buffers::SET_MEMBERS),
            tasks: Buffer::new(buffers::COLLECTIVE_TASKS),
            roles: Buffer::new(buffers::SET_ROLES),
            sums: Buffer::new(buffers::COLLECTIVE_SUMS),
            grids: Buffer::new(buffers::BIAS_GRIDS),
        }
    }
}

fn is_biased(system: &System) -> bool {
    system.forces.iter().any(|force| force.interaction.is_bias())
}

fn grids(system: &System) -> Vec<f64> {
    system.metadynamics().flat_map(|(_, own)| &own.grid).copied().collect()
}

/// Appends the members of `collective`, and describes it but for its rows.
fn lay_out(system: &System, collective: Collective, members: &mut Vec<SetMember>) -> wgsl::Collective {
    let sets = &system.variables.sets;
    let mut append = |set: usize, fitted: bool| {
        let (set, shares) = (&sets[set], sets[set].shares(system));
        let reference = if fitted { set.centred_reference(system) } else { vec![DVec3::ZERO; shares.len()] };
        let own = set.atoms.iter().zip(shares).zip(reference);
        members.extend(own.map(|((&tag, share), reference)| SetMember { reference, share, tag }));
        members.len() as u32
    };
    let (kind, first, second, [distance, power]) = match collective {
        Collective::Centre(set) => (0, set, None, [0.0; 2]),
        Collective::Spread { set, fitted } => (1 + u32::from(fitted), set, None, [0.0; 2]),
        Collective::Coordination { sets: [a, b], distance, power } if sets[a].atoms.len() >= sets[b].atoms.len() => {
            (3, a, Some(b), [distance, power])
        }
        Collective::Coordination { sets: [a, b], distance, power } => (3, b, Some(a), [distance, power]),
    };
    let split = append(first, kind == 2);
    let (start, end) = (split - sets[first].atoms.len() as u32, second.map_or(split, |set| append(set, false)));
    let rows = (split - start).div_ceil(PLAIN_WORKGROUP).min(MOST_ROWS);
    wgsl::Collective { distance, power, kind, start, split, end, first_row: 0, rows }
}

impl Method for Variables {
    fn applies(&self, system: &System, _: &Controls) -> bool {
        system.has_variables()
    }

    fn shader(&self, system: &System, source: Source) -> Source {
        if is_biased(system) { source.import(&variables::FORCES) } else { source }
    }

    fn load(&mut self, system: &System, core: &mut ForceCore) -> Result<()> {
        let Some(laws) = CollectiveLaws::new(system)? else { return Ok(()) };
        let (mut collectives, mut members, mut tasks, mut roles, mut rows) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), 0);
        for (number, &collective) in (0..).zip(&laws.collectives) {
            let own = wgsl::Collective { first_row: rows, ..lay_out(system, collective, &mut members) };
            tasks.extend((0..own.rows + own.end - own.split).map(|task| UVec2::new(number, task)));
            roles.extend((own.start..own.end).map(|member| (members[member as usize].tag, UVec2::new(number, member))));
            rows += own.rows;
            collectives.push(own);
        }
        let (starts, roles) = group_by_owner(system.len(), &roles);
        let ranges = starts.windows(2).map(|range| UVec2::from_slice(range) + system.len() as u32);

        (self.is_biased, self.laws, self.task_count) =
            (is_biased(system), laws::wgsl(system, &laws), tasks.len() as u32);
        self.has_spreads = laws.collectives.iter().any(|own| matches!(own, Collective::Spread { .. }));
        self.results = core.sums.add(1, 2 + laws::result_starts(system)[3] as u32);
        self.forces_start = core.sums.add_scratch(if self.is_biased { core.config.capacity } else { 0 });
        let (slopes_start, count) = (ROW_WIDTH * rows + members.len() as u32, collectives.len().max(1) as u32);
        self.constants = [
            ("TASKS", self.task_count),
            ("COLLECTIVES", count),
            ("GRADIENTS_START", ROW_WIDTH * rows),
            ("SLOPES_START", slopes_start),
            ("RESULTS_START", self.results.start),
        ];
        let context = &core.context;
        self.collectives.upload(context, &collectives)?;
        self.members.upload(context, &members)?;
        self.tasks.upload(context, &tasks)?;
        self.roles.upload(context, &ranges.chain(roles).collect::<Vec<_>>())?;
        self.grids.upload(context, &grids(system))?;
        self.sums.reserve(context, (slopes_start + count) as usize).map(drop)
    }

    fn refresh(&self, system: &System, core: &ForceCore) {
        self.grids.write(&core.context, 0, &grids(system));
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let numbers = laws::numbers(setup.system, setup.controls, setup.config.double());
        parameters.add("bias_starts: vec2u", UVec2::new(self.results.start, self.forces_start));
        parameters.add_array(&format!("bias_numbers: array<real4, {}>", numbers.len()), &numbers);
    }

    fn bind(&self, bindings: &mut StepBindings) {
        bindings
            .add(&self.collectives)
            .add(&self.members)
            .add(&self.tasks)
            .add(&self.roles)
            .add(&self.sums)
            .add(&self.grids);
    }

    fn schedule(&self, kernels: &StepKernels<'_>, schedule: &mut Schedule) -> Result<()> {
        if !self.is_biased && !kernels.wanted.observes() {
            return Ok(());
        }
        let source = (kernels.source)(PLAIN_WORKGROUP).flag("BIASED", self.is_biased);
        let source = self.constants.iter().fold(source, |source, &(name, value)| source.constant(name, value));
        let (sums, biases) =
            (source.clone().import(&variables::SUMS), source.import(&variables::BIASES).generated(self.laws.clone()));
        let passes = [
            Some((&sums, "sum_sets", self.task_count)),
            self.has_spreads.then_some((&sums, "sum_spreads", self.task_count)),
            Some((&biases, "find_biases", 1)),
            self.is_biased
                .then(|| (&biases, "spread_biases", kernels.builder.config.capacity.div_ceil(PLAIN_WORKGROUP))),
        ];
        for (source, entry, workgroups) in passes.into_iter().flatten() {
            schedule.add(Phase::Prepare, kernels.builder.pass("variables", source, entry, workgroups)?);
        }
        Ok(())
    }

    fn observe(&self, setup: &Setup<'_>, observed: &Observed<'_>, evaluation: &mut Evaluation) {
        // Every rank finds the same.
        if setup.config.options.rank.is_some_and(|rank| rank.number > 0) {
            return;
        }
        let (totals, [_, variables, derivatives, _]) =
            (observed.totals.of(self.results), laws::result_starts(setup.system));
        evaluation.virial.iter_mut().zip(tensor(totals[0], totals[1])).for_each(|(sum, part)| *sum += part);
        let results: Vec<f64> = totals[2..].iter().map(|total| total.x).collect();
        let energies =
            evaluation.energies.iter_mut().zip(&setup.system.forces).filter(|own| own.1.interaction.is_bias());
        energies.zip(&results).for_each(|((energy, _), result)| *energy = *result);
        evaluation.variables = results[variables..derivatives].to_vec();
        evaluation.derivatives.iter_mut().zip(&results[derivatives..]).for_each(|(sum, part)| *sum += part);
    }
}
