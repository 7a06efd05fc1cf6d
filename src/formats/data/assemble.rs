//! Joins the sections of a data file by atom id.

use std::path::Path;

use glam::{DQuat, DVec3};

use super::atoms::Reading;
use super::header::Kind;
use super::masses::join_types;
use super::style::Style;
use super::types::Types;
use super::{ById, Sections, Tuples, volume};
use crate::formats::draft::Draft;
use crate::formats::{Asked, Structure};
use crate::system::{Connections, Topology, Units};
use crate::{Error, Result};

impl Sections {
    pub(super) fn assemble(mut self, path: &Path, asked: Asked) -> Result<Structure> {
        let (molecules, charges) = (self.take_property("Molecules"), self.take_property("Charges"));
        self.note_unread();
        let (header, heading) = (&self.header, self.atoms.line);
        let has_spins = self.velocities.first().map(|_| !self.spins.is_empty());
        let settled = self.atoms.settle(!self.masses.is_empty(), has_spins);
        let Reading { style, mut draft, flagged } = settled.map_err(|error| error.at(path, Some(heading), None))?;
        draft.names = self.types[Kind::Atom as usize].names().into_iter().collect();
        draft.cell = header.cell().map_err(|error| error.at(path, header.cell_line, None))?;
        (draft.cell_line, draft.units, draft.step) = (header.cell_line, header.units, header.step);
        (draft.species_masses, draft.warnings) = (self.masses, self.warnings);
        // Other sections may tell the types apart by more than their masses.
        let has_pairs = self.coefficients.iter().any(|section| Kind::of(section.kind) == Kind::Atom);
        if !has_pairs && self.unread.is_empty() && !style.is_finite() {
            join_types(&mut draft, &self.types[Kind::Atom as usize].species);
        }
        // LAMMPS writes 0 for every id of a system that has none.
        if draft.ids.iter().all(|&id| id == 0) {
            draft.ids.clear();
        }
        draft.sort(path)?;

        let mut joiner = Joiner { path, draft };
        joiner.join_shapes(&self.ellipsoids, &flagged)?;
        if style.is_finite() {
            joiner.weigh()?;
        }
        joiner.draft.details.columns = Some([!joiner.draft.molecules.is_empty(), !joiner.draft.charges.is_empty()]);
        joiner.draft.details.has_spheres = !joiner.draft.diameters.is_empty();
        joiner.join_property(&molecules, "molecule id", |draft| &mut draft.molecules)?;
        joiner.join_property(&charges, "charge", |draft| &mut draft.charges)?;
        joiner.join_velocities(&self.velocities, &self.spins, style)?;
        let topology = Topology {
            bonds: joiner.connect(Kind::Bond, &self.tuples, &self.types)?,
            angles: joiner.connect(Kind::Angle, &self.tuples, &self.types)?,
            dihedrals: joiner.connect(Kind::Dihedral, &self.tuples, &self.types)?,
            impropers: joiner.connect(Kind::Improper, &self.tuples, &self.types)?,
            exclusions: Vec::new(),
        };
        let mut structure = joiner.draft.finish(path, asked, Units::Lj)?;
        (structure.system.topology, structure.coefficients) = (topology, self.coefficients);
        if let Some(stated) = header.units.filter(|_| structure.details.is_converted) {
            for section in &mut structure.coefficients {
                section.obstacle =
                    Some(format!("they are in `{}` units, and only particles are converted", stated.name));
            }
            if !structure.coefficients.is_empty() {
                structure
                    .warnings
                    .push(format!("the Coeffs sections are left out: they are in `{}` units", stated.name));
            }
        } else {
            (structure.details.unread, structure.details.unread_counts) = (self.unread, self.header.unread);
        }
        Ok(structure)
    }
}

struct Joiner<'a> {
    path: &'a Path,
    /// Sorted.
    draft: Draft,
}

