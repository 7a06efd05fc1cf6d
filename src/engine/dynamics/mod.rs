//! What moves the particles: integrators, thermostats, the barostat and constraints.
//!
//! Each is a [`Method`](method::Method) in a file of its own, with the shader of the same name in
//! `shaders/engine/dynamics`. It owns its parameters, its buffers and what it remembers.

mod barostat;
mod box_change;
mod box_relaxation;
mod brownian;
mod bussi;
mod center_of_mass;
mod constraints;
mod contacts;
mod deform;
mod fire;
mod flow;
mod langevin;
mod members;
mod method;
mod methods;
mod motion;
mod nose_hoover;
mod pins;
mod spring;
mod thermostat_axes;
mod variables;
mod verlet;
mod virtual_sites;
mod walls;

pub(super) use contacts::owner_of_spring;
pub(super) use method::{Counts, Needs};
pub(super) use methods::Methods;
pub(super) use motion::{VELOCITY, attributes};

/// Every method, in the order in which they act.
pub(super) fn all() -> Vec<Box<dyn method::Method>> {
    vec![
        Box::new(verlet::Verlet),
        Box::new(brownian::Overdamped),
        Box::new(fire::Minimizer::new()),
        Box::new(center_of_mass::DriftRemoval),
        Box::new(thermostat_axes::ThermostatAxes),
        Box::new(flow::FlowSlabs::default()),
        Box::new(langevin::Langevin),
        Box::new(bussi::VelocityRescaling),
        Box::new(nose_hoover::ThermostatChain),
        Box::new(box_change::BoxChange),
        Box::new(box_change::FlexibleCell),
        Box::new(deform::Deform),
        Box::new(barostat::CellRescaling),
        Box::new(box_relaxation::BoxRelaxation),
        Box::new(spring::MouseSpring),
        Box::new(contacts::GrainContacts::new()),
        Box::new(variables::Variables::new()),
        Box::new(virtual_sites::VirtualSites::new()),
        Box::new(pins::Pins),
        Box::new(walls::Walls),
        Box::new(constraints::Solvers::new()),
    ]
}
