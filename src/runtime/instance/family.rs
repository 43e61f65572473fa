//! What an owner and the handles under it share: one lock, and what other threads leave for the call that has it.

use super::Instance;
use crate::host::{self, Access, Caught, Object, ObjectCell, ObjectLock, Owned, PyResult, Visitor};
use crate::runtime::store::{Boxed, Cached, Interpreter, Mark, PyBox};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Default)]
pub struct Family {
    lock: ObjectLock,
    /// An owner that is no handle, whose lock stands in for that.
    lender: Option<Owned>,
    /// The family that took this one over. It is set once, so each step of the way stays alive.
    joined: OnceLock<Owned>,
    /// The longest way from another family to this one. The lower joins the higher, which keeps that short.
    rank: Cell<u32>,
    /// Whether either of the next two has anything.
    has_mail: AtomicBool,
    failure: ObjectCell,
    /// Handles that were dropped during the call, which it frees.
    dropped: Cell<Vec<Owned>>,
}

/// The family at the end of a line of joined ones, with its object.
#[derive(Clone, Copy)]
pub struct Head<'a>(&'a Object, &'a Family);

impl Family {
    pub(super) fn create(interpreter: &Interpreter, owner: Option<&Object>) -> PyResult<Owned> {
        let class = interpreter.cached(Cached::FamilyType, PyBox::<Self>::new_type)?;
        let lender = owner.filter(|it| Instance::of(it).is_some_and(|it| it.lock().is_some())).map(Object::to_owned);
        Ok(PyBox::new(class, Self { lender, ..Self::default() })?.object().to_owned())
    }
}

impl<'a> Head<'a> {
    /// `None` unless the object is a family.
    #[inline(always)]
    pub fn of(mut object: &'a Object) -> Option<Self> {
        loop {
            let family = PyBox::<Family>::inside(object)?;
            let Some(next) = family.joined.get() else { return Some(Self(object, family)) };
            std::hint::cold_path();
            object = next;
        }
    }

    pub fn object(self) -> &'a Object {
        self.0
    }

    /// The lock, with the object whose critical section protects it.
    #[inline(always)]
    pub fn turn(self) -> (&'a Object, &'a ObjectLock) {
        let lent = |lender: &'a Object| Some((lender, host::rarely(Instance::of(lender))?.lock()?));
        self.1.lender.as_deref().and_then(lent).unwrap_or((self.0, &self.1.lock))
    }

    /// From now on the two have one lock.
    pub(super) fn join(self, other: Self) {
        let weight = |it: Self| (it.1.lender.is_some(), it.1.rank.get());
        let (joining, head) = if weight(self) <= weight(other) { (self, other) } else { (other, self) };
        if !self.0.is(other.0) && joining.1.joined.set(head.0.to_owned()).is_ok() {
            head.1.rank.update(|rank| rank.max(joining.1.rank.get() + 1));
        }
    }

    /// Runs `work` with the lock, unless another thread has that.
    pub(super) fn if_available(self, work: impl FnOnce()) -> Option<()> {
        let (object, lock) = self.turn();
        host::locked(object, || lock.has_no_rival().then(|| lock.acquire(Access::Exclusive)))?;
        work();
        host::locked(object, || lock.release());
        Some(())
    }

    /// Leaves a handle for the call that has the lock to free.
    pub(super) fn leave(self, handle: Owned) {
        host::locked(self.0, || {
            let mut dropped = self.1.dropped.take();
            dropped.push(handle);
            self.1.dropped.set(dropped);
            self.1.has_mail.store(true, Relaxed);
        });
    }

    /// Leaves an exception for the call that has the family's own lock. It is given back if there is none.
    pub fn fail(self, failure: Caught) -> Result<(), Caught> {
        let leave = || {
            self.1.failure.set_once(failure.value().to_owned());
            self.1.has_mail.store(true, Relaxed);
        };
        host::locked(self.0, || self.1.lock.is_held().then(leave)).ok_or(failure)
    }

    #[inline(always)]
    pub fn has_failed(self) -> bool {
        !self.1.failure.is_empty()
    }

    /// For the call that has the lock, once C is done: frees what [`Self::leave`] left, and raises any failure.
    #[inline(always)]
    pub fn collect_mail(self) {
        #[cold]
        fn collect(Head(object, family): Head) {
            let (failure, dropped) = host::locked(object, || {
                family.has_mail.store(false, Relaxed);
                (family.failure.replace(None), family.dropped.take())
            });
            // Without the GIL, the last reference to each would be released by the thread that made it.
            for heir in dropped.iter().filter_map(|it| Instance::of(it)) {
                heir.parts().for_each(|part| part.destroy(heir));
            }
            failure.and_then(Caught::of).map(Caught::restore);
        }
        self.1.has_mail.load(Relaxed).then(|| collect(self));
    }
}

impl Boxed for Family {
    const NAME: &std::ffi::CStr = c"typereg.family";

    fn mark() -> &'static Mark<Self> {
        static MARK: Mark<Family> = Mark::new();
        &MARK
    }

    fn traverse(&self, visitor: &Visitor) {
        self.joined.get().into_iter().chain(&self.lender).for_each(|it| visitor.visit(it));
        visitor.visit_cell(&self.failure);
        let dropped = self.dropped.take();
        dropped.iter().for_each(|handle| visitor.visit(handle));
        self.dropped.set(dropped);
    }

    fn clear(&self) {
        drop((self.failure.replace(None), self.dropped.take()));
    }
}
