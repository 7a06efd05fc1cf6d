//! Values that the host and the shaders share, laid out as WGSL does.
//!
//! Every function takes `double`, which says whether WGSL's `real` is f64 or f32. On the host it is always f64.

use std::borrow::Cow;

use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Mat3, Mat4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

/// A type that has a counterpart in WGSL. Structs get it from `shaders/build.rs`.
pub(crate) trait Shared: Copy + Default + Send + Sync + 'static {
    fn alignment(double: bool) -> usize;

    fn size(double: bool) -> usize;

    /// The distance between two elements of an array.
    fn stride(double: bool) -> usize {
        Self::size(double).next_multiple_of(Self::alignment(double))
    }

    /// Writes the value at the start of `bytes`.
    fn write(&self, bytes: &mut [u8], double: bool);

    /// Reads the value at the start of `bytes`.
    fn read(bytes: &[u8], double: bool) -> Self;

    /// The bytes of an array.
    fn encode(values: &[Self], double: bool) -> Cow<'_, [u8]> {
        Cow::Owned(encode_each(values, double))
    }
}

fn encode_each<T: Shared>(values: &[T], double: bool) -> Vec<u8> {
    let mut bytes = vec![0; values.len() * T::stride(double)];
    bytes.chunks_exact_mut(T::stride(double)).zip(values).for_each(|(bytes, value)| value.write(bytes, double));
    bytes
}

/// Implements [`Shared`] for a type whose bytes are WGSL's: those of `$type` if `double`, and else those of `$narrow`.
macro_rules! plain {
    ($($type:ty),*) => {
        $(plain!($type as $type, |value| value, |value| value);)*
    };
    ($type:ty as $narrow:ty, $narrowed:expr, $widened:expr) => {
        impl Shared for $type {
            fn alignment(double: bool) -> usize {
                Self::size(double).next_power_of_two().min(if double { 32 } else { 16 })
            }

            fn size(double: bool) -> usize {
                if double { size_of::<$type>() } else { size_of::<$narrow>() }
            }

            #[inline]
            fn write(&self, bytes: &mut [u8], double: bool) {
                let narrowed: fn($type) -> $narrow = $narrowed;
                match double {
                    true => bytes[..size_of::<$type>()].copy_from_slice(bytemuck::bytes_of(self)),
                    false => bytes[..size_of::<$narrow>()].copy_from_slice(bytemuck::bytes_of(&narrowed(*self))),
                }
            }

            #[inline]
            fn read(bytes: &[u8], double: bool) -> Self {
                let widened: fn($narrow) -> $type = $widened;
                match double {
                    true => bytemuck::pod_read_unaligned(&bytes[..size_of::<$type>()]),
                    false => widened(bytemuck::pod_read_unaligned(&bytes[..size_of::<$narrow>()])),
                }
            }

            fn encode(values: &[Self], double: bool) -> Cow<'_, [u8]> {
                match Self::stride(double) == size_of::<Self>() && Self::size(double) == size_of::<Self>() {
                    true => Cow::Borrowed(bytemuck::cast_slice(values)),
                    false => Cow::Owned(encode_each(values, double)),
                }
            }
        }
    };
}
plain!(u8, u32, i32, f32, UVec2, UVec3, UVec4, IVec2, IVec3, IVec4, Vec2, Vec3, Vec4);
plain!(f64 as f32, |value| value as f32, f64::from);
plain!(DVec2 as Vec2, |value| value.as_vec2(), |value| value.as_dvec2());
plain!(DVec3 as Vec3, |value| value.as_vec3(), |value| value.as_dvec3());
plain!(DVec4 as Vec4, |value| value.as_vec4(), |value| value.as_dvec4());

impl<T: Shared, const N: usize> Shared for [T; N]
where
    Self: Default,
{
    fn alignment(double: bool) -> usize {
        T::alignment(double)
    }

    fn size(double: bool) -> usize {
        N * T::stride(double)
    }

    #[inline]
    fn write(&self, bytes: &mut [u8], double: bool) {
        bytes.chunks_mut(T::stride(double)).zip(self).for_each(|(bytes, value)| value.write(bytes, double));
    }

    #[inline]
    fn read(bytes: &[u8], double: bool) -> Self {
        std::array::from_fn(|index| T::read(&bytes[index * T::stride(double)..], double))
    }

    fn encode(values: &[Self], double: bool) -> Cow<'_, [u8]> {
        T::encode(values.as_flattened(), double)
    }
}

