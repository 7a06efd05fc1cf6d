//! Parts of space, and sets of particles.

use std::ops::RangeInclusive;

use glam::DVec3;

use super::schema::{
    ANY, Description, NAME, ONE_OR_MORE, POSITIVE, Read, Rule, Shape, Types, VECTOR, Value, kinds, record,
};
use super::syntax::Node;
use crate::error::Result;

const RANGE: Rule = ANY.described("a range `(from, to)`");

kinds! {
    /// An axis of space.
    #[derive(Copy)]
    Axis "axis" {
        /// The first.
        X,
        /// The second.
        Y,
        /// The third.
        Z,
    }

    /// A part of space.
    Region "region" {
        /// An upright block.
        Block(Block),
        /// A sphere, or in two dimensions a disc.
        Sphere(Sphere),
        /// A cylinder with no ends.
        Cylinder(Cylinder),
        /// All that is outside a region.
        Not[Box<Region>],
        /// The intersection.
        All[Vec<Region>],
        /// The union.
        Any[Vec<Region>],
    }

    /// A set of particles. Its members are settled at the start: one that leaves a region stays selected.
    Selection "selection" {
        /// One of the scene's `selections`, or `All` for every particle.
        Named(String) if |node| node.is_string() || node.is_bare_name() => NAME,
        /// The particles of these species.
        Species[Vec<String>] => ONE_OR_MORE,
        /// The particles with these ids.
        Ids[Ranges],
        /// The particles with these molecule ids.
        Molecules[Ranges],
        /// The atoms of these names. A `*` at the end of a name stands for any rest.
        Atoms[Vec<String>] => ONE_OR_MORE,
        /// The residues of these names.
        Residues[Vec<String>] => ONE_OR_MORE,
        /// The residues with these numbers, in any chain.
        ResidueNumbers[Ranges],
        /// The chains of these names.
        Chains[Vec<String>] => ONE_OR_MORE,
        /// The particles in a block.
        Block(Block),
        /// The particles in a sphere.
        Sphere(Sphere),
        /// The particles in a cylinder.
        Cylinder(Cylinder),
        /// The particles outside a selection.
        Not[Box<Selection>],
        /// The intersection.
        All[Vec<Selection>],
        /// The union.
        Any[Vec<Selection>],
    }
}

record! {
    /// From each lower bound up to, but not including, the upper. An axis that is left out has no bounds.
    Block {
        /// The bounds along x.
        x: Option<(f64, f64)> => RANGE,
        /// The bounds along y.
        y: Option<(f64, f64)> => RANGE,
        /// The bounds along z.
        z: Option<(f64, f64)> => RANGE,
    }

    /// A sphere, which reaches across periodic faces.
    Sphere {
        /// Its centre.
        center: DVec3 => VECTOR,
        /// Its radius.
        radius: f64 => POSITIVE,
    }

    /// A cylinder with no ends, which reaches across periodic faces.
    Cylinder {
        /// A point on its axis.
        center: DVec3 => VECTOR,
        /// Its radius.
        radius: f64 => POSITIVE,
        /// The direction of its axis.
        axis: Axis,
    }
}

impl Axis {
    /// x, y and z.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

impl From<&str> for Selection {
    fn from(name: &str) -> Self {
        Self::Named(name.to_owned())
    }
}

/// Ranges of ids, as in `Selection::Ids((1..=100).into())`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ranges(pub Vec<RangeInclusive<u64>>);

impl From<RangeInclusive<u64>> for Ranges {
    fn from(range: RangeInclusive<u64>) -> Self {
        Self(vec![range])
    }
}

impl FromIterator<u64> for Ranges {
    /// Ids that follow one another share a range.
    fn from_iter<I: IntoIterator<Item = u64>>(ids: I) -> Self {
        let ids: Vec<u64> = ids.into_iter().collect();
        Self(ids.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(|run| run[0]..=run[run.len() - 1]).collect())
    }
}

impl Value for Ranges {
    fn shape(&self) -> Shape<'_> {
        Shape::Wrapper(&self.0, None)
    }
}

impl Read for Ranges {
    fn describe(types: &mut Types) -> Description {
        Vec::<RangeInclusive<u64>>::describe(types)
    }

    fn read(node: Node, rule: Rule) -> Result<Self> {
        // `Ids((1, 9))` looks like a range, and must not pass for two ids.
        if !node.opens_with('[') {
            return Err(node.expected("ids and ranges in a list, as in `[1, (7, 9)]`"));
        }
        Vec::read(node, rule).map(Self)
    }

    /// `Kind([1, 4, (7, 9)])`, or `Kind(from: 1, to: 9)`.
    fn read_inside(node: Node, rule: Rule, _: &[&'static str]) -> Result<Self> {
        if let Some(list) = node.lone_value() {
            return Self::read(list, rule);
        }
        let ends = node.arguments(&["from", "to"])?;
        Ok((u64::read(ends.need("from")?, rule)?..=u64::read(ends.need("to")?, rule)?).into())
    }
}

impl Value for RangeInclusive<u64> {
    fn shape(&self) -> Shape<'_> {
        match self.start() == self.end() {
            true => Shape::Wrapper(self.start(), None),
            false => Shape::Tuple(vec![self.start(), self.end()]),
        }
    }
}

impl Read for RangeInclusive<u64> {
    fn describe(types: &mut Types) -> Description {
        serde_json::json!({ "either": [u64::describe(types), <(u64, u64)>::describe(types)] })
    }

    fn read(node: Node, rule: Rule) -> Result<Self> {
        match node.opens_with('(') {
            true => <(u64, u64)>::read(node, RANGE).map(|(from, to)| from..=to),
            false => u64::read(node, rule).map(|id| id..=id),
        }
    }
}
