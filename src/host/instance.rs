//! What CPython offers for single instances, beyond the operations on any [`Object`].

use super::exit::shield;
use super::{Object, Owned, PyResult, ffi};

/// An instance with nothing set after its header. One of a collected type is not yet tracked.
///
/// # Safety
/// `class` is a type whose instances have a fixed size, and the caller fills the instance before it can be dropped.
#[inline(never)]
pub unsafe fn allocate(class: &Object) -> PyResult<Owned> {
    let class = class.ptr().cast();
    // SAFETY: the caller's promise.
    let allocate = || unsafe {
        if ffi::PyType_IS_GC(class) != 0 { ffi::PyObject_GC_New(class) } else { ffi::PyObject_New(class) }
    };
    Owned::new(shield(allocate))
}

/// Binds a function to its first argument.
pub fn bound_method(function: &Object, receiver: &Object) -> PyResult<Owned> {
    unsafe extern "C" {
        fn PyMethod_New(function: *mut ffi::PyObject, receiver: *mut ffi::PyObject) -> *mut ffi::PyObject;
    }
    // SAFETY: both are alive.
    Owned::new(shield(|| unsafe { PyMethod_New(function.ptr(), receiver.ptr()) }))
}

/// Kills the weak references to garbage. From 3.15 the collector leaves those without a callback until after finalizers.
#[cfg_attr(not(Py_3_14), allow(unused_variables))]
pub fn end_weak_references(garbage: &Object) {
    #[cfg(Py_3_14)]
    {
        unsafe extern "C" {
            fn PyUnstable_Object_ClearWeakRefsNoCallbacks(object: *mut ffi::PyObject);
        }
        // SAFETY: it takes any live object.
        unsafe { PyUnstable_Object_ClearWeakRefsNoCallbacks(garbage.ptr()) }
    }
}

/// Spares threads from contending for the reference count of an object that lives as long as its module.
pub fn share_between_threads(_object: &Object) {
    #[cfg(Py_GIL_DISABLED)]
    {
        unsafe extern "C" {
            fn PyUnstable_Object_EnableDeferredRefcount(object: *mut ffi::PyObject) -> std::ffi::c_int;
        }
        // SAFETY: the object is alive; the call is a hint and cannot fail.
        unsafe { PyUnstable_Object_EnableDeferredRefcount(_object.ptr()) };
    }
}
