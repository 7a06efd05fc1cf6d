//! What decides the text of every kernel, and the sizes that follow from it. It needs no GPU.

use serde::{Deserialize, Serialize};

use super::capabilities::Capabilities;
use super::faults;
use super::layout::Layout;
use crate::expression::mathematics;
use crate::gpu::Source;
use crate::system::Precision;

/// The threads in a workgroup of the kernels that walk no list.
pub(super) const PLAIN_WORKGROUP: u32 = 256;

/// What an evaluation of the forces is to give. Each level adds to those before it, and is a kernel of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Wanted {
    Forces,
    /// The virial of all particles, as a barostat needs it.
    Virial,
    /// The energies. From here on it is an *observation*, which changes no state.
    Totals,
    /// Each particle's force and torque, for the host.
    AtomForces,
    /// Each particle's energy and virial.
    PerAtom,
}

impl Wanted {
    pub fn observes(self) -> bool {
        self >= Self::Totals
    }
}

/// The choices that a client of the core makes.
#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    /// Whether some particles may be ghosts.
    pub ghosts: bool,
    /// Whether the host gives the neighbor list.
    pub given_list: bool,
    /// Whether the client's own kernels look up slots by tag.
    pub tracks_slots: bool,
    /// Whether the attribute `VELOCITY` is there to tell where the particles are going.
    pub moves: bool,
    /// The bytes that the client keeps after the clock, a multiple of 32.
    pub state_bytes: usize,
    /// There is one if the particles are a share of a system that is divided in space.
    pub rank: Option<Rank>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Rank {
    pub number: u32,
    /// Whether ghosts have lists, for forces that need more of a neighbor than its own state.
    pub ghost_lists: bool,
    /// Whether it is the only one, and has copies of its own particles as ghosts.
    pub own_halos: bool,
}

/// What the bonded terms and special pairs ask of the kernels.
#[derive(Clone, Copy, Default)]
pub(super) struct LinkFlags {
    /// Whether there are any links or special pairs.
    pub linked: bool,
    pub specials: bool,
    pub far_specials: bool,
    /// Whether any special pair has a link.
    pub special_links: bool,
    /// The particles that have more links than three special pairs.
    pub heavily_linked: u32,
}

pub(super) struct Config {
    pub precision: Precision,
    pub capabilities: Capabilities,
    pub layout: Layout,
    pub options: Options,
    /// The slots in the arrays. A host's particles may leave some at the end empty.
    pub capacity: u32,
    /// The length of the arrays that go by tag. Only on a rank does it differ.
    pub tags: u32,
    /// The WGSL name of each attribute's column.
    pub attributes: Vec<&'static str>,
    /// The columns of the store's values, and whether the last of them is each particle's reach.
    pub value_columns: u32,
    pub has_reaches: bool,
    pub oriented: bool,
    pub shaped: bool,
    pub flat: bool,
    /// The low bits of a label that hold the species.
    pub species_bits: u32,
    /// Whether all particles have the same properties.
    pub all_alike: bool,
    /// Whether labels, which would all be zero, hold the first column of values instead.
    pub value_in_label: bool,
    pub links: LinkFlags,
    /// The `real4`s that hold one energy for each force, and those that hold the derivatives.
    pub energy_rows: u32,
    pub derivative_rows: u32,
}

impl Config {
    pub fn double(&self) -> bool {
        self.precision == Precision::Double
    }

    pub fn has_low_bits(&self) -> bool {
        self.precision != Precision::Single || self.layout.wide
    }

    pub fn tracks_slots(&self) -> bool {
        self.links.linked || self.options.tracks_slots
    }

    /// The workgroups of a kernel that walks the lists.
    pub fn force_rows(&self) -> u32 {
        self.list_threads().div_ceil(self.layout.workgroup).max(1)
    }

    /// The threads of such a kernel, each of which has a list: see `lanes.wgsl`.
    pub fn list_threads(&self) -> u32 {
        let large = self.layout.classes.map_or(0, |classes| classes.sizes.large);
        self.layout.large_threads() + (self.capacity - large) * self.layout.lanes
    }

    /// The `real4`s in which each of those leaves its sums in an observation.
    pub fn force_row_width(&self) -> u32 {
        2 + self.energy_rows + self.derivative_rows
    }

