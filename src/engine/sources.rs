//! The text of each kernel: a prelude of constants and flags, and the shader files that it needs.

use super::blueprint::{BUILD_WORKGROUP, Blueprint, PLAIN_WORKGROUP, Purpose, SCAN_TILE};
use super::clock::Clock;
use super::faults;
use super::host::Driver;
use super::kinds::Kind;
use super::settings::Settings;
use crate::expression::mathematics;
use crate::gpu::{Source, shader};
use crate::system::Precision;

impl Blueprint {
    /// The constants, flags, mathematics and `common.wgsl`, with which every kernel starts.
    pub fn prelude(&self, purpose: Purpose, workgroup: u32) -> Source {
        let Self { layout, traits, links, .. } = self;
        let observes = purpose != Purpose::Step;
        let flags = [
            ("DOUBLE", self.double()),
            ("MIXED", self.precision == Precision::Mixed),
            ("LOW_BITS", self.has_low_bits()),
            ("LONG_INTEGERS", self.abilities.long_integers),
            ("WIDE", layout.wide || self.double()),
            ("TILTED", layout.tilted),
            ("IMAGES", layout.has_images()),
            ("PAIRS", layout.cutoff > 0.0),
            ("HOST_LIST", self.driver == Driver::HostWithList),
            ("SHORT_ENTRIES", layout.entry_bits < 32),
            ("RELATIVE_ENTRIES", u64::from(self.count) > 1 << layout.entry_bits),
            ("MANY_LANES", layout.lanes > 1),
            ("SUBGROUP_LANES", self.abilities.subgroup >= layout.lanes),
            ("TILE_TOTALS", self.totals_tiles()),
            ("LIBRARY_SORT", traits.library_sort),
            ("LINKED", links.linked),
            ("TRACKS_SLOTS", links.linked || traits.constrained),
            ("SPECIAL_PAIRS", links.has_specials),
            ("FAR_SPECIALS", links.has_far_specials),
            ("SPECIAL_LINKS", !links.weights.is_empty()),
            ("ONE_KIND", self.kinds.records.len() <= 1),
            ("ORIENTED", self.oriented),
            ("SHAPED", traits.shaped),
            ("FLAT", traits.flat),
            ("FREEZES", traits.freezes),
            ("PINS", traits.pins),
            ("SPRING", traits.spring),
            ("REFLECTS", traits.reflects),
            ("CONSTRAINED", traits.constrained),
            ("MINIMIZES", traits.minimizes),
            ("RETREATS", traits.minimizes && !observes),
            ("BROWNIAN", traits.brownian),
            ("LANGEVIN", traits.langevin),
            ("BUSSI", traits.bussi),
            ("NOSE_HOOVER", traits.nose_hoover),
            ("BAROSTAT", traits.barostat),
            ("DEFORMS", traits.deforms),
            ("REMOVES_DRIFT", traits.removes_drift),
            ("GLOBAL", traits.global),
            ("OBSERVES", observes),
            ("PAUSES", observes || traits.global),
            ("HOLDS_LOAD", self.holds_load(purpose)),
            ("DRAGS", self.holds_drag_apart() && !observes),
            ("FORCE_SUMS", observes || traits.barostat),
            ("ATOM_RESULTS", matches!(purpose, Purpose::Forces | Purpose::PerAtom)),
            ("PER_ATOM", purpose == Purpose::PerAtom),
        ];
        let constants = [
            ("WORKGROUP", workgroup),
            ("LANES", layout.lanes),
            ("ENTRY_BITS", layout.entry_bits),
            ("SPECIES_BITS", self.kinds.species_bits),
            ("ENERGY_ROWS", self.energy_rows),
            ("SCAN_TILE", SCAN_TILE),
        ];
        let constants: String = constants.iter().map(|(name, value)| format!("const {name} = {value}u;\n")).collect();
        let source = flags.into_iter().fold(Source::default(), |source, (name, value)| source.flag(name, value));
        let [x, y, z] = layout.images.to_array();
        mathematics(
            source.generated(constants + &format!("const IMAGE_REACH = vec3u({x}u, {y}u, {z}u);")),
            self.double(),
        )
        .generated(
            [Settings::declaration(), Clock::declaration(), Kind::declaration(), faults::declarations()].concat(),
        )
        .file(shader!("engine/common.wgsl"))
    }

    /// The prelude, and what a kernel needs to read and change the particles' motion.
    pub fn motion_source(&self, purpose: Purpose, workgroup: u32) -> Source {
        (self.prelude(purpose, workgroup).file(shader!("engine/store.wgsl")))
            .file(shader!("engine/random.wgsl"))
            .file(shader!("engine/workgroup_sum.wgsl"))
            .file(shader!("engine/forces/sums.wgsl"))
            .file(shader!("engine/forces/coordinates.wgsl"))
            .generated(self.code.preamble())
            .file(shader!("engine/integrate/motion.wgsl"))
            .file(shader!("engine/integrate/minimize.wgsl"))
            .file(shader!("engine/integrate/drift.wgsl"))
    }

    /// `find_forces`, and the kernels that finish its work.
    pub fn step_source(&self, purpose: Purpose) -> Source {
        self.step_source_for(purpose, self.layout.workgroup)
    }

    /// The same, as a start for kernels with workgroups of their own size.
    pub fn step_source_for(&self, purpose: Purpose, workgroup: u32) -> Source {
        let source = self.motion_source(purpose, workgroup);
        self.code.append_forces(source).file(shader!("engine/integrate/step.wgsl"))
    }

    pub fn density_source(&self, purpose: Purpose) -> Source {
        self.code.append_densities(self.motion_source(purpose, self.layout.workgroup))
    }

    pub fn bath_source(&self) -> Source {
        self.motion_source(Purpose::Step, PLAIN_WORKGROUP).file(shader!("engine/integrate/bath.wgsl"))
    }

    pub fn reorder_source(&self) -> Source {
        (self.prelude(Purpose::Step, PLAIN_WORKGROUP).file(shader!("engine/store.wgsl")))
            .file(shader!("engine/neighbors/cells.wgsl"))
            .file(shader!("engine/neighbors/reorder.wgsl"))
    }

    pub fn scan_source(&self) -> Source {
        self.prelude(Purpose::Step, PLAIN_WORKGROUP).file(shader!("engine/neighbors/scan.wgsl"))
    }

    pub fn build_source(&self) -> Source {
        (self.prelude(Purpose::Step, BUILD_WORKGROUP).file(shader!("engine/neighbors/cells.wgsl")))
            .flag("LONG_LISTS", self.layout.neighbors > 100.0 * f64::from(self.layout.lanes))
            .file(shader!("engine/neighbors/list.wgsl"))
            .file(shader!("engine/neighbors/writer.wgsl"))
            .file(shader!("engine/neighbors/rows.wgsl"))
            .file(shader!("engine/neighbors/build.wgsl"))
    }

    pub fn view_source(&self, purpose: Purpose) -> Source {
        (self.prelude(purpose, PLAIN_WORKGROUP).file(shader!("engine/store.wgsl")))
            .file(shader!("engine/neighbors/cells.wgsl"))
            .file(shader!("particle_view.wgsl"))
            .file(shader!("engine/view.wgsl"))
    }
}
