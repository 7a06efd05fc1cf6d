//! The shape of the neighbor search and of the kernels, chosen from the system.
//!
//! It decides the order of sums, and so the bits of a run. It therefore follows from the state alone, never from a
//! timing, and a checkpoint holds it.

use glam::{DVec3, IVec3, UVec3};
use serde::{Deserialize, Serialize};

use super::capabilities::Capabilities;
use super::reduced_box::Reduction;
use super::size_classes::SizeClasses;
use crate::error::{Error, Result};
use crate::system::SimulationBox;

/// How far the widths of a changing box may stray, as a fraction, before a new layout is chosen.
pub(super) const WIDTH_LATITUDE: f64 = 0.1;
/// Past this many cutoffs in an edge, one word no longer resolves a position finely enough for the forces.
const WIDE_EDGE: f64 = 256.0;
/// About the number of threads that fill a large GPU.
const BUSY_THREADS: usize = 90_000;
const WIDE_WORKGROUP: u32 = 512;
/// Cells are found with 16-bit arithmetic.
const MOST_CELLS_ALONG: u32 = 1 << 15;
const MOST_IMAGES: u32 = 4096;
/// A group's tag shares a word with its radius.
pub(super) const MOST_GROUPS: usize = 1 << 22;

// Costs, in units of one entry of a particle's list in the force kernel.
const BUILD_PER_ENTRY: f64 = 2.5;
const REBUILD_PER_PARTICLE: f64 = 90.0;
const REBUILD_PER_SYSTEM: f64 = 8e6;
/// One of the nine pairs of two groups, and for each particle the passes that only groups need.
const GROUP_PAIR: f64 = 0.55;
const GROUP_OVERHEAD: f64 = 40.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Layout {
    #[serde(alias = "frame")]
    pub reduction: Reduction,
    /// The reduced box's widths when the layout was chosen.
    pub widths: DVec3,
    /// The lengths of its edges then, for which the grid of particle-mesh Ewald is chosen.
    pub edges: DVec3,
    pub cutoff: f64,
    /// How much further than the cutoff the lists reach.
    pub skin: f64,
    /// The cells in the table, along each edge.
    pub cells: UVec3,
    /// How many times the table repeats along each edge. A nearly empty box folds onto a small table.
    pub folds: UVec3,
    /// How many images beyond the nearest can be in reach, along each edge.
    pub images: UVec3,
    /// Whether forces read the low bits of positions.
    pub wide: bool,
    pub tilted: bool,
    /// Whether it allows for a box that changes.
    #[serde(alias = "elastic")]
    pub box_changes: bool,
    /// The threads that share a particle. Each has a list of its own.
    pub lanes: u32,
    /// The threads in a workgroup of the kernels that walk the lists.
    pub workgroup: u32,
    /// The bits in a list entry: 21 or 32.
    pub entry_bits: u32,
    /// The mean length of a particle's list, as estimated.
    pub neighbors: f64,
    /// Whether the lists are of whole groups, rather than of particles.
    #[serde(default)]
    pub groups: Option<GroupLayout>,
    /// Whether large particles have cells and radii of their own. `cells` are then for the small ones.
    #[serde(default)]
    pub classes: Option<ClassLayout>,
    /// How many bonds deep the halos are with which large networks of constraints are solved in patches, or zero.
    #[serde(default)]
    pub halo: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ClassLayout {
    pub sizes: SizeClasses,
    /// The table of the large particles.
    pub cells: UVec3,
    pub folds: UVec3,
    /// The threads that share a large particle, and the estimated length of their lists together.
    pub lanes: u32,
    pub neighbors: f64,
}

/// `shaders/engine/groups/common.wgsl` says what groups are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct GroupLayout {
    pub count: u32,
    /// The threads that share a group in the force kernel.
    pub lanes: u32,
    /// The mean length of a group's list, as estimated.
    pub neighbors: f64,
    /// No group counts as narrower. That gives a light particle that is alone as much room as one in a group has.
    pub least_radius: f64,
    /// A wider group calls for a new layout.
    pub most_radius: f64,
    /// Whether some have a virtual site.
    #[serde(default)]
    pub sites: bool,
}

