//! Lines, words and numbers, as people and their editors write them.

use std::path::{Path, PathBuf};

use glam::{DQuat, DVec3};

use super::limits;
use super::source::{self, Source};
use crate::{Error, Result};

/// A text file, read one line at a time.
pub(super) struct Lines {
    path: PathBuf,
    source: Source,
    text: String,
    number: usize,
    /// Whether `text` is to be given out again.
    held: bool,
    /// Whether the last line ended with a carriage return, which a line feed may follow.
    after_return: bool,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        let source = source::open_text(path, limits::STREAMED_BYTES)?;
        Ok(Self { path: path.into(), source, text: String::new(), number: 0, held: false, after_return: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The next line, whatever it holds.
    pub fn next(&mut self) -> Result<Option<Line<'_>>> {
        Ok(self.advance()?.then(|| self.current()))
    }

    /// The next line that is neither blank nor only a comment.
    pub fn next_filled(&mut self) -> Result<Option<Line<'_>>> {
        while self.advance()? {
            if !self.current().is_spent() {
                return Ok(Some(self.current()));
            }
        }
        Ok(None)
    }

    /// The next filled line, which must be there and hold `what`.
    pub fn expect(&mut self, what: impl std::fmt::Display) -> Result<Line<'_>> {
        if self.next_filled()?.is_none() {
            return Err(self.error(format!("the file is cut short: it ends before {what}")));
        }
        Ok(self.current())
    }

    /// Lets the last line be read again.
    pub fn put_back(&mut self) {
        self.held = true;
    }

    /// An error at the last line read.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).at(&self.path, Some(self.number.max(1)), None)
    }

    fn current(&self) -> Line<'_> {
        Line::new(&self.path, self.number, &self.text)
    }

    fn advance(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.held) {
            return Ok(true);
        }
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.clear();
        self.number += 1;
        if !self.read_line(&mut bytes)? && bytes.is_empty() {
            self.number -= 1;
            return Ok(false);
        }
        self.text = String::from_utf8(bytes).expect("decoded text is cut only at line ends");
        if !self.text.is_ascii() {
            // What text pasted from a page or a paper brings along.
            self.text = self.text.replace(['\u{a0}', '\u{feff}', '\u{200b}'], " ").replace('\u{2212}', "-");
        }
        Ok(true)
    }

    /// Tells whether the line had an end of its own.
    fn read_line(&mut self, bytes: &mut Vec<u8>) -> Result<bool> {
        while bytes.len() <= limits::LINE_BYTES {
            let ready = match self.source.fill_buf() {
                Ok([]) => return Ok(false),
                Ok(ready) => ready,
                Err(error) => return Err(self.error(source::unreadable(&self.path, &error).message())),
            };
            if std::mem::take(&mut self.after_return) && ready[0] == b'\n' {
                self.source.consume(1);
                continue;
            }
            let length = memchr::memchr2(b'\n', b'\r', ready).unwrap_or(ready.len());
            bytes.extend_from_slice(&ready[..length]);
            let end = ready.get(length).copied();
            self.source.consume(length + usize::from(end.is_some()));
            if let Some(end) = end {
                self.after_return = end == b'\r';
                return Ok(true);
            }
        }
        Err(self.error(format!("the line is longer than the limit of {} MiB", limits::LINE_BYTES >> 20)))
    }
}

/// One line, whose words are taken from the left. They end at a comment.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    path: &'a Path,
    pub number: usize,
    pub text: &'a str,
    rest: &'a str,
}

impl<'a> Iterator for Line<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.rest = self.rest.trim_ascii_start();
        let first = self.rest.bytes().next().filter(|&first| first != b'#')?;
        // A comment may touch a number, but a name such as C#N keeps its mark.
        let mark = if first.is_ascii_alphabetic() { b' ' } else { b'#' };
        let length = self.rest.bytes().position(|byte| byte <= b'#' && (byte.is_ascii_whitespace() || byte == mark));
        let (word, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest;
        Some(word)
    }
}

impl<'a> Line<'a> {
    pub fn new(path: &'a Path, number: usize, text: &'a str) -> Self {
        Self { path, number, text, rest: text }
    }

    /// Whether no word is left.
    pub fn is_spent(&self) -> bool {
        matches!(self.rest.trim_ascii_start().bytes().next(), None | Some(b'#'))
    }

