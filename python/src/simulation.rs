//! One simulation, which becomes a run at its first step.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, TryLockError};

use jostle::run::{Options, Records, Run, Table};
use jostle::scene::spec::Spec;
use jostle::system::{Force, Interaction, Particle, State};
use jostle::{Observation, Painter, Request};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use serde_json::json;

use crate::frame::{self, Array, Bounds, Given, flat, vectors};
use crate::scene::{Scene, TEXT};
use crate::{function, raise, refuse};

enum Phase {
    /// It has touched no file.
    Fresh(Box<jostle::Simulation>),
    Running(Box<Run>),
}

/// Evaluates `$call` on whichever of the two it is.
macro_rules! either {
    ($phase:expr, |$own:ident| $call:expr) => {
        match $phase {
            Phase::Fresh($own) => $call,
            Phase::Running($own) => $call,
        }
    };
}

impl Phase {
    fn simulation(&self) -> &jostle::Simulation {
        match self {
            Self::Fresh(simulation) => simulation,
            Self::Running(run) => run.simulation(),
        }
    }
}

/// A picture's size, and the text that has its view.
type Wanted = ([u32; 2], Option<String>);

struct Inner {
    /// It is lost if its run fails to start.
    phase: Option<Phase>,
    painter: Option<(Wanted, Painter)>,
}

#[pyclass(frozen)]
pub struct Simulation {
    scene: jostle::scene::Scene,
    inner: Mutex<Inner>,
}

/// By name: the names of the columns, and the rows one after the other.
pub type Tables<'py> = Vec<(String, Vec<String>, Array<'py>)>;
/// The totals as JSON, and each particle's force, torque, energy and virial.
pub type Observed<'py> = (String, [Array<'py>; 4]);

pub fn tables<'py>(py: Python<'py>, all: impl IntoIterator<Item = (String, Table)>) -> Tables<'py> {
    all.into_iter().map(|(name, table)| (name, table.columns, table.rows.concat().into_pyarray(py))).collect()
}

pub fn request(forces: bool, per_atom: bool) -> Request {
    if per_atom {
        Request::EVERYTHING
    } else if forces {
        Request::FORCES
    } else {
        Request::TOTALS
    }
}

pub fn observed(py: Python, mut seen: Observation) -> Observed {
    use std::mem::take;
    let (energy, virial) = (take(&mut seen.atom_energy), take(&mut seen.atom_virial).into_flattened());
    let arrays = [
        flat(py, take(&mut seen.forces)),
        flat(py, take(&mut seen.torques)),
        energy.into_pyarray(py),
        virial.into_pyarray(py),
    ];
    (json!(seen).to_string(), arrays)
}

pub fn options(out: PathBuf, overwrite: bool, resume: Option<PathBuf>) -> Options {
    let mut options = Options::new(out);
    (options.overwrite, options.resume) = (overwrite, resume);
    options
}

impl Simulation {
    /// Does `work` without the interpreter's lock, which another thread or a force's function may need meanwhile.
    fn with_inner<T: Send>(&self, py: Python, work: impl FnOnce(&mut Inner) -> PyResult<T> + Send) -> PyResult<T> {
        let broken = || refuse("the simulation cannot go on after an internal error");
        py.detach(|| match self.inner.try_lock() {
            Ok(mut inner) => work(&mut inner),
            Err(TryLockError::WouldBlock) if function::IS_CALLING.get() => {
                Err(refuse("a force's function cannot use the simulation that calls it"))
            }
            Err(_) => work(&mut *self.inner.lock().map_err(|_| broken())?),
        })
    }

    fn with<T: Send>(&self, py: Python, work: impl FnOnce(&mut Phase) -> jostle::Result<T> + Send) -> PyResult<T> {
        self.with_inner(py, |inner| work(inner.phase.as_mut().ok_or_else(lost)?).map_err(raise))
    }

