//! Every image of every particle within reach of each particle.
//!
//! However tilted a box is, the upright brick lx × ly × lz holds exactly one image of each point. The search surrounds
//! that brick with further images and sorts them all into cubic cells, of which only the occupied ones cost anything.

use glam::{DMat3, DVec3, I64Vec3, IVec3};
use rayon::prelude::*;

use super::for_each_index;
use crate::system::{SimulationBox, State};

/// The margin of the list, as a part of the cutoff.
const SKIN: f64 = 0.12;

/// An image of a particle.
#[derive(Clone, Copy)]
struct Image {
    index: u32,
    /// Edges to add to its unwrapped position. Wrapping a particle does not change it.
    shift: IVec3,
}

/// A full list, whose rows are in an order that does not depend on when it was built.
#[derive(Default)]
pub(super) struct Neighbors {
    rows: Vec<Vec<Image>>,
    /// The reach, box, positions and images of the last build.
    built: Option<(f64, SimulationBox, Vec<DVec3>, Vec<IVec3>)>,
    pub builds: u64,
}

impl Neighbors {
    /// Makes sure that the list holds every pair closer than `cutoff`.
    pub fn update(&mut self, state: &State, cutoff: f64) {
        if cutoff == 0.0 {
            (self.rows, self.built) = (Vec::new(), None);
        } else if self.complete_within(state) < cutoff {
            let reach = cutoff * (1.0 + SKIN);
            self.rows = Vec::new();
            self.rows = search(state, reach);
            self.built = Some((reach, state.bounds, state.positions.clone(), state.images.clone()));
            self.builds += 1;
        }
    }

    /// The index of each neighbor of a particle, and the vector from that neighbor to the particle.
    pub fn of<'a>(&'a self, state: &'a State, index: usize) -> impl Iterator<Item = (usize, DVec3)> + 'a {
        let (edges, position, image) = (state.bounds.edges(), state.positions[index], state.images[index]);
        self.rows.get(index).into_iter().flatten().map(move |neighbor| {
            let other = neighbor.index as usize;
            let shift = image.wrapping_sub(state.images[other]).wrapping_sub(neighbor.shift);
            (other, position - state.positions[other] + edges * shift.as_dvec3())
        })
    }

    pub fn bytes(&self) -> usize {
        self.rows.iter().map(|row| size_of_val(row) + size_of_val(&row[..])).sum()
    }

    /// A distance under which no pair is missing, given how far the box has strained and the particles have moved.
    fn complete_within(&self, state: &State) -> f64 {
        let Some((reach, bounds, positions, images)) = &self.built else { return 0.0 };
        let edges = state.bounds.edges();
        let deformation = edges * bounds.edges().inverse();
        let strain = (deformation - DMat3::IDENTITY).to_cols_array().iter().map(|part| part * part).sum::<f64>().sqrt();
        let displacements = (0..positions.len()).map(|index| {
            let crossed = edges * state.images[index].wrapping_sub(images[index]).as_dvec3();
            let carried = deformation * (positions[index] - bounds.origin);
            (state.positions[index] - state.bounds.origin + crossed - carried).length_squared()
        });
        reach * (1.0 - strain) - 2.0 * displacements.fold(0.0, f64::max).sqrt()
    }
}

fn search(state: &State, reach: f64) -> Vec<Vec<Image>> {
    let bounds = &state.bounds;
    let cell = |position: DVec3| (position / reach).floor().as_i64vec3();
    let order = |cell: I64Vec3| [cell.z, cell.y, cell.x];
    let start =
        |index: usize| (state.positions[index] - bounds.origin, state.images[index].wrapping_mul(IVec3::NEG_ONE));

    let mut points = Vec::new();
    for index in 0..state.positions.len() {
        images_near_brick(bounds, reach, 3, start(index), &mut |position, shift| {
            points.push((order(cell(position)), position, Image { index: index as u32, shift }));
        });
    }
    points.par_sort_unstable_by_key(|point| point.0);

    for_each_index(state.positions.len(), |index| {
        let (centre, own_shift) = image_in_brick(bounds, start(index));
        let mut row = Vec::new();
        for (y, z) in (-1..=1).flat_map(|y| (-1..=1).map(move |z| (y, z))) {
            let [first, last] = [-1, 1].map(|x| order(cell(centre).saturating_add(I64Vec3::new(x, y, z))));
            let line = points[points.partition_point(|point| point.0 < first)..].iter();
            for &(_, position, image) in line.take_while(|point| point.0 <= last) {
                let shift = image.shift.wrapping_sub(own_shift);
                if position.distance_squared(centre) < reach * reach
                    && (image.index as usize, shift) != (index, IVec3::ZERO)
                {
                    row.push(Image { shift, ..image });
                }
            }
        }
        row.sort_unstable_by_key(|image| (image.index, image.shift.to_array()));
        row.shrink_to_fit();
        row
    })
}

