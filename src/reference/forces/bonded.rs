//! Laws over listed tuples of particles.
//!
//! Each term is worked out once, and leaves the force on each of its atoms in a place of its own. Each particle then
//! adds up its places, in a fixed order.

use std::cell::Cell;
use std::ops::Range;

use glam::DVec3;

use super::geometry::{AtomGradient, Geometry, places};
use super::screening::{Part, Screening};
use super::sums::{Detail, Share, Source, Sums};
use crate::cpu::{self, BATCH, Column};
use crate::error::{Error, Result};
use crate::expression::{BatchLaw, Constants, Law, Measure, Uniforms};
use crate::reference::Outcome;
use crate::reference::tensor::Tensor;
use crate::system::ewald::CoulombTerms;
use crate::system::{BondedForce, BondedLaw, CmapGrid, ExternalForce, Failure, Fault, State, System};

pub(super) enum Energy {
    Formula(BatchLaw),
    Cmap(Vec<CmapGrid>),
    /// A screened pair's energy less the bare one, times the term's one constant, where r² is below the `limit`.
    Screening {
        screening: Screening,
        limit: f64,
    },
}

pub(super) struct Terms {
    laws: Laws,
    /// Where each particle's entries start in `entries`, and where the last one's end.
    starts: Vec<u32>,
    /// Places in `forces`.
    entries: Vec<u32>,
    /// On each atom of each term, from the last evaluation.
    forces: Vec<DVec3>,
}

struct Laws {
    energy: Energy,
    measures: Vec<Measure>,
    arity: usize,
    atoms: Vec<u32>,
    term_rows: Vec<u32>,
    /// The law's constants, `width` for each row.
    rows: Vec<f64>,
    width: usize,
    /// Whether the law needs them in columns.
    is_by_lane: bool,
    /// The square of the distance that each row's terms must stay under, if there is one.
    longest: Option<Vec<f64>>,
    periodic: bool,
}

/// What all batches of an evaluation read.
struct Context<'a> {
    geometry: Geometry<'a>,
    name: &'a str,
    uniforms: Option<Uniforms>,
    detail: Detail,
}

impl Terms {
    pub fn new(system: &System, force: &BondedForce) -> Result<Self> {
        let (measures, rows, is_by_lane, energy): (_, Vec<Vec<f64>>, _, _) = match &force.law {
            BondedLaw::Formula(formula) => {
                let law = Law::bonded(formula, force.arity, &force.parameters, &force.globals)?;
                let is_by_lane = force.rows.is_empty() || force.rows.iter().any(|row| *row != force.rows[0]);
                let batched = law.batched(if is_by_lane { Constants::ByLane } else { Constants::Uniform });
                let rows = force.rows.iter().map(|row| law.constants(row)).collect();
                (law.measures().to_vec(), rows, is_by_lane, Energy::Formula(batched))
            }
            BondedLaw::Cmap(grids) => {
                let measures = vec![Measure::Dihedral([0, 1, 2, 3]), Measure::Dihedral([4, 5, 6, 7])];
                (measures, force.rows.clone(), true, Energy::Cmap(grids.clone()))
            }
            BondedLaw::Wgsl { .. } => {
                return Err(Error::input(
                    "`WgslBonded` is shader code, which needs a GPU; the reference cannot run it",
                ));
            }
        };
        let column = force.parameters.iter().position(|name| Some(name) == force.longest.as_ref());
        let longest = column.map(|column| force.rows.iter().map(|row| row[column] * row[column].abs()).collect());
        let (arity, atoms, term_rows) = (force.arity, force.atoms.clone(), force.term_rows.clone());
        let (width, rows, periodic) = (rows.first().map_or(0, Vec::len), rows.concat(), force.periodic);
        Ok(Self::of(
            system,
            Laws { energy, measures, arity, atoms, term_rows, rows, width, is_by_lane, longest, periodic },
        ))
    }

    /// One term for each particle that feels the force.
    pub fn external(system: &System, external: &ExternalForce) -> Result<Self> {
        let mut force = BondedForce::new(1, BondedLaw::Formula(external.energy.clone()), &ExternalForce::PARAMETERS);
        force.globals = external.globals.clone();
        let particles = &system.particles;
        for index in 0..system.len() {
            if external.selection.is_none_or(|selection| selection.holds(particles.selections[index])) {
                let row = [particles.masses[index], particles.charges[index]];
                if force.rows.last().is_none_or(|last| *last != row) {
                    force.rows.push(row.to_vec());
                }
                force.atoms.push(index as u32);
                force.term_rows.push(force.rows.len() as u32 - 1);
            }
        }
        Self::new(system, &force)
    }

