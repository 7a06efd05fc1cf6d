//! Values with named fields.

use indexmap::IndexMap;

use super::{Node, unknown};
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
        Err(key.error(format!("unknown field `{name}` in {}{}", self.title(), unknown::advice(name, known))))
    }

    fn title(&self) -> String {
        match (self.node.word(), self.node.label) {
            ("", label) if label.contains(' ') => label.to_owned(),
            ("", name) | (name, _) => format!("`{name}`"),
        }
    }

    /// A field that may be left out.
    pub fn get(&self, name: &str) -> Option<Node<'a>> {
        self.fields.get(name).map(|field| field.1).filter(|value| value.word() != "None")
    }

    /// A field that must be there.
    pub fn need(&self, name: &str) -> Result<Node<'a>> {
        self.get(name).ok_or_else(|| self.node.error(format!("the field `{name}` is missing from {}", self.title())))
    }

    /// The field if it is there, else the whole value: where to point an error about it.
    pub fn place(&self, name: &str) -> Node<'a> {
        self.get(name).unwrap_or(self.node)
    }

    /// Reads a field that may be left out.
    pub fn maybe<T>(&self, name: &str, read: impl FnOnce(Node<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(name).map(read).transpose()
    }

    /// Reads a field that has a default.
    pub fn or<T>(&self, name: &str, default: T, read: impl FnOnce(Node<'a>) -> Result<T>) -> Result<T> {
        self.get(name).map_or(Ok(default), read)
    }

    /// The items of a list that may be left out.
    pub fn items(&self, name: &str) -> Result<Vec<Node<'a>>> {
        self.or(name, Vec::new(), Node::items)
    }

    /// Refuses two fields that contradict each other.
    pub fn not_both(&self, first: &str, second: &str) -> Result<()> {
        match (self.get(first), self.get(second)) {
            (Some(_), Some(node)) => Err(node.error(format!("give either `{first}` or `{second}`, not both"))),
            _ => Ok(()),
        }
    }
}
