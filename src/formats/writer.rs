//! Writes frames so that a run which is killed and resumed leaves the same bytes as one that is not.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::{Frame, data, dcd, dump, gro, gsd, pdb, xtc, xyz};
use crate::disk::{self, cannot_write, sync};
use crate::system::{Stage, System};
use crate::{Error, Result};

/// Writes `system` as a file of one frame, in the format that the name asks for.
pub fn write(path: impl AsRef<Path>, system: &System) -> Result<()> {
    write_whole(path.as_ref(), |writer| writer.write(&Frame::new(system)))
}

/// Lets `fill` write a file that takes the place of `path` only once it is complete.
pub(crate) fn write_whole(path: &Path, fill: impl FnOnce(&mut TrajectoryWriter) -> Result<()>) -> Result<()> {
    TrajectoryWriter::check_path(path)?;
    disk::replace(path, |place| {
        let mut writer = TrajectoryWriter::create_at(path, place)?;
        fill(&mut writer)?;
        writer.sync().map(drop)
    })
}

pub(super) fn write_at(file: &mut File, place: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(place))?;
    file.write_all(bytes)
}

/// Is told the place and the bytes of each write that makes a file longer, before that write.
pub(crate) type Announce<'a> = &'a mut dyn FnMut(u64, &[u8]) -> io::Result<()>;

/// Writes at the file's `end`.
pub(super) fn append(file: &mut File, end: u64, bytes: &[u8], announce: Announce) -> io::Result<()> {
    announce(end, bytes)?;
    write_at(file, end, bytes)
}

/// How far a trajectory had come when it was synced. The default is an empty trajectory's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    frames: u64,
    bytes: u64,
    /// The length and the CRC-32 of the last frame, or of its end, so that no other file is ever cut.
    tail: (u32, u32),
    gsd: Option<gsd::Layout>,
    dcd: Option<dcd::Header>,
}

impl Mark {
    pub(crate) fn frames(self) -> u64 {
        self.frames
    }

    pub(crate) fn bytes(self) -> u64 {
        self.bytes
    }

    fn checksum_in(self, path: &Path) -> io::Result<Option<u32>> {
        let (length, mut file) = (u64::from(self.tail.0), File::open(path)?);
        file.seek(SeekFrom::Start(self.bytes.saturating_sub(length)))?;
        let mut tail = flate2::CrcReader::new(file.take(length));
        Ok((io::copy(&mut tail, &mut io::sink())? == length).then(|| tail.crc().sum()))
    }
}

/// Appends frames to a file, in the format that its name asks for.
///
/// A LAMMPS data file has room for one frame, so each frame replaces the one before.
pub struct TrajectoryWriter {
    /// What errors call the file.
    name: PathBuf,
    /// Where it is.
    place: PathBuf,
    file: File,
    format: Format,
    compressed: bool,
    mark: Mark,
    gsd: Option<gsd::Writer>,
}

impl TrajectoryWriter {
    /// Whether `path` names a format that can be written. It touches no file.
    pub(crate) fn check_path(path: impl AsRef<Path>) -> Result<()> {
        Format::to_write(path.as_ref()).map(drop)
    }

    /// Whether `path` names a format in which each frame replaces the one before.
    pub(crate) fn holds_one_frame(path: &Path) -> Result<bool> {
        Ok(Format::to_write(path)?.0 == Format::Data)
    }

    pub(crate) fn holds_attributes(path: &Path) -> bool {
        Format::to_write(path).is_ok_and(|(format, _)| matches!(format, Format::Gsd | Format::Xyz | Format::Dump))
    }

    /// Whether it has nothing but the positions of one set of particles.
    pub(crate) fn holds_only_positions(path: &Path) -> bool {
        Format::to_write(path).is_ok_and(|(format, _)| matches!(format, Format::Dcd | Format::Xtc))
    }

