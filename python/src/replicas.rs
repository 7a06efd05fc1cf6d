//! The replicas of a scene.

use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::scene::Scene;
use crate::simulation::{Observed, Tables, observed, options, request, tables};
use crate::{frame, raise, refuse};

#[pyclass(frozen)]
pub struct Replicas(Mutex<jostle::run::Replicas>);

impl Replicas {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut jostle::run::Replicas) -> jostle::Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| {
            work(&mut *self.0.lock().map_err(|_| refuse("the replicas cannot go on after an internal error"))?)
                .map_err(raise)
        })
    }
}

#[pymethods]
impl Replicas {
    #[new]
    fn new(
        py: Python,
        scene: &mut Scene,
        device: (Option<String>, Option<String>),
        keeps_files: bool,
        files: (PathBuf, bool, Option<PathBuf>),
    ) -> PyResult<Self> {
        let (scene, device) = scene.take(py, device.0.as_deref(), device.1.as_deref(), keeps_files)?;
        let replicas = py.detach(|| scene.run_replicas(&device, options(files.0, files.1, files.2)));
        Ok(Self(Mutex::new(replicas.map_err(raise)?)))
    }

    fn count(&self, py: Python) -> PyResult<usize> {
        self.with(py, |own| Ok(own.runs().len()))
    }

    fn moment(&self, py: Python) -> PyResult<(u64, u64, f64)> {
        self.with(py, |own| Ok((own.step(), own.last_step(), own.time())))
    }

    fn advance_towards(&self, py: Python, step: u64) -> PyResult<bool> {
        self.with(py, |own| own.advance_briefly_towards(step).map(|()| !own.is_done()))
    }

    /// The rows as JSON, and the notices.
    fn take_rows(&self, py: Python) -> PyResult<(String, Vec<String>)> {
        self.with(py, |own| Ok((json!(own.take_rows()).to_string(), own.take_notices())))
    }

    fn observe<'py>(&self, py: Python<'py>, forces: bool, per_atom: bool) -> PyResult<Vec<Option<Observed<'py>>>> {
        let all = self.with(py, |own| own.observe(request(forces, per_atom)))?;
        Ok(all.into_iter().map(|seen| seen.map(|seen| observed(py, seen))).collect())
    }

    fn frames<'py>(&self, py: Python<'py>) -> PyResult<Vec<Option<Bound<'py, PyDict>>>> {
        let all = self.with(py, |own| {
            let moments: Vec<_> = own
                .runs()
                .iter()
                .map(|run| run.as_ref().map(|run| (run.simulation().step(), run.simulation().time())))
                .collect();
            Ok(own
                .systems()?
                .into_iter()
                .zip(moments)
                .map(|(system, moment)| system.cloned().zip(moment))
                .collect::<Vec<_>>())
        })?;
        all.into_iter()
            .map(|own| own.map(|(system, (step, time))| frame::columns(py, system, step, time)).transpose())
            .collect()
    }

    /// The summary as JSON, the warnings, and the tables: the study's, and then those of each replica and each set.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<(String, Vec<String>, Vec<Tables<'py>>)> {
        let summary = self.with(py, jostle::run::Replicas::finish)?;
        let text = json!(summary).to_string();
        let each = summary
            .replicas
            .into_iter()
            .chain(summary.combined)
            .map(|own| tables(py, own.tables.into_iter().chain(own.records.samples)));
        Ok((text, summary.warnings, std::iter::once(tables(py, summary.tables)).chain(each).collect()))
    }
}
