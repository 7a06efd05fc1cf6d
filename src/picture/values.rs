//! The number behind each particle's colour, where the particles themselves do not hold it.

use super::appearance::largest_sigma;
use super::{ColorBy, Look};
use crate::error::{Error, Result, suggestion};
use crate::gpu::shaders::picture::buffers::VALUES;
use crate::gpu::{Buffer, Context};
use crate::measure::{CrystalOrder, Label, PerParticle, Snapshot, Surroundings, count_each};
use crate::simulation::Simulation;
use crate::system::System;

/// The value that stands for no molecule and no cluster.
const GREY: f32 = -1.0;

/// What [`ColorBy::Attribute`] can show.
pub(crate) fn attribute_names(system: &System) -> impl Iterator<Item = &str> {
    system.particles.attributes.keys().map(String::as_str).chain(["charge", "mass"])
}

pub(crate) fn attribute<'a>(system: &'a System, name: &str) -> Result<&'a [f64]> {
    match (system.particles.attribute(name), name) {
        (Some(values), _) => Ok(values),
        (None, "charge") => Ok(&system.particles.charges),
        (None, "mass") => Ok(&system.particles.masses),
        (None, _) => {
            let advice = suggestion(name, attribute_names(system));
            Err(Error::input(format!("the particles have no attribute `{name}` to colour by{advice}")))
        }
    }
}

/// The values of one colouring, for one set of particles.
pub(super) struct Values {
    buffer: Buffer<f32>,
    measure: Measure,
}

/// What has to be measured for each picture.
enum Measure {
    Nothing,
    Order(Box<CrystalOrder>),
    Structure(Box<Surroundings>),
    Clusters(Box<Surroundings>),
}

impl Values {
    pub fn new(context: &Context, simulation: &Simulation, look: &Look) -> Result<Self> {
        let (system, mut buffer) = (simulation.description(), Buffer::new(VALUES));
        let lasting: Vec<f32> = match look.color_by {
            ColorBy::Molecule => {
                system.particles.molecules.iter().map(|&id| if id == 0 { GREY } else { hue(id) }).collect()
            }
            ColorBy::Attribute => attribute(system, &look.attribute)?.iter().map(|&value| value as f32).collect(),
            _ => Vec::new(),
        };
        buffer.upload(context, &lasting)?;
        let measure = match look.color_by {
            _ if system.is_empty() => Measure::Nothing,
            ColorBy::Order => Measure::Order(CrystalOrder::new(system).into()),
            ColorBy::Structure => Measure::Structure(Surroundings::new(system, None, Label::Structure)?.into()),
            ColorBy::Cluster => {
                let cutoff = look.cluster_cutoff.unwrap_or_else(|| first_shell(simulation));
                Measure::Clusters(Surroundings::new(system, None, Label::Cluster(cutoff))?.into())
            }
            _ => Measure::Nothing,
        };
        Ok(Self { buffer, measure })
    }

    /// The values at the present step, by index.
    pub fn take(&mut self, context: &Context, simulation: &mut Simulation) -> Result<wgpu::Buffer> {
        let values = match &mut self.measure {
            Measure::Nothing => return Ok(self.buffer.raw().clone()),
            Measure::Order(order) => {
                let cutoff = first_shell(simulation);
                match order.compute(&Snapshot::of(simulation)?, cutoff)? {
                    PerParticle::Gpu(buffer) => return Ok(buffer),
                    PerParticle::Cpu(values) => values,
                }
            }
            Measure::Structure(structure) => {
                structure.labels(&Snapshot::of(simulation)?)?.into_iter().map(|label| label as f32).collect()
            }
            Measure::Clusters(clusters) => {
                // A cluster is known by its first particle, and so keeps its hue for as long as it keeps that.
                let firsts = clusters.labels(&Snapshot::of(simulation)?)?;
                let sizes = count_each(&firsts, firsts.len());
                firsts.iter().map(|&first| if sizes[first as usize] > 1 { hue(first.into()) } else { GREY }).collect()
            }
        };
        self.buffer.upload(context, &values).map(|()| self.buffer.raw().clone())
    }
}

/// Golden-ratio steps round the colour wheel keep neighbouring numbers apart.
fn hue(number: u64) -> f32 {
    (number as f64 * 0.618_034).fract() as f32
}

/// A distance that takes in a particle's nearest neighbors.
fn first_shell(simulation: &Simulation) -> f64 {
    let system = simulation.description();
    let spacing =
        (simulation.bounds().volume(system.dimensions) / system.len() as f64).powf(1.0 / system.dimensions as f64);
    // Clusters in a roomy box are closer packed than its density suggests.
    largest_sigma(system).map_or(f64::MAX, |sigma| 1.45 * sigma).min(1.38 * spacing)
}
