//! What is worked out once for each force, and which list it walks.

use super::bonded::Terms;
use super::coulomb::Coulomb;
use super::eam::Eam;
use super::ellipsoids::EllipsoidLaw;
use super::formula::{PairFormula, PairLaw};
use super::function::Called;
use super::mesh::Mesh;
use super::table::Tables;
use super::three_body::ThreeBody;
use crate::error::{Error, Result};
use crate::reference::neighbors::Ranges;
use crate::system::{Force, Interaction, SpecialPair, System};

/// A force, or one part of it.
pub(super) enum Part {
    Formula(PairFormula),
    Tables(Tables),
    Eam(Eam),
    ThreeBody(ThreeBody),
    Coulomb(Coulomb),
    Ellipsoids(EllipsoidLaw),
    /// It has only its list here: see `contacts.rs`.
    Contacts,
    Terms(Terms),
    Function(Called),
    Mesh(Mesh),
}

pub(super) struct Prepared {
    /// The number of its force.
    pub force: usize,
    /// The number of its list, if it acts between any pairs.
    pub list: Option<usize>,
    pub part: Part,
}

/// A formula takes its form only once its list is known.
enum Draft {
    Formula(Box<PairLaw>),
    Ready(Box<Part>),
}

/// The parts of all forces, and the lists that they need.
pub(super) fn prepare(system: &System, specials: &[SpecialPair]) -> Result<(Vec<Prepared>, Vec<Ranges>)> {
    let (mut drafts, mut lists) = (Vec::new(), Vec::new());
    for (number, force) in system.forces.iter().enumerate() {
        let named = |error: Error| Error::input(format!("the force `{}`: {}", force.name, error.message()));
        for (draft, ranges) in parts(system, force, specials).map_err(named)? {
            let list = ranges.filter(|ranges| ranges.longest() > 0.0).map(|ranges| share_list(&mut lists, ranges));
            drafts.push((number, list, draft));
        }
    }
    let finish = |(force, list, draft): (usize, Option<usize>, Draft)| {
        let part = match draft {
            Draft::Formula(law) => Part::Formula(law.on_list(list.map_or(&law.ranges, |list| &lists[list].0))),
            Draft::Ready(part) => *part,
        };
        Prepared { force, list, part }
    };
    let prepared = drafts.into_iter().map(finish).collect();
    Ok((prepared, lists.into_iter().map(|(ranges, _)| ranges).collect()))
}

fn parts(system: &System, force: &Force, specials: &[SpecialPair]) -> Result<Vec<(Draft, Option<Ranges>)>> {
    let listed = |part, ranges| (Draft::Ready(Box::new(part)), Some(ranges));
    let unlisted = |part| (Draft::Ready(Box::new(part)), None);
    Ok(vec![match &force.interaction {
        // See `variables.rs`.
        Interaction::Bias(_) | Interaction::Metadynamics(_) => return Ok(Vec::new()),
        Interaction::Pair(pair) => {
            let law = PairLaw::new(system, pair)?;
            let ranges = law.ranges.clone();
            (Draft::Formula(Box::new(law)), Some(ranges))
        }
        Interaction::Table(tables) => {
            listed(Part::Tables(Tables::new(&force.name, tables)), Tables::ranges(system, tables))
        }
        Interaction::Eam(eam) => listed(Part::Eam(Eam::new(eam)), Ranges::new(system, |_, _| eam.cutoff)),
        Interaction::ThreeBody(own) => {
            let law = ThreeBody::new(&force.interaction, own);
            let ranges = law.ranges(system);
            listed(Part::ThreeBody(law), ranges)
        }
        Interaction::Granular(_) => {
            listed(Part::Contacts, Ranges::new(system, |a, b| force.interaction.cutoff_between(a, b)))
        }
        Interaction::Bonded(bonded) => unlisted(Part::Terms(Terms::new(system, bonded)?)),
        Interaction::Function(own) => unlisted(Part::Function(Called::new(own))),
        Interaction::External(external) => unlisted(Part::Terms(Terms::external(system, external)?)),
        Interaction::Coulomb(force) => {
            let coulomb = Coulomb::new(system, force);
            let corrections = coulomb.corrections(system, force, specials).map(Part::Terms);
            let others = corrections.into_iter().chain(Mesh::new(system, force)?.map(Part::Mesh)).map(unlisted);
            return Ok(others.chain([listed(Part::Coulomb(coulomb), Coulomb::ranges(system, force))]).collect());
        }
        other => {
            let law = EllipsoidLaw::new(other)
                .ok_or_else(|| Error::input("the reference device cannot evaluate a force of this kind"))?;
            let ranges = law.ranges(system);
            listed(Part::Ellipsoids(law), ranges)
        }
    }])
}

/// Gives the number of a list that covers `ranges`. Each list comes with the size that its sparsest force needs.
///
/// Forces that share a list find distances and add forces once. But one that acts on few pairs, as Lennard-Jones does
/// in water, is better off with a list of its own.
fn share_list(lists: &mut Vec<(Ranges, f64)>, ranges: Ranges) -> usize {
    const MOST_WASTE: f64 = 2.0;
    let size = ranges.size();
    for (number, (list, least)) in lists.iter_mut().enumerate() {
        let joined = list.joined(&ranges);
        if joined.size() <= MOST_WASTE * least.min(size) {
            (*list, *least) = (joined, least.min(size));
            return number;
        }
    }
    lists.push((ranges, size));
    lists.len() - 1
}
