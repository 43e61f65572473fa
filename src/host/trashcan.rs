//! Freeing long chains of objects in bounded stack: past a depth, the rest waits until the stack has unwound.

use super::{FREE_THREADED, Owned, ffi, thread};
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

const MAX_DEPTH: usize = 32;

type Step = unsafe fn(*mut ffi::PyObject);

/// With the thread state that it belongs to, since a finalizer may enter another interpreter.
type Postponed = (Step, *mut ffi::PyObject, *mut ffi::PyThreadState);

struct Trash {
    depth: Cell<usize>,
    waiting: RefCell<ManuallyDrop<Vec<Postponed>>>,
}

thread_local! {
    static TRASH: Trash = const { Trash { depth: Cell::new(0), waiting: RefCell::new(ManuallyDrop::new(Vec::new())) } };
}

/// Drops a reference that may be the last one to the next link of a chain.
#[inline(always)]
pub fn release(object: Owned) {
    // Without the GIL, another thread could drop its reference between our look and our release.
    let may_be_last = FREE_THREADED || object.count() == 1;
    if may_be_last && (object.type_has(ffi::Py_TPFLAGS_HAVE_GC) || object.type_has(ffi::Py_TPFLAGS_HEAPTYPE)) {
        // SAFETY: the step releases the reference that is handed over.
        unsafe { run(|object| drop(Owned::new(object)), object.into_ptr()) }
    }
}

/// Runs `step` on the object, now or before the outermost such call returns.
///
/// # Safety
/// The step is right for the object at any time until then.
#[inline(never)]
pub unsafe fn run(step: Step, object: *mut ffi::PyObject) {
    TRASH.with(|trash| {
        let depth = trash.depth.get();
        if depth >= MAX_DEPTH && trash.waiting.borrow_mut().try_reserve(1).is_ok() {
            return trash.waiting.borrow_mut().push((step, object, thread::state()));
        }
        let mut next = Some((step, object));
        trash.depth.set(depth + 1);
        while let Some((step, object)) = next {
            // SAFETY: the caller's promise, now or when it was put off.
            unsafe { step(object) };
            next = trash.take_next();
        }
        trash.depth.set(depth);
    });
}

impl Trash {
    /// Any level may work the queue off, since doing so takes the stack no deeper than that level already went.
    fn take_next(&self) -> Option<(Step, *mut ffi::PyObject)> {
        let mut waiting = self.waiting.borrow_mut();
        let (step, object, _) = waiting.pop_if(|(.., state)| *state == thread::state())?;
        if waiting.is_empty() {
            **waiting = Vec::new();
        }
        Some((step, object))
    }
}
