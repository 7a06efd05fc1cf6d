//! Fields and walls.

use glam::DVec3;

use super::formula_error;
use crate::error::Result;
use crate::expression::Law;
use crate::scene::draft::Draft;
use crate::scene::selection;
use crate::scene::syntax::{Node, Record};
use crate::system::{ExternalForce, Globals, Interaction, Reflector, Selection, System};

const AXES: [&str; 3] = ["x", "y", "z"];

pub(super) fn read(draft: &mut Draft, kind: &str, record: &Record) -> Result<Interaction> {
    let selection = record.maybe("selection", |node| selection::read(draft, node))?;
    let system = &draft.system;
    let (energy, globals) = match kind {
        "Gravity" => {
            uniform(system, record.need("acceleration")?, &format!("{:?}*mass*", system.units.inertia()), "g")?
        }
        "ElectricField" => uniform(system, record.need("field")?, "charge*", "e")?,
        "Push" => uniform(system, record.need("force")?, "", "f")?,
        "Wall" | "HarmonicWall" => wall(system, kind, record, selection)?,
        _ => {
            let node = record.need("energy")?;
            let (energy, globals) = (node.string()?, record.or("globals", Globals::new(), Node::globals)?);
            Law::bonded(&energy, 1, &ExternalForce::PARAMETERS, &globals)
                .map_err(|error| formula_error(node, error))?;
            (energy, globals)
        }
    };
    Ok(Interaction::External(ExternalForce { energy, globals, selection }))
}

/// A force that is `factor` times a vector, whose components are the globals `prefix` + x, y and z.
fn uniform(system: &System, node: Node, factor: &str, prefix: &str) -> Result<(String, Globals)> {
    let (vector, axes) = (node.vector(system.dimensions)?, &AXES[..system.dimensions]);
    let terms: Vec<String> = axes.iter().map(|axis| format!("{prefix}{axis}*{axis}1")).collect();
    let globals = axes.iter().zip(vector.to_array()).map(|(axis, value)| (format!("{prefix}{axis}"), value));
    Ok((format!("-{factor}({})", terms.join(" + ")), globals.collect()))
}

fn wall(system: &System, kind: &str, record: &Record, selection: Option<Selection>) -> Result<(String, Globals)> {
    let strengths: &[&str] = if kind == "Wall" { &["epsilon", "sigma"] } else { &["k"] };
    let strength = |name: &&str| Ok((format!("wall_{name}"), record.need(name)?.positive()?));
    let mut globals = strengths.iter().map(strength).collect::<Result<Globals>>()?;
    let mut terms = Vec::new();
    for face in faces(system, record)? {
        let (axis, side) = (AXES[face.axis], if face.keeps_above { "above" } else { "below" });
        let gap =
            if face.keeps_above { format!("({axis}1 - {axis}_above)") } else { format!("({axis}_below - {axis}1)") };
        globals.insert(format!("{axis}_{side}"), face.position);
        terms.push(if kind == "Wall" {
            check_side(system, record, face, selection, false)?;
            // Lennard-Jones up to its minimum, as a square so that nothing cancels where it ends.
            format!("wall_epsilon*max(2*(wall_sigma/{gap})^6 - 1, 0)^2")
        } else {
            format!("0.5*wall_k*min({gap}, 0)^2")
        });
    }
    Ok((terms.join(" + "), globals))
}

pub(super) fn add_reflectors(system: &mut System, record: &Record) -> Result<()> {
    for face in faces(system, record)? {
        check_side(system, record, face, None, true)?;
        system.reflectors.push(face);
    }
    system.check_box(&system.state.bounds).map_err(|error| record.node.blame(error))
}

/// The planes `above` and `below` which particles stay, or else the box's two faces.
fn faces(system: &System, record: &Record) -> Result<Vec<Reflector>> {
    let (node, bounds) = (record.need("axis")?, &system.state.bounds);
    let axis = node.axis(system.dimensions)?;
    if bounds.periodic[axis] {
        let flags: Vec<String> =
            (0..system.dimensions).map(|at| (bounds.periodic[at] && at != axis).to_string()).collect();
        return Err(node.error(format!("a wall needs an open axis; set `periodic: ({})` in `box`", flags.join(", "))));
    }
    if (0..3).any(|edge| bounds.periodic[edge] && bounds.edges().col(edge)[axis] != 0.0) {
        return Err(node.error("a periodic edge of the box is tilted through this wall"));
    }
    let ends = match [record.maybe("above", Node::number)?, record.maybe("below", Node::number)?] {
        [None, None] => [Some(bounds.origin[axis]), Some(bounds.origin[axis] + bounds.lengths[axis])],
        [Some(low), Some(high)] if low >= high => return Err(record.place("below").expected("more than `above`")),
        ends => ends,
    };
    let face = |(end, keeps_above): (Option<f64>, bool)| Some(Reflector { axis, position: end?, keeps_above });
    Ok(ends.into_iter().zip([true, false]).filter_map(face).collect())
}

/// Refuses a particle that starts behind the wall, or on it unless it `may_touch`.
fn check_side(
    system: &System,
    record: &Record,
    face: Reflector,
    among: Option<Selection>,
    may_touch: bool,
) -> Result<()> {
    let behind = |(position, &selections): (&DVec3, &u32)| {
        let gap = (position[face.axis] - face.position) * if face.keeps_above { 1.0 } else { -1.0 };
        (gap < 0.0 || (gap == 0.0 && !may_touch)) && among.is_none_or(|among| among.holds(selections))
    };
    let Some(index) = system.state.positions.iter().zip(&system.particles.selections).position(behind) else {
        return Ok(());
    };
    let (id, axis, place) = (system.particles.ids[index], AXES[face.axis], face.position);
    let advice = "move the wall, or give the builder a `region` or an `offset`";
    Err(record
        .node
        .error(format!("particle {id} starts on or behind the wall at {axis} = {place}; {advice}"))
        .involving([id]))
}
