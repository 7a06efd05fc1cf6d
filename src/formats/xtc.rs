//! GROMACS's compressed trajectories: positions to 0.001 nm, the box, the step and the time.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use glam::{DMat3, DVec3, I64Vec3};
use molly::reader::{FIRSTIDX, MAGICINTS};

use super::cell::Cell;
use super::draft::Draft;
use super::source::{self, Source};
use super::units::FileUnits;
use super::{Asked, Frame, Structure, limits};
use crate::system::Units;
use crate::{Error, Result};

/// The second has eight bytes for the length of a frame's data.
const MAGICS: [u32; 2] = [1995, 2023];
/// A frame of up to so many atoms is not compressed.
const MOST_PLAIN: usize = 9;
/// In nanometres. Within this of the origin, the three numbers of an atom share 64 bits.
const FARTHEST: f64 = 1000.0;

pub(super) fn starts_as_xtc(start: &[u8]) -> bool {
    MAGICS.iter().any(|magic| start.starts_with(&magic.to_be_bytes()))
}

pub(super) fn encode(frame: &Frame) -> Result<Vec<u8>> {
    let (state, (nanometre, picosecond)) = (&frame.system.state, FileUnits::nanometre_in(frame.system.units));
    if let Some(index) = state.positions.iter().position(|at| at.abs().max_element() >= FARTHEST * nanometre) {
        let id = frame.system.particles.ids[index];
        return Err(Error::input(format!("particle {id} lies too far out for an XTC file; use DCD or GSD")));
    }
    let edges = if frame.is_periodic() { state.bounds.edges() } else { DMat3::ZERO };
    let frame = molly::Frame {
        // It wraps around, as GROMACS's does.
        step: frame.step as u32,
        time: (frame.time / picosecond) as f32,
        boxvec: (edges / nanometre).as_mat3().to_cols_array(),
        precision: 1000.0,
        positions: state.positions.iter().flat_map(|at| (at / nanometre).as_vec3().to_array()).collect(),
    };
    let mut writer = molly::XTCWriter::new(Vec::new());
    writer.write_frame(&frame).map_err(|error| Error::input(format!("cannot compress the frame: {error}")))?;
    Ok(writer.file)
}

struct Header {
    magic: u32,
    count: usize,
    step: u32,
    time: u32,
    edges: DMat3,
}

/// `molly` panics on a damaged frame, so it only writes.
pub(super) struct Reader {
    path: PathBuf,
    source: Source,
    frames_read: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { path: path.into(), source: source::open(path, limits::STREAMED_BYTES)?, frames_read: 0 })
    }

    fn header(&mut self) -> Result<Option<Header>> {
        if self.source.fill_buf().map_err(|error| source::unreadable(&self.path, &error))?.is_empty() {
            return Ok(None);
        }
        let [magic, count, step, time] = self.words()?;
        let edges = DMat3::from_cols_array(&self.words()?.map(real));
        if !MAGICS.contains(&magic) || self.words()? != [count] || u64::from(count) > limits::COUNT {
            return Err(self.error("is damaged"));
        }
        Ok(Some(Header { magic, count: count as usize, step, time, edges }))
    }

    /// Passes a frame, and gives whether there was one.
    pub fn pass(&mut self) -> Result<bool> {
        let Some(Header { magic, count, .. }) = self.header()? else { return Ok(false) };
        match count {
            ..=MOST_PLAIN => self.bytes(12 * count as u64)?,
            // The precision, two corners and the width of small numbers come first.
            _ => self.words::<8>().and_then(|_| self.packed(magic))?,
        };
        self.frames_read += 1;
        Ok(true)
    }

    pub fn read(&mut self, asked: Asked) -> Result<Option<Structure>> {
        let Some(Header { magic, count, step, time, edges }) = self.header()? else { return Ok(None) };
        let positions: Vec<DVec3> = match count {
            ..=MOST_PLAIN => (0..count).map(|_| Ok(self.words()?.map(real).into())).collect::<Result<_>>()?,
            count => self.read_compressed(count, magic)?,
        };
        let draft = Draft {
            names: ["1".to_owned()].into(),
            species: vec![0; positions.len()],
            positions,
            cell: (edges != DMat3::ZERO).then(|| Cell::new(edges)),
            units: FileUnits::nanometres_for(asked),
            step: step.into(),
            time: real(time),
            ..Draft::default()
        };
        self.frames_read += 1;
        draft.finish(&self.path, asked, Units::Md).map(Some)
    }

    fn read_compressed(&mut self, count: usize, magic: u32) -> Result<Vec<DVec3>> {
        let corner = |words: [u32; 3]| I64Vec3::from_array(words.map(|word| word.cast_signed().into()));
        let ([precision], low, high) = (self.words()?.map(real), corner(self.words()?), corner(self.words()?));
        let ([small], bytes) = (self.words()?, self.packed(magic)?);
        let places = decode(Bits { bytes: &bytes, at: 0 }, count, [low, high], small as usize);
        let places = places.filter(|_| precision > 0.0).ok_or_else(|| self.error("is damaged"))?;
        Ok(places.into_iter().map(|place| place.as_dvec3() / precision).collect())
    }

    /// The compressed positions, which follow their length.
    fn packed(&mut self, magic: u32) -> Result<Vec<u8>> {
        let [mut length] = self.words()?.map(u64::from);
        if magic == MAGICS[1] {
            length = length << 32 | u64::from(self.words::<1>()?[0]);
        }
        self.bytes(length.min(limits::STREAMED_BYTES).next_multiple_of(4))
    }

    fn error(&self, fault: &str) -> Error {
        Error::input(format!("the file {fault} after {} frames", self.frames_read)).at(&self.path, None, None)
    }

    fn bytes(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = (&mut self.source).take(count).read_to_end(&mut bytes);
        if (read.map_err(|error| source::unreadable(&self.path, &error))? as u64) < count {
            return Err(self.error("is cut short"));
        }
        Ok(bytes)
    }

    fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let bytes = self.bytes(4 * N as u64)?;
        Ok(std::array::from_fn(|place| u32::from_be_bytes(bytes.as_chunks().0[place])))
    }
}

