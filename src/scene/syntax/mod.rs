//! RON values that know where they stand in their file, so that any mistake can be pointed at.
//!
//! A [`Node`] is a slice of the scene's text. The `ron` crate splits it into its children, or reads it, on demand.

mod diagnosis;
mod foreign;
mod record;
mod unknown;
mod values;

use std::fmt::{self, Debug, Display};
use std::path::Path;

use ron::value::RawValue;
use serde::de::{self, Deserialize, Deserializer, IgnoredAny};

pub(super) use record::Record;

use crate::error::{Error, Result};

/// The text of a scene, and the path that errors name.
pub(super) struct Document<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl Document<'_> {
    /// The outermost value, once the whole text is known to be RON.
    pub fn root(&self) -> Result<Node<'_>> {
        match ron::from_str::<IgnoredAny>(self.text) {
            Ok(_) => Ok(Node::new(self, self.text, "the scene")),
            Err(error) => Err(diagnosis::diagnose(self, &error)),
        }
    }
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    document: &'a Document<'a>,
    /// It starts with the value, and may end with blanks and comments.
    text: &'a str,
    /// The field that it is, or is part of.
    label: &'a str,
}

impl<'a> Node<'a> {
    fn new(document: &'a Document<'a>, text: &'a str, label: &'a str) -> Self {
        let node = Self { document, text: without_comments(text), label };
        if node.word() == "Some" { node.lone_value().unwrap_or(node) } else { node }
    }

