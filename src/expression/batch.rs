//! A law over a batch of pairs or terms.
//!
//! Each operation of the tape runs over a whole column before the next is decoded, so that decoding costs next to
//! nothing and the arithmetic is done by vector instructions.

use super::function::{Binary, Test, Unary};
use super::tape::{Operation, Slot, TINY, Tape, TwoFloat};
use crate::cpu::{Column, fill, math};

/// An operation whose operands are columns, by number, or uniform values, by their slot on the tape.
#[derive(Clone, Copy, Debug)]
enum Step {
    Uniform(Slot),
    Copy(usize),
    AddUniform(usize, Slot),
    MultiplyUniform(usize, Slot),
    Add(usize, usize),
    Multiply(usize, usize),
    Divide(usize, usize),
    Negate(usize),
    Reciprocal(usize),
    InverseRoot(usize),
    Root(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Keep(Test, usize, usize),
}

/// Whether all lanes of a batch have the same constants.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Constants {
    Uniform,
    ByLane,
}

/// The steps that give some outputs of a tape.
#[derive(Clone, Debug)]
struct Program {
    /// Each with the column that it writes, which is none that it reads.
    steps: Vec<(usize, Step)>,
    outputs: Vec<usize>,
    columns: usize,
}

/// A law that works on columns. The first ones are its inputs, which it leaves as they are: each measure, and then
/// each constant if they go [by lane](Constants::ByLane).
#[derive(Clone, Debug)]
pub(crate) struct BatchLaw {
    tape: Tape,
    /// Whether each slot has the same value in all lanes.
    is_uniform: Vec<bool>,
    slopes: Program,
    slopes_and_energy: Program,
}

/// The values that all lanes share.
pub(crate) struct Uniforms(Vec<f64>);

impl BatchLaw {
    pub(super) fn new(tape: &Tape, measures: usize, constant_count: usize, constants: Constants) -> Self {
        let inputs = measures + if constants == Constants::ByLane { constant_count } else { 0 };
        let input = |operation: &Operation| match *operation {
            Operation::Measure(index) => Some(index),
            Operation::Constant(index) if constants == Constants::ByLane => Some(measures + index),
            _ => None,
        };
        let homes: Vec<Option<usize>> = tape.operations.iter().map(input).collect();
        let mut is_uniform: Vec<bool> = Vec::new();
        for (operation, home) in tape.operations.iter().zip(&homes) {
            is_uniform.push(home.is_none() && operation.operands().all(|slot| is_uniform[slot]));
        }
        let (energy, slopes) = tape.outputs.split_at(1);
        let program = |outputs: &[Slot]| Program::new(tape, outputs, &is_uniform, homes.clone(), inputs);
        let (slopes, slopes_and_energy) = (program(slopes), program(&[slopes, energy].concat()));
        Self { tape: tape.clone(), is_uniform, slopes, slopes_and_energy }
    }

    /// How many columns [`run`](Self::run) needs.
    pub fn columns(&self) -> usize {
        self.slopes.columns.max(self.slopes_and_energy.columns)
    }

    /// `constants` is not read if they go by lane.
    pub fn uniforms(&self, constants: &[f64], globals: &[f64]) -> Uniforms {
        let mut values = Vec::with_capacity(self.is_uniform.len());
        for (operation, &is_uniform) in self.tape.operations.iter().zip(&self.is_uniform) {
            values.push(if is_uniform { operation.value(&values, &[], constants, globals) } else { 0.0 });
        }
        Uniforms(values)
    }

    /// Works on the first `lanes`. Gives the column of each slope, and then that of the energy if it is wanted.
    pub fn run(&self, columns: &mut [Column], lanes: usize, uniforms: &Uniforms, with_energy: bool) -> &[usize] {
        let program = if with_energy { &self.slopes_and_energy } else { &self.slopes };
        for &(target, step) in &program.steps {
            let (before, rest) = columns.split_at_mut(target);
            let (results, after) = rest.split_at_mut(1);
            let column = |number: usize| &before.get(number).unwrap_or_else(|| &after[number - target - 1])[..];
            step.run(&mut results[0][..lanes], column, &uniforms.0);
        }
        &program.outputs
    }
}

