//! The chemical elements.

use rayon::prelude::*;

use crate::system::{Species, System, Units};

/// The mass of a deuterium atom.
pub(super) const DEUTERIUM: f64 = 2.014_102;

/// A methyl carbon weighs nothing once its hydrogens reach this.
const HEAVIEST_HYDROGEN: f64 = 5.02;

/// A chemical element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Element {
    pub symbol: &'static str,
    /// The standard atomic weight.
    pub mass: f64,
}

impl Element {
    /// The radius to draw in ångströms: van der Waals's, or for a transition metal the metallic one.
    pub fn radius(&self) -> f64 {
        self.look().0
    }

    /// The customary sRGB colour.
    pub fn color(&self) -> [u8; 3] {
        let [_, red, green, blue] = self.look().1.to_be_bytes();
        [red, green, blue]
    }

    fn look(&self) -> (f64, u32) {
        match self.symbol {
            "H" => (1.2, 0xf2f2f2),
            "He" => (1.4, 0xc8f5f5),
            "Li" => (1.82, 0xc48cf5),
            "B" => (1.92, 0xf5b5a8),
            "C" => (1.7, 0x808890),
            "N" => (1.55, 0x3f62e8),
            "O" => (1.52, 0xe8382f),
            "F" => (1.47, 0x96dc5a),
            "Ne" => (1.54, 0xaadcf0),
            "Na" => (2.27, 0xa566e6),
            "Mg" => (1.73, 0x8ce63c),
            "Al" => (1.84, 0xbcaeb0),
            "Si" => (2.1, 0xe6c398),
            "P" => (1.8, 0xf58c1e),
            "S" => (1.8, 0xf0dc3c),
            "Cl" => (1.75, 0x3cd24b),
            "Ar" => (1.88, 0x78c8e1),
            "K" => (2.75, 0x8c46cd),
            "Ca" => (2.31, 0x55c832),
            "Ti" => (1.47, 0xb9bec5),
            "Fe" => (1.26, 0xd7693c),
            "Ni" => (1.24, 0x5fc364),
            "Cu" => (1.28, 0xcd7f3c),
            "Zn" => (1.34, 0x8287b4),
            "Br" => (1.85, 0xa5322d),
            "Kr" => (2.02, 0x5fb4cd),
            "Pd" => (1.37, 0x1e738c),
            "Ag" => (1.44, 0xc8c8cd),
            "I" => (1.98, 0x8f2396),
            "Xe" => (2.16, 0x469baf),
            "W" => (1.39, 0x3291cd),
            "Pt" => (1.39, 0xd2d2de),
            "Au" => (1.44, 0xf5c832),
            _ => (1.6, 0xd98cb3),
        }
    }
}

/// The element with this symbol, in any letter case.
pub(crate) fn element_named(symbol: &str) -> Option<Element> {
    elements().find(|element| element.symbol.eq_ignore_ascii_case(symbol))
}

/// The standard atomic weight of the element whose symbol is spelled just so.
pub fn atomic_weight(symbol: &str) -> Option<f64> {
    element_named(symbol).filter(|element| element.symbol == symbol).map(|element| element.mass)
}

/// The element with this atomic number.
pub(super) fn element_numbered(number: usize) -> Option<Element> {
    elements().nth(number.checked_sub(1)?)
}

