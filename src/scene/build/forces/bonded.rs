//! Formulas and shader functions on listed tuples of particles.

use indexmap::{IndexMap, IndexSet};

use super::attributes;
use super::cautions::check_names_are_read;
use super::coefficients::{in_order, named, unrestricted};
use super::coverage::Listed;
use super::data_file;
use super::family::{Built, Family, Setting};
use crate::error::Result;
use crate::expression::Law;
use crate::scene::build::inputs::absolute;
use crate::scene::build::lookup;
use crate::scene::build::report::Report;
use crate::scene::spec::{
    BondedKind, BondedPotential, CustomBonded, ForceKind, Potential, Range, Term, Tuples, Value, Values, WgslBonded,
};
use crate::scene::text_file::read_text;
use crate::system::{BondedForce, BondedLaw, Interaction, System};

pub(super) const FAMILY: Family = Family { build, describe };

const LONGEST_SNIPPET: u64 = 1 << 20;

/// The sets of values of each type, by name.
type TypeRows = IndexMap<String, Vec<Vec<f64>>>;

/// The fields by which a custom force says what it acts on: either `terms`, or `on` with `coeffs`.
struct Acting<'s> {
    force: &'s dyn Value,
    terms: &'s Option<Vec<Term>>,
    on: &'s Option<Tuples>,
    coeffs: &'s Option<IndexMap<String, Values>>,
}

fn build<'s>(setting: &Setting, system: &mut System, kind: &'s ForceKind) -> Result<Option<Built<'s>>> {
    let (force, types) = match kind {
        ForceKind::Bonded(own) => built_in(setting, system, own)?,
        ForceKind::CustomBonded(own) => custom(setting, system, own)?,
        ForceKind::WgslBonded(own) => wgsl(setting, system, own)?,
        _ => return Ok(None),
    };
    Ok(Some(Built { types, ..Interaction::Bonded(force).into() }))
}

fn built_in<'s>(setting: &Setting, system: &System, given: &'s BondedPotential) -> Result<(BondedForce, Listed<'s>)> {
    let (report, potential) = (setting.report, given.kind.potential());
    let on = potential.on.expect("a bonded potential acts on tuples");
    let asked = if let BondedKind::HarmonicImproper(own) = &given.kind { own.signed } else { None };
    // A data file's coefficients keep the meaning that they have in LAMMPS.
    let mut signed = asked.unwrap_or(given.coeffs.is_some());
    if setting.as_first_release && !signed && potential.unsigned.is_some() {
        report.warn_of_kept(given, "gave these impropers' angles a sign, which LAMMPS does not");
        signed = true;
    }
    let formula = potential.unsigned_formula().filter(|_| !signed).unwrap_or_else(|| potential.formula());
    let mut force = BondedForce::new(on.arity(), BondedLaw::Formula(formula), &potential.names());
    force.longest = potential.longest.map(str::to_owned);
    let types = match &given.coeffs {
        Some(coeffs) => type_rows(coeffs, |sets| match sets.len() == 1 || potential.series {
            true => sets.iter().map(|set| in_order(report, set, potential.coefficients, &[])).collect(),
            false => Err(report.expected(sets, "one set of coefficients for each type")),
        })?,
        None => from_data_files(setting, system, potential, on, given)?,
    };
    let names = given.coeffs.iter().flat_map(IndexMap::keys);
    let listed = add_typed_terms(system, &mut force, on, types, names);
    Ok((force, listed))
}

fn from_data_files(
    setting: &Setting,
    system: &System,
    potential: &Potential,
    on: Tuples,
    given: &BondedPotential,
) -> Result<TypeRows> {
    let (names, section) = (on.type_names(system), on.section());
    let rows = data_file::rows(setting.sections, potential, section.as_slice())?;
    if rows.is_empty() {
        let (kind, heading) = (potential.kind, section.map_or("Coeffs", |section| section.heading()));
        let message = format!("`{kind}` needs `coeffs`, since no data file has {heading} for it");
        return Err(setting.report.error(given, message));
    }
    Ok(rows.into_iter().map(|row| (names[row.row.types[0] as usize].to_owned(), row.sets)).collect())
}

