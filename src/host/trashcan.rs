//! Freeing a long chain of objects without a deep recursion.
//!
//! Since 3.14 CPython does this for every collected object. Before that it is a C macro over private state.

use super::ffi;
use std::cell::Cell;
use std::ptr::null_mut;

const MAX_DEPTH: u32 = 50;

/// Objects that are dead and untracked, and still to be deallocated.
type Waiting = Vec<*mut ffi::PyObject>;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// A boxed [`Waiting`], or NULL. It needs no destructor, so it also works while the thread is ending.
    static WAITING: Cell<*mut Waiting> = const { Cell::new(null_mut()) };
}

/// Runs `destroy` now or, deep inside other deallocations, calls the object's `tp_dealloc` again when they are done.
///
/// # Safety
/// `object` is dead and untracked, and its type's `tp_dealloc` is the caller and has done nothing else to it.
#[inline]
pub unsafe fn bounded(object: *mut ffi::PyObject, destroy: impl FnOnce()) {
    if cfg!(Py_3_14) {
        return destroy();
    }
    let depth = DEPTH.get();
    if depth >= MAX_DEPTH && postpone(object) {
        return;
    }
    DEPTH.set(depth + 1);
    destroy();
    if depth == 0 && !WAITING.get().is_null() {
        drain();
    }
    DEPTH.set(depth);
}

fn with_waiting<R>(work: impl FnOnce(&mut Waiting) -> R) -> R {
    if WAITING.get().is_null() {
        WAITING.set(Box::into_raw(Box::default()));
    }
    // SAFETY: the list is this thread's, and `work` runs no other code.
    work(unsafe { &mut *WAITING.get() })
}

#[cold]
fn postpone(object: *mut ffi::PyObject) -> bool {
    with_waiting(|waiting| waiting.try_reserve(1).map(|()| waiting.push(object)).is_ok())
}

#[cold]
fn drain() {
    while let Some(object) = with_waiting(Vec::pop) {
        // SAFETY: the promise made to `bounded`.
        super::exit::shield(|| unsafe { (*ffi::Py_TYPE(object)).tp_dealloc.map(|dealloc| dealloc(object)) });
    }
    // SAFETY: `with_waiting` boxed it.
    drop(unsafe { Box::from_raw(WAITING.replace(null_mut())) });
}
