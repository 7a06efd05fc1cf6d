//! Fortran records as frames.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use glam::{DMat3, DVec3};

use super::*;
use crate::formats::cell::Cell;
use crate::formats::draft::Draft;
use crate::formats::source::{self, Source};
use crate::formats::text::title_value;
use crate::formats::units::FileUnits;
use crate::formats::{Asked, Structure, limits};
use crate::{Error, Result};

/// What may follow the positions of a frame, each with its flag in the header.
const FURTHER_RECORDS: [(usize, &str); 2] =
    [(FOURTH_DIMENSION, "a fourth coordinate"), (FLUCTUATING_CHARGES, "fluctuating charges")];

/// Whether a file starts with the length of the header, in four or eight bytes of either order, and then `CORD`.
pub(in crate::formats) fn starts_as_dcd(start: &[u8]) -> bool {
    let lengths: [&[u8]; 4] = [b"T\0\0\0", b"\0\0\0T", b"T\0\0\0\0\0\0\0", b"\0\0\0\0\0\0\0T"];
    lengths.iter().any(|length| start.strip_prefix(*length).is_some_and(|rest| rest.starts_with(b"CORD")))
}

pub(in crate::formats) struct Reader {
    records: Records,
    numbers: [u32; 20],
    time_step: f64,
    title: String,
    atoms: usize,
    /// If some atoms are fixed: the others, which alone are in the frames after the first.
    free: Option<Vec<usize>>,
    /// The positions of the first frame, if some atoms are fixed.
    first: Vec<DVec3>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let mut records = Records::open(path)?;
        let header = records.next::<4>(21, "the header")?;
        let mut numbers: [u32; 20] = std::array::from_fn(|place| u32::from_le_bytes(header[place + 1]));
        let mut time_step = f64::from(f32::from_bits(numbers[TIME_STEP]));
        if numbers[VERSION] == 0 {
            // X-PLOR's header has an f64 here, and none of CHARMM's flags.
            let [first, second] = [TIME_STEP, TIME_STEP + 1].map(|place| u64::from(numbers[place]));
            time_step = f64::from_bits(if records.big_endian { first << 32 | second } else { second << 32 | first });
            numbers[TIME_STEP..].fill(0);
        }
        let (title, atoms) = records.title_and_count()?;
        if atoms as u64 > limits::COUNT {
            return Err(records.error(format!("{atoms} atoms are over the limit of {}", limits::COUNT)));
        }
        let mut free = None;
        if numbers[FIXED_ATOMS] != 0 {
            let listed = records.next(atoms.saturating_sub(numbers[FIXED_ATOMS] as usize), "the free atoms")?;
            let index = |number| (u32::from_le_bytes(number) as usize).checked_sub(1).filter(|&index| index < atoms);
            let indices = listed.into_iter().map(index).collect::<Option<_>>();
            free = Some(indices.ok_or_else(|| records.error("the list of free atoms names one that is missing"))?);
        }
        Ok(Self { records, numbers, time_step, title, atoms, free, first: Vec::new() })
    }

    pub fn read(&mut self, asked: Asked) -> Result<Option<Structure>> {
        if self.records.peek()?.is_empty() {
            return Ok(None);
        }
        let mut draft = Draft { units: Some(FileUnits::ANGSTROM), ..Draft::default() };
        if self.numbers[HAS_CELL] != 0 {
            let version = if asked.as_first_release { COMMON_VERSION } else { self.numbers[VERSION] };
            let cell = self.records.next(6, "the cell")?;
            draft.cell = read_cell(std::array::from_fn(|place| f64::from_le_bytes(cell[place])), version);
        }
        draft.details.has_crystal_cell = true;
        draft.positions = self.read_positions()?;
        for (flag, what) in FURTHER_RECORDS {
            if self.numbers[flag] == 1 {
                self.records.pass(what)?;
                draft.details.unhonoured = Some(format!("the atoms have {what}, which jostle lacks"));
            }
        }
        if let Some(free) = &self.free {
            draft.held = vec![[true; 3]; self.atoms];
            free.iter().for_each(|&index| draft.held[index] = [false; 3]);
        }
        (draft.names, draft.species) = (["1".to_owned()].into(), vec![0; self.atoms]);
        let mut structure = draft.finish(&self.records.path, asked, Units::Real)?;
        (structure.step, structure.time) = self.moment(structure.system.units);
        self.records.frames_read += 1;
        Ok(Some(structure))
    }

    /// Passes a frame, and gives whether there was one.
    pub fn pass(&mut self) -> Result<bool> {
        if self.records.peek()?.is_empty() {
            return Ok(false);
        } else if self.numbers[HAS_CELL] != 0 {
            self.records.pass("the cell")?;
        }
        // Later frames need the first one's fixed atoms.
        if self.records.frames_read == 0 {
            self.read_positions()?;
        } else {
            (0..3).try_for_each(|_| self.records.pass("coordinates"))?;
        }
        for (_, what) in FURTHER_RECORDS.into_iter().filter(|&(flag, _)| self.numbers[flag] == 1) {
            self.records.pass(what)?;
        }
        self.records.frames_read += 1;
        Ok(true)
    }

    fn read_positions(&mut self) -> Result<Vec<DVec3>> {
        let moving = self.free.as_ref().filter(|_| self.records.frames_read > 0);
        let mut positions = self.first.clone();
        for axis in 0..3 {
            let values = self.records.next(moving.map_or(self.atoms, Vec::len), "coordinates")?;
            positions.resize(self.atoms, DVec3::ZERO);
            for (place, value) in values.into_iter().enumerate() {
                positions[moving.map_or(place, |free| free[place])][axis] = f32::from_le_bytes(value).into();
            }
        }
        if self.free.is_some() && moving.is_none() {
            self.first.clone_from(&positions);
        }
        Ok(positions)
    }

    /// The step and the time of the present frame.
    fn moment(&self, units: Units) -> (u64, f64) {
        let start = self.numbers[FIRST_STEP] as i32;
        let since = self.records.frames_read * u64::from(self.numbers[INTERVAL]);
        let first_step = title_value(&self.title, "timestep").and_then(|step| step.parse().ok());
        let first_step: u64 = first_step.unwrap_or(start.max(0) as u64);
        // LAMMPS writes its time step as it is.
        let unit = if self.title.contains("LAMMPS") { 1.0 } else { time_unit(units) };
        let time = (f64::from(start) + since as f64) * self.time_step * unit;
        (first_step.saturating_add(since), if time.is_finite() { time.max(0.0) } else { 0.0 })
    }
}

