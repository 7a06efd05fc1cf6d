//! The host-driven mode, in which the app holds the state of all particles.

use std::time::Instant;

use bevy::prelude::{Res, ResMut, Resource};

use super::Session;
use super::stepping::Timings;
use crate::system::State;

/// The state of all particles on the host. While `enabled`, all of it goes to the device in every frame's upload,
/// and comes back after the frame's steps.
#[derive(Resource, Debug, Default)]
pub struct HostState {
    /// Whether the host drives.
    pub enabled: bool,
    state: Option<State>,
    /// The session's, when the state was read.
    generation: u64,
    revision: u64,
}

impl HostState {
    /// The state in ascending id, once the mode is on and a scene is loaded.
    pub fn state(&self) -> Option<&State> {
        self.state.as_ref()
    }

    /// The same, to change in [`SimulationSystems::Edit`](super::SimulationSystems::Edit).
    pub fn state_mut(&mut self) -> Option<&mut State> {
        self.state.as_mut()
    }
}

pub(super) fn upload(mut session: ResMut<Session>, host: Res<HostState>, mut timings: ResMut<Timings>) {
    let start = Instant::now();
    if let Some(state) = host.state().filter(|_| host.enabled && host.generation == session.generation)
        && let Some(written) = session.simulation().map(|simulation| simulation.write_state(state.clone()))
    {
        session.report(written);
    }
    timings.frame.upload += start.elapsed();
}

pub(super) fn download(mut session: ResMut<Session>, mut host: ResMut<HostState>, mut timings: ResMut<Timings>) {
    let start = Instant::now();
    if !host.enabled {
        host.state = None;
    } else if host.state.is_none() || host.revision != session.revision {
        let state = session.peek().map(|simulation| simulation.system().map(|system| system.state.clone()));
        host.state = state.and_then(|state| session.report(state));
        (host.generation, host.revision) = (session.generation, session.revision);
    }
    timings.frame.read_back += start.elapsed();
}
