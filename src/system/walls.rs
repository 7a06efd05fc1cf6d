//! Where the walls of every kind stand.

use glam::DVec3;

use super::{GrainWall, Interaction, Reflector, System};

/// The axis of the soft wall whose place is the global `name`, and whether particles stay above it.
pub(super) fn face_named(name: &str) -> Option<(usize, bool)> {
    let (axis, side) = name.split_once('_')?;
    let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
    ["above", "below"].contains(&side).then_some((axis, side == "above"))
}

impl System {
    /// The walls across an axis: those that reflect, and the soft ones. `ramped` gives a global that a stage sets.
    pub(super) fn faces(&self, ramped: impl Fn(&str) -> Option<f64>) -> Vec<Reflector> {
        let fields = self.forces.iter().filter(|force| matches!(force.interaction, Interaction::External(_)));
        let soft = fields.filter_map(|force| force.interaction.globals()).flatten().filter_map(|(name, &own)| {
            let (axis, keeps_above) = face_named(name)?;
            Some(Reflector { axis, position: ramped(name).unwrap_or(own), keeps_above })
        });
        self.reflectors.iter().copied().chain(soft).collect()
    }

    /// Puts those where they stand in `other`, which has the same forces.
    pub(crate) fn take_faces_from(&mut self, other: &Self) {
        self.reflectors.clone_from(&other.reflectors);
        for (own, other) in self.forces.iter_mut().zip(&other.forces).filter(|(own, _)| own.interaction.is_external()) {
            let places =
                other.interaction.globals().into_iter().flatten().filter(|(name, _)| face_named(name).is_some());
            let places = places.map(|(name, &place)| (name.clone(), place));
            if let Some(globals) = own.interaction.globals_mut() {
                globals.extend(places);
            }
        }
    }

    /// The faces and the walls of grains, all in the form of the latter.
    pub(crate) fn walls(&self, ramped: impl Fn(&str) -> Option<f64>) -> Vec<GrainWall> {
        let plane = |Reflector { axis, position, keeps_above }| GrainWall {
            point: DVec3::AXES[axis] * position,
            direction: DVec3::AXES[axis] * if keeps_above { 1.0 } else { -1.0 },
            radius: 0.0,
            velocity: DVec3::ZERO,
            angular_velocity: 0.0,
        };
        let of_grains = self.granular().into_iter().flat_map(|(_, force)| force.walls.iter().copied());
        self.faces(ramped).into_iter().map(plane).chain(of_grains).collect()
    }
}
