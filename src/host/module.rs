//! What a module's definition tells this CPython.

use super::ffi;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

/// The slots of a module definition, with their terminator.
pub fn module_slots(
    exec: unsafe extern "C" fn(*mut ffi::PyObject) -> c_int,
    thread_safe: bool,
) -> Vec<ffi::PyModuleDef_Slot> {
    #[cfg_attr(not(Py_3_12), allow(unused_variables))]
    let either = |safe: *mut c_void, other: *mut c_void| if thread_safe { safe } else { other };
    let slots = [
        (ffi::Py_mod_exec, exec as *mut c_void),
        #[cfg(Py_3_12)]
        (
            ffi::Py_mod_multiple_interpreters,
            either(ffi::Py_MOD_PER_INTERPRETER_GIL_SUPPORTED, ffi::Py_MOD_MULTIPLE_INTERPRETERS_SUPPORTED),
        ),
        #[cfg(Py_3_13)]
        (ffi::Py_mod_gil, either(ffi::Py_MOD_GIL_NOT_USED, ffi::Py_MOD_GIL_USED)),
        (0, null_mut()),
    ];
    slots.map(|(slot, value)| ffi::PyModuleDef_Slot { slot, value }).into()
}
