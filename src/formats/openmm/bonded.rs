//! Forces over listed particles.

use indexmap::IndexSet;

use super::xml::Element;
use super::{Scale, bad_formula, formula, globals, parameters, refuse_lists};
use crate::Result;
use crate::expression::Law;
use crate::system::{BondedForce, BondedLaw, CmapGrid};

/// Lowers a force of this `kind` among `count` particles, if it is a bonded one that jostle knows.
pub(super) fn lower(force: Element, kind: &str, scale: Scale, count: usize) -> Result<Option<BondedForce>> {
    let Scale { length, energy } = scale;
    let standard = |list: &str, arity: usize, law: &str, parameters: &[(&str, &str, f64)]| {
        let names: Vec<&str> = parameters.iter().map(|parameter| parameter.0).collect();
        let bonded = BondedForce::new(arity, BondedLaw::Formula(law.into()), &names);
        let values =
            |term: Element| parameters.iter().map(|&(_, attribute, unit)| Ok(unit * term.number(attribute)?)).collect();
        fill(bonded, force.child(list)?, &particles(arity), count, values)
    };
    let custom = |noun: &str, arity: usize, definitions: &[String]| {
        let atoms = if noun == "Particle" { vec!["index".into()] } else { particles(arity) };
        custom(force, noun, &atoms, formula(force.text("energy")?, scale, definitions), count)
    };
    let bonded = match kind {
        "HarmonicBondForce" => {
            let parameters = [("k", "k", energy / (length * length)), ("r0", "d", length)];
            standard("Bonds", 2, "0.5*k*(distance(p1, p2) - r0)^2", &parameters)
        }
        "HarmonicAngleForce" => {
            standard("Angles", 3, "0.5*k*(angle(p1, p2, p3) - theta0)^2", &[("k", "k", energy), ("theta0", "a", 1.0)])
        }
        "PeriodicTorsionForce" => {
            let parameters = [("k", "k", energy), ("n", "periodicity", 1.0), ("phase", "phase", 1.0)];
            standard("Torsions", 4, "k*(1 + cos(n*dihedral(p1, p2, p3, p4) - phase))", &parameters)
        }
        "RBTorsionForce" => {
            let law = "c0 + c*(c1 + c*(c2 + c*(c3 + c*(c4 + c*c5)))); c = -cos(dihedral(p1, p2, p3, p4))";
            standard("Torsions", 4, law, &["c0", "c1", "c2", "c3", "c4", "c5"].map(|name| (name, name, energy)))
        }
        "CMAPTorsionForce" => cmap(force, energy, count),
        "CustomBondForce" => custom("Bond", 2, &[format!("r = distance(p1, p2)/{length}")]),
        "CustomAngleForce" => custom("Angle", 3, &["theta = angle(p1, p2, p3)".into()]),
        "CustomTorsionForce" => custom("Torsion", 4, &["theta = dihedral(p1, p2, p3, p4)".into()]),
        "CustomExternalForce" => {
            custom("Particle", 1, &["x", "y", "z"].map(|axis| format!("{axis} = {axis}1/{length}")))
        }
        "CustomCompoundBondForce" if scale != Scale::NONE => {
            Err(force.error("a `CustomCompoundBondForce` needs `units: Md`"))
        }
        "CustomCompoundBondForce" => {
            custom("Bond", force.index("particles", BondedForce::MOST_ATOMS + 1)?.max(1) as usize, &[])
        }
        _ => return Ok(None),
    };
    bonded.map(Some)
}

fn particles(arity: usize) -> Vec<String> {
    (1..=arity).map(|number| format!("p{number}")).collect()
}

/// A force whose terms are each a `noun` over the particles in the attributes `atoms`.
fn custom(force: Element, noun: &str, atoms: &[String], energy: String, count: usize) -> Result<BondedForce> {
    refuse_lists(force, &["Functions"])?;
    let (names, attributes) = parameters(force, &format!("Per{noun}Parameters"))?;
    let globals = globals(force)?;
    let law = Law::bonded(&energy, atoms.len(), &names, &globals).map_err(|error| bad_formula(force, error))?;
    let anchored = law.reads_coordinates();
    let bonded = BondedForce { globals, anchored, ..BondedForce::new(atoms.len(), BondedLaw::Formula(energy), &names) };
    fill(bonded, force.child(&format!("{noun}s"))?, atoms, count, |term| term.numbers(&attributes))
}

fn cmap(force: Element, energy: f64, count: usize) -> Result<BondedForce> {
    let grid = |map: Element| {
        let energies: Vec<f64> = map.children().map(|point| Ok(energy * point.number("e")?)).collect::<Result<_>>()?;
        CmapGrid::new(map.index("size", energies.len() + 1)? as usize, &energies)
            .map_err(|error| map.error(error.message()))
    };
    let grids: Vec<CmapGrid> = force.list("Maps").map(grid).collect::<Result<_>>()?;
    let (maps, atoms) = (grids.len(), ["a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4"].map(String::from));
    let bonded = BondedForce::new(8, BondedLaw::Cmap(grids), &["map"]);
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
pub(super) struct Terms {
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
