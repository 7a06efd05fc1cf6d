//! Laws over listed tuples of particles, and the geometry that turns their slopes into forces.

use glam::DVec3;

use super::Share;
use crate::error::{Error, Result};
use crate::expression::{Law, Measure};
use crate::reference::tensor::Tensor;
use crate::reference::{Fault, Outcome, for_each_index};
use crate::system::{BondedForce, BondedLaw, CmapGrid, ExternalForce, Failure, State, System};

/// Below this sine an angle counts as straight, and has no direction in which to bend or twist.
const STRAIGHT: f64 = 1e-12;

enum Energy {
    Formula(Law),
    Cmap(Vec<CmapGrid>),
}

pub(super) struct Terms {
    energy: Energy,
    measures: Vec<Measure>,
    arity: usize,
    atoms: Vec<u32>,
    term_rows: Vec<u32>,
    /// The law's constants for each row.
    rows: Vec<Vec<f64>>,
    /// The distance that each row's terms must stay under, if there is one.
    longest: Option<Vec<f64>>,
    periodic: bool,
}

impl Terms {
    pub fn new(force: &BondedForce) -> Result<Self> {
        let (measures, rows, energy) = match &force.law {
            BondedLaw::Formula(formula) => {
                let law = Law::bonded(formula, force.arity, &force.parameters, &force.globals)?;
                (
                    law.measures().to_vec(),
                    force.rows.iter().map(|row| law.constants(row)).collect(),
                    Energy::Formula(law),
                )
            }
            BondedLaw::Cmap(grids) => {
                let measures = vec![Measure::Dihedral([0, 1, 2, 3]), Measure::Dihedral([4, 5, 6, 7])];
                (measures, force.rows.clone(), Energy::Cmap(grids.clone()))
            }
            BondedLaw::Wgsl { .. } => {
                return Err(Error::input(
                    "`WgslBonded` is shader code, which needs a GPU; the reference cannot run it",
                ));
            }
        };
        let column = force.parameters.iter().position(|name| Some(name) == force.longest.as_ref());
        let longest = column.map(|column| force.rows.iter().map(|row| row[column]).collect());
        let (atoms, term_rows) = (force.atoms.clone(), force.term_rows.clone());
        Ok(Self { energy, measures, arity: force.arity, atoms, term_rows, rows, longest, periodic: force.periodic })
    }

    /// One term for each particle that feels the force.
    pub fn external(system: &System, external: &ExternalForce) -> Result<Self> {
        let mut force = BondedForce::new(1, BondedLaw::Formula(external.energy.clone()), &ExternalForce::PARAMETERS);
        force.globals = external.globals.clone();
        let particles = &system.particles;
        for index in 0..system.len() {
            if external.selection.is_none_or(|selection| selection.holds(particles.selections[index])) {
                force.add_term(&[index as u32], &[particles.masses[index], particles.charges[index]]);
            }
        }
        Self::new(&force)
    }

    pub fn shares(&self, state: &State, name: &str, globals: &[f64]) -> Outcome<Vec<Share>> {
        let atoms = |term: usize| &self.atoms[term * self.arity..][..self.arity];
        for (term, &row) in self.term_rows.iter().enumerate() {
            if let Some(longest) = &self.longest
                && geometry(Measure::SquaredDistance([0, 1]), atoms(term), state, self.periodic).value.sqrt()
                    >= longest[row as usize]
            {
                let indices = atoms(term).iter().map(|&atom| atom as usize);
                return Err(Fault::new(Failure::Overstretched(name.to_owned()), indices));
            }
        }
        let terms = for_each_index(self.term_rows.len(), |term| {
            self.term(atoms(term), &self.rows[self.term_rows[term] as usize], state, globals)
        });
        let mut shares = vec![Share::default(); state.positions.len()];
        self.atoms.iter().zip(terms.into_iter().flatten()).for_each(|(&atom, share)| shares[atom as usize] += share);
        Ok(shares)
    }

