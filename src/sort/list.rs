//! The list to be sorted: its buffers, the checks on them, and the WGSL that reads and writes them.

use super::{Element, Order};
use crate::error::{Error, Result};
use crate::gpu::shaders::sort::buffers::{SOURCE_KEYS, SOURCE_VALUES, TARGET_KEYS, TARGET_VALUES};
use crate::gpu::shaders::sort::list::{ELEMENTS, KEYS, NO_VALUES, VALUES};
use crate::gpu::{Binding, Bindings, Source};

/// The radix sort keeps a count and two flags in one word.
const MOST_ELEMENTS: u32 = (1 << 30) - (1 << 16);

/// The start of a buffer.
#[derive(Clone, Debug)]
pub(super) struct Region {
    pub buffer: wgpu::Buffer,
    pub bytes: u64,
}

impl Region {
    pub fn bind<T>(&self, binding: Binding<T>, bindings: &mut Bindings) {
        bindings.add_raw(binding, &self.buffer, Some(self.bytes));
    }
}

/// Room for one copy of a list. The caller's elements count as values, and have no keys beside them.
#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    pub keys: Option<Region>,
    pub values: Option<Region>,
}

impl Columns {
    /// The bindings of a kernel that reads this copy of the list and writes `target`.
    pub fn bindings_to(&self, target: &Self) -> Bindings {
        let mut bindings = Bindings::default();
        let sources = [(SOURCE_KEYS, &self.keys), (SOURCE_VALUES, &self.values)];
        for (binding, column) in
            sources.into_iter().chain([(TARGET_KEYS, &target.keys), (TARGET_VALUES, &target.values)])
        {
            column.iter().for_each(|region| region.bind(binding, &mut bindings));
        }
        bindings
    }
}

/// What to sort, and how.
#[derive(Debug)]
pub(super) struct List<'a> {
    pub order: Order,
    pub count: u32,
    pub columns: Columns,
    pub element: Option<&'a Element>,
    /// The size of a `SortRecord`.
    pub record_bytes: u32,
}

impl<'a> List<'a> {
    pub fn of_keys(order: Order, keys: &wgpu::Buffer, values: Option<&wgpu::Buffer>, count: u32) -> Result<Self> {
        if values == Some(keys) {
            return Err(Error::input("the keys and the values are the same buffer"));
        }
        let keys = Some(region("keys", keys, count, order.key.bytes())?);
        let values = values.map(|values| region("values", values, count, 4)).transpose()?;
        Ok(Self { order, count, columns: Columns { keys, values }, element: None, record_bytes: 16 })
    }

    pub fn of_elements(order: Order, element: &'a Element, buffer: &wgpu::Buffer, count: u32) -> Result<Self> {
        let record_bytes = element.check(order.key)?;
        let columns = Columns { keys: None, values: Some(region("elements", buffer, count, element.bytes)?) };
        Ok(Self { order, count, columns, element: Some(element), record_bytes })
    }

    /// The size of a value, or of the word that stands in for one.
    pub fn value_bytes(&self) -> u32 {
        self.element.map_or(4, |element| element.bytes)
    }

    /// What a pass reads and writes, so that the last of `passes_left` ends in the caller's buffers.
    pub fn sides<'b>(&'b self, spare: &'b Columns, passes_left: u32) -> [&'b Columns; 2] {
        if passes_left.is_multiple_of(2) { [&self.columns, spare] } else { [spare, &self.columns] }
    }

    /// The start of every kernel.
    pub fn source(&self) -> Source {
        let (source, layout) = match self.element {
            Some(element) => (element.source(self.order.key), &ELEMENTS),
            None => (Source::default(), &KEYS),
        };
        let values = if self.columns.values.is_some() { &VALUES } else { &NO_VALUES };
        self.order.declare(source).import(layout).import(values)
    }
}

fn region(what: &str, buffer: &wgpu::Buffer, count: u32, element_bytes: u32) -> Result<Region> {
    let (bytes, size) = (u64::from(count) * u64::from(element_bytes), buffer.size());
    if count > MOST_ELEMENTS {
        return Err(Error::input(format!("{count} {what} are more than the {MOST_ELEMENTS} that a sort can take")));
    }
    if size < bytes {
        return Err(Error::input(format!(
            "the buffer of {what} is {size} bytes long, but {count} {what} of {element_bytes} bytes need {bytes}"
        )));
    }
    if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
        return Err(Error::input(format!("the buffer of {what} lacks the STORAGE usage")));
    }
    Ok(Region { buffer: buffer.clone(), bytes })
}
