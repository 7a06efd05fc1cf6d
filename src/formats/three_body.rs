//! LAMMPS's `tersoff` and `sw` files: an entry of three elements and their numbers for each triplet.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexSet;

use super::text::{Lines, parse_number, quoted};
use super::units_tag::Scale;
use crate::error::suggestion;
use crate::system::{StillingerWeber, Tersoff, ThreeBodyForce, ThreeBodyLaw, Triplets, Units};
use crate::{Error, Result};

/// What LAMMPS calls a species that takes no part.
const NO_ELEMENT: &str = "NULL";

/// Reads a `tersoff` file, for species that are these `elements`. One that is `NULL` takes no part.
///
/// The units of the file's `UNITS:` tag are converted to `units`. Without one, the numbers are taken as they are.
pub fn read_tersoff(path: impl AsRef<Path>, elements: &[impl AsRef<str>], units: Units) -> Result<ThreeBodyForce> {
    tersoff(Some(path.as_ref()), elements, units)
}

/// The same for an `sw` file.
pub fn read_stillinger_weber(
    path: impl AsRef<Path>,
    elements: &[impl AsRef<str>],
    units: Units,
) -> Result<ThreeBodyForce> {
    stillinger_weber(Some(path.as_ref()), elements, units)
}

/// With no file, it is the silicon of Tersoff (1989).
pub(crate) fn tersoff(path: Option<&Path>, elements: &[impl AsRef<str>], units: Units) -> Result<ThreeBodyForce> {
    const SILICON: [f64; 14] =
        [3.0, 1.0, 0.0, 1.0039e5, 16.217, -0.59825, 0.78734, 1.1e-6, 1.7322, 471.18, 2.85, 0.15, 2.4799, 1830.8];
    const COLUMNS: [&str; 14] =
        ["m", "gamma", "lambda3", "c", "d", "costheta0", "n", "beta", "lambda2", "B", "R", "D", "lambda1", "A"];
    let Scale { length, energy } = scale(path, units)?;
    let (elements, triplets) = read(path, elements, COLUMNS, SILICON, |numbers, is_pair| {
        let mut entry: Tersoff = bytemuck::cast(numbers);
        let is_bonded = is_pair && entry.beta > 0.0 && entry.attraction > 0.0;
        let faults = [
            (entry.m != 1.0 && entry.m != 3.0, "m must be 1 or 3"),
            (entry.half_width > entry.middle, "D must not be over R"),
            (entry.d == 0.0 && entry.c > 0.0, "d must not be zero"),
            (is_bonded && entry.n == 0.0, "n must not be zero"),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|fault| fault.0) {
            return Err(fault);
        }
        [&mut entry.lambda1, &mut entry.lambda2, &mut entry.lambda3].into_iter().for_each(|rate| *rate /= length);
        (entry.middle, entry.half_width) = (entry.middle * length, entry.half_width * length);
        (entry.repulsion, entry.attraction) = (entry.repulsion * energy, entry.attraction * energy);
        Ok(entry)
    })?;
    Ok(ThreeBodyForce { elements, law: ThreeBodyLaw::Tersoff(triplets) })
}

/// With no file, it is the silicon of Stillinger and Weber (1985).
pub(crate) fn stillinger_weber(
    path: Option<&Path>,
    elements: &[impl AsRef<str>],
    units: Units,
) -> Result<ThreeBodyForce> {
    const SILICON: [f64; 11] =
        [2.1683, 2.0951, 1.8, 21.0, 1.2, -1.0 / 3.0, 7.049_556_277, 0.602_224_558_4, 4.0, 0.0, 0.0];
    const COLUMNS: [&str; 11] = ["epsilon", "sigma", "a", "lambda", "gamma", "costheta0", "A", "B", "p", "q", "tol"];
    let Scale { length, energy } = scale(path, units)?;
    let (elements, triplets) = read(path, elements, COLUMNS, SILICON, |numbers, _| {
        let entry: StillingerWeber = bytemuck::cast(numbers);
        Ok(StillingerWeber { epsilon: entry.epsilon * energy, sigma: entry.sigma * length, ..entry })
    })?;
    Ok(ThreeBodyForce { elements, law: ThreeBodyLaw::StillingerWeber(triplets) })
}

fn scale(path: Option<&Path>, units: Units) -> Result<Scale> {
    path.map_or(Ok(Scale::of_metal(units)), |path| Scale::of_file(path, None, units))
}

