//! Standard output and standard error. Unlike `println!`, nothing here panics on a closed pipe.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

static CLOSED: AtomicBool = AtomicBool::new(false);

/// Prints a line of results. A reader that has left, as `head` does, is no error.
pub(crate) fn print(line: impl Display) -> Result<()> {
    if is_closed() {
        return Ok(());
    }
    let mut output = io::BufWriter::new(io::stdout().lock());
    match writeln!(output, "{line}").and_then(|()| output.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => CLOSED.store(true, Ordering::Relaxed),
        written => written.map_err(|error| Error::run(format!("cannot write to standard output: {error}")))?,
    }
    Ok(())
}

/// Whether the reader of standard output has left.
pub(crate) fn is_closed() -> bool {
    CLOSED.load(Ordering::Relaxed)
}

/// Prints a line on standard error.
pub(crate) fn notice(line: impl Display) {
    // If this fails there is nowhere left to say so.
    writeln!(io::stderr().lock(), "{line}").ok();
}

/// Lays out `rows` in columns, of which the first `text_columns` are flush left and the others flush right.
pub(crate) fn table(rows: &[Vec<String>], text_columns: usize) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let width = width(column);
            if column < text_columns { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
