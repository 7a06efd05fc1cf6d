//! The core's buffers, and the changes that a client can make to them.

use glam::{DVec3, UVec2, UVec3};
use indexmap::IndexMap;

use super::plan::Plan;
use crate::backend::Binning;
use crate::engine::buffers::StepBindings;
use crate::engine::clock::{DeviceClock, high_and_low, split_words};
use crate::engine::config::{Config, Wanted};
use crate::engine::forces::{ForceCode, ForceField};
use crate::engine::layout::Layout;
use crate::engine::neighbors::{Cells, GroupTables, Links, Lists};
use crate::engine::schedule::{PassBuilder, Phase, Schedule};
use crate::engine::store::values::Values;
use crate::engine::store::{Attribute, PropertyTable, Store};
use crate::engine::sums::{Region, Sums};
use crate::error::Result;
use crate::gpu::shaders::engine::{Clock, Settings, Status, buffers};
use crate::gpu::{Buffer, Context, Shared};
use crate::system::SimulationBox;

/// What ramps, noise and anchors are functions of, besides the step.
#[derive(Clone, Copy, Default)]
pub(in crate::engine) struct Timing {
    pub seed: u64,
    pub stage_start: u64,
    pub stage_steps: u64,
    pub coupling_interval: u32,
    /// The time step, if the velocities tell where the particles are going.
    pub inertial_dt: f64,
}

/// What a rank holds since its last rebuild, besides the counts of the store.
#[derive(Clone, Copy, Default)]
pub(in crate::engine) struct Census {
    /// The slots that a rebuild sorts from.
    pub unsorted: u32,
    /// The particles that have no ghost in reach.
    pub interior: u32,
    pub groups: u32,
}

/// The two dispatches in which a rank's force kernel can take its particles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::engine) enum Zone {
    Interior,
    Boundary,
}

pub(in crate::engine) struct ForceCore {
    pub context: Context,
    pub config: Config,
    /// The user's box.
    pub bounds: SimulationBox,
    pub timing: Timing,
    /// What a client's kernels see after the core's own settings.
    pub parameters: Vec<u8>,
    pub clock: DeviceClock,
    pub store: Store,
    pub properties: PropertyTable,
    pub code: ForceCode,
    /// It starts with the force kernel's rows. A client adds its own regions, and then reserves it.
    pub sums: Sums,
    pub force_sums: Region,
    /// It changes whenever passes that were made before no longer hold.
    pub version: u64,
    pub rebuilds: u64,
    pub census: Census,
    lists: Lists,
    cells: Cells,
    /// Of the special pairs.
    weights: Vec<[f64; 2]>,
    /// With groups, the species of their members other than the centres.
    outer_species: Option<Vec<u32>>,
    /// For steps and for observations, and on a rank for the interior and the boundary.
    settings: [Buffer<u8>; 4],
    sent_settings: Vec<Vec<u8>>,
    binning: Binning,
    rebuild: Option<Schedule>,
    totals: Option<Schedule>,
}

impl ForceCore {
    /// Sends all of `plan`. The client then sends the particles and the settings.
    pub fn new(context: Context, plan: Plan, bounds: SimulationBox) -> Result<Self> {
        let Plan { config, code, properties, attributes, values, links, groups, outer_species } = plan;
        let mut core = Self {
            context,
            config,
            bounds,
            timing: Timing::default(),
            clock: DeviceClock::new(),
            store: Store::new(),
            properties,
            code,
            sums: Sums::new(),
            force_sums: Region::default(),
            version: 0,
            rebuilds: 0,
            census: Census::default(),
            lists: Lists::new(),
            cells: Cells::new(),
            weights: Vec::new(),
            outer_species,
            settings: [const { Buffer::new(buffers::SETTINGS.cast()) }; 4],
            sent_settings: Vec::new(),
            parameters: Vec::new(),
            binning: Binning::Auto,
            rebuild: None,
            totals: None,
        };
        core.allocate(attributes, &values, links, groups, 0)?;
        Ok(core)
    }

