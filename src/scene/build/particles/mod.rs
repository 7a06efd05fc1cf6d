//! The scene's `box`, `species` and `particles`.

mod bounds;
mod chains;
mod cover;
mod file;
mod lattice;
mod list;
mod melt;
mod molecules;
mod placement;
mod scatter;
mod species;
mod unit_cell;
mod water;

pub(super) use file::Section;
pub(super) use water::Model;

use std::collections::HashSet;

use self::placement::Builders;
use super::inputs::Inputs;
use super::loading::Loading;
use super::lookup::SpeciesNames;
use super::report::Report;
use crate::error::Result;
use crate::formats::{FIXED, Structure};
use crate::scene::spec::{Attribute, Builder, Orientation, Spec, StageKind, Water, kind_of};
use crate::system::{SimulationBox, System};

/// The further numbers in the builders' files, by the name of their column. A particle that has none has NaN.
pub(super) type Columns = indexmap::IndexMap<String, Vec<f64>>;

/// What the builders make.
pub(super) struct Built<'s> {
    /// The box and the particles, and the forces and constraints that came with them.
    pub system: System,
    pub species: SpeciesNames,
    pub columns: Columns,
    /// The Coeffs sections of the data files.
    pub sections: Vec<Section>,
    /// The first `Water` builder.
    pub water: Option<&'s Water>,
    /// The first `orientation` of particles that have no shape. Only a stage that takes it as their heading uses it.
    pub heading: Option<&'s Orientation>,
}

/// Settles the box and the species, in which all builders have a say, and then applies the builders in order.
pub(super) fn build<'s>(spec: &'s Spec, report: &Report, inputs: &Inputs, loading: Loading) -> Result<Built<'s>> {
    let as_first_release = loading.as_first_release;
    let mut system = System::new(spec.units, SimulationBox::new(glam::DVec3::ONE));
    (system.dimensions, system.seed) = (spec.dimensions as usize, spec.seed);

    let keeps_columns = spec.attributes.values().any(|own| matches!(own, Attribute::Column(_)));
    let read = |builder| file::read(report, inputs, &system, builder, as_first_release, keeps_columns);
    let files: Vec<Option<Structure>> = spec.particles.iter().map(read).collect::<Result<_>>()?;
    let water = water::first(report, &system, &spec.particles)?;
    if let Some(builder) = spec.particles.iter().find(|own| own.has_force_field()).filter(|_| spec.particles.len() > 1)
    {
        let message = format!("`{}` brings a whole system, so it must be the only builder", kind_of(builder));
        return Err(report.error(builder, message));
    }
    system.state.bounds = bounds::settle(report, &system, spec, &files)?;
    let from_files = species::in_files(&files);
    let overrides;
    (system.species, overrides) = species::settle(report, spec, &files, &from_files, water)?;
    let names = SpeciesNames::new(&system.species);

    let builders = Builders { report, species: &names, as_first_release };
    let minimizes = spec.run.first().is_some_and(|stage| matches!(stage.kind, StageKind::Minimize(_)));
    let (mut sections, mut heading, mut columns) = (Vec::new(), None, Columns::new());
    let (mut waiting_chains, mut obstacles) = (Vec::new(), scatter::Obstacles::default());
    for (number, (builder, structure)) in spec.particles.iter().zip(files).enumerate() {
        let (placement, system) = (builders.placement(&system, builder, number)?, &mut system);
        let found = match (builder, structure) {
            (Builder::Molecules(own), structure) => {
                let (mut one, inner) = (molecules::blank(system), builders.placement(system, &own.of, number)?);
                match (&*own.of, structure) {
                    (_, Some(mut structure)) => {
                        let all: Vec<u32> = (0..structure.system.len() as u32).collect();
                        let state = &mut structure.system.state;
                        state.positions = state.whole(&all);
                        state.images.fill(glam::IVec3::ZERO);
                        sections.extend(file::add(&mut one, &inner, structure, &overrides, false)?);
                    }
                    (Builder::List(own), _) => _ = list::add(&mut one, report, &names, own)?,
                    (other, _) => return Err(report.expected(other, "a `List` or a `File`")),
                }
                molecules::add(system, &placement, own, &one).map(|()| None)
            }
            (_, Some(structure)) => file::add(system, &placement, structure, &overrides, spec.has_force_field())
                .map(|more| sections.extend(more))
                .map(|()| None),
            (Builder::Lattice(own), _) => lattice::add(system, &placement, own),
            (Builder::Random(own), _) => scatter::add(system, &placement, own, &mut obstacles, loading.progress),
            (Builder::Chains(own), _) => {
                placement.warn_of_unused_density(own.count, own.length, &own.density)?;
                waiting_chains.push((placement, own));
                match spec.particles.get(number + 1) {
                    Some(Builder::Chains(_)) => Ok(None),
                    _ => chains::add(system, &std::mem::take(&mut waiting_chains), minimizes, loading.progress),
                }
            }
            (Builder::List(own), _) => list::add(system, report, &names, own),
            (Builder::Water(own), _) => water::add(system, &placement, own, loading.progress).map(|()| None),
            (Builder::File(_) | Builder::OpenMm(_) | Builder::Amber(_), None) => {
                unreachable!("their files have been read")
            }
        };
        heading = heading.or(found.map_err(report.blame(builder))?);
        // The particles of other builders must not pass for the file's.
        for (name, mut values) in std::mem::take(&mut system.particles.attributes) {
            let all = columns.entry(name).or_default();
            values.drain(..all.len().min(values.len()));
            all.extend(values);
        }
    }
    warn_of_replaced_velocity(report, spec);
    warn_of_unfrozen(report, &system, spec);
    species::warn_of_strays(report, &system, spec, &from_files);

    admit_massless(report, &mut system, spec)?;
    system.check().map_err(report.blame(&spec.particles))?;
    columns.values_mut().for_each(|values| values.resize(system.len(), f64::NAN));
    let gives_positions =
        |builder: &Builder| builder.has_force_field() || matches!(builder, Builder::File(_) | Builder::List(_));
    if !spec.particles.iter().any(gives_positions) {
        system.seeded_start = system.state.checksum();
    }
    Ok(Built { system, species: names, columns, sections, water, heading })
}

