//! Which format a file has.

use std::io::Read;
use std::path::Path;

use super::{amber, dcd, gsd, limits, source, xtc};
use crate::{Error, Result};

/// The bytes at its start by which a file with an unknown name is recognised.
const LOOKED_AT: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Data,
    Dump,
    Xyz,
    Pdb,
    Gsd,
    Dcd,
    Xtc,
    Gro,
    Cif,
    /// Coordinates, as text or NetCDF.
    Amber,
}

impl Format {
    /// The format that a file's name asks for, and whether it asks for gzip.
    fn named(path: &Path) -> (Option<Self>, bool) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let plain = name.strip_suffix(".gz").unwrap_or(&name);
        let by_extension = match plain.rsplit_once('.').unwrap_or_default().1 {
            "data" | "lmp" | "lammps" => Some(Self::Data),
            "dump" | "lammpstrj" | "lammpsdump" => Some(Self::Dump),
            "xyz" | "extxyz" | "exyz" => Some(Self::Xyz),
            "pdb" | "ent" => Some(Self::Pdb),
            "gsd" => Some(Self::Gsd),
            "dcd" => Some(Self::Dcd),
            "xtc" => Some(Self::Xtc),
            "gro" => Some(Self::Gro),
            "cif" | "mmcif" | "pdbx" => Some(Self::Cif),
            "inpcrd" | "rst7" | "restrt" | "rst" | "crd" | "ncrst" | "nc" => Some(Self::Amber),
            _ => None,
        };
        // LAMMPS's users put the format first, as in `data.peptide`.
        let by_prefix = match plain.split('.').next() {
            Some("data") => Some(Self::Data),
            Some("dump") => Some(Self::Dump),
            Some("inpcrd" | "restrt") => Some(Self::Amber),
            _ => None,
        };
        (by_extension.or(by_prefix), plain.len() < name.len())
    }

    /// The format to write at `path`, and whether to compress it.
    pub fn to_write(path: &Path) -> Result<(Self, bool)> {
        let message = match Self::named(path) {
            (Some(Self::Gsd | Self::Dcd | Self::Xtc), true) => {
                "a GSD, DCD or XTC file cannot be written with gzip; leave out `.gz`"
            }
            (Some(Self::Cif | Self::Amber), _) => "jostle only reads this format; write .pdb, .gro, .dcd or .xtc",
            (Some(format), compressed) => return Ok((format, compressed)),
            (None, _) => {
                "the extension names no format; use .gsd, .dcd, .xtc, .dump, .lammpstrj, .data, .xyz, .pdb or .gro"
            }
        };
        Err(Error::input(message).at(path, None, None))
    }

    /// The format of an existing file: by a start that only one format has, else by its name, else by its look.
    pub fn to_read(path: &Path) -> Result<Self> {
        let mut start = Vec::new();
        let read = source::open(path, limits::STREAMED_BYTES)?.take(LOOKED_AT).read_to_end(&mut start);
        let mut text = String::new();
        read.and_then(|_| source::decoded(&start[..]).read_to_string(&mut text))
            .map_err(|error| source::unreadable(path, &error))?;
        text.make_ascii_uppercase();
        let first = text.split(['\n', '\r']).map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
        let refuse = |message: &str| Err(Error::input(message).at(path, None, None));
        match Self::named(path).0 {
            _ if text.is_empty() => Err(Error::input("the file is empty").at(path, Some(1), None)),
            _ if start.starts_with(&gsd::MAGIC) => Ok(Self::Gsd),
            _ if dcd::starts_as_dcd(&start) => Ok(Self::Dcd),
            _ if xtc::starts_as_xtc(&start) => Ok(Self::Xtc),
            _ if amber::starts_as_netcdf(&start) => Ok(Self::Amber),
            _ if first.starts_with("%VERSION") => refuse(
                "an Amber topology holds no positions; use `Amber(prmtop: \"x.prmtop\", coordinates: \"x.rst7\")` in a scene",
            ),
            _ if first.starts_with("ITEM:") => Ok(Self::Dump),
            Some(format) => Ok(format),
            None if first.starts_with("PSF") => {
                refuse("a PSF file holds no positions; give it as the `--topology` of a trajectory")
            }
            None if text.contains("<STATE") => {
                refuse("an OpenMM state has no species; give it as the `positions` of `OpenMm` in a scene")
            }
            None if first.starts_with('<') => refuse(
                "an OpenMM system holds no positions; use `OpenMm(system: \"system.xml\", positions: \"x.pdb\")` in a scene",
            ),
            None if text.contains("ATOM TYPES") => Ok(Self::Data),
            None if first.starts_with("DATA_") => Ok(Self::Cif),
            None if text.contains("CRYST1") || text.contains("\nATOM  ") || text.contains("\nHETATM") => Ok(Self::Pdb),
            None if first.parse::<u64>().is_ok() => Ok(Self::Xyz),
            None => refuse(
                "the format is unknown; jostle reads LAMMPS data and dump, XYZ, PDB, mmCIF, gro, GSD, DCD, XTC and Amber's files",
            ),
        }
    }
}
