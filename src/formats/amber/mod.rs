//! Amber's topologies and coordinates, as a whole system.

mod coordinates;
mod forces;
mod netcdf;
mod prmtop;
mod water;

use std::path::Path;

use glam::DVec3;
use indexmap::IndexSet;

pub(super) use self::coordinates::Reader;
use self::forces::Lowering;
pub(super) use self::netcdf::starts_as_netcdf;
use self::prmtop::Prmtop;
use super::cell::{self, Cell};
use super::elements::{Element, element_numbered};
use super::openmm::{list_bonds, molecules};
use super::{ReadOptions, Structure, elements_of_masses, limits};
use crate::system::{Label, Residue, SpecialBonds, Species, System, Tag, Units};
use crate::{Error, Result};

/// What a topology leaves to the program that runs it.
#[derive(Clone, Copy)]
pub(crate) struct AmberOptions {
    pub cutoff: Option<f64>,
    pub tolerance: f64,
    pub constrain_hydrogens: bool,
    pub rigid_water: bool,
}

/// Sections that stand for physics which is not read, unless all their numbers are zero.
const UNREAD: [(&str, &str); 6] = [
    ("CHARMM_UREY_BRADLEY_COUNT", "CHARMM's terms"),
    ("LENNARD_JONES_14_ACOEF", "CHARMM's terms"),
    ("LENNARD_JONES_CCOEF", "the 12-6-4 potential"),
    ("HBOND_ACOEF", "10-12 hydrogen bonds"),
    ("POLARIZABILITY", "polarisable atoms"),
    ("AMOEBA_FORCEFIELD", "AMOEBA"),
];

/// Reads a topology with its forces and constraints, and any file of particles that goes with it.
pub(crate) fn read_amber(path: &Path, coordinates: &Path, units: Units, options: AmberOptions) -> Result<Structure> {
    let Some((length, kilojoule)) = units.angstrom().zip(units.kilojoule()) else {
        return Err(Error::input("an Amber system is not in reduced units; use `units: Real`").at(path, None, None));
    };
    let file = Prmtop::read(path)?;
    for (flag, what) in UNREAD.into_iter().filter(|(flag, _)| file.has(flag)) {
        if file.all_numbers(flag)?.iter().any(|&value| value != 0.0) {
            return Err(file.error(flag, format!("jostle does not read {what} from a prmtop; go through OpenMM")));
        }
    }
    let pointers = file.all_numbers("POINTERS")?;
    let Some(pointers) = pointers.first_chunk::<28>().map(|own| own.map(|count| count.min(1e9) as usize)) else {
        return Err(file.error("POINTERS", "`POINTERS` has too few values"));
    };
    let mut structure = super::read(coordinates, &ReadOptions { units: Some(units), ..ReadOptions::default() })?;
    let (count, given) = (pointers[0], structure.system.len());
    if count != given {
        let message = format!("the topology has {count} atoms, but {} has {given}", coordinates.display());
        return Err(file.error("POINTERS", message));
    }
    settle_box(&file, pointers[27], length, &mut structure)?;

    let Structure { system, warnings, .. } = &mut structure;
    (system.topology, system.constraints) = Default::default();
    read_atoms(&file, pointers[11], system)?;
    let mut lowering = Lowering { file: &file, pointers, system, length, energy: 4.184 * kilojoule, options };
    let bonds = lowering.add_bonds()?;
    let pairs: Vec<[u32; 2]> = bonds.iter().map(|bond| bond.atoms).collect();
    let types = classify(&file, pointers[1], &pairs, lowering.system)?;
    water::add_sites(&bonds, lowering.system).map_err(|message| file.error("MASS", message))?;
    lowering.add_others(&types, warnings)?;
    system.particles.molecules = molecules(count, &pairs);
    list_bonds(
        system,
        pairs
            .into_iter()
            .filter(|pair| pair.iter().all(|&atom| system.particles.masses[atom as usize] > 0.0))
            .collect(),
    );
    (system.special_bonds, system.remove_drift) = (SpecialBonds { pair: [1.0; 3], coulomb: [1.0; 3] }, true);
    Ok(Structure { path: path.into(), unknown_masses: Vec::new(), has_box: true, ..structure })
}

