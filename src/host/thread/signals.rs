//! Looking for signals from a loop that may not hold the GIL.

use super::{PUT_DOWN, attached, own_state, visit};
use crate::host::{PyResult, api, check_raised, ffi};
use std::cell::Cell;
use std::time::{Duration, Instant};

/// Taking the GIL from a busy thread takes 5 ms.
const INTERVAL: Duration = Duration::from_millis(10);

thread_local! {
    static NEXT_LOOK: Cell<Option<Instant>> = const { Cell::new(None) };
    /// Whether an exception was raised when typereg last detached this thread.
    static LEFT_RAISED: Cell<bool> = const { Cell::new(false) };
}

/// For a thread that is about to detach in the middle of a C function.
pub(super) fn note_raised() {
    LEFT_RAISED.set(check_raised().is_err());
}

/// Runs the handlers of any signals that have come, and fails if an exception is then raised. It need not be attached.
#[inline]
pub fn check_signals() -> PyResult<()> {
    if own_state().is_null() && !LEFT_RAISED.get() {
        let now = Instant::now();
        if NEXT_LOOK.get().is_some_and(|next| now < next) {
            return Ok(());
        }
        let outcome = if may_run_handlers() { look() } else { Ok(()) };
        NEXT_LOOK.set(Some(Instant::now() + INTERVAL));
        return outcome;
    }
    look()
}

fn look() -> PyResult<()> {
    attached(|attached| attached.check_raised().and_then(|()| api::PyErr_CheckSignals()))
}

/// Only the main thread does, in the main interpreter. CPython tells which that is only to an attached thread.
fn may_run_handlers() -> bool {
    // SAFETY: the state is this thread's, and lasts until Python finalizes.
    unsafe {
        let state = Some(PUT_DOWN.get()).filter(|state| !state.is_null());
        if ffi::Py_IsFinalizing() != 0 || state.is_none() && visit::is_foreign() {
            return false;
        }
        let state = state.unwrap_or_else(|| ffi::PyGILState_GetThisThreadState());
        // Python starts under the first state, and after a fork it goes on in the child's first thread.
        !state.is_null()
            && ffi::PyThreadState_GetInterpreter(state) == ffi::PyInterpreterState_Main()
            && (ffi::PyThreadState_GetID(state) == 1 || may_be_first_thread())
    }
}

fn may_be_first_thread() -> bool {
    // SAFETY: neither call can fail.
    #[cfg(target_os = "linux")]
    return unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() };
    #[cfg(not(target_os = "linux"))]
    cfg!(unix)
}
