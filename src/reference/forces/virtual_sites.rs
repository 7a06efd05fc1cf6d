//! Moves the force on each virtual site to its parents.

use glam::DVec3;

use super::sums::Sums;
use crate::cpu;
use crate::reference::tensor::Tensor;
use crate::system::{SiteOffset, System};

pub(super) fn redistribute(system: &System, sums: &mut Sums) {
    let sites = &system.virtual_sites;
    let moved = cpu::collect(sites.len(), |number| {
        let (own, force) = (&sites[number], sums.forces[sites[number].site as usize]);
        let [_, x, y] = own.vectors(&system.state);
        let [on_x, on_y] = gradients(own.offset, x, y, force);
        let virial = Tensor::outer(x, on_x) + Tensor::outer(y, on_y) + Tensor::outer(own.offset.at(x, y), -force);
        ([force, on_x, on_y], virial)
    });
    for (own, ([force, on_x, on_y], virial)) in sites.iter().zip(moved) {
        for (&parent, weights) in own.parents.iter().zip(&own.weights) {
            sums.forces[parent as usize] += weights.x * force + weights.y * on_x + weights.z * on_y;
        }
        sums.forces[own.site as usize] = DVec3::ZERO;
        sums.virial += virial;
        sums.shares.get_mut(own.site as usize).into_iter().for_each(|share| share.virial += virial);
    }
}

/// The gradients of `force`·`offset` against the two vectors.
fn gradients(offset: SiteOffset, x: DVec3, y: DVec3, force: DVec3) -> [DVec3; 2] {
    let (on_x, on_normal) = match offset {
        SiteOffset::Cross(factor) => (DVec3::ZERO, factor * force),
        SiteOffset::Local(place) => {
            let (normal, turn) = (x.cross(y), |vector: DVec3, push: DVec3| push.reject_from(vector) / vector.length());
            let on_x = turn(x, place.x * force + place.y * force.cross(normal.normalize_or_zero()));
            let on_normal = place.z * force + place.y * x.normalize().cross(force);
            (on_x, if normal == DVec3::ZERO { DVec3::ZERO } else { turn(normal, on_normal) })
        }
    };
    [on_x + y.cross(on_normal), on_normal.cross(x)]
}
