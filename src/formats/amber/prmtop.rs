//! The sections of a `prmtop` file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::formats::text::{Line, Lines, columns, numbers_in, quoted};
use crate::{Error, Result};

pub(super) struct Prmtop {
    path: PathBuf,
    sections: HashMap<String, Section>,
}

struct Section {
    line: usize,
    /// Of each value, in columns.
    width: usize,
    rows: Vec<(usize, String)>,
}

impl Prmtop {
    pub fn read(path: &Path) -> Result<Self> {
        let (mut lines, mut sections) = (Lines::open(path)?, Vec::<(String, Section)>::new());
        while let Some(line) = lines.next()? {
            let Some(directive) = line.text.trim_start().strip_prefix('%') else {
                sections.last_mut().into_iter().for_each(|last| last.1.rows.push((line.number, line.text.to_owned())));
                continue;
            };
            let directive = directive.to_ascii_uppercase();
            if let Some(name) = directive.strip_prefix("FLAG") {
                sections.push((name.trim().to_owned(), Section { line: line.number, width: 80, rows: Vec::new() }));
            } else if let Some((format, (_, section))) = directive.strip_prefix("FORMAT").zip(sections.last_mut()) {
                let after_letter = format.split(char::is_alphabetic).nth(1).unwrap_or_default();
                let width =
                    after_letter.split(|own: char| !own.is_ascii_digit()).next().and_then(|own| own.parse().ok());
                let width = width.filter(|width| (1..=1000).contains(width));
                section.width =
                    width.ok_or_else(|| line.error(format!("cannot read the format {}", quoted(format))))?;
            }
        }
        if sections.is_empty() {
            return Err(Error::input("this is no Amber topology: it has no `%FLAG`").at(path, None, None));
        }
        Ok(Self { path: path.into(), sections: sections.into_iter().collect() })
    }

    pub fn has(&self, flag: &str) -> bool {
        self.sections.contains_key(flag)
    }

    /// An error at a section's heading.
    pub fn error(&self, flag: &str, message: impl Into<String>) -> Error {
        Error::input(message).at(&self.path, self.sections.get(flag).map(|section| section.line), None)
    }

    fn section(&self, flag: &str) -> Result<&Section> {
        self.sections.get(flag).ok_or_else(|| self.error(flag, format!("the file has no `{flag}`; is it cut short?")))
    }

    fn counted<T>(&self, flag: &str, values: Vec<T>, count: usize) -> Result<Vec<T>> {
        let given = values.len();
        (given == count)
            .then_some(values)
            .ok_or_else(|| self.error(flag, format!("`{flag}` has {given} values, not {count}")))
    }

    pub fn names(&self, flag: &str, count: usize) -> Result<Vec<&str>> {
        let section = self.section(flag)?;
        self.counted(flag, section.rows.iter().flat_map(|(_, text)| columns(text, section.width)).collect(), count)
    }

    /// However many there are.
    pub fn all_numbers(&self, flag: &str) -> Result<Vec<f64>> {
        let section = self.section(flag)?;
        let rows =
            section.rows.iter().map(|(number, text)| numbers_in(Line::new(&self.path, *number, text), section.width));
        Ok(rows.collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn numbers(&self, flag: &str, count: usize) -> Result<Vec<f64>> {
        self.counted(flag, self.all_numbers(flag)?, count)
    }

    /// The place among `count` things of one that the section gives as `number`, counted from 1.
    pub fn index(&self, flag: &str, number: f64, count: usize) -> Result<usize> {
        let is_valid = number.fract() == 0.0 && (1.0..=count as f64).contains(&number);
        is_valid
            .then(|| number as usize - 1)
            .ok_or_else(|| self.error(flag, format!("`{flag}` names number {number} of {count}")))
    }

    /// So many numbers, as [places](Self::index) `among` so many things.
    pub fn indices(&self, flag: &str, count: usize, among: usize) -> Result<Vec<usize>> {
        self.numbers(flag, count)?.into_iter().map(|number| self.index(flag, number, among)).collect()
    }
}
