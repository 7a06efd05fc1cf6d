//! Forces along the line between two particles, all in one pass over the blocks.

use std::cell::Cell;

use glam::DVec3;

use super::pairs::{Batch, Pairs, Sites};
use super::sums::{Detail, Share, Sums};
use crate::cpu::{self, Row};
use crate::reference::Outcome;
use crate::reference::neighbors::{SiteSums, add_forces};
use crate::reference::tensor::Tensor;

/// A law of the distance, ready for one evaluation.
pub(super) trait Radial: Sync {
    /// The numbers of each particle that it reads, such as the charge.
    fn particle_values(&self) -> Vec<&[f64]> {
        Vec::new()
    }

    /// Gives each lane its force divided by r, and its energy. Both are zero beyond the cutoff. `values` go by site.
    fn evaluate(&self, batch: &Batch, values: &[Vec<f64>], scales: &mut [f64], energies: Option<&mut [f64]>)
    -> Outcome;
}

/// A law with the number of its force and of its list.
pub(super) struct Member<'a> {
    pub force: usize,
    pub list: usize,
    pub law: Box<dyn Radial + 'a>,
}

/// What one block adds up.
struct Totals {
    /// By member.
    energies: Vec<f64>,
    virial: Tensor,
    /// By site, or nothing.
    shares: Vec<Share>,
}

/// Leaves the forces in `forces`, and adds the rest to `sums`.
pub(super) fn evaluate(
    pairs: Pairs,
    members: &[Member],
    detail: Detail,
    forces: &mut SiteSums<DVec3>,
    sums: &mut Sums,
) -> Outcome {
    thread_local! {
        static FORCES: Cell<Vec<Row>> = const { Cell::new(Vec::new()) };
    }
    let (blocks, mut shares) = (&pairs.neighbors.blocks, SiteSums::default());
    let mut share_outputs = (detail == Detail::PerAtom).then(|| shares.outputs(blocks));
    let tasks = (blocks.iter().zip(forces.outputs(blocks)))
        .map(move |(block, output)| (block, output, share_outputs.as_mut().and_then(Iterator::next)));
    let totals = cpu::map(tasks, |(block, output, share_output)| {
        let (sites, count, mut forces) = (pairs.sites(block), block.indices.len(), FORCES.take());
        forces.clear();
        forces.resize(sites.places.len(), Row::default());
        let totals = evaluate_block(&sites, block.lists.len(), members, detail, &mut forces)?;
        output.write(&forces[..count], |force| DVec3::from_slice(&force.0));
        share_output.into_iter().for_each(|output| output.write(&totals.shares[..count], |&share| share));
        FORCES.set(forces);
        Ok((totals.energies, totals.virial))
    });
    for total in totals {
        let (energies, virial) = total?;
        members.iter().zip(energies).for_each(|(member, energy)| sums.energies[member.force] += energy);
        sums.virial += virial;
    }
    forces.finish(blocks);
    if detail == Detail::PerAtom {
        shares.finish(blocks);
        cpu::update(&mut sums.shares, |index, share| *share += pairs.neighbors.sum_of(&shares, index));
    }
    Ok(())
}

fn evaluate_block(
    sites: &Sites,
    lists: usize,
    members: &[Member],
    detail: Detail,
    forces: &mut [Row],
) -> Outcome<Totals> {
    let shares = vec![Share::default(); if detail == Detail::PerAtom { forces.len() } else { 0 }];
    let mut totals = Totals { energies: vec![0.0; members.len()], virial: Tensor::default(), shares };
    let by_site =
        |member: &Member| member.law.particle_values().into_iter().map(|values| sites.gather(values)).collect();
    let values: Vec<Vec<Vec<f64>>> = members.iter().map(by_site).collect();
    cpu::with_columns(3, |columns| {
        let [total, scales, energies] = columns else { unreachable!("there are three") };
        for list in (0..lists).filter(|&list| members.iter().any(|member| member.list == list)) {
            sites.for_each_batch(list, &mut |batch| {
                let (lanes, mut is_first) = (batch.lanes(), true);
                for (number, member) in members.iter().enumerate().filter(|(_, member)| member.list == list) {
                    let own = if is_first { &mut total[..lanes] } else { &mut scales[..lanes] };
                    let wanted = (detail >= Detail::Energies).then_some(&mut energies[..lanes]);
                    member.law.evaluate(batch, &values[number], own, wanted)?;
                    if detail >= Detail::Energies {
                        totals.energies[number] += energies[..lanes].iter().sum::<f64>();
                    }
                    if detail == Detail::PerAtom {
                        add_shares(batch, own, &energies[..], &mut totals.shares);
                    }
                    if !std::mem::take(&mut is_first) {
                        add(&mut total[..lanes], &scales[..]);
                    }
                }
                add_forces(batch.chunks, &sites.places, &total[..lanes], forces);
                Ok(())
            })?;
        }
        Outcome::Ok(())
    })?;
    if detail >= Detail::Virial {
        // The forces on the sites add up to zero, so any origin will do, and a near one loses the fewest digits.
        let vector = |row: &Row| DVec3::from_slice(&row.0);
        let origin = vector(&sites.places[0]);
        let moments = sites
            .places
            .iter()
            .zip(&*forces)
            .map(|(place, force)| Tensor::outer(vector(place) - origin, vector(force)));
        totals.virial = moments.sum();
    }
    Ok(totals)
}

fn add(sums: &mut [f64], terms: &[f64]) {
    cpu::vectorized(
        #[inline(always)]
        || sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term),
    );
}

fn add_shares(batch: &Batch, scales: &[f64], energies: &[f64], shares: &mut [Share]) {
    for lane in batch.used_lanes() {
        let pair = batch.pair(lane);
        let share = Share::of_pair(pair.separation, energies[lane], pair.separation * scales[lane]);
        pair.sites.into_iter().for_each(|site| shares[site] += share);
    }
}
