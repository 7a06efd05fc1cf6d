//! Plain data that describes what is simulated: particles, topology, box, units, forces and stages.
//!
//! Every number is in the system's [`Units`], and every angle in radians. Particles are referred to by their
//! *index*, which is their place in [`Particles`]; users see their *ids*.

mod barostat;
mod bath;
mod body;
mod bonded;
mod boundary;
mod check;
mod checksum;
mod cluster;
mod cmap;
mod coulomb;
mod coupling;
mod dynamics;
mod edit;
pub(crate) mod ewald;
mod external;
mod failure;
mod force;
mod free_forces;
mod function;
mod globals;
mod granular;
mod label;
mod metadynamics;
mod model;
mod pair;
mod particles;
mod pin;
mod point_grid;
mod pour;
mod ramp;
mod rattle;
mod rearrange;
mod region;
mod rigid_motion;
mod salt;
mod species_pairs;
mod spline;
mod stage;
mod stream;
mod tabulated;
mod tail;
mod three_body;
mod topology;
pub(crate) mod totals;
mod units;
mod variables;
mod virtual_site;
mod volume;
mod walls;

use serde::{Deserialize, Serialize};

pub use barostat::{Coupling, PressureTarget};
pub(crate) use bath::Bath;
pub(crate) use body::Body;
pub use bonded::{BondedForce, BondedLaw, CmapGrid};
pub use boundary::{Reflector, SimulationBox};
pub(crate) use checksum::{Checksum, FirstChecksum};
pub(crate) use cluster::{Cluster, by_root, forest, roots};
pub use coulomb::{CoulombForce, CoulombMethod};
pub use dynamics::Dynamics;
pub use external::ExternalForce;
pub(crate) use failure::{Failure, Fault};
pub use force::*;
pub use function::{FunctionForce, FunctionValue};
pub(crate) use globals::derivative_of;
pub use granular::{ContactModel, GranularForce};
pub(crate) use granular::{Contacts, GrainWall, ShearSpring};
pub use label::AtomName;
pub(crate) use label::{Label, Residue, Tag};
pub(crate) use metadynamics::BiasAxis;
pub use metadynamics::MetadynamicsForce;
pub use pair::{PairForce, Tail};
pub(crate) use particles::index_among;
pub use particles::{Particle, Particles, Selection, Species, State};
pub(crate) use point_grid::PointGrid;
pub(crate) use pour::{Outlet, Pour};
pub use ramp::Ramp;
pub(crate) use rattle::Rattle;
pub(crate) use region::Region;
pub use species_pairs::{PairCoefficients, SpeciesPairs};
pub use spline::Spline;
pub use stage::{FlowProfile, Stage};
pub(crate) use stream::{Purpose, Stream};
pub use tabulated::{EamForce, TabulatedPair};
pub(crate) use tail::TailCorrection;
pub use three_body::ThreeBodyForce;
pub(crate) use three_body::{StillingerWeber, Tersoff, ThreeBodyLaw, Triplets};
pub(crate) use topology::SpecialPair;
pub use topology::{Connections, Constraint, SpecialBonds, Topology};
pub use units::Units;
pub use variables::BiasForce;
pub(crate) use variables::{ParticleSet, Variables};
pub(crate) use virtual_site::{SiteOffset, VirtualSite};

/// How wide the arithmetic is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Precision {
    /// f32 arithmetic, velocities and sums, on fixed-point positions.
    Single,
    /// f32 force arithmetic, with wide positions, velocities and sums. It needs no f64 on the GPU.
    #[default]
    Mixed,
    /// f64 throughout.
    Double,
}

impl Precision {
    /// The name in lower case, as the command line and JSON spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Mixed => "mixed",
            Self::Double => "double",
        }
    }
}

/// Everything that decides the forces on the particles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct System {
    /// The units of every number.
    pub units: Units,
    /// 2 or 3. In two dimensions nothing moves along z, which is open, and the box's volume is its area.
    pub dimensions: usize,
    /// Every random number follows from it, and from the starting positions where those were given.
    pub seed: u64,
    /// The species, which [`Particles::species`] indexes.
    pub species: Vec<Species>,
    /// What does not change as the particles move.
    pub particles: Particles,
    /// What does: the box, positions and velocities.
    pub state: State,
    /// Bonds, angles, dihedrals and impropers.
    pub topology: Topology,
    /// The weights of pair forces between bonded particles.
    pub special_bonds: SpecialBonds,
    /// The forces.
    pub forces: Vec<Force>,
    /// The globals by which observations give the derivative of the potential energy.
    pub derivatives: Vec<String>,
    pub(crate) variables: Variables,
    /// The globals of [`Particles::charge_slopes`], with the values at which the charges are as they are.
    pub(crate) charge_globals: Globals,
    /// The values of the scene's `params`, which outputs record.
    pub(crate) params: Globals,
    /// Distances that are held fixed.
    pub constraints: Vec<Constraint>,
    pub(crate) bodies: Vec<Body>,
    pub(crate) virtual_sites: Vec<VirtualSite>,
    /// Whether whatever made it meant a mass of zero, which is otherwise a mistake.
    pub(crate) allows_massless: bool,
    /// Walls that mirror the particles which cross them.
    pub reflectors: Vec<Reflector>,
    /// The name of each [`Selection`].
    pub selections: Vec<String>,
    /// Whether the velocity of the centre of mass is removed in every step that has inertia.
    pub remove_drift: bool,
    /// The [`State::checksum`] of the start, if builders made all of it from the seed. Otherwise 0.
    pub(crate) seeded_start: u32,
    /// No particle that is added gets an id up to this one.
    pub(crate) reserved_ids: u64,
}

