//! Random numbers that follow from the seed, the step and what they are for: Philox4x32-10 (Salmon et al. 2011).

use std::f64::consts::TAU;

use glam::DVec3;

use crate::cpu::{self, BATCH, math};

/// Keeps the streams of one step apart.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Velocity,
    Spin,
    Displacement,
    Turn,
    Pair,
    Thermostat,
    Barostat,
}

/// The random numbers of one step.
#[derive(Clone, Copy)]
pub(super) struct Random {
    pub seed: u64,
    pub step: u64,
}

impl Random {
    #[inline(always)]
    fn bits(self, purpose: Purpose, first: u32, second: u32) -> [u32; 4] {
        let high = ((self.step >> 32) as u32) << 8 | purpose as u32;
        philox([first, second, self.step as u32, high], [self.seed as u32, (self.seed >> 32) as u32])
    }

    fn uniforms(self, purpose: Purpose, [first, second]: [usize; 2]) -> [f64; 4] {
        self.bits(purpose, first as u32, second as u32).map(uniform)
    }

    /// [`normal`](Self::normal) for each lane of the two `indices`.
    pub fn fill_normal(self, purpose: Purpose, indices: &[[u32; BATCH]; 2], results: &mut [f64]) {
        cpu::vectorized(
            #[inline(always)]
            move || {
                for (result, (&first, &second)) in results.iter_mut().zip(indices[0].iter().zip(&indices[1])) {
                    let [size, angle, ..] = self.bits(purpose, first, second);
                    *result = box_muller(uniform(size), uniform(angle))[0];
                }
            },
        );
    }

    /// Changes each of `vectors`, given its index and its [`normals`](Self::normals).
    pub fn update(self, purpose: Purpose, vectors: &mut [DVec3], change: impl Fn(usize, &mut DVec3, DVec3) + Sync) {
        cpu::map(cpu::pieces(vectors), |(start, piece)| {
            let mut noise = [[0.0; BATCH]; 3];
            for (first, batch) in (start..).step_by(BATCH).zip(piece.chunks_mut(BATCH)) {
                self.fill_normals(purpose, first as u32, batch.len(), &mut noise);
                for (lane, vector) in batch.iter_mut().enumerate() {
                    change(first + lane, vector, DVec3::new(noise[0][lane], noise[1][lane], noise[2][lane]));
                }
            }
        });
    }

    fn fill_normals(self, purpose: Purpose, first: u32, lanes: usize, [x, y, z]: &mut [[f64; BATCH]; 3]) {
        cpu::vectorized(
            #[inline(always)]
            move || {
                // Short loops let the processor overlap the long chains of several lanes.
                let (mut bits, lanes) = ([[0; BATCH]; 4], lanes.min(BATCH));
                for (lane, index) in (0..lanes).map(|lane| (lane, first.wrapping_add(lane as u32))) {
                    [bits[0][lane], bits[1][lane], bits[2][lane], bits[3][lane]] = self.bits(purpose, index, 0);
                }
                for lane in 0..lanes {
                    [x[lane], y[lane]] = box_muller(uniform(bits[0][lane]), uniform(bits[1][lane]));
                }
                for lane in 0..lanes {
                    z[lane] = box_muller(uniform(bits[2][lane]), uniform(bits[3][lane]))[0];
                }
            },
        );
    }

    /// One standard normal number.
    pub fn normal(self, purpose: Purpose, indices: [usize; 2]) -> f64 {
        let [size, angle, ..] = self.uniforms(purpose, indices);
        box_muller(size, angle)[0]
    }

    /// Three standard normal numbers.
    pub fn normals(self, purpose: Purpose, index: usize) -> DVec3 {
        let [a, b, c, d] = self.uniforms(purpose, [index, 0]);
        let [x, y] = box_muller(a, b);
        DVec3::new(x, y, box_muller(c, d)[0])
    }

    /// The sum of the squares of `count` normal numbers, by Marsaglia and Tsang's method for the gamma distribution.
    pub fn chi_squared(self, purpose: Purpose, count: f64) -> f64 {
        if count < 2.0 {
            return count * self.normal(purpose, [0, 1]).powi(2);
        }
        let shape = count / 2.0 - 1.0 / 3.0;
        let attempt = |number: usize| {
            let [size, angle, chance, _] = self.uniforms(purpose, [number, 1]);
            let normal = box_muller(size, angle)[0];
            let cube = (1.0 + normal / (9.0 * shape).sqrt()).powi(3);
            let accepted = cube > 0.0 && chance.ln() < 0.5 * normal * normal + shape * (1.0 - cube + cube.ln());
            accepted.then_some(2.0 * shape * cube)
        };
        // Nineteen attempts in twenty succeed.
        (0..64).find_map(attempt).unwrap_or(count)
    }
}

/// A number between 0 and 1, without either end.
#[inline(always)]
fn uniform(bits: u32) -> f64 {
    (f64::from(bits) + 0.5) / (1u64 << 32) as f64
}

#[inline(always)]
fn box_muller(size: f64, angle: f64) -> [f64; 2] {
    let (radius, [sine, cosine]) = ((-2.0 * math::ln(size)).sqrt(), math::sin_cos(TAU * angle));
    [radius * cosine, radius * sine]
}

#[inline(always)]
fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let (first, second) = (u64::from(counter[0]) * 0xD251_1F53, u64::from(counter[2]) * 0xCD9E_8D57);
        let (high_first, high_second) = ((first >> 32) as u32, (second >> 32) as u32);
        counter = [high_second ^ counter[1] ^ key[0], second as u32, high_first ^ counter[3] ^ key[1], first as u32];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    counter
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn philox_gives_the_published_answers() {
        assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
        assert_eq!(philox([u32::MAX; 4], [u32::MAX; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    }

    #[test]
    fn chi_squared_has_its_mean_and_variance() {
        for count in [1.0, 2.0, 3.0, 500.0] {
            let draws = (0..40_000).map(|step| Random { seed: 7, step }.chi_squared(Purpose::Thermostat, count));
            let (sum, squares) = draws.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + (x - count).powi(2)));
            assert!((sum / 40_000.0 / count - 1.0).abs() < 0.03, "{count}");
            assert!((squares / 40_000.0 / (2.0 * count) - 1.0).abs() < 0.08, "{count}");
        }
    }
}
