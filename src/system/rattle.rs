//! Fixed distances in f64: SHAKE and RATTLE (Andersen 1983), swept over each set of coupled constraints until they hold.
//!
//! The reference steps with it, and both engines use it to mend a start that is off its constraints.

use glam::DVec3;
use rayon::prelude::*;

use super::{Cluster, Failure, Fault, Stage, State, System};

/// The relative error at which sweeps stop.
const TOLERANCE: f64 = 1e-13;
const MOST_SWEEPS: usize = 20_000;
/// Fewer clusters than this are not worth waking a thread for.
const LEAST_PER_THREAD: usize = 160;

/// The solver for a system's constraints.
pub(crate) struct Rattle(Vec<Cluster>);

/// A rod is one constraint at given positions.
struct Rod {
    /// Places in the cluster.
    ends: [usize; 2],
    /// The ends' inverse masses, or whatever else shares a correction between them.
    weights: [f64; 2],
    /// From the second end to the first.
    separation: DVec3,
    length: f64,
}

impl Rod {
    fn across(&self, vectors: &[DVec3]) -> DVec3 {
        vectors[self.ends[0]] - vectors[self.ends[1]]
    }

    /// Adds `change` to the difference between the ends' vectors, in proportion to their weights.
    fn push(&self, vectors: &mut [DVec3], change: DVec3) {
        let impulse = change / (self.weights[0] + self.weights[1]);
        vectors[self.ends[0]] += impulse * self.weights[0];
        vectors[self.ends[1]] -= impulse * self.weights[1];
    }
}

/// The constraints of `cluster` that have an end which can move.
fn rods(cluster: &Cluster, state: &State, weight: impl Fn(usize) -> f64) -> Vec<Rod> {
    let rods = cluster.constraints.iter().map(|constraint| {
        let ends = constraint.atoms.map(|place| place as usize);
        let [a, b] = ends.map(|place| cluster.atoms[place] as usize);
        let separation = state.bounds.nearest(state.positions[a] - state.positions[b]);
        Rod { ends, weights: [weight(a), weight(b)], separation, length: constraint.length }
    });
    rods.filter(|rod| rod.weights != [0.0; 2]).collect()
}

fn gather(cluster: &Cluster, vector: impl Fn(usize) -> DVec3) -> Vec<DVec3> {
    cluster.atoms.iter().map(|&atom| vector(atom as usize)).collect()
}

/// Corrects each rod in turn until none needs it. `correct` gives the relative error that it found.
fn sweep(rods: &[Rod], mut correct: impl FnMut(usize, &Rod) -> f64) -> bool {
    for _ in 0..MOST_SWEEPS {
        let error: f64 = rods.iter().enumerate().map(|(number, rod)| correct(number, rod).abs()).sum();
        if !error.is_finite() || error <= TOLERANCE * rods.len() as f64 {
            return error.is_finite();
        }
    }
    false
}

/// Pushes along the rods until the difference of `vectors` along each, times its length, is its `target`.
/// Gives whether that was reached, and the sum of the pushes on each rod as a multiple of its separation.
fn project(rods: &[Rod], vectors: &mut [DVec3], target: impl Fn(&Rod) -> f64) -> (bool, Vec<f64>) {
    let largest = vectors.iter().map(|vector| vector.length()).fold(f64::MIN_POSITIVE, f64::max);
    let scale = rods.iter().map(|rod| target(rod).abs() / rod.length).fold(largest, f64::max);
    let mut pushes = vec![0.0; rods.len()];
    let reached = sweep(rods, |number, rod| {
        let squared = rod.separation.length_squared();
        let push = if squared > 0.0 { (target(rod) - rod.separation.dot(rod.across(vectors))) / squared } else { 0.0 };
        rod.push(vectors, rod.separation * push);
        pushes[number] += push;
        push * rod.length / scale
    });
    (reached, pushes)
}

impl Rattle {
    pub fn new(system: &System) -> Self {
        Self(system.constraint_clusters())
    }

    fn for_each_cluster<T: Send>(&self, value: impl Fn(&Cluster) -> T + Sync + Send) -> Vec<T> {
        self.0.par_iter().with_min_len(LEAST_PER_THREAD).map(value).collect()
    }

