//! The species: those of the files first, in their order, then the scene's own, then water's.

use glam::DVec3;
use indexmap::{IndexMap, IndexSet};

use super::Builder;
use crate::error::{Result, suggestion};
use crate::formats::element_named;
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::{Species, Units};

/// Every pair of species has its own coefficients, so their number squared must stay small.
const MOST_SPECIES: usize = 2048;

/// What the scene says about a species, which overrides what a file says about each of its particles.
#[derive(Clone, Copy, Default)]
pub(super) struct Overrides {
    pub mass: Option<f64>,
    pub charge: Option<f64>,
    pub shape: Option<DVec3>,
}

/// Fills the system's species, and gives the overrides of each.
pub(super) fn settle(
    draft: &mut Draft,
    scene: &Record,
    builders: &[Builder],
    from_files: &[String],
) -> Result<Vec<Overrides>> {
    let units = draft.system.units;
    let mut all = IndexMap::new();
    // Where to point if the mass of a species is never given.
    let mut massless = IndexMap::new();
    for (builder, structure) in builders.iter().filter_map(|builder| Some((builder, builder.structure.as_ref()?))) {
        for (index, species) in structure.system.species.iter().enumerate() {
            all.entry(species.name.clone()).or_insert_with(|| (species.clone(), Overrides::default()));
            if structure.unknown_masses.contains(&index) {
                massless.insert(species.name.clone(), builder.record.node);
            }
        }
    }
    let water = draft.water.map(|(_, model)| model.species().to_vec()).unwrap_or_default();

    for (name, (key, node)) in scene.maybe("species", Node::open_record)?.into_iter().flat_map(|all| all.fields) {
        if name.is_empty() || name.contains(|letter: char| letter.is_whitespace() || letter.is_control()) {
            return Err(key.error("the name of a species must be one word, so that files can hold it"));
        }
        if draft.has_force_field && !from_files.contains(&name) {
            let advice = suggestion(&name, from_files.iter().map(String::as_str));
            return Err(key.error(format!("the OpenMM system has no species `{name}`{advice}")));
        }
        let record = node.record(&["mass", "charge", "radius", "color", "shape", "element"])?;
        let (species, overrides) = all.entry(name.clone()).or_insert_with(|| {
            let known = water.iter().find(|species| species.name == name).cloned();
            let known = known.or_else(|| element_species(&name, units, &record));
            let unknown = || {
                massless.insert(name.clone(), key);
                Species::new(&name, 1.0)
            };
            (known.unwrap_or_else(unknown), Overrides::default())
        });
        *overrides = describe(species, &record)?;
        if overrides.mass.is_some() {
            massless.shift_remove(&name);
        }
    }
    for species in water {
        all.entry(species.name.clone()).or_insert((species, Overrides::default()));
    }

    if let Some((name, node)) = massless.first().filter(|_| units != Units::Lj) {
        let stray = if from_files.contains(name) { &[][..] } else { from_files };
        let advice = suggestion(name, stray.iter().map(String::as_str));
        return Err(node.error(format!("`{name}` has no mass; add `{name:?}: (mass: ...)` to `species`{advice}")));
    }
    if all.len() > MOST_SPECIES {
        return Err(scene
            .place("species")
            .error(format!("{} species are over the limit of {MOST_SPECIES}", all.len())));
    }
    let overrides;
    (draft.system.species, overrides) = all.into_values().unzip();
    Ok(overrides)
}

/// Beside the species of a file, one that no particle has is likely meant for one of those, and so overrides nothing.
pub(super) fn warn_of_strays(draft: &mut Draft, scene: &Record, from_files: &[String]) -> Result<()> {
    let Some(given) = scene.maybe("species", Node::open_record)?.filter(|_| !from_files.is_empty()) else {
        return Ok(());
    };
    for (name, (key, _)) in given.fields.iter().filter(|(name, _)| !from_files.contains(name)) {
        if !draft.system.particles.species.contains(&(draft.species(*key)? as u32)) {
            let advice = suggestion(name, from_files.iter().map(String::as_str));
            draft.warn(*key, format!("no particle has the species `{name}`{advice}"));
        }
    }
    Ok(())
}

/// The names of the species that the builders' files bring.
pub(super) fn in_files(builders: &[Builder]) -> Vec<String> {
    let species = builders.iter().flat_map(|builder| &builder.structure).flat_map(|file| &file.system.species);
    species.map(|species| species.name.clone()).collect::<IndexSet<_>>().into_iter().collect()
}

/// A species that is named after an element, or says which it is, has its mass.
fn element_species(name: &str, units: Units, record: &Record) -> Option<Species> {
    let stated = record.get("element").and_then(|node| node.string().ok());
    let element = element_named(stated.as_deref().unwrap_or(name)).filter(|_| units != Units::Lj)?;
    let mass = record.get("mass").and_then(|node| node.number().ok()).unwrap_or(element.mass);
    let fits = stated.is_some() || (element.symbol == name && (mass - element.mass).abs() < 0.5);
    fits.then(|| Species { element: Some(element.symbol.to_owned()), ..Species::new(name, element.mass) })
}

fn describe(species: &mut Species, record: &Record) -> Result<Overrides> {
    let overrides = Overrides {
        mass: record.maybe("mass", Node::positive)?,
        charge: record.maybe("charge", Node::number)?,
        shape: record.maybe("shape", |node| node.per_axis(3, 0.0, Node::positive))?.map(DVec3::from_array),
    };
    species.mass = overrides.mass.unwrap_or(species.mass);
    species.charge = overrides.charge.unwrap_or(species.charge);
    species.shape = overrides.shape.or(species.shape);
    species.radius = record.maybe("radius", Node::positive)?.or(species.radius);
    species.color = record.maybe("color", read_color)?.or(species.color);
    if let Some(node) = record.get("element") {
        let element = element_named(&node.string()?).ok_or_else(|| node.expected("a chemical symbol"))?;
        species.element = Some(element.symbol.to_owned());
    }
    Ok(overrides)
}

fn read_color(node: Node) -> Result<[u8; 3]> {
    let text = node.string().unwrap_or_default();
    let digits = text.strip_prefix('#').and_then(|hex| hex.chars().map(|digit| digit.to_digit(16)).collect());
    let digits: Vec<u32> = digits.unwrap_or_default();
    match digits.len() {
        3 => Ok([0, 1, 2].map(|channel| (digits[channel] * 17) as u8)),
        6 => Ok([0, 2, 4].map(|first| (digits[first] * 16 + digits[first + 1]) as u8)),
        _ => Err(node.expected("a colour such as \"#4c9be8\"")),
    }
}