/// CHARMM writes the lower half of a symmetric matrix whose rows are the edges. Other programs write a, γ, b, β, α and
/// c in those places, with the angles in degrees or as cosines.
fn read_cell([a, gamma, b, beta, alpha, c]: [f64; 6], version: u32) -> Option<Cell> {
    let (lengths, angles) = (DVec3::new(a, b, c), DVec3::new(alpha, beta, gamma));
    let matrix = DMat3::from_cols_array(&[a, gamma, beta, gamma, b, alpha, beta, alpha, c]);
    let may_be_matrix = a > 0.0 && a * b > gamma * gamma && matrix.determinant() > 0.0 && angles != DVec3::ZERO;
    let may_be_cosines = angles.abs().max_element() <= 1.0;
    let may_be_degrees = angles.min_element() > 0.0 && angles.max_element() < 180.0;
    let is_charmm = version > COMMON_VERSION && !angles.cmpeq(DVec3::splat(90.0)).any();
    if may_be_matrix && (is_charmm || !(may_be_cosines || may_be_degrees)) {
        return Some(Cell::new(matrix));
    }
    Cell::crystal(lengths, if may_be_cosines { angles } else { angles.map(|angle| angle.to_radians().cos()) })
}

/// Records that have their length before and after them.
struct Records {
    path: PathBuf,
    source: Source,
    big_endian: bool,
    /// Whether a length has eight bytes rather than four.
    wide: bool,
    frames_read: u64,
}

