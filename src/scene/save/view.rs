//! The look of a scene as its `view`.

use crate::picture::{ColorBy, ColorMap, Look, check_hidden};
use crate::scene::spec::{Slice, View};
use crate::system::System;

/// It leaves out what would have no effect on the `saved` system, which has no `params` and may lack residues.
pub(super) fn describe(look: &Look, saved: &System) -> View {
    let Look { color_by, range, scale, bonds, walls, occlusion, white, angles, zoom, steps_per_frame, .. } = *look;
    let is_kept = |name: &&String| {
        let is_named = saved.selection(name).is_some() || saved.species.iter().any(|own| own.name == **name);
        is_named || (*name == "water" && check_hidden(saved, name).is_ok())
    };
    View {
        color_by,
        attribute: if color_by == ColorBy::Attribute { look.attribute.clone() } else { Look::default().attribute },
        cluster_cutoff: look.cluster_cutoff.filter(|_| color_by == ColorBy::Cluster),
        hide: look.hidden.iter().filter(is_kept).cloned().collect(),
        color_map: if color_by.is_scalar() { look.color_map } else { ColorMap::default() },
        range: range.filter(|_| color_by.is_scalar()),
        scale,
        bonds,
        r#box: look.outline,
        walls,
        occlusion,
        slice: look.slice.map(|slice| Slice { normal: slice.normal.as_dvec3(), keep: slice.keep }),
        white,
        angles,
        zoom,
        steps_per_frame,
        sliders: Default::default(),
    }
}
