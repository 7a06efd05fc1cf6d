//! Chunks as frames.

use glam::{DQuat, DVec3, IVec3};

use super::chunks::{Group, Reader};
use super::container::text;
use crate::Result;
use crate::formats::cell::Cell;
use crate::formats::draft::Draft;
use crate::formats::structure::DIAMETERS;
use crate::formats::text::rotation;
use crate::formats::units::{FileUnits, Sizes};
use crate::formats::{Asked, Structure, element_named, limits};
use crate::system::{Connections, Constraint, Label, Residue, System, Tag, Units};

impl Reader {
    pub fn read(&mut self, asked: Asked) -> Result<Option<Structure>> {
        if self.frames_left() == 0 {
            return Ok(None);
        }
        let structure = self.read_frame(asked)?;
        self.frame += 1;
        Ok(Some(structure))
    }

    fn read_frame(&mut self, asked: Asked) -> Result<Structure> {
        let particles = self.group("particles")?;
        let mut draft = Draft {
            step: self.integers("configuration/step", Group::single(1))?.first().map_or(0, |&[step]| step),
            time: self
                .reals("log/time", Group::single(1))
                .ok()
                .and_then(|time| time.first().map(|&[time]| time))
                .unwrap_or(0.0),
            units: self.texts("jostle/units")?.first().and_then(|name| FileUnits::named(name)),
            ..Draft::default()
        };
        let flat = self.read_motion(particles, &mut draft)?;
        let diameters = self.read_properties(particles, &mut draft)?;
        draft.labels = self.labels(particles)?;
        self.read_rotation(particles, &mut draft)?;
        self.refuse_unhonoured(particles)?;
        let stated = draft.units.filter(|_| !asked.as_first_release);
        let mut structure = draft.finish(&self.path, asked, Units::Lj)?;
        for chunk in self.chunk_names() {
            // Those that are not one number for each particle are of no use.
            if let Some(name) = chunk.strip_prefix("log/particles/")
                && let Ok(values) = self.reals::<1>(&chunk, particles)
                && values.len() == structure.system.len()
            {
                structure.details.further_columns.insert(name.to_owned(), values.into_flattened());
            }
        }
        let system = &mut structure.system;
        let sizes = stated.map_or(Ok(Sizes::ONE), |stated| stated.sizes_in(system.units))?;
        let attribute = structure.details.further_columns.get_mut(DIAMETERS);
        attribute.into_iter().flatten().for_each(|diameter| *diameter *= sizes.length);
        system.dimensions = if flat { 2 } else { 3 };
        system.particles.diameters = diameters.iter().map(|diameter| sizes.length * diameter).collect();
        if !asked.as_first_release {
            self.read_moments(particles, sizes, system)?;
        }
        system.topology.bonds = self.connections("bonds", particles)?;
        system.topology.angles = self.connections("angles", particles)?;
        system.topology.dihedrals = self.connections("dihedrals", particles)?;
        system.topology.impropers = self.connections("impropers", particles)?;
        let constraints = self.group("constraints")?;
        let pairs = self.tuples(constraints, particles)?;
        let lengths = self.reals("constraints/value", constraints)?;
        if lengths.len() != pairs.len() {
            return Err(self.error("constraints/value", "is missing"));
        }
        system.constraints = pairs
            .into_iter()
            .zip(lengths)
            .map(|(atoms, [length])| Constraint::new(atoms, sizes.length * length))
            .collect();
        Ok(structure)
    }

