//! The simulation plugin in a Bevy app with no window and no renderer.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use jostle::glam::DVec3;
use jostle::scene::Scene;
use jostle::system::Particle;
use jostle::viewer::{
    Action, Body, Failed, HostState, Observed, Pace, ParticleId, Playback, SceneStarted, Session, SimulationPlugin,
    SimulationSystems, Timeline, ViewerPlugin,
};
use jostle::{Device, ErrorKind};

use crate::common;

const LIQUID: &str = r#"(
    version: 1, units: Lj,
    species: { "A": (mass: 1) },
    particles: [Lattice(kind: Fcc, density: 0.8, repeat: (4, 4, 4), species: "A")],
    velocities: Temperature(1.5),
    forces: [LennardJones(cutoff: 2.5, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) })],
    run: [Langevin(steps: 90, dt: 0.005, temperature: 1.5, tau: 1), Nve(steps: 110, dt: 0.005)],
)"#;

const PAIR: &str = r#"(
    version: 1, units: Lj,
    box: (lengths: (20, 20, 20)),
    species: { "A": (mass: 1) },
    particles: [List(particles: [(species: "A", position: (5, 5, 5)), (species: "A", position: (6.5, 5, 5))])],
    forces: [LennardJones(cutoff: 2.5, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) })],
    run: [Nve(steps: 100, dt: 0.005)],
)"#;

fn lennard_jones(distance: f64) -> f64 {
    4.0 * (distance.powi(-12) - distance.powi(-6))
}

fn app(scene: &str, pace: Pace) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, SimulationPlugin::default().on(common::device()), ViewerPlugin::default()));
    app.world_mut().resource_mut::<Session>().start(Scene::parse(scene, "test.ron").unwrap()).unwrap();
    app.world_mut().resource_mut::<Playback>().pace = pace;
    app
}

/// Runs one frame, and checks the potential energy that it ends with.
#[track_caller]
fn assert_frame_ends_with(app: &mut App, potential: f64) {
    app.update();
    let session = app.world().resource::<Session>();
    assert!(session.error().is_none(), "{:?}", session.error());
    let seen = session.observation().unwrap().potential;
    assert!((seen - potential).abs() < 1e-5, "{seen} is not {potential}");
}

#[test]
fn an_app_and_the_run_command_reach_the_same_bits() {
    let mut app = app(LIQUID, Pace::Exactly(8));
    (0..25).for_each(|_| app.update());
    let seen = app.world().resource::<Session>().observation().unwrap();

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scene.ron"), LIQUID).unwrap();
    let mut command = common::jostle();
    let rows = common::json_lines(
        command.args(["run", "scene.ron", "--json", "--device", common::device_name()]).current_dir(&folder),
    );
    let row = &rows[rows.len() - 2];
    assert_eq!((seen.step, &row["step"]), (200, &200.into()));
    assert_eq!([seen.potential, seen.kinetic], ["potential", "kinetic"].map(|key| row[key].as_f64().unwrap()));
    assert_eq!(serde_json::json!(seen.virial), row["virial"]);
}

#[test]
fn a_system_rewrites_every_position_and_that_frames_energy_follows() {
    fn spread(mut host: ResMut<HostState>, mut frame: Local<f64>) {
        let positions = host.positions_mut().unwrap();
        positions[0] = DVec3::splat(3.0 * *frame);
        positions[1] = positions[0] + DVec3::Y * (1.0 + 0.2 * *frame);
        *frame += 1.0;
    }
    let mut app = app(PAIR, Pace::Exactly(0));
    app.world_mut().resource_mut::<HostState>().enabled = true;
    app.add_systems(Update, spread.in_set(SimulationSystems::Edit));
    for frame in 0..6 {
        assert_frame_ends_with(&mut app, lennard_jones(1.0 + 0.2 * f64::from(frame)));
    }
}

