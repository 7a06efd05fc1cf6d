//! The flags that replace fields of a scene's `view`.

use glam::Vec3;

use crate::picture::{ColorBy, ColorMap, Look, Slice};

/// What replaces the scene's `view`.
#[derive(clap::Args)]
#[command(next_help_heading = "View")]
pub(super) struct ViewArguments {
    /// What colours show
    #[arg(long, ignore_case = true, value_name = "WHAT")]
    color_by: Option<ColorBy>,
    /// Colour by this attribute or column, or by `charge` or `mass`
    #[arg(long, value_name = "NAME", conflicts_with = "color_by")]
    attribute: Option<String>,
    /// Leave out these selections, species or residues, or `water`
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    hide: Option<Vec<String>>,
    /// The colour map for numbers
    #[arg(long, ignore_case = true, value_name = "MAP")]
    color_map: Option<ColorMap>,
    /// The values at the ends of the colour map
    #[arg(long, value_name = "LOW,HIGH", value_parser = range, allow_hyphen_values = true)]
    range: Option<(f32, f32)>,
    /// A factor on every radius
    #[arg(long, value_name = "FACTOR", value_parser = positive)]
    scale: Option<f32>,
    /// The camera's direction, in degrees
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = numbers::<2>, allow_hyphen_values = true)]
    angles: Option<[f32; 2]>,
    /// Magnify the fitted box
    #[arg(long, value_name = "FACTOR", value_parser = positive)]
    zoom: Option<f32>,
    /// Cut the box across a normal, and keep a fraction of it
    #[arg(long, value_name = "X,Y,Z,KEEP", value_parser = slice, allow_hyphen_values = true)]
    slice: Option<Slice>,
    /// Draw on white
    #[arg(long)]
    white: bool,
    /// Leave out the box's edges
    #[arg(long)]
    no_box: bool,
}

impl ViewArguments {
    pub fn apply(&self, look: Look) -> Look {
        // The scene's range is for the scene's colouring.
        let color_by = self.color_by.or(self.attribute.as_ref().map(|_| ColorBy::Attribute)).unwrap_or(look.color_by);
        let attribute = self.attribute.clone().unwrap_or_else(|| look.attribute.clone());
        let same_coloring = (color_by, &attribute) == (look.color_by, &look.attribute);
        Look {
            color_by,
            attribute,
            hidden: self.hide.clone().unwrap_or(look.hidden),
            color_map: self.color_map.unwrap_or(look.color_map),
            range: self.range.or(look.range.filter(|_| same_coloring)),
            scale: self.scale.unwrap_or(look.scale),
            angles: self.angles.map_or(look.angles, Into::into),
            slice: self.slice.or(look.slice),
            zoom: self.zoom.unwrap_or(look.zoom),
            white: self.white || look.white,
            outline: look.outline && !self.no_box,
            ..look
        }
    }
}

fn numbers<const N: usize>(text: &str) -> Result<[f32; N], String> {
    let finite = |part: &str| part.trim().parse().ok().filter(|number: &f32| number.is_finite());
    let numbers: Option<Vec<f32>> = text.split(',').map(finite).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or(format!("expected {N} numbers with commas between them"))
}

pub(super) fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number| (1e-3..=1e4).contains(number)).ok_or("expected a number from 0.001 to 10000")
}

fn range(text: &str) -> Result<(f32, f32), String> {
    let [low, high] = numbers(text)?;
    if low == high { Err("the two ends must differ".into()) } else { Ok((low, high)) }
}

fn slice(text: &str) -> Result<Slice, String> {
    match numbers(text)? {
        [0.0, 0.0, 0.0, _] => Err("the normal must not be zero".into()),
        [x, y, z, keep @ 0.0..=1.0] => Ok(Slice { normal: Vec3::new(x, y, z), keep }),
        _ => Err("KEEP must be from 0 to 1".into()),
    }
}
