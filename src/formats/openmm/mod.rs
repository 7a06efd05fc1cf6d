//! OpenMM's serialised `System`, lowered to jostle's forces.

mod bonded;
mod centroid;
mod custom_pair;
mod lepton;
mod molecules;
mod nonbonded;
mod offsets;
mod sites;
mod state;
mod stiff_bonds;
mod xml;

use std::path::Path;

pub(super) use self::bonded::Terms;
pub(super) use self::molecules::{list_bonds, molecules};
pub(super) use self::nonbonded::Range;
use self::stiff_bonds::StiffBonds;
use self::xml::Element;
use super::text::quoted;
use super::units_tag::Scale;
use super::{Structure, cell, kept_fault};
use crate::expression::Budget;
use crate::system::{Constraint, Force, Globals, Interaction, SimulationBox, SpecialBonds, System, Units};
use crate::{Error, Result};

/// Reads an OpenMM system with its forces and constraints, and the `positions` that go with it: any file of particles,
/// or a serialised `State`. Their box and velocities come with them.
///
/// Its numbers are converted to `units`. Particles of one element and the same van der Waals parameters are one
/// species. Each of its forces becomes one or more of jostle's, under its own name.
pub fn read_openmm(system: impl AsRef<Path>, positions: impl AsRef<Path>, units: Units) -> Result<Structure> {
    read_openmm_with(system.as_ref(), positions.as_ref(), units, false)
}

/// The same. To go on with a run that release 0.1.0 began, `as_first_release` keeps its box, species and forces.
pub(crate) fn read_openmm_with(
    path: &Path,
    positions: &Path,
    units: Units,
    as_first_release: bool,
) -> Result<Structure> {
    let Some((angstrom, energy)) = units.angstrom().zip(units.kilojoule()) else {
        return Err(Error::input("an OpenMM system is not in reduced units; use `units: Md`").at(path, None, None));
    };
    let scale = Scale { length: 10.0 * angstrom, energy };
    let text = xml::load(path)?;
    let document = xml::parse(path, &text)?;
    let root = Element::root(path, &document, "System")?;
    let (mut structure, globals) = state::read(positions, units, scale, as_first_release)?;
    let list = root.child("Forces")?;
    let forces: Vec<Element> = list.children().collect();
    Budget::check_count(forces.len()).map_err(|error| list.error(error.message()))?;
    read_particles(root, positions, scale, &mut structure.system)?;
    let cell = settle_box(root, &forces, scale, as_first_release, &mut structure)?;

    let Structure { system, warnings, .. } = &mut structure;
    for constraint in root.list("Constraints") {
        let atoms = constraint.pair(system.len())?;
        system.constraints.push(Constraint::new(atoms, scale.length * constraint.number("d")?));
    }
    let stiff_bonds = StiffBonds::new(system, &forces, scale)?;
    let was_split = stiff_bonds.join_molecules(system);
    if was_split {
        warnings
            .push("the positions have molecules split by the box, which OpenMM would tear; they are made whole".into());
    }
    let bonds = molecules::connect(system, &forces)?;
    let classes = molecules::classify(system, &forces, (!as_first_release).then_some(&bonds))?;
    molecules::list_bonds(system, bonds);
    let mut lowering = Lowering { system, scale, cell, globals, stiff_bonds, classes, exclusions: None, warnings };
    forces.iter().try_for_each(|&force| lowering.add(force))?;
    system.topology.exclusions = lowering.exclusions.unwrap_or_default();
    if as_first_release {
        let mut differs = false;
        for force in &mut system.forces {
            if let Interaction::Bonded(terms) = &mut force.interaction {
                differs |= !std::mem::replace(&mut terms.periodic, true);
            }
        }
        let fault = "measured to the nearest image in bonded terms and exceptions that are not periodic";
        warnings.extend(differs.then(|| kept_fault(fault)));
    }
    system.special_bonds = SpecialBonds { pair: [1.0; 3], coulomb: [1.0; 3] };
    Ok(Structure { path: path.into(), unknown_masses: Vec::new(), ..structure })
}

