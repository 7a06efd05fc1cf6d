//! The choices that decide how a system is drawn.

use glam::Vec3;
use indexmap::IndexMap;

use super::ColorMap;

/// What a particle's colour shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum ColorBy {
    /// Its species
    #[default]
    Species,
    /// Its molecule
    Molecule,
    /// Its speed
    Speed,
    /// Its share of the potential energy
    Energy,
    /// The trace of its share of the virial
    Stress,
    /// The direction of its main axis or heading
    Orientation,
    /// How crystalline its surroundings are
    Order,
    /// Its cell in the neighbor search
    Cell,
    /// One of its attributes, or its charge or mass
    Attribute,
    /// The crystal structure around it
    Structure,
    /// The cluster that it belongs to
    Cluster,
}

impl ColorBy {
    /// Whether it is a number along a colour map.
    pub(crate) fn is_scalar(self) -> bool {
        matches!(self, Self::Speed | Self::Energy | Self::Stress | Self::Order | Self::Attribute)
    }
}

/// A plane that hides the particles on the side that its normal points to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slice {
    pub normal: Vec3,
    /// How much of the box's depth along the normal is left, from 0 to 1.
    pub keep: f32,
}

/// How a system is shown: a scene's `view`, and then the panel's settings.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Look {
    pub color_by: ColorBy,
    /// What [`ColorBy::Attribute`] shows.
    pub attribute: String,
    /// Particles this near are of one cluster. `None` takes the first shell of neighbors.
    pub cluster_cutoff: Option<f64>,
    /// The names of what is [not drawn](super::hidden).
    pub hidden: Vec<String>,
    pub color_map: ColorMap,
    /// The values at the ends of the colour map. `None` follows the particles.
    pub range: Option<(f32, f32)>,
    /// A factor on every radius.
    pub scale: f32,
    pub bonds: bool,
    pub outline: bool,
    pub walls: bool,
    /// The strength of ambient occlusion, from 0 to 1.
    pub occlusion: f32,
    pub slice: Option<Slice>,
    pub white: bool,
    /// The camera's azimuth and elevation at the start, in degrees.
    pub angles: (f32, f32),
    /// How much the fitted box is magnified at the start.
    pub zoom: f32,
    /// `None` chooses a pace at which the motion can be followed.
    pub steps_per_frame: Option<u64>,
    /// The ends of the slider of each parameter that has one.
    pub sliders: IndexMap<String, (f64, f64)>,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            color_by: ColorBy::default(),
            attribute: "charge".into(),
            cluster_cutoff: None,
            hidden: Vec::new(),
            color_map: ColorMap::default(),
            range: None,
            scale: 1.0,
            bonds: true,
            outline: true,
            walls: true,
            occlusion: 1.0,
            slice: None,
            white: false,
            angles: (32.0, 22.0),
            zoom: 1.0,
            steps_per_frame: None,
            sliders: IndexMap::new(),
        }
    }
}

impl Look {
    /// Whether a [`Subject`](super::Subject) that was taken for `other` serves this one too.
    pub fn shares_subject_with(&self, other: &Self) -> bool {
        (self.color_by, &self.attribute, self.cluster_cutoff, &self.hidden)
            == (other.color_by, &other.attribute, other.cluster_cutoff, &other.hidden)
    }

    /// The colour map in use: labels and angles have no ends.
    pub fn map(&self) -> ColorMap {
        if self.color_by.is_scalar() { self.color_map } else { ColorMap::Wheel }
    }
}
