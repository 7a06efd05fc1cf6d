//! Several ranks on this machine, which talk through shared memory.

mod replicas;
mod space;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::common::{binary, jostle, stdout};

#[derive(Clone, Copy)]
enum Mpi {
    Open,
    Mpich,
    /// MPICH through the interface of MPI 5.
    Standard,
}

impl Mpi {
    /// The words that `-n` follows.
    fn launcher(self) -> Vec<String> {
        let python = PathBuf::from(
            std::env::var_os("JOSTLE_PYTHON").expect("JOSTLE_PYTHON must name a Python; scripts/test sets it"),
        );
        let beside = |name: &str| python.with_file_name(name).display().to_string();
        let (program, flags) = match self {
            Self::Open => (
                "mpiexec.openmpi".to_owned(),
                "--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader --mca oob_tcp_if_include lo",
            ),
            Self::Mpich | Self::Standard => (beside("mpiexec"), "-launcher fork -iface lo"),
        };
        let library =
            matches!(self, Self::Standard).then(|| format!("JOSTLE_MPI_LIBRARY={}", beside("../lib/libmpi_abi.so.1")));
        let environment =
            ["env", "RAYON_NUM_THREADS=1", "LP_NUM_THREADS=1"].map(String::from).into_iter().chain(library);
        environment.chain([program]).chain(flags.split(' ').map(String::from)).collect()
    }
}

fn folder_with(scene: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scene.ron"), scene).unwrap();
    folder
}

fn launch(mpi: Mpi, ranks: u32, folder: &TempDir, more: &str) -> Command {
    let launcher = mpi.launcher();
    let mut command = Command::new(&launcher[0]);
    command.args(&launcher[1..]).args(["-n", &ranks.to_string()]).arg(binary());
    command.args(["run", "scene.ron"]).args(more.split_whitespace()).current_dir(folder.path()).stdin(Stdio::null());
    command
}

fn alone(folder: &TempDir, more: &str) -> Command {
    let mut command = jostle();
    command.current_dir(folder.path()).args(["run", "scene.ron"]).args(more.split_whitespace());
    command
}

/// The processes of jostle that work in `folder`.
fn ranks_in(folder: &Path) -> Vec<String> {
    let is_rank = |process: &PathBuf| {
        fs::read_link(process.join("cwd")).is_ok_and(|own| own == folder)
            && fs::read_link(process.join("exe")).is_ok_and(|own| own.file_name() == binary().file_name())
    };
    let processes = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path()).filter(is_rank);
    processes.map(|process| process.file_name().unwrap().to_string_lossy().into_owned()).collect()
}

/// Starts ranks in `folder` and, once the run `is_far_enough`, sends one of them a signal, which must end them all.
fn interrupt(mut ranks: Command, folder: &TempDir, is_far_enough: impl Fn() -> bool, signal: &str, victim: usize) {
    let (child, started) = (ranks.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap(), Instant::now());
    while !is_far_enough() {
        assert!(started.elapsed() < Duration::from_secs(120), "the run does not get going");
        std::thread::sleep(Duration::from_millis(2));
    }
    let victim = &ranks_in(&folder.path().canonicalize().unwrap())[victim];
    stdout(Command::new("sh").args(["-c", &format!("kill {signal} {victim}")]));
    let output = child.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    let told = message.matches("stopped by a signal").count();
    assert!(!output.status.success() && told == usize::from(signal == "-TERM"), "{message}");
}