#[test]
fn a_host_that_changes_nothing_leaves_the_motion_alone() {
    let mut app = app(PAIR, Pace::Exactly(0));
    app.world_mut().resource_mut::<HostState>().enabled = true;
    app.update();
    // Side by side, the two cross the box's face together.
    app.world_mut().resource_mut::<HostState>().state_mut().unwrap().velocities.fill(DVec3::Z * 40.0);
    app.world_mut().resource_mut::<Playback>().pace = Pace::Exactly(25);
    (0..5).for_each(|_| app.update());
    let state = app.world().resource::<HostState>().state().unwrap();
    assert!((state.positions[0].z - 10.0).abs() < 1e-4 && state.images[0].z == 1, "{state:?}");

    let mut undisturbed = Scene::parse(PAIR, "test.ron").unwrap().start(&Device::Reference).unwrap();
    undisturbed.advance(125).unwrap();
    let expected = &undisturbed.system().unwrap().state;
    assert!((state.positions[0].x - expected.positions[0].x).abs() < 1e-4, "{state:?} {expected:?}");
    assert!((state.velocities[0].x - expected.velocities[0].x).abs() < 1e-3, "{state:?} {expected:?}");
}

#[test]
fn an_untouched_host_state_does_not_undo_a_direct_change() {
    fn part(mut session: ResMut<Session>) -> Result {
        Ok(session.simulation().unwrap().write_positions(&[DVec3::ONE, DVec3::new(3.0, 1.0, 1.0)])?)
    }
    let mut app = app(PAIR, Pace::Exactly(0));
    app.world_mut().resource_mut::<HostState>().enabled = true;
    app.add_systems(Update, part.in_set(SimulationSystems::Edit));
    assert_frame_ends_with(&mut app, lennard_jones(2.0));
}

/// Runs frames until the session passes `check`.
#[track_caller]
fn wait_until(app: &mut App, check: impl Fn(&Session) -> bool) {
    let start = Instant::now();
    while !check(app.world().resource::<Session>()) {
        assert!(start.elapsed().as_secs() < 180, "{:?}", app.world().resource::<Session>().error());
        std::thread::sleep(Duration::from_millis(20));
        app.update();
    }
}

#[test]
fn a_scene_is_loaded_again_when_its_wgsl_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let force = r#"forces: [WgslBonded(path: "flat.wgsl", terms: [(atoms: [1])]), "#;
    std::fs::write(folder.path().join("scene.ron"), PAIR.replace("forces: [", force)).unwrap();
    let save = |energy: &str| {
        let text = format!("fn bonded(term: Term) -> Outcome {{\n return Outcome({energy}, array(real3()));\n}}");
        std::fs::write(folder.path().join("flat.wgsl"), text).unwrap();
    };
    let shows = |energy: f64| {
        move |session: &Session| session.observation().is_some_and(|seen| seen.terms["WgslBonded"] == energy)
    };
    save("1.0");
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, SimulationPlugin::open(folder.path().join("scene.ron")).on(common::device())));
    wait_until(&mut app, shows(1.0));

    save("mistyped");
    wait_until(&mut app, |session| session.error().is_some_and(|error| error.message().contains("mistyped")));
    let session = app.world().resource::<Session>();
    assert!(session.error().unwrap().to_string().contains("flat.wgsl:2:") && !session.is_halted());

    save("25.0");
    wait_until(&mut app, shows(25.0));
    assert!(app.world().resource::<Session>().error().is_none());
}

#[test]
fn a_scene_that_cannot_start_halts_and_names_its_particles() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scene.ron"), PAIR.replace("6.5", "5")).unwrap();
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, SimulationPlugin::open(folder.path().join("scene.ron")).on(common::device())));
    wait_until(&mut app, Session::is_halted);
    assert_eq!(app.world().resource::<Session>().error().unwrap().particles(), [1, 2]);

    // A later mistake is not lost behind the failure.
    app.world_mut().resource_mut::<Session>().edit(|simulation| simulation.write_positions(&[]));
    app.update();
    let session = app.world().resource::<Session>();
    assert!(session.is_halted() && session.error().unwrap().kind() == ErrorKind::Input);
}

