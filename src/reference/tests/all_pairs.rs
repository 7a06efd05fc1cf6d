//! Forces from two loops over all particles and one over images, with no list, no batch and no mesh.

use std::collections::HashMap;
use std::f64::consts::{FRAC_2_SQRT_PI, PI, TAU};

use glam::{DVec3, IVec3};

use super::{alloy, controls, coulomb, formula, lattice, table};
use crate::backend::{Backend, Request};
use crate::expression::Law;
use crate::reference::Reference;
use crate::reference::tensor::Tensor;
use crate::system::*;

/// One particle's view of an image of another.
struct Neighbor {
    other: usize,
    separation: DVec3,
    /// For pair forces and for Coulomb's.
    weights: [f64; 2],
}

/// For each particle, every image within the cutoff, and the nearest image of each special partner.
fn neighbors(system: &System) -> Vec<Vec<Neighbor>> {
    let (state, bounds, cutoff) = (&system.state, system.state.bounds, system.cutoff());
    let specials: HashMap<_, _> =
        system.special_pairs().iter().map(|pair| (pair.atoms, [pair.pair, pair.coulomb])).collect();
    // Nearest images are chosen along z, then y, then x, so each edge needs to cover the cutoff along its own axis.
    let along = |axis: usize, from: DVec3| {
        let reach = |sign: f64| (sign * cutoff - from[axis]) / bounds.lengths[axis];
        let counts = if bounds.periodic[axis] { reach(-1.0).ceil() as i32..=reach(1.0).floor() as i32 } else { 0..=0 };
        counts.map(move |count| bounds.unwrap(from, IVec3::AXES[axis] * count))
    };
    let around = |index: usize| {
        let mut found = Vec::new();
        for other in 0..system.len() {
            let nearest = bounds.nearest(state.positions[index] - state.positions[other]);
            let special = specials.get(&[index.min(other) as u32, index.max(other) as u32]);
            found.extend(special.map(|&weights| Neighbor { other, separation: nearest, weights }));
            for separation in along(2, nearest).flat_map(|from| along(1, from)).flat_map(|from| along(0, from)) {
                if separation.length() < cutoff && !(separation == nearest && (special.is_some() || other == index)) {
                    found.push(Neighbor { other, separation, weights: [1.0; 2] });
                }
            }
        }
        found
    };
    (0..system.len()).map(around).collect()
}

/// Each particle's force, energy and virial.
type Expected = Vec<(DVec3, f64, Tensor)>;

/// The energy of a pair and its slope, from the two particles, their distance and their weights.
type PairLaw<'a> = Box<dyn Fn([usize; 2], f64, [f64; 2]) -> [f64; 2] + 'a>;

fn all_pairs(system: &System) -> Expected {
    let (neighbors, mut expected) = (neighbors(system), vec![Default::default(); system.len()]);
    for force in &system.forces {
        let law = pair_law(system, &force.interaction, &neighbors, &mut expected);
        for (index, (force, energy, virial)) in expected.iter_mut().enumerate() {
            for &Neighbor { other, separation, weights } in &neighbors[index] {
                let [value, slope] = law([index, other], separation.length(), weights);
                let push = -slope * separation.normalize();
                (*force, *energy) = (*force + push, *energy + 0.5 * value);
                *virial += Tensor::outer(0.5 * separation, push);
            }
        }
    }
    expected
}

