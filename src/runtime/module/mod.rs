//! Typed modules: their definition, their setup, and what they own.

mod constants;
mod contents;
mod definition;
mod registry;
mod shutdown;

pub use definition::definition;
pub use registry::Registry;

use super::class::{Builder, Class};
use super::store::Failure;
use crate::host::{Caught, Object, PyResult, Shared, catching, raise};

/// Each of the registry's tables grows in one piece, which must fit in the allocator's reserve.
const MAX_CALLS: usize = 1 << 18;

/// What a module remembers while its setup function runs.
#[derive(Default)]
struct Setup {
    /// It fails the import even if the author ignores it.
    first_failure: Option<Caught>,
    calls: usize,
}

impl Registry {
    /// Applies one Register call. A failure is kept for the end of setup and leaves no exception raised, so that
    /// the author can go on without checking.
    pub fn register<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> PyResult<Option<T>> {
        if self.setup.try_borrow().is_ok_and(|setup| setup.is_none()) {
            let name = &self.scope.store.name;
            return Err(raise!(PyExc_RuntimeError, "module '{name}' is set up; register everything during setup"));
        }
        self.note_failure(Caught::take());
        let outcome = self.admit_call().and_then(|()| catching(|| Ok(work()))?);
        Ok(outcome.map_err(|failure| self.note_failure(failure.into_caught())).ok())
    }

    fn admit_call(&self) -> Result<(), Failure> {
        if let Some(Setup { calls, .. }) = &mut *self.setup.borrow_mut() {
            if *calls == MAX_CALLS {
                let name = &self.scope.store.name;
                refuse!("module '{name}' makes more than {MAX_CALLS} registrations", "split it into several");
            }
            *calls += 1;
        }
        self.scope.store.check_room()
    }

    fn note_failure(&self, failure: Option<Caught>) {
        let Some(failure) = failure else { return };
        if let Some(setup) = &mut *self.setup.borrow_mut() {
            setup.first_failure.get_or_insert_with(|| failure.clone());
        }
    }

    /// Ready raises its failure as well as having it kept.
    pub fn ready(&self, builder: &Builder) -> PyResult<()> {
        let adopt = |class: &Shared<Class>| {
            class.storage.ancestors.iter().for_each(|ancestor| self.depend_on(&ancestor.store));
            self.classes.push(class.clone());
        };
        let caught = match self.register(|| Ok(builder.ready(&adopt)))? {
            Some(Ok(())) => return Ok(()),
            Some(Err(failure)) => failure.into_caught(),
            None => self.setup.borrow().as_ref().and_then(|setup| setup.first_failure.clone()),
        };
        self.note_failure(caught.clone());
        Err(Failure::Exception(caught).into())
    }

    /// The builder stays in place for as long as the module.
    pub fn adopt(&self, builder: Builder) -> &Builder {
        &self.builders[self.builders.push(builder)]
    }

    pub fn is_being_set_up(&self) -> bool {
        self.setup.try_borrow().is_ok_and(|setup| setup.is_some())
    }

    /// Runs the author's setup function, then resolves whatever was waiting for it to end.
    fn set_up(&self, module: &Object, run: impl FnOnce() -> i32) -> Result<(), Failure> {
        self.setup.replace(Some(Setup::default()));
        let status = run();
        self.note_failure(Caught::take());
        self.note_failure(self.settle_ownership(module).err().and_then(|_| Caught::take()));
        let Setup { first_failure, .. } = self.setup.take().unwrap_or_default();
        let abandoned = self.builders.iter().map(|(_, builder)| builder.abandon()).fold(Ok(()), Result::and);
        if first_failure.is_some() {
            return Err(Failure::Exception(first_failure));
        }
        abandoned?;
        if status < 0 {
            let name = &self.scope.store.name;
            return Err(raise!(PyExc_SystemError, "setup of module '{name}' failed without raising").into());
        }
        self.finish()
    }
}