/// The box is that of the coordinates, else that of the topology, else an open one.
fn settle_box(file: &Prmtop, box_kind: usize, length: f64, structure: &mut Structure) -> Result<()> {
    let state = &mut structure.system.state;
    if structure.has_box && state.bounds.periodic == [true; 3] {
        return Ok(());
    } else if box_kind == 0 {
        state.bounds = cell::enclosing(&state.positions);
        return Ok(());
    }
    const FLAG: &str = "BOX_DIMENSIONS";
    let numbers = file.numbers(FLAG, 4)?;
    // It has one angle, which stands for all three only in a truncated octahedron.
    let cell = Cell::crystal(length * DVec3::from_slice(&numbers[1..]), DVec3::splat(numbers[0].to_radians().cos()));
    let upright = cell.filter(|_| numbers[0] == 90.0 || box_kind == 2).and_then(|cell| cell.upright());
    state.bounds =
        upright.ok_or_else(|| file.error(FLAG, "this does not settle the box; give coordinates that have one"))?.0;
    Ok(())
}

fn read_atoms(file: &Prmtop, residues: usize, system: &mut System) -> Result<()> {
    /// Amber's charges are in the root of kcal·Å/mol.
    const ELEMENTARY_CHARGE: f64 = 18.2223;
    let (count, particles) = (system.len(), &mut system.particles);
    particles.charges = file.numbers("CHARGE", count)?.iter().map(|charge| charge / ELEMENTARY_CHARGE).collect();
    (particles.masses, system.allows_massless) = (file.numbers("MASS", count)?, true);
    let (names, starts) = (file.names("RESIDUE_LABEL", residues)?, file.indices("RESIDUE_POINTER", residues, count)?);
    if starts.first() != Some(&0) || !starts.is_sorted() {
        return Err(file.error("RESIDUE_POINTER", "the residues must start at atom 1, and follow each other"));
    }
    let label = |(index, atom): (usize, &str)| {
        let number = starts.partition_point(|&start| start <= index);
        let residue = Residue { name: Tag::new(names[number - 1]), number: number as i32, ..Residue::default() };
        Some(Label { atom: Tag::new(atom), residue, hetero: false })
    };
    particles.labels = file.names("ATOM_NAME", count)?.into_iter().enumerate().map(label).collect();
    Ok(())
}

/// Makes a species of each element and Lennard-Jones type, and gives the type of each.
fn classify(file: &Prmtop, type_count: usize, bonds: &[[u32; 2]], system: &mut System) -> Result<Vec<usize>> {
    let (count, masses) = (system.len(), &system.particles.masses);
    let elements: Vec<Option<Element>> = match file.has("ATOMIC_NUMBER") {
        true => {
            let element = |&number: &f64| element_numbered(number as usize).filter(|_| number >= 1.0);
            file.numbers("ATOMIC_NUMBER", count)?.iter().map(element).collect()
        }
        false => elements_of_masses(masses, bonds.iter().copied()),
    };
    let (mut classes, mut species) = (IndexSet::new(), Vec::new());
    for (index, own) in file.indices("ATOM_TYPE_INDEX", count, type_count)?.into_iter().enumerate() {
        let symbol = elements[index].map(|element| element.symbol);
        let (place, is_new) = classes.insert_full((symbol, own));
        system.particles.species[index] = place as u32;
        species.extend(is_new.then(|| Species { element: symbol.map(Into::into), ..Species::new("", masses[index]) }));
    }
    if classes.len() > limits::PARTICLE_CLASSES {
        let message = format!("there are more atom types than the limit of {}", limits::PARTICLE_CLASSES);
        return Err(file.error("ATOM_TYPE_INDEX", message));
    }
    for (place, own) in species.iter_mut().enumerate() {
        let alike = |end: usize| classes[..end].iter().filter(|class| class.0 == classes[place].0).count();
        let symbol = classes[place].0.unwrap_or("X");
        own.name = if alike(classes.len()) == 1 { symbol.into() } else { format!("{symbol}{}", alike(place + 1)) };
    }
    system.species = species;
    Ok(classes.into_iter().map(|class| class.1).collect())
}
