//! Sets of particles, settled when the scene is built.

use rayon::prelude::*;

use super::draft::Draft;
use super::region::Region;
use super::syntax::Node;
use crate::error::{Result, suggestion};
use crate::system::Selection;

/// Reads the scene's `selections`.
pub(super) fn define_all(draft: &mut Draft, node: Node) -> Result<()> {
    for (name, (_, value)) in node.open_record()?.fields {
        define(draft, name, value)?;
    }
    Ok(())
}

/// The selection that `node` names or spells out.
pub(super) fn read(draft: &mut Draft, node: Node) -> Result<Selection> {
    if node.is_string() {
        return named(draft, node);
    }
    let source = node.source();
    match draft.system.selections.iter().position(|name| name == source) {
        Some(index) => Ok(Selection(index as u8)),
        None => define(draft, source.to_owned(), node),
    }
}

fn named(draft: &Draft, node: Node) -> Result<Selection> {
    let (name, known) = (node.string()?, &draft.system.selections);
    known.iter().position(|known| *known == name).map(|index| Selection(index as u8)).ok_or_else(|| {
        let advice = match draft.species(node) {
            Ok(_) => format!("; for the species, write `Species({name:?})`"),
            Err(_) if known.is_empty() => "; define it under `selections`".to_owned(),
            Err(_) => suggestion(&name, known.iter().map(String::as_str)),
        };
        node.error(format!("unknown selection `{name}`{advice}"))
    })
}

fn define(draft: &mut Draft, name: String, node: Node) -> Result<Selection> {
    // A file may have brought one of this name, which the scene's own replaces.
    let known = &draft.system.selections;
    let index = known.iter().position(|known| *known == name).unwrap_or(known.len());
    if index == Selection::LIMIT {
        return Err(node.error(format!("a scene can have at most {} selections", Selection::LIMIT)));
    }
    let members = members(draft, node)?;
    if !members.contains(&true) {
        draft.warn(node, "this selection holds no particle");
    }
    let selection = Selection(index as u8);
    if index == draft.system.selections.len() {
        draft.system.selections.push(name);
    }
    for (bits, member) in draft.system.particles.selections.iter_mut().zip(members) {
        *bits = if member { *bits | selection.bit() } else { *bits & !selection.bit() };
    }
    Ok(selection)
}

/// Whether each particle belongs to the selection.
fn members(draft: &Draft, node: Node) -> Result<Vec<bool>> {
    let (particles, state) = (&draft.system.particles, &draft.system.state);
    if node.is_string() {
        let selection = named(draft, node)?;
        return Ok(particles.selections.iter().map(|&bits| selection.holds(bits)).collect());
    }
    match node.kind("selection", &[&["Species", "Ids", "Molecules"][..], &Region::KINDS].concat())? {
        "Species" => {
            let names = node.payload()?;
            let read = |name| draft.species(name);
            let mut chosen = vec![false; draft.system.species.len()];
            for species in if names.is_string() { vec![read(names)?] } else { names.list(read)? } {
                chosen[species] = true;
            }
            Ok(particles.species.iter().map(|&species| chosen[species as usize]).collect())
        }
        "Ids" => Ok(among(read_ranges(node)?, &particles.ids)),
        "Molecules" => Ok(among(read_ranges(node)?, &particles.molecules)),
        "Not" => Ok(members(draft, node.payload()?)?.into_iter().map(|member| !member).collect()),
        kind @ ("All" | "Any") => {
            let mut joined = vec![kind == "All"; particles.ids.len()];
            let mut join = |members: Vec<bool>| {
                for (joined, member) in joined.iter_mut().zip(members) {
                    *joined = if kind == "All" { *joined && member } else { *joined || member };
                }
            };
            // A script may write thousands of these, which then share one pass over the particles.
            let (mut ids, mut molecules) = (Vec::new(), Vec::new());
            for part in node.payload()?.items()? {
                match (kind, part.word()) {
                    ("Any", "Ids") => ids.extend(read_ranges(part)?),
                    ("Any", "Molecules") => molecules.extend(read_ranges(part)?),
                    _ => join(members(draft, part)?),
                }
            }
            if kind == "Any" {
                join(among(ids, &particles.ids));
                join(among(molecules, &particles.molecules));
            }
            Ok(joined)
        }
        _ => {
            let (region, bounds) = (Region::read(node, draft.system.dimensions)?, &state.bounds);
            Ok(state
                .positions
                .par_iter()
                .with_min_len(1 << 12)
                .map(|&position| region.holds(bounds, bounds.wrap(position).0))
                .collect())
        }
    }
}

/// The ranges of `Kind(from: 1, to: 9)` or `Kind([1, 4, (7, 9)])`.
fn read_ranges(node: Node) -> Result<Vec<(u64, u64)>> {
    let range = |from: Node, to: Node| from.natural().and_then(|from| Ok((from, to.whole(from..=u64::MAX)?)));
    match node.lone_value() {
        // `Ids((1, 9))` looks like a range, and must not pass for two ids.
        Some(list) if !list.opens_with('[') => Err(list.expected("ids and ranges in a list, as in `[1, (7, 9)]`")),
        Some(list) => list.list(|item| {
            let [from, to] = if item.opens_with('(') { item.tuple("a range `(from, to)`")? } else { [item; 2] };
            range(from, to)
        }),
        None => {
            let record = node.arguments(&["from", "to"])?;
            Ok(vec![range(record.need("from")?, record.need("to")?)?])
        }
    }
}

/// Which `numbers` lie in one of the `ranges`.
fn among(mut ranges: Vec<(u64, u64)>, numbers: &[u64]) -> Vec<bool> {
    ranges.sort_unstable();
    // With the ends in ascending order too, only the last range that starts early enough can hold a number.
    (1..ranges.len()).for_each(|index| ranges[index].1 = ranges[index].1.max(ranges[index - 1].1));
    let holds = |&number: &u64| {
        let started = &ranges[..ranges.partition_point(|range| range.0 <= number)];
        started.last().is_some_and(|range| number <= range.1)
    };
    numbers.iter().map(holds).collect()
}
