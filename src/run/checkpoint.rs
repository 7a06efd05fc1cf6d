//! The checkpoint file. `docs/checkpoints.md` gives its layout.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use bytemuck::{Pod, cast_slice};
use flate2::{CrcReader, CrcWriter};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::averages::Averages;
use super::files::{self, FileMark, Prefix};
use super::fingerprint::Fingerprint;
use super::lineage::Lineage;
use crate::disk::{self, cannot_write};
use crate::error::{Error, Result};
use crate::simulation::{Census, Progress};
use crate::system::{Contacts, SimulationBox, State};

const MAGIC: &[u8; 12] = b"jostle ckpt\n";
pub(super) const REPLICAS_MAGIC: &[u8; 12] = b"jostle many\n";
const VERSION: u32 = 2;
pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// All but the bulk data, stored as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub scene: Fingerprint,
    /// Empty in version 1. See [`Header::lineage`].
    #[serde(default)]
    pub calls: Lineage,
    pub progress: Progress,
    /// Whether this step's frames, rows and samples were written before the checkpoint.
    pub recorded: bool,
    /// The release that wrote it.
    pub release: String,
    pub device: String,
    /// Those that space was divided among, or zero.
    #[serde(default)]
    pub ranks: usize,
    pub precision: String,
    pub bounds: SimulationBox,
    pub averages: Averages,
    /// By [`Output::key`](super::Output::key).
    pub files: IndexMap<String, FileMark>,
    /// The checksum of what decides each file's content, by the same key. Empty in version 1.
    #[serde(default)]
    pub layouts: IndexMap<String, u32>,
    /// The thermo row of this step. If the run ends here, its logs get that row even where it is not due.
    #[serde(default)]
    pub last_row: Option<Prefix>,
    /// The measurements whose sums follow the backend's section, by the same key.
    pub measurements: Vec<String>,
    /// Whether a last section holds what granular contacts remember.
    #[serde(default)]
    pub has_contacts: bool,
    /// There is one if a stage pours particles or lets some out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub census: Option<Census>,
    /// The bias of each `Metadynamics`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grids: Vec<Vec<f64>>,
    /// The scene's `params` and `seed`, to tell a user who resumes with others.
    #[serde(default)]
    pub params: IndexMap<String, f64>,
    #[serde(default)]
    pub seed: Option<u64>,
}

impl Header {
    /// Whether it is of version 1, which says less about its scene and its files.
    pub fn is_first_release(&self) -> bool {
        self.calls.is_empty()
    }

    /// The calls that have led here.
    pub fn lineage(&self) -> Lineage {
        if self.is_first_release() { Lineage::of_first_release(self.scene.checksum()) } else { self.calls.clone() }
    }

    /// Reads no more than the header of the checkpoint at `path`, so its checksum goes unchecked.
    pub fn peek(path: &Path) -> Option<Self> {
        // A pipe can be read only once.
        path.is_file().then(|| Self::decode(&mut File::open(path).ok()?).ok())?
    }

    fn decode(file: &mut impl Read) -> io::Result<Self> {
        match &bytes(file)? {
            MAGIC => {}
            REPLICAS_MAGIC => return Err(invalid("this checkpoint is of a scene with `replicas`".to_owned())),
            _ => return Err(invalid("this is not a jostle checkpoint".to_owned())),
        }
        let version = u32::from_le_bytes(bytes(file)?);
        if !(1..=VERSION).contains(&version) {
            return Err(invalid(format!(
                "this checkpoint is of version {version}, but this jostle reads 1 to {VERSION}"
            )));
        }
        serde_json::from_slice(&section(file)?).map_err(|error| invalid(format!("this checkpoint is damaged: {error}")))
    }
}

pub(super) struct Checkpoint {
    pub header: Header,
    pub state: State,
    /// What makes a run go on bit for bit. Its form is the backend's own, so it is dropped from another release's file.
    pub backend: Vec<u8>,
    /// One for each of [`Header::measurements`].
    pub measurements: Vec<Vec<u8>>,
}

/// Whether release 0.1.0 began the run of the checkpoint at `path`.
pub(crate) fn began_in_first_release(path: &Path) -> bool {
    Header::peek(path).is_some_and(|header| header.lineage().begins_in_first_release())
}

/// Where the checkpoint before the one at `path` is kept.
pub(super) fn previous(path: &Path) -> PathBuf {
    path.with_added_extension("previous")
}

impl Checkpoint {
    /// See [`replace`].
    pub fn write(&self, path: &Path, keep: bool) -> Result<()> {
        replace(path, keep, |file| self.encode(file))
    }

    fn encode(&self, file: impl Write) -> io::Result<()> {
        let header = serde_json::to_vec(&self.header)?;
        let mut sections = [&[&header[..]][..], &arrays_of(&self.state), &[&self.backend]].concat();
        sections.extend(self.measurements.iter().map(Vec::as_slice));
        let contacts = self.header.has_contacts.then(|| self.state.contacts.to_bytes());
        sections.extend(contacts.as_deref());
        write_sections(file, (MAGIC, VERSION), sections.into_iter().map(Ok))
    }

