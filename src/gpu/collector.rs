//! A device that only notes which kernels it is asked for, so that tests can judge thousands without compiling one.

use std::sync::{Arc, Mutex};

use super::{Gpu, Kernel, Source};

#[derive(Clone, Debug)]
pub(super) struct Collector {
    asked: Arc<Mutex<Vec<(Source, String)>>>,
    stand_in: Kernel,
}

impl Collector {
    pub fn collect(&self, source: &Source, entry: &str) -> Kernel {
        self.asked.lock().unwrap().push((source.clone(), entry.to_owned()));
        self.stand_in.clone()
    }
}

impl Gpu {
    /// The same device, on which every kernel does nothing.
    pub(crate) fn collecting_kernels(mut self) -> Self {
        self.collector = Some(Collector { asked: Arc::default(), stand_in: Kernel::empty(&self.device) });
        self
    }

    /// Whether kernels do nothing, so that a wait for their progress would never end.
    pub(crate) fn only_collects_kernels(&self) -> bool {
        self.collector.is_some()
    }

    /// The source and the entry point of each kernel that was asked for since the last call.
    pub(crate) fn take_collected_kernels(&self) -> Vec<(Source, String)> {
        self.collector.iter().flat_map(|collector| std::mem::take(&mut *collector.asked.lock().unwrap())).collect()
    }
}
