//! Structs that the host and the shaders share. One declaration gives the Rust type, the WGSL type and the bytes.

use glam::{DVec3, UVec2, UVec3};

/// Lays values out as WGSL does, with `real` as f64 if `double` and else as f32.
pub(super) struct Bytes {
    pub data: Vec<u8>,
    offset: usize,
    double: bool,
}

impl Bytes {
    pub fn new(data: &[u8], double: bool) -> Self {
        Self { data: data.to_vec(), offset: 0, double }
    }

    /// The next `SIZE` bytes, aligned for a vector of `lanes` such scalars.
    fn next<const SIZE: usize>(&mut self, lanes: usize) -> &mut [u8; SIZE] {
        let start = self.offset.next_multiple_of(SIZE * lanes);
        self.offset = start + SIZE;
        self.data.resize(self.data.len().max(self.offset), 0);
        &mut self.data[start..].as_chunks_mut().0[0]
    }

    /// Pads a struct to the alignment of `real4`, which every shared struct has.
    pub fn finish_struct(&mut self) {
        self.offset = self.offset.next_multiple_of(if self.double { 32 } else { 16 });
        self.data.resize(self.data.len().max(self.offset), 0);
    }

    fn word(&mut self, value: &mut u32, lanes: usize, direction: Direction) {
        let bytes = self.next::<4>(lanes);
        match direction {
            Direction::Write => *bytes = value.to_le_bytes(),
            Direction::Read => *value = u32::from_le_bytes(*bytes),
        }
    }

    fn real(&mut self, value: &mut f64, lanes: usize, direction: Direction) {
        match (direction, self.double) {
            (Direction::Write, true) => *self.next(lanes) = value.to_le_bytes(),
            (Direction::Write, false) => *self.next(lanes) = (*value as f32).to_le_bytes(),
            (Direction::Read, true) => *value = f64::from_le_bytes(*self.next(lanes)),
            (Direction::Read, false) => *value = f32::from_le_bytes(*self.next(lanes)).into(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Read,
    Write,
}

/// A value with a WGSL twin.
pub(super) trait Shared: Copy + Default {
    const WGSL: &str;

    fn transfer(&mut self, bytes: &mut Bytes, direction: Direction);

    fn decode(data: &[u8], double: bool) -> Self {
        let mut value = Self::default();
        value.transfer(&mut Bytes::new(data, double), Direction::Read);
        value
    }
}

/// The bytes of an array of shared values.
pub(super) fn encode<T: Shared>(values: &[T], double: bool) -> Vec<u8> {
    let mut bytes = Bytes::new(&[], double);
    values.iter().copied().for_each(|mut value| value.transfer(&mut bytes, Direction::Write));
    bytes.data
}

macro_rules! vector {
    ($type:ty, $wgsl:literal, $scalar:ident, $first:ident in $lanes:literal, $($rest:ident),*) => {
        impl Shared for $type {
            const WGSL: &str = $wgsl;

            fn transfer(&mut self, bytes: &mut Bytes, direction: Direction) {
                bytes.$scalar(&mut self.$first, $lanes, direction);
                $(bytes.$scalar(&mut self.$rest, 1, direction);)*
            }
        }
    };
}
vector!(UVec2, "vec2u", word, x in 2, y);
vector!(UVec3, "vec3u", word, x in 4, y, z);
vector!(DVec3, "real3", real, x in 4, y, z);

impl Shared for u32 {
    const WGSL: &str = "u32";

    fn transfer(&mut self, bytes: &mut Bytes, direction: Direction) {
        bytes.word(self, 1, direction);
    }
}

impl Shared for f64 {
    const WGSL: &str = "real";

    fn transfer(&mut self, bytes: &mut Bytes, direction: Direction) {
        bytes.real(self, 1, direction);
    }
}

/// Declares a [`Shared`] struct, whose WGSL is its `DECLARATION`. It must hold a `DVec3`, which sets its alignment.
macro_rules! shared_struct {
    ($(#[$outer:meta])* struct $name:ident { $($(#[$inner:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub(in crate::engine) struct $name {
            $($(#[$inner])* pub $field: $type,)*
        }

        impl $name {
            pub fn declaration() -> String {
                let fields = [$(format!("    {}: {},\n", stringify!($field), <$type as $crate::engine::shared::Shared>::WGSL)),*];
                format!("struct {} {{\n{}}}\n", stringify!($name), fields.concat())
            }
        }

        impl $crate::engine::shared::Shared for $name {
            const WGSL: &str = stringify!($name);

            fn transfer(&mut self, bytes: &mut $crate::engine::shared::Bytes, direction: $crate::engine::shared::Direction) {
                bytes.finish_struct();
                $(self.$field.transfer(bytes, direction);)*
                bytes.finish_struct();
            }
        }
    };
}
pub(super) use shared_struct;

/// The bytes of an array of `real`.
pub(super) fn encode_reals(values: &[f64], double: bool) -> Vec<u8> {
    match double {
        true => bytemuck::cast_slice(values).to_vec(),
        false => values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect(),
    }
}

/// Element `index` of an array of `real4`.
#[inline]
pub(super) fn decode_real4(data: &[u8], index: usize, double: bool) -> glam::DVec4 {
    match double {
        true => bytemuck::pod_read_unaligned(&data[32 * index..][..32]),
        false => bytemuck::pod_read_unaligned::<glam::Vec4>(&data[16 * index..][..16]).as_dvec4(),
    }
}

/// A tensor as xx, yy, zz, xy, xz, yz, from the two `real4`s in which kernels keep it.
pub(super) fn tensor(normal: glam::DVec4, shear: glam::DVec4) -> [f64; 6] {
    [normal.x, normal.y, normal.z, shear.x, shear.y, shear.z]
}
