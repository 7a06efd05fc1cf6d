//! WGSL that all methods of electrostatics share.

use super::generator::Generator;
use super::tables::choose;

/// A special pair's share of the bare force. It may have none, and then its particles may coincide.
pub(super) const WEIGHTED: &str = "select(real2(), weights.y * bare_coulomb(squared), weights.y != 0.0)";

/// The product of a pair's charges and `scale`.
pub(super) fn charges(generator: &Generator<'_>, scale: &str) -> String {
    let times = |row: &str| format!("{scale} * properties_of(me).charge * property_table[{row}].charge");
    // Two products can wait in registers, which spares a load for each pair.
    match generator.properties.rows.len() {
        2 => choose("other.row", ["0", "1"].into_iter().map(times)),
        _ => times("other.row"),
    }
}
