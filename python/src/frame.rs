//! Particles as columns, to and from Python, and files of them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use jostle::formats::{self, ReadOptions, Structure, TrajectoryWriter, atomic_weight};
use jostle::glam::{DQuat, DVec3, IVec3};
use jostle::system::{AtomName, Connections, SimulationBox, Species, System, Units};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::{raise, refuse};

pub type Array<'py, T = f64> = Bound<'py, PyArray1<T>>;
pub type Given<'py, T = f64> = PyReadonlyArray1<'py, T>;
/// The origin, the lengths, the tilts and the periodic axes.
pub type Bounds = ([f64; 3], [f64; 3], [f64; 3], [bool; 3]);

/// It takes the memory over.
pub fn flat(py: Python, vectors: Vec<DVec3>) -> Array {
    bytemuck::cast_vec::<_, f64>(vectors).into_pyarray(py)
}

pub fn values<T: Element + Copy>(array: &Given<T>) -> Vec<T> {
    array.as_array().to_vec()
}

pub fn vectors(array: &Given) -> Vec<DVec3> {
    values(array).chunks_exact(3).map(DVec3::from_slice).collect()
}

pub fn bounds_out(bounds: SimulationBox) -> Bounds {
    (bounds.origin.into(), bounds.lengths.into(), bounds.tilt.into(), bounds.periodic)
}

pub fn bounds_in((origin, lengths, tilt, periodic): Bounds) -> SimulationBox {
    let mut bounds = SimulationBox::new(lengths.into());
    (bounds.origin, bounds.tilt, bounds.periodic) = (origin.into(), tilt.into(), periodic);
    bounds
}

pub fn quaternions_out<'py>(py: Python<'py>, turns: &[DQuat]) -> Array<'py> {
    PyArray1::from_iter(py, turns.iter().flat_map(|turn| [turn.w, turn.x, turn.y, turn.z]))
}

pub fn quaternions_in(array: &Given) -> Vec<DQuat> {
    values(array).as_chunks().0.iter().map(|&[w, x, y, z]| DQuat::from_xyzw(x, y, z, w).normalize()).collect()
}

pub fn images_in(array: &Given<i32>) -> Vec<IVec3> {
    values(array).chunks_exact(3).map(IVec3::from_slice).collect()
}

fn units_named(name: &str) -> PyResult<Units> {
    let known = [Units::Lj, Units::Real, Units::Metal, Units::Md].into_iter().find(|own| format!("{own:?}") == name);
    known.ok_or_else(|| refuse(format!("the units are `Lj`, `Real`, `Metal` or `Md`, not `{name}`")))
}

/// The particles of each, its type, and the names of the types.
type Tuples<'py> = (Given<'py, u32>, Given<'py, u32>, Vec<String>);

/// What `Frame._columns` gives. An optional column is empty.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Columns<'py> {
    units: String,
    has_units: bool,
    dimensions: usize,
    step: u64,
    time: f64,
    bounds: Bounds,
    has_box: bool,
    species_names: Vec<String>,
    elements: HashMap<String, String>,
    species: Given<'py, u32>,
    ids: Given<'py, u64>,
    molecules: Given<'py, u64>,
    masses: Given<'py>,
    charges: Given<'py>,
    positions: Given<'py>,
    velocities: Given<'py>,
    images: Given<'py, i32>,
    shapes: Given<'py>,
    orientations: Given<'py>,
    angular_momenta: Given<'py>,
    names: Vec<(String, String, i32, String, String)>,
    bonds: Tuples<'py>,
    angles: Tuples<'py>,
    dihedrals: Tuples<'py>,
    impropers: Tuples<'py>,
}

fn connect<const N: usize>(own: &mut Connections<N>, (atoms, types, names): Tuples) {
    (own.atoms, own.types, own.type_names) = (values(&atoms).as_chunks().0.to_vec(), values(&types), names);
}

impl Columns<'_> {
    /// What a file at `path` would give that held them.
    pub fn structure(self, path: PathBuf) -> PyResult<Structure> {
        let mut system = System::new(units_named(&self.units)?, bounds_in(self.bounds));
        let System { units, species, particles, state, topology, .. } = &mut system;
        (particles.species, particles.masses) = (values(&self.species), values(&self.masses));
        let mut masses = vec![None; self.species_names.len()];
        particles.species.iter().zip(&particles.masses).for_each(|(&own, &mass)| masses[own as usize] = Some(mass));
        let mut unknown = Vec::new();
        for (name, mass) in self.species_names.iter().zip(masses) {
            let spelled = atomic_weight(name)
                .filter(|own| *units != Units::Lj && mass.is_none_or(|mass| (mass - own).abs() < 0.5));
            let element = self.elements.get(name).or(spelled.map(|_| name));
            let mass = mass.or(element.and_then(|symbol| atomic_weight(symbol)));
            unknown.extend(mass.is_none().then_some(species.len()));
            species.push(Species::new(name, mass.unwrap_or(1.0)));
            species.last_mut().into_iter().for_each(|own| own.element = element.cloned());
        }
        if particles.masses.is_empty() {
            particles.masses = particles.species.iter().map(|&own| species[own as usize].mass).collect();
        }
        (particles.ids, particles.molecules) = (values(&self.ids), values(&self.molecules));
        (particles.charges, particles.shapes) = (values(&self.charges), vectors(&self.shapes));
        particles.selections = vec![0; particles.ids.len()];
        let names = self.names.iter().map(|own| AtomName {
            atom: &own.0,
            residue: &own.1,
            number: own.2,
            insertion: &own.3,
            chain: &own.4,
        });
        particles.set_atom_names(names);
        (state.positions, state.velocities) = (vectors(&self.positions), vectors(&self.velocities));
        (state.images, state.orientations) = (images_in(&self.images), quaternions_in(&self.orientations));
        state.angular_momenta = vectors(&self.angular_momenta);
        let has_velocities = !state.velocities.is_empty();
        state.velocities.resize(state.positions.len(), DVec3::ZERO);
        connect(&mut topology.bonds, self.bonds);
        connect(&mut topology.angles, self.angles);
        connect(&mut topology.dihedrals, self.dihedrals);
        connect(&mut topology.impropers, self.impropers);
        system.dimensions = self.dimensions;
        let mut structure = Structure::new(system, path);
        (structure.has_box, structure.has_velocities, structure.unknown_masses) =
            (self.has_box, has_velocities, unknown);
        (structure.step, structure.time, structure.has_units) = (self.step, self.time, self.has_units);
        Ok(structure)
    }
}

