//! What a checkpoint needs for a run to go on bit for bit: the layout, the clock with what the methods remember, and the
//! raw arrays in their order, with the anchors from which the lists were built.

use super::engine::Engine;
use super::first_release;
use super::plan::{allows_groups, suits};
use crate::engine::layout::{GroupLayout, Layout};
use crate::engine::neighbors::Groups;
use crate::error::{Error, Result};
use crate::gpu::Downloaded;
use crate::gpu::shaders::engine::Clock;
use crate::system::{Contacts, State};

/// It names the form of all that follows the signature, and changes whenever that does.
const VERSION: u32 = 2;

fn signature(engine: &Engine, version: u32) -> String {
    let config = &engine.core.config;
    format!("jostle gpu {version} {} {}\n", config.precision.name(), config.capacity)
}

/// A line of signature, a line of layout in JSON, any contacts after their length, the clock, and the arrays.
pub(super) fn save(engine: &mut Engine) -> Result<Vec<u8>> {
    engine.refresh_lists()?;
    let (core, context) = (&engine.core, &engine.core.context);
    let layout = serde_json::to_string(&core.config.layout).map_err(|error| Error::run(error.to_string()))?;
    let mut saved = format!("{}{layout}\n", signature(engine, VERSION)).into_bytes();
    let download = &mut engine.observer.download;
    if engine.system.granular().is_some() {
        let (readers, mut state) = (engine.methods.ask(core, download, false), State::new(core.bounds));
        let read = |downloaded: Downloaded<'_>| readers.into_iter().for_each(|read| read(downloaded, &mut state));
        download.fetch(context, context.encoder(), read)?;
        let contacts = state.contacts.to_bytes();
        saved.extend((contacts.len() as u64).to_le_bytes().into_iter().chain(contacts));
    }
    saved.extend(
        core.clock
            .encode(Clock { tick: 0, turn: 0, observation_tick: 0, observations: 0, ..core.clock.now }, context.double),
    );
    let parts = core.store.ask(context, download, core.clock.parity, false);
    download.fetch(context, context.encoder(), |downloaded| parts.save(downloaded, &mut saved))?;
    Ok(saved)
}

/// See [`Backend::restore`](crate::backend::Backend::restore).
pub(super) fn restore(engine: &mut Engine, saved: &[u8]) -> Result<bool> {
    let after_signature = |version| Some((version, saved.strip_prefix(signature(engine, version).as_bytes())?));
    let Some((version, saved)) = (1..=VERSION).find_map(after_signature) else { return Ok(false) };
    let damaged = || Error::input("the checkpoint's GPU state is damaged");
    let (layout, mut rest) = saved.split_at(saved.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)? + 1);
    let layout: Layout = serde_json::from_slice(layout).map_err(|_| damaged())?;
    // Under other forces the old lists mean nothing, and a smaller GPU cannot run every layout.
    let config = &engine.core.config;
    let fits = layout.runs_with(config.capabilities);
    let has_groups = |groups: GroupLayout| {
        allows_groups(&engine.system, &engine.controls.stage, config.precision)
            && groups.count as usize == Groups::new(&engine.system).len()
    };
    if !suits(&layout, &engine.system) || !fits || !layout.groups.is_none_or(has_groups) {
        return Ok(false);
    }
    let mut system = engine.present_system()?;
    if system.granular().is_some() {
        system.state.contacts = take_contacts(&mut rest).ok_or_else(damaged)?;
        system.state.contacts.check(system.len())?;
    }
    engine.load_with(&system, layout, false)?;

    let (double, core) = (engine.core.context.double, &mut engine.core);
    let clock = match version {
        1 => first_release::read_clock(&mut rest, &engine.methods, core),
        _ => rest.split_off(..core.clock.len(double)).map(|bytes| core.clock.decode(bytes, double)),
    };
    let clock = clock.ok_or_else(damaged)?;
    let positions = core.store.restore(&core.context, rest, &core.properties.labels).ok_or_else(damaged)?;

    // A rebuild at the age of 0 keeps the anchors, which are already in cell order, and gives the lists that the run had.
    core.clock.now = Clock { lengths: clock.anchor_lengths, tilt: clock.anchor_tilt, age: 0, ..clock };
    engine.refresh_lists()?;
    let core = &mut engine.core;
    core.store.write_positions(&core.context, &positions);
    (core.clock.now, core.bounds, engine.system.state.bounds) = (clock, system.state.bounds, system.state.bounds);
    engine.off_constraints &= clock.pending_dt == 0.0;
    Ok(true)
}

fn take_contacts(saved: &mut &[u8]) -> Option<Contacts> {
    let length = u64::from_le_bytes(saved.split_off(..8)?.try_into().ok()?);
    Contacts::from_bytes(saved.split_off(..usize::try_from(length).ok()?)?)
}
