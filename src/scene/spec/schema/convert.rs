//! What the constructors and setters of a scene accept.

use std::hash::Hash;
use std::path::PathBuf;

use glam::DVec3;
use indexmap::IndexMap;

use crate::system::Ramp;

/// A value that can fill a field of type `T`.
///
/// It is [`Into`], carried into lists, maps and pairs. So `[("A", 0.8), ("B", 0.2)]` fills a map from `String` to
/// `f64`, and `[1.0, 0.0, 0.0]` a vector. A pair `(from, to)` fills a [`Ramp`].
pub trait IntoField<T> {
    /// The field's value.
    fn into_field(self) -> T;
}

macro_rules! through_into {
    ($($type:ty),*) => {$(
        impl<S: Into<$type>> IntoField<$type> for S {
            fn into_field(self) -> $type {
                self.into()
            }
        }
    )*};
}

through_into!(f64, String, PathBuf, DVec3);

/// Only the type itself, so that the compiler can tell the type of a literal such as `1000`.
macro_rules! as_it_is {
    ($($type:ty),*) => {$(
        impl IntoField<$type> for $type {
            fn into_field(self) -> $type {
                self
            }
        }
    )*};
}

as_it_is!(bool, f32, u64, i64, i32, Ramp);

impl IntoField<Ramp> for f64 {
    fn into_field(self) -> Ramp {
        self.into()
    }
}

impl IntoField<Ramp> for (f64, f64) {
    fn into_field(self) -> Ramp {
        Ramp { from: self.0, to: self.1 }
    }
}

impl<T, S: IntoField<T>, const N: usize> IntoField<[T; N]> for [S; N] {
    fn into_field(self) -> [T; N] {
        self.map(S::into_field)
    }
}

impl<A, B, X: IntoField<A>, Y: IntoField<B>> IntoField<(A, B)> for (X, Y) {
    fn into_field(self) -> (A, B) {
        (self.0.into_field(), self.1.into_field())
    }
}

impl<T, I: IntoIterator<Item: IntoField<T>>> IntoField<Vec<T>> for I {
    fn into_field(self) -> Vec<T> {
        self.into_iter().map(IntoField::into_field).collect()
    }
}

impl<K: Hash + Eq, T, I: IntoIterator<Item: IntoField<(K, T)>>> IntoField<IndexMap<K, T>> for I {
    fn into_field(self) -> IndexMap<K, T> {
        self.into_iter().map(IntoField::into_field).collect()
    }
}
