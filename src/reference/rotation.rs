//! Rigid rotation of particles that have shapes.

use glam::{DQuat, DVec3};

use super::Reference;

impl Reference {
    /// The principal moments, in energy per angular velocity².
    pub(super) fn moments(&self, index: usize) -> DVec3 {
        self.system.moments_of_inertia(index) * self.system.units.inertia()
    }

    /// The angular velocity in the body frame. A point has none.
    pub(super) fn body_rates(&self, index: usize) -> DVec3 {
        let (state, moments) = (&self.system.state, self.system.moments_of_inertia(index));
        if moments == DVec3::ZERO {
            return DVec3::ZERO;
        }
        state.orientations[index].conjugate() * state.angular_momenta[index] / moments
    }

    /// The kinetic energy about each body axis.
    pub(super) fn spin_energies(&self, index: usize) -> DVec3 {
        0.5 * self.moments(index) * self.body_rates(index).powf(2.0)
    }

    /// Replaces the angular velocity about the axes whose turning changes the shape.
    pub(super) fn set_turning_rates(&mut self, index: usize, rates: DVec3) {
        let change = DVec3::select(self.system.turning_axes(index).into(), rates - self.body_rates(index), DVec3::ZERO);
        let change = self.system.state.orientations[index] * (change * self.system.moments_of_inertia(index));
        self.system.state.angular_momenta[index] += change;
    }

    /// Free rotation, as exact turns about one body axis at a time (Dullweber, Leimkuhler and McLachlan 1997).
    pub(super) fn rotate_freely(&mut self, index: usize, dt: f64) {
        for (axis, part) in [(0, 0.5), (1, 0.5), (2, 1.0), (1, 0.5), (0, 0.5)] {
            let angle = self.body_rates(index)[axis] * part * dt;
            self.system.state.orientations[index] *= DQuat::from_axis_angle(DVec3::AXES[axis], angle);
        }
        let orientation = &mut self.system.state.orientations[index];
        *orientation = orientation.normalize();
    }

    /// Turns a particle by a rotation vector in the lab frame.
    pub(super) fn turn(&mut self, index: usize, rotation: DVec3) {
        let rotation = if self.system.dimensions == 2 { DVec3::Z * rotation.z } else { rotation };
        let orientation = &mut self.system.state.orientations[index];
        *orientation = (DQuat::from_scaled_axis(rotation) * *orientation).normalize();
    }
}
