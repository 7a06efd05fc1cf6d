//! The ways to a [`Scene`]: from a file, from text and from a [`Spec`].

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::build::{self, Loading};
use super::built::{Origin, Scene};
use super::gallery::{self, built_in};
use super::replicas;
use super::spec::{Document, Overrides, Record, Source, Spec, THERMO_INTERVAL};
use super::text_file::{LARGEST_SCENE, SAVED_HEADING, is_scene_file, read_text};
use crate::backend::Binning;
use crate::error::{Error, Result, suggestion};
use crate::formats::{self, ReadOptions, Structure};
use crate::run::Output;
use crate::system::Precision;

impl Scene {
    /// Reads a scene file, or else the built-in scene of that name. A file of particles gives a scene with no forces.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path.as_ref(), Loading::default())
    }

    /// The same with other values for some of its `params`, or for its seed.
    pub fn load_overriding(path: impl AsRef<Path>, overrides: &Overrides) -> Result<Self> {
        Self::load_with(path.as_ref(), Loading { overrides: Some(overrides), ..Loading::default() })
    }

    pub(crate) fn load_with(path: &Path, loading: Loading) -> Result<Self> {
        if !path.exists() || path.is_dir() {
            let Some((name, text)) = gallery::find(path) else {
                let advice = match path.with_added_extension("ron") {
                    file if file.is_file() => format!("; did you mean `{}`?", file.display()),
                    _ => suggestion(&path.to_string_lossy(), built_in().map(|scene| scene.0)),
                };
                let problem = if path.is_dir() { "this is a folder" } else { "there is no such file" };
                let message = format!("{problem}, and no built-in scene has that name{advice}");
                return Err(Error::input(message).at(path, None, None));
            };
            return Self::parse_with(text, format!("scenes/{name}.ron").as_ref(), loading);
        }
        let mut scene = match is_scene_file(path) {
            true => Self::parse_with(&read_text(path, LARGEST_SCENE)?, path, loading)?,
            false if loading.overrides.is_some_and(|own| !own.params.is_empty()) => {
                return Err(Error::input("a file of particles has no `params` to set").at(path, None, None));
            }
            false => Self::of_particles(path)?,
        };
        scene.sources.insert(0, path.to_owned());
        Ok(scene)
    }

    /// Builds a scene from its text. Errors name `path`, and input files are relative to it.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self> {
        Self::parse_with(text.trim_start_matches('\u{feff}'), path.as_ref(), Loading::default())
    }

    /// The same under `overrides`. A `File` that names the `path` of one of the `given` takes that, and reads nothing.
    pub fn parse_given(text: &str, path: impl AsRef<Path>, overrides: &Overrides, given: &[Structure]) -> Result<Self> {
        Self::parse_with(text, path.as_ref(), Loading { overrides: Some(overrides), given, ..Loading::default() })
    }

    pub(crate) fn parse_with(text: &str, path: &Path, loading: Loading) -> Result<Self> {
        let scene = Self::with_replicas(text, path, loading)?;
        let overrides = loading.overrides.cloned().unwrap_or_default();
        let may_change = !scene.system.params.is_empty() && loading.given.is_empty();
        Ok(Self {
            origin: may_change.then(|| Arc::new(Origin { text: text.into(), path: path.into(), overrides })),
            ..scene
        })
    }

    /// The scene built again from its text, with another value for one of its `params`. It keeps its view and its precision.
    pub fn with_param(&self, name: &str, value: f64) -> Result<Self> {
        let origin =
            self.origin.as_deref().ok_or_else(|| Error::input("this scene has no `params` that can be set"))?;
        let overrides = origin.overrides.clone().set(name, value);
        let scene = Self::parse_with(
            &origin.text,
            &origin.path,
            Loading { overrides: Some(&overrides), ..Loading::default() },
        )?;
        Ok(Self { precision: self.precision, sources: self.sources.clone(), view: self.view.clone(), ..scene })
    }

    fn with_replicas(text: &str, path: &Path, loading: Loading) -> Result<Self> {
        let (document, overrides) = (Document::new(path, text), loading.overrides.cloned().unwrap_or_default());
        let (spec, fields) = Spec::read_document(&document, &overrides)?;
        let Some(given) = &spec.replicas else { return Self::of_document(&document, (spec, fields), loading) };
        let source = Source::new(&spec, Some(fields));
        spec.check(&source)?;
        replicas::build((&spec, &source), given, &overrides, |overrides| {
            let document = Document::new(path, text);
            Self::of_document(
                &document,
                Spec::read_document(&document, overrides)?,
                Loading { overrides: Some(overrides), ..loading },
            )
        })
    }

    /// One scene, whatever its `replicas` say.
    fn of_document(
        &Document { path, text, ref worked_out, .. }: &Document,
        (mut spec, fields): (Spec, Record),
        loading: Loading,
    ) -> Result<Self> {
        spec.title.get_or_insert_with(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        let binding = spec.bind_params(worked_out.lock().map(|names| names.clone()).unwrap_or_default());
        let source = Source::new(&spec, Some(fields));
        binding.check(&spec, &source)?;
        let (folder, is_saved) = (path.parent().unwrap_or(Path::new("")), text.starts_with(SAVED_HEADING));
        build::scene(&spec, source, folder, is_saved, loading)
    }

    /// Builds a scene from its typed form, with all the checks that text gets. Input files are relative to `folder`,
    /// and errors name their [field](Error::field).
    pub fn from_spec(spec: &Spec, folder: impl AsRef<Path>) -> Result<Self> {
        let build = |spec: &Spec, overrides: Option<&Overrides>| {
            build::scene(
                spec,
                Source::new(spec, None),
                folder.as_ref(),
                false,
                Loading { overrides, ..Loading::default() },
            )
        };
        let with = |overrides: &Overrides| {
            let mut own = Spec { seed: overrides.seed.unwrap_or(spec.seed), ..spec.clone() };
            own.bind_params(Default::default()).check(&own, &Source::new(&own, None))?;
            build(&own, Some(overrides))
        };
        let source = Source::new(spec, None);
        match &spec.replicas {
            None if spec.params.is_empty() => build(spec, None),
            None => with(&Overrides::default()),
            Some(given) if given.params.is_empty() => {
                spec.check(&source).and_then(|()| replicas::build((spec, &source), given, &Overrides::default(), with))
            }
            Some(given) => {
                let message =
                    "a `Spec` holds numbers and not their formulas, so only a scene's text can give replicas `params`";
                Err(source.blame(&given.params, Error::input(message)))
            }
        }
    }

    fn of_particles(path: &Path) -> Result<Self> {
        formats::read(path, &ReadOptions::default()).map(Self::of_structure)
    }

    pub(super) fn of_structure(Structure { system, warnings, path, .. }: Structure) -> Self {
        Self {
            description: String::new(),
            origin: None,
            title: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            system,
            stages: Vec::new(),
            outputs: vec![Output::thermo(THERMO_INTERVAL)],
            precision: Precision::default(),
            binning: Binning::default(),
            warnings: warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect(),
            sources: Vec::new(),
            from_files: IndexMap::new(),
            view: Default::default(),
            replicas: None,
        }
    }
}
