//! The `File`, `OpenMm` and `Amber` builders.

use std::path::{Path, PathBuf};

use glam::{DQuat, DVec3};

use super::placement::{Placement, check_room};
use super::species::Overrides;
use crate::error::{Error, Result};
use crate::formats::{self, CoefficientKind, CoefficientSection, FIXED, ReadOptions, Structure};
use crate::scene::build::inputs::Inputs;
use crate::scene::build::report::Report;
use crate::scene::spec::Builder;
use crate::system::{Connections, Label, Selection, SimulationBox, System, Units};

/// A Coeffs section and its data file. Its types are the system's own indices.
pub(in crate::scene::build) type Section = (PathBuf, CoefficientSection);

/// What a builder finds in its files, if it reads any. If it `keeps_columns`, their further numbers are attributes.
pub(super) fn read(
    report: &Report,
    inputs: &Inputs,
    system: &System,
    builder: &Builder,
    as_first_release: bool,
    keeps_columns: bool,
) -> Result<Option<Structure>> {
    let (structure, style, replicate) = match builder {
        Builder::OpenMm(own) => {
            let (xml, positions) = (inputs.find(report, &own.system)?, inputs.find(report, &own.positions)?);
            (formats::read_openmm_with(&xml, &positions, system.units, as_first_release), None, &own.replicate)
        }
        Builder::Amber(own) => {
            let (prmtop, coordinates) = (inputs.find(report, &own.prmtop)?, inputs.find(report, &own.coordinates)?);
            let &crate::scene::spec::Amber { cutoff, tolerance, constrain_hydrogens, rigid_water, .. } = own;
            let options = formats::AmberOptions { cutoff, tolerance, constrain_hydrogens, rigid_water };
            (formats::read_amber(&prmtop, &coordinates, system.units, options), None, &own.replicate)
        }
        Builder::File(own) if let Some(given) = inputs.given(&own.path) => (Ok(given.clone()), None, &own.replicate),
        Builder::File(own) => {
            let options = ReadOptions { style: own.style, frame: own.frame, units: Some(system.units) };
            let structure = read_particles(&inputs.find(report, &own.path)?, &options, as_first_release);
            (structure, own.style.as_ref(), &own.replicate)
        }
        Builder::Molecules(own) if matches!(*own.of, Builder::File(_)) => {
            return read(report, inputs, system, &own.of, as_first_release, false);
        }
        _ => return Ok(None),
    };
    let mut structure = structure.map_err(report.blame(builder))?;
    if let Some(style) = style.filter(|_| structure.details.columns.is_none()) {
        report.ineffective(style, "only a LAMMPS data file has an atom style")?;
    }
    if let Some(unhonoured) = &structure.details.unhonoured {
        return Err(Error::input(unhonoured).at(&structure.path, None, None));
    }
    if keeps_columns {
        structure.warn_of_unconverted_columns();
        let Structure { system, details, .. } = &mut structure;
        system.particles.attributes = std::mem::take(&mut details.further_columns);
        let shapes = system.particles.shapes.iter().map(|shape| shape.max_element());
        let diameters =
            Some(system.particles.diameters.clone()).filter(|own| !own.is_empty()).unwrap_or_else(|| shapes.collect());
        if diameters.len() == system.len() {
            system.particles.attributes.insert("diameter".into(), diameters);
        }
    }
    if let Some(counts) = replicate {
        let copies: f64 = counts.iter().map(|&count| count as f64).product();
        check_room(system, copies * structure.system.len() as f64)
            .and_then(|()| structure.replicate(counts.map(|count| count as usize)))
            .map_err(|error| report.error(counts, error.message()))?;
    }
    Ok(Some(structure))
}

