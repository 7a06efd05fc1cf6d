//! Asks for every kernel of a rank, so that other compilers can judge them with no MPI.

use super::part::Part;
use super::stopwatch::Stopwatch;
use crate::backend::Controls;
use crate::engine::capabilities::Capabilities;
use crate::engine::config::Wanted;
use crate::engine::domain::{Division, Kernel, Message, Share};
use crate::engine::stepping::engine::Engine;
use crate::engine::stepping::plan::layout;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::mpi::World;
use crate::system::{Precision, Stage, System};

pub(crate) fn ask_for_kernels_of_a_rank(gpu: &Gpu, system: &System, stage: &Stage, precision: Precision) -> Result<()> {
    let layout = layout(system, stage, precision, Capabilities { ranks: 2, ..Capabilities::of(gpu) })?;
    let share = Division::new(system, layout, 2, false)?.share(0)?;
    let controls = Controls { pin: system.pin(stage), ..Controls::new(stage.clone()) };
    let engine = Engine::of_share(gpu, &Share::system(&share.members, system), &controls, precision, &share)?;
    let mut part = Part::new(engine, share, &World::default(), Stopwatch::default())?;
    part.engine.schedule(Wanted::PerAtom)?;
    part.engine.schedule(part.engine.methods.wanted_in_step())?;
    part.engine.core.rebuild()?;
    use Kernel::*;
    let in_steps = [Message::Updates, Message::Moves].map(|message| [PackHalo(message), UnpackHalo(message)]);
    let migration = [FindEmigrants, PackEmigrants, UnpackImmigrants, FindBoundary, PackGhosts, UnpackGhosts];
    let mut all = [&migration[..], &[FollowSort, CountRoles, OrderThreads, CheckPartners], in_steps.as_flattened()]
        .concat()
        .into_iter();
    let mut encoder = part.engine.core.context.encoder();
    all.try_for_each(|kernel| part.record(&mut encoder, kernel, 1, 0))
}
