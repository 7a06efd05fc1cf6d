//! Turns a graph into tapes: one for each evaluation, and one for what depends on parameters alone.

mod two_float;

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::Measure;
use super::function::{Number, Test, Unary};
use super::graph::{Factor, Graph, Id, Level, Node};
use super::tape::{Operation, Slot, Tape};

/// Whether a law may be stiff, so that a tiny bias in a length or an angle shows in its energy.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stiffness {
    Soft,
    /// Roots are refined, and a rest length or angle is subtracted in two parts that f32 holds exactly.
    Stiff,
}

/// The tape that gives `roots` from measures, constants and globals, and the one that gives those constants.
///
/// A root early in the list gets constants that suit it, and later ones make do with multiples of them.
pub(super) fn lower(graph: &mut Graph, measures: &[Measure], roots: &[Id], stiffness: Stiffness) -> (Tape, Tape) {
    let two_floats = measures.iter().any(|measure| measure.is_two_float());
    let (tape, hoisted) =
        Lowering { hoists: true, stiffness, two_floats, ..Lowering::new(graph, measures) }.finish(roots);
    let constants: Vec<Id> = hoisted.into_iter().map(|(id, coefficient)| graph.scale(coefficient, id)).collect();
    (tape, Lowering::new(graph, measures).finish(&constants).0)
}

struct Lowering<'a> {
    graph: &'a mut Graph,
    measures: &'a [Measure],
    hoists: bool,
    stiffness: Stiffness,
    /// Each constant, as a node with no coefficient and the coefficient that is stored with it.
    hoisted: IndexMap<Id, f64>,
    operations: IndexSet<Operation>,
    slots: HashMap<Id, Slot>,
    /// Whether the law reads coordinates. Its globals are then two-float numbers as well.
    two_floats: bool,
    two_float_slots: HashMap<Id, Slot>,
    /// What [`Self::is_linear`] has found.
    linear: HashMap<Id, bool>,
}

impl<'a> Lowering<'a> {
    fn new(graph: &'a mut Graph, measures: &'a [Measure]) -> Self {
        Self {
            graph,
            measures,
            hoists: false,
            stiffness: Stiffness::Soft,
            hoisted: IndexMap::new(),
            operations: IndexSet::new(),
            slots: HashMap::new(),
            two_floats: false,
            two_float_slots: HashMap::new(),
            linear: HashMap::new(),
        }
    }

    fn finish(mut self, roots: &[Id]) -> (Tape, IndexMap<Id, f64>) {
        let outputs = roots.iter().map(|&root| self.slot(root)).collect();
        (Tape { operations: self.operations.into_iter().collect(), outputs }, self.hoisted)
    }

    fn push(&mut self, operation: Operation) -> Slot {
        self.operations.insert_full(operation).0
    }

    fn multiply(&mut self, a: Slot, b: Slot) -> Slot {
        self.push(Operation::Multiply(a.min(b), a.max(b)))
    }

    fn is_hoisted(&self, id: Id) -> bool {
        self.hoists && self.graph.level(id) <= Level::Parameter
    }

    fn slot(&mut self, id: Id) -> Slot {
        if let Some(&slot) = self.slots.get(&id) {
            return slot;
        }
        let slot = match self.graph.as_number(id) {
            // WGSL rejects a literal that f32 cannot hold.
            Some(value) if !self.hoists || value == 0.0 || (value as f32).is_normal() => {
                self.push(Operation::Literal(Number(value)))
            }
            Some(_) => self.constant(id, 1.0),
            None if self.is_hoisted(id) => {
                let (coefficient, factors) = self.graph.as_product(id);
                let key = self.graph.product(1.0, &factors);
                self.constant(key, coefficient)
            }
            None => self.by_two_floats(id).unwrap_or_else(|| self.compute(id)),
        };
        self.slots.insert(id, slot);
        slot
    }

    fn constant(&mut self, key: Id, coefficient: f64) -> Slot {
        let entry = self.hoisted.entry(key);
        let (index, stored) = (entry.index(), *entry.or_insert(coefficient));
        let constant = self.push(Operation::Constant(index));
        self.scaled(coefficient / stored, constant)
    }

    fn scaled(&mut self, by: f64, x: Slot) -> Slot {
        match by {
            1.0 => x,
            -1.0 => self.push(Operation::Negate(x)),
            _ => {
                let by = self.graph.number(by);
                let by = self.slot(by);
                self.multiply(by, x)
            }
        }
    }