    pub(crate) fn is_dcd(path: &Path) -> bool {
        Format::to_write(path).is_ok_and(|(format, _)| format == Format::Dcd)
    }

    /// Whether the format of `path` can tell the times of a run's frames, which may be an `even` number of steps apart.
    pub(crate) fn check_spacing(path: &Path, even: bool, stages: &[Stage]) -> Result<()> {
        match Format::to_write(path)?.0 {
            Format::Dcd => dcd::check_spacing(even, stages).map_err(|error| error.at(path, None, None)),
            _ => Ok(()),
        }
    }

    /// Whether the file at `path` holds the last frame that `mark` knows. It changes nothing.
    ///
    /// Any file passes for an empty trajectory, and for a data file, whose frame is replaced as a run goes on.
    pub(crate) fn is_as_marked(path: &Path, mark: Mark) -> bool {
        let Ok((format, _)) = Format::to_write(path) else { return false };
        let same_format = [format == Format::Gsd, format == Format::Dcd] == [mark.gsd.is_some(), mark.dcd.is_some()];
        mark.frames == 0
            || format == Format::Data
            || same_format && mark.checksum_in(path).is_ok_and(|checksum| checksum == Some(mark.tail.1))
    }

    /// Starts an empty trajectory, in place of any file of that name.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::create_at(path.as_ref(), path.as_ref())
    }

    /// Starts one at `place`, in the format that `name` asks for.
    pub(crate) fn create_at(name: &Path, place: &Path) -> Result<Self> {
        Self::create_announced(name, place, &mut |_, _| Ok(()))
    }

    pub(crate) fn create_announced(name: &Path, place: &Path, announce: Announce) -> Result<Self> {
        let mut writer =
            Self::open(name, place, OpenOptions::new().read(true).write(true).create(true).truncate(true))?;
        if writer.format == Format::Gsd {
            let (gsd, bytes) = gsd::Writer::create(&mut writer.file, announce).map_err(cannot_write(name))?;
            (writer.gsd, writer.mark.bytes) = (Some(gsd), bytes);
        }
        Ok(writer)
    }

    fn open(name: &Path, place: &Path, options: &OpenOptions) -> Result<Self> {
        let (format, compressed) = Format::to_write(name)?;
        let file = options.open(place).map_err(cannot_write(name))?;
        Ok(Self { name: name.into(), place: place.into(), file, format, compressed, mark: Mark::default(), gsd: None })
    }

    /// Cuts a trajectory back to `mark`, to append from there.
    pub fn resume(path: impl AsRef<Path>, mark: Mark) -> Result<Self> {
        let path = path.as_ref();
        if mark.frames == 0 {
            return Self::create(path);
        }
        let mut writer = Self { mark, ..Self::open(path, path, OpenOptions::new().read(true).write(true))? };
        if writer.format == Format::Data {
            return Ok(writer);
        }
        if !Self::is_as_marked(path, mark) {
            let message =
                "this is not the trajectory that the checkpoint's run wrote; move it away, or use another `--out`";
            return Err(Error::input(message).at(path, None, None));
        }
        writer.cut().map_err(cannot_write(path))?;
        Ok(writer)
    }

    /// Mends the header and the index first, so that they never point past the end.
    fn cut(&mut self) -> io::Result<()> {
        self.gsd = self.mark.gsd.map(|layout| gsd::Writer::resume(&mut self.file, layout)).transpose()?;
        if let Some(header) = self.mark.dcd {
            write_at(&mut self.file, 0, &header.encode())?;
        }
        self.file.set_len(self.mark.bytes)?;
        self.file.seek(SeekFrom::End(0)).map(drop)
    }

    /// Appends a frame.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        self.write_announced(frame, &mut |_, _| Ok(()))
    }

    pub(crate) fn write_announced(&mut self, frame: &Frame, announce: Announce) -> Result<()> {
        let has_images = !matches!(self.format, Format::Pdb | Format::Dcd | Format::Xtc | Format::Gro);
        frame
            .as_written(has_images, |frame| self.write_selected(frame, announce))
            .map_err(|error| error.at(&self.name, None, None))?;
        self.mark.frames += 1;
        Ok(())
    }

    fn write_selected(&mut self, frame: &Frame, announce: Announce) -> Result<()> {
        let mut text = String::new();
        match self.format {
            Format::Gsd => return self.write_gsd(frame, announce).map_err(cannot_write(&self.name)),
            Format::Dcd => {
                let mut header = self.mark.dcd.unwrap_or_default();
                header.count(frame)?;
                return self.write_dcd(frame, header, announce).map_err(cannot_write(&self.name));
            }
            Format::Data => data::write(frame, &mut text),
            Format::Dump => dump::write(frame, &mut text),
            Format::Xyz => xyz::write(frame, &mut text),
            Format::Pdb => pdb::write(frame, self.mark.frames + 1, &mut text)?,
            Format::Gro => gro::write(frame, &mut text)?,
            Format::Xtc => return self.put(&xtc::encode(frame)?, announce),
            Format::Cif | Format::Amber => unreachable!("no writer opens these"),
        }
        let bytes = self.pack(text).map_err(cannot_write(&self.name))?;
        if self.format == Format::Data && self.mark.frames > 0 {
            let fill = |place: &Path| {
                File::create(place).and_then(|mut file| file.write_all(&bytes).and_then(|()| sync(&file)))
            };
            return disk::replace(&self.place, |place| fill(place).map_err(cannot_write(&self.name)));
        }
        self.put(&bytes, announce)
    }

    /// It does not seek, since the file may be a pipe.
    fn put(&mut self, bytes: &[u8], announce: Announce) -> Result<()> {
        announce(self.mark.bytes, bytes).and_then(|()| self.file.write_all(bytes)).map_err(cannot_write(&self.name))?;
        self.note(self.mark.bytes, bytes);
        Ok(())
    }

    /// Compresses each frame by itself, so that the file can be cut between any two.
    fn pack(&self, text: String) -> io::Result<Vec<u8>> {
        if !self.compressed {
            return Ok(text.into_bytes());
        }
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(3));
        encoder.write_all(text.as_bytes())?;
        encoder.finish()
    }

    fn write_gsd(&mut self, frame: &Frame, announce: Announce) -> io::Result<()> {
        let writer = self.gsd.as_mut().expect("a GSD file has its writer");
        let (start, bytes) = writer.write(&mut self.file, frame, self.mark.frames, self.mark.bytes, announce)?;
        self.mark.gsd = Some(writer.layout());
        self.note(start, &bytes);
        Ok(())
    }

    fn write_dcd(&mut self, frame: &Frame, header: dcd::Header, announce: Announce) -> io::Result<()> {
        let (head, bytes, mut start) = (header.encode(), dcd::encode(frame), self.mark.bytes);
        if self.mark.frames == 0 {
            append(&mut self.file, 0, &head, announce)?;
            start = head.len() as u64;
        }
        append(&mut self.file, start, &bytes, announce)?;
        write_at(&mut self.file, 0, &head)?;
        self.mark.dcd = Some(header);
        self.note(start, &bytes);
        Ok(())
    }

    /// Moves the mark past a frame that was written at `start`.
    fn note(&mut self, start: u64, bytes: &[u8]) {
        let tail = &bytes[bytes.len().saturating_sub(u32::MAX as usize)..];
        (self.mark.bytes, self.mark.tail) = (start + bytes.len() as u64, (tail.len() as u32, crc32fast::hash(tail)));
    }

    /// How far it has come, whether or not that is on the disk.
    pub(crate) fn mark(&self) -> Mark {
        self.mark
    }

    /// Waits until every frame is on the disk.
    pub fn sync(&mut self) -> Result<Mark> {
        sync(&self.file).map_err(cannot_write(&self.name))?;
        Ok(self.mark)
    }
}
