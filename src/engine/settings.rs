//! The numbers that stay the same from step to step, and change with no recompilation.

use glam::{DVec3, UVec2, UVec3};

use super::Engine;
use super::clock::{high_and_low, split_words};
use super::frame::Fixed;
use super::layout::WIDTH_LATITUDE;
use super::shared::shared_struct;
use crate::system::{Coupling, Dynamics};

shared_struct! {
    /// Pressures are in energy per volume here, and temperatures are kT.
    struct Settings {
        /// The box's origin, and the frame's middle from there in the frame's edges.
        origin: DVec3,
        middle: DVec3,
        /// What f32 rounds off each.
        origin_low: DVec3,
        middle_low: DVec3,
        /// The frame's edges in terms of the box's.
        basis_a: DVec3,
        basis_b: DVec3,
        basis_c: DVec3,
        /// The frame's widths when the layout was chosen, from which they may stray by `latitude`.
        widths: DVec3,
        /// The middle of the pinned particles, from the box's origin.
        pin: DVec3,
        /// 1 along each axis on which particles move.
        moving: DVec3,
        /// How fast the frame deforms.
        length_rates: DVec3,
        tilt_rates: DVec3,
        periodic: UVec3,
        count: u32,
        cells: UVec3,
        scan_tiles: u32,
        folds: UVec3,
        /// The room in each thread's list.
        list_chunks: u32,
        spring_target: UVec3,
        spring_particle: u32,
        seed: UVec2,
        stage_start: UVec2,
        /// A zero that the compiler cannot see.
        zero: u32,
        /// The bit of a selection, or none.
        frozen: u32,
        bathed: u32,
        isotropic: u32,
        /// The thermostats in a Nosé-Hoover chain.
        chain_length: u32,
        /// The rows of `force_sums` and of `motion_sums`.
        force_rows: u32,
        motion_rows: u32,
        /// The workgroups that solve networks of constraints.
        network_batches: u32,
        latitude: f64,
        cutoff: f64,
        /// The reach of the lists, and how far a particle may then move, each with room for rounding.
        radius: f64,
        leeway: f64,
        squared_farthest: f64,
        stage_steps: f64,
        dt: f64,
        pending_dt: f64,
        thermal: f64,
        thermal_rise: f64,
        tau: f64,
        /// 1 − c and √(1 − c²), where c is the part of its state that a thermostat remembers after a step.
        forgetting: f64,
        noise: f64,
        /// The degrees of freedom that the thermostat acts on.
        freedom: f64,
        pressure: f64,
        pressure_rise: f64,
        /// An edge's strain in a step, for each unit of excess pressure.
        softness: f64,
        /// The tail's virial along one axis, times the volume.
        tail_virial: f64,
        spring_stiffness: f64,
        /// Velocity per force in Brownian motion, and move per force in a minimisation.
        mobility: f64,
        propulsion: f64,
        turn_diffusion: f64,
        longest_move: f64,
        tolerance: f64,
    }
}

impl Engine {
    /// Those settings that take a pass over the particles to work out.
    pub(super) fn count_freedom(&mut self) {
        let (system, controls) = (&self.system, &self.controls);
        self.settings.freedom = system.degrees_of_freedom(&controls.stage, controls.stage.thermostatted).iter().sum();
        let tails = system.forces.iter().zip(system.tail_corrections());
        let active = tails.filter(|(force, _)| force.is_in(controls.groups));
        self.settings.tail_virial = active.map(|(_, tail)| tail.virial).sum();
    }

