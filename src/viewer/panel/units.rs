//! The unit of each number that the panels show.

use super::style::number;
use crate::scene::is_built_in;
use crate::system::System;

/// The symbols of one system's units. Reduced units go by σ, ε, m and τ.
pub(super) struct Symbols {
    pub length: String,
    pub time: String,
    pub energy: String,
    pub temperature: String,
    pub pressure: String,
    pub volume: String,
    pub speed: String,
    pub mass: &'static str,
    pub charge: &'static str,
}

impl Symbols {
    pub fn of(System { units, dimensions, .. }: &System) -> Self {
        let power = if *dimensions == 2 { '²' } else { '³' };
        let symbol = |column: &str, reduced: String| units.symbol_of(column, *dimensions).unwrap_or(reduced);
        let (length, time) = (units.symbols().map_or("σ", |own| own.length), symbol("time", "τ".into()));
        let (mass, charge) = if units.symbols().is_some() { ("amu", "e") } else { ("m", "q") };
        Self {
            energy: symbol("energy", "ε".into()),
            temperature: symbol("temperature", "ε/k".into()),
            pressure: symbol("pressure", format!("ε/σ{power}")),
            volume: symbol("volume", format!("σ{power}")),
            speed: format!("{length}/{time}"),
            length: length.into(),
            time,
            mass,
            charge,
        }
    }

    /// That of a coefficient of a force. Those of a user's own `formula` are unknown, and so empty.
    pub fn of_coefficient(&self, formula: Option<&str>, all: &[String], name: &str) -> String {
        let (Self { length, energy, time, mass, .. }, has) = (self, |other: &str| all.iter().any(|own| own == other));
        match name {
            _ if formula.is_some_and(|formula| !is_built_in(formula, all)) => String::new(),
            "n" | "theta0" | "chi0" | "phase" => String::new(),
            "sigma" | "r0" | "rho" => length.clone(),
            "alpha" | "kappa" => format!("/{length}"),
            "gamma" => format!("{mass}/{time}"),
            "k" if has("r0") => format!("{energy}/{length}²"),
            "k" if has("theta0") || has("chi0") => format!("{energy}/rad²"),
            "a" if has("kappa") => format!("{energy}·{length}"),
            "a" if has("gamma") => format!("{energy}/{length}"),
            "c" => format!("{energy}·{length}^6"),
            "epsilon" => energy.clone(),
            _ if formula.is_some() => energy.clone(),
            _ => String::new(),
        }
    }

    /// That of a global which one of jostle's own fields, walls or restraints has.
    pub fn of_global(&self, name: &str) -> String {
        let Self { length, energy, time, charge, .. } = self;
        match name {
            "gx" | "gy" | "gz" => format!("{length}/{time}²"),
            "fx" | "fy" | "fz" => format!("{energy}/{length}"),
            "ex" | "ey" | "ez" => format!("{energy}/({charge}·{length})"),
            "wall_epsilon" => energy.clone(),
            "wall_k" | "restraint_k" => format!("{energy}/{length}²"),
            _ if name == "wall_sigma" || name.ends_with("_above") || name.ends_with("_below") => length.clone(),
            _ => String::new(),
        }
    }

    /// That of a variable whose `formula` is a single call.
    pub fn of_variable(&self, formula: &str) -> &str {
        let Some((function, arguments)) = formula.trim().split_once('(') else { return "" };
        let mut depth = 1;
        let closes = |letter: char| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        };
        match (function.trim(), arguments.find(closes) == arguments.len().checked_sub(1)) {
            ("distance" | "gyration" | "rmsd", true) => &self.length,
            ("angle" | "dihedral", true) => "rad",
            _ => "",
        }
    }

    pub fn of_attribute(&self, name: &str) -> &str {
        match name {
            "charge" => self.charge,
            "mass" => self.mass,
            "diameter" => &self.length,
            _ => "",
        }
    }
}

/// `value` to so many significant digits, with its unit.
pub(super) fn quantity(value: f64, digits: usize, unit: &str) -> String {
    format!("{} {unit}", number(value, digits)).trim_end().to_owned()
}

/// A name with its unit, as for an axis.
pub(super) fn titled(name: &str, unit: &str) -> String {
    if unit.is_empty() { name.to_owned() } else { format!("{name} ({unit})") }
}
