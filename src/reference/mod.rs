//! The same physics in plain f64 on the CPU.

use crate::backend::{Backend, Controls, Evaluation, Request, Statistics};
use crate::error::{Error, Result};
use crate::system::{SimulationBox, State, System};

pub(crate) struct Reference;

impl Reference {
    pub fn new(_: &System, _: &Controls) -> Result<Self> {
        Err(Error::input("not built yet"))
    }
}

impl Backend for Reference {
    fn load(&mut self, _: &System, _: u64) -> Result<()> {
        todo!()
    }
    fn write_state(&mut self, _: &State) -> Result<()> {
        todo!()
    }
    fn write_coefficients(&mut self, _: &System) -> Result<()> {
        todo!()
    }
    fn set_controls(&mut self, _: &Controls) -> Result<()> {
        todo!()
    }
    fn advance(&mut self, _: u64) -> Result<()> {
        todo!()
    }
    fn step(&self) -> u64 {
        todo!()
    }
    fn bounds(&self) -> SimulationBox {
        todo!()
    }
    fn evaluate(&mut self, _: Request) -> Result<Evaluation> {
        todo!()
    }
    fn read_state(&mut self) -> Result<State> {
        todo!()
    }
    fn save(&mut self) -> Result<Vec<u8>> {
        todo!()
    }
    fn restore(&mut self, _: &[u8]) -> Result<bool> {
        todo!()
    }
    fn statistics(&self) -> Statistics {
        todo!()
    }
}
