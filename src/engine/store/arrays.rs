//! The particle arrays on the device, and their conversion from and to a [`State`].

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::{DVec3, DVec4, IVec3, UVec2, UVec3, UVec4};
use rayon::prelude::*;

use super::attribute::{Attribute, Encoding, Particles};
use crate::engine::buffers::{BufferPair, Pool, StepBindings};
use crate::engine::config::Config;
use crate::engine::reduced_box::{Fixed, Reduction};
use crate::error::Result;
use crate::gpu::shaders::engine::{Properties, buffers};
use crate::gpu::{Buffer, Context, Download, Downloaded, Elements, Part, Shared};
use crate::system::{SimulationBox, State};

/// The marks beside a tag in an anchor, as `store.wgsl` has them.
const GHOST: u32 = 1 << 31;
const BOUNDARY: u32 = 1 << 30;

pub(in crate::engine) struct Store {
    /// The slots in use.
    pub count: u32,
    /// The slots that hold no ghost, which is a copy of a particle that is owned elsewhere. A host's have the first tags.
    pub owned: u32,
    capacity: usize,
    tags: usize,
    /// On a rank, the tags of the particles that are uploaded.
    uploaded: Option<Vec<u32>>,
    has_low_bits: bool,
    registered: Vec<&'static Attribute>,
    positions: BufferPair<UVec4>,
    low_bits: BufferPair<UVec2>,
    attributes: BufferPair<DVec4>,
    anchors: Buffer<UVec4>,
    properties: Buffer<Properties>,
    /// It starts with the images. Others add regions of their own before it is reserved.
    pub indices: Pool<u32>,
    /// The region with the slot of each tag.
    pub slots: Range<usize>,
    /// The columns of [`Values`](super::values::Values) by slot, and then by tag.
    pub values: Range<usize>,
    /// On a rank, the slot that each thread takes, and each tag's in the whole system.
    pub order: Range<usize>,
    pub global_tags: Range<usize>,
}

impl Store {
    pub fn new() -> Self {
        Self {
            count: 0,
            owned: 0,
            capacity: 0,
            tags: 0,
            uploaded: None,
            has_low_bits: false,
            registered: Vec::new(),
            positions: BufferPair::new(buffers::POSITION, buffers::NEXT_POSITION),
            low_bits: BufferPair::new(buffers::POSITION_LOW, buffers::NEXT_POSITION_LOW),
            attributes: BufferPair::new(buffers::ATTRIBUTES, buffers::NEXT_ATTRIBUTES),
            anchors: Buffer::new(buffers::ANCHOR),
            properties: Buffer::new(buffers::PROPERTY_TABLE),
            indices: Pool::new(buffers::INDICES),
            slots: 0..0,
            values: 0..0,
            order: 0..0,
            global_tags: 0..0,
        }
    }

    /// Makes room for particles with these `attributes`, all of them owned, and sends the `properties`.
    pub fn load(
        &mut self,
        context: &Context,
        config: &Config,
        attributes: Vec<&'static Attribute>,
        properties: &[Properties],
    ) -> Result<()> {
        let (capacity, tags) = (config.capacity as usize, config.tags as usize);
        (self.tags, self.uploaded) = (tags, None);
        (self.count, self.owned, self.capacity) = (config.capacity, config.capacity, capacity);
        (self.has_low_bits, self.registered) = (config.has_low_bits(), attributes);
        self.positions.reserve(context, capacity)?;
        self.low_bits.reserve(context, self.low_bits_len())?;
        self.attributes.reserve(context, self.registered.len() * capacity)?;
        // A list's build loads four candidates at a time, of which three may lie past the end.
        // With groups, each particle has its group's sphere there instead.
        let more = if config.layout.groups.is_some() { capacity } else { 3 * config.layout.most_lanes() as usize };
        self.anchors.reserve(context, capacity + more)?;
        self.indices.clear();
        self.indices.add(3 * tags);
        self.slots = self.indices.add(if config.tracks_slots() { tags } else { 0 });
        self.values = self.indices.add(config.value_columns as usize * (capacity + tags));
        let is_rank = usize::from(config.options.rank.is_some());
        (self.order, self.global_tags) = (self.indices.add(is_rank * capacity), self.indices.add(is_rank * tags));
        self.properties.upload(context, properties)
    }

