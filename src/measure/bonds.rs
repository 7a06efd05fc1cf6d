//! The lengths of bonds, and how well bonds or shapes line up.

use glam::{DMat3, DVec3};

use super::sampler::Observable;
use super::snapshot::{Snapshot, columns_by_part, is_selected};
use super::sums::{Means, Sums, direction_terms};
use crate::error::{Error, Result};
use crate::gpu::shaders::measure::{BONDS, Parameters};
use crate::system::{Selection, System};

/// The bonds between selected particles, by type.
pub(super) struct Bonds {
    sums: Sums,
    names: Vec<String>,
}

impl Bonds {
    pub fn new(system: &System, selection: Option<Selection>) -> Result<Self> {
        let bonds = &system.topology.bonds;
        let chosen = || {
            let typed = bonds.types.iter().copied().zip(bonds.atoms.iter().copied());
            typed.filter(|(_, atoms)| atoms.iter().all(|&atom| is_selected(system, selection, atom)))
        };
        let mut present: Vec<u32> = chosen().map(|(bond_type, _)| bond_type).collect();
        present.sort_unstable();
        present.dedup();
        if present.is_empty() {
            return Err(Error::input("there are no bonds to measure"));
        }
        let place = |bond_type: u32| present.partition_point(|&other| other < bond_type);
        let sums = Sums::new(present.len(), chosen().map(|(bond_type, atoms)| (place(bond_type), atoms)));
        Ok(Self {
            sums,
            names: present.iter().map(|&bond_type| bonds.type_names[bond_type as usize].clone()).collect(),
        })
    }

    fn means(&mut self, snapshot: &Snapshot) -> Result<Means> {
        match snapshot {
            Snapshot::Gpu(snapshot) => {
                self.sums.on_gpu(snapshot, Parameters::new(&snapshot.bounds), (&BONDS, "bonds"), |_| Ok(()))
            }
            Snapshot::Cpu(state) => Ok(self.sums.on_cpu(|[first, second]| {
                direction_terms(
                    state.bounds.nearest(state.positions[second as usize] - state.positions[first as usize]),
                )
            })),
        }
    }
}

impl Observable for Bonds {
    fn columns(&self) -> Vec<String> {
        columns_by_part("bond_length", &self.names)
    }

    fn read(&mut self, snapshot: &Snapshot) -> Result<Vec<f64>> {
        Ok(self.means(snapshot)?.by_part(|terms| terms[6]))
    }
}

/// Nematic order: of the particles' own axes where they have any, else of the bonds.
pub(super) struct Nematic {
    directions: Directions,
    dimensions: f64,
}

enum Directions {
    Bodies(Sums),
    Bonds(Bonds),
}

impl Nematic {
    pub fn new(system: &System, selection: Option<Selection>) -> Result<Self> {
        let chosen = (0..system.state.orientations.len() as u32).filter(|&index| is_selected(system, selection, index));
        let bodies = Sums::new(1, chosen.filter_map(|index| Some((0, [index, main_axis(system, index as usize)?]))));
        let directions =
            match bodies.is_empty() {
                false => Directions::Bodies(bodies),
                true => Directions::Bonds(Bonds::new(system, selection).map_err(|_| {
                    Error::input("nematic order needs particles with a shape or a heading, or else bonds")
                })?),
            };
        Ok(Self { directions, dimensions: system.dimensions as f64 })
    }
}

/// The body axis that a particle points along: a rod's longest, a disc's shortest, or x for a heading alone.
fn main_axis(system: &System, index: usize) -> Option<u32> {
    let Some(shape) = system.particles.shapes.get(index) else { return Some(0) };
    let mut axes: Vec<usize> = (0..system.dimensions).collect();
    axes.sort_by(|&a, &b| shape[a].total_cmp(&shape[b]));
    let (shortest, middle, longest) = (axes[0], axes[axes.len() - 2], axes[axes.len() - 1]);
    let is_disc = shape[middle] - shape[shortest] > shape[longest] - shape[middle];
    (shape[shortest] != shape[longest]).then_some(if is_disc { shortest } else { longest } as u32)
}

impl Observable for Nematic {
    fn columns(&self) -> Vec<String> {
        ["nematic_order", "director_x", "director_y", "director_z"].map(String::from).to_vec()
    }

    fn averaged_columns(&self) -> usize {
        1
    }

    fn read(&mut self, snapshot: &Snapshot) -> Result<Vec<f64>> {
        let means = match (&mut self.directions, snapshot) {
            (Directions::Bonds(bonds), _) => bonds.means(snapshot)?,
            (Directions::Bodies(sums), Snapshot::Gpu(snapshot)) => {
                sums.on_gpu(snapshot, Parameters::new(&snapshot.bounds), (&BONDS, "body_axes"), |_| Ok(()))?
            }
            (Directions::Bodies(sums), Snapshot::Cpu(state)) => sums.on_cpu(|[index, axis]| {
                direction_terms(state.orientations[index as usize] * DVec3::AXES[axis as usize])
            }),
        };
        let [xx, yy, zz, xy, xz, yz, ..] = means.all;
        let tensor = DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz]);
        let director = leading_eigenvector(tensor);
        let order = (self.dimensions * director.dot(tensor * director) - 1.0) / (self.dimensions - 1.0);
        Ok(vec![order, director.x, director.y, director.z])
    }
}

/// For a symmetric matrix with no negative eigenvalue. Squaring it again and again leaves only the leading one.
fn leading_eigenvector(mut matrix: DMat3) -> DVec3 {
    for _ in 0..f64::MANTISSA_DIGITS {
        matrix *= matrix;
        matrix /= matrix.diagonal().element_sum().max(f64::MIN_POSITIVE);
    }
    matrix.col(matrix.diagonal().max_position()).normalize_or(DVec3::X)
}