    /// Tells whether the frame has two dimensions.
    fn read_motion(&mut self, particles: Group, draft: &mut Draft) -> Result<bool> {
        let cell = self.reals::<1>("configuration/box", Group::single(6))?;
        let [lx, ly, lz, xy, xz, yz] = cell.as_flattened().try_into().unwrap_or([1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
        let flat = self.integers::<u8, 1>("configuration/dimensions", Group::single(1))? == [[2_u8]] || lz == 0.0;
        let (lengths, tilt) = match flat {
            true => (DVec3::new(lx, ly, 1.0), DVec3::new(xy * ly, 0.0, 0.0)),
            false => (DVec3::new(lx, ly, lz), DVec3::new(xy * ly, xz * lz, yz * lz)),
        };
        if lengths.min_element() <= 0.0 {
            return Err(self.error("configuration/box", "has no volume"));
        }
        let centre = self.vectors("jostle/centre", Group::single(1))?.pop().unwrap_or_default();
        let periodic = self.integers::<u8, 3>("jostle/periodic", Group::single(1))?.pop();
        let mut cell = Cell::tilted(DVec3::ZERO, lengths, tilt);
        cell.origin = centre - cell.edges * DVec3::splat(0.5);
        cell.periodic = periodic.map_or([true, true, !flat], |flags| flags.map(|flag| flag != 0));
        draft.cell = Some(cell);

        draft.positions = self.vectors("particles/position", particles)?;
        // Positions that are all zero are left out, which makes sense for one particle only.
        if draft.positions.is_empty() && particles.count > 1 {
            return Err(self.error("particles/position", "is missing"));
        }
        draft.positions.resize(particles.count, DVec3::ZERO);
        draft.positions.iter_mut().for_each(|position| *position += centre);
        draft.images = self.integers("particles/image", particles)?.into_iter().map(IVec3::from_array).collect();
        draft.velocities = self.vectors("particles/velocity", particles)?;
        Ok(flat)
    }

    /// Gives the diameters, if those of some species differ.
    fn read_properties(&mut self, particles: Group, draft: &mut Draft) -> Result<Vec<f64>> {
        let names;
        (names, draft.species) = self.types(particles)?;
        draft.names = names.iter().cloned().collect();
        if draft.names.len() < names.len() || names.len() as u64 > limits::SPECIES {
            return Err(
                self.error("particles/types", format!("must hold at most {} names, all different", limits::SPECIES))
            );
        }
        let elements = self.texts("jostle/elements")?;
        draft.species_elements = elements.iter().map(|symbol| Some(element_named(symbol)?.symbol)).collect();
        if self.integers::<u8, 1>("jostle/has_masses", Group::single(1))? != [[0_u8]] {
            draft.species_masses = vec![Some(1.0); names.len()];
            draft.masses = self.reals::<1>("particles/mass", particles)?.into_flattened();
        }
        if let Some(index) = draft.masses.iter().position(|&mass| mass < 0.0) {
            return Err(self.error("particles/mass", format!("gives particle {} a negative mass", index + 1)));
        }
        draft.charges = self.reals::<1>("particles/charge", particles)?.into_flattened();
        // They are for drawing only, so they must not become shapes.
        let diameters = self.reals::<1>("particles/diameter", particles)?.into_flattened();
        let shared = draft.shared_by_species(&diameters);
        draft.diameters = draft.species.iter().map(|&species| shared[species as usize].unwrap_or(0.0)).collect();
        draft.molecules = self.integers::<u64, 1>("jostle/particles/molecule", particles)?.into_flattened();
        draft.ids = self.integers::<u64, 1>("jostle/particles/id", particles)?.into_flattened();
        // Bonds name particles by their place, so the order has to stay.
        if !draft.ids.is_sorted_by(|a, b| a < b) {
            return Err(self.error("jostle/particles/id", "does not ascend"));
        }
        let differ = draft.species.iter().any(|&species| shared[species as usize].is_none());
        Ok(if differ { diameters } else { Vec::new() })
    }

    fn labels(&mut self, particles: Group) -> Result<Vec<Option<Label>>> {
        let names = self.integers::<u8, 20>("jostle/particles/names", particles)?;
        let numbers = self.integers::<i32, 3>("jostle/particles/residue", particles)?;
        let label = |(names, [number, breaks, hetero]): ([u8; 20], [i32; 3])| {
            let [atom, name, insertion, chain, segment] =
                std::array::from_fn(|at| Tag::new(&text(&names[4 * at..][..4])));
            let residue = Residue { name, number, insertion, chain, segment, breaks };
            (breaks >= 0).then_some(Label { atom, residue, hetero: hetero != 0 })
        };
        Ok(names.into_iter().zip(numbers).map(label).collect())
    }

    /// Keeps the moments of inertia that do not follow from mass and shape.
    fn read_moments(&mut self, particles: Group, sizes: Sizes, system: &mut System) -> Result<()> {
        let mut moments = self.vectors("particles/moment_inertia", particles)?;
        for (index, given) in moments.iter_mut().enumerate() {
            *given *= sizes.mass * sizes.length * sizes.length;
            let solid = system.solid_moments(index);
            let error = DVec3::select(system.turning_axes(index).into(), *given / solid - 1.0, DVec3::ZERO);
            if solid != DVec3::ZERO && error.abs().max_element() < 1e-5 {
                *given = DVec3::ZERO;
            }
        }
        if moments.iter().any(|&given| given != DVec3::ZERO) {
            system.particles.moments = moments;
        }
        Ok(())
    }

    fn read_rotation(&mut self, particles: Group, draft: &mut Draft) -> Result<()> {
        let orientations = self.reals("particles/orientation", particles)?.into_iter().map(rotation);
        let orientations: Option<_> = orientations.collect();
        draft.orientations =
            orientations.ok_or_else(|| self.error("particles/orientation", "holds a zero quaternion"))?;
        for (index, [w, x, y, z]) in self.reals("particles/angmom", particles)?.into_iter().enumerate() {
            let orientation = draft.orientations.get(index).copied().unwrap_or_default();
            draft.angular_momenta.push(0.5 * (DQuat::from_xyzw(x, y, z, w) * orientation.conjugate()).xyz());
        }
        draft.shapes = self.vectors("jostle/particles/shape", particles)?;
        if draft.shapes.is_empty() {
            let shapes: Vec<DVec3> =
                self.texts("particles/type_shapes")?.iter().map(|text| ellipsoid(text).unwrap_or_default()).collect();
            draft.shapes = draft
                .species
                .iter()
                .map(|&species| shapes.get(species as usize).copied().unwrap_or_default())
                .collect();
        }
        Ok(())
    }

    fn refuse_unhonoured(&mut self, particles: Group) -> Result<()> {
        if self.group("pairs")?.count > 0 {
            return Err(
                self.error("pairs/group", "lists special pairs, which jostle cannot honour; use `special_bonds`")
            );
        }
        let bodies = self.integers::<i64, 1>("particles/body", particles)?;
        if bodies.iter().zip(0..).any(|(&[body], index)| body >= 0 && body != index) {
            return Err(self.error(
                "particles/body",
                "joins particles into rigid bodies, which jostle lacks; hold them with `Distances`, and leave it out",
            ));
        }
        Ok(())
    }

    fn connections<const N: usize>(&mut self, name: &'static str, particles: Group) -> Result<Connections<N>> {
        let group = self.group(name)?;
        let atoms = self.tuples(group, particles)?;
        let (type_names, types) = self.types(group)?;
        Ok(Connections { type_names, types, atoms })
    }

    fn tuples<const N: usize>(&mut self, group: Group, particles: Group) -> Result<Vec<[u32; N]>> {
        let name = format!("{}/group", group.name);
        let tuples: Vec<[u32; N]> = self.integers(&name, group)?;
        if tuples.len() != group.count {
            return Err(self.error(&name, "is missing"));
        }
        match tuples.as_flattened().iter().find(|&&atom| atom as usize >= particles.count) {
            Some(atom) => Err(self.error(&name, format!("names the particle at index {atom}, which is missing"))),
            None => Ok(tuples),
        }
    }

    /// The names of a group's types, and the type of each row. The group's count must have been seen to be real.
    fn types(&mut self, group: Group) -> Result<(Vec<String>, Vec<u32>)> {
        let mut names = self.texts(&format!("{}/types", group.name))?;
        if names.is_empty() && group.count > 0 {
            names.push("A".into());
        }
        let name = format!("{}/typeid", group.name);
        let mut types = self.integers::<u32, 1>(&name, group)?.into_flattened();
        types.resize(group.count, 0);
        match types.iter().find(|&&type_index| type_index as usize >= names.len()) {
            Some(type_index) => {
                Err(self.error(&name, format!("holds {type_index}, but there are {} types", names.len())))
            }
            None => Ok((names, types)),
        }
    }
}

/// The diameters in a description such as `{"type": "Ellipsoid", "a": 1.5, "b": 0.5, "c": 0.5}`.
fn ellipsoid(description: &str) -> Option<DVec3> {
    let shape: serde_json::Value = serde_json::from_str(description).ok()?;
    let half = DVec3::new(shape["a"].as_f64()?, shape["b"].as_f64()?, shape["c"].as_f64()?);
    (shape["type"] == "Ellipsoid" && half.min_element() > 0.0).then_some(2.0 * half)
}
