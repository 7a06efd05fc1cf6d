//! Forces on listed tuples of particles.

use indexmap::IndexMap;

use super::{Listed, Potential, Range, Tuples, UnknownType};
use super::{data_file, first_release, formula_error, parameter_names, read_values, unrestricted};
use crate::error::{Result, suggestion};
use crate::expression::Law;
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::{BondedForce, BondedLaw, CmapGrid, Globals, Interaction, System};

const LONGEST_SNIPPET: u64 = 1 << 20;

/// The sets of values of each type, by name.
type TypeRows = IndexMap<String, Vec<Vec<f64>>>;

pub(super) fn built_in<'a>(
    draft: &mut Draft,
    record: &Record<'a>,
    potential: &Potential,
    on: Tuples,
    listed: &mut Listed<'a>,
) -> Result<Interaction> {
    // A data file's coefficients keep the meaning that they have in LAMMPS.
    let mut signed = record.or("signed", record.get("coeffs").is_some(), Node::flag)?;
    if draft.loading.as_first_release && !signed && potential.unsigned.is_some() {
        first_release::warn(draft, record.node, "gave these impropers' angles a sign, which LAMMPS does not");
        signed = true;
    }
    let formula = potential.unsigned_formula().filter(|_| !signed).unwrap_or_else(|| potential.formula());
    let mut force = BondedForce::new(on.arity(), BondedLaw::Formula(formula), &potential.names());
    force.longest = potential.longest.map(str::to_owned);
    let types = match record.get("coeffs") {
        Some(node) => read_types(draft, node, on, potential.coefficients, potential.series, listed)?,
        None => {
            let (names, section) = (on.type_names(&draft.system), on.section());
            let rows = data_file::rows(draft, potential, section.as_slice())?;
            if rows.is_empty() {
                let (kind, heading) = (potential.kind, section.map_or("Coeffs", |section| section.heading()));
                return Err(record
                    .node
                    .error(format!("`{kind}` needs `coeffs`, since no data file has {heading} for it")));
            }
            rows.into_iter().map(|row| (names[row.row.types[0] as usize].to_owned(), row.sets)).collect()
        }
    };
    add_typed_terms(&draft.system, &mut force, on, types, listed);
    Ok(Interaction::Bonded(force))
}

pub(super) fn custom<'a>(draft: &mut Draft, record: &Record<'a>, listed: &mut Listed<'a>) -> Result<Interaction> {
    let node = record.need("energy")?;
    let energy = node.string()?;
    let mut force = read_terms(draft, record, BondedLaw::Formula(energy.clone()), listed)?;
    let law = Law::bonded(&energy, force.arity, &force.parameters, &force.globals);
    let law = law.map_err(|error| formula_error(node, error))?;
    force.anchored = law.reads_coordinates();
    if !force.periodic && !law.reads_separations() {
        draft.ineffective(record.place("periodic"), "the formula has no `distance`, `angle` or `dihedral`")?;
    }
    Ok(Interaction::Bonded(force))
}

pub(super) fn wgsl<'a>(draft: &mut Draft, record: &Record<'a>, listed: &mut Listed<'a>) -> Result<Interaction> {
    let node = record.need("path")?;
    let path = draft.input(node)?;
    let source = crate::scene::read_text(&path, LONGEST_SNIPPET)?;
    let given = record.maybe("buffers", Node::open_record)?.into_iter().flat_map(|buffers| buffers.fields);
    let buffers = given.map(|(name, (_, values))| Ok((name, values.list(Node::number)?))).collect::<Result<_>>()?;
    let mut force = read_terms(draft, record, BondedLaw::Wgsl { path, source, buffers }, listed)?;
    force.anchored = record.or("anchored", force.anchored, Node::flag)?;
    Ok(Interaction::Bonded(force))
}

/// Reads either `terms`, or `on` with `coeffs`.
fn read_terms<'a>(draft: &Draft, record: &Record<'a>, law: BondedLaw, listed: &mut Listed<'a>) -> Result<BondedForce> {
    record.not_both("terms", "on")?;
    record.not_both("terms", "coeffs")?;
    let mut force = match (record.get("terms"), record.get("on")) {
        (Some(terms), _) => read_explicit_terms(draft, terms, law)?,
        (_, Some(on)) => {
            let on = on.choice("family of terms", &Tuples::ALL)?;
            let entries = record.or("coeffs", Vec::new(), Node::entries)?;
            let parameters = parameter_names(entries.first().map(|entry| entry.1))?;
            let types = match record.get("coeffs") {
                Some(node) => read_types(draft, node, on, &unrestricted(&parameters), false, listed)?,
                None => on.type_names(&draft.system).into_iter().map(|name| (name.to_owned(), vec![vec![]])).collect(),
            };
            let mut force = BondedForce { parameters, ..BondedForce::new(on.arity(), law, &[]) };
            add_typed_terms(&draft.system, &mut force, on, types, listed);
            force
        }
        _ => return Err(record.node.error("say what this force acts on, with `terms: [...]` or `on: Bonds`")),
    };
    force.globals = record.or("globals", Globals::new(), Node::globals)?;
    force.periodic = record.or("periodic", true, Node::flag)?;
    Ok(force)
}

