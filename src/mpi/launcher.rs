//! What a launcher tells its processes through the environment, and where its own MPI library is.

use std::path::PathBuf;

use super::library::Interface;

/// Names the library, or with `none` makes each process a run of its own.
pub(super) const OVERRIDE: &str = "JOSTLE_MPI_LIBRARY";

/// The variables that hold the number of ranks, each with the interfaces that a launcher which sets it can serve.
const LAUNCHERS: [(&str, &[Interface]); 3] = [
    ("OMPI_COMM_WORLD_SIZE", &[Interface::OpenMpi, Interface::Standard]),
    ("PMI_SIZE", &[Interface::Mpich, Interface::Standard, Interface::OpenMpi]),
    ("SLURM_STEP_NUM_TASKS", &[Interface::OpenMpi, Interface::Mpich, Interface::Standard]),
];

const RANK_ON_NODE: [&str; 3] = ["OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"];

/// A start by a launcher.
pub(super) struct Launch {
    pub ranks: usize,
    pub rank_on_node: usize,
    /// The libraries to try, in order.
    pub libraries: Vec<PathBuf>,
}

fn number(variable: &str) -> Option<usize> {
    std::env::var(variable).ok()?.parse().ok()
}

impl Launch {
    /// `None` if no launcher has started this process.
    pub fn find() -> Option<Self> {
        let (ranks, interfaces) =
            LAUNCHERS.into_iter().find_map(|(variable, interfaces)| Some((number(variable)?, interfaces)))?;
        // A launcher that lies outside the system's folders has its library beside it.
        let beside = parent_program().and_then(|program| Some(program.parent()?.parent()?.join("lib")));
        let names = || interfaces.iter().map(|interface| PathBuf::from(interface.file_name()));
        let own = beside.iter().flat_map(|folder| names().map(|name| folder.join(name))).filter(|path| path.is_file());
        let libraries = match std::env::var_os(OVERRIDE) {
            Some(path) if path == "none" => return None,
            Some(path) => vec![path.into()],
            None => own.chain(names()).collect(),
        };
        Some(Self { ranks, rank_on_node: RANK_ON_NODE.into_iter().find_map(number).unwrap_or(0), libraries })
    }
}

fn parent_program() -> Option<PathBuf> {
    #[cfg(target_os = "linux")]
    return std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id())).ok();
    #[cfg(not(target_os = "linux"))]
    None
}