    /// The value as it is written.
    pub fn source(self) -> &'a str {
        RawValue::from_ron(self.text).map_or(self.text, |raw| raw.trim().get_ron())
    }

    /// The name that the value starts with, as in `Kind(...)`, or nothing.
    pub fn word(self) -> &'a str {
        let is_word = self.text.starts_with(|first: char| first.is_alphabetic()) && !self.is_string();
        let end = self.text.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(self.text.len());
        if is_word { &self.text[..end] } else { "" }
    }

    pub fn is_string(self) -> bool {
        let raw = self.text.strip_prefix('r').map(|rest| rest.trim_start_matches('#'));
        raw.unwrap_or(self.text).starts_with('"')
    }

    pub fn opens_with(self, bracket: char) -> bool {
        self.text.starts_with(bracket)
    }

    /// A mistake in this value.
    pub fn error(self, message: impl Into<String>) -> Error {
        self.blame(Error::input(message))
    }

    /// The mistake of not being `what` the field takes.
    pub fn expected(self, what: impl Display) -> Error {
        const LONGEST_QUOTE: usize = 40;
        let source = self.source();
        let quote: String = source.lines().next().unwrap_or_default().chars().take(LONGEST_QUOTE).collect();
        let more = if quote.len() < source.len() { "..." } else { "" };
        self.error(format!("{} takes {what}, not `{quote}{more}`", self.subject()))
    }

    /// What messages call this value.
    pub fn subject(self) -> String {
        if self.label.contains(' ') { self.label.to_owned() } else { format!("`{}`", self.label) }
    }

    /// Gives `error` this value's place, unless it has a more exact one.
    pub fn blame(self, error: Error) -> Error {
        let offset = self.text.as_ptr() as usize - self.document.text.as_ptr() as usize;
        let before = &self.document.text[..offset];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count();
        error.at(self.document.path, Some(before.matches('\n').count() + 1), Some(column + 1))
    }

    /// The place of byte `offset` of the string that this value is.
    pub fn inside(self, offset: usize) -> Self {
        let escapes = self.opens_with('"');
        let mut rest = self.text.split_once('"').map_or(self.text, |(_, rest)| rest);
        let mut passed = 0;
        loop {
            let mut characters = rest.chars();
            match (characters.next(), characters.clone().next()) {
                (Some('\\'), Some('\n' | '\r')) if escapes => rest = characters.as_str().trim_start(),
                (None, _) => break,
                _ if passed >= offset => break,
                (Some('\\'), Some(escaped)) if escapes => {
                    (rest, passed) = (&rest[1 + escaped.len_utf8()..], passed + 1)
                }
                (Some(plain), _) => (rest, passed) = (characters.as_str(), passed + plain.len_utf8()),
            }
        }
        Self { text: rest, ..self }
    }

    /// Which of `kinds` the value's [`word`](Self::word) is. `what` names the family, as in "force".
    pub fn kind<'k>(self, what: &str, kinds: &[&'k str]) -> Result<&'k str> {
        let word = self.word();
        kinds.iter().copied().find(|&kind| kind == word).ok_or_else(|| match self.string() {
            Ok(text) => {
                let advice = unknown::advice(&text, kinds);
                self.error(format!("the {what} is written without quotes{advice}"))
            }
            _ if word.is_empty() && kinds.len() == 1 => self.expected(format_args!("`{}(...)`", kinds[0])),
            _ if word.is_empty() => self.expected(format_args!("one of `{}`", kinds.join("`, `"))),
            _ => self.error(format!("unknown {what} `{word}`{}", unknown::advice(word, kinds))),
        })
    }

    /// The meaning of a bare word.
    pub fn choice<T: Copy>(self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let words: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        let word = self.kind(what, &words)?;
        self.arguments(&[])?;
        choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1).ok_or_else(|| self.expected(what))
    }

    /// The one of `variants` that a bare word names, as Rust spells it.
    pub fn variant<T: Copy + Debug>(self, what: &str, variants: &[T]) -> Result<T> {
        let names: Vec<String> = variants.iter().map(|variant| format!("{variant:?}")).collect();
        self.choice(what, &names.iter().map(String::as_str).zip(variants.iter().copied()).collect::<Vec<_>>())
    }

    /// The items of `[a, b]` or `(a, b)`.
    pub fn items(self) -> Result<Vec<Self>> {
        match self.children() {
            Some(children) if self.word().is_empty() && children.keys.is_empty() && !self.opens_with('{') => {
                Ok(children.values.into_iter().map(|text| self.child(text)).collect())
            }
            _ => Err(self.expected("a list in `[...]`")),
        }
    }

    /// Each of the [`items`](Self::items), read by `read`.
    pub fn list<T>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        self.items()?.into_iter().map(read).collect()
    }

    /// Exactly `N` items. `what` describes them.
    pub fn tuple<const N: usize>(self, what: &str) -> Result<[Self; N]> {
        self.items().ok().and_then(|items| items.try_into().ok()).ok_or_else(|| self.expected(what))
    }

    /// The `x` of `Kind(x)`.
    pub fn payload(self) -> Result<Self> {
        let refuse = || self.error(format!("`{0}` takes one value with no name, as in `{0}(...)`", self.word()));
        self.lone_value().ok_or_else(refuse)
    }

    /// The [`payload`](Self::payload), if it has one. Finding the place of an error takes as long as the text is.
    pub fn lone_value(self) -> Option<Self> {
        let Children { keys, values } = self.children()?;
        (keys.is_empty() && values.len() == 1).then(|| self.child(values[0]))
    }

    /// The keys and values of `{ key: value }` or `(key: value)`.
    pub fn entries(self) -> Result<Vec<(Self, Self)>> {
        let entries = self.pairs().filter(|_| self.word().is_empty());
        entries.ok_or_else(|| self.expected("named values, as in `{ \"a\": ... }` or `(a: ...)`"))
    }

    /// The keys and values in the brackets, whatever word stands before those.
    fn pairs(self) -> Option<Vec<(Self, Self)>> {
        let Children { keys, values } = self.children().filter(|found| found.keys.len() == found.values.len())?;
        Some(keys.into_iter().zip(values).map(|(key, value)| (self.child(key), self.child(value))).collect())
    }

    fn child(self, text: &'a str) -> Self {
        Self::new(self.document, text, self.label)
    }

    fn children(self) -> Option<Children<'a>> {
        let body = without_comments(&self.text[self.word().len()..]);
        if body.is_empty() {
            return Some(Children::default());
        }
        let visitor = Splitter { bare_keys: body.starts_with('(') };
        ron::Deserializer::from_str(body).ok()?.deserialize_any(visitor).ok()
    }

    /// The value as serde reads it, if it can.
    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        ron::from_str(self.text).ok()
    }
}

fn without_comments(text: &str) -> &str {
    match text.trim_start() {
        text if text.starts_with(['/', '#']) => ron::Deserializer::from_str(text).map_or(text, |ron| ron.remainder()),
        text => text,
    }
}

/// The text of what a pair of brackets holds.
#[derive(Default)]
struct Children<'a> {
    keys: Vec<&'a str>,
    values: Vec<&'a str>,
}

struct Splitter {
    /// Whether keys are field names rather than values.
    bare_keys: bool,
}

impl<'a> de::Visitor<'a> for Splitter {
    type Value = Children<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("brackets")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(Children::default())
    }

    fn visit_seq<A: de::SeqAccess<'a>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut children = Children::default();
        while let Some(item) = items.next_element::<&RawValue>()? {
            children.values.push(item.get_ron());
        }
        Ok(children)
    }

    fn visit_map<A: de::MapAccess<'a>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut children = Children::default();
        loop {
            let key = match self.bare_keys {
                true => entries.next_key::<&str>()?,
                false => entries.next_key::<&RawValue>()?.map(RawValue::get_ron),
            };
            let Some(key) = key else { return Ok(children) };
            children.keys.push(key);
            children.values.push(entries.next_value::<&RawValue>()?.get_ron());
        }
    }
}
