//! Says why a text is not RON, in terms of the habits that people bring from other languages.

use ron::Error as Ron;
use ron::error::SpannedError;
use serde::de::IgnoredAny;

use super::node::{Document, Node, without_comments};
use crate::error::{Error, Result};

const NUMBERS: &str = "a number stands alone, as in `0.005` or `1e4`, with no unit and no arithmetic";

impl Document<'_> {
    /// The outermost value, once the whole text is known to be RON.
    pub fn root(&self) -> Result<Node<'_>> {
        match ron::from_str::<IgnoredAny>(self.text) {
            Ok(_) => Ok(Node::outermost(self)),
            Err(error) => Err(diagnose(self, &error)),
        }
    }
}

fn diagnose(document: &Document, error: &SpannedError) -> Error {
    let (text, end) = (document.text, error.span.end);
    let line_start: usize = text.split_inclusive('\n').take(end.line.saturating_sub(1)).map(str::len).sum();
    let column: usize = text[line_start..].chars().take(end.col.saturating_sub(1)).map(char::len_utf8).sum();
    let (before, after) = text.split_at(line_start + column);
    let message = by_character(&error.code, before, after).unwrap_or_else(|| by_code(&error.code, before));
    Error::input(message).at(document.path, Some(end.line), Some(end.col))
}

/// The cause, if the characters around the place give it away.
fn by_character(code: &Ron, before: &str, after: &str) -> Option<String> {
    if matches!(code, Ron::InvalidEscape(_) | Ron::ExpectedStringEnd | Ron::ExceededRecursionLimit) {
        return None;
    }
    let (before, found) = match *code {
        Ron::ExpectedChar => (before, '\''),
        // The parser has taken a slash for the start of a comment, and gone one character on.
        Ron::UnexpectedChar(next) => match before.strip_suffix(&format!("/{next}")) {
            Some(before) => (before, '/'),
            None => (before, next),
        },
        _ => (before, after.chars().next()?),
    };
    let follows_word = before.ends_with(char::is_alphabetic);
    let follows_number = before.trim_end_matches([' ', '\t']).ends_with(|last: char| last.is_ascii_digit());
    let is_field = after.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_').starts_with(':');
    Some(match found {
        '=' => "unexpected `=`; fields are written `name: value`".into(),
        '#' | '%' => format!("unexpected `{found}`; comments start with `//`"),
        ';' => "unexpected `;`; commas stand between fields".into(),
        '\'' | '‘' | '’' | '“' | '”' => "text goes between straight double quotes, as in \"Ar\"".into(),
        '/' | '.' | '-' if follows_word => format!("unexpected `{found}`; a path or other text goes in double quotes"),
        '/' | '*' | '^' if follows_number => format!("unexpected `{found}`; {NUMBERS}"),
        _ if found.is_alphabetic() && follows_number && !is_field => NUMBERS.into(),
        _ if !found.is_ascii() && !found.is_alphabetic() => {
            format!("unexpected character U+{:04X}, which pasted text can bring along; type it anew", u32::from(found))
        }
        _ => return None,
    })
}

fn by_code(code: &Ron, before: &str) -> String {
    let open = innermost_bracket(before)
        .map_or(String::new(), |(bracket, line)| format!("; the `{bracket}` on line {line} is still open"));
    match code {
        Ron::Eof if without_comments(before).is_empty() => "the scene is empty".into(),
        Ron::Eof => format!("the scene ends too early, with a closing bracket missing{open}"),
        Ron::ExpectedComma | Ron::ExpectedArrayEnd | Ron::ExpectedMapEnd => {
            format!("a comma or a closing bracket is missing before this{open}")
        }
        Ron::ExpectedMapColon => "expected a colon between a name and its value".into(),
        Ron::ExpectedStructLikeEnd => "expected a comma or `)`; fields are written `name: value`".into(),
        Ron::ExpectedIdentifier => "expected a field's name, without quotes, or `)`".into(),
        Ron::SuggestRawIdentifier(_) => {
            "expected a field's name; numbers are written `0.5` and `10000`, and several of them `(4, 4, 4)`".into()
        }
        Ron::ExpectedStringEnd => "this text has no closing quote".into(),
        Ron::InvalidEscape(_) => "a backslash in text is written `\\\\`; a path can have `/` in its place".into(),
        Ron::UnclosedBlockComment => "a comment that starts with `/*` has no `*/`".into(),
        Ron::TrailingCharacters => "the scene has ended before this; all its fields go inside `Scene(...)`".into(),
        Ron::ExceededRecursionLimit => "brackets are nested too deeply".into(),
        Ron::UnexpectedChar(found) => format!("unexpected `{}`{open}", found.escape_debug()),
        other => format!("this is not valid RON: {other}"),
    }
}

/// The last bracket that `text` opens and does not close, with its line.
fn innermost_bracket(text: &str) -> Option<(char, usize)> {
    let (mut open, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find(['(', '[', '{', ')', ']', '}', '"', '/']) {
        let (mark, beyond) = (char::from(rest.as_bytes()[start]), &rest[start + 1..]);
        rest = match mark {
            '"' => beyond_string(beyond),
            '/' if beyond.starts_with('/') => beyond.split_once('\n').unwrap_or_default().1,
            '/' if beyond.starts_with('*') => beyond.split_once("*/").unwrap_or_default().1,
            _ => beyond,
        };
        match mark {
            '(' | '[' | '{' => open.push((mark, text.len() - beyond.len())),
            ')' | ']' | '}' => drop(open.pop()),
            _ => {}
        }
    }
    open.pop().map(|(bracket, end)| (bracket, text[..end].lines().count()))
}

/// What follows a string, given what follows its opening quote.
fn beyond_string(text: &str) -> &str {
    let mut escaped = false;
    let is_end = |next: char| {
        let is_end = next == '"' && !escaped;
        escaped = next == '\\' && !escaped;
        is_end
    };
    text.split_once(is_end).unwrap_or_default().1
}
