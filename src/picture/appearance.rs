//! The sizes, colours and bonds of the particles, which do not change as they move.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use super::color::{MARK, species_color};
use crate::error::Result;
use crate::formats::element_of_species;
use crate::gpu::shaders::picture::Appearance;
use crate::gpu::shaders::picture::buffers::{APPEARANCES, BONDS};
use crate::gpu::{Buffer, Context};
use crate::system::{Interaction, System};

pub(super) struct Appearances {
    pub buffer: Buffer<Appearance>,
    pub bonds: Buffer<u32>,
    pub bond_count: u32,
    pub ellipsoids: bool,
    /// Whether the particles are grains, which are marked so that their spin shows.
    pub spin: bool,
    /// Each distinct largest radius, rounded up, with the number of particles that have it and are not hidden.
    pub sizes: Vec<(f32, u64)>,
    pub mean_radius: f32,
    pub ids: Vec<u64>,
}

impl Appearances {
    /// `marked` holds the ids of the particles that are to stand out, even if they are `hidden`.
    pub fn new(context: &Context, system: &System, hidden: &[bool], marked: &[u64]) -> Result<Self> {
        let radii = species_radii(system);
        let colors: Vec<_> = (0..radii.len()).map(|species| species_color(system, species)).collect();
        let appearance = |index: usize| {
            let is_marked = marked.contains(&system.particles.ids[index]);
            let [red, green, blue] = if is_marked { MARK } else { colors[system.particles.species[index] as usize] };
            Appearance {
                radii: if hidden[index] && !is_marked { Vec3::ZERO } else { semi_axes(system, &radii, index) },
                color: u32::from_le_bytes([red, green, blue, if is_marked { 0 } else { 255 }]),
            }
        };
        let appearances: Vec<Appearance> = (0..system.len()).map(appearance).collect();
        let mut sizes = BTreeMap::<u32, u64>::new();
        for appearance in appearances.iter().filter(|appearance| appearance.radii != Vec3::ZERO) {
            *sizes.entry(appearance.radii.max_element().to_bits().next_multiple_of(1 << 16)).or_default() += 1;
        }
        let bonds = [&system.topology.bonds.atoms[..], &struts(system)].concat();
        let (mut buffer, mut bond_buffer) = (Buffer::new(APPEARANCES), Buffer::new(BONDS));
        buffer.upload(context, &appearances)?;
        bond_buffer.upload(context, bonds.as_flattened())?;
        Ok(Self {
            buffer,
            bonds: bond_buffer,
            bond_count: bonds.len() as u32,
            ellipsoids: appearances.iter().any(|own| own.radii.min_element() != own.radii.max_element()),
            spin: system.granular().is_some(),
            sizes: sizes.into_iter().map(|(bits, count)| (f32::from_bits(bits), count)).collect(),
            mean_radius: mean_radius(system),
            ids: system.particles.ids.clone(),
        })
    }

    /// The number of particles that are not hidden.
    pub fn shown(&self) -> u64 {
        self.sizes.iter().map(|&(_, count)| count).sum()
    }
}

/// Sticks that hold together each rigid body that has no bonds: from each site to the nearest of those before it.
fn struts(system: &System) -> Vec<[u32; 2]> {
    let mut is_bonded = vec![false; if system.bodies.is_empty() { 0 } else { system.len() }];
    let ends = system.topology.bonds.atoms.as_flattened().iter().filter(|_| !system.bodies.is_empty());
    ends.for_each(|&end| is_bonded[end as usize] = true);
    let mut struts = Vec::new();
    for body in system.bodies.iter().filter(|body| !body.sites.iter().any(|&site| is_bonded[site as usize])) {
        // Going outwards from the middle gives spokes where there is a core.
        let middle = body.shape.iter().sum::<DVec3>() / body.shape.len() as f64;
        let mut sites: Vec<(u32, DVec3)> = body.sites.iter().copied().zip(body.shape.iter().copied()).collect();
        sites.sort_by(|a, b| a.1.distance(middle).total_cmp(&b.1.distance(middle)));
        for (rank, &(site, place)) in sites.iter().enumerate() {
            let nearest = sites[..rank].iter().min_by(|a, b| a.1.distance(place).total_cmp(&b.1.distance(place)));
            struts.extend(nearest.map(|nearest| [nearest.0, site]));
        }
    }
    struts
}

