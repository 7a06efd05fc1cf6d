//! New positions from the host for the particles on the device, which keep their order and, while those hold, their lists.

use glam::{DQuat, DVec3, DVec4, UVec2};
use wgpu::MapMode;

use super::config::{PLAIN_WORKGROUP, Wanted};
use super::core::ForceCore;
use super::reduced_box::{Fixed, OPEN_REACH};
use super::schedule::{Phase, Schedule, Schedules};
use crate::error::Result;
use crate::gpu::shaders::engine::{EXCHANGE, Moved, buffers};
use crate::gpu::{Bindings, Buffer, Download, MappedBuffer};
use crate::system::SimulationBox;

/// How many edges from the box a position may be.
pub(super) const FARTHEST_IMAGE: f64 = 1e8;

/// The fractions of the `reduced` box at a position, unless that is not finite or too near the end of an open edge.
pub(super) fn locator(reduced: SimulationBox) -> impl Fn(&DVec3) -> Option<DVec3> + Sync {
    let reach = DVec3::select(reduced.periodic.into(), DVec3::splat(8.0 * FARTHEST_IMAGE), DVec3::splat(OPEN_REACH));
    // Three divisions would cost as much as all the rest of a conversion.
    let inverse = reduced.edges().inverse();
    move |position| Some(inverse * (position - reduced.origin)).filter(|at| (at - 0.5).abs().cmplt(reach).all())
}

pub(super) fn can_turn(orientation: &DQuat) -> bool {
    orientation.length_squared().is_normal()
}

/// What the host sends besides the high words of the positions. It may change only with the core's version.
#[derive(Clone, Copy)]
pub(super) struct Sent {
    pub low_bits: bool,
    pub images: bool,
    /// Whether those count from the images that the particles have, rather than from none.
    pub relative_images: bool,
    pub orientations: bool,
}

/// Which particles a delivery places.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Placed {
    /// All, in new slots.
    New,
    All,
    /// Those of a short list, with their velocities and orientations.
    Some,
}

/// The buffers in which the host leaves what it sends, by tag.
pub(super) struct Inbox {
    positions: MappedBuffer<u32>,
    low_bits: MappedBuffer<UVec2>,
    images: MappedBuffer<i32>,
    orientations: MappedBuffer<DVec4>,
    labels: Buffer<u32>,
    moved: Buffer<Moved>,
    schedules: Schedules<Placed>,
    report: Download,
}

impl Inbox {
    pub fn new() -> Self {
        Self {
            positions: MappedBuffer::new(buffers::INBOX_POSITION, MapMode::Write),
            low_bits: MappedBuffer::new(buffers::INBOX_LOW, MapMode::Write),
            images: MappedBuffer::new(buffers::INBOX_IMAGE, MapMode::Write),
            orientations: MappedBuffer::new(buffers::INBOX_ORIENTATION, MapMode::Write),
            labels: Buffer::new(buffers::INBOX_LABEL),
            moved: Buffer::new(buffers::INBOX_MOVED),
            schedules: Schedules::new(),
            report: Download::default(),
        }
    }

    /// Sends the labels of new particles.
    pub fn label(&mut self, core: &ForceCore, labels: &[u32]) -> Result<()> {
        if self.labels.reserve(&core.context, core.config.capacity as usize)? {
            self.schedules.clear();
        }
        self.labels.write(&core.context, 0, labels);
        Ok(())
    }

