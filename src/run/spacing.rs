//! The steps at which an output is due.

/// Which steps get a frame or a sample. Step 0 always does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spacing {
    /// Every multiple of this number, which is at least 1.
    Every(u64),
    /// The steps nearest to 10^(k/`per_decade`) for k = 0, 1, 2, ...
    Logarithmic {
        /// How many there are between a step and ten times that step; from 1 to 10,000.
        per_decade: u32,
        /// If given, the pattern starts afresh at every multiple of this many steps.
        cycle: Option<u64>,
    },
}

impl From<u64> for Spacing {
    fn from(every: u64) -> Self {
        Self::Every(every)
    }
}

impl Spacing {
    /// The most steps that can be due in one decade.
    pub(crate) const MOST_PER_DECADE: u32 = 10_000;

    /// The first step from `step` on that is due.
    pub fn next(self, step: u64) -> u64 {
        match self {
            Self::Every(every) => step.checked_next_multiple_of(every).unwrap_or(u64::MAX),
            Self::Logarithmic { per_decade, cycle } => {
                let cycle = cycle.unwrap_or(u64::MAX).max(1);
                let within = step % cycle;
                (step - within).saturating_add(next_logarithmic(within, per_decade.max(1).into()).min(cycle))
            }
        }
    }
}

fn next_logarithmic(step: u64, per_decade: f64) -> u64 {
    if step == 0 {
        return 0;
    }
    // libm rounds alike on every machine, so a run that moves to another keeps its steps.
    let first = (libm::log10(step as f64 - 0.5) * per_decade).floor().max(0.0) as u64;
    let mut steps = (first..).map(|index| libm::pow(10.0, index as f64 / per_decade).round() as u64);
    steps.find(|&due| due >= step).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(spacing: Spacing, last: u64) -> Vec<u64> {
        (0..=last).filter(|&step| spacing.next(step) == step).collect()
    }

    #[test]
    fn even_steps_are_the_multiples() {
        assert_eq!(steps(Spacing::Every(4), 13), [0, 4, 8, 12]);
        assert_eq!(Spacing::Every(7).next(u64::MAX), u64::MAX);
    }

    #[test]
    fn logarithmic_steps_hit_each_power_of_ten() {
        let spacing = Spacing::Logarithmic { per_decade: 3, cycle: None };
        assert_eq!(steps(spacing, 1000), [0, 1, 2, 5, 10, 22, 46, 100, 215, 464, 1000]);
        assert_eq!(spacing.next(u64::MAX - 1), u64::MAX);
    }

    #[test]
    fn a_cycle_starts_the_pattern_afresh() {
        let spacing = Spacing::Logarithmic { per_decade: 1, cycle: Some(50) };
        assert_eq!(steps(spacing, 100), [0, 1, 10, 50, 51, 60, 100]);
        assert_eq!(spacing.next(11), 50);
    }
}