    /// The workgroups of a kernel that has the layout's size of workgroup, and one thread for each particle.
    pub fn particle_rows(&self) -> u32 {
        self.capacity.div_ceil(self.layout.workgroup).max(1)
    }

    /// The column of `atom_results` at which the virials start.
    pub fn atom_virial_column(&self) -> usize {
        1 + usize::from(self.shaped)
    }

    /// The length of `atom_results`.
    pub fn atom_results_len(&self, wanted: Wanted) -> usize {
        (self.atom_virial_column() + if wanted == Wanted::PerAtom { 2 } else { 0 }) * self.tags as usize
    }

    /// The flags, constants and mathematics with which every kernel starts.
    pub fn prelude(&self, wanted: Wanted, workgroup: u32) -> Source {
        let Self { layout, options, links, .. } = self;
        let flags = [
            ("DOUBLE", self.double()),
            ("MIXED", self.precision == Precision::Mixed),
            ("LOW_BITS", self.has_low_bits()),
            ("LONG_INTEGERS", self.capabilities.long_integers),
            ("WIDE", layout.wide || self.double()),
            ("TILTED", layout.tilted),
            ("IMAGES", layout.has_images()),
            ("PAIRS", layout.cutoff > 0.0),
            ("GROUPS", layout.groups.is_some()),
            ("GROUP_SITES", layout.groups.is_some_and(|groups| groups.sites)),
            ("VALUE_IN_LABEL", self.value_in_label),
            ("SIZE_CLASSES", layout.classes.is_some()),
            ("OWN_REACHES", self.has_reaches),
            ("LEADS", options.moves && layout.cutoff > 0.0),
            ("GHOSTS", options.ghosts),
            ("DIVIDED", options.rank.is_some()),
            ("GHOST_LISTS", options.rank.is_some_and(|rank| rank.ghost_lists)),
            ("OWN_HALOS", options.rank.is_some_and(|rank| rank.own_halos)),
            ("GIVEN_LIST", options.given_list),
            ("HAS_STATES", options.state_bytes > 0),
            ("SHORT_ENTRIES", layout.entry_bits < 32),
            ("RELATIVE_ENTRIES", u64::from(self.capacity) > 1 << layout.entry_bits),
            ("SUBGROUPS", self.capabilities.subgroup >= 8),
            ("MANY_LANES", layout.most_lanes() > 1),
            ("SUBGROUP_LANES", self.capabilities.subgroup >= layout.most_lanes()),
            ("LINKED", links.linked),
            ("TRACKS_SLOTS", self.tracks_slots()),
            ("SPECIAL_PAIRS", links.specials),
            ("FAR_SPECIALS", links.far_specials),
            ("SPECIAL_LINKS", links.special_links),
            ("ALL_ALIKE", self.all_alike),
            ("ORIENTED", self.oriented),
            ("SHAPED", self.shaped),
            ("FLAT", self.flat),
            ("WANTS_VIRIAL", wanted >= Wanted::Virial),
            ("OBSERVES", wanted.observes()),
            ("ATOM_RESULTS", wanted >= Wanted::AtomForces),
            ("PER_ATOM", wanted == Wanted::PerAtom),
        ];
        let constants = [
            ("WORKGROUP", workgroup),
            ("SUBGROUP", self.capabilities.subgroup.min(32)),
            ("LANES", layout.lanes),
            ("MOST_LANES", layout.most_lanes()),
            ("ENTRY_BITS", layout.entry_bits),
            ("SPECIES_BITS", self.species_bits),
            ("ENERGY_ROWS", self.energy_rows),
            ("DERIVATIVE_ROWS", self.derivative_rows),
            ("ATOM_VIRIAL_COLUMN", self.atom_virial_column() as u32),
            ("STATE_ROWS", options.state_bytes as u32 / 16),
            ("VALUE_COLUMNS", self.value_columns),
            ("ATTRIBUTES", self.attributes.len() as u32),
        ];
        let constants =
            constants.into_iter().chain(self.attributes.iter().copied().zip(0..)).chain(faults::constants());
        let source = flags.into_iter().fold(Source::default(), |source, (name, value)| source.flag(name, value));
        let source = constants.fold(source, |source, (name, value)| source.constant(name, value));
        let [x, y, z] = layout.images.to_array();
        mathematics(source.generated(format!("const IMAGE_REACH = vec3u({x}u, {y}u, {z}u);")), self.double())
    }
}
