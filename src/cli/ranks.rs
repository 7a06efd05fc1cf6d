//! What each rank does of a command. The first leads, and the others serve it.

use std::sync::atomic::AtomicBool;

use super::options::DeviceArguments;
use super::terminal;
use crate::engine::{self, Team};
use crate::error::{Error, Result};
use crate::mpi::World;
use crate::scene::Scene;
use crate::simulation::{Device, Simulation};

/// How to use the ranks.
#[derive(clap::Args, Clone, Copy, Default)]
pub(super) struct RankArguments {
    /// Under `mpiexec -n 1`, exchange all six halos with that rank itself, to time what dividing space costs
    #[arg(long)]
    own_halos: bool,
}

impl RankArguments {
    pub fn join(self) -> Result<World> {
        let world = World::join(if self.own_halos { 1 } else { 2 })?;
        if self.own_halos && !world.has_mpi() {
            return Err(Error::input("`--own-halos` needs a launcher, as in `mpiexec -n 1 jostle ...`"));
        }
        Ok(world)
    }
}

pub(super) enum Role {
    /// It is to carry out the command, with these ranks if there are any.
    Leader(Option<Team>),
    /// It is to take some of the scene's replicas.
    Replicas,
    /// It has served the leader, which is done.
    Done,
}

/// On any rank but the first, this returns only once the leader has no more use for it. A signal must set `stop`.
pub(super) fn take_role(world: &World, device: &DeviceArguments, stop: &AtomicBool) -> Result<Role> {
    check_same_command(world, device)?;
    if world.rank() == 0 {
        return Ok(Role::Leader(world.has_mpi().then(|| Team::lead(world))));
    }
    let has_replicas = engine::follow(world, stop, |name| device.open_alike(name, world.rank_on_node()));
    Ok(if has_replicas { Role::Replicas } else { Role::Done })
}

/// A script that gives each rank a run of its own must not get the first one's alone.
fn check_same_command(world: &World, device: &DeviceArguments) -> Result<()> {
    let mut words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if let Some(place) = words.iter().position(|word| word.starts_with("--device")).filter(|_| device.device.is_some())
    {
        words.drain(place..=place + usize::from(words[place] == "--device"));
    }
    words.extend(std::env::current_dir().map(|folder| folder.display().to_string()));
    let all = world.gather(words)?;
    all.iter().position(|words| *words != all[0]).map_or(Ok(()), |rank| {
        Err(Error::input(format!(
            "the ranks make one run, but rank {rank} has other arguments or another working folder than rank 0; for runs \
             that have nothing to do with each other, set JOSTLE_MPI_LIBRARY to `none`"
        )))
    })
}

/// Puts the scene's system on `device`, and on those of the other ranks.
pub(super) fn start(scene: &Scene, device: &Device, team: Option<&Team>) -> Result<Simulation> {
    if let (Device::Reference, Some(_)) = (device, team) {
        terminal::notice(format_args!(
            "notice: space is divided only among GPUs, so rank 0 does all the work, on its threads"
        ));
    }
    scene.start_with(device, team)
}
