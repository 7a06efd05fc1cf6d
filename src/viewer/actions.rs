//! What the panel, or any system, can ask of the simulation by a message.

use std::path::PathBuf;

use bevy::prelude::*;

use super::canvas::Canvas;
use super::loading::Request;
use super::{Playback, Session};
use crate::live::{Brush, Live, Report, Seek, reverse, save, switch_force};
use crate::scene::{GalleryScene, Scene};
use crate::simulation::Simulation;

/// Something to do before the next steps. Nobody waits for it, and if it is refused, [`Failed`](super::Failed) says why.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// See [`Session::open`].
    Open(PathBuf),
    /// Loads a built-in scene, even if a file has its name.
    OpenBuiltIn(GalleryScene),
    /// See [`Session::reset`].
    Reset,
    /// Builds the scene again with this value for one of its `params`. The run goes on from where it stands, unless the
    /// parameter decides how it starts.
    SetParam(String, f64),
    /// Switches the force of this name on or off.
    SwitchForce(String, bool),
    /// Takes the box to this volume over the steps that follow.
    SetVolume(f64),
    /// Turns every velocity and every spin round.
    Reverse,
    /// Pauses, and goes to this place on the [`Timeline`](super::Timeline).
    Seek(u64),
    /// The same for so many places forwards or backwards.
    SeekBy(i64),
    /// Pauses, and goes back to just before the latest edit.
    Undo,
    /// Shows the replica of this number. Edits go to that one alone.
    ShowReplica(usize),
    /// Saves the present state as a scene.
    Save(PathBuf),
    /// See [`Session::dismiss_error`].
    DismissError,
}

/// A [`Session::edit`] from a system that does not borrow the session.
#[derive(Message)]
pub(super) struct Edit(Box<Change>);

type Change = dyn FnOnce(&mut Live) -> crate::Result<()> + Send + Sync;

impl Edit {
    pub fn new(edit: impl FnOnce(&mut Simulation) -> crate::Result<()> + Send + Sync + 'static) -> Self {
        Self(Box::new(|live| live.edit(edit)))
    }

    pub fn stroke(brush: Brush) -> Self {
        Self(Box::new(move |live| live.brush(&brush)))
    }
}

pub(super) fn plugin(app: &mut App) {
    app.add_message::<Action>().add_message::<Edit>();
}

pub(super) fn queue(
    mut actions: MessageReader<Action>,
    mut edits: ResMut<Messages<Edit>>,
    mut session: ResMut<Session>,
    mut playback: ResMut<Playback>,
    canvas: Option<Res<Canvas>>,
) {
    edits.drain().for_each(|Edit(edit)| session.queue(edit));
    for action in actions.read().cloned() {
        if matches!(action, Action::Seek(_) | Action::SeekBy(_) | Action::Undo) {
            playback.paused = true;
        }
        match (action, session.shared_scene()) {
            (Action::Open(path), _) => session.open(path),
            (Action::OpenBuiltIn(scene), _) => session.request = Some(Request::BuiltIn(scene)),
            (Action::DismissError, _) => session.dismiss_error(),
            (_, None) => {}
            (Action::Reset, _) => session.reset(),
            (Action::SetParam(..), _) if session.is_trajectory() => {}
            (Action::SetParam(name, value), _) => match &mut session.request {
                Some(Request::Params(params)) => _ = params.insert(name, value),
                None | Some(Request::Nothing) => session.request = Some(Request::Params([(name, value)].into())),
                // The parameter is one of a scene that is about to go.
                Some(_) => {}
            },
            (Action::SwitchForce(name, is_on), Some(scene)) => {
                session.edit(move |simulation| switch_force(simulation, &scene, &name, is_on));
            }
            (Action::SetVolume(volume), _) => session.queue(move |live| live.set_volume(volume)),
            (Action::Reverse, _) => session.edit(reverse),
            (Action::Seek(place), _) => session.seek(Seek::To(place)),
            (Action::SeekBy(places), _) => session.seek(Seek::By(places)),
            (Action::Undo, _) => session.seek(Seek::Undo),
            (Action::ShowReplica(number), _) => session.queue(move |live| live.show_replica(number)),
            (Action::Save(path), Some(scene)) => {
                let view =
                    canvas.as_ref().map_or_else(|| scene.view.clone(), |canvas| canvas.present_view(playback.pace));
                session.queue(move |live| {
                    let _task = live.tasks.begin(format!("Saving {}", path.display()));
                    let mut scene = Scene::clone(&scene);
                    scene.view = view;
                    let notice = live.peek().map(|simulation| save(simulation, &scene, &path)).transpose()?;
                    notice.into_iter().for_each(|notice| live.notify(Report::Notice(notice)));
                    Ok(())
                });
            }
        }
    }
}
