//! Expressions as a graph that holds each subterm once, simplified as it is built.
//!
//! Sums and products have any number of operands in a fixed order, so that equal terms meet. Nothing is ever
//! multiplied out, since `k*(r - r0)^2` would lose its digits in f32.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::Measure;
use super::function::{Binary, Number, Test, Unary};

/// The highest power that is taken by multiplying.
const HIGHEST_POWER: f64 = 64.0;
/// The most operands that building one graph may handle. A short formula can ask for exponentially many.
const MOST_WORK: usize = 1_000_000;

/// A node's place in its graph. Operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(usize);

/// A base and its exponent, which is a multiple of ½.
pub(super) type Factor = (Id, f64);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Parameter(usize),
    Global(usize),
    Measure(Measure),
    Sum(Vec<Id>),
    /// A coefficient times factors. With no factors, it is a plain number.
    Product(Number, Vec<(Id, Number)>),
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    /// 1 if the test holds, else 0. Where it is 0, so is any product that holds it, whatever the other factors are.
    Guard(Test, Id),
}

impl Node {
    pub fn operands(&self) -> Vec<Id> {
        match self {
            Self::Parameter(_) | Self::Global(_) | Self::Measure(_) => Vec::new(),
            Self::Sum(terms) => terms.clone(),
            Self::Product(_, factors) => factors.iter().map(|factor| factor.0).collect(),
            Self::Unary(_, x) | Self::Guard(_, x) => vec![*x],
            Self::Binary(_, a, b) => vec![*a, *b],
        }
    }
}

/// How often a value changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Number,
    Parameter,
    Global,
    Measure,
}

/// What becomes of a high power of a product, such as `(sigma/r)^12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ratios {
    /// The product is raised as a whole, which cannot overflow unless the result does.
    Kept,
    /// Each factor is raised, which leaves less to do on the GPU.
    Split,
}

#[derive(Debug)]
pub(super) struct Graph {
    /// Each node with its level and depth.
    nodes: IndexMap<Node, (Level, usize)>,
    ratios: Ratios,
    /// The operands handled so far.
    work: usize,
}

impl Graph {
    pub fn new(ratios: Ratios) -> Self {
        Self { nodes: IndexMap::new(), ratios, work: 0 }
    }

    /// Whether the graph has given up. Nothing that it builds from then on has a meaning.
    pub fn is_overworked(&self) -> bool {
        self.work > MOST_WORK
    }

    pub fn node(&self, id: Id) -> &Node {
        self.nodes.get_index(id.0).expect("ids come from this graph").0
    }

    pub fn level(&self, id: Id) -> Level {
        self.nodes[id.0].0
    }

    pub fn depth(&self, id: Id) -> usize {
        self.nodes[id.0].1
    }

    /// `root` and all that it is made of, operands first.
    pub fn reachable(&self, root: Id) -> Vec<Id> {
        let mut needed = vec![false; root.0 + 1];
        needed[root.0] = true;
        for index in (0..=root.0).rev() {
            if needed[index] {
                self.node(Id(index)).operands().iter().for_each(|operand| needed[operand.0] = true);
            }
        }
        (0..=root.0).filter(|&index| needed[index]).map(Id).collect()
    }

    /// Adds a node as it is.
    pub fn insert(&mut self, node: Node) -> Id {
        let operands = node.operands();
        self.work += 1 + operands.len();
        let level = match node {
            Node::Parameter(_) => Level::Parameter,
            Node::Global(_) => Level::Global,
            Node::Measure(_) => Level::Measure,
            _ => operands.iter().map(|&operand| self.level(operand)).max().unwrap_or(Level::Number),
        };
        let depth = operands.iter().map(|&operand| self.depth(operand) + 1).max().unwrap_or(0);
        Id(self.nodes.insert_full(node, (level, depth)).0)
    }

    pub fn number(&mut self, value: f64) -> Id {
        // Adding zero turns −0 into 0.
        self.insert(Node::Product(Number(value + 0.0), Vec::new()))
    }

    pub fn as_number(&self, id: Id) -> Option<f64> {
        match self.node(id) {
            Node::Product(value, factors) if factors.is_empty() => Some(value.0),
            _ => None,
        }
    }

