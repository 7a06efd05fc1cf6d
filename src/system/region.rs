//! Parts of space, to place particles in or to select them by.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::SimulationBox;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Region {
    /// From the first corner up to, but not including, the second.
    Block(DVec3, DVec3),
    /// A sphere or a cylinder: `axes` is 1 along the axes that count towards the distance, and else 0.
    Round {
        center: DVec3,
        radius: f64,
        axes: DVec3,
    },
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Region {
    pub const EVERYWHERE: Self = Self::All(Vec::new());

    /// Whether it holds a `position` inside the box. Round regions reach across periodic faces.
    pub fn holds(&self, bounds: &SimulationBox, position: DVec3) -> bool {
        match self {
            Self::Block(low, high) => position.cmpge(*low).all() && position.cmplt(*high).all(),
            Self::Round { center, radius, axes } => {
                (bounds.nearest((position - center) * axes) * axes).length_squared() <= radius * radius
            }
            Self::Not(region) => !region.holds(bounds, position),
            Self::All(regions) => regions.iter().all(|region| region.holds(bounds, position)),
            Self::Any(regions) => regions.iter().any(|region| region.holds(bounds, position)),
        }
    }

    /// Whether it holds all of the upright block that has this `reach` from its `centre`, or none of it, if that is certain.
    pub fn holds_block(&self, bounds: &SimulationBox, centre: DVec3, reach: DVec3) -> Option<bool> {
        let verdict = |all: bool, none: bool| (all || none).then_some(all);
        // One part that gives the `deciding` answer settles it, whatever the others give.
        let joined = |regions: &[Self], deciding: bool| {
            let mut joined = Some(!deciding);
            for region in regions {
                match region.holds_block(bounds, centre, reach) {
                    Some(answer) if answer == deciding => return Some(deciding),
                    answer => joined = joined.and(answer),
                }
            }
            joined
        };
        match self {
            Self::Block(low, high) => {
                let (from, to) = (centre - reach, centre + reach);
                verdict(
                    from.cmpge(*low).all() && to.cmplt(*high).all(),
                    to.cmplt(*low).any() || from.cmpge(*high).any(),
                )
            }
            Self::Round { center, radius, axes } => {
                let (apart, slack) =
                    ((bounds.nearest((centre - center) * axes) * axes).length(), (reach * axes).length());
                // In a tilted box, `nearest` finds the nearest image only within half a length.
                let shortest = DVec3::select(bounds.periodic.into(), bounds.lengths, DVec3::INFINITY).min_element();
                let is_exact = bounds.tilt == DVec3::ZERO || 2.0 * (radius + slack) < shortest;
                verdict(apart + slack < *radius, apart - slack > *radius).filter(|_| is_exact)
            }
            Self::Not(region) => region.holds_block(bounds, centre, reach).map(|holds| !holds),
            Self::All(regions) => joined(regions, false),
            Self::Any(regions) => joined(regions, true),
        }
    }

    /// The corners of an upright block that holds the region's part of the box, in which a builder need look.
    /// A tilted box counts as the upright one of the same lengths, which tiles space in the same way.
    pub fn extent(&self, bounds: &SimulationBox) -> (DVec3, DVec3) {
        let whole = (bounds.origin, bounds.origin + bounds.lengths);
        if bounds.tilt != DVec3::ZERO {
            return whole;
        }
        let (low, high) = match self {
            Self::Block(low, high) => (*low, *high),
            Self::Round { center, radius, axes } => {
                let (low, high) = (center - radius, center + radius);
                let wraps = (low.cmplt(whole.0) | high.cmpgt(whole.1)) & glam::BVec3::from(bounds.periodic);
                let unbounded = wraps | axes.cmpeq(DVec3::ZERO);
                (DVec3::select(unbounded, whole.0, low), DVec3::select(unbounded, whole.1, high))
            }
            Self::Not(_) => whole,
            Self::All(regions) => {
                regions.iter().map(|region| region.extent(bounds)).fold(whole, |a, b| (a.0.max(b.0), a.1.min(b.1)))
            }
            Self::Any(regions) => {
                let extents = regions.iter().map(|region| region.extent(bounds));
                extents.fold((whole.1, whole.0), |a, b| (a.0.min(b.0), a.1.max(b.1)))
            }
        };
        let low = low.clamp(whole.0, whole.1);
        (low, high.clamp(low, whole.1))
    }
}
