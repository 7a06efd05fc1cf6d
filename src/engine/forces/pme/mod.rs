//! Smooth particle-mesh Ewald (Essmann and others, 1995), with its neutralising background and a prolate [`splitting`].
//!
//! A step spreads the charges onto a grid with B-splines, transforms it along x, y and z, multiplies each wave by the
//! influence function, transforms back, and reads each particle's force from the potential. That takes seven
//! dispatches, or five if a layer of the grid fits in workgroup memory. The box comes from the clock each step.
//! `shaders/engine/pme/results.wgsl` says where the results go.

mod fit;
mod fourier;
mod grid;
mod kernels;
mod mesh;
mod pairs;
mod splitting;
#[cfg(test)]
mod tests;

pub(super) use mesh::add;
pub(in crate::engine) use mesh::check_grid;