impl Program {
    /// `homes` holds the column of each slot that is one of the `inputs`.
    fn new(tape: &Tape, outputs: &[Slot], is_uniform: &[bool], mut homes: Vec<Option<usize>>, inputs: usize) -> Self {
        let mut last_reader: Vec<Option<Slot>> = vec![None; homes.len()];
        outputs.iter().for_each(|&slot| last_reader[slot] = Some(Slot::MAX));
        for (slot, operation) in tape.operations.iter().enumerate().rev() {
            if last_reader[slot].is_some() && !is_uniform[slot] {
                operation.operands().for_each(|operand| _ = last_reader[operand].get_or_insert(slot));
            }
        }
        let mut program = Self { steps: Vec::new(), outputs: Vec::new(), columns: inputs };
        let mut free = Vec::new();
        for (slot, &operation) in tape.operations.iter().enumerate() {
            if last_reader[slot].is_none() || is_uniform[slot] || homes[slot].is_some() {
                continue;
            }
            let mut column =
                |slot: Slot| *homes[slot].get_or_insert_with(|| program.push(Step::Uniform(slot), &mut free));
            let step = Step::of(operation, is_uniform, &mut column);
            homes[slot] = Some(program.push(step, &mut free));
            for operand in operation.operands().filter(|&operand| last_reader[operand] == Some(slot)) {
                free.extend(homes[operand].take().filter(|&column| column >= inputs));
            }
        }
        for &slot in outputs {
            let column = *homes[slot].get_or_insert_with(|| program.push(Step::Uniform(slot), &mut free));
            program.outputs.push(column);
        }
        program
    }

    /// Adds a step, and gives the column that it writes.
    fn push(&mut self, step: Step, free: &mut Vec<usize>) -> usize {
        let target = free.pop().unwrap_or(self.columns);
        self.columns = self.columns.max(target + 1);
        self.steps.push((target, step));
        target
    }
}

impl Step {
    fn of(operation: Operation, is_uniform: &[bool], column: &mut impl FnMut(Slot) -> usize) -> Self {
        use Operation as O;
        match operation {
            O::Add(a, b) | O::Add(b, a) if is_uniform[b] => Self::AddUniform(column(a), b),
            O::Multiply(a, b) | O::Multiply(b, a) if is_uniform[b] => Self::MultiplyUniform(column(a), b),
            O::Add(a, b) | O::TwoFloat(TwoFloat::Join | TwoFloat::Add, a, b) => Self::Add(column(a), column(b)),
            O::Multiply(a, b) | O::TwoFloat(TwoFloat::Multiply, a, b) => Self::Multiply(column(a), column(b)),
            O::TwoFloat(TwoFloat::Divide, a, b) => Self::Divide(column(a), column(b)),
            O::TwoFloat(TwoFloat::Max, a, b) => Self::Binary(Binary::Max, column(a), column(b)),
            O::TwoFloatFloor(x) => Self::Unary(Unary::Floor, column(x)),
            O::Rounded(x) | O::LessTurns(x) => Self::Copy(column(x)),
            O::Negate(x) => Self::Negate(column(x)),
            O::Reciprocal(x) | O::SquaredInverseRoot(x) => Self::Reciprocal(column(x)),
            O::InverseRoot(x) => Self::InverseRoot(column(x)),
            O::Root(x, _) | O::RefinedRoot(x, _) => Self::Root(column(x)),
            O::Unary(function, x) => Self::Unary(function, column(x)),
            O::Binary(function, a, b) => Self::Binary(function, column(a), column(b)),
            O::Keep(test, x, value) => Self::Keep(test, column(x), column(value)),
            O::Literal(_) | O::Measure(_) | O::Constant(_) | O::Global(_) => unreachable!("it is uniform or an input"),
        }
    }

