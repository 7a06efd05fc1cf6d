//! A name for every atom that no other of its residue has, since readers take a second one for an alternate location.

use std::collections::{HashMap, HashSet};

use crate::system::{Label, Residue, System, Tag};

/// The label of each particle: the one that it came with, else one that follows from its species and its molecule.
pub(in crate::formats) fn labels(system: &System, elements: &[Option<&str>]) -> Vec<Label> {
    let particles = &system.particles;
    let given = |index: usize| particles.label(index);
    let mut labels: Vec<Label> = (0..system.len()).map(|index| given(index).unwrap_or_default()).collect();
    let mut namer = Namer::new(system, elements, &labels);

    let mut seen = HashMap::new();
    for index in (0..system.len()).filter(|&index| given(index).is_some()) {
        let same = |before: usize| given(before).is_some_and(|label| label.residue == labels[index].residue);
        namer.residue += usize::from(!index.checked_sub(1).is_some_and(same));
        let name = labels[index].atom;
        if name.is_empty() || seen.insert(name, namer.residue) == Some(namer.residue) {
            labels[index].atom = namer.numbered(particles.species[index], name);
        }
    }

    // The others make a chain of their own.
    let chains: HashSet<Tag> = labels.iter().map(|label| label.residue.chain).collect();
    let chain = ('A'..='Z').map(|letter| Tag::new(&letter.to_string())).find(|chain| !chains.contains(chain));
    let residue = |number: u64| Residue {
        number: (number % 10_000) as i32,
        chain: chain.unwrap_or_default(),
        breaks: -1,
        ..Residue::default()
    };
    for mut atoms in particles.by_molecule() {
        let number = particles.molecules[atoms[0] as usize];
        atoms.retain(|&atom| given(atom as usize).is_none());
        namer.name_molecule(&atoms, residue(number), &mut labels);
    }
    let highest = particles.molecules.iter().max().map_or(0, |highest| highest % 10_000);
    let free = (0..system.len()).filter(|&index| given(index).is_none() && particles.molecules[index] == 0);
    for (index, number) in free.zip(highest + 1..) {
        namer.name_molecule(&[index as u32], residue(number), &mut labels);
    }
    labels
}

/// The numbered names that stand for one name of one species.
#[derive(Default)]
struct Series {
    names: Vec<Tag>,
    /// The last number that was tried.
    tried: u32,
    /// The last residue that took names, and how many.
    taken: (usize, usize),
}

/// Makes up names, of which no two species share one.
struct Namer<'a> {
    system: &'a System,
    elements: &'a [Option<&'a str>],
    /// The name of each species, unless it starts like an earlier one's.
    plain: Vec<Option<Tag>>,
    taken: HashSet<Tag>,
    series: HashMap<(u32, Tag), Series>,
    /// Counts the residues.
    residue: usize,
    /// How many of each species the molecule has.
    counts: Vec<u32>,
}

impl<'a> Namer<'a> {
    fn new(system: &'a System, elements: &'a [Option<&'a str>], given: &[Label]) -> Self {
        let mut taken = HashSet::from([Tag::default()]);
        let names = (0..elements.len()).map(|species| stem_of(system, elements, species));
        let plain = names.map(|name| taken.insert(name).then_some(name)).collect();
        taken.extend(given.iter().map(|label| label.atom));
        Self { system, elements, plain, taken, series: HashMap::new(), residue: 0, counts: vec![0; elements.len()] }
    }

    fn name_molecule(&mut self, atoms: &[u32], residue: Residue, labels: &mut [Label]) {
        self.residue += 1;
        let (system, elements) = (self.system, self.elements);
        let species = |&atom: &u32| system.particles.species[atom as usize] as usize;
        let count = |symbol: &str| atoms.iter().filter(|atom| elements[species(atom)] == Some(symbol)).count();
        let is_water = atoms.len() == 3 && count("O") == 1 && count("H") == 2;
        // A lone C, I or U would pass for a nucleotide.
        let ion = atoms.first().and_then(|atom| elements[species(atom)]).filter(|_| atoms.len() == 1);
        let ion = ion.filter(|symbol| symbol.len() == 2 || ["F", "K"].contains(symbol)).map(str::to_uppercase);
        let residue =
            Residue { name: Tag::new(if is_water { "HOH" } else { ion.as_deref().unwrap_or("MOL") }), ..residue };

        let mut hydrogens = ["H1", "H2"].into_iter();
        atoms.iter().for_each(|atom| self.counts[species(atom)] += 1);
        for atom in atoms {
            let species_index = species(atom);
            let name = match self.plain[species_index].filter(|_| self.counts[species_index] == 1) {
                _ if is_water && elements[species_index] == Some("O") => Tag::new("O"),
                _ if is_water => Tag::new(hydrogens.next().unwrap_or_default()),
                Some(name) => name,
                None => self.numbered(species_index as u32, Tag::default()),
            };
            labels[*atom as usize] = Label { atom: name, residue, hetero: false };
        }
        atoms.iter().for_each(|atom| self.counts[species(atom)] = 0);
    }

    /// The present residue's next name that starts like `stem`, or without one like the species.
    fn numbered(&mut self, species: u32, stem: Tag) -> Tag {
        let series = self.series.entry((species, stem)).or_default();
        let place = if series.taken.0 == self.residue { series.taken.1 } else { 0 };
        series.taken = (self.residue, place + 1);
        while series.names.len() <= place {
            let stem = if stem.is_empty() { stem_of(self.system, self.elements, species as usize) } else { stem };
            series.tried += 1;
            let name = candidate(stem.as_str(), series.tried);
            // Four characters run out in a residue of over a million atoms.
            if self.taken.insert(name) || series.tried > 36_u32.pow(4) {
                series.names.push(name);
            }
        }
        series.names[place]
    }
}

/// The name of a species, or its element if that name is only the number of a type.
fn stem_of(system: &System, elements: &[Option<&str>], species: usize) -> Tag {
    let name = &system.species[species].name;
    Tag::new(elements[species].filter(|_| name.parse::<u32>().is_ok()).unwrap_or(name))
}

/// As much of `stem` as leaves room for `number`, and past 999 a count in base 36 from its first letter on.
fn candidate(stem: &str, number: u32) -> Tag {
    if number < 1000 {
        let digits = number.to_string();
        return Tag::new(&format!("{stem:.0$}{digits}", 4 - digits.len()));
    }
    let first = stem.chars().next().and_then(|first| first.to_digit(36)).unwrap_or(0);
    Tag::new(&base_36(first * 36_u32.pow(3) + number, 4))
}

/// The last `width` digits of `number`.
pub(super) fn base_36(number: u32, width: u32) -> String {
    let digit = |place: u32| char::from_digit(number / 36_u32.pow(place) % 36, 36);
    (0..width).rev().filter_map(digit).collect::<String>().to_uppercase()
}
