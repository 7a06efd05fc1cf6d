//! Runs with outputs, measurements and checkpoints, of a system that no file describes.

use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering;

use jostle::run::{
    Estimate, Measurement, Minimization, Options, Output, Plan, Records, Run, Spacing, StageSummary, Stages, Summary,
    Table, restore,
};
use jostle::system::{PairCoefficients, PairForce, SpeciesPairs};

use super::*;

const FILES: [&str; 6] = ["thermo.csv", "all.gsd", "half.xyz", "msd.csv", "rdf.csv", "profile.csv"];

/// 27 particles on a grid, of which the selection `half` holds 14.
fn grid() -> System {
    let mut system = System::new(Units::Lj, SimulationBox::new(DVec3::splat(3.6)));
    system.species.push(Species::new("Ar", 1.0));
    for index in 0..27 {
        let cell = DVec3::new((index % 3).into(), (index / 3 % 3).into(), (index / 9).into());
        system.add_particle(Particle::new(0, 1.2 * cell));
    }
    let pairs = SpeciesPairs::from_fn(1, |_, _| PairCoefficients::new(1.7, Vec::new()));
    system.forces.push(Force::new("pair", Interaction::Pair(PairForce::new("4*(r^-12 - r^-6)", &[], pairs))));
    system.add_selection("half", |_, index| index % 2 == 0).unwrap();
    system
}

fn stages() -> Vec<Stage> {
    vec![Stage::new(Dynamics::langevin(1.0, 0.1), 20, 0.004), Stage::new(Dynamics::nose_hoover(1.0, 0.2), 20, 0.004)]
}

fn simulation(device: &Device) -> Simulation {
    Simulation::new(grid(), stages(), device, Precision::Mixed).unwrap()
}

fn outputs() -> jostle::Result<Vec<Output>> {
    let (half, sparse) = (grid().selection("half").unwrap(), Spacing::Logarithmic { per_decade: 1, cycle: None });
    Ok(vec![
        Output::thermo_file("thermo.csv", 5),
        Output::trajectory("all.gsd", 10).with_per_atom()?,
        Output::trajectory("half.xyz", sparse).with_selection(half)?,
        Output::measurement(Measurement::msd(), "msd.csv", 10).with_start(10)?,
        Output::measurement(Measurement::rdf(1.5, 6, Stages::Latest), "rdf.csv", 5),
        Output::measurement(Measurement::density_profile(2, 3, Stages::Only(0)), "profile.csv", 5),
        Output::checkpoint("run.checkpoint", 1000),
    ])
}

fn start(device: &Device, options: Options) -> jostle::Result<Run> {
    Run::start(simulation(device), &outputs()?, options)
}

fn resuming(folder: &Path) -> Options {
    Options::new(folder).resume(folder.join("run.checkpoint"))
}

fn complete(mut run: Run) -> jostle::Result<Summary> {
    run.advance_to_end()?;
    run.finish()
}

fn steps(records: &Records) -> Vec<u64> {
    records.rows.iter().map(|row| row.step).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: jostle::Result<T>, reason: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == ErrorKind::Input && error.to_string().contains(reason), "{error}");
}

#[test]
fn a_run_hands_back_what_it_writes() -> jostle::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let Summary { last_step, complete, averages, tables, records, warnings, .. } =
        complete(start(&Device::Reference, Options::new(folder.path()))?)?;
    assert!(last_step == 40 && complete && warnings.is_empty());
    assert_eq!(steps(&records), [0, 5, 10, 15, 20, 25, 30, 35, 40]);
    assert_eq!(records.samples["msd.csv"].column("step"), Some(vec![10.0, 20.0, 30.0, 40.0]));
    assert_eq!(tables.keys().collect::<Vec<_>>(), ["rdf.csv", "profile.csv"]);
    for (name, Table { columns, rows, .. }) in tables.iter().chain(&records.samples) {
        let text = fs::read_to_string(folder.path().join(name)).unwrap();
        let numbers = |line: &str| line.split(',').map(|field| field.parse().unwrap()).collect::<Vec<f64>>();
        assert_eq!(text.lines().next().unwrap(), columns.join(","));
        assert_eq!(text.lines().skip(1).map(numbers).collect::<Vec<_>>(), *rows);
    }
    let StageSummary { stage, dynamics, samples, means, .. } = &averages[1];
    let Estimate { mean, error, .. } = means["potential"];
    assert_eq!((*stage, *dynamics, *samples, error), (2, stages()[1].dynamics.name(), 4, None));
    assert!(near(mean, records.rows[5..].iter().map(|row| row.potential).sum::<f64>() / 4.0));
    assert_eq!(jostle::formats::read(folder.path().join("half.xyz"), &Default::default())?.system.len(), 14);
    Ok(())
}

