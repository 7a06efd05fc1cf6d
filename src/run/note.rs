//! The note in a file's lock, which says whose the file is and what it holds, up to its last byte.
//!
//! A checkpoint cannot know what is written after it, and a file's start proves little, since two runs may begin alike.
//! So each write is noted before it is made. Whenever a kill strikes, the file ends where the note says.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::files::FileMark;
use super::lineage::Lineage;

/// Names this computer since it was last started.
static BOOT: LazyLock<u32> = LazyLock::new(|| {
    let (host, time) = (sysinfo::System::host_name().unwrap_or_default(), sysinfo::System::boot_time());
    crc32fast::hash(format!("{host} {time}").as_bytes())
});

#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    pub calls: Lineage,
    /// The file holds one of these. [`FileMark::Claimed`] stands for no bytes.
    pub marks: Vec<FileMark>,
    /// Unless the file ends with its mark, it ends in one of these.
    pub spans: Vec<Span>,
    /// What is known to be on the disk.
    pub synced: FileMark,
    boot: u32,
}

impl Note {
    /// For a file that holds `mark`, on the disk, and nothing more.
    pub fn new(calls: Lineage, mark: FileMark) -> Self {
        Self { calls, marks: vec![mark], spans: Vec::new(), synced: mark, boot: *BOOT }
    }

    /// Adds a write that is about to be made. The one before it stays, since the file ends there until then.
    pub fn expect(&mut self, span: Span) {
        self.spans.drain(..self.spans.len().saturating_sub(1));
        self.spans.push(span);
    }

    /// Whether the file at `path` is the one that it describes.
    pub fn describes(&self, path: &Path) -> bool {
        let ends_in_span = self.spans.iter().any(|span| span.holds_end_of(path).unwrap_or(false));
        let fits = |&mark: &FileMark| match mark {
            FileMark::Claimed => ends_in_span || path.metadata().is_ok_and(|found| found.len() == 0),
            _ => (ends_in_span || mark.is_end(path, None)) && mark.holds(path),
        };
        // To wait for the disk at every write would slow a run down. So a computer that has crashed may have lost the
        // last writes to the note, or those to the file, and only what was synced can be compared.
        let may_have_crashed = self.boot != *BOOT;
        self.marks.iter().any(fits) || may_have_crashed && self.synced.is_distinctive(path) && self.synced.holds(path)
    }
}

/// Some bytes at a place in a file, which a kill may cut short.
#[derive(Serialize, Deserialize)]
pub(super) struct Span {
    start: u64,
    length: u64,
    /// The CRC-32 of the first 1, 2, 4, ... bytes and of all, so that over half of whatever is left can be checked.
    checksums: Vec<u32>,
}

impl Span {
    pub fn new(start: u64, bytes: &[u8]) -> Self {
        let (mut sum, mut done, length) = (crc32fast::Hasher::new(), 0, bytes.len() as u64);
        let checksum = |end: u64| {
            sum.update(&bytes[std::mem::replace(&mut done, end as usize)..end as usize]);
            sum.clone().finalize()
        };
        Self { start, length, checksums: Self::checked_lengths(length).map(checksum).collect() }
    }

    /// The end of the file at `path`, from the byte `first` on at the earliest.
    pub fn end_of(path: &Path, first: u64) -> io::Result<Self> {
        const LONGEST: u64 = 1 << 16;
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        let start = file.metadata()?.len().saturating_sub(LONGEST).max(first);
        file.seek(SeekFrom::Start(start))?;
        file.read_to_end(&mut bytes)?;
        Ok(Self::new(start, &bytes))
    }

    fn checked_lengths(length: u64) -> impl Iterator<Item = u64> {
        (0..u64::BITS).map(|power| 1 << power).take_while(move |&part| part < length).chain([length])
    }

