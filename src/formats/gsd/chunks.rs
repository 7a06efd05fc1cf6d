//! The values in the chunks of one frame after another.

use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use glam::DVec3;

use super::container::{Contents, Entry, ValueType, text};
use crate::formats::{limits, source};
use crate::{Error, Result};

trait Bytes: Read + Seek + Send {}
impl<T: Read + Seek + Send> Bytes for T {}

pub(in crate::formats) struct Reader {
    pub(super) path: PathBuf,
    file: Box<dyn Bytes>,
    contents: Contents,
    /// The frame being read, or to be read next.
    pub(super) frame: u64,
}

/// The rows of one group, such as `particles`, in the present frame.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub name: &'static str,
    pub count: usize,
    /// Whether frame 0 has as many, and so stands in for the chunks that this frame lacks.
    inherits: bool,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file: Box<dyn Bytes> = match source::open_file(path, limits::STREAMED_BYTES)? {
            (file, false) => Box::new(file),
            (_, true) => Box::new(Cursor::new(source::hold(path, source::open(path, limits::HELD_BYTES)?)?)),
        };
        let contents = Contents::read(&mut *file).map_err(|error| source::unreadable(path, &error))?;
        Ok(Self { path: path.into(), file, contents, frame: 0 })
    }

    pub(super) fn frames_left(&self) -> u64 {
        self.contents.entries.last().map_or(0, |last| last.frame + 1) - self.frame
    }

    /// Passes up to `count` frames, and tells how many there were.
    pub fn pass(&mut self, count: u64) -> u64 {
        let passed = count.min(self.frames_left());
        self.frame += passed;
        passed
    }

    pub(super) fn error(&self, chunk: &str, fault: impl std::fmt::Display) -> Error {
        Error::input(format!("in frame {}, `{chunk}` {fault}", self.frame)).at(&self.path, None, None)
    }

    pub(super) fn group(&mut self, name: &'static str) -> Result<Group> {
        let chunk = format!("{name}/N");
        let count = |reader: &mut Self| {
            Ok::<u64, Error>(reader.integers(&chunk, Group::single(1))?.first().map_or(0, |&[count]| count))
        };
        let (present, frame) = (count(self)?, std::mem::take(&mut self.frame));
        let first = count(self);
        self.frame = frame;
        if present > limits::COUNT {
            return Err(self.error(&chunk, format!("is {present}, which is over the limit of {}", limits::COUNT)));
        }
        Ok(Group { name, count: present as usize, inherits: first? == present })
    }

    fn chunk(&mut self, name: &str, inherits: bool) -> Result<Option<(Entry, Vec<u8>)>> {
        let first = if inherits { self.contents.frame(0) } else { &[] };
        let mut entries = self.contents.frame(self.frame).iter().chain(first);
        let Some(&entry) = entries.find(|entry| self.contents.names[usize::from(entry.name)] == name) else {
            return Ok(None);
        };
        let failed = |error| format!("is lost: {}", source::unreadable(&self.path, &error).message());
        let bytes = entry.read(&mut *self.file).map_err(failed).map_err(|fault| self.error(name, fault))?;
        Ok(Some((entry, bytes)))
    }

    /// A row for each member of `group`, or none if there is no such chunk.
    fn rows<T: Copy, const N: usize>(
        &mut self,
        name: &str,
        group: Group,
        wanted: &str,
        decode: impl Fn(ValueType, &[u8]) -> Option<T>,
    ) -> Result<Vec<[T; N]>> {
        let Some((Entry { rows, columns, value_type, .. }, bytes)) = self.chunk(name, group.inherits)? else {
            return Ok(Vec::new());
        };
        if rows.saturating_mul(columns.into()) != (group.count * N) as u64 {
            return Err(self.error(name, format!("has {rows} × {columns} values in place of {} × {N}", group.count)));
        }
        let value = |(place, bytes): (usize, &[u8])| {
            decode(value_type, bytes)
                .ok_or_else(|| self.error(name, format!("has a value in row {} that is not {wanted}", place / N)))
        };
        let values: Vec<T> =
            bytes.chunks(value_type.size().unwrap_or(1)).enumerate().map(value).collect::<Result<_>>()?;
        Ok(values.as_chunks().0.to_vec())
    }

    pub(super) fn integers<T: Copy + TryFrom<i128>, const N: usize>(
        &mut self,
        name: &str,
        group: Group,
    ) -> Result<Vec<[T; N]>> {
        self.rows(name, group, "a whole number in range", |value_type, bytes| {
            value_type.integer(bytes)?.try_into().ok()
        })
    }

    pub(super) fn reals<const N: usize>(&mut self, name: &str, group: Group) -> Result<Vec<[f64; N]>> {
        self.rows(name, group, "a finite number", |value_type, bytes| {
            value_type.real(bytes).filter(|value| value.is_finite())
        })
    }

    pub(super) fn chunk_names(&self) -> Vec<String> {
        self.contents.names.clone()
    }

    pub(super) fn vectors(&mut self, name: &str, group: Group) -> Result<Vec<DVec3>> {
        Ok(self.reals(name, group)?.into_iter().map(DVec3::from_array).collect())
    }

    pub(super) fn texts(&mut self, name: &str) -> Result<Vec<String>> {
        let Some((entry, bytes)) = self.chunk(name, true)? else { return Ok(Vec::new()) };
        Ok(bytes.chunks(entry.columns.max(1) as usize).map(text).collect())
    }
}

impl Group {
    /// For a chunk that belongs to no group, and has `count` rows.
    pub(super) fn single(count: usize) -> Self {
        Self { name: "", count, inherits: true }
    }
}
