//! The scene's `run`.

use glam::DVec3;

use super::draft::Draft;
use super::random::{Purpose, Stream};
use super::selection;
use super::syntax::{Node, Record};
use crate::error::{Result, suggestion};
use crate::system::{Coupling, Dynamics, Force, Interaction, Ramp, Stage};

/// The fields of `deform`, in the order of [`Stage::deform`].
pub(super) const DEFORMATIONS: [&str; 6] = ["lx", "ly", "lz", "xy", "xz", "yz"];

/// Each costs a GPU some milliseconds, however few its steps.
const MOST_STAGES: usize = 10_000;

pub(super) fn read(draft: &mut Draft, scene: &Record) -> Result<Vec<Stage>> {
    let mut lengths = draft.system.state.bounds.lengths;
    let mut stages = Vec::new();
    let nodes = scene.items("run")?;
    let advice = "a ramp `(from, to)` changes a temperature, a pressure or a global within one stage";
    draft.limit(&nodes, MOST_STAGES, "stages", advice)?;
    for node in nodes {
        let stage = read_stage(draft, node)?;
        if matches!(stage.dynamics, Dynamics::Brownian { propulsion, .. } if propulsion != 0.0) {
            give_headings(draft);
        }
        draft.system.check_stage(&stage).map_err(|error| node.blame(error))?;
        if let Some(rates) = stage.deform {
            lengths += DVec3::from_slice(&rates) * stage.dt * stage.steps as f64;
            if lengths.min_element() <= 0.0 {
                return Err(node.error("`deform` shrinks the box to nothing before this stage ends; lower the rate"));
            }
        }
        if stage.dynamics.temperature().is_some() && draft.system.forces.iter().any(is_thermostat) {
            draft.warn(node, "`Dpd` brings its own thermostat, so this stage has two; `Nve` is the usual choice");
        }
        stages.push(stage);
    }
    Ok(stages)
}

fn is_thermostat(force: &Force) -> bool {
    matches!(&force.interaction, Interaction::Pair(pair) if pair.dpd_temperature.is_some_and(|bath| bath > 0.0))
}

fn read_stage(draft: &mut Draft, node: Node) -> Result<Stage> {
    let kind = node.kind("stage", &["Minimize", "Nve", "Langevin", "NoseHoover", "Bussi", "Npt", "Brownian"])?;
    let own: &[&str] = match kind {
        "Minimize" => &["tolerance"],
        "Nve" => &["dt", "deform"],
        "Npt" => &["dt", "temperature", "tau", "pressure", "tau_p", "compressibility", "coupling", "thermostatted"],
        "Brownian" => &["dt", "temperature", "friction", "propulsion", "rotational_diffusion", "deform"],
        _ => &["dt", "temperature", "tau", "thermostatted", "deform"],
    };
    let record = node.arguments(&[&["steps"], own, &["frozen", "remap_frozen", "globals"]].concat())?;
    let steps = record.need("steps")?.natural()?;
    let dt = if kind == "Minimize" { 0.0 } else { record.need("dt")?.positive()? };
    let mut stage = Stage::new(read_dynamics(kind, &record)?, steps, dt);
    stage.frozen = record.maybe("frozen", |node| selection::read(draft, node))?;
    stage.thermostatted = record.maybe("thermostatted", |node| selection::read(draft, node))?;
    stage.deform = record.maybe("deform", read_deformation)?;
    stage.remap_frozen = record.maybe("remap_frozen", Node::flag)?;
    if stage.remap_frozen.is_some() && !stage.changes_box_around_frozen() {
        let message = "`remap_frozen` has no effect without `frozen` and a box that changes, by `Npt` or `deform`";
        return Err(record.place("remap_frozen").error(message));
    }
    for (name, (key, value)) in record.maybe("globals", Node::open_record)?.into_iter().flat_map(|ramps| ramps.fields) {
        let globals = draft.system.forces.iter().filter_map(|force| force.interaction.globals()).flatten();
        let known: Vec<&str> = globals.map(|(name, _)| name.as_str()).collect();
        if !known.contains(&name.as_str()) {
            return Err(key.error(format!("no force has a global `{name}`{}", suggestion(&name, known))));
        }
        stage.globals.insert(name, value.ramp(Node::number)?);
    }
    Ok(stage)
}

fn read_dynamics(kind: &str, record: &Record) -> Result<Dynamics> {
    let positive = |name: &str| record.need(name)?.positive();
    let temperature = || record.need("temperature")?.ramp(Node::not_negative);
    let couplings = [("Isotropic", Coupling::Isotropic), ("PerAxis", Coupling::PerAxis)];
    Ok(match kind {
        "Minimize" => Dynamics::Minimize { tolerance: record.or("tolerance", 0.0, Node::not_negative)? },
        "Langevin" => Dynamics::Langevin { temperature: temperature()?, tau: positive("tau")? },
        "NoseHoover" => Dynamics::NoseHoover { temperature: temperature()?, tau: positive("tau")? },
        "Bussi" => Dynamics::Bussi { temperature: temperature()?, tau: positive("tau")? },
        "Npt" => Dynamics::Npt {
            temperature: temperature()?,
            tau: positive("tau")?,
            pressure: read_pressure(record.need("pressure")?)?,
            tau_p: positive("tau_p")?,
            compressibility: positive("compressibility")?,
            coupling: record.or("coupling", Coupling::Isotropic, |node| node.choice("coupling", &couplings))?,
        },
        "Brownian" => Dynamics::Brownian {
            temperature: temperature()?,
            friction: positive("friction")?,
            propulsion: record.or("propulsion", 0.0, Node::number)?,
            rotational_diffusion: record.or("rotational_diffusion", 0.0, Node::not_negative)?,
        },
        _ => Dynamics::Nve,
    })
}

fn read_pressure(node: Node) -> Result<Ramp> {
    node.ramp(Node::number).map_err(|error| match node.entries().is_ok() || node.tuple::<3>("").is_ok() {
        true => {
            node.error("jostle has no pressure for each axis: `coupling: PerAxis` holds all three at one `pressure`")
        }
        false => error,
    })
}

fn read_deformation(node: Node) -> Result<[f64; 6]> {
    let record = node.record(&DEFORMATIONS)?;
    let mut rates = [0.0; 6];
    for (rate, name) in rates.iter_mut().zip(DEFORMATIONS) {
        *rate = record.or(name, 0.0, Node::number)?;
    }
    Ok(rates)
}

/// Turns each particle at random, unless the builders have turned some.
fn give_headings(draft: &mut Draft) {
    let system = &mut draft.system;
    if system.state.orientations.is_empty() {
        let mut stream = Stream::new(system.seed ^ system.salt(), Purpose::Headings, [0, 0]);
        system.state.orientations = (0..system.len()).map(|_| stream.rotation(system.dimensions)).collect();
        system.state.angular_momenta = vec![DVec3::ZERO; system.len()];
    }
}
