//! Force groups, coefficients and globals.

use std::collections::BTreeSet;

use bevy_egui::egui::{self, Ui};

use super::Viewer;
use super::style::{number, row};
use crate::system::{Interaction, PairCoefficients, SpeciesPairs, System};

/// A force with more rows of coefficients shows only the first ones.
const MOST_ROWS: usize = 36;

/// One number of a force.
#[derive(Clone, Copy)]
enum Knob {
    Global(usize),
    DpdTemperature,
    Pair { species: [usize; 2], parameter: usize },
    Bonded { row: usize, parameter: usize },
}

impl Knob {
    fn value(self, interaction: &mut Interaction) -> Option<&mut f64> {
        match (self, interaction) {
            (Self::Global(index), interaction) => Some(interaction.globals_mut()?.get_index_mut(index)?.1),
            (Self::DpdTemperature, Interaction::Pair(force)) => force.dpd_temperature.as_mut(),
            (Self::Pair { species: [a, b], parameter }, Interaction::Pair(force)) => {
                force.pairs.get_mut(a, b).values.get_mut(parameter)
            }
            (Self::Pair { species: [a, b], parameter }, Interaction::GayBerne(force)) => {
                force.pairs.get_mut(a, b).values.get_mut(parameter)
            }
            (Self::Bonded { row, parameter }, Interaction::Bonded(force)) => {
                force.rows.get_mut(row)?.get_mut(parameter)
            }
            _ => None,
        }
    }
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let Some(system) = viewer.session.peek().map(|simulation| simulation.description()) else { return };
    let (silenced, before) = (&mut viewer.panel.run.silenced_groups.clone(), viewer.panel.run.silenced_groups);
    let mut turned = Vec::new();
    for group in system.forces.iter().map(|force| force.group).collect::<BTreeSet<u8>>() {
        let mut acts = *silenced >> group & 1 == 0;
        if ui.checkbox(&mut acts, format!("Group {group}")).changed() {
            *silenced ^= 1 << group;
        }
        for (index, force) in system.forces.iter().enumerate().filter(|(_, force)| force.group == group) {
            // Globals are there to be turned, so they are on show from the start.
            let has_globals = force.interaction.globals().is_some_and(|globals| !globals.is_empty());
            egui::CollapsingHeader::new(&force.name).id_salt((index, &force.name)).default_open(has_globals).show(
                ui,
                |ui| {
                    knobs(ui, system, &force.interaction, &mut |knob, value| turned.push((index, knob, value)));
                },
            );
        }
    }
    if *silenced != before {
        let groups = !*silenced;
        viewer.panel.run.silenced_groups = *silenced;
        viewer.session.edit(move |simulation| simulation.set_groups(groups));
    }
    for (index, knob, value) in turned {
        viewer.session.edit(move |simulation| {
            simulation.edit_coefficients(|forces| {
                if let Some(place) = forces.get_mut(index).and_then(|force| knob.value(&mut force.interaction)) {
                    *place = value;
                }
            })
        });
    }
}

fn knobs(ui: &mut Ui, system: &System, interaction: &Interaction, turn: &mut dyn FnMut(Knob, f64)) {
    for (index, (name, &value)) in interaction.globals().into_iter().flatten().enumerate() {
        row(ui, name, |ui| dial(ui, "", value).map(|value| turn(Knob::Global(index), value)));
    }
    match interaction {
        Interaction::Pair(force) => {
            if let Some(temperature) = force.dpd_temperature {
                row(ui, "temperature", |ui| {
                    dial(ui, "", temperature).map(|value| turn(Knob::DpdTemperature, value.max(0.0)))
                });
            }
            pair_knobs(ui, system, &force.pairs, &force.parameters, turn);
        }
        Interaction::GayBerne(force) => {
            pair_knobs(ui, system, &force.pairs, &["epsilon", "sigma"].map(String::from), turn)
        }
        Interaction::Bonded(force) if !matches!(force.law, crate::system::BondedLaw::Cmap(_)) => {
            for (row, values) in force.rows.iter().enumerate().take(MOST_ROWS) {
                let name = force.row_names.get(row).cloned().unwrap_or_else(|| format!("term {}", row + 1));
                dials(ui, &name, &force.parameters, values, |parameter, value| {
                    turn(Knob::Bonded { row, parameter }, value)
                });
            }
        }
        Interaction::External(_) => {}
        _ => _ = ui.label(egui::RichText::new("No coefficients to change.").weak()),
    }
}

fn pair_knobs(
    ui: &mut Ui,
    system: &System,
    pairs: &SpeciesPairs<PairCoefficients>,
    parameters: &[String],
    turn: &mut dyn FnMut(Knob, f64),
) {
    for species @ [a, b] in (0..pairs.species()).flat_map(|b| (0..=b).map(move |a| [a, b])).take(MOST_ROWS) {
        let name = format!("{}–{}", system.species[a].name, system.species[b].name);
        dials(ui, &name, parameters, &pairs.get(a, b).values, |parameter, value| {
            turn(Knob::Pair { species, parameter }, value)
        });
    }
}

fn dials(ui: &mut Ui, name: &str, parameters: &[String], values: &[f64], mut turn: impl FnMut(usize, f64)) {
    ui.horizontal_wrapped(|ui| {
        ui.label(name);
        for (index, (parameter, &value)) in parameters.iter().zip(values).enumerate() {
            if let Some(value) = dial(ui, &format!("{parameter} "), value) {
                turn(index, value);
            }
        }
    });
}

/// A number to drag or type. Gives the new value if it changed.
fn dial(ui: &mut Ui, prefix: &str, mut value: f64) -> Option<f64> {
    let speed = if value == 0.0 { 0.001 } else { 0.004 * value.abs() };
    let dial = egui::DragValue::new(&mut value).speed(speed).prefix(prefix).update_while_editing(false);
    (ui.add(dial.custom_formatter(|value, _| number(value, 4))).changed() && value.is_finite()).then_some(value)
}
