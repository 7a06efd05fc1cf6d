//! The `Lattice` builder.

use glam::{DVec3, U64Vec3};

use super::MOST_PARTICLES;
use super::chains::{CONNECTION_BYTES, connect};
use super::placement::{Placement, check_count, check_memory, last_molecule};
use crate::error::Result;
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};

pub(super) const FIELDS: &[&str] =
    &["kind", "density", "constant", "repeat", "species", "region", "offset", "orientation", "velocity", "chains"];

/// An upright cell: its edges for a lattice constant of 1, and its sites as fractions of them.
#[derive(Clone, Copy)]
struct Cell {
    edges: DVec3,
    sites: &'static [[f64; 3]],
}

const ROOT_3: f64 = 1.732_050_807_568_877_2;
const ROOT_8_THIRDS: f64 = 1.632_993_161_855_452;

#[rustfmt::skip]
const CELLS: [(&str, Cell); 7] = [
    ("Sc", Cell { edges: DVec3::ONE, sites: &[[0.0; 3]] }),
    ("Bcc", Cell { edges: DVec3::ONE, sites: &[[0.0; 3], [0.5; 3]] }),
    ("Fcc", Cell { edges: DVec3::ONE, sites: &[[0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]] }),
    ("Hcp", Cell {
        edges: DVec3::new(1.0, ROOT_3, ROOT_8_THIRDS),
        sites: &[[0.0; 3], [0.5, 0.5, 0.0], [0.5, 5.0 / 6.0, 0.5], [0.0, 1.0 / 3.0, 0.5]],
    }),
    ("Diamond", Cell {
        edges: DVec3::ONE,
        sites: &[
            [0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5],
            [0.25; 3], [0.75, 0.75, 0.25], [0.75, 0.25, 0.75], [0.25, 0.75, 0.75],
        ],
    }),
    ("Square", Cell { edges: DVec3::ONE, sites: &[[0.0; 3]] }),
    ("Hexagonal", Cell { edges: DVec3::new(1.0, ROOT_3, 1.0), sites: &[[0.0; 3], [0.5, 0.5, 0.0]] }),
];

/// The cell at its true size.
fn read_cell(record: &Record, dimensions: usize) -> Result<Cell> {
    let kind = record.need("kind")?;
    let cell = kind.choice("lattice", &CELLS)?;
    match (dimensions, matches!(kind.word(), "Square" | "Hexagonal")) {
        (2, false) => return Err(kind.expected("`Square` or `Hexagonal` in two dimensions")),
        (3, true) => return Err(kind.error("this lattice is flat; add `dimensions: 2` to the scene")),
        _ => {}
    }
    record.not_both("density", "constant")?;
    let scale = match (record.get("density"), record.get("constant")) {
        (Some(density), _) => {
            let volume = cell.sites.len() as f64 / density.positive()? / cell.edges.element_product();
            DVec3::splat(if dimensions == 2 { volume.sqrt() } else { libm::cbrt(volume) })
        }
        (_, Some(each)) if each.opens_with('(') => DVec3::from_array(each.per_axis(dimensions, 1.0, Node::positive)?),
        (_, Some(constant)) => DVec3::splat(constant.positive()?),
        _ => return Err(record.node.error("a `Lattice` needs either `density` or `constant`")),
    };
    Ok(Cell { edges: cell.edges * scale, ..cell })
}

fn read_repeat(record: &Record, dimensions: usize) -> Result<Option<DVec3>> {
    record.maybe("repeat", |node| match node.per_axis(dimensions, 1, |count| count.whole(1..=MOST_PARTICLES))? {
        [_, _, layers] if dimensions == 2 && layers > 1 => Err(node.expected("one layer in two dimensions")),
        counts => Ok(U64Vec3::from_array(counts).as_dvec3()),
    })
}

/// The lengths of the box that the lattice fills, if it has a `repeat`.
pub(super) fn lengths(record: &Record, dimensions: usize) -> Result<Option<DVec3>> {
    let cell = read_cell(record, dimensions)?;
    Ok(read_repeat(record, dimensions)?.map(|repeat| repeat * cell.edges))
}

