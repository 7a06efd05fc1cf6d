//! New positions for the particles on the device, which keep their order and, while those hold, their lists.

use glam::{DQuat, DVec3};
use wgpu::MapMode;

use super::Driver;
use crate::engine::Engine;
use crate::engine::blueprint::{PLAIN_WORKGROUP, Purpose};
use crate::engine::clock::Status;
use crate::engine::frame::{Fixed, OPEN_REACH};
use crate::engine::resources::Dispatch;
use crate::error::Result;
use crate::gpu::{Recorder, shader};
use crate::system::{BondedLaw, Interaction, SimulationBox};

/// How many edges from the box a position may be.
pub(super) const FARTHEST_IMAGE: f64 = 1e8;

/// What travels with the high words of the positions.
#[derive(Clone, Copy)]
struct Cargo {
    low: bool,
    images: bool,
    orientations: bool,
}

/// The fractions of the frame `cell` at a position, unless that is not finite or too near the end of an open edge.
pub(super) fn locator(cell: SimulationBox) -> impl Fn(&DVec3) -> Option<DVec3> + Sync {
    let reach = DVec3::select(cell.periodic.into(), DVec3::splat(8.0 * FARTHEST_IMAGE), DVec3::splat(OPEN_REACH));
    // Three divisions would cost as much as all the rest of a conversion.
    let inverse = cell.edges().inverse();
    move |position| Some(inverse * (position - cell.origin)).filter(|at| (at - 0.5).abs().cmplt(reach).all())
}

pub(super) fn can_turn(orientation: &DQuat) -> bool {
    orientation.length_squared().is_normal()
}

impl Engine {
    /// See [`Backend::write_positions`](crate::backend::Backend::write_positions).
    pub(in crate::engine) fn move_particles(&mut self, positions: &[DVec3]) -> Result<bool> {
        // A tilted frame counts images in its own way, and the other two have to start afresh from a new state.
        let (layout, traits) = (&self.blueprint.layout, self.blueprint.traits);
        let is_plain = !(layout.tilted || traits.minimizes || traits.constrained);
        if !is_plain || positions.is_empty() || positions.len() != self.system.len() {
            return Ok(false);
        }
        // Velocities that lack a half kick must get it from the forces at the old positions.
        let closing = (self.clock.pending_dt != 0.0).then(|| self.record_observation(Purpose::Totals)).transpose()?;
        if !self.pack(self.system.state.bounds, positions, &[])? {
            return Ok(false);
        }
        if let Some(mut encoder) = closing {
            let bytes = (positions.len() * self.blueprint.quad()) as u64;
            for name in &["velocity", "spin"][..1 + usize::from(self.blueprint.oriented)] {
                let [closed, open] = [1 - self.parity, self.parity].map(|parity| self.resources.buffer(name, parity));
                encoder.copy_buffer_to_buffer(closed, 0, open, 0, bytes);
            }
            self.resources.gpu.queue.submit([encoder.finish()]);
            self.clock.pending_dt = 0.0;
        }
        self.deliver(false).map(|()| true)
    }

    fn cargo(&self) -> Cargo {
        let blueprint = &self.blueprint;
        if blueprint.driver == Driver::Engine {
            return Cargo { low: blueprint.has_low_bits(), images: true, orientations: false };
        }
        let reads_coordinates = |interaction: &Interaction| match interaction {
            Interaction::Bonded(force) if matches!(force.law, BondedLaw::Wgsl { .. }) || !force.periodic => true,
            _ => interaction.is_external(),
        };
        Cargo {
            low: blueprint.layout.wide || blueprint.double(),
            images: self.system.forces.iter().any(|force| reads_coordinates(&force.interaction)),
            orientations: blueprint.oriented,
        }
    }

    /// The kernels `seat`, for a host, and `place`, with their ports reserved.
    fn prepare_placing(&mut self) -> Result<Vec<Dispatch>> {
        let (cargo, count, hosted) = (self.cargo(), self.blueprint.count, self.blueprint.driver != Driver::Engine);
        let ports = [
            ("inbox_position", true, 12),
            ("inbox_low", cargo.low, 8),
            ("inbox_image", cargo.images, 12),
            ("inbox_orientation", cargo.orientations, self.blueprint.quad()),
        ];
        for (name, _, bytes) in ports.into_iter().filter(|port| port.1) {
            self.ports.reserve(&mut self.resources, name, MapMode::Write, bytes * count as usize)?;
        }
        let source = (self.blueprint.prelude(Purpose::Step, PLAIN_WORKGROUP).file(shader!("engine/store.wgsl")))
            .flag("SENDS_LOW", cargo.low)
            .flag("SENDS_IMAGES", cargo.images)
            .flag("SENDS_ORIENTATIONS", cargo.orientations)
            .flag("KEEPS_IMAGES", !hosted)
            .file(shader!("engine/host/place.wgsl"));
        let dispatch = |entry: &&str| self.resources.dispatch("place", &source, entry, count.div_ceil(PLAIN_WORKGROUP));
        ["place", "seat"][..1 + usize::from(hosted)].iter().rev().map(dispatch).collect()
    }

    /// Converts into the ports, which no kernel reads before [`deliver`](Self::deliver). Gives `false` if the frame
    /// does not hold a position, or an orientation is none.
    pub(super) fn pack(&mut self, bounds: SimulationBox, positions: &[DVec3], orientations: &[DQuat]) -> Result<bool> {
        if self.placing.is_empty() {
            self.placing = self.prepare_placing()?;
        }
        let (cargo, locate) = (self.cargo(), locator(self.blueprint.layout.frame.around(&bounds)));
        let fix = |position: &DVec3| locate(position).map(Fixed::new);
        let turn = |orientation: &DQuat| can_turn(orientation).then(|| orientation.normalize());
        let Self { ports, resources, blueprint, .. } = self;
        let mut sound = ports.fill(resources, "inbox_position", positions, |at| Some(fix(at)?.0.high))?;
        if sound && cargo.low {
            sound = ports.fill(resources, "inbox_low", positions, |at| Some(fix(at)?.0.low))?;
        }
        if sound && cargo.images {
            sound = ports.fill(resources, "inbox_image", positions, |at| Some(fix(at)?.1.to_array()))?;
        }
        if sound && cargo.orientations {
            let name = "inbox_orientation";
            sound = match blueprint.double() {
                true => ports.fill(resources, name, orientations, |by| Some(turn(by)?.to_array()))?,
                false => ports.fill(resources, name, orientations, |by| Some(turn(by)?.as_quat().to_array()))?,
            };
        }
        Ok(sound)
    }

    /// Puts what was packed in its place, and learns whether the lists are stale. `fresh` particles get new slots.
    pub(super) fn deliver(&mut self, fresh: bool) -> Result<()> {
        self.arm(1);
        let mut encoder = self.resources.encoder();
        self.ports.send(&mut encoder);
        let mut recorder = Recorder::new(&mut encoder, None);
        let first = if fresh { 0 } else { self.placing.len() - 1 };
        self.placing[first..].iter().for_each(|dispatch| dispatch.record(&mut recorder, self.parity));
        drop(recorder);
        let report = &mut self.reports[0];
        self.resources.request(report, encoder, 0, &[("status", size_of::<Status>())])?;
        let status: Status =
            self.resources.receive(report, |fetched| bytemuck::pod_read_unaligned(fetched.get("status")))?;
        self.stale = status.stale != u32::MAX;
        Ok(())
    }
}
