//! A straight list of operations, which is run in f64 or written as WGSL.

use std::cell::RefCell;
use std::fmt::Write;

use super::function::{Binary, Number, Test, Unary};

/// Keeps 1/√0 finite. It is `REAL_TINY` in `shaders/expression/double.wgsl`.
pub(super) const TINY: f64 = 1e-300;

/// The place of an operation on its tape, and so of its result.
pub(super) type Slot = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Literal(Number),
    Measure(usize),
    /// One of the law's constants or, on the tape that works those out, a parameter.
    Constant(usize),
    Global(usize),
    Add(Slot, Slot),
    Multiply(Slot, Slot),
    Negate(Slot),
    Reciprocal(Slot),
    /// 1/x for a positive x, by way of an inverse root that other code needs anyway.
    SquaredInverseRoot(Slot),
    /// 1/√x, but finite at zero, so that a slope there times a zero separation is zero.
    InverseRoot(Slot),
    /// √x, from x and its inverse root.
    Root(Slot, Slot),
    /// The same, with the last bit mended by a step of Newton's method.
    RefinedRoot(Slot, Slot),
    Unary(Unary, Slot),
    Binary(Binary, Slot, Slot),
    /// The second operand if the first passes the test, else zero.
    Keep(Test, Slot, Slot),
    /// The nearest `real` to a two-float number.
    Rounded(Slot),
    /// A two-float angle as a `real`, less any whole turns.
    LessTurns(Slot),
    TwoFloatFloor(Slot),
    TwoFloat(TwoFloat, Slot, Slot),
}

/// Arithmetic on numbers that a shader holds as the sum of two f32s, in `shaders/engine/forces/coordinates.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TwoFloat {
    /// Makes one from two `real`s.
    Join,
    Add,
    Multiply,
    Divide,
    Max,
}

impl TwoFloat {
    fn definition(self) -> (&'static str, fn(f64, f64) -> f64) {
        match self {
            Self::Join => ("join", |a, b| a + b),
            Self::Add => ("add", |a, b| a + b),
            Self::Multiply => ("multiply", |a, b| a * b),
            Self::Divide => ("divide", |a, b| a / b),
            Self::Max => ("max", f64::max),
        }
    }
}

impl Operation {
    /// Its value in f64, from the `results` of the operations before it.
    pub fn value(self, results: &[f64], measures: &[f64], constants: &[f64], globals: &[f64]) -> f64 {
        match self {
            Self::Literal(value) => value.0,
            Self::Measure(index) => measures[index],
            Self::Constant(index) => constants[index],
            Self::Global(index) => globals[index],
            Self::Add(a, b) => results[a] + results[b],
            Self::Multiply(a, b) => results[a] * results[b],
            Self::Negate(x) => -results[x],
            Self::Reciprocal(x) | Self::SquaredInverseRoot(x) => 1.0 / results[x],
            Self::InverseRoot(x) => 1.0 / (results[x] + TINY).sqrt(),
            Self::Root(x, _) | Self::RefinedRoot(x, _) => results[x].sqrt(),
            Self::Unary(function, x) => function.apply(results[x]),
            Self::Binary(function, a, b) => function.apply(results[a], results[b]),
            Self::Keep(test, x, value) if test.holds(results[x]) => results[value],
            Self::Keep(..) => 0.0,
            Self::Rounded(x) | Self::LessTurns(x) => results[x],
            Self::TwoFloatFloor(x) => results[x].floor(),
            Self::TwoFloat(function, a, b) => function.definition().1(results[a], results[b]),
        }
    }

    /// The slots that its [`value`](Self::value) reads.
    pub fn operands(self) -> impl Iterator<Item = Slot> {
        let operands = match self {
            Self::Literal(_) | Self::Measure(_) | Self::Constant(_) | Self::Global(_) => [None, None],
            Self::Add(a, b)
            | Self::Multiply(a, b)
            | Self::Binary(_, a, b)
            | Self::Keep(_, a, b)
            | Self::TwoFloat(_, a, b) => [Some(a), Some(b)],
            Self::Negate(x)
            | Self::Reciprocal(x)
            | Self::SquaredInverseRoot(x)
            | Self::InverseRoot(x)
            | Self::Root(x, _)
            | Self::RefinedRoot(x, _)
            | Self::Unary(_, x)
            | Self::Rounded(x)
            | Self::LessTurns(x)
            | Self::TwoFloatFloor(x) => [Some(x), None],
        };
        operands.into_iter().flatten()
    }