impl Joiner<'_> {
    fn error(&self, line: usize, id: u64, message: String) -> Error {
        Error::input(message).involving([id]).at(self.path, Some(line), None)
    }

    fn find(&self, id: u64, line: usize, noun: &str) -> Result<usize> {
        let missing = || self.error(line, id, format!("this {noun} names atom {id}, which is missing from `Atoms`"));
        self.draft.index_of(id).ok_or_else(missing)
    }

    /// The atom of each row. No two rows may have the same.
    fn find_each<T>(&self, rows: &[ById<T>], noun: &str) -> Result<Vec<usize>> {
        let mut taken = vec![false; self.draft.ids.len()];
        let find = |&ById { id, line, .. }: &ById<T>| {
            let index = self.find(id, line, noun)?;
            if std::mem::replace(&mut taken[index], true) {
                return Err(self.error(line, id, format!("duplicate {noun} for atom {id}")));
            }
            Ok(index)
        };
        rows.iter().map(find).collect()
    }

    fn join_property<T: Copy + Default>(
        &mut self,
        rows: &[ById<T>],
        noun: &str,
        column: fn(&mut Draft) -> &mut Vec<T>,
    ) -> Result<()> {
        let count = self.draft.ids.len();
        for (index, row) in self.find_each(rows, noun)?.into_iter().zip(rows) {
            let column = column(&mut self.draft);
            column.resize(count, T::default());
            column[index] = row.value;
        }
        Ok(())
    }

    fn join_shapes(&mut self, ellipsoids: &[ById<(DVec3, DQuat)>], flagged: &[u64]) -> Result<()> {
        if ellipsoids.is_empty() && flagged.is_empty() {
            return Ok(());
        }
        self.draft.shapes = vec![DVec3::ZERO; self.draft.ids.len()];
        self.draft.orientations = vec![DQuat::IDENTITY; self.draft.ids.len()];
        for (index, &ById { id, line, value }) in self.find_each(ellipsoids, "ellipsoid")?.into_iter().zip(ellipsoids) {
            if flagged.binary_search(&id).is_err() {
                return Err(self.error(line, id, format!("atom {id} has a shape, but no ellipsoid flag in `Atoms`")));
            }
            (self.draft.shapes[index], self.draft.orientations[index]) = value;
        }
        let mut indices = flagged.iter().filter_map(|&id| self.draft.index_of(id));
        if let Some(index) = indices.find(|&index| self.draft.shapes[index] == DVec3::ZERO) {
            let (line, id) = (self.draft.lines[index], self.draft.ids[index]);
            return Err(self.error(
                line,
                id,
                format!("atom {id} is flagged as an ellipsoid, but has no row in `Ellipsoids`"),
            ));
        }
        Ok(())
    }

    /// Turns densities into masses.
    fn weigh(&mut self) -> Result<()> {
        for index in 0..self.draft.masses.len() {
            let sphere = self.draft.diameters.get(index).map(|&diameter| DVec3::splat(diameter));
            self.draft.masses[index] *= volume(sphere.or(self.draft.shapes.get(index).copied()).unwrap_or_default());
            if !self.draft.masses[index].is_normal() {
                let (line, id) = (self.draft.lines[index], self.draft.ids[index]);
                return Err(self.error(line, id, format!("the density and size of atom {id} give no finite mass")));
            }
        }
        Ok(())
    }

    fn join_velocities(&mut self, velocities: &[ById<DVec3>], spins: &[DVec3], style: Style) -> Result<()> {
        if let Some(first) = velocities.first().filter(|_| !spins.is_empty() && !style.is_finite()) {
            let message = format!("a velocity has 4 columns in style {}, but this one has 7", style.name());
            return Err(self.error(first.line, first.id, message));
        }
        let indices = self.find_each(velocities, "velocity")?;
        let draft = &mut self.draft;
        draft.velocities = vec![DVec3::ZERO; velocities.len()];
        indices.iter().zip(velocities).for_each(|(&index, row)| draft.velocities[index] = row.value);
        // A sphere's spin is its angular velocity, and an ellipsoid's its angular momentum.
        let column =
            if draft.diameters.is_empty() { &mut draft.angular_momenta } else { &mut draft.angular_velocities };
        *column = vec![DVec3::ZERO; spins.len()];
        indices.iter().zip(spins).for_each(|(&index, &spin)| column[index] = spin);
        Ok(())
    }

    fn connect<const N: usize>(&self, kind: Kind, tuples: &[Tuples], types: &[Types]) -> Result<Connections<N>> {
        let (tuples, noun) = (&tuples[kind as usize], kind.noun());
        let find = |(ids, &line): (&[u64; N], &usize)| {
            let mut atoms = [0; N];
            for (place, &id) in ids.iter().enumerate() {
                if ids[..place].contains(&id) {
                    return Err(self.error(line, id, format!("this {noun} names atom {id} twice")));
                }
                atoms[place] = self.find(id, line, noun)? as u32;
            }
            Ok(atoms)
        };
        let atoms = tuples.ids.as_chunks().0.iter().zip(&tuples.lines).map(find).collect::<Result<_>>()?;
        Ok(Connections { type_names: types[kind as usize].names(), types: tuples.types.clone(), atoms })
    }
}
