//! The mean squared displacement since the first sample.

use glam::{DVec3, IVec3};

use super::program::{Parameters, columns};
use super::sampler::Gauge;
use super::snapshot::{Members, Snapshot, columns_by_part};
use super::sums::{Sums, Terms};
use crate::error::Result;
use crate::system::{Selection, SimulationBox, State, System};

pub(super) struct Displacement {
    sums: Sums,
    names: Vec<String>,
    particles: usize,
    /// The box, positions and images at the first sample.
    start: Option<State>,
}

impl Displacement {
    pub fn new(system: &System, selection: Option<Selection>) -> Result<Self> {
        let Members { items, names, .. } = Members::new(system, selection)?;
        let sums = Sums::new(names.len(), items.into_iter().map(|item| (item[1] as usize, item)));
        Ok(Self { sums, names, particles: system.len(), start: None })
    }
}

/// Each particle as the `Start` of `shaders/measure/sums.wgsl`.
fn packed(start: &State) -> Vec<[[u32; 4]; 2]> {
    let pack = |(position, image): (&DVec3, &IVec3)| {
        [bytemuck::cast((position - start.bounds.origin).as_vec3().extend(0.0)), bytemuck::cast(image.extend(0))]
    };
    start.positions.iter().zip(&start.images).map(pack).collect()
}

impl Gauge for Displacement {
    fn columns(&self) -> Vec<String> {
        [columns_by_part("msd", &self.names), ["x_squared", "y_squared", "z_squared"].map(String::from).to_vec()]
            .concat()
    }

    fn averaged_columns(&self) -> usize {
        0
    }

    fn needs_state(&self) -> bool {
        self.start.is_none()
    }

    fn read(&mut self, snapshot: &Snapshot) -> Result<Vec<f64>> {
        let means = match snapshot {
            Snapshot::Gpu(snapshot) => {
                let start = self.start.as_ref().expect("the first sample is of a state");
                let parameters = Parameters {
                    edge_change: columns(snapshot.bounds.edges() - start.bounds.edges()),
                    origin_change: (snapshot.bounds.origin - start.bounds.origin).as_vec3().to_array(),
                    ..Parameters::new(&snapshot.bounds)
                };
                self.sums
                    .on_gpu(snapshot, parameters, "displacements", |program| program.upload("starts", &packed(start)))?
            }
            Snapshot::Cpu(state) => {
                let start = &*self.start.get_or_insert_with(|| State {
                    positions: state.positions.clone(),
                    images: state.images.clone(),
                    ..State::new(state.bounds)
                });
                self.sums.on_cpu(|[index, _]| {
                    let moved = state.unwrapped(index as usize) - start.unwrapped(index as usize);
                    [moved.x.powi(2), moved.y.powi(2), moved.z.powi(2), 0.0, 0.0, 0.0, 0.0, 0.0]
                })
            }
        };
        Ok([means.by_part(|squares: &Terms| squares[..3].iter().sum()), means.all[..3].to_vec()].concat())
    }

    fn save(&self) -> Vec<f64> {
        let Some(State { bounds, positions, images, .. }) = &self.start else { return Vec::new() };
        let vectors = [bounds.origin, bounds.lengths, bounds.tilt].into_iter().chain(positions.iter().copied());
        vectors.chain(images.iter().map(|image| image.as_dvec3())).flat_map(|vector| vector.to_array()).collect()
    }

    fn restore(&mut self, saved: &[f64]) -> bool {
        let vectors: Vec<DVec3> = saved.chunks_exact(3).map(DVec3::from_slice).collect();
        let [origin, lengths, tilt, ref rest @ ..] = vectors[..] else { return saved.is_empty() };
        let (positions, images) = rest.split_at(rest.len() / 2);
        self.start = Some(State {
            positions: positions.to_vec(),
            images: images.iter().map(|image| image.as_ivec3()).collect(),
            ..State::new(SimulationBox { origin, tilt, ..SimulationBox::new(lengths) })
        });
        rest.len() == 2 * self.particles
    }
}
