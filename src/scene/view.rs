//! A scene's `view`: how the viewer and `jostle render` show it at first.

use clap::ValueEnum;

use super::draft::Draft;
use super::syntax::Node;
use crate::error::Result;
use crate::picture::{ColorBy, Look, Slice};

const FIELDS: [&str; 12] = [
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
    "zoom",
    "steps_per_frame",
];

pub(super) fn read(draft: &mut Draft, node: Node) -> Result<Look> {
    let (view, usual, dimensions) = (node.record(&FIELDS)?, Look::default(), draft.system.dimensions);
    let slice = |node: Node| {
        let slice = node.record(&["normal", "keep"])?;
        Ok(Slice {
            normal: slice.need("normal")?.vector(dimensions)?.as_vec3(),
            keep: slice.or("keep", 0.5, fraction)?,
        })
    };
    let look = Look {
        color_by: view.or("color_by", usual.color_by, |node| node.variant("colouring", ValueEnum::value_variants()))?,
        color_map: view
            .or("color_map", usual.color_map, |node| node.variant("colour map", ValueEnum::value_variants()))?,
        range: view.maybe("range", |node| pair(node, "(low, high)"))?,
        scale: view.or("scale", usual.scale, |node| Ok(node.positive()? as f32))?,
        bonds: view.or("bonds", usual.bonds, Node::flag)?,
        outline: view.or("box", usual.outline, Node::flag)?,
        occlusion: view.or("occlusion", usual.occlusion, fraction)?,
        slice: view.maybe("slice", slice)?,
        white: view.or("white", usual.white, Node::flag)?,
        angles: view.or("angles", usual.angles, |node| pair(node, "(azimuth, elevation)"))?,
        zoom: view.or("zoom", usual.zoom, |node| Ok(node.positive()? as f32))?,
        steps_per_frame: view.maybe("steps_per_frame", Node::count)?,
    };
    let (labels, turned) = (!look.color_by.is_scalar(), !draft.system.state.orientations.is_empty());
    let unscaled = "it needs a `color_by` of `Speed`, `Energy`, `Stress` or `Order`";
    let ineffective = [
        ("color_map", labels && look.color_map != usual.color_map, unscaled),
        ("range", labels && look.range.is_some(), unscaled),
        ("color_by", look.color_by == ColorBy::Orientation && !turned, "no particle has a shape or a heading"),
        ("slice", look.slice.is_some_and(|slice| slice.normal == glam::Vec3::ZERO), "its `normal` is zero"),
    ];
    for (name, _, why) in ineffective.into_iter().filter(|field| field.1) {
        draft.ineffective(view.place(name), why)?;
    }
    Ok(look)
}

/// The text that [`read`] takes back.
pub(super) fn write(look: &Look) -> String {
    let Look {
        color_by,
        color_map,
        range,
        scale,
        bonds,
        outline,
        occlusion,
        slice,
        white,
        angles,
        zoom,
        steps_per_frame,
    } = look;
    let optional = [
        color_by.is_scalar().then(|| format!(", color_map: {color_map:?}")),
        range.filter(|_| color_by.is_scalar()).map(|range| format!(", range: {range:?}")),
        slice.map(|Slice { normal, keep }| {
            format!(", slice: (normal: {:?}, keep: {keep})", <(f32, f32, f32)>::from(normal))
        }),
        steps_per_frame.map(|steps| format!(", steps_per_frame: {steps}")),
    ];
    format!(
        "(color_by: {color_by:?}, scale: {scale}, bonds: {bonds}, box: {outline}, \
         occlusion: {occlusion}, white: {white}, angles: {angles:?}, zoom: {zoom}{})",
        optional.into_iter().flatten().collect::<String>()
    )
}

fn pair(node: Node, what: &str) -> Result<(f32, f32)> {
    let [first, second] = node.tuple(what)?;
    Ok((first.number()? as f32, second.number()? as f32))
}

fn fraction(node: Node) -> Result<f32> {
    let number = node.number()?;
    if (0.0..=1.0).contains(&number) { Ok(number as f32) } else { Err(node.expected("a number from 0 to 1")) }
}

#[cfg(test)]
mod tests {
    use crate::scene::Scene;

    #[test]
    fn a_view_is_read_back_as_it_was_written() {
        let with = |view: &str| {
            let particles = r#"species: { "A": (mass: 1) }, particles: [Lattice(kind: Sc, density: 1, repeat: (2, 2, 2), species: "A")]"#;
            Scene::parse(&format!("(version: 1, units: Lj, {particles}, view: {view})"), "view.ron")
                .map(|scene| scene.view)
        };
        let look =
            with("(color_by: Speed, range: (0, 2.5), box: false, slice: (normal: (1, 0, -1)), steps_per_frame: 7)")
                .unwrap();
        assert_eq!((look.range, look.outline, look.slice.unwrap().keep), (Some((0.0, 2.5)), false, 0.5));
        assert_eq!(with(&super::write(&look)).unwrap(), look);
        assert!(with("(color_by: Sped)").unwrap_err().message().contains("`Speed`"));
    }
}
