//! What CPython offers for single instances, beyond the operations on any [`Object`].

use super::{Object, Owned, PyResult, ffi, park_on_thread_exit};

/// An instance with nothing set after its header. One of a collected type is not yet tracked.
///
/// # Safety
/// `class` is a type whose instances have a fixed size, and the caller fills the instance before it can be dropped.
#[inline(never)]
pub unsafe fn allocate(class: &Object) -> PyResult<Owned> {
    let class = class.ptr().cast::<ffi::PyTypeObject>();
    // SAFETY: `class` is a type of fixed size, and the caller fills the instance before it can be dropped.
    let allocate = || unsafe {
        match (ffi::PyType_IS_GC(class), (*class).tp_alloc) {
            (0, Some(own)) if !std::ptr::fn_addr_eq(own, ffi::PyType_GenericAlloc as ffi::allocfunc) => own(class, 0),
            (0, _) => ffi::PyObject_New(class),
            _ => ffi::PyObject_GC_New(class),
        }
    };
    // SAFETY: each of those gives a new reference, or NULL.
    unsafe { Owned::from_raw(park_on_thread_exit(allocate)) }
}

/// Shows the collector a filled instance from [`allocate`], if its type is a collected one.
///
/// # Safety
/// It is not tracked yet.
#[inline(always)]
pub unsafe fn track(instance: &Object) {
    if instance.type_has(ffi::Py_TPFLAGS_HAVE_GC) {
        // SAFETY: the flag says that it has the header.
        unsafe { ffi::PyObject_GC_Track(instance.ptr().cast()) }
    }
}

#[inline(always)]
pub fn untrack(instance: &Object) {
    if instance.type_has(ffi::Py_TPFLAGS_HAVE_GC) {
        // SAFETY: the flag says that it has the header, and it need not be tracked.
        unsafe { ffi::PyObject_GC_UnTrack(instance.ptr().cast()) }
    }
}

/// # Safety
/// The object is a dead instance of a heap type, whose fields are already released.
#[inline]
pub unsafe fn free(object: *mut ffi::PyObject) {
    // SAFETY: a ready type has `tp_free`, and the instance owns a reference to its type.
    unsafe {
        let class = ffi::Py_TYPE(object);
        (*class).tp_free.unwrap_unchecked()(object.cast());
        drop(Owned::from_raw(class.cast()));
    }
}

/// Kills the weak references to garbage. From 3.15 the collector leaves those without a callback until after finalizers.
pub fn end_weak_references(_garbage: &Object) {
    #[cfg(Py_3_14)]
    // SAFETY: it takes any live object.
    let () = unsafe { ffi::PyUnstable_Object_ClearWeakRefsNoCallbacks(_garbage.ptr()) };
}

/// Spares threads from contending for the reference count of an object that lives as long as its module.
pub fn share_between_threads(_object: &Object) {
    #[cfg(Py_GIL_DISABLED)]
    // SAFETY: the object is alive; the call is a hint and cannot fail.
    let _ = unsafe { ffi::PyUnstable_Object_EnableDeferredRefcount(_object.ptr()) };
}

/// Lets any thread use [`try_to_own`] on it.
pub fn allow_try_to_own(_object: &Object) {
    #[cfg(Py_GIL_DISABLED)]
    // SAFETY: the caller has a reference to it.
    let () = unsafe { ffi::PyUnstable_EnableTryIncRef(_object.ptr()) };
}

/// A new reference, unless the object is being freed.
pub fn try_to_own(object: &Object) -> Option<Owned> {
    #[cfg(Py_GIL_DISABLED)]
    // SAFETY: its memory is there, and success gives a new reference.
    return unsafe { (ffi::PyUnstable_TryIncRef(object.ptr()) != 0).then(|| Owned::from_raw(object.ptr()).ok())? };
    #[cfg(not(Py_GIL_DISABLED))]
    (object.count() != 0).then(|| object.to_owned())
}
