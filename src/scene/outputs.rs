//! The scene's `output`.

use std::path::{Component, Path, PathBuf};

use super::draft::Draft;
use super::selection;
use super::syntax::{Node, Record};
use crate::error::Result;
use crate::formats::TrajectoryWriter;
use crate::measure::Stages;
use crate::run::{Measurement, Output, Spacing};
use crate::system::System;

const KINDS: [&str; 10] = [
    "Thermo",
    "Trajectory",
    "Checkpoint",
    "Rdf",
    "Msd",
    "PressureTensor",
    "Gyration",
    "NematicOrder",
    "DensityProfile",
    "BondLength",
];
const MOST_BINS: u64 = 100_000;

/// What a scene writes if it does not say.
pub(super) fn default() -> Vec<Output> {
    vec![Output::Thermo { every: 1000, path: None }]
}

pub(super) fn read(draft: &mut Draft, scene: &Record) -> Result<Vec<Output>> {
    let Some(list) = scene.get("output") else { return Ok(default()) };
    let stage_count = scene.items("run")?.len();
    let mut outputs: Vec<Output> = Vec::new();
    for node in list.items()? {
        let output = read_output(draft, node, stage_count)?;
        if let Some(path) = output.path().filter(|&path| outputs.iter().any(|other| other.path() == Some(path))) {
            return Err(node.error(format!("two outputs write `{}`; give each its own `path`", path.display())));
        }
        outputs.push(output);
    }
    Ok(outputs)
}

fn read_output(draft: &mut Draft, node: Node, stage_count: usize) -> Result<Output> {
    let kind = node.kind("output", &KINDS)?;
    let own: &[&str] = match kind {
        "Thermo" | "Checkpoint" => &[],
        "Trajectory" => &["per_decade", "cycle", "selection", "per_atom"],
        "Rdf" => &["per_decade", "cycle", "selection", "start", "stage", "cutoff", "bins"],
        "DensityProfile" => &["per_decade", "cycle", "selection", "start", "stage", "axis", "bins"],
        "Msd" => &["per_decade", "cycle", "selection", "start", "remove_drift"],
        "PressureTensor" => &["per_decade", "cycle", "start"],
        _ => &["per_decade", "cycle", "selection", "start"],
    };
    let record = node.arguments(&[&["path", "every"], own].concat())?;
    if kind == "Thermo" {
        return Ok(Output::Thermo { every: record.need("every")?.count()?, path: record.maybe("path", read_path)? });
    }
    let path = read_path(record.need("path")?)?;
    let selection = record.maybe("selection", |node| selection::read(draft, node))?;
    Ok(match kind {
        "Checkpoint" => Output::Checkpoint { path, every: record.need("every")?.count()? },
        "Trajectory" => {
            TrajectoryWriter::check_path(&path).map_err(|error| record.place("path").error(error.message()))?;
            let per_atom = record.or("per_atom", false, Node::flag)?;
            if per_atom && TrajectoryWriter::is_dcd(&path) {
                draft.warn(record.place("per_atom"), "a DCD file has no room for `per_atom`; GSD has");
            }
            Output::Trajectory { path, spacing: read_spacing(&record)?, selection, per_atom }
        }
        _ => Output::Measurement {
            measurement: read_measurement(&draft.system, kind, &record, stage_count)?,
            path,
            spacing: read_spacing(&record)?,
            start: record.or("start", 0, Node::natural)?,
            selection,
        },
    })
}

fn read_path(node: Node) -> Result<PathBuf> {
    let text = node.string()?;
    if text.starts_with("~/") {
        return Err(node.error("only a shell knows `~`; write the folder out, or give it with `--out`"));
    }
    let path: PathBuf = Path::new(&text).components().filter(|part| *part != Component::CurDir).collect();
    if path.file_name().is_none() { Err(node.expected("the name of a file")) } else { Ok(path) }
}

fn read_spacing(record: &Record) -> Result<Spacing> {
    record.not_both("every", "per_decade")?;
    record.not_both("every", "cycle")?;
    Ok(match record.maybe("per_decade", |node| node.whole(1..=10_000))? {
        Some(count) => Spacing::Logarithmic { per_decade: count as u32, cycle: record.maybe("cycle", Node::count)? },
        None => Spacing::Every(record.need("every")?.count()?),
    })
}

fn read_measurement(system: &System, kind: &str, record: &Record, stage_count: usize) -> Result<Measurement> {
    let stages = read_stages(record, stage_count)?;
    let bins = record.or("bins", 100, |node| node.whole(1..=MOST_BINS))? as usize;
    let needs = |holds: bool, what: &str| match holds {
        true => Ok(()),
        false => Err(record.node.error(format!("`{kind}` needs {what}, and the scene has none"))),
    };
    Ok(match kind {
        "Rdf" => Measurement::Rdf { cutoff: read_range(system, record)?, bins, stages },
        "DensityProfile" => {
            Measurement::DensityProfile { axis: record.need("axis")?.axis(system.dimensions)?, bins, stages }
        }
        "Gyration" => {
            needs(system.particles.molecules.iter().any(|&molecule| molecule != 0), "particles with molecule ids")?;
            Measurement::Gyration
        }
        "NematicOrder" => {
            needs(
                !(system.state.orientations.is_empty() && system.topology.bonds.atoms.is_empty()),
                "shapes or bonds",
            )?;
            Measurement::NematicOrder
        }
        "BondLength" => needs(!system.topology.bonds.atoms.is_empty(), "bonds").map(|()| Measurement::BondLength)?,
        "PressureTensor" => Measurement::PressureTensor,
        _ => Measurement::Msd { remove_drift: record.maybe("remove_drift", Node::flag)? },
    })
}

/// The stages whose samples make up a table, in a run of `count` stages.
fn read_stages(record: &Record, count: usize) -> Result<Stages> {
    let Some(node) = record.get("stage") else {
        return Ok(if record.get("start").is_some() { Stages::All } else { Stages::Latest });
    };
    match node.natural()? as usize {
        number if (1..=count).contains(&number) => Ok(Stages::Only(number - 1)),
        _ => Err(node.expected(format_args!("the place of a stage in `run`, which has {count}, counted from 1"))),
    }
}

/// How far an `Rdf` looks: by default twice as far as the forces, where the box has room for that.
fn read_range(system: &System, record: &Record) -> Result<f64> {
    let (bounds, halves) = (&system.state.bounds, system.state.bounds.widths() / 2.0);
    let Some(node) = record.get("cutoff") else {
        let wish = if system.cutoff() > 0.0 { 2.0 * system.cutoff() } else { f64::MAX };
        return Ok(halves.to_array().into_iter().take(system.dimensions).fold(wish, f64::min));
    };
    let longest = glam::DVec3::select(bounds.periodic.into(), halves, glam::DVec3::MAX).min_element();
    match node.positive()? {
        cutoff if cutoff <= longest => Ok(cutoff),
        _ => Err(node.expected(format_args!("at most half the box's width, {longest}"))),
    }
}
