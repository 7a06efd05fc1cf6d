//! The scene's `box`, `species` and `particles`.

mod bounds;
mod chains;
mod cover;
mod file;
mod grid;
mod lattice;
mod list;
mod melt;
mod placement;
mod scatter;
mod species;
mod water;

pub(super) use scatter::packing;
pub(super) use water::WaterModel;

use self::placement::Placement;
use super::draft::Draft;
use super::syntax::Record;
use crate::error::Result;
use crate::formats::Structure;
use crate::system::SimulationBox;

/// The most particles that the builders make.
const MOST_PARTICLES: u64 = 250_000_000;

/// One entry of `particles`.
struct Builder<'a> {
    kind: &'static str,
    record: Record<'a>,
    /// What a builder that reads a file found there.
    structure: Option<Structure>,
}

/// Settles the box and the species, for which all builders have a say, and then applies the builders in order.
pub(super) fn build<'a>(draft: &mut Draft<'a>, scene: &Record<'a>) -> Result<()> {
    let mut builders = scene.need("particles")?.list(|node| {
        let kind = node.kind("builder", &["Lattice", "Random", "Chains", "List", "File", "OpenMm", "Water"])?;
        let record = node.arguments(match kind {
            "Lattice" => lattice::FIELDS,
            "Random" => scatter::FIELDS,
            "Chains" => chains::FIELDS,
            "List" => list::FIELDS,
            "File" => file::FIELDS,
            "OpenMm" => file::OPENMM_FIELDS,
            _ => water::FIELDS,
        })?;
        let structure = matches!(kind, "File" | "OpenMm").then(|| file::read(draft, kind, &record)).transpose()?;
        if kind == "Water" {
            water::announce(draft, &record)?;
        }
        Ok(Builder { kind, record, structure })
    })?;
    if let Some(builder) = builders.iter().find(|builder| builder.kind == "OpenMm").filter(|_| builders.len() > 1) {
        return Err(builder.record.node.error("`OpenMm` brings a whole system, so it must be the only builder"));
    }

    draft.system.state.bounds = bounds::settle(draft, scene, &builders)?;
    let from_files = species::in_files(&builders);
    let overrides = species::settle(draft, scene, &builders, &from_files)?;
    draft.species_indices = draft.system.species.iter().map(|species| species.name.clone()).zip(0..).collect();
    let structures: Vec<_> = builders.iter_mut().map(|builder| builder.structure.take()).collect();
    let (mut chains, mut obstacles) = (Vec::new(), scatter::Obstacles::default());
    for (number, (Builder { kind, record, .. }, structure)) in builders.iter().zip(structures).enumerate() {
        let placement = Placement::read(draft, record, number)?;
        placement.warn_of_unused_density(draft)?;
        match (*kind, structure) {
            (_, Some(structure)) => file::add(draft, &placement, structure, &overrides),
            ("Lattice", _) => lattice::add(draft, &placement),
            ("Random", _) => scatter::add(draft, &placement, &mut obstacles),
            ("Chains", _) => {
                chains.push(placement);
                let more = builders.get(number + 1).is_some_and(|next| next.kind == "Chains");
                if more { Ok(()) } else { chains::add(draft, &std::mem::take(&mut chains)) }
            }
            ("List", _) => list::add(draft, record),
            _ => water::add(draft, &placement),
        }
        .map_err(|error| record.node.blame(error))?;
    }
    warn_of_replaced_velocity(draft, scene, &builders);
    file::warn_of_unfrozen(draft, scene)?;
    species::warn_of_strays(draft, scene, &from_files)
}

fn warn_of_replaced_velocity(draft: &mut Draft, scene: &Record, builders: &[Builder]) {
    let velocity = builders.iter().find_map(|builder| builder.record.get("velocity"));
    if let Some(node) = velocity.filter(|_| scene.get("velocities").is_some()) {
        draft.warn(node, "`velocity` has no effect: the scene's `velocities` replaces it; remove one of the two");
    }
}

impl Builder<'_> {
    /// The box that it would make if the scene gave none.
    fn own_box(&self, draft: &Draft) -> Result<Option<SimulationBox>> {
        let (record, dimensions) = (&self.record, draft.system.dimensions);
        let cube = |count: f64| {
            let side = |density: f64| libm::pow(count / density, 1.0 / dimensions as f64);
            record.maybe("density", |node| Ok(glam::DVec3::splat(side(node.positive()?))))
        };
        let count = |name: &str| record.need(name)?.whole(1..=MOST_PARTICLES).map(|count| count as f64);
        let lengths = match (self.kind, &self.structure) {
            (_, Some(structure)) => return Ok(structure.has_box.then_some(structure.system.state.bounds)),
            ("Lattice", _) => lattice::lengths(record, dimensions)?,
            ("Random", _) if record.get("count").is_some() => cube(count("count")?)?,
            ("Chains", _) if record.get("count").is_some() => cube(count("count")? * count("length")?)?,
            ("Water", _) => water::lengths(draft, record)?,
            _ => None,
        };
        Ok(lengths.map(SimulationBox::new))
    }
}
