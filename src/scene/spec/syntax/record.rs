//! Values with named fields.

use std::fmt::Debug;

use indexmap::IndexMap;

use super::node::Node;
use super::unknown;
use crate::error::Result;

/// The fields of `Kind(a: 1)`, `(a: 1)` or `{ "a": 1 }`.
pub(in crate::scene) struct Record<'a> {
    /// The whole value.
    pub node: Node<'a>,
    /// Each field's key and value, in the order written.
    pub fields: IndexMap<String, (Node<'a>, Node<'a>)>,
}

impl<'a> Node<'a> {
    /// The fields of `(a: 1)` or `{ "a": 1 }`, whatever their names.
    pub fn open_record(self) -> Result<Record<'a>> {
        Record::new(self, self.entries()?)
    }

    /// The fields of `(a: 1)` or `{ "a": 1 }`, which must all be among `known`.
    ///
    /// A word is refused: `special_bonds: Amber` must not pass for a record with every field at its default.
    pub fn record(self, known: &[&str]) -> Result<Record<'a>> {
        let entries = self.entries().map_err(|_| self.expected(format_args!("fields, as in `{}`", example(known))))?;
        Record::new(self, entries)?.limited_to(known)
    }

    /// The fields of `Kind(a: 1)` or a bare `Kind`, which must all be among `known`. The caller has read the kind.
    pub fn arguments(self, known: &[&str]) -> Result<Record<'a>> {
        let entries = self.pairs().ok_or_else(|| match (self.word(), known) {
            ("", _) => self.expected(format_args!("fields, as in `{}`", example(known))),
            (kind, []) => self.error(format!("`{kind}` has no fields")),
            (kind, _) => self.error(format!("the fields of `{kind}` need names, as in `{kind}{}`", example(known))),
        })?;
        Record::new(self, entries)?.limited_to(known)
    }

    /// The same, whatever their names, once [`arguments`](Self::arguments) has passed.
    pub fn open_arguments(self) -> Result<Record<'a>> {
        Record::new(self, self.pairs().unwrap_or_default())
    }

    /// The one of `variants` that a bare word names, as Rust spells it. `what` names them, as in "precision".
    pub fn variant<T: Copy + Debug>(self, what: &str, variants: &[T]) -> Result<T> {
        let names: Vec<String> = variants.iter().map(|variant| format!("{variant:?}")).collect();
        match names.iter().position(|name| name == self.word()) {
            Some(index) => self.arguments(&[]).map(|_| variants[index]),
            None => Err(self.unknown_kind(what, &names.iter().map(String::as_str).collect::<Vec<_>>(), &[])),
        }
    }

    /// One field of this value, whatever else it holds.
    pub fn peek(self, name: &str) -> Option<Self> {
        Record::new(self, self.pairs()?).ok()?.get(name)
    }
}

/// How a record of the `known` fields starts.
fn example(known: &[&str]) -> String {
    const MOST_SHOWN: usize = 2;
    let fields: Vec<String> = known.iter().take(MOST_SHOWN).map(|name| format!("{name}: ...")).collect();
    format!("({})", fields.join(", "))
}

impl<'a> Record<'a> {
    fn new(node: Node<'a>, entries: Vec<(Node<'a>, Node<'a>)>) -> Result<Self> {
        let mut fields = IndexMap::new();
        for (key, mut value) in entries {
            let name = if key.is_string() { key.string()? } else { key.text.trim_end().to_owned() };
            if !key.is_string() && !name.starts_with(|first: char| first.is_alphabetic() || first == '_') {
                return Err(key.expected("names in quotes"));
            }
            if !key.is_string() {
                value.label = key.text;
            }
            if fields.contains_key(&name) {
                return Err(key.error(format!("`{name}` is given twice; remove one")));
            }
            fields.insert(name, (key, value));
        }
        Ok(Self { node, fields })
    }

    fn limited_to(self, known: &[&str]) -> Result<Self> {
        let Some((name, (key, _))) = self.fields.iter().find(|(name, _)| !known.contains(&name.as_str())) else {
            return Ok(self);
        };
        Err(key.error(format!("unknown field `{name}` in {}{}", self.title(), unknown::advice(name, known, &[]))))
    }

    fn title(&self) -> String {
        match (self.node.word(), self.node.label) {
            ("", label) if label.contains(' ') => label.to_owned(),
            ("", name) | (name, _) => format!("`{name}`"),
        }
    }

    /// A field that may be left out.
    pub fn get(&self, name: &str) -> Option<Node<'a>> {
        self.fields.get(name).map(|field| field.1).filter(|value| !value.is_none())
    }

    /// A field that must be there.
    pub fn need(&self, name: &str) -> Result<Node<'a>> {
        self.get(name).ok_or_else(|| self.node.error(format!("the field `{name}` is missing from {}", self.title())))
    }
}
