//! The rows and summaries that `run` and `bench` print.

use std::fmt::Display;
use std::time::Instant;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;

use super::terminal::{self, significant};
use crate::error::Result;
use crate::run::{Estimate, Minimization, ReplicaSummary, StageSummary, StudySummary};
use crate::simulation::{Observation, Simulation};
use crate::system::{System, Units};

const COLUMNS: [&str; 7] = ["time", "temperature", "potential", "kinetic", "total", "pressure", "volume"];

/// How fast some steps went, and on what.
#[derive(Serialize)]
pub(super) struct Performance {
    pub device: String,
    pub precision: &'static str,
    pub atoms: usize,
    pub steps: u64,
    pub seconds: f64,
    pub steps_per_second: f64,
    /// There is none in reduced units, or if no time has passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ns_per_day: Option<f64>,
    pub gpu_bytes: u64,
    /// These two are there if space is divided among ranks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gpu_bytes_by_rank: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divisions: Option<u64>,
}

/// The moment from which steps are timed.
pub(super) struct Start {
    step: u64,
    time: f64,
    pub instant: Instant,
}

impl Start {
    pub fn now(simulation: &Simulation) -> Self {
        Self::at((simulation.step(), simulation.time()))
    }

    pub fn at((step, time): (u64, f64)) -> Self {
        Self { step, time, instant: Instant::now() }
    }
}

impl Performance {
    pub fn since(start: &Start, simulation: &Simulation) -> Self {
        Self::between(start, (simulation.step(), simulation.time()), simulation)
    }

    /// Up to this step and time, of replicas that are like `simulation`.
    pub fn between(start: &Start, (step, time): (u64, f64), simulation: &Simulation) -> Self {
        let (seconds, steps) = (start.instant.elapsed().as_secs_f64(), step.saturating_sub(start.step));
        let per_day = (time - start.time) * 86_400.0 / seconds.max(1e-9);
        let statistics = simulation.statistics();
        Self {
            device: simulation.device().name().to_owned(),
            precision: simulation.precision().name(),
            atoms: simulation.description().len(),
            steps,
            seconds,
            steps_per_second: if steps == 0 { 0.0 } else { steps as f64 / seconds.max(1e-9) },
            ns_per_day: simulation
                .description()
                .units
                .nanosecond()
                .filter(|_| per_day > 0.0)
                .map(|unit| per_day / unit),
            gpu_bytes: statistics.device_bytes.values().sum(),
            gpu_bytes_by_rank: statistics.bytes_by_rank,
            divisions: Some(statistics.divisions).filter(|&divisions| divisions > 0),
        }
    }
}

/// The last thing that `run` prints.
#[derive(Serialize)]
pub(super) struct Summary {
    #[serde(flatten)]
    pub performance: Performance,
    pub last_step: u64,
    /// Whether the run came to its end, rather than being stopped.
    pub complete: bool,
    pub minimizations: Vec<Minimization>,
    pub averages: Vec<StageSummary>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub params: IndexMap<String, f64>,
    #[serde(flatten)]
    pub study: Option<StudySummary>,
}

/// Prints for people, or for programs.
#[derive(Clone, Copy)]
pub(super) struct Report {
    json: bool,
    units: Units,
    dimensions: usize,
}

impl Report {
    pub fn new(json: bool, system: &System) -> Self {
        Self { json, units: system.units, dimensions: system.dimensions }
    }

    fn unit(self, column: &str) -> String {
        self.units.symbol_of(column, self.dimensions).unwrap_or_default()
    }

    pub fn header(self, has_replicas: bool) -> Result<()> {
        if self.json {
            return Ok(());
        }
        terminal::print(line("step", COLUMNS.map(String::from), has_replicas.then_some("replica")))?;
        self.units
            .symbols()
            .map_or(Ok(()), |_| terminal::print(line("", COLUMNS.map(|column| self.unit(column)), None::<&str>)))
    }

    pub fn rows(self, rows: &[Observation]) -> Result<()> {
        rows.iter().try_for_each(|row| self.row(row))
    }

    fn row(self, row: &Observation) -> Result<()> {
        let values = [row.time, row.temperature, row.potential, row.kinetic, row.total, row.pressure, row.volume];
        if !self.json {
            return terminal::print(line(row.step, values.map(|value| significant(value, 8)), row.replica));
        }
        let mut object = json!({ "step": row.step });
        COLUMNS.into_iter().zip(values).for_each(|(key, value)| object[key] = value.into());
        if let Some(conserved) = row.conserved {
            object["conserved"] = conserved.into();
        }
        if let Some(particles) = row.particles {
            object["particles"] = particles.into();
        }
        if let Some(replica) = row.replica {
            object["replica"] = replica.into();
        }
        for (key, values) in [("params", &row.params), ("variables", &row.variables), ("derivatives", &row.derivatives)]
        {
            if !values.is_empty() || (key == "params" && row.replica.is_some()) {
                object[key] = json!(values);
            }
        }
        object["terms"] = json!(row.terms);
        object["virial"] = json!(row.virial);
        terminal::print(object)
    }

