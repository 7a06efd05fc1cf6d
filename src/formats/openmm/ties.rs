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
/// In nanometres: no covalent bond is longer, or gives more under that energy.
const COVALENT: [f64; 2] = [0.3, 0.15];
/// The share of the box's shortest length that counts as close. It leaves a barostat room.
const CLOSE: f64 = 0.4;
/// The most ties that the search for one pair follows.
const MOST_VISITS: usize = 400;

#[derive(Clone, Copy)]
struct Tie {
    atoms: [u32; 2],
    length: f64,
    /// How far it can stretch.
    give: f64,
}

pub(super) struct Ties {
    /// Each both ways round, in ascending order.
    ties: Vec<Tie>,
    nanometre: f64,
}

impl Ties {
    pub fn new(system: &System, forces: &[Element], scale: Scale) -> Result<Self> {
        let mut ties: Vec<Tie> =
            system.constraints.iter().map(|held| Tie { atoms: held.atoms, length: held.length, give: 0.0 }).collect();
        for force in of_kind(forces, "HarmonicBondForce") {
            for bond in force.list("Bonds").take(if force.flag("usesPeriodic")? { 0 } else { usize::MAX }) {
                let give = scale.length * (2.0 * HIGHEST_ENERGY / bond.number("k")?.max(0.0)).sqrt();
                ties.push(Tie { atoms: bond.pair(system.len())?, length: scale.length * bond.number("d")?, give });
            }
        }
        let reversed: Vec<Tie> = ties.iter().map(|&tie| Tie { atoms: [tie.atoms[1], tie.atoms[0]], ..tie }).collect();
        ties.extend(reversed);
        ties.par_sort_by_key(|tie| tie.atoms);
        Ok(Self { ties, nanometre: scale.length })
    }

    fn of(&self, atom: u32) -> impl Iterator<Item = &Tie> {
        let first = self.ties.partition_point(|tie| tie.atoms[0] < atom);
        self.ties[first..].iter().take_while(move |tie| tie.atoms[0] == atom)
    }

    /// Joins the molecules that a file has wrapped into the box atom by atom, and tells whether there were any.
    pub fn join_molecules(&self, system: &mut System) -> bool {
        let State { bounds, positions, .. } = &mut system.state;
        let [longest, most_give] = COVALENT.map(|length| length * self.nanometre);
        let is_covalent = |&&Tie { atoms: [a, b], length, give }: &&Tie| {
            let nearest = bounds.nearest(positions[b as usize] - positions[a as usize]).length();
            a < b && (give == 0.0 || length < longest && give < most_give) && nearest < length + most_give
        };
        let bonds = self.ties.iter().filter(is_covalent).map(|tie| tie.atoms);
        let whole = Whole::new(*bounds, positions.clone(), bonds).positions;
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
        self.of(from).take(MOST_VISITS.saturating_sub(*visits)).any(|tie| {
            let next = tie.atoms[1];
            let room = room - tie.length.max(positions[next as usize].distance(positions[from as usize])) - tie.give;
            *visits += 1;
            room > 0.0 && self.reaches(positions, [next, to], hops - 1, room, visits)
        })
    }
}
