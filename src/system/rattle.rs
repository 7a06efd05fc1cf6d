//! Fixed distances in f64: SHAKE and RATTLE (Andersen 1983), for each set of coupled constraints by itself.
//!
//! A set of up to three, such as a water molecule or a methyl group, is solved at once as a small linear system. Any
//! other is swept, one constraint at a time, until all hold.
//!
//! The reference steps with it, and both engines use it to mend a start that is off its constraints.

use std::iter::Sum;

use glam::{DMat3, DVec3};

use super::rigid_motion::RigidMotion;
use super::{Body, Cluster, Constraint, Failure, Fault, Stage, State, System};
use crate::cpu;

/// The relative error at which a solver stops.
const TOLERANCE: f64 = 1e-13;
const MOST_SWEEPS: usize = 20_000;
/// The constraints that make a task.
const TASK: usize = 384;
const BODIES_IN_TASK: usize = 64;

/// The solver for a system's constraints and rigid bodies.
pub(crate) struct Rattle {
    tasks: Vec<Vec<Cluster>>,
    /// Each particle's task, and its place among the atoms of that task's clusters. A free one's task does not exist.
    homes: Vec<[u32; 2]>,
    bodies: Vec<Body>,
}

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

    /// Gives the first end an impulse, and the second the opposite one.
    fn kick(&self, vectors: &mut [DVec3], impulse: DVec3) {
        vectors[self.ends[0]] += impulse * self.weights[0];
        vectors[self.ends[1]] -= impulse * self.weights[1];
    }

    fn weight(&self) -> f64 {
        self.weights[0] + self.weights[1]
    }

    /// How much the difference across this rod changes with an impulse on the `other`.
    fn coupling(&self, other: &Self) -> f64 {
        let sign = |end: usize| f64::from(i8::from(self.ends[0] == end) - i8::from(self.ends[1] == end));
        sign(other.ends[0]) * other.weights[0] - sign(other.ends[1]) * other.weights[1]
    }
}

/// Replaces `rods` with the constraints of `cluster` that have an end which can move.
fn find_rods(rods: &mut Vec<Rod>, cluster: &Cluster, state: &State, weight: impl Fn(usize) -> f64) {
    rods.clear();
    for constraint in &cluster.constraints {
        let ends = [constraint.atoms[0] as usize, constraint.atoms[1] as usize];
        let (a, b) = (cluster.atoms[ends[0]] as usize, cluster.atoms[ends[1]] as usize);
        let (separation, weights) =
            (state.bounds.nearest(state.positions[a] - state.positions[b]), [weight(a), weight(b)]);
        if weights != [0.0; 2] {
            rods.push(Rod { ends, weights, separation, length: constraint.length });
        }
    }
}

/// Up to three rods, with each quantity of a rod as a component or a column. Those of missing rods are zero.
struct Triple<'a> {
    rods: &'a [Rod],
    /// The directions of the impulses.
    directions: DMat3,
    /// Column l holds how each rod is coupled to rod l.
    couplings: DMat3,
}

impl<'a> Triple<'a> {
    /// `None` if there are more. Impulses go along the rods as they lie in `directions`.
    #[inline(always)]
    fn new(rods: &'a [Rod], directions: &[Rod]) -> Option<Self> {
        let couplings = columns(rods, |other| components(rods, |rod| rod.coupling(other)));
        (rods.len() <= 3).then(|| Self { rods, directions: columns(directions, |rod| rod.separation), couplings })
    }

    /// The impulses, as multiples of their directions, that change the difference across each rod, projected on that
    /// rod's column of `onto`, by `changes`. `None` if the rods are so nearly dependent that digits would be lost.
    #[inline(always)]
    fn solve(&self, onto: DMat3, changes: DVec3) -> Option<DVec3> {
        let overlaps = onto.transpose() * self.directions;
        let column =
            |l: usize| if l < self.rods.len() { overlaps.col(l) * self.couplings.col(l) } else { DVec3::AXES[l] };
        let (a, b, c) = (column(0), column(1), column(2));
        let (determinant, diagonal) = (a.dot(b.cross(c)), a.x * b.y * c.z);
        let scaled = DVec3::new(changes.dot(b.cross(c)), changes.dot(c.cross(a)), changes.dot(a.cross(b)));
        (diagonal > 0.0 && determinant > 1e-3 * diagonal).then(|| scaled * determinant.recip())
    }

