//! The numbers that generated force code reads. No coefficient is written into WGSL, so none needs a recompilation.

use indexmap::IndexMap;

use crate::system::{Globals, Ramp, SpeciesPairs, Spline};

/// A uniform buffer is sure to hold this many `real4`s in double precision.
const MOST_SCALAR_ROWS: usize = 512;
/// Up to this many selections among shared values are quicker than one load for each pair.
const MOST_SELECTS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Tables {
    /// Values that all threads read alike, which the GPU keeps in its constant cache.
    pub scalars: Vec<f64>,
    pub coefficients: Vec<f64>,
    /// Whether the walk over a list is light enough to hold a few pairs' coefficients in registers.
    pub spare_registers: bool,
}

/// How a shader reads one row of a table.
pub(super) struct Row {
    /// Statements that load it.
    pub loads: String,
    /// An expression for each column.
    pub columns: Vec<String>,
}

fn component(index: usize) -> char {
    ['x', 'y', 'z', 'w'][index % 4]
}

/// The expression among `choices` that the WGSL expression `index` picks.
pub(super) fn choose(index: &str, choices: impl Iterator<Item = String>) -> String {
    let pick = |others, (place, choice)| format!("select({others}, {choice}, {index} == {place}u)");
    let mut choices = choices.enumerate();
    choices.next().map(|(_, first)| choices.fold(first, pick)).unwrap_or_default()
}

impl Tables {
    /// Stores one number, and gives the expression that reads it.
    pub fn scalar(&mut self, value: f64) -> String {
        let index = self.scalars.len();
        if index >= 4 * MOST_SCALAR_ROWS {
            return format!("coefficients[{}u].x", self.append(&[value]));
        }
        self.scalars.push(value);
        format!("scalars[{}].{}", index / 4, component(index))
    }

    /// Stores numbers, and gives the expressions that read them, with commas between.
    pub fn scalar_list(&mut self, values: &[f64]) -> String {
        values.iter().map(|&value| self.scalar(value)).collect::<Vec<_>>().join(", ")
    }

    /// Stores numbers from the start of a new `real4`, and gives its index.
    pub fn append(&mut self, values: &[f64]) -> usize {
        let first = self.coefficients.len() / 4;
        self.coefficients.extend(values);
        self.coefficients.resize(self.coefficients.len().next_multiple_of(4), 0.0);
        first
    }

    /// Stores a row that is the same for all threads.
    pub fn shared_row(&mut self, values: &[f64]) -> Row {
        Row { loads: String::new(), columns: values.iter().map(|&value| self.scalar(value)).collect() }
    }

    /// Stores rows of equal length, of which the WGSL expression `index` picks one. Its loads are named after `name`.
    pub fn rows(&mut self, name: &str, index: &str, rows: &[Vec<f64>]) -> Row {
        if let [only] = rows {
            return self.shared_row(only);
        }
        let width = rows.first().map_or(0, Vec::len);
        let (first, quads) = (self.coefficients.len() / 4, width.div_ceil(4));
        for row in rows {
            self.append(row);
        }
        let load = |quad| format!("let {name}_{quad} = coefficients[{}u + ({index}) * {quads}u];\n", first + quad);
        let column = |column| format!("{name}_{}.{}", column / 4, component(column));
        Row { loads: (0..quads).map(load).collect(), columns: (0..width).map(column).collect() }
    }

    /// Stores a row for each ordered pair of species, which `me` and `other` pick.
    pub fn pair_rows<T>(&mut self, pairs: &SpeciesPairs<T>, mut row: impl FnMut(&mut Self, &T) -> Vec<f64>) -> Row {
        let species = pairs.species();
        let rows = SpeciesPairs::from_fn(species, |a, b| row(self, pairs.get(a, b)));
        let width = rows.iter().next().map_or(0, Vec::len);
        if species > 1 && (species - 1) * width <= MOST_SELECTS && self.spare_registers {
            let column = |column: usize| {
                let scalars = SpeciesPairs::from_fn(species, |a, b| self.scalar(rows.get(a, b)[column]));
                let mine = |theirs| choose("me.species", (0..species).map(|mine| scalars.get(mine, theirs).clone()));
                choose("other.species", (0..species).map(mine))
            };
            return Row { loads: String::new(), columns: (0..width).map(column).collect() };
        }
        let square: Vec<_> =
            (0..species * species).map(|index| rows.get(index / species, index % species).clone()).collect();
        self.rows("row", &format!("me.species * {species}u + other.species"), &square)
    }

    /// Stores a spline's pieces, and gives the header that `spline` takes.
    pub fn spline(&mut self, spline: &Spline) -> Vec<f64> {
        let first = self.append(spline.pieces.as_flattened());
        vec![spline.start, 1.0 / spline.spacing, (spline.pieces.len() - 1) as f64, first as f64]
    }

    /// Stores a number with twice the digits of f32, and gives the expression that reads it as a two-float number.
    fn two_float(&mut self, value: f64) -> String {
        let high = f64::from(value as f32);
        let high = if high.is_finite() { high } else { value };
        format!("two_float_join({})", self.scalar_list(&[high, value - high]))
    }

    /// The same as [`globals`](Self::globals), in two-float numbers.
    pub fn two_float_globals(&mut self, globals: &Globals, ramps: Option<&IndexMap<String, Ramp>>) -> Vec<String> {
        let expression = |(name, &value): (&String, &f64)| match ramps.and_then(|ramps| ramps.get(name)) {
            Some(ramp) => {
                let (from, rise) = (self.two_float(ramp.from), self.scalar(ramp.to - ramp.from));
                format!("two_float_add({from}, real2({rise} * progress(), 0.0))")
            }
            None => self.two_float(value),
        };
        globals.iter().map(expression).collect()
    }

    /// An expression for each global, which follows the stage's ramp if there is one.
    pub fn globals(&mut self, globals: &Globals, ramps: Option<&IndexMap<String, Ramp>>) -> Vec<String> {
        let expression = |(name, &value): (&String, &f64)| match ramps.and_then(|ramps| ramps.get(name)) {
            Some(ramp) => format!("({} + {} * progress())", self.scalar(ramp.from), self.scalar(ramp.to - ramp.from)),
            None => self.scalar(value),
        };
        globals.iter().map(expression).collect()
    }
}
