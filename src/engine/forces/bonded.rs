//! Code for bonded terms and external fields: a law, the geometry that feeds it, and the particle's own share.

use super::generator::{Generator, separation};
use super::snippet;
use super::tables::Tables;
use crate::error::Result;
use crate::expression::{Law, Measure};
use crate::gpu::shaders::engine::forces;
use crate::system::{BondedForce, BondedLaw, ExternalForce, Globals};

/// The code around a law: what it is fed, and what becomes of its slopes.
#[derive(Default)]
struct Geometry {
    /// The WGSL function that gives a separation.
    separation: &'static str,
    /// The statements that find coordinates, which fields and walls share.
    coordinates: Vec<String>,
    before: String,
    values: Vec<String>,
    after: String,
}

impl Geometry {
    /// The particles are `p0`, `p1`, ..., and the law's result is `law`.
    fn new(measures: &[Measure], periodic: bool) -> Self {
        let mut geometry = Self { separation: separation(periodic), ..Self::default() };
        for (index, measure) in measures.iter().enumerate() {
            let (name, slope) = (format!("measure_{index}"), format!("law[{}]", index + 1));
            match *measure {
                Measure::SquaredDistance([a, b]) => {
                    let arm = geometry.arm(&name, a, b, &format!("2.0 * {slope} * {name}_{a}_{b}"));
                    geometry.values.push(format!("dot({arm}, {arm})"));
                }
                Measure::Angle([a, b, c]) => geometry.turn("measure_angle", &name, &slope, &[[b, a], [b, c]]),
                Measure::Dihedral([a, b, c, d]) => {
                    geometry.turn("measure_dihedral", &name, &slope, &[[a, b], [b, c], [c, d]])
                }
                Measure::Coordinate { atom, axis } => {
                    geometry.coordinates.push(format!("let p{atom}_{axis} = coordinate(p{atom}, {axis}u);\n"));
                    geometry.values.push(format!("p{atom}_{axis}"));
                    let arm = if atom == 0 { "real3()".into() } else { format!("unwrapped_separation(p{atom}, p0)") };
                    geometry.after += &format!(
                        "var {name} = real3();
                        {name}[{axis}] = {slope};
                        add_gradient(role, share, NONE, {atom}u, {arm}, {name});\n"
                    );
                }
                Measure::Attribute { .. } => unreachable!("a bonded law takes attributes as parameters"),
                Measure::Edge { edge, axis } => {
                    geometry.values.push(format!("periodic_edge({edge}u, {axis}u)"));
                    geometry.after += &format!("add_edge_gradient(share, {edge}u, {axis}u, {slope});\n");
                }
            }
        }
        geometry
    }

    /// Declares the separation from `tail` to `head`, against which the energy has `gradient`.
    fn arm(&mut self, name: &str, tail: usize, head: usize, gradient: &str) -> String {
        let arm = format!("{name}_{tail}_{head}");
        let declaration = format!("let {arm} = {}(p{head}, p{tail});\n", self.separation);
        if !self.before.contains(&declaration) {
            self.before += &declaration;
        }
        self.after += &format!("add_gradient(role, share, {tail}u, {head}u, {arm}, {gradient});\n");
        arm
    }

    fn turn(&mut self, function: &str, name: &str, slope: &str, arms: &[[usize; 2]]) {
        let arms = arms.iter().zip(["first", "second", "third"]);
        let arms: Vec<_> = arms
            .map(|(&[tail, head], field)| self.arm(name, tail, head, &format!("{slope} * {name}.{field}")))
            .collect();
        self.before += &format!("let {name} = {function}({});\n", arms.join(", "));
        self.values.push(format!("{name}.value"));
    }
}

