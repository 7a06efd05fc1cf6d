//! The reciprocal part of smooth particle-mesh Ewald (Essmann et al. 1995), with its neutralising background.
//!
//! The splines are of so high an order that the error of the whole sum is that of its real-space part.

mod charges;
mod fourier;
mod stencil;
mod waves;

use glam::{DMat3, DVec3};
use rustfft::num_complex::Complex64;

use self::charges::Charges;
use self::fourier::{BUNDLE, Fourier};
use self::stencil::ORDER;
use self::waves::Waves;
use super::sums::{Detail, Share, Source};
use crate::cpu;
use crate::error::{Error, Result};
use crate::reference::Outcome;
use crate::reference::stopwatch::Stopwatch;
use crate::reference::tensor::Tensor;
use crate::system::{CoulombForce, CoulombMethod, Failure, Fault, SimulationBox, System};

pub(super) struct Mesh {
    alpha: f64,
    /// The most distance between points.
    spacing: f64,
    net_charge: f64,
    /// For the box of the last evaluation.
    grid: Option<Grid>,
    charges: Charges,
    /// What the charges last gathered.
    gathered: Vec<(f64, DVec3)>,
    /// From the slopes that a charge gathers to its force.
    to_force: DMat3,
}

struct Grid {
    fourier: Fourier,
    waves: Waves,
    /// Padded planes: of the charges, and then of their potential.
    planes: Vec<f64>,
    /// The spectrum of each plane of charges.
    spectra: Vec<Complex64>,
    /// The spectra of the potential, by bundle of lines.
    bundles: Vec<Complex64>,
}

impl Mesh {
    /// `None` if the force has none.
    pub fn new(system: &System, force: &CoulombForce) -> Result<Option<Self>> {
        /// The arrays of a [`Grid`], with room for padding.
        const POINT_BYTES: f64 = 36.0;
        let CoulombMethod::Pme { tolerance } = force.method else { return Ok(None) };
        let alpha = force.terms().alpha;
        let spacing = tolerance.powf(1.0 / ORDER as f64).min(0.4) / alpha;
        let too_large =
            || Error::input("the PME mesh would be too large; raise the cutoff or the tolerance, or shrink the box");
        let points: usize = sizes(&system.state.bounds, spacing).ok_or_else(too_large)?.iter().product();
        crate::system::ewald::check_grid_on_cpu(points as f64, POINT_BYTES, system.len())?;
        let (net_charge, (grid, charges, gathered, to_force)) =
            (system.particles.charges.iter().sum(), Default::default());
        Ok(Some(Self { alpha, spacing, net_charge, grid, charges, gathered, to_force }))
    }

    /// Keeps the forces and adds to the `shares`, of which a particle's energy is ½qφ. Gives the totals.
    pub fn evaluate(
        &mut self,
        system: &System,
        detail: Detail,
        shares: &mut [Share],
        watch: &mut Stopwatch,
    ) -> Outcome<Share> {
        let grid = self.take_grid(system)?;
        let (grid, charges) = (self.grid.insert(grid), &mut self.charges);
        charges.locate(system, &grid.fourier);
        let Grid { fourier, planes, spectra, .. } = grid;
        let tasks = planes.chunks_mut(fourier.padded_len()).zip(spectra.chunks_mut(fourier.lines())).enumerate();
        cpu::map(tasks, |(z, (plane, spectrum))| {
            charges.spread(z, fourier.stride(), plane);
            fourier.forward_plane(plane, spectrum);
        });
        watch.lap("pme spread");

        for component in (0..6).filter(|_| detail == Detail::PerAtom) {
            grid.convolve(Weighting::Virial(component));
            charges.gather(&grid.fourier, &grid.planes, &mut self.gathered);
            cpu::update(shares, |index, share| {
                share.virial.0[component] += charges.of(&self.gathered, index).map_or(0.0, |found| 0.5 * found.0);
            });
        }
        let mut total = grid.convolve(Weighting::Energy { with_totals: detail >= Detail::Virial });
        watch.lap("pme transform");
        charges.gather(&grid.fourier, &grid.planes, &mut self.gathered);
        let sizes = DVec3::from_array(grid.fourier.sizes.map(|size| size as f64));
        self.to_force = grid.waves.reciprocal * DMat3::from_diagonal(-sizes);
        watch.lap("pme gather");

        let energy = -0.5 * grid.waves.scale * grid.waves.width * self.net_charge;
        let background = Share { energy, virial: Tensor::IDENTITY * energy };
        total += background * self.net_charge;
        cpu::update(shares, |index, share| {
            *share += background * system.particles.charges[index];
            share.energy += charges.of(&self.gathered, index).map_or(0.0, |found| 0.5 * found.0);
        });
        Ok(total)
    }

