//! FIRE (Bitzek et al. 2006), with equal masses and a cap on each particle's move.
//!
//! The cap is on each particle by itself, so the worst overlap does not hold the others back. A turn counts as the
//! move of a particle's tip. A box that relaxes counts as two more particles, one for its lengths and one for its tilts.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::cell::strained;
use super::particles::Motion;
use super::tensor::Tensor;
use super::{Outcome, Reference};
use crate::system::{PressureTarget, Units};

const FIRST_MIXING: f64 = 0.25;
/// The number of downhill steps after which the pace quickens.
const PATIENCE: u64 = 5;
/// How often a move that breaks something is halved before the run fails.
const MOST_RETREATS: u32 = 24;

/// What the minimiser remembers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Fire {
    /// The time step, as a multiple of the first.
    pace: f64,
    /// How far a move is steered towards the force.
    mixing: f64,
    /// Steps since the last that went uphill.
    downhill: u64,
}

impl Default for Fire {
    fn default() -> Self {
        Self { pace: 1.0, mixing: FIRST_MIXING, downhill: 0 }
    }
}

impl Fire {
    /// Turns the last `moves` into the next.
    fn steer(&mut self, forces: &[DVec3], moves: &mut [DVec3], units: Units) {
        let (cap, mobility) = units.minimizer_scales();
        let pushes = |pace: f64| forces.iter().map(move |force| (force * mobility * pace * pace).clamp_length_max(cap));
        let power: f64 = pushes(self.pace).zip(&*moves).map(|(push, motion)| push.dot(*motion)).sum();
        let mut kept = 1.0;
        if power < 0.0 {
            (*self, kept) = (Self { pace: (0.5 * self.pace).max(1e-4), ..Self::default() }, 0.0);
        } else {
            self.downhill += 1;
            if self.downhill > PATIENCE {
                let pace = (1.1 * self.pace).min(100.0);
                (kept, self.pace, self.mixing) = (pace / self.pace, pace, 0.99 * self.mixing);
            }
        }
        let speed = moves.iter().map(|motion| motion.length_squared()).sum::<f64>().sqrt();
        let strength = pushes(self.pace).map(DVec3::length_squared).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        for (motion, push) in moves.iter_mut().zip(pushes(self.pace)) {
            let steered = motion.lerp(push / strength * speed, self.mixing);
            *motion = (kept * steered + push).clamp_length_max(cap);
        }
    }
}

impl Reference {
    /// Takes a step unless every force is under `tolerance`.
    pub(super) fn minimize(&mut self, tolerance: f64, target: Option<PressureTarget>) -> Outcome {
        let (mut forces, volume) = (self.free_forces()?, self.system.state.bounds.volume(self.system.dimensions));
        // The stress on the box, as a force on each particle's share of it.
        let (count, spacing) = (self.system.len() as f64, self.system.spacing(volume));
        let stress =
            target.iter().flat_map(|target| self.allowed(target, self.excess_pressure(target, Tensor::default())));
        let on_box: Vec<DVec3> = stress.map(|stress| stress * volume / (count * spacing)).collect();
        if forces.iter().chain(&on_box).all(|force| force.length() < tolerance) {
            return Ok(());
        }
        forces.extend(on_box.iter().map(|force| force * count.sqrt()));
        self.step += 1;
        self.memory.drags.clear();
        self.memory.moves.resize(forces.len(), DVec3::ZERO);
        self.memory.fire.steer(&forces, &mut self.memory.moves, self.system.units);
        let before = self.system.state.clone();
        for _ in 0..MOST_RETREATS {
            if self.try_moves().is_ok() {
                return Ok(());
            }
            self.system.state.clone_from(&before);
            self.memory.moves.iter_mut().for_each(|motion| *motion *= 0.5);
            self.memory.fire.downhill = 0;
        }
        self.try_moves()
    }

    fn free_forces(&self) -> Outcome<Vec<DVec3>> {
        let pull = self.pull();
        let (force, torque) = (|index| self.force(index, pull), |index| self.sums.torque(index));
        self.system.free_forces(&self.controls.stage, &self.constraints, force, torque)
    }

    fn try_moves(&mut self) -> Outcome {
        let mut moves = self.memory.moves.clone();
        let of_box = moves.split_off(self.system.len() + self.system.particles.shapes.len());
        let turns = moves.split_off(self.system.len());
        if let [normal, shear] = of_box[..] {
            let (bounds, count) = (self.system.state.bounds, self.system.len() as f64);
            let length = count.sqrt() * self.system.spacing(bounds.volume(self.system.dimensions));
            self.reshape(strained(bounds, [normal / length, shear / length]))?;
        }
        let state = &self.system.state;
        self.constraints.hold_lengths(Some(state), state, &mut moves, |index| f64::from(self.moves(index)))?;
        self.move_each(|_, Motion { index, position, .. }| *position += moves[index]);
        for wall in self.system.reflectors.clone() {
            for (index, motion) in moves.iter_mut().enumerate() {
                let beyond = self.system.state.positions[index][wall.axis] - wall.position;
                if (beyond < 0.0) == wall.keeps_above && self.moves(index) {
                    (self.system.state.positions[index][wall.axis], motion[wall.axis]) = (wall.position, 0.0);
                }
            }
        }
        self.wrap();
        if !turns.is_empty() {
            self.turn_each(|engine, index, rotor| rotor.turn(turns[index] * engine.system.turn_per_move(index)));
        }
        self.compute_forces(self.step_detail())?;
        self.memory.moves = [moves, turns, of_box].concat();
        Ok(())
    }
}
