//! LAMMPS pair tables.

use std::path::Path;

use super::limits;
use super::text::{Line, Lines, parse_number, quoted};
use super::units_tag::Scale;
use crate::Result;
use crate::error::suggestion;
use crate::system::{Spline, TabulatedPair, Units};

/// Rows at uneven distances are sampled onto this many times as many even ones, within [`SAMPLES`].
const REFINEMENT: usize = 4;
const SAMPLES: [usize; 2] = [2048, 16_384];

/// Reads the section `key` of a LAMMPS pair table. Without `cutoff` it acts up to its last row.
///
/// Energy and force each get a cubic spline, as under `pair_style table spline`. `shift` subtracts the energy at the
/// cutoff. The numbers stay in the file's own units; [`read_table_in`] converts them.
pub fn read_table(path: impl AsRef<Path>, key: &str, cutoff: Option<f64>, shift: bool) -> Result<TabulatedPair> {
    read(path.as_ref(), key, cutoff, shift, Scale::NONE)
}

/// The same as [`read_table`], converted to `units` from those of the file's `UNITS:` tag, if it has one.
pub fn read_table_in(
    path: impl AsRef<Path>,
    key: &str,
    cutoff: Option<f64>,
    shift: bool,
    units: Units,
) -> Result<TabulatedPair> {
    read(path.as_ref(), key, cutoff, shift, Scale::of_file(path.as_ref(), None, units)?)
}

fn read(path: &Path, key: &str, cutoff: Option<f64>, shift: bool, scale: Scale) -> Result<TabulatedPair> {
    let mut lines = Lines::open(path)?;
    let layout = find_section(&mut lines, key)?;
    let force_unit = scale.energy / scale.length;
    let mut columns = layout.read_rows(&mut lines)?;
    for (column, unit) in columns.iter_mut().zip([scale.length, scale.energy, force_unit]) {
        column.iter_mut().for_each(|value| *value *= unit);
    }
    let [distances, energies, forces] = columns;
    let force_slopes = layout.force_slopes.map(|slopes| slopes.map(|slope| slope * force_unit / scale.length));
    let last = distances.len() - 1;
    let (inner, outer) = (distances[0], distances[last]);
    let cutoff = cutoff.unwrap_or(outer);
    if !(cutoff > inner && cutoff <= outer * (1.0 + 1e-9)) {
        let key = quoted(key);
        return Err(
            lines.error(format!("the table {key} runs from {inner} to {outer}, so the cutoff cannot be {cutoff}"))
        );
    }
    let secant = |at: usize| (forces[at + 1] - forces[at]) / (distances[at + 1] - distances[at]);
    let force = Curve::new(&distances, &forces, force_slopes.unwrap_or([secant(0), secant(last - 1)]));
    let mut energy = Curve::new(&distances, &energies, [-forces[0], -forces[last]]).on_even_grid(cutoff);
    if shift {
        let [at_cutoff, _] = energy.evaluate(cutoff);
        energy.pieces.iter_mut().for_each(|piece| piece[0] -= at_cutoff);
    }
    Ok(TabulatedPair { cutoff, energy, force: force.on_even_grid(cutoff) })
}

/// Reads up to the rows of the section `key`. As in LAMMPS, what comes before it need not make sense.
fn find_section(lines: &mut Lines, key: &str) -> Result<Layout> {
    let (mut others, mut before) = (Vec::new(), String::new());
    while let Some(line) = lines.next_filled()? {
        let first = { line }.word("the table's key")?;
        let has_parameters = { line }.any(|word| word.eq_ignore_ascii_case("n")) && line.count() > 1;
        // A key that is a number also starts rows.
        if before == key && (has_parameters || parse_number(key).is_none()) {
            return Layout::read(line);
        }
        let name = std::mem::replace(&mut before, first.to_owned());
        others.extend(has_parameters.then_some(name));
    }
    if before == key {
        return Err(
            lines.error(format!("the file is cut short: it ends before the `N` line of the table {}", quoted(key)))
        );
    }
    let advice = suggestion(key, others.iter().map(String::as_str));
    Err(crate::Error::input(format!("the file has no table {}{advice}", quoted(key))).at(lines.path(), None, None))
}

/// The line of parameters under a key.
#[derive(Default)]
struct Layout {
    rows: usize,
    /// The first and last distance, and the power of the distance that is evenly spaced.
    range: Option<([f64; 2], i32)>,
    force_slopes: Option<[f64; 2]>,
}

