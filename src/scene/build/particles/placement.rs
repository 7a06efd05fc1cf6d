//! What the builders share: where particles may go, their species, and how they are turned.

use std::sync::OnceLock;

use glam::{DMat3, DQuat, DVec3};

use super::cover::Cover;
use crate::error::{Error, Result};
use crate::memory;
use crate::scene::build::lookup::SpeciesNames;
use crate::scene::build::region;
use crate::scene::build::report::Report;
use crate::scene::footprint::{PARTICLE_BYTES, SHAPE_BYTES};
use crate::scene::spec::{self, Builder, Composition, MOST_PARTICLES, Orientation};
use crate::system::{Particle, Purpose, Region, SimulationBox, Stream, System};

/// What is the same for all the builders of a scene.
#[derive(Clone, Copy)]
pub(super) struct Builders<'a> {
    pub report: &'a Report<'a>,
    pub species: &'a SpeciesNames,
    pub as_first_release: bool,
}

/// One builder and the space that it fills.
pub(super) struct Placement<'a> {
    pub report: &'a Report<'a>,
    pub species: &'a SpeciesNames,
    pub builder: &'a Builder,
    /// Its `region`, as the scene gives it.
    pub given_region: Option<&'a spec::Region>,
    pub bounds: SimulationBox,
    pub dimensions: usize,
    region: Region,
    /// The corners of a block around the region.
    pub extent: (DVec3, DVec3),
    seed: u64,
    /// Its place among the builders.
    number: usize,
    pub as_first_release: bool,
    survey: OnceLock<Result<Survey>>,
}

/// What random points have shown of a region.
struct Survey {
    /// The share of the extent that it holds.
    share: f64,
    /// Cells around it, if it is too small to be found by chance.
    cover: Option<Cover>,
}

impl<'a> Builders<'a> {
    /// For the `builder` that has this `number` among them.
    pub fn placement(self, system: &System, builder: &'a Builder, number: usize) -> Result<Placement<'a>> {
        let Self { report, species, as_first_release } = self;
        let (dimensions, seed, bounds) = (system.dimensions, system.seed, system.state.bounds);
        let given_region = match builder {
            Builder::Lattice(own) => own.region.as_ref(),
            Builder::Random(own) => own.region.as_ref(),
            Builder::Chains(own) => own.region.as_ref(),
            Builder::Water(own) => own.region.as_ref(),
            Builder::Molecules(own) => own.region.as_ref(),
            Builder::File(own) => own.region.as_ref(),
            Builder::List(_) | Builder::OpenMm(_) | Builder::Amber(_) => None,
        };
        let region = given_region.map_or(Ok(Region::EVERYWHERE), |given| region::build(report, given, dimensions))?;
        let mut extent = region.extent(&bounds);
        if dimensions == 2 {
            (extent.0.z, extent.1.z) = (0.0, 0.0);
        }
        Ok(Placement {
            report,
            species,
            builder,
            given_region,
            bounds,
            dimensions,
            region,
            extent,
            seed,
            number,
            as_first_release,
            survey: OnceLock::new(),
        })
    }
}

impl Placement<'_> {
    /// A mistake in the builder's region, or in the builder if it has none.
    pub fn error_in_region(&self, message: &str) -> Error {
        match self.given_region {
            Some(region) => self.report.error(region, message),
            None => self.report.error(self.builder, message),
        }
    }

    pub fn stream(&self, purpose: Purpose, part: usize) -> Stream {
        Stream::new(self.seed, purpose, [self.number, part])
    }

    /// Whether some image of `position` lies in the box and in the region.
    pub fn allows(&self, position: DVec3) -> bool {
        let bounds = &self.bounds;
        if self.given_region.is_none() && !bounds.periodic[..self.dimensions].contains(&false) {
            return true;
        }
        let fractions = bounds.fractions(position - bounds.origin);
        let inside = (0..self.dimensions).all(|axis| bounds.periodic[axis] || (0.0..1.0).contains(&fractions[axis]));
        inside && self.region.holds(bounds, bounds.wrap(position).0)
    }

    /// A random point of the extent, which the region may not allow.
    pub fn candidate(&self, stream: &mut Stream) -> DVec3 {
        let (low, high) = self.extent;
        match self.bounds.tilt == DVec3::ZERO {
            true => low + (high - low) * stream.in_cube(),
            false => low + self.bounds.edges() * ((high - low) / self.bounds.lengths * stream.in_cube()),
        }
    }

    /// The same, but drawn from close around a region that candidates would seldom hit.
    pub fn likely_candidate(&self, stream: &mut Stream) -> DVec3 {
        match self.survey.get() {
            Some(Ok(Survey { cover: Some(cover), .. })) => cover.point(stream),
            _ => self.candidate(stream),
        }
    }

    /// One cell that holds all candidates.
    pub fn whole(&self) -> Cover {
        let (low, high) = self.extent;
        Cover::new(low, self.bounds.edges() * DMat3::from_diagonal((high - low) / self.bounds.lengths))
    }

