//! The checksums by which a checkpoint knows its system and its stages.

mod first_release;

use glam::DVec3;
use indexmap::IndexMap;

pub(crate) use self::first_release::FirstChecksum;
use super::{Globals, Ramp, Selection, Spline, System};

/// The low bits of a number that are rounded off, since those of a derived one may differ between machines.
const IGNORED_BITS: u32 = 16;

/// A CRC-32 over values, alike on every machine.
///
/// Each list goes in with its length, so that no value can pass for one of the next list.
///
/// Old checkpoints must keep opening. So a struct is taken apart field by field, to have the compiler ask about each
/// new one, and a new field adds to the sum only where it differs from its default.
#[derive(Default)]
pub(crate) struct Checksum(crc32fast::Hasher);

impl Checksum {
    pub fn finish(self) -> u32 {
        self.0.finalize()
    }

    fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.update(&(bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
        self
    }

    pub fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes())
    }

    pub fn texts(self, texts: &[String]) -> Self {
        texts.iter().fold(self.integers([texts.len() as u64]), |sum, text| sum.text(text))
    }

    /// A formula or a line of a program, whatever its spaces.
    pub fn code(self, text: &str) -> Self {
        self.text(&text.split_whitespace().collect::<String>())
    }

    /// Its lines stay apart, since one may end in a comment.
    pub fn program(self, text: &str) -> Self {
        text.lines().filter(|line| !line.trim().is_empty()).fold(self, Self::code)
    }

    pub fn integers(self, values: impl IntoIterator<Item = impl Into<u64>>) -> Self {
        let values: Vec<u64> = values.into_iter().map(|value| value.into().to_le()).collect();
        self.bytes(bytemuck::cast_slice(&values))
    }

    pub fn numbers(self, values: impl IntoIterator<Item = f64>) -> Self {
        // Adding zero turns −0 into 0.
        let rounded = |value: f64| (value + 0.0).to_bits().wrapping_add(1 << (IGNORED_BITS - 1)) >> IGNORED_BITS;
        self.integers(values.into_iter().map(rounded))
    }

    pub fn vectors(self, vectors: &[DVec3]) -> Self {
        self.numbers(vectors.iter().flat_map(DVec3::to_array))
    }

    pub fn ramp(self, Ramp { from, to }: Ramp) -> Self {
        self.numbers([from, to])
    }

    pub fn spline(self, Spline { start, spacing, pieces, held_until }: &Spline) -> Self {
        self.numbers([*start, *spacing]).numbers(*held_until).numbers(pieces.as_flattened().iter().copied())
    }

    pub fn globals(self, globals: &Globals) -> Self {
        self.named(globals, |sum, &value| sum.numbers([value]))
    }

    /// The particles in a selection, whatever its name and its place among the others.
    pub fn members(self, selection: Option<Selection>, system: &System) -> Self {
        let Some(selection) = selection else { return self.text("") };
        let held = system.particles.selections.iter().map(|&bits| u8::from(selection.holds(bits)));
        self.bytes(&held.collect::<Vec<_>>())
    }

    /// Named values, in whatever order they were written.
    pub fn named<T>(self, values: &IndexMap<String, T>, add: impl Fn(Self, &T) -> Self) -> Self {
        let mut values: Vec<_> = values.iter().collect();
        values.sort_by_key(|(name, _)| *name);
        let sum = self.integers([values.len() as u64]);
        values.into_iter().fold(sum, |sum, (name, value)| add(sum.text(name), value))
    }
}
