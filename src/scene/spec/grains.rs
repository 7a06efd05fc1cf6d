//! The force `Granular`.

use glam::DVec3;

use super::regions::Axis;
use super::schema::{NOT_NEGATIVE, POSITIVE, VECTOR, choices, kinds, record};
use crate::system::ContactModel;

choices! {
    ContactModel, "contact model": &[ContactModel::Hooke, ContactModel::Hertz];
}

kinds! {
    /// A wall that grains touch as they touch each other.
    GrainWall "wall" {
        /// A flat one.
        Plane(Plane),
        /// A drum, a pipe or a rod.
        Cylinder[CylinderWall],
    }
}

record! {
    /// Contacts with friction between spheres, as in LAMMPS.
    Granular {
        /// How the force grows with the overlap.
        model: ContactModel,
        /// The stiffness along the normal.
        kn: f64 => POSITIVE,
        /// The stiffness across it; by default 2/7 of `kn`.
        kt: Option<f64> => NOT_NEGATIVE,
        /// The damping along the normal, for a unit of mass.
        gamma_n: f64 => NOT_NEGATIVE,
        /// The damping across it; by default half of `gamma_n`.
        gamma_t: Option<f64> => NOT_NEGATIVE,
        /// The coefficient of friction.
        friction: f64 => NOT_NEGATIVE,
        /// Walls with the same law.
        walls: Vec<GrainWall> = Vec::new(),
    }

    /// A flat wall.
    Plane {
        /// Any point of it, at the start.
        point: DVec3 => VECTOR,
        /// Towards the grains.
        normal: DVec3 => VECTOR,
        /// How it moves, across or along itself.
        velocity: DVec3 = DVec3::ZERO => VECTOR,
    }

    /// A cylindrical wall with no ends.
    CylinderWall {
        /// The direction of its axis.
        axis: Axis,
        /// Any point of that, at the start.
        center: DVec3 => VECTOR,
        /// Its radius.
        radius: f64 => POSITIVE,
        /// Whether the grains are inside it, as they are by default.
        inside: bool = true,
        /// How it moves.
        velocity: DVec3 = DVec3::ZERO => VECTOR,
        /// How it turns about its axis, in radians for a unit of time.
        angular_velocity: f64 = 0.0,
    }
}