impl System {
    /// A three-dimensional system with no particles and no forces.
    pub fn new(units: Units, bounds: SimulationBox) -> Self {
        Self {
            units,
            dimensions: 3,
            seed: 1,
            species: Vec::new(),
            particles: Particles::default(),
            state: State::new(bounds),
            topology: Topology::default(),
            special_bonds: SpecialBonds::default(),
            forces: Vec::new(),
            derivatives: Vec::new(),
            variables: Variables::default(),
            charge_globals: Globals::new(),
            params: Globals::new(),
            constraints: Vec::new(),
            bodies: Vec::new(),
            virtual_sites: Vec::new(),
            allows_massless: false,
            reflectors: Vec::new(),
            selections: Vec::new(),
            remove_drift: false,
            seeded_start: 0,
            reserved_ids: 0,
        }
    }

    /// The number of particles.
    pub fn len(&self) -> usize {
        self.particles.ids.len()
    }

    /// Whether there are no particles.
    pub fn is_empty(&self) -> bool {
        self.particles.ids.is_empty()
    }

    /// A copy whose state holds only what the check of a stage looks at: the box, and one orientation if it has any.
    pub(crate) fn without_state(&self) -> Self {
        Self {
            species: self.species.clone(),
            particles: self.particles.clone(),
            state: State {
                orientations: self.state.orientations.first().copied().into_iter().collect(),
                ..State::new(self.state.bounds)
            },
            topology: self.topology.clone(),
            forces: self.forces.clone(),
            derivatives: self.derivatives.clone(),
            variables: self.variables.clone(),
            charge_globals: self.charge_globals.clone(),
            params: self.params.clone(),
            constraints: self.constraints.clone(),
            bodies: self.bodies.clone(),
            virtual_sites: self.virtual_sites.clone(),
            reflectors: self.reflectors.clone(),
            selections: self.selections.clone(),
            ..*self
        }
    }

    /// The longest range of any force that acts between all pairs, or zero.
    pub fn cutoff(&self) -> f64 {
        self.forces.iter().map(|force| force.interaction.cutoff()).fold(0.0, f64::max)
    }

    /// Whether no force moves this particle, since `stage` holds it still or it has no mass.
    pub(crate) fn is_frozen(&self, stage: &Stage, index: usize) -> bool {
        stage.frozen.is_some_and(|frozen| frozen.holds(self.particles.selections[index]))
            || self.particles.masses[index] == 0.0
    }

    /// The translational and the rotational degrees of freedom under `stage`, among the particles in `among`.
    pub(crate) fn degrees_of_freedom(&self, stage: &Stage, among: Option<Selection>) -> [f64; 2] {
        let counts = |index: usize| {
            let holds = |selection: Selection| selection.holds(self.particles.selections[index]);
            among.is_none_or(holds) && !self.is_frozen(stage, index)
        };
        let moving = (0..self.len()).filter(|&index| counts(index)).count();
        let held = self.constraints.iter().filter(|held| held.atoms.iter().any(|&atom| counts(atom as usize))).count();
        let bodies = self.bodies.iter().filter(|body| counts(body.sites[0] as usize));
        let held = held + bodies.map(|body| body.held(self.dimensions)).sum::<usize>();
        let all_that_move = || (0..self.len()).all(|index| counts(index) || self.is_frozen(stage, index));
        let centre = usize::from(
            self.removes_drift(stage) && all_that_move()
                || self.conserves_momentum(stage) && moving + self.virtual_sites.len() == self.len(),
        );
        let rotational: usize = (0..self.particles.shapes.len())
            .filter(|&index| counts(index))
            .map(|index| self.turning_axes(index).into_iter().filter(|&turns| turns).count())
            .sum();
        [(self.dimensions * moving).saturating_sub(held + self.dimensions * centre) as f64, rotational as f64]
    }

    /// The degrees of freedom that the thermostat of `stage` acts on.
    pub(crate) fn thermostat_freedom(&self, stage: &Stage) -> f64 {
        let [mut translational, rotational] = self.degrees_of_freedom(stage, stage.thermostatted);
        let axes = self.dimensions as f64;
        if let Some(profile) = stage.flow {
            // The velocity of the centre of mass is among those of the slabs.
            let is_counted = self.conserves_momentum(stage) && stage.frozen.is_none();
            translational = (translational - axes * (f64::from(profile.bins) - f64::from(is_counted))).max(0.0);
        }
        (translational * stage.heated_axes(self.dimensions).element_sum() / axes).round() + rotational
    }

    /// The body axes about which a turn changes the particle's shape, or meets friction. In two dimensions only z can be one.
    pub(crate) fn turning_axes(&self, index: usize) -> [bool; 3] {
        let shape = self.particles.shapes.get(index).copied().unwrap_or_default();
        let spatial = self.dimensions == 3;
        if shape.x > 0.0 && self.granular().is_some_and(|(_, contacts)| contacts.friction > 0.0) {
            return [spatial, spatial, true];
        }
        [spatial && shape.y != shape.z, spatial && shape.x != shape.z, shape.x != shape.y]
    }

    /// Whether `stage` takes out the velocity of the centre of mass. In Brownian motion, velocities move nothing.
    pub(crate) fn removes_drift(&self, stage: &Stage) -> bool {
        self.remove_drift && !matches!(stage.dynamics, Dynamics::Brownian { .. })
    }

    /// Whether nothing acts from outside, leaving frozen particles aside.
    pub(crate) fn conserves_momentum(&self, stage: &Stage) -> bool {
        !stage.dynamics.has_local_friction() && stage.thermostatted.is_none() && self.is_isolated()
    }

    /// Whether it has neither fields nor walls.
    pub(crate) fn is_isolated(&self) -> bool {
        self.reflectors.is_empty() && !self.forces.iter().any(|force| force.interaction.is_external())
    }
}