/// `radii` are those of the species.
fn semi_axes(system: &System, radii: &[f32], index: usize) -> Vec3 {
    let particles = &system.particles;
    let own = particles.diameters.get(index).map(|&diameter| DVec3::splat(diameter));
    let shape = particles.shapes.get(index).copied().into_iter().chain(own).find(|shape| shape.min_element() > 0.0);
    shape.map_or(Vec3::splat(radii[particles.species[index] as usize]), |shape| shape.as_vec3() / 2.0)
}

/// The mean of the particles' largest radii, as they are drawn.
pub(crate) fn mean_radius(system: &System) -> f32 {
    let radii = species_radii(system);
    let sum: f64 = (0..system.len()).map(|index| f64::from(semi_axes(system, &radii, index).max_element())).sum();
    if system.is_empty() { radii.first().copied().unwrap_or(1.0) } else { (sum / system.len() as f64) as f32 }
}

/// For each species, how near two of its particles may be put: their σ, unless they are drawn larger.
pub(crate) fn contact_distances(system: &System) -> Vec<f64> {
    let distance = |(species, radius): (usize, f32)| sigma(system, species).unwrap_or(0.0).max(2.0 * f64::from(radius));
    species_radii(system).into_iter().enumerate().map(distance).collect()
}

pub(super) fn largest_sigma(system: &System) -> Option<f64> {
    (0..system.species.len()).filter_map(|species| sigma(system, species)).reduce(f64::max)
}

/// The radius that each species names, or else one that follows from its shape, its σ or the room it has.
fn species_radii(system: &System) -> Vec<f32> {
    let room = system.state.bounds.volume(system.dimensions) / system.len().max(1) as f64;
    let spacing = room.powf(1.0 / system.dimensions as f64);
    let usual = match (system.cutoff(), system.units.angstrom()) {
        (0.0, angstrom) => angstrom.map_or(1.0, |angstrom| 2.5 * angstrom),
        (cutoff, _) => cutoff,
    };
    let sigmas: Vec<Option<f64>> = (0..system.species.len()).map(|species| sigma(system, species)).collect();
    // Among species that have a σ, one without is something small, such as the hydrogen of water.
    let fallback = sigmas.iter().flatten().copied().reduce(f64::min).map_or(usual.min(spacing), |least| 0.6 * least);
    let has_sigmas = sigmas.iter().any(Option::is_some);
    // Bonded particles shrink to show their sticks.
    let shrink = if system.topology.bonds.atoms.is_empty() { 1.0 } else { 0.7 };
    let radii = system.species.iter().zip(sigmas).map(|(species, sigma)| {
        let shaped = species.shape.map(DVec3::max_element).filter(|&diameter| diameter > 0.0);
        let element = element_of_species(species, system.units).zip(system.units.angstrom()).filter(|_| !has_sigmas);
        let size = sigma.or(element.map(|(element, angstrom)| 2.0 * element.radius() * angstrom));
        species.radius.unwrap_or(0.5 * shaped.unwrap_or(shrink * size.unwrap_or(fallback))) as f32
    });
    radii.collect()
}

fn sigma(system: &System, species: usize) -> Option<f64> {
    system.forces.iter().find_map(|force| {
        let Interaction::Pair(force) = &force.interaction else { return None };
        let values = &force.pairs.get(species, species).values;
        let value = |name: &str| Some(values[force.parameters.iter().position(|known| known == name)?]);
        value("sigma").filter(|&sigma| sigma > 0.0 && value("epsilon") != Some(0.0))
    })
}