/// Adds what is no sum over pairs to `expected`, and gives the law of the rest.
fn pair_law<'a>(
    system: &'a System,
    interaction: &'a Interaction,
    neighbors: &[Vec<Neighbor>],
    expected: &mut Expected,
) -> PairLaw<'a> {
    let (species, charges) = (|index: usize| system.particles.species[index] as usize, &system.particles.charges);
    let cut = |r: f64, cutoff: f64, weight: f64, both: [f64; 2]| {
        if r < cutoff { both.map(|part| weight * part) } else { [0.0; 2] }
    };
    match interaction {
        Interaction::Pair(force) => {
            let law = Law::pair(force).unwrap();
            let constants =
                SpeciesPairs::from_fn(system.species.len(), |a, b| law.pair_constants(force.pairs.get(a, b)));
            Box::new(move |[a, b], r, [weight, _]| {
                let mut slope = [0.0];
                let energy = law.evaluate(&[r * r], constants.get(species(a), species(b)), &[], &mut slope);
                cut(r, force.pairs.get(species(a), species(b)).cutoff, weight, [energy, 2.0 * r * slope[0]])
            })
        }
        Interaction::Table(tables) => Box::new(move |[a, b], r, [weight, _]| {
            let table = tables.get(species(a), species(b));
            cut(r, table.cutoff, weight, [table.energy.evaluate(r)[0], -table.force.evaluate(r)[0]])
        }),
        Interaction::Eam(force) => {
            let density = move |from: usize, r: f64, weight: f64| {
                cut(r, force.cutoff, f64::from(weight != 0.0), force.density[species(from)].evaluate(r))
            };
            let embed = |(index, around): (usize, &Vec<Neighbor>)| {
                let sum =
                    around.iter().map(|near| density(near.other, near.separation.length(), near.weights[0])[0]).sum();
                let [energy, slope] = force.embedding[species(index)].evaluate(sum);
                expected[index].1 += energy;
                slope
            };
            let slopes: Vec<f64> = neighbors.iter().enumerate().map(embed).collect();
            Box::new(move |[a, b], r, [weight, _]| {
                let [scaled, slope] = force.scaled_pair.get(species(a), species(b)).evaluate(r);
                let embedding = slopes[a] * density(b, r, weight)[1] + slopes[b] * density(a, r, weight)[1];
                cut(r, force.cutoff, f64::from(weight != 0.0), [scaled / r, (slope - scaled / r) / r + embedding])
            })
        }
        Interaction::Coulomb(force) => {
            let terms = force.terms();
            expected.iter_mut().zip(charges).for_each(|(expected, charge)| expected.1 += terms.own * charge * charge);
            if force.has_mesh() {
                add_waves(system, terms.alpha, expected);
            }
            Box::new(move |[a, b], r, [_, weight]| {
                let (x, bare) = (terms.alpha * r, [1.0 / r, -1.0 / (r * r)]);
                let screened = [
                    libm::erfc(x) / r + terms.constant + terms.linear * r + terms.quadratic * r * r,
                    -(libm::erfc(x) + FRAC_2_SQRT_PI * x * (-x * x).exp()) / (r * r)
                        + terms.linear
                        + 2.0 * terms.quadratic * r,
                ];
                let both = [0, 1].map(|part| match force.method {
                    _ if terms.screened => screened[part] - (1.0 - weight) * bare[part],
                    CoulombMethod::ReactionField { .. } if weight != 1.0 => weight * bare[part],
                    _ => weight * screened[part],
                });
                let cutoff = if force.has_mesh() && weight != 1.0 { f64::INFINITY } else { force.cutoff };
                cut(r, cutoff, charges[a] * charges[b], both)
            })
        }
        other => panic!("{other:?}"),
    }
}

/// Ewald's sum over waves, and the neutralising background.
fn add_waves(system: &System, alpha: f64, expected: &mut Expected) {
    let (bounds, charges) = (system.state.bounds, &system.particles.charges);
    let (reciprocal, volume) = (bounds.edges().inverse().transpose() * TAU, bounds.volume(3));
    let span = |axis: usize| {
        let most = (11.0 * alpha * bounds.edges().col(axis).length() / TAU) as i32;
        -most..=most
    };
    let numbers = span(0).flat_map(|x| span(1).flat_map(move |y| span(2).map(move |z| IVec3::new(x, y, z))));
    for wave in numbers.filter(|&number| number != IVec3::ZERO).map(|number| reciprocal * number.as_dvec3()) {
        let (squared, width) = (wave.length_squared(), 0.25 / (alpha * alpha));
        let factor = 4.0 * PI / volume * (-squared * width).exp() / squared;
        let phases: Vec<(f64, f64)> =
            system.state.positions.iter().map(|position| wave.dot(*position).sin_cos()).collect();
        let sum =
            |part: fn(&(f64, f64)) -> f64| phases.iter().zip(charges).map(|(phase, q)| q * part(phase)).sum::<f64>();
        let (sines, cosines) = (sum(|phase| phase.0), sum(|phase| phase.1));
        let strain = Tensor::IDENTITY + Tensor::outer(wave, wave) * (-2.0 * (squared.recip() + width));
        for (((force, energy, virial), (sine, cosine)), charge) in expected.iter_mut().zip(phases).zip(charges) {
            let share = 0.5 * factor * charge * (cosine * cosines + sine * sines);
            *force += wave * factor * charge * (sine * cosines - cosine * sines);
            (*energy, *virial) = (*energy + share, *virial + strain * share);
        }
    }
    let background = -0.5 * PI / (volume * alpha * alpha) * charges.iter().sum::<f64>();
    for ((_, energy, virial), charge) in expected.iter_mut().zip(charges) {
        (*energy, *virial) = (*energy + background * charge, *virial + Tensor::IDENTITY * (background * charge));
    }
}

