//! LAMMPS data files.

mod assemble;
mod atoms;
mod header;
mod masses;
mod style;
mod types;
mod unread;
mod write;

use std::collections::HashMap;
use std::path::Path;

use glam::{DQuat, DVec3};

use self::atoms::Readings;
use self::header::{Header, Kind, Section};
use self::style::Style;
use self::types::Types;
pub(super) use self::write::write;
use super::text::{Line, Lines, parse_number, quoted, rotation};
use super::{Asked, AtomStyle, CoefficientKind, CoefficientRow, CoefficientSection, Structure, Unread};
use crate::Result;

pub(super) fn read(path: &Path, style: Option<AtomStyle>, asked: Asked) -> Result<Structure> {
    let mut lines = Lines::open(path)?;
    let mut file = Sections::new(Header::read(&mut lines)?);
    let mut seen: Vec<Section> = Vec::new();
    while let Some(heading) = lines.next_filled()? {
        let Some(section) = Section::headed_by(&heading) else {
            file.check_foreign(&heading, seen.last())?;
            lines.put_back();
            file.pass_over(&mut lines)?;
            continue;
        };
        if seen.contains(&section) {
            return Err(heading.error(format!("there is a second `{}` section", section.heading())));
        }
        seen.push(section);
        file.begin(section, &heading, style)?;
        file.skip_column_names(&mut lines)?;
        file.read_rows(section, &mut lines)?;
    }
    for section in Kind::ALL.map(Section::List).into_iter().chain([Section::Ellipsoids]) {
        let (rows, heading) = (file.header.rows(section), section.heading());
        if rows > 0 && !seen.contains(&section) {
            let noun = heading.to_lowercase();
            return Err(lines
                .error(format!("the header promises {rows} {noun}, but the file ends with no `{heading}` section")));
        }
    }
    if file.header.types[Kind::Atom as usize] == 0 {
        return Err(lines.error("the file ends with no `atom types` entry; is it a LAMMPS data file?"));
    }
    if let Some(refusal) = file.header.unread_refusal.take().filter(|_| file.unread.is_empty()) {
        return Err(refusal);
    }
    file.assemble(path, asked)
}

/// The first word of the comment after a heading, in lower case.
fn style_comment(heading: &Line) -> Option<String> {
    let comment = heading.text.split_once('#')?.1;
    comment.split([' ', '\t', '#']).find(|word| !word.is_empty()).map(str::to_ascii_lowercase)
}

/// A row about one atom. Ids are looked up once all sections are read, so those may come in any order.
struct ById<T> {
    id: u64,
    line: usize,
    value: T,
}

/// The rows of Bonds, Angles, Dihedrals or Impropers.
#[derive(Default)]
struct Tuples {
    lines: Vec<usize>,
    types: Vec<u32>,
    ids: Vec<u64>,
}

/// All that the sections hold.
struct Sections {
    header: Header,
    /// By [`Kind`].
    types: [Types; 5],
    /// By [`Kind`], but for atoms.
    tuples: [Tuples; 5],
    masses: Vec<Option<f64>>,
    atoms: Readings,
    velocities: Vec<ById<DVec3>>,
    /// For each velocity, or none.
    spins: Vec<DVec3>,
    ellipsoids: Vec<ById<(DVec3, DQuat)>>,
    coefficients: Vec<CoefficientSection>,
    /// The line of each type, or pair of types, that the present section has had.
    typed_rows: HashMap<[u32; 2], usize>,
    unread: Vec<Unread>,
    warnings: Vec<String>,
}

