//! What the mouse does to the particles.

use std::time::{Duration, Instant};

use bevy::prelude::{Res, ResMut, Resource};
use glam::{IVec3, Vec2, Vec3};

use super::Session;
use super::brush::Brush;
use super::canvas::Canvas;
use super::stepping::Timings;
use crate::backend::Spring;
use crate::error::Result;
use crate::gpu::shaders::ParticleView;
use crate::picture::Renderer;
use crate::simulation::Simulation;
use crate::system::Dynamics;

/// The spring's angular frequency times the time step: far from unstable, yet able to pull through a liquid.
const SPRING_PHASE: f64 = 0.04;
const STROKE_INTERVAL: Duration = Duration::from_millis(60);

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
}

impl Tool {
    pub const ALL: [Self; 6] = [Self::Orbit, Self::Drag, Self::Heat, Self::Cool, Self::Add, Self::Remove];

    pub fn is_brush(self) -> bool {
        !matches!(self, Self::Orbit | Self::Drag)
    }
}

/// A particle on the spring.
#[derive(Clone, Copy)]
pub(super) struct Grip {
    id: u64,
    generation: u64,
    depth: f32,
    /// The image that it was taken in, so that it can be pulled through a periodic face.
    image: IVec3,
    pub position: Vec3,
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
    pub hovered: Option<(usize, ParticleView)>,
    pub grip: Option<Grip>,
    was_pressed: bool,
    last_stroke: Instant,
    strokes: u64,
}

impl Default for Touch {
    fn default() -> Self {
        Self {
            tool: Tool::default(),
            brush_radius: 0.15,
            species: 0,
            pointer: None,
            pressed: None,
            hovered: None,
            grip: None,
            was_pressed: false,
            last_stroke: Instant::now(),
            strokes: 0,
        }
    }
}

pub(super) fn apply(
    mut touch: ResMut<Touch>,
    mut canvas: ResMut<Canvas>,
    mut session: ResMut<Session>,
    timings: Res<Timings>,
) {
    let just_pressed = touch.pressed.filter(|_| !touch.was_pressed);
    touch.was_pressed = touch.pressed.is_some();
    if touch.tool == Tool::Drag && touch.pressed.is_some() {
        let dragged = drag(&mut touch, &mut canvas, &mut session, just_pressed, timings.last.steps);
        session.report(dragged);
    } else if touch.grip.take().is_some() {
        session.edit(|simulation| simulation.set_spring(None));
    }
    let due = just_pressed.is_some() || (touch.pressed.is_some() && touch.last_stroke.elapsed() > STROKE_INTERVAL);
    if let Some(place) = touch.pointer.filter(|_| due && touch.tool.is_brush()) {
        (touch.last_stroke, touch.strokes) = (Instant::now(), touch.strokes + 1);
        let brush = Brush::new(&touch, &canvas, place, touch.strokes);
        session.edit(move |simulation| brush.stroke(simulation));
    }
}

fn drag(
    touch: &mut Touch,
    canvas: &mut Canvas,
    session: &mut Session,
    pressed: Option<Vec2>,
    steps: u64,
) -> Result<()> {
    let (generation, reach) = (session.generation, 2.0 * canvas.radius());
    let (Some(renderer), Some(simulation)) = (&mut canvas.renderer, session.peek()) else { return Ok(()) };
    if let Some(place) = pressed {
        touch.grip = particle_at(renderer, place)?.and_then(|(index, view)| {
            let (id, position) = (*simulation.description().particles.ids.get(index)?, view.position);
            Some(Grip { id, generation, depth: canvas.camera.project(position).1, image: view.image, position })
        });
    }
    let Some((grip, pointer)) = touch.grip.as_mut().zip(touch.pointer) else { return Ok(()) };
    let index = simulation.description().index_of(grip.id).filter(|_| grip.generation == generation);
    let Some((index, view)) = index.zip(index.map(|index| renderer.particle(index)).transpose()?.flatten()) else {
        // The particle is gone, and its index may be another's by now.
        return simulation.set_spring(None);
    };
    grip.position = view.position;
    let unwrapped = grip.position + simulation.bounds().edges().as_mat3() * (view.image - grip.image).as_vec3();
    let mut extension = (canvas.camera.unproject(pointer, grip.depth) - unwrapped).clamp_length_max(reach);
    if canvas.camera.flat {
        extension.z = 0.0;
    }
    let spring = spring(simulation, index, &view, extension, steps);
    simulation.set_spring(spring)
}

/// A spring whose far end is `extension` away, and is moved once in `steps` steps.
fn spring(
    simulation: &Simulation,
    particle: usize,
    view: &ParticleView,
    extension: Vec3,
    steps: u64,
) -> Option<Spring> {
    let (system, stage) = (simulation.description(), simulation.stage());
    let frequency = SPRING_PHASE / stage.dt;
    let (stiffness, lead) = match stage.dynamics {
        Dynamics::Minimize { .. } => return None,
        // With no inertia, a step closes a hundredth of the gap.
        Dynamics::Brownian { friction, .. } => (0.25 * frequency * friction, 0.0),
        // Holding the far end back along the velocity damps the swing, as long as it is moved often enough.
        _ => {
            let damping = (1.0 - SPRING_PHASE * steps as f64 / 1.5).max(0.0);
            (frequency * frequency * system.particles.masses[particle], damping / frequency)
        }
    };
    let end = (view.position + extension).as_dvec3() - lead * view.velocity.as_dvec3();
    Some(Spring { particle, target: simulation.bounds().origin + end, stiffness: stiffness * system.units.inertia() })
}

fn particle_at(renderer: &mut Renderer, place: Vec2) -> Result<Option<(usize, ParticleView)>> {
    let Some(index) = renderer.pick(place)? else { return Ok(None) };
    Ok(renderer.particle(index)?.map(|view| (index, view)))
}

pub(super) fn hover(mut touch: ResMut<Touch>, mut canvas: ResMut<Canvas>) {
    let place = touch.pointer.filter(|_| touch.pressed.is_none() && !touch.tool.is_brush());
    // A device that fails here has failed to draw, which is reported.
    touch.hovered =
        canvas.renderer.as_mut().zip(place).and_then(|(renderer, place)| particle_at(renderer, place).ok()?);
}
