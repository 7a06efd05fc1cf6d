//! The particles on the device.
//!
//! Every particle has a position, a tag and a row of [properties](PropertyTable). Whatever else it has is an
//! [`Attribute`], which a client registers. The store then sizes, sorts, uploads, downloads and saves it with the rest.

mod arrays;
mod attribute;
mod properties;
pub(super) mod values;

pub(super) use arrays::Store;
pub(super) use attribute::{Attribute, Encoding, ORIENTATION, Particles};
pub(super) use properties::{Description, PropertyTable, largest_charge};
