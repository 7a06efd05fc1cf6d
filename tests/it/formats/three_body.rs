//! LAMMPS's `tersoff` and `sw` files, as people save them and as they go wrong.

use jostle::formats::{read_stillinger_weber, read_tersoff};
use jostle::system::{Interaction, Units};

use super::{Folder, assert_refused};

const NUMBERS: &str = "3 1 0 1e5 16 -0.6 0.8 1e-6 1.7 471 2.85 0.15 2.5 1830";

#[test]
fn an_entry_reads_alike_however_it_is_laid_out() {
    let read = |text: String| read_tersoff(Folder::new().put("a.tersoff", text), &["Si", "Si"], Units::Metal).unwrap();
    let clean = read(format!("Si Si Si {NUMBERS}\n"));
    for text in [
        format!("\u{feff}# UNITS: metal\r\n\r\nSi\tSi Si {} # silicon", NUMBERS.replace(" 1.7", " # more\r\n\r\n 1.7")),
        format!(
            "C C C {NUMBERS}\nSi\nSi Si\n{}\n",
            NUMBERS.replace("1e5", "1.0D+05").replace('-', "\u{2212}").replace("e\u{2212}", "e-")
        ),
    ] {
        assert_eq!(read(text), clean);
    }
}

#[test]
fn a_file_that_cannot_serve_says_where_and_why() {
    let silicon = format!("# a comment\nSi Si Si {NUMBERS}\n");
    for (text, line, cause) in [
        (silicon.replace("Si", "Ge"), None, "no element `Si`"),
        (format!("{silicon}C C C {NUMBERS}"), None, "no entry for the triplet `Si Si C`"),
        (format!("{silicon}Si Si Si {NUMBERS}"), Some(3), "already, on line 2"),
        (silicon.replace(" 1830", ""), Some(2), "cut short"),
        (silicon.replace(" 1830", " 1830 14 14 0.95 14"), Some(2), "a variant"),
        (format!("{silicon} 14.0 14.0 0.95 14.0"), Some(3), "a variant"),
        (silicon.replace("471", "four"), Some(2), "a number for B"),
        (format!("{}C C C {NUMBERS}", silicon.replace("Si 3", "Si 2")), Some(2), "m must be 1 or 3"),
        (format!("{}C C C {NUMBERS}", silicon.replace("471", "-471")), Some(2), "B must not be negative"),
    ] {
        assert_refused(read_tersoff(Folder::new().put("a.tersoff", text), &["Si", "C"], Units::Metal), line, cause);
    }
}

#[test]
fn a_tag_converts_the_lengths_and_a_tolerance_shortens_them() {
    let cutoff = |heading: &str, tolerance: f64, units| {
        let text = format!("# {heading}\nW W W 6.189 2.4 1.8 23.15 1.2 -0.333 7.05 0.6 4 0 {tolerance}");
        Interaction::ThreeBody(read_stillinger_weber(Folder::new().put("a.sw", text), &["W"], units).unwrap()).cutoff()
    };
    assert!((cutoff("UNITS: real", 0.0, Units::Md) - 0.432).abs() < 1e-12);
    assert!((cutoff("no tag", 0.0, Units::Md) - 4.32).abs() < 1e-12);
    assert!((cutoff("no tag", 1e-3, Units::Real) - 2.4 * (1.8 + 1.0 / 1e-3f64.ln())).abs() < 1e-12);
}
