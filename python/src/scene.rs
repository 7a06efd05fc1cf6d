//! Building a scene, and opening its device.

use std::collections::HashMap;
use std::path::PathBuf;

use jostle::Device;
use jostle::run::Output;
use jostle::scene::Overrides;
use jostle::system::Precision;
use pyo3::prelude::*;

use crate::frame::Columns;
use crate::{raise, refuse};

/// What errors call the text that Python's values have become.
pub const TEXT: &str = "<python>";

#[pyclass]
pub struct Scene(pub Option<jostle::scene::Scene>);

fn overrides(params: HashMap<String, f64>, seed: Option<u64>) -> Overrides {
    let mut overrides = Overrides::default();
    (overrides.params, overrides.seed) = (params.into_iter().collect(), seed);
    overrides
}

#[pymethods]
impl Scene {
    #[staticmethod]
    fn load(
        py: Python,
        path: PathBuf,
        params: HashMap<String, f64>,
        seed: Option<u64>,
        resume: Option<PathBuf>,
    ) -> PyResult<Self> {
        let overrides = overrides(params, seed);
        let load = || match resume.filter(|_| overrides == Overrides::default()) {
            Some(checkpoint) => jostle::scene::Scene::load_to_resume(path, checkpoint),
            None => jostle::scene::Scene::load_overriding(path, &overrides),
        };
        Ok(Self(Some(py.detach(load).map_err(raise)?)))
    }

    #[staticmethod]
    fn parse(
        py: Python,
        text: &str,
        params: HashMap<String, f64>,
        seed: Option<u64>,
        frames: Vec<(PathBuf, Columns)>,
    ) -> PyResult<Self> {
        let given: Vec<_> = frames.into_iter().map(|(name, frame)| frame.structure(name)).collect::<PyResult<_>>()?;
        let parse = || jostle::scene::Scene::parse_given(text, TEXT, &overrides(params, seed), &given);
        Ok(Self(Some(py.detach(parse).map_err(raise)?)))
    }

    fn warnings(&self) -> Vec<String> {
        self.0.iter().flat_map(|scene| scene.warnings.clone()).collect()
    }

    fn has_replicas(&self) -> bool {
        self.0.as_ref().is_some_and(|scene| scene.replicas.is_some())
    }
}

impl Scene {
    /// Hands the scene over with its device. Unless it `keeps_files`, it loses the outputs that are nothing but files.
    pub fn take(
        &mut self,
        py: Python,
        device: Option<&str>,
        precision: Option<&str>,
        keeps_files: bool,
    ) -> PyResult<(jostle::scene::Scene, Device)> {
        let mut scene = self.0.take().ok_or_else(|| refuse("the scene has been started already"))?;
        if let Some(name) = precision {
            let known = [Precision::Single, Precision::Mixed, Precision::Double]
                .into_iter()
                .find(|own| own.name().eq_ignore_ascii_case(name));
            scene.precision = known
                .ok_or_else(|| refuse(format!("`precision` is \"single\", \"mixed\" or \"double\", not {name:?}")))?;
        }
        let is_kept =
            |output: &Output| keeps_files || !matches!(output, Output::Trajectory { .. } | Output::Checkpoint { .. });
        scene.outputs.retain(is_kept);
        scene.replicas.iter_mut().flat_map(|own| &mut own.scenes).for_each(|own| own.outputs.retain(is_kept));
        let device = py.detach(|| Device::open_for(device, &scene.system)).map_err(raise)?;
        Ok((scene, device))
    }
}
