//! The six components in which virials are kept.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

/// xx, yy, zz, xy, xz, yz.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tensor(pub [f64; 6]);

impl Tensor {
    pub const IDENTITY: Self = Self([1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);

    pub fn outer(a: DVec3, b: DVec3) -> Self {
        Self([a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.x * b.z, a.y * b.z])
    }

    pub fn diagonal(self) -> DVec3 {
        DVec3::from_slice(&self.0)
    }
}

impl Add for Tensor {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4], a[5] + b[5]])
    }
}

impl AddAssign for Tensor {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Tensor {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0.map(|component| component * factor))
    }
}

impl Sum for Tensor {
    fn sum<I: Iterator<Item = Self>>(tensors: I) -> Self {
        tensors.fold(Self::default(), Add::add)
    }
}