    /// Works out the other settings, and sends them all.
    pub(super) fn send_settings(&mut self) {
        let (system, stage, layout) = (&self.system, &self.controls.stage, &self.blueprint.layout);
        let (bounds, frame) = (system.state.bounds, layout.frame);
        let cell = frame.around(&bounds);
        let rates = stage.deform.unwrap_or_default();
        let mut rate = bounds;
        (rate.lengths, rate.tilt) = (DVec3::from_slice(&rates), DVec3::from_slice(&rates[3..]));
        let rate = frame.around(&rate);
        let ramp = stage.dynamics.temperature().unwrap_or(0.0.into());
        // Lists and moves are judged in f32, on the high words of positions.
        let slack = 1e-5 * (layout.cutoff + layout.skin) + 8.0 * layout.widths.max_element() / 2f64.powi(32);
        let mut settings = Settings {
            origin: bounds.origin,
            middle: frame.shift + 0.5,
            origin_low: high_and_low(bounds.origin, self.blueprint.double()).1,
            middle_low: high_and_low(frame.shift + 0.5, self.blueprint.double()).1,
            basis_a: frame.basis.x_axis,
            basis_b: frame.basis.y_axis,
            basis_c: frame.basis.z_axis,
            widths: layout.widths,
            pin: self.controls.pin.unwrap_or_default(),
            moving: DVec3::new(1.0, 1.0, f64::from(system.dimensions == 3)),
            length_rates: rate.lengths,
            tilt_rates: rate.tilt,
            periodic: UVec3::from_array(bounds.periodic.map(u32::from)),
            count: self.blueprint.count - self.blueprint.spare,
            cells: layout.cells,
            scan_tiles: self.blueprint.scan_tiles(),
            folds: layout.folds,
            list_chunks: self.lists.chunks,
            seed: split_words(self.controls.noise_seed(system)),
            chain_length: self.controls.chain_length() as u32,
            stage_start: split_words(self.controls.stage_start),
            frozen: stage.frozen.map_or(0, |selection| selection.bit()),
            bathed: stage.thermostatted.map_or(0, |selection| selection.bit()),
            force_rows: self.blueprint.force_rows(),
            motion_rows: self.blueprint.motion_rows(),
            network_batches: self.constraints.network_batches,
            latitude: if layout.cutoff > 0.0 { 0.8 * WIDTH_LATITUDE } else { 0.5 },
            cutoff: layout.cutoff,
            radius: layout.cutoff + layout.skin + slack,
            leeway: 0.5 * layout.skin,
            squared_farthest: if layout.cutoff > 0.0 { system.farthest_step().powi(2) } else { f32::MAX.into() },
            stage_steps: stage.steps.max(1) as f64,
            dt: stage.dt,
            pending_dt: stage.dt,
            thermal: ramp.from * system.units.boltzmann(),
            thermal_rise: (ramp.to - ramp.from) * system.units.boltzmann(),
            freedom: self.settings.freedom,
            tail_virial: self.settings.tail_virial,
            ..Settings::default()
        };
        settings.follow(stage.dynamics, system);
        if let Some(spring) = self.controls.spring {
            settings.spring_target = Fixed::new(cell.fractions(spring.target - cell.origin)).0.high.into();
            (settings.spring_particle, settings.spring_stiffness) = (spring.particle as u32, spring.stiffness);
        }
        self.settings = settings;
        self.resources.write("settings", 0, &super::shared::encode(&[settings], self.blueprint.double()));
    }
}

impl Settings {
    fn follow(&mut self, dynamics: Dynamics, system: &crate::system::System) {
        let units = system.units;
        match dynamics {
            Dynamics::Nve => {}
            Dynamics::Langevin { tau, .. }
            | Dynamics::NoseHoover { tau, .. }
            | Dynamics::Bussi { tau, .. }
            | Dynamics::Npt { tau, .. } => {
                self.tau = tau;
                self.forgetting = -(-self.dt / tau).exp_m1();
                self.noise = (-(-2.0 * self.dt / tau).exp_m1()).sqrt();
            }
            Dynamics::Brownian { friction, propulsion, rotational_diffusion, .. } => {
                (self.pending_dt, self.forgetting, self.noise) = (0.0, 1.0, 1.0);
                self.mobility = 1.0 / (friction * units.inertia());
                (self.propulsion, self.turn_diffusion) = (propulsion, rotational_diffusion);
            }
            Dynamics::Minimize { tolerance } => {
                (self.dt, self.pending_dt, self.tolerance) = (1.0, 0.0, tolerance);
                (self.longest_move, self.mobility) = units.minimizer_scales();
            }
        }
        if let Dynamics::Npt { pressure, tau_p, compressibility, coupling, .. } = dynamics {
            self.pressure = pressure.from / units.pressure();
            self.pressure_rise = (pressure.to - pressure.from) / units.pressure();
            self.softness = compressibility * units.pressure() * self.dt / (tau_p * system.dimensions as f64);
            self.isotropic = u32::from(coupling == Coupling::Isotropic);
        }
    }
}
