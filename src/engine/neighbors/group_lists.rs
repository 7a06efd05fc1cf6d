//! The buffers of the lists of groups, and the passes that build them.

use glam::UVec4;

use super::groups::GroupTables;
use crate::engine::buffers::StepBindings;
use crate::engine::config::Wanted;
use crate::engine::layout::GroupLayout;
use crate::engine::schedule::{Pass, PassBuilder};
use crate::error::{Error, Result};
use crate::gpu::shaders::engine::{Group, buffers, groups};
use crate::gpu::{Buffer, Context};

const WORKGROUP: u32 = 128;
/// The force kernel reads ahead by up to twice its lanes.
const READ_AHEAD: usize = 64;

pub(in crate::engine) struct GroupLists {
    count: u32,
    has_bonded: bool,
    group_of: Buffer<u32>,
    table: Buffer<Group>,
    bonded: Buffer<u32>,
    linked_tags: Buffer<u32>,
    slots: Buffer<UVec4>,
    spheres: Buffer<UVec4>,
    lists: Buffer<u32>,
}

impl GroupLists {
    /// It has room for `count` of the groups.
    pub fn new(context: &Context, tables: &GroupTables, count: u32) -> Result<Self> {
        let mut lists = Self {
            count,
            has_bonded: !tables.bonded_groups.is_empty(),
            group_of: Buffer::new(buffers::GROUP_OF),
            table: Buffer::new(buffers::GROUP_TABLE),
            bonded: Buffer::new(buffers::BONDED_GROUPS),
            linked_tags: Buffer::new(buffers::LINKED_TAGS),
            slots: Buffer::new(buffers::GROUP_SLOTS),
            spheres: Buffer::new(buffers::GROUP_SPHERES),
            lists: Buffer::new(buffers::GROUP_LISTS),
        };
        lists.group_of.upload(context, &tables.group_of)?;
        lists.table.upload(context, &tables.groups)?;
        lists.bonded.upload(context, &tables.bonded_groups)?;
        lists.linked_tags.upload(context, &tables.linked_tags)?;
        lists.slots.reserve(context, 2 * count as usize)?;
        lists.spheres.reserve(context, count as usize)?;
        Ok(lists)
    }

    /// The chunks of four entries that a liquid's fluctuations should not exceed.
    pub fn estimate(layout: &GroupLayout) -> u32 {
        ((layout.neighbors + 2.2 * layout.neighbors.sqrt()) / 4.0).ceil() as u32
    }

    /// Makes room for `chunks` in each list. The lists start as zeros, which are valid entries.
    pub fn reserve(&mut self, context: &Context, chunks: u32) -> Result<()> {
        let entries = 4 * chunks as usize * self.count as usize + READ_AHEAD;
        if 4 * entries as u64 > context.largest_binding() {
            let neighbors = 12 * chunks;
            return Err(Error::run(format!(
                "a particle has about {neighbors} neighbors, too many for this device; the system may have collapsed"
            )));
        }
        self.lists.release();
        self.lists.reserve(context, entries).map(drop)
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.group_of).add(&self.table).add(&self.bonded).add(&self.linked_tags);
        bindings.add(&self.slots).add(&self.spheres).add(&self.lists);
    }

    /// What follows the sort in a rebuild.
    pub fn passes(&self, builder: &PassBuilder<'_>) -> Result<[Pass; 2]> {
        let (config, capabilities) = (builder.config, builder.config.capabilities);
        let team = capabilities.subgroup.min(32);
        let source = (config.prelude(Wanted::Forces, WORKGROUP).constant("TEAM", team))
            .flag("TEAM_IS_SUBGROUP", capabilities.fixed_subgroup && capabilities.subgroup == team)
            .flag("BONDED_GROUPS", self.has_bonded)
            .import(&groups::BUILD);
        let threads = [config.capacity * config.layout.lanes, self.count * team];
        let [placing, listing] = threads.map(|threads| threads.div_ceil(WORKGROUP));
        Ok([
            builder.pass("groups", &source, "place_groups", placing)?,
            builder.pass("neighbor lists", &source, "list_groups", listing)?,
        ])
    }
}