    /// Replaces each cluster's part of `vectors` with what `solve` makes of it.
    fn solve(&self, vectors: &mut [DVec3], solve: impl Fn(&Cluster, &mut [DVec3]) -> bool + Sync) -> Result<(), Fault> {
        let solved = self.for_each_cluster(|cluster| {
            let mut local = gather(cluster, |index| vectors[index]);
            solve(cluster, &mut local).then_some(local)
        });
        for (cluster, local) in self.0.iter().zip(solved) {
            let indices = cluster.atoms.iter().map(|&atom| atom as usize);
            let local = local.ok_or_else(|| Fault::new(Failure::Constraints, indices.clone()))?;
            indices.zip(local).for_each(|(index, vector)| vectors[index] = vector);
        }
        Ok(())
    }

    /// Corrects `moves`, which are about to be added to the positions, by pushes along the rods as they lie `before`.
    /// With no `before` the pushes follow the rods as they turn, which copes with any error but is not dynamics.
    pub fn hold_lengths(
        &self,
        before: Option<&State>,
        state: &State,
        moves: &mut [DVec3],
        weight: impl Fn(usize) -> f64 + Sync,
    ) -> Result<(), Fault> {
        self.solve(moves, |cluster, moves| {
            let earlier = before.map(|before| rods(cluster, before, &weight));
            sweep(&rods(cluster, state, &weight), |number, rod| {
                let moved = rod.separation + rod.across(moves);
                let shortfall = rod.length * rod.length - moved.length_squared();
                let change = match earlier.as_ref().map(|rods| rods[number].separation) {
                    Some(direction) => direction * shortfall / (2.0 * direction.dot(moved)),
                    None => moved.normalize_or(DVec3::X) * rod.length - moved,
                };
                rod.push(moves, change);
                0.5 * shortfall / (rod.length * rod.length)
            })
        })
    }

    /// Moves particles that start off their constraints onto them, without giving them speed.
    pub fn meet(&self, system: &System, stage: &Stage, state: &mut State) -> Result<(), Fault> {
        let mobility =
            |index: usize| if system.is_frozen(stage, index) { 0.0 } else { system.particles.masses[index].recip() };
        let mut moves = vec![DVec3::ZERO; system.len()];
        self.hold_lengths(None, state, &mut moves, mobility)?;
        state.positions.iter_mut().zip(moves).for_each(|(position, motion)| *position += motion);
        Ok(())
    }

    /// Removes the part of `vectors` that would change a length.
    pub fn hold_rates(
        &self,
        state: &State,
        vectors: &mut [DVec3],
        weight: impl Fn(usize) -> f64 + Sync,
    ) -> Result<(), Fault> {
        self.solve(vectors, |cluster, vectors| project(&rods(cluster, state, &weight), vectors, |_| 0.0).0)
    }

    /// What keeps every length's second derivative at zero at this instant: for each rod, its two particles, the
    /// vector from the second to the first, and the force on the first.
    pub fn tensions(
        &self,
        state: &State,
        inverse_mass: impl Fn(usize) -> f64 + Sync,
        force: impl Fn(usize) -> DVec3 + Sync,
    ) -> impl Iterator<Item = ([usize; 2], DVec3, DVec3)> {
        let tensions = self.for_each_cluster(|cluster| {
            let rods = rods(cluster, state, &inverse_mass);
            let mut velocities = gather(cluster, |index| state.velocities[index]);
            project(&rods, &mut velocities, |_| 0.0);
            let mut accelerations = gather(cluster, |index| force(index) * inverse_mass(index));
            // Positions that are off their constraints may allow no exact solution, and the nearest must do.
            let (_, pushes) = project(&rods, &mut accelerations, |rod| -rod.across(&velocities).length_squared());
            let tension = |(rod, push): (&Rod, f64)| {
                let ends = rod.ends.map(|place| cluster.atoms[place] as usize);
                (ends, rod.separation, rod.separation * (push / (rod.weights[0] + rod.weights[1])))
            };
            rods.iter().zip(pushes).map(tension).collect::<Vec<_>>()
        });
        tensions.into_iter().flatten()
    }
}
