//! CHARMM's binary trajectories: positions and the cell, in ångströms.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::cell::{Cell, lengths_and_cosines};
use super::draft::Draft;
use super::source::{self, Source};
use super::writer::write_at;
use super::{Frame, Structure, limits};
use crate::system::{Dynamics, Stage, Units};
use crate::{Error, Result};

/// The header's place of each of its twenty numbers that jostle uses.
const FRAMES: usize = 0;
const FIRST_STEP: usize = 1;
const INTERVAL: usize = 2;
const LAST_STEP: usize = 3;
const FIXED_ATOMS: usize = 8;
const TIME_STEP: usize = 9;
const HAS_CELL: usize = 10;
const FOURTH_DIMENSION: usize = 11;
const VERSION: usize = 19;

/// The header's unit of time.
fn time_unit(units: Units) -> f64 {
    match units {
        Units::Lj => 1.0,
        Units::Real => 48.888_21,
        Units::Metal | Units::Md => 0.048_888_21,
    }
}

/// Refuses a run whose frames are not evenly spaced in time. No time passes in a minimisation before or after the rest.
pub(super) fn check_spacing(even: bool, stages: &[Stage]) -> Result<()> {
    let stages = stages.iter().filter(|stage| stage.steps > 0);
    let mut dts: Vec<Option<f64>> =
        stages.map(|stage| (!matches!(stage.dynamics, Dynamics::Minimize { .. })).then_some(stage.dt)).collect();
    dts.dedup();
    let cause = match dts.iter().flatten().collect::<Vec<_>>()[..] {
        _ if !even => "`per_decade` spaces them unevenly".to_owned(),
        [first, second, ..] if first != second => format!("`dt` goes from {first} to {second}"),
        [_, _, ..] => "a `Minimize` stops the time between two stages".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::input(format!("a DCD file has one time between all its frames, but {cause}; write a `.gsd` file")))
}

/// What the header says, which changes with every frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Header {
    atoms: u32,
    frames: u32,
    first_step: u64,
    last_step: u64,
    /// Between the first two frames.
    interval: u64,
    /// The bits of an f64.
    first_time: u64,
    /// The bits of an f32.
    time_step: u32,
}

impl Header {
    /// Takes in one more frame.
    pub fn count(&mut self, frame: &Frame) -> Result<()> {
        let atoms = frame.system.len() as u32;
        if self.frames == 0 {
            (self.atoms, self.first_step, self.first_time) = (atoms, frame.step, frame.time.to_bits());
        } else if self.frames == 1 {
            self.interval = frame.step.saturating_sub(self.first_step);
            let elapsed = frame.time - f64::from_bits(self.first_time);
            self.time_step = ((elapsed / self.interval.max(1) as f64 / time_unit(frame.system.units)) as f32).to_bits();
        }
        if atoms != self.atoms {
            let message =
                format!("a DCD file cannot go from {} particles to {atoms}; use GSD, a dump or XYZ", self.atoms);
            return Err(Error::input(message));
        }
        (self.frames, self.last_step) = (self.frames + 1, frame.step);
        Ok(())
    }

    /// Writes the header, and gives its length.
    pub fn write(&self, file: &mut File) -> io::Result<u64> {
        let step = |step: u64| step.min(i32::MAX as u64) as u32;
        let mut numbers = [0_u32; 20];
        (numbers[FRAMES], numbers[FIRST_STEP], numbers[LAST_STEP]) =
            (self.frames, step(self.first_step), step(self.last_step));
        (numbers[INTERVAL], numbers[TIME_STEP]) = (step(self.interval.max(1)), self.time_step);
        (numbers[HAS_CELL], numbers[VERSION]) = (1, 24);
        let mut bytes = Vec::new();
        record(&mut bytes, b"CORD".iter().copied().chain(numbers.into_iter().flat_map(u32::to_le_bytes)));
        record(&mut bytes, 2_u32.to_le_bytes().into_iter().chain(format!("{:160}", "Written by jostle").bytes()));
        record(&mut bytes, self.atoms.to_le_bytes());
        write_at(file, 0, &bytes).map(|()| bytes.len() as u64)
    }
}

/// Appends a Fortran record, whose length stands before and after it.
fn record(bytes: &mut Vec<u8>, content: impl IntoIterator<Item = u8>) {
    let start = bytes.len();
    bytes.extend([0; 4].into_iter().chain(content));
    let length = ((bytes.len() - start - 4) as u32).to_le_bytes();
    bytes[start..start + 4].copy_from_slice(&length);
    bytes.extend(length);
}

pub(super) fn encode(frame: &Frame) -> Vec<u8> {
    let (state, scale) = (&frame.system.state, 1.0 / frame.system.units.angstrom().unwrap_or(1.0));
    let (lengths, cosines) = lengths_and_cosines(&state.bounds);
    let lengths = scale * lengths;
    let mut bytes = Vec::new();
    let cell = [lengths.x, cosines.z, lengths.y, cosines.y, cosines.x, lengths.z];
    record(&mut bytes, cell.into_iter().flat_map(f64::to_le_bytes));
    for axis in 0..3 {
        record(&mut bytes, state.positions.iter().flat_map(|position| ((scale * position[axis]) as f32).to_le_bytes()));
    }
    bytes
}

