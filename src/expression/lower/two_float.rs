//! The parts of a law in which large coordinates cancel, such as `x1 - x0` and `cos(k*x1)`.
//!
//! They are worked out in two-float numbers, which have about 14 digits, and rounded only then.

use super::Lowering;
use crate::expression::function::{Binary, Number, Unary};
use crate::expression::graph::{Factor, Id, Level, Node};
use crate::expression::tape::{Operation, Slot, TwoFloat};

impl Lowering<'_> {
    /// The value of `id` as a `real`, if it needs two-float numbers on the way.
    pub(super) fn by_two_floats(&mut self, id: Id) -> Option<Slot> {
        if !self.two_floats {
            return None;
        }
        let needed = match self.graph.node(id).clone() {
            Node::Global(_) => true,
            Node::Measure(measure) => measure.is_two_float(),
            Node::Sum(_) => self.is_linear(id) || self.graph.level(id) == Level::Global,
            Node::Unary(Unary::Floor, x) => self.is_linear(x),
            Node::Unary(periodic @ (Unary::Sin | Unary::Cos | Unary::Tan | Unary::Wrap), x) if self.is_linear(x) => {
                let angle = self.two_float(x);
                let angle = self.push(Operation::LessTurns(angle));
                return Some(self.push(Operation::Unary(periodic, angle)));
            }
            _ => false,
        };
        let exact = needed.then(|| self.two_float(id))?;
        Some(self.push(Operation::Rounded(exact)))
    }

    /// Whether `id` grows in proportion to a coordinate, and so is large far from the origin.
    fn is_linear(&mut self, id: Id) -> bool {
        if let Some(&known) = self.linear.get(&id) {
            return known;
        }
        let linear = match self.graph.node(id).clone() {
            Node::Measure(measure) => measure.is_two_float(),
            Node::Sum(terms) => terms.into_iter().any(|term| self.is_linear(term)),
            Node::Product(_, mut factors) => {
                factors.retain(|factor| self.graph.level(factor.0) == Level::Measure);
                matches!(factors[..], [(base, Number(1.0))] if self.is_linear(base))
            }
            Node::Unary(Unary::Abs, x) => self.is_linear(x),
            Node::Binary(Binary::Min | Binary::Max, a, b) => self.is_linear(a) || self.is_linear(b),
            _ => false,
        };
        self.linear.insert(id, linear);
        linear
    }

    fn two_float(&mut self, id: Id) -> Slot {
        if let Some(&slot) = self.two_float_slots.get(&id) {
            return slot;
        }
        let slot = match self.graph.node(id).clone() {
            _ if self.is_hoisted(id) => {
                let [high, low] = self.split(id).map(|part| self.slot(part));
                self.apply(TwoFloat::Join, high, low)
            }
            Node::Global(index) => self.push(Operation::Global(index)),
            Node::Measure(measure) if measure.is_two_float() => self.push(self.measure(measure)),
            Node::Sum(terms) if self.is_linear(id) || self.graph.level(id) == Level::Global => {
                self.two_float_sum(terms)
            }
            Node::Product(..) if !self.graph.as_product(id).1.into_iter().any(|factor| self.graph.is_guard(factor)) => {
                self.two_float_product(id)
            }
            Node::Unary(Unary::Floor, x) if self.is_linear(x) => {
                let x = self.two_float(x);
                self.push(Operation::TwoFloatFloor(x))
            }
            Node::Unary(Unary::Abs, x) => {
                let x = self.two_float(x);
                let mirrored = self.push(Operation::Negate(x));
                self.apply(TwoFloat::Max, x, mirrored)
            }
            Node::Binary(extreme @ (Binary::Min | Binary::Max), a, b) => {
                let sign = if extreme == Binary::Max { 1.0 } else { -1.0 };
                let [a, b] = [a, b].map(|operand| {
                    let operand = self.two_float(operand);
                    self.scaled(sign, operand)
                });
                let larger = self.apply(TwoFloat::Max, a, b);
                self.scaled(sign, larger)
            }
            _ => {
                let plain = self.slot(id);
                self.widened(plain)
            }
        };
        self.two_float_slots.insert(id, slot);
        slot
    }

    fn two_float_sum(&mut self, terms: Vec<Id>) -> Slot {
        let (constants, mut terms): (Vec<Id>, Vec<Id>) = terms.into_iter().partition(|&term| self.is_hoisted(term));
        if !constants.is_empty() {
            terms.push(self.graph.sum(&constants));
        }
        let first = self.two_float(terms[0]);
        terms[1..].iter().fold(first, |total, &term| {
            let term = self.two_float(term);
            self.apply(TwoFloat::Add, total, term)
        })
    }

    fn two_float_product(&mut self, id: Id) -> Slot {
        let (coefficient, factors) = self.graph.as_product(id);
        let (constants, mut factors): (Vec<Factor>, Vec<Factor>) =
            factors.into_iter().partition(|factor| self.is_hoisted(factor.0));
        let plain = constants.is_empty() && coefficient.abs() == 1.0 && factors[0].1 == 1.0;
        let first = if plain { factors.remove(0).0 } else { self.graph.product(coefficient, &constants) };
        let first = self.two_float(first);
        let first = self.scaled(if plain { coefficient } else { 1.0 }, first);
        factors.into_iter().fold(first, |value, (base, exponent)| {
            let (function, factor) = match exponent {
                1.0 => (TwoFloat::Multiply, self.two_float(base)),
                -1.0 => (TwoFloat::Divide, self.two_float(base)),
                _ => {
                    let power = self.power((base, exponent));
                    (TwoFloat::Multiply, self.widened(power))
                }
            };
            self.apply(function, value, factor)
        })
    }

    fn widened(&mut self, plain: Slot) -> Slot {
        let zero = self.push(Operation::Literal(Number(0.0)));
        self.apply(TwoFloat::Join, plain, zero)
    }

    fn apply(&mut self, function: TwoFloat, a: Slot, b: Slot) -> Slot {
        self.push(Operation::TwoFloat(function, a, b))
    }
}
