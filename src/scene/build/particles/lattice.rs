//! The `Lattice` builder.

use glam::{DMat3, DVec3, U64Vec3};

use super::chains::{CONNECTION_BYTES, connect};
use super::placement::{Placement, check_count, check_memory, last_molecule};
use super::unit_cell::{UnitCell, corners, is_within};
use crate::error::Result;
use crate::scene::build::report::Report;
use crate::scene::spec::{Lattice, Orientation};
use crate::system::{SimulationBox, System};

fn repeat(report: &Report, lattice: &Lattice, dimensions: usize) -> Result<Option<DVec3>> {
    match lattice.repeat {
        Some([_, _, layers]) if dimensions == 2 && layers > 1 => {
            Err(report.expected(&lattice.repeat, "one layer in two dimensions"))
        }
        counts => Ok(counts.map(|counts| U64Vec3::from_array(counts).as_dvec3())),
    }
}

/// The box that the lattice fills, if it has a `repeat`.
pub(super) fn bounds(report: &Report, lattice: &Lattice, dimensions: usize) -> Result<Option<SimulationBox>> {
    let cell = UnitCell::new(report, lattice, dimensions)?;
    Ok(repeat(report, lattice, dimensions)?.map(|repeat| {
        let edges = cell.edges * DMat3::from_diagonal(repeat);
        let tilt = DVec3::new(edges.y_axis.x, edges.z_axis.x, edges.z_axis.y);
        SimulationBox { tilt, ..SimulationBox::new(repeat * cell.lengths()) }
    }))
}

/// Gives the builder's `orientation` if its particles have no shape.
pub(super) fn add<'s>(
    system: &mut System,
    placement: &Placement,
    lattice: &'s Lattice,
) -> Result<Option<&'s Orientation>> {
    let Placement { report, bounds, dimensions, .. } = *placement;
    let (cell, offset) = (UnitCell::new(report, lattice, dimensions)?, lattice.offset);
    let corner = if dimensions == 2 { bounds.origin.with_z(0.0) } else { bounds.origin } + offset;
    let is_trimmed = lattice.repeat.is_none() && !cell.is_upright();
    let (first, counts) =
        if is_trimmed { covering_range(placement, &cell, corner) } else { cell_range(placement, lattice, &cell)? };
    let sites = counts.element_product() * cell.atoms.len() as f64;
    check_count(system, sites)?;

    let (chains, is_whole) = (lattice.chains.as_ref(), lattice.region.is_none());
    if let Some(chains) = chains.filter(|_| cell.atoms.len() > 1 || !is_whole || is_trimmed) {
        return Err(report.error(chains, "`chains` needs an `Sc` or `Square` lattice with no `region`"));
    }
    let working = if chains.is_some() { CONNECTION_BYTES } else { 0.0 };
    // A region may hold few of the sites around it. Few sites in all are not worth measuring it.
    let size = cell.edges.determinant() / if dimensions == 2 { cell.lengths().z } else { 1.0 };
    let in_region = (sites > 1e5).then(|| placement.volume().unwrap_or(0.0) / size);
    let expected =
        in_region.filter(|_| !is_whole || is_trimmed).map_or(sites, |cells| sites.min(cells * cell.atoms.len() as f64));
    check_memory(system, expected, working)?;
    let mut positions = Vec::with_capacity(expected as usize);
    let fills = !is_whole || lattice.repeat.is_none();
    let is_inside = |position: DVec3| is_within(bounds.fractions(position - bounds.origin));
    // The particles that have a species of their own, by their place among all.
    let own_species =
        |atom: &(DVec3, Option<&String>)| atom.1.map(|name| placement.species.index(report, name)).transpose();
    let (own_species, mut named) = (cell.atoms.iter().map(own_species).collect::<Result<Vec<_>>>()?, Vec::new());
    for index in cells_in_order(counts.as_u64vec3(), chains.is_some()) {
        for (&(fractions, _), species) in cell.atoms.iter().zip(&own_species) {
            let position = corner + cell.edges * (first + index + fractions);
            if !fills || chains.is_some() || placement.allows(position) && (!is_trimmed || is_inside(position)) {
                named.extend(species.map(|species| (positions.len(), species as u32)));
                positions.push(position);
            }
        }
    }
    if positions.is_empty() {
        return Err(placement.error_in_region("no site of the lattice lies inside the box and the region"));
    }
    let mut others = placement.species(&lattice.species, positions.len() - named.len())?.into_iter();
    let mut named = named.into_iter().peekable();
    let species = |place| named.next_if(|named| named.0 == place).map(|named| named.1).or_else(|| others.next());
    let (start, species) = (system.len(), (0..positions.len()).filter_map(species).collect::<Vec<_>>());
    let heading = placement.add(system, &positions, &species, lattice.velocity, lattice.orientation.as_ref(), false)?;
    if let Some(chains) = chains {
        let (length, mut molecule) = (chains.length as usize, last_molecule(system));
        if !positions.len().is_multiple_of(length) {
            return Err(report.expected(&chains.length, format_args!("a divisor of the {} sites", positions.len())));
        }
        connect(system, report, (&chains.bond, &chains.angle), start, length, &mut molecule)?;
    }
    Ok(heading)
}

