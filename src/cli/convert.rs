//! `jostle convert`: one file format to another.

use std::path::PathBuf;

use indexmap::IndexSet;

use super::options::refuse_to_replace;
use super::terminal;
use crate::disk::{self, Lock};
use crate::error::{Error, Result};
use crate::formats::{self, AtomStyle, Frame, Frames, ReadOptions, Structure, TrajectoryWriter};
use crate::system::Units;

/// Convert between LAMMPS data and dump, XYZ, PDB, gro, GSD, DCD and XTC files, or from mmCIF and Amber
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jostle convert run.gsd run.lammpstrj.gz
  jostle convert run.gsd start.data --frame 10
  jostle convert water.pdb water.xyz --units md")]
pub(crate) struct Arguments {
    /// The file to read, which may be compressed with gzip
    input: PathBuf,
    /// The file to write, in the format of its extension; a text format may add `.gz`
    output: PathBuf,
    /// Only this frame, counted from 0, or back from the last, which is -1 [default: all; for a data file, the last]
    #[arg(long, allow_negative_numbers = true)]
    frame: Option<i64>,
    /// The atom style of a data file that leaves it in doubt, as LAMMPS names it
    #[arg(long, value_parser = parse_style)]
    style: Option<AtomStyle>,
    /// The units of the numbers in the formats that fix none: lj, real, metal or md
    #[arg(long, value_parser = parse_units)]
    units: Option<Units>,
    /// Repeat the system along the edges of its box
    #[arg(long, num_args = 3, value_names = ["NX", "NY", "NZ"])]
    replicate: Option<Vec<usize>>,
    /// Replace the output if it exists
    #[arg(long)]
    overwrite: bool,
    /// Print what was written as JSON
    #[arg(long)]
    json: bool,
}

fn parse_style(name: &str) -> Result<AtomStyle, String> {
    AtomStyle::named(name).ok_or_else(|| format!("expected one of {}", AtomStyle::ALL.map(AtomStyle::name).join(", ")))
}

fn parse_units(name: &str) -> Result<Units, &'static str> {
    formats::units_named(name).ok_or("expected lj, real, metal or md")
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let Arguments { input, output, frame, style, units, .. } = &arguments;
    disk::refuse_input(output, [input])?;
    let single = TrajectoryWriter::holds_one_frame(output)?;
    let lock = Lock::take(output)?;
    lock.warning().inspect(|warning| terminal::notice(format_args!("warning: {warning}")));
    refuse_to_replace(output, arguments.overwrite)?;
    let options = ReadOptions { style: *style, frame: frame.unwrap_or(0), units: *units };
    let (mut frames, mut atoms, mut warnings) = (0_u64, 0, IndexSet::new());
    let mut has_times = false;
    let structures: Box<dyn Iterator<Item = Result<Structure>>> = match frame {
        Some(_) => Box::new(std::iter::once(formats::read(input, &options))),
        None if single => {
            let (number, last) = Frames::open(input, &options)?.enumerate().last().unzip();
            warnings.extend(number.filter(|&number| number > 0).map(|number| {
                format!("a data file holds one frame, so this is the last, {number}; choose another with `--frame`")
            }));
            Box::new(last.into_iter())
        }
        None => Box::new(Frames::open(input, &options)?),
    };
    formats::write_whole(output, |writer| {
        for structure in structures {
            let mut structure = structure?;
            structure.keep_attributes();
            if let Some(&[x, y, z]) = arguments.replicate.as_deref() {
                structure.replicate([x, y, z])?;
            }
            writer.write(&Frame::of(&structure))?;
            (frames, atoms) = (frames + 1, structure.system.len());
            has_times |= structure.time != 0.0;
            warnings.extend(structure.warnings);
        }
        if frames == 0 { Err(Error::input("the file holds no particles").at(input, None, None)) } else { Ok(()) }
    })?;
    lock.release();
    if frames > 1 && !has_times && TrajectoryWriter::is_dcd(output) {
        warnings.insert("its frames have no times, so those of the DCD file are all 0".into());
    }
    warnings.iter().for_each(|warning| terminal::notice(format_args!("warning: {}: {warning}", input.display())));
    if arguments.json {
        return terminal::print(serde_json::json!({ "frames": frames, "atoms": atoms }));
    }
    let plural = |count: u64| if count == 1 { "" } else { "s" };
    terminal::print(format_args!(
        "{}: {frames} frame{} of {atoms} atom{}",
        output.display(),
        plural(frames),
        plural(atoms as u64)
    ))
}