    /// Terms in the distance of the nearest images, each with one constant.
    pub fn of_pairs(system: &System, energy: Energy, atoms: Vec<u32>, rows: Vec<f64>) -> Self {
        let (measures, term_rows) = (vec![Measure::SquaredDistance([0, 1])], (0..rows.len() as u32).collect());
        let (arity, width, is_by_lane, longest, periodic) = (2, 1, true, None, true);
        Self::of(system, Laws { energy, measures, arity, atoms, term_rows, rows, width, is_by_lane, longest, periodic })
    }

    fn of(system: &System, mut laws: Laws) -> Self {
        // In the order of their first atoms, a thread's terms read and write what is in its own cache.
        let firsts: Vec<u32> = laws.atoms.iter().step_by(laws.arity).copied().collect();
        let order = cpu::sort_by_key(&firsts, system.len()).1;
        laws.atoms =
            order.iter().flat_map(|&term| &laws.atoms[term as usize * laws.arity..][..laws.arity]).copied().collect();
        laws.term_rows = order.iter().map(|&term| laws.term_rows[term as usize]).collect();
        let (starts, entries) = cpu::sort_by_key(&laws.atoms, system.len());
        Self { forces: vec![DVec3::ZERO; entries.len()], starts, entries, laws }
    }

    /// Whether each term has one particle.
    pub fn is_field(&self) -> bool {
        self.laws.arity == 1
    }

    /// Keeps the forces and adds to the shares in `sums`. Gives the totals.
    pub fn evaluate(
        &mut self,
        state: &State,
        name: &str,
        globals: &[f64],
        detail: Detail,
        sums: &mut Sums,
    ) -> Outcome<Share> {
        let laws = &self.laws;
        let uniforms =
            if let Energy::Formula(law) = &laws.energy { Some(law.uniforms(&laws.rows, globals)) } else { None };
        let context = Context { geometry: Geometry { state, periodic: laws.periodic }, name, uniforms, detail };
        let (count, arity) = (laws.term_rows.len(), laws.arity);
        let size = (count / 128).max(1).next_multiple_of(BATCH);
        let tasks = cpu::ranges(count, size).zip(self.forces.chunks_mut(size * arity));
        let results = cpu::map(tasks, |(terms, forces)| {
            thread_local! {
                static GRADIENTS: Cell<Vec<AtomGradient>> = const { Cell::new(Vec::new()) };
            }
            let (mut gradients, mut shares, mut total) = (GRADIENTS.take(), Vec::new(), Share::default());
            for (first, forces) in terms.clone().step_by(BATCH).zip(forces.chunks_mut(BATCH * arity)) {
                let (terms, known) = (first..terms.end.min(first + BATCH), shares.len());
                laws.evaluate(&context, terms, &mut gradients, forces, &mut shares)?;
                total += shares[known..].iter().copied().sum();
                if detail != Detail::PerAtom {
                    shares.clear();
                }
            }
            GRADIENTS.set(gradients);
            Ok((total, shares))
        });
        let (totals, shares): (Vec<Share>, Vec<Vec<Share>>) = results.into_iter().collect::<Outcome<_>>()?;
        cpu::update(&mut sums.shares, |index, sum| {
            for term in self.entries_of(index).iter().map(|&entry| entry as usize / arity) {
                *sum += shares[term / size][term % size] * (arity as f64).recip();
            }
        });
        Ok(totals.into_iter().sum())
    }

