//! How 1/r is shared between the sum over pairs and the grid.
//!
//! The grid takes Φ(r)/r, where Φ rises from 0 to 1 at the cutoff as the integral of a window. Ewald's window is a
//! Gaussian. The one with the narrowest spectrum is a prolate spheroidal function (Liang, Lu, Barnett, Greengard and
//! Jiang, 2025), and needs under half the grid points. Kaiser's, I₀(β√(1 − r²/cutoff²)), comes very close to it and has
//! closed forms on both sides. The pairs' part ends exactly at the cutoff, so all of the error is the grid's.

/// What a force asks of the sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::engine::forces) struct Splitting {
    pub cutoff: f64,
    pub tolerance: f64,
}

impl Splitting {
    /// The window's spectrum has fallen by about e^−β where the wave number is β/cutoff.
    pub fn beta(&self) -> f64 {
        2.4 - self.tolerance.ln()
    }

    /// Φ(r)/r as a power series in u = 1 − r²/cutoff², from the constant up. No term is negative, so none cancels.
    pub fn series(&self) -> Vec<f64> {
        let beta = self.beta();
        // The window's term in uⁿ, and the series of the integral of uⁿ from 0 to r, over r.
        let (mut term, mut integral, mut series) = (1.0, Vec::new(), Vec::new());
        for power in (0..).map(f64::from) {
            integral.iter_mut().for_each(|part| *part *= 2.0 * power / (2.0 * power + 1.0));
            integral.push(1.0 / (2.0 * power + 1.0));
            series.push(0.0);
            series.iter_mut().zip(&integral).for_each(|(sum, part)| *sum += term * part);
            term *= (0.5 * beta / (power + 1.0)).powi(2);
            if term < 1e-4 * self.tolerance * series[0] {
                break;
            }
        }
        series.iter().map(|term| term / (series[0] * self.cutoff)).collect()
    }

    /// The series of the force of the grid's part, over r.
    pub fn force_series(&self) -> Vec<f64> {
        let slope = |(power, term): (usize, f64)| 2.0 * power as f64 * term / self.cutoff.powi(2);
        self.series().into_iter().enumerate().skip(1).map(slope).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_is_the_integral_of_the_window() {
        // I₀ by its integral over a half turn, and that by the midpoint rule.
        let mean = |of: &dyn Fn(f64) -> f64| (0..2000).map(|index| of((f64::from(index) + 0.5) / 2000.0)).sum::<f64>();
        for tolerance in [1e-2, 5e-4, 1e-7] {
            let splitting = Splitting { cutoff: 2.5, tolerance };
            let bessel = |x: f64| mean(&|turn| (x * (std::f64::consts::PI * turn).cos()).exp());
            let integral = |end: f64| end * mean(&|x| bessel(splitting.beta() * (1.0 - (end * x).powi(2)).sqrt()));
            for share in [0.1, 0.5, 0.9] {
                let found = splitting.series().iter().rfold(0.0, |sum, term| sum * (1.0 - share * share) + term);
                let expected = integral(share) / integral(1.0) / (2.5 * share);
                assert!((found / expected - 1.0).abs() < 1e-7 + 1e-3 * tolerance, "{found} against {expected}");
            }
        }
    }
}
