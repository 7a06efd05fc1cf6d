//! A WGSL struct to which each method adds members of its own.

use std::any::TypeId;

use crate::gpu::Shared;

/// Every member starts on a multiple of this, which suits any type in either precision.
const ALIGNMENT: usize = 32;

pub(in crate::engine) struct Members {
    double: bool,
    members: Vec<Member>,
    /// The values with which they were added.
    pub bytes: Vec<u8>,
}

struct Member {
    declaration: String,
    type_id: TypeId,
    offset: usize,
}

impl Members {
    pub fn new(double: bool) -> Self {
        Self { double, members: Vec::new(), bytes: Vec::new() }
    }

    /// Adds a member, whose `declaration` in WGSL is such as `chain: Chain`.
    pub fn add<T: Shared>(&mut self, declaration: &str, value: T) {
        self.add_array(declaration, &[value]);
    }

    /// The same for a member that is an array.
    pub fn add_array<T: Shared>(&mut self, declaration: &str, values: &[T]) {
        let (declaration, offset) = (declaration.to_owned(), self.bytes.len());
        self.members.push(Member { declaration, type_id: TypeId::of::<T>(), offset });
        self.bytes.extend(T::encode(values, self.double).iter());
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT), 0);
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The declaration of the struct, unless it would be empty.
    pub fn wgsl(&self, name: &str) -> String {
        let member = |member: &Member| format!("    @align({ALIGNMENT}) {},\n", member.declaration);
        match self.is_empty() {
            true => String::new(),
            false => format!("struct {name} {{\n{}}}", self.members.iter().map(member).collect::<String>()),
        }
    }

    fn offset<T: Shared>(&self) -> Option<usize> {
        self.members.iter().find(|member| member.type_id == TypeId::of::<T>()).map(|member| member.offset)
    }

    /// The member of this type in `bytes`, or zeros if there is none.
    pub fn read<T: Shared>(&self, bytes: &[u8]) -> T {
        self.offset::<T>().map_or_else(T::default, |offset| T::read(&bytes[offset..], self.double))
    }

    /// Sets the member of this type in `bytes`, if there is one.
    pub fn write<T: Shared>(&self, bytes: &mut [u8], value: T) {
        if let Some(offset) = self.offset::<T>() {
            value.write(&mut bytes[offset..], self.double);
        }
    }
}
