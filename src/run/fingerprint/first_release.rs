//! The checksums in checkpoints of version 1, which cover less. What goes into them never changes.

use super::Fingerprint;
use crate::system::{FirstChecksum, Force, Interaction, Stage, System};

pub(super) fn fingerprint(system: &System, stages: &[Stage]) -> Fingerprint {
    let System { particles, topology, state, .. } = system;
    let parts = [
        ("units", FirstChecksum::default().text(&format!("{:?}", system.units)).integers([system.dimensions as u64])),
        ("seed", FirstChecksum::default().integers([system.seed])),
        (
            "particles",
            (FirstChecksum::default()
                .integers(particles.ids.iter().copied())
                .integers(particles.species.iter().copied()))
            .numbers(particles.masses.iter().chain(&particles.charges).copied())
            .numbers(particles.shapes.iter().flat_map(|shape| shape.to_array())),
        ),
        (
            "box",
            (FirstChecksum::default().integers(state.bounds.periodic))
                .numbers([state.bounds.lengths, state.bounds.tilt].iter().flat_map(|part| part.to_array())),
        ),
        (
            "bonds",
            (FirstChecksum::default().integers(topology.bonds.atoms.as_flattened().iter().copied()))
                .numbers(system.special_bonds.pair.into_iter().chain(system.special_bonds.coulomb)),
        ),
        (
            "constraints",
            (FirstChecksum::default().integers(system.constraints.iter().flat_map(|constraint| constraint.atoms)))
                .numbers(system.constraints.iter().map(|constraint| constraint.length)),
        ),
        ("forces", system.forces.iter().filter(|force| !is_later(force)).fold(FirstChecksum::default(), add_force)),
    ];
    Fingerprint {
        parts: parts.into_iter().map(|(name, sum)| (name.to_owned(), sum.finish())).collect(),
        stages: stages.iter().map(Stage::first_checksum).collect(),
        lengths: Vec::new(),
    }
}

/// Whether it is one of the forces that only later releases make of an OpenMM system.
fn is_later(force: &Force) -> bool {
    let Interaction::Bonded(bonded) = &force.interaction else { return false };
    bonded.parameters.first().is_some_and(|name| name == "excluded_charges")
}

fn add_force(sum: FirstChecksum, Force { name, interaction, .. }: &Force) -> FirstChecksum {
    let globals = interaction.globals().into_iter().flat_map(|globals| globals.values().copied());
    interaction.model().add_to_first(sum.text(name).numbers([interaction.cutoff()]).numbers(globals))
}
