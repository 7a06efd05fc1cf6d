//! CHARMM's binary trajectories: positions and the cell, in ångströms.

mod read;
mod write;

pub(super) use read::{Reader, starts_as_dcd};
pub(super) use write::{Header, check_spacing, encode};

use crate::system::Units;

/// The header's place of each of its twenty numbers that jostle uses.
const FRAMES: usize = 0;
const FIRST_STEP: usize = 1;
const INTERVAL: usize = 2;
const LAST_STEP: usize = 3;
const FIXED_ATOMS: usize = 8;
const TIME_STEP: usize = 9;
const HAS_CELL: usize = 10;
const FOURTH_DIMENSION: usize = 11;
const FLUCTUATING_CHARGES: usize = 12;
const VERSION: usize = 19;

/// The version that programs other than CHARMM give, which write the cell as lengths and angles.
const COMMON_VERSION: u32 = 24;

/// The header's unit of time.
fn time_unit(units: Units) -> f64 {
    match units {
        Units::Lj => 1.0,
        Units::Real => 48.888_21,
        Units::Metal | Units::Md => 0.048_888_21,
    }
}
