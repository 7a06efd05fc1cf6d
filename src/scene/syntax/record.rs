//! Values with named fields.

use indexmap::IndexMap;

use super::Node;
use crate::error::{Result, suggestion};

/// The fields of `Kind(a: 1)`, `(a: 1)` or `{ "a": 1 }`.
pub(in crate::scene) struct Record<'a> {
    /// The whole value.
    pub node: Node<'a>,
    /// Each field's key and value, in the order written.
    pub fields: IndexMap<String, (Node<'a>, Node<'a>)>,
}

impl<'a> Node<'a> {
    /// The fields of this value, whatever their names.
    pub fn open_record(self) -> Result<Record<'a>> {
        let mut fields = IndexMap::new();
        for (key, mut value) in self.entries()? {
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
        Ok(Record { node: self, fields })
    }

    /// The fields of this value, which must all be among `known`.
    pub fn record(self, known: &[&str]) -> Result<Record<'a>> {
        let record = self.open_record()?;
        let Some((name, (key, _))) = record.fields.iter().find(|(name, _)| !known.contains(&name.as_str())) else {
            return Ok(record);
        };
        let advice = if known.is_empty() { "; it has none".into() } else { suggestion(name, known.iter().copied()) };
        Err(key.error(format!("unknown field `{name}` in {}{advice}", record.title())))
    }
}

impl<'a> Record<'a> {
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
