//! A scene in the making, and the order in which its fields are read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::builders::WaterModel;
use super::syntax::{Document, Node, Record};
use super::{Loading, Scene, builders, constraints, forces, ineffective, outputs, selection, stages, velocities};
use crate::backend::Binning;
use crate::engine;
use crate::error::{Error, Result, suggestion};
use crate::formats::CoefficientSection;
use crate::system::{Precision, SimulationBox, SpecialBonds, System, Units};

const FIELDS: [&str; 19] = [
    "version",
    "title",
    "units",
    "dimensions",
    "seed",
    "precision",
    "binning",
    "box",
    "species",
    "particles",
    "selections",
    "velocities",
    "special_bonds",
    "forces",
    "constraints",
    "remove_drift",
    "run",
    "output",
    "view",
];

const MOST_OUTPUTS: usize = 1000;

/// What the fields read so far have built, and what the later ones need to know about it.
pub(super) struct Draft<'a> {
    folder: &'a Path,
    pub loading: Loading<'a>,
    pub system: System,
    pub warnings: Vec<String>,
    pub sources: Vec<PathBuf>,
    /// The Coeffs sections of the data files, with the system's own indices for types.
    pub sections: Vec<(PathBuf, CoefficientSection)>,
    /// The `Water` builder, if there is one.
    pub water: Option<(Node<'a>, &'static WaterModel)>,
    /// Whether the particles came with a force field, which answers for all their bonds.
    pub has_force_field: bool,
    /// Whether the run starts with `Minimize`, which clears what overlaps the builders leave.
    pub starts_with_minimize: bool,
    /// See [`Scene::tabulated`].
    pub tabulated: IndexMap<String, String>,
    /// The index of each species, once they are settled.
    pub species_indices: HashMap<String, usize>,
    /// What to say of the first `orientation` on point particles, unless a stage takes it as their heading.
    pub heading: Option<Error>,
    /// Whether jostle saved the scene, or a checkpoint depends on it. Such a scene opens as it is.
    pub is_stored: bool,
}

/// Reads and builds a whole scene.
pub(super) fn build(document: &Document, loading: Loading) -> Result<Scene> {
    let root = document.root()?;
    if !root.opens_with('(') {
        root.kind("value", &["Scene"]).map_err(|_| root.error("a scene is written `Scene(version: 1, ...)`"))?;
    }
    // A later version may have other fields, so its number is the first thing to look at.
    if let Some(version) = root.peek("version").filter(|version| version.whole(1..=1).is_err()) {
        return Err(version.expected("1, the only version that this release of jostle reads"));
    }
    let scene = root.arguments(&FIELDS)?;
    scene.need("version")?;
    let stem = document.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let title = scene.or("title", stem, Node::string)?;
    let precisions = [("Single", Precision::Single), ("Mixed", Precision::Mixed), ("Double", Precision::Double)];
    let precision = scene.or("precision", Precision::Mixed, |node| node.choice("precision", &precisions))?;
    let sorts =
        [("Auto", Binning::Auto), ("Radix", Binning::Radix), ("Bucket", Binning::Bucket), ("Merge", Binning::Merge)];
    let binning = scene.or("binning", Binning::Auto, |node| node.choice("sort", &sorts))?;

    let mut draft = Draft::new(document, loading, &scene)?;
    builders::build(&mut draft, &scene)?;
    draft.system.check().map_err(|error| scene.place("particles").blame(error))?;
    if !scene.items("particles")?.iter().any(|builder| ["File", "OpenMm", "List"].contains(&builder.word())) {
        draft.system.seeded_start = draft.system.state.checksum();
    }
    draft.system.remove_drift = scene.or("remove_drift", draft.system.remove_drift, Node::flag)?;
    scene.maybe("special_bonds", |node| draft.read_special_bonds(node))?;
    scene.maybe("selections", |node| selection::define_all(&mut draft, node))?;
    let unknown_types = forces::read(&mut draft, &scene)?;
    scene.maybe("constraints", |node| constraints::read(&mut draft, node))?;
    forces::check_coverage(&mut draft, &scene, &unknown_types)?;
    engine::check(&draft.system).map_err(|error| scene.place("forces").blame(error))?;
    let stages = stages::read(&mut draft, &scene)?;
    ineffective::check(&mut draft, &scene, &stages)?;
    draft.limit(&scene.items("output")?, MOST_OUTPUTS, "outputs", "each keeps a file open")?;
    let outputs = outputs::read(&mut draft, &scene)?;
    scene.maybe("velocities", |node| velocities::read(&mut draft.system, stages.first(), node))?;

    let view = scene.or("view", Default::default(), |node| super::view::read(&mut draft, node))?;

    let Draft { system, warnings, sources, tabulated, .. } = draft;
    Ok(Scene { title, system, stages, outputs, precision, binning, warnings, sources, tabulated, view })
}

fn no_effect(node: Node, why: &str) -> Error {
    node.error(format!("{} has no effect: {why}; remove it", node.subject()))
}