/// Moves a position, which is relative to the box's origin, by a number of one edge.
fn shifted(bounds: &SimulationBox, (position, shift): (DVec3, IVec3), axis: usize, count: f64) -> (DVec3, IVec3) {
    (position + bounds.edges().col(axis) * count, shift.wrapping_add(IVec3::AXES[axis] * count as i32))
}

fn image_in_brick(bounds: &SimulationBox, point: (DVec3, IVec3)) -> (DVec3, IVec3) {
    let periodic = (0..3).rev().filter(|&axis| bounds.periodic[axis]);
    periodic.fold(point, |point, axis| shifted(bounds, point, axis, -(point.0[axis] / bounds.lengths[axis]).floor()))
}

/// Visits the images within `reach` of the brick that differ along the first `axes` edges.
fn images_near_brick(
    bounds: &SimulationBox,
    reach: f64,
    axes: usize,
    point: (DVec3, IVec3),
    visit: &mut dyn FnMut(DVec3, IVec3),
) {
    let Some(axis) = (0..axes).rfind(|&axis| bounds.periodic[axis]) else { return visit(point.0, point.1) };
    let (place, length) = (point.0[axis], bounds.lengths[axis]);
    for count in ((-reach - place) / length).ceil() as i64..=((length + reach - place) / length).floor() as i64 {
        images_near_brick(bounds, reach, axis, shifted(bounds, point, axis, count as f64), visit);
    }
}

#[cfg(test)]
mod tests {
    use super::super::random::{Purpose, Random};
    use super::*;

    /// The number of images within the cutoff of particle 0, and the sum of their distances.
    fn by_brute_force(state: &State, cutoff: f64) -> (usize, f64) {
        let span = |axis: usize| if state.bounds.periodic[axis] { -14..=14 } else { 0..=0 };
        let shifts = span(0).flat_map(|x| span(1).flat_map(move |y| span(2).map(move |z| IVec3::new(x, y, z))));
        let images = shifts.flat_map(|shift| state.positions.iter().map(move |&at| state.bounds.unwrap(at, shift)));
        tally(images.map(|image| image.distance(state.positions[0])).filter(|&distance| distance > 0.0), cutoff)
    }

    fn tally(distances: impl Iterator<Item = f64>, cutoff: f64) -> (usize, f64) {
        distances.filter(|&distance| distance < cutoff).fold((0, 0.0), |(count, sum), r| (count + 1, sum + r))
    }

    #[test]
    fn misses_no_image_as_narrow_tilted_and_open_boxes_strain() {
        for (seed, periodic) in
            [[true; 3], [true, false, true], [false, true, true], [false; 3]].into_iter().enumerate()
        {
            let draw = |step, index| Random { seed: seed as u64, step }.normals(Purpose::Velocity, index);
            let (origin, lengths, tilt) = (DVec3::splat(-40.0), DVec3::new(2.0, 3.0, 7.0), DVec3::new(2.7, -1.1, 3.4));
            let mut state = State::new(SimulationBox { origin, lengths, tilt, periodic });
            state.positions = (0..12).map(|index| origin + draw(0, index)).collect();
            state.images = vec![IVec3::ZERO; 12];
            let mut neighbors = Neighbors::default();
            for step in 1..=12 {
                state.bounds.lengths *= 0.995;
                state.bounds.tilt.x += 0.01;
                for index in 0..12 {
                    let (position, image) = state.bounds.wrap(state.positions[index] + 0.02 * draw(step, index));
                    (state.positions[index], state.images[index]) = (position, state.images[index] + image);
                }
                neighbors.update(&state, 3.5);
                let found = tally(neighbors.of(&state, 0).map(|(_, separation)| separation.length()), 3.5);
                let expected = by_brute_force(&state, 3.5);
                assert!(found.0 == expected.0 && (found.1 - expected.1).abs() < 1e-9, "{found:?} {expected:?}");
            }
            assert!(neighbors.builds < 12);
        }
    }
}
