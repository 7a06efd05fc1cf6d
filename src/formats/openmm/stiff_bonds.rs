//! The stiff bonds and the constraints of an OpenMM system, which keep particles close to each other.
//!
//! OpenMM measures most terms by plain differences of positions. Within a molecule that is the nearest image too, which
//! costs a GPU less to find, and needs no image flags from a host program.

use glam::DVec3;
use rayon::prelude::*;

use super::molecules::of_kind;
use super::xml::Element;
use crate::Result;
use crate::formats::units_tag::Scale;
use crate::formats::whole::Whole;
use crate::system::{State, System};

/// No run stretches a bond until it holds this many kJ/mol.
const HIGHEST_ENERGY: f64 = 500.0;
/// In nanometres: the longest covalent bond, and the most that one stretches under that energy.
const COVALENT: [f64; 2] = [0.3, 0.15];
/// The share of the box's shortest length that counts as close. It leaves a barostat room.
const CLOSE: f64 = 0.4;
/// The most bonds that the search for one pair follows.
const MOST_VISITS: usize = 400;

#[derive(Clone, Copy)]
struct StiffBond {
    atoms: [u32; 2],
    length: f64,
    /// How far it can stretch.
    slack: f64,
}

pub(super) struct StiffBonds {
    /// Each both ways round, in ascending order.
    bonds: Vec<StiffBond>,
    nanometre: f64,
}

impl StiffBonds {
    pub fn new(system: &System, forces: &[Element], scale: Scale) -> Result<Self> {
        let mut bonds: Vec<StiffBond> = system
            .constraints
            .iter()
            .map(|held| StiffBond { atoms: held.atoms, length: held.length, slack: 0.0 })
            .collect();
        for force in of_kind(forces, "HarmonicBondForce") {
            for bond in force.list("Bonds").take(if force.flag("usesPeriodic")? { 0 } else { usize::MAX }) {
                let slack = scale.length * (2.0 * HIGHEST_ENERGY / bond.number("k")?.max(0.0)).sqrt();
                bonds.push(StiffBond {
                    atoms: bond.pair(system.len())?,
                    length: scale.length * bond.number("d")?,
                    slack,
                });
            }
        }
        let reversed: Vec<StiffBond> =
            bonds.iter().map(|&bond| StiffBond { atoms: [bond.atoms[1], bond.atoms[0]], ..bond }).collect();
        bonds.extend(reversed);
        bonds.par_sort_by_key(|bond| bond.atoms);
        Ok(Self { bonds, nanometre: scale.length })
    }

    fn of(&self, atom: u32) -> impl Iterator<Item = &StiffBond> {
        let first = self.bonds.partition_point(|bond| bond.atoms[0] < atom);
        self.bonds[first..].iter().take_while(move |bond| bond.atoms[0] == atom)
    }

    /// Joins the molecules that a file has wrapped into the box atom by atom, and tells whether there were any.
    pub fn join_molecules(&self, system: &mut System) -> bool {
        let State { bounds, positions, .. } = &mut system.state;
        let [longest, most_slack] = COVALENT.map(|length| length * self.nanometre);
        let is_covalent = |&&StiffBond { atoms: [a, b], length, slack }: &&StiffBond| {
            let nearest = bounds.nearest(positions[b as usize] - positions[a as usize]).length();
            a < b && (slack == 0.0 || length < longest && slack < most_slack) && nearest < length + most_slack
        };
        let covalent = self.bonds.iter().filter(is_covalent).map(|bond| bond.atoms);
        let whole = Whole::new(*bounds, positions.clone(), covalent).positions;
        std::mem::replace(positions, whole) != *positions
    }

    /// Whether the plain difference of two particles' positions is sure to stay their nearest image.
    pub fn keep_close(&self, system: &System, [from, to]: [u32; 2]) -> bool {
        let (state, mut visits) = (&system.state, 0);
        let room = CLOSE * state.bounds.lengths.min_element();
        !state.bounds.periodic[0]
            || (1..=3).any(|hops| self.reaches(&state.positions, [from, to], hops, room, &mut visits))
    }

    fn reaches(&self, positions: &[DVec3], [from, to]: [u32; 2], hops: u32, room: f64, visits: &mut usize) -> bool {
        if from == to || hops == 0 {
            return from == to;
        }
        self.of(from).take(MOST_VISITS.saturating_sub(*visits)).any(|bond| {
            let next = bond.atoms[1];
            let room = room - bond.length.max(positions[next as usize].distance(positions[from as usize])) - bond.slack;
            *visits += 1;
            room > 0.0 && self.reaches(positions, [next, to], hops - 1, room, visits)
        })
    }
}
