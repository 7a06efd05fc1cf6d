//! The scalars that evolve on the device, and the reports through which the host follows them.

use glam::{DVec3, UVec2};

use super::buffers::{BufferPair, StepBindings};
use crate::error::Result;
use crate::gpu::shaders::engine::{Clock, Status, buffers};
use crate::gpu::{Buffer, Context, Download, Downloaded, Part, Shared};
use crate::system::SimulationBox;

pub(super) fn split_words(value: u64) -> UVec2 {
    UVec2::new(value as u32, (value >> 32) as u32)
}

/// What the GPU's precision holds of `wide`, and the rest.
pub(super) fn high_and_low(wide: DVec3, double: bool) -> (DVec3, DVec3) {
    let high = if double { wide } else { wide.as_vec3().as_dvec3() };
    (high, wide - high)
}

/// The device's clock, and how it stood when the host last looked.
pub(super) struct DeviceClock {
    /// A [`Clock`], and then the states.
    clocks: BufferPair<u8>,
    status: Buffer<Status>,
    pub now: Clock,
    /// What the core's client keeps with the clock, so that it stands or falls with a step.
    pub states: Vec<u8>,
    /// Which buffer of each pair holds the state.
    pub parity: usize,
    /// Whether the lists must be rebuilt before the forces are next found.
    pub stale: bool,
    /// Whether the last move caused a fault, and a shorter one is to be tried.
    retry: bool,
}

/// What the device says after some steps.
#[derive(Clone, Default)]
pub(super) struct Report {
    pub status: Status,
    /// The last good state's.
    pub clock: Clock,
    pub parity: usize,
    states: Vec<u8>,
}

impl Report {
    pub fn has_stopped(&self) -> bool {
        self.status.failed != 0 || self.clock.tick >= self.status.stop
    }
}

/// Where a download holds a [`Report`].
#[derive(Clone, Copy)]
pub(super) struct ReportParts {
    status: Part<Status>,
    clocks: [Part<u8>; 2],
    double: bool,
}

impl ReportParts {
    pub fn read(self, downloaded: Downloaded<'_>) -> Report {
        let (status, bytes) = (downloaded.get(self.status).at(0), self.clocks.map(|part| downloaded.get(part).bytes));
        let clocks = bytes.map(|bytes| Clock::read(bytes, self.double));
        let parity = match status.failed {
            0 => usize::from(clocks[1].tick > clocks[0].tick),
            _ => usize::from(clocks[0].tick != status.faults[0].x),
        };
        Report { status, clock: clocks[parity], parity, states: bytes[parity][states_start(self.double)..].to_vec() }
    }
}

fn states_start(double: bool) -> usize {
    Clock::size(double).next_multiple_of(32)
}

impl DeviceClock {
    pub fn new() -> Self {
        Self {
            clocks: BufferPair::new(buffers::CLOCK.cast(), buffers::NEXT_CLOCK.cast()),
            status: Buffer::new(buffers::STATUS),
            now: Clock::default(),
            states: Vec::new(),
            parity: 0,
            stale: true,
            retry: false,
        }
    }

    /// Makes room for `state_bytes` of states. Those that it has stay, if they are as many.
    pub fn reserve(&mut self, context: &Context, state_bytes: usize) -> Result<()> {
        self.states.resize(state_bytes, 0);
        self.clocks.reserve(context, self.len(context.double))?;
        self.status.reserve(context, 1).map(drop)
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings.add_pair(&self.clocks).add(&self.status);
    }

    pub fn step(&self) -> u64 {
        u64::from(self.now.step.y) << 32 | u64::from(self.now.step.x)
    }

    /// Takes the edges of `reduced` as the box.
    pub fn set_box(&mut self, reduced: &SimulationBox, double: bool) {
        (self.now.lengths, self.now.lengths_low) = high_and_low(reduced.lengths, double);
        (self.now.tilt, self.now.tilt_low) = high_and_low(reduced.tilt, double);
    }

    /// Starts from particles that have just been written, with velocities that lack nothing.
    pub fn restart(&mut self) {
        (self.now.pending_dt, self.now.age, self.now.retries_left) = (0.0, 0, 0);
        (self.parity, self.stale, self.retry) = (0, true, false);
    }

    /// The bytes of a clock with its states.
    pub fn len(&self, double: bool) -> usize {
        states_start(double) + self.states.len()
    }

    pub fn encode(&self, clock: Clock, double: bool) -> Vec<u8> {
        let mut bytes = vec![0; states_start(double)];
        clock.write(&mut bytes, double);
        [bytes, self.states.clone()].concat()
    }

    /// Takes over the states of what [`encode`](Self::encode) gave, and gives its clock.
    pub fn decode(&mut self, bytes: &[u8], double: bool) -> Clock {
        self.states.copy_from_slice(&bytes[states_start(double)..]);
        Clock::read(bytes, double)
    }

    /// Readies the device to go `steps` steps on from the present state.
    pub fn arm(&self, context: &Context, steps: u32) {
        self.send(context, self.now, steps);
        self.clocks.at(1 - self.parity).write(context, 0, &vec![0; Clock::size(context.double)]);
    }

    /// Readies it for kernels that take no step, and in which every fault counts.
    pub fn arm_to_look(&self, context: &Context) {
        self.send(context, Clock { retries_left: 0, ..self.now }, 1);
    }

    fn send(&self, context: &Context, clock: Clock, steps: u32) {
        self.clocks.at(self.parity).write(
            context,
            0,
            &self.encode(Clock { tick: 1, live: 1, ..clock }, context.double),
        );
        let stale = if self.stale { 1 } else { u32::MAX };
        let status = Status { stale, stop: 1 + steps, retry: self.retry.into(), ..Status::default() };
        self.status.write(context, 0, &[status]);
    }

    pub fn ask_status(&self, context: &Context, download: &mut Download) -> Part<Status> {
        download.ask(context, &self.status, 0..1)
    }

    pub fn ask_report(&self, context: &Context, download: &mut Download) -> ReportParts {
        let clocks = [0, 1].map(|parity| download.ask(context, self.clocks.at(parity), 0..self.len(context.double)));
        ReportParts { status: self.ask_status(context, download), clocks, double: context.double }
    }

    /// Takes over the device's state.
    pub fn accept(&mut self, report: Report) {
        (self.now, self.states, self.parity) = (report.clock, report.states, report.parity);
        self.stale = report.status.stale <= report.clock.tick;
        self.retry = report.status.retry != 0;
    }
}