    fn compute(&mut self, id: Id) -> Slot {
        let operation = match self.graph.node(id).clone() {
            Node::Parameter(index) => Operation::Constant(index),
            Node::Global(index) => Operation::Global(index),
            Node::Measure(measure) => self.measure(measure),
            Node::Sum(terms) => return self.sum(terms),
            Node::Product(..) | Node::Guard(..) => return self.product(id),
            Node::Unary(function, x) => Operation::Unary(function, self.slot(x)),
            Node::Binary(function, a, b) => Operation::Binary(function, self.slot(a), self.slot(b)),
        };
        self.push(operation)
    }

    fn measure(&self, measure: Measure) -> Operation {
        Operation::Measure(self.measures.iter().position(|&known| known == measure).expect("it is listed"))
    }

    /// What f32 holds of a constant, and the rest.
    fn split(&mut self, constant: Id) -> [Id; 2] {
        let high = self.graph.unary(Unary::Narrow, constant);
        [high, self.graph.difference(constant, high)]
    }

    fn sum(&mut self, terms: Vec<Id>) -> Slot {
        let (constants, mut terms): (Vec<Id>, Vec<Id>) = terms.into_iter().partition(|&term| self.is_hoisted(term));
        if !constants.is_empty() {
            let constant = self.graph.sum(&constants);
            if self.stiffness == Stiffness::Stiff && matches!(terms[..], [only] if self.is_length_or_angle(only)) {
                terms.extend(self.split(constant));
            } else {
                terms.insert(0, constant);
            }
        }
        let mut total = self.slot(terms[0]);
        for &term in &terms[1..] {
            let term = self.slot(term);
            total = self.push(Operation::Add(total, term));
        }
        total
    }

    fn is_length_or_angle(&self, id: Id) -> bool {
        let [(base, exponent)] = self.graph.as_product(id).1[..] else { return false };
        match self.graph.node(base) {
            Node::Measure(Measure::SquaredDistance(_)) => exponent == 0.5,
            Node::Measure(Measure::Angle(_) | Measure::Dihedral(_)) => exponent == 1.0,
            _ => false,
        }
    }

    fn product(&mut self, id: Id) -> Slot {
        let (mut coefficient, factors) = self.graph.as_product(id);
        let (guards, factors): (Vec<Factor>, Vec<Factor>) = factors.into_iter().partition(|&f| self.graph.is_guard(f));
        let (constants, mut factors): (Vec<Factor>, Vec<Factor>) =
            factors.into_iter().partition(|factor| self.is_hoisted(factor.0));
        if !constants.is_empty() || factors.is_empty() {
            factors.insert(0, (self.graph.product(coefficient, &constants), 1.0));
            coefficient = 1.0;
        }
        let first = self.power(factors[0]);
        let mut value = self.scaled(coefficient, first);
        for &factor in &factors[1..] {
            let factor = self.power(factor);
            value = self.multiply(value, factor);
        }
        for (guard, _) in guards {
            let (test, x) = match *self.graph.node(guard) {
                Node::Guard(test, x) if !self.is_hoisted(guard) => (test, x),
                _ => (Test::NotZero, guard),
            };
            let x = self.slot(x);
            value = self.push(Operation::Keep(test, x, value));
        }
        value
    }

    fn power(&mut self, (base, exponent): Factor) -> Slot {
        let whole = exponent.trunc();
        if exponent != whole {
            let x = self.slot(base);
            let inverse = self.push(Operation::InverseRoot(x));
            let root = match self.stiffness {
                _ if exponent < 0.0 => inverse,
                Stiffness::Soft => self.push(Operation::Root(x, inverse)),
                Stiffness::Stiff => self.push(Operation::RefinedRoot(x, inverse)),
            };
            if whole == 0.0 {
                return root;
            }
            let rest = self.power((base, whole));
            return self.multiply(root, rest);
        }
        // An even power of sigma/r is a power of sigma²/r², which needs no root.
        let has_root = self.graph.as_product(base).1.iter().any(|factor| factor.1.fract() != 0.0);
        if has_root && exponent > 1.0 && exponent % 2.0 == 0.0 {
            let square = self.graph.product(1.0, &[(base, 2.0)]);
            let square = self.slot(square);
            return self.repeated(square, exponent as u32 / 2);
        }
        let x = self.slot(base);
        let x = if exponent < 0.0 { self.push(Operation::Reciprocal(x)) } else { x };
        self.repeated(x, exponent.abs() as u32)
    }

    fn repeated(&mut self, x: Slot, times: u32) -> Slot {
        if times <= 1 {
            return x;
        }
        let even = times.is_multiple_of(2);
        let part = self.repeated(x, if even { times / 2 } else { times - 1 });
        self.multiply(part, if even { part } else { x })
    }
}
