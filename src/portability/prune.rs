//! Cuts a module down to what some of its entry points reach. Most modules then turn out to be the same.

use std::collections::HashMap;

/// `text` with comments and the declarations that `entries` never reach left out. Lines keep their numbers.
pub(super) fn prune<'a>(text: &'a str, entries: impl IntoIterator<Item = &'a str>) -> String {
    let lines: Vec<&str> = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code)).collect();
    let (mut declarations, mut start, mut depth) = (HashMap::new(), 0, 0);
    for (number, line) in lines.iter().enumerate() {
        let count = |brace| memchr::memchr_iter(brace, line.as_bytes()).count();
        depth = depth + count(b'{') - count(b'}');
        if depth == 0 && line.trim_end().ends_with([';', '}']) {
            declarations.insert(declared_name(&lines[start..=number]), start..number + 1);
            start = number + 1;
        }
    }
    let (mut kept, mut wanted) = (vec![""; lines.len()], Vec::from_iter(entries));
    while let Some(name) = wanted.pop() {
        for number in declarations.remove(name).unwrap_or_default() {
            kept[number] = lines[number];
            wanted.extend(words(lines[number]));
        }
    }
    kept.join("\n")
}

/// A wrong answer cannot hide a fault: Tint then misses a declaration, and says so.
fn declared_name<'a>(lines: &[&'a str]) -> &'a str {
    let is_keyword = |word: &&str| matches!(*word, "fn" | "struct" | "const" | "alias" | "var");
    let is_qualifier =
        |word: &&str| matches!(*word, "storage" | "uniform" | "private" | "workgroup" | "read" | "read_write");
    let mut after_keyword = lines.iter().copied().flat_map(words).skip_while(|word| !is_keyword(word)).skip(1);
    after_keyword.find(|word| !is_qualifier(word)).unwrap_or_default()
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| !word.is_empty())
}

#[test]
fn only_what_is_reached_is_kept() {
    let lines = [
        "const SIZE = 1u; // not other()",
        "@group(0) @binding(0) var<storage, read_write> data: u32;",
        "fn other() {",
        "    data = 2u;",
        "}",
        "@compute @workgroup_size(SIZE)",
        "fn main() { data = 1u; }",
    ];
    assert_eq!(
        prune(&lines.join("\n"), ["main"]),
        ["const SIZE = 1u; ", lines[1], "", "", "", lines[5], lines[6]].join("\n")
    );
}
