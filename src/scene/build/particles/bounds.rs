//! The box: what the scene says about it, laid over the first builder's own.

use glam::DVec3;

use super::{lattice, water};
use crate::error::Result;
use crate::formats::Structure;
use crate::scene::build::report::Report;
use crate::scene::spec::{Bounds, Builder, MOST_PARTICLES, Spec, Value};
use crate::system::{SimulationBox, System};

/// `files` holds what each builder has read.
pub(super) fn settle(
    report: &Report,
    system: &System,
    spec: &Spec,
    files: &[Option<Structure>],
) -> Result<SimulationBox> {
    let (dimensions, unstated) = (system.dimensions, Bounds::new());
    let given = spec.r#box.as_ref().unwrap_or(&unstated);
    let place: &dyn Value = if spec.r#box.is_some() { given } else { &spec.particles };
    if given.lengths.is_some_and(|lengths| lengths.to_array()[..dimensions].iter().any(|&length| length <= 0.0)) {
        return Err(report.expected(&given.lengths, "positive lengths"));
    }
    let mut builders = spec.particles.iter().zip(files);
    let own = builders.find_map(|(builder, file)| own_box(report, system, builder, file).transpose()).transpose()?;
    // A file with no box still has an open one around its particles.
    let mut whole = spec.particles.iter().zip(files).filter(|(builder, _)| !matches!(builder, Builder::Molecules(_)));
    let around = whole.find_map(|(_, file)| file.as_ref()).map(|file| file.system.state.bounds);
    let Some(mut bounds) = own.or(given.lengths.map(SimulationBox::new)).or(around) else {
        let advice = "add `box: (lengths: (10, 10, 10))`, or start with a lattice or a file";
        return Err(report.error(place, format!("the box has no size; {advice}")));
    };

    bounds.lengths = given.lengths.unwrap_or(bounds.lengths);
    bounds.origin = given.origin.unwrap_or(bounds.origin);
    bounds.tilt = given.tilt.unwrap_or(bounds.tilt);
    bounds.periodic = given.periodic.unwrap_or(bounds.periodic);
    if dimensions == 2 {
        // Other programs give a flat box a thickness of 0 or 1, about z = 0, and call it periodic.
        for (field, usual) in [(&given.lengths, 1.0), (&given.origin, -0.5)] {
            if let Some(vector) = field.as_ref().filter(|vector| vector.z != 0.0 && vector.z != usual) {
                report.ineffective(&vector.z, "a box of two dimensions has no z")?;
            }
        }
        (bounds.origin.z, bounds.lengths.z, bounds.periodic[2]) = (-0.5, 1.0, false);
    }
    system.check_box(&bounds).map_err(report.blame(place))?;
    Ok(bounds)
}

/// The box that a builder would make if the scene gave none.
fn own_box(
    report: &Report,
    system: &System,
    builder: &Builder,
    file: &Option<Structure>,
) -> Result<Option<SimulationBox>> {
    let cube = |count: &Option<u64>, size: u64, density: Option<f64>| {
        if *count == Some(0) {
            return Err(report.expected(count, format_args!("a whole number from 1 to {MOST_PARTICLES}")));
        }
        let side = |(count, density): (u64, f64)| {
            libm::pow(count as f64 * size as f64 / density, 1.0 / system.dimensions as f64)
        };
        Ok(count.zip(density).map(side).map(DVec3::splat))
    };
    let lengths = match (builder, file) {
        (Builder::Molecules(own), _) => cube(&own.count, 1, own.density)?,
        (_, Some(file)) => return Ok(file.has_box.then_some(file.system.state.bounds)),
        (Builder::Lattice(own), _) => return lattice::bounds(report, own, system.dimensions),
        (Builder::Random(own), _) => cube(&own.count, 1, own.density)?,
        (Builder::Chains(own), _) => cube(&own.count, own.length, own.density)?,
        (Builder::Water(own), _) => water::lengths(system, own),
        _ => None,
    };
    Ok(lengths.map(SimulationBox::new))
}