    /// The words that are left, in lower case and with single spaces between.
    pub fn phrase(self) -> String {
        self.collect::<Vec<_>>().join(" ").to_ascii_lowercase()
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).at(self.path, Some(self.number), None)
    }

    /// An error at `word`, which is a part of this line.
    pub fn error_at(&self, word: &str, message: impl Into<String>) -> Error {
        let before = self.text.get(..word.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr()));
        Error::input(message).at(self.path, Some(self.number), before.map(|before| before.chars().count() + 1))
    }

    /// An error for a `word` that is not `what`.
    pub fn unexpected(&self, word: &str, what: &str) -> Error {
        self.error_at(word, format!("expected {what}, but found {}", quoted(word)))
    }

    /// The next word, or all that stands between a pair of double quotes.
    pub fn next_quoted(&mut self) -> Option<&'a str> {
        let Some((inside, rest)) = self.rest.trim_ascii_start().strip_prefix('"').and_then(|rest| rest.split_once('"'))
        else {
            return self.next();
        };
        self.rest = rest;
        Some(inside)
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        self.next().ok_or_else(|| self.error(format!("the line ends before {what}")))
    }

    pub fn number(&mut self, what: &str) -> Result<f64> {
        let word = self.word(what)?;
        self.read_number(word, what)
    }

    /// The finite number that `word` spells.
    pub fn read_number(&self, word: &str, what: &str) -> Result<f64> {
        match parse_number(word) {
            Some(number) if number.is_finite() => Ok(number),
            Some(_) => Err(self.error_at(word, format!("{what} is {}, which is not a finite number", quoted(word)))),
            None => Err(self.unexpected(word, &format!("a number for {what}"))),
        }
    }

    pub fn positive(&mut self, what: &str) -> Result<f64> {
        let word = self.word(what)?;
        match self.read_number(word, what)? {
            number if number > 0.0 => Ok(number),
            _ => Err(self.error_at(word, format!("{what} must be positive, but is {}", quoted(word)))),
        }
    }

    pub fn numbers<const N: usize>(&mut self, what: &str) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = self.number(what)?;
        }
        Ok(numbers)
    }

    pub fn vector(&mut self, what: &str) -> Result<DVec3> {
        self.numbers(what).map(DVec3::from_array)
    }

    pub fn integer<T: std::str::FromStr>(&mut self, what: &str) -> Result<T> {
        let word = self.word(what)?;
        self.read_integer(word, what)
    }

    pub fn read_integer<T: std::str::FromStr>(&self, word: &str, what: &str) -> Result<T> {
        word.parse().map_err(|_| self.unexpected(word, &format!("a whole number in range for {what}")))
    }

    /// A count of at most `limit`.
    pub fn at_most(&mut self, what: &str, limit: u64) -> Result<usize> {
        let word = self.word(what)?;
        if parse_number(word).is_some_and(|count| count > limit as f64) {
            return Err(self.error_at(word, format!("{what} is {}, which is over the limit of {limit}", quoted(word))));
        }
        self.read_integer(word, what)
    }

    /// Makes sure that nothing but a comment follows `what`.
    pub fn finish(&mut self, what: &str) -> Result<()> {
        self.next().map_or(Ok(()), |word| Err(self.unexpected(word, &format!("the line to end after {what}"))))
    }
}

/// A number, with C's or Fortran's exponent.
pub(super) fn parse_number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| word.replacen(['d', 'D'], "e", 1).parse().ok())
}

/// The text in each `width` columns.
pub(super) fn columns(text: &str, width: usize) -> impl Iterator<Item = &str> {
    let text = text.trim_end();
    (0..text.len())
        .step_by(width)
        .map(move |start| text.get(start..text.len().min(start + width)).unwrap_or("?").trim())
}

/// Numbers that are `width` columns wide and may touch, or else words.
pub(super) fn numbers_in(line: Line, width: usize) -> Result<Vec<f64>> {
    let is_aligned = line.text.trim_end().len().is_multiple_of(width)
        && columns(line.text, width).all(|word| parse_number(word).is_some());
    let words: Vec<&str> = if is_aligned { columns(line.text, width).collect() } else { line.collect() };
    words.into_iter().map(|word| line.read_number(word, "a value")).collect()
}

/// A logical value of extended XYZ.
pub(super) fn truth(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "t" | "true" | "1" => Some(true),
        "f" | "false" | "0" => Some(false),
        _ => None,
    }
}

/// What follows `key =` in a title, up to a comma.
pub(super) fn title_value<'a>(title: &'a str, key: &str) -> Option<&'a str> {
    let entry = |(place, _): (usize, &str)| {
        let name = title[..place].trim_end().rsplit([' ', '\t', ',', ';', '#', '(']).next()?;
        name.eq_ignore_ascii_case(key).then(|| title[place + 1..].split([',', ';', ')']).next()).flatten()
    };
    title.match_indices('=').find_map(entry).map(str::trim)
}

/// The rotation of a quaternion given as w, x, y, z, unless it is zero. One of unit length keeps its bits.
pub(super) fn rotation([w, x, y, z]: [f64; 4]) -> Option<DQuat> {
    let quaternion = DQuat::from_xyzw(x, y, z, w);
    let length = quaternion.length();
    length.is_normal().then(|| if (length - 1.0).abs() < 1e-15 { quaternion } else { quaternion / length })
}

/// A quaternion as w, x, y, z.
pub(super) fn scalar_first(quaternion: DQuat) -> [f64; 4] {
    [quaternion.w, quaternion.x, quaternion.y, quaternion.z]
}

/// A file's text for a message: short, and with no control characters.
pub(super) fn quoted(text: &str) -> String {
    const MOST_SHOWN: usize = 60;
    let shown: String = text.chars().take(MOST_SHOWN).map(|c| if c.is_control() { '?' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().nth(MOST_SHOWN).is_some() { "..." } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_end_at_comments_but_names_keep_their_marks() {
        let words = |text| Line::new(Path::new("x"), 1, text).collect::<Vec<_>>();
        assert_eq!(words(" 1\tC#N  2.5#mass"), ["1", "C#N", "2.5"]);
        assert_eq!(words("a # b"), ["a"]);
    }

    #[test]
    fn a_bad_number_is_shown_with_its_column() {
        let mut line = Line::new(Path::new("x"), 7, "1.5D+01 nan");
        assert_eq!(line.number("x").unwrap(), 15.0);
        assert_eq!(line.number("y").unwrap_err().to_string(), "x:7:9: y is `nan`, which is not a finite number");
    }
}
