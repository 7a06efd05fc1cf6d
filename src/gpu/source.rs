//! Joins WGSL files and generated text into one module, and remembers where each line came from.

use crate::error::{Error, Result};

/// The name and text of a file under `shaders/`, embedded in the binary.
macro_rules! shader {
    ($path:literal) => {
        (concat!("shaders/", $path), include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path)))
    };
}
pub(crate) use shader;

/// A WGSL module under assembly.
///
/// A line that starts with `var<storage` or `var<uniform` gets the next binding of group 0, so that files declare
/// buffers by name alone and [`Kernel`](super::Kernel) binds them by that name. Lines between `#if FLAG`
/// (or `#if !FLAG`), `#else` and `#end` are kept or blanked, so that a kernel binds no buffer that it does not need.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    text: String,
    /// The offset at which each piece starts, and its name.
    pieces: Vec<(usize, String)>,
    bindings: u32,
    flags: Vec<(&'static str, bool)>,
}

impl Source {
    /// Appends a named piece, such as `shader!("sort/radix.wgsl")`.
    pub fn file(mut self, (name, text): (&str, &str)) -> Self {
        self.pieces.push((self.text.len(), name.to_owned()));
        let mut conditions = Vec::new();
        for line in text.lines() {
            if self.follow_directive(line.trim(), &mut conditions) || conditions.contains(&false) {
                self.text.push('\n');
                continue;
            }
            if line.starts_with("var<storage") || line.starts_with("var<uniform") {
                self.text += &format!("@group(0) @binding({}) ", self.bindings);
                self.bindings += 1;
            }
            self.text += line;
            self.text.push('\n');
        }
        self
    }

    /// Declares a flag for `#if` in later pieces, and a WGSL constant of the same name.
    pub fn flag(mut self, name: &'static str, value: bool) -> Self {
        self.flags.push((name, value));
        self.generated(format!("const {name} = {value};"))
    }

    /// An unknown flag is no directive, so the line stays and WGSL's parser points at it.
    fn follow_directive(&self, line: &str, conditions: &mut Vec<bool>) -> bool {
        match (line, line.strip_prefix("#if ")) {
            ("#else", _) => conditions.last_mut().map(|holds| *holds = !*holds).is_some(),
            ("#end", _) => conditions.pop().is_some(),
            (_, Some(test)) => {
                let flag = self.flags.iter().find(|(name, _)| *name == test.trim_start_matches('!'));
                flag.map(|(_, value)| conditions.push(*value != test.starts_with('!'))).is_some()
            }
            _ => false,
        }
    }

    /// Appends generated text.
    pub fn generated(self, text: impl AsRef<str>) -> Self {
        self.file(("generated WGSL", text.as_ref()))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Parses and validates the module, on no GPU. An error points into the piece that holds it.
    pub fn validate(&self) -> Result<(naga::Module, naga::valid::ModuleInfo)> {
        let module = naga::front::wgsl::parse_str(&self.text)
            .map_err(|error| self.error(error.message().to_owned(), error.labels().next().map(|(span, _)| span)))?;
        let mut validator =
            naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::all());
        let info = validator.validate(&module).map_err(|error| {
            let causes =
                std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
            let message = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
            self.error(message, error.spans().last().map(|(span, _)| *span))
        })?;
        Ok((module, info))
    }

    fn error(&self, message: String, span: Option<naga::Span>) -> Error {
        let error = Error::input(message);
        let Some(offset) = span.and_then(|span| span.to_range()).map(|range| range.start) else { return error };
        let Some((start, name)) = self.pieces.iter().rfind(|(start, _)| *start <= offset) else { return error };
        let before = &self.text[*start..offset];
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        error.at(name, Some(before.matches('\n').count() + 1), Some(column))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_points_into_its_own_piece() {
        let source = Source::default()
            .generated("var<storage> data: array<u32>;\n")
            .file(("mine.wgsl", "fn first() -> u32 {\n    return dtaa[0];\n}"));
        assert!(source.validate().unwrap_err().to_string().starts_with("mine.wgsl:2:12: "));
    }
}
