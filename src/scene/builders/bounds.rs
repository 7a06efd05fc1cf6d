//! The box: what the scene says about it, laid over the first builder's own.

use glam::DVec3;

use super::Builder;
use crate::error::Result;
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::SimulationBox;

pub(super) fn settle(draft: &mut Draft, scene: &Record, builders: &[Builder]) -> Result<SimulationBox> {
    let dimensions = draft.system.dimensions;
    let given = scene.maybe("box", |node| node.record(&["lengths", "tilt", "periodic", "origin"]))?;
    let field = |name: &str| given.as_ref().and_then(|given| given.get(name));
    let lengths = field("lengths").map(|node| read_lengths(node, dimensions)).transpose()?;
    let own = builders.iter().find_map(|builder| builder.own_box(draft).transpose()).transpose()?;
    // A file with no box still has an open one around its particles.
    let around = builders.iter().find_map(|builder| Some(builder.structure.as_ref()?.system.state.bounds));
    let Some(mut bounds) = own.or(lengths.map(SimulationBox::new)).or(around) else {
        let advice = "add `box: (lengths: (10, 10, 10))`, or start with a lattice or a file";
        return Err(scene
            .get("box")
            .unwrap_or(scene.place("particles"))
            .error(format!("the box has no size; {advice}")));
    };

    bounds.lengths = lengths.unwrap_or(bounds.lengths);
    if let Some(node) = field("origin") {
        bounds.origin = DVec3::from_array(node.per_axis(dimensions, 0.0, Node::number)?);
    }
    if let Some(node) = field("tilt") {
        let [xy, xz, yz] = node.tuple("three lengths, `(xy, xz, yz)`")?;
        bounds.tilt = DVec3::new(xy.number()?, xz.number()?, yz.number()?);
    }
    if let Some(node) = field("periodic") {
        bounds.periodic = node.per_axis(dimensions, false, Node::flag)?;
    }
    if dimensions == 2 {
        // Other programs give a flat box a thickness of 0 or 1, about z = 0, and call it periodic.
        for (name, z, usual) in [("lengths", bounds.lengths.z, 1.0), ("origin", bounds.origin.z, -0.5)] {
            if let Some(node) = field(name).filter(|_| z != 0.0 && z != usual) {
                draft.ineffective(node.items()?[2], "a box of two dimensions has no z")?;
            }
        }
        (bounds.origin.z, bounds.lengths.z, bounds.periodic[2]) = (-0.5, 1.0, false);
    }
    draft
        .system
        .check_box(&bounds)
        .map_err(|error| scene.get("box").unwrap_or(scene.place("particles")).blame(error))?;
    Ok(bounds)
}

fn read_lengths(node: Node, dimensions: usize) -> Result<DVec3> {
    let lengths = node.per_axis(dimensions, 1.0, Node::number)?;
    match lengths[..dimensions].iter().all(|&length| length > 0.0) {
        true => Ok(DVec3::from_array(lengths)),
        false => Err(node.expected("positive lengths")),
    }
}
