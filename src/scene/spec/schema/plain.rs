//! Numbers, text, tuples, lists and maps as parts of a scene.

use std::path::PathBuf;

use glam::DVec3;
use indexmap::IndexMap;
use serde_json::json;

use super::rule::{Form, NAME, Numbers, Rule};
use super::value::{Description, Read, Shape, Types, Value};
use crate::error::Result;
use crate::scene::spec::syntax::Node;
use crate::system::Ramp;

/// Implements both traits for a type that has no kind.
macro_rules! plain {
    ($([$($generics:tt)*] $type:ty: |$node:pat_param, $rule:pat_param| $read:expr, |$own:ident| $shape:expr,
        |$types:pat_param| $description:tt;)*) => {$(
        impl<$($generics)*> Read for $type {
            fn read($node: Node, $rule: Rule) -> Result<Self> {
                $read
            }

            fn describe($types: &mut Types) -> Description {
                json!($description)
            }
        }

        impl<$($generics)*> Value for $type {
            fn shape(&self) -> Shape<'_> {
                let $own = self;
                $shape
            }
        }
    )*};
}

plain! {
    [] bool: |node, _| node.parse().ok_or_else(|| node.expected("`true` or `false`")), |flag| Shape::Flag(*flag),
        |_| "flag";
    [] f64: |node, rule| number(node, rule.numbers), |number| Shape::Number(*number), |_| "number";
    // By way of its digits, so that 0.3 is not written 0.30000001192092896.
    [] f32: |node, rule| Ok(number(node, rule.numbers)? as f32),
        |number| Shape::Number(number.to_string().parse().unwrap_or(f64::NAN)), |_| "number";
    [] u64: |node, rule| unsigned(node, rule.numbers), |number| Shape::Whole((*number).into()), |_| "whole";
    [] i64: |node, rule| signed(node, rule), |number| Shape::Whole((*number).into()), |_| "whole";
    [] i32: |node, rule| signed(node, rule), |number| Shape::Whole((*number).into()), |_| "whole";
    [] String: |node, rule| text(node, rule), |text| Shape::Text(text.into()), |_| "text";
    [] PathBuf: |node, _| node.string().map(Self::from), |path| Shape::Text(path.to_string_lossy()), |_| "path";
    [] DVec3: |node, rule| array(node, rule).map(Self::from_array),
        |vector| Shape::Tuple(vec![&vector.x, &vector.y, &vector.z]), |_| { "list": "number" };
    [] Ramp: |node, rule| ramp(node, rule), |ramp| match ramp.from.to_bits() == ramp.to.to_bits() {
        true => Shape::Wrapper(&ramp.from, None),
        false => Shape::Tuple(vec![&ramp.from, &ramp.to]),
    }, |_| { "either": ["number", { "tuple": ["number", "number"] }] };
    [T: Read] Option<T>: |node, rule| T::read(node, rule).map(Some),
        |given| given.as_ref().map_or(Shape::Absent, |value| Shape::Wrapper(value, None)), |types| (T::describe(types));
    [T: Read] Box<T>: |node, rule| T::read(node, rule).map(Self::new), |boxed| Shape::Wrapper(&**boxed, None),
        |types| (T::describe(types));
    [T: Read] Vec<T>: |node, rule| list(node, rule), |items| Shape::List(values(items)),
        |types| { "list": T::describe(types) };
    [T: Read + Copy + From<bool>, const N: usize] [T; N]: |node, rule| array(node, rule),
        |items| Shape::Tuple(values(items)), |types| { "list": T::describe(types) };
    [A: Read, B: Read] (A, B): |node, rule| pair(node, rule), |pair| Shape::Tuple(vec![&pair.0, &pair.1]),
        |types| { "tuple": [A::describe(types), B::describe(types)] };
    [T: Read] IndexMap<String, T>: |node, rule| by_name(node, rule), |map| entries(map),
        |types| { "map": ["text", T::describe(types)] };
    [T: Read] IndexMap<(String, String), T>: |node, rule| by_pair(node, rule), |map| entries(map),
        |types| { "map": [{ "tuple": ["text", "text"] }, T::describe(types)] };
}

fn values<T: Value>(items: &[T]) -> Vec<&dyn Value> {
    items.iter().map(|item| item as &dyn Value).collect()
}

fn entries<K: Value, T: Value>(map: &IndexMap<K, T>) -> Shape<'_> {
    Shape::Map(map.iter().map(|(key, value)| (key as &dyn Value, value as &dyn Value)).collect())
}

