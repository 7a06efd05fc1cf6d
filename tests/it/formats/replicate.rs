//! Copies of molecules that cross the faces of the box.

use jostle::formats::{self, ReadOptions, Structure};
use jostle::glam::{DVec3, IVec3};
use jostle::system::{BondedForce, BondedLaw, Force, Interaction, Particle, SimulationBox, Species, System, Units};

use super::{Folder, assert_refused, parse};

/// A chain of `beads` along x that starts near a corner of a tilted box 6 wide, with or without image flags.
fn chain(beads: u32, step: DVec3, closed: bool, flags: bool) -> Structure {
    let mut bounds = SimulationBox::new(DVec3::splat(6.0));
    bounds.tilt = DVec3::new(2.0, -1.0, 1.5);
    let mut system = System::new(Units::Lj, bounds);
    system.species.push(Species::new("1", 1.0));
    for bead in 0..beads {
        let (position, image) = bounds.wrap(DVec3::splat(5.2) + f64::from(bead) * step);
        let mut particle = Particle::new(0, position);
        particle.molecule = 1;
        system.add_particle(particle);
        system.state.images[bead as usize] = if flags { image } else { IVec3::ZERO };
        if closed || bead + 1 < beads {
            system.topology.bonds.push("1", [(bead + 1) % beads, bead]);
        }
        if closed || bead + 2 < beads {
            system.topology.angles.push("1", [bead, (bead + 1) % beads, (bead + 2) % beads]);
        }
    }
    formats::read(Folder::new().write("a.data", &[system]), &ReadOptions::default()).unwrap()
}

fn assert_links(system: &System, length: f64) {
    let arms = system.topology.angles.atoms.iter().flat_map(|&[a, b, c]| [[a, b], [b, c]]);
    for [a, b] in system.topology.bonds.atoms.iter().copied().chain(arms) {
        let link = system.state.positions[a as usize] - system.state.positions[b as usize];
        assert!((system.state.bounds.nearest(link).length() - length).abs() < 1e-12);
    }
}

#[test]
fn molecules_stay_whole_with_or_without_image_flags() {
    let step = DVec3::new(0.8, 0.6, 0.0);
    for flags in [true, false] {
        let mut tiled = chain(15, step, false, flags);
        tiled.replicate([3, 2, 2]).unwrap();
        let system = &tiled.system;
        assert_eq!((system.particles.ids.last(), system.topology.bonds.atoms.len()), (Some(&180), 12 * 14));
        assert_eq!(system.state.bounds.tilt, DVec3::new(4.0, -2.0, 3.0));
        assert_links(system, 1.0);
        for &[a, b] in &system.topology.bonds.atoms {
            assert_eq!(system.particles.molecules[a as usize], u64::from(b / 15 + 1));
            assert!((system.state.unwrapped(a as usize) - system.state.unwrapped(b as usize)).abs_diff_eq(step, 1e-12));
        }
    }
}

#[test]
fn a_chain_that_is_bonded_to_its_own_image_runs_through_every_copy() {
    let mut tiled = chain(6, DVec3::X, true, false);
    tiled.replicate([4, 2, 1]).unwrap();
    assert_eq!(tiled.system.topology.bonds.atoms.len(), 48);
    assert_links(&tiled.system, 1.0);
    assert_refused(tiled.replicate([100_000; 3]), None, "more than the limit");
}

#[test]
fn ids_that_count_from_zero_stay_distinct() {
    let mut pair =
        parse("a.xyz", "2\nLattice=\"9 0 0 0 9 0 0 0 9\" Properties=id:I:1:pos:R:3\n0 1 1 1\n1 2 2 2\n").unwrap();
    pair.replicate([2, 1, 1]).unwrap();
    assert_eq!((pair.system.particles.ids, pair.system.particles.molecules), (vec![0, 1, 2, 3], vec![0; 4]));
}

#[test]
fn what_cannot_be_tiled_is_refused() {
    assert_refused(parse("a.xyz", "1\n\nC 0 0 0\n").unwrap().replicate([2, 1, 1]), None, "no box");
    let mut tethered = chain(3, DVec3::X, false, true);
    let mut tether = BondedForce::new(1, BondedLaw::Formula("x1^2".into()), &[]);
    tether.anchored = true;
    tethered.system.forces.push(Force::new("tether", Interaction::Bonded(tether)));
    assert_refused(tethered.replicate([2, 1, 1]), None, "`tether` reads coordinates");
}

#[test]
fn a_term_that_is_not_periodic_must_span_less_than_half_the_box() {
    let tile = |atoms: [u32; 2]| {
        let mut structure = chain(6, DVec3::X, false, true);
        let mut spring = BondedForce::new(2, BondedLaw::Formula("distance(p1, p2)".into()), &[]);
        (spring.periodic, spring.atoms, spring.rows, spring.term_rows) = (false, atoms.into(), vec![vec![]], vec![0]);
        structure.system.forces.push(Force::new("spring", Interaction::Bonded(spring)));
        structure.replicate([2, 1, 1]).map(|()| structure.system)
    };
    let system = tile([0, 2]).unwrap();
    let Interaction::Bonded(spring) = &system.forces[0].interaction else { panic!() };
    assert_eq!(spring.atoms, [0, 2, 6, 8]);
    assert!((system.state.unwrapped(6).distance(system.state.unwrapped(8)) - 2.0).abs() < 1e-12);
    assert_refused(tile([0, 5]), None, "more than half the box");
}
