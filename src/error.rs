//! The one error type of the library.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A result whose error is jostle's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Who can mend an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A scene, file or argument is wrong, or asks for what the device lacks.
    Input,
    /// The simulation blew up, or its output could not be written.
    Run,
    /// The GPU ran out of memory or was lost.
    Device,
}

/// A place in a text file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The column in characters, counted from 1.
    pub column: Option<usize>,
}

/// What went wrong, where, and which particles were involved.
#[derive(Clone, Serialize, Deserialize)]
pub struct Error(Box<Details>);

#[derive(Clone, Serialize, Deserialize)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Option<Place>,
    field: Option<String>,
    particles: Vec<u64>,
}

impl Error {
    fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), place: None, field: None, particles: Vec::new() }))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn run(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Run, message)
    }

    pub(crate) fn device(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Device, message)
    }

    /// Gives the error a place, unless it has one: the innermost place is the most exact.
    pub(crate) fn at(mut self, path: impl Into<PathBuf>, line: Option<usize>, column: Option<usize>) -> Self {
        self.0.place.get_or_insert_with(|| Place { path: path.into(), line, column });
        self
    }

    /// Gives the error a field of a scene that has no text, unless it has one.
    pub(crate) fn in_field(mut self, path: String) -> Self {
        self.0.field.get_or_insert(path);
        self
    }

    /// Says in the message that it is about one of several replicas.
    pub(crate) fn in_replica(mut self, number: usize) -> Self {
        self.0.message = format!("replica {number}: {}", self.0.message);
        self
    }

    /// Says in the message which rank it arose on.
    pub(crate) fn on_rank(mut self, rank: usize) -> Self {
        self.0.message = format!("rank {rank}: {}", self.0.message);
        self
    }

    pub(crate) fn involving(mut self, ids: impl IntoIterator<Item = u64>) -> Self {
        self.0.particles.extend(ids);
        self
    }

    /// Who can mend it.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The place in a file, if there is one.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The place in a [`Spec`](crate::scene::spec::Spec) that has no text, such as `forces[1].cutoff`.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// The ids of the particles at fault.
    pub fn particles(&self) -> &[u64] {
        &self.0.particles
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.place() {
            write!(formatter, "{}", place.path.display())?;
            for number in place.line.iter().chain(&place.column) {
                write!(formatter, ":{number}")?;
            }
            formatter.write_str(": ")?;
        } else if let Some(field) = self.field() {
            write!(formatter, "{field}: ")?;
        }
        formatter.write_str(self.message())
    }
}

/// This is what people see when `main` returns an error, so it reads like the message.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self} ({:?})", self.kind())
    }
}

impl std::error::Error for Error {}

/// Advice to append to a message about the unknown `name`: the nearest known name, or else the known ones.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 24;
    let known: Vec<&str> = known.into_iter().collect();
    // Comparing two names takes the product of their lengths.
    let start = |name: &str| name.chars().take(64).flat_map(char::to_lowercase).collect::<String>();
    let likeness = |other: &str| strsim::normalized_damerau_levenshtein(&start(name), &start(other));
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => String::new(),
        Some(nearest) if likeness(nearest) >= 0.5 => format!("; did you mean `{nearest}`?"),
        Some(_) => {
            let listed: Vec<String> = known.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
            format!("; known: {}{}", listed.join(", "), if known.len() > MOST_LISTED { ", ..." } else { "" })
        }
    }
}
