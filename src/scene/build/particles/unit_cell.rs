//! The cell that a `Lattice` repeats.

use glam::{DMat3, DVec3, IVec3};

use super::placement::fixed_orientation;
use crate::error::Result;
use crate::scene::build::report::Report;
use crate::scene::spec::{BasisAtom, Directions, Lattice, LatticeConstant, LatticeKind, Orient, Orientation};

/// The most cells of a lattice in one that is cut along other directions.
const MOST_CELLS: f64 = 1e5;

pub(super) struct UnitCell<'s> {
    /// As columns. They are those of a box, unless the lattice is turned.
    pub edges: DMat3,
    /// Each particle's fractions of the edges, and its species if it has one of its own.
    pub atoms: Vec<(DVec3, Option<&'s String>)>,
}

/// A cell with right angles: its edges for a lattice constant of 1, and its sites as fractions of them.
struct Upright {
    edges: DVec3,
    sites: &'static [[f64; 3]],
}

const ROOT_3: f64 = 1.732_050_807_568_877_2;
const ROOT_8_THIRDS: f64 = 1.632_993_161_855_452;

#[rustfmt::skip]
fn upright(kind: LatticeKind) -> Upright {
    match kind {
        LatticeKind::Sc => Upright { edges: DVec3::ONE, sites: &[[0.0; 3]] },
        LatticeKind::Bcc => Upright { edges: DVec3::ONE, sites: &[[0.0; 3], [0.5; 3]] },
        LatticeKind::Fcc => Upright {
            edges: DVec3::ONE,
            sites: &[[0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]],
        },
        LatticeKind::Hcp => Upright {
            edges: DVec3::new(1.0, ROOT_3, ROOT_8_THIRDS),
            sites: &[[0.0; 3], [0.5, 0.5, 0.0], [0.5, 5.0 / 6.0, 0.5], [0.0, 1.0 / 3.0, 0.5]],
        },
        LatticeKind::Diamond => Upright {
            edges: DVec3::ONE,
            sites: &[
                [0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5],
                [0.25; 3], [0.75, 0.75, 0.25], [0.75, 0.25, 0.75], [0.25, 0.75, 0.75],
            ],
        },
        LatticeKind::Square | LatticeKind::Custom(_) => Upright { edges: DVec3::ONE, sites: &[[0.0; 3]] },
        LatticeKind::Hexagonal => Upright { edges: DVec3::new(1.0, ROOT_3, 1.0), sites: &[[0.0; 3], [0.5, 0.5, 0.0]] },
    }
}

/// The edges of a named lattice's cell for a lattice constant of 1, and its sites as fractions of them.
pub(super) fn sites_of(report: &Report, kind: &LatticeKind, dimensions: usize) -> Result<(DVec3, Vec<DVec3>)> {
    let Upright { edges, sites } = upright(*kind);
    match (kind, dimensions) {
        (LatticeKind::Custom(_), _) => Err(report.expected(kind, "a lattice that has a name, such as `Fcc`")),
        (LatticeKind::Square | LatticeKind::Hexagonal, 3) => {
            Err(report.error(kind, "this lattice is flat; add `dimensions: 2` to the scene"))
        }
        (LatticeKind::Square | LatticeKind::Hexagonal, _) | (_, 3) => {
            Ok((edges, sites.iter().copied().map(DVec3::from_array).collect()))
        }
        _ => Err(report.expected(kind, "`Square` or `Hexagonal` in two dimensions")),
    }
}

impl<'s> UnitCell<'s> {
    pub fn new(report: &Report, lattice: &'s Lattice, dimensions: usize) -> Result<Self> {
        let mut cell = Self::unscaled(report, lattice, dimensions)?;
        report.not_both(&lattice.density, &lattice.constant)?;
        let scale = match (lattice.density, lattice.constant) {
            (Some(density), _) => {
                let volume = cell.atoms.len() as f64 / density / cell.lengths().element_product();
                DVec3::splat(if dimensions == 2 { volume.sqrt() } else { libm::cbrt(volume) })
            }
            (_, Some(LatticeConstant::PerAxis(each))) => each,
            (_, Some(LatticeConstant::Uniform(constant))) => DVec3::splat(constant),
            _ => return Err(report.error(lattice, "a `Lattice` needs either `density` or `constant`")),
        };
        cell.edges *= DMat3::from_diagonal(scale);
        match &lattice.orient {
            None => Ok(cell),
            Some(Orient::Along(directions)) => cell.cut(report, directions, dimensions),
            Some(given @ Orient::Turn(turn)) => {
                if lattice.repeat.is_some() {
                    return Err(
                        report.error(given, "a lattice that is turned fills its region, so it takes no `repeat`")
                    );
                }
                let turn = fixed_orientation(report, &Orientation::Turn(turn.clone()), dimensions);
                let turn = turn.map_err(|error| report.error(given, error.message()))?.unwrap_or_default();
                Ok(Self { edges: DMat3::from_quat(turn) * cell.edges, ..cell })
            }
        }
    }