    /// Any node as a coefficient and factors.
    pub fn as_product(&self, id: Id) -> (f64, Vec<Factor>) {
        match self.node(id) {
            Node::Product(coefficient, factors) => {
                (coefficient.0, factors.iter().map(|&(base, exponent)| (base, exponent.0)).collect())
            }
            _ => (1.0, vec![(id, 1.0)]),
        }
    }

    /// Any node as terms.
    pub fn as_sum(&self, id: Id) -> Vec<Id> {
        match self.node(id) {
            Node::Sum(terms) => terms.clone(),
            _ => vec![id],
        }
    }

    pub fn is_guard(&self, (base, exponent): Factor) -> bool {
        exponent > 0.0 && matches!(self.node(base), Node::Guard(..))
    }

    pub fn sum(&mut self, terms: &[Id]) -> Id {
        let mut gathered: BTreeMap<Id, f64> = BTreeMap::new();
        for term in terms.iter().flat_map(|&term| self.as_sum(term)).collect::<Vec<_>>() {
            if self.is_overworked() {
                break;
            }
            let (coefficient, factors) = self.as_product(term);
            *gathered.entry(self.assemble(1.0, factors)).or_default() += coefficient;
        }
        gathered.retain(|_, coefficient| *coefficient != 0.0);
        if let Some(guard) = self.complement(&gathered) {
            return guard;
        }
        let mut terms: Vec<Id> = gathered.into_iter().map(|(term, by)| self.scale(by, term)).collect();
        terms.sort_by_key(|&term| (self.level(term), term));
        match terms[..] {
            [] => self.number(0.0),
            [only] => only,
            _ => self.insert(Node::Sum(terms)),
        }
    }

    /// `1 - step(x)` as a guard of its own.
    fn complement(&mut self, terms: &BTreeMap<Id, f64>) -> Option<Id> {
        if terms.len() != 2 || terms.get(&self.number(1.0)) != Some(&1.0) {
            return None;
        }
        let (&other, _) = terms.iter().find(|(_, coefficient)| **coefficient == -1.0)?;
        let Node::Guard(test, x) = *self.node(other) else { return None };
        Some(self.guard(test.opposite(), x))
    }

    pub fn difference(&mut self, a: Id, b: Id) -> Id {
        let negative = self.scale(-1.0, b);
        self.sum(&[a, negative])
    }

    /// `constant + x`.
    pub fn offset(&mut self, constant: f64, x: Id) -> Id {
        let constant = self.number(constant);
        self.sum(&[constant, x])
    }

    pub fn scale(&mut self, by: f64, x: Id) -> Id {
        let (coefficient, factors) = self.as_product(x);
        self.assemble(by * coefficient, factors)
    }

    pub fn times(&mut self, a: Id, b: Id) -> Id {
        self.product(1.0, &[(a, 1.0), (b, 1.0)])
    }

    pub fn product(&mut self, mut coefficient: f64, factors: &[Factor]) -> Id {
        let mut gathered = BTreeMap::new();
        for &factor in factors {
            self.gather(factor, &mut coefficient, &mut gathered);
        }
        let mut factors = Vec::new();
        for (base, exponent) in gathered {
            if self.is_guard((base, exponent)) {
                factors.push((base, 1.0));
            } else if exponent.abs() > HIGHEST_POWER {
                let exponent = self.number(exponent);
                factors.push((self.binary(Binary::Pow, base, exponent), 1.0));
            } else if exponent != 0.0 {
                factors.push((base, exponent));
            }
        }
        factors.sort_by_key(|&(base, _)| (self.level(base), base));
        self.assemble(coefficient, factors)
    }

    fn gather(&mut self, (base, exponent): Factor, coefficient: &mut f64, gathered: &mut BTreeMap<Id, f64>) {
        self.work += 1;
        if self.is_overworked() {
            return;
        }
        let (inner, factors) = self.as_product(base);
        let is_product = matches!(self.node(base), Node::Product(..));
        // The root of a product is not the product of the roots, where factors are negative.
        if !is_product || (exponent.fract() != 0.0 && !factors.is_empty()) {
            *gathered.entry(base).or_default() += exponent;
        } else if exponent.abs() <= 2.0 || !self.keeps_ratio(base) {
            *coefficient *= inner.powf(exponent);
            for (base, power) in factors {
                self.gather((base, power * exponent), coefficient, gathered);
            }
        } else {
            let ratio = self.product(1.0, &[(base, exponent.signum())]);
            *gathered.entry(ratio).or_default() += exponent.abs();
        }
    }

