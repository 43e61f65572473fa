//! Reading the error indicator in place. Asking CPython would add a tenth to the shortest calls.

use super::{FREE_THREADED, PyResult, check_raised, ffi, no_memory, rarely, thread};
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The start of a thread state from 3.12, as `cpython/pystate.h` lays it out.
#[repr(C)]
struct ThreadState {
    links: [usize; 3 + cfg!(Py_3_13) as usize],
    counters: [c_int; 7 + 2 * cfg!(Py_3_13) as usize + cfg!(Py_3_15) as usize],
    frames_and_tracers: [usize; 5 + 3 * cfg!(Py_3_15) as usize],
    exception: usize,
}

/// Whether the field has been seen to be there. A patch release could move it.
static IS_LAID_OUT_SO: AtomicBool = AtomicBool::new(false);

/// As [`check_raised`], for a caller that has the running thread state at hand.
///
/// # Safety
/// `state` is that of this thread, which is attached.
#[inline(always)]
pub(super) unsafe fn check_raised_in(state: *mut ffi::PyThreadState) -> PyResult<()> {
    debug_assert_eq!(state, thread::state());
    // SAFETY: a thread state has at least these fields.
    let is_clear = IS_LAID_OUT_SO.load(Relaxed) && unsafe { (*state.cast::<ThreadState>()).exception } == 0;
    if is_clear { Ok(()) } else { check_raised() }
}

/// Where a GIL names the thread state that holds it.
#[derive(Clone, Copy)]
pub struct Indicator(*const *const ThreadState);

/// Stands in for a holder that was not found. It seems to have an exception, so CPython is always asked.
const UNKNOWN: &&ThreadState =
    &&ThreadState { links: [0; _], counters: [0; _], frames_and_tracers: [0; _], exception: usize::MAX };

impl Indicator {
    const CAN_BE_FOUND: bool = cfg!(all(Py_3_13, unix)) && !FREE_THREADED;

    /// It serves every thread of the running interpreter, for as long as that lives.
    pub fn find() -> Self {
        // SAFETY: the thread is attached, and from 3.12 its state is no smaller than that.
        let is_seen = || cfg!(Py_3_12) && unsafe { (*thread::state().cast::<ThreadState>()).exception } != 0;
        let (before, raised, during) = (is_seen(), no_memory(), is_seen());
        raised.clear();
        let is_laid_out_so = !before && during && !is_seen();
        IS_LAID_OUT_SO.store(is_laid_out_so, Relaxed);
        // SAFETY: the thread is attached. An interpreter has a GIL of its own, or shares the main one's.
        let owners = unsafe { [ffi::PyInterpreterState_Get(), ffi::PyInterpreterState_Main()] };
        let mut places = owners.into_iter().filter_map(|owner| Some(owner.wrapping_byte_add(holder_offset()?)));
        // SAFETY: the offset lies within an interpreter's state.
        let found = places.find(|place| unsafe { *place.cast::<*mut ffi::PyThreadState>() } == thread::state());
        Self(
            found
                .filter(|_| is_laid_out_so)
                .map_or(std::ptr::from_ref(UNKNOWN).cast(), |place| place.cast_const().cast()),
        )
    }

    /// As [`check_raised`].
    #[inline(always)]
    pub fn check(self) -> PyResult<()> {
        if !Self::CAN_BE_FOUND {
            return check_raised();
        }
        // SAFETY: this thread holds that GIL, and CPython names a thread state there whenever one takes it.
        if unsafe { (**self.0).exception } == 0 { Ok(()) } else { rarely(check_raised()) }
    }
}

/// The place of the GIL's holder in an interpreter's state, from the table that CPython publishes for debuggers.
#[cfg(all(Py_3_13, unix))]
fn holder_offset() -> Option<usize> {
    const SIZE: usize = 6;
    const HOLDER: usize = 18 + cfg!(Py_3_14) as usize;
    unsafe extern "C" {
        static _PyRuntime: [u64; HOLDER + 1];
    }
    // SAFETY: the runtime begins with the table, which never changes.
    let (size, holder) = unsafe { (_PyRuntime[SIZE], _PyRuntime[HOLDER]) };
    (Indicator::CAN_BE_FOUND && holder < size).then_some(holder as usize)
}

#[cfg(not(all(Py_3_13, unix)))]
fn holder_offset() -> Option<usize> {
    None
}
