//! Cuts a formula into numbers, names and signs.

use super::FormulaError;

/// The most bytes in a formula.
const LONGEST: usize = 16_384;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number(f64),
    Name,
    Sign,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

impl Token<'_> {
    pub fn error(&self, message: impl Into<String>) -> FormulaError {
        FormulaError { offset: self.offset, message: message.into() }
    }

    /// The error for finding this token in place of `wanted`.
    pub fn unexpected(&self, wanted: &str) -> FormulaError {
        match self.kind {
            Kind::End => self.error(format!("expected {wanted}, but the formula ends")),
            _ => self.error(format!("expected {wanted}, but found `{}`", self.text)),
        }
    }
}

/// The tokens of `text`, the last of which is [`Kind::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>, FormulaError> {
    if text.len() > LONGEST {
        let message = format!("the formula has {} bytes, but at most {LONGEST} are allowed", text.len());
        return Err(FormulaError { offset: 0, message });
    }
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    loop {
        let token = first_token(rest, text.len() - rest.len())?;
        tokens.push(token);
        if token.kind == Kind::End {
            return Ok(tokens);
        }
        rest = rest[token.text.len()..].trim_start();
    }
}

fn first_token(text: &str, offset: usize) -> Result<Token<'_>, FormulaError> {
    let token = |kind, length| Token { kind, text: &text[..length], offset };
    let fail = |message| Err(FormulaError { offset, message });
    match text.chars().next() {
        None => Ok(token(Kind::End, 0)),
        Some('*') if text.starts_with("**") => fail("write a power as `a^b`".into()),
        Some('+' | '-' | '*' | '/' | '^' | '(' | ')' | ',' | ';' | '=') => Ok(token(Kind::Sign, 1)),
        Some('0'..='9' | '.') => {
            let digits = &text[..number_length(text)];
            match digits.parse::<f64>() {
                Ok(value) if value.is_finite() => Ok(token(Kind::Number(value), digits.len())),
                _ => fail(format!("`{digits}` is not a finite number")),
            }
        }
        Some(first) if first.is_alphabetic() || first == '_' => {
            Ok(token(Kind::Name, text.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(text.len())))
        }
        Some(other) => fail(format!("`{}` has no meaning in a formula", other.escape_debug())),
    }
}

fn number_length(text: &str) -> usize {
    let digits = |text: &str| text.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
    let mantissa = digits(text);
    let Some(signed) = text[mantissa..].strip_prefix(['e', 'E']) else { return mantissa };
    let exponent = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    match digits(exponent) {
        0 => mantissa,
        count => text.len() - exponent.len() + count,
    }
}