#[test]
fn entities_are_spawned_changed_and_despawned_within_a_frame() {
    let mut app = app(PAIR, Pace::Exactly(0));
    let pair = lennard_jones(1.5);
    let third = app.world_mut().spawn((Body(Particle::new(0, DVec3::new(3.8, 5.0, 5.0))), Transform::default())).id();
    let second = app.world_mut().spawn(ParticleId(2)).id();
    assert_frame_ends_with(&mut app, pair + lennard_jones(1.2));
    assert_eq!(app.world().get(third), Some(&ParticleId(3)));
    assert!((app.world().get::<Body>(second).unwrap().position.x - 6.5).abs() < 1e-6);

    app.world_mut().get_mut::<Body>(third).unwrap().position.x = 3.7;
    assert_frame_ends_with(&mut app, pair + lennard_jones(1.3));
    app.world_mut().despawn(second);
    assert_frame_ends_with(&mut app, lennard_jones(1.3));

    // The two that are left attract each other, and the entity follows.
    app.world_mut().resource_mut::<Playback>().pace = Pace::Exactly(20);
    app.update();
    assert!(app.world().get::<Transform>(third).unwrap().translation.x > 3.705);

    let misfit = app.world_mut().spawn(Body(Particle::new(7, DVec3::ZERO))).id();
    app.update();
    assert!(app.world().resource::<Session>().error().unwrap().message().contains("species 7"));
    assert!(app.world().get_entity(misfit).is_err() && app.world().get_entity(third).is_ok());
}

#[test]
fn moving_one_body_uploads_one_particle() {
    let large = LIQUID
        .replace("(4, 4, 4)", "(12, 12, 12)")
        .replace("Langevin(steps: 90, dt: 0.005, temperature: 1.5, tau: 1), ", "");
    let (mut app, mut twin) =
        (app(&large, Pace::Exactly(3)), Scene::parse(&large, "test.ron").unwrap().start(&Device::Reference).unwrap());
    let entities = [4000, 17].map(|id| app.world_mut().spawn(ParticleId(id)).id());
    app.update();
    let uploaded =
        |app: &mut App| app.world_mut().resource_mut::<Session>().simulation().unwrap().statistics().bytes_uploaded;
    let before = uploaded(&mut app);
    twin.advance(3).unwrap();
    let mut state = twin.system().unwrap().state.clone();
    for (entity, index) in entities.into_iter().zip([3999, 16]) {
        let mut body = app.world_mut().get_mut::<Body>(entity).unwrap();
        (body.position.x, body.velocity) = (body.position.x - 0.15, DVec3::Y * 9.0);
        (state.positions[index], state.velocities[index]) = (body.position, body.velocity);
    }
    app.update();
    // Less than a byte for each of the 6,912 particles, with all that the steps themselves send.
    assert!(uploaded(&mut app) - before < 6912, "{} bytes", uploaded(&mut app) - before);

    twin.write_state(state).and_then(|()| twin.advance(3)).unwrap();
    let (mut session, expected) = (app.world_mut().resource_mut::<Session>(), &twin.system().unwrap().state);
    let state = &session.simulation().unwrap().system().unwrap().state;
    for index in 0..6912 {
        let misses =
            [state.unwrapped(index) - expected.unwrapped(index), state.velocities[index] - expected.velocities[index]];
        assert!(misses.iter().all(|miss| miss.length() < 1e-3), "particle {index} is off by {misses:?}");
    }
}

#[test]
fn an_app_that_does_not_wait_talks_to_the_simulation_by_messages() {
    #[derive(Resource, Default)]
    struct Heard {
        starts: usize,
        steps: Vec<u64>,
        errors: Vec<String>,
    }
    fn listen(
        mut heard: ResMut<Heard>,
        mut starts: MessageReader<SceneStarted>,
        mut seen: MessageReader<Observed>,
        mut errors: MessageReader<Failed>,
    ) {
        heard.starts += starts.read().count();
        heard.steps.extend(seen.read().map(|seen| seen.step));
        heard.errors.extend(errors.read().map(|error| error.message().to_owned()));
    }
    let mut app = app(LIQUID, Pace::AtMost(5));
    app.init_resource::<Heard>().add_systems(Update, listen.after(SimulationSystems::Observe));
    let mut playback = app.world_mut().resource_mut::<Playback>();
    (playback.waits, playback.rewindable) = (false, true);
    wait_until(&mut app, |session| session.observation().is_some_and(|seen| seen.step > 20));

    app.world_mut().write_message(Action::Seek(0));
    wait_until(&mut app, |session| session.observation().is_some_and(|seen| seen.step == 0));
    app.world_mut().write_message(Action::SwitchForce("LenardJones".into(), false));
    wait_until(&mut app, |session| session.error().is_some());
    let (heard, timeline) = (app.world().resource::<Heard>(), app.world().resource::<Timeline>());
    assert!(heard.starts == 1 && heard.steps.len() > 2 && heard.errors[0].contains("did you mean `LennardJones`"));
    assert!(timeline.position == 0 && timeline.last > 0 && app.world().resource::<Playback>().paused);
}
