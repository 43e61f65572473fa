//! The state that a thread keeps between its visits to the main interpreter.
//!
//! The thread cannot delete it when it ends, since whoever joins it may hold the GIL. It starts another thread for that.

use super::gate;
use crate::host::ffi::{self, PyThreadState};
use crate::host::{Raised, py};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// Counts from 1 the times that Python has been initialized. Finalizing deletes every state.
static LIFE: AtomicU64 = AtomicU64::new(1);
/// Whether the end of this life will be noticed.
static IS_WATCHED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub(super) struct Kept {
    state: *mut PyThreadState,
    /// The [`LIFE`] to which it belongs, or 0 once it has been given up.
    life: u64,
    /// From 3.12, CPython forgets a thread's state when the thread runs another, until it runs the first again.
    is_set_aside: bool,
    /// Before 3.13, Python waits at exit for the state that first imported `threading` to be deleted.
    may_import_threading: bool,
}

thread_local! {
    static KEPT: Cell<Kept> = const { Cell::new(Kept::NONE) };
}

impl Kept {
    const NONE: Self = Self { state: std::ptr::null_mut(), life: 0, is_set_aside: false, may_import_threading: false };

    fn is_alive(self) -> bool {
        self.life == LIFE.load(Relaxed)
    }

    /// Whether the state that CPython knows this thread by is the kept one. From 3.15 it also remembers a deleted one.
    pub(super) fn is_at(known: *mut PyThreadState) -> bool {
        KEPT.get().state == known && (cfg!(Py_3_15) || KEPT.get().is_alive())
    }

    /// The state of this thread, which is foreign. Without one, CPython knows of none either.
    pub(super) fn state() -> Option<*mut PyThreadState> {
        // SAFETY: callable from any thread.
        let (kept, known) = (KEPT.get(), unsafe { ffi::PyGILState_GetThisThreadState() });
        if kept.is_alive() && (kept.is_set_aside || !known.is_null()) {
            return Some(kept.state);
        }
        // If it is alive, the thread is ending and the system has emptied CPython's record of it.
        ending::give_up(KEPT.replace(Self::NONE));
        if !known.is_null() {
            // SAFETY: Python is running, and the new state is never used. Deleting a marked one empties the record.
            unsafe {
                std::ptr::NonNull::new(ffi::PyThreadState_New(ffi::PyInterpreterState_Main())).inspect(|blank| {
                    mark_as_known(blank.as_ptr(), true);
                    ffi::PyThreadState_Delete(blank.as_ptr());
                });
            }
        }
        None
    }

    pub(super) fn set_aside() {
        KEPT.set(Self { is_set_aside: cfg!(Py_3_12), ..KEPT.get() });
    }

    /// Keeps the running state, which is new, if it can be deleted later.
    pub(super) fn keep(state: *mut PyThreadState) -> bool {
        extern "C" fn end_life() {
            LIFE.fetch_add(1, Relaxed);
            gate::shut_all();
            IS_WATCHED.store(false, Relaxed);
        }
        // SAFETY: the thread is attached, and the function uses nothing of Python.
        let watch = || gate::open().map_err(Raised::clear).is_ok() && unsafe { ffi::Py_AtExit(Some(end_life)) } == 0;
        // Another thread may come by during the import, and must not take a second of the few places at exit.
        if !IS_WATCHED.swap(true, Relaxed) && !watch() {
            IS_WATCHED.store(false, Relaxed);
            return false;
        }
        ending::watch() && {
            let may_import_threading = cfg!(not(Py_3_13)) && !has_threading();
            KEPT.set(Self { state, life: LIFE.load(Relaxed), is_set_aside: false, may_import_threading });
            true
        }
    }

    pub(super) fn begin_visit() {
        let kept = KEPT.get();
        let may_import_threading = kept.may_import_threading && !has_threading();
        KEPT.set(Self { is_set_aside: false, may_import_threading, ..kept });
    }

    /// If not, the caller deletes it.
    pub(super) fn outlasts_visit() -> bool {
        let has_imported = KEPT.get().may_import_threading && has_threading();
        has_imported.then(|| KEPT.set(Self::NONE));
        !has_imported
    }
}

fn has_threading() -> bool {
    // SAFETY: the thread is attached. The look-up keeps any exception that is raised.
    unsafe { !py!(PyDict_GetItemString(ffi::PyImport_GetModuleDict(), c"threading".as_ptr())).is_null() }
}

