//! What a field allows beyond its type, and how it may be written.

/// The rule of a field. It holds for every number inside the field, down to the next record.
#[derive(Clone, Copy)]
pub(in crate::scene) struct Rule {
    pub numbers: Numbers,
    pub form: Form,
}

/// The numbers that a field takes. All must be finite.
#[derive(Clone, Copy)]
pub(in crate::scene) enum Numbers {
    Any,
    Positive,
    NotNegative,
    Fraction,
    /// Whole numbers from the first to the second.
    Whole(u64, u64),
}

/// How a field is written, where its type leaves that open.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::scene) enum Form {
    Plain,
    /// What error messages call the tuple, the text or the signed number that the field holds.
    Described(&'static str),
    /// One value for each axis. In two dimensions z may be left out, and is then one or zero.
    PerAxis {
        z_is_one: bool,
    },
    /// The same, but in two dimensions z must be zero.
    Vector,
    /// A name, which needs no quotes.
    Name,
    /// A list, or its only item alone.
    OneOrMore,
    /// Named values, of which one that is `None` counts as left out.
    OptionalEntries,
    /// A ramp that people are apt to give for each axis.
    Pressure,
}

pub(in crate::scene) const ANY: Rule = Rule { numbers: Numbers::Any, form: Form::Plain };
pub(in crate::scene) const POSITIVE: Rule = Rule { numbers: Numbers::Positive, ..ANY };
pub(in crate::scene) const NOT_NEGATIVE: Rule = Rule { numbers: Numbers::NotNegative, ..ANY };
pub(in crate::scene) const FRACTION: Rule = Rule { numbers: Numbers::Fraction, ..ANY };
pub(in crate::scene) const COUNT: Rule = whole(1, u64::MAX);
pub(in crate::scene) const VECTOR: Rule = Rule { form: Form::Vector, ..ANY };
pub(in crate::scene) const NAME: Rule = Rule { form: Form::Name, ..ANY };
pub(in crate::scene) const ONE_OR_MORE: Rule = Rule { form: Form::OneOrMore, ..ANY };
pub(in crate::scene) const OPTIONAL_ENTRIES: Rule = Rule { form: Form::OptionalEntries, ..ANY };
pub(in crate::scene) const PRESSURE: Rule = Rule { form: Form::Pressure, ..ANY };

pub(in crate::scene) const fn whole(least: u64, most: u64) -> Rule {
    Rule { numbers: Numbers::Whole(least, most), ..ANY }
}

impl Rule {
    /// See [`Form::Described`].
    pub const fn described(self, what: &'static str) -> Self {
        Self { form: Form::Described(what), ..self }
    }

    /// See [`Form::PerAxis`]. `z` is 0 or 1.
    pub const fn per_axis(self, z: u8) -> Self {
        Self { form: Form::PerAxis { z_is_one: z == 1 }, ..self }
    }

    /// The field's own description, or else the `usual` one of its type.
    pub fn description(self, usual: &str) -> &str {
        if let Form::Described(what) = self.form { what } else { usual }
    }
}

impl Numbers {
    pub fn allow(self, number: f64) -> bool {
        number.is_finite()
            && match self {
                Self::Any | Self::Whole(..) => true,
                Self::Positive => number > 0.0,
                Self::NotNegative => number >= 0.0,
                Self::Fraction => (0.0..=1.0).contains(&number),
            }
    }

    pub fn allow_whole(self, number: i128) -> bool {
        !matches!(self, Self::Whole(least, most) if number < least.into() || number > most.into())
    }

    /// What error messages call them.
    pub fn description(self) -> String {
        match self {
            Self::Any => "a finite number".into(),
            Self::Positive => "a positive number".into(),
            Self::NotNegative => "zero or a positive number".into(),
            Self::Fraction => "a number from 0 to 1".into(),
            Self::Whole(least, u64::MAX) => format!("a whole number of at least {least}"),
            Self::Whole(least, most) => format!("a whole number from {least} to {most}"),
        }
    }
}
