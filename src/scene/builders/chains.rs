//! The `Chains` builder: random walks, then pushed apart so that a run can start from them.

use glam::DVec3;
use rayon::prelude::*;

use super::MOST_PARTICLES;
use super::grid::Grid;
use super::placement::{Placement, number_molecules};
use super::scatter::packing;
use crate::error::{Error, Result};
use crate::scene::draft::Draft;
use crate::scene::random::{Purpose, Stream};
use crate::scene::syntax::{Node, Record};
use crate::system::{Connections, System};

pub(super) const FIELDS: &[&str] = &[
    "count",
    "length",
    "density",
    "species",
    "bond",
    "bond_length",
    "angle",
    "min_distance",
    "region",
    "orientation",
    "velocity",
];

/// The least cosine between one bond and the next. It gives the stiffness of a melt of touching beads.
const SHARPEST_TURN: f64 = -0.45;
const MOST_TRIES: usize = 100_000;
const MOST_SWEEPS: usize = 200;

pub(super) fn add(draft: &mut Draft, placement: &Placement) -> Result<()> {
    let (record, dimensions) = (placement.record, placement.dimensions);
    let length = record.need("length")?.whole(1..=MOST_PARTICLES)? as usize;
    let beads = placement.count(&draft.system, length as u64)? * length;
    let species = read_species(draft, placement, beads, length)?;
    let walker = Walker { placement, length, bond: record.need("bond_length")?.positive()? };
    let density = beads as f64 / placement.volume()?;
    let asked = record.maybe("min_distance", Node::not_negative)?;

    let mut positions = vec![DVec3::ZERO; beads];
    positions.par_chunks_mut(length).enumerate().try_for_each(|(number, chain)| walker.grow(number, chain))?;
    // By default beads end up no more tightly packed than pushing can readily achieve.
    let roomy = libm::pow(0.1 * (6.0 - dimensions as f64) / packing(dimensions, density, 1.0), 1.0 / dimensions as f64);
    let distance = asked.unwrap_or(roomy.min(0.9 * walker.bond));
    let reached = walker.separate(&mut positions, &draft.system.state.positions, distance)?;
    if asked.is_some() && reached < distance {
        let advice = "lower it, and start the run with `Minimize`";
        return Err(record.place("min_distance").error(format!("the beads got only {reached:.3} apart; {advice}")));
    }
    let first = draft.system.len();
    placement.add(&mut draft.system, &positions, &species, true)?;
    connect(&mut draft.system, record, first, length)
}

/// A name, a mixture, or blocks `[("A", 4), ("B", 6)]` that repeat along each chain.
fn read_species(draft: &Draft, placement: &Placement, beads: usize, length: usize) -> Result<Vec<u32>> {
    let node = placement.record.need("species")?;
    if !node.opens_with('[') {
        return placement.species(draft, beads);
    }
    let blocks = node.list(|block| {
        let [name, count] = block.tuple("blocks such as `(\"A\", 4)`")?;
        Ok(std::iter::repeat_n(draft.species(name)? as u32, count.whole(1..=length as u64)? as usize))
    })?;
    match blocks.iter().map(ExactSizeIterator::len).sum::<usize>() {
        period if period > 0 && length.is_multiple_of(period) => {
            Ok(blocks.into_iter().flatten().cycle().take(beads).collect())
        }
        period => Err(node.error(format!("the blocks add up to {period} beads, which must divide `length`, {length}"))),
    }
}

/// Joins the particles from index `first` on into chains, with the types `bond` and `angle` of `record`.
pub(super) fn connect(system: &mut System, record: &Record, first: usize, length: usize) -> Result<()> {
    fn link<const N: usize>(connections: &mut Connections<N>, name: &str, chains: &[std::ops::Range<u32>]) {
        for start in chains.iter().flat_map(|chain| chain.start..chain.end.saturating_sub(N as u32 - 1)) {
            connections.push(name, std::array::from_fn(|place| start + place as u32));
        }
    }
    let starts = (first..system.len()).step_by(length);
    let chains: Vec<_> = starts.map(|start| start as u32..(start + length) as u32).collect();
    number_molecules(system, first, length);
    link(&mut system.topology.bonds, &record.need("bond")?.string()?, &chains);
    if let Some(name) = record.maybe("angle", Node::string)? {
        link(&mut system.topology.angles, &name, &chains);
    }
    Ok(())
}

struct Walker<'p, 'r, 'a> {
    placement: &'p Placement<'r, 'a>,
    length: usize,
    bond: f64,
}

