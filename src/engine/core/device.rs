//! The core's buffers, and the changes that a client can make to them.

use glam::{DVec3, DVec4, UVec2, UVec3};
use indexmap::IndexMap;

use super::plan::Plan;
use crate::backend::Binning;
use crate::engine::buffers::{Pool, StepBindings};
use crate::engine::clock::{DeviceClock, high_and_low, split_words};
use crate::engine::config::Config;
use crate::engine::forces::{ForceCode, ForceField};
use crate::engine::neighbors::{Cells, GroupTables, Links, Lists};
use crate::engine::schedule::{PassBuilder, Schedule};
use crate::engine::store::{Attribute, PropertyTable, Store};
use crate::error::Result;
use crate::gpu::shaders::engine::{Settings, buffers};
use crate::gpu::{Buffer, Context, Shared};
use crate::system::SimulationBox;

/// What ramps and noise are functions of, besides the step.
#[derive(Clone, Copy, Default)]
pub(in crate::engine) struct Timing {
    pub seed: u64,
    pub stage_start: u64,
    pub stage_steps: u64,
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
    pub partial_sums: Pool<DVec4>,
    /// It changes whenever passes that were made before no longer hold.
    pub version: u64,
    lists: Lists,
    cells: Cells,
    /// Of the special pairs.
    weights: Vec<[f64; 2]>,
    /// With groups, the species of their members other than the centres.
    outer_species: Option<Vec<u32>>,
    settings: Buffer<u8>,
    sent_settings: Vec<u8>,
    binning: Binning,
    rebuild: Option<Schedule>,
}

impl ForceCore {
    /// Sends all of `plan`. The client then sends the particles and the settings.
    pub fn new(context: Context, plan: Plan, bounds: SimulationBox) -> Result<Self> {
        let Plan { config, code, properties, attributes, links, groups, outer_species } = plan;
        let mut core = Self {
            context,
            config,
            bounds,
            timing: Timing::default(),
            clock: DeviceClock::new(),
            store: Store::new(),
            properties,
            code,
            partial_sums: Pool::new(buffers::PARTIAL_SUMS),
            version: 0,
            lists: Lists::new(),
            cells: Cells::new(),
            weights: Vec::new(),
            outer_species,
            settings: Buffer::new(buffers::SETTINGS.cast()),
            sent_settings: Vec::new(),
            parameters: Vec::new(),
            binning: Binning::Auto,
            rebuild: None,
        };
        core.allocate(attributes, links, groups, 0)?;
        Ok(core)
    }

    /// The same in place of what the core holds, whose clock and, as far as they fit, whose buffers stay. The lists get
    /// room for at least `least_chunks`.
    pub fn load(&mut self, plan: Plan, bounds: SimulationBox, least_chunks: u32) -> Result<()> {
        let Plan { config, code, properties, attributes, links, groups, outer_species } = plan;
        (self.config, self.code, self.properties, self.bounds) = (config, code, properties, bounds);
        self.outer_species = outer_species;
        self.allocate(attributes, links, groups, least_chunks)
    }

    fn allocate(
        &mut self,
        attributes: Vec<&'static Attribute>,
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
        let chunks = if config.options.given_list { 1 } else { Lists::estimate(&config.layout).max(least_chunks) };
        self.lists.reserve(context, config, chunks)?;
        self.weights = links.weights;
        self.partial_sums.clear();
        self.partial_sums.add(config.force_rows() as usize * config.force_row_width());
        self.code.send(context, config)
    }

    fn invalidate(&mut self) {
        self.version += 1;
        self.rebuild = None;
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
        if std::mem::replace(&mut self.binning, binning) != binning {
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

    /// Sends a list that the host has made, in place of those that a rebuild makes.
    pub fn give_list(&mut self, rows: &[UVec2], entries: &[u32]) -> Result<()> {
        self.invalidate();
        self.lists.give(&self.context, rows, entries)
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
            folds: layout.folds,
            list_chunks: self.lists.chunks,
            seed: split_words(self.timing.seed),
            stage_start: split_words(self.timing.stage_start),
            zero: 0,
            capacity: self.config.capacity,
            owned: self.store.owned,
            force_rows: self.config.force_rows(),
            slots_start: self.store.slots.start as u32,
            chunk_counts_start: self.lists.chunk_counts.start as u32,
            link_ranges_start: self.lists.link_ranges.start as u32,
            terms_start: self.lists.terms.start as u32,
            groups: layout.groups.map_or(0, |groups| groups.count),
            group_room: 4 * self.lists.chunks,
            least_group_radius: layout.groups.map_or(0, |groups| in_units(groups.least_radius)),
            most_group_radius: layout.groups.map_or(0, |groups| in_units(groups.most_radius)),
            cutoff: layout.cutoff,
            radius: layout.cutoff + layout.skin + slack,
            leeway: 0.5 * layout.skin,
            stage_steps: self.timing.stage_steps.max(1) as f64,
        };
        let mut bytes = Settings::encode(&[settings], double).into_owned();
        bytes.resize(bytes.len().next_multiple_of(32), 0);
        bytes.extend(&self.parameters);
        if self.settings.reserve(&self.context, bytes.len())? {
            self.invalidate();
        } else if bytes == self.sent_settings {
            return Ok(());
        }
        self.settings.write(&self.context, 0, &bytes);
        self.sent_settings = bytes;
        Ok(())
    }

    /// A builder with all the core's buffers bound, to which a client adds its own.
    pub fn pass_builder(&self) -> PassBuilder<'_> {
        let mut bindings = StepBindings::default();
        bindings.add(&self.settings).add(&self.partial_sums.buffer);
        self.clock.bind(&mut bindings);
        self.store.bind(&mut bindings);
        self.cells.bind(&mut bindings);
        self.lists.bind(&mut bindings);
        self.code.bind(&mut bindings);
        PassBuilder { context: &self.context, config: &self.config, bindings, segments: self.lists.segments() }
    }

    /// The passes of a rebuild, which are compiled when they are first needed.
    pub(super) fn rebuild(&mut self) -> Result<&Schedule> {
        let schedule = match self.rebuild.take() {
            Some(schedule) => schedule,
            None => self.cells.schedule(&self.pass_builder(), &self.lists, self.binning)?,
        };
        Ok(self.rebuild.insert(schedule))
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