impl Sections {
    fn new(header: Header) -> Self {
        Self {
            types: Kind::ALL.map(|kind| Types::new(kind, header.types[kind as usize])),
            header,
            tuples: Default::default(),
            masses: Vec::new(),
            atoms: Readings::new(None, 1),
            velocities: Vec::new(),
            spins: Vec::new(),
            ellipsoids: Vec::new(),
            coefficients: Vec::new(),
            typed_rows: HashMap::new(),
            unread: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Makes sure that a line which stands where a heading should is one, though none that jostle knows.
    fn check_foreign(&self, line: &Line, after: Option<&Section>) -> Result<()> {
        let has_numbers = { *line }.any(|word| parse_number(word).is_some());
        match after {
            Some(&section) if has_numbers => {
                let (heading, rows) = (section.heading(), self.header.rows(section));
                Err(line.error(format!("`{heading}` has more than the {rows} rows that the header promises")))
            }
            _ if has_numbers || Section::resembled_by(line).is_some() => Err(Section::refuse(line)),
            _ => Ok(()),
        }
    }

    fn begin(&mut self, section: Section, heading: &Line, style: Option<AtomStyle>) -> Result<()> {
        self.typed_rows.clear();
        match section {
            Section::List(Kind::Atom) => {
                let style = style.map(Style::plain);
                let hinted = Style::hinted(heading)?;
                if let Some((style, hinted)) = style.zip(hinted).filter(|(style, hinted)| style != hinted) {
                    let (style, hinted) = (style.name(), hinted.name());
                    self.warnings.push(format!("the file says its style is {hinted}, but it is read as {style}"));
                }
                self.atoms = Readings::new(style.or(hinted), heading.number);
            }
            Section::Coefficients(kind) => {
                let (style, line) = (style_comment(heading), heading.number);
                self.coefficients.push(CoefficientSection { kind, style, line, rows: Vec::new(), obstacle: None });
            }
            Section::Masses => self.masses = vec![None; self.header.rows(section)],
            _ => {}
        }
        Ok(())
    }

    fn read_rows(&mut self, section: Section, lines: &mut Lines) -> Result<()> {
        let rows = self.header.rows(section);
        for row in 0..rows {
            let short =
                || format!("`{}` ends after {row} of the {rows} rows that the header promises", section.heading());
            match lines.next_filled()? {
                None => return Err(lines.error(format!("the file is cut short: {}", short()))),
                Some(line) if Section::headed_by(&line).is_some() => return Err(line.error(short())),
                Some(line) => self.read_row(section, line)?,
            }
        }
        Ok(())
    }

    fn read_row(&mut self, section: Section, mut line: Line) -> Result<()> {
        match section {
            Section::List(Kind::Atom) => self.atoms.read_row(line, &self.header, &self.types[Kind::Atom as usize]),
            Section::List(kind) => self.read_tuple(kind, line),
            Section::Labels(kind) => {
                let [index, _] = self.take_types(kind, false, &mut line)?;
                self.types[kind as usize].label(index, &mut line)
            }
            Section::Coefficients(kind) => self.read_coefficients(kind, line),
            Section::Masses => {
                let [index, _] = self.take_types(Kind::Atom, false, &mut line)?;
                self.types[Kind::Atom as usize].note_species(index, line.text);
                let mass = line.positive("the mass")?;
                self.masses[index as usize] = Some(if mass == masses::NO_MASS { 0.0 } else { mass });
                line.finish("the mass")
            }
            Section::Velocities => self.read_velocity(line),
            Section::Ellipsoids => self.read_ellipsoid(line),
        }
    }

    /// Takes the type, or the pair of types, that a row is about. No other row of the section may have it.
    fn take_types(&mut self, kind: Kind, pair: bool, line: &mut Line) -> Result<[u32; 2]> {
        let first = self.types[kind as usize].take(line)?;
        let second = if pair { self.types[kind as usize].take(line)? } else { first };
        let types = [first.min(second), first.max(second)];
        match self.typed_rows.insert(types, line.number) {
            Some(earlier) => Err(line.error(format!("duplicate {} type, first on line {earlier}", kind.noun()))),
            None => Ok(types),
        }
    }

    fn read_tuple(&mut self, kind: Kind, mut line: Line) -> Result<()> {
        let tuples = &mut self.tuples[kind as usize];
        line.integer::<u64>("the row's number")?;
        tuples.lines.push(line.number);
        tuples.types.push(self.types[kind as usize].take(&mut line)?);
        for _ in 0..(kind as usize + 1).min(4) {
            tuples.ids.push(line.integer("an atom id")?);
        }
        line.finish("the atom ids")
    }

    fn read_coefficients(&mut self, kind: CoefficientKind, mut line: Line) -> Result<()> {
        let types = self.take_types(Kind::of(kind), kind == CoefficientKind::PairIj, &mut line)?;
        let mut words = line.peekable();
        let style = words.next_if(|word| word.starts_with(char::is_alphabetic) && parse_number(word).is_none());
        let values: Result<Vec<f64>, &str> =
            words.map(|word| parse_number(word).filter(|number| number.is_finite()).ok_or(word)).collect();
        let section = self.coefficients.last_mut().expect("the heading began a section");
        // A table's row names a file. That matters only to a force that takes the row.
        if let (Err(word), None) = (&values, style) {
            section.obstacle.get_or_insert(format!("line {} has {} in place of a number", line.number, quoted(word)));
        }
        section.rows.push(CoefficientRow {
            line: line.number,
            types,
            style: style.map(str::to_ascii_lowercase),
            words: values.is_err().then(|| line.collect::<Vec<_>>().join(" ")),
            values: values.unwrap_or_default(),
        });
        Ok(())
    }

    fn read_velocity(&mut self, mut line: Line) -> Result<()> {
        let (id, value) = (line.integer("the atom id")?, line.vector("a velocity")?);
        if (self.velocities.is_empty() && !line.is_spent()) || !self.spins.is_empty() {
            self.spins.push(line.vector("a spin")?);
        }
        self.velocities.push(ById { id, line: line.number, value });
        line.finish("as many columns as the first velocity has")
    }

    fn read_ellipsoid(&mut self, mut line: Line) -> Result<()> {
        let id = line.integer("the atom id")?;
        let mut diameter = || line.positive("a diameter");
        let shape = DVec3::new(diameter()?, diameter()?, diameter()?);
        let orientation =
            rotation(line.numbers("the quaternion")?).ok_or_else(|| line.error("the quaternion is zero"))?;
        self.ellipsoids.push(ById { id, line: line.number, value: (shape, orientation) });
        line.finish("the quaternion")
    }
}

/// The mass of a particle of unit density. A point's density is its mass.
fn volume(shape: DVec3) -> f64 {
    if shape == DVec3::ZERO { 1.0 } else { std::f64::consts::FRAC_PI_6 * shape.element_product() }
}
