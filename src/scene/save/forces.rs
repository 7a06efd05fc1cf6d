//! Forces as scene text: by the name of a built-in potential where the formula is one, and else typed out.

use indexmap::IndexMap;

use super::{AXES, block, ids, joined, quote, selection_field, tuple};
use crate::error::{Error, Result};
use crate::scene::forces::{POTENTIALS, Potential, Range, Tuples, absolute};
use crate::system::{
    BondedForce, BondedLaw, CmapGrid, CoulombForce, CoulombMethod, ExternalForce, Force, GayBerneForce, Interaction,
    PairCoefficients, PairForce, Reflector, Species, SpeciesPairs, System, Tail,
};

/// A force's kind and its fields.
type Written = (&'static str, Vec<String>);

pub(super) fn all(system: &System, tabulated: &IndexMap<String, String>) -> Result<Vec<String>> {
    let force = |(index, force): (usize, &Force)| {
        // The parts of one OpenMM force share its name, which those of a scene cannot.
        let name = match system.forces[..index].iter().filter(|other| other.name == force.name).count() {
            0 => force.name.clone(),
            earlier => format!("{} (part {})", force.name, earlier + 1),
        };
        let from_file = |kind| match tabulated.get(&force.name) {
            Some(fields) => Ok((kind, vec![fields.clone()])),
            None => Err(Error::input(format!("the tables of the force `{}` come from no file", force.name))),
        };
        let (kind, mut fields) = match &force.interaction {
            Interaction::Pair(force) => pair(system, force),
            Interaction::Table(_) => from_file("Table")?,
            Interaction::GayBerne(force) => gay_berne(system, force),
            Interaction::Eam(_) => from_file("Eam")?,
            Interaction::Coulomb(force) => coulomb(force),
            Interaction::Bonded(force) => bonded(system, force),
            Interaction::External(ExternalForce { energy, selection, .. }) => {
                let fields =
                    [Some(format!("energy: {}", quote(energy))), selection_field(system, "selection", *selection)];
                ("CustomExternal", fields.into_iter().flatten().collect())
            }
        };
        let globals = force.interaction.globals().filter(|globals| !globals.is_empty());
        fields.extend(globals.map(|globals| format!("globals: {globals:?}")));
        if let Interaction::Bonded(BondedForce { periodic: false, .. }) = force.interaction {
            fields.push("periodic: false".into());
        }
        fields.extend((name != kind).then(|| format!("name: {}", quote(&name))));
        fields.extend((force.group != 0).then(|| format!("group: {}", force.group)));
        Ok(format!("{kind}{}", block("()", fields)))
    };
    let walls = system.reflectors.iter().map(|&Reflector { axis, position, keeps_above }| {
        Ok(format!(
            "ReflectingWall(axis: {}, {}: {position:?})",
            AXES[axis],
            if keeps_above { "above" } else { "below" }
        ))
    });
    system.forces.iter().enumerate().map(force).chain(walls).collect()
}

/// Named values as the inside of a `{ ... }`.
fn values(names: &[impl AsRef<str>], values: impl IntoIterator<Item = f64>) -> String {
    joined(names.iter().zip(values).map(|(name, value)| format!("{}: {value:?}", quote(name.as_ref()))))
}

fn pair_fields(system: &System, names: &[impl AsRef<str>], pairs: &SpeciesPairs<PairCoefficients>) -> Vec<String> {
    let longest = pairs.iter().map(|pair| pair.cutoff).fold(0.0, f64::max);
    let entry = |(a, b): (usize, usize)| {
        let (pair, key) = (pairs.get(a, b), tuple([a, b].map(|index| &system.species[index].name)));
        let own_cutoff = (pair.cutoff != longest).then(|| format!("\"cutoff\": {:?}", pair.cutoff));
        let given = (!names.is_empty()).then(|| values(names, pair.values.iter().copied()));
        format!("{key}: {{ {} }}", joined(given.into_iter().chain(own_cutoff)))
    };
    let all = (0..pairs.species()).flat_map(|a| (a..pairs.species()).map(move |b| (a, b)));
    vec![format!("cutoff: {longest:?}"), format!("coeffs: {}", block("{}", all.map(entry)))]
}

fn pair(system: &System, force: &PairForce) -> Written {
    // Only Lennard-Jones has a tail, however its formula is spelt.
    let fits = |potential: &&Potential| {
        potential.on.is_none()
            && (potential.energy == force.energy || (force.tail.is_some() && potential.options.contains(&"tail")))
            && potential.names() == force.parameters
            && potential.options.contains(&"temperature") == force.dpd_temperature.is_some()
    };
    let kind = POTENTIALS.iter().find(fits).filter(|_| force.globals.is_empty()).map(|potential| potential.kind);
    let mut fields = pair_fields(system, &force.parameters, &force.pairs);
    fields.extend(kind.is_none().then(|| format!("energy: {}", quote(&force.energy))));
    fields.extend(force.shift.then(|| "shift: true".to_owned()));
    fields.extend(force.switch.map(|start| format!("switch: {start:?}")));
    fields.extend(force.tail.map(|tail| format!("tail: {}", if tail == Tail::OpenMm { "OpenMm" } else { "true" })));
    fields.extend(force.dpd_temperature.map(|temperature| format!("temperature: {temperature:?}")));
    (kind.unwrap_or("CustomPair"), fields)
}

fn gay_berne(system: &System, force: &GayBerneForce) -> Written {
    let GayBerneForce { gamma, upsilon, mu, wells, pairs, shift } = force;
    let well =
        |(species, depths): (&Species, &glam::DVec3)| format!("{}: {}", quote(&species.name), tuple(depths.to_array()));
    let mut fields = pair_fields(system, &["epsilon", "sigma"], pairs);
    fields.push(format!("gamma: {gamma:?}, upsilon: {upsilon:?}, mu: {mu:?}, shift: {shift}"));
    fields.push(format!("wells: {{ {} }}", joined(system.species.iter().zip(wells).map(well))));
    ("GayBerne", fields)
}

fn coulomb(&CoulombForce { cutoff, method, shift }: &CoulombForce) -> Written {
    let method = match method {
        CoulombMethod::Cut => format!("Cut, shift: {shift}"),
        CoulombMethod::Dsf { alpha } => format!("Dsf(alpha: {alpha:?})"),
        CoulombMethod::ReactionField { dielectric } => format!("ReactionField(dielectric: {dielectric:?})"),
        CoulombMethod::Pme { tolerance } => format!("Pme(tolerance: {tolerance:?})"),
    };
    ("Coulomb", vec![format!("cutoff: {cutoff:?}"), format!("method: {method}")])
}

fn bonded(system: &System, force: &BondedForce) -> Written {
    let mut rows_by_type = IndexMap::<&str, Vec<usize>>::new();
    force.row_names.iter().enumerate().for_each(|(row, name)| rows_by_type.entry(name).or_default().push(row));
    let on = Tuples::ALL.map(|family| family.1).into_iter().find(|&on| acts_by_type(system, force, on, &rows_by_type));
    let coefficients = |sets: &dyn Fn(&[usize]) -> String| {
        let entries = rows_by_type.iter().map(|(name, rows)| format!("{}: {}", quote(name), sets(rows)));
        format!("coeffs: {}", block("{}", entries))
    };
    let (kind, mut fields) = match &force.law {
        BondedLaw::Cmap(grids) => return cmap(system, force, grids),
        BondedLaw::Formula(energy) => {
            let fits =
                |potential: &&Potential| on.is_some() && potential.on == on && potential.is(energy, &force.parameters);
            if let Some(potential) = POTENTIALS.iter().find(fits).filter(|_| force.globals.is_empty() && force.periodic)
            {
                let mut fields = vec![coefficients(&|rows| built_in_sets(potential, force, rows))];
                fields.extend((potential.formula() != *energy).then(|| "signed: false".to_owned()));
                return (potential.kind, fields);
            }
            ("CustomBonded", vec![format!("energy: {}", quote(energy))])
        }
        BondedLaw::Wgsl { path, buffers, .. } => {
            let path = format!("path: {}, anchored: {}", quote(&absolute(path)), force.anchored);
            ("WgslBonded", vec![path, format!("buffers: {buffers:?}")])
        }
    };
    let set = |row: usize| format!("{{ {} }}", values(&force.parameters, force.rows[row].iter().copied()));
    let term = |(atoms, row)| format!("(atoms: [{}], params: {})", joined(ids(system, atoms)), set(row));
    fields.extend(match on.filter(|_| rows_by_type.len() == force.rows.len()) {
        Some(on) => vec![format!("on: {on:?}"), coefficients(&|rows| set(rows[0]))],
        None => vec![format!("terms: {}", block("[]", force.terms().map(term)))],
    });
    (kind, fields)
}

/// Whether the terms are just those that the force's types give on this family of tuples.
fn acts_by_type(system: &System, force: &BondedForce, on: Tuples, rows_by_type: &IndexMap<&str, Vec<usize>>) -> bool {
    let (names, mut terms) = (on.type_names(system), force.terms());
    let mut alike = on.arity() == force.arity && !rows_by_type.is_empty();
    on.visit(system, |atoms, kind| {
        alike =
            alike && rows_by_type.get(names[kind]).into_iter().flatten().all(|&row| terms.next() == Some((atoms, row)));
    });
    alike && terms.next().is_none()
}

fn built_in_sets(potential: &Potential, force: &BondedForce, rows: &[usize]) -> String {
    let set = |&row: &usize| {
        let as_written = |(&value, &(name, range)): (&f64, &(&str, Range))| {
            format!("{name}: {:?}", if range == Range::Degrees { value.to_degrees() } else { value })
        };
        format!("({})", joined(force.rows[row].iter().zip(potential.coefficients).map(as_written)))
    };
    if potential.series { format!("[{}]", joined(rows.iter().map(set))) } else { joined(rows.iter().map(set)) }
}

fn cmap(system: &System, force: &BondedForce, grids: &[CmapGrid]) -> Written {
    let map = |(index, grid): (usize, &CmapGrid)| {
        format!("\"{index}\": {:?}", grid.patches.iter().map(|patch| patch[0]).collect::<Vec<_>>())
    };
    let term = |(atoms, row): (_, usize)| {
        format!("(atoms: [{}], map: \"{}\")", joined(ids(system, atoms)), force.rows[row][0])
    };
    let (maps, terms) = (block("{}", grids.iter().enumerate().map(map)), block("[]", force.terms().map(term)));
    ("Cmap", vec![format!("maps: {maps}"), format!("terms: {terms}")])
}