    /// Makes the particles a rank's members, which have these tags in the whole system. Only the `owned` are uploaded.
    pub fn confine(&mut self, context: &Context, global_tags: &[u32], owned: &[u32]) {
        let mut slots = vec![u32::MAX; self.tags];
        owned.iter().zip(0..).for_each(|(&tag, slot)| slots[tag as usize] = slot);
        self.indices.buffer.write(context, self.slots.start, &slots[..self.slots.len()]);
        self.indices.buffer.write(context, self.global_tags.start, global_tags);
        (self.count, self.owned, self.uploaded) = (owned.len() as u32, owned.len() as u32, Some(owned.to_vec()));
    }

    /// The tag that an upload puts in a slot.
    fn uploaded_tag(&self, slot: usize) -> usize {
        self.uploaded.as_ref().map_or(slot, |tags| tags[slot] as usize)
    }

    pub fn uploaded_tags(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.uploaded.as_ref().map_or(self.tags, Vec::len)).map(|slot| self.uploaded_tag(slot))
    }

    /// Replaces as many `properties` as it was loaded with.
    pub fn write_properties(&self, context: &Context, properties: &[Properties]) {
        self.properties.write(context, 0, properties);
    }

    fn low_bits_len(&self) -> usize {
        if self.has_low_bits { self.capacity } else { 0 }
    }

    fn columns(&self) -> impl Iterator<Item = (&'static Attribute, Range<usize>)> {
        let column = |(index, &attribute)| (attribute, index * self.capacity..(index + 1) * self.capacity);
        self.registered.iter().enumerate().map(column)
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings.add_pair(&self.positions).add_pair(&self.low_bits).add_pair(&self.attributes);
        bindings.add(&self.anchors).add(&self.properties).add(&self.indices.buffer);
    }

    /// Sends `particles` into the buffers of parity 0, in the order of their tags.
    pub fn upload(&self, context: &Context, reduction: Reduction, labels: &[u32], particles: &Particles<'_>) {
        let (state, fixer) = (particles.state, reduction.fixer(&particles.state.bounds));
        let fix = |(&position, &image): (&DVec3, &IVec3)| fixer(position, image);
        let (fixed, images): (Vec<Fixed>, Vec<IVec3>) = state.positions.par_iter().zip(&state.images).map(fix).unzip();
        let tags = || (0..self.count as usize).into_par_iter().map(|slot| self.uploaded_tag(slot));
        let words = |last: &(dyn Fn(usize) -> u32 + Sync)| -> Vec<UVec4> {
            tags().map(|tag| UVec3::from(fixed[tag].high).extend(last(tag))).collect()
        };
        self.positions.at(0).write(context, 0, &words(&|tag| labels[tag]));
        self.anchors.write(context, 0, &words(&|tag| tag as u32));
        self.indices.buffer.write(context, 0, bytemuck::cast_slice(&images));
        if self.has_low_bits {
            self.low_bits.at(0).write(context, 0, &tags().map(|tag| fixed[tag].low.into()).collect::<Vec<_>>());
        }
        for (attribute, column) in self.columns() {
            let values = tags().map(|tag| (attribute.encode)(particles, tag));
            self.attributes.at(0).write(context, column.start, &values.collect::<Vec<_>>());
        }
    }

    /// Asks for every array. With `closed`, the attributes that lag are those that an observation has just finished.
    pub fn ask(&self, context: &Context, download: &mut Download, parity: usize, closed: bool) -> StoreParts {
        let (count, places) = (self.count as usize, self.ask_places(context, download, parity));
        let column = |(attribute, column): (&'static Attribute, Range<usize>)| {
            let holder = self.attributes.at(parity ^ usize::from(closed && attribute.lags));
            (attribute, download.ask(context, holder, column.start..column.start + count))
        };
        let attributes = self.columns().map(column).collect();
        let images = download.ask(context, &self.indices.buffer, 0..3 * self.tags);
        StoreParts { places, attributes, images }
    }

    /// Asks for what the positions take, and no more.
    pub fn ask_places(&self, context: &Context, download: &mut Download, parity: usize) -> Places {
        let count = self.count as usize;
        let positions = download.ask(context, self.positions.at(parity), 0..count);
        let low_bits = download.ask(context, self.low_bits.at(parity), 0..self.low_bits_len().min(count));
        Places { positions, low_bits, anchors: self.ask_anchors(context, download) }
    }

    pub fn ask_anchors(&self, context: &Context, download: &mut Download) -> Anchors {
        Anchors(download.ask(context, &self.anchors, 0..self.count as usize))
    }

    /// Records the copy that makes what an observation has finished the state.
    pub fn keep_closed(&self, context: &Context, encoder: &mut wgpu::CommandEncoder, parity: usize) {
        for (_, column) in self.columns().filter(|(attribute, _)| attribute.lags) {
            self.attributes.at(1 - parity).copy_to(context, encoder, self.attributes.at(parity), column);
        }
    }

    /// Writes what [`StoreParts::save`] gave into the buffers of parity 0, with these `labels`, but leaves each particle
    /// at its anchor. Gives the true positions, for [`write_positions`](Self::write_positions), or `None` if the bytes
    /// are not such arrays.
    pub fn restore(&self, context: &Context, mut saved: &[u8], labels: &[u32]) -> Option<Vec<UVec4>> {
        let count = self.capacity;
        let attribute_bytes = self.registered.len() * count * DVec4::stride(context.double);
        let lengths = [16 * count, 8 * self.low_bits_len(), attribute_bytes, 16 * count, 12 * count];
        let [positions, low_bits, attributes, anchors, images] = lengths.map(|bytes| saved.split_off(..bytes));
        let words = |bytes| Elements::<UVec4>::new(bytes, context.double).iter();
        let mut seen = vec![false; count];
        let label = |anchor: UVec4| {
            let is_repeated = std::mem::replace(seen.get_mut(anchor.w as usize)?, true);
            (!is_repeated).then(|| anchor.with_w(labels[anchor.w as usize]))
        };
        let at_anchors: Vec<UVec4> = words(anchors?).map(label).collect::<Option<_>>()?;
        self.indices.buffer.write_bytes(context, 0, images?);
        self.anchors.write_bytes(context, 0, anchors?);
        self.low_bits.at(0).write_bytes(context, 0, low_bits?);
        self.attributes.at(0).write_bytes(context, 0, attributes?);
        self.write_positions(context, &at_anchors);
        Some(words(positions?).zip(at_anchors).map(|(position, anchor)| position.with_w(anchor.w)).collect())
    }

    /// Writes what [`StoreParts::save_owned`] gave over the same particles, which have just been uploaded. Gives `None`
    /// if the bytes are not such arrays.
    pub fn restore_owned(&self, context: &Context, mut saved: &[u8], labels: &[u32]) -> Option<()> {
        let count = self.count as usize;
        let relabelled = |bytes, last: &dyn Fn(usize) -> u32| -> Vec<UVec4> {
            let words = Elements::<UVec4>::new(bytes, context.double).iter();
            words.zip(self.uploaded_tags()).map(|(words, tag)| words.with_w(last(tag))).collect()
        };
        self.write_positions(context, &relabelled(saved.split_off(..16 * count)?, &|tag| labels[tag]));
        self.low_bits.at(0).write_bytes(context, 0, saved.split_off(..8 * self.low_bits_len().min(count))?);
        for (_, column) in self.columns() {
            let bytes = saved.split_off(..count * DVec4::stride(context.double))?;
            self.attributes.at(0).write_bytes(context, column.start, bytes);
        }
        self.anchors.write(context, 0, &relabelled(saved.split_off(..16 * count)?, &|tag| tag as u32));
        let mut images = vec![[0; 12]; self.tags];
        for tag in self.uploaded_tags() {
            images[tag] = saved.split_off(..12)?.try_into().ok()?;
        }
        self.indices.buffer.write_bytes(context, 0, images.as_flattened());
        saved.is_empty().then_some(())
    }

    /// Overwrites the positions of parity 0, by slot.
    pub fn write_positions(&self, context: &Context, positions: &[UVec4]) {
        self.positions.at(0).write(context, 0, positions);
    }
}

