//! What a particle takes along to another rank.

use serde::{Deserialize, Serialize};

use crate::engine::config::Config;
use crate::system::{BondedLaw, Failure, Interaction, System};

/// What the forces read of a ghost besides its position. All ranks must agree, so it follows from the whole system.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::engine) struct Cargo {
    pub images: bool,
    attributes: bool,
    pub contacts: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::engine) enum Message {
    /// Particles that change their owner, at a rebuild.
    Migrants,
    /// Those that become ghosts then.
    Ghosts,
    /// What changes about the ghosts in a step.
    Updates,
    /// The same with each one's last move in place of its position, which is shorter.
    Moves,
}

/// One particle's part of a message: so many `u32`s, and so many `real4`s.
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub words: u32,
    pub rows: u32,
}

impl Cargo {
    pub fn of(system: &System) -> Self {
        let any = |test: fn(&Interaction) -> bool| system.forces.iter().any(|force| test(&force.interaction));
        let reads_motion = any(|interaction| match interaction {
            Interaction::Pair(force) => force.dpd_temperature.is_some(),
            Interaction::Bonded(force) => matches!(force.law, BondedLaw::Wgsl { .. }),
            _ => false,
        });
        let contacts = system.granular().is_some();
        Self {
            images: contacts
                || system.has_variables()
                || any(|own| matches!(own, Interaction::Bonded(_)))
                || reads_motion,
            attributes: contacts || reads_motion || !system.particles.shapes.is_empty(),
            contacts,
        }
    }

    /// It must agree with the kernels in `shaders/engine/domain` that pack that message.
    pub(super) fn record(self, message: Message, config: &Config) -> Record {
        let (springs, attributes) = (u32::from(self.contacts) * Failure::MOST_CONTACTS, config.attributes.len() as u32);
        match message {
            Message::Migrants => {
                Record { words: 10 + springs + 2 * u32::from(config.has_low_bits()), rows: springs + attributes }
            }
            Message::Ghosts => Record { words: 4 + 3 * u32::from(self.images) + springs, rows: springs },
            Message::Updates | Message::Moves => Record {
                words: 3 - u32::from(message == Message::Moves) + 2 * u32::from(config.layout.wide || config.double()),
                rows: u32::from(self.attributes) * attributes,
            },
        }
    }
}
