//! Amber's `inpcrd` and `rst7` files, as text or NetCDF, and its trajectories in NetCDF.

use std::path::{Path, PathBuf};

use glam::DVec3;

use super::netcdf::{NetCdf, starts_as_netcdf};
use crate::formats::cell::Cell;
use crate::formats::draft::Draft;
use crate::formats::text::{Lines, numbers_in};
use crate::formats::units::FileUnits;
use crate::formats::{Asked, Structure, limits, source};
use crate::system::Units;
use crate::{Error, Result};

/// The unit of velocity in text, in Å/ps.
const VELOCITY: f64 = 20.455;

pub(in crate::formats) struct Reader {
    path: PathBuf,
    bytes: Vec<u8>,
    frames_read: usize,
}

/// In ångströms and picoseconds. Each may be empty.
struct Numbers {
    positions: Vec<f64>,
    velocities: Vec<f64>,
    /// The lengths, and then the angles unless they are right ones.
    cell: Vec<f64>,
    time: Vec<f64>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            bytes: source::hold(path, source::open(path, limits::HELD_BYTES)?)?,
            frames_read: 0,
        })
    }

    pub fn read(&mut self, asked: Asked) -> Result<Option<Structure>> {
        let numbers = match starts_as_netcdf(&self.bytes) {
            true => self.read_netcdf()?,
            false => (self.frames_read == 0).then(|| read_text(&self.path)).transpose()?,
        };
        let Some(Numbers { positions, velocities, cell, time }) = numbers else { return Ok(None) };
        self.frames_read += 1;
        let vectors =
            |numbers: &[f64], unit: f64| numbers.chunks_exact(3).map(|own| unit * DVec3::from_slice(own)).collect();
        let cosines =
            cell.get(3..6).map_or(DVec3::ZERO, |own| DVec3::from_slice(own).map(|own| own.to_radians().cos()));
        let mut draft = Draft {
            names: ["1".to_owned()].into(),
            species: vec![0; positions.len() / 3],
            positions: vectors(&positions, 1.0),
            velocities: vectors(&velocities, 1e-3),
            cell: cell.get(..3).and_then(|lengths| Cell::crystal(DVec3::from_slice(lengths), cosines)),
            units: FileUnits::named("real"),
            time: time.first().map_or(0.0, |time| 1e3 * time),
            ..Draft::default()
        };
        draft.details.has_crystal_cell = true;
        draft.finish(&self.path, asked, Units::Real).map(Some)
    }

    fn read_netcdf(&self) -> Result<Option<Numbers>> {
        let damaged = || {
            let message = format!("the file is damaged, cut short or not Amber's, after {} frames", self.frames_read);
            Error::input(message).at(&self.path, None, None)
        };
        let file = NetCdf::new(&self.bytes).ok_or_else(damaged)?;
        if self.frames_read >= file.records {
            return Ok(None);
        }
        let read = |name| file.numbers(name, self.frames_read).ok_or_else(damaged);
        let (positions, velocities) = (read("coordinates")?, read("velocities")?);
        if positions.is_empty() || positions.len() % 3 != 0 || ![0, positions.len()].contains(&velocities.len()) {
            return Err(damaged());
        }
        let cell = [read("cell_lengths")?, read("cell_angles")?].concat();
        Ok(Some(Numbers { positions, velocities, cell, time: read("time")? }))
    }
}

fn read_text(path: &Path) -> Result<Numbers> {
    let mut lines = Lines::open(path)?;
    lines.next()?;
    let mut line = lines.expect("the number of atoms")?;
    let count = 3 * line.at_most("the number of atoms", limits::COUNT)?;
    let time = line.next().map(|word| line.read_number(word, "the time")).into_iter().collect::<Result<_>>()?;
    let mut positions = Vec::new();
    while let Some(line) = lines.next_filled()? {
        positions.extend(numbers_in(line, 12)?);
    }
    let mut rest = positions.split_off(count.min(positions.len()));
    // Only its size tells a box from the velocities of one or two atoms.
    let moves = rest.len() > count || rest.len() == count && (count > 6 || rest.iter().any(|&own| own < 2.0));
    let cell = rest.split_off(if moves { count } else { 0 });
    if positions.len() < count || ![0, 3, 6].contains(&cell.len()) {
        return Err(lines.error(format!("the file is cut short, or has too many numbers for its {} atoms", count / 3)));
    }
    Ok(Numbers { positions, velocities: rest.iter().map(|own| VELOCITY * own).collect(), cell, time })
}
