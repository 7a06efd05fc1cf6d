//! `jostle render`.

use std::path::Path;
use std::process::Command;

use crate::common;

/// One green particle that crosses a flat box from left to right.
const FLIGHT: &str = r##"(
    version: 1, units: Lj, dimensions: 2,
    box: (lengths: (20, 10)),
    species: { "A": (mass: 1, radius: 1, color: "#00ff00") },
    particles: [List(particles: [(species: "A", position: (5, 5), velocity: (5, 0))])],
    run: [Nve(steps: 20, dt: 0.1)],
    view: (box: false),
)"##;

fn render(folder: &Path, arguments: &str) -> Command {
    std::fs::write(folder.join("scene.ron"), FLIGHT).unwrap();
    let mut command = common::jostle();
    command
        .args(["render", "scene.ron", "--device", common::device_name()])
        .args(arguments.split(' '))
        .current_dir(folder);
    command
}

/// The mean column of the green pixels in a picture that is 216 wide.
fn green_column(path: &Path) -> f64 {
    let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    assert_eq!((info.width, info.height), (216, 108));
    let green = bytes.chunks(3).enumerate().filter(|(_, pixel)| pixel[1] > 70);
    let columns: Vec<f64> = green.map(|(index, _)| (index % 216) as f64 + 0.5).collect();
    columns.iter().sum::<f64>() / columns.len() as f64
}

#[test]
fn a_sequence_shows_the_motion() {
    let folder = tempfile::tempdir().unwrap();
    let rows =
        common::json_lines(&mut render(folder.path(), "--png out/a.png --steps 20 --every 10 --size 216x108 --json"));
    assert_eq!(rows.len(), 3);
    // The fitted box leaves a margin of 8 pixels, so a unit of length is 10.
    for (number, column) in [58.0, 108.0, 158.0].into_iter().enumerate() {
        assert_eq!(rows[number]["step"], 10 * number);
        let seen = green_column(&folder.path().join(format!("out/a-{number:05}.png")));
        assert!((seen - column).abs() < 0.5, "{seen} is not {column}");
    }
}

#[test]
fn bad_arguments_are_refused_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, cause) in [
        ("--png a.png --size 0x10", "1920x1080"),
        ("--png a.png --color-by mood", "species"),
        ("--png a.png --slice 1,0,nan,1", "4 numbers"),
        ("--png .", "it is a folder"),
    ] {
        let message = common::failure(&mut render(folder.path(), arguments), 2);
        assert!(message.contains(cause), "{message}");
    }
}
