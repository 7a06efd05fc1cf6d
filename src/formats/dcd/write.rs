//! Frames as Fortran records, under a header that gives them one interval of time.

use serde::{Deserialize, Serialize};

use super::*;
use crate::formats::Frame;
use crate::formats::cell::lengths_and_cosines;
use crate::system::{Dynamics, Stage};
use crate::{Error, Result};

/// Refuses a run whose frames are not evenly spaced in time. No time passes in a minimisation before or after the rest.
pub(in crate::formats) fn check_spacing(even: bool, stages: &[Stage]) -> Result<()> {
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
pub(in crate::formats) struct Header {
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
    #[serde(default)]
    clock: Clock,
}

/// How time has passed from frame to frame. It may stand still at first and at last, as in a minimisation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Clock {
    /// Whether all frames are known to be evenly spaced. A file that release 0.1.0 began takes any others.
    even: bool,
    /// The bits of an f64.
    last_time: Option<u64>,
    /// The first frame's time in steps, as readers work it out. It is negative if time stood still after that frame.
    start: Option<i64>,
    /// The intervals in which time passed.
    ticks: u32,
    stopped: bool,
}

impl Header {
    /// Takes in one more frame.
    pub fn count(&mut self, frame: &Frame) -> Result<()> {
        let atoms = frame.system.len() as u32;
        if self.frames == 0 {
            (self.atoms, self.first_step, self.first_time) = (atoms, frame.step, frame.time.to_bits());
            self.clock.even = true;
        } else if atoms != self.atoms {
            let message =
                format!("a DCD file cannot go from {} particles to {atoms}; use GSD, a dump or XYZ", self.atoms);
            return Err(Error::input(message));
        } else if !self.follows_evenly(frame) && self.clock.even {
            return Err(Error::input(format!(
                "a DCD file has one interval between all its frames, but frame {}, at step {} and time {}, follows \
                 after another; use GSD, a dump or XYZ",
                self.frames, frame.step, frame.time
            )));
        }
        (self.frames, self.last_step, self.clock.last_time) = (self.frames + 1, frame.step, Some(frame.time.to_bits()));
        Ok(())
    }

    /// Tells whether `frame` keeps the spacing, and learns the time step from it.
    fn follows_evenly(&mut self, frame: &Frame) -> bool {
        /// Times in text files have few digits.
        const TOLERANCE: f64 = 1e-3;
        let (clock, steps) = (&mut self.clock, frame.step.checked_sub(self.last_step));
        if self.frames == 1 {
            (self.interval, clock.last_time) = (steps.unwrap_or(0), Some(self.first_time));
        }
        let Some(last_time) = clock.last_time.filter(|_| steps == Some(self.interval)) else { return false };
        let (interval, unit) = (self.interval.max(1) as f64, time_unit(frame.system.units));
        let dt = (frame.time - f64::from_bits(last_time)) / interval;
        let known = f64::from(f32::from_bits(self.time_step)) * unit;
        let may_go_on = !clock.stopped || dt == 0.0;
        if dt > known * (1.0 + TOLERANCE) {
            // Only the first interval in which time passed may have been a part of one.
            if clock.ticks > 1 || clock.stopped {
                return false;
            }
            self.time_step = ((dt / unit) as f32).to_bits();
            clock.start = Some((frame.time / dt - f64::from(self.frames) * interval).round() as i64);
        } else if dt < known * (1.0 - TOLERANCE) {
            clock.stopped = true;
        }
        clock.ticks += u32::from(dt > 0.0);
        may_go_on && dt >= 0.0
    }

    pub fn encode(&self) -> Vec<u8> {
        let step = |step: u64| step.min(i32::MAX as u64) as u32;
        let mut numbers = [0_u32; 20];
        let start = self.clock.start.and_then(|start| i32::try_from(start).ok());
        let start = start.map_or(step(self.first_step), i32::cast_unsigned);
        (numbers[FRAMES], numbers[FIRST_STEP], numbers[LAST_STEP]) = (self.frames, start, step(self.last_step));
        let mut title = "Written by jostle".to_owned();
        if u64::from(start) != self.first_step {
            title += &format!(", timestep = {}", self.first_step);
        }
        (numbers[INTERVAL], numbers[TIME_STEP]) = (step(self.interval.max(1)), self.time_step);
        (numbers[HAS_CELL], numbers[VERSION]) = (1, COMMON_VERSION);
        let mut bytes = Vec::new();
        record(&mut bytes, b"CORD".iter().copied().chain(numbers.into_iter().flat_map(u32::to_le_bytes)));
        record(&mut bytes, 2_u32.to_le_bytes().into_iter().chain(format!("{title:160}").bytes()));
        record(&mut bytes, self.atoms.to_le_bytes());
        bytes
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

pub(in crate::formats) fn encode(frame: &Frame) -> Vec<u8> {
    let (state, scale) = (&frame.system.state, 1.0 / frame.system.units.angstrom().unwrap_or(1.0));
    let (lengths, cosines) = lengths_and_cosines(&state.bounds);
    // Lengths of zero stand for no cell.
    let lengths = if frame.is_periodic() { scale * lengths } else { glam::DVec3::ZERO };
    let mut bytes = Vec::new();
    let cell = [lengths.x, cosines.z, lengths.y, cosines.y, cosines.x, lengths.z];
    record(&mut bytes, cell.into_iter().flat_map(f64::to_le_bytes));
    for axis in 0..3 {
        record(&mut bytes, state.positions.iter().flat_map(|position| ((scale * position[axis]) as f32).to_le_bytes()));
    }
    bytes
}
