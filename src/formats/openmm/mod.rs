//! OpenMM's serialised `System`, lowered to jostle's forces.

mod bonded;
mod custom_pair;
mod molecules;
mod nonbonded;
mod xml;

use std::path::Path;

use glam::{DMat3, DVec3};

use self::xml::Element;
use super::cell::{self, Cell};
use super::text::quoted;
use super::{ReadOptions, Structure};
use crate::system::{Constraint, Force, Globals, Interaction, SpecialBonds, System, Units};
use crate::{Error, Result};

/// Reads an OpenMM system with its forces and constraints, and the `positions` that go with it, usually a PDB file.
///
/// Its numbers are converted to `units`. Particles of one element and the same van der Waals parameters are one
/// species. Each of its forces becomes one or more of jostle's, under its own name.
pub fn read_openmm(system: impl AsRef<Path>, positions: impl AsRef<Path>, units: Units) -> Result<Structure> {
    let path = system.as_ref();
    let scale = Scale::new(units).map_err(|error| error.at(path, None, None))?;
    let text = xml::load(path)?;
    let document = xml::parse(path, &text)?;
    let root = Element { path, node: document.root_element() };
    if !root.tag().eq_ignore_ascii_case("System") {
        return Err(root.error(format!("expected an OpenMM <System>, but found {}", quoted(root.tag()))));
    }
    let mut structure = super::read(positions.as_ref(), &ReadOptions { units: Some(units), ..ReadOptions::default() })?;
    let forces: Vec<Element> = root.child("Forces")?.children().collect();
    read_particles(root, positions.as_ref(), &mut structure.system)?;
    read_box(root, &forces, scale, &mut structure)?;

    let Structure { system, warnings, .. } = &mut structure;
    let classes = molecules::classify(system, &forces)?;
    for constraint in root.list("Constraints") {
        system
            .constraints
            .push(Constraint::new(constraint.pair(system.len())?, scale.length * constraint.number("d")?));
    }
    let mut lowering = Lowering { system, scale, classes, exclusions: None, warnings };
    forces.iter().try_for_each(|&force| lowering.add(force))?;
    system.topology.exclusions = lowering.exclusions.unwrap_or_default();
    system.special_bonds = SpecialBonds { pair: [1.0; 3], coulomb: [1.0; 3] };
    molecules::connect(system, &forces)?;
    Ok(Structure { path: path.into(), unknown_masses: Vec::new(), ..structure })
}

/// OpenMM's nanometre and kJ/mol in the system's units.
#[derive(Clone, Copy, PartialEq)]
struct Scale {
    length: f64,
    energy: f64,
}

impl Scale {
    const NONE: Self = Self { length: 1.0, energy: 1.0 };

    fn new(units: Units) -> Result<Self> {
        let reduced = || Error::input("an OpenMM system is not in reduced units; use `units: Md`");
        let (angstrom, energy) = units.angstrom().zip(units.kilojoule()).ok_or_else(reduced)?;
        Ok(Self { length: 10.0 * angstrom, energy })
    }
}

fn read_particles(root: Element, positions: &Path, system: &mut System) -> Result<()> {
    let mass = |particle: Element| match (particle.children().next(), particle.number("mass")?) {
        (Some(site), _) => Err(site.error(format!("jostle cannot honour the virtual site {}", quoted(site.tag())))),
        (None, mass) if mass > 0.0 => Ok(mass),
        _ => {
            Err(particle.error("jostle cannot honour a particle without mass; give it one, and freeze it in the stage"))
        }
    };
    let list = root.child("Particles")?;
    let masses: Vec<f64> = list.children().map(mass).collect::<Result<_>>()?;
    if masses.len() != system.len() {
        let (count, given) = (masses.len(), system.len());
        return Err(list.error(format!("the system has {count} particles, but {} has {given}", positions.display())));
    }
    system.particles.charges = vec![0.0; masses.len()];
    system.particles.masses = masses;
    (system.topology, system.constraints) = Default::default();
    Ok(())
}

