//! The checksums in checkpoints of version 1, which cover less. What goes into them never changes.

use super::Fingerprint;
use crate::system::{BondedLaw, CoulombMethod, Coupling, Dynamics, Force, Interaction, Stage, System};

pub(super) fn fingerprint(system: &System, stages: &[Stage]) -> Fingerprint {
    let System { particles, topology, state, .. } = system;
    let parts = [
        ("units", Sum::default().text(&format!("{:?}", system.units)).integers([system.dimensions as u64])),
        ("seed", Sum::default().integers([system.seed])),
        (
            "particles",
            (Sum::default().integers(particles.ids.iter().copied()).integers(particles.species.iter().copied()))
                .numbers(particles.masses.iter().chain(&particles.charges).copied())
                .numbers(particles.shapes.iter().flat_map(|shape| shape.to_array())),
        ),
        (
            "box",
            (Sum::default().integers(state.bounds.periodic))
                .numbers([state.bounds.lengths, state.bounds.tilt].iter().flat_map(|part| part.to_array())),
        ),
        (
            "bonds",
            (Sum::default().integers(topology.bonds.atoms.as_flattened().iter().copied()))
                .numbers(system.special_bonds.pair.into_iter().chain(system.special_bonds.coulomb)),
        ),
        (
            "constraints",
            (Sum::default().integers(system.constraints.iter().flat_map(|constraint| constraint.atoms)))
                .numbers(system.constraints.iter().map(|constraint| constraint.length)),
        ),
        ("forces", system.forces.iter().filter(|force| !is_later(force)).fold(Sum::default(), Sum::force)),
    ];
    Fingerprint {
        parts: parts.into_iter().map(|(name, sum)| (name.to_owned(), sum.0.finalize())).collect(),
        stages: stages.iter().map(|stage| Sum::default().stage(stage).0.finalize()).collect(),
        lengths: Vec::new(),
    }
}

/// Whether it is one of the forces that only later releases make of an OpenMM system.
fn is_later(force: &Force) -> bool {
    let Interaction::Bonded(bonded) = &force.interaction else { return false };
    bonded.parameters.first().is_some_and(|name| name == "excluded_charges")
}

#[derive(Default)]
struct Sum(crc32fast::Hasher);

impl Sum {
    fn text(mut self, text: &str) -> Self {
        self.0.update(text.as_bytes());
        self
    }

    fn integers(mut self, values: impl IntoIterator<Item = impl Into<u64>>) -> Self {
        let bytes: Vec<u8> = values.into_iter().flat_map(|value| value.into().to_le_bytes()).collect();
        self.0.update(&bytes);
        self
    }

    fn numbers(self, values: impl IntoIterator<Item = f64>) -> Self {
        self.integers(values.into_iter().map(|value| (value as f32).to_bits()))
    }

    fn force(self, force: &Force) -> Self {
        let globals = force.interaction.globals().into_iter().flat_map(|globals| globals.values().copied());
        let sum = self.text(&force.name).numbers([force.interaction.cutoff()]).numbers(globals);
        match &force.interaction {
            Interaction::Pair(force) => (sum.integers([force.shift, force.tail.is_some()]))
                .numbers(force.switch.into_iter().chain(force.dpd_temperature))
                .numbers(force.pairs.iter().flat_map(|pair| pair.values.iter().copied().chain([pair.cutoff]))),
            Interaction::GayBerne(force) => (sum.numbers([force.gamma, force.upsilon, force.mu]))
                .numbers(force.wells.iter().flat_map(|wells| wells.to_array()))
                .numbers(force.pairs.iter().flat_map(|pair| pair.values.iter().copied())),
            Interaction::Coulomb(force) => match force.method {
                CoulombMethod::Cut => sum,
                CoulombMethod::Dsf { alpha } => sum.text("Dsf").numbers([alpha]),
                CoulombMethod::ReactionField { dielectric } => sum.text("ReactionField").numbers([dielectric]),
                CoulombMethod::Pme { tolerance } => sum.text("Pme").numbers([tolerance]),
            },
            Interaction::Bonded(force) if !matches!(force.law, BondedLaw::Cmap(_)) => {
                let values = force.term_rows.iter().flat_map(|&row| force.rows[row as usize].iter().copied());
                sum.integers(force.atoms.iter().copied()).numbers(values)
            }
            _ => sum,
        }
    }

    fn stage(self, stage: &Stage) -> Self {
        let settings = match stage.dynamics {
            Dynamics::Minimize { tolerance } => return self.text("Minimize").numbers([tolerance]),
            Dynamics::Nve => vec![],
            Dynamics::Langevin { tau, .. } | Dynamics::NoseHoover { tau, .. } | Dynamics::Bussi { tau, .. } => {
                vec![tau]
            }
            Dynamics::Npt { tau, pressure, tau_p, compressibility, coupling, .. } => {
                vec![tau, pressure.from, pressure.to, tau_p, compressibility, (coupling == Coupling::PerAxis).into()]
            }
            Dynamics::Brownian { friction, propulsion, rotational_diffusion, .. } => {
                vec![friction, propulsion, rotational_diffusion]
            }
        };
        let ramps = stage.dynamics.temperature().into_iter().chain(stage.globals.values().copied());
        (self.text(stage.dynamics.name()).numbers([stage.dt]).numbers(settings))
            .numbers(ramps.flat_map(|ramp| [ramp.from, ramp.to]))
            .numbers(stage.deform.into_iter().flatten())
            .integers([stage.frozen.is_some(), stage.thermostatted.is_some()])
    }
}