/// Where a download holds the anchors.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Anchors(Part<UVec4>);

impl Anchors {
    /// The tag and the slot of each particle that is no ghost of a rank.
    fn owned(self, downloaded: Downloaded<'_>) -> impl Iterator<Item = (u32, u32)> {
        let words = downloaded.get(self.0).iter().map(|anchor| anchor.w).zip(0..);
        words.filter(|(word, _)| word & GHOST == 0).map(|(word, slot)| (word & !BOUNDARY, slot))
    }

    /// In the order of their slots.
    pub fn owned_tags(self, downloaded: Downloaded<'_>) -> Vec<u32> {
        self.owned(downloaded).map(|(tag, _)| tag).collect()
    }
}

/// Where a download holds the positions.
pub(in crate::engine) struct Places {
    positions: Part<UVec4>,
    low_bits: Part<UVec2>,
    pub anchors: Anchors,
}

impl Places {
    /// Gives the position in a slot: as it is stored, and wrapped into the box, with the images that this took.
    fn reader(
        &self,
        downloaded: Downloaded<'_>,
        reduction: Reduction,
        bounds: SimulationBox,
        flat: bool,
    ) -> impl Fn(usize) -> (Fixed, DVec3, IVec3) + Sync {
        let (positions, low_bits) = (downloaded.get(self.positions), downloaded.get(self.low_bits));
        let reduced = reduction.around(&bounds);
        move |slot| {
            let low = if low_bits.bytes.is_empty() { UVec2::ZERO } else { low_bits.at(slot) };
            let fixed = Fixed { high: positions.at(slot).truncate().into(), low: low.into() };
            let (position, image) = bounds.wrap(reduced.origin + reduced.edges() * fixed.fractions());
            (fixed, if flat { position.with_z(0.0) } else { position }, image)
        }
    }