/// Whether a file with no `UNITS:` tag is being taken in other units than the usual electronvolts and ångströms.
pub(crate) fn is_taken_as_it_is(path: &Path, units: Units) -> bool {
    Scale::of_file(path, None, units).ok() != Scale::of_file(path, Some("metal"), units).ok()
}

/// The numbers of an entry, and the line on which it starts.
type Entries<const N: usize> = HashMap<[usize; 3], ([f64; N], usize)>;

/// Gives the element of each species, and the entries among those. `convert` also learns whether one is that of a pair.
fn read<T, const N: usize>(
    path: Option<&Path>,
    wanted: &[impl AsRef<str>],
    columns: [&str; N],
    silicon: [f64; N],
    convert: impl Fn([f64; N], bool) -> Result<T, &'static str>,
) -> Result<(Vec<Option<usize>>, Triplets<T>)> {
    let (names, entries) = match path {
        Some(path) => read_entries(path, columns)?,
        None => (["Si".to_owned()].into(), [([0; 3], (silicon, 0))].into()),
    };
    let refuse = |message: String, line| match path {
        Some(path) => Error::input(message).at(path, line, None),
        None => Error::input(
            "with no `path` this force is for silicon alone; give it a file, or say in `elements` what is `Si`",
        ),
    };
    let mut used = IndexSet::new();
    let find = |name: &str| {
        let found = names.get_index_of(name).or_else(|| names.iter().position(|own| own.eq_ignore_ascii_case(name)));
        let advice = || suggestion(name, names.iter().map(String::as_str));
        found.ok_or_else(|| refuse(format!("the file has no element {}{}", quoted(name), advice()), None))
    };
    let element = |name: &str| (name != NO_ELEMENT).then(|| Ok(used.insert_full(find(name)?).0)).transpose();
    let elements = wanted.iter().map(AsRef::as_ref).map(element).collect::<Result<_>>()?;

    let count = used.len();
    let entry = |place: usize| {
        let triplet = [place / count / count, place / count % count, place % count].map(|element| used[element]);
        let name = quoted(&triplet.map(|element| &names[element][..]).join(" "));
        let &(numbers, line) = entries
            .get(&triplet)
            .ok_or_else(|| refuse(format!("the file has no entry for the triplet {name}"), None))?;
        // Only these two have a sign.
        let is_signed = |column: &str| matches!(column, "costheta0" | "lambda3");
        if let Some((column, _)) =
            columns.iter().zip(numbers).find(|(column, value)| *value < 0.0 && !is_signed(column))
        {
            return Err(refuse(format!("in the entry {name}, {column} must not be negative"), Some(line)));
        }
        convert(numbers, triplet[1] == triplet[2])
            .map_err(|fault| refuse(format!("in the entry {name}, {fault}"), Some(line)))
    };
    Ok((elements, Triplets { elements: count, entries: (0..count.pow(3)).map(entry).collect::<Result<_>>()? }))
}

/// The names of the elements, and all entries. Each starts on a new line, and may go on over several.
fn read_entries<const N: usize>(path: &Path, columns: [&str; N]) -> Result<(IndexSet<String>, Entries<N>)> {
    let (mut lines, mut names, mut entries) = (Lines::open(path)?, IndexSet::new(), HashMap::new());
    let too_many = format!(
        "an entry has three elements and {N} numbers, and this one has more; it may be for a variant of the potential \
         that jostle lacks"
    );
    while lines.next_filled()?.is_some() {
        lines.put_back();
        let (mut triplet, mut numbers, mut taken, mut start) = ([0; 3], [0.0; N], 0, usize::MAX);
        while taken < 3 + N {
            let what = if taken < 3 { "an element" } else { columns[taken - 3] };
            let line = lines.expect(what)?;
            start = start.min(line.number);
            for word in line {
                match taken {
                    // Elements may be numbered, but no element has a fraction.
                    0 if parse_number(word).is_some() && word.contains(['.', '-']) => {
                        return Err(line.error_at(word, too_many));
                    }
                    0..3 => triplet[taken] = names.insert_full(word.to_owned()).0,
                    _ if taken < 3 + N => numbers[taken - 3] = line.read_number(word, columns[taken - 3])?,
                    _ => return Err(line.error_at(word, too_many)),
                }
                taken += 1;
            }
        }
        if let Some((_, first)) = entries.insert(triplet, (numbers, start)) {
            let message = format!("this triplet of elements has an entry already, on line {first}");
            return Err(Error::input(message).at(path, Some(start), None));
        }
    }
    Ok((names, entries))
}