    fn keeps_ratio(&self, product: Id) -> bool {
        let (coefficient, factors) = self.as_product(product);
        let varying = factors.iter().filter(|factor| self.level(factor.0) > Level::Parameter).count();
        let scaled = coefficient.abs() != 1.0 || varying < factors.len();
        varying > 1 || (self.ratios == Ratios::Kept && (factors.len() > 1 || (scaled && !factors.is_empty())))
    }

    /// A product of factors that are already simplified and in order.
    fn assemble(&mut self, coefficient: f64, factors: Vec<Factor>) -> Id {
        match factors[..] {
            _ if coefficient == 0.0 => self.number(0.0),
            [(only, 1.0)] if coefficient == 1.0 => only,
            _ => {
                let factors = factors.into_iter().map(|(base, exponent)| (base, Number(exponent))).collect();
                self.insert(Node::Product(Number(coefficient), factors))
            }
        }
    }

    pub fn power(&mut self, base: Id, exponent: Id) -> Id {
        match self.as_number(exponent) {
            Some(exponent) if (2.0 * exponent).fract() == 0.0 && exponent.abs() <= HIGHEST_POWER => {
                self.product(1.0, &[(base, exponent)])
            }
            _ => self.binary(Binary::Pow, base, exponent),
        }
    }

    pub fn unary(&mut self, function: Unary, x: Id) -> Id {
        if let Some(x) = self.as_number(x) {
            return self.number(function.apply(x));
        }
        // exp(2x) is exp(x)², which spares Morse's potential an exponential.
        let (coefficient, factors) = self.as_product(x);
        if function == Unary::Exp && coefficient.abs() == 2.0 {
            let half = self.assemble(coefficient.signum(), factors);
            let root = self.insert(Node::Unary(Unary::Exp, half));
            return self.product(1.0, &[(root, 2.0)]);
        }
        self.insert(Node::Unary(function, x))
    }

    pub fn binary(&mut self, function: Binary, a: Id, b: Id) -> Id {
        match (self.as_number(a), self.as_number(b)) {
            (Some(a), Some(b)) => self.number(function.apply(a, b)),
            _ => self.insert(Node::Binary(function, a, b)),
        }
    }

    pub fn guard(&mut self, test: Test, x: Id) -> Id {
        if let Some(x) = self.as_number(x) {
            return self.number(f64::from(test.holds(x)));
        }
        match (test, self.node(x)) {
            (Test::NotZero, Node::Guard(..)) => x,
            (Test::Zero, &Node::Guard(inner, x)) => self.guard(inner.opposite(), x),
            _ => {
                let x = self.without_root(x).unwrap_or(x);
                self.insert(Node::Guard(test, x))
            }
        }
    }

    /// For `a·r + b`, a sum with the same sign that needs only r²: `a|a|·r² + b|b|`.
    fn without_root(&mut self, x: Id) -> Option<Id> {
        let (varying, steady): (Vec<Id>, Vec<Id>) =
            self.as_sum(x).into_iter().partition(|&term| self.level(term) > Level::Parameter);
        let [term] = varying[..] else { return None };
        let (a, factors) = self.as_product(term);
        let [(square, 0.5)] = factors[..] else { return None };
        let Node::Measure(Measure::SquaredDistance(_)) = self.node(square) else { return None };
        let b = self.sum(&steady);
        let size = self.unary(Unary::Abs, b);
        let terms = [self.scale(a * a.abs(), square), self.times(b, size)];
        Some(self.sum(&terms))
    }

    /// `then` where `x` passes the test, else `otherwise`.
    pub fn choose(&mut self, test: Test, x: Id, then: Id, otherwise: Id) -> Id {
        if then == otherwise {
            return then;
        }
        let branches = [(test, then), (test.opposite(), otherwise)].map(|(test, value)| {
            let guard = self.guard(test, x);
            self.times(guard, value)
        });
        self.sum(&branches)
    }
}
