//! XML elements whose errors know their line.

use std::path::Path;

use glam::DVec3;
use roxmltree::{Document, Node};

use crate::formats::text::{parse_number, quoted};
use crate::formats::{limits, source};
use crate::{Error, Result};

pub(super) fn load(path: &Path) -> Result<String> {
    let bytes = source::hold(path, source::open_text(path, limits::HELD_BYTES)?)?;
    Ok(String::from_utf8(bytes).expect("the text is decoded"))
}

pub(super) fn parse<'a>(path: &Path, text: &'a str) -> Result<Document<'a>> {
    check_depth(path, text)?;
    Document::parse(text).map_err(|error| {
        let (message, line) = match error {
            roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode => {
                ("the file is cut short".into(), text.lines().count().max(1))
            }
            _ => (format!("the XML is broken: {error}"), error.pos().row as usize),
        };
        Error::input(message).at(path, Some(line), None)
    })
}

/// The parser calls itself for each level, so deep nesting must not reach it.
fn check_depth(path: &Path, text: &str) -> Result<()> {
    let (mut depth, mut rest) = (0_usize, text);
    while let Some((_, tag)) = rest.split_once('<') {
        let beyond = |end: &str| tag.split_once(end).map_or("", |parts| parts.1);
        rest = match tag.bytes().next() {
            Some(b'!') if tag.starts_with("!--") => tag[3..].split_once("-->").map_or("", |parts| parts.1),
            Some(b'!') => beyond("]]>"),
            Some(b'?') => beyond("?>"),
            Some(b'/') => {
                depth = depth.saturating_sub(1);
                tag
            }
            _ => {
                let own = tag.split('<').next().unwrap_or_default();
                depth += usize::from(!is_empty_element(own));
                tag
            }
        };
        if depth > limits::XML_DEPTH {
            let (message, before) =
                (format!("elements nest deeper than the limit of {}", limits::XML_DEPTH), text.len() - rest.len());
            return Err(Error::input(message).at(path, Some(text[..before].lines().count()), None));
        }
    }
    Ok(())
}

/// Whether a tag ends with `/>`, outside its quoted values.
fn is_empty_element(tag: &str) -> bool {
    let mut quote = None;
    let end = tag.find(|c: char| {
        quote = if quote == Some(c) { None } else { quote.or(Some(c).filter(|&c| c == '"' || c == '\'')) };
        quote.is_none() && c == '>'
    });
    end.is_some_and(|end| tag[..end].ends_with('/'))
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub path: &'a Path,
    pub node: Node<'a, 'a>,
}

impl<'a> Element<'a> {
    /// The document's outermost element, which must be a `tag`.
    pub fn root(path: &'a Path, document: &'a Document<'a>, tag: &str) -> Result<Self> {
        let root = Self { path, node: document.root_element() };
        if !root.tag().eq_ignore_ascii_case(tag) {
            return Err(root.error(format!("expected an OpenMM <{tag}>, but found {}", quoted(root.tag()))));
        }
        Ok(root)
    }

    pub fn tag(&self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        let place = self.node.document().text_pos_at(self.node.range().start);
        Error::input(message).at(self.path, Some(place.row as usize), None)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn child(self, tag: &str) -> Result<Self> {
        let found = self.children().find(|child| child.tag().eq_ignore_ascii_case(tag));
        found.ok_or_else(|| self.error(format!("<{}> has no <{tag}>", self.tag())))
    }

    /// The elements in the child `tag`, which older versions may lack.
    pub fn list(self, tag: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag().eq_ignore_ascii_case(tag)).flat_map(Self::children)
    }

    pub fn optional(&self, name: &str) -> Option<&'a str> {
        self.node
            .attributes()
            .find(|attribute| attribute.name().eq_ignore_ascii_case(name))
            .map(|attribute| attribute.value())
    }

    pub fn text(&self, name: &str) -> Result<&'a str> {
        self.optional(name).ok_or_else(|| self.error(format!("<{}> has no `{name}`", self.tag())))
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.read_number(name, self.text(name)?)
    }

    /// The finite number that the attribute `name` spells as `text`.
    pub fn read_number(&self, name: &str, text: &str) -> Result<f64> {
        let number = parse_number(text.trim()).filter(|number| number.is_finite());
        number.ok_or_else(|| self.error(format!("`{name}` is {}, which is not a finite number", quoted(text))))
    }

    pub fn number_or(&self, name: &str, default: f64) -> Result<f64> {
        self.optional(name).map_or(Ok(default), |_| self.number(name))
    }

    pub fn numbers(&self, names: &[impl AsRef<str>]) -> Result<Vec<f64>> {
        names.iter().map(|name| self.number(name.as_ref())).collect()
    }

    pub fn vector(&self) -> Result<DVec3> {
        Ok(DVec3::from_slice(&self.numbers(&["x", "y", "z"])?))
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.number_or(name, 0.0)? != 0.0)
    }

    /// A whole number under `count`.
    pub fn index(&self, name: &str, count: usize) -> Result<u32> {
        let text = self.text(name)?;
        let index = text.trim().parse::<u32>().ok().filter(|&index| (index as usize) < count);
        index.ok_or_else(|| {
            self.error(format!("`{name}` is {}, but must be a whole number under {count}", quoted(text)))
        })
    }

    /// Two different particles among `count`.
    pub fn pair(&self, count: usize) -> Result<[u32; 2]> {
        match [self.index("p1", count)?, self.index("p2", count)?] {
            [a, b] if a == b => Err(self.error(format!("particle {a} is paired with itself"))),
            pair => Ok(pair),
        }
    }
}