    pub fn summary(self, summary: &Summary) -> Result<()> {
        let missed = |each: &&Minimization| !each.converged && each.tolerance > 0.0;
        for minimization in summary.minimizations.iter().filter(missed) {
            terminal::notice(format_args!("warning: {}", outcome(minimization)));
        }
        for (number, replica) in summary.study.iter().flat_map(|study| study.replicas.iter().enumerate()) {
            replica
                .minimizations
                .iter()
                .filter(missed)
                .for_each(|each| terminal::notice(format_args!("warning: replica {number}: {}", outcome(each))));
        }
        if self.json {
            return terminal::print(json!({ "summary": summary }));
        }
        summary.minimizations.iter().try_for_each(|each| terminal::print(format_args!("\n{}.", outcome(each))))?;
        match &summary.study {
            Some(study) => self.study(study),
            None => summary.averages.iter().try_for_each(|stage| self.means(stage, &values(&summary.params))),
        }?;
        let copies = summary.study.as_ref().map(|study| format!("{} × ", study.replicas.len())).unwrap_or_default();
        let Performance { device, precision, atoms, steps, seconds, steps_per_second, ns_per_day, .. } =
            &summary.performance;
        let daily = ns_per_day.map(|rate| format!(", {} ns/day", significant(rate, 3))).unwrap_or_default();
        let (seconds, rate) = (significant(*seconds, 3), significant(*steps_per_second, 3));
        terminal::print(format_args!(
            "\n{steps} steps of {copies}{atoms} atoms in {seconds} s, {rate} steps/s{daily}, on {device} in {precision} precision"
        ))
    }
}

fn line(step: impl Display, cells: [String; 7], replica: Option<impl Display>) -> String {
    let replica = replica.map(|own| format!(" {own:>7}")).unwrap_or_default();
    cells.iter().fold(format!("{step:>10}"), |line, cell| format!("{line} {cell:>14}")) + &replica
}

fn outcome(minimization: &Minimization) -> String {
    let &Minimization { stage, steps, converged, largest_force, tolerance } = minimization;
    let (force, limit) = (significant(largest_force, 3), significant(tolerance, 3));
    let verdict = match converged {
        true => format!("converged in {steps} steps: the largest force is {force}, under the tolerance of {limit}"),
        false if tolerance > 0.0 => {
            format!("has not converged in {steps} steps: the largest force is {force}, over the tolerance of {limit}")
        }
        false => format!("has no tolerance to converge to: after {steps} steps the largest force is {force}"),
    };
    format!("Minimize, stage {stage}, {verdict}")
}

/// Such as ", T = 0.5".
fn values(params: &IndexMap<String, f64>) -> String {
    params.iter().map(|(name, value)| format!(", {name} = {value}")).collect()
}

impl Report {
    fn estimate(self, label: &str, name: &str, estimate: &Estimate) -> Vec<String> {
        let error = estimate.error.map_or("?".to_owned(), |error| significant(error, 2));
        let time = estimate
            .correlation_time
            .map(|time| format!("correlation time {} {}", significant(time, 2), self.unit("time")));
        vec![
            format!("  {label}"),
            significant(estimate.mean, 7),
            format!("± {error}"),
            self.unit(name),
            time.unwrap_or_default().trim_end().to_owned(),
        ]
    }

    /// `whose` ends the heading.
    fn means(self, stage: &StageSummary, whose: &str) -> Result<()> {
        // Two files may have columns of the same name.
        let label = |file: &str, name: &str| {
            if stage.measurements.len() > 1 { format!("{file}: {name}") } else { name.to_owned() }
        };
        let measured = stage
            .measurements
            .iter()
            .flat_map(|(file, means)| means.iter().map(move |(name, mean)| (label(file, name), name, mean)));
        let estimates: Vec<_> =
            stage.means.iter().map(|(name, mean)| (name.clone(), name, mean)).chain(measured).collect();
        let rows: Vec<_> =
            estimates.iter().map(|(label, name, estimate)| self.estimate(label, name, estimate)).collect();
        let caveat = match estimates.iter().any(|(.., estimate)| estimate.error.is_none()) {
            true => "\n  ? The stage is too short to give an error, or the quantity has not settled.",
            false => "",
        };
        let StageSummary { stage, dynamics, samples, .. } = stage;
        let whose = terminal::printable(whose);
        terminal::print(format_args!(
            "\nMeans of stage {stage}, {dynamics}, with {samples} rows{whose}:\n{}{caveat}",
            terminal::table(&rows, 1)
        ))
    }

    /// The means of the last stage for each set of parameters, and then what takes them all.
    fn study(self, study: &StudySummary) -> Result<()> {
        let copies = study.replicas.len() / study.combined.len().max(1);
        let (sets, whose) = if study.combined.is_empty() {
            (&study.replicas, String::new())
        } else {
            (&study.combined, format!(" of {copies} replicas"))
        };
        for ReplicaSummary { params, averages, .. } in sets {
            averages.last().map_or(Ok(()), |stage| self.means(stage, &(whose.clone() + &values(params))))?;
        }
        if let Some(exchange) = &study.exchange {
            let shares: Vec<String> = exchange
                .acceptance
                .iter()
                .map(|share| share.map_or("-".to_owned(), |share| format!("{:.0}%", 100.0 * share)))
                .collect();
            let trips: u64 = exchange.round_trips.iter().sum();
            terminal::print(format_args!(
                "\nExchange between neighbours: {} accepted, and {trips} round trips",
                shares.join(", ")
            ))?;
        }
        for (file, results) in &study.results {
            let rows: Vec<_> = results.iter().map(|(name, estimate)| self.estimate(name, name, estimate)).collect();
            terminal::print(format_args!(
                "\nFrom the first window to the last, in {}:\n{}",
                terminal::printable(file),
                terminal::table(&rows, 1)
            ))?;
        }
        Ok(())
    }
}
