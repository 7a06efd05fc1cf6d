//! `jostle new`: a scene file to start from.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use super::terminal;
use crate::disk::cannot_write;
use crate::error::{Error, Result, suggestion};
use crate::scene;

const STARTER: &str = include_str!("starter.ron");

/// Write a scene file to start from
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jostle new mine.ron
  jostle new --list
  jostle new mine.ron --from polymer-melt")]
pub(crate) struct Arguments {
    /// The file to write; `.ron` is added to a name without an extension
    #[arg(default_value = "scene.ron")]
    file: PathBuf,
    /// Copy this built-in scene, in place of the commented starter
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    /// List the gallery's scenes, and write nothing
    #[arg(long, conflicts_with_all = ["file", "from"])]
    list: bool,
}

pub(crate) fn run(Arguments { mut file, from, list }: Arguments) -> Result<()> {
    if list {
        let rows: Vec<_> =
            scene::gallery().iter().map(|scene| vec![scene.name.to_owned(), scene.title.to_owned()]).collect();
        return terminal::print(terminal::table(&rows, 2));
    }
    let text = match from {
        None => STARTER,
        Some(name) => scene::built_in().find(|(known, _)| *known == name).map(|(_, text)| text).ok_or_else(|| {
            let advice = suggestion(&name, scene::built_in().map(|(known, _)| known));
            Error::input(format!("there is no built-in scene `{name}`{advice}"))
        })?,
    };
    if file.extension().is_none() {
        file.set_extension("ron");
    }
    let mut created = OpenOptions::new().write(true).create_new(true).open(&file).map_err(|error| {
        let message = match error.kind() {
            ErrorKind::AlreadyExists => "this file exists already; choose another name".to_owned(),
            _ => format!("cannot make this file: {error}"),
        };
        Error::input(message).at(&file, None, None)
    })?;
    created.write_all(text.as_bytes()).map_err(cannot_write(&file))?;
    let name = terminal::printable(&file.to_string_lossy());
    terminal::print(format_args!("Wrote {name}. Watch it with `jostle {name}`, or run it with `jostle run {name}`."))
}
