//! A switch for each force, its coefficients and its globals.

use bevy_egui::egui::collapsing_header::CollapsingState;
use bevy_egui::egui::{self, Ui};

use super::Viewer;
use super::style::{number, row};
use super::units::Symbols;
use crate::error::Result;
use crate::live::Overview;
use crate::scene::{Range, coefficient_ranges};
use crate::simulation::Simulation;
use crate::system::{BondedLaw, Interaction, PairCoefficients, SpeciesPairs};
use crate::viewer::Action;

/// A force with more rows of coefficients shows only the first ones.
const MOST_ROWS: usize = 36;

/// One number of a force.
#[derive(Debug)]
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

/// A coefficient's name, the values that it can take, and its unit.
type Coefficient<'a> = (&'a str, Range, String);

/// The numbers of one force.
struct Knobs<'a, 'w> {
    viewer: &'a mut Viewer<'w>,
    overview: &'a Overview,
    force: usize,
    units: &'a Symbols,
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer, overview: &Overview) {
    let (system, units) = (&overview.description.system, &Symbols::of(&overview.description.system));
    for (index, force) in system.forces.iter().enumerate() {
        // Globals are there to be turned, so they are on show from the start.
        let has_globals = force.interaction.globals().is_some_and(|globals| !globals.is_empty());
        let mut state =
            CollapsingState::load_with_default_open(ui.ctx(), ui.id().with((index, &force.name)), has_globals);
        let header = ui.horizontal(|ui| {
            let switched = viewer.switch(&format!("force {index}"), force.is_in(overview.groups), |is_on| {
                ui.checkbox(is_on, &force.name).changed()
            });
            switched.into_iter().for_each(|is_on| viewer.act(Action::SwitchForce(force.name.clone(), is_on)));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                if ui.selectable_label(state.is_open(), "Edit").clicked() {
                    state.toggle(ui);
                }
            });
        });
        state.show_body_indented(&header.response, ui, |ui| {
            Knobs { viewer, overview, force: index, units }.show(ui, &force.interaction)
        });
    }
}

impl Knobs<'_, '_> {
    fn show(&mut self, ui: &mut Ui, interaction: &Interaction) {
        let units = self.units;
        for (name, &own) in interaction.globals().into_iter().flatten() {
            let ramped =
                self.overview.stage.as_ref().and_then(|(stage, progress)| Some(stage.globals.get(name)?.at(*progress)));
            row(ui, name, |ui| {
                self.dial(
                    ui,
                    Knob::Global(name.clone()),
                    &("", Range::Any, units.of_global(name)),
                    ramped.unwrap_or(own),
                )
            });
        }
        match interaction {
            Interaction::Pair(force) => {
                if let Some(temperature) = force.dpd_temperature {
                    let coefficient = ("", Range::NotNegative, units.temperature.clone());
                    row(ui, "temperature", |ui| self.dial(ui, Knob::DpdTemperature, &coefficient, temperature));
                }
                self.show_pairs(ui, &force.pairs, &coefficients(units, &force.energy, &force.parameters));
            }
            Interaction::Bonded(force) if !matches!(force.law, BondedLaw::Cmap(_)) => {
                let formula = if let BondedLaw::Formula(formula) = &force.law { formula } else { "" };
                let coefficients = coefficients(units, formula, &force.parameters);
                for (row, values) in force.rows.iter().enumerate().take(MOST_ROWS).filter(|_| !coefficients.is_empty())
                {
                    let name = force.row_names.get(row).cloned().unwrap_or_else(|| format!("term {}", row + 1));
                    self.show_row(ui, &name, &coefficients, values, |parameter| Knob::Bonded { row, parameter });
                }
            }
            other => match other.pair_coefficients() {
                Some(pairs) => {
                    let coefficient = |name| (name, Range::NotNegative, units.of_coefficient(None, &[], name));
                    self.show_pairs(
                        ui,
                        pairs,
                        &other.pair_parameters().into_iter().map(coefficient).collect::<Vec<_>>(),
                    );
                }
                None if other.globals().is_some_and(|globals| !globals.is_empty()) => {}
                None => _ = ui.label(egui::RichText::new("No coefficients to change.").weak()),
            },
        }
    }

    fn show_pairs(&mut self, ui: &mut Ui, pairs: &SpeciesPairs<PairCoefficients>, coefficients: &[Coefficient]) {
        let all = &self.overview.description.system.species;
        for species @ [a, b] in (0..pairs.species()).flat_map(|b| (0..=b).map(move |a| [a, b])).take(MOST_ROWS) {
            let name = format!("{}–{}", all[a].name, all[b].name);
            self.show_row(ui, &name, coefficients, &pairs.get(a, b).values, |parameter| Knob::Pair {
                species,
                parameter,
            });
        }
    }

    fn show_row(
        &mut self,
        ui: &mut Ui,
        name: &str,
        coefficients: &[Coefficient],
        values: &[f64],
        knob: impl Fn(usize) -> Knob,
    ) {
        ui.horizontal_wrapped(|ui| {
            ui.label(name);
            for (index, (coefficient, &value)) in coefficients.iter().zip(values).enumerate() {
                self.dial(ui, knob(index), coefficient, value);
            }
        });
    }

    /// A number to drag or type, as a scene would write it. A value that no scene could hold is not taken.
    fn dial(&mut self, ui: &mut Ui, knob: Knob, &(name, range, ref unit): &Coefficient, present: f64) {
        let (force, spaced) = (self.force, |text: String| if text.trim().is_empty() { String::new() } else { text });
        let turned = self.viewer.control(&format!("{force} {knob:?}"), present, |value| {
            let mut written = if range == Range::Degrees { value.to_degrees() } else { *value };
            let dial =
                egui::DragValue::new(&mut written).prefix(spaced(format!("{name} "))).update_while_editing(false);
            let dial = match range {
                Range::Whole => dial.speed(0.05).fixed_decimals(0),
                Range::Degrees => dial.speed(0.25).suffix("°").custom_formatter(|value, _| number(value, 4)),
                _ => (dial
                    .speed(if *value == 0.0 { 0.001 } else { 0.004 * value.abs() })
                    .suffix(spaced(format!(" {unit}"))))
                .custom_formatter(|value, _| number(value, 4)),
            };
            let changed = ui.add(dial).changed();
            range.admit(written).ok().filter(|new| changed && new.is_finite()).map(|new| *value = new).is_some()
        });
        if let Some(value) = turned {
            self.viewer.edit(move |simulation| knob.set(simulation, force, value));
        }
    }
}

fn coefficients<'a>(units: &Symbols, formula: &str, parameters: &'a [String]) -> Vec<Coefficient<'a>> {
    let with_unit = |(name, range)| (name, range, units.of_coefficient(Some(formula), parameters, name));
    coefficient_ranges(formula, parameters).into_iter().map(with_unit).collect()
}