    /// The share of each of a term's atoms.
    fn term(&self, atoms: &[u32], constants: &[f64], state: &State, globals: &[f64]) -> Vec<Share> {
        let geometries: Vec<Geometry> =
            self.measures.iter().map(|&measure| geometry(measure, atoms, state, self.periodic)).collect();
        let values: Vec<f64> = geometries.iter().map(|geometry| geometry.value).collect();
        let mut slopes = vec![0.0; values.len()];
        let energy = match &self.energy {
            Energy::Formula(law) => law.evaluate(&values, constants, globals, &mut slopes),
            Energy::Cmap(grids) => {
                let (energy, both) = grids[constants[0] as usize].evaluate([values[0], values[1]]);
                slopes.copy_from_slice(&both);
                energy
            }
        };
        let mut shares = vec![Share::default(); self.arity];
        let mut virial = Tensor::default();
        for (geometry, slope) in geometries.iter().zip(slopes) {
            for part in geometry.parts.iter().filter(|part| part.gradient != DVec3::ZERO) {
                if let Some(atom) = part.atom {
                    shares[atom].force -= slope * part.gradient;
                }
                virial += Tensor::outer(part.offset, -slope * part.gradient);
            }
        }
        let part = (self.arity as f64).recip();
        shares.into_iter().map(|share| Share { energy: energy * part, virial: virial * part, ..share }).collect()
    }
}

/// A measure's value, and how it changes as each of its atoms moves.
struct Geometry {
    value: f64,
    parts: [AtomGradient; 4],
}

#[derive(Clone, Copy, Default)]
struct AtomGradient {
    /// The atom's place in the term. An edge of the box has none.
    atom: Option<usize>,
    /// Its position, relative to a point that the measure's atoms share.
    offset: DVec3,
    gradient: DVec3,
}

impl Geometry {
    fn new<const N: usize>(value: f64, atoms: [usize; N], offsets: [DVec3; N], gradients: [DVec3; N]) -> Self {
        let mut parts = [AtomGradient::default(); 4];
        (0..N).for_each(|at| {
            parts[at] = AtomGradient { atom: Some(atoms[at]), offset: offsets[at], gradient: gradients[at] }
        });
        Self { value, parts }
    }
}

fn geometry(measure: Measure, atoms: &[u32], state: &State, periodic: bool) -> Geometry {
    let position = |atom: usize| state.positions[atoms[atom] as usize];
    let image = |atom: usize| state.images[atoms[atom] as usize];
    let from_to = |from: usize, to: usize| match periodic {
        true => state.bounds.nearest(position(to) - position(from)),
        false => state.bounds.unwrap(position(to) - position(from), image(to) - image(from)),
    };
    let is_bent = |normal: DVec3, a: DVec3, b: DVec3| normal.length() > STRAIGHT * a.length() * b.length();
    match measure {
        Measure::SquaredDistance(places @ [a, b]) => {
            let bond = from_to(a, b);
            Geometry::new(bond.length_squared(), places, [DVec3::ZERO, bond], [-2.0 * bond, 2.0 * bond])
        }
        Measure::Angle(places @ [a, b, c]) => {
            let (first, last) = (from_to(b, a), from_to(b, c));
            let normal = first.cross(last);
            let axis = if is_bent(normal, first, last) { normal.normalize() } else { DVec3::ZERO };
            let opening = |arm: DVec3| if axis == DVec3::ZERO { axis } else { arm.cross(axis) / arm.length_squared() };
            let (on_first, on_last) = (opening(first), -opening(last));
            let gradients = [on_first, -on_first - on_last, on_last];
            Geometry::new(normal.length().atan2(first.dot(last)), places, [first, DVec3::ZERO, last], gradients)
        }
        Measure::Dihedral(places @ [a, b, c, d]) => {
            let (first, middle, last) = (from_to(a, b), from_to(b, c), from_to(c, d));
            let (near, far, length) = (first.cross(middle), middle.cross(last), middle.length());
            let mut gradients = [DVec3::ZERO; 4];
            if is_bent(near, first, middle) && is_bent(far, middle, last) {
                let (on_first, on_last) = (-near * length / near.length_squared(), far * length / far.length_squared());
                let passed_on = (on_last * last.dot(middle) - on_first * first.dot(middle)) / (length * length);
                gradients = [on_first, passed_on - on_first, -passed_on - on_last, on_last];
            }
            let angle = (length * first.dot(far)).atan2(near.dot(far));
            Geometry::new(angle, places, [-first, DVec3::ZERO, middle, middle + last], gradients)
        }
        Measure::Coordinate { atom, axis } => {
            let [first, own] = [0, atom].map(|atom| state.unwrapped(atoms[atom] as usize));
            Geometry::new(own[axis], [atom], [own - first], [DVec3::AXES[axis]])
        }
        Measure::Edge { edge, axis } => {
            let offset = if state.bounds.periodic[edge] { state.bounds.edges().col(edge) } else { DVec3::ZERO };
            let mut parts = [AtomGradient::default(); 4];
            parts[0] = AtomGradient { atom: None, offset, gradient: DVec3::AXES[axis] };
            Geometry { value: offset[axis], parts }
        }
    }
}
