//! `jostle energy`: one evaluation of a scene's start.

use glam::DVec3;
use indexmap::IndexMap;
use serde::Serialize;

use super::options::{DeviceArguments, SceneArgument};
use super::ranks::{self, Role};
use super::terminal::{self, significant};
use crate::backend::Request;
use crate::error::Result;
use crate::measure::TENSOR_COMPONENTS;
use crate::mpi::World;
use crate::system::Units;

/// Evaluate the energy, forces and virial at a scene's start
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jostle energy melt.ron
  jostle energy peptide.ron --groups 0,2 --per-atom --json")]
pub(crate) struct Arguments {
    #[command(flatten)]
    scene: SceneArgument,
    /// Add each atom's share of the energy and the virial
    #[arg(long)]
    per_atom: bool,
    /// Take only these force groups, such as 0,2
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u8).range(0..32))]
    groups: Option<Vec<u8>>,
    #[command(flatten)]
    device: DeviceArguments,
    /// Print one JSON object, with every atom's force
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Energy<'a> {
    device: &'a str,
    precision: &'a str,
    atoms: usize,
    #[serde(skip)]
    units: Units,
    potential: f64,
    kinetic: f64,
    terms: &'a IndexMap<String, f64>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    variables: &'a IndexMap<String, f64>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    derivatives: &'a IndexMap<String, f64>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    params: &'a IndexMap<String, f64>,
    virial: [f64; 6],
    ids: &'a [u64],
    forces: &'a [DVec3],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    torques: &'a [DVec3],
    #[serde(skip_serializing_if = "Option::is_none")]
    atom_energy: Option<&'a [f64]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    atom_virial: Option<&'a [[f64; 6]]>,
}

pub(crate) fn run(arguments: Arguments, world: &World) -> Result<()> {
    let Arguments { scene, per_atom, groups, device, json } = arguments;
    let Role::Leader(team) = ranks::take_role(world, &device, &false.into())? else { return Ok(()) };
    let mut scene = device.load(&scene.scene)?;
    // A stage could freeze particles or ramp a global; the start is taken as it is given.
    scene.stages.clear();
    let mut simulation = ranks::start(&scene, &device.open(&scene.system)?, team.as_ref())?;
    if let Some(groups) = groups {
        simulation.set_groups(groups.iter().fold(0, |bits, group| bits | 1 << group))?;
    }
    let seen = simulation.observe(Request { forces: true, per_atom })?;
    let energy = Energy {
        device: simulation.device().name(),
        precision: simulation.precision().name(),
        atoms: scene.system.len(),
        units: scene.system.units,
        potential: seen.potential,
        kinetic: seen.kinetic,
        terms: &seen.terms,
        variables: &seen.variables,
        derivatives: &seen.derivatives,
        params: &seen.params,
        virial: seen.virial,
        ids: &scene.system.particles.ids,
        forces: &seen.forces,
        torques: &seen.torques,
        atom_energy: per_atom.then_some(&seen.atom_energy),
        atom_virial: per_atom.then_some(&seen.atom_virial),
    };
    if json { terminal::print_json(&energy) } else { energy.print() }
}

impl Energy<'_> {
    fn print(&self) -> Result<()> {
        let row = |name: String, value: f64| vec![name, significant(value, 10)];
        let mut rows = vec![row("potential".into(), self.potential)];
        rows.extend(self.terms.iter().map(|(name, &energy)| row(format!("  {name}"), energy)));
        rows.push(row("kinetic".into(), self.kinetic));
        rows.extend(TENSOR_COMPONENTS.iter().zip(self.virial).map(|(name, part)| row(format!("virial {name}"), part)));
        rows.push(row("largest force".into(), self.forces.iter().map(|force| force.length()).fold(0.0, f64::max)));
        rows.extend(self.variables.iter().map(|(name, &value)| row(format!("variable {name}"), value)));
        rows.extend(self.derivatives.iter().map(|(name, &value)| row(format!("dU/d({name})"), value)));
        let Self { atoms, device, precision, .. } = self;
        let units = self
            .units
            .symbols()
            .map(|own| format!(", with energies in {} and lengths in {}", own.energy, own.length))
            .unwrap_or_default();
        terminal::print(format_args!("{atoms} atoms on {device} in {precision} precision{units}\n"))?;
        terminal::print(terminal::table(&rows, 1))?;
        self.atom_energy.zip(self.atom_virial).map_or(Ok(()), |(energies, virials)| self.print_atoms(energies, virials))
    }

    fn print_atoms(&self, energies: &[f64], virials: &[[f64; 6]]) -> Result<()> {
        let mut header: Vec<String> = ["id", "energy", "force_x", "force_y", "force_z"].map(String::from).into();
        header.extend(TENSOR_COMPONENTS.map(|component| format!("virial_{component}")));
        header.extend(["torque_x", "torque_y", "torque_z"].map(String::from).into_iter().take(3 * self.torques.len()));
        let row = |(index, id): (usize, &u64)| {
            let torque = self.torques.get(index).into_iter().flat_map(DVec3::to_array);
            let values = [energies[index]].into_iter().chain(self.forces[index].to_array()).chain(virials[index]);
            std::iter::once(id.to_string()).chain(values.chain(torque).map(|value| significant(value, 8))).collect()
        };
        let rows: Vec<Vec<String>> = std::iter::once(header).chain(self.ids.iter().enumerate().map(row)).collect();
        terminal::print(format_args!("\n{}", terminal::table(&rows, 0)))
    }
}
