//! The file layer: a header, an index of chunks, a list of their names, and their data.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};

use crate::formats::writer::{Announce, append, write_at};

pub(in crate::formats) const MAGIC: [u8; 8] = 0x65DF_65DF_65DF_65DF_u64.to_le_bytes();
const HEADER_BYTES: u64 = 256;
const ENTRY_BYTES: u64 = 32;
/// The unit of the list of names, and in version 1 the room for each.
const NAME_BYTES: u64 = 64;
/// Room for every name that jostle writes.
const NAME_LIST_BYTES: u64 = 32 * NAME_BYTES;
const FIRST_ENTRIES: u64 = 128;

/// The type of a chunk's values, as the file numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ValueType(u8);

impl ValueType {
    pub const U8: Self = Self(1);
    pub const U32: Self = Self(3);
    pub const U64: Self = Self(4);
    pub const I32: Self = Self(7);
    pub const F32: Self = Self(9);
    pub const F64: Self = Self(10);

    pub fn size(self) -> Option<usize> {
        [1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 1].get(usize::from(self.0).checked_sub(1)?).copied()
    }

    /// The value in `bytes`, unless the type is a real one.
    pub fn integer(self, bytes: &[u8]) -> Option<i128> {
        let negative = (5..=8).contains(&self.0) && bytes.last()? & 0x80 != 0;
        let mut wide = [if negative { 0xff } else { 0 }; 16];
        wide[..bytes.len()].copy_from_slice(bytes);
        (self.0 <= 8).then(|| i128::from_le_bytes(wide))
    }

    pub fn real(self, bytes: &[u8]) -> Option<f64> {
        match self {
            Self::F32 => Some(f32::from_le_bytes(bytes.try_into().ok()?).into()),
            Self::F64 => Some(f64::from_le_bytes(bytes.try_into().ok()?)),
            _ => self.integer(bytes).map(|integer| integer as f64),
        }
    }
}

/// Where a chunk is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub frame: u64,
    pub rows: u64,
    pub location: u64,
    pub columns: u32,
    /// An index into the names.
    pub name: u16,
    pub value_type: ValueType,
}

impl Entry {
    fn decode(bytes: &[u8; ENTRY_BYTES as usize]) -> Self {
        let [frame, rows, location, rest] = [0, 8, 16, 24].map(|place| word(bytes, place));
        Self {
            frame,
            rows,
            location,
            columns: rest as u32,
            name: (rest >> 32) as u16,
            value_type: ValueType((rest >> 48) as u8),
        }
    }

    fn encode(&self) -> impl Iterator<Item = u8> + use<> {
        let rest = u64::from(self.columns) | u64::from(self.name) << 32 | u64::from(self.value_type.0) << 48;
        [self.frame, self.rows, self.location, rest].into_iter().flat_map(u64::to_le_bytes)
    }

    pub fn read(&self, file: &mut (impl Read + Seek + ?Sized)) -> io::Result<Vec<u8>> {
        let size = self.value_type.size().ok_or_else(|| damaged("a chunk has an unknown type"))? as u64;
        read_at(file, self.location, self.rows.saturating_mul(size * u64::from(self.columns)))
    }
}

fn word(bytes: &[u8], place: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|offset| bytes[place + offset]))
}

fn damaged(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

/// Allocates only once the file is known to hold that much.
fn read_at(file: &mut (impl Read + Seek + ?Sized), place: u64, length: u64) -> io::Result<Vec<u8>> {
    if place.saturating_add(length) > file.seek(SeekFrom::End(0))? {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(place))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The text before the first zero.
pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

/// What a file holds.
pub(super) struct Contents {
    pub names: Vec<String>,
    /// In ascending frame.
    pub entries: Vec<Entry>,
}

impl Contents {
    pub fn read(file: &mut (impl Read + Seek + ?Sized)) -> io::Result<Self> {
        let header = read_at(file, 0, HEADER_BYTES)?;
        if !header.starts_with(&MAGIC) {
            return Err(damaged("it does not start as a GSD file does"));
        }
        let [index, room, list, names, versions] = [8, 16, 24, 32, 40].map(|place| word(&header, place));
        let (layer, schema) = (versions >> 48, text(&header[112..176]));
        if !(1..=2).contains(&layer) || schema != "hoomd" {
            return Err(damaged(format!("jostle cannot honour the schema {schema:?} on file layer {layer}")));
        }
        let list = read_at(file, list, names.saturating_mul(NAME_BYTES))?;
        let names: Vec<String> = match layer {
            1 => list.chunks(NAME_BYTES as usize).map(text).take_while(|name| !name.is_empty()).collect(),
            _ => list.split(|&byte| byte == 0).map(text).take_while(|name| !name.is_empty()).collect(),
        };
        let index = read_at(file, index, room.saturating_mul(ENTRY_BYTES))?;
        let entries: Vec<Entry> =
            index.as_chunks().0.iter().map(Entry::decode).take_while(|entry| entry.location != 0).collect();
        // A frame that repeats the first has no chunk. But more frames than the index has room for are damage.
        let sound = |entry: &Entry| usize::from(entry.name) < names.len() && entry.frame < room;
        if !entries.iter().all(sound) || !entries.is_sorted_by_key(|entry| entry.frame) {
            return Err(damaged("its index is damaged"));
        }
        Ok(Self { names, entries })
    }

    pub fn frame(&self, frame: u64) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|entry| entry.frame < frame)..];
        &rest[..rest.partition_point(|entry| entry.frame == frame)]
    }
}

