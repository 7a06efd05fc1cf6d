//! The numbers of each particle that pair formulas and the lists read.
//!
//! They never change, so they are no attributes of the store, which a step would have to copy. They lie among its `indices`
//! by tag, and a rebuild copies them into the order of the slots.

use indexmap::IndexSet;

use crate::system::{Force, Interaction, System};

/// Columns of f32, each with one value for each tag.
#[derive(Default)]
pub(in crate::engine) struct Values {
    pub columns: Vec<Vec<f32>>,
    /// Whether the last column holds the particles' [`reaches`].
    pub has_reaches: bool,
}

impl Values {
    /// In double precision an attribute has a second column, for what f32 rounds off.
    pub fn new(system: &System, double: bool, has_reaches: bool) -> Self {
        let mut columns: Vec<Vec<f32>> = Vec::new();
        for values in read_by(&system.forces).into_iter().filter_map(|name| system.particles.attribute(name)) {
            columns.push(values.iter().map(|&value| value as f32).collect());
            columns
                .extend(double.then(|| values.iter().map(|&value| (value - f64::from(value as f32)) as f32).collect()));
        }
        columns.extend(has_reaches.then(|| reaches(system).map(|reach| (reach as f32).next_up()).collect()));
        Self { columns, has_reaches }
    }
}

/// The names of the attributes that pair forces read, in the order of their columns.
pub(in crate::engine) fn read_by(forces: &[Force]) -> IndexSet<&str> {
    let pairs = forces
        .iter()
        .filter_map(|force| if let Interaction::Pair(pair) = &force.interaction { Some(pair) } else { None });
    pairs.flat_map(|pair| &pair.attributes).map(String::as_str).collect()
}

/// If a cutoff is a formula, a length for each particle. No force acts on a pair beyond the sum of its two.
pub(in crate::engine) fn reaches(system: &System) -> impl ExactSizeIterator<Item = f64> {
    let is_fixed =
        |force: &&Force| !matches!(&force.interaction, Interaction::Pair(pair) if pair.cutoff_formula.is_some());
    let least = 0.5 * system.forces.iter().filter(is_fixed).map(|force| force.interaction.cutoff()).fold(0.0, f64::max);
    system.particles.reaches.iter().map(move |reach| reach.max(least))
}