fn custom<'s>(setting: &Setting, system: &System, given: &'s CustomBonded) -> Result<(BondedForce, Listed<'s>)> {
    let (CustomBonded { energy, terms, on, coeffs, globals, periodic }, report) = (given, setting.report);
    let acting = Acting { force: given, terms, on, coeffs };
    let (mut force, listed) = acting.build(setting, system, BondedLaw::Formula(energy.clone()))?;
    (force.globals, force.periodic) = (globals.clone(), *periodic);
    attributes::add_to_terms(system, energy, &mut force);
    let law = Law::bonded(energy, force.arity, &force.parameters, globals).map_err(report.blame_formula(energy))?;
    force.anchored = law.reads_coordinates();
    if !periodic && !law.reads_separations() {
        report.ineffective(periodic, "the formula has no `distance`, `angle` or `dihedral`")?;
    }
    check_names_are_read(report, energy, globals.keys().chain(acting.parameters()))?;
    Ok((force, listed))
}

fn wgsl<'s>(setting: &Setting, system: &System, given: &'s WgslBonded) -> Result<(BondedForce, Listed<'s>)> {
    let WgslBonded { path, terms, on, coeffs, globals, buffers, anchored, periodic } = given;
    let path = setting.inputs.find(setting.report, path)?;
    let law = BondedLaw::Wgsl { source: read_text(&path, LONGEST_SNIPPET)?, path, buffers: buffers.clone() };
    let (mut force, listed) = Acting { force: given, terms, on, coeffs }.build(setting, system, law)?;
    (force.globals, force.periodic) = (globals.clone(), *periodic);
    force.anchored = anchored.unwrap_or(force.anchored);
    Ok((force, listed))
}

impl<'s> Acting<'s> {
    /// The names of the force's parameters, which are those of its first set of values.
    fn parameters(&self) -> impl Iterator<Item = &'s String> {
        let by_term = self.terms.iter().flatten().map(|term| &term.params);
        by_term.chain(self.coeffs.iter().flat_map(IndexMap::values)).take(1).flat_map(IndexMap::keys)
    }

    fn build(&self, setting: &Setting, system: &System, law: BondedLaw) -> Result<(BondedForce, Listed<'s>)> {
        let report = setting.report;
        report.not_both(self.terms, self.on)?;
        report.not_both(self.terms, self.coeffs)?;
        let parameters: Vec<String> = self.parameters().cloned().collect();
        let coefficients = unrestricted(&parameters);
        let (force, listed) = match (self.terms, *self.on) {
            (Some(terms), _) => (explicit_terms(report, system, terms, &coefficients, law)?, Listed::default()),
            (_, Some(on)) => {
                let names = self.coeffs.iter().flat_map(IndexMap::keys);
                if on == Tuples::Particles {
                    names.clone().try_for_each(|name| setting.species.index(report, name).map(drop))?;
                }
                let types = match self.coeffs {
                    Some(coeffs) => type_rows(coeffs, |set| Ok(vec![in_order(report, set, &coefficients, &[])?]))?,
                    None => on.type_names(system).into_iter().map(|name| (name.to_owned(), vec![vec![]])).collect(),
                };
                let mut force = BondedForce::new(on.arity(), law, &[]);
                let listed = add_typed_terms(system, &mut force, on, types, names);
                (force, listed)
            }
            _ => {
                return Err(report.error(self.force, "say what this force acts on, with `terms: [...]` or `on: Bonds`"));
            }
        };
        Ok((BondedForce { parameters, ..force }, listed))
    }
}

fn explicit_terms(
    report: &Report,
    system: &System,
    terms: &Vec<Term>,
    coefficients: &[(&str, Range)],
    law: BondedLaw,
) -> Result<BondedForce> {
    let first = terms.first().ok_or_else(|| report.expected(terms, "at least one term"))?;
    let (arity, most) = (first.atoms.len(), BondedForce::MOST_ATOMS);
    if !(1..=most).contains(&arity) {
        return Err(report.error(&first.atoms, format!("a term has from 1 to {most} atoms, not {arity}")));
    }
    let mut force = BondedForce::new(arity, law, &[]);
    for term in terms {
        let atoms = term.atoms.iter().map(|id| lookup::particle(report, system, id)).collect::<Result<Vec<_>>>()?;
        if atoms.len() != arity {
            return Err(report.error(&term.atoms, format!("every term needs {arity} atoms, as the first has")));
        }
        force.add_term(&atoms, &in_order(report, &term.params, coefficients, &[])?);
    }
    Ok(force)
}