    fn entries_of(&self, index: usize) -> &[u32] {
        &self.entries[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    pub fn bytes(&self) -> usize {
        let words = self.starts.len() + self.entries.len() + self.laws.atoms.len() + self.laws.term_rows.len();
        4 * words + size_of_val(&self.forces[..]) + size_of_val(&self.laws.rows[..])
    }
}

impl Source for Terms {
    fn add_forces(&self, start: usize, forces: &mut [DVec3]) {
        for (index, force) in (start..).zip(forces) {
            *force = self.entries_of(index).iter().fold(*force, |sum, &entry| sum + self.forces[entry as usize]);
        }
    }
}

impl Laws {
    /// Writes the forces of a batch of terms. If the virial is wanted, it appends each term's share.
    fn evaluate(
        &self,
        context: &Context,
        terms: Range<usize>,
        gradients: &mut Vec<AtomGradient>,
        forces: &mut [DVec3],
        shares: &mut Vec<Share>,
    ) -> Outcome {
        let atoms = self.atoms[terms.start * self.arity..terms.end * self.arity].chunks_exact(self.arity);
        let (rows, measures) = (&self.term_rows[terms], self.measures.len());
        let width = if let Energy::Formula(law) = &self.energy { law.columns() } else { 6 };
        cpu::with_columns(width, |columns| {
            gradients.clear();
            for (&measure, column) in self.measures.iter().zip(&mut *columns) {
                context.geometry.measure(measure, atoms.clone(), &mut column[..], gradients);
            }
            if let Some(longest) = &self.longest {
                let known = self
                    .measures
                    .iter()
                    .position(|measure| matches!(measure, Measure::SquaredDistance([a, b]) if a != b));
                for (lane, (atoms, &row)) in atoms.clone().zip(rows).enumerate() {
                    let measured = || context.geometry.separation(atoms[0], atoms[1]).length_squared();
                    if known.map_or_else(measured, |known| columns[known][lane]) >= longest[row as usize] {
                        let indices = atoms.iter().map(|&atom| atom as usize);
                        return Err(Fault::new(Failure::Overstretched(context.name.to_owned()), indices));
                    }
                }
            }
            for constant in (0..self.width).filter(|_| self.is_by_lane) {
                let values = columns[measures + constant].iter_mut().zip(rows);
                values.for_each(|(value, &row)| *value = self.rows[row as usize * self.width + constant]);
            }
            let outputs = self.energy.evaluate(context, columns, rows.len());

            forces.fill(DVec3::ZERO);
            let known = shares.len();
            if context.detail >= Detail::Virial {
                let energy = |lane: usize| {
                    if context.detail >= Detail::Energies { columns[outputs[measures]][lane] } else { 0.0 }
                };
                shares.extend((0..rows.len()).map(|lane| Share { energy: energy(lane), virial: Tensor::default() }));
            }
            let mut rest = &gradients[..];
            for (measure, &output) in self.measures.iter().zip(outputs) {
                let (places, slopes) = (places(measure), &columns[output][..]);
                let count = places.len().max(1);
                let parts;
                (parts, rest) = rest.split_at(count * rows.len());
                let terms = forces.chunks_exact_mut(self.arity).zip(slopes);
                match *places {
                    [a] => add_forces([a], parts, terms),
                    [a, b] => add_forces([a, b], parts, terms),
                    [a, b, c] => add_forces([a, b, c], parts, terms),
                    [a, b, c, d] => add_forces([a, b, c, d], parts, terms),
                    _ => debug_assert!(places.is_empty()),
                }
                for ((parts, &slope), share) in parts.chunks_exact(count).zip(slopes).zip(&mut shares[known..]) {
                    parts.iter().for_each(|part| share.virial += Tensor::outer(part.offset, part.force(slope)));
                }
            }
            Ok(())
        })
    }
}

/// Adds the forces of one measure, whose atoms have these `places` in a term, to those of the `terms`. Each term comes
/// with the slope of its energy.
fn add_forces<'a, const N: usize>(
    places: [usize; N],
    parts: &[AtomGradient],
    terms: impl Iterator<Item = (&'a mut [DVec3], &'a f64)>,
) {
    for (parts, (forces, &slope)) in parts.as_chunks::<N>().0.iter().zip(terms) {
        (0..N).for_each(|atom| forces[places[atom]] += parts[atom].force(slope));
    }
}

impl Energy {
    /// Takes the measures and then the constants from the first columns. Gives the column of each slope, and then that
    /// of the energy.
    fn evaluate(&self, context: &Context, columns: &mut [Column], lanes: usize) -> &[usize] {
        match (self, columns) {
            (Self::Formula(law), columns) => {
                let uniforms = context.uniforms.as_ref().expect("a formula has them");
                law.run(columns, lanes, uniforms, context.detail >= Detail::Energies)
            }
            (Self::Cmap(grids), [first, second, map, by_first, by_second, energies]) => {
                for lane in 0..lanes {
                    let (energy, slopes) = grids[map[lane] as usize].evaluate([first[lane], second[lane]]);
                    (energies[lane], [by_first[lane], by_second[lane]]) = (energy, slopes);
                }
                &[3, 4, 5]
            }
            (&Self::Screening { ref screening, limit }, [squares, strengths, smooth, slopes, energies, _]) => {
                let (CoulombTerms { constant, linear, .. }, squares) = (screening.terms, &squares[..lanes]);
                screening.evaluate_anywhere(Part::Scale, squares, smooth);
                cpu::fill(
                    &mut slopes[..lanes],
                    [squares, &strengths[..], &smooth[..]],
                    move |[squared, strength, smooth]| {
                        if (squared < limit) & (squared > 0.0) {
                            0.5 * strength * (smooth + linear / squared.sqrt())
                        } else {
                            0.0
                        }
                    },
                );
                if context.detail >= Detail::Energies {
                    screening.evaluate_anywhere(Part::Energy, squares, smooth);
                    cpu::fill(
                        &mut energies[..lanes],
                        [squares, &strengths[..], &smooth[..]],
                        move |[squared, strength, smooth]| {
                            if squared < limit { strength * (constant + linear * squared.sqrt() - smooth) } else { 0.0 }
                        },
                    );
                }
                &[3, 4]
            }
            _ => unreachable!("there are six columns"),
        }
    }
}
