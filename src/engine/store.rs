//! The particle arrays on the device, and their conversion from and to a [`State`].

use glam::{DQuat, DVec3, IVec3, Vec3};
use rayon::prelude::*;

use super::blueprint::Blueprint;
use super::frame::{Fixed, Frame};
use super::resources::{Fetched, Resources};
use super::shared::{decode_real4, encode_reals};
use crate::error::Result;
use crate::system::{Precision, SimulationBox, Stage, State, System};

/// The arrays that a step reads under this name and writes under `next_`, each with its bytes for one particle.
pub(super) fn paired_arrays(blueprint: &Blueprint) -> [(&'static str, usize); 5] {
    let turning = if blueprint.oriented { blueprint.quad() } else { 0 };
    let low = if blueprint.has_low_bits() { 8 } else { 0 };
    [
        ("position", 16),
        ("position_low", low),
        ("velocity", blueprint.quad()),
        ("orientation", turning),
        ("spin", turning),
    ]
}

/// Every array that holds state, with its bytes in all.
pub(super) fn state_arrays(blueprint: &Blueprint) -> Vec<(&'static str, usize)> {
    let arrays = paired_arrays(blueprint).into_iter().chain([("anchor", 16), ("image", 12)]);
    arrays.map(|(name, bytes)| (name, bytes * blueprint.count as usize)).collect()
}

pub(super) fn reserve(resources: &mut Resources, blueprint: &Blueprint) -> Result<()> {
    let count = blueprint.count as usize;
    for (name, bytes) in paired_arrays(blueprint) {
        resources.reserve_pair(name, bytes * count)?;
    }
    // A list's build loads four candidates at a time, of which three may lie past the end.
    resources.reserve("anchor", 16 * (count + 3 * blueprint.layout.lanes as usize))?;
    resources.reserve("image", 12 * count)
}

/// The motion that a minimisation sets aside, since it keeps its own moves in the device's velocities.
#[derive(Clone, Default)]
pub(super) struct Resting {
    pub velocities: Vec<DVec3>,
    pub angular_momenta: Vec<DVec3>,
    /// Σ m v⊗v, and the energy of rotation.
    pub energies: ([f64; 6], f64),
}

impl Resting {
    pub fn new(system: &System, state: &State, stage: &Stage) -> Self {
        let moving = (0..system.len()).filter(|&index| !system.is_frozen(stage, index));
        let inertia = system.units.inertia();
        let mut tensor = [0.0; 6];
        for index in moving.clone() {
            let (mass, DVec3 { x, y, z }) = (system.particles.masses[index], state.velocities[index]);
            tensor
                .iter_mut()
                .zip([x * x, y * y, z * z, x * y, x * z, y * z])
                .for_each(|(sum, part)| *sum += inertia * mass * part);
        }
        let turning = moving.filter(|&index| system.moments_of_inertia(index).x > 0.0).map(|index| {
            let spin = state.orientations[index].normalize().conjugate() * state.angular_momenta[index];
            0.5 * inertia * spin.dot(spin / system.moments_of_inertia(index))
        });
        Self {
            velocities: state.velocities.clone(),
            angular_momenta: state.angular_momenta.clone(),
            energies: (tensor, turning.sum()),
        }
    }
}

/// Sends `state` into the buffers of parity 0, with each particle in the slot of its tag.
pub(super) fn upload(resources: &mut Resources, blueprint: &Blueprint, system: &System, state: &State, stage: &Stage) {
    let frame = blueprint.layout.frame;
    let cell = frame.around(&state.bounds);
    let fix = |(position, &image): (&DVec3, &IVec3)| {
        let image = frame.image_of_frame(image);
        let whole = DVec3::select(cell.periodic.into(), image.round(), DVec3::ZERO);
        let (fixed, more) = Fixed::new(cell.fractions(position - cell.origin) + (image - whole));
        (fixed, (whole.as_ivec3().wrapping_add(more)).to_array())
    };
    let (fixed, images): (Vec<Fixed>, Vec<[i32; 3]>) = state.positions.par_iter().zip(&state.images).map(fix).unzip();
    let words = |last: &(dyn Fn(usize) -> u32 + Sync)| -> Vec<[u32; 4]> {
        fixed.par_iter().enumerate().map(|(tag, &Fixed { high: [x, y, z], .. })| [x, y, z, last(tag)]).collect()
    };
    resources.write("position", 0, &words(&|tag| blueprint.kinds.labels[tag]));
    resources.write("anchor", 0, &words(&|tag| tag as u32));
    resources.write("image", 0, &images);
    if blueprint.has_low_bits() {
        resources.write("position_low", 0, &fixed.par_iter().map(|fixed| fixed.low).collect::<Vec<_>>());
    }

    let still = |tag: usize| blueprint.traits.minimizes || system.is_frozen(stage, tag);
    let plane = DVec3::new(1.0, 1.0, f64::from(system.dimensions == 3));
    let velocity = |(tag, &velocity): (usize, &DVec3)| {
        pack_velocity(if still(tag) { DVec3::ZERO } else { velocity * plane }, blueprint.precision)
    };
    let velocities: Vec<[f64; 4]> = state.velocities.par_iter().enumerate().map(velocity).collect();
    resources.write("velocity", 0, &encode_reals(velocities.as_flattened(), blueprint.double()));
    if blueprint.oriented {
        let turns: Vec<f64> = state.orientations.iter().flat_map(|turn| turn.normalize().to_array()).collect();
        let scale = |tag: usize| if still(tag) { 0.0 } else { system.units.inertia() };
        let spins =
            state.angular_momenta.iter().enumerate().flat_map(|(tag, spin)| (spin * scale(tag)).extend(0.0).to_array());
        resources.write("orientation", 0, &encode_reals(&turns, blueprint.double()));
        resources.write("spin", 0, &encode_reals(&spins.collect::<Vec<_>>(), blueprint.double()));
    }
}

/// What it takes to read the arrays, once they are on the host.
pub(super) struct Decoding {
    pub frame: Frame,
    pub bounds: SimulationBox,
    pub precision: Precision,
    pub flat: bool,
    pub inertia: f64,
    /// The arrays that hold the velocities and the spins.
    pub motion: [&'static str; 2],
}

/// Puts the arrays back in ascending id.
pub(super) fn download(fetched: Fetched<'_>, decoding: &Decoding) -> State {
    let &Decoding { frame, bounds, precision, flat, inertia, motion } = decoding;
    let (cell, double) = (frame.around(&bounds), precision == Precision::Double);
    let [positions, lows, anchors, images, orientations] =
        ["position", "position_low", "anchor", "image", "orientation"].map(|name| fetched.get(name));
    let [velocities, spins] = motion.map(|name| fetched.get(name));
    let anchor = |slot: usize| element::<[u32; 4]>(anchors, slot);
    let mut slots = vec![0u32; anchors.len() / 16];
    (0..slots.len()).for_each(|slot| slots[anchor(slot)[3] as usize] = slot as u32);
    let slots = || slots.par_iter().map(|&slot| slot as usize);

    let place = |slot: usize| {
        let ([x, y, z, _], [start @ .., tag]) = (element::<[u32; 4]>(positions, slot), anchor(slot));
        let fixed = Fixed { high: [x, y, z], low: if lows.is_empty() { [0; 2] } else { element(lows, slot) } };
        let (mut position, more) = bounds.wrap(cell.origin + cell.edges() * fixed.fractions());
        if flat {
            position.z = 0.0;
        }
        let image = IVec3::from_array(element(images, tag as usize)).wrapping_add(fixed.crossings(start));
        (position, frame.image_of_box(image).wrapping_add(more))
    };
    let mut state = State::new(bounds);
    (state.positions, state.images) = slots().map(place).unzip();
    state.velocities = slots().map(|slot| unpack_velocity(decode_real4(velocities, slot, double), precision)).collect();
    if !orientations.is_empty() {
        state.orientations = slots().map(|slot| DQuat::from_vec4(decode_real4(orientations, slot, double))).collect();
        state.angular_momenta = slots().map(|slot| decode_real4(spins, slot, double).truncate() / inertia).collect();
    }
    state
}

fn element<T: bytemuck::Pod>(data: &[u8], index: usize) -> T {
    bytemuck::pod_read_unaligned(&data[index * size_of::<T>()..][..size_of::<T>()])
}

/// A 512th of the last place of each component, as in `store.wgsl`.
fn grain(high: Vec3) -> DVec3 {
    high.map(|high| (f32::from_bits(high.to_bits() & 0x7f80_0000) / 2f32.powi(32)).max(1e-37)).as_dvec3()
}

fn pack_velocity(velocity: DVec3, precision: Precision) -> [f64; 4] {
    if precision != Precision::Mixed {
        return velocity.extend(0.0).to_array();
    }
    let high = velocity.as_vec3();
    let grains = (((velocity - high.as_dvec3()) / grain(high)).round() + 256.0).as_uvec3().min(glam::UVec3::splat(511));
    high.extend(f32::from_bits(0x4000_0000 | grains.x | grains.y << 9 | grains.z << 18)).as_dvec4().to_array()
}

fn unpack_velocity(words: glam::DVec4, precision: Precision) -> DVec3 {
    if precision != Precision::Mixed {
        return words.truncate();
    }
    let bits = (words.w as f32).to_bits();
    let grains = DVec3::from_array([0, 9, 18].map(|shift| f64::from(bits >> shift & 511) - 256.0));
    words.truncate() + grains * grain(words.truncate().as_vec3())
}
