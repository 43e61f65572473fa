//! Keeping an interpreter from ending while a thread that it does not know of is on its way in.
//!
//! The gate shuts in an `atexit` function, the last point at which such a thread can still take the GIL and leave.

use crate::host::ffi::{self, PyInterpreterState};
use crate::host::{self, Owned, PyResult, py};
use std::cell::UnsafeCell;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The address of an interpreter that lasts as long as this does.
#[derive(Clone)]
pub(super) struct Pass(Arc<usize>);

impl Pass {
    /// `None` once the interpreter has begun to end. This needs no interpreter.
    pub(super) fn to(interpreter: *mut PyInterpreterState) -> Option<Self> {
        open_gates().iter().find(|pass| *pass.0 == interpreter.addr()).cloned()
    }
}

struct Gates(UnsafeCell<Mutex<Vec<Pass>>>);

// SAFETY: the mutex is replaced only where no other thread exists.
unsafe impl Sync for Gates {}

static OPEN: Gates = Gates(UnsafeCell::new(Mutex::new(Vec::new())));

fn open_gates() -> MutexGuard<'static, Vec<Pass>> {
    // SAFETY: only `forget_all` writes to the cell, while no guard exists.
    unsafe { &*OPEN.0.get() }.lock().unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
/// This is the only thread of a child process. Another thread of the parent may have had the mutex, or a pass.
#[cfg(unix)]
pub(super) unsafe fn forget_all() {
    // SAFETY: no other thread exists, and this one holds a guard only within this file.
    unsafe { OPEN.0.get().write(Mutex::default()) };
}

/// For when Python has finalized. A gate that was opened by an `atexit` function is still open then.
pub(super) fn shut_all() {
    *open_gates() = Vec::new();
}

/// Lets threads into the running interpreter, until it begins to end.
pub(super) fn open() -> PyResult<()> {
    static mut SHUT: ffi::PyMethodDef = ffi::PyMethodDef {
        ml_name: c"wait_for_c_threads".as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunction: shut },
        ml_flags: ffi::METH_NOARGS,
        ml_doc: std::ptr::null(),
    };
    // SAFETY: the thread is attached.
    let interpreter = unsafe { ffi::PyInterpreterState_Get() };
    if Pass::to(interpreter).is_none() {
        // SAFETY: the definition is static, and nothing writes to it.
        let shut = unsafe { Owned::from_raw(py!(PyCFunction_NewEx(&raw mut SHUT, null_mut(), null_mut()))) }?;
        host::import("atexit")?.call_method("register", &[&shut])?;
        open_gates().push(Pass(Arc::new(interpreter.addr())));
    }
    Ok(())
}

unsafe extern "C" fn shut(_: *mut ffi::PyObject, _: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: CPython calls this attached.
    let interpreter = unsafe { ffi::PyInterpreterState_Get() }.addr();
    let passes: Vec<_> = open_gates().extract_if(.., |pass| *pass.0 == interpreter).collect();
    // Once the whole of Python is finalizing, those inside can never leave.
    while passes.iter().any(|pass| Arc::strong_count(&pass.0) > 1) && ffi::Py_IsFinalizing() == 0 {
        super::detached(|| std::thread::sleep(Duration::from_millis(1)));
    }
    host::none().to_owned().into_ptr()
}
