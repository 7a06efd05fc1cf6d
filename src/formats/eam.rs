//! Embedded-atom potentials in the funcfl, setfl and Finnis-Sinclair formats, interpolated as LAMMPS does.

use std::path::{Path, PathBuf};

use super::elements::{element_named, element_numbered};
use super::text::{Line, Lines, parse_number, quoted};
use super::units_tag::Scale;
use super::{kept_fault, limits};
use crate::error::suggestion;
use crate::system::{EamForce, SpeciesPairs, Spline, Units};
use crate::{Error, Result};

/// Hartree × Bohr in eV·Å, as the funcfl format rounds it.
const CHARGE_ENERGY: f64 = 27.2 * 0.529;
/// The differences that give the slopes need this many points.
const FEWEST_POINTS: usize = 5;

/// Reads a funcfl, setfl or Finnis-Sinclair file, for species that are these `elements`. A funcfl file serves any name
/// but the symbol of another element.
///
/// The file's units are converted to `units`. They are those of its `UNITS:` tag, or else electronvolts and ångströms,
/// which reduced units take as they are.
pub fn read_eam(path: impl AsRef<Path>, elements: &[impl AsRef<str>], units: Units) -> Result<EamForce> {
    EamFile::read(path.as_ref())?.force(elements, units)
}

struct Grid {
    densities: usize,
    density_step: f64,
    distances: usize,
    distance_step: f64,
    cutoff: f64,
}

impl Grid {
    fn read(mut line: Line) -> Result<Self> {
        let grid = Self {
            densities: line.at_most("Nrho", limits::POINTS)?,
            density_step: line.positive("drho")?,
            distances: line.at_most("Nr", limits::POINTS)?,
            distance_step: line.positive("dr")?,
            cutoff: line.positive("the cutoff")?,
        };
        if grid.densities.min(grid.distances) <= FEWEST_POINTS {
            return Err(line.error(format!("a table needs more than {FEWEST_POINTS} points")));
        }
        // `eam/he` names the highest density, and counts the table back from it to below zero.
        let span = (grid.densities - 1) as f64 * grid.density_step;
        if line.next().and_then(parse_number).is_some_and(|highest| highest > 0.0 && highest < span - grid.density_step)
        {
            return Err(line.error("this is a file for `eam/he`, whose densities start below zero, which jostle lacks"));
        }
        Ok(grid)
    }
}

/// What becomes of the numbers that follow a table on its last line.
#[derive(Clone, Copy, PartialEq)]
enum Leftovers {
    /// They are padding, as LAMMPS takes them.
    Dropped,
    /// They start the next table, as some Fortran programs write them.
    Kept,
}

/// Numbers that run on from line to line.
struct Values {
    lines: Lines,
    leftovers: Leftovers,
    /// The rest of the present line, backwards.
    waiting: Vec<f64>,
}

impl Values {
    /// Starts after the file's lines of `comments`.
    fn open(path: &Path, comments: usize, leftovers: Leftovers) -> Result<Self> {
        let mut lines = Lines::open(path)?;
        for _ in 0..comments {
            lines.next()?;
        }
        Ok(Self { lines, leftovers, waiting: Vec::new() })
    }

    fn take(&mut self, count: usize, what: &str) -> Result<Vec<f64>> {
        if self.leftovers == Leftovers::Dropped {
            self.waiting.clear();
        }
        let mut values = Vec::new();
        while values.len() < count {
            if self.waiting.is_empty() {
                let line = self.lines.expect(format_args!("value {} of the {count} of {what}", values.len() + 1))?;
                let wanted = if self.leftovers == Leftovers::Dropped { count - values.len() } else { usize::MAX };
                self.waiting = line.take(wanted).map(|word| line.read_number(word, what)).collect::<Result<_>>()?;
                self.waiting.reverse();
            }
            values.extend(self.waiting.pop());
        }
        Ok(values)
    }

    /// An element's atomic number and mass. Its lattice is passed over.
    fn element(&mut self) -> Result<(usize, f64)> {
        self.waiting.clear();
        let mut line = self.lines.expect("an element's atomic number and mass")?;
        Ok((line.integer("an element's atomic number")?, line.number("the mass")?))
    }

    /// Refuses more tables of so many `points`, and gives the refusal of a polynomial if the file ends with one.
    fn finish(&mut self, points: usize) -> Result<Option<Error>> {
        let (mut count, mut polynomial) = (self.waiting.len(), None);
        while let Some(line) = self.lines.next_filled()? {
            let Some(numbers) = line.map(parse_number).collect::<Option<Vec<f64>>>() else { continue };
            count += numbers.len();
            if count >= points {
                let message = "there are more tables than a setfl file has; jostle lacks the angular terms of ADP";
                return Err(line.error(message));
            }
            // A degree, and then one coefficient more than that.
            let fits = numbers.len() > 2 && numbers[0] == (numbers.len() - 2) as f64;
            let message = "this polynomial makes the potential depend on concentration (`eam/cd`), which jostle lacks; \
                           remove it to run plain `eam/alloy`";
            polynomial = fits.then(|| line.error(message));
        }
        Ok(polynomial)
    }
}