fn warn_of_replaced_velocity(report: &Report, spec: &Spec) {
    let velocity = spec.particles.iter().find_map(|builder| match builder {
        Builder::Lattice(own) => own.velocity.as_ref(),
        Builder::Random(own) => own.velocity.as_ref(),
        Builder::Chains(own) => own.velocity.as_ref(),
        Builder::Water(own) => own.velocity.as_ref(),
        _ => None,
    });
    if let Some(velocity) = velocity.filter(|_| spec.velocities.is_some()) {
        report.warn(velocity, "`velocity` has no effect: the scene's `velocities` replaces it; remove one of the two");
    }
}

/// Warns if a file says that some atoms are fixed, and no stage freezes any.
fn warn_of_unfrozen(report: &Report, system: &System, spec: &Spec) {
    if system.selection(FIXED).is_some()
        && spec.run.iter().all(|stage| stage.frozen.is_none())
        && let Some(first) = spec.run.first()
    {
        report
            .warn(first, format!("a file marks atoms as fixed, but they move unless a stage has `frozen: {FIXED:?}`"));
    }
}

/// A file does not say what places its particles that have no mass, so the scene must.
fn admit_massless(report: &Report, system: &mut System, spec: &Spec) -> Result<()> {
    if system.allows_massless || !system.has_massless() {
        return Ok(());
    }
    let sites: HashSet<u64> = spec.virtual_sites.iter().map(|own| own.site).collect();
    let mut all = system.particles.ids.iter().zip(&system.particles.masses);
    if let Some((id, _)) = all.find(|&(id, &mass)| mass == 0.0 && !sites.contains(id)) {
        let message =
            format!("particle {id} has a mass of 0; give its species a positive `mass`, or list it in `virtual_sites`");
        return Err(report.error(&spec.particles, message));
    }
    system.allows_massless = true;
    Ok(())
}
