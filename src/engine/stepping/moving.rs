//! Moves particles where they lie on the device, so that they keep their order and, while those hold, their lists.

use glam::DVec3;

use super::engine::Engine;
use crate::engine::config::Wanted;
use crate::engine::dynamics::VELOCITY;
use crate::engine::exchange::{Sent, can_turn, locator};
use crate::engine::reduced_box::Fixed;
use crate::engine::schedule::Phase;
use crate::engine::store::{ORIENTATION, Particles};
use crate::error::Result;
use crate::gpu::shaders::engine::Moved;
use crate::system::State;

impl Engine {
    /// See [`Backend::write_positions`](crate::backend::Backend::write_positions).
    pub(super) fn move_particles(&mut self, positions: &[DVec3]) -> Result<bool> {
        let Some(sent) = self.sent_to_move().filter(|_| !positions.is_empty() && positions.len() == self.system.len())
        else {
            return Ok(false);
        };
        if !self.inbox.pack(&self.core, sent, self.core.bounds, positions, &[])? {
            return Ok(false);
        }
        self.close_step()?;
        self.inbox.deliver(&mut self.core, sent, false).map(|()| true)
    }

    /// See [`Backend::write_particles`](crate::backend::Backend::write_particles).
    pub(super) fn move_some(&mut self, tags: &[usize], some: &State) -> Result<bool> {
        let Some(sent) = self.sent_to_move().filter(|_| !tags.is_empty()) else { return Ok(false) };
        let is_still = |place: usize| self.system.is_frozen(&self.controls.stage, tags[place]);
        let particles = Particles { state: some, encoding: self.encoding(), is_still: &is_still };
        let locate = locator(self.core.config.layout.reduction.around(&self.core.bounds));
        let encode = |place: usize| {
            let (position, velocity, turn) =
                (some.positions[place], some.velocities[place], some.orientations.get(place));
            let leaves_plane = position.z != 0.0 || turn.is_some_and(|turn| turn.x != 0.0 || turn.y != 0.0);
            if !velocity.is_finite() || !turn.is_none_or(can_turn) || (self.core.config.flat && leaves_plane) {
                return None;
            }
            let (fixed, image) = Fixed::new(locate(&position)?);
            Some(Moved {
                high: fixed.high.into(),
                tag: tags[place] as u32,
                image,
                count: tags.len() as u32,
                low: fixed.low.into(),
                velocity: (VELOCITY.encode)(&particles, place),
                orientation: turn.map(|_| (ORIENTATION.encode)(&particles, place)).unwrap_or_default(),
            })
        };
        let Some(moved) = (0..tags.len()).map(encode).collect::<Option<Vec<_>>>() else { return Ok(false) };
        self.close_step()?;
        self.inbox.deliver_some(&mut self.core, sent, &moved).map(|()| true)
    }

    /// What a move has to send, or `None` if the engine must be given a whole state instead.
    fn sent_to_move(&self) -> Option<Sent> {
        // A tilted reduced box counts images in its own way, and the others have to start afresh from a new state.
        let restarts = self.core.config.layout.tilted
            || self.methods.needs().borrows_velocities
            || !self.system.virtual_sites.is_empty()
            || self.system.granular().is_some()
            || self.methods.joins(Phase::Constrain);
        let low_bits = self.core.config.has_low_bits();
        (!restarts).then_some(Sent { low_bits, images: true, relative_images: true, orientations: false })
    }

    /// Gives the velocities the half kick that they lack, which must come from the forces at the old positions.
    fn close_step(&mut self) -> Result<()> {
        if self.core.clock.now.pending_dt != 0.0 {
            let (mut encoder, core) = (self.record_observation(Wanted::Totals)?, &mut self.core);
            core.store.keep_closed(&core.context, &mut encoder, core.clock.parity);
            core.context.submit(encoder);
            core.clock.now.pending_dt = 0.0;
        }
        Ok(())
    }
}