fn read_particles(root: Element, positions: &Path, scale: Scale, system: &mut System) -> Result<()> {
    let mass = |particle: Element| match particle.number("mass")? {
        mass if mass < 0.0 => Err(particle.error("a mass cannot be negative")),
        mass => Ok(mass),
    };
    let list = root.child("Particles")?;
    let masses: Vec<f64> = list.children().map(mass).collect::<Result<_>>()?;
    if masses.len() != system.len() {
        let (count, given) = (masses.len(), system.len());
        return Err(list.error(format!("the system has {count} particles, but {} has {given}", positions.display())));
    }
    system.particles.charges = vec![0.0; masses.len()];
    let described = (0..).zip(list.children()).filter_map(|(site, particle)| Some((site, particle.children().next()?)));
    let site = |(site, element)| sites::read(element, site, masses.len(), scale.length);
    system.virtual_sites = described.map(site).collect::<Result<_>>()?;
    (system.particles.masses, system.allows_massless) = (masses, true);
    (system.topology, system.constraints) = Default::default();
    Ok(())
}

/// Gives the system its box, which is open unless a force is periodic. Returns the periodic one in any case.
fn settle_box(
    root: Element,
    forces: &[Element],
    scale: Scale,
    as_first_release: bool,
    structure: &mut Structure,
) -> Result<SimulationBox> {
    let mut periodic = false;
    for force in forces {
        periodic |= force.flag("usesPeriodic")? || force.number_or("method", 0.0)? >= 2.0;
    }
    // Beside a nonbonded force that is not periodic, such a restraint takes the box into its formula.
    let restrains =
        forces.iter().any(|force| force.optional("energy").is_some_and(|text| text.contains("periodicdistance")));
    periodic |= restrains && forces.iter().all(|force| force.optional("method").is_none());

    let own = state::read_box(root, scale)?;
    let other = state::other_box(structure, own, scale).filter(|_| periodic || restrains);
    structure.warnings.extend(other.map(|SimulationBox { lengths, .. }| {
        let fate = if as_first_release { "only a new run would take" } else { "takes the place of the system's" };
        format!("the positions have a box of their own, {lengths}, which {fate}")
    }));
    let (bounds, state) = (other.filter(|_| !as_first_release).unwrap_or(own), &mut structure.system.state);
    state.positions = (0..state.positions.len()).map(|index| state.unwrapped(index)).collect();
    state.images.fill(glam::IVec3::ZERO);
    state.bounds = if periodic { bounds } else { cell::enclosing(&state.positions) };
    structure.has_box = true;
    Ok(bounds)
}

/// Adds forces to a system that has its particles.
struct Lowering<'a> {
    system: &'a mut System,
    /// OpenMM's nanometre and kJ/mol in the system's units.
    scale: Scale,
    /// The periodic box, even if the system's is open.
    cell: SimulationBox,
    /// The values that take the place of the defaults.
    globals: Globals,
    stiff_bonds: StiffBonds,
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
            _ if is_idle(force, kind) => Vec::new(),
            "CMMotionRemover" => {
                self.system.remove_drift = true;
                Vec::new()
            }
            "NonbondedForce" => self.nonbonded(force)?,
            "CustomCentroidBondForce" => vec![Interaction::Bias(self.centroid(force)?)],
            "CustomNonbondedForce" => vec![Interaction::Pair(self.custom_pair(force)?)],
            _ => match self.bonded(force, kind)? {
                Some(bonded) => vec![Interaction::Bonded(bonded)],
                None => return Err(force.error(format!("jostle lacks the force {}; {}", quoted(kind), advice(kind)))),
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

/// Whether a force does nothing, so that it does not matter what it would do.
fn is_idle(force: Element, kind: &str) -> bool {
    let is_empty = |tag| force.child(tag).is_ok_and(|list| list.children().next().is_none());
    match kind {
        _ if kind.ends_with("Barostat") => force.optional("frequency") == Some("0"),
        "CustomExternalForce" => is_empty("Particles"),
        _ => {
            !kind.starts_with("Amoeba")
                && ["Bonds", "Angles", "Torsions", "Donors", "Acceptors"].into_iter().any(is_empty)
        }
    }
}

fn advice(kind: &str) -> &'static str {
    match kind {
        _ if kind.ends_with("Barostat") => "remove it, and use an `Npt` stage",
        "AndersenThermostat" => "remove it, and use a `Langevin` or `Bussi` stage",
        _ if kind.contains("GB") => "use explicit water in place of an implicit solvent",
        _ => "remove it, or write it as a `CustomCompoundBondForce` or a `CustomNonbondedForce`",
    }
}

/// The names in the list `tag`, and the attributes that hold their values.
fn parameters<'a>(force: Element<'a>, tag: &str) -> Result<(Vec<&'a str>, Vec<String>)> {
    force
        .list(tag)
        .zip(1..)
        .map(|(parameter, number)| Ok((parameter.text("name")?, format!("param{number}"))))
        .collect()
}
