//! OpenMM's virtual sites.

use glam::DVec3;

use super::xml::Element;
use crate::Result;
use crate::formats::text::quoted;
use crate::system::{SiteOffset, VirtualSite};

/// The `site` among `count` particles that this element describes. A nanometre is `length` long.
pub(super) fn read(element: Element, site: u32, count: usize, length: f64) -> Result<VirtualSite> {
    let numbers = (1..).map(|number| format!("p{number}")).take_while(|name| element.optional(name).is_some());
    let parents: Vec<u32> = numbers.map(|name| element.index(&name, count)).collect::<Result<_>>()?;
    let each = |prefixes: &[&str]| -> Result<Vec<DVec3>> {
        let weight = |number: usize, part: usize| {
            prefixes.get(part).map_or(Ok(0.0), |prefix| element.number(&format!("{prefix}{number}")))
        };
        (1..=parents.len())
            .map(|number| Ok(DVec3::new(weight(number, 0)?, weight(number, 1)?, weight(number, 2)?)))
            .collect()
    };
    let (weights, offset) = match (element.tag(), parents.len()) {
        ("TwoParticleAverageSite", 2) | ("ThreeParticleAverageSite", 3) => (each(&["w"])?, SiteOffset::Cross(0.0)),
        ("OutOfPlaneSite", 3) => {
            let (second, third) = (element.number("w12")?, element.number("w13")?);
            let weights = [[1.0 - second - third, -1.0, -1.0], [second, 1.0, 0.0], [third, 0.0, 1.0]];
            (weights.map(DVec3::from_array).to_vec(), SiteOffset::Cross(element.number("wc")? / length))
        }
        ("LocalCoordinatesSite", 2..) => {
            let place = DVec3::from_slice(&element.numbers(&["pos1", "pos2", "pos3"])?);
            (each(&["wo", "wx", "wy"])?, SiteOffset::Local(place * length))
        }
        (tag, parents) => {
            return Err(element.error(format!("jostle lacks the virtual site {} of {parents} parents", quoted(tag))));
        }
    };
    Ok(VirtualSite { site, parents, weights, offset })
}
