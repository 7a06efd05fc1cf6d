//! Sets of particles, settled when the scene is built.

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
    if draft.system.selections.len() == Selection::LIMIT {
        return Err(node.error(format!("a scene can have at most {} selections", Selection::LIMIT)));
    }
    let members = members(draft, node)?;
    if !members.contains(&true) {
        draft.warn(node, "this selection holds no particle");
    }
    let selection = Selection(draft.system.selections.len() as u8);
    draft.system.selections.push(name);
    for (bits, _) in draft.system.particles.selections.iter_mut().zip(members).filter(|(_, member)| *member) {
        *bits |= selection.bit();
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
            let chosen = if names.is_string() { vec![read(names)?] } else { names.list(read)? };
            Ok(particles.species.iter().map(|&species| chosen.contains(&(species as usize))).collect())
        }
        "Ids" => numbered(node, &particles.ids),
        "Molecules" => numbered(node, &particles.molecules),
        "Not" => Ok(members(draft, node.payload()?)?.into_iter().map(|member| !member).collect()),
        kind @ ("All" | "Any") => {
            let mut joined = vec![kind == "All"; particles.ids.len()];
            for part in node.payload()?.items()? {
                for (joined, member) in joined.iter_mut().zip(members(draft, part)?) {
                    *joined = if kind == "All" { *joined && member } else { *joined || member };
                }
            }
            Ok(joined)
        }
        _ => {
            let (region, bounds) = (Region::read(node, draft.system.dimensions)?, &state.bounds);
            Ok(state.positions.iter().map(|&position| region.holds(bounds, bounds.wrap(position).0)).collect())
        }
    }
}

/// Which `numbers` are among `Kind(from: 1, to: 9)` or `Kind([1, 4, (7, 9)])`.
fn numbered(node: Node, numbers: &[u64]) -> Result<Vec<bool>> {
    let range = |from: Node, to: Node| from.natural().and_then(|from| Ok((from, to.whole(from..=u64::MAX)?)));
    let mut ranges = match node.payload() {
        // `Ids((1, 9))` looks like a range, and must not pass for two ids.
        Ok(list) if !list.opens_with('[') => return Err(list.expected("ids and ranges in a list, as in `[1, (7, 9)]`")),
        Ok(list) => list.list(|item| {
            let [from, to] = if item.opens_with('(') { item.tuple("a range `(from, to)`")? } else { [item; 2] };
            range(from, to)
        })?,
        Err(_) => {
            let record = node.arguments(&["from", "to"])?;
            vec![range(record.need("from")?, record.need("to")?)?]
        }
    };
    ranges.sort_unstable();
    // With the ends in ascending order too, only the last range that starts early enough can hold a number.
    (1..ranges.len()).for_each(|index| ranges[index].1 = ranges[index].1.max(ranges[index - 1].1));
    let holds = |&number: &u64| {
        let started = &ranges[..ranges.partition_point(|range| range.0 <= number)];
        started.last().is_some_and(|range| number <= range.1)
    };
    Ok(numbers.iter().map(holds).collect())
}
