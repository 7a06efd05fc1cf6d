//! A force that the host has computed for the present positions.

use super::generator::Generator;
use crate::system::FunctionValue;

/// All particles have the same share of its energy and virial.
pub(super) fn add(generator: &mut Generator<'_>, value: &FunctionValue) {
    let (share, energy) = ((value.forces.len() as f64).recip(), generator.energy());
    if value.forces.is_empty() {
        return;
    }
    let tables = &mut generator.code.tables;
    let rows: Vec<f64> = value.forces.iter().flat_map(|force| force.extend(share * value.energy).to_array()).collect();
    let (first, virial) = (tables.append(&rows), value.virial.map(|component| share * component));
    let [normal, shear] = [&virial[..3], &virial[3..]].map(|part| tables.scalar_list(part));
    generator.code.bodies.single += &format!(
        "{{
let given = coefficients[{first}u + tag_of(me.slot)];
sums.force += given.xyz;
{energy} += given.w;
sums.virial_normal += real3({normal});
sums.virial_shear += real3({shear});
}}
"
    );
}
