//! A temporary folder with a scene in it, for tests of the binary.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::common;

/// A scene of 32 Lennard-Jones atoms, less its `run` and `output`.
pub const FLUID: &str = r#"version: 1, units: Lj, species: { "A": (mass: 1) }, velocities: Temperature(1.5),
    particles: [Lattice(kind: Fcc, density: 0.8, repeat: (2, 2, 2), species: "A")],
    forces: [LennardJones(cutoff: 1.6, shift: true, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) })]"#;

pub struct Workspace {
    folder: tempfile::TempDir,
    device: &'static str,
}

impl Workspace {
    /// With a `scene.ron` of these parts, to be run on the reference device.
    pub fn new(system: &str, stages: &str, outputs: &str) -> Self {
        let workspace = Self { folder: tempfile::tempdir().unwrap(), device: "reference" };
        workspace.write_scene(system, stages, outputs);
        workspace
    }

    pub fn on(self, device: &'static str) -> Self {
        Self { device, ..self }
    }

    pub fn write_scene(&self, system: &str, stages: &str, outputs: &str) {
        fs::write(self.path("scene.ron"), format!("Scene({system}, run: [{stages}], output: [{outputs}])")).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The binary with these words as its arguments, in this folder.
    pub fn jostle(&self, words: &str) -> Command {
        let mut command = common::jostle();
        command.current_dir(self.folder.path()).args(words.split_whitespace());
        command
    }

    /// `jostle run` on the scene, with `--json` and these flags.
    pub fn command(&self, flags: &str) -> Command {
        let mut command = self.jostle(&format!("run scene.ron --json {flags}"));
        command.args(["--device", self.device]);
        command
    }

    /// The rows and the summary of a run that must succeed.
    pub fn run(&self, flags: &str) -> (Vec<Value>, Value) {
        let mut rows = common::json_lines(&mut self.command(flags));
        let summary = rows.pop().unwrap()["summary"].take();
        (rows, summary)
    }

    /// Every file and folder, with each file's content.
    pub fn everything(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let (mut found, mut folders) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                folders.extend(entry.file_type().unwrap().is_dir().then(|| entry.path()));
                found.insert(entry.path(), fs::read(entry.path()).ok());
            }
        }
        found
    }

    /// Runs a command that must be refused for `reason`, and must leave the disk as it was.
    #[track_caller]
    pub fn assert_refused(&self, mut command: Command, reason: &str) {
        let before = self.everything();
        let message = common::failure(&mut command, 2);
        assert!(message.contains(reason), "{command:?}: {message}");
        assert!(self.everything() == before, "{command:?} has changed a file");
    }

    /// Copies the files of a folder into the folder `to` of this workspace.
    pub fn copy_files(&self, from: &Path, to: &str) {
        fs::create_dir_all(self.path(to)).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            fs::copy(entry.path(), self.path(to).join(entry.file_name())).unwrap();
        }
    }

    /// The columns of a CSV file, by name. Empty fields are left out.
    pub fn csv(&self, name: &str) -> BTreeMap<String, Vec<f64>> {
        let text = fs::read_to_string(self.path(name)).unwrap();
        let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
        assert!(lines.iter().all(|line| line.len() == lines[0].len()));
        let column = |index: usize| {
            let fields = lines[1..].iter().map(|line| line[index]).filter(|field| !field.is_empty());
            fields.map(|field| field.parse().unwrap()).collect()
        };
        lines[0].iter().enumerate().map(|(index, name)| ((*name).to_owned(), column(index))).collect()
    }
}

/// Starts a run and waits for its first `rows`.
pub fn under_way(mut command: Command, rows: usize) -> Child {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    (0..rows).for_each(|_| drop(output.read_line(&mut String::new())));
    std::thread::spawn(move || std::io::copy(&mut output, &mut std::io::sink()));
    child
}

/// The step of each row.
pub fn steps(rows: &[Value]) -> Vec<u64> {
    rows.iter().map(|row| row["step"].as_u64().unwrap()).collect()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}
