//! Reads the frames of a file in any format.

use std::path::Path;

use super::draft::Draft;
use super::format::Format;
use super::text::Lines;
use super::{Asked, ReadOptions, Structure, amber, cif, data, dcd, dump, gro, gsd, pdb, xtc, xyz};
use crate::system::Units;
use crate::{Error, Result};

/// Reads one frame of a file of particles in any format of the manual, which may be compressed with gzip.
///
/// ```
/// use jostle::formats::{ReadOptions, read};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("pair.xyz");
/// std::fs::write(&path, "2\nLattice=\"9 0 0 0 9 0 0 0 9\"\nNa 0 0 0\nCl 2.4 0 0\n")?;
/// let mut salt = read(&path, &ReadOptions::default())?;
/// salt.replicate([2, 1, 1])?;
/// assert_eq!(salt.system.particles.masses, [22.989769, 35.45, 22.989769, 35.45]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Structure> {
    read_with(path.as_ref(), options, false)
}

/// [`read`], if need be [as the first release did](Asked::as_first_release).
pub(crate) fn read_with(path: &Path, options: &ReadOptions, as_first_release: bool) -> Result<Structure> {
    let open = || Frames::open(path, options).map(|frames| Frames { as_first_release, ..frames });
    let no_frame = |count: u64| {
        let message = match count {
            0 => "the file holds no particles".to_owned(),
            _ => format!("there is no frame {}: the file has {count}, counted from 0", options.frame),
        };
        Error::input(message).at(path, None, None)
    };
    let mut wanted = options.frame.unsigned_abs();
    if options.frame < 0 {
        let count = open()?.pass(u64::MAX)?;
        wanted = count.checked_sub(wanted).ok_or_else(|| no_frame(count))?;
    }
    let mut frames = open()?;
    let passed = frames.pass(wanted)?;
    frames.next().unwrap_or_else(|| Err(no_frame(passed)))
}

/// Whether the format of a file holds no species and no bonds.
pub(crate) fn lacks_topology(path: &Path) -> Result<bool> {
    Format::to_read(path).map(|format| matches!(format, Format::Dcd | Format::Xtc | Format::Amber))
}

/// Every frame of a file in turn. It ends after an error.
pub struct Frames {
    reader: Reader,
    options: ReadOptions,
    as_first_release: bool,
}

enum Reader {
    Data(std::path::PathBuf),
    Dump(Box<dump::Reader>),
    Xyz(Lines),
    Pdb(Box<pdb::Reader>),
    Gsd(Box<gsd::Reader>),
    Dcd(Box<dcd::Reader>),
    Xtc(xtc::Reader),
    Gro(Lines),
    Cif(std::path::PathBuf, std::vec::IntoIter<Draft>),
    Amber(amber::Reader),
    Ended,
}

impl Frames {
    /// Opens a file at its first frame, whatever [`ReadOptions::frame`] says.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let reader = match Format::to_read(path)? {
            Format::Data => Reader::Data(path.into()),
            Format::Dump => Reader::Dump(dump::Reader::open(path)?.into()),
            Format::Xyz => Reader::Xyz(Lines::open(path)?),
            Format::Pdb => Reader::Pdb(pdb::Reader::open(path)?.into()),
            Format::Gsd => Reader::Gsd(gsd::Reader::open(path)?.into()),
            Format::Dcd => Reader::Dcd(dcd::Reader::open(path)?.into()),
            Format::Xtc => Reader::Xtc(xtc::Reader::open(path)?),
            Format::Gro => Reader::Gro(Lines::open(path)?),
            Format::Cif => Reader::Cif(path.into(), cif::read(path)?.into_iter()),
            Format::Amber => Reader::Amber(amber::Reader::open(path)?),
        };
        Ok(Self { reader, options: *options, as_first_release: false })
    }

    /// Passes up to `count` frames, and tells how many there were.
    pub(crate) fn pass(&mut self, count: u64) -> Result<u64> {
        if let Reader::Gsd(reader) = &mut self.reader {
            return Ok(reader.pass(count));
        }
        let mut passed = 0;
        while passed < count && self.pass_one()? {
            passed += 1;
        }
        Ok(passed)
    }

    fn pass_one(&mut self) -> Result<bool> {
        match &mut self.reader {
            Reader::Dcd(reader) => reader.pass(),
            Reader::Xtc(reader) => reader.pass(),
            Reader::Data(_) => {
                self.reader = Reader::Ended;
                Ok(true)
            }
            _ => Ok(self.next().transpose()?.is_some()),
        }
    }
}

impl Iterator for Frames {
    type Item = Result<Structure>;

    fn next(&mut self) -> Option<Self::Item> {
        let asked = Asked { units: self.options.units, as_first_release: self.as_first_release };
        let frame = match &mut self.reader {
            Reader::Data(path) => data::read(path, self.options.style, asked).map(Some),
            Reader::Dump(reader) => reader.read(asked),
            Reader::Xyz(lines) => xyz::read(lines, asked),
            Reader::Pdb(reader) => reader.read(asked),
            Reader::Gsd(reader) => reader.read(asked),
            Reader::Dcd(reader) => reader.read(asked),
            Reader::Xtc(reader) => reader.read(asked),
            Reader::Gro(lines) => gro::read(lines, asked),
            Reader::Cif(path, models) => models.next().map(|model| model.finish(path, asked, Units::Real)).transpose(),
            Reader::Amber(reader) => reader.read(asked),
            Reader::Ended => Ok(None),
        };
        if frame.is_err() || matches!(self.reader, Reader::Data(_)) {
            self.reader = Reader::Ended;
        }
        frame.transpose()
    }
}