/// The first of the cells that cover the box along each of their edges, and how many there are.
fn covering_range(placement: &Placement, cell: &UnitCell, corner: DVec3) -> (DVec3, DVec3) {
    let (bounds, inverse) = (placement.bounds, cell.edges.inverse());
    let in_cells = corners(bounds.edges()).map(|at| inverse * (bounds.origin + at - corner));
    let (low, high) =
        in_cells.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(low, high), at| (low.min(at), high.max(at)));
    let (first, counts) = (low.floor(), high.ceil() - low.floor());
    if placement.dimensions == 2 { (first.with_z(0.0), counts.with_z(1.0)) } else { (first, counts) }
}

/// The same for whole cells from the box's corner on.
fn cell_range(placement: &Placement, lattice: &Lattice, cell: &UnitCell) -> Result<(DVec3, DVec3)> {
    let Placement { report, bounds, dimensions, extent, .. } = *placement;
    // A lattice that is a millionth too long still meets its own image properly.
    let fitting = (bounds.lengths / cell.lengths() * (1.0 + 1e-6)).floor();
    let (repeat, offset) = (repeat(report, lattice, dimensions)?, lattice.offset);
    let (mut first, mut counts) = (DVec3::ZERO, DVec3::ONE);
    for axis in 0..dimensions {
        let (periodic, edge) = (bounds.periodic[axis], cell.lengths()[axis]);
        counts[axis] = match repeat {
            Some(repeat) if periodic && repeat[axis] > fitting[axis] => {
                let (name, needed, length) = (["x", "y", "z"][axis], repeat[axis] * edge, bounds.lengths[axis]);
                let why =
                    format!("the lattice is {needed} long in {name}, and would overlap itself in a box of {length}");
                return Err(report.error(&lattice.repeat, why));
            }
            Some(repeat) => repeat[axis],
            None if periodic => fitting[axis],
            None => fitting[axis] + 1.0,
        };
        // A small region in a large box need not cost a look at every cell.
        let [low, high] = [extent.0, extent.1].map(|end| (end[axis] - bounds.origin[axis] - offset[axis]) / edge);
        let wraps = periodic && (low < 0.0 || high > bounds.lengths[axis] / edge);
        if lattice.region.is_some() && cell.is_upright() && !wraps {
            first[axis] = (low.floor() - 1.0).max(0.0);
            counts[axis] = (counts[axis].min(high.floor() + 1.0) - first[axis]).max(0.0);
        }
    }
    Ok((first, counts))
}

/// The cells with z changing fastest. If they `snake`, each is next to the one before.
fn cells_in_order(counts: U64Vec3, snake: bool) -> impl Iterator<Item = DVec3> {
    (0..counts.element_product()).map(move |index| {
        let (row, z) = (index / counts.z, index % counts.z);
        let (x, y) = (row / counts.y, row % counts.y);
        let mirror = |place: u64, count: u64, turn: u64| if snake && turn % 2 == 1 { count - 1 - place } else { place };
        U64Vec3::new(x, mirror(y, counts.y, x), mirror(z, counts.z, row)).as_dvec3()
    })
}
