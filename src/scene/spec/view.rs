//! A scene's `view`.

use clap::ValueEnum;
use glam::DVec3;
use indexmap::IndexMap;

use super::schema::{ANY, COUNT, FRACTION, ONE_OR_MORE, POSITIVE, VECTOR, choices, record};
use crate::picture::Look;
pub use crate::picture::{ColorBy, ColorMap};

choices! {
    ColorBy, "colouring": ColorBy::value_variants();
    ColorMap, "colour map": ColorMap::value_variants();
}

record! {
    /// How the viewer and `jostle render` show a scene at first.
    View {
        /// What a particle's colour shows.
        color_by: ColorBy = Look::default().color_by,
        /// What `color_by: Attribute` shows: one of the scene's `attributes`, `charge` or `mass`.
        attribute: String = Look::default().attribute,
        /// Under `color_by: Cluster`, particles this near are of one cluster; by default the first shell of neighbors.
        cluster_cutoff: Option<f64> => POSITIVE,
        /// The selections, species and residues that are not drawn, or `water`.
        hide: Vec<String> = Vec::new() => ONE_OR_MORE,
        /// The colours of a `color_by` that is a number.
        color_map: ColorMap = Look::default().color_map,
        /// The values at the ends of the colour map; by default they follow the particles.
        range: Option<(f32, f32)> => ANY.described("(low, high)"),
        /// A factor on every radius.
        scale: f32 = Look::default().scale => POSITIVE,
        /// Whether bonds are drawn.
        bonds: bool = Look::default().bonds,
        /// Whether the box is drawn.
        r#box: bool = Look::default().outline,
        /// Whether walls are drawn.
        walls: bool = Look::default().walls,
        /// The strength of ambient occlusion, from 0 to 1.
        occlusion: f32 = Look::default().occlusion => FRACTION,
        /// A plane that hides some of the particles.
        slice: Option<Slice>,
        /// Whether the background is white.
        white: bool = Look::default().white,
        /// The camera's azimuth and elevation, in degrees.
        angles: (f32, f32) = Look::default().angles => ANY.described("(azimuth, elevation)"),
        /// How much the box is magnified.
        zoom: f32 = Look::default().zoom => POSITIVE,
        /// The steps between two pictures; by default a pace at which the motion can be followed.
        steps_per_frame: Option<u64> => COUNT,
        /// The ends of the slider of each of these `params`; by default zero and twice its value.
        sliders: IndexMap<String, (f64, f64)> = IndexMap::new() => ANY.described("(low, high)"),
    }

    /// A plane that hides the particles on the side that its normal points to.
    Slice {
        /// Its normal.
        normal: DVec3 => VECTOR,
        /// How much of the box's depth is left, from 0 to 1; by default half.
        keep: f32 = 0.5 => FRACTION,
    }
}
