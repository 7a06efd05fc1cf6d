//! Buffers as a step needs them: in pairs that trade places, and shared out in regions.
//!
//! A step reads one buffer of a pair and writes the other, so a step that fails leaves the state before it whole. The
//! *parity* says which of the two holds the state.

use std::ops::Range;

use crate::error::Result;
use crate::gpu::{Binding, Bindings, Buffer, Context, Shared};

pub(super) struct BufferPair<T> {
    buffers: [Buffer<T>; 2],
    /// What a step reads, and what it writes.
    bindings: [Binding<T>; 2],
}

impl<T: Shared> BufferPair<T> {
    pub const fn new(read: Binding<T>, written: Binding<T>) -> Self {
        Self { buffers: [Buffer::new(read), Buffer::new(read)], bindings: [read, written] }
    }

    pub fn reserve(&mut self, context: &Context, count: usize) -> Result<()> {
        self.buffers.iter_mut().try_for_each(|buffer| buffer.reserve(context, count).map(drop))
    }

    /// The buffer that a step of this parity reads.
    pub fn at(&self, parity: usize) -> &Buffer<T> {
        &self.buffers[parity]
    }
}

/// One buffer in which several owners have regions, since a kernel may bind only so many.
pub(super) struct Pool<T> {
    pub buffer: Buffer<T>,
    len: usize,
}

impl<T: Shared> Pool<T> {
    pub const fn new(binding: Binding<T>) -> Self {
        Self { buffer: Buffer::new(binding), len: 0 }
    }

    /// Forgets all regions.
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// A new region, which has memory after the next [`reserve`](Self::reserve).
    pub fn add(&mut self, count: usize) -> Range<usize> {
        self.len += count;
        self.len - count..self.len
    }

    pub fn reserve(&mut self, context: &Context) -> Result<()> {
        self.buffer.reserve(context, self.len).map(drop)
    }
}

/// The bindings for a step of each parity.
#[derive(Clone, Default)]
pub(super) struct StepBindings(pub [Bindings; 2]);

impl StepBindings {
    pub fn add<T: Shared>(&mut self, buffer: &Buffer<T>) -> &mut Self {
        for bindings in &mut self.0 {
            bindings.add(buffer);
        }
        self
    }

    /// Binds `buffer` under a second name.
    pub fn add_as<T: Shared>(&mut self, binding: Binding<T>, buffer: &Buffer<T>) -> &mut Self {
        for bindings in &mut self.0 {
            bindings.add_as(binding, buffer);
        }
        self
    }

    pub fn extend(&mut self, more: &Bindings) -> &mut Self {
        self.0 = self.0.each_ref().map(|bindings| bindings.with(more));
        self
    }

    pub fn add_pair<T: Shared>(&mut self, pair: &BufferPair<T>) -> &mut Self {
        for (parity, bindings) in self.0.iter_mut().enumerate() {
            bindings.add_as(pair.bindings[0], pair.at(parity)).add_as(pair.bindings[1], pair.at(1 - parity));
        }
        self
    }
}
