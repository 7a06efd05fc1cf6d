//! The units that a file states, and how its numbers become those of a system.

use super::Asked;
use super::cell::Cell;
use super::draft::Draft;
use super::structure::DIAMETERS;
use crate::system::Units;
use crate::{Error, Result};

/// The units that LAMMPS calls `name`, or that jostle does.
pub(crate) fn units_named(name: &str) -> Option<Units> {
    let all = [Units::Lj, Units::Real, Units::Metal, Units::Md];
    all.into_iter().find(|units| format!("{units:?}").eq_ignore_ascii_case(name))
}

/// The sizes of a file's units, in ångströms, femtoseconds, daltons and elementary charges, or in a system's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sizes {
    pub length: f64,
    pub time: f64,
    pub mass: f64,
    pub charge: f64,
}

impl Sizes {
    pub const ONE: Self = Self { length: 1.0, time: 1.0, mass: 1.0, charge: 1.0 };
}

/// What a file says of its units, or what its format does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FileUnits {
    pub name: &'static str,
    /// What it is read in if nothing is asked for.
    pub nearest: Units,
    sizes: Sizes,
}

const GRAM: f64 = 6.022_140_76e23;
const COULOMB: f64 = 1.0 / 1.602_176_634e-19;
const BOHR: f64 = 0.529_177_210_9;

const fn style(name: &'static str, nearest: Units, [length, time, mass, charge]: [f64; 4]) -> FileUnits {
    FileUnits { name, nearest, sizes: Sizes { length, time, mass, charge } }
}

const STYLES: [FileUnits; 12] = [
    style("lj", Units::Lj, [1.0; 4]),
    style("real", Units::Real, [1.0; 4]),
    style("metal", Units::Metal, [1.0, 1e3, 1.0, 1.0]),
    style("md", Units::Md, [10.0, 1e3, 1.0, 1.0]),
    style("electron", Units::Real, [BOHR, 1.0, 1.0, 1.0]),
    style("nano", Units::Md, [10.0, 1e6, 1e-18 * GRAM, 1.0]),
    style("micro", Units::Md, [1e4, 1e9, 1e-12 * GRAM, 1e-12 * COULOMB]),
    style("cgs", Units::Md, [1e8, 1e15, GRAM, COULOMB / 2.997_924_58e9]),
    style("si", Units::Md, [1e10, 1e15, 1e3 * GRAM, COULOMB]),
    FileUnits::ANGSTROM,
    style("bohr", Units::Real, [BOHR, 1.0, 1.0, 1.0]),
    style("nm", Units::Md, [10.0, 1e3, 1.0, 1.0]),
];

impl FileUnits {
    /// Those of a format that is always in ångströms. Reduced units take its numbers as they are.
    pub const ANGSTROM: Self = style("angstrom", Units::Real, [1.0; 4]);

    /// Those of GROMACS's formats. Reduced units take their numbers as they are.
    pub fn nanometres_for(asked: Asked) -> Option<Self> {
        Self::named("md").filter(|_| asked.units != Some(Units::Lj))
    }

    /// What those formats take for a nanometre and a picosecond in `units`.
    pub fn nanometre_in(units: Units) -> (f64, f64) {
        (units.angstrom().map_or(1.0, |own| 10.0 * own), units.nanosecond().map_or(1.0, |own| own / 1e3))
    }

    /// Any of LAMMPS's styles, jostle's `md`, or a unit of length.
    pub fn named(name: &str) -> Option<Self> {
        STYLES.into_iter().find(|style| style.name.eq_ignore_ascii_case(name))
    }

    /// Those that a title gives as `units = real`.
    pub fn in_title(title: &str) -> Option<Self> {
        super::text::title_value(title, "units")?.split_whitespace().next().and_then(Self::named)
    }

    /// Their sizes in `units`.
    pub fn sizes_in(self, units: Units) -> Result<Sizes> {
        match (self.nearest, units.angstrom()) {
            (Units::Lj, None) => Ok(Sizes::ONE),
            (_, None) if self == Self::ANGSTROM => Ok(Sizes::ONE),
            (Units::Lj, _) | (_, None) => Err(Error::input(format!(
                "the file says that its units are `{}`, which cannot be converted to {units:?}; read it in {:?} units, \
                 or correct what it says",
                self.name, self.nearest
            ))),
            (_, Some(angstrom)) => {
                let femtoseconds = if units == Units::Real { 1.0 } else { 1e3 };
                Ok(Sizes { length: self.sizes.length * angstrom, time: self.sizes.time / femtoseconds, ..self.sizes })
            }
        }
    }

    /// Whether a number of any dimension, such as a force's coefficient, means the same in `units`.
    pub fn agree_with(self, units: Units) -> bool {
        units_named(self.name) == Some(units) || self == Self::ANGSTROM && units != Units::Md
    }
}

impl Draft {
    /// Multiplies every number by the size of its unit.
    pub fn convert(&mut self, sizes: Sizes) {
        if sizes == Sizes::ONE {
            return;
        }
        let Sizes { length, time, mass, charge } = sizes;
        let vectors = [
            (&mut self.positions, length),
            (&mut self.unwrapped, length),
            (&mut self.shapes, length),
            (&mut self.velocities, length / time),
            (&mut self.angular_velocities, 1.0 / time),
            (&mut self.angular_momenta, mass * length * length / time),
        ];
        vectors.into_iter().for_each(|(column, size)| column.iter_mut().for_each(|vector| *vector *= size));
        let scalars = [(&mut self.diameters, length), (&mut self.masses, mass), (&mut self.charges, charge)];
        scalars.into_iter().for_each(|(column, size)| column.iter_mut().for_each(|value| *value *= size));
        self.details.further_columns.get_mut(DIAMETERS).into_iter().flatten().for_each(|value| *value *= length);
        self.species_masses.iter_mut().flatten().for_each(|value| *value *= mass);
        self.cell = self.cell.map(|cell| Cell { origin: cell.origin * length, edges: cell.edges * length, ..cell });
        self.time *= time;
    }
}
