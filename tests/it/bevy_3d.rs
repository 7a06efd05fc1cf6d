//! The particles in an app's own 3D scene, drawn to an image with no window.

use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use bevy::camera::{Camera3dDepthLoadOp, RenderTarget, ScalingMode};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use jostle::scene::Scene;
use jostle::viewer::{Particles3d, Particles3dPlugin, Session, SimulationPlugin};

use crate::common;

const SIDE: u32 = 200;

/// Once it is halved, the red sphere has a radius of 1 at the world's origin, and the blue one is beside and behind it.
const SPHERES: &str = r##"(
    version: 1, units: Lj, box: (lengths: (20, 20, 20), origin: (-10, -10, -10)),
    species: { "R": (mass: 1, radius: 2, color: "#ff0000"), "B": (mass: 1, radius: 2, color: "#0000ff") },
    particles: [List(particles: [(species: "R", position: (4, 0, 0)), (species: "B", position: (6, 0, -6))])],
)"##;

/// Draws until the numbers of red and of blue pixels pass `check`.
#[track_caller]
fn wait_to_see(app: &mut App, image: &Handle<Image>, check: impl Fn([f32; 2]) -> bool) {
    let (start, (sender, pictures)) = (Instant::now(), channel());
    loop {
        let sender = sender.clone();
        app.world_mut().spawn(Screenshot::image(image.clone())).observe(move |shot: On<ScreenshotCaptured>| {
            sender.send(shot.image.data.clone().unwrap()).ok();
        });
        let bytes = loop {
            app.update();
            assert!(start.elapsed().as_secs() < 180, "{:?}", app.world().resource::<Session>().error());
            if let Ok(bytes) = pictures.recv_timeout(Duration::from_millis(10)) {
                break bytes;
            }
        };
        let count =
            |own: usize| bytes.chunks(4).filter(|pixel| pixel[own] > pixel[2 - own].saturating_add(30)).count() as f32;
        if check([count(0), count(2)]) {
            return;
        }
        assert!(start.elapsed().as_secs() < 90, "{} red and {} blue pixels", count(0), count(2));
    }
}

#[test]
fn particles_have_their_place_and_their_depth_under_an_apps_camera() {
    let plugins = DefaultPlugins
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .disable::<WinitPlugin>()
        .disable::<LogPlugin>();
    let mut app = App::new();
    app.add_plugins((plugins, SimulationPlugin::default().on(common::device()), Particles3dPlugin::default()));
    app.finish();
    app.cleanup();
    let world = app.world_mut();
    world.resource_mut::<Session>().start(Scene::parse(SPHERES, "test.ron").unwrap()).unwrap();
    world.insert_resource(ClearColor(Color::BLACK));
    let image = world.resource_mut::<Assets<Image>>().add(Image::new_target_texture(
        SIDE,
        SIDE,
        TextureFormat::Rgba8UnormSrgb,
        None,
    ));
    world.spawn((Particles3d, Transform::from_xyz(-2.0, 0.0, 0.0).with_scale(Vec3::splat(0.5))));
    let parallel = OrthographicProjection {
        scaling_mode: ScalingMode::Fixed { width: 5.0, height: 5.0 },
        near: 0.0,
        far: 20.0,
        ..OrthographicProjection::default_3d()
    };
    let place = Transform::from_xyz(0.0, 0.0, 10.0);
    let camera =
        (Camera3d::default(), Projection::from(parallel), place, Tonemapping::None, RenderTarget::from(image.clone()));
    let camera = world.spawn(camera).id();

    // Two unit discs that are one radius apart share 39% of each.
    let disc = std::f32::consts::PI * (SIDE as f32 / 5.0).powi(2);
    let is_near = |found: f32, expected: f32| (found - expected).abs() < 0.03 * disc;
    wait_to_see(&mut app, &image, |[red, blue]| is_near(red, disc) && is_near(blue, 0.609 * disc));

    // An opaque plane at z = 0.6, as its depth alone, leaves a cap of the red sphere whose radius is 0.8.
    app.world_mut().get_mut::<Camera3d>(camera).unwrap().depth_load_op = Camera3dDepthLoadOp::Clear(1.0 - 9.4 / 20.0);
    wait_to_see(&mut app, &image, |[red, blue]| is_near(red, 0.64 * disc) && blue == 0.0);

    // From 3 away a unit sphere has an angular radius whose tangent is 1/√8.
    let perspective = PerspectiveProjection { fov: 90_f32.to_radians(), ..default() };
    app.world_mut().entity_mut(camera).insert((
        Camera3d::default(),
        Projection::from(perspective),
        Transform::from_xyz(0.0, 0.0, 3.0),
    ));
    wait_to_see(&mut app, &image, |[red, _]| is_near(red, std::f32::consts::PI * (SIDE as f32 / 2.0).powi(2) / 8.0));
}
