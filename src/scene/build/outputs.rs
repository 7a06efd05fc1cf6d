//! The scene's `output`.

use std::path::{Component, PathBuf};

use super::lookup::{self, SpeciesNames};
use super::report::Report;
use super::selection;
use crate::error::{Result, suggestion};
use crate::formats::TrajectoryWriter;
use crate::run::{Measurement, Output, Pmf, Spacing, Stages, Windows};
use crate::scene::spec::{self, MeasurementKind, Value, kind_of};
use crate::system::System;

const MOST_OUTPUTS: usize = 1000;

/// The system gains the selections that they spell out.
pub(super) fn build(
    report: &Report,
    species: &SpeciesNames,
    system: &mut System,
    spec: &spec::Spec,
) -> Result<Vec<Output>> {
    let all = &spec.output[..];
    report.limit(all, MOST_OUTPUTS, "outputs", "each keeps a file open")?;
    let mut outputs: Vec<Output> = Vec::new();
    for given in all {
        let output = match given {
            spec::Output::Thermo(own) => {
                Output::Thermo { every: own.every, path: own.path.as_ref().map(|own| path(report, own)).transpose()? }
            }
            spec::Output::Checkpoint(own) => Output::Checkpoint { path: path(report, &own.path)?, every: own.every },
            spec::Output::Trajectory(own) => {
                let path = path(report, &own.path)?;
                let selection = selection::resolve(report, species, system, own.selection.as_ref())?;
                TrajectoryWriter::check_path(&path).map_err(|error| report.error(&own.path, error.message()))?;
                if own.per_atom && TrajectoryWriter::holds_only_positions(&path) {
                    report.warn(&own.per_atom, "a DCD or XTC file has no room for `per_atom`; GSD has");
                }
                let spacing = spacing(report, given, [&own.every, &own.per_decade, &own.cycle])?;
                Output::Trajectory {
                    path,
                    spacing,
                    selection,
                    per_atom: own.per_atom,
                    structure: own.structure,
                    clusters: own.clusters,
                }
            }
            spec::Output::Measurement(own) => Output::Measurement {
                path: path(report, &own.path)?,
                selection: selection::resolve(report, species, system, own.selection.as_ref())?,
                measurement: measurement(report, system, own, spec.run.len(), spec.replicas.is_some())?,
                spacing: spacing(report, given, [&own.every, &own.per_decade, &own.cycle])?,
                start: own.start.unwrap_or(0),
            },
        };
        if let Some(path) = output.path().filter(|&path| outputs.iter().any(|other| other.path() == Some(path))) {
            let message = format!("two outputs write `{}`; give each its own `path`", path.display());
            return Err(report.error(given, message));
        }
        outputs.push(output);
    }
    Ok(outputs)
}

fn path(report: &Report, given: &PathBuf) -> Result<PathBuf> {
    if given.to_string_lossy().starts_with("~/") {
        return Err(report.error(given, "only a shell knows `~`; write the folder out, or give it with `--out`"));
    }
    let path: PathBuf = given.components().filter(|part| *part != Component::CurDir).collect();
    if path.file_name().is_none() { Err(report.expected(given, "the name of a file")) } else { Ok(path) }
}

fn spacing(report: &Report, output: &dyn Value, [every, per_decade, cycle]: [&Option<u64>; 3]) -> Result<Spacing> {
    report.not_both(every, per_decade)?;
    report.not_both(every, cycle)?;
    Ok(match *per_decade {
        Some(count) => Spacing::Logarithmic { per_decade: count as u32, cycle: *cycle },
        None => Spacing::Every(*report.need(output, every)?),
    })
}

