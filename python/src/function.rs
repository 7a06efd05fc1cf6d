//! A Python function as a force.

use std::cell::Cell;

use jostle::system::{FunctionForce, FunctionValue};
use pyo3::prelude::*;

use crate::frame::{Given, bounds_out, flat, vectors};

thread_local! {
    /// Whether this thread is within such a function, whose simulation is then in the middle of a step.
    pub static IS_CALLING: Cell<bool> = const { Cell::new(false) };
}

/// `function` keeps its own exceptions, and gives `None` for one.
pub fn force(function: Py<PyAny>, has_virial: bool) -> FunctionForce {
    FunctionForce::new(
        move |positions, &bounds| {
            let was_calling = IS_CALLING.replace(true);
            let value = Python::attach(|py| {
                let given = function.bind(py).call1((flat(py, positions.to_vec()), bounds_out(bounds))).ok()?;
                let (energy, forces, virial): (f64, Given, [f64; 6]) = given.extract().ok()?;
                Some(FunctionValue { energy, forces: vectors(&forces), virial })
            });
            IS_CALLING.set(was_calling);
            value
        },
        has_virial,
    )
}
