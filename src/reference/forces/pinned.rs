//! Frozen particles that stay behind while the box changes.

use glam::DVec3;

use crate::backend::Controls;
use crate::reference::tensor::Tensor;
use crate::system::{SimulationBox, System};

/// The virial of whatever holds a pinned particle in place against `force`. It is zero for any other particle.
///
/// With it, the virial is the work that a strain of the box takes while such particles stay behind.
pub(in crate::reference) fn holding_virial(system: &System, controls: &Controls, index: usize, force: DVec3) -> Tensor {
    pinned_place(system, controls, index).map_or_else(Tensor::default, |place| Tensor::outer(-force, place))
}

/// From the box's origin to the image of a particle that stays where it is, if the particle is pinned.
pub(super) fn pinned_place(system: &System, controls: &Controls, index: usize) -> Option<DVec3> {
    let pin = controls.pin.filter(|_| controls.is_pinned(system, index))?;
    Some(staying_image(&system.state.bounds, pin, system.state.positions[index]))
}

/// The same for a pinned particle at `position`.
pub(in crate::reference) fn staying_image(bounds: &SimulationBox, pin: DVec3, position: DVec3) -> DVec3 {
    pin + bounds.nearest(position - bounds.origin - pin)
}
