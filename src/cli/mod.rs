//! The command line. Each command is a file with its `Arguments` and its `run`.

mod devices;
mod options;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{ErrorKind, Result};

/// Molecular dynamics on any GPU, that you can watch and touch.
#[derive(Parser)]
#[command(name = "jostle", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Devices(devices::Arguments),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match dispatch(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::notice(format_args!("error: {error}"));
            ExitCode::from(if error.kind() == ErrorKind::Input { 2 } else { 1 })
        }
    }
}

fn dispatch(arguments: Arguments) -> Result<()> {
    match arguments.command {
        Command::Devices(arguments) => devices::run(arguments),
    }
}