/// A matrix is the array of its columns.
macro_rules! matrix {
    ($type:ty, $columns:ty, $($column:ident),*) => {
        impl Shared for $type {
            fn alignment(double: bool) -> usize {
                <$columns>::alignment(double)
            }

            fn size(double: bool) -> usize {
                <$columns>::size(double)
            }

            fn write(&self, bytes: &mut [u8], double: bool) {
                [$(self.$column),*].write(bytes, double);
            }

            fn read(bytes: &[u8], double: bool) -> Self {
                let [$($column),*] = <$columns>::read(bytes, double);
                Self::from_cols($($column),*)
            }
        }
    };
}
matrix!(Mat3, [Vec3; 3], x_axis, y_axis, z_axis);
matrix!(Mat4, [Vec4; 4], x_axis, y_axis, z_axis, w_axis);

/// The offset of a struct's next member, which `end` then passes.
#[inline]
pub(crate) fn next_member<T: Shared>(end: &mut usize, double: bool) -> usize {
    let start = end.next_multiple_of(T::alignment(double));
    *end = start + T::size(double);
    start
}

/// Declares a struct and its layout.
macro_rules! shared_struct {
    ($name:ident { $($field:ident: $type:ty,)* }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl $crate::gpu::Shared for $name {
            #[inline]
            fn alignment(double: bool) -> usize {
                1usize$(.max(<$type as $crate::gpu::Shared>::alignment(double)))*
            }

            #[inline]
            fn size(double: bool) -> usize {
                let mut end = 0;
                $($crate::gpu::shared::next_member::<$type>(&mut end, double);)*
                end.next_multiple_of(Self::alignment(double))
            }

            #[inline]
            fn write(&self, bytes: &mut [u8], double: bool) {
                let mut end = 0;
                $(
                    let start = $crate::gpu::shared::next_member::<$type>(&mut end, double);
                    $crate::gpu::Shared::write(&self.$field, &mut bytes[start..], double);
                )*
            }

            #[inline]
            fn read(bytes: &[u8], double: bool) -> Self {
                let mut end = 0;
                let mut next = |start: fn(&mut usize, bool) -> usize| &bytes[start(&mut end, double)..];
                Self {
                    $($field: $crate::gpu::Shared::read(next($crate::gpu::shared::next_member::<$type>), double),)*
                }
            }
        }
    };
}
pub(crate) use shared_struct;

#[cfg(test)]
mod tests {
    use super::*;

    shared_struct! { Inner { first: u32, second: DVec2, } }
    shared_struct! { Outer { a: DVec3, b: u32, c: f64, d: UVec3, e: [Inner; 2], f: Mat3, g: UVec2, h: f32, } }

    #[test]
    fn structs_are_laid_out_as_naga_lays_them_out() {
        for (double, real) in [(false, "f32"), (true, "f64")] {
            let wgsl = format!(
                "struct Inner {{ first: u32, second: vec2<{real}> }}
                struct Outer {{ a: vec3<{real}>, b: u32, c: {real}, d: vec3u, e: array<Inner, 2>, f: mat3x3f, g: vec2u, h: f32 }}"
            );
            let module = naga::front::wgsl::parse_str(&wgsl).unwrap();
            let (_, outer) = module.types.iter().find(|(_, known)| known.name.as_deref() == Some("Outer")).unwrap();
            let naga::TypeInner::Struct { members, span } = &outer.inner else { panic!("`Outer` is a struct") };
            let value = Outer {
                a: DVec3::new(1.0, 2.0, 3.0),
                b: 4,
                c: 5.0,
                d: UVec3::splat(6),
                e: [Inner { first: 7, second: DVec2::X }, Inner { first: 8, second: DVec2::Y }],
                f: Mat3::from_diagonal(Vec3::new(9.0, 10.0, 11.0)),
                g: UVec2::new(12, 13),
                h: 14.0,
            };
            let bytes = Outer::encode(std::slice::from_ref(&value), double);
            assert_eq!(bytes.len(), *span as usize);
            let at = |member: usize| &bytes[members[member].offset as usize..];
            let seen = Outer {
                a: Shared::read(at(0), double),
                b: Shared::read(at(1), double),
                c: Shared::read(at(2), double),
                d: Shared::read(at(3), double),
                e: Shared::read(at(4), double),
                f: Shared::read(at(5), double),
                g: Shared::read(at(6), double),
                h: Shared::read(at(7), double),
            };
            assert_eq!((seen, Outer::read(&bytes, double)), (value, value));
        }
    }
}