/// What is known of the groups that the particles could form.
#[derive(Clone, Copy)]
pub(super) struct GroupSurvey {
    pub count: usize,
    pub mean_radius: f64,
    pub largest_radius: f64,
    /// Whether some groups are bonded to others, and so unlike the solvent around them.
    pub mixed: bool,
    pub sites: bool,
    /// About how far the fastest centre goes in a step, if anything tells.
    pub stride: Option<f64>,
}

/// What a layout is chosen from.
#[derive(Clone, Copy)]
pub(super) struct Survey<'a> {
    pub bounds: SimulationBox,
    pub positions: &'a [DVec3],
    /// Empty if all are zero.
    pub images: &'a [IVec3],
    pub dimensions: usize,
    pub cutoff: f64,
    /// If each particle has a reach of its own, the cutoff at which lists would be as long as theirs.
    pub typical_cutoff: Option<f64>,
    /// About how far the fastest particle goes in a step, if anything tells.
    pub stride: Option<f64>,
    pub box_changes: bool,
    /// Whether the box may come to be tilted.
    pub shears: bool,
    /// There is none if the forces or the box rule groups out.
    pub groups: Option<GroupSurvey>,
    pub classes: Option<SizeClasses>,
}

impl Layout {
    pub fn new(survey: &Survey<'_>, capabilities: Capabilities) -> Result<Self> {
        let &Survey { bounds, positions, images, dimensions, cutoff, box_changes, .. } = survey;
        let count = positions.len();
        let unwrapped = |index: usize| bounds.unwrap(positions[index], images.get(index).copied().unwrap_or_default());
        let reduction = Reduction::new(&bounds, count, unwrapped, 2.0 * cutoff);
        let reduced = reduction.around(&bounds);
        let widths = reduced.widths();
        let least_widths = widths * if box_changes { 1.0 - WIDTH_LATITUDE } else { 1.0 };
        // Small particles may have no force among them, but their cells need a size.
        let typical = survey
            .classes
            .map_or(survey.typical_cutoff.unwrap_or(cutoff), |classes| classes.cutoffs.x.max(0.1 * cutoff));
        let occupied = occupied_widths(positions, &reduced, cutoff);
        let mean_density = count as f64 / occupied.to_array()[..dimensions].iter().product::<f64>();
        let density = mean_density.max(local_density(positions, dimensions, 2.0 * typical));
        let load = capabilities.load(count);
        let reach = Reach { count, load, cutoff: typical, classes: survey.classes, density, dimensions };
        let stride = survey.stride.unwrap_or(0.01 * typical);

        let narrowest = least_widths.to_array()[..dimensions].iter().copied().fold(f64::INFINITY, f64::min);
        // With no pair force, a rebuild only counts the faces that particles have crossed.
        let mut skin = if cutoff > 0.0 { reach.cheapest_skin(stride) } else { 0.05 * narrowest };
        skin = skin.min(0.25 * narrowest);
        let room = 0.499 * narrowest - cutoff;
        if room > 0.3 * skin {
            skin = skin.min(room);
        }
        let radius = cutoff + skin;
        let images = if cutoff > 0.0 { (1.001 * radius / least_widths + 0.5).floor() } else { DVec3::ZERO };
        if (2.0 * images + 1.0).element_product() > f64::from(MOST_IMAGES) {
            return Err(Error::input(format!(
                "the box is only {narrowest} wide, far too narrow for a cutoff of {cutoff}; repeat it"
            )));
        }
        if reduced.lengths.max_element() > 1e8 * skin {
            let extent = reduced.lengths.max_element();
            return Err(Error::run(format!(
                "the particles and the box span about {extent:.1e}, too far to resolve a skin of {skin:.1e}"
            )));
        }

        if survey.classes.is_some() && images != DVec3::ZERO {
            return Self::new(&Survey { classes: None, ..*survey }, capabilities);
        }

        let neighbors = if cutoff > 0.0 { reach.neighbors(skin).min(count as f64) } else { 0.0 };
        let lanes = lanes(load, neighbors);
        let classes = survey.classes.map(|sizes| {
            let (cells, folds) = grid(widths, occupied, sizes.cutoffs.y.max(typical) + skin, sizes.large as usize, 1.0);
            let around = sizes.shares()[1] * reach.within(sizes.cutoffs.y + skin) / 2.0
                + sizes.shares()[2] * reach.within(sizes.cutoffs.z + skin);
            let longest = (around * count as f64 / f64::from(sizes.large)).min(count as f64);
            // Their lanes should be done no later than those of the small particles.
            let wanted = (longest / neighbors.max(6.0)) as u32 * lanes as u32;
            ClassLayout {
                sizes,
                cells,
                folds,
                lanes: wanted.next_power_of_two().clamp(lanes as u32, 32),
                neighbors: longest,
            }
        });
        // A wide workgroup spans several rows of cells, whose neighbors it then finds in its cache.
        let wide_workgroup =
            capabilities.wide_workgroups && count / capabilities.ranks.max(1) * lanes >= 2 * BUSY_THREADS;
        let across = if neighbors > 50.0 * lanes as f64 { 2.0 } else { 1.0 };
        let (cells, folds) = grid(widths, occupied, typical + skin, count, across);
        let of_particles = Self {
            reduction,
            widths,
            edges: DVec3::from_array([0, 1, 2].map(|axis| reduced.edges().col(axis).length())),
            cutoff,
            skin,
            cells,
            folds,
            images: images.as_uvec3(),
            wide: reduced.lengths.max_element() > WIDE_EDGE * cutoff,
            tilted: reduced.tilt != DVec3::ZERO || survey.shears,
            box_changes,
            lanes: lanes as u32,
            workgroup: if wide_workgroup { WIDE_WORKGROUP } else { 128 },
            entry_bits: if neighbors > 40.0 * lanes as f64 || lanes == 1 { 21 } else { 32 },
            neighbors,
            groups: None,
            classes,
            halo: 0,
        };
        let cost = reach.cost(skin, stride);
        let of_groups = (survey.groups.filter(|_| classes.is_none()))
            .and_then(|groups| of_particles.with_groups(groups, &reach, capabilities, narrowest, occupied, cost));
        Ok(of_groups.unwrap_or(of_particles))
    }

