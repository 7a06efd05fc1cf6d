//! What a checkpoint needs for a run to go on bit for bit: the raw arrays in their order, the anchors from which the
//! lists were built, the clock and the layout.

use super::Engine;
use super::blueprint::PLAIN_WORKGROUP;
use super::clock::Clock;
use super::layout::Layout;
use super::shared::{Shared, encode};
use super::store::state_arrays;
use crate::error::{Error, Result};
use crate::system::System;

/// It names the form of all that follows, and changes whenever that does.
const SIGNATURE: &str = "jostle gpu 1";

impl Engine {
    fn signature(&self) -> String {
        format!("{SIGNATURE} {} {}\n", self.blueprint.precision.name(), self.blueprint.count)
    }

    /// A line of signature, a line of layout in JSON, the clock, and the arrays.
    pub(super) fn save_bytes(&mut self) -> Result<Vec<u8>> {
        self.run(0)?;
        let layout = serde_json::to_string(&self.blueprint.layout).map_err(|error| Error::run(error.to_string()))?;
        let mut saved = format!("{}{layout}\n", self.signature()).into_bytes();
        saved.extend(encode(&[Clock { tick: 0, live: 0, ..self.clock }], self.blueprint.double()));
        let wanted = state_arrays(&self.blueprint);
        self.resources.request(&mut self.results, self.resources.encoder(), self.parity, &wanted)?;
        self.resources.receive(&mut self.results, |fetched| {
            wanted.iter().for_each(|(name, _)| saved.extend(fetched.get(name)))
        })?;
        Ok(saved)
    }

    pub(super) fn restore_bytes(&mut self, saved: &[u8]) -> Result<bool> {
        let Some(saved) = saved.strip_prefix(self.signature().as_bytes()) else { return Ok(false) };
        let damaged = || Error::input("the checkpoint's GPU state is damaged");
        let (layout, mut rest) = saved.split_at(saved.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)? + 1);
        let layout: Layout = serde_json::from_slice(layout).map_err(|_| damaged())?;
        // Under other forces the old lists mean nothing, and a smaller GPU cannot run every layout.
        let fits = layout.workgroup <= PLAIN_WORKGROUP || self.blueprint.abilities.wide_workgroups;
        if layout.cutoff != self.blueprint.layout.cutoff || !fits {
            return Ok(false);
        }
        let system = System { state: self.download()?, ..self.system.clone() };
        self.install(&system, layout)?;

        let double = self.blueprint.double();
        let clock = Clock::decode(rest.split_off(..encode(&[self.clock], double).len()).ok_or_else(damaged)?, double);
        let mut arrays = std::collections::HashMap::new();
        for (name, bytes) in state_arrays(&self.blueprint) {
            arrays.insert(name, rest.split_off(..bytes).ok_or_else(damaged)?);
        }
        let anchors: Vec<[u32; 4]> = bytemuck::pod_collect_to_vec(arrays["anchor"]);
        let mut positions: Vec<[u32; 4]> = bytemuck::pod_collect_to_vec(arrays["position"]);
        let mut seen = vec![false; anchors.len()];
        for (position, &[.., tag]) in positions.iter_mut().zip(&anchors) {
            if seen.get_mut(tag as usize).is_none_or(|seen| std::mem::replace(seen, true)) {
                return Err(damaged());
            }
            position[3] = self.blueprint.kinds.labels[tag as usize];
        }
        arrays.into_iter().for_each(|(name, bytes)| self.resources.write(name, 0, bytes));

        // A rebuild from the anchors, which are already in cell order, gives the very lists that the run had.
        let at_anchors = anchors.iter().zip(&positions).map(|(&[x, y, z, _], position)| [x, y, z, position[3]]);
        self.resources.write("position", 0, &at_anchors.collect::<Vec<_>>());
        self.clock = Clock { lengths: clock.anchor_lengths, tilt: clock.anchor_tilt, ..clock };
        self.run(0)?;
        self.resources.write("position", 0, &positions);
        (self.clock, self.system.state.bounds) = (clock, system.state.bounds);
        self.astray &= clock.pending_dt == 0.0;
        Ok(true)
    }
}
