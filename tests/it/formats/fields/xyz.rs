//! Plain and extended XYZ, as ASE, GPUMD and OVITO write it.

use jostle::glam::{DVec3, IVec3};
use jostle::system::Units;

use super::Fate::{Ignored, Kept, Refused};
use super::{Fate, Found, edited, is, near, prove};

const PLAIN: &str = "1\nLattice=\"10 0 0 0 10 0 0 0 10\" Properties=species:S:1:pos:R:3\nCu 1 2 3\n";

fn check<const N: usize>(units: Units, rows: [(&'static str, String, Fate<Found>); N]) {
    prove(PLAIN.to_owned(), |text| Found::read("a.xyz", text, units), rows);
}

fn with(property: &str, values: &str) -> String {
    edited(PLAIN, "\nCu 1 2 3", &format!(":{property}\nCu 1 2 3 {values}"))
}

fn noting(entry: &str, text: &str) -> String {
    edited(text, "Lattice", &format!("{entry} Lattice"))
}

fn speed(found: &Found) -> f64 {
    found.system.state.velocities[0].x
}

#[test]
fn the_comment_line() {
    let moving = with("velo:R:3", "1 0 0");
    check(
        Units::Metal,
        [
            (
                "Lattice",
                edited(PLAIN, "0 0 0 10 0", "0 0 2 10 0"),
                Kept(|found| found.system.state.bounds.tilt.x == 2.0),
            ),
            ("no Lattice", "1\n\nCu 1 2 3".into(), Kept(|found| !found.has_box)),
            ("Origin", noting("Origin=\"1 1 1\"", PLAIN), Kept(|found| found.system.state.bounds.origin == DVec3::ONE)),
            ("pbc", noting("pbc=\"T T F\"", PLAIN), Kept(|found| !found.system.state.bounds.periodic[2])),
            ("Step", noting("Step=4", PLAIN), Kept(|found| found.step == 4)),
            ("Time", noting("Time=4", PLAIN), Kept(|found| found.time == 4.0)),
            (
                "Units=real",
                noting("Units=real Time=2", &moving),
                Kept(|found| near(speed(found), 1e3) && near(found.time, 2e-3)),
            ),
            (
                "Units=nm",
                noting("units=nm", PLAIN),
                Kept(|found| is(found.system.state.positions[0], [10.0, 20.0, 30.0])),
            ),
            (
                "Units=bohr",
                noting("units=Bohr", PLAIN),
                Kept(|found| near(found.system.state.positions[0].x, 0.529_177_2)),
            ),
            ("Units=lj", noting("Units=lj", PLAIN), Refused("read it in Lj units")),
            (
                "results and remarks",
                noting("energy=-3.5 units=eV stress=\"1 0 0 0 1 0 0 0 1\" relaxed", PLAIN),
                Ignored,
            ),
        ],
    );
}

#[test]
fn the_properties() {
    let mass: fn(&Found) -> bool = |found| found.system.particles.masses == [2.0];
    let charge: fn(&Found) -> bool = |found| found.system.particles.charges == [2.0];
    let imaged: fn(&Found) -> bool = |found| found.system.state.images == [IVec3::X];
    let fixed: fn(&Found) -> bool =
        |found| found.system.selection("fixed").is_some_and(|fixed| fixed.holds(found.system.particles.selections[0]));
    check(
        Units::Metal,
        [
            ("species", edited(PLAIN, "Cu", "Ag"), Kept(|found| found.system.particles.masses == [107.8682])),
            ("Z", edited(&edited(PLAIN, "species:S", "Z:I"), "Cu", "47"), Kept(|found| found.names() == ["Ag"])),
            ("name", with("name:S:1", "C5'"), Kept(|found| found.names() == ["C5'"])),
            ("id", with("id:I:1", "7"), Kept(|found| found.system.particles.ids == [7])),
            ("molecule", with("molecule:I:1", "7"), Kept(|found| found.system.particles.molecules == [7])),
            ("image", with("image:I:3", "1 0 0"), Kept(imaged)),
            ("unwrapped_position", with("unwrapped_position:R:3", "11 2 3"), Kept(imaged)),
            ("velo", with("velo:R:3", "2 0 0"), Kept(|found| speed(found) == 2.0)),
            ("velocities", with("velocities:R:3", "2 0 0"), Kept(|found| speed(found) == 2.0)),
            ("vel, in Å/fs", with("vel:R:3", "0.003 0 0"), Kept(|found| near(speed(found), 3.0))),
            ("LAMMPS's vel", noting("Timestep=0", &with("vel:R:3", "2 0 0")), Kept(|found| speed(found) == 2.0)),
            ("momenta", with("momenta:R:3", "63.546 0 0"), Kept(|found| near(speed(found), 98.226_95))),
            ("masses", with("masses:R:1", "2"), Kept(mass)),
            ("mass", with("mass:R:1", "2"), Kept(mass)),
            ("charge", with("charge:R:1", "2"), Kept(charge)),
            ("initial_charges", with("initial_charges:R:1", "2"), Kept(charge)),
            ("radius", with("radius:R:1", "2"), Kept(|found| found.system.species[0].radius == Some(2.0))),
            (
                "orientation",
                with("orientation:R:4", "1 0 0 0"),
                Kept(|found| found.system.state.orientations.iter().any(|turn| turn.x == 1.0)),
            ),
            (
                "aspherical_shape",
                with("aspherical_shape:R:3", "1 1 2"),
                Kept(|found| found.system.particles.shapes == [DVec3::new(2.0, 2.0, 4.0)]),
            ),
            (
                "angular_momentum",
                with("angular_momentum:R:3", "1 0 0"),
                Kept(|found| found.system.state.angular_momenta == [DVec3::X]),
            ),
            (
                "angular_velocity",
                with("radius:R:1:angular_velocity:R:3", "1 1 0 0"),
                Kept(|found| found.system.state.angular_momenta.iter().any(|spin| near(spin.x, 0.4 * 63.546))),
            ),
            ("move_mask", with("move_mask:L:1", "F"), Kept(fixed)),
            ("move_mask by axis", with("move_mask:L:3", "F F F"), Kept(fixed)),
            ("move_mask of a free atom", with("move_mask:L:1", "T"), Ignored),
            (
                "atomtypes, residuenames",
                with("atomtypes:S:1:residuenames:S:1", "CU1 HEM"),
                Kept(|found| found.carries("atom: \"CU1\"")),
            ),
            (
                "residuenumbers",
                with("residuenames:S:1:residuenumbers:I:1", "HEM 9"),
                Kept(|found| found.carries("number: 9")),
            ),
            ("forces, energies", with("forces:R:3:energies:R:1", "1 2 3 4"), Ignored),
            ("tags, group, initial_magmoms", with("tags:I:1:group:I:2:initial_magmoms:R:1", "1 2 3 4"), Ignored),
        ],
    );
}

#[test]
fn lengths_in_a_scene_of_nanometres() {
    let water = |comment: &str, size: f64| format!("3\n{comment}\nO 0 0 0\nH {size} 0 0\nH 0 {size} 0\n");
    let cell = |edges: &str, atoms: &[&str]| format!("{}\nLattice=\"{edges}\"\n{}\n", atoms.len(), atoms.join("\n"));
    let small: fn(&Found) -> bool = |found| near(found.system.state.positions.last().unwrap().y, 0.1);
    check(
        Units::Md,
        [
            (
                "vel",
                with("vel:R:3", "0.003 0 0"),
                Kept(|found| near(speed(found), 0.3) && near(found.system.state.bounds.lengths.x, 1.0)),
            ),
            (
                "momenta",
                with("momenta:R:3", "63.546 0 0"),
                Kept(|found| near(speed(found), 9.822_695) && near(found.system.state.positions[0].x, 0.1)),
            ),
            ("fcc", cell("0 1.805 1.805 1.805 0 1.805 1.805 1.805 0", &["Cu 0 0 0"]), Refused("add `Units=")),
            ("bcc", cell("2.87 0 0 0 2.87 0 0 0 2.87", &["Fe 0 0 0", "Fe 1.435 1.435 1.435"]), Refused("add `Units=")),
            (
                "diamond",
                cell("0 2.7 2.7 2.7 0 2.7 2.7 2.7 0", &["Si 0 0 0", "Si 1.35 1.35 1.35"]),
                Refused("add `Units="),
            ),
            ("an atom in nanometres", cell("3 0 0 0 3 0 0 0 3", &["C 1 0.1 1"]), Kept(small)),
            ("a pair in nanometres", cell("3 0 0 0 3 0 0 0 3", &["C 1 1.6 1", "C 1 0.1 1"]), Kept(small)),
            ("nanometres", water("", 0.1), Kept(small)),
            ("ångströms that are stated", water("Units=angstrom", 1.0), Kept(small)),
            ("ångströms that are not", water("", 1.0), Refused("add `Units=real`, `Units=metal` or `Units=md`")),
        ],
    );
}
