//! Rearranges a finished expression so that it takes fewer operations.

use std::collections::HashMap;

use super::graph::{Factor, Graph, Id, Level, Node};

/// `root`, with the factors that all terms of a sum share taken out of it.
pub(super) fn factored(graph: &mut Graph, root: Id) -> Id {
    let mut done: HashMap<Id, Id> = HashMap::new();
    for id in graph.reachable(root) {
        let new = match graph.node(id).clone() {
            _ if graph.level(id) <= Level::Parameter || graph.is_overworked() => id,
            Node::Parameter(_) | Node::Global(_) | Node::Measure(_) => id,
            Node::Sum(terms) => sum(graph, &terms.iter().map(|term| done[term]).collect::<Vec<_>>()),
            Node::Product(coefficient, factors) => {
                let factors: Vec<Factor> = factors.iter().map(|(base, exponent)| (done[base], exponent.0)).collect();
                let product = graph.product(coefficient.0, &factors);
                absorb_constants(graph, product)
            }
            Node::Unary(function, x) => graph.unary(function, done[&x]),
            Node::Binary(function, a, b) => graph.binary(function, done[&a], done[&b]),
            Node::Guard(test, x) => graph.guard(test, done[&x]),
        };
        done.insert(id, new);
    }
    done[&root]
}

fn sum(graph: &mut Graph, terms: &[Id]) -> Id {
    let products: Vec<_> = terms.iter().map(|&term| graph.as_product(term)).collect();
    let exponent_in = |factors: &[Factor], base| factors.iter().find(|factor| factor.0 == base).map_or(0.0, |f| f.1);
    let mut shared = products[0].1.clone();
    for (base, exponent) in &mut shared {
        let sign = exponent.signum();
        let least = products.iter().map(|(_, factors)| sign * exponent_in(factors, *base)).fold(f64::MAX, f64::min);
        *exponent = sign * least.max(0.0);
    }
    shared.retain(|&(base, exponent)| {
        exponent != 0.0 && (graph.level(base) > Level::Parameter || graph.is_guard((base, exponent)))
    });
    // A factor must stay behind the guard that keeps it from being infinite.
    let mut factors = products.iter().flat_map(|(_, factors)| factors);
    if shared.is_empty() || factors.any(|&factor| graph.is_guard(factor) && !shared.contains(&factor)) {
        return graph.sum(terms);
    }
    let mut rests = Vec::new();
    for (coefficient, mut factors) in products {
        factors.iter_mut().for_each(|(base, exponent)| *exponent -= exponent_in(&shared, *base));
        factors.retain(|factor| factor.1 != 0.0);
        rests.push(graph.product(coefficient, &factors));
    }
    shared.push((graph.sum(&rests), 1.0));
    graph.product(1.0, &shared)
}

/// Turns `c*(a*x + b)` into `(c*a)*x + (c*b)`, where every term has a constant to take `c` in at no cost.
fn absorb_constants(graph: &mut Graph, product: Id) -> Id {
    let (coefficient, factors) = graph.as_product(product);
    let is_constant = |&factor: &Factor| graph.level(factor.0) == Level::Parameter && !graph.is_guard(factor);
    let (mut constants, mut others): (Vec<Factor>, Vec<Factor>) = factors.into_iter().partition(is_constant);
    let absorbs = |&(base, exponent): &Factor| match graph.node(base) {
        Node::Sum(terms) => {
            exponent == 1.0 && terms.iter().all(|&term| graph.as_product(term).1.iter().any(is_constant))
        }
        _ => false,
    };
    let Some(place) = others.iter().position(absorbs) else { return product };
    let mut terms = graph.as_sum(others[place].0);
    for term in &mut terms {
        constants.push((*term, 1.0));
        *term = graph.product(coefficient, &constants);
        constants.pop();
    }
    others[place].0 = graph.sum(&terms);
    graph.product(1.0, &others)
}