    /// Those of [`StoreParts::read`], for a store with no ghosts.
    pub fn read(
        &self,
        downloaded: Downloaded<'_>,
        reduction: Reduction,
        bounds: SimulationBox,
        flat: bool,
    ) -> Vec<DVec3> {
        let (anchors, place) = (downloaded.get(self.anchors.0), self.reader(downloaded, reduction, bounds, flat));
        let slots: Vec<AtomicU32> = (0..anchors.len()).into_par_iter().map(|_| AtomicU32::new(0)).collect();
        (0..anchors.len())
            .into_par_iter()
            .for_each(|slot| slots[anchors.at(slot).w as usize].store(slot as u32, Relaxed));
        slots.par_iter().map(|slot| place(slot.load(Relaxed) as usize).1).collect()
    }
}

/// Where a download holds the arrays.
pub(in crate::engine) struct StoreParts {
    pub places: Places,
    attributes: Vec<(&'static Attribute, Part<DVec4>)>,
    images: Part<u32>,
}

impl StoreParts {
    /// Appends the arrays as they are, in their order on the device.
    pub fn save(&self, downloaded: Downloaded<'_>, saved: &mut Vec<u8>) {
        saved.extend(downloaded.get(self.places.positions).bytes);
        saved.extend(downloaded.get(self.places.low_bits).bytes);
        self.attributes.iter().for_each(|(_, part)| saved.extend(downloaded.get(*part).bytes));
        saved.extend(downloaded.get(self.places.anchors.0).bytes);
        saved.extend(downloaded.get(self.images).bytes);
    }

    /// As [`save`](Self::save), for those of [`Anchors::owned_tags`] alone.
    pub fn save_owned(&self, downloaded: Downloaded<'_>) -> Vec<u8> {
        let (owned, anchors) =
            (Vec::from_iter(self.places.anchors.owned(downloaded)), downloaded.get(self.places.anchors.0));
        let attributes = self.attributes.iter().map(|(_, part)| downloaded.get(*part).bytes);
        let first = [downloaded.get(self.places.positions).bytes, downloaded.get(self.places.low_bits).bytes];
        let mut saved = Vec::new();
        for array in first.into_iter().chain(attributes).chain([anchors.bytes]) {
            let size = array.len() / anchors.len().max(1);
            owned.iter().for_each(|&(_, slot)| saved.extend(&array[slot as usize * size..][..size]));
        }
        owned.iter().for_each(|&(tag, _)| saved.extend(&downloaded.get(self.images).bytes[12 * tag as usize..][..12]));
        saved
    }

    /// The state, in ascending id. On a rank it holds only for the particles that are owned, of which there must be some.
    pub fn read(
        &self,
        downloaded: Downloaded<'_>,
        reduction: Reduction,
        bounds: SimulationBox,
        encoding: Encoding,
    ) -> State {
        let (anchors, images) = (downloaded.get(self.places.anchors.0), downloaded.get(self.images));
        let mut slots = vec![0u32; images.len() / 3];
        self.places.anchors.owned(downloaded).for_each(|(tag, slot)| slots[tag as usize] = slot);

        let read = self.places.reader(downloaded, reduction, bounds, encoding.flat);
        let place = |(tag, &slot): (usize, &u32)| {
            let (slot, (fixed, position, more)) = (slot as usize, read(slot as usize));
            let image = IVec3::from_array([0, 1, 2].map(|axis| images.at(3 * tag + axis) as i32));
            let image = image.wrapping_add(fixed.crossings(anchors.at(slot).truncate().into()));
            (position, reduction.user_image(image).wrapping_add(more))
        };
        let mut state = State::new(bounds);
        (state.positions, state.images) = slots.par_iter().enumerate().map(place).unzip();
        for (attribute, part) in &self.attributes {
            let values = downloaded.get(*part);
            (attribute.decode)(&mut state, encoding, &|tag| values.at(slots[tag] as usize));
        }
        state
    }
}