/// What `Frame._of` takes.
pub fn columns(py: Python, system: System, step: u64, time: f64) -> PyResult<Bound<PyDict>> {
    fn tuples<const N: usize>(py: Python, own: Connections<N>) -> (Array<u32>, Array<u32>, Vec<String>) {
        (own.atoms.into_flattened().into_pyarray(py), own.types.into_pyarray(py), own.type_names)
    }
    let (System { units, dimensions, species, particles, state, topology, .. }, all) = (system, PyDict::new(py));
    let is_named = (0..particles.ids.len()).any(|index| particles.atom_name(index).is_some());
    let names =
        (0..particles.ids.len()).filter(|_| is_named).map(|index| particles.atom_name(index).unwrap_or_default());
    all.set_item(
        "names",
        names.map(|own| (own.atom, own.residue, own.number, own.insertion, own.chain)).collect::<Vec<_>>(),
    )?;
    let elements = species.iter().filter_map(|own| Some((&own.name, own.element.as_ref()?)));
    all.set_item("elements", elements.collect::<HashMap<_, _>>())?;
    all.set_item("species_names", species.iter().map(|own| &own.name).collect::<Vec<_>>())?;
    all.set_item("about", (format!("{units:?}"), dimensions, step, time))?;
    all.set_item("bounds", bounds_out(state.bounds))?;
    all.set_item("species", particles.species.into_pyarray(py))?;
    all.set_item("ids", particles.ids.into_pyarray(py))?;
    all.set_item("molecules", particles.molecules.into_pyarray(py))?;
    all.set_item("masses", particles.masses.into_pyarray(py))?;
    all.set_item("charges", particles.charges.into_pyarray(py))?;
    all.set_item("shapes", flat(py, particles.shapes))?;
    all.set_item("positions", flat(py, state.positions))?;
    all.set_item("velocities", flat(py, state.velocities))?;
    all.set_item("images", bytemuck::cast_vec::<_, i32>(state.images).into_pyarray(py))?;
    all.set_item("orientations", quaternions_out(py, &state.orientations))?;
    all.set_item("angular_momenta", flat(py, state.angular_momenta))?;
    all.set_item("bonds", tuples(py, topology.bonds))?;
    all.set_item("angles", tuples(py, topology.angles))?;
    all.set_item("dihedrals", tuples(py, topology.dihedrals))?;
    all.set_item("impropers", tuples(py, topology.impropers))?;
    Ok(all)
}

#[pyclass]
pub struct Frames(Mutex<formats::Frames>);

#[pymethods]
impl Frames {
    #[new]
    fn new(py: Python, path: PathBuf, units: Option<&str>) -> PyResult<Self> {
        let mut options = ReadOptions::default();
        options.units = units.map(units_named).transpose()?;
        Ok(Self(Mutex::new(py.detach(|| formats::Frames::open(path, &options)).map_err(raise)?)))
    }

    /// The next frame's columns, with the keys of what its file lacks under `missing`.
    fn next<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let frames = self.0.get_mut().map_err(|_| refuse("the file can no longer be read"))?;
        let Some(own) = py.detach(|| frames.next()).transpose().map_err(raise)? else { return Ok(None) };
        let has = [
            ("box", own.has_box),
            ("units", own.has_units),
            ("velocities", own.has_velocities),
            ("masses", own.unknown_masses.is_empty()),
        ];
        let all = columns(py, own.system, own.step, own.time)?;
        all.set_item("missing", has.into_iter().filter(|own| !own.1).map(|own| own.0).collect::<Vec<_>>())?;
        all.set_item("warnings", own.warnings)?;
        Ok(Some(all))
    }
}

/// Writes each of `frames` into a file at `path`.
#[pyfunction]
pub fn write(py: Python, path: PathBuf, frames: &Bound<PyAny>) -> PyResult<()> {
    let mut writer = TrajectoryWriter::create(&path).map_err(raise)?;
    for frame in frames.try_iter()? {
        let structure = frame?.extract::<Columns>()?.structure(path.clone())?;
        py.detach(|| writer.write(&formats::Frame::of(&structure))).map_err(raise)?;
    }
    writer.sync().map(drop).map_err(raise)
}
