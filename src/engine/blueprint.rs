//! Everything that decides the text of the kernels. It needs no GPU.

use super::forces::{ForceCode, Links};
use super::host::Driver;
use super::kinds::Kinds;
use super::layout::Layout;
use crate::backend::Controls;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::system::{Dynamics, Precision, System};

/// The threads in a workgroup of the kernels that walk no list.
pub(super) const PLAIN_WORKGROUP: u32 = 256;
/// Those of the kernel that builds the lists, whose threads share nothing. It divides every layout's workgroup.
pub(super) const BUILD_WORKGROUP: u32 = 64;
/// The cells that one workgroup scans.
pub(super) const SCAN_TILE: u32 = 4096;
/// Up to this many tiles, adding up all earlier cells is quicker than one more dispatch.
const MOST_UNTOTALLED_TILES: u32 = 16;

/// What the device offers beyond plain WebGPU.
#[derive(Clone, Copy, Default)]
pub(super) struct Abilities {
    /// The least width of a subgroup, or zero.
    pub subgroup: u32,
    pub long_integers: bool,
    /// Whether a workgroup can have 512 threads, however many registers each needs.
    pub wide_workgroups: bool,
}

impl Abilities {
    pub fn of(gpu: &Gpu) -> Self {
        let subgroup = if gpu.has(wgpu::Features::SUBGROUP) { gpu.info.subgroup_min_size } else { 0 };
        let limits = gpu.device.limits();
        let wide_workgroups = gpu.info.device_type == wgpu::DeviceType::DiscreteGpu
            && gpu.info.backend != wgpu::Backend::Metal
            && limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x) >= 512
            && limits.max_compute_workgroup_storage_size >= 32 << 10;
        Self { subgroup, wide_workgroups, long_integers: gpu.has(wgpu::Features::SHADER_INT64) }
    }
}

/// What a kernel that finds the forces is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    Step,
    /// It gives totals and the velocities at this step, and leaves the state as it is.
    Totals,
    /// And each particle's force and torque.
    Forces,
    /// And each particle's energy and virial.
    PerAtom,
}

/// The choices in a system and its controls that kernels are compiled for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Traits {
    pub minimizes: bool,
    pub brownian: bool,
    pub langevin: bool,
    pub bussi: bool,
    pub nose_hoover: bool,
    pub barostat: bool,
    pub deforms: bool,
    pub removes_drift: bool,
    /// Whether a step needs a sum over all particles, or changes the box.
    pub global: bool,
    pub freezes: bool,
    /// Whether the box changes around the frozen particles.
    pub pins: bool,
    pub spring: bool,
    pub reflects: bool,
    pub flat: bool,
    pub constrained: bool,
    pub shaped: bool,
    pub library_sort: bool,
}

impl Traits {
    pub fn new(system: &System, controls: &Controls) -> Self {
        let (stage, dynamics) = (&controls.stage, controls.stage.dynamics);
        let minimizes = matches!(dynamics, Dynamics::Minimize { .. });
        let brownian = matches!(dynamics, Dynamics::Brownian { .. });
        let bussi = matches!(dynamics, Dynamics::Bussi { .. } | Dynamics::Npt { .. });
        let nose_hoover = matches!(dynamics, Dynamics::NoseHoover { .. });
        let removes_drift = system.removes_drift(stage) && !minimizes;
        Self {
            minimizes,
            brownian,
            langevin: matches!(dynamics, Dynamics::Langevin { .. }),
            bussi,
            nose_hoover,
            barostat: matches!(dynamics, Dynamics::Npt { .. }),
            deforms: stage.deform.is_some() && !minimizes,
            removes_drift,
            global: minimizes || bussi || nose_hoover || removes_drift || stage.changes_box(),
            freezes: stage.frozen.is_some(),
            pins: controls.pin.is_some(),
            spring: controls.spring.is_some(),
            reflects: !system.reflectors.is_empty(),
            flat: system.dimensions == 2,
            constrained: !system.constraints.is_empty(),
            shaped: !system.particles.shapes.is_empty(),
            library_sort: controls.binning != crate::Binning::Auto,
        }
    }
}

pub(super) struct Blueprint {
    pub precision: Precision,
    pub abilities: Abilities,
    pub count: u32,
    /// How many of those slots, at the end, are left empty for a host's particles to come.
    pub spare: u32,
    pub driver: Driver,
    pub oriented: bool,
    /// The `real4`s that hold one energy for each force.
    pub energy_rows: u32,
    pub layout: Layout,
    pub traits: Traits,
    pub kinds: Kinds,
    pub links: Links,
    pub code: ForceCode,
}

impl Blueprint {
    pub fn new(
        system: &System,
        controls: &Controls,
        layout: Layout,
        precision: Precision,
        abilities: Abilities,
    ) -> Result<Self> {
        let count = u32::try_from(system.len()).ok().filter(|&count| count < 1 << 28);
        let count =
            count.ok_or_else(|| Error::input(format!("{} particles are too many for one GPU", system.len())))?;
        let (kinds, links) = (Kinds::new(system)?, Links::new(system, layout.has_images())?);
        Ok(Self {
            precision,
            abilities,
            count,
            spare: 0,
            driver: Driver::Engine,
            oriented: !system.state.orientations.is_empty(),
            energy_rows: system.forces.len().div_ceil(4).max(1) as u32,
            layout,
            traits: Traits::new(system, controls),
            code: ForceCode::new(system, &kinds, &links, controls, precision == Precision::Double)?,
            kinds,
            links,
        })
    }

    pub fn double(&self) -> bool {
        self.precision == Precision::Double
    }

    /// The bytes in a `real4`.
    pub fn quad(&self) -> usize {
        if self.double() { 32 } else { 16 }
    }

    pub fn has_low_bits(&self) -> bool {
        self.precision != Precision::Single || self.layout.wide
    }

    /// The workgroups of a kernel that walks the lists.
    pub fn force_rows(&self) -> u32 {
        (self.count * self.layout.lanes).div_ceil(self.layout.workgroup).max(1)
    }

    /// The workgroups of a kernel of the step that has one thread for each particle.
    pub fn particle_rows(&self) -> u32 {
        self.count.div_ceil(self.layout.workgroup).max(1)
    }

    pub fn motion_rows(&self) -> u32 {
        if self.traits.constrained { self.particle_rows() } else { self.force_rows() }
    }

    /// The tiles that cover the cells and one more, where the last cell ends.
    pub fn scan_tiles(&self) -> u32 {
        (self.layout.cell_count() + 1).div_ceil(SCAN_TILE)
    }

    pub fn totals_tiles(&self) -> bool {
        self.scan_tiles() > MOST_UNTOTALLED_TILES
    }

    /// Whether the forces are kept for a later kernel.
    pub fn holds_load(&self, purpose: Purpose) -> bool {
        if purpose == Purpose::Step { self.traits.global } else { self.traits.constrained }
    }

    /// Whether they are also kept without their drag, which a barostat must not feel.
    pub fn holds_drag_apart(&self) -> bool {
        self.code.drags && self.traits.constrained && self.traits.barostat
    }
}
