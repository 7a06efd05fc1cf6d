//! The bytes from which a run goes on bit for bit.

use std::sync::Arc;

use bytemuck::Pod;
use glam::DVec3;

use super::Memory;
use super::neighbors::Anchor;
use crate::error::{Error, Result};
use crate::system::{SimulationBox, State, System};

const HEADER: &[u8] = b"jostle reference 2\n";

type Saved = (State, Memory, Option<Arc<Anchor>>);

/// A load wraps positions and normalises quaternions, which can change their last bits, so those are kept too.
pub(super) fn write(system: &System, memory: &Memory, anchor: Option<&Anchor>) -> Vec<u8> {
    let (state, mut bytes) = (&system.state, HEADER.to_vec());
    put(&mut bytes, &state.positions);
    put(&mut bytes, &state.images);
    put(&mut bytes, &state.orientations);
    put(&mut bytes, &[memory.bath]);
    put(&mut bytes, &[memory.fire]);
    put(&mut bytes, &memory.moves);
    put(&mut bytes, &memory.drags);
    if system.granular().is_some() {
        put(&mut bytes, &memory.loads);
    }
    // The lists decide the order of the sums. They come last, and release 0.1.0 saved none.
    if let Some(Anchor { step, skin, bounds, places, shifts }) = anchor {
        put(&mut bytes, &[*step]);
        put(&mut bytes, &[*skin]);
        put(&mut bytes, &[bounds.lengths, bounds.tilt]);
        put(&mut bytes, places);
        put(&mut bytes, shifts);
    }
    bytes
}

/// `None` if the bytes are another backend's or another version's.
pub(super) fn read(bytes: &[u8], system: &System) -> Result<Option<Saved>> {
    let Some(mut rest) = bytes.strip_prefix(HEADER) else { return Ok(None) };
    let (count, turned) = (system.len(), system.state.orientations.len());
    // A box that relaxes has two moves of its own.
    let moved = count + system.particles.shapes.len();
    let mut parts = || {
        let state = State {
            positions: take(&mut rest, &[count])?,
            images: take(&mut rest, &[count])?,
            orientations: take(&mut rest, &[turned])?,
            ..system.state.clone()
        };
        let memory = Memory {
            bath: take(&mut rest, &[1])?[0],
            fire: take(&mut rest, &[1])?[0],
            moves: take(&mut rest, &[0, moved, moved + 2])?,
            drags: take(&mut rest, &[0, count])?,
            loads: if system.granular().is_some() { take(&mut rest, &[0, count])? } else { Vec::new() },
        };
        let anchor = if rest.is_empty() { None } else { Some(Arc::new(take_anchor(&mut rest, system)?)) };
        Some((state, memory, anchor))
    };
    let saved = parts().ok_or_else(|| Error::input("the saved state is damaged, or is another system's"))?;
    system.check_state(&saved.0)?;
    Ok(Some(saved))
}

fn take_anchor(bytes: &mut &[u8], system: &System) -> Option<Anchor> {
    let (step, skin, edges): (_, _, Vec<DVec3>) = (take(bytes, &[1])?[0], take(bytes, &[1])?[0], take(bytes, &[2])?);
    let bounds = SimulationBox { lengths: edges[0], tilt: edges[1], ..system.state.bounds };
    let anchor =
        Anchor { step, skin, bounds, places: take(bytes, &[system.len()])?, shifts: take(bytes, &[system.len()])? };
    (system.check_box(&bounds).is_ok() && anchor.is_sound(system.cutoff())).then_some(anchor)
}

fn put<T: Pod>(bytes: &mut Vec<u8>, values: &[T]) {
    bytes.extend((values.len() as u64).to_le_bytes());
    bytes.extend(bytemuck::cast_slice::<T, u8>(values));
}

/// Takes an array off the front of `bytes`, if it has one of the `allowed` lengths.
fn take<T: Pod>(bytes: &mut &[u8], allowed: &[usize]) -> Option<Vec<T>> {
    let length = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
    let length = allowed.iter().find(|&&allowed| allowed as u64 == length)?;
    let values = bytes.split_off(..length * size_of::<T>())?;
    Some(values.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
}
