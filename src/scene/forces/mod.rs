//! The scene's `forces`, lowered to formulas and tables.

mod bonded;
mod cautions;
mod connections;
mod data_file;
mod external;
mod first_release;
mod pair;
mod potentials;
mod styles;
mod tabulated;

pub(super) use connections::{Listed, Tuples, check_coverage};
pub(crate) use potentials::Range;
#[cfg(feature = "viewer")]
pub(crate) use potentials::coefficient_ranges;
pub(super) use potentials::{POTENTIALS, Potential};
pub(super) use tabulated::absolute;

use super::draft::Draft;
use super::syntax::{Document, Node, Record};
use crate::error::Result;
use crate::expression::{Budget, FormulaError};
use crate::system::{Force, Interaction, System};

/// The kinds that are not rows of [`POTENTIALS`], with their fields.
const OTHER_KINDS: [(&str, &[&str]); 15] = [
    ("CustomPair", &["energy", "cutoff", "shift", "switch", "coeffs", "globals"]),
    ("Table", &["cutoff", "shift", "coeffs"]),
    ("GayBerne", &["cutoff", "shift", "mix", "gamma", "upsilon", "mu", "wells", "coeffs"]),
    ("Eam", &["path", "elements"]),
    ("Coulomb", &["cutoff", "method", "shift"]),
    ("CustomBonded", &["energy", "terms", "on", "coeffs", "globals", "periodic"]),
    ("WgslBonded", &["path", "terms", "on", "coeffs", "globals", "buffers", "anchored", "periodic"]),
    ("Cmap", &["maps", "terms", "periodic"]),
    ("Gravity", &["acceleration", "selection"]),
    ("ElectricField", &["field", "selection"]),
    ("Push", &["force", "selection"]),
    ("Wall", &["axis", "above", "below", "epsilon", "sigma", "selection"]),
    ("HarmonicWall", &["axis", "above", "below", "k", "selection"]),
    ("ReflectingWall", &["axis", "above", "below"]),
    ("CustomExternal", &["energy", "globals", "selection"]),
];

/// A bonded type that a force lists and nothing has.
struct UnknownType<'a> {
    on: Tuples,
    name: String,
    key: Node<'a>,
}

/// Adds the scene's forces to the system, and gives the bonded types that they list.
pub(super) fn read<'a>(draft: &mut Draft, scene: &Record<'a>) -> Result<Listed<'a>> {
    let mut listed = Listed::default();
    if draft.loading.as_first_release {
        first_release::relax_sections(draft);
    }
    listed.add_idle_types(draft);
    let (nodes, mut budget) = (scene.items("forces")?, Budget::default());
    Budget::check_count(nodes.len()).map_err(|error| scene.place("forces").blame(error))?;
    let brought = draft.system.forces.iter().try_for_each(|force| budget.admit(force));
    brought.map_err(|error| scene.place("particles").blame(error))?;
    for &node in &nodes {
        let before = draft.system.forces.len();
        add(draft, scene, node, &mut listed)?;
        draft.system.forces[before..]
            .iter()
            .try_for_each(|force| budget.admit(force))
            .map_err(|error| node.blame(error))?;
    }
    if let Some((water, _)) = draft.water {
        add_for_water(draft, scene).map_err(|error| water.error(error.message()))?;
    }
    data_file::check_pair_styles(draft, &nodes).or_else(|error| draft.refuse_unless_stored(error))?;
    if draft.has_force_field {
        draft.system.check().map_err(|error| scene.place("particles").blame(error))?;
    }
    cautions::warn(draft, scene, &nodes);
    Ok(listed)
}

