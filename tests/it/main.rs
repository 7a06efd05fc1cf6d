//! The integration tests, as modules of one binary so that they are linked once.

mod command_line;
mod common;
mod sort;