pub(super) struct Reader {
    path: PathBuf,
    source: Source,
    big_endian: bool,
    numbers: [u32; 20],
    atoms: usize,
    frames_read: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let mut source = source::open(path, limits::STREAMED_BYTES)?;
        let big_endian = source.fill_buf().map_err(|error| source::unreadable(path, &error))?.starts_with(&[0]);
        let mut reader = Self { path: path.into(), source, big_endian, numbers: [0; 20], atoms: 0, frames_read: 0 };
        let header = reader.record::<4>(Some(21), "the header")?;
        reader.numbers = std::array::from_fn(|place| u32::from_le_bytes(header[place + 1]));
        reader.record::<4>(None, "the title")?;
        reader.atoms = u32::from_le_bytes(reader.record(Some(1), "the number of atoms")?[0]) as usize;
        if reader.numbers[VERSION] == 0 {
            // X-PLOR's header has an f64 time step in these places.
            reader.numbers[TIME_STEP..=FOURTH_DIMENSION].fill(0);
        }
        if reader.numbers[FIXED_ATOMS] != 0 || reader.numbers[FOURTH_DIMENSION] != 0 {
            return Err(reader.error("jostle cannot honour a DCD file with fixed atoms or a fourth dimension"));
        }
        if reader.atoms as u64 > limits::COUNT {
            return Err(reader.error(format!("{} atoms are over the limit of {}", reader.atoms, limits::COUNT)));
        }
        Ok(reader)
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).at(&self.path, None, None)
    }

    /// `count` values of `N` bytes each, in little-endian order.
    fn values<const N: usize>(&mut self, count: usize) -> Result<Vec<[u8; N]>> {
        let mut bytes = Vec::new();
        let read = (&mut self.source).take((count * N) as u64).read_to_end(&mut bytes);
        if read.map_err(|error| source::unreadable(&self.path, &error))? < count * N {
            return Err(self.error(format!("the file is cut short after {} frames", self.frames_read)));
        }
        let mut values = bytes.as_chunks::<N>().0.to_vec();
        values.iter_mut().filter(|_| self.big_endian).for_each(|value| value.reverse());
        Ok(values)
    }

    fn record<const N: usize>(&mut self, count: Option<usize>, what: &str) -> Result<Vec<[u8; N]>> {
        let marker = self.values::<4>(1)?;
        let length = u32::from_le_bytes(marker[0]) as usize;
        if count.is_none_or(|count| count * N == length) {
            let values = self.values(length / N)?;
            if self.values::<4>(1)? == marker {
                return Ok(values);
            }
        }
        Err(self.error(format!("the record that should hold {what} is damaged, after {} frames", self.frames_read)))
    }

    pub fn read(&mut self, units: Option<Units>) -> Result<Option<Structure>> {
        if self.source.fill_buf().map_err(|error| source::unreadable(&self.path, &error))?.is_empty() {
            return Ok(None);
        }
        let (mut draft, scale) = (Draft::default(), units.and_then(Units::angstrom).unwrap_or(1.0));
        if self.numbers[HAS_CELL] != 0 {
            let cell: Vec<f64> = self.record(Some(6), "the cell")?.into_iter().map(f64::from_le_bytes).collect();
            let (lengths, angles) = (DVec3::new(cell[0], cell[2], cell[5]), DVec3::new(cell[4], cell[3], cell[1]));
            // Some programs write cosines, and some degrees.
            let cosines =
                if angles.abs().max_element() <= 1.0 { angles } else { angles.map(|angle| angle.to_radians().cos()) };
            draft.cell = (lengths != DVec3::ZERO).then(|| Cell::crystal(scale * lengths, cosines));
        }
        for axis in 0..3 {
            let values = self.record(Some(self.atoms), "coordinates")?;
            draft.positions.resize(values.len(), DVec3::ZERO);
            for (position, value) in draft.positions.iter_mut().zip(values) {
                position[axis] = scale * f64::from(f32::from_le_bytes(value));
            }
        }
        (draft.names, draft.species) = (["1".to_owned()].into(), vec![0; self.atoms]);
        draft.step = u64::from(self.numbers[FIRST_STEP]) + self.frames_read * u64::from(self.numbers[INTERVAL]);
        let time_step = f64::from(f32::from_bits(self.numbers[TIME_STEP])) * time_unit(units.unwrap_or(Units::Real));
        draft.time = if time_step.is_finite() { draft.step as f64 * time_step } else { 0.0 };
        self.frames_read += 1;
        draft.finish(&self.path, units, Units::Real).map(Some)
    }
}
