//! Forces along the line between two particles: formulas, tables, EAM and DPD's thermostat.

use glam::DVec3;

use super::{Drag, Pair, Pairs, Share};
use crate::error::Result;
use crate::expression::Law;
use crate::reference::random::{Purpose, Random};
use crate::reference::tensor::Tensor;
use crate::reference::{Fault, Outcome, for_each_index};
use crate::system::{EamForce, Failure, PairForce, SpeciesPairs, TabulatedPair};

pub(super) struct PairLaw {
    law: Law,
    /// The cutoff and the law's constants.
    pairs: SpeciesPairs<(f64, Vec<f64>)>,
}

impl PairLaw {
    pub fn new(force: &PairForce) -> Result<Self> {
        let law = Law::pair(force)?;
        let pairs = SpeciesPairs::from_fn(force.pairs.species(), |a, b| {
            let pair = force.pairs.get(a, b);
            (pair.cutoff, law.pair_constants(pair))
        });
        Ok(Self { law, pairs })
    }

    pub fn shares(&self, pairs: Pairs, globals: &[f64]) -> Vec<Share> {
        pairs.sum(
            |a, b| self.pairs.get(a, b).0,
            |index, pair| {
                let (_, constants) = self.pairs.get(pairs.species(index), pairs.species(pair.other));
                let mut slope = [0.0];
                let energy = self.law.evaluate(&[pair.squared], constants, globals, &mut slope);
                // Soft particles may coincide. The slope with respect to r² is then infinite, and has no direction.
                let scale = if pair.squared > 0.0 { -2.0 * pair.weight * slope[0] } else { 0.0 };
                Share::of_pair(pair.separation, pair.weight * energy, pair.separation * scale)
            },
        )
    }
}

pub(super) fn tabulated(pairs: Pairs, name: &str, tables: &SpeciesPairs<TabulatedPair>) -> Outcome<Vec<Share>> {
    let too_close = for_each_index(pairs.system.len(), |index| {
        let table = |other| tables.get(pairs.species(index), other);
        let mut inside = pairs.within(index, |other| table(other).energy.start.clamp(0.0, table(other).cutoff));
        inside.find(|pair| pair.weight != 0.0).map(|pair| [index, pair.other])
    });
    if let Some(indices) = too_close.into_iter().flatten().next() {
        return Err(Fault::new(Failure::BelowTable(name.to_owned()), indices));
    }
    Ok(pairs.sum(
        |a, b| tables.get(a, b).cutoff,
        |index, pair| {
            let (table, r) = (tables.get(pairs.species(index), pairs.species(pair.other)), pair.squared.sqrt());
            pair.radial(pair.weight * table.energy.evaluate(r)[0], -pair.weight * table.force.evaluate(r)[0])
        },
    ))
}

pub(super) fn embedded(pairs: Pairs, force: &EamForce) -> Vec<Share> {
    let density = |source: usize, r: f64| force.density[pairs.species(source)].evaluate(r);
    let embeddings = for_each_index(pairs.system.len(), |index| {
        let around = pairs.within(index, |_| force.cutoff).filter(|pair| pair.weight != 0.0);
        force.embedding[pairs.species(index)]
            .evaluate(around.map(|pair| density(pair.other, pair.squared.sqrt())[0]).sum())
    });
    let mut shares = pairs.sum(
        |_, _| force.cutoff,
        |index, pair| {
            let (other, r) = (pair.other, pair.squared.sqrt());
            let [scaled, scaled_slope] = force.scaled_pair.get(pairs.species(index), pairs.species(other)).evaluate(r);
            let embedding = embeddings[index][1] * density(other, r)[1] + embeddings[other][1] * density(index, r)[1];
            pair.radial(scaled / r, (scaled_slope - scaled / r) / r + embedding)
        },
    );
    shares.iter_mut().zip(embeddings).for_each(|(share, [energy, _])| share.energy += energy);
    shares
}

/// The pairwise friction and noise of Groot and Warren (1997), if `force` has a thermostat.
/// `relative` gives a particle's velocity less that of the other one in a pair.
pub(super) fn dpd(
    pairs: Pairs,
    force: &PairForce,
    dt: f64,
    random: Random,
    relative: &(impl Fn(usize, &Pair) -> DVec3 + Sync),
) -> Option<Vec<Drag>> {
    let thermal = force.dpd_temperature? * pairs.system.units.boltzmann();
    let gamma = force.parameters.iter().position(|name| name == "gamma")?;
    Some(for_each_index(pairs.system.len(), |index| {
        let coefficients = |other| force.pairs.get(pairs.species(index), other);
        let drags = pairs.within(index, |other| coefficients(other).cutoff).map(|pair| {
            let (other, direction) = (pair.other, pair.separation.normalize_or_zero());
            let coefficients = coefficients(pairs.species(other));
            let fading = 1.0 - pair.squared.sqrt() / coefficients.cutoff;
            let friction = pair.weight.max(0.0) * coefficients.values[gamma] * fading * fading;
            let parting = direction.dot(relative(index, &pair));
            let noise = random.normal(Purpose::Pair, [index.min(other), index.max(other)]);
            let force = direction * ((2.0 * friction * thermal / dt).sqrt() * noise - friction * parting);
            Drag { force, virial: Tensor::outer(0.5 * pair.separation, force) }
        });
        drags.fold(Drag::default(), |sum, drag| sum + drag)
    }))
}
