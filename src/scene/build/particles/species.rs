//! The species: those of the files first, in their order, then the scene's own, then water's.

use glam::DVec3;
use indexmap::{IndexMap, IndexSet};

use super::water::Model;
use crate::error::{Result, suggestion};
use crate::formats::{Structure, element_named};
use crate::scene::build::report::Report;
use crate::scene::spec::{self, Spec, Value, Water};
use crate::system::{Species, System, Units};

/// Every pair of species has its own coefficients, so their number squared must stay small.
const MOST_SPECIES: usize = 2048;

/// What the scene says about a species, which overrides what a file says about each of its particles.
#[derive(Clone, Copy, Default)]
pub(super) struct Overrides {
    pub mass: Option<f64>,
    pub charge: Option<f64>,
    pub shape: Option<DVec3>,
}

/// The species, and the overrides of each. `files` holds what each builder has read.
pub(super) fn settle(
    report: &Report,
    spec: &Spec,
    files: &[Option<Structure>],
    from_files: &[String],
    water: Option<&Water>,
) -> Result<(Vec<Species>, Vec<Overrides>)> {
    let mut all = IndexMap::new();
    // Where to point if the mass of a species is never given.
    let mut massless = IndexMap::<String, &dyn Value>::new();
    for (builder, file) in
        spec.particles.iter().zip(files).filter_map(|(builder, file)| Some((builder, file.as_ref()?)))
    {
        for (index, species) in file.system.species.iter().enumerate() {
            all.entry(species.name.clone()).or_insert_with(|| (species.clone(), Overrides::default()));
            if file.unknown_masses.contains(&index) {
                massless.insert(species.name.clone(), builder);
            }
        }
    }
    let water = water.map(|water| Model::of(water).species()).unwrap_or_default();

    for (name, given) in &spec.species {
        if name.is_empty() || name.contains(|letter: char| letter.is_whitespace() || letter.is_control()) {
            return Err(report.error(name, "the name of a species must be one word, so that files can hold it"));
        }
        if spec.has_force_field() && !from_files.contains(name) {
            let advice = suggestion(name, from_files.iter().map(String::as_str));
            return Err(report.error(name, format!("the OpenMM system has no species `{name}`{advice}")));
        }
        let (species, overrides) = all.entry(name.clone()).or_insert_with(|| {
            let known = water.iter().find(|species| species.name == *name).cloned();
            let known = known.or_else(|| element_species(name, spec.units, given));
            let unknown = || {
                massless.insert(name.clone(), name);
                Species::new(name, 1.0)
            };
            (known.unwrap_or_else(unknown), Overrides::default())
        });
        *overrides = Overrides { mass: given.mass, charge: given.charge, shape: given.shape };
        apply(report, species, given)?;
        if given.mass.is_some() {
            massless.shift_remove(name);
        }
    }
    for species in water {
        all.entry(species.name.clone()).or_insert((species, Overrides::default()));
    }

    if let Some((name, &place)) = massless.first().filter(|_| spec.units != Units::Lj) {
        let stray = if from_files.contains(name) { &[][..] } else { from_files };
        let advice = suggestion(name, stray.iter().map(String::as_str));
        let message = format!("`{name}` has no mass; add `{name:?}: (mass: ...)` to `species`{advice}");
        return Err(report.error(place, message));
    }
    if all.len() > MOST_SPECIES {
        return Err(report.error(&spec.species, format!("{} species are over the limit of {MOST_SPECIES}", all.len())));
    }
    Ok(all.into_values().unzip())
}

/// Beside the species of a file, one that no particle has is likely meant for one of those, and so overrides nothing.
pub(super) fn warn_of_strays(report: &Report, system: &System, spec: &Spec, from_files: &[String]) {
    for name in spec.species.keys().filter(|name| !from_files.is_empty() && !from_files.contains(name)) {
        let index = system.species.iter().position(|species| species.name == *name);
        if index.is_none_or(|index| !system.particles.species.contains(&(index as u32))) {
            let advice = suggestion(name, from_files.iter().map(String::as_str));
            report.warn(name, format!("no particle has the species `{name}`{advice}"));
        }
    }
}

/// The names of the species that the builders' files bring.
pub(super) fn in_files(files: &[Option<Structure>]) -> Vec<String> {
    let species = files.iter().flatten().flat_map(|file| &file.system.species);
    species.map(|species| species.name.clone()).collect::<IndexSet<_>>().into_iter().collect()
}

/// A species that is named after an element, or says which it is, has its mass.
fn element_species(name: &str, units: Units, given: &spec::Species) -> Option<Species> {
    let element = element_named(given.element.as_deref().unwrap_or(name)).filter(|_| units != Units::Lj)?;
    let mass = given.mass.unwrap_or(element.mass);
    let fits = given.element.is_some() || (element.symbol == name && (mass - element.mass).abs() < 0.5);
    fits.then(|| Species { element: Some(element.symbol.to_owned()), ..Species::new(name, element.mass) })
}

fn apply(report: &Report, species: &mut Species, given: &spec::Species) -> Result<()> {
    species.mass = given.mass.unwrap_or(species.mass);
    species.charge = given.charge.unwrap_or(species.charge);
    species.shape = given.shape.or(species.shape);
    species.radius = given.radius.or(species.radius);
    if let Some(text) = &given.color {
        species.color = Some(color(text).ok_or_else(|| report.expected(text, "a colour such as \"#4c9be8\""))?);
    }
    if let Some(symbol) = &given.element {
        let element = element_named(symbol).ok_or_else(|| report.expected(symbol, "a chemical symbol"))?;
        species.element = Some(element.symbol.to_owned());
    }
    Ok(())
}

fn color(text: &str) -> Option<[u8; 3]> {
    let digits: Vec<u32> = text.strip_prefix('#')?.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    match digits.len() {
        3 => Some([0, 1, 2].map(|channel| (digits[channel] * 17) as u8)),
        6 => Some([0, 2, 4].map(|first| (digits[first] * 16 + digits[first + 1]) as u8)),
        _ => None,
    }
}