/// All that changes in place as a file grows. Everything else is appended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::formats) struct Layout {
    index: u64,
    room: u64,
    entries: u64,
    /// How much of the list of names is in use.
    name_bytes: u64,
}

impl Layout {
    /// Writes an empty file, and gives its length.
    pub(super) fn create(file: &mut File, announce: Announce) -> io::Result<(Self, u64)> {
        let layout = Self { index: HEADER_BYTES + NAME_LIST_BYTES, room: FIRST_ENTRIES, entries: 0, name_bytes: 0 };
        let mut bytes = layout.header();
        bytes.resize((layout.index + layout.room * ENTRY_BYTES) as usize, 0);
        append(file, 0, &bytes, announce)?;
        Ok((layout, bytes.len() as u64))
    }

    fn header(&self) -> Vec<u8> {
        // Schema 1.4 on file layer 2.0.
        let versions = (1 << 16 | 4) | (2 << 16) << 32;
        let words = [self.index, self.room, HEADER_BYTES, NAME_LIST_BYTES / NAME_BYTES, versions];
        let names = format!("{:\0<64}{:\0<144}", "jostle", "hoomd");
        MAGIC.into_iter().chain(words.into_iter().flat_map(u64::to_le_bytes)).chain(names.bytes()).collect()
    }

    /// Makes the file list just what it did when it had this layout.
    pub(super) fn restore(&self, file: &mut File) -> io::Result<Contents> {
        let unused_entries = self.room.checked_sub(self.entries).map(|unused| unused.saturating_mul(ENTRY_BYTES));
        let unused = unused_entries.zip(NAME_LIST_BYTES.checked_sub(self.name_bytes));
        let end = self.index.saturating_add(self.room.saturating_mul(ENTRY_BYTES));
        let length = file.metadata()?.len();
        let (entry_bytes, name_bytes) =
            unused.filter(|_| end <= length).ok_or_else(|| damaged("the mark is damaged"))?;
        write_at(file, end - entry_bytes, &vec![0; entry_bytes as usize])?;
        write_at(file, 0, &self.header())?;
        write_at(file, HEADER_BYTES + self.name_bytes, &vec![0; name_bytes as usize])?;
        Contents::read(file)
    }

    pub(super) fn add_name(&mut self, file: &mut File, name: &str) -> io::Result<()> {
        write_at(file, HEADER_BYTES + self.name_bytes, name.as_bytes())?;
        self.name_bytes += name.len() as u64 + 1;
        debug_assert!(self.name_bytes < NAME_LIST_BYTES);
        Ok(())
    }

    /// Makes room for `more` entries, and gives the file's new end. A full index moves to the present end.
    pub(super) fn reserve(&mut self, file: &mut File, more: usize, end: u64, announce: Announce) -> io::Result<u64> {
        if self.entries + (more as u64) < self.room {
            return Ok(end);
        }
        let mut index = read_at(file, self.index, self.entries * ENTRY_BYTES)?;
        (self.index, self.room) = (end, 2 * self.room);
        index.resize((self.room * ENTRY_BYTES) as usize, 0);
        append(file, end, &index, announce)?;
        write_at(file, 0, &self.header())?;
        Ok(end + index.len() as u64)
    }

    /// Lists chunks whose data is written.
    pub(super) fn add_entries(&mut self, file: &mut File, entries: &[Entry]) -> io::Result<()> {
        let bytes: Vec<u8> = entries.iter().flat_map(Entry::encode).collect();
        write_at(file, self.index + self.entries * ENTRY_BYTES, &bytes)?;
        self.entries += entries.len() as u64;
        Ok(())
    }
}
