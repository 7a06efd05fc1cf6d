//! Puts every kernel before compilers other than the one that the other tests run it with.
//!
//! | Kernels | Judge |
//! |---|---|
//! | All | The limits of the device that they were made for |
//! | With 64-bit numbers, which only Vulkan offers in full | `spirv-val`, on naga's SPIR-V |
//! | The others | Chromium's Tint, naga's writers for Metal and Direct3D, and the [`rules`] of FXC |

mod chromium;
mod collect;
mod prune;
mod rules;
mod scenes;
mod spirv;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use collect::Module;
use rayon::prelude::*;
use rules::Finding;

use crate::gpu::Needs;

#[test]
#[ignore = "needs Chromium and spirv-val"]
fn other_compilers_accept_every_kernel() {
    let start = std::time::Instant::now();
    let modules = collect::every_module();
    println!("collected {} modules in {:.0?}", modules.len(), start.elapsed());
    let mut unasked = entry_points(Path::new("shaders"));
    for module in &modules {
        for entry in &module.entries {
            let error = module.source.error_at(module.text.find(&format!("fn {entry}(")).unwrap(), String::new());
            unasked.remove(&(error.place().unwrap().path.display().to_string(), entry.clone()));
        }
    }

    let narrow: Vec<&Module> = modules.iter().filter(|module| !module.has_64_bits).collect();
    let texts: Vec<String> = narrow.iter().map(|module| allow_teams(&module.reached)).collect();
    let (verdicts, findings): (_, Vec<_>) = rayon::join(
        || chromium::judge(&texts.iter().map(String::as_str).collect::<Vec<_>>()),
        || modules.par_iter().map(examine).collect(),
    );
    let mut complaints = Vec::new();
    for (module, findings) in modules.iter().zip(findings) {
        complaints.extend(findings.into_iter().map(|finding| (describe(module, finding), module)));
    }
    for (&module, notes) in narrow.iter().zip(verdicts).filter(|(_, notes)| !notes.is_empty()) {
        let start_of = |line: usize| module.text.lines().take(line.saturating_sub(1)).map(|line| line.len() + 1).sum();
        let notes = notes.into_iter().map(|(line, note)| describe(module, (Some(start_of(line)), note)));
        complaints.push((format!("Tint: {}", notes.collect::<Vec<_>>().join("\n    ")), module));
    }

    // One mistake shows in many modules.
    let mut distinct = BTreeMap::new();
    for (complaint, module) in complaints {
        distinct.entry(complaint).or_insert((0, &module.origin)).0 += 1;
    }
    for (complaint, (count, origin)) in &distinct {
        println!("{complaint}\n    in {count} modules, the first for {origin}\n");
    }
    println!("Tint judged {} of them, and all took {:.0?}", narrow.len(), start.elapsed());
    assert!(unasked.is_empty(), "nothing in portability::collect asks for {unasked:?}");
    assert!(distinct.is_empty(), "there are {} complaints", distinct.len());
}

/// In these functions the threads that share a particle or a group exchange values, and those always take the same
/// branches. Tint cannot know that, and asks it of the whole subgroup.
fn allow_teams(text: &str) -> String {
    ["lanes_sum", "team_ballot", "list_groups", "sum_pairs", "over_lanes"].iter().fold(text.to_owned(), |text, name| {
        text.replace(&format!("fn {name}("), &format!("@diagnostic(off, subgroup_uniformity) fn {name}("))
    })
}

/// All that can be found without Tint.
fn examine(module: &Module) -> Vec<Finding> {
    let (parsed, info) = module.source.validate().unwrap_or_else(|error| panic!("{}: {error}", module.origin));
    let mut findings = Vec::new();
    for (index, entry) in
        parsed.entry_points.iter().enumerate().filter(|(_, entry)| module.entries.contains(&entry.name))
    {
        let uses = info.get_entry_point(index);
        if let Some(shortage) = Needs::of_kernel(&parsed, entry, uses).shortage(&module.limits) {
            let bound = parsed
                .global_variables
                .iter()
                .filter(|(handle, variable)| variable.binding.is_some() && !uses[*handle].is_empty());
            let names: Vec<&str> = bound.filter_map(|(_, variable)| variable.name.as_deref()).collect();
            findings.push((None, format!("`{}` {shortage}; it binds {}", entry.name, names.join(", "))));
        }
    }
    if module.has_64_bits {
        findings.extend(spirv::judge(&parsed, &info).map(|complaint| (None, complaint)));
    } else {
        findings.extend(rules::writes_at_run_time_indices(&parsed, &info));
        findings.extend(rules::faults_in_translation(&parsed, &info));
    }
    findings
}

fn describe(module: &Module, (offset, message): Finding) -> String {
    offset.map_or(message.clone(), |offset| module.source.error_at(offset, message).to_string())
}

/// The file and the name of each entry point under `folder`.
fn entry_points(folder: &Path) -> BTreeSet<(String, String)> {
    let mut found = BTreeSet::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(entry_points(&path));
        } else if path.extension().is_some_and(|extension| extension == "wgsl") {
            let (file, text) = (path.display().to_string().replace('\\', "/"), std::fs::read_to_string(&path).unwrap());
            let name = |rest: &str| rest.split_once("fn ").unwrap().1.split_once('(').unwrap().0.to_owned();
            found.extend(text.split("@compute").skip(1).map(|rest| (file.clone(), name(rest))));
        }
    }
    found
}