    /// The same in place of what the core holds, whose clock and, as far as they fit, whose buffers stay. The lists get
    /// room for at least `least_chunks`.
    pub fn load(&mut self, plan: Plan, bounds: SimulationBox, least_chunks: u32) -> Result<()> {
        let Plan { config, code, properties, attributes, values, links, groups, outer_species } = plan;
        (self.config, self.code, self.properties, self.bounds) = (config, code, properties, bounds);
        self.outer_species = outer_species;
        self.allocate(attributes, &values, links, groups, least_chunks)
    }

    fn allocate(
        &mut self,
        attributes: Vec<&'static Attribute>,
        values: &Values,
        links: Links,
        groups: Option<GroupTables>,
        least_chunks: u32,
    ) -> Result<()> {
        self.invalidate();
        let Self { context, config, .. } = self;
        self.clock.reserve(context, config.options.state_bytes)?;
        self.store.load(context, config, attributes, &self.properties.rows)?;
        self.cells.reserve(context, config)?;
        self.lists.load(context, config, &links, groups.as_ref(), &mut self.store.indices)?;
        let by_tag = self.store.values.start + values.columns.len() * config.capacity as usize;
        self.store.indices.buffer.write(context, by_tag, bytemuck::cast_slice(&values.columns.concat()));
        let chunks = if config.options.given_list { 1 } else { Lists::estimate(&config.layout).max(least_chunks) };
        self.lists.reserve(context, config, chunks)?;
        self.weights = links.weights;
        self.sums.clear();
        self.force_sums = self.sums.add(config.force_rows(), config.force_row_width());
        self.code.send(context, config)
    }

    fn invalidate(&mut self) {
        self.version += 1;
        (self.rebuild, self.totals) = (None, None);
    }

    /// Makes room for many observations in one batch, which are `every` so many steps apart.
    pub fn reserve_for_bulk(&mut self, every: u64) -> Result<()> {
        let copies = self.sums.bulk_copies(self.context.layer.is_some().then_some((512 / every) as u32));
        if self.sums.copies == copies {
            return Ok(());
        }
        self.invalidate();
        self.clock.reserve_observed(&self.context, copies)?;
        self.sums.reserve(&self.context, copies)?;
        self.send_settings()
    }

    /// Takes new coefficients, or new conditions, for forces with the same terms and cutoff. If only numbers change,
    /// nothing is compiled.
    pub fn set_field(&mut self, field: ForceField<'_>) -> Result<()> {
        let code = ForceCode::new(
            field,
            &self.properties,
            &self.weights,
            self.outer_species.as_deref(),
            self.config.double(),
        )?;
        let replaced = self.code.replace(&self.context, &self.config, code);
        self.version += u64::from(!matches!(replaced, Ok(false)));
        replaced.map(drop)
    }

    pub fn set_binning(&mut self, binning: Binning) {
        // The library's sorts take one list at a time.
        if self.context.layer.is_none()
            && self.config.options.rank.is_none()
            && std::mem::replace(&mut self.binning, binning) != binning
        {
            self.rebuild = None;
        }
    }

    /// The 16-byte chunks that each thread's list has room for.
    pub fn list_chunks(&self) -> u32 {
        self.lists.chunks
    }

    /// Makes room for longer lists, which then have to be built again.
    pub fn grow_lists(&mut self, chunks: u32) -> Result<()> {
        self.invalidate();
        self.clock.stale = true;
        self.lists.reserve(&self.context, &self.config, chunks)?;
        self.send_settings()
    }

    /// The same if the `status` after a rebuild asks for it, which the result tells.
    pub fn mend_lists(&mut self, status: &Status) -> Result<bool> {
        if status.entry_overflow != 0 {
            self.config.layout.entry_bits = 32;
            self.grow_lists(self.list_chunks().max(status.wanted_chunks) * 3 / 2 + 1)?;
        } else if status.wanted_chunks != 0 {
            // When one replica's lists grow, all must follow.
            let spare = status.wanted_chunks / if self.context.layer.is_some() { 4 } else { 16 };
            self.grow_lists(status.wanted_chunks + spare)?;
        }
        Ok(status.entry_overflow != 0 || status.wanted_chunks != 0)
    }

    /// Sends a list that the host has made, in place of those that a rebuild makes.
    pub fn give_list(&mut self, rows: &[UVec2], entries: &[u32]) -> Result<()> {
        self.invalidate();
        self.lists.give(&self.context, rows, entries)
    }