fn measurement(
    report: &Report,
    system: &System,
    given: &spec::Measurement,
    stage_count: usize,
    has_replicas: bool,
) -> Result<Measurement> {
    let needs = |holds: bool, what: &str| match holds {
        true => Ok(()),
        false => Err(report.error(given, format!("`{}` needs {what}, and the scene has none", kind_of(given)))),
    };
    let stages = |stage: &Option<u64>| match *stage {
        None => Ok(if given.start.is_some() { Stages::All } else { Stages::Latest }),
        Some(number) if (1..=stage_count as u64).contains(&number) => Ok(Stages::Only(number as usize - 1)),
        Some(_) => {
            let what = format!("the place of a stage in `run`, which has {stage_count}, counted from 1");
            Err(report.expected(stage, what))
        }
    };
    let one_stage = |stage: &Option<u64>| if stage.is_some() { stages(stage) } else { Ok(Stages::Latest) };
    let free_energy = |stage, pmf| -> Result<Measurement> {
        needs(has_replicas, "`replicas`")?;
        Ok(Measurement::FreeEnergy { pmf, windows: Windows::default(), stages: one_stage(stage)? })
    };
    let has_bonds = !system.topology.bonds.atoms.is_empty();
    let measurement = match &given.kind {
        MeasurementKind::Rdf(own) => Measurement::Rdf {
            stages: stages(&own.stage)?,
            cutoff: rdf_range(report, system, &own.cutoff)?,
            bins: own.bins as usize,
        },
        MeasurementKind::DensityProfile(own) => Measurement::DensityProfile {
            stages: stages(&own.stage)?,
            axis: lookup::axis(report, system, &own.axis)?,
            bins: own.bins as usize,
        },
        MeasurementKind::Msd(own) => Measurement::Msd { remove_drift: own.remove_drift },
        MeasurementKind::Gyration => {
            needs(system.particles.molecules.iter().any(|&molecule| molecule != 0), "particles with molecule ids")?;
            Measurement::Gyration
        }
        MeasurementKind::NematicOrder => {
            needs(has_bonds || !system.state.orientations.is_empty(), "shapes or bonds")?;
            Measurement::NematicOrder
        }
        MeasurementKind::BondLength => needs(has_bonds, "bonds").map(|()| Measurement::BondLength)?,
        MeasurementKind::PressureTensor => Measurement::PressureTensor,
        MeasurementKind::Diffusion(own) => {
            Measurement::Diffusion { remove_drift: own.remove_drift, stages: one_stage(&own.stage)? }
        }
        MeasurementKind::SelfScattering(own) => {
            Measurement::SelfScattering { q: own.q, remove_drift: own.remove_drift, stages: one_stage(&own.stage)? }
        }
        MeasurementKind::VelocityCorrelation(own) => {
            Measurement::VelocityCorrelation { stages: one_stage(&own.stage)? }
        }
        MeasurementKind::Viscosity(own) => Measurement::Viscosity { stages: one_stage(&own.stage)? },
        MeasurementKind::SurfaceTension(own) => Measurement::SurfaceTension {
            axis: lookup::axis(report, system, &own.axis)?,
            interfaces: own.interfaces as u32,
        },
        MeasurementKind::StructureFactor(own) => {
            let spacing = (system.state.bounds.volume(system.dimensions) / system.len() as f64)
                .powf(1.0 / system.dimensions as f64);
            // Its last bits must not differ between machines, since a checkpoint holds it.
            let q_max = own.q_max.unwrap_or(f64::from((20.0 / spacing) as f32));
            Measurement::StructureFactor { q_max, bins: own.bins as usize, stages: stages(&own.stage)? }
        }
        MeasurementKind::VelocityProfile(own) => Measurement::VelocityProfile {
            stages: stages(&own.stage)?,
            axis: lookup::axis(report, system, &own.axis)?,
            bins: own.bins as usize,
        },
        MeasurementKind::StressProfile(own) => Measurement::StressProfile {
            stages: stages(&own.stage)?,
            axis: lookup::axis(report, system, &own.axis)?,
            bins: own.bins as usize,
        },
        MeasurementKind::CrystalStructure => Measurement::CrystalStructure,
        MeasurementKind::Clusters(own) => Measurement::Clusters { cutoff: own.cutoff },
        MeasurementKind::FreeEnergy(own) => free_energy(&own.stage, None)?,
        MeasurementKind::Pmf(own) => free_energy(&own.stage, Some(pmf(report, system, own)?))?,
        MeasurementKind::FreeEnergySurface(own) => {
            needs(system.metadynamics().next().is_some(), "a `Metadynamics` force")?;
            Measurement::FreeEnergySurface { force: own.force.clone() }
        }
    };
    if measurement.is_of_whole_box() && given.selection.is_some() {
        return Err(
            report.error(&given.selection, format!("`{}` is of the whole box; remove `selection`", kind_of(given)))
        );
    }
    Ok(measurement)
}

fn pmf(report: &Report, system: &System, given: &spec::Pmf) -> Result<Pmf> {
    let (variable, known) = (&given.variable, &system.variables.formulas);
    if !known.contains_key(variable) {
        let advice = suggestion(variable, known.keys().map(String::as_str));
        return Err(report.error(variable, format!("`{variable}` is not among the `variables`{advice}")));
    } else if given.from.zip(given.to).is_some_and(|(from, to)| from >= to) {
        return Err(report.expected(&given.to, "more than `from`"));
    }
    Ok(Pmf { variable: variable.clone(), bins: given.bins as usize, range: [given.from, given.to] })
}

/// How far an `Rdf` looks: by default twice as far as the forces, where the box has room for that.
fn rdf_range(report: &Report, system: &System, given: &Option<f64>) -> Result<f64> {
    let (bounds, halves) = (&system.state.bounds, system.state.bounds.widths() / 2.0);
    let longest = glam::DVec3::select(bounds.periodic.into(), halves, glam::DVec3::MAX).min_element();
    match *given {
        Some(cutoff) if cutoff <= longest => Ok(cutoff),
        Some(_) => Err(report.expected(given, format_args!("at most half the box's width, {longest}"))),
        None => {
            let wish = if system.cutoff() > 0.0 { 2.0 * system.cutoff() } else { f64::MAX };
            Ok(halves.to_array().into_iter().take(system.dimensions).fold(wish, f64::min))
        }
    }
}
