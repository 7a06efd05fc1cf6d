//! The scene as a whole.

use std::path::Path;

use glam::DVec3;
use indexmap::IndexMap;

use super::attributes::Attribute;
use super::constraints::{Constraint, VirtualSite};
use super::forces::Force;
use super::outputs::{Output, Thermo};
use super::params::{self, Overrides, Values};
use super::particles::{Builder, Species};
use super::regions::Selection;
use super::schema::{self, ANY, FRACTION, NOT_NEGATIVE, POSITIVE, Read, Rule, Source, choices, kinds, record, whole};
use super::stages::Stage;
use super::studies::{ChargeOffset, Decouple, Reference, Replicas};
use super::syntax::{Document, Record};
use super::view::View;
use crate::backend::Binning;
use crate::error::Result;
use crate::system::{Precision, Units};

/// The steps between the rows of a scene that has no `output`.
pub(in crate::scene) const THERMO_INTERVAL: u64 = 1000;
const WEIGHTS: Rule = FRACTION.described("three weights, `(w12, w13, w14)`");

record! {
    /// All that a scene says. [`Scene::from_spec`](crate::scene::Scene::from_spec) checks and builds it.
    Spec {
        /// What the viewer calls it; by default the name of its file.
        title: Option<String>,
        /// What it shows and what to try, for the viewer's panel. An empty line parts paragraphs.
        description: Option<String>,
        /// Named numbers. In a scene's text, a quoted formula of them can stand for any number, and is worked out as
        /// the text is read.
        params: Values = Values::new(),
        /// The units of every number.
        units: Units,
        /// 2 or 3.
        dimensions: u64 = 3 => whole(2, 3),
        /// Decides every random number.
        seed: u64 = 1,
        /// How wide the arithmetic is.
        precision: Precision = Precision::Mixed,
        /// The sort that orders particles by cell. It changes only the speed.
        binning: Binning = Binning::Auto,
        /// The box, where it differs from that of the first builder that has one.
        r#box: Option<Bounds>,
        /// The species by name, besides those of files.
        species: IndexMap<String, Species> = IndexMap::new(),
        /// The builders, applied in order.
        particles: Vec<Builder>,
        /// Further numbers that each particle has, by name. Formulas read `d` as `d1`, `d2` and so on.
        attributes: IndexMap<String, Attribute> = IndexMap::new(),
        /// Named selections, each of which can use those before it.
        selections: IndexMap<String, Selection> = IndexMap::new(),
        /// Collective variables: formulas over selections, each of which can read those before it.
        variables: IndexMap<String, String> = IndexMap::new(),
        /// By selection, what `rmsd` compares it with; by default its starting positions.
        references: IndexMap<String, Reference> = IndexMap::new(),
        /// Replaces the velocities that the builders gave.
        velocities: Option<Velocities>,
        /// The weights of pair forces between bonded particles; by default all zero.
        special_bonds: Option<SpecialBonds>,
        /// The forces, which add up.
        forces: Vec<Force> = Vec::new(),
        /// A selection whose pair forces with the rest can be turned off.
        decouple: Option<Decouple>,
        /// By global, how the charges change with it.
        charge_offsets: IndexMap<String, ChargeOffset> = IndexMap::new(),
        /// The globals by which rows give the derivative of the potential energy.
        derivatives: Vec<String> = Vec::new(),
        /// The distances to hold fixed.
        constraints: Vec<Constraint> = Vec::new(),
        /// The particles whose molecules are rigid bodies.
        rigid: Option<Selection>,
        /// Particles without mass, which their parents place.
        virtual_sites: Vec<VirtualSite> = Vec::new(),
        /// The mass to give each hydrogen, at the cost of the atom that it is bonded to. Rigid water keeps its own.
        hydrogen_mass: Option<f64> => POSITIVE,
        /// Whether the velocity of the centre of mass is taken out as the run goes; by default only if an OpenMM system
        /// asks for it.
        remove_drift: Option<bool>,
        /// The stages, run in order.
        run: Vec<Stage> = Vec::new(),
        /// Copies that run together.
        replicas: Option<Replicas>,
        /// What a run records; by default a row of energies every 1000 steps.
        output: Vec<Output> = vec![Thermo::new(THERMO_INTERVAL).into()],
        /// How the scene is shown at first.
        view: View = View::new(),
    }

