//! Embedded-atom potentials in DYNAMO's funcfl and setfl formats, interpolated as LAMMPS does.

use std::path::Path;

use super::limits;
use super::text::{Line, Lines, parse_number, quoted};
use crate::error::suggestion;
use crate::system::{EamForce, SpeciesPairs, Spline, Units};
use crate::{Error, Result};

/// Hartree × Bohr in eV·Å, as the funcfl format rounds it.
const CHARGE_ENERGY: f64 = 27.2 * 0.529;
/// The differences that give the slopes need this many points.
const FEWEST_POINTS: usize = 5;

/// Reads a funcfl or setfl file, for species that are these `elements`. A funcfl file ignores their names.
///
/// The file's electronvolts and ångströms are converted to `units`, unless those are reduced.
pub fn read_eam(path: impl AsRef<Path>, elements: &[impl AsRef<str>], units: Units) -> Result<EamForce> {
    let mut lines = Lines::open(path.as_ref())?;
    let mut opening = Vec::new();
    while opening.len() < 5
        && let Some(line) = lines.next()?
    {
        opening.push(line.text.to_owned());
    }
    let is_grid = |number: usize| {
        opening.get(number).is_some_and(|text| Grid::read(Line::new(path.as_ref(), number, text)).is_ok())
    };
    // Three lines of comments come before a setfl file's list of elements, and one before a funcfl file's element.
    let lists_elements =
        opening.get(3).is_some_and(|text| text.split_whitespace().any(|word| parse_number(word).is_none()));
    let single = is_grid(2) && !is_grid(4) || !lists_elements && !is_grid(4);
    let mut values = Values { lines: Lines::open(path.as_ref())?, waiting: Vec::new() };
    for _ in 0..if single { 1 } else { 3 } {
        values.lines.next()?;
    }
    let potential = if single { Potential::read_funcfl(&mut values)? } else { Potential::read_setfl(&mut values)? };
    let find = |element: &str| match &potential.names {
        None => Ok(0),
        Some(names) => names.iter().position(|name| name.eq_ignore_ascii_case(element)).ok_or_else(|| {
            let advice = suggestion(element, names.iter().map(String::as_str));
            Error::input(format!("the file has no element {}{advice}", quoted(element))).at(
                path.as_ref(),
                Some(4),
                None,
            )
        }),
    };
    let chosen: Vec<usize> = elements.iter().map(|element| find(element.as_ref())).collect::<Result<_>>()?;
    Ok(potential.force(&chosen, units))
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
        Ok(grid)
    }
}

/// Numbers that run on from line to line.
struct Values {
    lines: Lines,
    /// The rest of the present line, backwards.
    waiting: Vec<f64>,
}

impl Values {
    fn take(&mut self, count: usize, what: &str) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        while values.len() < count {
            if self.waiting.is_empty() {
                let line = self.lines.expect(format_args!("value {} of the {count} of {what}", values.len() + 1))?;
                self.waiting = line.map(|word| line.read_number(word, what)).collect::<Result<_>>()?;
                self.waiting.reverse();
            }
            values.extend(self.waiting.pop());
        }
        Ok(values)
    }

    /// Passes an element's number, mass and lattice.
    fn skip_element(&mut self) -> Result<()> {
        const ADVICE: &str = "an element's atomic number (Finnis-Sinclair files are not supported)";
        self.waiting.clear();
        let mut line = self.lines.expect("an element's atomic number and mass")?;
        line.integer::<u32>(ADVICE)?;
        line.number("the mass").map(drop)
    }
}

struct Potential {
    /// Of a setfl file.
    names: Option<Vec<String>>,
    grid: Grid,
    embedding: Vec<Vec<f64>>,
    density: Vec<Vec<f64>>,
    scaled_pair: SpeciesPairs<Vec<f64>>,
}

impl Potential {
    fn read_funcfl(values: &mut Values) -> Result<Self> {
        values.skip_element()?;
        let grid = Grid::read(values.lines.expect("the sizes of the tables")?)?;
        let mut embedding = values.take(grid.densities, "the embedding energy")?;
        let mut charge = values.take(grid.distances, "the effective charge")?;
        let mut density = values.take(grid.distances, "the density")?;
        // LAMMPS leaves out the last point of this format's tables.
        for table in [&mut embedding, &mut charge, &mut density] {
            table.pop();
        }
        let scaled_pair = SpeciesPairs::from_fn(1, |_, _| charge.iter().map(|z| CHARGE_ENERGY * z * z).collect());
        Ok(Self { names: None, grid, embedding: vec![embedding], density: vec![density], scaled_pair })
    }

    fn read_setfl(values: &mut Values) -> Result<Self> {
        let mut line = values.lines.expect("the list of elements")?;
        let count = line.at_most("the number of elements", limits::SPECIES)?;
        let names: Vec<String> = line.map(Into::into).collect();
        if names.len() != count {
            return Err(line.error(format!("expected the names of {count} elements, but found {}", names.len())));
        }
        let grid = Grid::read(values.lines.expect("the sizes of the tables")?)?;
        let (mut embedding, mut density) = (Vec::new(), Vec::new());
        for name in &names {
            values.skip_element()?;
            embedding.push(values.take(grid.densities, &format!("the embedding energy of {}", quoted(name)))?);
            density.push(values.take(grid.distances, &format!("the density of {}", quoted(name)))?);
        }
        let scaled_pair = SpeciesPairs::try_from_fn(count, |_, _| values.take(grid.distances, "a pair energy"))?;
        if values.take(grid.distances, "").is_ok() {
            return Err(values
                .lines
                .error("there are more tables than a setfl file has; ADP and other extensions are not supported"));
        }
        Ok(Self { names: Some(names), grid, embedding, density, scaled_pair })
    }

    fn force(&self, elements: &[usize], units: Units) -> EamForce {
        let length = units.angstrom().unwrap_or(1.0);
        let energy = match units {
            Units::Lj | Units::Metal => 1.0,
            Units::Real => 23.060_549,
            Units::Md => 96.485_332_123_31,
        };
        let (step, cutoff) = (self.grid.distance_step * length, self.grid.cutoff * length);
        let embedding = |&element: &usize| interpolate(&self.embedding[element], self.grid.density_step, energy);
        let radial = |values: &[f64], scale| held_to(cutoff, interpolate(values, step, scale));
        EamForce {
            cutoff,
            embedding: elements.iter().map(embedding).collect(),
            density: elements.iter().map(|&element| radial(&self.density[element], 1.0)).collect(),
            scaled_pair: SpeciesPairs::from_fn(elements.len(), |a, b| {
                radial(self.scaled_pair.get(elements[a], elements[b]), energy * length)
            }),
        }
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

/// Keeps the last value where the table ends before the cutoff, as LAMMPS does.
fn held_to(cutoff: f64, mut spline: Spline) -> Spline {
    let end = spline.spacing * spline.pieces.len() as f64;
    if end < cutoff {
        spline.pieces.push([spline.evaluate(end)[0], 0.0, 0.0, 0.0]);
    }
    spline
}