impl Records {
    fn open(path: &Path) -> Result<Self> {
        let source = source::open(path, limits::STREAMED_BYTES)?;
        let mut records = Self { path: path.into(), source, big_endian: false, wide: false, frames_read: 0 };
        let start = records.peek()?;
        let word = |place: usize| start.get(place..place + 4).unwrap_or_default();
        let holds_velocities = [word(4), word(8)].contains(&&b"VELD"[..]);
        (records.big_endian, records.wide) = (start.starts_with(&[0]), word(8) == b"CORD");
        if holds_velocities {
            return Err(records.error("this DCD file holds velocities; give the one that holds the positions"));
        }
        Ok(records)
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).at(&self.path, None, None)
    }

    fn damaged(&self, what: &str) -> Error {
        self.error(format!("the record that should hold {what} is damaged, after {} frames", self.frames_read))
    }

    fn peek(&mut self) -> Result<&[u8]> {
        self.source.fill_buf().map_err(|error| source::unreadable(&self.path, &error))
    }

    fn bytes(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = (&mut self.source).take(count).read_to_end(&mut bytes);
        if (read.map_err(|error| source::unreadable(&self.path, &error))? as u64) < count {
            return Err(self.error(format!("the file is cut short after {} frames", self.frames_read)));
        }
        Ok(bytes)
    }

    /// `count` values of `N` bytes each, in little-endian order.
    fn values<const N: usize>(&mut self, count: usize) -> Result<Vec<[u8; N]>> {
        let mut values = self.bytes((count * N) as u64)?.as_chunks::<N>().0.to_vec();
        values.iter_mut().filter(|_| self.big_endian).for_each(|value| value.reverse());
        Ok(values)
    }

    fn length(&mut self) -> Result<u64> {
        Ok(if self.wide {
            u64::from_le_bytes(self.values(1)?[0])
        } else {
            u32::from_le_bytes(self.values(1)?[0]).into()
        })
    }

    /// A length as the file has it.
    fn marker(&self, length: u64) -> Vec<u8> {
        let mut bytes = length.to_le_bytes()[..if self.wide { 8 } else { 4 }].to_vec();
        if self.big_endian {
            bytes.reverse();
        }
        bytes
    }

    fn next<const N: usize>(&mut self, count: usize, what: &str) -> Result<Vec<[u8; N]>> {
        let length = self.length()?;
        if length == (count * N) as u64 {
            let values = self.values(count)?;
            if self.length()? == length {
                return Ok(values);
            }
        }
        Err(self.damaged(what))
    }

    fn pass(&mut self, what: &str) -> Result<()> {
        let length = self.length()?;
        self.bytes(length)?;
        if self.length()? == length { Ok(()) } else { Err(self.damaged(what)) }
    }

    /// The title and the number of atoms. Programs get both the title's length and its count of lines wrong, so it
    /// ends where that length comes again, followed by the length of a count.
    fn title_and_count(&mut self) -> Result<(String, usize)> {
        const LONGEST: usize = 1 << 20;
        let length = self.length()?;
        let (end, mut title) = ([self.marker(length), self.marker(4)].concat(), self.bytes(4)?);
        while !title[4..].ends_with(&end) {
            if title.len() > LONGEST {
                return Err(self.damaged("the title"));
            }
            title.extend(self.bytes(1)?);
        }
        let count = u32::from_le_bytes(self.values(1)?[0]) as usize;
        if self.length()? != 4 {
            return Err(self.damaged("the number of atoms"));
        }
        Ok((title[4..].iter().map(|&byte| if byte.is_ascii_graphic() { byte.into() } else { ' ' }).collect(), count))
    }
}
