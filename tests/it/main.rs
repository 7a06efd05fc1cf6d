//! The integration tests, as modules of one binary so that they are linked once.

mod checkpoints;
mod command_line;
mod common;
mod measurements;
mod sort;
mod workspace;
