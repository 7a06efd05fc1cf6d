//! The buffers that shaders declare, as typed constants, and which memory stands behind each in a dispatch.

use std::marker::PhantomData;

use indexmap::IndexMap;

/// A buffer that shaders declare. The name serves only messages and statistics.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BindingId {
    number: u16,
    pub name: &'static str,
}

/// The same, with the type of its elements. `shaders/build.rs` makes one for each declaration.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Binding<T> {
    pub id: BindingId,
    element: PhantomData<fn() -> T>,
}

impl<T> Binding<T> {
    pub(super) const fn new(number: u16, name: &'static str) -> Self {
        Self { id: BindingId { number, name }, element: PhantomData }
    }

    /// The same buffer, for a host that sees other elements in it than the shader does.
    pub const fn cast<U>(self) -> Binding<U> {
        Binding { id: self.id, element: PhantomData }
    }
}

/// The memory behind some bindings. A kernel takes from it those that it uses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bindings(IndexMap<u16, Bound>);

#[derive(Clone, Debug)]
struct Bound {
    /// What statistics call it.
    name: &'static str,
    buffer: wgpu::Buffer,
    bytes: Option<wgpu::BufferSize>,
}

impl Bindings {
    /// Binds the first `bytes` of a buffer that was made elsewhere, or all of it.
    pub fn add_raw<T>(&mut self, binding: Binding<T>, buffer: &wgpu::Buffer, bytes: Option<u64>) -> &mut Self {
        self.insert(binding.id, binding.id.name, buffer, bytes)
    }

    pub(super) fn insert(
        &mut self,
        id: BindingId,
        name: &'static str,
        buffer: &wgpu::Buffer,
        bytes: Option<u64>,
    ) -> &mut Self {
        self.0.insert(id.number, Bound { name, buffer: buffer.clone(), bytes: bytes.and_then(wgpu::BufferSize::new) });
        self
    }

    /// These and `more`, which prevail.
    pub fn with(&self, more: &Self) -> Self {
        Self(self.0.iter().chain(&more.0).map(|(&number, bound)| (number, bound.clone())).collect())
    }

    /// The name and the size of each buffer.
    pub fn sizes(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.0.values().map(|bound| (bound.name, bound.buffer.size()))
    }

    pub(super) fn get(&self, id: BindingId) -> Option<wgpu::BufferBinding<'_>> {
        self.0.get(&id.number).map(|bound| wgpu::BufferBinding { buffer: &bound.buffer, offset: 0, size: bound.bytes })
    }
}
