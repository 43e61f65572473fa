//! Freeing long chains of objects in bounded stack: past a depth, the rest waits until the stack has unwound.
//!
//! Greenlets take turns on one thread, and may switch inside any destructor. So the depth only says when to take
//! care, and a step is left only to a caller that is known to be further up the same stack.

use super::{FREE_THREADED, Owned, ffi, py, thread, with_error_saved};
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

const MAX_DEPTH: usize = 32;

type Step = unsafe fn(*mut ffi::PyObject);

/// The thread state and the running Python frame, which no two greenlets or interpreters share.
type Context = (usize, usize);
type Queues = rustc_hash::FxHashMap<Context, Vec<(Step, *mut ffi::PyObject)>>;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static WAITING: RefCell<ManuallyDrop<Queues>> = RefCell::default();
}

/// Drops a reference that may be the last one to the next link of a chain.
#[inline(always)]
pub fn release(object: Owned) {
    // Without the GIL, another thread could drop its reference between our look and our release.
    let may_be_last = FREE_THREADED || object.count() == 1;
    if may_be_last && (object.type_has(ffi::Py_TPFLAGS_HAVE_GC) || object.type_has(ffi::Py_TPFLAGS_HEAPTYPE)) {
        // SAFETY: the step releases the reference that is handed over.
        unsafe { run(|object| drop(Owned::from_raw(object)), object.into_ptr()) }
    }
}

/// Runs `step` on the object, now or before an enclosing such call returns.
///
/// # Safety
/// The step is right for the object at any time until then.
#[inline(never)]
pub unsafe fn run(step: Step, object: *mut ffi::PyObject) {
    DEPTH.with(|depth| {
        let is_shallow = depth.replace(depth.get() + 1) < MAX_DEPTH;
        // SAFETY: `step` is right for the object at any time until the outermost `run` returns.
        unsafe { if is_shallow { step(object) } else { run_in_turn(step, object) } };
        depth.update(|depth| depth - 1);
    });
}

/// The first such call in a context works off the steps of those inside it.
///
/// # Safety
/// As for [`run`].
#[cold]
unsafe fn run_in_turn(step: Step, object: *mut ffi::PyObject) {
    // SAFETY: the thread is attached.
    let context = (thread::state().addr(), with_error_saved(|| unsafe { py!(PyEval_GetFrame()) }).addr());
    let postpone = |queue: &mut Vec<_>| queue.try_reserve(1).map(|()| queue.push((step, object))).is_ok();
    match WAITING.with_borrow_mut(|queues| queues.get_mut(&context).map(postpone)) {
        Some(true) => return,
        // SAFETY: `step` is right for the object now, and it was not queued, so it runs once.
        Some(false) => return unsafe { step(object) },
        None => _ = WAITING.with_borrow_mut(|queues| queues.insert(context, Vec::new())),
    }
    let mut next = Some((step, object));
    while let Some((step, object)) = next {
        // SAFETY: each step is right for its object until the outermost `run` returns, and is taken once.
        unsafe { step(object) };
        next = WAITING.with_borrow_mut(|queues| queues.get_mut(&context)?.pop());
    }
    WAITING.with_borrow_mut(|queues| {
        queues.remove(&context);
        if queues.is_empty() {
            queues.shrink_to_fit();
        }
    });
}
