//! `jostle._core`: the library's scene and run, for the Python files beside it. Arrays cross flat, and other results
//! as JSON.

mod frame;
mod function;
mod replicas;
mod scene;
mod simulation;

use std::ffi::OsString;

use pyo3::prelude::*;

/// The exception for one of the library's errors.
fn raise(error: jostle::Error) -> PyErr {
    let place = error.place().map(|place| (place.path.clone(), place.line, place.column));
    let details = (format!("{:?}", error.kind()), error.message(), place, error.field(), error.particles());
    let exception =
        |py: Python| Ok(PyErr::from_value(py.import("jostle._errors")?.call_method1("from_core", details)?));
    Python::attach(exception).unwrap_or_else(|failure: PyErr| failure)
}

/// The same for a mistake that only the bindings know of.
fn refuse(message: impl Into<String>) -> PyErr {
    let exception =
        |py: Python| Ok(PyErr::from_value(py.import("jostle._errors")?.call_method1("InputError", (message.into(),))?));
    Python::attach(exception).unwrap_or_else(|failure: PyErr| failure)
}

#[pyfunction]
fn schema() -> String {
    jostle::scene::spec::Spec::schema()
}

#[pyfunction]
fn command(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| jostle::cli::main(&words))
}

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(schema, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(frame::write, module)?)?;
    module.add_function(wrap_pyfunction!(simulation::png_of, module)?)?;
    module.add_class::<frame::Frames>()?;
    module.add_class::<scene::Scene>()?;
    module.add_class::<simulation::Simulation>()?;
    module.add_class::<replicas::Replicas>()
}
