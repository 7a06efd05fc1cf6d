//! Running a simulation with its logs, trajectories, measurements and checkpoints: all that `jostle run` does.
//!
//! A [`Run`] steps a [`Simulation`](crate::Simulation), writes each [`Output`] when it is due, and ends in a
//! [`Summary`]. [`Scene::run`](crate::scene::Scene::run) starts one from a scene, and [`Run::start`] from a simulation
//! that was built in code. [`Replicas`] are many runs that step together.
//!
//! ```
//! use jostle::Device;
//! use jostle::run::{Measurement, Options, Output};
//! use jostle::scene::Scene;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let mut scene = Scene::load("melt")?;
//! scene.outputs = vec![Output::thermo(5), Output::measurement(Measurement::msd(), "msd.csv", 5)];
//! let mut run = scene.run(&Device::Reference, Options::new(folder.path()).steps(10))?;
//! run.advance_to_end()?;
//! let summary = run.finish()?;
//! assert_eq!(summary.records.rows.len(), 3);
//! assert_eq!(summary.records.samples["msd.csv"].column("step"), Some(vec![0.0, 5.0, 10.0]));
//! # Ok::<(), jostle::Error>(())
//! ```

mod averages;
mod check;
mod checkpoint;
mod csv;
mod due;
mod files;
mod fingerprint;
mod lineage;
mod locks;
mod note;
mod open_files;
mod options;
mod output;
mod ownership;
mod paths;
mod plan;
mod recording;
mod replicas;
mod resume;
mod spacing;
mod steering;
mod stepping;
mod summary;
mod writer;

pub(crate) use check::check;
pub(crate) use checkpoint::began_in_first_release;
pub use options::Options;
pub use output::Output;
pub use plan::Plan;
pub use replicas::{ExchangeSummary, ReplicaSummary, Replicas, StudySummary};
pub(crate) use replicas::{Member, check_replicas};
pub(crate) use resume::check_end;
pub use resume::restore;
pub use spacing::Spacing;
pub use stepping::Run;
pub use summary::{Minimization, Records, StageSummary, Summary};

pub use crate::measure::{Estimate, Measurement, Pmf, Stages, Table, Windows};
