//! A host's neighbor list, checked and laid out as `shaders/engine/forces/gather.wgsl` reads it.

use std::borrow::Cow;

use rayon::prelude::*;

use super::particles::{HostParticles, NeighborList};
use crate::engine::neighbors::group_by_owner;
use crate::error::{Error, Result};
use crate::system::SpecialPair;

const UNCOVERED: [u32; 2] = [u32::MAX, 0];

pub(super) struct DeviceList<'a> {
    pub rows: Vec<[u32; 2]>,
    pub entries: Cow<'a, [u32]>,
}

impl<'a> DeviceList<'a> {
    /// The `specials` are taken out, since their links bring them back with their weights. No row may be longer
    /// than `longest`.
    pub fn new(
        list: NeighborList<'a>,
        particles: &HostParticles<'_>,
        specials: &[SpecialPair],
        longest: usize,
    ) -> Result<Self> {
        let (rows, count) = (rows_by_particle(list, particles, longest)?, particles.len());
        let row_of = |owner: u32| {
            let [start, end] = rows[owner as usize];
            &list.neighbors[start as usize..end as usize]
        };
        let farthest = |owner: u32| row_of(owner).iter().fold(0, |most, &other| other.max(most));
        if let Some(&owner) = list.particles.par_iter().find_first(|&&owner| farthest(owner) as usize >= count) {
            let fault = format!("has the neighbor index {}, but there are {count} particles", farthest(owner));
            return Err(particles.blame(owner as usize, &fault));
        }
        if specials.is_empty() {
            return Ok(Self { rows, entries: list.neighbors.into() });
        }
        let both_ways: Vec<_> =
            specials.iter().flat_map(|&SpecialPair { atoms: [a, b], .. }| [(a, b), (b, a)]).collect();
        let (starts, partners) = group_by_owner(count, &both_ways);
        let entries = list.particles.par_iter().flat_map_iter(|&owner| {
            let partners = &partners[starts[owner as usize] as usize..starts[owner as usize + 1] as usize];
            row_of(owner).iter().map(move |other| if partners.contains(other) { owner } else { *other })
        });
        Ok(Self { entries: Cow::Owned(entries.collect()), rows })
    }
}

fn rows_by_particle(list: NeighborList<'_>, particles: &HostParticles<'_>, longest: usize) -> Result<Vec<[u32; 2]>> {
    let (starts, covered, entries) = (list.starts, list.particles.len(), list.neighbors.len());
    if entries > i32::MAX as usize {
        return Err(Error::input(format!("a neighbor list of {entries} entries is too long for one GPU")));
    } else if starts.len() != covered + 1 || starts[0] != 0 || starts[covered] != entries {
        let wanted = covered + 1;
        return Err(Error::input(format!(
            "a neighbor list with {covered} rows and {entries} entries needs {wanted} starts, from 0 to {entries}"
        )));
    }
    let mut rows = vec![UNCOVERED; particles.len()];
    for (&owner, row) in list.particles.iter().zip(starts.windows(2)) {
        let index = owner as usize;
        let fault = match rows.get(index) {
            None => {
                let count = rows.len();
                return Err(Error::input(format!(
                    "the neighbor list has a row for index {index}, but there are {count} particles"
                )));
            }
            Some(_) if index >= particles.owned() => "is a ghost, but has a row in the neighbor list",
            Some(&known) if known != UNCOVERED => "has two rows in the neighbor list",
            Some(_) if row[0] > row[1] || row[1] > entries => {
                "has a row in the neighbor list whose starts are out of order"
            }
            Some(_) if row[1] - row[0] > longest => "has more neighbors in the list than this device can visit",
            Some(_) => {
                rows[index] = [row[0] as u32, row[1] as u32];
                continue;
            }
        };
        return Err(particles.blame(index, fault));
    }
    Ok(rows)
}
