//! `jostle completions`: tab completion for a shell.

use clap::CommandFactory;
use clap_complete::Shell;

use super::terminal;
use crate::error::Result;

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(jostle completions bash)
  jostle completions fish > ~/.config/fish/completions/jostle.fish")]
pub(crate) struct Arguments {
    /// The shell
    shell: Shell,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), "jostle", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())
}
