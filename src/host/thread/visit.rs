//! Attaching a thread that Python did not start. In the main interpreter it keeps its state from one visit to the next.

use super::gate::{self, Pass};
use super::kept::Kept;
use crate::host::ffi::{self, PyInterpreterState, PyThreadState};
use crate::host::{PyResult, check_raised, exit, py};
use std::cell::Cell;
use std::ptr::null_mut;

thread_local! {
    static VISITING: Cell<*mut PyThreadState> = const { Cell::new(null_mut()) };
}

/// The state under which this thread is on a visit, or NULL.
pub(super) fn current() -> *mut PyThreadState {
    VISITING.get()
}

/// Whether this thread, which is not attached, has no state but one that typereg keeps for it.
pub(super) fn is_foreign() -> bool {
    // SAFETY: callable from any thread.
    let known = unsafe { ffi::PyGILState_GetThisThreadState() };
    current().is_null() && (known.is_null() || Kept::is_at(known))
}

/// Lets [`attached_to`](super::attached_to) enter the running interpreter.
pub fn admit_visitors() -> PyResult<()> {
    // SAFETY: the thread is attached.
    if unsafe { ffi::PyInterpreterState_Get() == ffi::PyInterpreterState_Main() } { Ok(()) } else { gate::open() }
}

pub(super) struct Visit {
    /// Other code, such as a ctypes callback, may have run Python under the kept state and then released the GIL.
    pub(super) is_outermost: bool,
    stay: Stay,
}

enum Stay {
    Kept,
    /// Under a new state in the main interpreter, which could not be kept.
    Once,
    /// A subinterpreter cannot end while it has another thread's state, so none is kept there.
    Subinterpreter(#[allow(dead_code, reason = "held to be dropped")] Pass),
}

impl Visit {
    /// The thread [is foreign](is_foreign). NULL stands for the main interpreter. `None` if another one has ended.
    pub(super) fn begin(interpreter: *mut PyInterpreterState) -> Option<Self> {
        // CPython would stop the thread during shutdown, but crashes after it.
        exit::park_after_shutdown();
        let kept = Kept::state();
        // SAFETY: the thread is not attached, and a kept state is its own. The pass keeps the interpreter alive.
        let (stay, is_outermost) = unsafe {
            if !interpreter.is_null() && interpreter != ffi::PyInterpreterState_Main() {
                let pass = Pass::to(interpreter)?;
                let state = std::ptr::NonNull::new(ffi::PyThreadState_New(interpreter))?;
                Kept::set_aside();
                py!(PyEval_RestoreThread(state.as_ptr()));
                VISITING.set(state.as_ptr());
                (Stay::Subinterpreter(pass), true)
            } else if let Some(state) = kept {
                py!(PyEval_RestoreThread(state));
                VISITING.set(state);
                Kept::begin_visit();
                (Stay::Kept, py!(PyEval_GetFrame()).is_null())
            } else {
                ffi::PyGILState_Ensure();
                VISITING.set(super::state());
                (if Kept::keep(super::state()) { Stay::Kept } else { Stay::Once }, true)
            }
        };
        Some(Self { is_outermost, stay })
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        // There is no caller to raise to.
        if let (true, Err(raised)) = (self.is_outermost, check_raised()) {
            raised.report(None);
        }
        // SAFETY: `begin` attached the thread, and made any state that is deleted here.
        unsafe {
            match self.stay {
                Stay::Kept if !self.is_outermost || Kept::outlasts_visit() => _ = ffi::PyEval_SaveThread(),
                Stay::Kept | Stay::Once => py!(PyGILState_Release(ffi::PyGILState_STATE::PyGILState_UNLOCKED)),
                Stay::Subinterpreter(_) => {
                    py!(PyThreadState_Clear(current()));
                    ffi::PyThreadState_DeleteCurrent();
                }
            }
        }
        VISITING.set(null_mut());
    }
}
