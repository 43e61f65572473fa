//! pyo3-ffi, and the exports of CPython that it does not declare.

pub use pyo3_ffi::*;
use std::ffi::c_int;

unsafe extern "C" {
    pub static mut PyPickleBuffer_Type: PyTypeObject;
    pub fn PyPickleBuffer_GetBuffer(view: *mut PyObject) -> *const Py_buffer;
    pub fn PyMethod_New(function: *mut PyObject, receiver: *mut PyObject) -> *mut PyObject;
    #[cfg(Py_GIL_DISABLED)]
    pub fn PyUnstable_GC_VisitObjects(each: visitproc, argument: *mut std::ffi::c_void);
    #[cfg(Py_3_14)]
    pub fn PyUnstable_Object_ClearWeakRefsNoCallbacks(object: *mut PyObject);
    #[cfg(Py_GIL_DISABLED)]
    pub fn PyUnstable_Object_EnableDeferredRefcount(object: *mut PyObject) -> c_int;
    #[cfg_attr(not(Py_3_13), link_name = "_Py_IsFinalizing")]
    pub safe fn Py_IsFinalizing() -> c_int;
    pub fn _PyType_Lookup(class: *mut PyObject, name: *mut PyObject) -> *mut PyObject;
    pub fn _Py_Dealloc(object: *mut PyObject);
}