/// The element whose atomic weight is `mass`, as far as force fields round it.
pub(crate) fn element_of_mass(mass: f64) -> Option<Element> {
    let distance = |element: &Element| (element.mass - mass).abs();
    // Wide enough for 1.0, 12.0 and 35.5, but not for a united-atom CH2 to pass as nitrogen.
    let near = |element: &Element| distance(element) <= if mass < 19.0 { 0.012 } else { 0.11 };
    elements().filter(near).min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

/// The element that a species names, else that of its mass where masses are in daltons. A mass of 1 is only a default.
pub(crate) fn element_of_species(species: &Species, units: Units) -> Option<Element> {
    match &species.element {
        Some(symbol) => element_named(symbol),
        None => element_of_mass(species.mass).filter(|_| units != Units::Lj && species.mass != 1.0),
    }
}

/// The element of each atom, from its mass and its `bonds`, which may be constraints but no Urey-Bradley terms.
///
/// It sees through deuterium, and through hydrogens that have been given some of their partner's mass.
pub(crate) fn elements_of_masses(masses: &[f64], bonds: impl IntoIterator<Item = [u32; 2]>) -> Vec<Option<Element>> {
    let hydrogen = elements().next();
    let is_light = |atom: usize| (0.98..HEAVIEST_HYDROGEN).contains(&masses[atom]);
    let is_isotope = |atom: usize| [DEUTERIUM, 3.016].iter().any(|mass| (masses[atom] - mass).abs() < 1e-3);
    // A carbon may be left lighter than its hydrogens, but only a hydrogen has just one partner that is unlike itself.
    let (mut partners, mut several) = (vec![None; masses.len()], vec![false; masses.len()]);
    for [atom, other] in bonds.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]).map(|pair| pair.map(|at| at as usize)) {
        if is_light(atom) && masses[atom] != masses[other] {
            several[atom] |= *partners[atom].get_or_insert(other) != other;
        }
    }
    let partner = |atom: usize| partners[atom].filter(|_| !several[atom]);
    let mut restored = masses.to_vec();
    for (atom, partner) in (0..masses.len()).filter_map(|atom| Some((atom, partner(atom)?))) {
        restored[partner] += if is_isotope(atom) { 0.0 } else { masses[atom] - 1.008 };
    }
    let heavy = |atom: usize| {
        let fits = [restored[atom], masses[atom]].into_iter().filter_map(|mass| Some((element_of_mass(mass)?, mass)));
        // The mass of a hydrogen may also have been raised with nothing taken from its partner.
        fits.min_by_key(|(element, mass)| ((element.mass - mass).abs() * 1e4).round() as u32).map(|fit| fit.0)
    };
    let element = |atom: usize| match partner(atom) {
        Some(partner) if heavy(partner).is_some() => hydrogen,
        _ if is_isotope(atom) => hydrogen,
        _ => heavy(atom),
    };
    (0..masses.len()).into_par_iter().map(element).collect()
}

/// The element of each particle: its species', else where masses are in daltons that of [`elements_of_masses`].
pub(crate) fn elements_of_particles(system: &System) -> Vec<Option<Element>> {
    let (System { species, particles, .. }, bonds) = (system, system.bonded_pairs());
    let weighed = if system.units == Units::Lj { Vec::new() } else { elements_of_masses(&particles.masses, bonds) };
    let named: Vec<_> = species.iter().map(|species| species.element.as_deref().and_then(element_named)).collect();
    let element = |(index, &species): (usize, &u32)| named[species as usize].or(*weighed.get(index).unwrap_or(&None));
    particles.species.iter().enumerate().map(element).collect()
}

/// The element of each species. Where hydrogens may be heavy, it is the one that all its particles have.
pub(super) fn elements_of_species(system: &System) -> Vec<Option<Element>> {
    let System { species, particles, units, .. } = system;
    let mut elements: Vec<_> = species.iter().map(|species| element_of_species(species, *units)).collect();
    let in_doubt = *units != Units::Lj && species.iter().any(|species| species.element.is_none());
    if in_doubt && particles.masses.iter().any(|mass| (1.02..HEAVIEST_HYDROGEN).contains(mass)) {
        let mut seen = vec![false; species.len()];
        for (&own, element) in particles.species.iter().zip(elements_of_particles(system)) {
            let agrees = !std::mem::replace(&mut seen[own as usize], true) || elements[own as usize] == element;
            elements[own as usize] = element.filter(|_| agrees);
        }
    }
    elements
}

fn elements() -> impl Iterator<Item = Element> {
    WEIGHTS.iter().map(|&(symbol, mass)| Element { symbol, mass })
}

