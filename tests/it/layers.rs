//! The source's own order: no files of `engine` or of `scene` import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::common::repository;

/// A module's path from the crate's root.
type Module = Vec<String>;

/// The code of every module in `folder` but the tests, without its comments.
fn read_modules(folder: &Path, module: &Module, found: &mut BTreeMap<Module, String>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let child = if name == "mod" { module.clone() } else { [&module[..], std::slice::from_ref(&name)].concat() };
        if name == "tests" {
            continue;
        } else if path.is_dir() {
            read_modules(&path, &child, found);
        } else {
            // Saying where an item is visible imports nothing.
            let text = std::fs::read_to_string(&path).unwrap().replace("pub(in crate::", "pub(in ");
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            found.insert(child, lines.map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join(" "));
        }
    }
}

/// Every path with a `::` in `code`, with the braces of `use` trees multiplied out.
fn paths(code: &str) -> Vec<Module> {
    let spaced = code.replace("::", " :: ").replace('{', " { ").replace('}', " } ");
    let is_gap = |character: char| !(character.is_alphanumeric() || "_:{}".contains(character));
    let (mut found, mut prefixes, mut path, mut continues) = (Vec::new(), vec![Module::new()], Module::new(), false);
    for token in spaced.split(is_gap).filter(|token| !token.is_empty()) {
        if token != "::" && !continues {
            found.push(std::mem::replace(&mut path, prefixes.last().cloned().unwrap_or_default()));
        }
        match token {
            "{" => prefixes.push(if continues { path.clone() } else { Module::new() }),
            "}" => drop(prefixes.pop()),
            "::" => {}
            name => path.push(name.to_owned()),
        }
        continues = token == "::";
        if token == "{" {
            path.clear();
        }
    }
    found.push(path);
    found.retain(|path| path.len() > 1);
    found
}

/// The modules among `all` that the code of `module` names.
fn imports(module: &Module, all: &BTreeMap<Module, String>) -> BTreeSet<Module> {
    let resolve = |path: Module| {
        let mut whole = module.clone();
        for name in path {
            match name.as_str() {
                "crate" => whole.clear(),
                "super" => drop(whole.pop()),
                "self" => {}
                _ => whole.push(name),
            }
        }
        (1..=whole.len()).rev().map(|length| whole[..length].to_vec()).find(|known| all.contains_key(known))
    };
    paths(&all[module]).into_iter().filter_map(resolve).filter(|other| other != module).collect()
}

/// The modules that lie on a circle, or between two.
fn in_circles(all: &BTreeMap<Module, String>) -> Vec<String> {
    let mut left: BTreeMap<_, _> = all.keys().map(|module| (module.clone(), imports(module, all))).collect();
    loop {
        let is_end = |module: &&Module| {
            !left[*module].iter().any(|other| left.contains_key(other)) || !left.values().any(|by| by.contains(*module))
        };
        let Some(end) = left.keys().find(is_end).cloned() else { break };
        left.remove(&end);
    }
    left.into_keys().map(|module| module.join("::")).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let module = |path: &str| path.split("::").map(str::to_owned).collect::<Module>();
    let circle = [("a", "use b::X;"), ("a::b", "use super::{Y, c::Z};"), ("a::c", "use crate::d::W;"), ("d", "")];
    assert_eq!(in_circles(&circle.map(|(path, code)| (module(path), code.to_owned())).into()), ["a", "a::b"]);

    for folder in ["engine", "scene"] {
        let mut all = BTreeMap::new();
        read_modules(&repository("src").join(folder), &module(folder), &mut all);
        assert!(all.len() > 20);
        assert_eq!(in_circles(&all), [""; 0]);
    }
}
