//! Forces over listed particles.

use indexmap::IndexSet;
use rayon::prelude::*;

use super::lepton::Translator;
use super::xml::Element;
use super::{Lowering, parameters};
use crate::Result;
use crate::expression::Law;
use crate::formats::units_tag::Scale;
use crate::system::{BondedForce, BondedLaw, CmapGrid};

impl Lowering<'_> {
    /// Lowers a force of this `kind`, if it is a bonded one that jostle knows.
    pub(super) fn bonded(&self, force: Element, kind: &str) -> Result<Option<BondedForce>> {
        let (Scale { length, energy }, count) = (self.scale, self.system.len());
        let standard = |list: &str, arity: usize, law: &str, parameters: &[(&str, &str, f64)]| {
            let names: Vec<&str> = parameters.iter().map(|parameter| parameter.0).collect();
            let bonded =
                BondedForce { periodic: false, ..BondedForce::new(arity, BondedLaw::Formula(law.into()), &names) };
            let values = |term: Element| {
                parameters.iter().map(|&(_, attribute, unit)| Ok(unit * term.number(attribute)?)).collect()
            };
            fill(bonded, force.child(list)?, &particles(arity), count, values)
        };
        let mut bonded = match kind {
            "HarmonicBondForce" => {
                let parameters = [("k", "k", energy / (length * length)), ("r0", "d", length)];
                standard("Bonds", 2, "0.5*k*(distance(p1, p2) - r0)^2", &parameters)
            }
            "HarmonicAngleForce" => standard(
                "Angles",
                3,
                "0.5*k*(angle(p1, p2, p3) - theta0)^2",
                &[("k", "k", energy), ("theta0", "a", 1.0)],
            ),
            "PeriodicTorsionForce" => {
                let parameters = [("k", "k", energy), ("n", "periodicity", 1.0), ("phase", "phase", 1.0)];
                standard("Torsions", 4, "k*(1 + cos(n*dihedral(p1, p2, p3, p4) - phase))", &parameters)
            }
            "RBTorsionForce" => {
                let law = "c0 + c*(c1 + c*(c2 + c*(c3 + c*(c4 + c*c5)))); c = -cos(dihedral(p1, p2, p3, p4))";
                standard("Torsions", 4, law, &["c0", "c1", "c2", "c3", "c4", "c5"].map(|name| (name, name, energy)))
            }
            "CMAPTorsionForce" => cmap(force, energy, count),
            "CustomBondForce" => self.custom(force, "Bond", 2, &[("r", "distance(p1, p2)")]),
            "CustomAngleForce" => self.custom(force, "Angle", 3, &[("theta", "angle(p1, p2, p3)")]),
            "CustomTorsionForce" => self.custom(force, "Torsion", 4, &[("theta", "dihedral(p1, p2, p3, p4)")]),
            "CustomExternalForce" => self.custom(force, "Particle", 1, &[("x", "x1"), ("y", "y1"), ("z", "z1")]),
            "CustomCompoundBondForce" => {
                let arity = force.index("particles", BondedForce::MOST_ATOMS + 1)?.max(1) as usize;
                let names = coordinates(arity);
                self.custom(force, "Bond", arity, &names.iter().map(|name| (&**name, &**name)).collect::<Vec<_>>())
            }
            _ => return Ok(None),
        }?;
        bonded.periodic = bonded.periodic
            || force.flag("usesPeriodic")?
            || self.stay_close(&bonded, kind == "CustomCompoundBondForce");
        Ok(Some(bonded))
    }

    /// Whether each particle of every term stays close to the next, or to `all` the others.
    pub(super) fn stay_close(&self, force: &BondedForce, all: bool) -> bool {
        let (stiff_bonds, system) = (&self.stiff_bonds, &*self.system);
        force.atoms.par_chunks(force.arity).all(|atoms| {
            let partners = |at: usize| atoms[at + 1..].iter().take(if all { atoms.len() } else { 1 });
            (0..atoms.len()).all(|at| partners(at).all(|&other| stiff_bonds.keep_close(system, [atoms[at], other])))
        })
    }

    /// A force whose terms are each a `noun`. Its formula reads `variables`, each with its meaning in jostle.
    fn custom(&self, force: Element, noun: &str, arity: usize, variables: &[(&str, &str)]) -> Result<BondedForce> {
        let mut translator = Translator::new(self, force, coordinates(arity))?;
        let (names, attributes) = parameters(force, &format!("Per{noun}Parameters"))?;
        let parameters: Vec<String> = names.iter().map(|name| translator.declare(name)).collect::<Result<_>>()?;
        for &(name, meaning) in variables {
            translator.provide(name, if name == "theta" { meaning.into() } else { translator.nanometres(meaning) })?;
        }
        let energy = translator.energy(force.text("energy")?)?;
        let law =
            Law::bonded(&energy, arity, &parameters, &translator.globals).map_err(|error| translator.refuse(error))?;
        let bonded = BondedForce {
            parameters,
            globals: translator.globals,
            anchored: law.reads_coordinates(),
            periodic: !law.reads_separations(),
            ..BondedForce::new(arity, BondedLaw::Formula(energy), &[])
        };
        let atoms = if noun == "Particle" { vec!["index".into()] } else { particles(arity) };
        fill(bonded, force.child(&format!("{noun}s"))?, &atoms, self.system.len(), |term| term.numbers(&attributes))
    }
}

fn particles(arity: usize) -> Vec<String> {
    (1..=arity).map(|number| format!("p{number}")).collect()
}

fn coordinates(arity: usize) -> Vec<String> {
    (1..=arity).flat_map(|number| ["x", "y", "z"].map(|axis| format!("{axis}{number}"))).collect()
}

fn cmap(force: Element, energy: f64, count: usize) -> Result<BondedForce> {
    let grid = |map: Element| {
        let energies: Vec<f64> = map.children().map(|point| Ok(energy * point.number("e")?)).collect::<Result<_>>()?;
        CmapGrid::new(map.index("size", energies.len() + 1)? as usize, &energies)
            .map_err(|error| map.error(error.message()))
    };
    let grids: Vec<CmapGrid> = force.list("Maps").map(grid).collect::<Result<_>>()?;
    let (maps, atoms) = (grids.len(), ["a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4"].map(String::from));
    let bonded = BondedForce { periodic: false, ..BondedForce::new(8, BondedLaw::Cmap(grids), &["map"]) };
    fill(bonded, force.child("Torsions")?, &atoms, count, |term| Ok(vec![term.index("map", maps)?.into()]))
}

fn fill(
    force: BondedForce,
    list: Element,
    atoms: &[String],
    count: usize,
    values: impl Fn(Element) -> Result<Vec<f64>>,
) -> Result<BondedForce> {
    let mut terms = Terms::new(force);
    for term in list.children() {
        let indices: Vec<u32> = atoms.iter().map(|name| term.index(name, count)).collect::<Result<_>>()?;
        terms.add(&indices, &values(term)?);
    }
    Ok(terms.force)
}

/// Gathers terms, letting those with the same values share a row.
pub(in crate::formats) struct Terms {
    pub force: BondedForce,
    rows: IndexSet<Vec<u64>>,
}

impl Terms {
    pub fn new(force: BondedForce) -> Self {
        Self { force, rows: IndexSet::new() }
    }

    pub fn add(&mut self, atoms: &[u32], values: &[f64]) {
        let (row, fresh) = self.rows.insert_full(values.iter().map(|value| value.to_bits()).collect());
        if fresh {
            self.force.rows.push(values.to_vec());
        }
        self.force.atoms.extend(atoms);
        self.force.term_rows.push(row as u32);
    }
}