/// Sets `_status.bound_gilstate`. From 3.12, deleting a state that has it empties the deleting thread's own record.
///
/// # Safety
/// No thread is running the state.
unsafe fn mark_as_known(state: *mut PyThreadState, is_known: bool) {
    const BIT: u32 = if cfg!(target_endian = "little") { 1 << 3 } else { 1 << 28 };
    if cfg!(Py_3_12) {
        // SAFETY: `cpython/pystate.h` has the bits after three pointers and, from 3.13, the eval breaker.
        let status = unsafe { &mut *state.cast::<usize>().add(3 + cfg!(Py_3_13) as usize).cast::<u32>() };
        *status = if is_known { *status | BIT } else { *status & !BIT };
    }
}

#[cfg(unix)]
mod ending {
    use super::{IS_WATCHED, KEPT, Kept, Relaxed, ffi, gate, mark_as_known, py};
    use crate::host::FREE_THREADED;
    use std::ffi::c_void;
    use std::ptr::{NonNull, null, null_mut, without_provenance};
    use std::sync::{Arc, OnceLock};
    use std::time::{Duration, Instant};

    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();

    /// Has the state given up when this thread ends. Rust's own destructors would run before those of C and C++.
    pub(super) fn watch() -> bool {
        unsafe extern "C" fn in_child() {
            // SAFETY: a child has one thread.
            unsafe { gate::forget_all() };
            IS_WATCHED.store(false, Relaxed);
        }
        let mut key = 0;
        // SAFETY: the handler is fit to run in a child, and the library is never unloaded.
        KEY.get_or_init(|| unsafe {
            let has_key = libc::pthread_key_create(&mut key, Some(at_end)) == 0;
            (has_key && libc::pthread_atfork(None, None, Some(in_child)) == 0).then_some(key)
        });
        call_in_round(1)
    }

    fn call_in_round(round: usize) -> bool {
        // SAFETY: the key is never deleted.
        KEY.get()
            .copied()
            .flatten()
            .is_some_and(|key| unsafe { libc::pthread_setspecific(key, without_provenance(round)) } == 0)
    }

    /// It lets the destructors of all other keys run first, since they may call back.
    unsafe extern "C" fn at_end(round: *mut c_void) {
        // A thread that exits in the middle of a visit leaves frames in its state.
        if !(round.addr() == 1 && call_in_round(2)) && crate::host::thread::visit::current().is_null() {
            give_up(KEPT.replace(Kept { life: 0, ..KEPT.get() }));
        }
    }

    struct Errand(*mut ffi::PyThreadState, #[allow(dead_code, reason = "held to be dropped")] gate::Pass);

    /// Whatever this does not delete, finalizing does.
    pub(super) fn give_up(kept: Kept) {
        if !kept.is_alive() {
            return;
        }
        // SAFETY: callable from any thread at any time.
        let pass = gate::Pass::to(unsafe { ffi::PyInterpreterState_Main() });
        let Some(pass) = pass.filter(|_| kept.is_alive() && ffi::Py_IsFinalizing() == 0) else { return };
        #[allow(clippy::arc_with_non_send_sync, reason = "this thread does not use the state again")]
        let errand = Arc::new(Errand(kept.state, pass));
        let (theirs, mut thread) = (Arc::into_raw(errand.clone()), std::mem::MaybeUninit::uninit());
        // SAFETY: one thread or the other takes over `theirs`.
        unsafe {
            if libc::pthread_create(thread.as_mut_ptr(), null(), delete, theirs.cast_mut().cast()) != 0 {
                return drop(Arc::from_raw(theirs));
            }
            libc::pthread_detach(thread.assume_init());
        }
        // Without the GIL, the next thread to get this one's address would own the same objects as the state does.
        let start = Instant::now();
        while FREE_THREADED && Arc::strong_count(&errand) > 1 && start.elapsed() < Duration::from_millis(100) {
            std::thread::sleep(Duration::from_micros(50));
        }
    }

    extern "C" fn delete(errand: *mut c_void) -> *mut c_void {
        // SAFETY: `give_up` passed an errand, whose state no thread runs. Its pass keeps Python from finalizing.
        unsafe {
            let errand = Arc::from_raw(errand.cast::<Errand>());
            let before = ffi::PyGILState_Ensure();
            mark_as_known(errand.0, false);
            // Without the GIL each state has free lists, and clearing any state empties those of the running one.
            if FREE_THREADED && let Some(blank) = NonNull::new(ffi::PyThreadState_New(ffi::PyInterpreterState_Main())) {
                let own = py!(PyThreadState_Swap(errand.0));
                ffi::PyThreadState_Clear(blank.as_ptr());
                py!(PyThreadState_Swap(own));
                ffi::PyThreadState_Delete(blank.as_ptr());
            }
            py!(PyThreadState_Clear(errand.0));
            ffi::PyThreadState_Delete(errand.0);
            py!(PyGILState_Release(before));
        }
        null_mut()
    }
}

#[cfg(not(unix))]
mod ending {
    pub(super) fn watch() -> bool {
        false
    }

    pub(super) fn give_up(_: super::Kept) {}
}
