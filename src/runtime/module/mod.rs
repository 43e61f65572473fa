//! Typed modules: their definition, their setup, and what they own.

mod contents;
mod definition;
mod namespace;
mod registry;
mod unseen;

pub use definition::definition;
pub use namespace::{Attempt, blame, identifier, literal};
pub use registry::{Live, Registry};

use super::class::Builder;
use super::failure::Failure;
use super::keeper::Kept;
use crate::host::{Caught, PyResult, catching, check_headroom, raise};

/// What a module remembers while its setup function runs.
#[derive(Default)]
struct Setup {
    /// It fails the import even if the author ignores it.
    first_failure: Option<Caught>,
    builders: Vec<Kept<Builder>>,
}

impl Registry {
    /// Applies one Register call. A failure is kept for the end of setup and leaves no exception raised, so that
    /// the author can go on without checking.
    pub fn register<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> PyResult<Option<T>> {
        if self.setup.try_borrow().is_ok_and(|setup| setup.is_none()) {
            return Err(raise!(
                PyExc_RuntimeError,
                "module '{}' is set up; register everything during setup",
                self.name
            ));
        }
        self.note_failure(Caught::take());
        let outcome =
            check_headroom().and_then(|()| catching(|| Ok(work()))).unwrap_or_else(|raised| Err(raised.into()));
        Ok(outcome.map_err(|failure| self.note_failure(failure.into_caught())).ok())
    }

    fn note_failure(&self, failure: Option<Caught>) {
        let Some(failure) = failure else { return };
        if let Some(setup) = &mut *self.setup.borrow_mut() {
            setup.first_failure.get_or_insert_with(|| failure.clone());
        }
    }

    /// Ready raises its failure as well as having it kept.
    pub fn ready(&self, builder: &Builder) -> PyResult<()> {
        let caught = match self.register(|| Ok(builder.ready()))? {
            Some(Ok(())) => return Ok(()),
            Some(Err(failure)) => failure.into_caught(),
            None => self.setup.borrow().as_ref().and_then(|setup| setup.first_failure.clone()),
        };
        self.note_failure(caught.clone());
        Err(Failure::Exception(caught).into())
    }

    pub fn adopt(&self, builder: Kept<Builder>) {
        self.setup.borrow_mut().iter_mut().for_each(|setup| setup.builders.push(builder));
    }

    /// Runs the author's setup function, then resolves whatever was waiting for it to end.
    fn set_up(&'static self, run: impl FnOnce() -> i32) -> Result<(), Failure> {
        self.setup.replace(Some(Setup::default()));
        let status = run();
        self.note_failure(Caught::take());
        let Setup { first_failure, builders } = self.setup.take().unwrap_or_default();
        let abandoned = builders.iter().map(|builder| builder.abandon()).fold(Ok(()), Result::and);
        if first_failure.is_some() {
            return Err(Failure::Exception(first_failure));
        }
        abandoned?;
        if status < 0 {
            return Err(raise!(PyExc_SystemError, "setup of module '{}' failed without raising", self.name).into());
        }
        self.finish()
    }
}
