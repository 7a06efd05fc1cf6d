//! RATTLE for a whole rigid body, in f64. The sites push on each other with no net force and no net torque.

use glam::{DMat3, DVec3};

use super::{Body, State};

/// A body as it lies, with the masses of its sites.
pub(super) struct RigidMotion {
    /// From the first site, and from the centre of mass.
    offsets: Vec<DVec3>,
    pub arms: Vec<DVec3>,
    pub masses: Vec<f64>,
    /// For a linear body it has a made-up moment about the line, about which nothing turns it.
    inertia: DMat3,
}

impl RigidMotion {
    /// `weight` is one over a mass. `None` if the body is frozen.
    pub fn new(body: &Body, state: &State, weight: impl Fn(usize) -> f64) -> Option<Self> {
        let masses: Vec<f64> = body.sites.iter().map(|&site| weight(site as usize).recip()).collect();
        let mut motion = Self { offsets: body.offsets(state), arms: Vec::new(), masses, inertia: DMat3::ZERO };
        let centre = Some(motion.mean(&motion.offsets)).filter(|_| motion.masses[0].is_finite())?;
        motion.arms = motion.offsets.iter().map(|offset| offset - centre).collect();
        let outer = |vector: DVec3| DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z);
        let spread: DMat3 = motion.arms.iter().zip(&motion.masses).map(|(&arm, &mass)| outer(arm) * mass).sum();
        let trace = spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
        motion.inertia = DMat3::IDENTITY * trace - if body.is_linear() { DMat3::ZERO } else { spread };
        Some(motion)
    }

    fn mean(&self, vectors: &[DVec3]) -> DVec3 {
        vectors.iter().zip(&self.masses).map(|(vector, mass)| vector * mass).sum::<DVec3>()
            / self.masses.iter().sum::<f64>()
    }

    fn moment(&self, vectors: &[DVec3]) -> DVec3 {
        self.arms.iter().zip(vectors).zip(&self.masses).map(|((arm, &vector), mass)| arm.cross(vector) * mass).sum()
    }

    /// Replaces `rates` with the rigid motion that has their momentum and angular momentum, and gives its rate of turning.
    pub fn hold_rates(&self, rates: &mut [DVec3]) -> DVec3 {
        let (mean, turning) = (self.mean(rates), self.inertia.inverse() * self.moment(rates));
        rates.iter_mut().zip(&self.arms).for_each(|(rate, &arm)| *rate = mean + turning.cross(arm));
        turning
    }

    /// Corrects `moves`, which are about to be added to sites that a change of the box has put at `carried` from the first.
    /// Gives `false` if no turn can do that.
    pub fn hold_shape(&self, body: &Body, carried: &[DVec3], moves: &mut [DVec3]) -> bool {
        const MOST_ROUNDS: usize = 200;
        /// The inertia of a nearly linear body magnifies rounding up to a millionfold.
        const TOLERANCE: f64 = 1e-10;
        let free: Vec<DVec3> =
            (0..moves.len()).map(|site| moves[site] + (carried[site] - self.offsets[site])).collect();
        // The turn is a Cayley vector g, which moves an arm r by 2(g×r + g×(g×r))/(1 + g²).
        let (moment, inverse, mut turn) = (self.moment(&free), self.inertia.inverse(), DVec3::ZERO);
        let has_settled = (0..MOST_ROUNDS).any(|_| {
            let next = inverse * (0.5 * (1.0 + turn.length_squared()) * moment - turn.cross(self.inertia * turn));
            std::mem::replace(&mut turn, next).distance(next) <= TOLERANCE * next.length() && next.is_finite()
        });
        let mending: Vec<DVec3> = body.mending(&self.offsets).collect();
        let (mean, mean_mending) = (self.mean(&free), self.mean(&mending));
        for (site, motion) in moves.iter_mut().enumerate() {
            let across = turn.cross(self.arms[site]);
            let rigid = mean + 2.0 * (across + turn.cross(across)) / (1.0 + turn.length_squared());
            *motion += rigid - free[site] + (mending[site] - mean_mending);
        }
        has_settled
    }

    /// Replaces the `accelerations` that the sites would have alone with the forces that keep them rigid.
    pub fn find_holding_forces(&self, velocities: &mut [DVec3], accelerations: &mut [DVec3]) {
        let turning = self.hold_rates(velocities);
        let mean = self.mean(accelerations);
        let quickening = self.inertia.inverse() * (self.moment(accelerations) - turning.cross(self.inertia * turning));
        for ((own, &arm), mass) in accelerations.iter_mut().zip(&self.arms).zip(&self.masses) {
            *own = mass * (mean + quickening.cross(arm) + turning.cross(turning.cross(arm)) - *own);
        }
    }
}