fn add<'a>(draft: &mut Draft, scene: &Record, node: Node<'a>, listed: &mut Listed<'a>) -> Result<()> {
    let kinds = POTENTIALS.iter().map(|potential| potential.kind).chain(OTHER_KINDS.map(|other| other.0));
    let kind = node.kind("force", &kinds.collect::<Vec<_>>())?;
    let potential = Potential::named(kind);
    let fields = match potential {
        Some(Potential { on: None, options, .. }) => [&["cutoff", "shift", "switch", "coeffs"], *options].concat(),
        Some(Potential { options, .. }) => [&["coeffs"], *options].concat(),
        None => OTHER_KINDS.iter().filter(|other| other.0 == kind).flat_map(|other| other.1).copied().collect(),
    };
    if kind == "ReflectingWall" {
        return external::add_reflectors(&mut draft.system, &node.arguments(&fields)?);
    }
    let record = node.arguments(&[&fields[..], &["name", "group"]].concat())?;
    let name = record.or("name", kind.to_owned(), Node::string)?;
    if name.is_empty() || name.contains(char::is_control) {
        return Err(record.place("name").expected("one line of text"));
    }
    if draft.system.forces.iter().any(|force| force.name == name) {
        return Err(record
            .place("name")
            .error(format!("two forces are called `{name}`; give this one another `name`")));
    }
    let group = record.or("group", 0, |node| node.whole(0..=31))? as u8;

    if fields.contains(&"cutoff") && kind != "Coulomb" {
        // A pair's coefficients are held a few times over while they are mixed and laid out.
        const BYTES_PER_PAIR: f64 = 300.0;
        let species = draft.system.species.len();
        let bytes = 0.5 * (species * species) as f64 * BYTES_PER_PAIR;
        crate::memory::check(bytes, format_args!("the pairs of {species} species"))
            .map_err(|error| node.blame(error))?;
    }
    let interaction = match (kind, potential) {
        (_, Some(potential @ Potential { on: None, .. })) => pair::built_in(draft, &record, potential),
        (_, Some(potential @ Potential { on: Some(on), .. })) => {
            bonded::built_in(draft, &record, potential, *on, listed)
        }
        ("CustomPair", _) => pair::custom(draft, &record),
        ("GayBerne", _) => pair::gay_berne(draft, &record),
        ("Coulomb", _) => pair::coulomb(&record),
        ("Table", _) => tabulated::table(draft, &record, &name),
        ("Eam", _) => tabulated::eam(draft, scene, &record, &name),
        ("CustomBonded", _) => bonded::custom(draft, &record, listed),
        ("WgslBonded", _) => bonded::wgsl(draft, &record, listed),
        ("Cmap", _) => bonded::cmap(draft, &record),
        _ => external::read(draft, kind, &record),
    };
    let force = Force { name, group, interaction: interaction.map_err(|error| node.blame(error))? };
    cautions::check_use(draft, &record, &force.interaction)?;
    let system = &mut draft.system;
    system.check_force(&force).map_err(|error| node.blame(error))?;
    system.forces.push(force);
    system.check_box(&system.state.bounds).map_err(|error| node.blame(error))
}

fn has_force(system: &System, is_wanted: fn(&Interaction) -> bool) -> bool {
    system.forces.iter().any(|force| is_wanted(&force.interaction))
}

/// Gives water the customary pair forces, where the scene has none of their kind.
fn add_for_water(draft: &mut Draft, scene: &Record) -> Result<()> {
    const CUTOFF_IN_ANGSTROMS: f64 = 9.0;
    let cutoff = CUTOFF_IN_ANGSTROMS * draft.system.units.angstrom().unwrap_or(1.0);
    let closed = draft.system.state.bounds.periodic == [true; 3];
    let method = if closed { "Pme" } else { "ReactionField" };
    let mut wanted = Vec::new();
    if !has_force(&draft.system, |interaction| matches!(interaction, Interaction::Pair(_) | Interaction::Table(_))) {
        wanted.push(format!("LennardJones(cutoff: {cutoff}, tail: {closed})"));
    }
    if !has_force(&draft.system, |interaction| matches!(interaction, Interaction::Coulomb(_))) {
        wanted.push(format!("Coulomb(cutoff: {cutoff}, method: {method})"));
    }
    wanted
        .iter()
        .try_for_each(|text| add(draft, scene, Document { path: "".as_ref(), text }.root()?, &mut Listed::default()))
}

/// Points at the place inside a formula where it went wrong.
fn formula_error(formula: Node, error: FormulaError) -> crate::Error {
    formula.inside(error.offset).error(error.message)
}

/// Reads one set of `coefficients` from a record that may hold `extra` fields too.
fn read_values<'a>(node: Node<'a>, coefficients: &[(&str, Range)], extra: &[&str]) -> Result<(Vec<f64>, Record<'a>)> {
    let names: Vec<&str> = coefficients.iter().map(|coefficient| coefficient.0).chain(extra.iter().copied()).collect();
    let record = node.record(&names)?;
    let values = coefficients.iter().map(|(name, range)| range.read(record.need(name)?)).collect::<Result<_>>()?;
    Ok((values, record))
}

/// The names of a custom force's parameters, which are those of its first set of values.
fn parameter_names(first: Option<Node>) -> Result<Vec<String>> {
    first.map_or(Ok(Vec::new()), |node| Ok(node.open_record()?.fields.into_keys().collect()))
}

fn unrestricted(names: &[String]) -> Vec<(&str, Range)> {
    names.iter().map(|name| (name.as_str(), Range::Any)).collect()
}