#[test]
fn a_run_built_in_code_resumes_bit_for_bit() -> jostle::Result<()> {
    for device in [Device::Reference, Device::from(gpu().clone())] {
        let [whole, broken] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let unbroken = complete(start(&device, Options::new(whole.path()))?)?;

        let mut run = start(&device, Options::new(broken.path()))?;
        run.advance(13)?;
        run.checkpoint()?;
        run.advance(9)?;
        assert_eq!(steps(&run.take_records()), [0, 5, 10, 15, 20]);
        drop(run);
        let mut run = start(&device, resuming(broken.path()).steps(27))?;
        assert_eq!((run.simulation().step(), run.last_step(), run.notices()), (13, 27, &[][..]));
        run.advance(1000)?;
        assert_eq!(steps(&run.finish()?.records), [13, 15, 20, 25, 27]);
        let resumed = complete(start(&device, resuming(broken.path()))?)?;

        assert!(resumed.averages == unbroken.averages && resumed.tables == unbroken.tables);
        assert_eq!(resumed.records.rows.last(), unbroken.records.rows.last());
        for name in FILES {
            assert!(
                fs::read(whole.path().join(name)).unwrap() == fs::read(broken.path().join(name)).unwrap(),
                "{name}"
            );
        }
        let mut later = simulation(&device);
        assert!(restore(&mut later, whole.path().join("run.checkpoint"))?);
        assert_eq!(Some(&later.observe(Request::TOTALS)?), unbroken.records.rows.last());
    }
    Ok(())
}

#[test]
fn another_thread_stops_a_run() -> jostle::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let options = Options::new(folder.path()).steps(u64::MAX);
    let (stop, log) = (options.stop.clone(), folder.path().join("thermo.csv"));
    let mut run = start(&Device::Reference, options)?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while fs::read_to_string(&log).unwrap().lines().count() < 4 {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            stop.store(true, Ordering::Relaxed);
        });
        run.advance_to_end()
    })?;
    let stopped_at = run.simulation().step();
    run.advance_briefly()?;
    assert!(stopped_at >= 10 && run.simulation().step() == stopped_at && run.is_stopped() && !run.is_done());
    stop.store(false, Ordering::Relaxed);
    run.advance(3)?;
    assert!(!run.finish()?.complete);
    assert_eq!(start(&Device::Reference, resuming(folder.path()))?.simulation().step(), stopped_at + 3);
    Ok(())
}

#[test]
fn a_run_is_read_and_changed_on_its_way() -> jostle::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let mut run = start(&Device::Reference, Options::new(folder.path()))?;
    run.advance(10)?;
    assert!(run.averages()[0].samples == 2 && run.tables()["rdf.csv"].rows.len() == 6);
    let mut state = run.system()?.state.clone();
    state.velocities.fill(DVec3::ZERO);
    run.write_state(state)?;
    assert_eq!(run.observe(Request::TOTALS)?.kinetic, 0.0);
    run.finish()?;
    assert_refused(run.advance(1), "has been finished");
    assert_eq!(start(&Device::Reference, resuming(folder.path()))?.take_records().rows[0].kinetic, 0.0);

    // A simulation that has moved on takes further runs, but no checkpoint could rebuild it.
    let mut simulation = run.into_simulation();
    simulation.try_edit(|system| system.remove_particles(&[1]))?;
    let mut run = Run::start(simulation, &[Output::thermo(20)], Options::default())?;
    assert_refused(run.checkpoint(), "no `Checkpoint` output");
    run.advance_to_end()?;
    assert_eq!(steps(&run.finish()?.records), [10, 20, 40]);
    let mut simulation = run.into_simulation();
    assert_refused(restore(&mut simulation, folder.path().join("run.checkpoint")), "a new simulation");
    assert_refused(
        Run::start(simulation, &[Output::checkpoint("b", 5)], Options::new(folder.path())),
        "a new simulation",
    );
    Ok(())
}