    /// The same with lists of groups, if those fit and cost less than `rival`, which is what lists of particles cost.
    fn with_groups(
        self,
        groups: GroupSurvey,
        reach: &Reach,
        capabilities: Capabilities,
        narrowest: f64,
        occupied: DVec3,
        rival: f64,
    ) -> Option<Self> {
        let (cutoff, share) = (self.cutoff, groups.count as f64 / reach.count as f64);
        // Groups that are bonded to others gain little from anchors that lead.
        let stride = groups.stride.unwrap_or(0.01 * cutoff) * if groups.mixed { 1.35 } else { 1.0 };
        let entries = |skin: f64| share * reach.neighbors(skin + 2.0 * groups.mean_radius);
        let cost = |skin: f64| {
            let listed = share * entries(skin);
            GROUP_OVERHEAD + 9.0 * GROUP_PAIR * listed + reach.rebuild_cost(listed) * (2.0 * stride / skin)
        };
        let skins = (4..=50).map(|hundredths| cutoff * f64::from(hundredths) / 100.0);
        let skin = skins.min_by(|a, b| cost(*a).total_cmp(&cost(*b)))?;
        let most_radius = 1.3 * groups.largest_radius;
        // A group can grow by the skin between two rebuilds, and must still meet only the nearest image of another.
        let fits_box = cutoff + skin + 2.0 * (most_radius + skin) < 0.499 * narrowest;
        // A rank also knows of the groups around its brick.
        let held = groups.count.min(3 * groups.count / capabilities.ranks.max(1));
        let fits_device = capabilities.subgroup >= 4
            && held < MOST_GROUPS
            && 3.0 * 4.0 * entries(skin) * (held as f64) < capabilities.largest_binding as f64;
        if self.wide || !fits_box || !fits_device || cost(skin) > rival {
            return None;
        }
        let wanted_lanes = (2 * BUSY_THREADS / capabilities.load(groups.count).max(1))
            .next_power_of_two()
            .clamp(if groups.mixed { 8 } else { 4 }, 32) as u32;
        let radius = cutoff + skin + 2.05 * groups.largest_radius;
        let (cells, folds) = grid(self.widths, occupied, radius, reach.count, 2.0);
        Some(Self {
            skin,
            cells,
            folds,
            images: UVec3::ZERO,
            // In a step these share only the grid of PME.
            lanes: if reach.load < BUSY_THREADS { 4 } else { 1 },
            workgroup: 128,
            neighbors: 3.0 * entries(skin),
            groups: Some(GroupLayout {
                count: groups.count as u32,
                lanes: wanted_lanes.min(capabilities.subgroup),
                neighbors: entries(skin),
                least_radius: 0.75 * groups.mean_radius,
                most_radius,
                sites: groups.sites,
            }),
            ..self
        })
    }