fn real(word: u32) -> f64 {
    f32::from_bits(word).into()
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    /// A number of up to 33 bits, the highest first.
    fn take(&mut self, count: u32) -> Option<u64> {
        let end = self.at + count as usize;
        let bytes = self.bytes.get(self.at / 8..end.div_ceil(8))?;
        let window = bytes.iter().fold(0, |window, &byte| window << 8 | u64::from(byte));
        self.at = end;
        Some(window >> (end.next_multiple_of(8) - end) & ((1 << count) - 1))
    }

    /// Three numbers under `sizes`, which are the digits of one whose lowest byte comes first.
    fn triple(&mut self, count: u32, sizes: I64Vec3) -> Option<I64Vec3> {
        let mut packed = 0;
        for start in (0..count).step_by(8) {
            packed |= u128::from(self.take(8.min(count - start))?) << start;
        }
        let [_, y, z] = sizes.to_array().map(|size| size as u128);
        Some([packed / z / y, packed / z % y, packed % z].map(|digit| digit as i64).into())
    }
}

/// Each atom that is given in full is followed by a run of others, as small steps. `small` is the bits of such a step.
fn decode(mut bits: Bits, count: usize, [low, high]: [I64Vec3; 2], mut small: usize) -> Option<Vec<I64Vec3>> {
    let sizes = Some(high - low + 1).filter(|sizes| sizes.min_element() > 0)?;
    let product: u128 = sizes.to_array().map(|size| size as u128).iter().product();
    let (mut places, mut run) = (Vec::new(), 0);
    while places.len() < count {
        let mut place = low;
        if sizes.max_element() < 1 << 24 {
            place += bits.triple(product.ilog2() + 1, sizes)?;
        } else {
            for axis in 0..3 {
                place[axis] += bits.take((sizes[axis].ilog2() + 1).min(32))? as i64;
            }
        }
        places.push(place);
        let mut next_small = small;
        if bits.take(1)? == 1 {
            let code = bits.take(5)? as usize;
            (run, next_small) = (code / 3, (small + code % 3).checked_sub(1)?);
        }
        for member in 0..run {
            let size = i64::from(*MAGICINTS.get(small).filter(|_| small >= FIRSTIDX)?);
            place += bits.triple(small as u32, I64Vec3::splat(size))? - size / 2;
            // The first two are stored the other way round, which puts water's oxygen between its hydrogens.
            places.insert(places.len() - usize::from(member == 0), place);
        }
        small = next_small;
    }
    let is_inside = |place: &I64Vec3| place.clamp(low, high) == *place;
    (places.len() == count && places.iter().all(is_inside)).then_some(places)
}
