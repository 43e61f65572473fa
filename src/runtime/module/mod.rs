//! Typed modules: their definition, their setup, and what they own.

mod arena;
mod constants;
mod contents;
mod definition;
mod farewell;
mod globals;
mod home;
mod namespace;
mod registry;

pub use definition::definition;
pub use namespace::{Attempt, blame, builtin_class, identifier, literal};
pub use registry::{Live, Registry};

use super::class::Builder;
use super::failure::Failure;
use super::keeper::Kept;
use crate::host::{Caught, Object, PyResult, catching, raise};
use crate::refuse;

/// Each of the registry's tables grows in one piece, which must fit in the allocator's reserve.
const MAX_CALLS: usize = 1 << 18;

/// What a module remembers while its setup function runs.
#[derive(Default)]
struct Setup {
    /// It fails the import even if the author ignores it.
    first_failure: Option<Caught>,
    builders: Vec<Kept<Builder>>,
    calls: usize,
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
        let outcome = self.admit_call().and_then(|()| catching(|| Ok(work()))?);
        Ok(outcome.map_err(|failure| self.note_failure(failure.into_caught())).ok())
    }

    fn admit_call(&self) -> Result<(), Failure> {
        if let Some(Setup { calls, .. }) = &mut *self.setup.borrow_mut() {
            if *calls == MAX_CALLS {
                let name = &self.name;
                refuse!("module '{name}' makes more than {MAX_CALLS} registrations", "split it into several");
            }
            *calls += 1;
        }
        self.check_room()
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
    fn set_up(&'static self, module: &Object, run: impl FnOnce() -> i32) -> Result<(), Failure> {
        self.setup.replace(Some(Setup::default()));
        let status = run();
        self.note_failure(Caught::take());
        self.note_failure(self.settle_ownership(module).err().and_then(|_| Caught::take()));
        let Setup { first_failure, builders, .. } = self.setup.take().unwrap_or_default();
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