    /// The user's box when the device's clock stood so.
    pub fn bounds_at(&self, clock: &Clock) -> SimulationBox {
        let (layout, lengths, tilt) =
            (&self.config.layout, clock.lengths + clock.lengths_low, clock.tilt + clock.tilt_low);
        if layout.box_changes { layout.reduction.bounds(&self.bounds, lengths, tilt) } else { self.bounds }
    }

    pub fn reduced_box(&self) -> SimulationBox {
        self.config.layout.reduction.around(&self.bounds)
    }

    /// Sends the settings, if anything that they follow from has changed.
    pub fn send_settings(&mut self) -> Result<()> {
        let (layout, bounds, double) = (&self.config.layout, self.bounds, self.config.double());
        let (basis, middle) = (layout.reduction.basis, layout.reduction.shift + DVec3::splat(0.5));
        // Lists and moves are judged in f32, on the high words of positions.
        let slack = 1e-5 * (layout.cutoff + layout.skin) + 8.0 * layout.widths.max_element() / 2f64.powi(32);
        // As `groups/common.wgsl` counts a radius.
        let in_units = |radius: f64| (1023.0 * radius / layout.cutoff).ceil() as u32;
        let (classes, rank) = (layout.classes.unwrap_or_default(), self.config.options.rank);
        let settings = Settings {
            origin: bounds.origin,
            middle,
            origin_low: high_and_low(bounds.origin, double).1,
            middle_low: high_and_low(middle, double).1,
            basis_a: basis.x_axis,
            basis_b: basis.y_axis,
            basis_c: basis.z_axis,
            periodic: UVec3::from_array(bounds.periodic.map(u32::from)),
            count: self.store.count,
            cells: layout.cells,
            scan_tiles: Cells::scan_tiles(layout),
            coarse_cells: classes.cells,
            coarse_folds: classes.folds,
            large_species: classes.sizes.large_species,
            class_radii: classes.sizes.cutoffs + layout.skin + slack,
            folds: layout.folds,
            list_chunks: self.lists.chunks,
            seed: split_words(self.timing.seed),
            stage_start: split_words(self.timing.stage_start),
            coupling_interval: self.timing.coupling_interval.max(1),
            zero: 0,
            capacity: self.config.capacity,
            owned: self.store.owned,
            force_rows: self.config.force_rows(),
            observes: 0,
            sums_len: self.sums.len,
            sums_copies: self.sums.copies,
            slots_start: self.store.slots.start as u32,
            chunk_counts_start: self.lists.chunk_counts.start as u32,
            link_ranges_start: self.lists.link_ranges.start as u32,
            values_start: self.store.values.start as u32,
            terms_start: self.lists.terms.start as u32,
            groups: rank.map_or(layout.groups.map_or(0, |groups| groups.count), |_| self.census.groups),
            linked: self.config.links.heavily_linked,
            group_room: 4 * self.lists.chunks,
            least_group_radius: layout.groups.map_or(0, |groups| in_units(groups.least_radius)),
            most_group_radius: layout.groups.map_or(0, |groups| in_units(groups.most_radius)),
            cutoff: layout.cutoff,
            radius: layout.cutoff + layout.skin + slack,
            leeway: 0.5 * layout.skin,
            // Bonded particles turn back sooner, unless it is whole molecules that move.
            lead: self.timing.inertial_dt * if self.config.links.linked && layout.groups.is_none() { 0.5 } else { 0.8 },
            large: classes.sizes.large,
            large_threads: layout.large_threads(),
            stage_steps: self.timing.stage_steps.max(1) as f64,
            tags: self.config.tags,
            order_start: self.store.order.start as u32,
            global_tags_start: self.store.global_tags.start as u32,
            unsorted: self.census.unsorted,
            threads: UVec2::new(0, u32::MAX),
            rank: rank.map_or(0, |rank| rank.number),
        };
        let split = self.interior_rows() * layout.workgroup;
        let variants = [
            settings,
            Settings { observes: 1, ..settings },
            Settings { threads: UVec2::new(0, split), ..settings },
            Settings { threads: UVec2::new(split, u32::MAX), ..settings },
        ];
        let encode = |settings: &Settings| {
            let mut bytes = Settings::encode(std::slice::from_ref(settings), double).into_owned();
            bytes.resize(bytes.len().next_multiple_of(32), 0);
            [&bytes[..], &self.parameters].concat()
        };
        let bytes: Vec<_> = variants[..if rank.is_some() { 4 } else { 2 }].iter().map(encode).collect();
        if bytes == self.sent_settings {
            return Ok(());
        }
        let mut is_new = false;
        for (buffer, bytes) in self.settings.iter_mut().zip(&bytes) {
            is_new |= buffer.reserve(&self.context, bytes.len())?;
            buffer.write(&self.context, 0, bytes);
        }
        self.sent_settings = bytes;
        if is_new {
            self.invalidate();
        }
        Ok(())
    }

