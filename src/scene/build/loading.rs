//! The options with which a scene is built.

use crate::formats::Structure;
use crate::scene::spec::Overrides;

/// How a scene is built.
#[derive(Clone, Copy)]
pub(crate) struct Loading<'a> {
    /// Is told the kind of a builder at work, and how far it has come, from 0 to 1.
    pub progress: Progress<'a>,
    /// Whether the scene must come out as release 0.1.0 built it, so that a checkpoint of that release fits it.
    pub as_first_release: bool,
    pub overrides: Option<&'a Overrides>,
    /// Each stands for the file of its `path`.
    pub given: &'a [Structure],
}

pub(super) type Progress<'a> = &'a dyn Fn(&'static str, f64);

impl Default for Loading<'_> {
    fn default() -> Self {
        Self { progress: &|_, _| {}, as_first_release: false, overrides: None, given: &[] }
    }
}
