//! The choice between a GPU and the reference engine.

use crate::engine;
use crate::error::Result;
use crate::gpu::{Context, Gpu, GpuOptions, Source};
use crate::system::{BondedLaw, Dynamics, Interaction, Precision, SimulationBox, Stage, System, Units};

/// Where a simulation runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Device {
    /// On a GPU.
    Gpu(Box<Gpu>),
    /// In f64 on all cores of the CPU, whatever precision is asked for.
    Reference,
}

impl Device {
    /// Opens `reference`, an adapter by index, or one by part of its name. `None` takes the most capable hardware GPU
    /// that can run jostle's kernels, or else the reference, which is many times as fast as a software adapter.
    pub fn open(name: Option<&str>) -> Result<Self> {
        Self::open_explaining(name, |_| ())
    }

    /// The same, but `None` does take a software adapter if `system` has WGSL code, which the reference cannot run.
    pub fn open_for(name: Option<&str>, system: &System) -> Result<Self> {
        Self::choose(name, system.has_wgsl(), |_| ())
    }

    /// As [`open`](Self::open), and tells `passed_over` why it does not take a more capable GPU. One that is named is
    /// never passed over: what it cannot do is an error when it comes to that.
    pub fn open_explaining(name: Option<&str>, passed_over: impl FnMut(String)) -> Result<Self> {
        Self::choose(name, false, passed_over)
    }

    /// The same, for work that a software adapter may have to do because it `needs_shaders`.
    pub(crate) fn choose(name: Option<&str>, needs_shaders: bool, passed_over: impl FnMut(String)) -> Result<Self> {
        let options = GpuOptions { adapter: name.map(str::to_owned), ..GpuOptions::default() };
        match name {
            Some(name) if name.eq_ignore_ascii_case("reference") => Ok(Self::Reference),
            Some(_) => Gpu::open(&options).map(Self::from),
            None => {
                let gpu = Gpu::open_first(&options, needs_shaders, Self::check_gpu, passed_over);
                Ok(gpu.map_or(Self::Reference, Self::from))
            }
        }
    }

    /// Fails if the limits of `gpu` are too low, or if it cannot compile the kernel of a step.
    pub(crate) fn check_gpu(gpu: &Gpu) -> Result<()> {
        gpu.check_limits()?;
        // A thermostat that sums over all particles brings in the barriers, over which compilers differ most.
        let stage = Stage::new(Dynamics::bussi(1.0, 1.0), 1, 0.001);
        let system = System::new(Units::Lj, SimulationBox::new(glam::DVec3::ONE));
        let source = Source::default().verbatim("a step's kernel", &engine::wgsl(&system, &stage, Precision::Mixed)?);
        let (module, _) = source.validate()?;
        let compile = |entry: &naga::EntryPoint| Context::new(gpu, false).kernel(&source, &entry.name).map(drop);
        module.entry_points.iter().try_for_each(compile)
    }

    /// Whether it is an adapter that the CPU imitates.
    pub(crate) fn is_software(&self) -> bool {
        matches!(self, Self::Gpu(gpu) if gpu.is_software())
    }

    /// The adapter's name, or `reference`.
    pub fn name(&self) -> &str {
        match self {
            Self::Gpu(gpu) => &gpu.info().name,
            Self::Reference => "reference",
        }
    }
}

impl System {
    /// Whether a force is shader code, which only an adapter can run.
    pub(crate) fn has_wgsl(&self) -> bool {
        let is_wgsl = |law: &BondedLaw| matches!(law, BondedLaw::Wgsl { .. });
        self.forces.iter().any(|force| matches!(&force.interaction, Interaction::Bonded(force) if is_wgsl(&force.law)))
    }
}

impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self::Gpu(Box::new(gpu))
    }
}