fn read_explicit_terms(draft: &Draft, node: Node, law: BondedLaw) -> Result<BondedForce> {
    let terms = node.list(|term| term.record(&["atoms", "params"]))?;
    let first = terms.first().ok_or_else(|| node.expected("at least one term"))?;
    let (arity, most) = (first.need("atoms")?.items()?.len(), BondedForce::MOST_ATOMS);
    if !(1..=most).contains(&arity) {
        return Err(first.place("atoms").error(format!("a term has from 1 to {most} atoms, not {arity}")));
    }
    let parameters = parameter_names(first.get("params"))?;
    let (coefficients, mut force) = (unrestricted(&parameters), BondedForce::new(arity, law, &[]));
    for term in &terms {
        let atoms = term.need("atoms")?.list(|id| draft.particle(id))?;
        if atoms.len() != arity {
            return Err(term.place("atoms").error(format!("every term needs {arity} atoms, as the first has")));
        }
        let values = match term.get("params") {
            None if coefficients.is_empty() => Vec::new(),
            _ => read_values(term.need("params")?, &coefficients, &[])?.0,
        };
        force.add_term(&atoms, &values);
    }
    Ok(BondedForce { parameters, ..force })
}

fn read_types<'a>(
    draft: &Draft,
    node: Node<'a>,
    on: Tuples,
    coefficients: &[(&str, Range)],
    series: bool,
    listed: &mut Listed<'a>,
) -> Result<TypeRows> {
    let known: std::collections::HashSet<&str> = on.type_names(&draft.system).into_iter().collect();
    let mut types = TypeRows::new();
    for (name, (key, value)) in node.open_record()?.fields {
        if on == Tuples::Particles {
            draft.species(key)?;
        } else if !known.contains(name.as_str()) {
            listed.unknown.push(UnknownType { on, name: name.clone(), key });
        }
        let read = |set| read_values(set, coefficients, &[]).map(|read| read.0);
        types.insert(name, if series && value.opens_with('[') { value.list(read)? } else { vec![read(value)?] });
    }
    Ok(types)
}

/// Gives `force` a row for each set of values, and a term for each row of each tuple's type.
fn add_typed_terms(system: &System, force: &mut BondedForce, on: Tuples, types: TypeRows, listed: &mut Listed) {
    let names: indexmap::IndexSet<&str> = on.type_names(system).into_iter().collect();
    let mut rows_of_type = vec![0..0; names.len()];
    for (name, sets) in types {
        let first = force.rows.len();
        force.rows.extend(sets);
        if let Some(index) = names.get_index_of(name.as_str()) {
            rows_of_type[index] = first as u32..force.rows.len() as u32;
            listed.known.push((on, index));
        }
        force.row_names.resize(force.rows.len(), name);
    }
    on.visit(system, |atoms, kind| {
        for row in rows_of_type[kind].clone() {
            force.atoms.extend(atoms);
            force.term_rows.push(row);
        }
    });
}

pub(super) fn cmap(draft: &Draft, record: &Record) -> Result<Interaction> {
    let maps = record.need("maps")?.open_record()?.fields;
    let grid = |&(_, node): &(Node, Node)| {
        let energies = node.list(Node::number)?;
        CmapGrid::new(energies.len().isqrt(), &energies).map_err(|error| node.blame(error))
    };
    let mut force = BondedForce::new(8, BondedLaw::Cmap(maps.values().map(grid).collect::<Result<_>>()?), &["map"]);
    force.periodic = record.or("periodic", true, Node::flag)?;
    force.rows = (0..maps.len()).map(|index| vec![index as f64]).collect();
    for node in record.need("terms")?.items()? {
        let term = node.record(&["atoms", "map"])?;
        let name = term.need("map")?.string()?;
        let Some(row) = maps.get_index_of(&name) else {
            let advice = suggestion(&name, maps.keys().map(String::as_str));
            return Err(term.place("map").error(format!("there is no map `{name}`{advice}")));
        };
        match &term.need("atoms")?.list(|id| draft.particle(id))?[..] {
            chain if chain.len() == 5 => force.atoms.extend(chain[..4].iter().chain(&chain[1..])),
            both if both.len() == 8 => force.atoms.extend(both),
            _ => return Err(term.place("atoms").expected("five ids in a row, or the eight of two dihedrals")),
        }
        force.term_rows.push(row as u32);
    }
    Ok(Interaction::Bonded(force))
}