/// The tables of a file, as it has them.
pub(crate) struct EamFile {
    path: PathBuf,
    elements: Elements,
    masses: Vec<f64>,
    grid: Grid,
    embedding: Vec<Vec<f64>>,
    density: Vec<Vec<f64>>,
    scaled_pair: SpeciesPairs<Vec<f64>>,
    /// Why these tables are not the whole potential.
    refusal: Option<Error>,
    as_first_release: bool,
}

enum Elements {
    /// The symbol of a funcfl file's one element, if its atomic number and its mass agree on one.
    Funcfl(Option<&'static str>),
    Setfl(Vec<String>),
}

impl EamFile {
    pub fn read(path: &Path) -> Result<Self> {
        let mut lines = Lines::open(path)?;
        let mut opening = Vec::new();
        while opening.len() < 5
            && let Some(line) = lines.next()?
        {
            opening.push(line.text.to_owned());
        }
        let is_grid =
            |number: usize| opening.get(number).is_some_and(|text| Grid::read(Line::new(path, number, text)).is_ok());
        // Three lines of comments come before a setfl file's list of elements, and one before a funcfl file's element.
        let lists_elements =
            opening.get(3).is_some_and(|text| text.split_whitespace().any(|word| parse_number(word).is_none()));
        let single = !lists_elements && (is_grid(2) || !is_grid(4)) || is_grid(2) && !is_grid(4);
        let read = |finnis_sinclair: bool| {
            let read = |leftovers| match single {
                true => Self::read_funcfl(Values::open(path, 1, leftovers)?),
                false => Self::read_setfl(Values::open(path, 3, leftovers)?, finnis_sinclair),
            };
            // Dropping numbers that are not padding leaves a file short, so the two readings cannot be confused.
            read(Leftovers::Dropped).or_else(|error| read(Leftovers::Kept).map_err(|_| error))
        };
        // Only their lengths tell the two kinds of alloy apart. If it is neither, its name says what was meant.
        let is_named_fs = path.to_string_lossy().to_ascii_lowercase().contains(".fs");
        read(false).or_else(|plain| read(true).map_err(|other| if is_named_fs { other } else { plain }))
    }

    fn read_funcfl(mut values: Values) -> Result<Self> {
        let (number, mass) = values.element()?;
        let element = element_numbered(number).filter(|element| (element.mass - mass).abs() < 1.0);
        let grid = Grid::read(values.lines.expect("the sizes of the tables")?)?;
        let mut embedding = values.take(grid.densities, "the embedding energy")?;
        let mut charge = values.take(grid.distances, "the effective charge")?;
        let mut density = values.take(grid.distances, "the density")?;
        // LAMMPS leaves out the last point of this format's tables.
        for table in [&mut embedding, &mut charge, &mut density] {
            table.pop();
        }
        Ok(Self {
            path: values.lines.path().into(),
            elements: Elements::Funcfl(element.map(|element| element.symbol)),
            masses: vec![mass],
            refusal: None,
            as_first_release: false,
            grid,
            embedding: vec![embedding],
            density: vec![density],
            scaled_pair: SpeciesPairs::from_fn(1, |_, _| charge.iter().map(|z| CHARGE_ENERGY * z * z).collect()),
        })
    }

    /// With `finnis_sinclair`, each element has a density for every element.
    fn read_setfl(mut values: Values, finnis_sinclair: bool) -> Result<Self> {
        let mut line = values.lines.expect("the list of elements")?;
        let count = line.at_most("the number of elements", limits::SPECIES)?;
        let names: Vec<String> = line.map(Into::into).collect();
        if names.len() != count {
            return Err(line.error(format!("expected the names of {count} elements, but found {}", names.len())));
        }
        let grid = Grid::read(values.lines.expect("the sizes of the tables")?)?;
        let (mut masses, mut embedding, mut density) = (Vec::new(), Vec::new(), Vec::new());
        for name in &names {
            masses.push(values.element()?.1);
            embedding.push(values.take(grid.densities, &format!("the embedding energy of {}", quoted(name)))?);
            for _ in 0..if finnis_sinclair { count } else { 1 } {
                density.push(values.take(grid.distances, &format!("the density of {}", quoted(name)))?);
            }
        }
        let scaled_pair = SpeciesPairs::try_from_fn(count, |_, _| values.take(grid.distances, "a pair energy"))?;
        let refusal = values.finish(grid.distances)?;
        let (path, elements) = (values.lines.path().into(), Elements::Setfl(names));
        Ok(Self { path, elements, masses, grid, embedding, density, scaled_pair, refusal, as_first_release: false })
    }

    /// The element of a funcfl file, if it is known.
    pub fn only_element(&self) -> Option<&'static str> {
        if let Elements::Funcfl(symbol) = self.elements { symbol } else { None }
    }