pub(super) fn add(draft: &mut Draft, placement: &Placement) -> Result<()> {
    let Placement { record, bounds, dimensions, .. } = *placement;
    let cell = read_cell(record, dimensions)?;
    let offset = record.or("offset", DVec3::ZERO, |node| node.vector(dimensions))?;
    let corner = if dimensions == 2 { bounds.origin.with_z(0.0) } else { bounds.origin } + offset;
    let (first, counts) = cell_range(placement, &cell, offset)?;
    let sites = counts.element_product() * cell.sites.len() as f64;
    check_count(&draft.system, sites)?;

    let chains = record.maybe("chains", |node| node.record(&["length", "bond", "angle"]))?;
    if let Some(chains) = chains.as_ref().filter(|_| cell.sites.len() > 1 || record.get("region").is_some()) {
        return Err(chains.node.error("`chains` needs an `Sc` or `Square` lattice with no `region`"));
    }
    let working = if chains.is_some() { CONNECTION_BYTES } else { 0.0 };
    // A region may hold few of the sites around it. Few sites in all are not worth measuring it.
    let in_region = (sites > 1e5)
        .then(|| placement.volume().unwrap_or(0.0) / cell.edges.to_array()[..dimensions].iter().product::<f64>());
    let is_whole = record.get("region").is_none();
    let expected = in_region.filter(|_| !is_whole).map_or(sites, |cells| sites.min(cells * cell.sites.len() as f64));
    check_memory(&draft.system, expected, working)?;
    let mut positions = Vec::with_capacity(expected as usize);
    let fills = record.get("region").is_some() || record.get("repeat").is_none();
    for index in cells_in_order(counts.as_u64vec3(), chains.is_some()) {
        let sites = cell.sites.iter().map(|&site| corner + (first + index + DVec3::from_array(site)) * cell.edges);
        positions.extend(sites.filter(|&position| !fills || chains.is_some() || placement.allows(position)));
    }
    if positions.is_empty() {
        return Err(record.place("region").error("no site of the lattice lies inside the box and the region"));
    }
    let (start, species) = (draft.system.len(), placement.species(draft, positions.len())?);
    placement.add(draft, &positions, &species, false)?;
    let Some(chains) = chains else { return Ok(()) };
    let (length, mut molecule) = (chains.need("length")?, last_molecule(&draft.system));
    match length.whole(1..=MOST_PARTICLES)? as usize {
        beads if positions.len().is_multiple_of(beads) => connect(draft, &chains, start, beads, &mut molecule),
        _ => Err(length.expected(format_args!("a divisor of the {} sites", positions.len()))),
    }
}

/// The first cell to look at along each axis, and how many.
fn cell_range(placement: &Placement, cell: &Cell, offset: DVec3) -> Result<(DVec3, DVec3)> {
    let Placement { record, bounds, dimensions, extent, .. } = *placement;
    // A lattice that is a millionth too long still meets its own image properly.
    let fitting = (bounds.lengths / cell.edges * (1.0 + 1e-6)).floor();
    let repeat = read_repeat(record, dimensions)?;
    let (mut first, mut counts) = (DVec3::ZERO, DVec3::ONE);
    for axis in 0..dimensions {
        let (periodic, edge) = (bounds.periodic[axis], cell.edges[axis]);
        counts[axis] = match repeat {
            Some(repeat) if periodic && repeat[axis] > fitting[axis] => {
                let (name, needed, length) = (["x", "y", "z"][axis], repeat[axis] * edge, bounds.lengths[axis]);
                let why =
                    format!("the lattice is {needed} long in {name}, and would overlap itself in a box of {length}");
                return Err(record.place("repeat").error(why));
            }
            Some(repeat) => repeat[axis],
            None if periodic => fitting[axis],
            None => fitting[axis] + 1.0,
        };
        // A small region in a large box need not cost a look at every cell.
        let [low, high] = [extent.0, extent.1].map(|end| (end[axis] - bounds.origin[axis] - offset[axis]) / edge);
        let wraps = periodic && (low < 0.0 || high > bounds.lengths[axis] / edge);
        if record.get("region").is_some() && !wraps {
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
