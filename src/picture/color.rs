//! Colour maps, and the colours of species.

use crate::formats::element_of_species;
use crate::system::System;

/// For species that name no colour, and for plots.
pub(crate) const PALETTE: [[u8; 3]; 10] = [
    [0x4c, 0x9b, 0xe8],
    [0xf5, 0x9e, 0x42],
    [0x4f, 0xc9, 0x8f],
    [0xee, 0x62, 0x6e],
    [0xa9, 0x85, 0xf0],
    [0xf0, 0xd2, 0x55],
    [0x4d, 0xcf, 0xdb],
    [0xf0, 0x8b, 0xc8],
    [0xa6, 0xcf, 0x57],
    [0xc2, 0xc8, 0xd4],
];

/// For particles that lie along x, y and z.
pub(crate) const AXIS_COLORS: [[u8; 3]; 3] = [[0xff, 0x5a, 0x5f], [0x58, 0xe0, 0x7c], [0x46, 0x96, 0xff]];

/// For each of [`STRUCTURES`](crate::measure::STRUCTURES), in the customary hues.
pub(crate) const STRUCTURE_COLORS: [[u8; 3]; 5] =
    [[0xd8, 0xdc, 0xe4], [0x58, 0xe0, 0x7c], [0xff, 0x5a, 0x5f], [0x46, 0x96, 0xff], [0xf0, 0xd2, 0x55]];

/// For the particles that an error names.
pub(crate) const MARK: [u8; 3] = [0xff, 0x20, 0x40];

pub(crate) fn species_color(system: &System, species: usize) -> [u8; 3] {
    let customary = element_of_species(&system.species[species], system.units).map(|element| element.color());
    system.species[species].color.or(customary).unwrap_or(PALETTE[species % PALETTE.len()])
}

/// The colours that stand for a range of numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum ColorMap {
    /// From blue through pink to yellow
    #[default]
    Ember,
    /// From violet through green to yellow
    Lagoon,
    /// From blue through white to red
    Balance,
    /// A circle of hues
    Wheel,
}

impl ColorMap {
    /// Evenly spaced sRGB colours, from a line of `assets/color-maps.txt`.
    pub(crate) fn stops(self) -> [[u8; 3]; 16] {
        let name = format!("{self:?} ");
        let line = include_str!("../../assets/color-maps.txt").lines().find_map(|line| line.strip_prefix(&name));
        let mut colors = line.unwrap_or_default().split(' ').flat_map(|hex| u32::from_str_radix(hex, 16));
        std::array::from_fn(|_| {
            let [_, red, green, blue] = colors.next().unwrap_or_default().to_be_bytes();
            [red, green, blue]
        })
    }
}