    /// Roughly the instructions that it becomes in a shader.
    fn size(self) -> usize {
        match self {
            Self::Literal(_) | Self::Measure(_) | Self::Constant(_) | Self::Global(_) | Self::Rounded(_) => 0,
            Self::Unary(Unary::Abs | Unary::Floor | Unary::Sign, _) | Self::Binary(Binary::Min | Binary::Max, ..) => 1,
            Self::Unary(..) | Self::Binary(..) | Self::LessTurns(_) => 20,
            Self::TwoFloat(..) | Self::TwoFloatFloor(_) => 10,
            _ => 1,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Tape {
    pub operations: Vec<Operation>,
    pub outputs: Vec<Slot>,
}

thread_local! {
    static RESULTS: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

impl Tape {
    /// Hands each output to `receive`, with its index.
    pub fn run(&self, measures: &[f64], constants: &[f64], globals: &[f64], mut receive: impl FnMut(usize, f64)) {
        RESULTS.with_borrow_mut(|results| {
            if results.len() < self.operations.len() {
                results.resize(self.operations.len(), 0.0);
            }
            let results = results.as_mut_slice();
            for (slot, operation) in self.operations.iter().enumerate() {
                results[slot] = operation.value(results, measures, constants, globals);
            }
            self.outputs.iter().enumerate().for_each(|(index, &slot)| receive(index, results[slot]));
        });
    }

    /// Whether zeros among `constants` make every output zero, whatever the other inputs.
    pub fn vanishes(&self, constants: &[f64]) -> bool {
        let mut zero = Vec::with_capacity(self.operations.len());
        for operation in &self.operations {
            zero.push(match *operation {
                Operation::Literal(value) => value.0 == 0.0,
                Operation::Constant(index) => constants[index] == 0.0,
                Operation::Add(a, b) => zero[a] && zero[b],
                Operation::Multiply(a, b) => zero[a] || zero[b],
                Operation::Negate(x) | Operation::Keep(_, _, x) => zero[x],
                _ => false,
            });
        }
        self.outputs.iter().all(|&slot| zero[slot])
    }

    /// Roughly the instructions that it becomes in a shader.
    pub fn size(&self) -> usize {
        self.operations.iter().map(|operation| operation.size()).sum()
    }

    /// Whether the measures pass through nothing but sums, products and powers.
    pub fn is_algebraic(&self) -> bool {
        self.operations.iter().all(|operation| match *operation {
            Operation::Unary(..) => false,
            Operation::Binary(function, ..) => function == Binary::Pow,
            Operation::Keep(_, x, _) => matches!(self.operations[x], Operation::Constant(_)),
            _ => true,
        })
    }

    /// A WGSL function of measures, constants and globals of these types, which returns the outputs as an array.
    pub fn wgsl(&self, name: &str, types: [Vec<&str>; 3]) -> String {
        let arguments: Vec<String> = (["measure", "constant", "global"].into_iter().zip(types))
            .flat_map(|(prefix, types)| (0..).zip(types).map(move |(index, of)| format!("{prefix}_{index}: {of}")))
            .collect();
        let result = format!("array<real, {}>", self.outputs.len());
        let mut text = format!("fn {name}({}) -> {result} {{\n", arguments.join(", "));
        // What each slot is called: inputs and literals stand for themselves.
        let mut names: Vec<String> = Vec::new();
        for (slot, operation) in self.operations.iter().enumerate() {
            let value = expression(*operation, &names);
            use Operation::{Constant, Global, Literal, Measure};
            if let Literal(_) | Measure(_) | Constant(_) | Global(_) = operation {
                names.push(value);
            } else {
                writeln!(text, "    let v{slot} = {value};").expect("a string takes any text");
                names.push(format!("v{slot}"));
            }
        }
        let outputs: Vec<&str> = self.outputs.iter().map(|&slot| names[slot].as_str()).collect();
        format!("{text}    return {result}({});\n}}\n", outputs.join(", "))
    }
}

fn expression(operation: Operation, names: &[String]) -> String {
    match operation {
        Operation::Literal(value) => format!("real({:?})", value.0),
        Operation::Measure(index) => format!("measure_{index}"),
        Operation::Constant(index) => format!("constant_{index}"),
        Operation::Global(index) => format!("global_{index}"),
        Operation::Add(a, b) => format!("{} + {}", names[a], names[b]),
        Operation::Multiply(a, b) | Operation::Root(a, b) => format!("{} * {}", names[a], names[b]),
        Operation::RefinedRoot(x, inverse) => format!("real_refined_root({}, {})", names[x], names[inverse]),
        Operation::Negate(x) => format!("-{}", names[x]),
        Operation::Reciprocal(x) => format!("1.0 / {}", names[x]),
        Operation::SquaredInverseRoot(x) => format!("inverseSqrt({0}) * inverseSqrt({0})", names[x]),
        Operation::InverseRoot(x) => format!("real_inverse_root({})", names[x]),
        Operation::Unary(function, x) => format!("real_{}({})", function.name(), names[x]),
        Operation::Binary(function, a, b) => format!("real_{}({}, {})", function.name(), names[a], names[b]),
        Operation::Keep(test, x, value) => {
            format!("select(real(0.0), {}, {} {} 0.0)", names[value], names[x], test.operator())
        }
        Operation::Rounded(x) => format!("{}.x", names[x]),
        Operation::LessTurns(x) => format!("two_float_less_turns({})", names[x]),
        Operation::TwoFloatFloor(x) => format!("two_float_floor({})", names[x]),
        Operation::TwoFloat(function, a, b) => {
            format!("two_float_{}({}, {})", function.definition().0, names[a], names[b])
        }
    }
}
