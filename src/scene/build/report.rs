//! The errors and warnings of a scene that is being built.

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Result};
use crate::expression::FormulaError;
use crate::formats::kept_fault;
use crate::scene::spec::{Source, Value, kind_of};

/// Places errors and gathers warnings. Each `part` must be a reference into the scene, as [`Source`] explains.
pub(super) struct Report<'a> {
    source: Source<'a>,
    /// Whether jostle saved the scene, or a checkpoint depends on it. Such a scene opens as it is.
    pub is_stored: bool,
    warnings: Mutex<Vec<String>>,
}

impl<'a> Report<'a> {
    pub fn new(source: Source<'a>, is_stored: bool) -> Self {
        Self { source, is_stored, warnings: Mutex::default() }
    }

    pub fn into_warnings(self) -> Vec<String> {
        std::mem::take(&mut self.warnings())
    }

    fn warnings(&self) -> MutexGuard<'_, Vec<String>> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A mistake in `part`.
    pub fn error(&self, part: &dyn Value, message: impl Into<String>) -> Error {
        self.source.blame(part, Error::input(message))
    }

    /// For `map_err`: gives an error the place of `part`, unless it has a more exact one.
    pub fn blame(&self, part: &dyn Value) -> impl FnOnce(Error) -> Error {
        move |error| self.source.blame(part, error)
    }

    /// The same for a mistake inside a formula.
    pub fn blame_formula(&self, formula: &dyn Value) -> impl FnOnce(FormulaError) -> Error {
        move |error| self.source.blame_inside(formula, error.offset, Error::input(error.message))
    }

    /// The mistake of not being `what` the field takes.
    pub fn expected(&self, part: &dyn Value, what: impl Display) -> Error {
        self.source.expected(part, what)
    }

    /// What messages call `part`, such as `` `cutoff` ``.
    pub fn subject(&self, part: &dyn Value) -> String {
        self.source.subject(part)
    }

    /// A field of `record` that is required here, though it is optional elsewhere.
    pub fn need<'v, T: Value>(&self, record: &dyn Value, field: &'v Option<T>) -> Result<&'v T>
    where
        Option<T>: Value,
    {
        let missing = || format!("the field {} is missing from `{}`", self.subject(field), kind_of(record));
        field.as_ref().ok_or_else(|| self.error(field, missing()))
    }

    /// Refuses two fields that contradict each other.
    pub fn not_both<A: Value, B: Value>(&self, first: &Option<A>, second: &Option<B>) -> Result<()> {
        let (Some(first), Some(second)) = (first, second) else { return Ok(()) };
        Err(self.error(second, format!("give either {} or {}, not both", self.subject(first), self.subject(second))))
    }

    /// Notes something that is allowed but likely a mistake.
    pub fn warn(&self, part: &dyn Value, message: impl Into<String>) {
        // Nobody reads more, and finding each place takes as long as the scene is.
        const MOST_WARNINGS: usize = 100;
        let mut warnings = self.warnings();
        match warnings.len() {
            ..MOST_WARNINGS => warnings.push(self.error(part, message).to_string()),
            MOST_WARNINGS => warnings.push(self.error(part, "more warnings are left out from here on").to_string()),
            _ => {}
        }
    }

    /// Warns that a run which release 0.1.0 began goes on with a `fault` of that release.
    pub fn warn_of_kept(&self, part: &dyn Value, fault: &str) {
        self.warn(part, kept_fault(fault));
    }

    /// Notes warnings that have their place already, as those of input files do.
    pub fn pass_on(&self, warnings: impl IntoIterator<Item = String>) {
        self.warnings().extend(warnings);
    }

    /// Refuses a field that has no effect, and says `why`.
    pub fn ineffective(&self, part: &dyn Value, why: &str) -> Result<()> {
        self.refuse_unless_stored(self.error(part, format!("{} has no effect: {why}; remove it", self.subject(part))))
    }

    /// Refuses a scene for what does no harm to a run, or only warns if it [is stored](Self::is_stored).
    pub fn refuse_unless_stored(&self, error: Error) -> Result<()> {
        if !self.is_stored {
            return Err(error);
        }
        self.pass_on([error.to_string()]);
        Ok(())
    }

    /// Refuses a list of more than `most` items. `what` names them.
    pub fn limit(&self, items: &[impl Value], most: usize, what: &str, advice: &str) -> Result<()> {
        let Some(item) = items.get(most) else { return Ok(()) };
        let message = format!("{} {what} are over the limit of {most}; {advice}", items.len());
        self.refuse_unless_stored(self.error(item, message))
    }
}
