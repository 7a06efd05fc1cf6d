//! The title, the counts and the box of a data file, and the names of its sections.

use glam::{DMat3, DVec3};

use crate::Result;
use crate::formats::cell::Cell;
use crate::formats::text::{Line, Lines, parse_number, quoted, title_value};
use crate::formats::units::FileUnits;
use crate::formats::{CoefficientKind, limits};

/// What has types and a section of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Atom,
    Bond,
    Angle,
    Dihedral,
    Improper,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Atom, Self::Bond, Self::Angle, Self::Dihedral, Self::Improper];

    pub fn noun(self) -> &'static str {
        ["atom", "bond", "angle", "dihedral", "improper"][self as usize]
    }

    /// Whose types a Coeffs section is about.
    pub fn of(coefficients: CoefficientKind) -> Self {
        match coefficients {
            CoefficientKind::Pair | CoefficientKind::PairIj => Self::Atom,
            CoefficientKind::Bond => Self::Bond,
            CoefficientKind::Angle => Self::Angle,
            CoefficientKind::Dihedral => Self::Dihedral,
            CoefficientKind::Improper => Self::Improper,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Section {
    /// Atoms, Bonds and so on.
    List(Kind),
    Labels(Kind),
    Coefficients(CoefficientKind),
    Masses,
    Velocities,
    Ellipsoids,
}

impl Section {
    fn all() -> impl Iterator<Item = Self> {
        use CoefficientKind::{Angle, Bond, Dihedral, Improper, Pair, PairIj};
        let coefficients = [Pair, PairIj, Bond, Angle, Dihedral, Improper].map(Self::Coefficients);
        let typed = Kind::ALL.into_iter().flat_map(|kind| [Self::List(kind), Self::Labels(kind)]);
        typed.chain(coefficients).chain([Self::Masses, Self::Velocities, Self::Ellipsoids])
    }

    pub fn heading(self) -> String {
        match self {
            Self::List(kind) => format!("{kind:?}s"),
            Self::Labels(kind) => format!("{kind:?} Type Labels"),
            Self::Coefficients(kind) => kind.heading().into(),
            _ => format!("{self:?}"),
        }
    }

    /// The section that `line` is the heading of.
    pub fn headed_by(line: &Line) -> Option<Self> {
        let words = line.text.trim_ascii_start();
        if !words.starts_with(|first: char| first.is_ascii_alphabetic()) {
            return None;
        }
        let words: Vec<&str> = words.split('#').next()?.split_ascii_whitespace().collect();
        Self::all().find(|section| section.heading().eq_ignore_ascii_case(&words.join(" ")))
    }

    /// The heading of which `line` is likely a slip.
    pub fn resembled_by(line: &Line) -> Option<String> {
        let name = line.phrase();
        let is_near = |known: &String| strsim::damerau_levenshtein(&known.to_lowercase(), &name) <= 2;
        Self::all().map(Self::heading).find(is_near).or((name == "velocity").then(|| Self::Velocities.heading()))
    }

    /// The error for a line that is the heading of no section.
    pub fn refuse(line: &Line) -> crate::Error {
        let name = line.text.split('#').next().unwrap_or_default().trim();
        let advice = Self::resembled_by(line).map_or(String::new(), |nearest| format!("; did you mean `{nearest}`?"));
        line.error(format!("expected the heading of a section, but found {}{advice}", quoted(name)))
    }
}

/// What jostle notes in the title, since the format leaves that to LAMMPS's input script.
#[derive(Clone, Copy, Default)]
enum Boundary {
    #[default]
    Periodic,
    /// Whether each edge is periodic.
    Given([bool; 3]),
    /// The box is only there because the format needs one.
    NoBox,
}

#[derive(Default)]
pub(super) struct Header {
    /// By [`Kind`].
    pub counts: [usize; 5],
    /// By [`Kind`].
    pub types: [usize; 5],
    pub ellipsoids: usize,
    pub units: Option<FileUnits>,
    /// Entries such as `5 crossterms`, and the error for the first in a file that has no section for them.
    pub unread: Vec<String>,
    pub unread_refusal: Option<crate::Error>,
    boundary: Boundary,
    pub step: u64,
    pub cell_line: Option<usize>,
    ranges: [Option<[f64; 2]>; 3],
    tilt: DVec3,
    /// The edges of a general triclinic box.
    edges: [Option<DVec3>; 3],
    origin: DVec3,
}

const RANGES: [&str; 3] = ["xlo xhi", "ylo yhi", "zlo zhi"];
const EDGES: [&str; 3] = ["avec", "bvec", "cvec"];

impl Header {
    /// Reads up to the first section.
    pub fn read(lines: &mut Lines) -> Result<Self> {
        let mut header = Self::default();
        let Some(first) = lines.next()? else { return Err(lines.error("the file is empty")) };
        header.read_title(first.text);
        let mut title_may_follow = first.is_spent();
        // The first line is a title whatever it holds, but a file written by hand may start with its count.
        if first.phrase().split_once(' ').is_some_and(|(count, rest)| rest == "atoms" && count.parse::<u64>().is_ok()) {
            header.read_entry(first)?;
        }
        while let Some(line) = lines.next_filled()? {
            if line.clone().next().and_then(parse_number).is_some() {
                header.read_entry(line)?;
            } else if title_may_follow && Section::headed_by(&line).is_none() {
                header.read_title(line.text);
            } else {
                lines.put_back();
                break;
            }
            title_may_follow = false;
        }
        Ok(header)
    }

    /// Takes what `write_data` notes there: `timestep = 100, units = real`.
    fn read_title(&mut self, title: &str) {
        let words = |key| title_value(title, key).unwrap_or_default().split_whitespace().collect::<Vec<_>>();
        self.units = FileUnits::in_title(title);
        self.step = words("timestep").first().and_then(|step| step.parse().ok()).unwrap_or(0);
        self.boundary = match words("boundary")[..] {
            ["none"] => Boundary::NoBox,
            [x, y, z] => Boundary::Given([x, y, z].map(|flag| !flag.starts_with(['f', 's', 'm']))),
            _ => Boundary::Periodic,
        };
    }

    fn read_entry(&mut self, mut line: Line) -> Result<()> {
        let numbers = line.take_while(|word| parse_number(word).is_some()).count();
        let words: Vec<&str> = line.skip(numbers).flat_map(|word| word.split('#').next()).collect();
        let keyword = words.join(" ").to_ascii_lowercase();
        let keyword = keyword.as_str();
        let what = format!("the number of {keyword}");
        let kind_with = |suffix| Kind::ALL.into_iter().find(|kind| keyword.strip_suffix(suffix) == Some(kind.noun()));
        if let Some(kind) = kind_with("s") {
            self.counts[kind as usize] = line.at_most(&what, limits::COUNT)?;
        } else if let Some(kind) = kind_with(" types") {
            let limit = if kind == Kind::Atom { limits::SPECIES } else { limits::TYPES };
            self.types[kind as usize] = line.at_most(&what, limit)?;
        } else if let Some(axis) = RANGES.iter().position(|&range| range == keyword) {
            let [low, high] = line.numbers("a bound of the box")?;
            if low >= high {
                return Err(line.error(format!("the box has no extent: {keyword} are {low} and {high}")));
            }
            (self.ranges[axis], self.cell_line) = (Some([low, high]), Some(line.number));
        } else if let Some(axis) = EDGES.iter().position(|&edge| edge == keyword) {
            (self.edges[axis], self.cell_line) = (Some(line.vector("an edge of the box")?), Some(line.number));
        } else {
            match keyword {
                "ellipsoids" => self.ellipsoids = line.at_most(&what, limits::COUNT)?,
                "xy xz yz" => self.tilt = line.vector("a tilt")?,
                "abc origin" => self.origin = line.vector("the origin")?,
                // Room that LAMMPS sets aside.
                _ if keyword.starts_with("extra ") && keyword.ends_with(" per atom") => drop(line.number(&what)?),
                // Counts such as `0 crossterms` or `0 bodies` ask for nothing.
                _ if numbers == 1 && !keyword.is_empty() && line.number(&what)? == 0.0 => {}
                "bodies" | "lines" | "triangles" => {
                    return Err(line.error(format!("jostle lacks {keyword}; use spheres or ellipsoids")));
                }
                _ if numbers == 1 && !keyword.is_empty() && Self::advice(keyword).is_empty() => {
                    self.unread_refusal.get_or_insert(Self::refuse(&line, keyword));
                    self.unread.push(line.text.trim().into());
                }
                _ => return Err(Self::refuse(&line, keyword)),
            }
        }
        match line.next() {
            Some(word) if parse_number(word).is_some() => Err(line.unexpected(word, &format!("`{keyword}`"))),
            _ => Ok(()),
        }
    }

    fn refuse(line: &Line, keyword: &str) -> crate::Error {
        if keyword.is_empty() {
            return line.error("expected a header entry such as `100 atoms`, or a heading such as `Atoms`");
        }
        line.error(format!("jostle cannot honour the header entry {}{}", quoted(keyword), Self::advice(keyword)))
    }

    fn advice(keyword: &str) -> String {
        let counts = Kind::ALL.map(|kind| [format!("{}s", kind.noun()), format!("{} types", kind.noun())]);
        let known = counts.as_flattened().iter().map(String::as_str).chain(RANGES).chain(["xy xz yz", "ellipsoids"]);
        let is_near = |known: &&str| strsim::damerau_levenshtein(known, keyword) <= 2;
        { known }.find(is_near).map_or(String::new(), |nearest| format!("; did you mean `{nearest}`?"))
    }

    pub fn cell(&self) -> Result<Option<Cell>> {
        Ok(self.periodic_cell()?.and_then(|cell| match self.boundary {
            Boundary::Periodic => Some(cell),
            Boundary::Given(periodic) => Some(Cell { periodic, ..cell }),
            Boundary::NoBox => None,
        }))
    }

    fn periodic_cell(&self) -> Result<Option<Cell>> {
        match (self.ranges, self.edges) {
            ([None, None, None], [None, None, None]) => Ok(None),
            ([Some(x), Some(y), z], [None, None, None]) => {
                let z = z.unwrap_or([-0.5, 0.5]);
                let [low, high] = [0, 1].map(|end| DVec3::new(x[end], y[end], z[end]));
                Ok(Some(Cell::tilted(low, high - low, self.tilt)))
            }
            ([None, None, None], [Some(a), Some(b), c]) => {
                Ok(Some(Cell { origin: self.origin, ..Cell::new(DMat3::from_cols(a, b, c.unwrap_or(DVec3::Z))) }))
            }
            _ => Err(crate::Error::input(
                "the box needs `xlo xhi`, `ylo yhi` and `zlo zhi`, or else `avec`, `bvec` and `cvec`",
            )),
        }
    }

    /// The number of rows that a section must have.
    pub fn rows(&self, section: Section) -> usize {
        let species = self.types[Kind::Atom as usize];
        match section {
            Section::List(kind) => self.counts[kind as usize],
            Section::Labels(kind) => self.types[kind as usize],
            Section::Coefficients(CoefficientKind::PairIj) => species * (species + 1) / 2,
            Section::Coefficients(kind) => self.types[Kind::of(kind) as usize],
            Section::Masses => species,
            Section::Velocities => self.counts[Kind::Atom as usize],
            Section::Ellipsoids => self.ellipsoids,
        }
    }
}