    /// Gives the default before the run has started.
    fn with_run<T: Send + Default>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Run) -> jostle::Result<T> + Send,
    ) -> PyResult<T> {
        self.with(py, |phase| if let Phase::Running(run) = phase { work(run) } else { Ok(T::default()) })
    }

    fn change_state(&self, py: Python, change: impl FnOnce(&mut State) + Send) -> PyResult<()> {
        self.with(py, |phase| {
            let mut state = either!(phase, |own| own.system())?.state.clone();
            change(&mut state);
            either!(phase, |own| own.write_state(state))
        })
    }
}

fn lost() -> PyErr {
    refuse("the simulation was lost when its run failed to start; load it again")
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        py: Python,
        scene: &mut Scene,
        device: Option<&str>,
        precision: Option<&str>,
        keeps_files: bool,
    ) -> PyResult<Self> {
        let (scene, device) = scene.take(py, device, precision, keeps_files)?;
        let simulation = py.detach(|| scene.start(&device)).map_err(raise)?;
        Ok(Self { scene, inner: Mutex::new(Inner { phase: Some(Phase::Fresh(simulation.into())), painter: None }) })
    }

    /// Starts the run unless it has been, and gives its notices.
    fn start(&self, py: Python, out: PathBuf, overwrite: bool, resume: Option<PathBuf>) -> PyResult<Vec<String>> {
        self.with_inner(py, |Inner { phase, .. }| {
            let Phase::Fresh(simulation) = phase.as_mut().ok_or_else(lost)? else {
                return resume.map_or(Ok(Vec::new()), |_| Err(refuse("only a simulation that has not run can resume")));
            };
            let mut options = options(out, overwrite, resume);
            options.steps = (!simulation.stages().is_empty()).then_some(u64::MAX);
            // What can fail without costing the simulation comes first.
            let plan = self.scene.plan_for(simulation, options).map_err(raise)?;
            simulation.observe(Request::TOTALS).map_err(raise)?;
            let Some(Phase::Fresh(simulation)) = phase.take() else { return Err(lost()) };
            let run = plan.start(*simulation).map_err(raise)?;
            let notices = run.notices().to_vec();
            *phase = Some(Phase::Running(run.into()));
            Ok(notices)
        })
    }

    /// Gives a run up without finishing it, so that another can start.
    fn abandon(&self, py: Python) -> PyResult<()> {
        self.with_inner(py, |Inner { phase, .. }| {
            *phase = phase.take().map(|own| match own {
                Phase::Running(run) => Phase::Fresh(run.into_simulation().into()),
                fresh => fresh,
            });
            Ok(())
        })
    }

    fn writes_files(&self) -> bool {
        self.scene.outputs.iter().any(|output| output.path().is_some())
    }

    /// The step, the step at which the last stage ends, and the time.
    fn moment(&self, py: Python) -> PyResult<(u64, u64, f64)> {
        self.with(py, |phase| {
            Ok((phase.simulation().step(), phase.simulation().last_step(), phase.simulation().time()))
        })
    }

    fn about(&self, py: Python) -> PyResult<String> {
        self.with(py, |phase| {
            let (simulation, system) = (phase.simulation(), phase.simulation().description());
            let about = json!({
                "device": simulation.device().name(),
                "precision": simulation.precision().name(),
                "units": format!("{:?}", system.units),
                "dimensions": system.dimensions,
                "particles": system.len(),
                "stages": simulation.stages().len(),
                "globals": simulation.globals(),
                "params": simulation.params(),
            });
            Ok(about.to_string())
        })
    }

    /// Steps for a moment, and gives whether it could go on.
    fn advance_towards(&self, py: Python, step: u64) -> PyResult<bool> {
        self.with_run(py, |run| run.advance_briefly_towards(step).map(|()| !run.is_done()))
    }

    fn flush(&self, py: Python) -> PyResult<()> {
        self.with_run(py, Run::flush)
    }

    fn checkpoint(&self, py: Python) -> PyResult<()> {
        self.with_run(py, Run::checkpoint)
    }

    /// Gives the warnings, and the records that were not taken.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<(Vec<String>, (String, Tables<'py>))> {
        let (warnings, Records { rows, samples, .. }) =
            self.with_run(py, |run| run.finish().map(|own| (own.warnings, own.records)))?;
        Ok((warnings, (json!(rows).to_string(), tables(py, samples))))
    }

    fn take_records<'py>(&self, py: Python<'py>) -> PyResult<(String, Tables<'py>)> {
        let Records { rows, samples, .. } = self.with_run(py, |run| Ok(run.take_records()))?;
        Ok((json!(rows).to_string(), tables(py, samples)))
    }

    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Tables<'py>> {
        Ok(tables(py, self.with_run(py, |run| Ok(run.tables()))?))
    }

    fn averages(&self, py: Python) -> PyResult<String> {
        Ok(json!(self.with_run(py, |run| Ok(run.averages()))?).to_string())
    }

    fn observe<'py>(&self, py: Python<'py>, forces: bool, per_atom: bool) -> PyResult<Observed<'py>> {
        Ok(observed(py, self.with(py, |phase| either!(phase, |own| own.observe(request(forces, per_atom))))?))
    }

    fn positions<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Ok(flat(py, self.with(py, |phase| either!(phase, |own| own.positions()))?))
    }

    fn velocities<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Ok(flat(py, self.with(py, |phase| Ok(either!(phase, |own| own.system())?.state.velocities.clone()))?))
    }

    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, u64>> {
        Ok(self.with(py, |phase| Ok(phase.simulation().description().particles.ids.clone()))?.into_pyarray(py))
    }

    fn bounds(&self, py: Python) -> PyResult<Bounds> {
        self.with(py, |phase| Ok(frame::bounds_out(phase.simulation().bounds())))
    }

    fn frame<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (system, (step, _, time)) =
            (self.with(py, |phase| either!(phase, |own| own.system()).cloned())?, self.moment(py)?);
        frame::columns(py, system, step, time)
    }

    /// Replaces those parts of the state that are given.
    fn write_state(
        &self,
        py: Python,
        bounds: Option<Bounds>,
        images: Option<Given<i32>>,
        parts: HashMap<String, Given>,
    ) -> PyResult<()> {
        let [positions, velocities, spins] =
            ["positions", "velocities", "angular_momenta"].map(|name| parts.get(name).map(vectors));
        let (images, turns) =
            (images.as_ref().map(frame::images_in), parts.get("orientations").map(frame::quaternions_in));
        fn replace<T>(part: &mut T, given: Option<T>) {
            given.into_iter().for_each(|given| *part = given);
        }
        self.change_state(py, |state| {
            replace(&mut state.bounds, bounds.map(frame::bounds_in));
            replace(&mut state.positions, positions);
            replace(&mut state.images, images);
            replace(&mut state.velocities, velocities);
            replace(&mut state.orientations, turns);
            replace(&mut state.angular_momenta, spins);
        })
    }

    fn set_global(&self, py: Python, name: &str, value: f64) -> PyResult<()> {
        self.with(py, |phase| either!(phase, |own| own.set_global(name, value)))
    }

    /// Goes on with the `run` of the scene `text`, and gives the warnings.
    fn go_on_with(&self, py: Python, text: &str) -> PyResult<Vec<String>> {
        self.with(py, |phase| {
            let mut system = either!(phase, |own| own.system())?.clone();
            let before = (system.selections.len(), system.state.orientations.len());
            let (stages, warnings) = Spec::parse(text, TEXT)?.stages_for(&mut system)?;
            if (system.selections.len(), system.state.orientations.len()) != before {
                either!(phase, |own| own.try_edit(|old| Ok(std::mem::replace(old, system))))?;
            }
            either!(phase, |own| own.go_on_with(stages)).map(|()| warnings)
        })
    }

    /// Who is in the last selection of the scene `text`, and the warnings.
    fn select<'py>(&self, py: Python<'py>, text: &str) -> PyResult<(Array<'py, bool>, Vec<String>)> {
        let selection =
            Spec::parse(text, TEXT).map_err(raise)?.selections.pop().ok_or_else(|| refuse("there is no selection"))?.1;
        let (members, warnings) = self.with(py, |phase| selection.members(either!(phase, |own| own.system())?))?;
        Ok((members.into_pyarray(py), warnings))
    }

    fn add_particles(
        &self,
        py: Python,
        species: Vec<String>,
        positions: Given,
        velocities: Given,
    ) -> PyResult<Vec<u64>> {
        let known = self.with(py, |phase| Ok(phase.simulation().description().species.clone()))?;
        let particle = |((name, position), velocity)| {
            let place = known.iter().position(|own| own.name == name);
            let place = place
                .ok_or_else(|| refuse(format!("unknown species `{name}`; declare it among the scene's `species`")))?;
            let mut particle = Particle::new(place as u32, position);
            particle.velocity = velocity;
            Ok(particle)
        };
        let new: Vec<_> = species
            .into_iter()
            .zip(vectors(&positions))
            .zip(vectors(&velocities))
            .map(particle)
            .collect::<PyResult<_>>()?;
        self.with(py, |phase| {
            either!(phase, |own| own.try_edit(|system| Ok(new.iter().map(|&own| system.add_particle(own)).collect())))
        })
    }

    fn remove_particles(&self, py: Python, ids: Vec<u64>) -> PyResult<()> {
        self.with(py, |phase| either!(phase, |own| own.try_edit(|system| system.remove_particles(&ids))))
    }

    fn add_force(&self, py: Python, name: String, function: Py<PyAny>, has_virial: bool) -> PyResult<()> {
        let force = Force::new(name, Interaction::Function(function::force(function, has_virial)));
        let add = |system: &mut jostle::system::System| {
            system.forces.push(force);
            Ok(())
        };
        self.with(py, |phase| either!(phase, |own| own.try_edit(add)))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.with(py, |phase| match phase {
            Phase::Fresh(simulation) => self.scene.save(simulation, path),
            Phase::Running(run) => self.scene.save_run(run, path),
        })
    }

    /// The pixels, with the `view` of the scene `text` if there is one.
    fn picture<'py>(&self, py: Python<'py>, size: [u32; 2], text: Option<String>) -> PyResult<Bound<'py, PyBytes>> {
        let picture = self.with_inner(py, |Inner { phase, painter }| {
            let (phase, wanted) = (phase.as_mut().ok_or_else(lost)?, (size, text));
            let mut own = match painter.take().filter(|kept| kept.0 == wanted) {
                Some(kept) => kept.1,
                None => {
                    let spec = wanted.1.as_ref().map(|text| Spec::parse(text, TEXT)).transpose().map_err(raise)?;
                    self.scene.painter(phase.simulation(), size, spec.as_ref().map(|own| &own.view)).map_err(raise)?
                }
            };
            let picture = match phase {
                Phase::Fresh(simulation) => own.picture(simulation),
                Phase::Running(run) => run.picture(&mut own),
            };
            *painter = Some((wanted, own));
            picture.map_err(raise)
        })?;
        Ok(PyBytes::new(py, picture.pixels.as_flattened()))
    }

    /// The next picture starts afresh, as it must once the particles are others.
    fn forget_painter(&self, py: Python) -> PyResult<()> {
        self.with_inner(py, |inner| {
            inner.painter = None;
            Ok(())
        })
    }
}

/// A PNG file of these pictures, which is animated if there are several.
#[pyfunction]
pub fn png_of<'py>(
    py: Python<'py>,
    size: [u32; 2],
    pictures: Vec<Bound<PyBytes>>,
    rate: u16,
) -> PyResult<Bound<'py, PyBytes>> {
    let mut bytes = Vec::new();
    let mut encode = || {
        let mut encoder = png::Encoder::new(&mut bytes, size[0], size[1]);
        encoder.set_color(png::ColorType::Rgb);
        if pictures.len() > 1 {
            encoder.set_animated(pictures.len() as u32, 0)?;
            encoder.set_frame_delay(1, rate)?;
        }
        let mut writer = encoder.write_header()?;
        pictures.iter().try_for_each(|pixels| writer.write_image_data(pixels.as_bytes()))?;
        writer.finish()
    };
    encode().map_err(|error| refuse(error.to_string()))?;
    Ok(PyBytes::new(py, &bytes))
}
