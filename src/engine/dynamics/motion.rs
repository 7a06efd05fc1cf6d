//! The attributes of particles that move.

use glam::{DVec3, DVec4, UVec3, Vec3};
use rayon::prelude::*;

use crate::engine::store::{Attribute, ORIENTATION};
use crate::system::{Precision, System};

/// Those that the state of `system` has. Contacts read spins even before the first grain is poured.
pub(in crate::engine) fn attributes(system: &System) -> Vec<&'static Attribute> {
    if system.state.orientations.is_empty() && system.granular().is_none() {
        vec![&VELOCITY]
    } else {
        vec![&VELOCITY, &ORIENTATION, &SPIN]
    }
}

pub(in crate::engine) static VELOCITY: Attribute = Attribute {
    name: "VELOCITY",
    lags: true,
    encode: |particles, tag| {
        let plane = DVec3::new(1.0, 1.0, f64::from(!particles.encoding.flat));
        let velocity = if (particles.is_still)(tag) { DVec3::ZERO } else { particles.state.velocities[tag] * plane };
        pack_velocity(velocity, particles.encoding.precision)
    },
    decode: |state, encoding, value| {
        let tags = (0..state.positions.len()).into_par_iter();
        state.velocities = tags.map(|tag| unpack_velocity(value(tag), encoding.precision)).collect();
    },
};

/// Angular momentum in the lab, in energy × time.
static SPIN: Attribute = Attribute {
    name: "SPIN",
    lags: true,
    encode: |particles, tag| {
        let scale = if (particles.is_still)(tag) { 0.0 } else { particles.encoding.inertia };
        (particles.state.angular_momenta[tag] * scale).extend(0.0)
    },
    decode: |state, encoding, value| {
        let tags = (0..state.positions.len()).into_par_iter();
        state.angular_momenta = tags.map(|tag| value(tag).truncate() / encoding.inertia).collect();
    },
};

/// A 512th of the last place of each component, as in `velocity.wgsl`.
fn grain(high: Vec3) -> DVec3 {
    high.map(|high| (f32::from_bits(high.to_bits() & 0x7f80_0000) / 2f32.powi(32)).max(1e-37)).as_dvec3()
}

fn pack_velocity(velocity: DVec3, precision: Precision) -> DVec4 {
    if precision != Precision::Mixed {
        return velocity.extend(0.0);
    }
    let high = velocity.as_vec3();
    let grains = (((velocity - high.as_dvec3()) / grain(high)).round() + 256.0).as_uvec3().min(UVec3::splat(511));
    high.extend(f32::from_bits(0x4000_0000 | grains.x | grains.y << 9 | grains.z << 18)).as_dvec4()
}

fn unpack_velocity(words: DVec4, precision: Precision) -> DVec3 {
    if precision != Precision::Mixed {
        return words.truncate();
    }
    let bits = (words.w as f32).to_bits();
    let grains = DVec3::from_array([0, 9, 18].map(|shift| f64::from(bits >> shift & 511) - 256.0));
    words.truncate() + grains * grain(words.truncate().as_vec3())
}