fn type_rows<G>(coeffs: &IndexMap<String, G>, rows: impl Fn(&G) -> Result<Vec<Vec<f64>>>) -> Result<TypeRows> {
    coeffs.iter().map(|(name, given)| Ok((name.clone(), rows(given)?))).collect()
}

/// Gives `force` a row for each set of values, and a term for each row of each tuple's type.
/// `given` are the names of the types as the scene has them.
fn add_typed_terms<'s>(
    system: &System,
    force: &mut BondedForce,
    on: Tuples,
    types: TypeRows,
    given: impl Iterator<Item = &'s String>,
) -> Listed<'s> {
    let names: IndexSet<&str> = on.type_names(system).into_iter().collect();
    let unknown = given.filter(|name| !names.contains(name.as_str())).map(|name| (on, name));
    let mut listed = Listed { known: Vec::new(), unknown: unknown.collect() };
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
    on.visit(system, |atoms, index| {
        for row in rows_of_type[index].clone() {
            force.atoms.extend(atoms);
            force.term_rows.push(row);
        }
    });
    listed
}

/// The indices of the rows of each type, by name.
type RowsByType<'a> = IndexMap<&'a str, Vec<usize>>;

/// By the name of a built-in potential where the formula is one, and else typed out.
fn describe(system: &System, interaction: &Interaction) -> Option<ForceKind> {
    let Interaction::Bonded(force) = interaction else { return None };
    let mut rows_by_type = RowsByType::new();
    force.row_names.iter().enumerate().for_each(|(row, name)| rows_by_type.entry(name).or_default().push(row));
    let on = Tuples::ALL.into_iter().find(|&on| acts_by_type(system, force, on, &rows_by_type));
    if let Some(potential) = on.and_then(|on| describe_built_in(force, on, &rows_by_type)) {
        return Some(potential.into());
    }
    let set = |row: usize| named(&force.parameters, &force.rows[row]);
    let on = on.filter(|_| rows_by_type.len() == force.rows.len());
    let coeffs = on.map(|_| rows_by_type.iter().map(|(&name, rows)| (name.to_owned(), set(rows[0]))).collect());
    let term = |(atoms, row)| Term { atoms: lookup::ids(system, atoms), params: set(row) };
    let terms = on.is_none().then(|| force.terms().map(term).collect());
    let (globals, periodic) = (force.globals.clone(), force.periodic);
    match &force.law {
        BondedLaw::Formula(energy) => {
            Some(CustomBonded { energy: energy.clone(), terms, on, coeffs, globals, periodic }.into())
        }
        BondedLaw::Wgsl { path, buffers, .. } => {
            let (path, buffers, anchored) = (absolute(path), buffers.clone(), Some(force.anchored));
            Some(WgslBonded { path, terms, on, coeffs, globals, buffers, anchored, periodic }.into())
        }
        BondedLaw::Cmap(_) => None,
    }
}

fn describe_built_in(force: &BondedForce, on: Tuples, rows_by_type: &RowsByType) -> Option<BondedPotential> {
    let BondedLaw::Formula(energy) = &force.law else { return None };
    let fits = |kind: &BondedKind| kind.potential().on == Some(on) && kind.potential().is(energy, &force.parameters);
    let mut kind = BondedKind::all().into_iter().find(fits).filter(|_| force.globals.is_empty() && force.periodic)?;
    let potential = kind.potential();
    if let BondedKind::HarmonicImproper(own) = &mut kind {
        own.signed = (potential.formula() != *energy).then_some(false);
    }
    let set = |&row: &usize| {
        let values = potential.coefficients.iter().zip(&force.rows[row]);
        values.map(|(&(name, range), &value)| (name, if range == Range::Degrees { value.to_degrees() } else { value }))
    };
    Some(BondedPotential::new(kind).coeffs(rows_by_type.iter().map(|(&name, rows)| (name, rows.iter().map(set)))))
}

/// Whether the terms are just those that the force's types give on these tuples.
fn acts_by_type(system: &System, force: &BondedForce, on: Tuples, rows_by_type: &RowsByType) -> bool {
    let (names, mut terms) = (on.type_names(system), force.terms());
    let mut alike = on.arity() == force.arity && !rows_by_type.is_empty();
    on.visit(system, |atoms, index| {
        let mut rows = rows_by_type.get(names[index]).into_iter().flatten();
        alike = alike && rows.all(|&row| terms.next() == Some((atoms, row)));
    });
    alike && terms.next().is_none()
}