    /// Whether the file at `path` ends with these bytes, or with a first part of them.
    fn holds_end_of(&self, path: &Path) -> io::Result<bool> {
        let mut file = File::open(path)?;
        let written = file.metadata()?.len().saturating_sub(self.start);
        let parts = Self::checked_lengths(self.length).zip(&self.checksums);
        let longest = parts.take_while(|&(part, _)| part <= written).last();
        let Some((part, &checksum)) = longest.filter(|_| (1..=self.length).contains(&written)) else {
            return Ok(false);
        };
        file.seek(SeekFrom::Start(self.start))?;
        let mut bytes = flate2::CrcReader::new(file.take(part));
        io::copy(&mut bytes, &mut io::sink())?;
        Ok(bytes.crc().sum() == checksum)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::super::files::Prefix;
    use super::*;
    use crate::formats::{Frame, TrajectoryWriter};
    use crate::system::{Particle, SimulationBox, Species, System, Units};

    fn describes(note: &Note, text: &str) -> bool {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        note.describes(file.path())
    }

    fn note_of(text: &str) -> Note {
        Note::new(Lineage::default(), FileMark::Log(Prefix::of_text(text)))
    }

    #[test]
    fn a_log_may_end_anywhere_in_the_noted_write_and_nowhere_else() {
        let (begun, row) = ("step\n0\n", "5,1.25,-3\n");
        let mut note = note_of(begun);
        assert!(describes(&note, begun) && !describes(&note, &format!("{begun}{row}")));
        note.expect(Span::new(begun.len() as u64, row.as_bytes()));
        assert!((0..=row.len()).all(|cut| describes(&note, &format!("{begun}{}", &row[..cut]))));
        for other in ["step\n0\n5,1.25,-3\n1", "step\n0\n5,1.25,-4\n", "step\n0\n5,2,-3\n", "step\n1\n5,1.25,-3\n"] {
            assert!(!describes(&note, other), "{other}");
        }
        let claimed = Note::new(Lineage::default(), FileMark::Claimed);
        assert!(describes(&claimed, "") && !describes(&claimed, begun));
    }

    #[test]
    fn after_a_crash_two_synced_rows_are_enough_and_one_is_not() {
        for (synced, is_enough) in [("step\n0\n", false), ("step\n0\n5\n", true)] {
            assert!(!describes(&note_of(synced), "step\n0\n5\n10\n"));
            let note = Note { boot: !*BOOT, ..note_of(synced) };
            assert_eq!(describes(&note, "step\n0\n5\n10\n"), is_enough);
            assert!(!describes(&note, "step\n0\n6\n10\n"));
        }
    }

    #[test]
    fn a_trajectory_fits_its_note_before_during_and_after_each_write() {
        let mut system = System::new(Units::Real, SimulationBox::new(glam::DVec3::splat(9.0)));
        system.species.push(Species::new("C", 12.0));
        system.add_particle(Particle::new(0, glam::DVec3::ONE));
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.gsd", "a.dcd", "a.dump", "a.xyz.gz", "a.pdb"] {
            let (path, torn) = (folder.path().join(name), folder.path().join(format!("torn-{name}")));
            let announce = |note: &mut Note, start: u64, bytes: &[u8]| {
                assert!(note.describes(&path), "{name}");
                note.expect(Span::new(start, bytes));
                for cut in [0, 1, bytes.len() / 3, bytes.len()] {
                    fs::write(&torn, [&fs::read(&path)?, &bytes[..cut]].concat())?;
                    assert!(note.describes(&torn), "{name}, cut at {cut}");
                }
                Ok(())
            };
            let mut note = Note::new(Lineage::default(), FileMark::Claimed);
            let created =
                TrajectoryWriter::create_announced(&path, &path, &mut |at, bytes| announce(&mut note, at, bytes));
            let mut writer = created.unwrap();
            // Enough frames for a GSD file to move its index.
            for step in 0..40 {
                let frame = Frame { step, ..Frame::new(&system) };
                writer.write_announced(&frame, &mut |at, bytes| announce(&mut note, at, bytes)).unwrap();
                assert!(note.describes(&path), "{name}, frame {step}");
                note = Note::new(Lineage::default(), FileMark::Trajectory(writer.mark()));
            }
        }
    }
}
