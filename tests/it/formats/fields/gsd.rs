//! GSD files, by HOOMD-blue's schema.

use jostle::glam::{DQuat, DVec3, IVec3};
use jostle::system::Units;

use super::Fate::{Ignored, Kept, Refused};
use super::{Fate, Found, is, near, prove};

/// A name, the type's number, the columns and the data.
type Chunk = (String, u8, usize, Vec<u8>);

fn reals<const N: usize>(name: &str, rows: &[[f32; N]]) -> Chunk {
    (name.into(), 9, N, rows.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect())
}

fn integers<const N: usize>(name: &str, rows: &[[i32; N]]) -> Chunk {
    (name.into(), 7, N, rows.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect())
}

fn text(name: &str, text: &str) -> Chunk {
    (name.into(), 1, text.len() + 1, format!("{text}\0").into())
}

/// A file of one frame of four particles, in which `chunks` come first.
fn with(chunks: &[Chunk]) -> Vec<u8> {
    let plain = [
        reals("configuration/box", &[[10.0], [10.0], [10.0], [0.0], [0.0], [0.0]]),
        integers("particles/N", &[[4]]),
        reals("particles/position", &[[1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [3.0, 0.0, 0.0], [4.0, 0.0, 0.0]]),
    ];
    let (mut index, mut names, mut data) = (Vec::new(), Vec::new(), Vec::new());
    let unset = plain.iter().filter(|plain| chunks.iter().all(|chunk| chunk.0 != plain.0));
    for (number, (name, kind, columns, bytes)) in chunks.iter().chain(unset).enumerate() {
        let rows = bytes.len() / columns / if *kind == 1 { 1 } else { 4 };
        let entry = [0, rows, 2304 + data.len(), columns | number << 32 | usize::from(*kind) << 48];
        index.extend(entry.into_iter().flat_map(|word| (word as u64).to_le_bytes()));
        names.extend(name.bytes().chain([0]));
        data.extend_from_slice(bytes);
    }
    let words: [u64; 6] = [0x65DF_65DF_65DF_65DF, 256, 32, 1280, 16, 1 << 16 | 4 | 2 << 48];
    let mut file: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
    for (place, part) in [(112, b"hoomd".to_vec()), (256, index), (1280, names), (2304, data)] {
        file.resize(place, 0);
        file.extend(part);
    }
    file
}

fn check<const N: usize>(rows: [(&'static str, Vec<u8>, Fate<Found>); N]) {
    prove(with(&[]), |bytes| Found::read("a.gsd", bytes, Units::Real), rows);
}

#[test]
fn the_configuration() {
    let tilted = reals("configuration/box", &[[10.0], [10.0], [20.0], [0.5], [0.25], [0.0]]);
    let held = [
        integers("constraints/N", &[[1]]),
        integers("constraints/group", &[[0, 1]]),
        reals("constraints/value", &[[1.0]]),
    ];
    check([
        ("step", with(&[integers("configuration/step", &[[7]])]), Kept(|found| found.step == 7)),
        (
            "dimensions",
            with(&[integers("configuration/dimensions", &[[2]])]),
            Kept(|found| found.system.dimensions == 2),
        ),
        ("box", with(&[tilted]), Kept(|found| is(found.system.state.bounds.tilt, [5.0, 5.0, 0.0]))),
        ("log/time", with(&[reals("log/time", &[[2.0]])]), Kept(|found| found.time == 2.0)),
        (
            "other logs, state",
            with(&[reals("log/energy", &[[2.0]]), reals("state/hpmc/integrate/d", &[[0.1]])]),
            Ignored,
        ),
        (
            "jostle/units",
            with(&[&held[..], &[text("jostle/units", "md")]].concat()),
            Kept(|found| found.system.state.positions[0].x == 10.0 && found.system.constraints[0].length == 10.0),
        ),
        ("reduced units", with(&[text("jostle/units", "lj")]), Refused("read it in Lj units")),
    ]);
}

#[test]
fn the_particles() {
    let rod = text("particles/type_shapes", r#"{"type": "Ellipsoid", "a": 0.5, "b": 0.5, "c": 1.5}"#);
    let cube = text("particles/type_shapes", r#"{"type": "ConvexPolyhedron", "vertices": []}"#);
    let moments = |row: [f32; 3]| with(&[rod.clone(), reals("particles/moment_inertia", &[row; 4])]);
    let types = ("particles/types".into(), 1, 2, b"A\0B\0".to_vec());
    check([
        ("types", with(&[text("particles/types", "C5'")]), Kept(|found| found.names() == ["C5'"; 4])),
        (
            "typeid",
            with(&[types, integers("particles/typeid", &[[0], [1], [0], [0]])]),
            Kept(|found| found.names()[1] == "B"),
        ),
        (
            "mass",
            with(&[reals("particles/mass", &[[2.0]; 4])]),
            Kept(|found| found.system.particles.masses == [2.0; 4]),
        ),
        (
            "charge",
            with(&[reals("particles/charge", &[[2.0]; 4])]),
            Kept(|found| found.system.particles.charges == [2.0; 4]),
        ),
        (
            "diameter",
            with(&[reals("particles/diameter", &[[3.0]; 4])]),
            Kept(|found| found.system.species[0].radius == Some(1.5)),
        ),
        (
            "diameters that differ",
            with(&[reals("particles/diameter", &[[0.5], [1.0], [1.5], [1.0]])]),
            Kept(|found| found.carries("[0.5, 1.0, 1.5, 1.0]")),
        ),
        (
            "velocity",
            with(&[reals("particles/velocity", &[[1.0; 3]; 4])]),
            Kept(|found| found.system.state.velocities == [DVec3::ONE; 4]),
        ),
        (
            "image",
            with(&[integers("particles/image", &[[1; 3]; 4])]),
            Kept(|found| found.system.state.images == [IVec3::ONE; 4]),
        ),
        (
            "orientation",
            with(&[reals("particles/orientation", &[[0.0, 1.0, 0.0, 0.0]; 4])]),
            Kept(|found| found.system.state.orientations == [DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0); 4]),
        ),
        (
            "angmom",
            with(&[reals("particles/angmom", &[[0.0, 2.0, 0.0, 0.0]; 4])]),
            Kept(|found| found.system.state.angular_momenta == [DVec3::X; 4]),
        ),
        (
            "an ellipsoid",
            with(std::slice::from_ref(&rod)),
            Kept(|found| is(found.system.moments_of_inertia(0), [0.5, 0.5, 0.1])),
        ),
        ("other shapes", with(&[cube]), Ignored),
        (
            "moment_inertia",
            moments([2.0, 2.0, 1.0]),
            Kept(|found| is(found.system.moments_of_inertia(0), [2.0, 2.0, 1.0])),
        ),
        (
            "that of a linear rotor",
            moments([2.0, 2.0, 0.0]),
            Kept(|found| near(found.system.moments_of_inertia(0).x, 2.0)),
        ),
        ("no body", with(&[integers("particles/body", &[[-1], [1], [-2], [-2]])]), Ignored),
        (
            "a rigid body",
            with(&[integers("particles/body", &[[0], [0], [-1], [-1]])]),
            Refused("hold them with `Distances`"),
        ),
    ]);
}

#[test]
fn the_topology() {
    fn group<const N: usize>(name: &str) -> Vec<Chunk> {
        let members = integers(&format!("{name}/group"), &[std::array::from_fn::<_, N, _>(|place| place as i32)]);
        vec![integers(&format!("{name}/N"), &[[1]]), members, text(&format!("{name}/types"), "t")]
    }
    let held = [group::<2>("constraints"), vec![reals("constraints/value", &[[1.5]])]].concat();
    check([
        ("bonds", with(&group::<2>("bonds")), Kept(|found| found.system.topology.bonds.atoms == [[0, 1]])),
        ("their types", with(&group::<2>("bonds")), Kept(|found| found.system.topology.bonds.type_names == ["t"])),
        ("angles", with(&group::<3>("angles")), Kept(|found| found.system.topology.angles.atoms == [[0, 1, 2]])),
        (
            "dihedrals",
            with(&group::<4>("dihedrals")),
            Kept(|found| found.system.topology.dihedrals.atoms == [[0, 1, 2, 3]]),
        ),
        (
            "impropers",
            with(&group::<4>("impropers")),
            Kept(|found| found.system.topology.impropers.atoms == [[0, 1, 2, 3]]),
        ),
        ("constraints", with(&held), Kept(|found| found.system.constraints.iter().any(|held| held.length == 1.5))),
        ("pairs", with(&group::<2>("pairs")), Refused("use `special_bonds`")),
    ]);
}