impl<'a> Draft<'a> {
    fn new(document: &Document<'a>, loading: Loading<'a>, scene: &Record) -> Result<Self> {
        let units = [("Lj", Units::Lj), ("Real", Units::Real), ("Metal", Units::Metal), ("Md", Units::Md)];
        let units = scene.need("units")?.choice("unit system", &units)?;
        let mut system = System::new(units, SimulationBox::new(glam::DVec3::ONE));
        system.dimensions = scene.or("dimensions", 3, |node| node.whole(2..=3))? as usize;
        system.seed = scene.or("seed", 1, Node::natural)?;
        Ok(Self {
            folder: document.path.parent().unwrap_or(Path::new("")),
            loading,
            system,
            warnings: Vec::new(),
            sources: Vec::new(),
            sections: Vec::new(),
            water: None,
            has_force_field: false,
            starts_with_minimize: scene.items("run")?.first().is_some_and(|stage| stage.word() == "Minimize"),
            tabulated: IndexMap::new(),
            species_indices: HashMap::new(),
            heading: None,
            is_stored: loading.as_first_release || document.text.starts_with("// Saved by jostle"),
        })
    }

    fn read_special_bonds(&mut self, node: Node) -> Result<()> {
        if self.has_force_field {
            return Err(node.error("an OpenMM system brings its own exceptions; remove `special_bonds`"));
        }
        let record = node.record(&["pair", "coulomb"])?;
        let weights = |node: Node| {
            let weight = |node: Node| {
                let weight = node.number().ok().filter(|weight| (0.0..=1.0).contains(weight));
                weight.ok_or_else(|| node.expected("weights from 0 to 1"))
            };
            let [first, second, third] = node.tuple("three weights, `(w12, w13, w14)`")?;
            Ok([weight(first)?, weight(second)?, weight(third)?])
        };
        let (pair, coulomb) = (record.or("pair", [0.0; 3], weights)?, record.or("coulomb", [0.0; 3], weights)?);
        self.system.special_bonds = SpecialBonds { pair, coulomb };
        Ok(())
    }

    /// Notes something that is allowed but likely a mistake.
    pub fn warn(&mut self, node: Node, message: impl Into<String>) {
        // Nobody reads more, and finding each place takes as long as the text is.
        const MOST_WARNINGS: usize = 100;
        match self.warnings.len() {
            ..MOST_WARNINGS => self.warnings.push(node.error(message).to_string()),
            MOST_WARNINGS => self.warnings.push(node.error("more warnings are left out from here on").to_string()),
            _ => {}
        }
    }

    /// Refuses a field that has no effect, and says `why`.
    pub fn ineffective(&mut self, node: Node, why: &str) -> Result<()> {
        self.refuse_unless_stored(no_effect(node, why))
    }

    /// Refuses a scene for what does no harm to a run, or only warns if it [is stored](Self::is_stored).
    pub fn refuse_unless_stored(&mut self, error: Error) -> Result<()> {
        if !self.is_stored {
            return Err(error);
        }
        self.warnings.push(error.to_string());
        Ok(())
    }

    /// Refuses a list of more than `most` items. `what` names them.
    pub fn limit(&mut self, items: &[Node], most: usize, what: &str, advice: &str) -> Result<()> {
        let Some(node) = items.get(most) else { return Ok(()) };
        self.refuse_unless_stored(node.error(format!("{} {what} are over the limit of {most}; {advice}", items.len())))
    }

    /// Notes an `orientation` that is given to particles with no shape.
    pub fn note_heading(&mut self, node: Node) {
        let why = "the particles have no `shape`, and no `Brownian` stage has `propulsion` or `rotational_diffusion`";
        self.heading.get_or_insert_with(|| no_effect(node, why));
    }

    /// The input file that `node` names, which must exist.
    pub fn input(&mut self, node: Node) -> Result<PathBuf> {
        let path = self.folder.join(node.string()?);
        if !path.is_file() {
            let shown = path.display();
            return Err(node.error(format!("there is no file `{shown}`; input paths are relative to the scene file")));
        }
        if !self.sources.contains(&path) {
            self.sources.push(path.clone());
        }
        Ok(path)
    }

    /// The index of the species that `node` names.
    pub fn species(&self, node: Node) -> Result<usize> {
        let name = if node.is_string() || node.word().is_empty() { node.string()? } else { node.word().to_owned() };
        let names = self.system.species.iter().map(|species| species.name.as_str());
        self.species_indices.get(&name).copied().ok_or_else(|| {
            let advice = match self.system.species.is_empty() {
                true => format!("; declare it, as in `species: {{ {name:?}: (mass: 1.0) }}`"),
                false => suggestion(&name, names),
            };
            node.error(format!("unknown species `{name}`{advice}"))
        })
    }

    /// The index of the particle whose id `node` gives.
    pub fn particle(&self, node: Node) -> Result<u32> {
        let (id, ids) = (node.natural()?, &self.system.particles.ids);
        self.system.index_of(id).map(|index| index as u32).ok_or_else(|| match (ids.first(), ids.last()) {
            (Some(first), Some(last)) => node.error(format!("no particle has id {id}; ids run from {first} to {last}")),
            _ => node.error(format!("no particle has id {id}; there are no particles yet")),
        })
    }

    /// The indices of `N` different particles, whose ids `node` lists.
    pub fn particles<const N: usize>(&self, node: Node) -> Result<[u32; N]> {
        let mut atoms = [0; N];
        for (place, id) in node.tuple::<N>(&format!("{N} ids"))?.into_iter().enumerate() {
            atoms[place] = self.particle(id)?;
            if atoms[..place].contains(&atoms[place]) {
                return Err(id.error("this particle is listed twice"));
            }
        }
        Ok(atoms)
    }
}
