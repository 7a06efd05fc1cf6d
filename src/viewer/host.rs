//! The host-driven mode, in which the app holds the state of all particles.

use std::time::Instant;

use bevy::prelude::{ResMut, Resource};
use glam::DVec3;

use super::Session;
use super::stepping::Frame;
use crate::live::Report;
use crate::system::State;

/// The state of all particles on the host. While `enabled`, every position goes to the device in each frame's upload,
/// and the whole state comes back after the frame's steps.
#[derive(Resource, Debug, Default)]
pub struct HostState {
    /// Whether the host drives.
    pub enabled: bool,
    state: Option<State>,
    lent: Lent,
    /// The simulation's generation and its count of changes, when the state was read.
    generation: u64,
    changes: u64,
}

/// What the app may have changed since the state was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Lent {
    #[default]
    Nothing,
    Positions,
    Everything,
}

impl HostState {
    /// The state in ascending id, once the mode is on and a scene is loaded.
    pub fn state(&self) -> Option<&State> {
        self.state.as_ref()
    }

    /// The positions, to change in [`SimulationSystems::Edit`](super::SimulationSystems::Edit).
    pub fn positions_mut(&mut self) -> Option<&mut [DVec3]> {
        self.lent = self.lent.max(Lent::Positions);
        self.state.as_mut().map(|state| state.positions.as_mut_slice())
    }

    /// The whole state, to change likewise. All of it is then uploaded, which takes longer than the positions alone.
    pub fn state_mut(&mut self) -> Option<&mut State> {
        self.lent = Lent::Everything;
        self.state.as_mut()
    }
}

pub(super) fn upload(mut session: ResMut<Session>, mut host: ResMut<HostState>, mut frame: ResMut<Frame>) {
    if !host.enabled {
        return;
    }
    let (start, lent, live) = (Instant::now(), std::mem::take(&mut host.lent), session.live());
    // A copy that nobody touched must not undo what the app has done to the simulation itself.
    let outdated = host.generation != live.generation() || (lent == Lent::Nothing && host.changes != live.changes());
    if let Some(state) = host.state().filter(|_| !outdated)
        && let Some(simulation) = live.simulation()
    {
        let written = match lent {
            Lent::Nothing | Lent::Positions => simulation.write_positions(&state.positions),
            Lent::Everything => simulation.write_state(state.clone()),
        };
        session.report(written);
    }
    frame.upload += start.elapsed();
}

pub(super) fn download(mut session: ResMut<Session>, mut host: ResMut<HostState>, mut frame: ResMut<Frame>) {
    if !host.enabled {
        if host.state.is_some() {
            host.state = None;
        }
        return;
    }
    let (start, live) = (Instant::now(), session.live());
    if host.state.is_none() || host.changes != live.changes() {
        (host.generation, host.changes, host.lent) = (live.generation(), live.changes(), Lent::Nothing);
        let state = live.peek().map(|simulation| simulation.system().map(|system| system.state.clone()));
        host.state = state.and_then(|state| state.map_err(|error| session.take_in(Report::Failure(error))).ok());
    }
    frame.read_back += start.elapsed();
}
