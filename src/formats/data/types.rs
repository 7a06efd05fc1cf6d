//! Types, which a data file gives by number or by label.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::header::Kind;
use super::masses::SPECIES_COMMENT;
use crate::Result;
use crate::formats::names::unescaped;
use crate::formats::text::{Line, quoted};

/// Stands between a label and the name of its type, where LAMMPS would not take that name.
pub(super) const NAME_COMMENT: &str = " # name = ";

/// The types of one [`Kind`].
pub(super) struct Types {
    kind: Kind,
    count: usize,
    labels: HashMap<String, u32>,
    /// The names that comments give.
    names: HashMap<u32, String>,
    /// For each type that is only another mass of a species, that species' first type.
    pub species: HashMap<u32, u32>,
}

impl Types {
    pub fn new(kind: Kind, count: usize) -> Self {
        Self { kind, count, labels: HashMap::new(), names: HashMap::new(), species: HashMap::new() }
    }

    /// Takes a type from `line`, and gives its index.
    pub fn take(&self, line: &mut Line) -> Result<u32> {
        let (word, noun) = (line.word("the type")?, self.kind.noun());
        match word.parse::<u64>() {
            Ok(number) if (1..=self.count as u64).contains(&number) => Ok(number as u32 - 1),
            Ok(number) => {
                let message = format!("there is no {noun} type {number}: the header has {} {noun} types", self.count);
                Err(line.error_at(word, message))
            }
            Err(_) => self.labels.get(word).copied().ok_or_else(|| {
                line.error_at(word, format!("{} is neither the number nor the label of any {noun} type", quoted(word)))
            }),
        }
    }

    /// Takes the label of type `index` from `line`.
    pub fn label(&mut self, index: u32, line: &mut Line) -> Result<()> {
        let label = line.word("the label")?;
        if label.parse::<u64>().is_ok() {
            return Err(line.unexpected(label, "a label that is not a number"));
        }
        if self.labels.insert(label.into(), index).is_some() {
            return Err(
                line.error_at(label, format!("two {} types have the label {}", self.kind.noun(), quoted(label)))
            );
        }
        self.names.extend(line.text.split_once(NAME_COMMENT).map(|(_, name)| (index, unescaped(name.trim()).into())));
        line.finish("the label")
    }

    /// Heeds the comment in the `row` of `Masses` for type `index`.
    pub fn note_species(&mut self, index: u32, row: &str) {
        let first =
            row.split_once(SPECIES_COMMENT).and_then(|(_, number)| number.trim().parse::<u32>().ok()?.checked_sub(1));
        self.species.extend(first.map(|first| (index, first)));
    }

    pub fn has_label(&self, word: &str) -> bool {
        self.labels.contains_key(word)
    }

    /// Each type's name if they all differ, or its label, or else its number.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = (1..=self.count).map(|number| number.to_string()).collect();
        self.labels.iter().for_each(|(label, &index)| names[index as usize].clone_from(label));
        let named = (0..).zip(&names).map(|(index, label)| self.names.get(&index).unwrap_or(label).clone());
        let named: IndexSet<String> = named.collect();
        if named.len() == names.len() { named.into_iter().collect() } else { names }
    }
}