#[track_caller]
fn assert_agrees(reference: &mut Reference, tolerance: f64) {
    let expected = all_pairs(&reference.system);
    let (totals, all) =
        (reference.evaluate(Request::FORCES).unwrap(), reference.evaluate(Request::EVERYTHING).unwrap());
    assert_eq!((&totals.forces, &totals.energies, totals.virial), (&all.forces, &all.energies, all.virial));
    let (energies, virials): (Vec<f64>, Vec<Tensor>) = expected.iter().map(|atom| (atom.1, atom.2)).unzip();
    let components = |virials: &[Tensor]| virials.iter().flat_map(|virial| virial.0).collect::<Vec<f64>>();
    let flat = |forces: &[DVec3]| forces.iter().flat_map(|force| force.to_array()).collect::<Vec<f64>>();
    let forces: Vec<DVec3> = expected.iter().map(|atom| reference.flatten(atom.0)).collect();
    let count = expected.len() as f64;
    for (name, found, expected, terms, parts) in [
        ("forces", flat(&all.forces), flat(&forces), 1.0, flat(&forces)),
        ("energies", all.atom_energy, energies.clone(), 1.0, energies.clone()),
        ("virials", all.atom_virial.concat(), components(&virials), 1.0, components(&virials)),
        ("energy", vec![all.energies.iter().sum()], vec![energies.iter().sum()], count, energies),
        (
            "virial",
            all.virial.to_vec(),
            virials.iter().copied().sum::<Tensor>().0.to_vec(),
            count,
            components(&virials),
        ),
    ] {
        let scale = terms * (parts.iter().map(|part| part * part).sum::<f64>() / parts.len() as f64).sqrt();
        let error = found.iter().zip(&expected).map(|(found, expected)| (found - expected).abs()).fold(0.0, f64::max);
        assert!(found.len() == expected.len() && error < tolerance * scale, "{name}: {error:e} of {scale:e}");
    }
}

/// Checks the start, and then lists that have aged or been built anew in a box that strains.
#[track_caller]
fn assert_agrees_in_motion(system: &System, checks: u64, tolerance: f64) {
    let mut controls = controls(Dynamics::Nve);
    let lengths = system.state.bounds.lengths;
    controls.stage.deform = Some([-0.2 * lengths.x, 0.1 * lengths.y, 0.0, 0.3 * lengths.y, 0.0, 0.0]);
    let mut reference = Reference::new(system, &controls).unwrap();
    assert_agrees(&mut reference, tolerance);
    for _ in 0..checks {
        reference.advance(24 / checks).unwrap();
        assert_agrees(&mut reference, tolerance);
    }
    assert!((2..20).contains(&reference.statistics().rebuilds), "{}", reference.statistics().rebuilds);
}

#[test]
fn narrow_tilted_and_open_boxes() {
    let methods =
        [CoulombMethod::Cut, CoulombMethod::dsf(0.7), CoulombMethod::reaction_field(7.0), CoulombMethod::dsf(3.0)];
    for (periodic, method) in [[true; 3], [true, false, true], [false, true, true], [false; 3]].into_iter().zip(methods)
    {
        let (origin, lengths, tilt) = (DVec3::splat(-40.0), DVec3::new(2.4, 3.5, 7.0), DVec3::new(2.7, -1.1, 3.4));
        let mut system = lattice(SimulationBox { origin, lengths, tilt, periodic }, [2, 3, 6], 3);
        system.forces = vec![formula(3, 3.5), table(3, 1.9), alloy(3, 3.0), coulomb(3.2, method)];
        assert_agrees_in_motion(&system, 12, 1e-11);
    }
}

