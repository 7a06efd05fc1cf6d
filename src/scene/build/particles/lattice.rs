//! The `Lattice` builder.

use glam::{DVec3, U64Vec3};

use super::chains::{CONNECTION_BYTES, connect};
use super::placement::{Placement, check_count, check_memory, last_molecule};
use crate::error::Result;
use crate::scene::build::report::Report;
use crate::scene::spec::{Lattice, LatticeConstant, LatticeKind, Orientation};
use crate::system::System;

/// An upright cell: its edges for a lattice constant of 1, and its sites as fractions of them.
#[derive(Clone, Copy)]
struct Cell {
    edges: DVec3,
    sites: &'static [[f64; 3]],
}

const ROOT_3: f64 = 1.732_050_807_568_877_2;
const ROOT_8_THIRDS: f64 = 1.632_993_161_855_452;

#[rustfmt::skip]
fn unit_cell(kind: LatticeKind) -> Cell {
    match kind {
        LatticeKind::Sc => Cell { edges: DVec3::ONE, sites: &[[0.0; 3]] },
        LatticeKind::Bcc => Cell { edges: DVec3::ONE, sites: &[[0.0; 3], [0.5; 3]] },
        LatticeKind::Fcc => Cell {
            edges: DVec3::ONE,
            sites: &[[0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]],
        },
        LatticeKind::Hcp => Cell {
            edges: DVec3::new(1.0, ROOT_3, ROOT_8_THIRDS),
            sites: &[[0.0; 3], [0.5, 0.5, 0.0], [0.5, 5.0 / 6.0, 0.5], [0.0, 1.0 / 3.0, 0.5]],
        },
        LatticeKind::Diamond => Cell {
            edges: DVec3::ONE,
            sites: &[
                [0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5],
                [0.25; 3], [0.75, 0.75, 0.25], [0.75, 0.25, 0.75], [0.25, 0.75, 0.75],
            ],
        },
        LatticeKind::Square => Cell { edges: DVec3::ONE, sites: &[[0.0; 3]] },
        LatticeKind::Hexagonal => Cell { edges: DVec3::new(1.0, ROOT_3, 1.0), sites: &[[0.0; 3], [0.5, 0.5, 0.0]] },
    }
}

/// The cell at its true size.
fn cell(report: &Report, lattice: &Lattice, dimensions: usize) -> Result<Cell> {
    let (kind, cell) = (&lattice.kind, unit_cell(lattice.kind));
    match (dimensions, matches!(kind, LatticeKind::Square | LatticeKind::Hexagonal)) {
        (2, false) => return Err(report.expected(kind, "`Square` or `Hexagonal` in two dimensions")),
        (3, true) => return Err(report.error(kind, "this lattice is flat; add `dimensions: 2` to the scene")),
        _ => {}
    }
    report.not_both(&lattice.density, &lattice.constant)?;
    let scale = match (lattice.density, lattice.constant) {
        (Some(density), _) => {
            let volume = cell.sites.len() as f64 / density / cell.edges.element_product();
            DVec3::splat(if dimensions == 2 { volume.sqrt() } else { libm::cbrt(volume) })
        }
        (_, Some(LatticeConstant::PerAxis(each))) => each,
        (_, Some(LatticeConstant::Uniform(constant))) => DVec3::splat(constant),
        _ => return Err(report.error(lattice, "a `Lattice` needs either `density` or `constant`")),
    };
    Ok(Cell { edges: cell.edges * scale, ..cell })
}

fn repeat(report: &Report, lattice: &Lattice, dimensions: usize) -> Result<Option<DVec3>> {
    match lattice.repeat {
        Some([_, _, layers]) if dimensions == 2 && layers > 1 => {
            Err(report.expected(&lattice.repeat, "one layer in two dimensions"))
        }
        counts => Ok(counts.map(|counts| U64Vec3::from_array(counts).as_dvec3())),
    }
}

/// The lengths of the box that the lattice fills, if it has a `repeat`.
pub(super) fn lengths(report: &Report, lattice: &Lattice, dimensions: usize) -> Result<Option<DVec3>> {
    let cell = cell(report, lattice, dimensions)?;
    Ok(repeat(report, lattice, dimensions)?.map(|repeat| repeat * cell.edges))
}

/// Gives the builder's `orientation` if its particles have no shape.
pub(super) fn add<'s>(
    system: &mut System,
    placement: &Placement,
    lattice: &'s Lattice,
) -> Result<Option<&'s Orientation>> {
    let Placement { report, bounds, dimensions, .. } = *placement;
    let (cell, offset) = (cell(report, lattice, dimensions)?, lattice.offset);
    let corner = if dimensions == 2 { bounds.origin.with_z(0.0) } else { bounds.origin } + offset;
    let (first, counts) = cell_range(placement, lattice, &cell)?;
    let sites = counts.element_product() * cell.sites.len() as f64;
    check_count(system, sites)?;

    let (chains, is_whole) = (lattice.chains.as_ref(), lattice.region.is_none());
    if let Some(chains) = chains.filter(|_| cell.sites.len() > 1 || !is_whole) {
        return Err(report.error(chains, "`chains` needs an `Sc` or `Square` lattice with no `region`"));
    }
    let working = if chains.is_some() { CONNECTION_BYTES } else { 0.0 };
    // A region may hold few of the sites around it. Few sites in all are not worth measuring it.
    let in_region = (sites > 1e5)
        .then(|| placement.volume().unwrap_or(0.0) / cell.edges.to_array()[..dimensions].iter().product::<f64>());
    let expected = in_region.filter(|_| !is_whole).map_or(sites, |cells| sites.min(cells * cell.sites.len() as f64));
    check_memory(system, expected, working)?;
    let mut positions = Vec::with_capacity(expected as usize);
    let fills = !is_whole || lattice.repeat.is_none();
    for index in cells_in_order(counts.as_u64vec3(), chains.is_some()) {
        let sites = cell.sites.iter().map(|&site| corner + (first + index + DVec3::from_array(site)) * cell.edges);
        positions.extend(sites.filter(|&position| !fills || chains.is_some() || placement.allows(position)));
    }
    if positions.is_empty() {
        return Err(placement.error_in_region("no site of the lattice lies inside the box and the region"));
    }
    let (start, species) = (system.len(), placement.species(&lattice.species, positions.len())?);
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

/// The first cell to look at along each axis, and how many.
fn cell_range(placement: &Placement, lattice: &Lattice, cell: &Cell) -> Result<(DVec3, DVec3)> {
    let Placement { report, bounds, dimensions, extent, .. } = *placement;
    // A lattice that is a millionth too long still meets its own image properly.
    let fitting = (bounds.lengths / cell.edges * (1.0 + 1e-6)).floor();
    let (repeat, offset) = (repeat(report, lattice, dimensions)?, lattice.offset);
    let (mut first, mut counts) = (DVec3::ZERO, DVec3::ONE);
    for axis in 0..dimensions {
        let (periodic, edge) = (bounds.periodic[axis], cell.edges[axis]);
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
        if lattice.region.is_some() && !wraps {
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