    /// The same with a table of cells for a rank that has so many `members`, and holds this share of each edge.
    pub fn for_rank(self, extent: DVec3, members: usize) -> Self {
        if self.cutoff == 0.0 {
            // As `locate.wgsl` fills them.
            return Self { cells: UVec3::new(members as u32 / 8 + 1, 1, 1), folds: UVec3::ONE, ..self };
        }
        let whole = self.cells * self.folds;
        let folds = extent.recip().as_uvec3().min(whole).max(self.folds);
        Self { cells: whole / folds, folds, ..self }
    }

    /// The same without what depends on the number of groups, of which a rank has only some.
    pub fn for_any_groups(self) -> Self {
        Self { groups: self.groups.map(|groups| GroupLayout { sites: false, ..groups }), ..self }
    }

    /// Whether a device can run the kernels of a layout that was chosen for another.
    pub fn runs_with(&self, capabilities: Capabilities) -> bool {
        (self.workgroup < WIDE_WORKGROUP || capabilities.wide_workgroups)
            && self.groups.is_none_or(|groups| groups.lanes <= capabilities.subgroup)
    }

    /// The most threads that share any particle.
    pub fn most_lanes(&self) -> u32 {
        self.classes.map_or(self.lanes, |classes| classes.lanes)
    }

    /// The threads for the large particles, in whole workgroups.
    pub fn large_threads(&self) -> u32 {
        self.classes.map_or(0, |classes| (classes.sizes.large * classes.lanes).next_multiple_of(self.workgroup))
    }

    pub fn has_images(&self) -> bool {
        self.images != UVec3::ZERO
    }

    /// The entries in one 16-byte chunk of a list.
    pub fn chunk_entries(&self) -> u32 {
        128 / self.entry_bits
    }

    /// The cells of both tables, where groups or large particles have one of their own.
    pub fn cell_count(&self) -> u32 {
        let second_table = self.classes.map_or(self.cells * u32::from(self.groups.is_some()), |classes| classes.cells);
        self.cells.element_product() + second_table.element_product()
    }
}

/// Enough threads for each particle to fill the GPU, and to keep each list short.
fn lanes(count: usize, neighbors: f64) -> usize {
    let wants_more = |lanes: usize| neighbors > lanes as f64 * if count * lanes < BUSY_THREADS { 5.0 } else { 260.0 };
    [1, 2, 4, 8, 16].into_iter().find(|&lanes| !wants_more(lanes)).unwrap_or(32)
}

/// The density around the typical particle, which for a droplet in a vapour is far above the mean.
fn local_density(positions: &[DVec3], dimensions: usize, edge: f64) -> f64 {
    if edge == 0.0 || positions.is_empty() {
        return 0.0;
    }
    let mut counts = vec![0u32; positions.len().next_power_of_two()];
    let mut pairs = 0.0;
    for position in positions {
        let [x, y, z] = (position / edge).floor().as_i64vec3().to_array();
        let hash = [x, y, z]
            .iter()
            .fold(0u64, |hash, &cube| (hash ^ cube as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29));
        let place = hash as usize % counts.len();
        pairs += f64::from(counts[place]);
        counts[place] += 1;
    }
    // Up to one companion is there by a collision of hashes.
    (2.0 * pairs / positions.len() as f64 - 1.0) / edge.powi(dimensions as i32)
}

