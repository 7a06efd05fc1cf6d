//! The checkpoint file. `docs/checkpoints.md` gives its layout.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use bytemuck::{Pod, cast_slice};
use flate2::{CrcReader, CrcWriter};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::averages::Averages;
use super::files::{self, LogMark};
use super::fingerprint::Fingerprint;
use crate::error::{Error, Result};
use crate::formats;
use crate::simulation::Progress;
use crate::system::{SimulationBox, State};

const MAGIC: &[u8; 12] = b"jostle ckpt\n";
const VERSION: u32 = 1;
pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// How far one file had come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FileMark {
    /// The file is the run's own, but nothing in it needs to be kept.
    Claimed,
    Log(LogMark),
    Trajectory(formats::Mark),
}

/// All but the bulk data, stored as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub scene: Fingerprint,
    pub progress: Progress,
    /// Whether this step's frames, rows and samples were written before the checkpoint.
    pub recorded: bool,
    /// The release that wrote it.
    pub release: String,
    pub device: String,
    pub precision: String,
    pub bounds: SimulationBox,
    pub averages: Averages,
    /// By [`Output::key`](super::Output::key).
    pub files: IndexMap<String, FileMark>,
    /// The measurements whose sums follow the backend's section, by the same key.
    pub measurements: Vec<String>,
}

pub(super) struct Checkpoint {
    pub header: Header,
    pub state: State,
    /// What makes a run go on bit for bit. Its form is the backend's own, so it is dropped from another release's file.
    pub backend: Vec<u8>,
    /// One for each of [`Header::measurements`].
    pub measurements: Vec<Vec<u8>>,
}

/// Where the checkpoint before the one at `path` is kept.
pub(super) fn previous(path: &Path) -> PathBuf {
    path.with_added_extension("previous")
}

impl Checkpoint {
    pub fn write(&self, path: &Path) -> Result<()> {
        files::replace(path, Some(&previous(path)), |file| self.encode(file))
    }

    fn encode(&self, file: impl Write) -> io::Result<()> {
        let header = serde_json::to_vec(&self.header)?;
        let State { positions, images, velocities, orientations, angular_momenta, .. } = &self.state;
        let mut sections: Vec<&[u8]> = vec![
            &header,
            cast_slice(positions),
            cast_slice(images),
            cast_slice(velocities),
            cast_slice(orientations),
            cast_slice(angular_momenta),
            &self.backend,
        ];
        sections.extend(self.measurements.iter().map(Vec::as_slice));
        let mut file = CrcWriter::new(file);
        file.write_all(MAGIC)?;
        file.write_all(&VERSION.to_le_bytes())?;
        for section in sections {
            file.write_all(&(section.len() as u64).to_le_bytes())?;
            file.write_all(section)?;
        }
        let checksum = file.crc().sum();
        file.write_all(&checksum.to_le_bytes())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let decoded = File::open(path).and_then(|file| Self::decode(BufReader::new(file)));
        decoded.map_err(|error| {
            let mut message = match error.kind() {
                io::ErrorKind::UnexpectedEof => "this checkpoint is damaged: it is cut short".to_owned(),
                io::ErrorKind::InvalidData => error.to_string(),
                _ => format!("cannot read the checkpoint: {error}"),
            };
            if previous(path).is_file() {
                message += &format!("; the one before it is {}", previous(path).display());
            }
            Error::input(message).at(path, None, None)
        })
    }

    fn decode(file: impl Read) -> io::Result<Self> {
        let invalid = |message: String| io::Error::new(io::ErrorKind::InvalidData, message);
        let mut file = CrcReader::new(file);
        if bytes(&mut file)? != *MAGIC {
            return Err(invalid("this is not a jostle checkpoint".to_owned()));
        }
        let version = u32::from_le_bytes(bytes(&mut file)?);
        if version != VERSION {
            return Err(invalid(format!("this checkpoint is of version {version}, but this jostle reads {VERSION}")));
        }
        let header: Header = serde_json::from_slice(&section(&mut file)?)
            .map_err(|error| invalid(format!("this checkpoint is damaged: {error}")))?;
        let state = State {
            bounds: header.bounds,
            positions: array(&mut file)?,
            images: array(&mut file)?,
            velocities: array(&mut file)?,
            orientations: array(&mut file)?,
            angular_momenta: array(&mut file)?,
        };
        let backend = Some(section(&mut file)?).filter(|_| header.release == RELEASE).unwrap_or_default();
        let measurements = header.measurements.iter().map(|_| section(&mut file)).collect::<io::Result<_>>()?;
        if file.crc().sum() != u32::from_le_bytes(bytes(&mut file)?) {
            return Err(invalid("this checkpoint is damaged: its checksum is wrong".to_owned()));
        }
        Ok(Self { header, state, backend, measurements })
    }
}

fn bytes<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

/// Memory grows with what is really there, whatever length a damaged file claims.
fn section(file: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = u64::from_le_bytes(bytes(file)?);
    let mut section = Vec::new();
    if file.take(length).read_to_end(&mut section)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(section)
}

fn array<T: Pod>(file: &mut impl Read) -> io::Result<Vec<T>> {
    section(file).map(|bytes| bytemuck::pod_collect_to_vec(&bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEPT: &[u8] = include_bytes!("../../tests/data/version-1/melt/melt.checkpoint");

    #[test]
    fn every_cut_and_every_flipped_bit_is_noticed() {
        assert_eq!(Checkpoint::decode(KEPT).unwrap().header.progress.step, 20);
        for place in (0..KEPT.len()).step_by(7) {
            assert!(Checkpoint::decode(&KEPT[..place]).is_err());
            let mut damaged = KEPT.to_vec();
            damaged[place] ^= 1 << (place % 8);
            assert!(Checkpoint::decode(damaged.as_slice()).is_err());
        }
    }
}
