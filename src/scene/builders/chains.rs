//! The `Chains` builder.

use super::MOST_PARTICLES;
use super::melt::{Melt, Walker};
use super::placement::{Placement, check_count, check_memory, last_molecule, number_molecules};
use super::scatter::packing;
use crate::error::Result;
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::Connections;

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

/// The share of the usual distance under which beads are worth a warning. A large melt has a few knots that stay so.
const NEAR_ENOUGH: f64 = 0.95;

/// A bead's bond and angle, and its bond's term in a force.
pub(super) const CONNECTION_BYTES: f64 = 40.0;
/// What pushing the beads apart takes for each.
const PUSHING_BYTES: f64 = 120.0;

/// Builds the chains of builders that follow one another. They are pushed apart together, since chains that cannot
/// give way trap the others.
pub(super) fn add(draft: &mut Draft, placements: &[Placement]) -> Result<()> {
    let (dimensions, mut melt) = (draft.system.dimensions, Melt::default());
    let (mut total, mut densest, mut asked) = (0, 0.0_f64, None::<f64>);
    for placement in placements {
        let record = placement.record;
        let length = record.need("length")?.whole(1..=MOST_PARTICLES)? as usize;
        let beads = placement.count(&draft.system, length as u64).map_err(|error| record.node.blame(error))? * length;
        total += beads;
        check_count(&draft.system, total as f64).map_err(|error| record.node.blame(error))?;
        densest = densest.max(beads as f64 / placement.volume()?);
        asked = record.maybe("min_distance", Node::not_negative)?.into_iter().chain(asked).reduce(f64::max);
        melt.walkers.push(Walker { placement, length, beads, bond: record.need("bond_length")?.positive()? });
    }
    let density = densest.max(total as f64 / draft.system.state.bounds.volume(dimensions));
    let distance = asked.unwrap_or_else(|| usual_distance(&melt, dimensions, density));
    let place = placements[0].record.place("min_distance");
    // Beads that share no bond, as every other one does, must each have a sphere to themselves.
    let is_hopeless = |walker: &Walker| {
        packing(dimensions, walker.beads as f64 / 2.0 / walker.placement.room(distance), distance) > 1.0
    };
    if asked.is_some() && melt.walkers.iter().any(|walker| walker.beads > 2 && is_hopeless(walker)) {
        return Err(place.error(format!("there is no room for the beads to be {distance} apart; lower `min_distance`")));
    }
    check_memory(&draft.system, total as f64, if distance > 0.0 { PUSHING_BYTES } else { CONNECTION_BYTES })?;
    let species = melt.walkers.iter().map(|walker| read_species(draft, walker.placement, walker.beads, walker.length));
    let species = species.collect::<Result<Vec<_>>>()?;

    let obstacles = &draft.system.state.positions;
    let mut positions = melt.grow(obstacles, distance, draft.loading.progress)?;
    let persist = asked.is_some() || draft.loading.as_first_release;
    let reached = melt.separate(&mut positions, obstacles, distance, persist, draft.loading.progress)?;
    if asked.is_some() && reached < distance {
        let advice = "lower `min_distance`, and start the run with `Minimize`";
        return Err(place.error(format!("the beads got only {reached:.3} apart; {advice}")));
    } else if reached < NEAR_ENOUGH * distance && !draft.starts_with_minimize {
        draft.warn(place, format!("some beads are only {reached:.3} apart; start the run with `Minimize`"));
    }
    let (mut rest, mut molecule) = (&positions[..], last_molecule(&draft.system));
    for (Walker { placement, length, beads, .. }, species) in melt.walkers.into_iter().zip(species) {
        let first = draft.system.len();
        placement.add(draft, &rest[..beads], &species, true)?;
        connect(draft, placement.record, first, length, &mut molecule)?;
        rest = &rest[beads..];
    }
    Ok(())
}

/// How far apart beads go by default: nearly a bond, but no more tightly packed than pushing can readily achieve.
fn usual_distance(melt: &Melt, dimensions: usize, density: f64) -> f64 {
    const IN_BONDS: f64 = 0.9;
    let loose_packing = if dimensions == 2 { 0.45 } else { 0.3 };
    let roomy = libm::pow(loose_packing / packing(dimensions, density, 1.0), 1.0 / dimensions as f64);
    melt.walkers.iter().map(|walker| IN_BONDS * walker.bond).fold(roomy, f64::min)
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
/// Their molecule ids count on from `molecule`.
pub(super) fn connect(
    draft: &mut Draft,
    record: &Record,
    first: usize,
    length: usize,
    molecule: &mut u64,
) -> Result<()> {
    fn link<const N: usize>(connections: &mut Connections<N>, name: &str, chains: &[std::ops::Range<u32>]) {
        for start in chains.iter().flat_map(|chain| chain.start..chain.end.saturating_sub(N as u32 - 1)) {
            connections.push(name, std::array::from_fn(|place| start + place as u32));
        }
    }
    if let Some(node) = record.get("angle").filter(|_| length < 3) {
        draft.ineffective(node, "a chain needs three beads to have an angle")?;
    }
    let system = &mut draft.system;
    let starts = (first..system.len()).step_by(length);
    let chains: Vec<_> = starts.map(|start| start as u32..(start + length) as u32).collect();
    number_molecules(system, first, length, molecule);
    link(&mut system.topology.bonds, &record.need("bond")?.string()?, &chains);
    if let Some(name) = record.maybe("angle", Node::string)? {
        link(&mut system.topology.angles, &name, &chains);
    }
    Ok(())
}