/// How the lists grow with the skin.
struct Reach {
    count: usize,
    /// The particles that a dispatch serves.
    load: usize,
    cutoff: f64,
    classes: Option<SizeClasses>,
    density: f64,
    dimensions: usize,
}

impl Reach {
    fn within(&self, radius: f64) -> f64 {
        let area = std::f64::consts::PI * radius * radius;
        self.density * area * if self.dimensions == 3 { 4.0 / 3.0 * radius } else { 1.0 }
    }

    fn neighbors(&self, skin: f64) -> f64 {
        let mean =
            |classes: SizeClasses| classes.shares().dot(classes.cutoffs.map(|cutoff| self.within(cutoff + skin)));
        self.classes.map_or(self.within(self.cutoff + skin), mean)
    }

    /// What a rebuild costs for a particle with so many `entries`.
    fn rebuild_cost(&self, entries: f64) -> f64 {
        BUILD_PER_ENTRY * entries + REBUILD_PER_PARTICLE + REBUILD_PER_SYSTEM / self.load.max(10_000) as f64
    }

    /// What a step costs for a particle, when the fastest one goes `stride` in it.
    fn cost(&self, skin: f64, stride: f64) -> f64 {
        let entries = self.neighbors(skin);
        entries + self.rebuild_cost(entries) * (2.0 * stride / skin)
    }

    /// Balances longer lists against more rebuilds.
    fn cheapest_skin(&self, stride: f64) -> f64 {
        let cost = |skin: f64| self.cost(skin, stride);
        let skins = (8..=100).map(|hundredths| self.cutoff * f64::from(hundredths) / 100.0);
        skins.min_by(|a, b| cost(*a).total_cmp(&cost(*b))).unwrap_or(self.cutoff)
    }
}

/// The width along each edge of the slabs that hold any particle.
fn occupied_widths(positions: &[DVec3], reduced: &SimulationBox, cutoff: f64) -> DVec3 {
    let widths = reduced.widths();
    let slabs = (widths / cutoff).floor().clamp(DVec3::ONE, DVec3::splat(f64::from(1 << 22)));
    let mut used = slabs.to_array().map(|slabs| vec![false; slabs as usize]);
    for position in positions {
        let slab = (reduced.fractions(position - reduced.origin).fract_gl() * slabs).min(slabs - 1.0);
        (0..3).for_each(|axis| used[axis][slab[axis] as usize] = true);
    }
    widths / slabs * DVec3::from_array(used.map(|used| used.iter().filter(|&&used| used).count().max(1) as f64))
}

/// The table of cells and its folds. Cells are short along x, where a row of them is one run of particles.
fn grid(widths: DVec3, occupied: DVec3, radius: f64, count: usize, across: f64) -> (UVec3, UVec3) {
    let mut size = 1.002 * radius / DVec3::new(8.0, across, across);
    let mut whole = (widths / size).floor().max(DVec3::ONE);
    // Room around what is occupied keeps a droplet from folding onto its own far side.
    let mut table = whole.min(((occupied + 2.0 * radius) / size).ceil()).min(DVec3::splat(MOST_CELLS_ALONG.into()));
    let budget = 4.0 * count as f64 + 4096.0;
    while table.element_product() > budget {
        // Cells longer along x cost less than a fold does.
        if size.x < 0.4 * radius {
            (size.x, whole.x, table.x) = (2.0 * size.x, (0.5 * whole.x).floor().max(1.0), (0.5 * table.x).ceil());
            continue;
        }
        let longest = (table * size).max_position();
        table[longest] = (0.9 * table[longest]).floor().max(1.0);
    }
    let folds = (whole / table).floor().max((whole / (1.25 * table)).ceil());
    ((whole / folds).floor().as_uvec3(), folds.as_uvec3())
}