    /// Lets the tables serve as they did in release 0.1.0: for any element if there is one, whatever follows them, in
    /// electronvolts and with its ends. Gives a warning for each of these that can change the force in `units`.
    pub fn relax(&mut self, units: Units) -> Vec<String> {
        self.as_first_release = true;
        let mut ends_differ = self.ends_early(&self.density[0]);
        if let Elements::Funcfl(symbol) = &mut self.elements {
            (*symbol, ends_differ) = (None, true);
        }
        let is_tagged = Scale::of_file(&self.path, Some("metal"), units).ok() != Some(Scale::of_metal(units));
        let faults = [
            is_tagged.then_some("ignored this file's `UNITS:` tag"),
            ends_differ.then_some("went past the ends of these tables otherwise than LAMMPS"),
        ];
        let faults =
            faults.into_iter().flatten().map(|fault| format!("{}: {}", self.path.display(), kept_fault(fault)));
        faults.chain(self.refusal.take().map(|error| error.to_string())).collect()
    }

    /// Whether a table over distances ends before the cutoff.
    fn ends_early(&self, values: &[f64]) -> bool {
        self.grid.distance_step * ((values.len() - 1) as f64) < self.grid.cutoff
    }

    pub fn mass(&self, element: &str) -> Result<f64> {
        Ok(self.masses[self.find(element)?])
    }

    fn find(&self, element: &str) -> Result<usize> {
        let refuse = |advice: String, line| {
            Error::input(format!("the file has no element {}{advice}", quoted(element))).at(
                &self.path,
                Some(line),
                None,
            )
        };
        match &self.elements {
            Elements::Funcfl(Some(own))
                if element != *own && element_named(element).is_some_and(|named| named.symbol == element) =>
            {
                Err(refuse(
                    format!(
                        ", only `{own}`; for an alloy use a setfl file, or else say in `elements` that the species is `{own}`"
                    ),
                    2,
                ))
            }
            Elements::Funcfl(_) => Ok(0),
            Elements::Setfl(names) => (names.iter().position(|name| name == element))
                .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(element)))
                .ok_or_else(|| refuse(suggestion(element, names.iter().map(String::as_str)), 4)),
        }
    }

    /// The force among species that are these `elements`.
    pub fn force(&self, elements: &[impl AsRef<str>], units: Units) -> Result<EamForce> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        // Each pair of species gets its own cubic pieces, which the engine then copies.
        let bytes = (elements.len() * elements.len() * self.grid.distances * size_of::<[f64; 4]>()) as f64;
        crate::memory::check(bytes, format_args!("the tables of {} species", elements.len()))?;
        let elements: Vec<usize> = elements.iter().map(|element| self.find(element.as_ref())).collect::<Result<_>>()?;
        let Scale { length, energy } = match self.as_first_release {
            true => Scale::of_metal(units),
            false => Scale::of_file(&self.path, Some("metal"), units)?,
        };
        let Grid { densities, density_step, distance_step, cutoff, .. } = self.grid;
        let embedding = |&element: &usize| Spline {
            held_until: (!self.as_first_release).then_some((densities - 1) as f64 * density_step),
            ..interpolate(&self.embedding[element], density_step, energy)
        };
        let radial = |values: &[f64], scale: f64| {
            let mut spline = interpolate(values, distance_step * length, scale);
            if !self.as_first_release {
                spline.held_until = Some(f64::MAX);
            } else if self.ends_early(values) {
                spline.pieces.push([scale * values[values.len() - 1], 0.0, 0.0, 0.0]);
            }
            spline
        };
        let each = self.density.len() / self.embedding.len();
        let takers = if each > 1 { &elements[..] } else { &[0] };
        let tables = elements.iter().flat_map(|giver| takers.iter().map(move |taker| giver * each + taker));
        Ok(EamForce {
            cutoff: cutoff * length,
            embedding: elements.iter().map(embedding).collect(),
            density: tables.map(|table| radial(&self.density[table], 1.0)).collect(),
            scaled_pair: SpeciesPairs::from_fn(elements.len(), |a, b| {
                radial(self.scaled_pair.get(elements[a], elements[b]), energy * length)
            }),
        })
    }
}

/// Cubic pieces whose slopes are five-point differences, and shorter ones near the ends.
fn interpolate(values: &[f64], spacing: f64, scale: f64) -> Spline {
    let last = values.len() - 1;
    let rise = |at: usize| match at.min(last - at) {
        0 => values[at.max(1)] - values[at.max(1) - 1],
        1 => 0.5 * (values[at + 1] - values[at - 1]),
        _ => (8.0 * (values[at + 1] - values[at - 1]) - (values[at + 2] - values[at - 2])) / 12.0,
    };
    let knots: Vec<[f64; 2]> = (0..=last).map(|at| [scale * values[at], scale * rise(at) / spacing]).collect();
    Spline::hermite(0.0, spacing, &knots)
}
