//! The choice between a GPU and the reference engine.

use crate::error::Result;
use crate::gpu::{Gpu, GpuOptions};

/// Where a simulation runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Device {
    /// On a GPU.
    Gpu(Box<Gpu>),
    /// In plain f64 on all cores of the CPU, whatever precision is asked for.
    Reference,
}

impl Device {
    /// Opens `reference`, an adapter by index, or one by part of its name. `None` takes the most capable adapter,
    /// or the reference if there is none.
    pub fn open(name: Option<&str>) -> Result<Self> {
        match name {
            Some(name) if name.eq_ignore_ascii_case("reference") => Ok(Self::Reference),
            _ => match Gpu::open(&GpuOptions { adapter: name.map(str::to_owned), ..GpuOptions::default() }) {
                Err(_) if name.is_none() && Gpu::adapters().is_empty() => Ok(Self::Reference),
                opened => opened.map(Self::from),
            },
        }
    }

    /// The adapter's name, or `reference`.
    pub fn name(&self) -> &str {
        match self {
            Self::Gpu(gpu) => &gpu.info().name,
            Self::Reference => "reference",
        }
    }
}

impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self::Gpu(Box::new(gpu))
    }
}
