//! Asking for a buffer to be mapped, and finding out when it is.

use std::ops::Range;
use std::sync::{Mutex, PoisonError, mpsc};

use super::device::Gpu;
use crate::error::{Error, Result};

/// What a poll does about work that is not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    /// It returns at once.
    No,
    UntilDone,
}

/// Polls until `is_done`, and sleeps in between. Unlike a poll that waits, this lets other threads submit meanwhile.
pub(crate) fn poll_until(mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    while !is_done()? {
        std::thread::sleep(std::time::Duration::from_micros(100));
    }
    Ok(())
}

/// A mapping that has been asked for.
#[derive(Debug)]
pub(super) struct Mapping {
    /// The last work that touches the buffer, if known.
    submission: Option<wgpu::SubmissionIndex>,
    outcome: Mutex<mpsc::Receiver<bool>>,
}

impl Mapping {
    pub fn new(
        buffer: &wgpu::Buffer,
        mode: wgpu::MapMode,
        bytes: Range<u64>,
        submission: Option<wgpu::SubmissionIndex>,
    ) -> Self {
        let (sender, outcome) = mpsc::channel();
        buffer.map_async(mode, bytes, move |result| {
            // Nobody listens if the mapping was dropped in the meantime.
            sender.send(result.is_ok()).ok();
        });
        Self { submission, outcome: outcome.into() }
    }

    /// Whether the buffer is mapped. It says so only once.
    pub fn poll(&mut self, gpu: &Gpu, wait: Wait) -> Result<bool> {
        let how = match wait {
            Wait::No => wgpu::PollType::Poll,
            Wait::UntilDone => wgpu::PollType::Wait { submission_index: self.submission.clone(), timeout: None },
        };
        let outcome = self.outcome.get_mut().unwrap_or_else(PoisonError::into_inner);
        // Another thread's poll may be the one that delivers the outcome, a little later.
        let mapped = survives_poll(&gpu.device, how)
            && match (wait, outcome.try_recv()) {
                (Wait::No, Err(mpsc::TryRecvError::Empty)) => return gpu.check().map(|()| false),
                (_, delivered) => delivered.or_else(|_| outcome.recv()) == Ok(true),
            };
        gpu.check()?;
        if mapped { Ok(true) } else { Err(Error::device("the device was lost while results were read back")) }
    }
}

/// Polls, and gives `false` if that fails. wgpu reports a lost device from `poll` by panicking.
pub(super) fn survives_poll(device: &wgpu::Device, wait: wgpu::PollType) -> bool {
    matches!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| device.poll(wait))), Ok(Ok(_)))
}