    /// Whether the region may hold a part of the block that has this `reach` from its `centre`.
    pub fn may_allow(&self, centre: DVec3, reach: DVec3) -> bool {
        self.region.holds_block(&self.bounds, centre, reach) != Some(false)
    }

    /// The volume or area that it allows: exact for a block, and else estimated to a few parts in a thousand.
    pub fn volume(&self) -> Result<f64> {
        let around: f64 = (self.extent.1 - self.extent.0).to_array()[..self.dimensions].iter().product();
        if self.given_region.is_none() {
            return Ok(around);
        }
        let volume = around * self.survey.get_or_init(|| self.survey()).as_ref().map_err(Clone::clone)?.share;
        if volume > 0.0 { Ok(volume) } else { Err(self.error_in_region("this region holds no part of the box")) }
    }

    fn survey(&self) -> Result<Survey> {
        const SAMPLES: usize = 100_000;
        /// With fewer hits than this share, the estimate errs by more than half a percent.
        const ENOUGH_HITS: f64 = 0.25;
        const SELDOM: f64 = 0.001;
        if matches!(self.region, Region::Block(..)) && self.bounds.tilt == DVec3::ZERO {
            return Ok(Survey { share: 1.0, cover: None });
        }
        let hits = |point: &dyn Fn(&mut Stream) -> DVec3| {
            let mut stream = Stream::new(0, Purpose::Positions, [0, 0]);
            (0..SAMPLES).filter(|_| self.allows(point(&mut stream))).count() as f64 / SAMPLES as f64
        };
        let share = hits(&|stream| self.candidate(stream));
        if share >= ENOUGH_HITS || self.as_first_release {
            return Ok(Survey { share, cover: None });
        }
        let mut cover = self.whole();
        let (mut within, mut cells) = (0.0, 1 << 12);
        while within < ENOUGH_HITS && cells <= 1 << 20 {
            while cover.cells() < cells && cover.halve(|centre, reach| self.may_allow(centre, reach))? {}
            within = if cover.cells() == 0 { 0.0 } else { hits(&|stream| cover.point(stream)) };
            cells *= 16;
        }
        Ok(Survey { share: within * cover.share(), cover: (share < SELDOM && within > 0.0).then_some(cover) })
    }

    /// The most volume that spheres of this `diameter` can take up, with their centres where it allows.
    pub fn room(&self, diameter: f64) -> f64 {
        let (size, lengths) = (self.extent.1 - self.extent.0 + diameter, self.bounds.lengths);
        let size = DVec3::select(self.bounds.periodic.into(), size.min(lengths.max(DVec3::splat(diameter))), size);
        size.to_array()[..self.dimensions].iter().product()
    }

    /// How many things of `size` particles each to make: its `count`, or else as many as its `density` asks for.
    pub fn count(&self, system: &System, count: &Option<u64>, size: u64, density: Option<f64>) -> Result<usize> {
        let count = match (count, density) {
            (None, Some(density)) => (density * self.volume()? / size as f64).round(),
            _ => *self.report.need(self.builder, count)? as f64,
        };
        check_count(system, count * size as f64)?;
        Ok(count as usize)
    }

    /// A `count` and a `density` together size the box, and cannot both hold where something else has sized it.
    pub fn warn_of_unused_density(&self, count: Option<u64>, size: u64, density: &Option<f64>) -> Result<()> {
        // Well above the error in the volume of a region.
        const TOLERANCE: f64 = 0.02;
        let Some((count, asked)) = count.zip(*density) else { return Ok(()) };
        let found = count as f64 * size as f64 / self.volume()?;
        if (found / asked - 1.0).abs() > TOLERANCE {
            self.report.warn(density, format!("`count` gives a density of {found:.4} here; leave out one of the two"));
        }
        Ok(())
    }

    /// The species of `count` particles. A mixture comes in exact proportions, in random order.
    pub fn species(&self, composition: &Composition, count: usize) -> Result<Vec<u32>> {
        let index = |name| self.species.index(self.report, name).map(|index| index as u32);
        let mixture = match composition {
            Composition::Pure(name) => return Ok(vec![index(name)?; count]),
            Composition::Mixture(shares) => shares,
            Composition::Blocks(_) => {
                let what = "a name in quotes, or a mixture `{ \"A\": 0.8, \"B\": 0.2 }`";
                return Err(self.report.expected(composition, what));
            }
        };
        let parts = mixture.iter().map(|(name, &share)| Ok((index(name)?, share))).collect::<Result<Vec<_>>>()?;
        let total: f64 = parts.iter().map(|part| part.1).sum();
        if !total.is_normal() {
            return Err(self.report.expected(composition, "a mixture with a positive share"));
        }
        let (mut species, mut so_far) = (Vec::with_capacity(count), 0.0);
        for (index, share) in parts {
            so_far += share;
            species.resize((so_far / total * count as f64).round() as usize, index);
        }
        self.stream(Purpose::Species, 0).shuffle(&mut species);
        Ok(species)
    }

