//! The columns that a reader has gathered, and how they become a [`Structure`].

use std::path::Path;

use glam::{DQuat, DVec3, IVec3};
use indexmap::IndexSet;
use rayon::prelude::*;

use super::cell::{self, Cell};
use super::units::FileUnits;
use super::{Asked, Details, FIXED, Structure, element_named, limits};
use crate::system::{Label, Particles, Residue, Species, State, System, Tag, Units, index_among};
use crate::{Error, Result};

/// One frame as its file has it. A column of particles is empty, or as long as `positions`.
#[derive(Default)]
pub(super) struct Draft {
    pub names: IndexSet<String>,
    /// For each species, or fewer.
    pub species_masses: Vec<Option<f64>>,
    /// For each species, or fewer.
    pub species_elements: Vec<Option<&'static str>>,
    /// The line of each particle that has an id.
    pub lines: Vec<usize>,
    pub ids: Vec<u64>,
    pub species: Vec<u32>,
    pub molecules: Vec<u64>,
    pub masses: Vec<f64>,
    pub charges: Vec<f64>,
    /// Of spheres, which only set the radius to draw.
    pub diameters: Vec<f64>,
    pub shapes: Vec<DVec3>,
    pub positions: Vec<DVec3>,
    pub images: Vec<IVec3>,
    pub velocities: Vec<DVec3>,
    pub orientations: Vec<DQuat>,
    pub angular_momenta: Vec<DVec3>,
    /// Of spheres, in place of momenta.
    pub angular_velocities: Vec<DVec3>,
    /// Beside wrapped positions, in place of image flags.
    pub unwrapped: Vec<DVec3>,
    /// Whether each coordinate is fixed.
    pub held: Vec<[bool; 3]>,
    pub labels: Vec<Option<Label>>,
    pub cell: Option<Cell>,
    /// The line that gives the cell.
    pub cell_line: Option<usize>,
    /// The units that the file states.
    pub units: Option<FileUnits>,
    pub step: u64,
    pub time: f64,
    pub warnings: Vec<String>,
    pub details: Details,
}

impl Draft {
    /// Gives the next particle the species of this name.
    pub fn push_species(&mut self, name: &str) -> Result<(), String> {
        let last = self.species.last().map(|&last| last as usize).filter(|&last| self.names[last] == name);
        let index =
            last.or_else(|| self.names.get_index_of(name)).unwrap_or_else(|| self.names.insert_full(name.into()).0);
        if index as u64 >= limits::SPECIES {
            return Err(format!("there are more species than the limit of {}", limits::SPECIES));
        }
        self.species.push(index as u32);
        Ok(())
    }

    /// Notes the element of the last particle's species.
    pub fn set_element(&mut self, symbol: &str) {
        if self.species_elements.len() < self.names.len() {
            self.species_elements.push(element_named(symbol).map(|element| element.symbol));
        }
    }

    /// Gives the next particle a label, unless that is blank.
    pub fn push_label(&mut self, label: Label) {
        self.labels.push((label != Label::default()).then_some(label));
    }

    /// Appends a particle with these names of atom and residue. Each residue is a molecule.
    pub fn push_atom(&mut self, names: [&str; 2], residue: Residue, hetero: bool, position: DVec3) {
        let [atom, name] = names.map(Tag::new);
        if names.iter().any(|name| name.len() > Tag::LENGTH) && self.warnings.is_empty() {
            self.warnings.push(format!("names are cut to {} characters, as `{}` is", Tag::LENGTH, names.join(" ")));
        }
        let residue = Residue { name, ..residue };
        let goes_on = self.labels.last().copied().flatten().is_some_and(|last| last.residue == residue);
        self.molecules.push(self.molecules.last().unwrap_or(&0) + u64::from(!goes_on));
        self.labels.push(Some(Label { atom, residue, hetero }));
        self.positions.push(position);
    }

