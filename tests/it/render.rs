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
    output: [Checkpoint(path: "flight.checkpoint", every: 5)],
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
fn a_resumed_run_adds_to_its_sequence() {
    let folder = tempfile::tempdir().unwrap();
    let mut resumed =
        render(folder.path(), "--resume flight.checkpoint --png a.png --steps 20 --every 10 --size 216x108");
    let first_part = ["run", "scene.ron", "--steps", "5", "--device", "reference"];
    common::stdout(common::jostle().args(first_part).current_dir(&folder));
    assert_eq!(common::stdout(&mut resumed), "a-00001.png\na-00002.png\n");
    assert!((green_column(&folder.path().join("a-00001.png")) - 108.0).abs() < 0.5);
}

#[test]
fn a_picture_is_replaced_only_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let earlier = folder.path().join("a-00002.png");
    std::fs::write(&earlier, "earlier").unwrap();
    for arguments in ["--png a-00002.png", "--png a.png --steps 20 --every 10"] {
        assert!(common::failure(&mut render(folder.path(), arguments), 2).contains("--overwrite"));
    }
    assert_eq!((std::fs::read(&earlier).unwrap().len(), folder.path().read_dir().unwrap().count()), (7, 2));
    common::stdout(&mut render(folder.path(), "--png a-00002.png --size 216x108 --overwrite"));
    assert!((green_column(&earlier) - 58.0).abs() < 0.5);
}

#[test]
fn the_benchmark_gives_its_rates() {
    let folder = tempfile::tempdir().unwrap();
    let rows = common::json_lines(&mut render(folder.path(), "--benchmark 0.001 --size 64x32 --json"));
    for key in ["frames_per_second", "steps_per_second", "headless_steps_per_second", "draw_milliseconds"] {
        assert!(rows[0][key].as_f64().is_some_and(|rate| rate > 0.0), "{}", rows[0]);
    }
}

#[test]
fn bad_arguments_are_refused_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, cause) in [
        ("--png a.png --size 0x10", "1920x1080"),
        ("--png a.png --color-by mood", "species"),
        ("--png a.png --slice 1,0,nan,1", "4 numbers"),
        ("--png a.png --slice 0,0,0,1", "must not be zero"),
        ("--png a.png --slice 1,0,0,50", "from 0 to 1"),
        ("--png a.png --range 2,2", "must differ"),
        ("--png .", "it is a folder"),
        ("--png scene.ron", "no PNG"),
    ] {
        let message = common::failure(&mut render(folder.path(), arguments), 2);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_trajectory_is_drawn_frame_by_frame_with_its_topology() {
    let folder = tempfile::tempdir().unwrap();
    let outputs =
        ["dcd", "xtc", "gsd", "dump"].map(|format| format!(r#"Trajectory(path: "scene.{format}", every: 5)"#));
    let recorded = FLIGHT.replace(r#"Checkpoint(path: "flight.checkpoint", every: 5)"#, &outputs.join(", "));
    std::fs::write(folder.path().join("scene.ron"), recorded).unwrap();
    common::stdout(common::jostle().args(["run", "scene.ron", "--device", "reference"]).current_dir(&folder));
    let draw = |arguments: &str| {
        let mut command = common::jostle();
        command.args(["render", "--size", "216x108", "--json", "--overwrite", "--device", common::device_name()]);
        command.args(arguments.split(' ')).current_dir(&folder);
        command
    };
    // The first two find the scene by its name.
    for file in ["scene.dcd", "scene.xtc", "scene.gsd --topology scene.ron", "scene.dump --topology scene.ron"] {
        let rows = common::json_lines(&mut draw(&format!("{file} --png a.png --every 2")));
        let last_but_one = common::json_lines(&mut draw(&format!("{file} --png b.png --frame -2")));
        assert_eq!(rows.len(), 3);
        for (row, frame) in rows.iter().chain(&last_but_one).zip([0, 2, 4, 3]) {
            assert_eq!((&row["frame"], &row["step"]), (&frame.into(), &(5 * frame).into()), "{file}");
            let seen = green_column(&folder.path().join(row["png"].as_str().unwrap()));
            assert!((seen - 58.0 - 25.0 * f64::from(frame)).abs() < 0.5, "{seen} in frame {frame} of {file}");
        }
    }
    for (arguments, message) in [
        ("scene.dcd --frame 5", "there is no frame 5: the file has 5"),
        ("scene.dcd --topology melt", "a frame has 1 particles, but the topology has 5324"),
        ("scene.dcd --hide B", "no selection, species or residue `B`"),
        ("scene.ron --frame 1", "a scene has no frames"),
    ] {
        let error = common::failure(&mut draw(&format!("{arguments} --png c.png")), 2);
        assert!(error.contains(message), "{arguments}: {error}");
    }
}
