//! Distances, angles and torsions between points whose coordinates are formulas themselves.

use super::Measure;
use super::function::Binary;
use super::graph::{Graph, Id, Node};

type Vector = [Id; 3];

/// Which image of a point counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Image {
    Given,
    Nearest,
}

/// The distance between two points, the angle of three or the torsion of four, in a term of `arity` particles.
pub(super) fn measure(graph: &mut Graph, points: &[Vector], image: Image, arity: usize) -> Id {
    let mut arm = |from: usize, to: usize| {
        let arm = [0, 1, 2].map(|axis| graph.difference(points[to][axis], points[from][axis]));
        if image == Image::Nearest { nearest(graph, arm, arity) } else { arm }
    };
    match points.len() {
        2 => {
            let arm = arm(0, 1);
            length(graph, arm)
        }
        3 => {
            let (first, last) = (arm(1, 0), arm(1, 2));
            let normal = cross(graph, first, last);
            let (sine, cosine) = (length(graph, normal), dot(graph, first, last));
            graph.binary(Binary::Atan2, sine, cosine)
        }
        _ => {
            let (first, middle, last) = (arm(0, 1), arm(1, 2), arm(2, 3));
            let (near, far) = (cross(graph, first, middle), cross(graph, middle, last));
            let (axis, height) = (length(graph, middle), dot(graph, first, far));
            let (sine, cosine) = (graph.times(axis, height), dot(graph, near, far));
            graph.binary(Binary::Atan2, sine, cosine)
        }
    }
}

/// The shortest image along z, then y, then x.
fn nearest(graph: &mut Graph, mut arm: Vector, arity: usize) -> Vector {
    for edge in (0..3).rev() {
        let components = [0, 1, 2].map(|axis| graph.insert(Node::Measure(Measure::Edge { edge, axis })));
        let periods = graph.binary(Binary::Periods, arm[edge], components[edge]);
        // The later components are zero, but the virial between particles needs the slopes against them.
        for axis in 0..if arity > 1 { 3 } else { edge + 1 } {
            let shift = graph.times(periods, components[axis]);
            arm[axis] = graph.difference(arm[axis], shift);
        }
    }
    arm
}

fn dot(graph: &mut Graph, a: Vector, b: Vector) -> Id {
    let terms = [0, 1, 2].map(|axis| graph.times(a[axis], b[axis]));
    graph.sum(&terms)
}

fn length(graph: &mut Graph, vector: Vector) -> Id {
    let square = dot(graph, vector, vector);
    graph.product(1.0, &[(square, 0.5)])
}

fn cross(graph: &mut Graph, a: Vector, b: Vector) -> Vector {
    [[1, 2], [2, 0], [0, 1]].map(|[first, second]| {
        let (plus, minus) = (graph.times(a[first], b[second]), graph.times(a[second], b[first]));
        graph.difference(plus, minus)
    })
}
