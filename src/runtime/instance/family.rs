//! What an owner and the handles under it share: one lock, and the failure of a callback on another thread.

use super::Instance;
use crate::host::{Caught, Object, ObjectCell, ObjectLock, Owned, PyResult, Visitor};
use crate::runtime::store::{Boxed, Cached, Interpreter, Mark, PyBox};
use std::sync::OnceLock;

#[derive(Default)]
pub struct Family {
    lock: ObjectLock,
    /// The family that took this one over. It is set once, so each step of the way stays alive.
    joined: OnceLock<Owned>,
    failure: ObjectCell,
}

/// A [`Family`], or the instance of a locked class that is at the head of one.
#[derive(Clone, Copy)]
pub struct Head<'a>(&'a Object, Option<&'a Family>);

impl Family {
    pub(super) fn create(interpreter: &Interpreter) -> PyResult<Owned> {
        let class = interpreter.cached(Cached::FamilyType, PyBox::<Self>::new_type)?;
        Ok(PyBox::new(class, Self::default())?.object().to_owned())
    }
}

impl<'a> Head<'a> {
    #[inline(always)]
    pub fn of(mut object: &'a Object) -> Self {
        loop {
            let family = PyBox::<Family>::inside(object);
            let Some(next) = family.and_then(|it| it.joined.get()) else { return Self(object, family) };
            std::hint::cold_path();
            object = next;
        }
    }

    pub fn object(self) -> &'a Object {
        self.0
    }

    /// The lock, with the object whose critical section protects it.
    #[inline(always)]
    pub fn turn(self) -> Option<(&'a Object, &'a ObjectLock)> {
        Some((self.0, self.1.map(|family| &family.lock).or_else(|| Instance::of(self.0)?.lock())?))
    }

    /// From now on the two have one lock.
    pub(super) fn join(self, other: Self) {
        let (joining, head) = if self.1.is_some() { (self, other) } else { (other, self) };
        joining.1.filter(|_| !self.0.is(other.0)).map(|family| family.joined.set(head.0.to_owned()));
    }

    /// Leaves an exception for the call that has the lock. It is given back if there is none.
    pub fn fail(self, failure: Caught) -> Result<(), Caught> {
        let Some(family) = self.1 else { return Err(failure) };
        let is_awaited = || family.lock.is_held();
        let leave = || is_awaited().then(|| family.failure.set_once(failure.value().to_owned()));
        crate::host::locked(self.0, leave).ok_or(failure)
    }

    #[inline(always)]
    pub fn has_failed(self) -> bool {
        self.1.is_some_and(|family| !family.failure.is_empty())
    }

    /// Raises what [`Self::fail`] left.
    #[inline(always)]
    pub fn raise_failure(self) {
        #[cold]
        fn raise(head: Head) {
            let failure = crate::host::locked(head.0, || head.1?.failure.replace(None));
            failure.and_then(Caught::of).map(Caught::restore);
        }
        self.has_failed().then(|| raise(self));
    }
}

impl Boxed for Family {
    const NAME: &std::ffi::CStr = c"typereg.family";

    fn mark() -> &'static Mark<Self> {
        static MARK: Mark<Family> = Mark::new();
        &MARK
    }

    fn traverse(&self, visitor: &Visitor) {
        self.joined.get().inspect(|head| visitor.visit(head));
        visitor.visit_cell(&self.failure);
    }

    fn clear(&self) {
        self.failure.replace(None);
    }
}
