//! Forces between ellipsoids: the Gay-Berne potential for unlike biaxial ellipsoids (Everaers and Ejtehadi 2003),
//! in LAMMPS's form.

use std::ops::AddAssign;

use glam::{DMat3, DVec3};

use super::pairs::{Pair, Pairs};
use super::sums::{Share, Source, Sums};
use crate::cpu;
use crate::reference::neighbors::{Ranges, SiteSums};
use crate::system::{GayBerneForce, Interaction, PairCoefficients, System};

/// A particle in the lab frame.
#[derive(Clone, Default)]
struct Body {
    /// Its squared radii, as a tensor.
    extent: DMat3,
    /// Its well depths to the power −1/μ, as a tensor.
    softness: DMat3,
    /// Its factor in the term for shapes.
    bulk: f64,
    is_sphere: bool,
}

/// What pairs do to a particle.
#[derive(Clone, Copy, Default)]
struct Action {
    force: DVec3,
    torque: DVec3,
    share: Share,
}

impl AddAssign for Action {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.torque += other.torque;
        self.share += other.share;
    }
}

/// A force between ellipsoids, ready to evaluate.
pub(super) struct EllipsoidLaw {
    force: GayBerneForce,
    sums: SiteSums<Action>,
    /// By particle, from the last evaluation.
    forces: Vec<DVec3>,
}

impl EllipsoidLaw {
    /// `None` for any other force.
    pub fn new(interaction: &Interaction) -> Option<Self> {
        let Interaction::GayBerne(force) = interaction else { return None };
        Some(Self { force: force.clone(), sums: SiteSums::default(), forces: Vec::new() })
    }

    pub fn ranges(&self, system: &System) -> Ranges {
        Ranges::new(system, |a, b| self.force.pairs.get(a, b).cutoff)
    }

    /// Keeps the forces, and adds the rest to the force of this `number` in `sums`.
    pub fn evaluate(&mut self, pairs: Pairs, list: usize, number: usize, sums: &mut Sums) {
        let (system, force) = (pairs.system, &self.force);
        let bodies = cpu::collect(system.len(), |index| Body::new(system, force, index));
        pairs.sum(list, &mut self.sums, |batch, sums| {
            for pair in batch.used_lanes().map(|lane| batch.pair(lane)) {
                let [a, b] = pair.indices.map(|index| system.particles.species[index] as usize);
                let coefficients = force.pairs.get(a, b);
                if pair.weight != 0.0 && pair.squared < coefficients.cutoff * coefficients.cutoff {
                    let bodies = pair.indices.map(|index| &bodies[index]);
                    let law = if bodies[0].is_sphere && bodies[1].is_sphere { spheres } else { ellipsoids };
                    let (energy, force, torques) = law(force, coefficients, pair, bodies);
                    let share = Share::of_pair(pair.separation, energy, force);
                    sums[pair.sites[0]] += Action { force, torque: torques[0], share };
                    sums[pair.sites[1]] += Action { force: -force, torque: torques[1], share };
                }
            }
        });
        let action = |index: usize| pairs.neighbors.sum_of(&self.sums, index);
        self.forces = cpu::collect(system.len(), |index| action(index).force);
        sums.torques.resize(system.len(), DVec3::ZERO);
        let turning = if system.dimensions == 2 { DVec3::Z } else { DVec3::ONE };
        cpu::update(&mut sums.torques, |index, torque| *torque += turning * action(index).torque);
        cpu::update(&mut sums.shares, |index, share| *share += action(index).share);
        sums.add(number, cpu::sum(system.len(), |index| action(index).share));
    }

    pub fn bytes(&self) -> usize {
        self.sums.bytes() + size_of_val(&self.forces[..])
    }
}

impl Source for EllipsoidLaw {
    fn add_forces(&self, start: usize, forces: &mut [DVec3]) {
        forces.iter_mut().zip(&self.forces[start..]).for_each(|(sum, force)| *sum += force);
    }
}

impl Body {
    fn new(system: &System, force: &GayBerneForce, index: usize) -> Self {
        let (shape, wells) = (system.particles.shapes[index], force.wells[system.particles.species[index] as usize]);
        // LAMMPS gives a point a radius of 1 when it meets an ellipsoid.
        let radii = if shape == DVec3::ZERO { DVec3::ONE } else { shape / 2.0 };
        let axes = DMat3::from_quat(system.state.orientations[index]);
        let turned = |diagonal: DVec3| axes * DMat3::from_diagonal(diagonal) * axes.transpose();
        Self {
            extent: turned(radii * radii),
            softness: turned(wells.powf(-1.0 / force.mu)),
            bulk: (radii.x * radii.y + radii.z * radii.z) * (radii.x * radii.y).sqrt(),
            is_sphere: radii == DVec3::splat(radii.x) && wells == DVec3::splat(wells.x),
        }
    }
}

/// A pair's energy, the force on its first particle, and the torque on each.
type Effect = (f64, DVec3, [DVec3; 2]);

fn spheres(force: &GayBerneForce, coefficients: &PairCoefficients, pair: Pair, _: [&Body; 2]) -> Effect {
    let r = pair.squared.sqrt();
    let [energy, slope] = lennard_jones(coefficients, r);
    let shift = if force.shift { lennard_jones(coefficients, coefficients.cutoff)[0] } else { 0.0 };
    (pair.weight * (energy - shift), pair.separation * (-pair.weight * slope / r), [DVec3::ZERO; 2])
}

/// The energy and its slope.
fn lennard_jones(coefficients: &PairCoefficients, r: f64) -> [f64; 2] {
    let (epsilon, sixth) = (coefficients.values[0], (coefficients.values[1] / r).powi(6));
    [4.0 * epsilon * sixth * (sixth - 1.0), -24.0 * epsilon * sixth * (2.0 * sixth - 1.0) / r]
}

/// The energy is a term for the gap, times one for the shapes, times one for the wells.
fn ellipsoids(force: &GayBerneForce, coefficients: &PairCoefficients, pair: Pair, [own, other]: [&Body; 2]) -> Effect {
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

    // The slopes of the gap, and of the logarithms of the other two terms, as the first particle moves and each turns.
    let gap_by_move = separation * (r - contact) / pair.squared + by_extent * contact / extent_form;
    let wells_by_move = 2.0 * force.mu * (by_softness / softness_form - separation / pair.squared);
    let torque = |body: &Body| {
        let gap = by_extent.cross(body.extent * by_extent) * (contact / extent_form);
        let wells = by_softness.cross(body.softness * by_softness) * (2.0 * force.mu / softness_form);
        let shapes = force.upsilon * (0..3).map(|k| inverse_extent.col(k).cross(body.extent.col(k))).sum::<DVec3>();
        if body.is_sphere { DVec3::ZERO } else { -slope * gap - energy * (wells + shapes) }
    };
    (energy, -slope * gap_by_move - energy * wells_by_move, [torque(own), torque(other)])
}
