//! The fields of an ATOM or HETATM record, and the element that they imply.

use super::field;
use crate::formats::element_named;
use crate::formats::text::{Line, parse_number};
use crate::system::{Residue, Tag};

/// Amino acids and nucleotides, whose atoms' names start with their element of one letter.
const STANDARD_RESIDUES: &str = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL \
    ASH CYM CYX GLH HID HIE HIP HSD HSE HSP LYN ACE NME A C G T U DA DC DG DT DU";
/// Elements whose symbol starts the name of no other element's atom, wherever it stands.
const UNMISTAKABLE: [&str; 10] = ["CL", "BR", "FE", "ZN", "MG", "MN", "SE", "SI", "LI", "AL"];
const CHARMM_IONS: [(&str, &str); 8] = [
    ("SOD", "Na"),
    ("POT", "K"),
    ("CLA", "Cl"),
    ("CAL", "Ca"),
    ("LIT", "Li"),
    ("CES", "Cs"),
    ("RUB", "Rb"),
    ("BAR", "Ba"),
];

pub(super) struct Atom {
    pub serial: String,
    pub name: String,
    /// Whether the name starts at the very left of its columns.
    flush: bool,
    pub hetero: bool,
    pub location: Option<char>,
    pub residue: Residue,
    /// The residue's number as it is spelled.
    pub number: Tag,
    pub element: Tag,
}

impl Atom {
    /// The record, and the words of its coordinates.
    pub fn read<'a>(line: &Line<'a>, hetero: bool) -> Option<(Self, [&'a str; 3])> {
        let text = line.text;
        let coordinates = [31, 39, 47].map(|first| field(text, first, first + 7).trim_start());
        if coordinates.iter().any(|word| parse_number(word).is_none()) || field(text, 1, 54).contains('\t') {
            return Self::in_words(line, hetero);
        }
        // A comment may follow the coordinates.
        let end = field(text, 55, 80).find('#').map_or(80, |place| 54 + place);
        let tag = |first: usize, last: usize| Tag::new(field(text, first, last.min(end)));
        let (name, insertion, chain, segment) = (tag(18, 21), tag(27, 27), tag(22, 22), tag(73, 76));
        let atom = Self {
            serial: field(text, 7, 11).trim().into(),
            name: field(text, 13, 16).trim().into(),
            flush: field(text, 13, 13).starts_with(|first: char| first.is_ascii_alphabetic()),
            hetero,
            location: field(text, 17, 17).trim().chars().next(),
            residue: Residue { name, insertion, chain, segment, ..Residue::default() },
            number: tag(23, 26),
            element: tag(77, 78),
        };
        (text.len() >= 54).then_some((atom, coordinates))
    }

    /// For a file whose columns have slipped: the coordinates are the first three words with a decimal point.
    fn in_words<'a>(line: &Line<'a>, hetero: bool) -> Option<(Self, [&'a str; 3])> {
        let words: Vec<&str> = (*line).collect();
        let is_real = |word: &&str| parse_number(word).is_some_and(|number| word.contains('.') || !number.is_finite());
        let first = words.iter().position(is_real).filter(|&first| first >= 4)?;
        let coordinates = *words[first..].first_chunk()?;
        // An alternate location touches the residue's name, and a chain may touch its number.
        let located = words[3].get(1..).filter(|rest| rest.len() == 3 && is_standard(rest));
        let place = words[4..first].concat();
        let (chain, number) = place.split_at(place.find(|letter: char| !letter.is_alphabetic()).unwrap_or(place.len()));
        let digits = number.trim_end_matches(char::is_alphabetic);
        let element = words[first + 3..].last().filter(|word| element_named(word).is_some() || **word == "D");
        let atom = Self {
            serial: words[1].into(),
            name: words[2].into(),
            flush: false,
            hetero,
            location: located.and(words[3].chars().next()),
            residue: Residue {
                name: Tag::new(located.unwrap_or(words[3])),
                insertion: Tag::new(&number[digits.len()..]),
                chain: Tag::new(chain),
                ..Residue::default()
            },
            number: Tag::new(digits.get(digits.len().saturating_sub(4)..).unwrap_or(digits)),
            element: Tag::new(element.unwrap_or(&"")),
        };
        Some((atom, coordinates))
    }

    /// Whether the name shows that the file starts all names at the left. The format puts only an element of two
    /// letters there, or a name that fills its columns.
    pub fn is_misaligned(&self) -> bool {
        self.flush
            && self.name.len() < 4
            && (self.name.get(..2).and_then(element_named).is_none() || is_standard(self.residue.name.as_str()))
    }

    /// The element that its column gives, or else that its name suggests in a file whose names are `aligned` or not.
    pub fn symbol(&self, aligned: bool) -> Option<&'static str> {
        if let Some(element) = element_named(self.element.as_str()) {
            return Some(element.symbol);
        }
        let (name, residue) = (letters(&self.name), letters(self.residue.name.as_str()));
        let charmm = |name: &str| CHARMM_IONS.iter().find(|ion| ion.0.eq_ignore_ascii_case(name)).map(|ion| ion.1);
        let is_ion = [name, "ION"].iter().any(|ion| ion.eq_ignore_ascii_case(residue)) || charmm(residue).is_some();
        let spelled = element_named(name).is_some_and(|element| element.symbol == name);
        let placed = match self.name.len() {
            4 => self.hetero && !name.starts_with(['H', 'C', 'N', 'O']),
            _ => aligned,
        };
        let is_sure =
            |start: &&str| self.flush && placed || UNMISTAKABLE.contains(&start.to_ascii_uppercase().as_str());
        let whole = Some(name).filter(|_| is_ion || spelled);
        let guesses = [charmm(name).filter(|_| is_ion), whole, name.get(..2).filter(is_sure), name.get(..1)];
        guesses.into_iter().flatten().find_map(element_named).map(|element| element.symbol)
    }

    /// The poorer guess of release 0.1.0, whose checkpoints know the masses that it led to.
    pub fn first_release_symbol(&self) -> Option<&'static str> {
        let name = letters(&self.name);
        let alone = name.eq_ignore_ascii_case(letters(self.residue.name.as_str()));
        let ion = CHARMM_IONS[..6].iter().find(|ion| alone && ion.0.eq_ignore_ascii_case(name)).map(|ion| ion.1);
        let spelled = element_named(name).is_some_and(|element| element.symbol == name);
        let flush = self.hetero && self.flush && !name.starts_with('H');
        let two_letters = if alone || spelled { Some(name) } else { name.get(..2).filter(|_| flush) };
        let guesses = [Some(self.element.as_str()), ion, two_letters, name.get(..1)];
        guesses.into_iter().flatten().find_map(element_named).map(|element| element.symbol)
    }
}

/// The element that the names of an atom and its residue suggest, in a format that does not align them.
pub(in crate::formats) fn element_of_name(name: &str, residue: Tag) -> Option<&'static str> {
    let (residue, none) = (Residue { name: residue, ..Residue::default() }, Tag::default());
    let (serial, name) = (String::new(), name.to_owned());
    Atom { serial, name, flush: false, hetero: false, location: None, residue, number: none, element: none }
        .symbol(false)
}

fn letters(name: &str) -> &str {
    name.trim_matches(|letter: char| !letter.is_ascii_alphabetic())
}

fn is_standard(residue: &str) -> bool {
    STANDARD_RESIDUES.split(' ').any(|standard| standard.eq_ignore_ascii_case(residue))
}