/// Reads a file, for a run that release 0.1.0 began in the way that it did, and warns if that makes a difference.
fn read_particles(path: &Path, options: &ReadOptions, as_first_release: bool) -> Result<Structure> {
    let mut structure = formats::read_with(path, options, as_first_release)?;
    let is_alike = |right: Structure| {
        let [old, new] = [&structure.system, &right.system].map(|system| (&system.particles, system.state.bounds));
        old == new && right.details.is_converted == structure.details.is_converted
    };
    if as_first_release && !formats::read(path, options).is_ok_and(is_alike) {
        let warning =
            "jostle 0.1.0 misread this file, and its run goes on with what it read; a new run reads it otherwise";
        structure.warnings.push(warning.into());
    }
    Ok(structure)
}

/// Appends the file's particles, and its forces if it `has_force_field`. Species and bonded types of the same name are
/// the same.
pub(super) fn add(
    system: &mut System,
    placement: &Placement,
    file: Structure,
    overrides: &[Overrides],
    has_force_field: bool,
) -> Result<Vec<Section>> {
    let Structure { system: mut new, path, mut coefficients, warnings, details, .. } = file;
    if placement.dimensions == 3 && looks_flat(&new, placement) {
        let message = "the file looks flat, but the scene is not; is `dimensions: 2` missing?";
        placement.report.warn(placement.builder, message);
    }
    fit_into_box(&mut new, placement)?;
    let named = |name: &str| system.species.iter().position(|species| species.name == name).unwrap_or_default() as u32;
    let species: Vec<u32> = new.species.iter().map(|species| named(&species.name)).collect();
    new.particles.species.iter_mut().for_each(|index| *index = species[*index as usize]);
    apply_overrides(&mut new, overrides, details.has_angular_velocities);
    new.dimensions = placement.dimensions;
    check_moments(&new)?;
    merge_selections(system, &mut new);

    let first = system.len() as u32;
    let (topology, more) = (&mut system.topology, &mut new.topology);
    let bonds = append_connections(&mut topology.bonds, &mut more.bonds, first);
    let angles = append_connections(&mut topology.angles, &mut more.angles, first);
    let dihedrals = append_connections(&mut topology.dihedrals, &mut more.dihedrals, first);
    let impropers = append_connections(&mut topology.impropers, &mut more.impropers, first);
    topology.exclusions.extend(more.exclusions.iter().map(|pair| pair.map(|atom| atom + first)));
    new.constraints.iter_mut().for_each(|held| held.atoms = held.atoms.map(|atom| atom + first));
    system.constraints.append(&mut new.constraints);
    if has_force_field {
        system.forces = std::mem::take(&mut new.forces);
        (system.variables, system.charge_globals) = (new.variables.clone(), new.charge_globals.clone());
        system.particles.charge_slopes = std::mem::take(&mut new.particles.charge_slopes);
        (system.special_bonds, system.remove_drift) = (new.special_bonds, new.remove_drift);
        (system.virtual_sites, system.allows_massless) = (std::mem::take(&mut new.virtual_sites), new.allows_massless);
    }
    append_particles(system, new)?;

    for section in &mut coefficients {
        let indices = match section.kind {
            CoefficientKind::Pair | CoefficientKind::PairIj => &species,
            CoefficientKind::Bond => &bonds,
            CoefficientKind::Angle => &angles,
            CoefficientKind::Dihedral => &dihedrals,
            CoefficientKind::Improper => &impropers,
        };
        section.rows.iter_mut().for_each(|row| row.types = row.types.map(|index| indices[index as usize]));
    }
    placement.report.pass_on(warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
    Ok(coefficients.into_iter().map(|section| (path.clone(), section)).collect())
}

/// Whether the particles lie at z = 0 in the thin box that other programs give a system of two dimensions.
fn looks_flat(new: &System, placement: &Placement) -> bool {
    // LAMMPS's users ask for one lattice constant at most.
    const THICKEST: f64 = 2.0;
    (new.dimensions == 2 || new.units == Units::Lj)
        && placement.bounds.lengths.z < THICKEST
        && new.len() > 1
        && new.state.positions.iter().all(|position| position.z == 0.0)
}

/// Puts the file's particles in the scene's box and plane, and drops those outside the builder's region.
fn fit_into_box(new: &mut System, placement: &Placement) -> Result<()> {
    let (state, bounds) = (&mut new.state, placement.bounds);
    let periodic = glam::IVec3::from_array(bounds.periodic.map(i32::from));
    if state.bounds.edges() != bounds.edges() && !new.topology.bonds.atoms.is_empty() {
        // Only the unwrapped positions keep molecules whole in a box of another size.
        for (position, image) in state.positions.iter_mut().zip(&mut state.images) {
            *position = state.bounds.unwrap(*position, std::mem::take(image));
        }
    }
    state.images.iter_mut().for_each(|image| *image *= periodic);
    if repeats_alike(&state.bounds, &bounds) {
        state.images.iter_mut().for_each(|image| *image = bounds.image_of(&state.bounds, *image));
    }
    state.bounds = bounds;
    if placement.dimensions == 2 {
        let plane = state.positions.first().map_or(0.0, |position| position.z);
        if let Some(index) = state.positions.iter().position(|position| (position.z - plane).abs() > 1e-6) {
            let id = new.particles.ids[index];
            return Err(Error::input(format!("the scene is flat, but particle {id} has another z than the first")));
        }
        state.positions.iter_mut().chain(&mut state.velocities).for_each(|vector| vector.z = 0.0);
    }
    if placement.given_region.is_some() {
        let placed = new.particles.ids.iter().zip(&state.positions);
        let outside: Vec<u64> = placed.filter(|(_, at)| !placement.allows(**at)).map(|(&id, _)| id).collect();
        new.remove_particles(&outside)?;
    }
    Ok(())
}

/// Whether the periodic edges of the scene's box make up those of the file's, as they do where shear has tilted one.
fn repeats_alike(file: &SimulationBox, scene: &SimulationBox) -> bool {
    let fits = |axis: usize| {
        let counts = scene.fractions(file.edges().col(axis));
        counts.abs_diff_eq(counts.round(), 1e-9)
    };
    file.tilt != scene.tilt && (0..3).filter(|&axis| scene.periodic[axis]).all(fits)
}

/// Refuses moments of inertia that would stop a turn which changes the shape, or couple one that does not to the rest.
fn check_moments(new: &System) -> Result<()> {
    for (index, &given) in new.particles.moments.iter().enumerate().filter(|(_, given)| **given != DVec3::ZERO) {
        let turns = new.turning_axes(index);
        let fits = |axis: usize| {
            let [next, last] = [1, 2].map(|step| given[(axis + step) % 3]);
            if turns[axis] { given[axis] > 0.0 } else { new.dimensions == 2 || (next - last).abs() <= 1e-5 * next }
        };
        if turns.contains(&true) && !(0..3).all(fits) {
            let (id, shape) = (new.particles.ids[index], new.particles.shapes[index]);
            return Err(Error::input(format!(
                "particle {id} has the moments of inertia {given}, which lack the symmetry of its shape {shape} or stop \
                 one of its turns; correct `particles/moment_inertia`, or leave it out for those of a uniform solid"
            )));
        }
    }
    Ok(())
}

/// Gives the file's fixed atoms the bit that their selection has in the scene.
fn merge_selections(system: &mut System, new: &mut System) {
    let Some(fixed) = new.selection(FIXED) else { return };
    let merged = system.selection(FIXED).unwrap_or_else(|| {
        system.selections.push(FIXED.into());
        Selection(system.selections.len() as u8 - 1)
    });
    new.particles.selections.iter_mut().for_each(|bits| *bits = if fixed.holds(*bits) { merged.bit() } else { 0 });
}

/// Spheres whose file gives their `angular_velocities` keep those.
fn apply_overrides(new: &mut System, overrides: &[Overrides], angular_velocities: bool) {
    let (count, particles) = (new.len(), &mut new.particles);
    for index in 0..count {
        let Overrides { mass, charge, shape } = overrides[particles.species[index] as usize];
        if let Some((mass, momentum)) =
            mass.zip(new.state.angular_momenta.get_mut(index)).filter(|_| angular_velocities)
        {
            *momentum *= mass / particles.masses[index];
        }
        particles.masses[index] = mass.unwrap_or(particles.masses[index]);
        particles.charges[index] = charge.unwrap_or(particles.charges[index]);
        if let Some(shape) = shape {
            particles.shapes.resize(count, DVec3::ZERO);
            particles.shapes[index] = shape;
            new.state.orientations.resize(count, DQuat::IDENTITY);
            new.state.angular_momenta.resize(count, DVec3::ZERO);
        }
    }
}

/// Gives the index that each of the new types has among the old.
fn append_connections<const N: usize>(old: &mut Connections<N>, new: &mut Connections<N>, first: u32) -> Vec<u32> {
    let mut names: indexmap::IndexSet<String> = old.type_names.drain(..).collect();
    let types: Vec<u32> = new.type_names.drain(..).map(|name| names.insert_full(name).0 as u32).collect();
    old.type_names.extend(names);
    old.types.extend(new.types.iter().map(|&index| types[index as usize]));
    old.atoms.extend(new.atoms.iter().map(|atoms| atoms.map(|atom| atom + first)));
    types
}

fn append_particles(system: &mut System, new: System) -> Result<()> {
    let (old_count, count) = (system.len(), system.len() + new.len());
    let System { particles: mut more, state: moving, .. } = new;
    let (particles, state) = (&mut system.particles, &mut system.state);
    // Ids stay the file's, unless they would then not follow those that are there.
    for (old, new, none) in
        [(&particles.ids, &mut more.ids, None), (&particles.molecules, &mut more.molecules, Some(0))]
    {
        let Some(highest) = old.iter().copied().filter(|&id| Some(id) != none).max() else { continue };
        let Some(lowest) = new.iter().copied().filter(|&id| Some(id) != none).min() else { continue };
        for id in new.iter_mut().filter(|id| Some(**id) != none && lowest <= highest) {
            *id =
                (*id - lowest + 1).checked_add(highest).ok_or_else(|| Error::input("the file's ids are too large"))?;
        }
    }
    /// An array that is empty on one side gets `filler` for that side's particles.
    fn append<T: Clone>(old: &mut Vec<T>, new: Vec<T>, [old_count, count]: [usize; 2], filler: T) {
        if old_count == 0 {
            *old = new;
        } else if !(old.is_empty() && new.is_empty()) {
            old.resize(old_count, filler.clone());
            old.extend(new);
            old.resize(count, filler);
        }
    }
    let counts = [old_count, count];
    append(&mut particles.ids, more.ids, counts, 0);
    append(&mut particles.species, more.species, counts, 0);
    append(&mut particles.masses, more.masses, counts, 0.0);
    append(&mut particles.charges, more.charges, counts, 0.0);
    append(&mut particles.molecules, more.molecules, counts, 0);
    append(&mut particles.shapes, more.shapes, counts, DVec3::ZERO);
    append(&mut particles.selections, more.selections, counts, 0);
    // Each file's chains are its own, whatever they are called.
    let breaks = Label::last_break(&particles.labels).map_or(0, |last| last.saturating_add(1));
    more.labels
        .iter_mut()
        .flatten()
        .for_each(|label| label.residue.breaks = label.residue.breaks.saturating_add(breaks));
    append(&mut particles.labels, more.labels, counts, None);
    for (name, values) in more.attributes {
        append(particles.attributes.entry(name).or_default(), values, counts, f64::NAN);
    }
    append(&mut particles.diameters, more.diameters, counts, 0.0);
    append(&mut particles.moments, more.moments, counts, DVec3::ZERO);
    append(&mut state.positions, moving.positions, counts, DVec3::ZERO);
    append(&mut state.images, moving.images, counts, glam::IVec3::ZERO);
    append(&mut state.velocities, moving.velocities, counts, DVec3::ZERO);
    append(&mut state.orientations, moving.orientations, counts, DQuat::IDENTITY);
    append(&mut state.angular_momenta, moving.angular_momenta, counts, DVec3::ZERO);
    Ok(())
}