#[rustfmt::skip]
const WEIGHTS: [(&str, f64); 94] = [
    ("H", 1.008), ("He", 4.002602), ("Li", 6.94), ("Be", 9.0121831), ("B", 10.81), ("C", 12.011),
    ("N", 14.007), ("O", 15.999), ("F", 18.998403), ("Ne", 20.1797), ("Na", 22.989769), ("Mg", 24.305),
    ("Al", 26.981538), ("Si", 28.085), ("P", 30.973762), ("S", 32.06), ("Cl", 35.45), ("Ar", 39.948),
    ("K", 39.0983), ("Ca", 40.078), ("Sc", 44.955908), ("Ti", 47.867), ("V", 50.9415), ("Cr", 51.9961),
    ("Mn", 54.938044), ("Fe", 55.845), ("Co", 58.933194), ("Ni", 58.6934), ("Cu", 63.546), ("Zn", 65.38),
    ("Ga", 69.723), ("Ge", 72.63), ("As", 74.921595), ("Se", 78.971), ("Br", 79.904), ("Kr", 83.798),
    ("Rb", 85.4678), ("Sr", 87.62), ("Y", 88.90584), ("Zr", 91.224), ("Nb", 92.90637), ("Mo", 95.95),
    ("Tc", 97.907), ("Ru", 101.07), ("Rh", 102.9055), ("Pd", 106.42), ("Ag", 107.8682), ("Cd", 112.414),
    ("In", 114.818), ("Sn", 118.71), ("Sb", 121.76), ("Te", 127.6), ("I", 126.90447), ("Xe", 131.293),
    ("Cs", 132.905452), ("Ba", 137.327), ("La", 138.90547), ("Ce", 140.116), ("Pr", 140.90766), ("Nd", 144.242),
    ("Pm", 144.913), ("Sm", 150.36), ("Eu", 151.964), ("Gd", 157.25), ("Tb", 158.92535), ("Dy", 162.5),
    ("Ho", 164.93033), ("Er", 167.259), ("Tm", 168.93422), ("Yb", 173.054), ("Lu", 174.9668), ("Hf", 178.49),
    ("Ta", 180.94788), ("W", 183.84), ("Re", 186.207), ("Os", 190.23), ("Ir", 192.217), ("Pt", 195.084),
    ("Au", 196.966569), ("Hg", 200.592), ("Tl", 204.38), ("Pb", 207.2), ("Bi", 208.9804), ("Po", 208.982),
    ("At", 209.987), ("Rn", 222.018), ("Fr", 223.02), ("Ra", 226.025), ("Ac", 227.028), ("Th", 232.0377),
    ("Pa", 231.03588), ("U", 238.02891), ("Np", 237.048), ("Pu", 244.064),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounded_masses_find_their_element_and_united_atoms_none() {
        let symbol = |mass| element_of_mass(mass).map(|element| element.symbol);
        assert_eq!([1.0, 12.0, 16.0, 35.5, 58.69, 58.93].map(symbol), ["H", "C", "O", "Cl", "Ni", "Co"].map(Some));
        assert_eq!([14.027, 15.035, 3.024, 72.0].map(symbol), [None; 4]);
        assert_eq!(element_named("CL").map(|element| element.symbol), Some("Cl"));
    }

    /// The symbols of a centre and its hydrogens, which are also held to each other as in rigid water.
    fn hydride(centre: f64, hydrogen: f64, count: u32) -> String {
        let masses: Vec<f64> = std::iter::once(centre).chain(vec![hydrogen; count as usize]).collect();
        let pairs = (0..=count).flat_map(|first| (first + 1..=count).map(move |second| [first, second]));
        elements_of_masses(&masses, pairs).iter().map(|found| found.map_or("?", |element| element.symbol)).collect()
    }

    #[test]
    fn heavy_hydrogens_and_their_partners_keep_their_elements() {
        let centres = [("C", 12.011, 4), ("C", 12.01, 3), ("N", 14.007, 3), ("N", 14.01, 3), ("O", 15.9994, 2)];
        for (symbol, mass, most) in centres.into_iter().chain([("S", 32.06, 1)]) {
            for (count, hydrogen) in (1..=most).flat_map(|count| [1.5, 2.016, 3.0, 3.024, 4.0].map(|h| (count, h))) {
                let expected = format!("{symbol}{}", "H".repeat(count as usize));
                let left = mass - f64::from(count) * (hydrogen - 1.008);
                assert!(left < 0.5 || hydride(left, hydrogen, count) == expected, "{expected} at {hydrogen}");
                assert_eq!(hydride(mass, DEUTERIUM, count), expected);
            }
        }
        assert_eq!([hydride(12.011, 3.0, 1), hydride(4.0026, 1.0, 0), hydride(72.0, 3.0, 1)], ["CH", "He", "??"]);
    }
}
