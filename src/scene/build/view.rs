//! A scene's `view`: how the viewer and `jostle render` show it at first.

use super::report::Report;
use crate::error::Result;
use crate::picture::{ColorBy, ColorMap, Look, Slice};
use crate::scene::spec::{Value, View};
use crate::system::System;

pub(super) fn build(report: &Report, system: &System, view: &View) -> Result<Look> {
    let View { color_by, color_map, range, scale, bonds, occlusion, white, angles, zoom, steps_per_frame, .. } = *view;
    let slice = view.slice.as_ref().map(|slice| Slice { normal: slice.normal.as_vec3(), keep: slice.keep });

    let (shows_labels, is_turned) = (!color_by.is_scalar(), !system.state.orientations.is_empty());
    let unscaled = "it needs a `color_by` of `Speed`, `Energy`, `Stress` or `Order`";
    let ineffective: [(&dyn Value, bool, &str); 4] = [
        (&view.color_map, shows_labels && color_map != ColorMap::default(), unscaled),
        (&view.range, shows_labels && range.is_some(), unscaled),
        (&view.color_by, color_by == ColorBy::Orientation && !is_turned, "no particle has a shape or a heading"),
        (&view.slice, slice.is_some_and(|slice| slice.normal == glam::Vec3::ZERO), "its `normal` is zero"),
    ];
    for (field, _, why) in ineffective.into_iter().filter(|field| field.1) {
        report.ineffective(field, why)?;
    }
    let outline = view.r#box;
    Ok(Look {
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
    })
}
