//! DCD files, as CHARMM, NAMD, X-PLOR and LAMMPS write them.

use jostle::glam::DVec3;
use jostle::system::Units;

use super::Fate::{Ignored, Kept, Refused};
use super::{Fate, Found, is, near, prove};

/// A file of two frames of two atoms, in the last of which the second atom is at (2, 2, 2).
struct Dcd {
    kind: &'static [u8; 4],
    numbers: [u32; 20],
    title: &'static str,
    /// What the title's record says of its length, and of its lines.
    title_claims: [u32; 2],
    cell: [f64; 6],
    marker_bytes: usize,
    big_endian: bool,
}

fn with(edit: impl FnOnce(&mut Dcd)) -> Vec<u8> {
    let numbers = [2, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 24];
    let cell = [30.0, 0.0, 30.0, 0.0, 0.0, 30.0];
    let mut dcd =
        Dcd { kind: b"CORD", numbers, title: "A", title_claims: [84, 1], cell, marker_bytes: 4, big_endian: false };
    edit(&mut dcd);
    let ordered = |bytes: &[u8]| if dcd.big_endian { bytes.iter().rev().copied().collect() } else { bytes.to_vec() };
    let words = |words: &[u32]| words.iter().flat_map(|word| ordered(&word.to_le_bytes())).collect::<Vec<u8>>();
    let claiming = |length: u64, content: Vec<u8>| {
        let marker = ordered(&length.to_le_bytes()[..dcd.marker_bytes]);
        [marker.clone(), content, marker].concat()
    };
    let record = |content: Vec<u8>| claiming(content.len() as u64, content);
    let mut file = record([dcd.kind.to_vec(), words(&dcd.numbers)].concat());
    let title = [words(&dcd.title_claims[1..]), format!("{:80}", dcd.title).into()].concat();
    file.extend([claiming(dcd.title_claims[0].into(), title), record(words(&[2]))].concat());
    let (is_charmm, has_fixed) = (dcd.numbers[19] != 0, dcd.numbers[8] != 0);
    file.extend(has_fixed.then(|| record(words(&[2]))).into_iter().flatten());
    for (frame, place) in [1.0_f32, 2.0].into_iter().enumerate() {
        if is_charmm && dcd.numbers[10] == 1 {
            file.extend(record(dcd.cell.iter().flat_map(|value| ordered(&value.to_le_bytes())).collect()));
        }
        let coordinates = [5.0, place].map(f32::to_bits);
        let records = 3 + dcd.numbers[11] + dcd.numbers[12];
        file.extend(record(words(&coordinates[usize::from(has_fixed) * frame..])).repeat(records as usize));
    }
    file
}

/// Whether the cell has edges of this length, with this angle between the first two.
fn has_cell(found: &Found, length: f64, degrees: f64) -> bool {
    let edges = found.system.state.bounds.edges();
    let angle = edges.x_axis.angle_between(edges.y_axis).to_degrees();
    (edges.x_axis.length() - length).abs() < 1e-3 && (angle - degrees).abs() < 0.01
}

fn check<const N: usize>(rows: [(&'static str, Vec<u8>, Fate<Found>); N]) {
    prove(with(|_| ()), |bytes| Found::read("a.dcd", bytes, Units::Real), rows);
}

#[test]
fn the_header_and_the_records() {
    let matrix = |version: u32, cell: [f64; 6]| with(|dcd| (dcd.numbers[19], dcd.cell) = (version, cell));
    let timed = |dcd: &mut Dcd| dcd.numbers[..10].copy_from_slice(&[2, 100, 50, 0, 0, 0, 0, 0, 0, 2.0_f32.to_bits()]);
    let x_plor = |dcd: &mut Dcd| (dcd.numbers[10], dcd.numbers[19]) = ((2.0_f64.to_bits() >> 32) as u32, 0);
    let lammps = |dcd: &mut Dcd| {
        timed(dcd);
        dcd.title = "Written by LAMMPS";
    };
    check([
        ("byte order", with(|dcd| dcd.big_endian = true), Ignored),
        ("markers of eight bytes", with(|dcd| dcd.marker_bytes = 8), Ignored),
        ("both", with(|dcd| (dcd.marker_bytes, dcd.big_endian) = (8, true)), Ignored),
        ("VELD", with(|dcd| dcd.kind = b"VELD"), Refused("holds velocities")),
        ("number of frames", with(|dcd| dcd.numbers[0] = 0), Ignored),
        ("first step, interval", with(timed), Kept(|found| found.step == 150)),
        ("time step, in AKMA units", with(timed), Kept(|found| near(found.time, 300.0 * 48.888_21))),
        ("LAMMPS's time step", with(lammps), Kept(|found| found.time == 300.0)),
        ("X-PLOR's time step", with(x_plor), Kept(|found| near(found.time, 2.0 * 48.888_21) && !found.has_box)),
        ("last step, degrees of freedom", with(|dcd| (dcd.numbers[3], dcd.numbers[7]) = (9, 6)), Ignored),
        (
            "fixed atoms",
            with(|dcd| dcd.numbers[8] = 1),
            Kept(|found| {
                let system = &found.system;
                system.state.positions == [5.0, 2.0].map(DVec3::splat) && system.particles.selections == [1, 0]
            }),
        ),
        ("fourth dimension", with(|dcd| dcd.numbers[11] = 1), Ignored),
        ("fluctuating charges", with(|dcd| dcd.numbers[12] = 1), Ignored),
        ("title", with(|dcd| dcd.title = "Another"), Ignored),
        ("a wrong length of the title", with(|dcd| dcd.title_claims[0] = 164), Ignored),
        ("a wrong count of its lines", with(|dcd| dcd.title_claims[1] = 3), Ignored),
        ("no cell", with(|dcd| dcd.numbers[10] = 0), Kept(|found| !found.has_box)),
        ("a cell of zeros", with(|dcd| dcd.cell = [0.0; 6]), Kept(|found| !found.has_box)),
        ("cosines", with(|dcd| dcd.cell[1] = 0.5), Kept(|found| has_cell(found, 30.0, 60.0))),
        ("degrees", matrix(24, [99.0, 60.0, 99.0, 60.0, 60.0, 99.0]), Kept(|found| has_cell(found, 99.0, 60.0))),
        (
            "degrees under CHARMM's version",
            matrix(36, [99.0, 90.0, 99.0, 90.0, 90.0, 99.0]),
            Kept(|found| has_cell(found, 99.0, 90.0)),
        ),
        ("CHARMM's upright matrix", with(|dcd| dcd.numbers[19] = 36), Ignored),
        (
            "a slight matrix",
            matrix(36, [30.0, 0.5, 30.0, 0.0, 0.0, 30.0]),
            Kept(|found| has_cell(found, 30.004, 88.09)),
        ),
        (
            "a strong matrix",
            matrix(36, [30.0, 5.0, 30.0, 5.0, 5.0, 30.0]),
            Kept(|found| has_cell(found, 30.822, 69.995)),
        ),
        (
            "a matrix under another version",
            matrix(24, [30.0, -5.0, 30.0, -5.0, -5.0, 30.0]),
            Kept(|found| has_cell(found, 30.822, 106.83)),
        ),
        (
            "positions, which turn with a matrix",
            matrix(36, [30.0, 5.0, 30.0, 5.0, 5.0, 30.0]),
            Kept(|found| is(found.system.state.bounds.fractions(found.system.state.positions[1]), [0.05; 3])),
        ),
    ]);
}