pub(super) fn add(generator: &mut Generator<'_>, force: &BondedForce) -> Result<()> {
    if force.term_rows.is_empty() {
        return Ok(());
    }
    generator.import(&forces::GEOMETRY);
    let (particles, row_index) = match force.arity {
        2 => {
            let partner = "let partner = load_particle(link.x);\nvar p0 = me;\nvar p1 = partner;\n";
            (format!("{partner}if role == 1u {{\np0 = partner;\np1 = me;\n}}\n"), "link.z")
        }
        arity => (
            (0..arity).map(|place| format!("let p{place} = term_particle(link, {place}u);\n")).collect(),
            "term_word(link, 0u)",
        ),
    };
    let mut body = stretch_check(generator, force, row_index);
    body += &match &force.law {
        BondedLaw::Formula(formula) => {
            let law = Law::bonded(formula, force.arity, &force.parameters, &force.globals)?;
            let rows: Vec<_> = force.rows.iter().map(|row| law.constants(row)).collect();
            let geometry = Geometry::new(law.measures(), force.periodic);
            geometry.coordinates.concat() + &formula_term(generator, &law, row_index, &rows, &force.globals, &geometry)
        }
        BondedLaw::Cmap(maps) => {
            let tables = &mut generator.code.tables;
            let headers: Vec<_> = maps
                .iter()
                .map(|map| vec![map.size as f64, tables.append(map.patches.as_flattened()) as f64])
                .collect();
            let rows: Vec<_> = force.rows.iter().map(|row| headers[row[0] as usize].clone()).collect();
            let row = tables.rows("row", row_index, &rows);
            let geometry =
                Geometry::new(&[Measure::Dihedral([0, 1, 2, 3]), Measure::Dihedral([4, 5, 6, 7])], force.periodic);
            let call = format!("cmap({}, real4({}, 0.0, 0.0))", geometry.values.join(", "), row.columns.join(", "));
            term(generator, &row.loads, &geometry, &call)
        }
        BondedLaw::Wgsl { path, source, buffers } => snippet::term(generator, force, path, source, buffers, row_index)?,
    };
    let (index, arity) = (generator.index, force.arity);
    generator.code.bodies.bonded +=
        &format!("case {index}u {{\nlet share = real(1.0 / {arity}.0);\n{particles}{body}}}\n");
    Ok(())
}

fn stretch_check(generator: &mut Generator<'_>, force: &BondedForce, row_index: &str) -> String {
    let Some(column) = force.parameters.iter().position(|name| Some(name) == force.longest.as_ref()) else {
        return String::new();
    };
    let rows: Vec<_> = force.rows.iter().map(|row| vec![row[column] * row[column]]).collect();
    let row = generator.code.tables.rows("longest", row_index, &rows);
    format!(
        "{}let bond = {}(p1, p0);
            if dot(bond, bond) >= {} {{
                fail(OVERSTRETCHED + PER_FORCE * {}u, tag_of(p0.slot), tag_of(p1.slot));
            }}\n",
        row.loads,
        separation(force.periodic),
        row.columns[0],
        generator.index
    )
}

fn formula_term(
    generator: &mut Generator<'_>,
    law: &Law,
    row_index: &str,
    rows: &[Vec<f64>],
    globals: &Globals,
    geometry: &Geometry,
) -> String {
    let row = generator.code.tables.rows("row", row_index, rows);
    let read = if law.has_two_floats() { Tables::two_float_globals } else { Tables::globals };
    let globals = read(&mut generator.code.tables, globals, generator.field.ramps);
    let call = generator.call("law", law, &[&geometry.values[..], &row.columns, &globals].concat());
    term(generator, &row.loads, geometry, &call)
}

fn term(generator: &Generator<'_>, loads: &str, geometry: &Geometry, call: &str) -> String {
    format!(
        "{loads}{}let law = {call};\n{} += share * law[0];\n{}",
        geometry.before,
        generator.energy(),
        geometry.after
    )
}

pub(super) fn add_external(generator: &mut Generator<'_>, force: &ExternalForce) -> Result<()> {
    generator.import(&forces::GEOMETRY);
    let law = Law::bonded(&force.energy, 1, &ExternalForce::PARAMETERS, &force.globals)?;
    let descriptions = generator.properties.descriptions.iter();
    let mut rows: Vec<_> = descriptions.map(|alike| law.constants(&[alike.mass, alike.charge])).collect();
    if rows.is_empty() {
        rows.push(vec![0.0; law.constant_count()]);
    }
    let geometry = Geometry::new(law.measures(), true);
    let body = formula_term(generator, &law, "me.row", &rows, &force.globals, &geometry);
    let single = &mut generator.code.bodies.single;
    for statement in ["let p0 = me;\n".to_owned()].iter().chain(&geometry.coordinates) {
        if !single.contains(statement) {
            *single += statement;
        }
    }
    let chosen = force
        .selection
        .map_or("true".into(), |chosen| format!("(properties_of(me).selections & {}u) != 0u", chosen.bit()));
    *single += &format!("if {chosen} {{\nlet role = 0u;\nlet share = real(1.0);\n{body}}}\n");
    Ok(())
}
