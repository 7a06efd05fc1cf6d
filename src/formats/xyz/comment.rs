//! The entries on the second line of a frame.

use glam::{DMat3, DVec3};

use crate::Result;
use crate::formats::cell::Cell;
use crate::formats::text::{Line, truth};

/// The most columns of one property.
const WIDEST: u64 = 100_000;

/// The second line of a frame, which may hold `key=value` entries among any other text.
pub(super) struct Comment<'a> {
    pub line: Line<'a>,
    entries: Vec<(&'a str, &'a str)>,
}

impl<'a> Comment<'a> {
    pub fn new(line: Line<'a>) -> Self {
        let (mut entries, mut rest) = (Vec::new(), line.text);
        while let Some((before, after)) = rest.split_once('=') {
            let after = after.trim_start();
            let (value, beyond) = match after.chars().next() {
                Some(quote @ ('"' | '\'')) => after[1..].split_once(quote),
                Some('{') => after[1..].split_once('}'),
                Some('[') => after[1..].split_once(if after.starts_with("[[") { "]]" } else { "]" }),
                _ => after.split_once(char::is_whitespace),
            }
            .unwrap_or((after, ""));
            entries.push((before.split_whitespace().next_back().unwrap_or_default().trim_start_matches('#'), value));
            rest = beyond;
        }
        Self { line, entries }
    }

    pub fn value(&self, key: &str) -> Option<&'a str> {
        self.entries.iter().find(|entry| entry.0.eq_ignore_ascii_case(key)).map(|entry| entry.1)
    }

    fn list<const N: usize>(&self, key: &str) -> Result<Option<[&'a str; N]>> {
        let Some(value) = self.value(key) else { return Ok(None) };
        let words: Vec<&str> = value.split([' ', '\t', ',', '[', ']']).filter(|word| !word.is_empty()).collect();
        let wrong =
            |words: Vec<_>| self.line.error_at(value, format!("`{key}` needs {N} values, but has {}", words.len()));
        words.try_into().map(Some).map_err(wrong)
    }

    fn numbers<const N: usize>(&self, key: &str) -> Result<Option<[f64; N]>> {
        let Some(words) = self.list::<N>(key)? else { return Ok(None) };
        let mut numbers = [0.0; N];
        for (number, word) in numbers.iter_mut().zip(words) {
            *number = self.line.read_number(word, &format!("a value of `{key}`"))?;
        }
        Ok(Some(numbers))
    }

    pub fn cell(&self) -> Result<Option<Cell>> {
        let Some(lattice) = self.numbers("Lattice")?.filter(|lattice| lattice != &[0.0; 9]) else { return Ok(None) };
        let mut cell = Cell::new(DMat3::from_cols_array(&lattice));
        cell.origin = self.numbers("Origin")?.map_or(DVec3::ZERO, DVec3::from_array);
        for (periodic, flag) in cell.periodic.iter_mut().zip(self.list::<3>("pbc")?.into_iter().flatten()) {
            *periodic = truth(flag).ok_or_else(|| self.line.unexpected(flag, "`T` or `F` in `pbc`"))?;
        }
        // ASE gives a slab or a wire no edge along its open directions.
        for axis in 0..3 {
            if cell.edges.col(axis) == DVec3::ZERO {
                let [next, last] = [1, 2].map(|step| cell.edges.col((axis + step) % 3));
                *cell.edges.col_mut(axis) = next.cross(last).try_normalize().unwrap_or(DVec3::AXES[axis]);
                cell.periodic[axis] = false;
            }
        }
        Ok(Some(cell))
    }

    /// The name in lower case and the width of each property.
    pub fn properties(&self) -> Result<Vec<(String, usize)>> {
        let value = self.value("properties").unwrap_or("species:S:1:pos:R:3");
        let wrong = || self.line.unexpected(value, "`Properties` such as `species:S:1:pos:R:3`");
        let parts: Vec<&str> = value.split(':').collect();
        let (triples, []) = parts.as_chunks() else { return Err(wrong()) };
        let mut total = 0;
        let mut property = |[name, _, width]: &[&str; 3]| {
            let width = width.parse::<u32>().ok()?;
            total += u64::from(width);
            (total <= WIDEST).then(|| (name.to_ascii_lowercase(), width as usize))
        };
        let mut properties: Vec<_> =
            triples.iter().map(|triple| property(triple).ok_or_else(wrong)).collect::<Result<_>>()?;
        // A type names the species only where nothing else does.
        if !properties.iter().any(|(name, _)| ["species", "element", "z", "name"].contains(&name.as_str())) {
            properties.iter_mut().filter(|(name, _)| name == "type").for_each(|(name, _)| *name = "name".into());
        }
        Ok(properties)
    }
}
