//! All that is worked out about some particles and their forces before a device is touched.

use std::collections::BTreeSet;

use crate::engine::capabilities::Capabilities;
use crate::engine::config::{Config, LinkFlags, Options};
use crate::engine::forces::{ForceCode, ForceField};
use crate::engine::layout::Layout;
use crate::engine::neighbors::{GroupTables, Links};
use crate::engine::store::values::Values;
use crate::engine::store::{Attribute, ORIENTATION, PropertyTable};
use crate::error::{Error, Result};
use crate::system::Precision;

/// What a client wants the core to hold.
pub(in crate::engine) struct Contents<'a> {
    pub field: ForceField<'a>,
    pub dimensions: usize,
    /// The slots.
    pub capacity: usize,
    pub tags: usize,
    pub properties: PropertyTable,
    pub shaped: bool,
    pub attributes: Vec<&'static Attribute>,
    pub values: Values,
    pub links: Links,
    /// There must be some if the layout has groups.
    pub groups: Option<GroupTables>,
    pub options: Options,
}

pub(in crate::engine) struct Plan {
    pub config: Config,
    pub code: ForceCode,
    pub(super) properties: PropertyTable,
    pub(super) attributes: Vec<&'static Attribute>,
    pub(super) values: Values,
    pub(super) links: Links,
    pub(super) groups: Option<GroupTables>,
    pub(super) outer_species: Option<Vec<u32>>,
}

impl Plan {
    pub fn new(
        contents: Contents<'_>,
        layout: Layout,
        precision: Precision,
        capabilities: Capabilities,
    ) -> Result<Self> {
        let Contents {
            field,
            dimensions,
            capacity,
            tags,
            mut properties,
            shaped,
            attributes,
            values,
            links,
            mut groups,
            options,
        } = contents;
        groups.iter_mut().for_each(|groups| groups.linked_tags = links.heavily_linked());
        if capacity.max(tags) >= 1 << 28 {
            return Err(Error::input(format!("{} particles are too many for one GPU", capacity.max(tags))));
        }
        let has_attribute = values.columns.len() > usize::from(values.has_reaches);
        let value_in_label = has_attribute
            && precision != Precision::Double
            && properties.rows.len() == 1
            && properties.species_bits == 0;
        let config = Config {
            precision,
            capabilities,
            layout,
            options,
            capacity: capacity as u32,
            tags: tags as u32,
            attributes: attributes.iter().map(|attribute| attribute.name).collect(),
            value_columns: values.columns.len() as u32,
            has_reaches: values.has_reaches,
            oriented: attributes.iter().any(|&attribute| std::ptr::eq(attribute, &ORIENTATION)),
            shaped,
            flat: dimensions == 2,
            species_bits: properties.species_bits,
            all_alike: properties.rows.len() <= 1,
            value_in_label,
            links: LinkFlags {
                heavily_linked: groups.as_ref().map_or(0, |groups| groups.linked_tags.len() as u32),
                ..links.flags
            },
            energy_rows: field.force_rows() as u32,
            derivative_rows: field.derivatives.len().div_ceil(4) as u32,
        };
        let outer_species = groups.as_ref().map(|groups| {
            let outer = groups.group_of.iter().zip(&properties.labels).filter(|(place, _)| *place % 4 != 0);
            let species: BTreeSet<u32> = outer.map(|(_, label)| label & ((1 << properties.species_bits) - 1)).collect();
            Vec::from_iter(species)
        });
        let code = ForceCode::new(field, &properties, &links.weights, outer_species.as_deref(), config.double())?;
        if value_in_label {
            properties.labels = values.columns[0].iter().map(|value| value.to_bits()).collect();
        }
        Ok(Self { config, code, properties, attributes, values, links, groups, outer_species })
    }
}