    #[inline(always)]
    fn kick(&self, vectors: &mut [DVec3], impulses: DVec3) {
        (0..3).zip(self.rods).for_each(|(k, rod)| rod.kick(vectors, self.directions.col(k) * impulses[k]));
    }

    /// Corrects `moves` by Newton's method. `None`, and no change, if that does not settle quickly.
    #[inline(always)]
    fn hold_lengths(&self, moves: &mut [DVec3]) -> Option<()> {
        const MOST_ROUNDS: usize = 8;
        let free = columns(self.rods, |rod| rod.separation + rod.across(moves));
        let (squares, mut impulses) = (components(self.rods, |rod| rod.length * rod.length), DVec3::ZERO);
        for _ in 0..MOST_ROUNDS {
            let moved = free + self.directions.mul_diagonal_scale(impulses) * self.couplings.transpose();
            let reached =
                DVec3::new(moved.x_axis.length_squared(), moved.y_axis.length_squared(), moved.z_axis.length_squared());
            let shortfalls = 0.5 * (squares - reached);
            if shortfalls.abs().cmple(TOLERANCE * squares).all() {
                self.kick(moves, impulses);
                return Some(());
            }
            impulses += self.solve(moved, shortfalls)?;
        }
        None
    }
}

#[inline(always)]
fn components(rods: &[Rod], value: impl Fn(&Rod) -> f64) -> DVec3 {
    let of = |k: usize| rods.get(k).map_or(0.0, &value);
    DVec3::new(of(0), of(1), of(2))
}