#[test]
fn many_blocks_of_one_species_and_of_several() {
    for species in [1, 3] {
        let bounds =
            SimulationBox { tilt: DVec3::new(3.0, -2.0, 1.0), ..SimulationBox::new(DVec3::new(16.0, 11.0, 10.0)) };
        let mut system = lattice(bounds, [13, 9, 8], species);
        system.forces = vec![
            formula(species, 2.5),
            table(species, 1.5),
            alloy(species, 2.4),
            coulomb(2.5, CoulombMethod::dsf(0.5)),
        ];
        assert_agrees_in_motion(&system, 2, 1e-11);
    }
}

#[test]
fn excluded_partners_with_near_and_far_indices() {
    // An index that is greater by 16 is that of the next particle along z.
    let mut system = lattice(SimulationBox::new(DVec3::new(6.0, 6.0, 36.0)), [4, 4, 36], 2);
    system.topology.exclusions = (0..500).map(|atom| [atom, atom + [4, 15, 16, 17, 32][atom as usize % 5]]).collect();
    system.special_bonds = SpecialBonds { pair: [0.0; 3], coulomb: [0.0; 3] };
    system.forces = vec![formula(2, 2.2), coulomb(2.2, CoulombMethod::dsf(0.5))];
    assert_agrees_in_motion(&system, 4, 1e-11);
}

#[test]
fn a_plane() {
    let bounds = SimulationBox { periodic: [true, true, false], ..SimulationBox::new(DVec3::new(9.0, 130.0, 1.0)) };
    let mut system = System { dimensions: 2, forces: vec![formula(2, 1.8)], ..lattice(bounds, [8, 110, 1], 2) };
    let State { positions, velocities, .. } = &mut system.state;
    positions.iter_mut().chain(velocities).for_each(|vector| vector.z = 0.0);
    assert_agrees_in_motion(&system, 2, 1e-11);
}

#[test]
fn drops_that_are_far_apart() {
    for (side, periodic, tolerance) in [(1e3, true, 1e-10), (3e5, false, 1e-8)] {
        let mut system = lattice(SimulationBox::new(DVec3::splat(10.0)), [9, 9, 9], 2);
        system.state.bounds = SimulationBox { periodic: [periodic; 3], ..SimulationBox::new(DVec3::splat(side)) };
        for (index, position) in system.state.positions.iter_mut().enumerate() {
            *position += side * DVec3::new(0.4, -0.3, 0.35) * [0.0, 1.0, 0.0, -0.7, 0.0][index / 150];
        }
        system.forces = vec![formula(2, 2.0)];
        assert_agrees(&mut Reference::new(&system, &controls(Dynamics::Nve)).unwrap(), tolerance);
    }
}

#[test]
fn more_sites_than_16_bits_can_number() {
    let mut system = lattice(SimulationBox::new(DVec3::new(1.0, 1.1, 1.2)), [2, 2, 3], 2);
    system.forces = vec![formula(2, 14.0)];
    let mut reference = Reference::new(&system, &controls(Dynamics::Nve)).unwrap();
    assert_agrees(&mut reference, 1e-9);
    assert!(reference.field.neighbors.blocks[0].indices.len() > 1 << 16);
}

#[test]
fn the_mesh_gives_ewalds_sum() {
    // Its sides have odd and even numbers of points.
    for lengths in [DVec3::new(3.4, 3.2, 4.3), DVec3::new(4.0, 3.6, 3.3)] {
        let mut system =
            lattice(SimulationBox { tilt: DVec3::new(0.6, -0.4, 0.9), ..SimulationBox::new(lengths) }, [3, 3, 3], 2);
        system.forces = vec![coulomb(3.0, CoulombMethod::pme(1e-7))];
        assert_agrees_in_motion(&system, 1, 1e-6);
    }
}
