//! Rigid rotation of particles that have shapes or headings.

use glam::{DQuat, DVec3};

use crate::system::System;

pub(super) struct Rotor {
    pub orientation: DQuat,
    /// In the lab frame.
    pub momentum: DVec3,
    /// The principal moments, in mass × length². A point's are zero.
    pub moments: DVec3,
    /// The body axes about which a turn changes the shape.
    pub turning_axes: [bool; 3],
    is_planar: bool,
}

impl Rotor {
    pub fn new(system: &System, index: usize, orientation: DQuat, momentum: DVec3) -> Self {
        let (moments, turning_axes) = (system.moments_of_inertia(index), system.turning_axes(index));
        Self { orientation, momentum, moments, turning_axes, is_planar: system.dimensions == 2 }
    }

    /// The angular velocity in the body frame. A point has none.
    pub fn rates(&self) -> DVec3 {
        if self.moments == DVec3::ZERO {
            DVec3::ZERO
        } else {
            self.orientation.conjugate() * self.momentum / self.moments
        }
    }

    /// Replaces the angular velocity about the axes whose turning changes the shape.
    pub fn set_turning_rates(&mut self, rates: DVec3) {
        let change = DVec3::select(self.turning_axes.into(), rates - self.rates(), DVec3::ZERO);
        self.momentum += self.orientation * (change * self.moments);
    }

    /// Free rotation, as exact turns about one body axis at a time (Dullweber, Leimkuhler and McLachlan 1997).
    pub fn rotate_freely(&mut self, dt: f64) {
        for (axis, part) in [(0, 0.5), (1, 0.5), (2, 1.0), (1, 0.5), (0, 0.5)] {
            self.orientation *= DQuat::from_axis_angle(DVec3::AXES[axis], self.rates()[axis] * part * dt);
        }
        self.orientation = self.orientation.normalize();
    }

    /// Turns it by a rotation vector in the lab frame.
    pub fn turn(&mut self, rotation: DVec3) {
        let rotation = if self.is_planar { DVec3::Z * rotation.z } else { rotation };
        self.orientation = (DQuat::from_scaled_axis(rotation) * self.orientation).normalize();
    }
}
