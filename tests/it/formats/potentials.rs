//! Pair tables and EAM files of functions that splines give back exactly.

use jostle::formats::{read_eam, read_table};
use jostle::system::Units;

use super::{Folder, assert_refused};

/// E = (3 − r)³, spaced in r², after another table.
pub(super) fn table() -> String {
    let row = |number: u32| {
        let gap = 3.0 - f64::from(number).sqrt();
        format!("{number} 0 {} {}\n", gap.powi(3), 3.0 * gap * gap)
    };
    let rows: String = (1..=9).map(row).collect();
    format!("# two tables\nOTHER\nN 2\n\n1 1 0 0\n2 2 0 0\n\nCUBIC\nN 9 RSQ 1 3 FPRIME -12 0\n\n{rows}")
}

/// Table number n, in the file's order from 1, holds n·x², at x = 0, 0.5, ... 4.5.
pub(super) fn setfl() -> String {
    let values = |n: u32| (0..10).map(|point| format!("{}\n", f64::from(n * point * point) / 4.0)).collect::<String>();
    let [first, second, pairs] = [1..=2, 3..=4, 5..=7].map(|tables| tables.map(values).collect::<String>());
    format!("one\n\nthree\n2 Ni Cu\n10 0.5 10 0.5 4.5\n28 58.69 3.5 fcc\n{first}29 63.55 3.6 fcc\n{second}{pairs}")
}

#[test]
fn a_table_is_found_by_its_key_and_shifted() {
    let folder = Folder::new();
    let path = folder.put("a.table", table());
    let pair = read_table(&path, "CUBIC", Some(2.5), true).unwrap();
    for r in [1.0, 1.3, 2.49] {
        assert!((pair.energy.evaluate(r)[0] - (3.0_f64 - r).powi(3) + 0.125).abs() < 1e-12);
        assert!((pair.force.evaluate(r)[0] - 3.0 * (3.0_f64 - r).powi(2)).abs() < 1e-12);
    }
    assert_refused(read_table(&path, "CUBIK", None, false), None, "did you mean `CUBIC`");
    assert_refused(read_table(&path, "CUBIC", Some(3.5), false), Some(19), "runs from 1 to 3");
    let longer = folder.put("a.table", table().replace("N 9", "N 10"));
    assert_refused(read_table(longer, "CUBIC", None, false), Some(19), "cut short");
}

#[test]
fn setfl_tables_go_to_the_species_of_their_elements() {
    let folder = Folder::new();
    let path = folder.put("a.eam.alloy", setfl());
    let force = read_eam(&path, &["Cu", "Ni"], Units::Metal).unwrap();
    let splines = force.embedding.iter().chain(&force.density).chain(force.scaled_pair.iter());
    let factors: Vec<f64> = splines.map(|spline| (1e9 * spline.evaluate(2.2)[0] / (2.2 * 2.2)).round() / 1e9).collect();
    assert_eq!(factors, [3.0, 1.0, 4.0, 2.0, 7.0, 6.0, 5.0]);
    let scaled = read_eam(&path, &["Ni"], Units::Md).unwrap();
    assert!((scaled.scaled_pair.get(0, 0).evaluate(0.22)[0] / 0.22 - 5.0 * 2.2 * 96.485_332).abs() < 1e-4);
    assert_refused(read_eam(&path, &["Ag"], Units::Metal), Some(4), "no element `Ag`");
}