    fn run<'a>(self, results: &mut [f64], column: impl Fn(usize) -> &'a [f64], uniforms: &[f64]) {
        match self {
            Self::Uniform(slot) => results.fill(uniforms[slot]),
            Self::Copy(x) => results.copy_from_slice(&column(x)[..results.len()]),
            Self::AddUniform(x, slot) => {
                let term = uniforms[slot];
                fill(results, [column(x)], move |[x]| x + term);
            }
            Self::MultiplyUniform(x, slot) => {
                let factor = uniforms[slot];
                fill(results, [column(x)], move |[x]| x * factor);
            }
            Self::Add(a, b) => fill(results, [column(a), column(b)], |[a, b]| a + b),
            Self::Multiply(a, b) => fill(results, [column(a), column(b)], |[a, b]| a * b),
            Self::Divide(a, b) => fill(results, [column(a), column(b)], |[a, b]| a / b),
            Self::Negate(x) => fill(results, [column(x)], |[x]| -x),
            Self::Reciprocal(x) => fill(results, [column(x)], |[x]| 1.0 / x),
            Self::InverseRoot(x) => fill(results, [column(x)], |[x]| 1.0 / (x + TINY).sqrt()),
            Self::Root(x) => fill(results, [column(x)], |[x]| x.sqrt()),
            Self::Unary(function, x) => unary(function, results, &column(x)[..results.len()]),
            Self::Binary(function, a, b) => binary(function, results, [column(a), column(b)]),
            Self::Keep(test, x, value) => keep(test, results, [column(x), column(value)]),
        }
    }
}

fn unary(function: Unary, results: &mut [f64], x: &[f64]) {
    match function {
        Unary::Exp => fill(
            results,
            [x],
            #[inline(always)]
            |[x]| math::exp(x),
        ),
        Unary::Log => fill(
            results,
            [x],
            #[inline(always)]
            |[x]| math::ln(x),
        ),
        Unary::Sin | Unary::Cos if x.iter().all(|x| x.abs() < math::LARGEST_ANGLE) => {
            let is_sine = function == Unary::Sin;
            fill(
                results,
                [x],
                #[inline(always)]
                move |[x]| {
                    let [sine, cosine] = math::sin_cos(x);
                    if is_sine { sine } else { cosine }
                },
            );
        }
        Unary::Abs => fill(results, [x], |[x]| x.abs()),
        Unary::Floor => fill(results, [x], |[x]| x.floor()),
        _ => results.iter_mut().zip(x).for_each(|(result, &x)| *result = function.apply(x)),
    }
}

fn binary(function: Binary, results: &mut [f64], operands: [&[f64]; 2]) {
    let is_ordinary = |base: &f64| base.is_normal() && *base > 0.0;
    match function {
        Binary::Min => fill(results, operands, |[a, b]| a.min(b)),
        Binary::Max => fill(results, operands, |[a, b]| a.max(b)),
        Binary::Pow if operands[0][..results.len()].iter().all(is_ordinary) => {
            fill(
                results,
                operands,
                #[inline(always)]
                |[a, b]| math::exp(b * math::ln(a)),
            );
        }
        _ => (0..results.len()).for_each(|lane| results[lane] = function.apply(operands[0][lane], operands[1][lane])),
    }
}

fn keep(test: Test, results: &mut [f64], operands: [&[f64]; 2]) {
    let kept = |test: Test, [x, value]: [f64; 2]| if test.holds(x) { value } else { 0.0 };
    // Each arm is a loop with no branch in it.
    match test {
        Test::NotNegative => fill(results, operands, |operands| kept(Test::NotNegative, operands)),
        Test::Negative => fill(results, operands, |operands| kept(Test::Negative, operands)),
        Test::NotZero => fill(results, operands, |operands| kept(Test::NotZero, operands)),
        Test::Zero => fill(results, operands, |operands| kept(Test::Zero, operands)),
    }
}
