//! What the mouse does to the particles.

use std::time::{Duration, Instant};

use bevy::prelude::{MessageWriter, Res, ResMut, Resource};
use glam::{IVec3, Vec2};

use super::Session;
use super::actions::Edit;
use super::canvas::{Canvas, Shown};
use super::news::Latest;
use super::stepping::Wanted;
use super::trails::Trails;
use crate::live::{Brush, Effect, Pull};

const STROKE_INTERVAL: Duration = Duration::from_millis(60);
/// The most particles at fault that get a ring.
const MOST_RINGS: usize = 16;

/// What the left button does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Tool {
    #[default]
    Orbit,
    Drag,
    Heat,
    Cool,
    Add,
    Remove,
    Trail,
}

impl Tool {
    pub const ALL: [Self; 7] = [Self::Orbit, Self::Drag, Self::Heat, Self::Cool, Self::Add, Self::Remove, Self::Trail];

    pub fn is_brush(self) -> bool {
        matches!(self, Self::Heat | Self::Cool | Self::Add | Self::Remove)
    }

    /// Whether it changes the particles, which it cannot in a trajectory.
    pub fn edits(self) -> bool {
        !matches!(self, Self::Orbit | Self::Trail)
    }
}

/// A particle on the spring.
#[derive(Clone, Copy)]
pub(super) struct Grip {
    pub id: u64,
    generation: u64,
    depth: f32,
    image: IVec3,
}

/// The panel writes the tool and the pointer here. Points are [places](crate::picture::Camera) in the picture.
#[derive(Resource)]
pub(super) struct Touch {
    pub tool: Tool,
    /// As a fraction of half the picture's height.
    pub brush_radius: f32,
    /// The species that the brush adds.
    pub species: usize,
    pub pointer: Option<Vec2>,
    /// Where the left button went down, while it uses the tool.
    pub pressed: Option<Vec2>,
    pub grip: Option<Grip>,
    was_pressed: bool,
    /// Where it went down, until the particle there is known.
    picking: Option<Vec2>,
    last_stroke: Instant,
    strokes: u64,
}

impl Default for Touch {
    fn default() -> Self {
        let (tool, species, pointer, pressed, grip, was_pressed, picking, strokes) = Default::default();
        Self {
            tool,
            brush_radius: 0.15,
            species,
            pointer,
            pressed,
            grip,
            was_pressed,
            picking,
            last_stroke: Instant::now(),
            strokes,
        }
    }
}

pub(super) fn apply(
    (mut touch, mut trails): (ResMut<Touch>, ResMut<Trails>),
    (mut canvas, shown): (ResMut<Canvas>, Res<Shown>),
    (session, latest, mut wanted): (Res<Session>, Res<Latest>, ResMut<Wanted>),
    mut edits: MessageWriter<Edit>,
) {
    if session.is_trajectory() && touch.tool.edits() {
        touch.tool = Tool::Orbit;
    }
    let (tool, is_pressed) = (touch.tool, touch.pressed.is_some());
    let just_pressed = touch.pressed.filter(|_| !touch.was_pressed);
    touch.was_pressed = is_pressed;
    touch.picking =
        just_pressed.or(touch.picking).filter(|_| tool == Tool::Trail || (tool == Tool::Drag && is_pressed));
    if let Some(probe) = shown.probe.filter(|probe| Some(probe.place) == touch.picking) {
        touch.picking = None;
        match probe.particle {
            Some((id, _)) if tool == Tool::Trail => trails.toggle(id),
            Some((id, view)) => {
                let depth = canvas.camera.project(view.position).1;
                touch.grip = Some(Grip { id, generation: session.generation(), depth, image: view.image });
            }
            None => {}
        }
    }

    touch.grip.take_if(|grip| tool != Tool::Drag || !is_pressed || grip.generation != session.generation());
    let reach = 2.0 * latest.overview.as_ref().map_or(1.0, |overview| overview.description.radius);
    wanted.pull = touch.grip.zip(touch.pointer).map(|(Grip { id, depth, image, .. }, pointer)| Pull {
        id,
        image,
        camera: canvas.camera,
        goal: (pointer, depth),
        reach,
    });
    canvas.pointer = touch.picking.or(touch.pointer.filter(|_| !is_pressed && !tool.is_brush()));
    let culprits = session.culprits().iter().take(MOST_RINGS);
    canvas.followed = trails.keys().chain(culprits).copied().chain(touch.grip.map(|grip| grip.id)).collect();

    let effect = match tool {
        Tool::Heat => Effect::Heat,
        Tool::Cool => Effect::Cool,
        Tool::Add => Effect::Add(touch.species),
        Tool::Remove => Effect::Remove,
        Tool::Orbit | Tool::Drag | Tool::Trail => return,
    };
    // Strokes must not pile up behind slow steps.
    let is_due = is_pressed && latest.is_settled && touch.last_stroke.elapsed() > STROKE_INTERVAL;
    if let Some(place) = touch.pointer.filter(|_| is_due || just_pressed.is_some()) {
        (touch.last_stroke, touch.strokes) = (Instant::now(), touch.strokes + 1);
        let (camera, look, radius, seed) = (canvas.camera, canvas.look.clone(), touch.brush_radius, touch.strokes);
        edits.write(Edit::stroke(Brush { effect, camera, look, place, radius, seed }));
    }
}
