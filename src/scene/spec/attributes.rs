//! A scene's `attributes`.

use indexmap::IndexMap;

use super::schema::{NOT_NEGATIVE, POSITIVE, kinds, record};

kinds! {
    /// Where a number that each particle has comes from.
    Attribute "source of values" {
        /// One for each particle, in ascending id.
        List(Vec<f64>) if |node| node.opens_with('['),
        /// One for each species.
        BySpecies(IndexMap<String, f64>) if |node| node.opens_with('{'),
        /// A formula of `x`, `y`, `z`, `id`, `mass`, `charge` and the attributes before it.
        Formula(String) if |node| node.is_string(),
        /// Drawn evenly from a range.
        Uniform(Uniform),
        /// Drawn from a bell curve.
        Normal(Normal),
        /// Drawn so that its logarithm lies on a bell curve.
        LogNormal(LogNormal),
        /// Drawn from a range, with a density that is a power of the value.
        PowerLaw(PowerLaw),
        /// The column of this name in the files of the builders.
        Column[String],
    }
}

record! {
    /// An even distribution.
    Uniform {
        /// The least value.
        from: f64,
        /// The greatest.
        to: f64,
    }

    /// A Gaussian distribution, cut at three standard deviations.
    Normal {
        /// The mean.
        mean: f64,
        /// The standard deviation, before it is cut.
        deviation: f64 => NOT_NEGATIVE,
    }

    /// The distribution of e to the power of a [`Normal`] one.
    LogNormal {
        /// The median.
        median: f64 => POSITIVE,
        /// The standard deviation of the logarithm.
        deviation: f64 => NOT_NEGATIVE,
    }

    /// A distribution whose density is a power of the value.
    PowerLaw {
        /// The power, such as −3.
        exponent: f64,
        /// The least value.
        from: f64 => POSITIVE,
        /// The greatest.
        to: f64 => POSITIVE,
    }
}
