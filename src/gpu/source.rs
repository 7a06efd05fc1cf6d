//! Joins WGSL files and generated text into one module, and remembers where each line came from.
//!
//! Files under `shaders/` may use these directives, each at the start of a line:
//!
//! | Directive | Meaning |
//! |---|---|
//! | `#import engine/store` | That file joins the module, once |
//! | `#if A && !B \|\| C`, `#else`, `#end` | The lines between are kept or left out, so that a kernel binds no buffer that it does not need |
//! | `#define NAME` | The flag `NAME` holds in every module that has this file, and in no other |
//! | `#provides HOOK` | The function that follows takes part in `HOOK` |
//! | `#each HOOK` | The line that follows is repeated for each such function, in the order of their files, with its name in place of `HOOK` |
//! | `#shared` | The struct that follows is known to Rust too |
//!
//! Buffers are declared with no group or binding, and get the next of group 0.

use std::borrow::Cow;

use super::binding::BindingId;
use crate::error::{Error, Result};

/// A file under `shaders/`, embedded in the binary.
pub(crate) struct Shader {
    pub path: &'static str,
    pub text: &'static str,
    pub imports: &'static [&'static Shader],
    /// One for each declaration of a buffer, in their order.
    pub buffers: &'static [BindingId],
}

#[derive(Clone, Debug)]
struct Piece {
    name: Cow<'static, str>,
    text: Cow<'static, str>,
    buffers: &'static [BindingId],
    /// Whether it is a user's, and so has no directives.
    verbatim: bool,
}

/// A WGSL module under assembly.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    pieces: Vec<Piece>,
    flags: Vec<(&'static str, bool)>,
}

impl Source {
    /// Adds a file after those that it imports, unless it is there already.
    pub fn import(self, shader: &'static Shader) -> Self {
        self.import_edited(shader, shader.text)
    }

    /// The same with `text` in place of the file's own, whose declarations of buffers it must keep.
    pub fn import_edited(self, shader: &'static Shader, text: impl Into<Cow<'static, str>>) -> Self {
        if self.pieces.iter().any(|piece| !piece.verbatim && piece.name == shader.path) {
            return self;
        }
        let mut source = shader.imports.iter().fold(self, |source, import| source.import(import));
        source.pieces.push(Piece {
            name: shader.path.into(),
            text: text.into(),
            buffers: shader.buffers,
            verbatim: false,
        });
        source
    }

    /// Appends generated text, which may use directives other than `#import`.
    pub fn generated(mut self, text: impl Into<String>) -> Self {
        let text = text.into().into();
        self.pieces.push(Piece { name: "generated WGSL".into(), text, buffers: &[], verbatim: false });
        self
    }

    /// Appends a user's WGSL as it is. Errors in it point into the file `name`.
    pub fn verbatim(mut self, name: &str, text: &str) -> Self {
        self.pieces.push(Piece {
            name: name.to_owned().into(),
            text: text.to_owned().into(),
            buffers: &[],
            verbatim: true,
        });
        self
    }

    /// Declares a flag for `#if`, and a WGSL constant of the same name.
    pub fn flag(mut self, name: &'static str, value: bool) -> Self {
        self.flags.push((name, value));
        self.generated(format!("const {name} = {value};"))
    }

    /// Declares a WGSL constant.
    pub fn constant(self, name: &str, value: u32) -> Self {
        self.generated(format!("const {name} = {value}u;"))
    }

    pub fn text(&self) -> String {
        self.assemble().text
    }

    /// Parses and validates the module, on no GPU. An error points into the piece that holds it.
    pub fn validate(&self) -> Result<(naga::Module, naga::valid::ModuleInfo)> {
        self.assemble().validate()
    }

    /// `message`, placed in the piece that holds this offset into the [`text`](Self::text).
    #[cfg(test)]
    pub fn error_at(&self, offset: usize, message: String) -> Error {
        self.assemble().error(message, Some(naga::Span::new(offset as u32, offset as u32 + 1)))
    }

    pub(super) fn assemble(&self) -> Module<'_> {
        let own_lines = self.pieces.iter().filter(|piece| !piece.verbatim).flat_map(|piece| piece.text.lines());
        let defined: Vec<&str> = own_lines.filter_map(|line| line.strip_prefix("#define ")).collect();
        let defines = super::shaders::DEFINES.iter().map(|&name| (name, defined.contains(&name)));
        let flags: Vec<(&str, bool)> = self.flags.iter().copied().chain(defines).collect();
        let pieces: Vec<Vec<Line>> = self.pieces.iter().map(|piece| kept_lines(piece, &flags)).collect();
        let providers: Vec<(&str, &str)> = pieces.iter().flat_map(|lines| providers(lines)).collect();

