//! Attaching to the interpreter and detaching from it.

mod holder;

pub(super) use holder::recording;

use super::{PyResult, check_raised, exit, ffi, indicator::check_raised_in, py};
use std::{cell::Cell, ptr::null_mut};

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
pub struct Attached(*mut ffi::PyThreadState);

impl Attached {
    /// As [`check_raised`], with no call.
    #[inline(always)]
    pub fn check_raised(self) -> PyResult<()> {
        // SAFETY: only `attached` makes one, for its work.
        unsafe { check_raised_in(self.0) }
    }
}

/// Runs `work` attached, whatever state the thread is in. The caller gets back any locks that `work` let go.
#[inline(always)]
pub fn attached<R>(work: impl FnOnce(Attached) -> R) -> R {
    #[cold]
    #[inline(never)]
    fn attaching<R>(work: impl FnOnce(Attached) -> R) -> R {
        let _attachment = Attachment::new();
        relocking(state(), work)
    }
    #[inline(always)]
    fn relocking<R>(state: *mut ffi::PyThreadState, work: impl FnOnce(Attached) -> R) -> R {
        let result = work(Attached(state));
        super::relock();
        result
    }
    let own = own_state();
    if own.is_null() { attaching(work) } else { relocking(own, work) }
}

enum Attachment {
    PickedUp { put_down: *mut ffi::PyThreadState },
    Ensured { before: ffi::PyGILState_STATE, foreign: bool },
}

impl Attachment {
    #[cold]
    fn new() -> Self {
        let put_down = PUT_DOWN.replace(null_mut());
        let Some(state) = Some(put_down).filter(|state| !state.is_null()).or_else(holder::caller) else {
            // SAFETY: callable from any thread.
            let foreign = unsafe { ffi::PyGILState_GetThisThreadState() }.is_null();
            if foreign {
                // CPython would stop the thread during shutdown, but crashes after it.
                exit::park_after_shutdown();
            }
            // SAFETY: callable from any thread, and it guards itself against being unwound.
            return Self::Ensured { before: unsafe { ffi::PyGILState_Ensure() }, foreign };
        };
        // SAFETY: it is this thread's own state, which is not attached.
        unsafe { py!(PyEval_RestoreThread(state)) };
        Self::PickedUp { put_down }
    }
}

impl Drop for Attachment {
    #[cold]
    fn drop(&mut self) {
        match *self {
            Self::PickedUp { put_down } => {
                // SAFETY: `new` attached the thread.
                unsafe { ffi::PyEval_SaveThread() };
                PUT_DOWN.set(put_down);
            }
            Self::Ensured { before, foreign } => {
                // A thread that Python did not start loses its state here, and the exception with it.
                if let (true, Err(raised)) = (foreign, check_raised()) {
                    raised.report(None);
                }
                // SAFETY: it is what `PyGILState_Ensure` gave.
                unsafe { py!(PyGILState_Release(before)) };
            }
        }
    }
}
