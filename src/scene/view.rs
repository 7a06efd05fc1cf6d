//! A scene's `view`: how the viewer and `jostle render` show it at first.

use std::fmt::Debug;

use clap::ValueEnum;

use super::syntax::Node;
use crate::error::Result;
use crate::picture::{Look, Slice};

const FIELDS: [&str; 11] = [
    "color_by",
    "color_map",
    "range",
    "scale",
    "bonds",
    "box",
    "occlusion",
    "slice",
    "white",
    "angles",
    "steps_per_frame",
];

pub(super) fn read(node: Node, dimensions: usize) -> Result<Look> {
    let (view, usual) = (node.record(&FIELDS)?, Look::default());
    let slice = |node: Node| {
        let slice = node.record(&["normal", "keep"])?;
        Ok(Slice {
            normal: slice.need("normal")?.vector(dimensions)?.as_vec3(),
            keep: slice.or("keep", 0.5, fraction)?,
        })
    };
    Ok(Look {
        color_by: view.or("color_by", usual.color_by, |node| variant(node, "colouring"))?,
        color_map: view.or("color_map", usual.color_map, |node| variant(node, "colour map"))?,
        range: view.maybe("range", |node| pair(node, "(low, high)"))?,
        scale: view.or("scale", usual.scale, |node| Ok(node.positive()? as f32))?,
        bonds: view.or("bonds", usual.bonds, Node::flag)?,
        outline: view.or("box", usual.outline, Node::flag)?,
        occlusion: view.or("occlusion", usual.occlusion, fraction)?,
        slice: view.maybe("slice", slice)?,
        white: view.or("white", usual.white, Node::flag)?,
        angles: view.or("angles", usual.angles, |node| pair(node, "(azimuth, elevation)"))?,
        steps_per_frame: view.maybe("steps_per_frame", Node::count)?,
    })
}

fn variant<T: ValueEnum + Copy + Debug>(node: Node, what: &str) -> Result<T> {
    let names: Vec<String> = T::value_variants().iter().map(|variant| format!("{variant:?}")).collect();
    let choices: Vec<(&str, T)> = names.iter().map(String::as_str).zip(T::value_variants().iter().copied()).collect();
    node.choice(what, &choices)
}

fn pair(node: Node, what: &str) -> Result<(f32, f32)> {
    let [first, second] = node.tuple(what)?;
    Ok((first.number()? as f32, second.number()? as f32))
}

fn fraction(node: Node) -> Result<f32> {
    let number = node.number()?;
    if (0.0..=1.0).contains(&number) { Ok(number as f32) } else { Err(node.expected("a number from 0 to 1")) }
}
