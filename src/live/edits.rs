//! What the panel's switches and buttons do to a simulation.

use std::path::Path;

use crate::error::{Error, Result, suggestion};
use crate::scene::Scene;
use crate::simulation::Simulation;
use crate::system::{Force, Stage};

/// Switches the force of this `name` on or off. Only groups can be, so one that is off waits in a group that `scene`
/// has no use for.
pub(crate) fn switch_force(simulation: &mut Simulation, scene: &Scene, name: &str, is_on: bool) -> Result<()> {
    let (forces, given) = (&simulation.description().forces, &scene.system.forces);
    let Some(number) = forces.iter().position(|force| force.name == name) else {
        let advice = suggestion(name, forces.iter().map(|force| force.name.as_str()));
        return Err(Error::input(format!("there is no force `{name}`{advice}")));
    };
    let group = match is_on {
        true => given.iter().find(|force| force.name == name).map_or(0, |force| force.group),
        false => (1..32).rfind(|&group| given.iter().all(|force| force.group != group)).ok_or_else(|| {
            Error::input("a force can be switched off only if the scene leaves one of the groups 1 to 31 unused")
        })?,
    };
    let groups = simulation.controls().groups;
    simulation.edit_coefficients(|forces| forces[number].group = group)?;
    simulation.set_groups(if is_on { groups | 1 << group } else { groups & !(1 << group) })
}

/// The names of the forces that are switched off.
fn forces_off(simulation: &Simulation) -> Vec<String> {
    let off = simulation.description().forces.iter().filter(|force| !force.is_in(simulation.controls().groups));
    off.map(|force| force.name.clone()).collect()
}

/// Takes a new `simulation` of `scene` to where the `old` one stands, which started with the forces `given`.
///
/// What was changed in the old one stays changed, unless the new scene differs in that same force or setting.
pub(super) fn take_over_with_edits(
    simulation: &mut Simulation,
    scene: &Scene,
    old: &mut Simulation,
    given: &[Force],
) -> Result<()> {
    simulation.edit_coefficients(|forces| {
        for ((force, given), edited) in forces.iter_mut().zip(given).zip(&old.description().forces) {
            if edited.interaction.is_laid_out_like(&force.interaction) {
                keep_edit(&mut force.interaction, &given.interaction, &edited.interaction);
            }
        }
    })?;
    forces_off(old).iter().try_for_each(|name| switch_force(simulation, scene, name, false))?;
    simulation.take_over_from(old)?;

    let (Some(given), edited) = (old.stages().get(old.stage_index()), old.stage()) else { return Ok(()) };
    let (mut stage, bath) = (simulation.stage().clone(), |stage: &Stage| (stage.dynamics, stage.flow));
    if bath(&stage) == bath(given) {
        (stage.dynamics, stage.flow) = bath(edited);
    }
    keep_edit(&mut stage.dt, &given.dt, &edited.dt);
    for (name, ramp) in &mut stage.globals {
        if let Some((given, edited)) = given.globals.get(name).zip(edited.globals.get(name)) {
            keep_edit(ramp, given, edited);
        }
    }
    if stage == *simulation.stage() { Ok(()) } else { simulation.set_stage(stage) }
}

fn keep_edit<T: Clone + PartialEq>(new: &mut T, given: &T, edited: &T) {
    if new == given {
        new.clone_from(edited);
    }
}

/// Turns every velocity and every spin round.
pub(crate) fn reverse(simulation: &mut Simulation) -> Result<()> {
    let mut state = simulation.system()?.state.clone();
    state.velocities.iter_mut().chain(&mut state.angular_momenta).for_each(|motion| *motion = -*motion);
    simulation.write_state(state)
}

/// Saves the present state as a scene, which cannot switch a force off. Gives what to tell the user.
pub(crate) fn save(simulation: &mut Simulation, scene: &Scene, path: &Path) -> Result<String> {
    let off = forces_off(simulation);
    off.iter().try_for_each(|name| switch_force(simulation, scene, name, true))?;
    let saved = scene.save(simulation, path);
    off.iter().try_for_each(|name| switch_force(simulation, scene, name, false))?;
    saved.map(|()| format!("Saved {}{}", path.display(), if off.is_empty() { "" } else { ", with every force on" }))
}
