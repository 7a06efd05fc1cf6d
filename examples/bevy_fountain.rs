//! A fountain whose drops are Bevy entities: `cargo run --release --example bevy_fountain`.

use bevy::prelude::*;
use jostle::glam::DVec3;
use jostle::scene::Scene;
use jostle::system::Particle;
use jostle::viewer::{Body, Session, SimulationPlugin, SimulationSystems, ViewerPlugin};

const SCENE: &str = r#"(
    version: 1, title: "Fountain", units: Lj, dimensions: 2,
    box: (lengths: (80, 60), periodic: (true, false)),
    species: { "drop": (mass: 1, radius: 0.5) },
    particles: [List(particles: [(species: "drop", position: (40, 30))])],
    forces: [
        Soft(cutoff: 1, coeffs: { ("drop", "drop"): (a: 200) }),
        CustomExternal(energy: "mass * y1 + 50 * max(1 - y1, 0)^2"),
    ],
    run: [Langevin(steps: 1000, dt: 0.005, temperature: 0.01, tau: 40)],
    view: (color_by: Speed, steps_per_frame: 20),
)"#;

/// The simulated time at which a drop left the nozzle.
#[derive(Component)]
struct Born(f64);

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, SimulationPlugin::default(), ViewerPlugin::default()))
        .add_systems(Startup, start)
        .add_systems(Update, spout.in_set(SimulationSystems::Edit))
        .run()
}

fn start(mut session: ResMut<Session>) -> Result {
    Ok(session.start(Scene::parse(SCENE, "fountain.ron")?)?)
}

fn spout(mut commands: Commands, session: Res<Session>, drops: Query<(Entity, &Born)>, mut last: Local<f64>) {
    let Some(now) = session.observation().map(|seen| seen.time).filter(|now| (now - *last).abs() > 0.12) else {
        return;
    };
    *last = now;
    let mut drop = Particle::new(0, DVec3::new(40.0, 20.0, 0.0));
    drop.velocity = DVec3::new(2.0 * now.sin(), 8.5, 0.0);
    commands.spawn((Body(drop), Born(now)));
    for (entity, _) in drops.iter().filter(|(_, born)| now - born.0 > 150.0) {
        commands.entity(entity).despawn();
    }
}