    /// The grid for the present box, with as much of the last one as still fits.
    fn take_grid(&mut self, system: &System) -> Outcome<Grid> {
        let bounds = system.state.bounds;
        let sizes = sizes(&bounds, self.spacing).ok_or(Fault::new(Failure::Bounds, []))?;
        let waves = |fourier: &Fourier| Waves::new(fourier, bounds, self.alpha, system.units.coulomb());
        Ok(match self.grid.take().filter(|grid| grid.fourier.sizes == sizes) {
            Some(grid) if grid.waves.bounds == bounds => grid,
            Some(grid) => Grid { waves: waves(&grid.fourier), ..grid },
            None => {
                let fourier = Fourier::new(sizes);
                let spectra = vec![Complex64::default(); fourier.lines() * sizes[2]];
                let planes = vec![0.0; fourier.padded_len() * sizes[2]];
                Grid { waves: waves(&fourier), planes, bundles: spectra.clone(), spectra, fourier }
            }
        })
    }

    pub fn bytes(&self) -> usize {
        let of_grid =
            |grid: &Grid| 8 * (grid.planes.len() + grid.waves.influence.len()) + 2 * size_of_val(&grid.spectra[..]);
        self.grid.as_ref().map_or(0, of_grid) + self.charges.bytes() + size_of_val(&self.gathered[..])
    }
}

impl Source for Mesh {
    fn add_forces(&self, start: usize, forces: &mut [DVec3]) {
        for (index, force) in (start..).zip(forces) {
            *force += self.charges.of(&self.gathered, index).map_or(DVec3::ZERO, |found| self.to_force * found.1);
        }
    }
}

/// What a potential on the mesh is to give.
#[derive(Clone, Copy)]
enum Weighting {
    Energy {
        with_totals: bool,
    },
    /// One component.
    Virial(usize),
}

impl Grid {
    /// Turns the spectra of the charges into planes of their potential.
    fn convolve(&mut self, weighting: Weighting) -> Share {
        let Self { fourier, waves, planes, spectra, bundles } = self;
        let depth = fourier.sizes[2];
        let totals = cpu::map(bundles.chunks_mut(BUNDLE * depth).enumerate(), |(number, bundle)| {
            fourier.filter_lines(spectra, number * BUNDLE, bundle, |lines| {
                let mut total = Share::default();
                for (line, values) in (number * BUNDLE..).zip(lines.chunks_exact_mut(depth)) {
                    let influence = &waves.influence[line * depth..][..depth];
                    let each = values.iter_mut().zip(influence).zip(waves.along(line));
                    match weighting {
                        Weighting::Energy { with_totals: false } => {}
                        Weighting::Energy { with_totals: true } => each.for_each(|((value, influence), wave)| {
                            let energy = 0.5 * waves.multiplicity(line) * influence * value.norm_sqr();
                            total += Share { energy, virial: waves.virial_per_energy(wave) * energy };
                        }),
                        Weighting::Virial(component) => {
                            each.for_each(|((value, _), wave)| *value *= waves.virial_per_energy(wave).0[component]);
                        }
                    }
                    values.iter_mut().zip(influence).for_each(|(value, influence)| *value *= influence);
                }
                total
            })
        });
        cpu::map(planes.chunks_mut(fourier.padded_len()).enumerate(), |(z, plane)| {
            let mut spectrum = Vec::with_capacity(fourier.lines());
            for bundle in bundles.chunks(BUNDLE * depth) {
                spectrum.extend_from_slice(&bundle[z * (bundle.len() / depth)..][..bundle.len() / depth]);
            }
            fourier.inverse_plane(&mut spectrum, plane);
        });
        totals.into_iter().sum()
    }
}

/// The points along each edge. `None` if they would not fit in memory.
fn sizes(bounds: &SimulationBox, spacing: f64) -> Option<[usize; 3]> {
    const MOST_POINTS: f64 = 5e8;
    let least = [0, 1, 2].map(|axis| (bounds.edges().col(axis).length() / spacing).ceil().max(ORDER as f64));
    (least.iter().product::<f64>() < MOST_POINTS).then(|| least.map(|least| smooth_size(least as usize)))
}

/// The first size from `least` on whose only prime factors are 2, 3 and 5.
fn smooth_size(least: usize) -> usize {
    const POWER_OF_30: u128 = 30u128.pow(26);
    (least..).find(|&size| POWER_OF_30.is_multiple_of(size as u128)).unwrap_or(least)
}
