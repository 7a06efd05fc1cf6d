//! Builds a scene once for each of its `replicas`.

use std::sync::Arc;

use super::built::{ReplicaScenes, Scene};
use super::spec::{self, MOST_REPLICAS, MeasurementKind, Overrides, Replicas, Source, Spec};
use crate::error::{Error, Result, suggestion};
use crate::memory;
use crate::run::{self, Measurement, Output, Windows};
use crate::simulation::Window;

/// What a replica's scene and its simulation take on the host for each particle, about.
const BYTES_EACH: f64 = 600.0;

/// `build` makes the scene of `spec` with other values. `source` is that of `spec`, which was read under `overrides`.
pub(super) fn build(
    (spec, source): (&Spec, &Source),
    given: &Replicas,
    overrides: &Overrides,
    build: impl Fn(&Overrides) -> Result<Scene>,
) -> Result<Scene> {
    let sets = check(spec, source, given, overrides)?;
    let (count, mut scenes) = (sets * given.count as usize, Vec::<Scene>::new());
    let is_of_windows = |output: &spec::Output| matches!(output, spec::Output::Measurement(own) if matches!(own.kind, MeasurementKind::FreeEnergy(_) | MeasurementKind::Pmf(_)));
    // Replicas that stand in for each other need the same particles, whatever a builder leaves to chance.
    let trades = given.exchange.is_some() || spec.output.iter().any(is_of_windows);
    for number in 0..count {
        let seed = spec.seed.wrapping_add(number as u64);
        let mut own =
            Overrides { motion_seed: Some(seed), ..overrides.clone().seed(if trades { spec.seed } else { seed }) };
        own.params
            .extend(given.params.iter().map(|(name, values)| (name.clone(), values[number / given.count as usize])));
        let scene = build(&own).map_err(|error| if number == 0 { error } else { error.in_replica(number) })?;
        let (particles, first) = (scene.system.len(), scenes.first().map(|first| first.system.len()));
        if let Some(first) = first.filter(|&first| first != particles) {
            let message = format!(
                "replica {number} has {particles} particles and replica 0 has {first}, but all need the same number"
            );
            return Err(
                source.blame(if given.params.is_empty() { given } else { &given.params }, Error::input(message))
            );
        } else if first.is_none() {
            let bytes = BYTES_EACH * (count * particles) as f64;
            memory::check(bytes, format_args!("{count} replicas of {particles} particles"))
                .map_err(|error| source.blame(given, error))?;
        }
        scenes.push(scene);
    }
    give_windows(&mut scenes, given.count as usize);
    let members: Vec<_> = scenes.iter().map(Scene::as_member).collect();
    run::check_replicas(&members, given.exchange).map_err(|error| source.blame(given, error))?;
    let mut first = scenes[0].clone();
    first.view.sliders.retain(|name, _| !given.params.contains_key(name));
    Ok(Scene {
        replicas: Some(ReplicaScenes { scenes, copies: given.count as usize, exchange: given.exchange }),
        ..first
    })
}

/// Gives the number of sets of parameters.
fn check(spec: &Spec, source: &Source, given: &Replicas, overrides: &Overrides) -> Result<usize> {
    let sets = given.params.first().map_or(1, |(_, values)| values.len());
    for (name, values) in &given.params {
        let refuse = |part, message: String| Err(source.blame(part, Error::input(message)));
        if !spec.params.contains_key(name) {
            let advice = suggestion(name, spec.params.keys().map(String::as_str));
            return refuse(name, format!("`{name}` is not among the scene's `params`{advice}"));
        } else if overrides.params.contains_key(name) {
            return refuse(name, format!("the replicas give `{name}` its values, so it cannot be set as well"));
        } else if values.is_empty() {
            return Err(source.expected(values, "at least one value"));
        } else if values.len() != sets {
            return refuse(values, format!("`{name}` has {} values, but the list before it has {sets}", values.len()));
        }
    }
    if sets as u64 * given.count > MOST_REPLICAS {
        return Err(source.blame(given, Error::input(format!("there can be at most {MOST_REPLICAS} replicas"))));
    } else if given.exchange.is_some() && (sets < 2 || given.count > 1) {
        let message = "`exchange` needs `params` with two or more values, and one replica for each";
        return Err(source.blame(&given.exchange, Error::input(message)));
    }
    Ok(sets)
}

/// Tells each measurement of free energies the conditions of every set of so many `copies`.
fn give_windows(scenes: &mut [Scene], copies: usize) {
    let mut all = None;
    for number in 0..scenes.len() {
        for place in 0..scenes[number].outputs.len() {
            if let Output::Measurement { measurement: Measurement::FreeEnergy { .. }, .. } =
                scenes[number].outputs[place]
            {
                let window = |scene: &Scene| Window::new(&scene.system, &scene.stages);
                let all =
                    all.get_or_insert_with(|| Windows(Arc::new(scenes.iter().step_by(copies).map(window).collect())));
                if let Output::Measurement { measurement: Measurement::FreeEnergy { windows, .. }, .. } =
                    &mut scenes[number].outputs[place]
                {
                    *windows = all.clone();
                }
            }
        }
    }
}
