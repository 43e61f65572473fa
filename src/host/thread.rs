//! Attaching to the interpreter and detaching from it.

mod gate;
mod holder;
mod kept;
mod signals;
mod visit;

pub(super) use holder::recording;
pub use signals::check_signals;
pub use visit::admit_visitors;

use super::{PyResult, ffi, indicator::check_raised_in, py};
use std::{cell::Cell, ptr::null_mut};
use visit::Visit;

thread_local! {
    /// The thread state that [`detached`] put down. `PyGILState_Ensure` could pick another interpreter's.
    static PUT_DOWN: Cell<*mut ffi::PyThreadState> = const { Cell::new(null_mut()) };
}

/// Releases the GIL around `work`, which must touch no Python object except through [`attached`].
pub fn detached<R>(work: impl FnOnce() -> R) -> R {
    // SAFETY: the thread is attached.
    let state = unsafe { ffi::PyEval_SaveThread() };
    let outer = PUT_DOWN.replace(state);
    let result = work();
    PUT_DOWN.set(outer);
    // SAFETY: it is the state that this thread put down.
    unsafe { py!(PyEval_RestoreThread(state)) };
    result
}

/// As [`detached`], for a stretch that C begins and ends.
#[derive(Default)]
pub struct Detachment {
    state: Cell<*mut ffi::PyThreadState>,
    outer: Cell<*mut ffi::PyThreadState>,
}

impl Detachment {
    #[inline(always)]
    pub fn has_begun(&self) -> bool {
        !self.state.get().is_null()
    }

    /// It does nothing unless the thread is attached.
    pub fn begin(&self) {
        if !own_state().is_null() && !self.has_begun() {
            signals::note_raised();
            // SAFETY: the thread is attached.
            self.state.set(unsafe { ffi::PyEval_SaveThread() });
            self.outer.set(PUT_DOWN.replace(self.state.get()));
        }
    }

    /// It does nothing inside a callback, which has the GIL and gives it up again.
    #[inline(never)]
    pub fn end(&self) {
        if self.has_begun() && PUT_DOWN.get() == self.state.get() && own_state().is_null() {
            PUT_DOWN.set(self.outer.get());
            // SAFETY: it is the state that this thread put down.
            unsafe { py!(PyEval_RestoreThread(self.state.take())) };
            super::relock();
        }
    }
}

/// The running thread state. Before 3.12 it is the GIL holder's, whichever thread asks.
#[inline]
pub fn state() -> *mut ffi::PyThreadState {
    // SAFETY: callable from any thread.
    unsafe { ffi::compat::PyThreadState_GetUnchecked() }
}

/// This thread's state, or NULL unless it is attached.
#[inline]
fn own_state() -> *mut ffi::PyThreadState {
    let running = state();
    if cfg!(Py_3_12) || holder::is_this_thread(running) { running } else { null_mut() }
}

/// Shows that the thread is attached.
#[derive(Clone, Copy)]
pub struct Attached {
    state: *mut ffi::PyThreadState,
    is_visitor: bool,
}

impl Attached {
    /// As [`check_raised`](super::check_raised), with no call.
    #[inline(always)]
    pub fn check_raised(self) -> PyResult<()> {
        // SAFETY: only `attached` makes one, for its work.
        unsafe { check_raised_in(self.state) }
    }

    /// Whether Python did not start this thread, and neither Python code nor another call of typereg is running on it.
    /// An exception that the work leaves raised is then reported as unraisable.
    pub fn is_visitor(self) -> bool {
        self.is_visitor
    }
}

/// Runs `work` attached, whatever state the thread is in. The caller gets back any locks that `work` let go.
#[inline(always)]
pub fn attached<R>(work: impl FnOnce(Attached) -> R) -> R {
    #[cold]
    #[inline(never)]
    fn attaching<R>(work: impl FnOnce(Attached) -> R) -> R {
        let attachment = Attachment::new(null_mut());
        relocking(Attached { state: state(), is_visitor: attachment.as_ref().is_some_and(Attachment::is_visit) }, work)
    }
    let own = own_state();
    if own.is_null() { attaching(work) } else { relocking(Attached { state: own, is_visitor: false }, work) }
}

/// As [`attached`], but a thread that Python did not start enters this interpreter. It gets `None`, and `work` does not
/// run, if that is a subinterpreter that has begun to end. The pointer is followed only while the interpreter lives.
#[inline(always)]
pub fn attached_to<R>(interpreter: *mut ffi::PyInterpreterState, work: impl FnOnce(Attached) -> R) -> Option<R> {
    #[inline(never)]
    fn attaching<R>(interpreter: *mut ffi::PyInterpreterState, work: impl FnOnce(Attached) -> R) -> Option<R> {
        let attachment = Attachment::new(interpreter)?;
        Some(relocking(Attached { state: state(), is_visitor: attachment.is_visit() }, work))
    }
    match own_state() {
        own if own.is_null() => attaching(interpreter, work),
        own => Some(relocking(Attached { state: own, is_visitor: false }, work)),
    }
}

#[inline(always)]
fn relocking<R>(attached: Attached, work: impl FnOnce(Attached) -> R) -> R {
    let result = work(attached);
    super::relock();
    result
}

enum Attachment {
    PickedUp { put_down: *mut ffi::PyThreadState },
    Ensured { before: ffi::PyGILState_STATE },
    Visit(Visit),
}

impl Attachment {
    /// It fails only as [`Visit::begin`] does, and so never for the main interpreter.
    #[inline(never)]
    fn new(interpreter: *mut ffi::PyInterpreterState) -> Option<Self> {
        let put_down = PUT_DOWN.replace(null_mut());
        let Some(state) = Some(put_down).filter(|state| !state.is_null()).or_else(holder::caller) else {
            if visit::is_foreign() {
                return Visit::begin(interpreter).map(Self::Visit);
            }
            // SAFETY: callable from any thread, and it guards itself against being unwound.
            return Some(Self::Ensured { before: unsafe { ffi::PyGILState_Ensure() } });
        };
        // SAFETY: it is this thread's own state, which is not attached.
        unsafe { py!(PyEval_RestoreThread(state)) };
        Some(Self::PickedUp { put_down })
    }

    fn is_visit(&self) -> bool {
        matches!(self, Self::Visit(visit) if visit.is_outermost)
    }
}

impl Drop for Attachment {
    #[inline(never)]
    fn drop(&mut self) {
        (!self.is_visit()).then(signals::note_raised);
        match *self {
            Self::PickedUp { put_down } => {
                // SAFETY: `new` attached the thread.
                unsafe { ffi::PyEval_SaveThread() };
                PUT_DOWN.set(put_down);
            }
            // SAFETY: it is what `PyGILState_Ensure` gave.
            Self::Ensured { before } => unsafe { py!(PyGILState_Release(before)) },
            Self::Visit(_) => {}
        }
    }
}
