//! A function that stands for one of CPython's builtins, which gets each call as it comes.

use super::{Function, Origin, Overload};
use crate::host::{Owned, PyResult, exit::shield, ffi};
use crate::runtime::keeper::{Held, Kept};

pub struct Forward {
    builtin: Kept<Held>,
    pub file: Kept<str>,
    pub line: u32,
}

impl Function {
    /// `overload` has no C definition: its signature is only for show.
    pub fn forwarding(overload: Kept<Overload>, builtin: Owned, file: &str, line: u32) -> PyResult<Owned> {
        let registry = overload.registry;
        let file = registry.origin(Origin { file, data: std::ptr::null_mut() }).file;
        let forward = Forward { builtin: registry.hold(builtin), file, line };
        Self::make(overload, false, Some(registry.keep(forward)))
    }
}

pub(super) unsafe extern "C" fn entry(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function that `forwarding` made.
    unsafe {
        let builtin = Function::at(function).forward.unwrap_unchecked().builtin;
        shield(|| ffi::PyObject_Vectorcall(builtin.ptr(), start, count, names))
    }
}
