//! Telling whether this thread holds the GIL, before 3.12.
//!
//! CPython then knows only the holder's thread state, and each thread's first one. A thread that enters a
//! subinterpreter runs another state, and that names only the thread that made it: `_xxsubinterpreters` lends one state to
//! whichever thread asks, and `PyGILState_Check` says yes to all once there has been a subinterpreter.

use crate::host::ffi::{self, PyThreadState};
use std::cell::Cell;
use std::ffi::{c_int, c_ulong};
use std::sync::atomic::{AtomicBool, Ordering};

/// The start of `_PyRuntimeState`, as `internal/pycore_runtime.h` lays it out.
#[repr(C)]
struct Runtime {
    stages: [c_int; 4 + cfg!(Py_3_11) as usize],
    pointers: [usize; 4],
    next_interpreter_id: i64,
}

/// The start of a thread state, as `cpython/pystate.h` lays it out.
#[repr(C)]
#[derive(Clone, Copy)]
struct Header {
    links: [usize; 2],
    interpreter: usize,
    frame: [usize; !cfg!(Py_3_11) as usize],
    counters: [c_int; 4 + 3 * cfg!(Py_3_11) as usize],
    cframe: usize,
    tracers_and_exceptions: [usize; 15 - 4 * cfg!(Py_3_11) as usize],
    creator: c_ulong,
}

/// Reads in place, since every call of an author's function asks.
#[inline(always)]
fn has_had_subinterpreters() -> bool {
    unsafe extern "C" {
        static mut _PyRuntime: Runtime;
    }
    // SAFETY: it is static, and these releases get no more changes of layout.
    unsafe { (&raw const _PyRuntime.next_interpreter_id).read_volatile() > 1 }
}

/// What a thread state was doing at one moment.
#[derive(Clone, Copy, PartialEq)]
struct Snapshot {
    state: *mut PyThreadState,
    interpreter: usize,
    creator: c_ulong,
    /// An address in the C stack frame of its innermost Python code, if it was running any.
    stack: Option<usize>,
}

impl Snapshot {
    /// # Safety
    /// `state` is a thread state.
    unsafe fn of(state: *mut PyThreadState) -> Self {
        const STATE_SIZE_AT_MOST: usize = 512;
        // SAFETY: `state` is a thread state, which starts with the fields of `Header`.
        let Header { interpreter, cframe, creator, .. } = unsafe { state.cast::<Header>().read_volatile() };
        // With no Python code running, it points into the state itself.
        let stack = (cframe.wrapping_sub(state.addr()) >= STATE_SIZE_AT_MOST).then_some(cframe);
        Self { state, interpreter, creator, stack }
    }
}

thread_local! {
    /// The state under which this thread's innermost [`recording`] began.
    static CALLER: Cell<Option<Snapshot>> = const { Cell::new(None) };
}

/// Runs an author's function, which may release the GIL by itself, and remembers the state that it would put down.
#[inline(always)]
pub fn recording<R>(call: impl FnOnce() -> R) -> R {
    #[cold]
    fn begin() -> [Option<Snapshot>; 2] {
        // SAFETY: the thread is attached unless `detached` has put its state down.
        let inner = super::PUT_DOWN.get().is_null().then(|| unsafe { Snapshot::of(super::state()) });
        [CALLER.replace(inner), inner]
    }
    #[cold]
    fn end([outer, inner]: [Option<Snapshot>; 2]) {
        // Greenlets end calls in any order, so the outer one may be over already.
        CALLER.set(outer.filter(|_| CALLER.get() == inner));
    }
    let recorded = (cfg!(not(Py_3_12)) && has_had_subinterpreters()).then(begin);
    let result = call();
    if let Some(recorded) = recorded {
        end(recorded);
    }
    result
}

/// The state that called the author's function, unless the function has since called Python code that still runs.
pub fn caller() -> Option<*mut PyThreadState> {
    // SAFETY: a state outlives the calls that it makes.
    CALLER.get().filter(|&then| then == unsafe { Snapshot::of(then.state) }).map(|then| then.state)
}

/// Whether this thread is the one that runs `running`, the GIL holder's state.
#[inline]
pub fn is_this_thread(running: *mut PyThreadState) -> bool {
    // SAFETY: callable from any thread.
    let first = unsafe { ffi::PyGILState_GetThisThreadState() };
    !running.is_null() && (running == first || is_further_state(running, first))
}

#[cold]
fn is_further_state(running: *mut PyThreadState, first: *mut PyThreadState) -> bool {
    /// Whether typereg has been called under a further state, and so may have left finalizers in its interpreter.
    static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
    let entered = Some(super::PUT_DOWN.get()).filter(|state| !state.is_null()).or_else(caller);
    if entered == Some(running) || super::visit::current() == running {
        return true;
    }
    // SAFETY: callable from any thread.
    if first.is_null() || unsafe { ffi::PyInterpreterState_Head() == ffi::PyInterpreterState_Main() } {
        return false;
    }
    // SAFETY: `first` and `entered` are this thread's. If `running` is not, its thread may free it at this instant,
    // as it may under `Py_AddPendingCall`. Nothing that is read is followed, and it is then discarded.
    let (holder, first, entered) =
        unsafe { (Snapshot::of(running), Snapshot::of(first), entered.map(|state| Snapshot::of(state))) };
    // SAFETY: callable from any thread.
    let this_thread = unsafe { ffi::PyThread_get_thread_ident() };
    let is_nested = match (holder.stack, first.stack.or(entered.and_then(|it| it.stack))) {
        // Python code that this thread runs lies on its stack, between here and the code that switched states.
        (Some(code), Some(outer)) => ((&raw const holder).addr()..outer).contains(&code),
        // Without code to go by: an author's function keeps its state, and a thread has one in each interpreter.
        _ if entered.is_some() || holder.interpreter == first.interpreter => false,
        // Any thread may destroy an interpreter, under the state that another one made.
        _ => holder.creator == this_thread || HAS_HAPPENED.load(Ordering::Relaxed),
    };
    let is_this_thread = is_nested && super::state() == running;
    HAS_HAPPENED.fetch_or(is_this_thread, Ordering::Relaxed);
    is_this_thread
}
