//! What keys are and which way they run.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::gpu::Source;
use crate::gpu::shaders::sort::{KEY_32, KEY_64};

/// How the bits of a key are read.
///
/// Floats follow IEEE 754's total order, as [`f32::total_cmp`] does: −NaN, −∞, …, −0, +0, …, +∞, +NaN.
/// The 64-bit types work on every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyType {
    /// `u32`.
    U32,
    /// `i32`.
    I32,
    /// `f32`.
    F32,
    /// `u64`.
    U64,
    /// `i64`.
    I64,
    /// `f64`.
    F64,
}

impl KeyType {
    pub(super) fn bits(self) -> u32 {
        if matches!(self, Self::U32 | Self::I32 | Self::F32) { 32 } else { 64 }
    }

    pub(super) fn bytes(self) -> u32 {
        self.bits() / 8
    }
}

/// The order that a sort produces. Keys that it holds equal keep their order in either direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub(super) key: KeyType,
    pub(super) descending: bool,
    pub(super) low_bit: u32,
    pub(super) end_bit: u32,
}

impl Order {
    /// The smallest key first.
    pub fn ascending(key: KeyType) -> Self {
        Self { key, descending: false, low_bit: 0, end_bit: key.bits() }
    }

    /// The largest key first.
    pub fn descending(key: KeyType) -> Self {
        Self { descending: true, ..Self::ascending(key) }
    }

    /// Compares only these bits, counted from the least significant, which spares the radix sort passes.
    ///
    /// The other bits stay in the keys. For signed and float keys, the bits are those of the unsigned number that
    /// sorts as the key does.
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { low_bit: bits.start, end_bit: bits.end, ..self }
    }

    pub(super) fn check(self) -> Result<()> {
        let Self { low_bit, end_bit, key, .. } = self;
        if low_bit > end_bit || end_bit > key.bits() {
            return Err(Error::input(format!("{low_bit}..{end_bit} is no range of bits in a {}-bit key", key.bits())));
        }
        Ok(())
    }

    pub(super) fn bit_count(self) -> u32 {
        self.end_bit - self.low_bit
    }

    /// Appends the key type and the constants with which `ordinal` turns keys into ascending unsigned numbers.
    pub(super) fn declare(self, source: Source) -> Source {
        let below = |bit: u32| u64::MAX.checked_shr(64 - bit).unwrap_or(0);
        let all = below(self.key.bits());
        let magnitude = all >> 1;
        let (sign, flip_if_negative) = match self.key {
            KeyType::U32 | KeyType::U64 => (0, 0),
            KeyType::I32 | KeyType::I64 => (all ^ magnitude, 0),
            KeyType::F32 | KeyType::F64 => (all ^ magnitude, magnitude),
        };
        let flip = if self.descending { sign ^ all } else { sign };
        let last = all ^ flip ^ if self.descending { flip_if_negative } else { 0 };
        let mask = below(self.end_bit) ^ below(self.low_bit);

        let wide = self.key.bits() == 64;
        let constants = [("FLIP", flip), ("FLIP_IF_NEGATIVE", flip_if_negative), ("MASK", mask), ("LAST", last)];
        let constants = constants.map(|(name, bits)| match wide {
            true => format!("const KEY_{name} = vec2({:#x}u, {:#x}u);\n", bits as u32, bits >> 32),
            false => format!("const KEY_{name} = {bits:#x}u;\n"),
        });
        let is_whole_f32 = self.key == KeyType::F32 && mask == all;
        source
            .import(if wide { &KEY_64 } else { &KEY_32 })
            .generated(constants.concat())
            .flag("KEY_IS_WHOLE_F32", is_whole_f32)
    }
}
