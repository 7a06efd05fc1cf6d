//! Numbers, vectors and text, each checked as it is read.

use std::fmt::Display;
use std::ops::RangeInclusive;

use glam::DVec3;

use super::Node;
use crate::error::{Error, Result};
use crate::system::{Globals, Ramp};

impl Node<'_> {
    fn number_that(self, holds: impl Fn(f64) -> bool, what: &str) -> Result<f64> {
        let number = self.parse().filter(|&number: &f64| number.is_finite() && holds(number));
        number.ok_or_else(|| self.expected_number(what))
    }

    fn expected_number(self, what: impl Display) -> Error {
        let error = self.expected(what);
        match self.string().is_ok_and(|text| text.trim().parse::<f64>().is_err()) {
            true => {
                self.error(format!("{}; jostle has no parameters or formulas in place of numbers", error.message()))
            }
            false => error,
        }
    }

    pub fn number(self) -> Result<f64> {
        self.number_that(|_| true, "a finite number")
    }

    pub fn positive(self) -> Result<f64> {
        self.number_that(|number| number > 0.0, "a positive number")
    }

    pub fn not_negative(self) -> Result<f64> {
        self.number_that(|number| number >= 0.0, "zero or a positive number")
    }

    /// A whole number, which may be written `1e6`.
    pub fn whole(self, range: RangeInclusive<u64>) -> Result<u64> {
        let exact = |number: &f64| number.fract() == 0.0 && (0.0..9e15).contains(number);
        let number = self.parse().or_else(|| self.parse().filter(exact).map(|number| number as u64));
        number.filter(|number| range.contains(number)).ok_or_else(|| match range.into_inner() {
            (least, u64::MAX) => self.expected_number(format_args!("a whole number of at least {least}")),
            (least, most) => self.expected_number(format_args!("a whole number from {least} to {most}")),
        })
    }

    /// A whole number from 1 on.
    pub fn count(self) -> Result<u64> {
        self.whole(1..=u64::MAX)
    }

    /// A whole number from 0 on.
    pub fn natural(self) -> Result<u64> {
        self.whole(0..=u64::MAX)
    }

    pub fn flag(self) -> Result<bool> {
        self.parse().ok_or_else(|| self.expected("`true` or `false`"))
    }

    pub fn string(self) -> Result<String> {
        self.parse().ok_or_else(|| self.expected("text in double quotes"))
    }

    /// One value for each axis. In two dimensions z may be left out, and is `flat` then.
    pub fn per_axis<T>(self, dimensions: usize, flat: T, mut read: impl FnMut(Self) -> Result<T>) -> Result<[T; 3]> {
        match self.items().unwrap_or_default()[..] {
            [x, y] if dimensions == 2 => Ok([read(x)?, read(y)?, flat]),
            [x, y, z] => Ok([read(x)?, read(y)?, read(z)?]),
            _ => Err(self.expected(if dimensions == 2 { "two values, `(x, y)`" } else { "three values, `(x, y, z)`" })),
        }
    }

    /// A vector, which in two dimensions lies in the plane.
    pub fn vector(self, dimensions: usize) -> Result<DVec3> {
        let vector = DVec3::from_array(self.per_axis(dimensions, 0.0, Self::number)?);
        if dimensions == 2 && vector.z != 0.0 { Err(self.expected("z = 0 in two dimensions")) } else { Ok(vector) }
    }

    /// `X`, `Y` or `Z`, as 0, 1 or 2.
    pub fn axis(self, dimensions: usize) -> Result<usize> {
        self.choice("axis", &[("X", 0), ("Y", 1), ("Z", 2)][..dimensions])
    }

    /// A number, or `(from, to)`.
    pub fn ramp(self, read: fn(Self) -> Result<f64>) -> Result<Ramp> {
        if !self.opens_with('(') {
            return read(self).map(Ramp::from);
        }
        let [from, to] = self.tuple("a number or a ramp `(from, to)`")?;
        Ok(Ramp { from: read(from)?, to: read(to)? })
    }

    /// Named numbers.
    pub fn globals(self) -> Result<Globals> {
        self.open_record()?.fields.into_iter().map(|(name, (_, value))| Ok((name, value.number()?))).collect()
    }
}
