//! Untidy files read like clean ones, and damaged ones give errors.

use std::io::Write;

use jostle::formats::{self, Frames, ReadOptions};
use jostle::system::Units;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::data::WATER;
use super::foreign::{DUMP, PDB, XYZ};
use super::{EVERYTHING, Folder, assert_refused, drifting, openmm, parse, potentials, random_system};

const TEXTS: [(&str, &str); 4] = [("a.data", WATER), ("a.dump", DUMP), ("a.xyz", XYZ), ("a.pdb", PDB)];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn untidy(text: &str) -> Vec<Vec<u8>> {
    let keeping_labels =
        |text: String| text.replace("OW", "Ow").replace("HW", "Hw").replace("ow", "Ow").replace("hw", "Hw");
    let texts = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.split('\n').map(|line| line.split_whitespace().collect::<Vec<_>>().join("\t") + "\n").collect(),
        text.replace('\n', "  \t\n") + "\n\n",
        text.trim_end().to_owned(),
        text.replace("0\n", "0 # a note, in Å\n") + "# the end\n",
        text.replace("e+0", "D+0"),
        keeping_labels(text.to_uppercase()),
        keeping_labels(text.to_lowercase()),
    ];
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.into_iter().map(String::into_bytes).chain([wide, gzip(text.as_bytes())]).collect()
}

#[test]
fn untidy_files_read_like_clean_ones() {
    for (name, text) in TEXTS {
        let clean = parse(name, text).unwrap().system;
        for (number, variant) in untidy(text).into_iter().enumerate() {
            let found = parse(name, variant).unwrap_or_else(|error| panic!("variant {number}: {error}"));
            // A PDB file's names keep their letter case.
            let shown = |system| format!("{system:?}").to_lowercase();
            let alike = name == "a.pdb" && shown(&found.system) == shown(&clean);
            assert!(alike || found.system == clean, "variant {number} of {name}: {:?}", found.system);
        }
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for (name, text) in &TEXTS[..3] {
        let last_line = text.trim_end().rfind('\n').unwrap();
        for length in 0..=last_line + 2 {
            let error = parse(name, &text[..length]).err().unwrap_or_else(|| panic!("{name} cut to {length}"));
            assert!(error.place().unwrap().line.is_some(), "{error}");
        }
        let packed = gzip(text.as_bytes());
        assert!(parse(name, &packed[..packed.len() - 9]).unwrap_err().message().contains("cut short"));
    }
    let folder = Folder::new();
    for name in ["a.gsd", "a.dcd"] {
        let bytes = std::fs::read(folder.write(name, &[random_system(EVERYTHING, Units::Lj)])).unwrap();
        assert!(parse(name, gzip(&bytes)).is_ok());
        for length in (8..bytes.len()).step_by(97) {
            assert_refused(parse(name, &bytes[..length]), None, "cut short");
        }
    }
}

#[test]
fn endless_lines_and_deep_nesting_are_refused() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("zeros.data")).unwrap().set_len(17 << 20).unwrap();
    assert_refused(formats::read(folder.path("zeros.data"), &ReadOptions::default()), Some(1), "longer than the limit");
    let deep = folder.put("deep.xml", "<System a='/>'>".repeat(100_000));
    assert_refused(formats::read_openmm(deep, "unread.pdb", Units::Md), Some(1), "nest deeper");
}

/// `bytes` with a few changes of the kinds that break parsers.
fn mutated(bytes: &[u8], random: &mut ChaCha8Rng) -> Vec<u8> {
    const WORDS: [&str; 14] = [
        "0",
        "-1",
        "1e308",
        "1e-320",
        "nan",
        "4294967295",
        "18446744073709551615",
        "999999999",
        "\n",
        "#",
        "\"",
        "é",
        " ",
        "",
    ];
    let mut bytes = bytes.to_vec();
    for _ in 0..random.random_range(1..4) {
        // Half of the changes go near the start, where the headers are.
        let reach = if random.random() { bytes.len() } else { bytes.len().min(300) };
        let start = random.random_range(0..reach.max(1)).min(bytes.len());
        let word = bytes[start..].iter().take(20).take_while(|byte| !b" \n\"".contains(byte)).count();
        let stretch = (bytes.len() - start).min(random.random_range(1..40));
        match random.random_range(0..5) {
            0 => bytes[start..].iter_mut().take(1).for_each(|byte| *byte = random.random()),
            1 => bytes[start..].iter_mut().take(stretch.min(8)).for_each(|byte| *byte = 0xff),
            2 => drop(bytes.drain(start..start + stretch)),
            _ => drop(bytes.splice(start..start + word, WORDS.choose(random).unwrap().bytes())),
        }
    }
    bytes
}

/// Asserts that `read` takes some mutants of `original`, and names the file for the others.
fn try_mutants(name: &str, original: &[u8], mutants: usize, read: impl Fn(&std::path::Path) -> jostle::Result<()>) {
    let (folder, mut random) = (Folder::new(), ChaCha8Rng::seed_from_u64(original.len() as u64));
    let errors: Vec<_> =
        (0..mutants).filter_map(|_| read(&folder.put(name, mutated(original, &mut random))).err()).collect();
    assert!(errors.iter().all(|error| error.place().is_some()) && (1..mutants).contains(&errors.len()), "{name}");
}

#[test]
fn mutated_structures_never_panic() {
    let (folder, systems) = (Folder::new(), drifting(&random_system(EVERYTHING, Units::Real), 2));
    let written = ["b.data", "b.dump", "b.xyz", "b.pdb", "b.gsd", "b.dcd"];
    let written = written.map(|name| (name, std::fs::read(folder.write(name, &systems)).unwrap()));
    for (name, original) in TEXTS.map(|(name, text)| (name, text.into())).into_iter().chain(written) {
        try_mutants(name, &original, 400, |path| {
            for structure in Frames::open(path, &ReadOptions::default())? {
                let mut structure = structure?;
                assert!(structure.system.state.positions.iter().all(|position| position.is_finite()));
                structure.replicate([2, 1, 1])?;
            }
            Ok(())
        });
    }
}

#[test]
fn mutated_force_fields_never_panic() {
    let folder = Folder::new();
    let positions = folder.put("a.pdb", PDB);
    try_mutants("a.xml", openmm::SYSTEM.as_bytes(), 600, |path| {
        formats::read_openmm(path, &positions, Units::Md).map(drop)
    });
    try_mutants("a.table", potentials::table().as_bytes(), 300, |path| {
        formats::read_table(path, "CUBIC", None, true).map(drop)
    });
    try_mutants("a.eam", potentials::setfl().as_bytes(), 300, |path| {
        formats::read_eam(path, &["Cu"], Units::Metal).map(drop)
    });
}