    /// Puts the species in the order of their `keys`.
    pub fn order_species<K: Ord>(&mut self, keys: &[K]) {
        let mut order: Vec<usize> = (0..self.names.len()).collect();
        order.sort_by_key(|&old| &keys[old]);
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, &old)| places[old] = new as u32);
        self.species.iter_mut().for_each(|species| *species = places[*species as usize]);
        self.names = order.iter().map(|&old| self.names[old].clone()).collect();
        self.species_elements = order.iter().map(|&old| self.species_elements.get(old).copied().flatten()).collect();
    }

    /// Puts the particles in ascending id, numbering them from 1 if they have none.
    pub fn sort(&mut self, path: &Path) -> Result<()> {
        if self.ids.is_empty() {
            self.ids = (1..=self.positions.len() as u64).collect();
        }
        if self.ids.is_sorted_by(|a, b| a < b) {
            return Ok(());
        }
        let mut order: Vec<(u64, usize)> = self.ids.iter().copied().zip(0..).collect();
        order.par_sort_unstable();
        if let Some(&[(id, first), (_, second)]) = order.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let earlier = self.lines.get(first).map_or(String::new(), |line| format!(", first on line {line}"));
            let error = Error::input(format!("duplicate atom id {id}{earlier}")).involving([id]);
            return Err(error.at(path, self.lines.get(second).copied(), None));
        }
        fn permute<T: Copy + Send + Sync>(column: &mut Vec<T>, order: &[(u64, usize)]) {
            if !column.is_empty() {
                *column = order.par_iter().map(|&(_, row)| column[row]).collect();
            }
        }
        permute(&mut self.lines, &order);
        permute(&mut self.ids, &order);
        permute(&mut self.species, &order);
        permute(&mut self.molecules, &order);
        permute(&mut self.masses, &order);
        permute(&mut self.charges, &order);
        permute(&mut self.diameters, &order);
        self.details.further_columns.values_mut().for_each(|values| permute(values, &order));
        permute(&mut self.shapes, &order);
        permute(&mut self.positions, &order);
        permute(&mut self.images, &order);
        permute(&mut self.velocities, &order);
        permute(&mut self.orientations, &order);
        permute(&mut self.angular_momenta, &order);
        permute(&mut self.angular_velocities, &order);
        permute(&mut self.unwrapped, &order);
        permute(&mut self.held, &order);
        permute(&mut self.labels, &order);
        Ok(())
    }

    /// The index of an id, once sorted.
    pub fn index_of(&self, id: u64) -> Option<usize> {
        index_among(&self.ids, id)
    }

    /// The units of the result: the `asked` ones, else those of the file, else the `usual` ones.
    pub fn units_of_result(&self, asked: Option<Units>, usual: Units) -> Units {
        asked.or(self.units.map(|stated| stated.nearest)).unwrap_or(usual)
    }

    /// The structure, in the [units of the result](Self::units_of_result).
    pub fn finish(mut self, path: &Path, asked: Asked, usual: Units) -> Result<Structure> {
        self.sort(path)?;
        if asked.as_first_release {
            self.forget_what_first_release_did_not_read();
        }
        let asked = asked.units;
        let units = self.units_of_result(asked, usual);
        if let Some(stated) = self.units {
            self.convert(stated.sizes_in(units).map_err(|error| error.at(path, None, None))?);
            self.details.is_converted = !stated.agree_with(units);
            self.details.in_angstroms = asked.is_none() && stated == FileUnits::ANGSTROM;
            if asked.is_none() && self.details.is_converted {
                self.warnings.push(format!("its numbers are converted from `{}` to {units:?} units", stated.name));
            }
        }
        if let Some(cell) = self.cell.filter(|_| self.images.is_empty()) {
            let inverse = cell.edges.inverse();
            let image = |(&far, &near): (&DVec3, &DVec3)| (inverse * (far - near)).round().as_ivec3();
            self.images = self.unwrapped.iter().zip(&self.positions).map(image).collect();
        }
        if let Some(index) = self.positions.iter().position(|position| !position.is_finite()) {
            let message = format!("the position of atom {} is not finite", self.ids[index]);
            return Err(Error::input(message).at(path, self.lines.get(index).copied(), None));
        }
        let bounds = match self.cell {
            Some(cell) => self.turn_upright(&cell).map_err(|error| error.at(path, self.cell_line, None))?,
            None => cell::enclosing(&self.positions),
        };
        let (species, unknown_masses) = self.describe_species(units);
        let has_velocities = !self.velocities.is_empty();
        self.fill_columns(&species);
        let (names, selections) = self.select_fixed();
        let Self { ids, masses, charges, molecules, shapes, labels, positions, images, velocities, .. } = self;
        let particles = Particles {
            ids,
            species: self.species,
            masses,
            charges,
            molecules,
            selections,
            shapes,
            labels,
            ..Particles::default()
        };
        let allows_massless = particles.masses.contains(&0.0);
        let (orientations, angular_momenta) = (self.orientations, self.angular_momenta);
        let state = State { positions, images, velocities, orientations, angular_momenta, ..State::new(bounds) };
        Ok(Structure {
            system: System {
                species,
                particles,
                state,
                selections: names,
                allows_massless,
                ..System::new(units, bounds)
            },
            path: path.into(),
            has_box: self.cell.is_some(),
            has_units: asked.is_some() || self.units.is_some() && !self.details.in_angstroms,
            has_velocities,
            unknown_masses,
            coefficients: Vec::new(),
            step: self.step,
            time: self.time,
            warnings: self.warnings.into_iter().chain(self.details.unhonoured.clone()).collect(),
            details: self.details,
        })
    }

    fn forget_what_first_release_did_not_read(&mut self) {
        // The formats with such cells, PDB and DCD, were the only ones that it converted.
        self.units = self.units.filter(|_| self.details.has_crystal_cell);
        self.held.clear();
        if self.masses.is_empty() {
            self.angular_velocities.clear();
        }
    }

    /// The name of the selection of fixed atoms, if there are any, and each particle's bit for it.
    fn select_fixed(&mut self) -> (Vec<String>, Vec<u32>) {
        if let Some(index) = self.held.iter().position(|held| held.contains(&true) && held.contains(&false)) {
            self.details.unhonoured = Some(format!(
                "atom {} is fixed along some axes only, which jostle cannot do; free it or fix it along all",
                self.ids[index]
            ));
        }
        let mut bits: Vec<u32> = self.held.iter().map(|&held| (held == [true; 3]).into()).collect();
        bits.resize(self.ids.len(), 0);
        (Vec::from_iter(bits.contains(&1).then(|| FIXED.to_owned())), bits)
    }

    fn turn_upright(&mut self, cell: &Cell) -> Result<crate::system::SimulationBox> {
        let (bounds, rotation) = cell.upright().ok_or_else(|| Error::input("the box has no finite volume"))?;
        if cell.is_left_handed() {
            self.images.iter_mut().for_each(|image| image.z = image.z.saturating_neg());
        }
        if let Some(rotation) = rotation {
            let spins = self.angular_momenta.iter_mut().chain(&mut self.angular_velocities);
            let vectors = self.positions.iter_mut().chain(&mut self.velocities).chain(spins);
            vectors.for_each(|vector| *vector = rotation * *vector);
            let turn = DQuat::from_mat3(&rotation);
            self.orientations.iter_mut().for_each(|orientation| *orientation = turn * *orientation);
        }
        Ok(bounds)
    }

    /// The species, and those among them whose mass is unknown.
    fn describe_species(&self, units: Units) -> (Vec<Species>, Vec<usize>) {
        let charges = self.shared_by_species(&self.charges);
        let shapes = self.shared_by_species(&self.shapes);
        let diameters = self.shared_by_species(&self.diameters);
        let mut masses = self.species_masses.clone();
        masses.resize(self.names.len(), None);
        for (&species, &mass) in self.species.iter().zip(&self.masses).rev() {
            masses[species as usize] = Some(mass);
        }
        let mut unknown = Vec::new();
        let describe = |(index, name): (usize, &String)| {
            let given = self.species_elements.get(index).copied().flatten().and_then(element_named);
            // A bead called B or H is no element, and a carbon called CA is no calcium.
            let named = element_named(name).filter(|element| {
                masses[index].map_or(element.symbol == name, |mass| (mass - element.mass).abs() < 0.5)
            });
            let element = given.or(named).filter(|_| units != Units::Lj);
            let mass = masses[index].or(element.map(|element| element.mass)).unwrap_or_else(|| {
                unknown.push(index);
                1.0
            });
            Species {
                charge: charges[index].unwrap_or(0.0),
                shape: shapes[index].filter(|&shape| shape != DVec3::ZERO),
                radius: diameters[index].filter(|&diameter| diameter > 0.0).map(|diameter| 0.5 * diameter),
                element: element.map(|element| element.symbol.into()),
                ..Species::new(name, mass)
            }
        };
        (self.names.iter().enumerate().map(describe).collect(), unknown)
    }

    /// For each species, the value in `column` that all its particles have.
    pub fn shared_by_species<T: Copy + PartialEq>(&self, column: &[T]) -> Vec<Option<T>> {
        let mut seen: Vec<Option<Option<T>>> = vec![None; self.names.len()];
        for (&species, &value) in self.species.iter().zip(column) {
            let shared = seen[species as usize].get_or_insert(Some(value));
            *shared = shared.filter(|&shared| shared == value);
        }
        seen.into_iter().map(Option::flatten).collect()
    }

    fn fill_columns(&mut self, species: &[Species]) {
        let count = self.positions.len();
        if self.masses.is_empty() {
            self.masses = self.species.iter().map(|&index| species[index as usize].mass).collect();
        }
        if !self.angular_velocities.is_empty() {
            let inertias = self.masses.iter().zip(&self.diameters).map(|(&mass, &size)| sphere_inertia(mass, size));
            self.angular_momenta =
                inertias.zip(&self.angular_velocities).map(|(inertia, &rate)| inertia * rate).collect();
            self.details.has_angular_velocities = true;
        }
        self.charges.resize(count, 0.0);
        self.molecules.resize(count, 0);
        self.images.resize(count, IVec3::ZERO);
        self.velocities.resize(count, DVec3::ZERO);
        // Spheres need a shape of their own only if they spin, or if their species does not tell their size.
        let shared = self.shared_by_species(&self.diameters);
        let differ = self.species.iter().any(|&index| shared[index as usize].is_none());
        let spinning = self.angular_momenta.iter().any(|&spin| spin != DVec3::ZERO);
        if self.shapes.is_empty() && (differ || spinning) {
            self.shapes = self.diameters.iter().map(|&diameter| DVec3::splat(diameter)).collect();
        }
        if self.shapes.iter().all(|&shape| shape == DVec3::ZERO) {
            self.shapes.clear();
        }
        let turning = if self.shapes.is_empty() && self.orientations.is_empty() && !spinning { 0 } else { count };
        self.orientations.resize(turning, DQuat::IDENTITY);
        self.angular_momenta.resize(turning, DVec3::ZERO);
    }
}

/// The moment of inertia of a solid sphere, which turns the angular velocity that LAMMPS lists into a momentum.
pub(super) fn sphere_inertia(mass: f64, diameter: f64) -> f64 {
    0.1 * mass * diameter * diameter
}
