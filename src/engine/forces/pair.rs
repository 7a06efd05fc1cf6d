//! Code for the pair forces whose coefficients go by species.

use super::Generator;
use super::tables::Row;
use crate::error::Result;
use crate::expression::Law;
use crate::gpu::shader;
use crate::system::{Dynamics, GayBerneForce, PairCoefficients, PairForce, SpeciesPairs, TabulatedPair};

/// The one species of several among which alone the force acts, as Lennard-Jones does among water's oxygens. Such a
/// force needs no table.
fn only_species(law: &Law, force: &PairForce) -> Option<usize> {
    let species = force.pairs.species();
    let pairs = (0..species).flat_map(|a| (a..species).map(move |b| (a, b)));
    let mut acting = pairs.filter(|&(a, b)| !law.vanishes(&law.pair_constants(force.pairs.get(a, b))));
    match (acting.next(), acting.next()) {
        (Some((a, b)), None) if a == b && species > 1 => Some(a),
        _ => None,
    }
}

impl Generator<'_> {
    /// Adds `body` for pairs that `count` inside the cutoff, whose square is the row's first column.
    fn within_cutoff(&mut self, row: &Row, count: &str, body: &str) {
        let (loads, squared_cutoff) = (&row.loads, &row.columns[0]);
        self.code.forces.pair +=
            &format!("{{\n{loads}if {count} & (squared < {squared_cutoff}) & (weights.x != 0.0) {{\n{body}}}\n}}\n");
    }

    pub(super) fn formula_pair(&mut self, force: &PairForce) -> Result<()> {
        let law = Law::pair(force)?;
        let (units, stage) = (self.system.units, self.stage);
        let inertial =
            !matches!(stage.dynamics, Dynamics::Minimize { .. } | Dynamics::Brownian { .. }) && stage.dt > 0.0;
        let gamma = force.parameters.iter().position(|name| name == "gamma");
        let thermostat = force.dpd_temperature.zip(gamma).filter(|_| inertial);
        let numbers = |pair: &PairCoefficients| {
            let mut row = vec![pair.cutoff * pair.cutoff];
            row.extend(law.pair_constants(pair));
            if let Some((temperature, gamma)) = thermostat {
                let friction = pair.values[gamma];
                let noise = (2.0 * friction * units.boltzmann() * temperature / stage.dt).sqrt();
                row.extend([pair.cutoff, friction, noise]);
            }
            row
        };
        let tables = &mut self.code.tables;
        let (row, count) = match only_species(&law, force).filter(|_| thermostat.is_none()) {
            Some(only) => (
                tables.shared_row(&numbers(force.pairs.get(only, only))),
                format!("counts & (me.species == {only}u) & (other.species == {only}u)"),
            ),
            None => (tables.pair_rows(&force.pairs, |_, pair| numbers(pair)), "counts".to_owned()),
        };
        let (constants, dpd) = row.columns[1..].split_at(law.constant_count());
        let globals = tables.globals(&force.globals, stage);
        let (call, energy) = (self.pair_call(&law, &[constants, &globals].concat()), self.energy());
        let mut body = format!("{call}{energy} += 0.5 * weights.x * law[0];\nslope += weights.x * law[1];\n");
        if thermostat.is_some() {
            self.require(shader!("engine/forces/dpd.wgsl"));
            (self.code.heavy, self.code.drags) = (true, true);
            body += &format!("add_dpd_thermostat(me, other, apart, weights.x, {}u, {});\n", self.index, dpd.join(", "));
        }
        self.within_cutoff(&row, &count, &body);
        Ok(())
    }

    /// Statements that set `law`, from its constants and globals.
    fn pair_call(&mut self, law: &Law, numbers: &[String]) -> String {
        let arguments = [&["squared".to_owned()], numbers].concat();
        let exact = self.call("law", law, &arguments);
        if self.double || self.system.pme_force().is_none() {
            return format!("let law = {exact};\n");
        }
        // A GPU has few units for roots and reciprocals, and the screened Coulomb force keeps them busy. The bit that
        // this loses is far below what the mesh does to a force, but would show in this term's energy.
        let quick = self.call("quick_law", &law.sharing_inverse_root(), &arguments);
        format!("#if OBSERVES\nlet law = {exact};\n#else\nlet law = {quick};\n#end\n")
    }

    pub(super) fn table(&mut self, pairs: &SpeciesPairs<TabulatedPair>) {
        let row = self.code.tables.pair_rows(pairs, |tables, pair| {
            [vec![pair.cutoff * pair.cutoff], tables.spline(&pair.energy), tables.spline(&pair.force)].concat()
        });
        let (energies, forces) = (row.columns[1..5].join(", "), row.columns[5..].join(", "));
        let (start, index, energy) = (&row.columns[1], self.index, self.energy());
        let body = format!(
            "let distance = sqrt(squared);
            if distance < {start} {{
                fail(BELOW_TABLE + PER_FORCE * {index}u, tag_of(me.slot), tag_of(other.slot));
            }}
            {energy} += 0.5 * weights.x * spline(real4({energies}), distance).x;
            slope -= select(real(0.0), 0.5 * weights.x * spline(real4({forces}), distance).x / distance, distance > 0.0);\n"
        );
        self.within_cutoff(&row, "counts", &body);
    }

    pub(super) fn gay_berne(&mut self, force: &GayBerneForce) {
        self.require(shader!("engine/forces/gay_berne.wgsl"));
        self.code.heavy = true;
        let tables = &mut self.code.tables;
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
        let (epsilon, sigma, shift, energy) = (&row.columns[1], &row.columns[2], &row.columns[3], self.energy());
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
                let energy = add_gay_berne(body_of(me, my_wells), body_of(other, other_wells), apart, epsilon, {sigma}, real3({exponents}));
                {energy} += 0.5 * energy;
            }}\n"
        );
        self.within_cutoff(&row, "counts", &body);
    }
}