    fn unscaled(report: &Report, lattice: &'s Lattice, dimensions: usize) -> Result<Self> {
        let (edges, sites) = match &lattice.kind {
            kind @ LatticeKind::Custom(own) => {
                let edges = as_a_box(DMat3::from_cols(own.a, own.b, own.c), dimensions);
                (edges.map_err(|what| report.expected(kind, what))?, vec![DVec3::ZERO])
            }
            kind => sites_of(report, kind, dimensions).map(|(edges, sites)| (DMat3::from_diagonal(edges), sites))?,
        };
        let sites = sites.into_iter();
        let Some(basis) = &lattice.basis else {
            return Ok(Self { edges, atoms: sites.map(|site| (site, None)).collect() });
        };
        let at = |site: DVec3| basis.iter().map(move |atom| (within(site + atom.position), atom.species.as_ref()));
        let atoms: Vec<_> = sites.flat_map(at).collect();
        // The basis at the first site stands for that at every other.
        let coincides = |&(place, _): &(usize, &BasisAtom)| {
            let meets = |other: &&(DVec3, _)| within(other.0 - atoms[place].0 + 0.5).distance(DVec3::splat(0.5)) < 1e-6;
            atoms.iter().filter(meets).count() > 1
        };
        report.limit(basis, 10_000, "particles", "bring a larger cell in a `File`")?;
        match basis.iter().enumerate().find(coincides) {
            Some((_, atom)) => {
                Err(report.error(atom, "this particle falls on another; the basis goes on every site of `kind`"))
            }
            None if basis.is_empty() => Err(report.expected(basis, "at least one particle")),
            None => Ok(Self { edges, atoms }),
        }
    }

    /// The same crystal in a cell whose edges are these `directions`.
    fn cut(self, report: &Report, directions: &Directions, dimensions: usize) -> Result<Self> {
        let [x, y, z] = [directions.x, directions.y, directions.z].map(|edge| IVec3::from_array(edge).as_dvec3());
        let multiples = DMat3::from_cols(x, y, z);
        let edges = as_a_box(self.edges * multiples, dimensions).map_err(|what| report.expected(directions, what))?;
        let (low, high) =
            corners(multiples).fold((DVec3::ZERO, DVec3::ZERO), |(low, high), at| (low.min(at), high.max(at)));
        let counts = high - low;
        if counts.element_product() > MOST_CELLS {
            return Err(report.error(directions, "these directions make too large a cell; use a `Turn`"));
        }
        let (inverse, counts) = (multiples.inverse(), counts.as_ivec3());
        let cells = (0..counts.element_product()).map(|index| {
            low + IVec3::new(index / counts.z / counts.y, index / counts.z % counts.y, index % counts.z).as_dvec3()
        });
        let all = cells.flat_map(|cell| self.atoms.iter().map(move |&(at, species)| (inverse * (cell + at), species)));
        Ok(Self {
            edges,
            atoms: all.filter(|&(at, _)| is_within(at)).map(|(at, species)| (at.max(DVec3::ZERO), species)).collect(),
        })
    }

    pub fn lengths(&self) -> DVec3 {
        DVec3::new(self.edges.x_axis.x, self.edges.y_axis.y, self.edges.z_axis.z)
    }

    pub fn is_upright(&self) -> bool {
        self.edges == DMat3::from_diagonal(self.lengths())
    }
}

/// The eight corners of a cell with these `edges`.
pub(super) fn corners(edges: DMat3) -> impl Iterator<Item = DVec3> {
    (0..8).map(move |bits| edges * IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2).as_dvec3())
}

/// Rounding must not decide which of two opposite faces a particle belongs to.
const MARGIN: f64 = 1e-9;

/// Whether fractions lie in the cell.
pub(super) fn is_within(fractions: DVec3) -> bool {
    (fractions + MARGIN).floor() == DVec3::ZERO
}

fn within(fractions: DVec3) -> DVec3 {
    (fractions - (fractions + MARGIN).floor()).max(DVec3::ZERO)
}

/// Turns `edges` so that the first is along x and the second in the plane of x and y. Else gives what they should be.
fn as_a_box(edges: DMat3, dimensions: usize) -> Result<DMat3, &'static str> {
    let [a, b, c] = [0, 1, 2].map(|edge| edges.col(edge));
    if dimensions == 2 && (a.z, b.z, c.x, c.y) != (0.0, 0.0, 0.0, 0.0) {
        return Err("two edges in the plane, in two dimensions");
    } else if edges.determinant() <= 1e-9 * a.length() * b.length() * c.length() {
        return Err("edges that span a volume and are right-handed, as x, y and z are");
    }
    let (x, z) = (a.normalize(), a.cross(b).normalize());
    let turned = DMat3::from_cols(x, z.cross(x), z).transpose() * edges;
    let cleaned = turned
        .to_cols_array()
        .map(|part| if part.abs() < 1e-12 * (a.length() + b.length() + c.length()) { 0.0 } else { part });
    Ok(DMat3::from_cols_array(&cleaned))
}
