//! The commands, as a user's script sees them.

use crate::common::{self, json_lines};

#[test]
fn devices_lists_the_adapters_and_the_reference() {
    let devices = json_lines(common::jostle().args(["devices", "--json"]));
    assert!(devices.iter().any(|device| device["device"] == common::gpu().info().name));
    assert_eq!(devices.last().unwrap()["device"], "reference");
}
