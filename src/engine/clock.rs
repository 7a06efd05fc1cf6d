//! The scalars that evolve on the device, and the reports through which the host follows them.

use glam::{DVec3, UVec2};

use super::buffers::{BufferPair, StepBindings};
use crate::error::Result;
use crate::gpu::shaders::engine::{Clock, Status, buffers};
use crate::gpu::{Buffer, Context, Download, Downloaded, Part, Shared};
use crate::system::SimulationBox;

/// Values of `Clock::turn`, as `clock.wgsl` has them.
const FIND_FORCES: u32 = 1;
const DECIDE: u32 = 2;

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
    /// The same for each observation that waits for the host.
    observed: Buffer<u8>,
    /// A [`Status`], and then room for a clock.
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

/// The ticks at which observations are due.
#[derive(Clone, Copy)]
pub(super) struct Due {
    pub first: u32,
    pub interval: u32,
}

impl Due {
    pub const NEVER: Self = Self { first: u32::MAX, interval: 0 };
}

pub(super) fn step_of(clock: &Clock) -> u64 {
    u64::from(clock.step.y) << 32 | u64::from(clock.step.x)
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
        // A clock that waits for a decision is only a copy of the other.
        let parity = match (clocks.iter().position(|clock| clock.turn == DECIDE), status.failed) {
            (Some(copy), _) => 1 - copy,
            (None, 0) => usize::from(clocks[1].tick > clocks[0].tick),
            (None, _) => usize::from(clocks[0].tick != status.faults[0].x),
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
            observed: Buffer::new(buffers::OBSERVED_CLOCKS.cast()),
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
        self.reserve_observed(context, 1)?;
        self.status.reserve(context, 2 + self.len(context.double) / Status::size(context.double) + 1).map(drop)
    }

    /// Makes room for the clocks of so many `observations`.
    pub fn reserve_observed(&mut self, context: &Context, observations: u32) -> Result<()> {
        self.observed.reserve(context, observations as usize * self.stride(context.double)).map(drop)
    }

    /// The bytes from one clock in an array to the next.
    fn stride(&self, double: bool) -> usize {
        if self.states.is_empty() { Clock::stride(double) } else { self.len(double) }
    }

    pub fn ask_observed(&self, context: &Context, download: &mut Download, observations: u32) -> Part<u8> {
        download.ask(context, &self.observed, 0..observations as usize * self.stride(context.double))
    }

    /// The clock and the states at one of those observations.
    pub fn read_observed(&self, bytes: &[u8], index: u32, double: bool) -> (Clock, Vec<u8>) {
        let bytes = &bytes[index as usize * self.stride(double)..][..self.stride(double)];
        (Clock::read(bytes, double), bytes[bytes.len() - self.states.len()..].to_vec())
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings.add_pair(&self.clocks).add(&self.observed).add(&self.status);
    }

    pub fn step(&self) -> u64 {
        step_of(&self.now)
    }

    /// Takes the edges of `reduced` as the box.
    pub fn set_box(&mut self, reduced: &SimulationBox, double: bool) {
        (self.now.lengths, self.now.lengths_low) = high_and_low(reduced.lengths, double);
        (self.now.tilt, self.now.tilt_low) = high_and_low(reduced.tilt, double);
    }

    /// Starts from particles that have just been written, with velocities that lack nothing.
    pub fn restart(&mut self) {
        let Clock { lengths, tilt, lengths_low, tilt_low, step, .. } = self.now;
        self.now = Clock { lengths, tilt, lengths_low, tilt_low, step, ..Clock::default() };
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

    /// Readies the device to go `steps` steps on from the present state, which has the tick 1.
    pub fn arm(&self, context: &Context, steps: u32, due: Due) {
        let status =
            Status { stop: 1 + steps, pause: due.first, observation_interval: due.interval, ..Status::default() };
        self.send(context, Clock { observation_tick: due.first, ..self.now }, status);
        self.clocks.at(1 - self.parity).write(context, 0, &vec![0; Clock::size(context.double)]);
    }

    /// Readies it for kernels that take no step, and in which every fault counts.
    pub fn arm_to_look(&self, context: &Context) {
        let status = Status { stop: 2, pause: u32::MAX, ..Status::default() };
        self.send(context, Clock { observation_tick: 1, retries_left: 0, ..self.now }, status);
    }

    fn send(&self, context: &Context, clock: Clock, status: Status) {
        let clock = Clock { tick: 1, turn: FIND_FORCES, observations: 0, ..clock };
        self.clocks.at(self.parity).write(context, 0, &self.encode(clock, context.double));
        let stale = if self.stale { 1 } else { u32::MAX };
        self.status.write(context, 0, &[Status { stale, retry: self.retry.into(), ..status }]);
    }

    /// Replaces the status in the middle of a step.
    pub fn write_status(&self, context: &Context, status: Status) {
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
