//! A scene's `view`: how the viewer and `jostle render` show it at first.

use indexmap::IndexMap;

use super::report::Report;
use crate::error::{Result, suggestion};
use crate::picture::{ColorBy, ColorMap, Look, Slice, attribute, check_hidden};
use crate::scene::spec::{Value, View};
use crate::system::System;

pub(super) fn build(report: &Report, system: &System, view: &View) -> Result<Look> {
    let View { color_by, color_map, range, scale, bonds, occlusion, white, angles, zoom, steps_per_frame, .. } = *view;
    let slice = view.slice.as_ref().map(|slice| Slice { normal: slice.normal.as_vec3(), keep: slice.keep });

    let (shows_labels, is_turned) = (!color_by.is_scalar(), !system.state.orientations.is_empty());
    let unscaled = "it needs a `color_by` of `Speed`, `Energy`, `Stress`, `Order` or `Attribute`";
    let names_attribute = view.attribute != Look::default().attribute;
    let ineffective: [(&dyn Value, bool, &str); 7] = [
        (&view.color_map, shows_labels && color_map != ColorMap::default(), unscaled),
        (&view.range, shows_labels && range.is_some(), unscaled),
        (&view.color_by, color_by == ColorBy::Orientation && !is_turned, "no particle has a shape or a heading"),
        (&view.color_by, color_by == ColorBy::Structure && system.dimensions == 2, "it needs three dimensions"),
        (&view.attribute, names_attribute && color_by != ColorBy::Attribute, "it needs `color_by: Attribute`"),
        (
            &view.cluster_cutoff,
            view.cluster_cutoff.is_some() && color_by != ColorBy::Cluster,
            "it needs `color_by: Cluster`",
        ),
        (&view.slice, slice.is_some_and(|slice| slice.normal == glam::Vec3::ZERO), "its `normal` is zero"),
    ];
    for (field, _, why) in ineffective.into_iter().filter(|field| field.1) {
        report.ineffective(field, why)?;
    }
    attribute(system, &view.attribute).map_err(report.blame(&view.attribute))?;
    view.hide.iter().try_for_each(|name| check_hidden(system, name).map_err(report.blame(name)))?;
    Ok(Look {
        color_by,
        attribute: view.attribute.clone(),
        cluster_cutoff: view.cluster_cutoff,
        hidden: view.hide.clone(),
        color_map,
        range,
        scale,
        bonds,
        outline: view.r#box,
        walls: view.walls,
        occlusion,
        slice,
        white,
        angles,
        zoom,
        steps_per_frame,
        sliders: sliders(report, system, view)?,
    })
}

/// The ends of a slider for each of the `params`.
fn sliders(report: &Report, System { params, .. }: &System, view: &View) -> Result<IndexMap<String, (f64, f64)>> {
    for (name, ends) in &view.sliders {
        if !params.contains_key(name) {
            let advice = suggestion(name, params.keys().map(String::as_str));
            return Err(report.error(ends, format!("`{name}` is not among the scene's `params`{advice}")));
        } else if ends.0 >= ends.1 {
            return Err(report.expected(ends, "a range with the lower end first"));
        }
    }
    let around = |value: f64| if value == 0.0 { (-1.0, 1.0) } else { ((2.0 * value).min(0.0), (2.0 * value).max(0.0)) };
    Ok(params
        .iter()
        .map(|(name, &value)| (name.clone(), view.sliders.get(name).copied().unwrap_or(around(value))))
        .collect())
}
