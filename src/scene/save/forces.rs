//! A system's forces and reflecting walls as a scene gives them.

use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::scene::build::describe_force;
use crate::scene::spec::{self, Axis, ForceKind, ReflectingWall, kind_of};
use crate::system::{Force, Interaction, Reflector, System};

/// `from_files` has the forces whose tables were read from files, by name.
pub(super) fn all(system: &System, from_files: &IndexMap<String, ForceKind>) -> Result<Vec<spec::Force>> {
    let force = |(index, force): (usize, &Force)| {
        let refuse = |why: &str| Error::input(format!("the force `{}` cannot be saved: {why}", force.name));
        let kind = match &force.interaction {
            Interaction::Table(_) | Interaction::Eam(_) | Interaction::ThreeBody(_) => {
                from_files.get(&force.name).cloned().ok_or_else(|| refuse("its tables come from no file"))?
            }
            interaction => {
                describe_force(system, interaction).ok_or_else(|| refuse("no kind of force describes it"))?
            }
        };
        // The parts of one OpenMM force share its name, which those of a scene cannot.
        let name = match system.forces[..index].iter().filter(|other| other.name == force.name).count() {
            0 => force.name.clone(),
            earlier => format!("{} (part {})", force.name, earlier + 1),
        };
        Ok(spec::Force { name: Some(name).filter(|name| *name != kind_of(&kind)), group: force.group.into(), kind })
    };
    let wall = |&Reflector { axis, position, keeps_above }| {
        let wall = ReflectingWall::new(Axis::ALL[axis]);
        Ok(if keeps_above { wall.above(position) } else { wall.below(position) }.into())
    };
    system.forces.iter().enumerate().map(force).chain(system.reflectors.iter().map(wall)).collect()
}
