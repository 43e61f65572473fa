//! What the garbage collector has noted about an object, and changing its mind.

use super::{Object, ffi, list, py, status};

#[cfg(not(Py_GIL_DISABLED))]
mod notes {
    pub(super) const FINALIZED: usize = 1;
    pub(super) const GARBAGE: usize = 2;

    /// The last word of the collector's header, which comes just before the object.
    pub fn of(object: &super::Object) -> *mut usize {
        object.ptr().cast::<usize>().wrapping_sub(1)
    }
}

#[cfg(Py_GIL_DISABLED)]
mod notes {
    pub(super) const FINALIZED: u8 = 2;
    pub(super) const GARBAGE: u8 = 4;

    pub fn of(object: &super::Object) -> *mut u8 {
        object.ptr().wrapping_byte_add(std::mem::offset_of!(super::ffi::PyObject, ob_gc_bits)).cast()
    }
}

/// Whether a collection is running finalizers, and will clear this object unless one of them saves it.
pub fn is_garbage(object: &Object) -> bool {
    // SAFETY: a collected object has the notes.
    object.is_collected() && unsafe { notes::of(object).read_volatile() } & notes::GARBAGE != 0
}

/// The collector sets this before it calls the finalizer, and a deallocator after. Neither calls it again then.
pub fn is_finalized(object: &Object) -> bool {
    // SAFETY: it takes any live object.
    unsafe { ffi::PyObject_GC_IsFinalized(object.ptr()) != 0 }
}

/// Has the finalizer called once more.
///
/// # Safety
/// The object is collected, and no other thread is running.
pub unsafe fn forget_finalized(object: &Object) {
    // SAFETY: the caller's promise. The collector keeps no copy of the notes while it calls out.
    unsafe { *notes::of(object) &= !notes::FINALIZED };
}

/// Saves garbage, and all that it refers to, until the next collection: a cycle that this one has not seen holds it.
/// With no memory for that, it is saved for good.
pub fn spare(garbage: &Object) {
    let hold = |ring: &Object, item: &Object| status(py!(PyList_Append(ring.ptr(), item.ptr())));
    if let Err(raised) = list().and_then(|ring| hold(&ring, &ring).and_then(|_| hold(&ring, garbage))) {
        raised.clear();
        garbage.to_owned().into_ptr();
    }
}
