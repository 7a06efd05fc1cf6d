//! Forces that are functions, on a GPU: it takes one step at a time, and is sent their values before each.

use std::sync::Arc;

use glam::DVec3;

use crate::backend::{Backend, Controls, Evaluation, Request, Shown, Statistics};
use crate::error::{Error, Result};
use crate::system::{Bath, Interaction, SimulationBox, State, System};

pub(super) struct WithFunctions {
    engine: Box<dyn Backend>,
    /// Without its state.
    system: System,
    /// Whether the engine has the values at its present positions.
    is_current: bool,
}

impl WithFunctions {
    /// `engine` has been loaded with `system`.
    pub fn new(engine: Box<dyn Backend>, system: &System) -> Self {
        Self { engine, system: system.without_state(), is_current: false }
    }

    /// The engine, ready to find forces.
    fn current(&mut self) -> Result<&mut dyn Backend> {
        if !self.is_current {
            let (positions, bounds) = (self.engine.read_positions()?, self.engine.bounds());
            for force in &mut self.system.forces {
                let Interaction::Function(own) = &mut force.interaction else { continue };
                let value = own.call(&positions, &bounds);
                let sum: DVec3 = value.forces.iter().sum();
                if !(sum.element_sum() + value.energy + value.virial.iter().sum::<f64>()).is_finite() {
                    return Err(Error::run(format!(
                        "at step {}, the force `{}` is not finite",
                        self.engine.step(),
                        force.name
                    )));
                }
                own.latest = Arc::new(value);
            }
            self.engine.write_coefficients(&self.system)?;
            self.is_current = true;
        }
        Ok(&mut *self.engine)
    }

    /// The engine, for a change after which the values no longer hold.
    fn changing(&mut self) -> &mut dyn Backend {
        self.is_current = false;
        &mut *self.engine
    }
}

impl Backend for WithFunctions {
    fn load(&mut self, system: &System, step: u64) -> Result<()> {
        self.changing().load(system, step).map(|()| self.system = system.without_state())
    }

    fn write_state(&mut self, state: &State) -> Result<()> {
        self.changing().write_state(state)
    }

    fn write_coefficients(&mut self, system: &System) -> Result<()> {
        self.current()?;
        self.changing().write_coefficients(system).map(|()| self.system = system.without_state())
    }

    fn write_charges(&mut self, charges: &[f64]) -> Result<()> {
        self.current()?.write_charges(charges).map(|()| charges.clone_into(&mut self.system.particles.charges))
    }

    fn write_grid(&mut self, force: usize, grid: &[f64]) {
        self.system.set_grid(force, grid);
        self.engine.write_grid(force, grid);
    }

    fn set_controls(&mut self, controls: &Controls) -> Result<()> {
        self.current()?;
        self.changing().set_controls(controls)
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        for step in (self.step()..).take(steps as usize) {
            if self.engine.meet_constraints()? {
                self.is_current = false;
            }
            self.current()?;
            self.changing().advance(1)?;
            if self.step() == step {
                break;
            }
        }
        Ok(())
    }

    fn step(&self) -> u64 {
        self.engine.step()
    }

    fn bounds(&self) -> SimulationBox {
        self.engine.bounds()
    }

    fn evaluate(&mut self, request: Request) -> Result<Evaluation> {
        self.current()?.evaluate(request)
    }

    fn read_state(&mut self) -> Result<State> {
        self.current()?.read_state()
    }

    fn read_positions(&mut self) -> Result<Vec<DVec3>> {
        self.engine.read_positions()
    }

    fn bath(&self) -> Bath {
        self.engine.bath()
    }

    fn set_bath(&mut self, bath: Bath) {
        self.engine.set_bath(bath);
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        self.current()?.save()
    }

    fn restore(&mut self, saved: &[u8]) -> Result<bool> {
        self.changing().restore(saved)
    }

    fn statistics(&self) -> Statistics {
        self.engine.statistics()
    }

    fn view(&mut self, shown: Shown) -> Result<Option<wgpu::Buffer>> {
        self.current()?.view(shown)
    }
}
