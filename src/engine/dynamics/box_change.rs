//! What the methods that change the box share.

use super::members::Members;
use crate::engine::layout::{Layout, WIDTH_LATITUDE};
use crate::gpu::shaders::engine::BoxLimits;

/// Adds how far the box may change before the steps stop for a new layout.
pub(super) fn add_limits(layout: &Layout, parameters: &mut Members) {
    let latitude = if layout.cutoff > 0.0 { 0.8 * WIDTH_LATITUDE } else { 0.5 };
    parameters.add("box_limits: BoxLimits", BoxLimits { widths: layout.widths, latitude });
}
