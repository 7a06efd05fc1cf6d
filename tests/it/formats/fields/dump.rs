//! LAMMPS dumps, by the documentation of `dump`, `dump_modify` and `units`.

use jostle::glam::{DQuat, DVec3, IVec3};
use jostle::system::Units;

use super::Fate::{Ignored, Kept, Refused};
use super::{Fate, Found, edited, is, near, prove};

const PLAIN: &str = "ITEM: TIMESTEP
0
ITEM: NUMBER OF ATOMS
1
ITEM: BOX BOUNDS pp pp pp
0 10
0 10
0 10
ITEM: ATOMS id type x y z
1 1 1 2 3
";

fn check<const N: usize>(rows: [(&'static str, String, Fate<Found>); N]) {
    prove(PLAIN.to_owned(), |text| Found::read("a.dump", text, Units::Real), rows);
}

fn with(columns: &str, values: &str) -> String {
    edited(PLAIN, "z\n1 1 1 2 3", &format!("z {columns}\n1 1 1 2 3 {values}"))
}

#[test]
fn the_items() {
    let before = |item: &str| format!("ITEM: {item}\n{PLAIN}");
    let bounds = |bounds: &str| edited(PLAIN, "pp pp pp\n0 10\n0 10\n0 10", bounds);
    check([
        ("TIMESTEP", edited(PLAIN, "STEP\n0", "STEP\n7"), Kept(|found| found.step == 7)),
        ("TIME", before("TIME\n2.5"), Kept(|found| found.time == 2.5)),
        (
            "boundary",
            bounds("pp fm ss\n0 10\n0 10\n0 10"),
            Kept(|found| found.system.state.bounds.periodic == [true, false, false]),
        ),
        (
            "xy xz yz",
            bounds("xy xz yz pp pp pp\n-1 12 2\n0 13 -1\n0 10 3"),
            Kept(|found| found.system.state.bounds.edges().z_axis == DVec3::new(-1.0, 3.0, 10.0)),
        ),
        (
            "abc origin",
            bounds("abc origin pp pp pp\n10 0 0 1\n2 10 0 1\n0 0 10 1"),
            Kept(|found| (found.system.state.bounds.origin, found.system.state.bounds.tilt.x) == (DVec3::ONE, 2.0)),
        ),
        ("an item of another program", before("DIMENSION\n3"), Ignored),
        ("NUMBER OF ENTRIES", edited(PLAIN, "OF ATOMS", "OF ENTRIES"), Refused("use `dump atom` or `dump custom`")),
        ("GRID SIZE", before("GRID SIZE nx ny nz\n2 2 2"), Refused("use `dump atom` or `dump custom`")),
    ]);
}

#[test]
fn the_units() {
    /// Whether the file's x, speed, mass and charge of 1 have become these, in Å, Å/fs, g/mol and e.
    fn sizes(found: &Found, expected: [f64; 4]) -> bool {
        let (state, particles) = (&found.system.state, &found.system.particles);
        let sizes = [state.positions[0].x, state.velocities[0].x, particles.masses[0], particles.charges[0]];
        sizes.into_iter().zip(expected).all(|(size, expected)| near(size, expected))
    }
    let moving = with("vx mass q", "1 1 1");
    // Only the first frame states them.
    let stated = |units: &str| format!("ITEM: UNITS\n{units}\n{moving}{moving}");
    check([
        ("real", stated("real"), Kept(|found| sizes(found, [1.0; 4]))),
        ("metal", stated("metal"), Kept(|found| sizes(found, [1.0, 1e-3, 1.0, 1.0]))),
        ("electron", stated("electron"), Kept(|found| sizes(found, [0.529_177_2, 0.529_177_2, 1.0, 1.0]))),
        ("nano", stated("nano"), Kept(|found| sizes(found, [10.0, 1e-5, 602_214.1, 1.0]))),
        ("micro", stated("micro"), Kept(|found| sizes(found, [1e4, 1e-5, 6.022_141e11, 6.241_509e6]))),
        ("cgs", stated("cgs"), Kept(|found| sizes(found, [1e8, 1e-7, 6.022_141e23, 2.081_943e9]))),
        ("si", stated("si"), Kept(|found| sizes(found, [1e10, 1e-5, 6.022_141e26, 6.241_509e18]))),
        ("i_time", with("i_time=2.5e-1", "0"), Kept(|found| found.time == 0.25)),
        ("i_units", with("vx mass q i_units=md", "1 1 1 0"), Kept(|found| sizes(found, [10.0, 0.01, 1.0, 1.0]))),
        ("lj", stated("lj"), Refused("read it in Lj units")),
        ("others", stated("imperial"), Refused("LAMMPS's units")),
    ]);
}

#[test]
fn the_columns() {
    let imaged: fn(&Found) -> bool = |found| found.system.state.images == [IVec3::new(2, 0, -1)];
    let spinning: fn(&Found) -> bool = |found| {
        let system = &found.system;
        system.state.angular_momenta.iter().any(|&spin| is(spin / system.moments_of_inertia(0), [3.0, 0.0, 0.0]))
    };
    let placed = |columns: &str, values: &str| edited(&edited(PLAIN, "x y z", columns), "1 2 3", values);
    check([
        ("id", edited(PLAIN, "\n1 1 1", "\n8 1 1"), Kept(|found| found.system.particles.ids == [8])),
        ("type", edited(PLAIN, "\n1 1 1", "\n1 8 1"), Kept(|found| found.names() == ["8"])),
        ("typelabel", with("typelabel", "C5'"), Kept(|found| found.names() == ["C5'"])),
        ("i_type", with("i_type=a%2Cb,c", "1"), Kept(|found| found.names() == ["a,b"])),
        ("element", with("element", "Cu"), Kept(|found| found.system.particles.masses == [63.546])),
        ("mol", with("mol", "4"), Kept(|found| found.system.particles.molecules == [4])),
        ("mass", with("mass", "4"), Kept(|found| found.system.particles.masses == [4.0])),
        ("q", with("q", "-1"), Kept(|found| found.system.particles.charges == [-1.0])),
        ("xs", placed("xs ys zs", "0.5 0 0"), Kept(|found| is(found.system.state.positions[0], [5.0, 0.0, 0.0]))),
        ("xu", placed("xu yu zu", "21 0 0"), Kept(|found| is(found.system.state.unwrapped(0), [21.0, 0.0, 0.0]))),
        ("xsu", placed("xsu ysu zsu", "2.1 0 0"), Kept(|found| is(found.system.state.unwrapped(0), [21.0, 0.0, 0.0]))),
        ("ix", with("ix iy iz", "2 0 -1"), Kept(imaged)),
        ("xu beside x", with("xu yu zu", "21 2 -7"), Kept(imaged)),
        ("xsu beside x", with("xsu ysu zsu", "2.1 0.2 -0.7"), Kept(imaged)),
        ("no positions", placed("fx fy fz", "1 2 3"), Refused("`x y z`")),
        ("vx", with("vx vy vz", "4 5 6"), Kept(|found| is(found.system.state.velocities[0], [4.0, 5.0, 6.0]))),
        ("radius", with("radius", "2"), Kept(|found| found.system.species[0].radius == Some(2.0))),
        ("diameter", with("diameter", "2"), Kept(|found| found.system.species[0].radius == Some(1.0))),
        ("omegax", with("mass radius omegax omegay omegaz", "5 2 3 0 0"), Kept(spinning)),
        ("omegax without a mass", with("radius omegax omegay omegaz", "2 3 0 0"), Kept(spinning)),
        ("shapex", with("shapex shapey shapez", "1 1 3"), Kept(|found| found.system.particles.shapes.len() == 1)),
        (
            "angmomx",
            with("angmomx angmomy angmomz", "1 0 0"),
            Kept(|found| found.system.state.angular_momenta == [DVec3::X]),
        ),
        (
            "quatw",
            with("quatw quati quatj quatk", "0 1 0 0"),
            Kept(|found| found.system.state.orientations == [DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0)]),
        ),
        ("proc, fx, tqx", with("proc procp1 fx fy fz tqx tqy tqz", "0 1 1 1 1 1 1 1"), Ignored),
        ("mux", with("mux muy muz mu", "1 0 0 1"), Ignored),
        ("computes, fixes, variables", with("c_pe f_1[2] v_a i_flag d_b", "1 nan 3 4 5"), Ignored),
    ]);
}
