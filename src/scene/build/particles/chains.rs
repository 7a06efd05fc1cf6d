//! The `Chains` builder.

use super::melt::{Melt, Walker};
use super::placement::{Placement, check_count, check_memory, last_molecule, number_molecules};
use crate::error::Result;
use crate::scene::build::loading::Progress;
use crate::scene::build::report::Report;
use crate::scene::footprint::packing;
use crate::scene::spec::{Chains, Composition, Orientation};
use crate::system::{Connections, System};

/// The share of the usual distance under which beads are worth a warning. A large melt has a few knots that stay so.
const NEAR_ENOUGH: f64 = 0.95;

/// A bead's bond and angle, and its bond's term in a force.
pub(super) const CONNECTION_BYTES: f64 = 40.0;
/// What pushing the beads apart takes for each.
const PUSHING_BYTES: f64 = 120.0;

/// Builds the chains of builders that follow one another. They are pushed apart together, since chains that cannot
/// give way trap the others.
///
/// A run that `minimizes` first clears the overlaps that are left.
/// Gives the first `orientation` of beads with no shape.
pub(super) fn add<'s>(
    system: &mut System,
    builders: &[(Placement, &'s Chains)],
    minimizes: bool,
    progress: Progress,
) -> Result<Option<&'s Orientation>> {
    let (dimensions, mut melt) = (system.dimensions, Melt::default());
    let (mut total, mut densest, mut asked) = (0, 0.0_f64, None::<f64>);
    let (Placement { report, as_first_release, .. }, place) = (&builders[0].0, &builders[0].1.min_distance);
    for (placement, chains) in builders {
        let count = placement.count(system, &chains.count, chains.length, chains.density);
        let length = chains.length as usize;
        let beads = count.map_err(report.blame(*chains))? * length;
        total += beads;
        check_count(system, total as f64).map_err(report.blame(*chains))?;
        densest = densest.max(beads as f64 / placement.volume()?);
        asked = chains.min_distance.into_iter().chain(asked).reduce(f64::max);
        melt.walkers.push(Walker { placement, length, beads, bond: chains.bond_length });
    }
    let density = densest.max(total as f64 / system.state.bounds.volume(dimensions));
    let distance = asked.unwrap_or_else(|| usual_distance(&melt, dimensions, density));
    // Beads that share no bond, as every other one does, must each have a sphere to themselves.
    let is_hopeless = |walker: &Walker| {
        packing(dimensions, walker.beads as f64 / 2.0 / walker.placement.room(distance), distance) > 1.0
    };
    if asked.is_some() && melt.walkers.iter().any(|walker| walker.beads > 2 && is_hopeless(walker)) {
        let message = format!("there is no room for the beads to be {distance} apart; lower `min_distance`");
        return Err(report.error(place, message));
    }
    check_memory(system, total as f64, if distance > 0.0 { PUSHING_BYTES } else { CONNECTION_BYTES })?;
    let species = melt.walkers.iter().zip(builders).map(|(walker, (_, chains))| bead_species(walker, &chains.species));
    let species = species.collect::<Result<Vec<_>>>()?;

    let obstacles = &system.state.positions;
    let mut positions = melt.grow(obstacles, distance, progress)?;
    let persist = asked.is_some() || *as_first_release;
    let reached = melt.separate(&mut positions, obstacles, distance, persist, progress)?;
    if asked.is_some() && reached < distance {
        let advice = "lower `min_distance`, and start the run with `Minimize`";
        return Err(report.error(place, format!("the beads got only {reached:.3} apart; {advice}")));
    } else if reached < NEAR_ENOUGH * distance && !minimizes {
        report.warn(place, format!("some beads are only {reached:.3} apart; start the run with `Minimize`"));
    }
    let (mut rest, mut molecule, mut heading) = (&positions[..], last_molecule(system), None);
    for ((Walker { placement, length, beads, .. }, species), (_, chains)) in
        melt.walkers.into_iter().zip(species).zip(builders)
    {
        let (first, orientation) = (system.len(), chains.orientation.as_ref());
        heading = heading.or(placement.add(system, &rest[..beads], &species, chains.velocity, orientation, true)?);
        connect(system, report, (&chains.bond, &chains.angle), first, length, &mut molecule)?;
        rest = &rest[beads..];
    }
    Ok(heading)
}

/// How far apart beads go by default: nearly a bond, but no more tightly packed than pushing can readily achieve.
fn usual_distance(melt: &Melt, dimensions: usize, density: f64) -> f64 {
    const IN_BONDS: f64 = 0.9;
    let loose_packing = if dimensions == 2 { 0.45 } else { 0.3 };
    let roomy = libm::pow(loose_packing / packing(dimensions, density, 1.0), 1.0 / dimensions as f64);
    melt.walkers.iter().map(|walker| IN_BONDS * walker.bond).fold(roomy, f64::min)
}

/// The species of each bead. Blocks repeat along each chain.
fn bead_species(&Walker { placement, length, beads, .. }: &Walker, composition: &Composition) -> Result<Vec<u32>> {
    let (Composition::Blocks(blocks), report) = (composition, placement.report) else {
        return placement.species(composition, beads);
    };
    let block = |(name, count): &(String, u64)| match placement.species.index(report, name)? {
        _ if *count > length as u64 => Err(report.expected(count, format_args!("a whole number from 1 to {length}"))),
        species => Ok(std::iter::repeat_n(species as u32, *count as usize)),
    };
    let blocks = blocks.iter().map(block).collect::<Result<Vec<_>>>()?;
    match blocks.iter().map(ExactSizeIterator::len).sum::<usize>() {
        period if period > 0 && length.is_multiple_of(period) => {
            Ok(blocks.into_iter().flatten().cycle().take(beads).collect())
        }
        period => Err(report
            .error(composition, format!("the blocks add up to {period} beads, which must divide `length`, {length}"))),
    }
}

/// Joins the particles from index `first` on into chains, with the types `bond` and `angle`.
/// Their molecule ids count on from `molecule`.
pub(super) fn connect(
    system: &mut System,
    report: &Report,
    (bond, angle): (&str, &Option<String>),
    first: usize,
    length: usize,
    molecule: &mut u64,
) -> Result<()> {
    fn link<const N: usize>(connections: &mut Connections<N>, name: &str, chains: &[std::ops::Range<u32>]) {
        for start in chains.iter().flat_map(|chain| chain.start..chain.end.saturating_sub(N as u32 - 1)) {
            connections.push(name, std::array::from_fn(|place| start + place as u32));
        }
    }
    if angle.is_some() && length < 3 {
        report.ineffective(angle, "a chain needs three beads to have an angle")?;
    }
    let starts = (first..system.len()).step_by(length);
    let chains: Vec<_> = starts.map(|start| start as u32..(start + length) as u32).collect();
    number_molecules(system, first, length, molecule);
    link(&mut system.topology.bonds, bond, &chains);
    if let Some(name) = angle {
        link(&mut system.topology.angles, name, &chains);
    }
    Ok(())
}
