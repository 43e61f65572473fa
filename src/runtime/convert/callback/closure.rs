//! A Python callable in the hands of a library, and where its failures go.

use super::Callback;
use super::directory::{self, Client, Entry};
use crate::host::thread::Attached;
use crate::host::{self, Caught, Object, ObjectCell, Owned, PyResult, Raised, Shared, Visitor, ffi};
use crate::runtime::instance::{Head, head_of};
use crate::runtime::store::{Boxed, Cached, Mark, PyBox, Store};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The address of its box is the `void *` that C gets.
pub struct Closure {
    /// Empty once the library has released it.
    pub(super) callable: ObjectCell,
    /// `None` if the author's own function calls it.
    pub(super) callback: Option<Shared<Callback>>,
    pub(super) interpreter: *mut ffi::PyInterpreterState,
    /// Keeps the classes that the callback converts to.
    module: Owned,
    /// The thread of the call that made it, and whether that call is still in progress.
    caller: host::ThreadId,
    is_in_call: AtomicBool,
    /// What that call is to raise.
    failure: ObjectCell,
    /// The head of its keeper's family, for the calls that come later.
    family: ObjectCell,
    /// What the last result points into.
    pub(super) answer: ObjectCell,
    /// Whether the library has a reference, which its hook releases.
    is_lent: Shared<AtomicBool>,
    listed: Cell<Option<(Client, usize)>>,
}

impl Closure {
    pub fn create(store: &Store, callable: &Object, callback: Option<Shared<Callback>>) -> PyResult<Owned> {
        let (failure, family, answer, is_lent, listed, is_in_call) = Default::default();
        // SAFETY: the thread is attached.
        let (interpreter, caller) = (unsafe { ffi::PyInterpreterState_Get() }, host::this_thread());
        let (callable, module) = (ObjectCell::new(callable.to_owned()), store.owner().to_owned());
        let closure = Self {
            callable,
            callback,
            interpreter,
            module,
            caller,
            is_in_call,
            failure,
            family,
            answer,
            is_lent,
            listed,
        };
        let made = PyBox::new(store.interpreter.cached(Cached::ClosureType, PyBox::<Self>::new_type)?, closure)?;
        host::allow_try_to_own(made.object());
        Ok(made.object().to_owned())
    }

    #[inline(always)]
    pub fn inside(object: &Object) -> &Self {
        PyBox::inside(object).expect("it is a closure")
    }

    #[inline(always)]
    pub(super) fn entry(object: &Object) -> Entry {
        Entry(object.ptr().expose_provenance(), Self::inside(object).interpreter.expose_provenance())
    }

    fn without_data(&self) -> Option<&Callback> {
        self.callback.as_deref().filter(|it| !it.takes_data())
    }

    /// Comes just before C gets it.
    pub fn begin(object: &Object) {
        let closure = Self::inside(object);
        closure.is_in_call.store(true, Relaxed);
        closure.without_data().inspect(|it| directory::enter(it.site, Client::Call, Self::entry(object)));
    }

    /// Comes just after, and raises what the callable did.
    pub fn end(object: &Object) {
        let closure = Self::inside(object);
        closure.without_data().inspect(|it| directory::leave(it.site, Client::Call, object.ptr().addr()));
        let failure = host::locked(object, || {
            closure.is_in_call.store(false, Relaxed);
            closure.failure.replace(None)
        });
        failure.and_then(Caught::of).map(Caught::restore);
    }

    /// Gives the library a reference of its own, and tells its keeper how to know that.
    pub fn lend(object: &Object) {
        Self::inside(object).is_lent.store(true, Relaxed);
        object.to_owned().into_ptr();
    }

    pub fn loan(object: &Object) -> Shared<AtomicBool> {
        Self::inside(object).is_lent.clone()
    }

    /// Takes that reference back. `None` if there is none.
    pub(super) fn take_back(object: &Object) -> Option<Owned> {
        let closure = Self::inside(object);
        // SAFETY: `lend` made this reference, and the flag gives it up once.
        let own = closure.is_lent.swap(false, Relaxed).then(|| unsafe { Owned::from_raw(object.ptr()) })?;
        drop(host::locked(object, || closure.callable.replace(None)));
        own.ok()
    }

    /// Readies it for the calls after this one. `pointer` is the keeper's own, for C.
    pub fn stay(object: &Object, keeper: Option<(&Object, usize)>) {
        let closure = Self::inside(object);
        keeper.and_then(|(it, _)| head_of(it)).inspect(|head| closure.family.set_once(head.object().to_owned()));
        if let Some(callback) = closure.without_data() {
            let client = keeper.map_or(Client::Process, |(_, pointer)| Client::Handle(pointer));
            directory::enter(callback.site, client, Self::entry(object));
            closure.listed.set(Some((client, object.ptr().addr())));
        }
    }

    #[inline(always)]
    fn head(&self) -> Option<Head<'_>> {
        // SAFETY: the cell is set once, and emptied only with the closure.
        unsafe { self.family.peek() }.and_then(Head::of)
    }

    /// Runs `work` on the callable, unless the waiting call has failed already. What it raises goes to that call.
    #[inline(always)]
    pub fn serve<T>(object: &Object, attached: Attached, work: impl FnOnce(&Object) -> PyResult<T>) -> Option<T> {
        let closure = Self::inside(object);
        let has_failed = !closure.failure.is_empty() || closure.head().is_some_and(Head::has_failed);
        attached.check_raised().ok().filter(|()| !has_failed)?;
        let callable = host::locked(object, || closure.callable.get())?;
        #[cold]
        #[inline(never)]
        fn visiting<T>(closure: &Closure, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
            host::serving(closure.is_in_call.load(Relaxed).then_some(closure.caller), work)
        }
        let outcome = host::catching(
            #[inline(always)]
            || match attached.is_visitor() {
                true => visiting(
                    closure,
                    #[inline(always)]
                    || work(&callable),
                ),
                false => work(&callable),
            },
        );
        outcome.map_err(|raised| closure.fail(object, attached.is_visitor(), raised, &callable)).ok()
    }

    #[cold]
    fn fail(&self, object: &Object, is_visitor: bool, _: Raised, callable: &Object) {
        let Some(failure) = Caught::take() else { return };
        let is_own_thread = !is_visitor && host::this_thread() == self.caller;
        let leave = || self.is_in_call.load(Relaxed).then(|| self.failure.set_once(failure.value().to_owned()));
        if (is_visitor || is_own_thread) && host::locked(object, leave).is_some() {
            return;
        }
        // On a thread of Python's, the call that is waiting is below this one.
        let left = if is_visitor && let Some(head) = self.head() { head.fail(failure) } else { Err(failure) };
        left.err().map(Caught::restore).filter(|_| is_visitor).inspect(|raised| raised.report(Some(callable)));
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        let listed = self.listed.get().zip(self.callback.as_ref());
        listed.inspect(|&((client, object), callback)| directory::leave(callback.site, client, object));
    }
}

impl Boxed for Closure {
    const NAME: &std::ffi::CStr = c"typereg.callback";

    fn mark() -> &'static Mark<Self> {
        static MARK: Mark<Closure> = Mark::new();
        &MARK
    }

    fn traverse(&self, visitor: &Visitor) {
        [&self.callable, &self.failure, &self.family, &self.answer].into_iter().for_each(|it| visitor.visit_cell(it));
        visitor.visit(&self.module);
    }

    fn clear(&self) {
        drop([&self.callable, &self.failure, &self.answer].map(|cell| cell.replace(None)));
    }
}