    /// The workgroups of the force kernel that have only particles of the interior.
    fn interior_rows(&self) -> u32 {
        self.census.interior * self.config.layout.lanes / self.config.layout.workgroup
    }

    /// The workgroups that each segment of the lists needs for a zone. Only a step that `sums` needs those with no particle.
    pub fn zone_workgroups(&self, zone: Zone, sums: bool) -> Vec<u32> {
        let Layout { lanes, workgroup, .. } = self.config.layout;
        let rows = match zone {
            Zone::Interior => 0..self.interior_rows(),
            Zone::Boundary if sums => self.interior_rows()..u32::MAX,
            Zone::Boundary => self.interior_rows()..(self.store.owned * lanes).div_ceil(workgroup),
        };
        let overlap = |end: &mut u32, (count, _): (u32, _)| {
            *end += count;
            Some(rows.end.min(*end).saturating_sub(rows.start.max(*end - count)).max(1))
        };
        self.lists.segments().into_iter().scan(0, overlap).collect()
    }

    /// Has the force kernel of the passes that `builder` makes take only one zone.
    pub fn confine(&self, builder: &mut PassBuilder<'_>, zone: Zone) {
        builder.bindings.add(&self.settings[2 + zone as usize]);
    }

    /// A builder with all the core's buffers bound, to which a client adds its own.
    pub fn pass_builder(&self, wanted: Wanted) -> PassBuilder<'_> {
        let mut bindings = StepBindings::default();
        bindings.add(&self.settings[usize::from(wanted.observes())]);
        self.sums.bind(&mut bindings);
        self.clock.bind(&mut bindings);
        self.store.bind(&mut bindings);
        self.cells.bind(&mut bindings);
        self.lists.bind(&mut bindings);
        self.code.bind(&mut bindings);
        PassBuilder { context: &self.context, config: &self.config, bindings, segments: self.lists.segments() }
    }

    /// The passes of a rebuild, which are compiled when they are first needed.
    pub fn rebuild(&mut self) -> Result<&Schedule> {
        let schedule = match self.rebuild.take() {
            Some(schedule) => schedule,
            None => self.cells.schedule(&self.pass_builder(Wanted::Forces), &self.lists, self.binning)?,
        };
        Ok(self.rebuild.insert(schedule))
    }

    /// The pass that adds up what observations have left, likewise.
    pub fn totals(&mut self) -> Result<&Schedule> {
        let mut schedule = Schedule::default();
        if self.totals.is_none() {
            schedule.add(Phase::Exchange, self.sums.pass(&self.pass_builder(Wanted::Totals))?);
        }
        Ok(self.totals.get_or_insert(schedule))
    }

    /// Bytes on the device by buffer, with those that a client has bound in `builder`.
    pub fn device_bytes(&self, builder: &PassBuilder<'_>) -> IndexMap<String, u64> {
        let segments = builder.segments.iter().flat_map(|(_, bindings)| bindings.sizes());
        let scratch = self.rebuild.as_ref().map(Schedule::scratch_bytes).filter(|&bytes| bytes > 0);
        let mut sizes = IndexMap::new();
        for (name, bytes) in
            builder.bindings.0[0].sizes().chain(segments).chain(scratch.map(|bytes| ("sort scratch", bytes)))
        {
            *sizes.entry(name.to_owned()).or_default() += bytes;
        }
        sizes
    }
}
