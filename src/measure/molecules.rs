//! The radius of gyration and the end-to-end distance of molecules.

use std::collections::BTreeMap;

use glam::DVec3;

use super::sampler::Observable;
use super::snapshot::{Item, Snapshot, is_selected};
use super::sums::{Sums, Terms};
use crate::error::{Error, Result};
use crate::gpu::Buffer;
use crate::gpu::shaders::measure::{MOLECULES, Parameters, Stop, buffers};
use crate::system::{Selection, State, System};

/// One thread takes a whole walk. A longer one would be slow, and some drivers cut long loops short.
const LONGEST_GPU_WALK: usize = 30_000;

pub(super) struct Molecules {
    sums: Sums,
    stops: Vec<Stop>,
    stop_buffer: Buffer<Stop>,
    longest_walk: usize,
}

impl Molecules {
    pub fn new(system: &System, selection: Option<Selection>) -> Result<Self> {
        let mut molecules: BTreeMap<u64, Vec<u32>> = BTreeMap::new();
        for (index, &molecule) in (0..).zip(&system.particles.molecules) {
            if molecule != 0 && is_selected(system, selection, index) {
                molecules.entry(molecule).or_default().push(index);
            }
        }
        molecules.retain(|_, members| members.len() > 1);
        if molecules.is_empty() {
            return Err(Error::input("there are no molecules to measure: no two particles share a molecule id"));
        }
        let mut links: Vec<Item> = system.topology.bonds.atoms.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).collect();
        links.sort_unstable();
        let (mut stops, mut walks) = (Vec::new(), Vec::new());
        for members in molecules.values() {
            let start = stops.len() as u32;
            stops.extend(walk(members, &links, &system.particles.masses));
            walks.push((0, [start, stops.len() as u32]));
        }
        let longest_walk = walks.iter().map(|(_, [start, end])| (end - start) as usize).max().unwrap_or(0);
        Ok(Self { sums: Sums::new(1, walks), stops, stop_buffer: Buffer::new(buffers::STOPS), longest_walk })
    }

    fn terms(&self, state: &State, [start, end]: Item) -> Terms {
        let stops = &self.stops[start as usize..end as usize];
        let position = |stop: &Stop| state.positions[stop.particle as usize];
        let mut places = vec![DVec3::ZERO];
        for (index, pair) in stops.windows(2).enumerate() {
            places.push(places[index] + state.bounds.nearest(position(&pair[1]) - position(&pair[0])));
        }
        let weighted = || stops.iter().map(|stop| f64::from(stop.mass)).zip(places.iter().copied());
        let mass: f64 = weighted().map(|(mass, _)| mass).sum();
        let centre = weighted().map(|(mass, place)| mass * place).sum::<DVec3>() / mass;
        let spread: f64 = weighted().map(|(mass, place)| mass * place.distance_squared(centre)).sum();
        let end = stops.iter().position(|stop| stop.is_end != 0).map_or(DVec3::ZERO, |index| places[index]);
        [spread / mass, end.length_squared(), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    }
}

/// Goes depth first along `links` through `members`, both in ascending order, and jumps to parts that no bond reaches.
fn walk(members: &[u32], links: &[Item], masses: &[f64]) -> Vec<Stop> {
    let mut seen = vec![false; members.len()];
    let (mut stops, mut length) = (Vec::new(), 0);
    let links_of = |particle: u32| links[links.partition_point(|link| link[0] < particle)..].iter();
    for root in 0..members.len() {
        let (mut path, mut next) = (Vec::new(), Some(root).filter(|&root| !seen[root]));
        loop {
            if let Some(place) = next {
                let (particle, is_end) = (members[place], u32::from(place + 1 == members.len()));
                seen[place] = true;
                stops.push(Stop { particle, mass: masses[particle as usize] as f32, is_end });
                length = stops.len();
                path.push((particle, links_of(particle)));
            } else {
                path.pop();
                stops.extend(path.last().map(|&(particle, _)| Stop { particle, mass: 0.0, is_end: 0 }));
            }
            let Some((particle, untried)) = path.last_mut() else { break };
            let neighbors = untried.take_while(|link| link[0] == *particle);
            next = neighbors.filter_map(|link| members.binary_search(&link[1]).ok()).find(|&place| !seen[place]);
        }
        // The way back from the last new particle adds nothing.
        stops.truncate(length);
    }
    stops
}

impl Observable for Molecules {
    fn columns(&self) -> Vec<String> {
        ["gyration_radius_squared", "end_to_end_squared"].map(String::from).to_vec()
    }

    fn needs_state(&self) -> bool {
        self.longest_walk > LONGEST_GPU_WALK
    }

    fn read(&mut self, snapshot: &Snapshot) -> Result<Vec<f64>> {
        let means = match snapshot {
            Snapshot::Gpu(snapshot) => {
                let parameters = Parameters::new(&snapshot.bounds);
                self.sums.on_gpu(snapshot, parameters, (&MOLECULES, "molecules"), |submission| {
                    submission.input(&mut self.stop_buffer, || &self.stops)
                })?
            }
            Snapshot::Cpu(state) => self.sums.on_cpu(|walk| self.terms(state, walk)),
        };
        Ok(means.all[..2].to_vec())
    }
}
