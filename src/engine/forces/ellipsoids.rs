//! Code for the pair forces between ellipsoids.

use super::generator::Generator;
use crate::error::{Error, Result};
use crate::gpu::shaders::engine::forces;
use crate::system::{GayBerneForce, Interaction};

pub(super) fn add(generator: &mut Generator<'_>, interaction: &Interaction) -> Result<()> {
    let Interaction::GayBerne(force) = interaction else {
        let name = &generator.field.forces[generator.index].name;
        return Err(Error::input(format!("the GPU engine has no code for the force `{name}`")));
    };
    add_gay_berne(generator, force);
    Ok(())
}

fn add_gay_berne(generator: &mut Generator<'_>, force: &GayBerneForce) {
    generator.import(&forces::ELLIPSOIDS);
    generator.code.heavy = true;
    let tables = &mut generator.code.tables;
    let row = tables.pair_rows(&force.pairs, |_, pair| {
        let (epsilon, sigma) = (pair.values[0], pair.values[1]);
        let sixth = (sigma / pair.cutoff).powi(6);
        let shift = if force.shift { 4.0 * epsilon * sixth * (sixth - 1.0) } else { 0.0 };
        vec![pair.cutoff * pair.cutoff, epsilon, sigma, shift]
    });
    let wells: Vec<f64> =
        force.wells.iter().flat_map(|wells| wells.powf(-1.0 / force.mu).extend(0.0).to_array()).collect();
    let wells = tables.append(&wells);
    let exponents = tables.scalar_list(&[force.gamma, force.upsilon, force.mu]);
    let (epsilon, sigma, shift, energy) = (&row.columns[1], &row.columns[2], &row.columns[3], generator.energy());
    let shapes = generator.properties.descriptions.iter().map(|alike| alike.shape);
    let symmetric = |axis: &usize| {
        shapes.clone().chain(force.wells.iter().copied()).all(|each| each[(axis + 1) % 3] == each[(axis + 2) % 3])
    };
    let pair = match (0..3).rfind(symmetric) {
        Some(axis) => {
            format!("add_spheroids(spheroid_of(me, my_wells, {axis}u), spheroid_of(other, other_wells, {axis}u)")
        }
        None => "add_gay_berne(body_of(me, my_wells), body_of(other, other_wells)".to_owned(),
    };
    let body = format!(
        "let epsilon = weights.x * {epsilon};
            let my_wells = coefficients[{wells}u + me.species].xyz;
            let other_wells = coefficients[{wells}u + other.species].xyz;
            if is_isotropic(me, my_wells) && is_isotropic(other, other_wells) {{
                let second = {sigma} * {sigma} / squared;
                let sixth = second * second * second;
                {energy} += 2.0 * epsilon * sixth * (sixth - 1.0) - 0.5 * weights.x * {shift};
                slope -= 12.0 * epsilon * sixth * (2.0 * sixth - 1.0) / squared;
            }} else {{
                let energy = {pair}, apart, epsilon, {sigma}, real3({exponents}));
                {energy} += 0.5 * energy;
            }}\n"
    );
    generator.within_cutoff(&row, "counts", &body);
}