#[inline(always)]
fn columns(rods: &[Rod], value: impl Fn(&Rod) -> DVec3) -> DMat3 {
    let of = |k: usize| rods.get(k).map_or(DVec3::ZERO, &value);
    DMat3::from_cols(of(0), of(1), of(2))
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

/// Kicks along the rods until the difference of `vectors` along each, times its length, is its `target`. Gives whether
/// that was reached. `note` hears of each impulse, as a multiple of the separation of the rod of that number.
fn project(
    rods: &[Rod],
    vectors: &mut [DVec3],
    target: impl Fn(&Rod) -> f64,
    mut note: impl FnMut(usize, f64),
) -> bool {
    let shortfall = |rod: &Rod, vectors: &[DVec3]| target(rod) - rod.separation.dot(rod.across(vectors));
    if let Some(triple) = Triple::new(rods, rods)
        && let Some(impulses) = triple.solve(triple.directions, components(rods, |rod| shortfall(rod, vectors)))
    {
        triple.kick(vectors, impulses);
        (0..rods.len()).for_each(|number| note(number, impulses[number]));
        return impulses.is_finite();
    }
    let largest = vectors.iter().map(|vector| vector.length()).fold(f64::MIN_POSITIVE, f64::max);
    let scale = rods.iter().map(|rod| target(rod).abs() / rod.length).fold(largest, f64::max);
    sweep(rods, |number, rod| {
        let squared = rod.separation.length_squared();
        let change = if squared > 0.0 { shortfall(rod, vectors) / squared } else { 0.0 };
        rod.kick(vectors, rod.separation * (change / rod.weight()));
        note(number, change / rod.weight());
        change * rod.length / scale
    })
}

impl Rattle {
    pub fn new(system: &System) -> Self {
        let (mut tasks, mut homes, mut constraints, mut atoms) = (Vec::<Vec<Cluster>>::new(), Vec::new(), TASK, 0);
        for cluster in system.constraint_clusters() {
            if constraints >= TASK {
                (constraints, atoms) = (0, 0);
                tasks.push(Vec::new());
            }
            let task = tasks.len() - 1;
            homes.resize(system.len(), [u32::MAX; 2]);
            (atoms..).zip(&cluster.atoms).for_each(|(place, &atom)| homes[atom as usize] = [task as u32, place]);
            (constraints, atoms) = (constraints + cluster.constraints.len(), atoms + cluster.atoms.len() as u32);
            tasks[task].push(cluster);
        }
        Self { tasks, homes, bodies: system.bodies.clone() }
    }

    /// Replaces each body's part of `vectors` with what `solve` makes of it.
    fn solve_bodies(
        &self,
        vectors: &mut [DVec3],
        solve: impl Fn(&Body, &mut [DVec3]) -> bool + Sync,
    ) -> Result<(), Fault> {
        let solved = cpu::map(self.bodies.chunks(BODIES_IN_TASK), |bodies| {
            let mut local = Vec::new();
            for body in bodies {
                let start = local.len();
                local.extend(body.sites.iter().map(|&site| vectors[site as usize]));
                if !solve(body, &mut local[start..]) {
                    return Err(Fault::new(Failure::Constraints, body.sites.iter().map(|&site| site as usize)));
                }
            }
            Ok(local)
        });
        for (bodies, local) in self.bodies.chunks(BODIES_IN_TASK).zip(solved) {
            bodies
                .iter()
                .flat_map(|body| &body.sites)
                .zip(local?)
                .for_each(|(&site, new)| vectors[site as usize] = new);
        }
        Ok(())
    }

    /// Makes the `vectors` of each body's sites those of a rigid motion.
    pub fn hold_body_rates(
        &self,
        state: &State,
        vectors: &mut [DVec3],
        weight: impl Fn(usize) -> f64 + Sync,
    ) -> Result<(), Fault> {
        self.solve_bodies(vectors, |body, rates| {
            RigidMotion::new(body, state, &weight).is_none_or(|motion| motion.hold_rates(rates).is_finite())
        })
    }

    /// Replaces each cluster's part of `vectors` with what `solve` makes of it. It gets room for two sets of rods.
    fn solve(
        &self,
        vectors: &mut [DVec3],
        solve: impl Fn(&Cluster, &mut [Vec<Rod>; 2], &mut [DVec3]) -> bool + Sync,
    ) -> Result<(), Fault> {
        let solved = cpu::map(&self.tasks, |clusters| {
            let (mut local, mut rods) = (Vec::with_capacity(2 * TASK), Default::default());
            for cluster in clusters {
                let (start, indices) = (local.len(), cluster.atoms.iter().map(|&atom| atom as usize));
                local.extend(indices.clone().map(|index| vectors[index]));
                if !solve(cluster, &mut rods, &mut local[start..]) {
                    return Err(Fault::new(Failure::Constraints, indices));
                }
            }
            Ok(local)
        });
        let solved: Vec<Vec<DVec3>> = solved.into_iter().collect::<Result<_, _>>()?;
        cpu::update(&mut vectors[..self.homes.len()], |index, vector| {
            let [task, place] = self.homes[index];
            solved.get(task as usize).into_iter().for_each(|local| *vector = local[place as usize]);
        });
        Ok(())
    }

    /// Whether a length that can change is further off than any step leaves it, as in positions from a file.
    pub fn is_off(&self, state: &State, weight: impl Fn(usize) -> f64 + Sync) -> bool {
        let is_off = |cluster: &Cluster| {
            cluster.constraints.iter().any(|constraint| {
                let atoms = constraint.atoms.map(|place| cluster.atoms[place as usize]);
                Constraint { atoms, ..*constraint }.is_off(state)
                    && atoms.iter().any(|&atom| weight(atom as usize) != 0.0)
            })
        };
        cpu::map(&self.tasks, |clusters| clusters.iter().any(is_off)).contains(&true)
            || cpu::map(self.bodies.chunks(BODIES_IN_TASK), |bodies| {
                bodies.iter().any(|body| weight(body.sites[0] as usize) != 0.0 && body.is_off(state))
            })
            .contains(&true)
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
        self.solve_bodies(moves, |body, moves| {
            let motion = RigidMotion::new(body, before.unwrap_or(state), &weight);
            motion.is_none_or(|motion| motion.hold_shape(body, &body.offsets(state), moves))
        })?;
        self.solve(moves, |cluster, [rods, earlier], moves| {
            find_rods(rods, cluster, state, &weight);
            let earlier = before.map(|before| {
                if std::ptr::eq(before, state) {
                    return &*rods;
                }
                find_rods(earlier, cluster, before, &weight);
                earlier
            });
            let at_once = earlier.and_then(|earlier| Triple::new(rods, earlier)?.hold_lengths(moves));
            at_once.is_some()
                || sweep(rods, |number, rod| {
                    let moved = rod.separation + rod.across(moves);
                    let shortfall = rod.length * rod.length - moved.length_squared();
                    let change = match earlier.map(|rods| rods[number].separation) {
                        Some(direction) => direction * shortfall / (2.0 * direction.dot(moved)),
                        None => moved.normalize_or(DVec3::X) * rod.length - moved,
                    };
                    rod.kick(moves, change / rod.weight());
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
        self.hold_body_rates(state, vectors, &weight)?;
        self.solve(vectors, |cluster, [rods, _], vectors| {
            find_rods(rods, cluster, state, &weight);
            project(rods, vectors, |_| 0.0, |_, _| {})
        })
    }

    /// The sum of a `term` over the forces that keep every length's second derivative at zero at this instant. It gets
    /// a rod's two particles, the vector from the second to the first, and the force on the first. A body counts as rods
    /// from its first site.
    pub fn sum_tensions<T: Sum + Send>(
        &self,
        state: &State,
        inverse_mass: impl Fn(usize) -> f64 + Sync,
        force: impl Fn(usize) -> DVec3 + Sync,
        term: impl Fn([usize; 2], DVec3, DVec3) -> T + Sync,
    ) -> T {
        let sums = cpu::map(&self.tasks, |clusters| {
            let (mut rods, mut vectors, mut tensions) = (Vec::new(), Vec::new(), Vec::new());
            let of_cluster = |cluster: &Cluster| {
                let indices = cluster.atoms.iter().map(|&atom| atom as usize);
                find_rods(&mut rods, cluster, state, &inverse_mass);
                vectors.clear();
                vectors.extend(indices.clone().map(|index| state.velocities[index]));
                vectors.extend(indices.map(|index| force(index) * inverse_mass(index)));
                let (velocities, accelerations) = vectors.split_at_mut(cluster.atoms.len());
                project(&rods, velocities, |_| 0.0, |_, _| {});
                tensions.clear();
                tensions.resize(rods.len(), 0.0);
                // Positions that are off their constraints may allow no exact solution, and the nearest must do.
                let turning = |rod: &Rod| -rod.across(velocities).length_squared();
                project(&rods, accelerations, turning, |number, impulse| tensions[number] += impulse);
                let ends = |rod: &Rod| rod.ends.map(|place| cluster.atoms[place] as usize);
                rods.iter()
                    .zip(&tensions)
                    .map(|(rod, &tension)| term(ends(rod), rod.separation, rod.separation * tension))
                    .sum::<T>()
            };
            clusters.iter().map(of_cluster).sum::<T>()
        });
        let of_body = |body: &Body| {
            let motion = RigidMotion::new(body, state, &inverse_mass)?;
            let sites = || body.sites.iter().map(|&site| site as usize);
            let mut velocities: Vec<DVec3> = sites().map(|site| state.velocities[site]).collect();
            let mut holding: Vec<DVec3> = sites().map(|site| force(site) * inverse_mass(site)).collect();
            motion.find_holding_forces(&mut velocities, &mut holding);
            let rods = sites().zip(&motion.arms).zip(holding);
            Some(
                rods.map(|((site, arm), force)| term([site, body.sites[0] as usize], arm - motion.arms[0], force))
                    .sum::<T>(),
            )
        };
        let of_bodies =
            cpu::map(self.bodies.chunks(BODIES_IN_TASK), |bodies| bodies.iter().filter_map(of_body).sum::<T>());
        sums.into_iter().chain(of_bodies).sum()
    }
}