    /// Appends particles, wrapped into the box. Shapes with no `orientation` are turned at random if `disordered`.
    ///
    /// Gives the `orientation` back if none of the particles has a shape.
    pub fn add<'s>(
        &self,
        system: &mut System,
        positions: &[DVec3],
        species: &[u32],
        velocity: Option<DVec3>,
        orientation: Option<&'s Orientation>,
        disordered: bool,
    ) -> Result<Option<&'s Orientation>> {
        let is_point = |&species: &u32| system.species[species as usize].shape.is_none();
        let heading = orientation.filter(|_| !species.is_empty() && species.iter().all(is_point));
        reserve(system, positions.len());
        let fixed = orientation.map_or(Ok(None), |given| fixed_orientation(self.report, given, self.dimensions))?;
        let (velocity, mut stream) = (velocity.unwrap_or_default(), self.stream(Purpose::Orientations, 0));
        let (low, high) = (self.bounds.origin, self.bounds.origin + self.bounds.lengths);
        for (&position, &species) in positions.iter().zip(species) {
            let at_random = orientation.is_some() || (disordered && system.species[species as usize].shape.is_some());
            let orientation = fixed.or_else(|| at_random.then(|| stream.rotation(self.dimensions)));
            system.add_particle(Particle { species, position, velocity, orientation, molecule: 0 });
            if self.bounds.tilt != DVec3::ZERO || position.cmplt(low).any() || position.cmpge(high).any() {
                let last = system.len() - 1;
                (system.state.positions[last], system.state.images[last]) = self.bounds.wrap(position);
            }
        }
        Ok(heading)
    }
}

/// Refuses `more` particles if they are over the limit.
pub(super) fn check_count(system: &System, more: f64) -> Result<()> {
    let total = system.len() as f64 + more;
    match total <= MOST_PARTICLES as f64 {
        true => Ok(()),
        false => Err(Error::input(format!("{total:.3e} particles are over the limit of {MOST_PARTICLES}"))),
    }
}

/// Refuses `more` particles if they are over the limit or too many for the memory.
pub(super) fn check_room(system: &System, more: f64) -> Result<()> {
    check_memory(system, more, 0.0)
}

/// The same, where the builder needs `working` bytes for each beyond its position and species.
pub(super) fn check_memory(system: &System, more: f64, working: f64) -> Result<()> {
    const POSITION_AND_SPECIES: f64 = 28.0;
    check_count(system, more)?;
    let has_shapes = system.species.iter().any(|species| species.shape.is_some());
    let each = PARTICLE_BYTES + if has_shapes { SHAPE_BYTES } else { 0.0 } + POSITION_AND_SPECIES + working;
    memory::check(more * each, format_args!("{more:.0} particles"))
}

/// Makes room for `more` particles, since arrays that grow by doubling ask for up to twice as much.
fn reserve(system: &mut System, more: usize) {
    let System { particles, state, .. } = system;
    particles.ids.reserve(more);
    particles.species.reserve(more);
    particles.masses.reserve(more);
    particles.charges.reserve(more);
    particles.molecules.reserve(more);
    particles.selections.reserve(more);
    state.positions.reserve(more);
    state.images.reserve(more);
    state.velocities.reserve(more);
}

/// The highest id of a molecule so far.
pub(super) fn last_molecule(system: &System) -> u64 {
    system.particles.molecules.iter().copied().max().unwrap_or(0)
}

/// Makes molecules of `size` particles each out of those from index `first` on, counting on from `last`.
pub(super) fn number_molecules(system: &mut System, first: usize, size: usize, last: &mut u64) {
    for molecule in system.particles.molecules[first..].chunks_mut(size) {
        *last = last.saturating_add(1);
        molecule.fill(*last);
    }
}

/// The unit quaternion of an orientation, unless it is random.
pub(super) fn fixed_orientation(report: &Report, given: &Orientation, dimensions: usize) -> Result<Option<DQuat>> {
    let turn = match given {
        Orientation::Random => return Ok(None),
        &Orientation::Quaternion([w, x, y, z]) => DQuat::from_xyzw(x, y, z, w),
        Orientation::Turn(turn) => {
            let (sine, cosine) = libm::sincos(turn.degrees.to_radians() / 2.0);
            DQuat::from_vec4((turn.axis.normalize() * sine).extend(cosine))
        }
    };
    if !turn.length_squared().is_normal() {
        return Err(report.expected(given, "a quaternion or an axis other than zero"));
    }
    match dimensions == 3 || (turn.x == 0.0 && turn.y == 0.0) {
        true => Ok(Some(turn.normalize())),
        false => Err(report.expected(given, "a turn about z in two dimensions")),
    }
}