        let mut module = Module::default();
        for (piece, lines) in self.pieces.iter().zip(&pieces) {
            module.pieces.push((module.text.len(), &piece.name));
            let mut hook = None;
            for line in lines {
                match (*line, hook.take()) {
                    (Line::Each(name), _) => hook = Some(name),
                    (Line::Code(code), Some(hook)) => {
                        let calls = providers.iter().filter(|provider| provider.0 == hook);
                        let call = |(_, name): &(&str, &str)| code.replace(&format!("{hook}("), &format!("{name}("));
                        module.text.extend(calls.map(call));
                    }
                    (Line::Code(code), None) => module.text += code,
                    (Line::Buffer(code, id), _) => {
                        module.text += &format!("@group(0) @binding({}) {code}", module.buffers.len());
                        module.buffers.push(id);
                    }
                    (Line::Provides(_) | Line::Blank, _) => {}
                }
                module.text.push('\n');
            }
        }
        module
    }
}

/// Every line of a file gives one of the module, so that errors keep their places.
#[derive(Clone, Copy)]
enum Line<'a> {
    Blank,
    Code(&'a str),
    Buffer(&'a str, Option<BindingId>),
    Provides(&'a str),
    Each(&'a str),
}

fn kept_lines<'a>(piece: &'a Piece, flags: &[(&str, bool)]) -> Vec<Line<'a>> {
    if piece.verbatim {
        return piece.text.lines().map(Line::Code).collect();
    }
    let (mut conditions, mut buffers) = (Vec::new(), piece.buffers.iter().copied());
    let classify = |text: &'a str| {
        let directive = text.trim_start().split_once(' ').unwrap_or((text.trim(), ""));
        let line = match directive {
            // An unknown flag is no directive, so the line stays and WGSL's parser points at it.
            ("#if", test) => {
                holds(test, flags).or(conditions.contains(&false).then_some(false)).map_or(Line::Code(text), |holds| {
                    conditions.push(holds);
                    Line::Blank
                })
            }
            ("#else", _) => conditions.last_mut().map_or(Line::Code(text), |holds| {
                *holds = !*holds;
                Line::Blank
            }),
            ("#end", _) => conditions.pop().map_or(Line::Code(text), |_| Line::Blank),
            ("#import" | "#define" | "#shared", _) => Line::Blank,
            ("#provides", hook) => Line::Provides(hook),
            ("#each", hook) => Line::Each(hook),
            _ if text.starts_with("var<storage") || text.starts_with("var<uniform") => {
                Line::Buffer(text, buffers.next())
            }
            _ => Line::Code(text),
        };
        if conditions.contains(&false) { Line::Blank } else { line }
    };
    piece.text.lines().map(classify).collect()
}

/// The value of an `#if`'s test, unless it names an unknown flag.
fn holds(test: &str, flags: &[(&str, bool)]) -> Option<bool> {
    let flag = |word: &str| {
        let (_, value) = flags.iter().find(|(name, _)| *name == word.trim_start_matches('!'))?;
        Some(*value != word.starts_with('!'))
    };
    let all = |words: &str| words.split(" && ").try_fold(true, |all, word| Some(flag(word)? && all));
    test.trim().split(" || ").try_fold(false, |any, words| Some(all(words)? || any))
}

/// Each hook that a piece takes part in, with the name of the function.
fn providers<'a>(lines: &[Line<'a>]) -> impl Iterator<Item = (&'a str, &'a str)> {
    lines.windows(2).filter_map(|pair| match *pair {
        [Line::Provides(hook), Line::Code(code)] => Some((hook, code.strip_prefix("fn ")?.split_once('(')?.0)),
        _ => None,
    })
}

/// The text of a [`Source`].
#[derive(Default)]
pub(super) struct Module<'a> {
    pub text: String,
    /// By the number of their binding.
    pub buffers: Vec<Option<BindingId>>,
    /// The offset at which each piece starts, and its name.
    pieces: Vec<(usize, &'a str)>,
}

impl Module<'_> {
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
            .generated("const DATA = array(1u, 2u);\n")
            .verbatim("mine.wgsl", "fn first() -> u32 {\n    return DTAA[0];\n}");
        assert!(source.validate().unwrap_err().to_string().starts_with("mine.wgsl:2:12: "));
    }

    #[test]
    fn a_hook_calls_the_providers_that_are_kept_in_their_order() {
        let source = (Source::default().flag("A", true).flag("B", false))
            .generated("#provides step\nfn one() {}\n#if B || A && B\n#provides step\nfn two() {}\n#end")
            .generated("fn all_steps() {\n#each step\nstep();\n#each nobody\nnobody();\n}")
            .generated("#if B || A && !B\n#provides step\nfn three() {}\n#end");
        source.validate().unwrap();
        assert!(source.text().contains("\none();three();\n"));
    }

    #[test]
    fn a_users_text_has_no_directives() {
        let source = Source::default().flag("A", true).verbatim("mine.wgsl", "#if A\n#end");
        assert!(source.validate().unwrap_err().to_string().starts_with("mine.wgsl:1:1: "));
    }
}