fn number(node: Node, numbers: Numbers) -> Result<f64> {
    node.number().unwrap_or_else(|| Err(node.expected(numbers.description())))
}

/// A whole number may be written `1e6`. A formula may miss one by its rounding.
fn whole<T: TryFrom<i64> + serde::de::DeserializeOwned>(node: Node, what: &str) -> Result<T> {
    if let Some(whole) = node.parse() {
        return Ok(whole);
    }
    let number = node.number().transpose()?.ok_or_else(|| node.expected(what))?;
    let slack = if node.is_string() { 1e-12 * number.abs() } else { 0.0 };
    let is_whole = (number - number.round()).abs() <= slack && number.abs() < 9e15;
    let refuse = || match node.is_string() {
        true => node.error(format!("{}, which comes to {number}", node.expected(what).message())),
        false => node.expected(what),
    };
    T::try_from(number.round() as i64).ok().filter(|_| is_whole).ok_or_else(refuse)
}

fn unsigned(node: Node, numbers: Numbers) -> Result<u64> {
    whole(node, &if let Numbers::Whole(..) = numbers { numbers } else { Numbers::Whole(0, u64::MAX) }.description())
}

fn signed<T: TryFrom<i64> + serde::de::DeserializeOwned>(node: Node, rule: Rule) -> Result<T> {
    whole(node, rule.description("whole numbers"))
}

fn text(node: Node, rule: Rule) -> Result<String> {
    match node.word() {
        word if !word.is_empty() && matches!(rule.form, Form::Name | Form::OneOrMore) => Ok(word.to_owned()),
        _ => node.parse().ok_or_else(|| node.expected(rule.description("text in double quotes"))),
    }
}

/// A number, or `(from, to)`.
fn ramp(node: Node, rule: Rule) -> Result<Ramp> {
    if rule.form == Form::Pressure
        && node.word().is_empty()
        && (node.entries().is_ok() || node.items_if_any().len() == 3)
    {
        let message = "expected a pressure, a ramp `(from, to)`, or one for some axes, as in `(x: 0, y: 0)`";
        return Err(node.error(message));
    }
    if !node.opens_with('(') {
        return f64::read(node, rule).map(Ramp::from);
    }
    let [from, to] = node.tuple("a number or a ramp `(from, to)`")?;
    Ok(Ramp { from: f64::read(from, rule)?, to: f64::read(to, rule)? })
}

fn list<T: Read>(node: Node, rule: Rule) -> Result<Vec<T>> {
    let is_alone = rule.form == Form::OneOrMore && !node.opens_with('[') && node.items_if_any().is_empty();
    let items = if is_alone { vec![node] } else { node.items()? };
    items.into_iter().map(|item| T::read(item, rule)).collect()
}

fn array<T: Read + Copy + From<bool>, const N: usize>(node: Node, rule: Rule) -> Result<[T; N]> {
    let is_flat = node.dimensions() == 2 && matches!(rule.form, Form::PerAxis { .. } | Form::Vector);
    let items = node.items_if_any();
    if items.len() != N && !(is_flat && items.len() == 2) {
        let usual = if is_flat { "two values, `(x, y)`" } else { "three values, `(x, y, z)`" };
        return Err(node.expected(rule.description(usual)));
    }
    let mut array = [T::from(rule.form == Form::PerAxis { z_is_one: true }); N];
    for (value, item) in array.iter_mut().zip(items) {
        *value = T::read(item, rule)?;
    }
    Ok(array)
}

fn pair<A: Read, B: Read>(node: Node, rule: Rule) -> Result<(A, B)> {
    let [first, second] = node.tuple(rule.description("two values"))?;
    let rule = Rule { form: Form::Name, ..rule };
    Ok((A::read(first, rule)?, B::read(second, rule)?))
}

fn by_name<T: Read>(node: Node, rule: Rule) -> Result<IndexMap<String, T>> {
    let given = node.open_record()?.fields.into_iter();
    let given = given.filter(|(_, (_, value))| !(value.is_none() && rule.form == Form::OptionalEntries));
    given.map(|(name, (_, value))| Ok((name, T::read(value, rule)?))).collect()
}

fn by_pair<T: Read>(node: Node, rule: Rule) -> Result<IndexMap<(String, String), T>> {
    const KEYS: Rule = NAME.described("pairs of species as keys, as in `{ (\"A\", \"B\"): (...) }`");
    let mut map = IndexMap::new();
    for (key, value) in node.entries()? {
        if map.insert(pair(key, KEYS)?, T::read(value, rule)?).is_some() {
            return Err(key.error("this pair is given twice; remove one"));
        }
    }
    Ok(map)
}