    /// The box. Its edges are (lx, 0, 0), (xy, ly, 0) and (xz, yz, lz).
    Bounds {
        /// lx, ly and lz. In two dimensions lz is 1.
        lengths: Option<DVec3> => ANY.per_axis(1),
        /// xy, xz and yz.
        tilt: Option<DVec3> => ANY.described("three lengths, `(xy, xz, yz)`"),
        /// Whether each axis is periodic.
        periodic: Option<[bool; 3]> => ANY.per_axis(0),
        /// The corner from which the edges start.
        origin: Option<DVec3> => ANY.per_axis(0),
    }

    /// The share of a pair force that acts between particles one, two and three bonds apart.
    SpecialBonds {
        /// For all pair forces but Coulomb's.
        pair: [f64; 3] = [0.0; 3] => WEIGHTS,
        /// For Coulomb's.
        coulomb: [f64; 3] = [0.0; 3] => WEIGHTS,
    }
}

kinds! {
    /// How the velocities at the start are set.
    Velocities "way to set velocities" {
        /// Gaussian velocities and spins at exactly this temperature, with no net momentum.
        Temperature[f64] => NOT_NEGATIVE,
    }
}

choices! {
    Units, "unit system": &[Units::Lj, Units::Real, Units::Metal, Units::Md];
    Precision, "precision": &[Precision::Single, Precision::Mixed, Precision::Double];
    Binning, "sort": &[Binning::Auto, Binning::Radix, Binning::Bucket, Binning::Merge];
}

impl Spec {
    /// Reads RON text, and checks each value by itself. It opens no file: `path` is only what errors name.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self> {
        let document = Document::new(path.as_ref(), text.trim_start_matches('\u{feff}'));
        let (spec, fields) = Self::read_document(&document, &Overrides::default())?;
        spec.check(&Source::new(&spec, Some(fields)))?;
        Ok(spec)
    }

    /// The RON text that [`parse`](Self::parse) takes back. Fields that have their default are left out.
    pub fn to_ron(&self) -> String {
        schema::whole_file("Scene", "version: 1", self)
    }

    /// Every record and kind that a scene can hold, as a JSON object by name, with their fields, types, defaults and
    /// descriptions. It is for bindings to other languages, and its layout may change with any release.
    pub fn schema() -> String {
        let mut types = schema::Types::default();
        Self::describe(&mut types);
        serde_json::Value::Object(types.0).to_string()
    }

    /// The scene, not yet [checked](Self::check), and the text of its fields.
    pub(in crate::scene) fn read_document<'a>(
        document: &'a Document,
        overrides: &Overrides,
    ) -> Result<(Self, Record<'a>)> {
        let root = document.root()?;
        if !root.opens_with('(') && root.word() != "Scene" {
            return Err(root.error("a scene is written `Scene(version: 1, ...)`"));
        }
        let fields = root.open_arguments()?;
        let params = params::read(&fields, overrides)?;
        document.params.get_or_init(|| params.clone());
        let is = |name: &str, number: u64| fields.get(name).map(|node| u64::read(node, ANY).ok() == Some(number));
        // A later version may have other fields, so its number is the first thing to look at.
        if is("version", 1) == Some(false) {
            return Err(fields.need("version")?.expected("1, the only version that this release of jostle reads"));
        }
        let root = if is("dimensions", 3) == Some(false) { root.flat() } else { root };
        let fields = root.arguments(&schema::splice(&["version"], &Self::field_names()))?;
        fields.need("version")?;
        let spec = Self::from_fields(&fields)?;
        Ok((Self { params, seed: overrides.seed.unwrap_or(spec.seed), ..spec }, fields))
    }

    /// Holds every number against the limits of its field.
    pub(in crate::scene) fn check(&self, source: &Source) -> Result<()> {
        schema::check(source, self, self.dimensions)
    }

    /// Whether the particles come with a force field.
    pub(in crate::scene) fn has_force_field(&self) -> bool {
        self.particles.iter().any(Builder::has_force_field)
    }
}
