//! `NonbondedForce`, as Lennard-Jones, Coulomb's force and a bonded force for its exceptions.

use super::Lowering;
use super::bonded::Terms;
use super::xml::Element;
use crate::Result;
use crate::system::{
    BondedForce, BondedLaw, CoulombForce, CoulombMethod, Interaction, PairCoefficients, PairForce, SpeciesPairs, Tail,
};

/// What stands in for no cutoff, as a multiple of the system's size.
const ENDLESS: f64 = 10.0;

/// How far a nonbonded force reaches.
pub(super) struct Range {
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
        for tag in ["ParticleOffsets", "ExceptionOffsets"] {
            let is_idle =
                |offset: &Element| offset.numbers(&["q", "sig", "eps"]).is_ok_and(|scales| scales == [0.0; 3]);
            if let Some(offset) = force.list(tag).find(|offset| !is_idle(offset)) {
                return Err(
                    offset.error(format!("jostle lacks <{tag}>; add them to the parameters before serialising"))
                );
            }
        }
        let second = self.system.forces.iter().any(|force| matches!(force.interaction, Interaction::Coulomb(_)));
        if second || force.number_or("includeDirectSpace", 1.0)? == 0.0 {
            return Err(
                force.error("jostle cannot honour a second `NonbondedForce`, or one without `includeDirectSpace`; put all charges in one whole force")
            );
        }
        let range = self.range(force, "dispersionCorrection")?;
        let method = self.coulomb_method(force)?;
        let particles = self.per_particle(force, &["q", "eps", "sig"])?;
        if let Some(index) = particles.iter().position(|particle| particle[1] < 0.0) {
            return Err(force.error(format!("particle {index} has a negative `eps`")));
        }
        self.system.particles.charges = particles.iter().map(|particle| particle[0]).collect();

        let mut interactions = Vec::new();
        if particles.iter().any(|particle| particle[1] != 0.0) {
            let pairs = SpeciesPairs::from_fn(self.classes.len(), |a, b| {
                let [a, b] = [a, b].map(|species| &particles[self.classes[species]]);
                let (epsilon, sigma) =
                    (self.scale.energy * (a[1] * b[1]).sqrt(), self.scale.length * 0.5 * (a[2] + b[2]));
                PairCoefficients::new(range.cutoff, vec![epsilon, sigma])
            });
            interactions.push(Interaction::Pair(range.lennard_jones(pairs)));
        }
        if particles.iter().any(|particle| particle[0] != 0.0) {
            interactions.push(Interaction::Coulomb(CoulombForce::new(range.cutoff, method)));
        }
        self.exclude(force, "Exceptions")?;
        let periodic = force.flag("exceptionsUsePeriodic")?;
        interactions.extend(self.exceptions(force, periodic)?.map(Interaction::Bonded));
        if matches!(method, CoulombMethod::Pme { .. }) && !periodic {
            interactions.extend(self.far_exclusions(force)?.into_iter().map(Interaction::Bonded));
        }
        Ok(interactions)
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

    /// The exceptions that do more than exclude their pair. They know no cutoff and no switch.
    fn exceptions(&self, force: Element, periodic: bool) -> Result<Option<BondedForce>> {
        let law = "charges/r + 4*epsilon*((sigma/r)^12 - (sigma/r)^6); r = distance(p1, p2)";
        let mut terms =
            Terms::new(BondedForce::new(2, BondedLaw::Formula(law.into()), &["charges", "epsilon", "sigma"]));
        for exception in force.list("Exceptions") {
            let (charges, epsilon, sigma) =
                (exception.number("q")?, exception.number("eps")?, exception.number("sig")?);
            if charges != 0.0 || epsilon != 0.0 {
                let values =
                    [self.system.units.coulomb() * charges, self.scale.energy * epsilon, self.scale.length * sigma];
                terms.add(&exception.pair(self.system.len())?, &values);
            }
        }
        terms.force.periodic = periodic || self.stay_close(&terms.force, false);
        Ok(Some(terms.force).filter(|force| !force.atoms.is_empty()))
    }

    /// OpenMM takes an excluded pair out of the sum over waves at its plain separation, and jostle at its nearest image.
    /// These two forces make up the difference, for the pairs in which there can be one.
    fn far_exclusions(&self, force: Element) -> Result<Vec<BondedForce>> {
        let by_hand = force.number_or("alpha", 0.0)?;
        let usual = (-(2.0 * force.number("ewaldTolerance")?).ln()).sqrt() / force.number("cutoff")?;
        let alpha = if by_hand > 0.0 && force.index("method", 6)? == 4 { by_hand } else { usual } / self.scale.length;
        let charges = &self.system.particles.charges;
        let far: Vec<(&[u32; 2], f64)> = (self.exclusions.iter().flatten())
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
        Ok([(true, 1.0), (false, -1.0)].into_iter().filter(|_| !far.is_empty()).map(part).collect())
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