impl Layout {
    fn read(mut line: Line) -> Result<Self> {
        let mut layout = Self::default();
        while let Some(word) = line.next() {
            match word.to_ascii_lowercase().as_str() {
                "n" => layout.rows = line.at_most("the number of rows", limits::POINTS)?,
                "r" => layout.range = Some((line.numbers("a distance")?, 1)),
                "rsq" => layout.range = Some((line.numbers("a distance")?, 2)),
                "fprime" => layout.force_slopes = Some(line.numbers("a slope of the force")?),
                "bitmap" => {
                    let advice = "write it again with `pair_write` and the style `r` or `rsq`";
                    return Err(line.error_at(word, format!("jostle cannot honour a `BITMAP` table; {advice}")));
                }
                _ => return Err(line.unexpected(word, "`N`, `R`, `RSQ` or `FPRIME`")),
            }
        }
        if layout.rows < 2 {
            return Err(line.error("a table needs `N` and at least 2 rows"));
        }
        Ok(layout)
    }

    /// Distances, energies and forces.
    fn read_rows(&self, lines: &mut Lines) -> Result<[Vec<f64>; 3]> {
        let [mut distances, mut energies, mut forces] = [const { Vec::new() }; 3];
        for row in 0..self.rows {
            let mut line = lines.expect(format_args!("row {} of the table's {}", row + 1, self.rows))?;
            line.number("the row's number")?;
            let listed = line.number("the distance")?;
            let distance = self.range.map_or(listed, |(ends, power)| {
                let [first, last] = ends.map(|end| end.powi(power));
                let even = first + (last - first) * row as f64 / (self.rows - 1) as f64;
                if power == 2 { even.sqrt() } else { even }
            });
            if !distance.is_finite() || distances.last().map_or(distance < 0.0, |&before| distance <= before) {
                return Err(line.error("the distances of a table must rise, from zero or more"));
            }
            distances.push(distance);
            energies.push(line.number("the energy")?);
            forces.push(line.number("the force")?);
        }
        Ok([distances, energies, forces])
    }
}

/// The cubic spline through points at any spacing, with given slopes at its ends.
struct Curve<'a> {
    x: &'a [f64],
    y: &'a [f64],
    slopes: Vec<f64>,
}

impl<'a> Curve<'a> {
    /// Solves the tridiagonal equations that make the curvature continuous.
    fn new(x: &'a [f64], y: &'a [f64], [first, last]: [f64; 2]) -> Self {
        let end = x.len() - 1;
        let (mut slopes, mut coupling) = (vec![first; end + 1], vec![0.0; end + 1]);
        for at in 1..end {
            let (before, after) = (x[at] - x[at - 1], x[at + 1] - x[at]);
            let right = 3.0 * (after * (y[at] - y[at - 1]) / before + before * (y[at + 1] - y[at]) / after);
            let pivot = 2.0 * (before + after) - after * coupling[at - 1];
            coupling[at] = before / pivot;
            slopes[at] = (right - after * slopes[at - 1]) / pivot;
        }
        slopes[end] = last;
        for at in (1..end).rev() {
            slopes[at] -= coupling[at] * slopes[at + 1];
        }
        Self { x, y, slopes }
    }

    fn knot(&self, at: usize) -> [f64; 2] {
        [self.y[at], self.slopes[at]]
    }

    fn evaluate(&self, x: f64) -> [f64; 2] {
        let at = self.x.partition_point(|&knot| knot <= x).clamp(1, self.x.len() - 1) - 1;
        Spline::hermite(self.x[at], self.x[at + 1] - self.x[at], &[self.knot(at), self.knot(at + 1)]).evaluate(x)
    }

    /// The curve up to `cutoff` at least: itself if its points are even, else sampled finely.
    fn on_even_grid(&self, cutoff: f64) -> Spline {
        let (start, intervals) = (self.x[0], self.x.len() - 1);
        let spacing = (self.x[intervals] - start) / intervals as f64;
        if self.x.iter().enumerate().all(|(at, x)| (x - start - spacing * at as f64).abs() < 1e-9 * spacing) {
            return Spline::hermite(start, spacing, &(0..=intervals).map(|at| self.knot(at)).collect::<Vec<_>>());
        }
        let samples = (REFINEMENT * intervals).clamp(SAMPLES[0], SAMPLES[1]).max(intervals);
        let spacing = (cutoff - start) / samples as f64;
        let knots: Vec<[f64; 2]> = (0..=samples).map(|at| self.evaluate(start + spacing * at as f64)).collect();
        Spline::hermite(start, spacing, &knots)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cubic_comes_back_from_uneven_points() {
        let cubic = |x: f64| [x * x * x - 2.0 * x, 3.0 * x * x - 2.0];
        let x = [0.5, 0.6, 1.0, 1.1, 1.9, 2.5];
        let y = x.map(|x| cubic(x)[0]);
        let spline = Curve::new(&x, &y, [cubic(0.5)[1], cubic(2.5)[1]]).on_even_grid(2.4);
        for x in [0.5, 0.77, 1.5, 2.39] {
            let (found, exact) = (spline.evaluate(x), cubic(x));
            assert!((found[0] - exact[0]).abs() < 1e-12 && (found[1] - exact[1]).abs() < 1e-9, "{found:?} at {x}");
        }
    }
}