    /// Converts into the inbox, which no kernel reads before [`deliver`](Self::deliver). Gives `false` if the reduced
    /// box of `bounds` does not hold a position, or an orientation is none.
    pub fn pack(
        &mut self,
        core: &ForceCore,
        sent: Sent,
        bounds: SimulationBox,
        positions: &[DVec3],
        orientations: &[DQuat],
    ) -> Result<bool> {
        let (context, capacity) = (&core.context, core.config.capacity as usize);
        let is_new = self.positions.reserve(context, 3 * capacity)?
            | (sent.low_bits && self.low_bits.reserve(context, capacity)?)
            | (sent.images && self.images.reserve(context, 3 * capacity)?)
            | (sent.orientations && self.orientations.reserve(context, capacity)?);
        if is_new {
            self.schedules.clear();
        }
        let locate = locator(core.config.layout.reduction.around(&bounds));
        let fix = |position: &DVec3| locate(position).map(Fixed::new);
        let turn = |orientation: &DQuat| can_turn(orientation).then(|| orientation.normalize());
        Ok(self.positions.fill(context, positions, |at| Some(fix(at)?.0.high))?
            && (!sent.low_bits || self.low_bits.fill(context, positions, |at| Some(fix(at)?.0.low))?)
            && (!sent.images || self.images.fill(context, positions, |at| Some(fix(at)?.1.to_array()))?)
            && match (sent.orientations, context.double) {
                (false, _) => true,
                (true, true) => self.orientations.fill(context, orientations, |by| Some(turn(by)?.to_array()))?,
                (true, false) => {
                    self.orientations.fill(context, orientations, |by| Some(turn(by)?.as_quat().to_array()))?
                }
            })
    }

    /// Puts what was packed in its place, and learns whether the lists are stale. `new` particles get new slots.
    pub fn deliver(&mut self, core: &mut ForceCore, sent: Sent, new: bool) -> Result<()> {
        let mut encoder = core.context.encoder();
        self.positions.send(&mut encoder);
        self.low_bits.send(&mut encoder);
        self.images.send(&mut encoder);
        self.orientations.send(&mut encoder);
        self.place(core, encoder, sent, if new { Placed::New } else { Placed::All })
    }

    /// The same for a few particles in ascending tag, which are all that is sent.
    pub fn deliver_some(&mut self, core: &mut ForceCore, sent: Sent, moved: &[Moved]) -> Result<()> {
        if self.moved.reserve(&core.context, moved.len())? {
            self.schedules.clear();
        }
        self.moved.write(&core.context, 0, moved);
        self.place(core, core.context.encoder(), sent, Placed::Some)
    }

    fn place(
        &mut self,
        core: &mut ForceCore,
        mut encoder: wgpu::CommandEncoder,
        sent: Sent,
        placed: Placed,
    ) -> Result<()> {
        let own = self.bindings();
        let schedule = self.schedules.get(core.version, placed, || schedule(core, own, sent, placed))?;
        core.clock.arm_to_look(&core.context);
        schedule.encode(&mut encoder, core.clock.parity);
        let status = core.clock.ask_status(&core.context, &mut self.report);
        let status = self.report.fetch(&core.context, encoder, |downloaded| downloaded.get(status).at(0))?;
        core.clock.stale = status.stale != u32::MAX;
        Ok(())
    }

    pub fn bindings(&self) -> Bindings {
        let mut bindings = Bindings::default();
        self.positions.bind(bindings.add(&self.labels).add(&self.moved));
        self.low_bits.bind(&mut bindings);
        self.images.bind(&mut bindings);
        self.orientations.bind(&mut bindings);
        bindings
    }

    /// The bytes that serve only to be copied from.
    pub fn staging_bytes(&self) -> u64 {
        self.positions.staging_bytes()
            + self.low_bits.staging_bytes()
            + self.images.staging_bytes()
            + self.orientations.staging_bytes()
    }
}

fn schedule(core: &ForceCore, inbox: Bindings, sent: Sent, placed: Placed) -> Result<Schedule> {
    let source = (core.config.prelude(Wanted::Forces, PLAIN_WORKGROUP))
        .flag("SENDS_LOW", sent.low_bits)
        .flag("SENDS_IMAGES", sent.images)
        .flag("SENDS_ORIENTATIONS", sent.orientations)
        .flag("KEEPS_IMAGES", sent.relative_images)
        .flag("SENDS_SOME", placed == Placed::Some)
        .import(&EXCHANGE);
    let (builder, parts) =
        (core.pass_builder(Wanted::Forces), [(core.config.capacity.div_ceil(PLAIN_WORKGROUP), inbox)]);
    let mut schedule = Schedule::default();
    let entries: &[&str] = match placed {
        Placed::New => &["assign_slots", "place"],
        Placed::All => &["place"],
        Placed::Some => &["place_some"],
    };
    for entry in entries {
        schedule.add(Phase::Exchange, builder.pass_in_parts("place", &source, entry, &parts)?);
    }
    Ok(schedule)
}