impl Walker<'_, '_, '_> {
    fn cramped(&self) -> Error {
        self.placement.record.place("region").error("the chains find no room; is the space narrower than a bond?")
    }

    fn grow(&self, number: usize, chain: &mut [DVec3]) -> Result<()> {
        let placement = self.placement;
        let mut stream = placement.stream(Purpose::Positions, number);
        let start = (0..MOST_TRIES).map(|_| placement.candidate(&mut stream)).find(|&start| placement.allows(start));
        chain[0] = start.ok_or_else(|| self.cramped())?;
        let mut heading = DVec3::ZERO;
        for bead in 1..chain.len() {
            let mut turns = std::iter::repeat_with(|| stream.direction(placement.dimensions));
            let turn = turns.find(|turn| turn.dot(heading) >= SHARPEST_TURN).unwrap_or(heading);
            chain[bead] = self.step(chain[bead - 1], turn, &mut stream)?;
            heading = (chain[bead] - chain[bead - 1]) / self.bond;
        }
        Ok(())
    }

    /// The point one bond from `from` along `wish`, or as nearly so as the region allows.
    fn step(&self, from: DVec3, wish: DVec3, stream: &mut Stream) -> Result<DVec3> {
        let mut direction = wish.normalize_or(DVec3::X);
        for tries in 1..MOST_TRIES {
            if self.placement.allows(from + direction * self.bond) {
                return Ok(from + direction * self.bond);
            }
            let swerve = stream.direction(self.placement.dimensions) * (0.1 * tries as f64);
            direction = (wish.normalize_or_zero() + swerve).normalize_or(DVec3::X);
        }
        Err(self.cramped())
    }

    /// Pushes beads apart until none is within `distance` of another or of an obstacle. Gives how far it got.
    fn separate(&self, positions: &mut [DVec3], obstacles: &[DVec3], distance: f64) -> Result<f64> {
        if distance == 0.0 || positions.is_empty() {
            return Ok(distance);
        }
        let chains = positions.len() / self.length;
        let mut pushes = vec![DVec3::ZERO; positions.len()];
        for sweep in 0.. {
            // Aiming further than is needed clears the last few overlaps much sooner.
            let closest = self.find_pushes(positions, obstacles, 1.15 * distance, &mut pushes);
            if closest >= distance || sweep == MOST_SWEEPS {
                return Ok(closest);
            }
            let work = positions.par_chunks_mut(self.length).zip(pushes.par_chunks(self.length)).enumerate();
            work.try_for_each(|(number, (chain, pushes))| {
                self.push(chain, pushes, &mut self.placement.stream(Purpose::Relaxation, sweep * chains + number))
            })?;
        }
        Ok(distance)
    }

    /// Writes the move that takes each bead out to `reach` from those it is not bonded to; gives the least distance.
    fn find_pushes(&self, positions: &[DVec3], obstacles: &[DVec3], reach: f64, pushes: &mut [DVec3]) -> f64 {
        let (beads, count) = (positions.len(), positions.len() + obstacles.len());
        let point = |index: usize| if index < beads { positions[index] } else { obstacles[index - beads] };
        let mut grid = Grid::new(&self.placement.bounds, self.placement.dimensions, reach, count);
        let mut order: Vec<[u32; 2]> =
            (0..count).into_par_iter().map(|at| [grid.list(point(at)) as u32, at as u32]).collect();
        order.par_sort_unstable_by_key(|&[list, index]| u64::from(list) << 32 | u64::from(index));
        let points: Vec<DVec3> = order.par_iter().map(|entry| point(entry[1] as usize)).collect();
        points.iter().for_each(|&point| grid.insert(point));

        let look = |(&[_, index], &point): (&[u32; 2], &DVec3)| {
            let (mut push, mut closest) = (DVec3::ZERO, reach);
            grid.visit_near(point, |number, away| {
                let (low, high) = (order[number][1].min(index) as usize, order[number][1].max(index) as usize);
                let bonded = high == low + 1 && high < beads && high % self.length != 0;
                if low != high && !bonded {
                    push += away.normalize_or_zero() * (reach - away.length());
                    closest = closest.min(away.length());
                }
            });
            (index as usize, push, closest)
        };
        let looks = order.par_iter().zip(&points).filter(|(entry, _)| (entry[1] as usize) < beads).map(look);
        looks.collect::<Vec<_>>().into_iter().fold(reach, |least, (index, push, closest)| {
            pushes[index] = push;
            least.min(closest)
        })
    }

    /// Moves the beads of one chain, and gives its bonds their length again.
    fn push(&self, chain: &mut [DVec3], pushes: &[DVec3], stream: &mut Stream) -> Result<()> {
        let start = chain[0];
        for (bead, push) in chain.iter_mut().zip(pushes) {
            *bead += (push * 0.7).clamp_length_max(0.4 * self.bond);
        }
        // Mending each bond from both ends first leaves the exact pass below little to drag along the chain.
        for _ in 0..2 {
            for bead in (1..chain.len()).step_by(2).chain((2..chain.len()).step_by(2)) {
                let bond = chain[bead] - chain[bead - 1];
                let excess = (bond - bond.normalize_or_zero() * self.bond) / 2.0;
                (chain[bead - 1], chain[bead]) = (chain[bead - 1] + excess, chain[bead] - excess);
            }
        }
        if !self.placement.allows(chain[0]) {
            chain[0] = start;
        }
        for bead in 1..chain.len() {
            chain[bead] = self.step(chain[bead - 1], chain[bead] - chain[bead - 1], stream)?;
        }
        Ok(())
    }
}