#[test]
fn a_run_that_has_failed_keeps_its_last_checkpoint() -> jostle::Result<()> {
    let (folder, mut stages) = (tempfile::tempdir().unwrap(), stages());
    stages[1].dt = 50.0;
    let simulation = Simulation::new(grid(), stages, &Device::Reference, Precision::Mixed)?;
    let outputs = [Output::thermo(10), Output::checkpoint("run.checkpoint", 15)];
    let mut run = Run::start(simulation, &outputs, Options::new(folder.path()))?;
    let error = run.advance_to_end().unwrap_err();
    assert!(error.kind() == ErrorKind::Run && run.finish().unwrap_err().message() == error.message());
    assert_eq!(steps(&run.take_records()), [0, 10, 20]);
    drop(run);
    let resumed = Run::start(self::simulation(&Device::Reference), &outputs, resuming(folder.path()))?;
    assert_eq!(resumed.simulation().step(), 15);
    Ok(())
}

#[test]
fn a_scene_runs_with_its_own_outputs() -> jostle::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, checkpoint) = (folder.path().join("pair.ron"), folder.path().join("run.checkpoint"));
    let ending = r#"Minimize(steps: 900, tolerance: 0.01)], output: [Checkpoint(path: "run.checkpoint", every: 7)]"#;
    fs::write(&path, PAIR.replace("Nve(steps: 100, dt: 0.001)]", ending)).unwrap();
    let mut scene = Scene::load(&path)?;
    scene.check_outputs(folder.path())?;
    complete(scene.run(&Device::Reference, Options::new(folder.path()).steps(3))?)?;
    assert_refused(scene.plan(Options::new(folder.path())), "there is output already");
    drop(scene.plan(Options::new(folder.path()).overwrite())?);

    let summary =
        complete(Scene::load_to_resume(&path, checkpoint)?.run(&Device::Reference, resuming(folder.path()))?)?;
    let Minimization { stage, steps, converged, largest_force, tolerance, .. } = summary.minimizations[0];
    assert!(stage == 1 && steps == summary.last_step && converged && largest_force < tolerance);
    scene.outputs.push(Output::thermo_file(&path, 1));
    assert_refused(scene.check_outputs(folder.path()), "is the input");
    Ok(())
}

#[test]
fn bad_outputs_are_refused_before_any_file_is_made() -> jostle::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let plan =
        |outputs: &[Output]| Plan::new(&grid(), &stages(), outputs, &[], Options::new(folder.path().join("out")));
    let measure = |measurement| Output::measurement(measurement, "a.csv", 1);
    let foreign = grid().add_selection("another", |_, _| true)?;
    for (output, reason) in [
        (Output::thermo(0), "output 2: `every` must be at least 1"),
        (Output::checkpoint("..", 1), "names no file"),
        (Output::trajectory("a.mp4", 1), "names no format"),
        (Output::trajectory("a.xyz", Spacing::Logarithmic { per_decade: 0, cycle: None }), "(`a.xyz`): `per_decade`"),
        (Output::trajectory("a.xyz", Spacing::Logarithmic { per_decade: 1, cycle: Some(0) }), "`cycle`"),
        (Output::trajectory("a.xyz", 1).with_selection(foreign)?, "not one of this system's"),
        (Output::thermo_file("./log.csv", 1), "two outputs write"),
        (measure(Measurement::rdf(f64::NAN, 5, Stages::All)), "cutoff"),
        (measure(Measurement::rdf(1.0, usize::MAX, Stages::All)), "bins"),
        (measure(Measurement::rdf(1.0, 5, Stages::Only(2))), "no stage has the index 2"),
        (measure(Measurement::density_profile(3, 5, Stages::All)), "no such axis"),
        (measure(Measurement::Gyration), "cannot measure `a.csv`"),
        (measure(Measurement::BondLength), "cannot measure `a.csv`"),
        (measure(Measurement::NematicOrder), "cannot measure `a.csv`"),
        (measure(Measurement::PressureTensor).with_selection(grid().selection("half").unwrap())?, "no selection"),
    ] {
        assert_refused(plan(&[Output::thermo_file("log.csv", 1), output]), reason);
    }
    assert_refused(Output::thermo(1).with_selection(foreign), "`selection`");
    assert_refused(Output::thermo(1).with_per_atom(), "`per_atom`");
    assert_refused(Output::thermo(1).with_start(1), "`start`");
    assert_refused(grid().add_selection("half", |_, _| true), "already");
    assert_refused(plan(&outputs()?)?.start(Scene::parse(PAIR, "pair.ron")?.start(&Device::Reference)?), "planned for");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    Ok(())
}