    pub fn read(path: &Path) -> Result<Self> {
        File::open(path).and_then(|file| Self::decode(BufReader::new(file))).map_err(cannot_read(path))
    }

    pub fn decode(file: impl Read) -> io::Result<Self> {
        let mut file = CrcReader::new(file);
        let header = Header::decode(&mut file)?;
        let mut state = read_arrays(&mut file, header.bounds)?;
        let backend = Some(section(&mut file)?).filter(|_| header.release == RELEASE).unwrap_or_default();
        let measurements = header.measurements.iter().map(|_| section(&mut file)).collect::<io::Result<_>>()?;
        if header.has_contacts {
            state.contacts = Contacts::from_bytes(&section(&mut file)?)
                .ok_or_else(|| invalid("this checkpoint is damaged: its contacts are cut short".to_owned()))?;
        }
        check_sum(file)?;
        Ok(Self { header, state, backend, measurements })
    }
}

fn arrays_of(State { positions, images, velocities, orientations, angular_momenta, .. }: &State) -> [&[u8]; 5] {
    [
        cast_slice(positions),
        cast_slice(images),
        cast_slice(velocities),
        cast_slice(orientations),
        cast_slice(angular_momenta),
    ]
}

fn read_arrays(file: &mut impl Read, bounds: SimulationBox) -> io::Result<State> {
    Ok(State {
        positions: array(file)?,
        images: array(file)?,
        velocities: array(file)?,
        orientations: array(file)?,
        angular_momenta: array(file)?,
        ..State::new(bounds)
    })
}

/// A state on its way to another rank.
pub(super) fn encode_state(state: &State) -> Vec<u8> {
    let (bounds, contacts) =
        (serde_json::to_vec(&state.bounds).expect("a box is plain data"), state.contacts.to_bytes());
    let sections = [&bounds[..], &contacts].into_iter().chain(arrays_of(state));
    sections
        .flat_map(|section| (section.len() as u64).to_le_bytes().into_iter().chain(section.iter().copied()))
        .collect()
}

pub(super) fn decode_state(mut bytes: &[u8]) -> Result<State> {
    let mut decode = || {
        let (bounds, contacts) = (
            serde_json::from_slice(&section(&mut bytes).ok()?).ok()?,
            Contacts::from_bytes(&section(&mut bytes).ok()?)?,
        );
        Some(State { contacts, ..read_arrays(&mut bytes, bounds).ok()? })
    };
    decode().ok_or_else(|| Error::run("its partner in an exchange has failed"))
}

/// At every moment `path` holds a whole checkpoint. The one that it held becomes the [`previous`] if `keep` says so.
pub(super) fn replace(
    path: &Path,
    keep: bool,
    encode: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    disk::replace_by_rename(path, |draft| {
        files::write_synced(draft, encode).map_err(cannot_write(path))?;
        if keep && path.is_file() { keep_as_previous(path) } else { Ok(()) }
    })?;
    files::sync_folder_of(path);
    Ok(())
}

pub(super) fn write_sections(
    file: impl Write,
    (magic, version): (&[u8; 12], u32),
    sections: impl Iterator<Item = io::Result<impl AsRef<[u8]>>>,
) -> io::Result<()> {
    let mut file = CrcWriter::new(file);
    file.write_all(magic)?;
    file.write_all(&version.to_le_bytes())?;
    for section in sections {
        let section = section?;
        file.write_all(&(section.as_ref().len() as u64).to_le_bytes())?;
        file.write_all(section.as_ref())?;
    }
    let checksum = file.crc().sum();
    file.write_all(&checksum.to_le_bytes())
}

/// Reads the checksum that ends a file.
pub(super) fn check_sum(mut file: CrcReader<impl Read>) -> io::Result<()> {
    match file.crc().sum() == u32::from_le_bytes(bytes(&mut file)?) {
        true => Ok(()),
        false => Err(invalid("this checkpoint is damaged: its checksum is wrong".to_owned())),
    }
}

pub(super) fn cannot_read(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        let mut message = match error.kind() {
            io::ErrorKind::UnexpectedEof => "this checkpoint is damaged: it is cut short".to_owned(),
            io::ErrorKind::InvalidData => error.to_string(),
            _ => format!("cannot read the checkpoint: {error}"),
        };
        if previous(path).is_file() {
            message += &format!("; the one before it is {}", previous(path).display());
        }
        Error::input(message).at(path, None, None)
    }
}

fn keep_as_previous(path: &Path) -> Result<()> {
    let (present, kept) = (disk::resolve(path), previous(path));
    let link = |draft: &Path| fs::remove_file(draft).and_then(|()| fs::hard_link(&present, draft));
    // A link to a device, such as /dev/null, keeps nothing.
    if kept.exists() && !kept.is_file() {
        return Ok(());
    }
    disk::replace_by_rename(&kept, |draft| {
        link(draft).or_else(|_| fs::copy(&present, draft).map(drop)).map_err(cannot_write(&kept))
    })
}

pub(super) fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

pub(super) fn bytes<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

/// Memory grows with what is really there, whatever length a damaged file claims.
pub(super) fn section(file: &mut impl Read) -> io::Result<Vec<u8>> {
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