fn read_box(root: Element, forces: &[Element], scale: Scale, structure: &mut Structure) -> Result<()> {
    let vectors = root.child("PeriodicBoxVectors")?;
    let edge = |tag| Ok::<_, Error>(scale.length * DVec3::from_slice(&vectors.child(tag)?.numbers(&["x", "y", "z"])?));
    let cell = Cell::new(DMat3::from_cols(edge("A")?, edge("B")?, edge("C")?));
    let Some((bounds, None)) = cell.upright().filter(|_| !cell.is_left_handed()) else {
        return Err(vectors.error("the box needs A along x, B in the xy plane, and a volume"));
    };
    let mut periodic = false;
    for force in forces {
        periodic |= force.flag("usesPeriodic")? || force.number_or("method", 0.0)? >= 2.0;
    }
    let state = &mut structure.system.state;
    if periodic && structure.has_box && (state.bounds.volume(3) / bounds.volume(3) - 1.0).abs() > 2e-3 {
        structure.warnings.push("the positions come with another box than the system's; the system's is used".into());
    }
    state.positions = (0..state.positions.len()).map(|index| state.unwrapped(index)).collect();
    state.images.fill(glam::IVec3::ZERO);
    state.bounds = if periodic { bounds } else { cell::enclosing(&state.positions) };
    structure.has_box = true;
    Ok(())
}

/// Adds forces to a system that has its particles.
struct Lowering<'a> {
    system: &'a mut System,
    scale: Scale,
    /// One particle of each species.
    classes: Vec<usize>,
    /// Those of the first nonbonded force, ascending.
    exclusions: Option<Vec<[u32; 2]>>,
    warnings: &'a mut Vec<String>,
}

impl Lowering<'_> {
    fn add(&mut self, force: Element) -> Result<()> {
        let kind = force.text("type")?;
        let interactions = match kind {
            "CMMotionRemover" => {
                self.system.remove_drift = true;
                Vec::new()
            }
            "NonbondedForce" => self.nonbonded(force)?,
            "CustomNonbondedForce" => vec![Interaction::Pair(self.custom_pair(force)?)],
            _ => match bonded::lower(force, kind, self.scale, self.system.len())? {
                Some(bonded) if bonded.atoms.is_empty() => Vec::new(),
                Some(bonded) => vec![Interaction::Bonded(bonded)],
                None => {
                    return Err(force.error(format!(
                        "jostle cannot honour the force {}{}",
                        quoted(kind),
                        advice(kind)
                    )));
                }
            },
        };
        let name = force.optional("name").filter(|name| !name.is_empty()).unwrap_or(kind);
        let group = force.optional("forceGroup").map_or(Ok(0), |_| force.index("forceGroup", 32))? as u8;
        self.system
            .forces
            .extend(interactions.into_iter().map(|interaction| Force { group, ..Force::new(name, interaction) }));
        Ok(())
    }
}

fn advice(kind: &str) -> &'static str {
    match kind {
        _ if kind.ends_with("Barostat") => "; remove it, and use an `Npt` stage",
        "AndersenThermostat" => "; remove it, and use a `Langevin` or `Bussi` stage",
        _ => "",
    }
}

/// Refuses a force that has any of `features`, each a list of elements.
fn refuse_lists(force: Element, features: &[&str]) -> Result<()> {
    match features.iter().find_map(|tag| Some((tag, force.list(tag).next()?))) {
        Some((tag, first)) => {
            Err(first.error(format!("jostle cannot honour the <{tag}> of {}", quoted(force.text("type")?))))
        }
        None => Ok(()),
    }
}

fn globals(force: Element) -> Result<Globals> {
    force.list("GlobalParameters").map(|global| Ok((global.text("name")?.into(), global.number("default")?))).collect()
}

/// The names in the list `tag`, and the attributes that hold their values.
fn parameters<'a>(force: Element<'a>, tag: &str) -> Result<(Vec<&'a str>, Vec<String>)> {
    force
        .list(tag)
        .zip(1..)
        .map(|(parameter, number)| Ok((parameter.text("name")?, format!("param{number}"))))
        .collect()
}

/// A custom force's `energy` in the system's units, with more `definitions`.
fn formula(energy: &str, scale: Scale, definitions: &[String]) -> String {
    let mut statements: Vec<String> = energy.split(';').map(|part| part.trim().into()).collect();
    if scale != Scale::NONE {
        statements[0] = format!("{:?}*({})", scale.energy, statements[0]);
    }
    statements.retain(|statement| !statement.is_empty());
    [&statements, definitions].concat().join("; ")
}

fn bad_formula(force: Element, error: crate::expression::FormulaError) -> Error {
    let name = force.optional("name").or(force.optional("type")).unwrap_or_default();
    force.error(format!("jostle cannot honour the energy of {}: {}", quoted(name), error.message))
}
