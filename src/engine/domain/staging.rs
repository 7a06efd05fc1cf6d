//! The host's copies of what goes from one device to another.
//!
//! MPI could read and write wgpu's mappings in place. But those are a driver's memory, which a network card or another
//! process may be unable to pin, so MPI gets plain memory and all cores do the copying.

use wgpu::util::StagingBelt;
use wgpu::{BufferSize, WriteOnly};

use crate::cpu;
use crate::gpu::Context;

/// The bytes that one thread copies.
const SHARE: usize = 1 << 17;

#[derive(Default)]
pub(in crate::engine) struct Staging {
    /// They are words, since MPI may add them up.
    outgoing: Vec<u32>,
    incoming: Vec<u32>,
    /// With the bytes of each of its buffers.
    belt: Option<(StagingBelt, usize)>,
}

fn first(words: &mut Vec<u32>, bytes: usize) -> &mut [u32] {
    words.resize(words.len().max(bytes / 4), 0);
    &mut words[..bytes / 4]
}

impl Staging {
    /// Has `exchange` turn what was `downloaded` into so many `bytes`, and records their copy to the start of `target`. The
    /// encoder must be submitted before the next call.
    pub fn pass_on(
        &mut self,
        context: &Context,
        downloaded: &[u8],
        (target, bytes): (&wgpu::Buffer, usize),
        encoder: &mut wgpu::CommandEncoder,
        exchange: impl FnOnce(&[u32], &mut [u32]),
    ) {
        let (outgoing, incoming) = (first(&mut self.outgoing, downloaded.len()), first(&mut self.incoming, bytes));
        let shares = bytemuck::cast_slice_mut(outgoing).chunks_mut(SHARE).zip(downloaded.chunks(SHARE));
        cpu::map(shares, |(copy, share)| copy.copy_from_slice(share));
        exchange(outgoing, incoming);

        let Some(size) = BufferSize::new(bytes as u64) else { return };
        // A belt keeps every buffer that it has ever made, so they all get one size.
        let room = (bytes + bytes / 8).next_multiple_of(wgpu::MAP_ALIGNMENT as usize);
        self.belt.take_if(|(_, room)| *room < bytes);
        let (belt, _) =
            self.belt.get_or_insert_with(|| (StagingBelt::new(context.gpu.device.clone(), room as u64), room));
        belt.recall();
        let mut view = belt.write_buffer(encoder, target, 0, size);
        let (places, mut last_place) = view.slice(..).into_chunks::<SHARE>();
        let (shares, last_share) = bytemuck::cast_slice(incoming).as_chunks::<SHARE>();
        cpu::map(places.into_iter().zip(shares), |(place, share)| {
            WriteOnly::<[u8]>::from(place).copy_from_slice(share)
        });
        last_place.copy_from_slice(last_share);
        drop(view);
        belt.finish();
    }

    pub fn bytes(&self) -> usize {
        4 * (self.outgoing.capacity() + self.incoming.capacity())
    }
}
