//! Holds every value of a scene against the rule of its field, whether it was read or built in Rust.

use super::rule::{ANY, Form, Rule};
use super::source::Source;
use super::value::{Shape, Value};
use crate::error::{Error, Result};

/// As deep as brackets can go in text. Code that walks a scene recurses, and must not run out of stack.
const DEEPEST: usize = 128;

/// Checks a `scene` that has so many `dimensions`.
pub(in crate::scene::spec) fn check(source: &Source, scene: &dyn Value, dimensions: u64) -> Result<()> {
    Checker { source, is_flat: dimensions == 2 }.check(scene, ANY, 0)
}

struct Checker<'a> {
    source: &'a Source<'a>,
    is_flat: bool,
}

impl Checker<'_> {
    fn check(&self, value: &dyn Value, rule: Rule, depth: usize) -> Result<()> {
        let (shape, numbers) = (value.shape(), rule.numbers);
        let is_zero = |value: &dyn Value| matches!(value.shape(), Shape::Number(0.0));
        match &shape {
            _ if depth > DEEPEST => Err(self.source.blame(value, Error::input("values are nested too deeply"))),
            &Shape::Number(number) if !numbers.allow(number) => Err(self.source.expected(value, numbers.description())),
            &Shape::Whole(number) if !numbers.allow_whole(number) => {
                Err(self.source.expected(value, numbers.description()))
            }
            Shape::Tuple(components) if self.is_flat && rule.form == Form::Vector && !is_zero(components[2]) => {
                Err(self.source.expected(value, "z = 0 in two dimensions"))
            }
            _ => {
                let mut parts = shape.parts(rule).into_iter();
                parts.try_for_each(|part| self.check(part.value, part.rule, depth + usize::from(part.step.is_some())))
            }
        }
    }
}
