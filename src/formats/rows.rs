//! Writes columns of text. Numbers get the fewest digits that read back to the same bits.

use std::fmt::{Debug, Write};

use rayon::prelude::*;

/// Appends a line to a `String`, which cannot fail.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        std::fmt::Write::write_fmt($text, format_args!($($format)*)).ok();
        $text.push('\n');
    }};
}
pub(super) use put;

/// Writes the words of one row and column, each followed by a space.
type Cells<'a> = Box<dyn Fn(usize, &mut String) + Sync + 'a>;

/// Columns under their headings.
#[derive(Default)]
pub(super) struct Rows<'a> {
    pub headings: Vec<String>,
    columns: Vec<Cells<'a>>,
}

impl<'a> Rows<'a> {
    /// Adds `N` columns of numbers, if they are `wanted`.
    pub fn numbers<T: Debug, const N: usize>(
        &mut self,
        heading: &str,
        wanted: bool,
        values: impl Fn(usize) -> [T; N] + Sync + 'a,
    ) {
        if wanted {
            self.headings.push(heading.into());
            self.columns.push(Box::new(move |row, text| {
                for value in values(row) {
                    write!(text, "{value:?} ").ok();
                }
            }));
        }
    }

    /// Adds a column that has one of `words` in each row, if it is `wanted`.
    pub fn words(&mut self, heading: &str, wanted: bool, words: Vec<String>, choices: &'a [u32]) {
        if wanted {
            self.headings.push(heading.into());
            self.columns.push(Box::new(move |row, text| text.extend([&words[choices[row] as usize], " "])));
        }
    }

    /// Adds a column whose words `word` gives row by row, if it is `wanted`.
    pub fn texts(&mut self, heading: &str, wanted: bool, word: impl Fn(usize) -> String + Sync + 'a) {
        if wanted {
            self.headings.push(heading.into());
            self.columns.push(Box::new(move |row, text| text.extend([&word(row), " "])));
        }
    }

    pub fn write(&self, count: usize, text: &mut String) {
        const BLOCK: usize = 4096;
        let block = |first: usize| {
            let mut text = String::new();
            for row in first..count.min(first + BLOCK) {
                self.columns.iter().for_each(|column| column(row, &mut text));
                text.pop();
                text.push('\n');
            }
            text
        };
        text.extend((0..count).into_par_iter().step_by(BLOCK).map(block).collect::<Vec<_>>());
    }
}

/// Numbers with spaces between.
pub(super) fn spaced(numbers: &[f64]) -> String {
    numbers.iter().map(|number| format!("{number:?}")).collect::<Vec<_>>().join(" ")
}
