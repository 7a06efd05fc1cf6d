//! `NonbondedForce`, as Lennard-Jones, Coulomb's force and a bonded force for its exceptions.

use super::Lowering;
use super::bonded::Terms;
use super::offsets::{ATTRIBUTES, Offsets};
use super::xml::Element;
use crate::Result;
use crate::system::{
    BondedForce, BondedLaw, CoulombForce, CoulombMethod, Interaction, PairCoefficients, PairForce, SpeciesPairs, Tail,
};

/// What stands in for no cutoff, as a multiple of the system's size.
const ENDLESS: f64 = 10.0;

/// How far a nonbonded force reaches.
pub(in crate::formats) struct Range {
    pub cutoff: f64,
    pub switch: Option<f64>,
    /// `None` unless the force is periodic and asks for it.
    pub tail: Option<Tail>,
}

impl Range {
    /// Lennard-Jones with each pair's `epsilon` and `sigma`.
    pub fn lennard_jones(&self, pairs: SpeciesPairs<PairCoefficients>) -> PairForce {
        let plain = PairForce::new("4*epsilon*((sigma/r)^12 - (sigma/r)^6)", &["epsilon", "sigma"], pairs);
        PairForce { switch: self.switch, tail: self.tail, ..plain }
    }
}

impl Lowering<'_> {
    pub(super) fn nonbonded(&mut self, force: Element) -> Result<Vec<Interaction>> {
        let second = self.system.forces.iter().any(|force| matches!(force.interaction, Interaction::Coulomb(_)));
        if second || force.number_or("includeDirectSpace", 1.0)? == 0.0 {
            return Err(
                force.error("jostle cannot honour a second `NonbondedForce`, or one without `includeDirectSpace`; put all charges in one whole force")
            );
        }
        let range = self.range(force, "dispersionCorrection")?;
        let method = self.coulomb_method(force)?;
        let particles = self.per_particle(force, &ATTRIBUTES)?;
        let offsets = Offsets::read(self, force, ["ParticleOffsets", "particle"], particles.len())?;
        if let Some(index) = particles.iter().position(|particle| particle[1] < 0.0) {
            return Err(force.error(format!("particle {index} has a negative `eps`")));
        }
        self.system.particles.charges = particles.iter().map(|particle| particle[0]).collect();
        self.offset_charges(&offsets);

        let mut interactions = Vec::new();
        if particles.iter().any(|particle| particle[1] != 0.0) {
            let pairs = SpeciesPairs::from_fn(self.classes.len(), |a, b| {
                if [a, b].into_iter().any(|species| offsets.change(self.classes[species], &[1, 2])) {
                    return PairCoefficients::new(range.cutoff, vec![0.0, self.scale.length]);
                }
                let [a, b] = [a, b].map(|species| &particles[self.classes[species]]);
                let (epsilon, sigma) =
                    (self.scale.energy * (a[1] * b[1]).sqrt(), self.scale.length * 0.5 * (a[2] + b[2]));
                PairCoefficients::new(range.cutoff, vec![epsilon, sigma])
            });
            interactions.push(Interaction::Pair(range.lennard_jones(pairs)));
        }
        interactions.extend(self.offset_lennard_jones(&particles, &offsets, &range).map(Interaction::Pair));
        if particles.iter().any(|particle| particle[0] != 0.0) || !self.system.charge_globals.is_empty() {
            interactions.push(Interaction::Coulomb(CoulombForce::new(range.cutoff, method)));
        }
        self.exclude(force, "Exceptions")?;
        let periodic = force.flag("exceptionsUsePeriodic")?;
        interactions.extend(self.exceptions(force, periodic)?.into_iter().map(Interaction::Bonded));
        if matches!(method, CoulombMethod::Pme { .. }) && !periodic {
            interactions.extend(self.far_exclusions(force, &offsets, &particles)?.into_iter().map(Interaction::Bonded));
        }
        Ok(interactions)
    }

    /// Makes the charges those at the present values of the globals, and lets them follow.
    fn offset_charges(&mut self, offsets: &Offsets) {
        for (number, (name, &value)) in offsets.globals.iter().enumerate() {
            let slopes: Vec<f64> =
                (0..self.system.len()).filter_map(|index| offsets.slopes(index, 0).nth(number)).collect();
            if slopes.iter().any(|&slope| slope != 0.0) {
                self.system.particles.charge_slopes.insert(name.clone(), slopes);
                self.system.charge_globals.insert(name.clone(), value);
                self.system.particles.charges = self.system.shifted_charges(name, value);
            }
        }
    }

    /// Lennard-Jones between the pairs in which a global changes an ε or a σ, if there are any.
    fn offset_lennard_jones(&self, particles: &[Vec<f64>], offsets: &Offsets, range: &Range) -> Option<PairForce> {
        let changes = |species: usize| offsets.change(self.classes[species], &[1, 2]);
        let has_core =
            |species: usize| particles[self.classes[species]][1] != 0.0 || offsets.change(self.classes[species], &[1]);
        let (parameters, definitions): (Vec<_>, String) =
            ["epsilon1", "sigma1", "epsilon2", "sigma2"].map(|name| offsets.define(name)).into_iter().unzip();
        let values = |species: usize| {
            let index = self.classes[species];
            let own = move |(place, unit): (usize, f64)| offsets.values(index, place, particles[index][place], unit);
            [(1, self.scale.energy), (2, self.scale.length)].into_iter().flat_map(own)
        };
        let pairs = SpeciesPairs::from_fn(self.classes.len(), |a, b| {
            let acts = (changes(a) || changes(b)) && has_core(a) && has_core(b);
            PairCoefficients::new(if acts { range.cutoff } else { 0.0 }, values(a).chain(values(b)).collect())
        });
        (0..self.classes.len()).any(changes).then(|| PairForce {
            energy: format!("4*sqrt(epsilon1*epsilon2)*x*(x - 1); x = (0.5*(sigma1 + sigma2)/r)^6{definitions}"),
            parameters: parameters.concat(),
            globals: offsets.globals.clone(),
            integrates_tail: range.tail.is_some(),
            ..range.lennard_jones(pairs)
        })
    }

    fn coulomb_method(&mut self, force: Element) -> Result<CoulombMethod> {
        if ![-1.0, force.number_or("forceGroup", 0.0)?].contains(&force.number_or("recipForceGroup", -1.0)?) {
            self.warnings.push("the reciprocal part of `NonbondedForce` is in the same force group as the rest".into());
        }
        Ok(match force.index("method", 6)? {
            0 => CoulombMethod::Cut,
            1 | 2 => CoulombMethod::ReactionField { dielectric: force.number("rfDielectric")? },
            3 | 4 => {
                // A splitting that is set by hand stands for a tolerance too.
                let reach = force.number_or("alpha", 0.0)? * force.number("cutoff")?;
                let tolerance = force.number("ewaldTolerance")?.min(0.5 * (-reach * reach).exp());
                CoulombMethod::Pme { tolerance: tolerance.max(1e-12) }
            }
            _ => return Err(force.error("jostle lacks the method `LJPME`; use `PME` with the dispersion correction")),
        })
    }

    /// The exceptions that do more than exclude their pair: those that are fixed, and those with offsets. They know no
    /// cutoff and no switch.
    fn exceptions(&self, force: Element, periodic: bool) -> Result<Vec<BondedForce>> {
        const NAMES: [&str; 3] = ["charges", "epsilon", "sigma"];
        let law = "charges/r + 4*epsilon*((sigma/r)^12 - (sigma/r)^6); r = distance(p1, p2)";
        let offsets = Offsets::read(self, force, ["ExceptionOffsets", "exception"], force.list("Exceptions").count())?;
        let (parameters, definitions): (Vec<_>, String) = NAMES.map(|name| offsets.define(name)).into_iter().unzip();
        let mut fixed = Terms::new(BondedForce::new(2, BondedLaw::Formula(law.into()), &NAMES));
        let mut changing = Terms::new(BondedForce {
            parameters: parameters.concat(),
            globals: offsets.globals.clone(),
            ..BondedForce::new(2, BondedLaw::Formula(format!("{law}{definitions}")), &[])
        });
        let units = [self.system.units.coulomb(), self.scale.energy, self.scale.length];
        for (index, exception) in force.list("Exceptions").enumerate() {
            let (given, atoms) = (exception.numbers(&ATTRIBUTES)?, || exception.pair(self.system.len()));
            if offsets.change(index, &[0, 1, 2]) {
                let values = (0..3).flat_map(|place| offsets.values(index, place, given[place], units[place]));
                changing.add(&atoms()?, &values.collect::<Vec<_>>());
            } else if given[..2] != [0.0; 2] {
                fixed.add(&atoms()?, &[0, 1, 2].map(|place| units[place] * given[place]));
            }
        }
        let forces = [fixed.force, changing.force].into_iter().filter(|force| !force.atoms.is_empty());
        Ok(forces.map(|force| BondedForce { periodic: periodic || self.stay_close(&force, false), ..force }).collect())
    }

    /// OpenMM takes an excluded pair out of the sum over waves at its plain separation, and jostle at its nearest image.
    /// These two forces make up the difference, for the pairs in which there can be one.
    fn far_exclusions(&self, force: Element, offsets: &Offsets, particles: &[Vec<f64>]) -> Result<Vec<BondedForce>> {
        let by_hand = force.number_or("alpha", 0.0)?;
        let usual = (-(2.0 * force.number("ewaldTolerance")?).ln()).sqrt() / force.number("cutoff")?;
        let alpha = if by_hand > 0.0 && force.index("method", 6)? == 4 { by_hand } else { usual } / self.scale.length;
        let charges = &self.system.particles.charges;
        let changes = |pair: &&[u32; 2]| pair.iter().any(|&atom| offsets.change(atom as usize, &[0]));
        let changing = self.exclusions.iter().flatten().filter(changes);
        let changing: Vec<_> = changing.filter(|&&pair| !self.stiff_bonds.keep_close(self.system, pair)).collect();
        let far: Vec<(&[u32; 2], f64)> = (self.exclusions.iter().flatten().filter(|pair| !changes(pair)))
            .map(|pair| (pair, self.system.units.coulomb() * charges[pair[0] as usize] * charges[pair[1] as usize]))
            .filter(|&(&pair, product)| product != 0.0 && !self.stiff_bonds.keep_close(self.system, pair))
            .collect();
        let part = |(periodic, sign): (bool, f64)| {
            // Two excluded particles may coincide.
            let law = "excluded_charges*erf(alpha*r)/r; r = max(distance(p1, p2), 1e-4/alpha)";
            let mut terms =
                Terms::new(BondedForce::new(2, BondedLaw::Formula(law.into()), &["excluded_charges", "alpha"]));
            far.iter().for_each(|(pair, product)| terms.add(*pair, &[sign * product, alpha]));
            BondedForce { periodic, ..terms.force }
        };
        let changing_part = |(periodic, sign): (bool, f64)| {
            let (parameters, definitions): (Vec<_>, String) =
                ["q1", "q2"].map(|name| offsets.define(name)).into_iter().unzip();
            let strength = sign * self.system.units.coulomb();
            let law = format!(
                "{strength:?}*q1*q2*erf({alpha:?}*r)/r; r = max(distance(p1, p2), 1e-4/{alpha:?}){definitions}"
            );
            let (parameters, globals) = (parameters.concat(), offsets.globals.clone());
            let mut terms = Terms::new(BondedForce {
                parameters,
                globals,
                periodic,
                ..BondedForce::new(2, BondedLaw::Formula(law), &[])
            });
            let values = |&atom: &u32| offsets.values(atom as usize, 0, particles[atom as usize][0], 1.0);
            changing.iter().for_each(|pair| terms.add(*pair, &pair.iter().flat_map(values).collect::<Vec<_>>()));
            terms.force
        };
        let sides = [(true, 1.0), (false, -1.0)];
        Ok([sides.map(part), sides.map(changing_part)]
            .into_iter()
            .flatten()
            .filter(|force| !force.atoms.is_empty())
            .collect())
    }

    /// The range of a force whose attribute `correction` asks for the long-range correction.
    pub(super) fn range(&mut self, force: Element, correction: &str) -> Result<Range> {
        let (method, bounds) = (force.index("method", 6)?, self.system.state.bounds);
        if (method >= 2) != bounds.periodic[0] {
            return Err(
                force.error("jostle cannot honour a nonbonded force that is not periodic among forces that are; make all periodic, or none")
            );
        }
        if method == 0 {
            let cutoff = (ENDLESS * bounds.lengths.length()).ceil();
            let warning = format!("`NoCutoff` is taken as a cutoff of {cutoff}, far beyond the size of the system");
            self.warnings.extend(Some(warning).filter(|warning| !self.warnings.contains(warning)));
            return Ok(Range { cutoff, switch: None, tail: None });
        }
        let switched = force.flag("useSwitchingFunction")?;
        Ok(Range {
            cutoff: self.scale.length * force.number("cutoff")?,
            switch: if switched { Some(self.scale.length * force.number("switchingDistance")?) } else { None },
            tail: (method >= 2 && force.flag(correction)?).then_some(Tail::OpenMm),
        })
    }

    pub(super) fn per_particle(&self, force: Element, attributes: &[impl AsRef<str>]) -> Result<Vec<Vec<f64>>> {
        super::molecules::per_particle(force, attributes, self.system.len())
    }

    /// Excludes the pairs in the list `tag`. All nonbonded forces must agree on them, as on OpenMM's GPU platforms.
    pub(super) fn exclude(&mut self, force: Element, tag: &str) -> Result<()> {
        let ordered = |pair: Element| pair.pair(self.system.len()).map(|[a, b]| [a.min(b), a.max(b)]);
        let mut pairs: Vec<[u32; 2]> = force.list(tag).map(ordered).collect::<Result<_>>()?;
        pairs.sort_unstable();
        if let Some([[a, b], _]) = pairs.array_windows().find(|[first, second]| first == second) {
            return Err(force.error(format!("the particles {a} and {b} are in <{tag}> twice")));
        }
        if *self.exclusions.get_or_insert_with(|| pairs.clone()) != pairs {
            return Err(force.error(
                "jostle cannot honour nonbonded forces that exclude different pairs; give all the same exclusions",
            ));
        }
        Ok(())
    }
}
