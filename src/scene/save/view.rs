//! The look of a scene as its `view`.

use crate::picture::{ColorMap, Look};
use crate::scene::spec::{Slice, View};

/// It leaves out the colour map and its range where they have no effect.
pub(super) fn describe(look: &Look) -> View {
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
    } = *look;
    View {
        color_by,
        color_map: if color_by.is_scalar() { color_map } else { ColorMap::default() },
        range: range.filter(|_| color_by.is_scalar()),
        scale,
        bonds,
        r#box: outline,
        occlusion,
        slice: slice.map(|slice| Slice { normal: slice.normal.as_dvec3(), keep: slice.keep }),
        white,
        angles,
        zoom,
        steps_per_frame,
    }
}
