//! The two traits of every part of a scene.

use std::any::Any;
use std::borrow::Cow;

use super::rule::{ANY, Rule};
use crate::error::Result;
use crate::scene::spec::syntax::Node;

/// `"flag"`, `"number"`, `"whole"`, `"text"`, `"path"`, or an object with one of the keys `list`, `tuple`, `map`,
/// `either` and `named`.
pub(in crate::scene) type Description = serde_json::Value;

/// The records and kinds that have been described, by name.
#[derive(Default)]
pub(in crate::scene) struct Types(pub serde_json::Map<String, Description>);

/// A part of a scene that can say what it holds.
pub(in crate::scene) trait Value: Any + Sync {
    fn shape(&self) -> Shape<'_>;
}

/// A part of a scene that can be read. Only its type is checked here: the limits of its rule are checked afterwards,
/// in the same way as those of a scene that was built in Rust.
pub(in crate::scene) trait Read: Value + Sized {
    /// Whether it is written with a word before its brackets, as in `Nve(...)`.
    const HAS_KIND: bool = false;

    fn read(node: Node, rule: Rule) -> Result<Self>;

    /// What it can be, with the `types` that this names.
    fn describe(types: &mut Types) -> Description;

    /// Reads what stands in the brackets of `Kind(...)`. The records around this one have their fields there too:
    /// `outer` names those, with an empty name where this one's belong.
    fn read_inside(node: Node, rule: Rule, _outer: &[&'static str]) -> Result<Self> {
        Self::read(node.payload()?, rule)
    }

    /// The words that it can start with, if it [has a kind](Self::HAS_KIND).
    fn kinds() -> Vec<&'static str> {
        Vec::new()
    }
}

/// What a [`Value`] holds.
pub(in crate::scene) enum Shape<'a> {
    /// An optional field that is not given.
    Absent,
    Flag(bool),
    Number(f64),
    Whole(i128),
    Text(Cow<'a, str>),
    /// Another value that is written in this one's place, with its own rule if it has one.
    Wrapper(&'a dyn Value, Option<Rule>),
    /// A variant of an enum, and what stands in its brackets.
    Kind(Cow<'static, str>, Option<(&'a dyn Value, Rule)>),
    Tuple(Vec<&'a dyn Value>),
    List(Vec<&'a dyn Value>),
    Map(Vec<(&'a dyn Value, &'a dyn Value)>),
    Record(Vec<Field<'a>>),
}

/// One field of a record.
pub(in crate::scene) struct Field<'a> {
    /// It is empty for the record's kind, whose own fields are written among the record's.
    pub name: &'static str,
    pub value: &'a dyn Value,
    pub rule: Rule,
    pub is_default: bool,
}

/// The way from a value to one of its parts, one level of brackets down.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Field(&'static str),
    Item(usize),
    /// The `x` of `Kind(x)`.
    Payload,
    /// The key of a map's entry, or else its value.
    Entry {
        index: usize,
        entry: (&'a dyn Value, &'a dyn Value),
        is_key: bool,
    },
}

/// A value directly inside another. It has no `step` if both stand at the same place in the text.
pub(super) struct Part<'a> {
    pub step: Option<Step<'a>>,
    pub value: &'a dyn Value,
    pub rule: Rule,
}

impl<'a> Shape<'a> {
    /// The values directly inside one that has this shape and `rule`.
    pub(super) fn parts(self, rule: Rule) -> Vec<Part<'a>> {
        let part = |step, value, rule| Part { step, value, rule };
        match self {
            Self::Wrapper(value, own) => vec![part(None, value, own.unwrap_or(rule))],
            Self::Kind(_, Some((value, rule))) => {
                vec![part((!matches!(value.shape(), Shape::Record(_))).then_some(Step::Payload), value, rule)]
            }
            Self::Tuple(items) | Self::List(items) => {
                items.into_iter().enumerate().map(|(index, item)| part(Some(Step::Item(index)), item, rule)).collect()
            }
            Self::Map(entries) => {
                let halves = |(index, entry): (usize, (&'a dyn Value, &'a dyn Value))| {
                    let step = |is_key| Some(Step::Entry { index, entry, is_key });
                    [part(step(true), entry.0, ANY), part(step(false), entry.1, rule)]
                };
                entries.into_iter().enumerate().flat_map(halves).collect()
            }
            Self::Record(fields) => {
                let step = |name: &'static str| (!name.is_empty()).then_some(Step::Field(name));
                fields.into_iter().map(|field| part(step(field.name), field.value, field.rule)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The word before a value's brackets, such as `Lattice`, or nothing.
pub(in crate::scene) fn kind_of(value: &dyn Value) -> Cow<'static, str> {
    match value.shape() {
        Shape::Kind(word, _) => word,
        Shape::Wrapper(inner, _) => kind_of(inner),
        Shape::Record(fields) => {
            fields.iter().find(|field| field.name.is_empty()).map_or("".into(), |field| kind_of(field.value))
        }
        _ => "".into(),
    }
}

/// The key of an entry that reads like a field, as the coefficient in `(k: 2.0)` does.
pub(super) fn field_name((key, value): (&dyn Value, &dyn Value)) -> Option<String> {
    let (Shape::Text(key), Shape::Number(_)) = (key.shape(), value.shape()) else { return None };
    let is_word = key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    (is_word && key.starts_with(|first: char| first.is_ascii_lowercase())).then(|| key.into_owned())
}
