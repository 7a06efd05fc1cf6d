//! A kernel's text before it is compiled: files, the constants that shape them, and loops written out.

use crate::gpu::{Shader, Source};

/// WGSL has no way to ask for a loop to be unrolled, and an array that a loop indexes may leave the registers.
/// So a loop from zero to one of a template's constants is written out if its first line ends with this.
const UNROLL_MARK: &str = "// unrolled";

#[derive(Clone, Default)]
pub(super) struct Template {
    pub files: Vec<&'static Shader>,
    pub constants: Vec<(&'static str, u32)>,
    /// The kernel reads the list from where it writes it.
    pub in_place: bool,
    /// The merge sort runs only if a bucket has overflowed.
    pub merges_on_overflow: bool,
}

impl Template {
    pub fn append_to(&self, source: Source, unroll: bool) -> Source {
        let source = source.flag("IN_PLACE", self.in_place).flag("MERGES_ON_OVERFLOW", self.merges_on_overflow);
        let source = self.constants.iter().fold(source, |source, &(name, value)| source.constant(name, value));
        self.files.iter().fold(source, |source, file| match unroll {
            true => self.import_unrolled(source, file),
            false => source.import(file),
        })
    }

    fn import_unrolled(&self, source: Source, file: &'static Shader) -> Source {
        let source = file.imports.iter().fold(source, |source, import| self.import_unrolled(source, import));
        source.import_edited(file, self.unroll(&file.text.lines().collect::<Vec<_>>()))
    }

    fn unroll(&self, mut lines: &[&str]) -> String {
        let mut text = String::new();
        while let Some((line, rest)) = lines.split_first() {
            lines = rest;
            let Some((counter, count, length)) = self.marked_loop(line, rest) else {
                text += line;
                text.push('\n');
                continue;
            };
            let body = self.unroll(&rest[..length]);
            text.extend((0..count).map(|index| format!("{{ let {counter} = {index}u;\n{body}}}\n")));
            lines = &rest[length + 1..];
        }
        text
    }

    /// The counter, the number of turns and the number of lines in the body, if `line` opens a loop to be unrolled.
    fn marked_loop<'a>(&self, line: &'a str, following: &[&str]) -> Option<(&'a str, u32, usize)> {
        let (indent, header) = line.strip_suffix(UNROLL_MARK)?.split_once("for (var ")?;
        let counter = header.split_once(" = 0u;")?.0;
        let bound = header.split_once(" < ")?.1.split_once(';')?.0;
        let count = self.constants.iter().find(|(name, _)| *name == bound)?.1;
        Some((counter, count, following.iter().position(|line| line.strip_prefix(indent) == Some("}"))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marked_loops_are_written_out() {
        let template = Template { constants: vec![("TWO", 2), ("ONE", 1)], ..Default::default() };
        let lines = [
            "for (var a = 0u; a < TWO; a++) { // unrolled",
            "  for (var b = 0u; b < ONE; b++) { // unrolled",
            "    f(a, b);",
            "  }",
            "}",
            "for (var c = 0u; c < TWO; c++) {",
            "}",
        ];
        let turn = |a| format!("{{ let a = {a}u;\n{{ let b = 0u;\n    f(a, b);\n}}\n}}\n");
        assert_eq!(template.unroll(&lines), turn(0) + &turn(1) + "for (var c = 0u; c < TWO; c++) {\n}\n");
    }
}
