//! Rows that the device finds on its way are those that stopping at each would give.

use jostle::run::{Measurement, Options, Output, Records, Run};
use jostle::scene::Scene;
use jostle::{Observation, Request};

use super::{chains, state};
use crate::common::{device, scene};

/// What a run records, and how it ends.
fn run(scene: &Scene, outputs: &[Output]) -> (Records, jostle::Result<jostle::system::State>) {
    let (simulation, folder) = (scene.start(&device()).unwrap(), tempfile::tempdir().unwrap());
    let mut run = Run::start(simulation, outputs, Options::new(folder.path())).unwrap();
    let end = run.advance_to_end().and_then(|()| Ok(run.system()?.state.clone()));
    (run.take_records(), end)
}

#[test]
fn rows_and_stresses_have_the_same_bits_at_any_interval() {
    let stages = [
        "Nve(steps: 150, dt: 0.008)",
        "NoseHoover(steps: 150, dt: 0.008, temperature: (1.5, 2.5), tau: 0.4)",
        // The box shrinks so far that it is laid out anew.
        "Npt(steps: 400, dt: 0.005, temperature: 1.5, tau: 0.5, pressure: 60, tau_p: 2, compressibility: 0.05)",
    ];
    for stage in stages {
        let scene = chains(stage);
        let mut stopping = scene.start(&device()).unwrap();
        let mut expected: Vec<Observation> = vec![stopping.observe(Request::TOTALS).unwrap()];
        for _ in 0..stopping.last_step() {
            stopping.advance(1).unwrap();
            expected.push(stopping.observe(Request::TOTALS).unwrap());
        }
        for (rows, stresses) in [(1, 1), (9, 3), (50, 50), (40, 70)] {
            let outputs = [Output::thermo(rows), Output::measurement(Measurement::PressureTensor, "p.csv", stresses)];
            let (records, end) = run(&scene, &outputs);
            assert!(end.unwrap() == state(&mut stopping), "{stage} every {rows}");
            assert!(records.rows.iter().eq(expected.iter().step_by(rows as usize)), "{stage} every {rows}");
            let line = |row: &Observation| [&[row.step as f64, row.time], &row.pressure_tensor[..]].concat();
            let lines: Vec<_> = expected.iter().step_by(stresses as usize).map(line).collect();
            assert!(records.samples["p.csv"].rows == lines, "{stage} every {stresses}");
        }
    }
}

#[test]
fn a_run_that_fails_keeps_the_rows_before() {
    // The bond reaches its limit of 1.5 between steps 49 and 50.
    let scene = scene(
        r#"units: Lj, species: { "A": (mass: 1e9) }, box: (lengths: (10, 10, 10)), run: [Nve(steps: 100, dt: 0.01)],
        particles: [List(bonds: [(type: "b", atoms: (1, 2))], particles: [(species: "A", position: (1, 1, 1)),
            (species: "A", position: (2.005, 1, 1), velocity: (1, 0, 0))])],
        forces: [FeneBond(coeffs: { "b": (k: 30, r0: 1.5, epsilon: 1, sigma: 1) })]"#,
    );
    for (every, last) in [(1, 49), (5, 45), (7, 49)] {
        let (records, end) = run(&scene, &[Output::thermo(every)]);
        assert!(end.unwrap_err().to_string().contains("step 50"));
        assert!(records.rows.iter().map(|row| row.step).eq((0..=last).step_by(every as usize)), "every {every}");
    }
}
