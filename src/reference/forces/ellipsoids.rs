//! Forces between ellipsoids: the Gay-Berne potential for unlike biaxial ellipsoids (Everaers and Ejtehadi 2003),
//! in LAMMPS's form.

use glam::{DMat3, DVec3};

use super::{Pair, Pairs, Share};
use crate::reference::for_each_index;
use crate::system::{GayBerneForce, Interaction, PairCoefficients};

/// A particle in the lab frame.
struct Body {
    /// Its squared radii, as a tensor.
    extent: DMat3,
    /// Its well depths to the power −1/μ, as a tensor.
    softness: DMat3,
    /// Its factor in the term for shapes.
    bulk: f64,
    is_sphere: bool,
}

/// A force between ellipsoids, ready to evaluate.
pub(super) struct EllipsoidLaw(GayBerneForce);

impl EllipsoidLaw {
    /// `None` for any other force.
    pub fn new(interaction: &Interaction) -> Option<Self> {
        let Interaction::GayBerne(force) = interaction else { return None };
        Some(Self(force.clone()))
    }

    pub fn shares(&self, pairs: Pairs) -> Vec<Share> {
        gay_berne(pairs, &self.0)
    }
}

fn gay_berne(pairs: Pairs, force: &GayBerneForce) -> Vec<Share> {
    let system = pairs.system;
    let bodies = for_each_index(system.len(), |index| {
        let (shape, wells) = (system.particles.shapes[index], force.wells[pairs.species(index)]);
        // LAMMPS gives a point a radius of 1 when it meets an ellipsoid.
        let radii = if shape == DVec3::ZERO { DVec3::ONE } else { shape / 2.0 };
        let axes = DMat3::from_quat(system.state.orientations[index]);
        let turned = |diagonal: DVec3| axes * DMat3::from_diagonal(diagonal) * axes.transpose();
        Body {
            extent: turned(radii * radii),
            softness: turned(wells.powf(-1.0 / force.mu)),
            bulk: (radii.x * radii.y + radii.z * radii.z) * (radii.x * radii.y).sqrt(),
            is_sphere: radii == DVec3::splat(radii.x) && wells == DVec3::splat(wells.x),
        }
    });
    pairs.sum(
        |a, b| force.pairs.get(a, b).cutoff,
        |index, pair| {
            let coefficients = force.pairs.get(pairs.species(index), pairs.species(pair.other));
            let (own, other) = (&bodies[index], &bodies[pair.other]);
            if !(own.is_sphere && other.is_sphere) {
                return ellipsoids(force, coefficients, pair, own, other);
            }
            let [energy, slope] = lennard_jones(coefficients, pair.squared.sqrt());
            let shift = if force.shift { lennard_jones(coefficients, coefficients.cutoff)[0] } else { 0.0 };
            pair.radial(pair.weight * (energy - shift), pair.weight * slope)
        },
    )
}

/// The energy and its slope.
fn lennard_jones(coefficients: &PairCoefficients, r: f64) -> [f64; 2] {
    let (epsilon, sixth) = (coefficients.values[0], (coefficients.values[1] / r).powi(6));
    [4.0 * epsilon * sixth * (sixth - 1.0), -24.0 * epsilon * sixth * (2.0 * sixth - 1.0) / r]
}

/// The energy is a term for the gap, times one for the shapes, times one for the wells.
fn ellipsoids(force: &GayBerneForce, coefficients: &PairCoefficients, pair: Pair, own: &Body, other: &Body) -> Share {
    let (separation, r) = (pair.separation, pair.squared.sqrt());
    let extent = own.extent + other.extent;
    let inverse_extent = extent.inverse();
    let (by_extent, by_softness) =
        (inverse_extent * separation, (own.softness + other.softness).inverse() * separation);
    let (extent_form, softness_form) = (separation.dot(by_extent), separation.dot(by_softness));

    let contact = r / (0.5 * extent_form).sqrt();
    let [gap_energy, gap_slope] = lennard_jones(coefficients, r - contact + force.gamma * coefficients.values[1]);
    let shapes = (2.0 * own.bulk * other.bulk / extent.determinant()).powf(0.5 * force.upsilon);
    let strength = pair.weight * shapes * (2.0 * softness_form / pair.squared).powf(force.mu);
    let (energy, slope) = (strength * gap_energy, strength * gap_slope);

    // The slopes of the gap, and of the logarithms of the other two terms, as this particle moves and turns.
    let gap_by_move = separation * (r - contact) / pair.squared + by_extent * contact / extent_form;
    let gap_by_turn = by_extent.cross(own.extent * by_extent) * contact / extent_form;
    let wells_by_move = 2.0 * force.mu * (by_softness / softness_form - separation / pair.squared);
    let wells_by_turn = 2.0 * force.mu * by_softness.cross(own.softness * by_softness) / softness_form;
    let shapes_by_turn = force.upsilon * (0..3).map(|k| inverse_extent.col(k).cross(own.extent.col(k))).sum::<DVec3>();

    let torque = -slope * gap_by_turn - energy * (wells_by_turn + shapes_by_turn);
    let share = Share::of_pair(separation, energy, -slope * gap_by_move - energy * wells_by_move);
    Share { torque: if own.is_sphere { DVec3::ZERO } else { torque }, ..share }
}
