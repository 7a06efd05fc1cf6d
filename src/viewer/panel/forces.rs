//! Force groups, coefficients and globals.

use std::collections::BTreeSet;

use bevy_egui::egui::{self, Ui};

use super::Viewer;
use super::style::{number, row};
use crate::error::Result;
use crate::scene::{Range, coefficient_ranges};
use crate::simulation::Simulation;
use crate::system::{BondedLaw, Interaction, PairCoefficients, SpeciesPairs, System};

/// A force with more rows of coefficients shows only the first ones.
const MOST_ROWS: usize = 36;

/// One number of a force.
enum Knob {
    Global(String),
    DpdTemperature,
    Pair { species: [usize; 2], parameter: usize },
    Bonded { row: usize, parameter: usize },
}

impl Knob {
    fn set(self, simulation: &mut Simulation, force: usize, value: f64) -> Result<()> {
        // A global that the stage sets would not heed the force's own value.
        let mut stage = simulation.stage().clone();
        if let Self::Global(name) = &self
            && let Some(ramp) = stage.globals.get_mut(name)
        {
            *ramp = value.into();
            return simulation.set_stage(stage);
        }
        simulation.edit_coefficients(|forces| {
            if let Some(place) = forces.get_mut(force).and_then(|force| self.place(&mut force.interaction)) {
                *place = value;
            }
        })
    }

    fn place(self, interaction: &mut Interaction) -> Option<&mut f64> {
        match (self, interaction) {
            (Self::Global(name), interaction) => interaction.globals_mut()?.get_mut(&name),
            (Self::DpdTemperature, Interaction::Pair(force)) => force.dpd_temperature.as_mut(),
            (Self::Pair { species: [a, b], parameter }, interaction) => {
                interaction.pair_coefficients_mut()?.get_mut(a, b).values.get_mut(parameter)
            }
            (Self::Bonded { row, parameter }, Interaction::Bonded(force)) => {
                force.rows.get_mut(row)?.get_mut(parameter)
            }
            _ => None,
        }
    }
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let Some(simulation) = viewer.session.peek().map(|simulation| &*simulation) else { return };
    let forces = &simulation.description().forces;
    let (mut silenced, mut turned) = (viewer.panel.run.silenced_groups, Vec::new());
    for group in forces.iter().map(|force| force.group).collect::<BTreeSet<u8>>() {
        let mut acts = silenced >> group & 1 == 0;
        if ui.checkbox(&mut acts, format!("Group {group}")).changed() {
            silenced ^= 1 << group;
        }
        for (index, force) in forces.iter().enumerate().filter(|(_, force)| force.group == group) {
            // Globals are there to be turned, so they are on show from the start.
            let has_globals = force.interaction.globals().is_some_and(|globals| !globals.is_empty());
            let header = egui::CollapsingHeader::new(&force.name).id_salt((index, &force.name));
            header.default_open(has_globals).show(ui, |ui| {
                knobs(ui, simulation, &force.interaction, &mut |knob, value| turned.push((index, knob, value)));
            });
        }
    }
    if std::mem::replace(&mut viewer.panel.run.silenced_groups, silenced) != silenced {
        viewer.session.edit(move |simulation| simulation.set_groups(!silenced));
    }
    for (force, knob, value) in turned {
        viewer.session.edit(move |simulation| knob.set(simulation, force, value));
    }
}

fn knobs(ui: &mut Ui, simulation: &Simulation, interaction: &Interaction, turn: &mut dyn FnMut(Knob, f64)) {
    let system = simulation.description();
    for (name, &own) in interaction.globals().into_iter().flatten() {
        let value = simulation.stage().globals.get(name).map_or(own, |ramp| ramp.at(simulation.stage_progress()));
        row(ui, name, |ui| dial(ui, "", Range::Any, value).map(|value| turn(Knob::Global(name.clone()), value)));
    }
    match interaction {
        Interaction::Pair(force) => {
            if let Some(temperature) = force.dpd_temperature {
                row(ui, "temperature", |ui| {
                    dial(ui, "", Range::NotNegative, temperature).map(|value| turn(Knob::DpdTemperature, value))
                });
            }
            pair_knobs(ui, system, &force.pairs, &coefficient_ranges(&force.energy, &force.parameters), turn);
        }
        Interaction::Bonded(force) if !matches!(force.law, BondedLaw::Cmap(_)) => {
            let formula = if let BondedLaw::Formula(formula) = &force.law { formula } else { "" };
            let parameters = coefficient_ranges(formula, &force.parameters);
            for (row, values) in force.rows.iter().enumerate().take(MOST_ROWS).filter(|_| !parameters.is_empty()) {
                let name = force.row_names.get(row).cloned().unwrap_or_else(|| format!("term {}", row + 1));
                dials(ui, &name, &parameters, values, |parameter, value| turn(Knob::Bonded { row, parameter }, value));
            }
        }
        Interaction::External(_) => {}
        other => match other.pair_coefficients() {
            Some(pairs) => {
                let ranges: Vec<_> =
                    other.pair_parameters().into_iter().map(|name| (name, Range::NotNegative)).collect();
                pair_knobs(ui, system, pairs, &ranges, turn);
            }
            None => _ = ui.label(egui::RichText::new("No coefficients to change.").weak()),
        },
    }
}

fn pair_knobs(
    ui: &mut Ui,
    system: &System,
    pairs: &SpeciesPairs<PairCoefficients>,
    parameters: &[(&str, Range)],
    turn: &mut dyn FnMut(Knob, f64),
) {
    for species @ [a, b] in (0..pairs.species()).flat_map(|b| (0..=b).map(move |a| [a, b])).take(MOST_ROWS) {
        let name = format!("{}–{}", system.species[a].name, system.species[b].name);
        dials(ui, &name, parameters, &pairs.get(a, b).values, |parameter, value| {
            turn(Knob::Pair { species, parameter }, value)
        });
    }
}

fn dials(ui: &mut Ui, name: &str, parameters: &[(&str, Range)], values: &[f64], mut turn: impl FnMut(usize, f64)) {
    ui.horizontal_wrapped(|ui| {
        ui.label(name);
        for (index, (&(parameter, range), &value)) in parameters.iter().zip(values).enumerate() {
            if let Some(value) = dial(ui, &format!("{parameter} "), range, value) {
                turn(index, value);
            }
        }
    });
}

/// A number to drag or type, as a scene would write it. Gives the new value if it changed to one in `range`.
fn dial(ui: &mut Ui, prefix: &str, range: Range, value: f64) -> Option<f64> {
    let mut written = if range == Range::Degrees { value.to_degrees() } else { value };
    let relative_speed = if value == 0.0 { 0.001 } else { 0.004 * value.abs() };
    let dial = egui::DragValue::new(&mut written).prefix(prefix).update_while_editing(false);
    let dial = match range {
        Range::Whole => dial.speed(0.05).fixed_decimals(0),
        Range::Degrees => dial.speed(0.25).suffix("°").custom_formatter(|value, _| number(value, 4)),
        _ => dial.speed(relative_speed).custom_formatter(|value, _| number(value, 4)),
    };
    let changed = ui.add(dial).changed();
    range.admit(written).ok().filter(|value| changed && value.is_finite())
}
