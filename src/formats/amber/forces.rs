//! The terms of a topology as jostle's forces.

use super::AmberOptions;
use super::prmtop::Prmtop;
use super::water::is_water;
use crate::Result;
use crate::formats::openmm::{Range, Terms};
use crate::system::{
    BondedForce, BondedLaw, CmapGrid, Constraint, CoulombForce, CoulombMethod, Force, Interaction, PairCoefficients,
    SpeciesPairs, System, Tail,
};

pub(super) struct Lowering<'a> {
    pub file: &'a Prmtop,
    /// The counts of `POINTERS`.
    pub pointers: [usize; 28],
    pub system: &'a mut System,
    /// An ångström and a kcal/mol in the system's units.
    pub length: f64,
    pub energy: f64,
    pub options: AmberOptions,
}

struct Term<const N: usize> {
    atoms: [u32; N],
    /// The place of its parameters.
    row: usize,
    has_hydrogen: bool,
    /// An atom's sign marks a dihedral whose ends are no 1-4 pair.
    is_marked: bool,
}

fn formula(arity: usize, law: &str, parameters: &[&str]) -> Terms {
    Terms::new(BondedForce::new(arity, BondedLaw::Formula(law.into()), parameters))
}

impl Lowering<'_> {
    /// Those with hydrogen and those without, whose counts are at these `places` among the pointers.
    fn terms<const N: usize>(&self, kind: &str, places: [usize; 2], rows: usize) -> Result<Vec<Term<N>>> {
        let mut terms = Vec::new();
        for (part, place) in ["INC", "WITHOUT"].into_iter().zip(places) {
            let flag = format!("{kind}_{part}_HYDROGEN");
            for numbers in self.file.numbers(&flag, (N + 1) * self.pointers[place])?.chunks_exact(N + 1) {
                let mut atoms = [0; N];
                for (atom, offset) in atoms.iter_mut().zip(numbers) {
                    // It is an offset into the coordinates.
                    *atom = self.file.index(&flag, offset.abs() / 3.0 + 1.0, self.system.len())? as u32;
                }
                let (row, is_marked) =
                    (self.file.index(&flag, numbers[N], rows)?, numbers.iter().any(|&own| own < 0.0));
                terms.push(Term { atoms, row, has_hydrogen: part == "INC", is_marked });
            }
        }
        Ok(terms)
    }

    fn push(&mut self, name: &str, terms: Terms) {
        self.system
            .forces
            .extend((!terms.force.atoms.is_empty()).then(|| Force::new(name, Interaction::Bonded(terms.force))));
    }

    /// Adds springs and constraints, and gives every bond with its length at rest.
    pub fn add_bonds(&mut self) -> Result<Vec<Constraint>> {
        let rows = self.pointers[15];
        let (stiffness, rest) =
            (self.file.numbers("BOND_FORCE_CONSTANT", rows)?, self.file.numbers("BOND_EQUIL_VALUE", rows)?);
        let (mut springs, mut bonds) = (formula(2, "k*(distance(p1, p2) - r0)^2", &["k", "r0"]), Vec::new());
        for Term { atoms, row, has_hydrogen, .. } in self.terms("BONDS", [2, 12], rows)? {
            let bond = Constraint::new(atoms, self.length * rest[row]);
            let is_rigid = if is_water(self.system, atoms[0]) {
                self.options.rigid_water
            } else {
                self.options.constrain_hydrogens
            };
            let holds_site = atoms.iter().any(|&atom| self.system.particles.masses[atom as usize] == 0.0);
            if !holds_site && has_hydrogen && is_rigid {
                self.system.constraints.push(bond);
            } else if !holds_site {
                springs.add(&atoms, &[self.energy * stiffness[row] / self.length.powi(2), bond.length]);
            }
            bonds.push(bond);
        }
        self.push("bonds", springs);
        Ok(bonds)
    }

    /// `types` are the Lennard-Jones types of the species.
    pub fn add_others(&mut self, types: &[usize], warnings: &mut Vec<String>) -> Result<()> {
        self.add_angles()?;
        let cores = self.lennard_jones(types)?;
        self.add_dihedrals(&cores)?;
        self.add_cmap()?;
        self.exclude()?;
        let (is_periodic, bounds) = (self.system.state.bounds.periodic[0], self.system.state.bounds);
        let usual = if is_periodic { 9.0 * self.length } else { (10.0 * bounds.lengths.length()).ceil() };
        let range = Range {
            cutoff: self.options.cutoff.unwrap_or(usual),
            switch: None,
            tail: is_periodic.then_some(Tail::OpenMm),
        };
        warnings.extend(
            (!is_periodic).then(|| "the system has no box, so it is in a vacuum, with no implicit solvent".into()),
        );
        let pairs =
            SpeciesPairs::from_fn(types.len(), |a, b| PairCoefficients::new(range.cutoff, cores.get(a, b).to_vec()));
        self.system.forces.push(Force::new("lennard-jones", Interaction::Pair(range.lennard_jones(pairs))));
        if self.system.particles.charges.iter().any(|&charge| charge != 0.0) {
            let method =
                if is_periodic { CoulombMethod::Pme { tolerance: self.options.tolerance } } else { CoulombMethod::Cut };
            self.system
                .forces
                .push(Force::new("coulomb", Interaction::Coulomb(CoulombForce::new(range.cutoff, method))));
        }
        Ok(())
    }

    fn add_angles(&mut self) -> Result<()> {
        let rows = self.pointers[16];
        let (stiffness, rest) =
            (self.file.numbers("ANGLE_FORCE_CONSTANT", rows)?, self.file.numbers("ANGLE_EQUIL_VALUE", rows)?);
        let mut angles = formula(3, "k*(angle(p1, p2, p3) - theta0)^2", &["k", "theta0"]);
        for Term::<3> { atoms, row, .. } in self.terms("ANGLES", [4, 13], rows)? {
            angles.add(&atoms, &[self.energy * stiffness[row], rest[row]]);
        }
        self.push("angles", angles);
        Ok(())
    }

    /// ε and σ of each pair of species.
    fn lennard_jones(&self, types: &[usize]) -> Result<SpeciesPairs<[f64; 2]>> {
        const INDEX: &str = "NONBONDED_PARM_INDEX";
        let (file, count) = (self.file, self.pointers[1]);
        let (index, rows) = (file.numbers(INDEX, count * count)?, count * (count + 1) / 2);
        let (repulsion, attraction) =
            (file.numbers("LENNARD_JONES_ACOEF", rows)?, file.numbers("LENNARD_JONES_BCOEF", rows)?);
        let core = |number: f64| {
            // A negative number is that of a 10-12 term, and those are all zero.
            let row = (number >= 0.0).then(|| file.index(INDEX, number, rows)).transpose()?;
            match row.map_or([0.0; 2], |row| [repulsion[row], attraction[row]]) {
                [0.0, 0.0] => Ok([0.0, self.length]),
                [a, b] if a > 0.0 && b > 0.0 => {
                    Ok([self.energy * b * b / (4.0 * a), self.length * (a / b).powf(1.0 / 6.0)])
                }
                [a, b] => Err(file.error("LENNARD_JONES_ACOEF", format!("A = {a} and B = {b} have no ε and σ"))),
            }
        };
        let cores: Vec<[f64; 2]> = index.into_iter().map(core).collect::<Result<_>>()?;
        Ok(SpeciesPairs::from_fn(types.len(), |a, b| cores[types[a] * count + types[b]]))
    }

    fn add_dihedrals(&mut self, cores: &SpeciesPairs<[f64; 2]>) -> Result<()> {
        let (file, rows) = (self.file, self.pointers[17]);
        let [height, periodicity, phase] =
            ["FORCE_CONSTANT", "PERIODICITY", "PHASE"].map(|own| file.numbers(&format!("DIHEDRAL_{own}"), rows));
        let (height, periodicity, phase) = (height?, periodicity?, phase?);
        let divisors = |flag, usual| if file.has(flag) { file.numbers(flag, rows) } else { Ok(vec![usual; rows]) };
        let (of_charges, of_cores) = (divisors("SCEE_SCALE_FACTOR", 1.2)?, divisors("SCNB_SCALE_FACTOR", 2.0)?);
        let mut torsions = formula(4, "k*(1 + cos(n*dihedral(p1, p2, p3, p4) - phase))", &["k", "n", "phase"]);
        let law = "charges/r + 4*epsilon*((sigma/r)^12 - (sigma/r)^6); r = distance(p1, p2)";
        let (mut ends, System { particles, units, .. }) =
            (formula(2, law, &["charges", "epsilon", "sigma"]), &*self.system);
        for Term::<4> { atoms, row, is_marked, .. } in self.terms("DIHEDRALS", [6, 14], rows)? {
            if height[row] != 0.0 {
                torsions.add(&atoms, &[self.energy * height[row], periodicity[row].abs().round(), phase[row]]);
            }
            if is_marked {
                continue;
            } else if of_charges[row] <= 0.0 || of_cores[row] <= 0.0 {
                return Err(file.error(
                    "SCEE_SCALE_FACTOR",
                    format!("dihedral type {} has a 1-4 pair, but no factor for it", row + 1),
                ));
            }
            let [a, b] = [atoms[0], atoms[3]].map(|atom| atom as usize);
            let [epsilon, sigma] = *cores.get(particles.species[a] as usize, particles.species[b] as usize);
            let charges = units.coulomb() * particles.charges[a] * particles.charges[b];
            ends.add(&[atoms[0], atoms[3]], &[charges / of_charges[row], epsilon / of_cores[row], sigma]);
        }
        self.push("dihedrals", torsions);
        self.push("1-4", ends);
        Ok(())
    }

    fn add_cmap(&mut self) -> Result<()> {
        let file = self.file;
        let Some(prefix) = ["CMAP", "CHARMM_CMAP"].into_iter().find(|own| file.has(&format!("{own}_COUNT"))) else {
            return Ok(());
        };
        let counts = file.numbers(&format!("{prefix}_COUNT"), 2)?;
        let [terms, maps] = [0, 1].map(|place| counts[place].min(1e9) as usize);
        let grid = |(size, number): (f64, usize)| {
            let (flag, size) = (format!("{prefix}_PARAMETER_{number:02}"), size.min(1e4) as usize);
            let given = file.numbers(&flag, size * size)?;
            // The file starts at −180°, and has the second angle vary fastest.
            let from_zero = |place: usize| (place + size / 2) % size;
            let energy = |place: usize| self.energy * given[size * from_zero(place % size) + from_zero(place / size)];
            CmapGrid::new(size, &(0..given.len()).map(energy).collect::<Vec<_>>())
                .map_err(|error| file.error(&flag, error.message()))
        };
        let grids = file
            .numbers(&format!("{prefix}_RESOLUTION"), maps)?
            .into_iter()
            .zip(1..)
            .map(grid)
            .collect::<Result<_>>()?;
        let (mut cmap, flag) =
            (Terms::new(BondedForce::new(8, BondedLaw::Cmap(grids), &["map"])), format!("{prefix}_INDEX"));
        for numbers in file.numbers(&flag, 6 * terms)?.chunks_exact(6) {
            let atoms = [0, 1, 2, 3, 1, 2, 3, 4]
                .iter()
                .map(|&place| Ok(file.index(&flag, numbers[place], self.system.len())? as u32));
            cmap.add(&atoms.collect::<Result<Vec<_>>>()?, &[file.index(&flag, numbers[5], maps)? as f64]);
        }
        self.push("cmap", cmap);
        Ok(())
    }

    fn exclude(&mut self) -> Result<()> {
        const FLAG: &str = "EXCLUDED_ATOMS_LIST";
        let (file, count) = (self.file, self.system.len());
        let lengths: Vec<usize> =
            file.numbers("NUMBER_EXCLUDED_ATOMS", count)?.iter().map(|own| own.min(1e9) as usize).collect();
        let owners = (0..).zip(&lengths).flat_map(|(atom, &length)| std::iter::repeat_n(atom, length));
        let pairs = &mut self.system.topology.exclusions;
        // An atom that excludes none lists a zero.
        for (atom, number) in owners.zip(file.numbers(FLAG, lengths.iter().sum())?).filter(|own| own.1 != 0.0) {
            let other = file.index(FLAG, number, count)? as u32;
            pairs.push([other.min(atom), other.max(atom)]);
        }
        pairs.sort_unstable();
        pairs.dedup();
        Ok(())
    }
}
