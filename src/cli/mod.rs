//! The command line. Each command is a file with its `Arguments` and its `run`.

mod bench;
mod check;
mod completions;
mod convert;
mod devices;
mod energy;
mod job;
mod new;
mod open;
mod options;
mod ranks;
mod render;
mod report;
mod run;
mod signals;
mod sort;
mod terminal;
#[cfg(feature = "viewer")]
mod view;

use std::ffi::OsString;

use clap::error::ContextKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, ErrorKind, Result, suggestion};
use crate::mpi::World;

/// Molecular dynamics on any GPU, that you can watch and touch.
#[derive(Parser)]
#[command(name = "jostle", version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:
  jostle                  watch a built-in scene
  jostle new mine.ron     write a scene to start from
  jostle mine.ron         watch it
  jostle run mine.ron     run it without a window, and write its output

Exit status: 0 done, 1 the run failed, 2 bad arguments or input.")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    open: open::Arguments,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Energy(energy::Arguments),
    Check(check::Arguments),
    Render(render::Arguments),
    New(new::Arguments),
    Convert(convert::Arguments),
    Bench(bench::Arguments),
    Sort(sort::Arguments),
    Devices(devices::Arguments),
    Completions(completions::Arguments),
}

/// Runs the command that `words` name, of which the first is the program, and gives its exit status.
pub fn main(words: &[OsString]) -> u8 {
    let joined = parse(words).and_then(|arguments| {
        let world = match &arguments.command {
            Some(Command::Run(run::Arguments { ranks, .. }) | Command::Bench(bench::Arguments { ranks, .. })) => {
                ranks.join()?
            }
            Some(Command::Energy(_)) => ranks::RankArguments::default().join()?,
            _ => World::default(),
        };
        Ok((arguments, world))
    });
    let (arguments, world) = match joined {
        Ok(joined) => joined,
        Err(error) => return report(Err(error)),
    };
    if world.rank() > 0 {
        terminal::mute();
    }
    let outcome = dispatch(arguments, &world);
    world.leave(outcome, report)
}

fn report(outcome: Result<()>) -> u8 {
    match outcome {
        Ok(()) => 0,
        Err(error) => {
            terminal::notice(format_args!("error: {error}"));
            if error.kind() == ErrorKind::Input { 2 } else { 1 }
        }
    }
}

/// Clap takes a word that is no command, or that follows a flag, for the scene to watch, and then blames the next word.
fn parse(words: &[OsString]) -> Result<Arguments> {
    match Arguments::try_parse_from(words) {
        Ok(arguments) => {
            let word = arguments.open.scene.as_ref().filter(|scene| !scene.exists()).and_then(|scene| scene.to_str());
            word.and_then(misplaced_command).map_or(Ok(arguments), Err)
        }
        Err(error) => {
            let has_second_word = error.kind() == clap::error::ErrorKind::ArgumentConflict
                && error.get(ContextKind::InvalidSubcommand).is_some();
            Err(has_second_word.then(|| explain_two_words(words)).flatten().unwrap_or_else(|| error.exit()))
        }
    }
}

/// The error for a word that clap took for a scene, if it was meant as a command.
fn misplaced_command(word: &str) -> Option<Error> {
    if word == "view" {
        return Some(Error::input("the viewer needs no command: `jostle SCENE` opens it"));
    }
    let is_command = Arguments::command().find_subcommand(word).is_some();
    is_command.then(|| Error::input(format!("the command comes first, as in `jostle {word} ...`")))
}

fn explain_two_words(words: &[OsString]) -> Option<Error> {
    let words: Vec<String> = words.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    words.iter().find_map(|word| misplaced_command(word)).or_else(|| {
        let word = words.first().filter(|word| !word.starts_with('-'))?;
        let advice = suggestion(word, Arguments::command().get_subcommands().map(clap::Command::get_name));
        Some(Error::input(format!("`jostle SCENE` watches one scene, and `{word}` is no command{advice}")))
    })
}

fn dispatch(arguments: Arguments, world: &World) -> Result<()> {
    let Some(command) = arguments.command else { return open::run(arguments.open) };
    match command {
        Command::Run(arguments) => run::run(arguments, world),
        Command::Energy(arguments) => energy::run(arguments, world),
        Command::Check(arguments) => check::run(arguments),
        Command::Render(arguments) => render::run(arguments),
        Command::New(arguments) => new::run(arguments),
        Command::Convert(arguments) => convert::run(arguments),
        Command::Bench(arguments) => bench::run(arguments, world),
        Command::Sort(arguments) => sort::run(arguments),
        Command::Devices(arguments) => devices::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_arguments_are_consistent() {
        super::Arguments::command().debug_assert();
    }

    #[test]
    fn every_command_has_examples() {
        for command in super::Arguments::command().get_subcommands() {
            let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(examples.contains(&format!("jostle {}", command.get_name())), "{}", command.get_name());
        }
    }
}
